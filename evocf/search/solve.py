"""One whole search: the row, the method, and the checks that follow."""

from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from evocf.arrays import Bools, Floats, Ints
from evocf.models.calls import OutOfTime, Task
from evocf.nsga2.algorithm import scheme_for
from evocf.nsga2.open_target import OutcomeFrontier
from evocf.problem.archive import Archive, near_misses, nearest_first
from evocf.problem.problem import CounterfactualProblem
from evocf.problem.question import Question
from evocf.search.blockers import Blockers, find_blockers
from evocf.search.confirming import EDGE_CHECKS, confirm_edges
from evocf.search.method import History, Method
from evocf.search.needed import copies_among, find_followers, find_needed
from evocf.search.unusual import BestOnRecord, best_on_record, records_to_predict

MAX_CELLS = 200_000_000  # 1.6 GB of remembered rows
_CONFIRMATIONS = 3  # each of the two checks can fail only once
_SPENT = 0.95  # of the budget; the checks never need exactly what is kept for them


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a search found, as entries of `problem.evaluations`.

    Attributes
    ----------
    entries, misses
        The counterfactuals and the near misses.
    needed_parts
        Maps a counterfactual to the row that has only its needed changes, where that is known.
    followers
        For each counterfactual, the changes that are there to keep a relation.
    """

    problem: CounterfactualProblem
    history: History
    entries: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    misses: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    needed_parts: dict[int, int] = field(default_factory=dict)
    blockers: Blockers = field(default_factory=Blockers)
    followers: Bools = field(default_factory=lambda: np.empty((0, 0), bool))
    on_record: BestOnRecord = BestOnRecord()  # noqa: RUF009 (it is immutable)

    @property
    def evaluations(self) -> int:
        others = self.blockers.evaluations + self.on_record.evaluations
        return len(self.problem.evaluations) + others

    @property
    def lower_bound(self) -> float:
        """No valid row is nearer. One that is valid by a hair counts, even if not returned."""
        evaluations, bound = self.problem.evaluations, self.history.lower_bound
        reached = evaluations.gap[1:] <= self.problem.question.target.tolerance
        nearest = float(evaluations.distance[1:][reached].min(initial=np.inf))
        if self.history.stop_reason == "enumerated":
            return nearest
        return float(bound) if bound <= nearest else np.nan  # a later row may yet refute it


def check(method: Method, question: Question) -> None:
    """Refuse a question that `method` cannot take, before the model is asked."""
    if method.max_evaluations * len(question.space.origin) > MAX_CELLS:
        raise ValueError(f"max_evaluations times the number of features exceeds {MAX_CELLS:,}.")
    method._check_target(question.target)
    method._check(question.judge.models, question.layout.schema, question.decoder.effects)


def solve(
    problem: CounterfactualProblem,
    method: Method,
    seed: int | Generator,
    starts: Floats | None = None,
    *,
    seeks_blockers: bool = True,
    until: Callable[[], bool] | None = None,
) -> Task[Outcome]:
    """Run `method`, from the encoded rows `starts` if there are any.

    `until` is asked before each call of the model, and may end the method early.
    """
    question, history, rng = problem.question, History(), np.random.default_rng(seed)
    check(method, question)
    problem.budget = method.max_evaluations - EDGE_CHECKS
    own = yield from problem.start()
    if question.is_met(own):
        return Outcome(problem, History("already_met"))
    wanted = records_to_predict(question, method.max_evaluations)
    kept = wanted if wanted and np.isinf(question.space.size(problem.remaining)) else 0
    problem.budget -= kept
    try:
        if starts is not None:
            yield from problem.submit(question.space.repair(starts))
        search = method._search(problem, history, rng)
        yield from search if until is None else _ended_early(search, until)
    except OutOfTime:
        history.stop_reason = "time_limit"
    searched = np.arange(len(problem.evaluations))
    outcome = yield from conclude(problem, history, searched, rng, seeks_blockers=seeks_blockers)
    problem.budget += kept
    if len(outcome.entries):
        best = yield from best_on_record(question, min(wanted, problem.remaining))
        outcome = replace(outcome, on_record=best)
    spent = outcome.evaluations + EDGE_CHECKS >= _SPENT * method.max_evaluations
    if history.stop_reason == "max_evaluations" and not spent:
        history.stop_reason = "generations"
    return outcome


def _ended_early(search: Task[None], until: Callable[[], bool]) -> Task[None]:
    outputs: Any = None
    with closing(search), suppress(StopIteration):
        while True:
            calls = search.send(outputs)
            if until():
                return
            outputs = yield calls


def conclude(
    problem: CounterfactualProblem,
    history: History,
    searched: Ints,
    rng: Generator,
    *,
    seeks_blockers: bool = True,
) -> Task[Outcome]:
    """The answer among `searched`, confirmed, with its needed changes or else its blockers."""
    evaluations, tolerance = problem.evaluations, problem.question.target.tolerance
    problem.settle_for_fewest_broken()
    scheme = scheme_for(problem.question.target)
    if not scheme.seeks_needed and len(evaluations.eligible(searched)):
        entries = nearest_first(evaluations, _without_needless_copies(problem, searched))
        return Outcome(
            problem, history, entries, followers=(yield from find_followers(problem, entries))
        )
    for _ in range(_CONFIRMATIONS):
        entries, needed_parts = yield from find_needed(problem, history, searched)
        misses = near_misses(evaluations, searched, tolerance)
        relied_on = np.unique(np.array([*entries, *misses, *needed_parts.values()], np.intp))
        if not len(entries):  # "not found" speaks of every row that was tried
            relied_on = searched[np.isfinite(evaluations.gap[searched])]
        # A check that fails corrects the evaluations, so the answer is chosen again.
        labels_hold = yield from problem.confirm_labels(relied_on)
        if labels_hold and (yield from confirm_edges(problem, entries)):
            break
    blockers = Blockers(untested=() if len(entries) else tuple(problem.question.space.clauses))
    if blockers.untested and seeks_blockers:
        blockers = yield from find_blockers(problem, rng)
    entries = nearest_first(evaluations, entries)
    followers = yield from find_followers(problem, entries)
    return Outcome(problem, history, entries, misses, needed_parts, blockers, followers)


def _without_needless_copies(problem: CounterfactualProblem, searched: Ints) -> Ints:
    """For an open target. A copy of a record stays only if no nearer row does as well."""
    needless = np.setdiff1d(copies_among(problem, searched), OutcomeFrontier(problem).steps)
    left = np.setdiff1d(searched, needless)
    return Archive(
        problem.evaluations, left if problem.evaluations.valid[left].any() else searched
    ).entries
