"""Spreads the evaluations over the generations, and ends the search."""

import math
import time
from typing import Any, NamedTuple

import numpy as np
from pymoo.core.termination import Termination

from evocf.problem.archive import Archive, hypervolumes
from evocf.problem.evaluations import is_flat
from evocf.problem.problem import CounterfactualProblem

DEFAULT_EVALUATIONS = 6000  # under a second for a usual model
MAX_OFFSPRING = 5000  # bounds memory, and the time that passes without a look at the clock
MAX_GENERATIONS = 1000
KNOWN_BEFORE = "known_before"  # the key, in an algorithm's `data`, of the rows that it found known
_INSISTING = 1 / 3  # of the generations seek only rows that keep the relations
_LEAST_KEPT, _MOST_KEPT = 0.02, 0.2  # shares of the evaluations, for the checks
# Rows that checking a strategy takes. With more features, the search has met fewer of its parts.
_FEATURES_PER_CHECK, _CHECKS_PER_STRATEGY = 7, (1.5, 8)
_WATCHED_STRATEGIES = 3  # as many as a result shows first


class Pace(NamedTuple):
    """How soon a search may end.

    The generations grow by the factor `growth` in all, so an easy question ends before the large
    ones. The search has converged once the share `patience` of them gains less than `nearness`
    and less than `volume`.
    """

    growth: float
    patience: float
    nearness: float
    volume: float


# What a front gains late is mostly more typical variants. Only one without a floor wants those.
QUICK, THOROUGH = Pace(4, 1 / 12, 0.01, 0.025), Pace(1, 1 / 6, 0.02, 0.008)
_PATIENCE_IF_FLAT = 1 / 3


class Budget(Termination):  # type: ignore[misc]
    """Sets each generation's `n_offsprings`, and keeps a part of the evaluations for the checks."""

    def __init__(self, evaluations: int, generations: int, time_limit: float | None = None) -> None:
        super().__init__()
        self.evaluations, self._generations = evaluations, generations
        self._time_limit = time_limit or np.inf
        self.offspring = self._share(evaluations * (1 - _MOST_KEPT), self._generations)
        self.reason = "max_evaluations"
        self._archives: list[Archive] = []

    def _update(self, algorithm: Any) -> float:
        problem, was_capped = algorithm.problem, self.offspring == MAX_OFFSPRING
        # A stock algorithm has not noted what the problem knew, but has counted its own rows.
        earlier = max(1, len(problem.evaluations) - algorithm.evaluator.n_eval)
        spent = len(problem.evaluations) - algorithm.data.setdefault(KNOWN_BEFORE, earlier)
        spare = self.evaluations * (1 - self._kept(problem)) - spent
        left, growth = self._generations - algorithm.n_gen, self._pace(problem).growth
        algorithm.n_offsprings = self.offspring = self._share(spare, left, growth)
        if algorithm.n_gen >= _INSISTING * self._generations:
            problem.settle_for_fewest_broken()
        self._archives.append(problem.archive)
        if time.time() - algorithm.start_time > self._time_limit:
            self.reason = "time_limit"
        elif self._has_converged(problem):
            self.reason = "converged"
        elif spare >= 1 and (left > 0 or was_capped) and algorithm.n_gen < MAX_GENERATIONS:
            return float(spent / self.evaluations)
        return 1.0

    def _pace(self, problem: CounterfactualProblem) -> Pace:
        return QUICK if problem.question.floor else THOROUGH

    def _has_converged(self, problem: CounterfactualProblem) -> bool:
        """Whether the front, the nearest row and the minimal strategies have all but stopped.

        A plateau gives no sign of what is still to be found, so there the answer must stand still.
        """
        evaluations, flat = problem.evaluations, is_flat(problem.evaluations)
        pace = self._pace(problem)
        patience = math.ceil(self._generations * (_PATIENCE_IF_FLAT if flat else pace.patience))
        then, now = self._archives[-1 - patience :][0], self._archives[-1]
        # The first offspring only probe: what the probes show is bred a generation later.
        if len(self._archives) <= max(2, patience) or not len(evaluations.eligible(then.front)):
            return False
        if flat or problem.question.objectives:
            return np.array_equal(then.entries, now.entries)
        nearness = [1 / evaluations.distance[each.minimal].clip(min=1e-300) for each in (then, now)]
        nearest = [evaluations.distance[each.leaders[0]] for each in (then, now)]
        volume = hypervolumes(evaluations, [then.front, now.front])[0]
        best = [np.sum(each[:_WATCHED_STRATEGIES]) for each in nearness]
        came_nearer = 1 - min(nearest[1] / nearest[0], best[0] / best[1])
        gain = max((1 - volume) / pace.volume, came_nearer / pace.nearness)
        # A budget above the default asks for more.
        return bool(gain < min(1, DEFAULT_EVALUATIONS / self.evaluations))

    def _kept(self, problem: CounterfactualProblem) -> float:
        """The share for telling needed changes from typical ones, or for asking why not."""
        question, entries = problem.question, problem.archive.entries
        if not len(entries):
            return _MOST_KEPT if question.space.clauses else _LEAST_KEPT
        features = question.space.movable.sum()
        per_strategy = np.clip(features / _FEATURES_PER_CHECK, *_CHECKS_PER_STRATEGY)
        strategies = len(np.unique(problem.evaluations.strategy[entries]))
        return float(np.clip(per_strategy * strategies / self.evaluations, _LEAST_KEPT, _MOST_KEPT))

    def _share(self, evaluations: float, generations: int, growth: float = 1) -> int:
        """The size of the first of so many generations."""
        sizes = growth ** (np.arange(max(1, generations)) / self._generations)
        return int(np.clip(evaluations // sizes.sum(), 1, MAX_OFFSPRING))
