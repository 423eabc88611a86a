"""Makes sure that rows are valid as they are returned, not only as they were searched."""

import numpy as np

from evocf.arrays import Ints
from evocf.models.calls import Task
from evocf.problem.problem import CounterfactualProblem

EDGE_CHECKS = 3  # each takes a model call of its own
_EVEN = 0.5  # the signal at which a label is expected to turn
_NARROW = 0.01  # a threshold that lies within this is left to the check of the answer
_NARROWING = 5  # each check is a model call, so the next waits for an interval this much narrower


class ThresholdCheck:
    """Confirms during the search that `predict` has no threshold of its own.

    If it has one, that lies between the signals of the rows just above and just below one half
    on which `predict` last agreed.
    """

    def __init__(self, problem: CounterfactualProblem) -> None:
        self._problem, self._checked_width = problem, np.inf

    def confirm(self) -> Task[bool]:
        """As `problem.confirm_labels`, whenever new rows make that interval far narrower."""
        problem, signal = self._problem, self._problem.evaluations.signal
        if not problem.question.judge.infers_labels or self._checked_width < _NARROW:
            return True
        above_and_below = signal - _EVEN, _EVEN - signal
        distances = [np.where(side > 0, side, np.inf) for side in above_and_below]
        width = sum(min(side.min(), _EVEN) for side in distances)
        if width > self._checked_width / _NARROWING:
            return True
        self._checked_width = width
        nearest = [side.argmin() for side in distances]
        return (yield from problem.confirm_labels(np.append(problem.archive.entries, nearest)))


def confirm_edges(problem: CounterfactualProblem, entries: Ints) -> Task[bool]:
    """Whether rows that are valid by a hair get the same output when predicted alone.

    If not, the model's last digits depend on the batch, and no such row is returned. Nor is one
    if there is no time left to tell.
    """
    question, evaluations = problem.question, problem.evaluations
    for entry in entries[evaluations.on_edge[entries]][:EDGE_CHECKS]:
        if not question.deadline.has_passed:
            alone = yield from question.read(evaluations.X[[entry]])
            if np.array_equal(alone.signal, evaluations.signal[[entry]]):
                continue
        evaluations.valid &= ~evaluations.on_edge
        return False
    return True
