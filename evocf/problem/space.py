"""All rows that the constraints on single features allow, and the repair that leads into them."""

import numpy as np

from evocf import checks
from evocf.arrays import Bools, Floats, Ints
from evocf.data import dtypes
from evocf.data.encoding import Decoder, differs
from evocf.problem.axis import Axis, build_axis, snap
from evocf.spec.constraints import Constraints, clauses


class Space:
    """The search space around one row. Its arrays have one entry per feature.

    Attributes
    ----------
    origin
        The row itself.
    low, high, step
        The grid of new values.
    movable, forced
        Which features can change, and which must because the row breaks a constraint.
    clauses
        The constraints that bear on this row, one at a time.
    """

    def __init__(
        self,
        decoder: Decoder,
        constraints: Constraints,
        axes: list[Axis] | None = None,
        origin: Floats | None = None,
    ) -> None:
        """`axes` replace those that the constraints give, and `origin` the decoder's row."""
        layout = decoder.layout
        self.origin, self.numeric = decoder.origin if origin is None else origin, layout.numeric
        self.axes = axes = axes or [
            build_axis(decoder, position, name, constraints)
            for position, name in enumerate(layout.features)
        ]
        self.clauses = [
            clause
            for clause in clauses(constraints, layout.features)
            if clause.kind != "fill_missing" or np.isnan(self.origin).any()
        ]
        low, high = np.array([(axis.low, axis.high) for axis in axes]).T
        self.movable: Bools = (low <= high) & ((low != self.origin) | (high != self.origin))
        self.low: Floats = np.where(self.movable, low, np.nan_to_num(self.origin))
        self.high: Floats = np.where(self.movable, high, self.low)
        self.step: Floats = np.array([axis.step for axis in axes])
        self.forced: Bools = np.array([not axis.may_stay for axis in axes])
        self._anchor = np.array([axis.anchor for axis in axes])
        self._decimals = np.array([axis.decimals for axis in axes])
        self._irregular = [j for j in np.flatnonzero(self.movable) if _is_irregular(axes[j])]
        self.max_changed = int(self.movable.sum())
        if constraints.max_changed is not None:
            self.max_changed = min(self.max_changed, constraints.max_changed)
        self.caps_changes = bool(self.max_changed < self.movable.sum())
        if self.forced.sum() > self.max_changed:
            names = [name for name, must in zip(layout.features, self.forced, strict=True) if must]
            raise ValueError(
                f"max_changed is {self.max_changed}, but the row breaks the constraints on "
                f"{checks.listing(names)}, and each of those must change."
            )

    def changed(self, X: Floats) -> Bools:
        return differs(X, self.origin)

    def scalable(self, X: Floats) -> Bools:
        """The changes that have a size: numbers whose original value is known."""
        return self.changed(X) & self.numeric & ~np.isnan(self.origin)

    def repair(self, X: Floats, keep: Floats | None = None) -> Floats:
        """The nearest rows inside the space. NaN stands for the row's own value.

        A row with too many changes keeps those with the highest `keep`, or else the largest.
        """
        cells = np.flatnonzero((self.changed(X) & self.movable) | self.forced)
        repaired = np.tile(self.origin, (len(X), 1))
        repaired.put(cells, self.nearest_values(cells % X.shape[1], X.take(cells)))
        if self.caps_changes:
            if keep is None:
                keep = np.nan_to_num(abs(repaired - self.origin), nan=0) / self.width
            priority = np.where(
                self.forced, np.inf, np.where(self.changed(repaired), keep, -np.inf)
            )
            dropped = np.argsort(-priority, axis=1, kind="stable")[:, self.max_changed :]
            np.put_along_axis(repaired, dropped, self.origin[dropped], axis=1)
        return repaired + 0.0  # -0.0 would pass for a new row

    def nearest_values(self, features: Ints, wanted: Floats) -> Floats:
        """For each of the movable `features`, its permitted value nearest to `wanted`."""
        own, low = self.origin[features], self.low[features]
        wanted = np.where(np.isnan(wanted), np.where(np.isnan(own), low, own), wanted)
        values = self._new_values_near(features, wanted)
        stays = ~self.forced[features] & (abs(wanted - own) < abs(wanted - values))
        return np.where(stays, own, values)

    def nearest_within(self, features: Ints, low: Floats, high: Floats) -> Floats:
        """For each feature, its permitted value from `low` to `high` that changes least, or NaN."""
        own, step = self.origin[features], self.step[features]
        start, rises = own.clip(low, high), own < low
        values = np.where((start == own) & ~self.forced[features], own, np.nan)
        # Rounding may fall short of the interval, and listed values may lie many steps apart.
        inwards = np.where(rises, step, -step)
        for wanted in (start + 0.49 * inwards, start + inwards, np.where(rises, high, low)):
            if len(left := np.flatnonzero(np.isnan(values) & self.movable[features])):
                near = self._new_values_near(features[left], wanted[left])
                values[left] = np.where((low[left] <= near) & (near <= high[left]), near, np.nan)
        return values

    def _new_values_near(self, features: Ints, wanted: Floats) -> Floats:
        low, high = self.low[features], self.high[features]
        inside = wanted.clip(low, high)
        values = snap(inside, self._anchor[features], self.step[features], self._decimals[features])
        for feature in self._irregular:
            cells = features == feature
            values[cells] = self.axes[feature].nearest(inside[cells])
        return values.clip(low, high)

    @property
    def width(self) -> Floats:
        return np.where(self.high > self.low, self.high - self.low, self.step)

    def size(self, limit: int) -> float:
        """How many rows the space holds, or infinity if more than `limit`."""
        counts = np.zeros(self.max_changed + 1)  # by number of changes
        counts[0] = 1
        for feature in np.flatnonzero(self.movable).tolist() if self.max_changed else ():
            if self.axes[feature].size > limit + 1:
                return np.inf
            moved = np.append(0, counts[:-1]) * len(self._new_values(feature))
            counts = np.minimum(moved + counts * ~self.forced[feature], limit + 1)
        return float(counts.sum()) if counts.sum() <= limit else np.inf

    def every_row(self) -> Floats:
        """The whole of a small space, sparsest rows first."""
        X = self.origin[None]
        movable = np.flatnonzero(self.movable) if self.max_changed else np.empty(0, np.intp)
        for feature in movable[np.argsort(~self.forced[movable], kind="stable")]:
            values = self._new_values(feature)
            room = X[self.changed(X).sum(axis=1) < self.max_changed]
            moved = np.repeat(room, len(values), axis=0)
            moved[:, feature] = np.tile(values, len(room))
            X = moved if self.forced[feature] else np.vstack([X, moved])
        return X[np.argsort(self.changed(X).sum(axis=1), kind="stable")] + 0.0

    def _new_values(self, feature: int) -> Floats:
        values = self.axes[feature].values()
        return np.asarray(values[values != self.origin[feature]])


def _is_irregular(axis: Axis) -> bool:
    """Whether the plain float64 grid would give a value that the axis lacks."""
    if axis.choices is None:
        return dtypes.is_narrow(axis.storage) or bool(axis.skipped)
    regular = axis.step == 1 and axis.anchor == 0 and not (axis.choices % 1).any()
    return not (regular and len(axis.choices) == axis.high - axis.low + 1)
