"""The objectives that need no model: distance, n_changed and implausibility, on encoded rows.

The fourth, the gap, is measured in `models/judge.py`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from evocf.arrays import Array, Bools, Floats, Ints
from evocf.problem.space import Space
from evocf.spec.features import levels_of
from evocf.spec.schema import Layout

OBJECTIVES = ("gap", "distance", "n_changed", "implausibility")
IMPLAUSIBILITY = OBJECTIVES.index("implausibility")
# The columns of `Result.objectives`.
OBJECTIVE_DTYPES = {
    "prediction": "float64",
    "gap": "float64",
    "distance": "float64",
    "n_changed": "int64",
    "implausibility": "float64",
    "on_front": "bool",
}
# Columns of the tables and files that show a user's own objectives. This list must not grow, or
# saved files would not open: a new column gives way instead, by `result.data.free_name`.
TAKEN_NAMES = (
    *OBJECTIVE_DTYPES,
    *("features", "directions", "needed", "minimal", "variants", "best", "effort"),
    *("matches_record", "effects"),
)
DISTANCES = ("mad", "manhattan", "gower")
_SIGNIFICANT_DIGITS = 12  # a sum of 2,000 floats can be off in the 13th
_CELLS_AT_ONCE = 150_000  # so that a block stays in the processor's cache
_FIRST_LOOK = 96  # rows that give each candidate a first bound
_WORTH_NARROWING = 0.7  # of the candidates; while more go on, the others are quicker left in


@dataclass(frozen=True, eq=False)
class Metric:
    """A number's term is `|change| · per_unit`; a new level or a filled gap's is `per_switch`.

    `per_level` holds, for the position of a feature whose levels cost differently, their factors.
    """

    numeric: Bools
    per_unit: Floats
    per_switch: Floats
    per_level: dict[int, Floats]

    def terms(self, features: Ints, old: Floats, new: Floats) -> Floats:
        """What each of the `features` adds to the distance when it changes from `old` to `new`."""
        amount = abs(new - old) * self.per_unit[features]
        is_amount = self.numeric[features] & ~np.isnan(amount)
        return np.where(is_amount, amount, self.switches(features, new))

    def switches(self, features: Ints | int, values: Floats) -> Floats:
        """The term of each of the `features` when it is switched to its value."""
        terms: Floats = self.per_switch[features] * np.ones(np.shape(values))
        for feature, factors in self.per_level.items():
            cells = (features == feature) & np.isin(values, np.arange(len(factors)))
            terms[cells] *= factors[values[cells].astype(int)]
        return terms


def build_metric(
    layout: Layout, distance: str, costs: Mapping[Any, float | Mapping[Any, float]]
) -> Metric:
    weight: Floats = np.ones(len(layout.features))
    per_level = {}
    for position, (name, feature) in enumerate(layout.features.items()):
        if isinstance(cost := costs.get(name, 1.0), Mapping):
            per_level[position] = np.array([cost.get(level, 1.0) for level in levels_of(feature)])
        else:
            weight[position] = cost
    if distance == "gower":
        weight = weight / len(weight)
    scale = {"mad": layout.mad, "manhattan": np.ones(1), "gower": layout.span}[distance]
    return Metric(layout.numeric, weight / scale, weight, per_level)


def distance_unit(layout: Layout, distance: str) -> float:
    """The distance of one ordinary change, which makes it comparable with a count of changes."""
    if distance == "gower":
        return 1 / len(layout.features)
    return float(np.median(layout.mad)) if distance == "manhattan" else 1.0


class Searched(Protocol):
    """What objectives and moves need of a question, whether it is about one row or a group."""

    layout: Layout
    metric: Metric
    space: Space


def cell_distances(question: Searched, features: Ints, values: Floats) -> Floats:
    """What each of the `features` adds to the distance when it is changed to its value."""
    return question.metric.terms(features, question.space.origin[features], values)


def distances(question: Searched, X: Floats, changed: Bools) -> Floats:
    cells = np.flatnonzero(changed)
    rows, features = np.divmod(cells, X.shape[1])
    terms = cell_distances(question, features, X.take(cells))
    return np.bincount(rows, terms, len(X)).astype(float)


def gower_terms(question: Searched, A: Floats, B: Floats) -> Floats:
    """Each feature's Gower distance between paired rows. Missing is 1 from all but missing."""
    terms: Floats = abs(A - B)
    terms /= _gower_scales(question)
    np.minimum(terms, np.where(question.space.numeric, np.inf, 1), out=terms)
    unknown = np.isnan(terms)
    if unknown.any():
        terms[unknown] = (np.isnan(A) != np.isnan(B))[unknown]
    return terms


def _gower_scales(question: Searched) -> Floats:
    """The codes of two levels differ by a half at least, so on this scale by 1 at least."""
    return np.where(question.space.numeric, question.layout.span, 0.5)


def rounded(values: Floats) -> Floats:
    """Rounds sums, so that the order of addition never decides which row dominates."""
    magnitude = np.floor(np.log10(np.where(abs(values) > 1e-290, abs(values), 1)))
    scale = 10.0 ** (_SIGNIFICANT_DIGITS - 1 - magnitude)
    return np.asarray(np.rint(values * scale) / scale)


