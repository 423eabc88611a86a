"""Every row that the model was asked about, with its objectives."""

import numpy as np

from evocf.arrays import Array, Bools, Floats, Ints
from evocf.question.calls import Task
from evocf.question.judge import Reading
from evocf.question.question import Question
from evocf.search.neighbours import Neighbours
from evocf.search.objectives import distance_terms, effort, without_dust

_MOST_OWN_GAPS = 1e12


class Ledger:
    """The search's memory and its budget. Entry 0 is the question's own row.

    Attributes
    ----------
    X, changed
        The encoded rows, and which of their cells are changes.
    route
        Equal for rows that change the same features.
    neighbour
        The nearest row of `data`.
    eligible
        False for the question's own row, and for rows whose reading proved unreliable.
    """

    def __init__(
        self, question: Question, own: Reading, budget: int, neighbours: Neighbours | None
    ) -> None:
        self.question, self.budget, self.neighbours = question, budget, neighbours
        self._entries: dict[bytes, int] = {}
        self._routes: dict[bytes, int] = {}
        self.X: Floats = np.empty((0, len(question.space.origin)))
        self.changed: Bools = np.empty(self.X.shape, bool)
        self.reading = Reading._make(part[:0] for part in own)
        self.distance = self.n_changed = self.implausibility = np.empty(0)
        self.route = self.neighbour = np.empty(0, np.intp)
        self.eligible: Bools = np.empty(0, bool)
        self._record(question.space.origin[None] + 0.0, own)
        self.eligible[0] = False

    def __len__(self) -> int:
        return len(self.X)

    @property
    def data(self) -> Floats:
        """The rows that `neighbour` points into. Without data, the question's row stands in."""
        return self.X[:1] if self.neighbours is None else self.neighbours.rows

    @property
    def remaining(self) -> int:
        return max(0, self.budget - len(self))

    @property
    def valid(self) -> Bools:
        return self.eligible & (self.reading.gap <= self.question.target.tolerance)

    def objectives(self, entries: Ints) -> Floats:
        """One column per objective. Without data, implausibility is 0 and so decides nothing."""
        columns = (self.reading.gap, self.distance, self.n_changed, self.implausibility)
        return np.column_stack([column[entries] for column in columns])

    def effort(self, entries: Ints) -> Floats:
        _, distance, n_changed, implausibility = self.objectives(entries).T
        return effort(distance, n_changed, implausibility, self.question.unit, self.X.shape[1])

    def in_own_gaps(self, gap: Floats) -> Floats:
        """`gap` over the row's own, so that one λ suits probabilities and prices alike."""
        own = self.reading.gap[0] if 0 < self.reading.gap[0] < np.inf else 1.0
        return np.asarray(np.minimum(gap, own * _MOST_OWN_GAPS) / own)

    def find(self, X: Floats) -> Ints:
        """Each row's entry, or -1."""
        return np.array([self._entries.get(key, -1) for key in _keys(X)], np.intp)

    def unseen(self, X: Floats) -> Ints:
        """The positions of the first of each distinct row that has no entry yet."""
        first = dict(zip(_keys(X[::-1]), range(len(X) - 1, -1, -1), strict=True))
        for key in first.keys() & self._entries.keys():
            del first[key]
        return np.sort(np.fromiter(first.values(), np.intp))

    def add(self, X: Floats) -> Task[Ints]:
        """Predict those rows of the space that are new, admitted and within the budget."""
        X = X[self.unseen(X)]
        X = X[self.question.admits(X)][: self.remaining]
        start = len(self)
        if len(X):
            reading = yield from self.question.read(X, exact=start == 1)
            self._record(X, reading)
            if start == 1:
                self._check_presumption()
        return np.arange(start, len(self))

    def _check_presumption(self) -> None:
        leads, tied = self.reading.signal > 0.5, self.reading.signal == 0.5
        if ((leads != (self.reading.gap == 0)) & ~tied).any():
            self.question.judge.distrust()

    def _record(self, X: Floats, reading: Reading) -> None:
        changed = self.question.space.changed(X)
        self._entries.update(zip(_keys(X), range(len(self), len(self) + len(X)), strict=True))
        routes = [self._routes.setdefault(key, len(self._routes)) for key in _keys(changed)]
        distance, n_changed, implausibility, neighbour = model_free_objectives(
            self.question, self.neighbours, X
        )
        self.X = np.vstack([self.X, X])
        self.changed = np.vstack([self.changed, changed])
        self.reading = Reading._make(map(np.append, self.reading, reading))
        self.distance = np.append(self.distance, distance)
        self.n_changed = np.append(self.n_changed, n_changed)
        self.implausibility = np.append(self.implausibility, implausibility)
        self.route = np.append(self.route, routes)
        self.neighbour = np.append(self.neighbour, neighbour)
        self.eligible = np.append(self.eligible, np.ones(len(X), bool))


def model_free_objectives(
    question: Question, neighbours: Neighbours | None, X: Floats
) -> tuple[Floats, Floats, Floats, Ints]:
    """Distance, n_changed and implausibility, and the data row that the last is measured to."""
    changed = question.space.changed(X)
    neighbour, implausibility = np.zeros(len(X), np.intp), np.zeros(len(X))
    if neighbours is not None:
        neighbour, implausibility = neighbours.nearest(X, changed)
    distance = distance_terms(question, X, changed).sum(axis=1)
    n_changed = changed.sum(axis=1, dtype=float)
    return without_dust(distance), n_changed, without_dust(implausibility), neighbour


def _keys(rows: Array) -> list[bytes]:
    rows = np.ascontiguousarray(rows)
    keys: list[bytes] = rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel().tolist()
    return keys
