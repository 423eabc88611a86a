"""One piecewise-linear curve per feature, all handled at once."""

import numpy as np
from scipy import sparse

from evocf.arrays import Bools, Floats, Ints
from evocf.question.space import Space


class Curves:
    """Curves that are 0 at the row's own values.

    Attributes
    ----------
    features, values, heights
        The knots of all curves, sorted by feature and value.
    """

    def __init__(self, space: Space, knots: list[Floats]) -> None:
        self._origin = space.origin
        self._start = np.fmin(space.low, space.origin)
        self._extent = 2 * (np.fmax(space.high, space.origin) - self._start + space.step)
        self.features: Ints = np.flatnonzero(~np.isnan(space.origin))
        self.values: Floats = space.origin[self.features]
        self.heights: Floats = np.zeros(len(self.values))
        self._places = self._place(self.features, self.values)
        self.insert(np.repeat(np.arange(len(knots)), list(map(len, knots))), np.concatenate(knots))

    def insert(self, features: Ints, values: Floats) -> Ints:
        """Add knots without changing the curves; the position of each."""
        places = self._place(features, values)
        heights = self.at(features, values) if self.heights.any() else np.zeros(len(places))
        self._places, kept = np.unique(np.append(self._places, places), return_index=True)
        self.features = np.append(self.features, features)[kept]
        self.values = np.append(self.values, values)[kept]
        self.heights = np.append(self.heights, heights)[kept]
        return np.searchsorted(self._places, places)

    def at(self, features: Ints, values: Floats) -> Floats:
        """The heights of cells. A missing value is the row's own."""
        heights = np.interp(self._place(features, values), self._places, self.heights)
        return np.where(np.isnan(values), 0, heights)

    def of(self, X: Floats, changed: Bools) -> Floats:
        """The height of every cell."""
        cells = np.flatnonzero(changed)
        heights = np.zeros(X.size)
        heights[cells] = self.at(cells % X.shape[1], X.ravel()[cells])
        return heights.reshape(X.shape)

    def basis(self, X: Floats, changed: Bools) -> sparse.csr_array:
        """The matrix that takes `heights` to each row's sum of heights."""
        cells, knots = np.flatnonzero(changed), np.arange(len(self._places))
        places = self._place(cells % X.shape[1], X.ravel()[cells])
        position = np.interp(places, self._places, knots)
        left = position.astype(np.intp)
        columns = np.column_stack([left, np.minimum(left + 1, knots[-1])]).ravel()
        shares = np.column_stack([1 - (position - left), position - left]).ravel()
        shares *= (self.values != self._origin[self.features])[columns]
        starts = 2 * np.append(0, np.cumsum(changed.sum(axis=1)))
        return sparse.csr_array((shares, columns, starts), (len(X), len(knots)))

    def reach(self, features: Ints, upwards: Bools, heights: Floats) -> tuple[Floats, Floats]:
        """Where each curve, followed from the row's value, first comes to a height.

        Gives that point on the curve and the next knot, which is the safe one if the truth is a
        step. A height that is out of reach gives the curve's top.
        """
        offset = np.nan_to_num(self.values - self._origin[self.features])
        knots = np.append(np.flatnonzero(offset <= 0), np.flatnonzero(offset >= 0))
        sides = 2 * self.features[knots] + (np.arange(len(knots)) >= (offset <= 0).sum())
        order = np.lexsort((abs(offset[knots]), sides))
        knots, sides, scale = knots[order], sides[order], 2 * abs(self.heights).max() + 1e-300
        # Each side's running maximum is raised above the last side's, so one search serves all.
        record = np.maximum.accumulate(sides + self.heights[knots].clip(min=0) / scale)
        wanted = 2 * features + upwards
        top = record[np.searchsorted(sides, wanted, side="right") - 1]
        found = np.searchsorted(record, np.minimum(wanted + heights.clip(0, scale) / scale, top))
        outer, inner = knots[found], knots[found - (offset[knots[found]] != 0)]
        rise = np.maximum(self.heights[outer] - self.heights[inner], 1e-300)
        share = (heights - self.heights[inner]).clip(0, rise) / rise
        span = self.values[outer] - self.values[inner]
        return self.values[inner] + share * span, self.values[outer]

    def _place(self, features: Ints, values: Floats) -> Floats:
        """Lays all curves end to end on one axis, so that one interpolation serves them all."""
        within = (values - self._start[features]) / self._extent[features]
        return np.asarray(features + within.clip(0, 0.5))
