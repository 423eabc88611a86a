"""Tests many rows against many relations at once, and tells which values would mend them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from evocf.arrays import Bools, Floats, Ints
from evocf.data.relations.kinds import Condition, Exclusion, Formula, Relation

_ROWS_AT_ONCE = 20_000  # bounds the temporary arrays


class Ways(NamedTuple):
    """One line for each failed test: features, and for each the values that would pass it.

    Lines are filled up with NaN as their ends.
    """

    features: Ints
    low: Floats
    high: Floats


class Relations(Sequence[Relation]):
    """Relations as arrays. A formula is one *test*, and a condition has one for each exclusion.

    Attributes
    ----------
    owners
        The relation of each test.
    members
        Per relation and feature, whether it is one of its features.
    n_conditions
        Per feature, how many conditions it is in.
    """

    def __init__(self, relations: Sequence[Relation], width: int) -> None:
        self._relations, self._width = tuple(relations), width
        formulas = [(n, each) for n, each in enumerate(relations) if isinstance(each, Formula)]
        exclusions = [
            (n, exclusion)
            for n, each in enumerate(relations)
            if isinstance(each, Condition)
            for exclusion in each.exclusions
        ]
        self.owners = np.array([n for n, _ in (*formulas, *exclusions)], np.intp)
        self._tests_of = _indicator([[n] for n in self.owners], len(relations)).T.tocsr()
        self.members = _indicator([each.features for each in relations], width)
        is_condition = np.array([isinstance(each, Condition) for each in relations], np.intp)
        self.n_conditions: Ints = is_condition @ self.members
        self._relations_of = self.members.T.tocsr()
        self._formulas = _Formulas([formula for _, formula in formulas], width)
        self._exclusions = _Exclusions([exclusion for _, exclusion in exclusions])

    def __len__(self) -> int:
        return len(self._relations)

    def __getitem__(self, label: int) -> Relation:  # type: ignore[override]
        return self._relations[label]

    def failed(self, X: Floats) -> Bools:
        """Per test and row. A row with a missing value in a test does not fail it."""
        columns = np.ascontiguousarray(X.T)
        return np.vstack([self._formulas.failed(columns), self._exclusions.failed(columns)])

    def broken(self, X: Floats) -> Bools:
        """Per relation and row."""
        return np.asarray(self._tests_of @ self.failed(X))

    def binding(self, X: Floats) -> Bools:
        """Per relation and row: whether the row has all its values, and keeps it."""
        blocks = np.array_split(X, 1 + len(X) // _ROWS_AT_ONCE)
        return ~np.hstack([self.broken(rows) | self.members @ np.isnan(rows.T) for rows in blocks])

    def members_of(self, marked: Bools) -> Bools:
        """Per row and feature: whether it is in a relation that is `marked` for that row."""
        return np.asarray((self._relations_of @ marked).T)

    def count_members(self, cells: Bools) -> Ints:
        """Per relation and row: how many of its features are among the row's `cells`."""
        return np.asarray(self.members @ cells.T.astype(np.intp))

    def only(self, labels: Iterable[int]) -> "Relations":
        return Relations([self[label] for label in labels], self._width)

    def ways(self, X: Floats, tests: Ints, rows: Ints) -> Ways:
        """For each of the `tests`, which come in rising order, and the row that fails it."""
        count = np.searchsorted(tests, len(self._formulas.low))
        parts = (
            self._formulas.ways(X, tests[:count], rows[:count]),
            self._exclusions.ways(tests[count:] - len(self._formulas.low)),
        )
        shape = len(tests), max(part.features.shape[1] for part in parts)
        ways = Ways(np.zeros(shape, np.intp), np.full(shape, np.nan), np.full(shape, np.nan))
        for lines, part in zip((slice(count), slice(count, None)), parts, strict=True):
            for whole, values in zip(ways, part, strict=True):
                whole[lines, : values.shape[1]] = values
        return ways


