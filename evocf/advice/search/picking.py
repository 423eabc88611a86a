"""Which of the valid rows become options."""

import numpy as np

from evocf.arrays import Bools, Floats
from evocf.question.question import Question
from evocf.search.solving import Outcome

# An alternative is worth a line only if people are like that, and if it can be kept in mind.
_RARE, _LEAST_ROWS = 0.05, 100
_MOST_CHANGES = 3


def easiest_first(outcome: Outcome) -> Floats:
    """The valid rows of those strategies that have no needless change."""
    question, evaluations = outcome.problem.question, outcome.problem.evaluations
    lean = np.append(outcome.problem.archive.minimal, np.fromiter(outcome.cores.values(), np.intp))
    is_lean = np.isin(evaluations.strategy, evaluations.strategy[lean])
    entries = np.flatnonzero(evaluations.valid & is_lean)
    efforts = evaluations.distance[entries] / question.unit + evaluations.n_changed[entries]
    # Any value fills a missing one at the same distance, and its range extends upwards.
    X = evaluations.X[entries]
    filled = np.nansum((X / question.layout.mad)[:, np.isnan(question.space.origin)], axis=1)
    return X[np.lexsort((filled, efforts))]


class Shortlist:
    """Rows to aim for, easiest first. A row that is struck off is no longer `open`."""

    def __init__(self, question: Question, X: Floats) -> None:
        self.X, self.open = X, np.ones(len(X), bool)
        self._changed = question.space.changed(X)
        # The changes that not every row needs.
        self._optional = self._changed & ~self._changed.all(axis=0)
        self._rare = np.asarray((_is_rare(question, X) & self._optional).any(axis=1))

    def picks(self, k: int, among: Bools | None = None) -> list[int]:
        """The first `k` that share no feature, but those that every row changes."""
        left, picks = np.flatnonzero(self.open if among is None else among), list[int]()
        sizes = self._changed.sum(axis=1)
        while len(left) and len(picks) < k:
            picks.append(pick := int(left[0]))
            adds_to_it = self._changed[left][:, self._changed[pick]].all(axis=1)
            overlaps = (self._optional[left] & self._optional[pick]).any(axis=1)
            too_long = sizes[left] > max(_MOST_CHANGES, sizes[picks[0]])
            left = left[~(adds_to_it | overlaps | too_long | self._rare[left])]
        return picks

    def steps(self, picks: list[int]) -> list[tuple[int, float]]:
        rows, features = np.nonzero(self._changed[picks])
        return list(zip(features.tolist(), self.X[picks][rows, features].tolist(), strict=True))


def _is_rare(question: Question, X: Floats) -> Bools:
    """Which changes lead a number out into a tail of the data."""
    space, rare = question.space, np.zeros(X.shape, bool)
    for j in np.flatnonzero(space.changed(X).any(axis=0) & space.numeric).tolist():
        if question.records and len(known := question.records.known(j)) >= _LEAST_ROWS:
            low, high = np.quantile(known, [_RARE, 1 - _RARE])
            rare[:, j] = np.where(X[:, j] < space.origin[j], X[:, j] < low, X[:, j] > high)
    return rare
