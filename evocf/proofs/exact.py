"""The method that proves: NSGA-II for the front, then an integer program for the nearest row."""

import math
import time
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.random import Generator

from evocf import checks
from evocf.models.calls import Task
from evocf.models.model import Model
from evocf.problem.problem import CounterfactualProblem
from evocf.problem.question import Question
from evocf.proofs.agreement import Misread
from evocf.proofs.boxes import BoxProver
from evocf.proofs.nearest import NearestProver, nearest_of_any
from evocf.proofs.program.solver import require_solver
from evocf.proofs.readers.pipelines import take_apart
from evocf.proofs.reading import read_ways
from evocf.search.evolution import Evolution
from evocf.search.method import History, ProveBox, meets_bound
from evocf.spec.schema import Schema
from evocf.spec.target import Target, require_boundary

# Shares of the time limit. Checking the models as read takes about as long as predicting did.
_EVOLVING, _CONCLUDING = 1 / 3, 0.1
_KEPT_ROWS = 100  # to confirm the solver's rows, and to find their needed changes
_MOST_ROUNDS = 50  # a rule that turns down so many nearest rows cuts off a whole region


@dataclass(frozen=True, kw_only=True)
class Exact(Evolution):
    """The front of `Evolution`, with a proof of the nearest row or that none exists.

    It reads linear models, trees, forests and boosted trees, bare or after steps that treat each
    column alone, and refuses any other model by name. It needs `pip install 'evocf[exact]'`.
    See `Result.proven` and `Result.lower_bound`. The other parameters are those of `Evolution`.

    Parameters
    ----------
    time_limit : float or None
        Seconds for the search and the proof together. Once they are up, the answer has the best
        rows so far and a lower bound.
    """

    time_limit: float | None = 10

    def _check(
        self, models: Iterable[Model], schema: Schema, effects: Collection[Hashable]
    ) -> None:
        if effects:
            raise ValueError(
                "Exact cannot prove an answer where features follow causes, as "
                f"{checks.listing(sorted(effects, key=str))} would. Use Evolution(), which still "
                "proves by enumeration where the space is small."
            )
        require_solver()
        for model in dict.fromkeys(models):
            take_apart(model, schema)

    def _check_target(self, target: Target) -> None:
        require_boundary(target, "Exact")

    def _without_proofs(self) -> Evolution:
        return Evolution(**{field.name: getattr(self, field.name) for field in fields(Evolution)})

    def _box_prover(self, question: Question) -> ProveBox:
        return BoxProver(question)

    def _search(
        self, problem: CounterfactualProblem, history: History, rng: Generator
    ) -> Task[None]:
        provers = [NearestProver(models) for models in read_ways(problem.question)]
        evolution = replace(self, time_limit=self.time_limit and _EVOLVING * self.time_limit)
        kept = min(_KEPT_ROWS, problem.remaining // 2)
        problem.budget -= kept
        try:
            yield from Evolution._search(evolution, problem, history, rng)
        finally:
            problem.budget += kept
        if history.stop_reason != "enumerated":
            deadline = problem.question.deadline.end - _CONCLUDING * (self.time_limit or 0)
            try:
                yield from _prove(provers, problem, history, deadline)
            except Misread:
                history.lower_bound, history.stop_reason = math.nan, "misread"
        evaluations = problem.evaluations
        valid = np.flatnonzero(evaluations.valid)
        nearest = valid[np.lexsort((evaluations.n_broken[valid], evaluations.distance[valid]))[:1]]
        history.proven = nearest[evaluations.n_broken[nearest] > 0]


def _prove(
    provers: list[NearestProver], problem: CounterfactualProblem, history: History, deadline: float
) -> Task[None]:
    """Solves, and lets the real models and the rules judge the rows, until one meets the bound."""
    evaluations, bound, checked = problem.evaluations, math.nan, 0
    for solved in range(_MOST_ROUNDS + 1):
        for prover in provers:
            yield from prover.agreement.check_rows(evaluations.X[checked:])
        history.lower_bound, checked = bound, len(evaluations)
        nearest = evaluations.distance[evaluations.valid].min(initial=math.inf)
        if meets_bound(nearest, bound):
            return
        if time.monotonic() > deadline:
            history.stop_reason = "time_limit"
            return
        if not problem.remaining or solved == _MOST_ROUNDS:
            history.stop_reason = "max_rounds" if problem.remaining else "max_evaluations"
            return
        rows, bound = yield from nearest_of_any(provers, nearest, deadline)
        rows = rows[: math.ceil(problem.remaining / 2)]
        admitted = problem.question.admits(rows)
        yield from problem.submit(rows[admitted])
        missed = evaluations.gap[evaluations.find(rows)] > problem.question.target.tolerance
        for at in np.flatnonzero(missed | ~admitted):
            for prover in provers:
                prover.reject(rows[at], missed=admitted[at])