class _Formulas:
    def __init__(self, formulas: list[Formula], width: int) -> None:
        self.low, self._high = np.reshape([(f.low, f.high) for f in formulas], (-1, 2)).T[..., None]
        self._features = _padded([f.features for f in formulas], 0).astype(np.intp)
        self._weights = _padded([f.weights for f in formulas], 0)
        self._logged = _padded([f.logged for f in formulas], 0).astype(bool)
        # Each distinct term is computed once, as a feature's position or that plus the width.
        lines, places = np.nonzero(self._weights)
        terms = (self._features + width * self._logged)[lines, places]
        terms, columns = np.unique(terms, return_inverse=True)
        self._terms, self._first_log = terms % width, np.searchsorted(terms, width)
        shape = len(formulas), len(terms)
        self._sums = sparse.csr_array((self._weights[lines, places], (lines, columns)), shape)

    def failed(self, columns: Floats) -> Bools:
        """A product with a zero on one side is infinite, and fails. With one on each, it is NaN."""
        terms = columns[self._terms]
        terms[self._first_log :] = _log(terms[self._first_log :])
        sums = self._sums @ terms
        return np.asarray((sums < self.low) | (sums > self._high))

    def ways(self, X: Floats, tests: Ints, rows: Ints) -> Ways:
        features, weights, logged = self._features[tests], self._weights[tests], self._logged[tests]
        values = X[rows[:, None], features]
        with np.errstate(all="ignore"):
            terms = np.where(weights == 0, 0, weights * np.where(logged, _log(values), values))
            # The others' sum. Taking a term from the total would fail where that term is infinite.
            others = np.zeros(terms.shape)
            others[:, 1:] += np.cumsum(terms[:, :-1], axis=1)
            others[:, :-1] += np.cumsum(terms[:, :0:-1], axis=1)[:, ::-1]
            ends = (np.stack([self.low[tests], self._high[tests]]) - others) / weights
            ends = np.where(weights == 0, np.nan, np.where(logged, np.exp(ends), ends))
        return Ways(features, ends.min(axis=0), ends.max(axis=0))


class _Exclusions:
    def __init__(self, exclusions: list[Exclusion]) -> None:
        sides = np.reshape([(each.where, each.never) for each in exclusions], (-1, 3))
        distinct, places = np.unique(sides, axis=0, return_inverse=True)  # each is tested once
        self._where, self._never = places.reshape(-1, 2).T
        self._features = distinct[:, 0].astype(np.intp)
        self._low, self._high = distinct[:, 1:2], distinct[:, 2:]
        ways = [each.ways_out for each in exclusions]
        self._ways = Ways(
            _padded([[way.feature for way in each] for each in ways], 0).astype(np.intp),
            _padded([[way.low for way in each] for each in ways], np.nan),
            _padded([[way.high for way in each] for each in ways], np.nan),
        )

    def failed(self, columns: Floats) -> Bools:
        values = columns[self._features]
        inside = (self._low <= values) & (values <= self._high)
        return np.asarray(inside[self._where] & inside[self._never])

    def ways(self, tests: Ints) -> Ways:
        return Ways._make(part[tests] for part in self._ways)


def _log(values: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(values.clip(min=0)))


def _padded(lines: Sequence[Sequence[float]], filler: float) -> Floats:
    table = np.full((len(lines), max(map(len, lines), default=1)), filler, float)
    for cells, line in zip(table, lines, strict=True):
        cells[: len(line)] = line
    return table


def _indicator(lines: Sequence[Sequence[int]], width: int) -> sparse.csr_array:
    """True where a line lists a column."""
    columns = np.array([column for line in lines for column in line], np.intp)
    starts = np.cumsum([0, *map(len, lines)])
    return sparse.csr_array((np.ones(len(columns), bool), columns, starts), (len(lines), width))


NO_RELATIONS = Relations([], 1)
