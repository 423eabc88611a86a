"""From actions to the rows that the model gets: effects follow, and must keep their limits.

Repair keeps an action within its limits, but an effect must be tested.
"""

import math
from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evocf import checks
from evocf.arrays import Bools, Floats
from evocf.data import dtypes
from evocf.data.dtypes import Column
from evocf.data.encoding import Decoder, differs
from evocf.data.equations import Equation, Regression
from evocf.data.tables import Row, row_cells
from evocf.problem.axis import Axis, Ends, as_read, as_stored, bounds_of, build_axis
from evocf.spec.constraints import Clause, Constraints
from evocf.spec.features import Derived, Fixed, Numeric
from evocf.spec.schema import Layout, Schema, of_kind

DUST = 1e-12  # relative; what float noise adds to a formula's value
_SHIFT_DECIMALS = 6  # of a step, so that float noise never decides which way a half is rounded


class Followed(NamedTuple):
    """What encoded actions lead to."""

    X: Floats  # the encoded rows
    actions: Floats  # without those that only set an effect to what would have followed
    lost: Bools  # the cells for which an equation has no value; they keep the row's own


class _Effect(NamedTuple):
    equation: Equation
    position: int
    sources: list[int]  # the features that move it, directly or through derived ones
    grid: Axis
    baseline: float  # the equation's value in the row itself


