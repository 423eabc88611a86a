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
from evocf.search.operators.sampling import far_rows, one_cell_each, sweep, sweep_values
from evocf.search.problem import CounterfactualProblem

_SWEPT_AS_FOR = 2000  # evaluations, which sets how many values of a number are swept
_ROUNDS = 3  # after the first sweep
_PARENTS = 8
# On a slope, a round that closes less of the gap is the last. On a plateau, nothing shows progress.
_LEAST_GAIN = 0.1
_SECOND_LOOK = 60  # rows, where the freed feature gained nothing alone but may with others
_FINE_ROWS = 128  # of the last sweep: half of the 255 bins that boosting gives a number
_VALUES_WITHOUT_DATA = 512  # so that the last sweep spans a quarter of the range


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
        """Ends as soon as a row is valid. `freed` is None for all features."""
        problem, space = self._problem, self._problem.question.space
        is_small = np.isfinite(space.size(problem.remaining))
        yield from self._try(self._swept(starts, freed), problem.remaining)
        if len(self.valid_rows):
            return
        if is_small:
            yield from self._try(space.every_row(), problem.remaining)
            self.is_exhaustive = True
            return
        yield from self._rounds(is_flat)
        if freed is not None and not len(self.valid_rows):
            yield from self._try(self._finely_swept(freed), problem.remaining)

    def _rounds(self, is_flat: bool) -> Task[None]:
        """Until a row is valid, or the gap stops shrinking."""
        problem, gap = self._problem, self._known.gap.min()
        for left in range(_ROUNDS, 0, -1):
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

    def _finely_swept(self, freed: Hashable) -> Floats:
        """The closest row with the freed number at other values, the nearest first.

        A tree's valid band may be narrower than the first sweep's steps, but each side of one of
        its splits holds a value of the data.
        """
        problem, space = self._problem, self._problem.question.space
        j = list(problem.question.layout.features).index(freed)
        (base,) = closest(problem.evaluations, 1)
        if not (space.numeric[j] and space.movable[j]):
            return np.empty((0, problem.n_var))
        if problem.neighbours is None:
            wanted = np.linspace(space.low[j], space.high[j], _VALUES_WITHOUT_DATA)
        else:
            wanted = np.unique(problem.neighbours.rows[:, j])
        values = np.unique(space.nearest_values(np.full(len(wanted), j), wanted))
        values = np.setdiff1d(values, self._values[j])  # the first sweep has had these
        values = values[np.argsort(abs(values - base[j]), kind="stable")][:_FINE_ROWS]
        X = one_cell_each(base, np.full(len(values), j), values)
        return space.repair(X, keep=(base != X).astype(float))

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
