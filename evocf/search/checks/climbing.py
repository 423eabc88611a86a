"""Looks for any valid row at all, in a few batches, once a constraint is lifted."""

from collections.abc import Hashable

import numpy as np
from numpy.random import Generator

from evocf.arrays import Floats
from evocf.question.judging.calls import Task
from evocf.question.question import Question
from evocf.search.evaluations import Evaluations
from evocf.search.objectives import OBJECTIVES
from evocf.search.operators.repair import ConstraintRepair, repaired
from evocf.search.operators.sampling import far_rows, sweep, sweep_values
from evocf.search.problem import CounterfactualProblem

_SWEPT_AS_FOR = 2000  # evaluations, which sets how many values of a number are swept
_ROUNDS = 3  # after the first sweep
_PARENTS = 8
# On a slope, a round that closes less of the gap is the last. On a plateau, nothing shows progress.
_LEAST_GAIN = 0.1
_SECOND_LOOK = 60  # rows, where the freed feature gained nothing alone but may with others


class Climb:
    """Predicts at most `budget` rows that the search of `blocked` has not tried."""

    def __init__(
        self, question: Question, blocked: CounterfactualProblem, budget: int, rng: Generator
    ) -> None:
        self._problem = CounterfactualProblem(question, blocked.neighbours)
        self._problem.budget = 1 + budget
        self._known, self._rng, self._repair = blocked.evaluations, rng, ConstraintRepair()
        self._values = sweep_values(self._problem, _SWEPT_AS_FOR)
        self.is_exhaustive = False

    @property
    def valid_rows(self) -> Floats:
        return self._problem.evaluations.X[self._problem.evaluations.valid]

    @property
    def spent(self) -> int:
        """The rows predicted. The question's own was known."""
        return len(self._problem.evaluations) - 1

    def run(self, starts: Floats, freed: Hashable, is_flat: bool) -> Task[None]:
        """Until a row is valid, or the gap stops shrinking. `freed` is None for all features."""
        problem, space = self._problem, self._problem.question.space
        is_small = np.isfinite(space.size(problem.remaining))
        gap = self._known.gap.min()
        yield from self._try(self._swept(starts, freed), problem.remaining)
        if is_small and not len(self.valid_rows):
            yield from self._try(space.every_row(), problem.remaining)
            self.is_exhaustive = True
        for left in range(0 if is_small else _ROUNDS, 0, -1):
            before, gap = gap, min(gap, problem.evaluations.gap.min())
            has_stalled = not is_flat and gap >= (1 - _LEAST_GAIN) * before
            if len(self.valid_rows) or (has_stalled and left < _ROUNDS):
                return
            size = min(problem.remaining // left, _SECOND_LOOK if has_stalled else problem.budget)
            yield from self._try(self._offspring(size), size)

    def _swept(self, starts: Floats, freed: Hashable) -> Floats:
        question = self._problem.question
        size = max(2, self._problem.remaining // (2 * len(starts)))
        values = [
            swept if freed in (None, name) else swept[:0]
            for name, swept in zip(question.layout.features, self._values, strict=True)
        ]
        return np.vstack([sweep(question.space, each, values, self._rng, size) for each in starts])

    def _offspring(self, size: int) -> Floats:
        """Around the closest rows where the gaps tell them apart, and else from far away."""
        problem, rng = self._problem, self._rng
        X, gaps = far_rows(problem, rng, 2 * size), problem.evaluations.gap[1:]
        if len(gaps) and gaps.min() < gaps.max():
            parents = closest(problem.evaluations, _PARENTS)
            swept = sweep(problem.question.space, parents[0], self._values, rng, size // 2)
            donors = rng.integers(len(parents), size=(size // 4, problem.n_var))
            X = np.vstack([swept, np.take_along_axis(parents, donors, axis=0), X])
        return repaired(self._repair, problem, X, rng)

    def _try(self, X: Floats, size: int) -> Task[None]:
        """Predicts the first `size` new rows. Their costs do not matter here, and are left at 0."""
        question = self._problem.question
        X = question.without_idle(X)
        X = X[self._known.unseen(X)]
        X = X[self._problem.evaluations.unseen(X)]
        X = X[question.admits(X)][:size]
        for batch in question.deadline.batches(len(X)):
            rows = X[batch]
            reading = yield from question.read(rows, exact=True)
            costs, neighbours = np.zeros((len(rows), len(OBJECTIVES) - 1)), np.zeros(len(rows), int)
            self._problem.evaluations.record(rows, costs, neighbours, reading)


def closest(evaluations: Evaluations, count: int) -> Floats:
    return evaluations.X[np.lexsort((evaluations.distance, evaluations.gap))[:count]]