def effort(
    distance: Floats, n_changed: Floats, implausibility: Floats, unit: float, n_features: int
) -> Floats:
    """The default compromise. Each term is on the scale where one changed category is 1.

    A change adds more than 1 and takes at most 1 off the last term, so a needless one never pays.
    """
    return distance / unit + n_changed + np.nan_to_num(implausibility) * n_features


class Neighbours:
    """The data, sorted by its distance from the question's row.

    A candidate differs from that row in few features, so its distance to a data row is the row's
    own plus a few corrections. By the triangle inequality, only the start of the list can win.

    Attributes
    ----------
    rows
        Encoded data rows, nearest first.
    base
        Their summed Gower terms from the question's row.
    """

    def __init__(self, question: Searched, data: Floats) -> None:
        self._question = question
        terms = gower_terms(question, data, question.space.origin)
        base = terms.sum(axis=1)
        order = np.argsort(base, kind="stable")
        self.rows: Floats = data[order]
        self.base: Floats = base[order]
        # Float32 is enough to find the nearest row; its distance is then computed in full.
        self._terms = np.ascontiguousarray(terms[order].T, dtype=np.float32)
        self._columns = np.ascontiguousarray(self._scaled(self.rows).T, dtype=np.float32)
        self._has_missing = np.isnan(self._columns.sum(axis=1))

    def nearest(self, X: Floats, changed: Bools) -> tuple[Ints, Floats]:
        """Each row's nearest data row, and its implausibility."""
        best = self._scan(X, changed)
        return best, gower_terms(self._question, X, self.rows[best]).sum(axis=1) / X.shape[1]

    def nearest_to_any(self, X: Floats) -> Floats:
        """The implausibility of rows that may lack a value that the question's row has."""
        question, found = self._question, np.empty(len(X))
        lost = (np.isnan(X) & ~np.isnan(question.space.origin)).any(axis=1)
        if not lost.all():
            found[~lost] = self.nearest(X[~lost], question.space.changed(X[~lost]))[1]
        found[lost] = [gower_terms(question, self.rows, x).mean(axis=1).min() for x in X[lost]]
        return found

    def _scan(self, X: Floats, changed: Bools) -> Ints:
        """Goes down the list a block at a time, for as long as a row may yet find a nearer one."""
        rows, features = np.nonzero(changed)
        # As complex numbers, (feature, value) pairs sort by feature and lose their repeats.
        cells = features + 1j * self._scaled(X)[rows, features]
        cells, cell_of = np.unique(cells, return_inverse=True)
        ones = np.ones(len(rows), np.float32)
        starts = np.searchsorted(rows, np.arange(len(X) + 1))
        uses = sparse.csr_array((ones, cell_of, starts), shape=(len(X), len(cells)))
        moved = gower_terms(self._question, X, self._question.space.origin).sum(axis=1)
        best, least = np.zeros(len(X), np.intp), np.full(len(X), np.inf)
        active, block = np.arange(len(X)), slice(0, _FIRST_LOOK)
        while block.start < block.stop:
            totals = uses @ self._corrections(cells, block)
            totals += self.base[block].astype(np.float32)
            winner = totals.argmin(axis=1)
            total = totals[np.arange(len(active)), winner]
            better = total < least[active]
            best[active[better]], least[active[better]] = (
                block.start + winner[better],
                total[better],
            )
            reach = np.searchsorted(self.base, (least + moved)[active])
            goes_on = reach > block.stop
            if 0 < goes_on.sum() < _WORTH_NARROWING * len(active):
                active, (uses, cells) = active[goes_on], _narrowed(uses[goes_on], cells)
            width = max(_FIRST_LOOK, _CELLS_AT_ONCE // max(*uses.shape, 1))
            block = slice(block.stop, min(block.stop + width, reach.max(initial=0)))
        return best

    def _corrections(self, cells: Array, block: slice) -> Array:
        """What setting each cell adds to the distance from each data row in `block`."""
        features = cells.real.astype(np.intp)
        terms = self._columns[features, block]
        terms -= cells.imag.astype(np.float32)[:, None]
        np.abs(terms, out=terms)
        numeric = self._question.space.numeric[features]
        np.minimum(terms, np.where(numeric, np.inf, 1).astype(np.float32)[:, None], out=terms)
        if (gappy := self._has_missing[features]).any():
            terms[gappy] = np.nan_to_num(terms[gappy], nan=1)
        terms -= self._terms[features, block]
        return np.asarray(terms)

    def _scaled(self, X: Floats) -> Floats:
        return (X - np.nan_to_num(self._question.space.origin)) / _gower_scales(self._question)


def _narrowed(uses: sparse.csr_array, cells: Array) -> tuple[sparse.csr_array, Array]:
    """Without the cells that no row uses."""
    used = np.bincount(uses.indices, minlength=len(cells)) > 0
    positions = (np.cumsum(used) - 1)[uses.indices]
    shape = (uses.shape[0], int(used.sum()))
    return sparse.csr_array((uses.data, positions, uses.indptr), shape), cells[used]
