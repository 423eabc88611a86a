"""Makes sure that rows are valid as they are returned, not only as they were searched."""

import numpy as np

from evocf.arrays import Ints
from evocf.question.judging.calls import Task
from evocf.search.problem import CounterfactualProblem

EDGE_CHECKS = 3  # each takes a model call of its own
_NEGLIGIBLE = 0.01  # a threshold nearer to one half than this is left to the last check


class Boundary:
    """Confirms during the search that labels turn where their probabilities do."""

    def __init__(self, problem: CounterfactualProblem) -> None:
        self._problem, self._doubt = problem, np.inf

    def confirm(self) -> Task[bool]:
        """Ask `predict` whenever the rows next to the boundary are far nearer than last time."""
        problem, signal = self._problem, self._problem.evaluations.signal
        if not problem.question.judge.presumes or self._doubt < _NEGLIGIBLE:
            return True
        margins = [np.where(side > 0, side, np.inf) for side in (signal - 0.5, 0.5 - signal)]
        doubt = sum(min(margin.min(), 0.5) for margin in margins)
        if doubt > self._doubt / 5:
            return True
        self._doubt = doubt
        nearest = [margin.argmin() for margin in margins]
        return (yield from confirm_labels(problem, np.append(problem.archive.entries, nearest)))


def confirm_labels(problem: CounterfactualProblem, entries: Ints) -> Task[bool]:
    """Whether `predict` agrees with the probabilities on `entries`.

    If not, all rows are read again with it, and so is every later row.
    """
    question, evaluations = problem.question, problem.evaluations
    if not question.judge.presumes or not len(entries):
        return True
    wins = yield from question.confirm(evaluations.X[entries])
    if (wins == (evaluations.gap[entries] == 0)).all():
        return True
    question.judge.distrust()
    problem.revise((yield from question.read(evaluations.X)))
    return False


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