class EquationDecoder(Decoder):
    """Lets columns follow their equations, around one row.

    An effect moves by as much as its equation does, which keeps the row's own residual. A derived
    column has no residual: it is its equation's value.

    Attributes
    ----------
    equations
        Those of the user's graph, parents first.
    effects
        The features that have parents, with their positions.
    """

    def __init__(self, layout: Layout, row: Row, equations: Sequence[Equation] = ()) -> None:
        super().__init__(layout, row)
        self.equations, self._given = equations, row
        stated = {equation.name: equation for equation in equations}
        self._place = {name: position for position, name in enumerate(layout.features)}
        self.effects = {name: self._place[name] for name in stated if name in self._place}
        self._last: tuple[object, Followed] | None = None
        self._derived = {
            name: stated.get(name) or Equation(name, (), feature.compute)
            for name, feature in of_kind(layout.schema, Derived).items()
        }

    @cached_property
    def row(self) -> pd.DataFrame:
        row = self.decode(np.atleast_2d(self.origin))
        for name in self._derived:  # refuses a value that the data's dtype cannot hold
            dtypes.as_column(name, row[name].tolist(), self.layout.schema.dtypes[name])
        return row

    @property
    def stuck(self) -> tuple[Hashable, ...]:
        """The effects that cannot follow: the row, or their equation in it, has no value."""
        following = {effect.equation.name for effect in self._following}
        return tuple(name for name in self.effects if name not in following)

    def without_effects(self) -> "EquationDecoder":
        derived = [equation for equation in self.equations if equation.name in self._derived]
        return EquationDecoder(self.layout, self._given, derived)

    def stale(self) -> dict[Hashable, Any]:
        """The derived values that the row came with, where the formula gives another."""
        schema, stale = self.layout.schema, {}
        for name in self._derived:
            as_given = Schema(schema.features | {name: Fixed()}, schema.dtypes | {name: object})
            with suppress(ValueError):  # a row may leave a derived column out
                given = row_cells(self._given, as_given)[name].iloc[0]
                if not _agrees(given, self.row[name].iloc[0]):
                    stale[name] = checks.plain(given)
        return stale

    def follow(self, actions: Floats, held: Sequence[int] = ()) -> Followed:
        """The features at the positions `held` are cut from their parents even where unchanged."""
        # A batch is asked about several times in a row: for its limits, frame and plausibility.
        key = actions.tobytes(), *held
        if self._last is None or self._last[0] != key:
            self._last = key, self._follow(actions, held)
        return Followed._make(part.copy() for part in self._last[1])

    def decode(self, X: Floats) -> pd.DataFrame:
        """Encoded rows with the data's columns and dtypes, and their derived columns."""
        frame = super().decode(X)
        if not self._derived:
            return frame
        frame = frame.copy()  # pandas warns on adding a column to many separate ones
        for name, equation in self._derived.items():
            frame[name] = self._derive(equation, self._inputs(equation, X, frame))
        return frame[list(self.layout.schema.dtypes)]

    def with_derived(self, rows: pd.DataFrame) -> pd.DataFrame:
        """As `decode`, for rows that lack only the derived columns. They need not be encodable."""
        if not self._derived:
            return rows
        rows = rows.copy()

        def add(name: Hashable) -> None:
            equation = self._derived[name]
            parents = equation.columns(self.layout.schema) if equation.parents else []
            for parent in parents:
                if parent not in rows:
                    add(parent)
            rows[name] = self._derive(equation, rows[parents] if parents else rows)

        for name in self._derived:
            add(name)
        return rows[list(self.layout.schema.dtypes)]

    def derivable(self, X: Floats, limits: Constraints | None = None) -> Bools:
        """False where a derived value is lost, as by a division by zero, or outgrows its dtype.

        With `limits`, it must also keep its range and its bounds.
        """
        rows, derivable = self.decode(X), np.ones(len(X), bool)
        for name in self._derived:
            derivable &= dtypes.fitting(rows[name], self.layout.schema.dtypes[name])
            derivable &= dtypes.is_known(rows[name]) | ~dtypes.is_known(self.row[name])
            if limits is not None:
                derivable &= keeps_bounds(name, rows[name], limits)
                derivable &= self._keeps_range(name, rows[name], limits)
        return derivable

    def _keeps_range(self, name: Hashable, column: Column, limits: Constraints) -> Bools:
        """A row outside the range may stay where it is, or come nearer."""
        if not (dtypes.holds_numbers(column) and dtypes.holds_numbers(self.row[name])):
            return np.ones(len(column), bool)
        values, own = dtypes.as_floats(column), dtypes.as_floats(self.row[name])
        ends = derived_range(self.layout.schema, name, limits)
        ends = as_stored(dtypes.storage_of(column.dtype), ends)
        low, high = np.fmin(ends[0], own), np.fmax(ends[1], own)
        return np.asarray(~((values < low - DUST * abs(low)) | (values > high + DUST * abs(high))))

    @cached_property
    def _following(self) -> list[_Effect]:
        effects, sources = [], {name: [position] for name, position in self._place.items()}
        for equation in self.equations:
            moving = [j for parent in equation.parents for j in sources.get(parent, ())]
            if (j := self._place.get(equation.name)) is None:
                sources[equation.name] = sorted(set(moving))
            elif not np.isnan(self.origin[j]):
                grid = build_axis(self, j, equation.name, Constraints())
                baseline = float(self._evaluate(equation, self.origin[None])[0])
                effects.append(_Effect(equation, j, moving, grid, baseline))
        return [effect for effect in effects if not np.isnan(effect.baseline)]

    def _follow(self, actions: Floats, held: Sequence[int]) -> Followed:
        X, actions, lost = actions.copy(), actions.copy(), np.zeros(actions.shape, bool)
        for effect in self._following:
            j, own = effect.position, self.origin[effect.position]
            moved = differs(X[:, effect.sources], self.origin[effect.sources]).any(axis=1)
            if j in held or not len(rows := np.flatnonzero(moved)):
                continue
            values, set_to = self._moved(effect, X[rows]), actions[rows, j]
            follows = ~differs(set_to, own) | (set_to == values)
            rows, values = rows[follows], values[follows]
            lost[rows, j] = np.isnan(values)
            X[rows, j], actions[rows, j] = np.where(lost[rows, j], own, values), own
        return Followed(X, actions, lost)

    def _moved(self, effect: _Effect, X: Floats) -> Floats:
        """Its value on its own grid, given the parents in `X`. NaN where it has none."""
        grid, own = effect.grid, self.origin[effect.position]
        values = self._evaluate(effect.equation, X)
        if not isinstance(self.layout.features[effect.equation.name], Numeric):
            return np.where(values == effect.baseline, own, values)
        shift = np.round((values - effect.baseline) / grid.step, _SHIFT_DECIMALS) * grid.step
        wanted = as_read(grid.storage, float(own)) + shift
        least, most = dtypes.limits_of(grid.storage)
        values = np.where((least <= wanted) & (wanted <= most), grid.nearest(wanted), np.nan)
        return np.where(abs(shift) <= abs(wanted - values), own, values) + 0.0

    def _evaluate(self, equation: Equation, X: Floats) -> Floats:
        places = [self._place.get(parent, -1) for parent in equation.parents]
        if isinstance(equation.function, Regression) and min(places) >= 0:
            return equation.function.predict(X[:, places])
        return equation.encoded(self._inputs(equation, X), self.layout.features[equation.name])

    def _inputs(
        self, equation: Equation, X: Floats, whole: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """The columns of its parents, or the `whole` frame if it names none."""
        if whole is not None and not equation.parents:
            return whole
        return pd.DataFrame(
            {
                name: self._derive(self._derived[name], self._inputs(self._derived[name], X))
                if name in self._derived
                else self.column(name, X)
                for name in equation.columns(self.layout.schema)
            }
        )

    def _derive(self, equation: Equation, inputs: pd.DataFrame) -> Column:
        if inputs.empty:
            return pd.Series([], dtype=self.row[equation.name].dtype)
        column, dtype = equation(inputs), self.layout.schema.dtypes[equation.name]
        if dtype is None or not dtypes.fitting(column, dtype).all():
            return column  # never cut to fit: `derivable` rules such rows out
        # Between categories that differ only in their order, `astype` would do nothing.
        is_category = isinstance(column.dtype, pd.CategoricalDtype)
        return (column.astype(object) if is_category else column).astype(dtype)


def derived_range(schema: Schema, name: Hashable, limits: Constraints) -> Ends:
    """`bounds` replace its ends. One that lies past the other end lifts that end too."""
    feature, (floor, ceiling) = of_kind(schema, Derived)[name], bounds_of(name, limits)
    is_lifted = (
        math.isfinite(floor) or feature.low is None or feature.low >= ceiling,
        math.isfinite(ceiling) or feature.high is None or feature.high <= floor,
    )
    return floor if is_lifted[0] else feature.low, ceiling if is_lifted[1] else feature.high


def keeps_bounds(name: Hashable, column: Column, limits: Constraints) -> Bools:
    """Which values of a derived column lie within the `bounds` that are stated for it."""
    if name not in limits.bounds:
        return np.ones(len(column), bool)
    if not dtypes.holds_numbers(column) and column.notna().any():
        raise ValueError(f"bounds names {name!r}, whose formula gives no numbers. Use a rule.")
    low, high = as_stored(dtypes.storage_of(column.dtype), bounds_of(name, limits))
    values = dtypes.as_floats(column)
    return (low <= values) & (values <= high)


def _agrees(given: Any, computed: Any) -> bool:
    """Whether `given` is left open, or is `computed` to as many decimals as it has."""
    if dtypes.is_missing(given) or dtypes.is_missing(computed):
        return dtypes.is_missing(given)
    if not (checks.is_number(given) and checks.is_number(computed) and math.isfinite(given)):
        return bool(np.all(given == computed))
    # A 1 may be all that is left of 1.00, so it is not taken for a rounded 1.4.
    places = max(-int(Decimal(str(given)).normalize().as_tuple().exponent), int(abs(given) < 10))
    return math.isclose(given, computed, rel_tol=1e-6, abs_tol=0.5001 * 10.0**-places)


def action_axes(
    decoder: Decoder,
    constraints: Constraints,
    effects: Container[Hashable],
    known: Mapping[Hashable, Axis] | None = None,
) -> list[Axis]:
    """The values that actions may set. Those that are `known` are not worked out again.

    An effect outside its limits may stay as it is, since it may come within them by following.
    """
    axes = []
    for position, name in enumerate(decoder.layout.features):
        if known and name in known:
            axes.append(known[name])
            continue
        axis = build_axis(decoder, position, name, constraints)
        axis = axis.among(np.empty(0)) if name in constraints.indirect else axis
        axes.append(replace(axis, may_stay=True) if name in effects else axis)
    return axes


def is_limited(effects: Container[Hashable], clauses: Iterable[Clause]) -> bool:
    """Whether a constraint bears on what follows, and not only on actions."""
    return any(c.feature in effects and c.kind not in ("indirect", "steps") for c in clauses)


class EffectLimits:
    """Tells which actions leave every effect with a value, in its range and its constraints."""

    def __init__(self, decoder: EquationDecoder, constraints: Constraints) -> None:
        self._decoder = decoder
        limits = replace(constraints, steps={})  # what follows is not taken in steps
        self._axes = {j: build_axis(decoder, j, n, limits) for n, j in decoder.effects.items()}

    def __call__(self, actions: Floats) -> Bools:
        X, _, lost = self._decoder.follow(actions)
        kept = ~lost.any(axis=1)
        for j, axis in self._axes.items():
            values, own = X[:, j], self._decoder.origin[j]
            inside = (axis.low <= values) & (values <= axis.high)
            if axis.choices is not None:
                inside &= np.isin(values, axis.choices)
            kept &= np.where(
                differs(values, own), inside | (actions[:, j] == values), axis.may_stay
            )
        return np.asarray(kept)
