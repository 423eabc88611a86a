"""The values that one feature may take, given the row and the constraints.

Every search takes its intervals from here.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np

from evocf import checks
from evocf.arrays import Bools, Floats
from evocf.data import dtypes
from evocf.data.encoding import UNKNOWN_LEVEL, Decoder, stored_codes
from evocf.spec.constraints import BY_VALUE, LISTS, MAPPINGS, Constraints, is_held
from evocf.spec.features import Feature, Numeric, is_special, levels_of, range_of

Ends = tuple[float, float]
EMPTY: Ends = (math.inf, -math.inf)

_MOST_DECIMALS = 100
_STEPS_PER_MAD = 4


class NumberLimits:
    """What the constraints leave of a numeric feature, in any row.

    Attributes
    ----------
    storage
        How its column holds numbers. All values here have that precision.
    choices
        The only values that it may change to, or None if they are not listed.
    special
        The codes that it never changes to.
    search_range
        From the least to the greatest `allowed` value, or else the feature's own range. `bounds`
        narrow the first, and replace the ends of the second.
    """

    def __init__(self, name: Hashable, feature: Numeric, dtype: Any, limits: Constraints) -> None:
        self._name, self._limits = name, limits
        self.storage = dtypes.storage_of(dtype)
        self._bounds = floor, ceiling = as_stored(self.storage, bounds_of(name, limits))
        self.special = stored_codes(feature, dtype)
        self.choices: Floats | None = None
        known = [end for end in (*range_of(feature), floor, ceiling) if math.isfinite(end)]
        if name in limits.allowed:
            stated = checks.exact_numbers(f"allowed[{name!r}]", limits.allowed[name])
            if codes := [value for value in stated if is_special(feature, value)]:
                raise ValueError(
                    f"allowed[{name!r}] has {codes[0]:g}, a special code, which is never proposed. "
                    "To let a row keep its code, use a rule instead."
                )
            self.choices = _in_dtype(name, stated, dtype)
            known = self.choices.tolist() or known
        elif feature.values and name not in limits.bounds and name not in limits.steps:
            self.choices = _in_dtype(name, feature.values, dtype)
        self.search_range = max(floor, min(known)), min(ceiling, max(known))

    def may_stay(self, own: Floats) -> Bools:
        """Which of the rows' own values keep `bounds` and `allowed`."""
        kept = np.ones(len(own), bool)
        if self._name in self._limits.bounds:
            kept &= (self._bounds[0] <= own) & (own <= self._bounds[1])
        if self._name in self._limits.allowed and self.choices is not None:
            kept &= np.isin(own, self.choices)
        return kept

    def reach(self, own: float) -> Ends:
        """The values that `bounds` and `within` allow, from a row's own value as it is read."""
        if self._name not in self._limits.within:
            return self._bounds
        return as_stored(self.storage, reach_of(self._name, own, self._limits))


def course_of(name: Hashable, own: float, limits: Constraints) -> Ends:
    """The values that `immutable` and a direction allow.

    `own` is the row's value, or NaN if it has none.
    """
    rises, falls = name in limits.increase_only, name in limits.decrease_only
    if is_held(name, limits) or (math.isnan(own) and (rises or falls)):
        return EMPTY
    return own if rises else -math.inf, own if falls else math.inf


def reach_of(name: Hashable, own: float, limits: Constraints) -> Ends:
    """The values that `bounds` and `within` allow."""
    low, high = bounds_of(name, limits)
    if name not in limits.within:
        return low, high
    if math.isnan(own):
        return EMPTY
    # In floats, 0.7 + 0.1 falls short of 0.8.
    amount, start = str(limits.within[name]), Decimal(own if own.is_integer() else str(own))
    room = abs(start) * Decimal(amount[:-1]) / 100 if "%" in amount else Decimal(amount)
    if abs(own) > checks.EXACT_WHOLES:  # the row's own value and the ends are both rounded
        room = max(Decimal(0), room - 2 * Decimal(math.ulp(abs(own) + float(room))))
    lowest, highest = min(own, float(start - room)), max(own, float(start + room))
    return max(low, lowest), min(high, highest)


def bounds_of(name: Hashable, limits: Constraints) -> Ends:
    low, high = limits.bounds.get(name, (None, None))
    return -math.inf if low is None else low, math.inf if high is None else high


def as_read(storage: "np.dtype[Any]", value: float) -> float:
    """The 0.3 that a float32 stands for, not the 0.30000001 that it is."""
    return float(str(storage.type(value))) if dtypes.is_narrow(storage) else value


def as_stored(storage: "np.dtype[Any]", ends: Ends) -> Ends:
    """`ends` at the column's precision, as pandas compares them, so that 0.3 is at most 0.3."""
    if not dtypes.is_narrow(storage):
        return ends
    most = dtypes.limits_of(storage)[1]
    low, high = (float(storage.type(end)) if abs(end) <= most else end for end in ends)
    return low, high


def _in_dtype(name: Hashable, values: Sequence[float], dtype: Any) -> Floats:
    return np.unique(dtypes.as_floats(dtypes.as_column(name, values, dtype)))


@dataclass(frozen=True, eq=False)
class Axis:
    """New values run from `low` to `high` on the grid `anchor + k·step`, or among `choices`.

    The grid skips the `special` codes, and neither end is one.
    """

    low: float
    high: float
    may_stay: bool
    step: float = 1.0
    anchor: float = 0.0
    decimals: int = 0
    storage: "np.dtype[Any]" = np.dtype(float)  # noqa: RUF009 (dtypes are immutable)
    choices: Floats | None = None
    special: tuple[float, ...] = ()

    @property
    def size(self) -> float:
        if self.choices is not None:
            return len(self.choices)
        return self._n_points - len(self.skipped)

    @property
    def skipped(self) -> list[float]:
        """The special codes at which the grid has a hole between its ends."""
        inside = [code for code in self.special if self.low < code < self.high]
        return [code for code in inside if self.choices is None and self._snapped(code) == code]

    @property
    def _n_points(self) -> float:
        return float(np.rint((self.high - self.low) / self.step)) + 1

    def values(self) -> Floats:
        """Every value; only for a small axis."""
        if self.choices is not None:
            return self.choices
        grid = self.on_grid(self.low + self.step * np.arange(self._n_points))
        return np.unique(grid.clip(self.low, self.high))

    def among(self, choices: Floats) -> "Axis":
        """The axis with only these values, which are sorted."""
        low, high = (choices[0], choices[-1]) if len(choices) else (math.inf, -math.inf)
        return replace(self, low=low, high=high, choices=choices)

    def nearest(self, values: Floats) -> Floats:
        """The nearest choices, or else points of the grid, which here has no ends."""
        if self.choices is None:
            return self.on_grid(values)
        return self.choices[np.searchsorted((self.choices[1:] + self.choices[:-1]) / 2, values)]

    def between(self, low: float, high: float) -> "Axis":
        """Cut to two of its own values."""
        if self.choices is None:
            return replace(self, low=low, high=high)
        return self.among(self.choices[(self.choices >= low) & (self.choices <= high)])

    def rounded(self, mad: float) -> "Axis":
        """With round steps, unless its own are coarser: the largest 1 or 5 × 10ᵏ up to ¼ MAD."""
        most = mad / _STEPS_PER_MAD
        power = math.floor(math.log10(most))
        step = 10.0**power * (5 if 5 * 10.0**power <= most else 1)
        return replace(self, step=step, decimals=-power) if step > self.step else self

    def on_grid(self, values: Any, towards: Any = 0) -> Floats:
        """The nearest points. A code gives way to the side `towards`, +1 or -1, or the nearer."""
        points = snapped = self._snapped(values)
        for code in self.special:
            if (on_code := snapped == code).any():
                below, above = self._beside(code, -1), self._beside(code, 1)
                rises = np.where(towards == 0, above - values < values - below, towards > 0)
                points = np.where(on_code, np.where(rises, above, below), points)
        return points

    def _beside(self, code: float, direction: int) -> float:
        """The next point of the grid that is no code."""
        # A float32 may be too coarse to tell a code from the point one step on.
        precision = np.finfo(self.storage if self.storage.kind == "f" else float).eps
        stride, point = max(self.step, abs(code) * float(precision)), code
        for _ in self.special:
            if point in self.special:
                point = float(self._snapped(point + direction * stride))
        return point

    def _snapped(self, values: Any) -> Floats:
        snapped = snap(values, self.anchor, self.step, self.decimals)
        if self.storage.kind == "f":
            return snapped.clip(*dtypes.limits_of(self.storage)).astype(self.storage).astype(float)
        return snapped


def snap(values: Any, anchor: Any, step: Any, decimals: Any) -> Floats:
    """The nearest grid values, free of float dust such as 71.30000000000001."""
    scale = 10.0 ** np.maximum(decimals, 0)
    return np.asarray(np.rint((anchor + np.rint((values - anchor) / step) * step) * scale) / scale)


def build_axis(decoder: Decoder, position: int, name: Hashable, constraints: Constraints) -> Axis:
    feature, own = decoder.layout.features[name], float(decoder.origin[position])
    return axis_of(name, feature, own, decoder.cells.get(name), constraints)


def axis_of(
    name: Hashable, feature: Feature, own: float, column: Any, constraints: Constraints
) -> Axis:
    """`own` is the row's encoded value, and `column` holds its cell. A one-hot group has none."""
    if isinstance(feature, Numeric):
        number = NumberLimits(name, feature, column.dtype, constraints)
        course = course_of(name, own, constraints)
        reach = number.reach(as_read(number.storage, own))
        low, high = max(course[0], reach[0]), min(course[1], reach[1])
        axis = _number_axis(name, feature, own, number, (low, high), constraints)
    else:
        low, high = course_of(name, math.nan if own == UNKNOWN_LEVEL else own, constraints)
        cell = None if column is None else column.iloc[0]
        axis = _level_axis(name, feature, own, cell, constraints)
        if any(name in getattr(constraints, kind) for kind in BY_VALUE):
            axis = _by_value(axis, name, feature, cell, constraints)
    if constraints.fill_missing is False and math.isnan(own) and axis.may_stay:
        return axis.among(np.empty(0))
    if axis.choices is not None:
        axis = axis.among(axis.choices[(axis.choices >= low) & (axis.choices <= high)])
    if axis.low <= axis.high:
        return axis
    if not axis.may_stay:
        raise _contradiction(name, constraints, axis if low <= high else None)
    return axis.among(np.empty(0))


def _contradiction(name: Hashable, limits: Constraints, too_coarse: Axis | None) -> ValueError:
    """`too_coarse` is the axis where the limits leave room, and only its values miss it."""
    kinds = [kind for kind in (*LISTS, *MAPPINGS[:-1]) if name in getattr(limits, kind)]
    kinds += ["mutable"] * (is_held(name, limits) and "immutable" not in kinds)
    cause = f"No value of {name!r} meets {' and '.join(kinds)}, given the row's own value."
    if too_coarse is not None and too_coarse.choices is None:
        cause += (
            f" Its values are {too_coarse.step:g} apart; steps or Numeric(decimals=) can give a "
            "finer grid."
        )
    return ValueError(cause)


def _number_axis(
    name: Hashable,
    feature: Numeric,
    own: float,
    number: NumberLimits,
    permitted: Ends,
    limits: Constraints,
) -> Axis:
    """The search range, stretched to the row's own value and cut to what is `permitted`."""
    lowest, highest = number.search_range
    if math.isfinite(own):
        lowest, highest = min(lowest, own), max(highest, own)
    decimals = feature.decimals or 0
    axis = Axis(
        low=max(permitted[0], lowest),
        high=min(permitted[1], highest),
        may_stay=bool(number.may_stay(np.array([own]))[0]),
        step=10.0**-decimals,
        decimals=decimals,
        storage=number.storage,
        choices=number.choices,
        special=number.special,
    )
    if name in limits.steps:
        axis = _in_steps(axis, name, own, limits.steps[name])
    check_step(name, axis.step, axis.storage)
    return _fitted(axis)


def _in_steps(axis: Axis, name: Hashable, own: float, step: float) -> Axis:
    """`axis` with only the values that lie whole steps from the row's own."""
    if axis.storage.kind != "f" and step != 1 and max(-axis.low, axis.high) > checks.EXACT_WHOLES:
        raise ValueError(f"steps cannot be kept exactly in {name!r}, which runs past 2**53.")
    anchor = 0.0 if math.isnan(own) else as_read(axis.storage, own)
    decimals = max(decimals_of(step), decimals_of(anchor))
    axis = replace(axis, step=step, anchor=anchor, decimals=decimals)
    if axis.choices is None:
        return axis
    return replace(axis, choices=axis.choices[axis.on_grid(axis.choices) == axis.choices])


def check_step(name: Hashable, step: float, storage: "np.dtype[Any]") -> None:
    if storage.kind != "f" and step % 1:
        raise ValueError(f"{name!r} holds whole numbers, so it has no steps of {step:g}.")


def decimals_of(value: Any) -> int:
    return min(_MOST_DECIMALS, -int(Decimal(str(value)).normalize().as_tuple().exponent))


def _fitted(axis: Axis) -> Axis:
    """`axis` with both ends moved inwards to values that its grid and its dtype have."""
    least, most = dtypes.limits_of(axis.storage)
    low, high = max(axis.low, least), min(axis.high, most)
    if low <= high:
        low, high = _inwards(axis, low, 1), _inwards(axis, high, -1)
    return replace(axis, low=low, high=high)


def _inwards(axis: Axis, end: float, direction: int) -> float:
    nearest = snap(end, axis.anchor, axis.step, axis.decimals)
    for value in axis.on_grid(nearest + np.array([0, direction * axis.step]), direction):
        if direction * (value - end) >= 0:
            return float(value)
    # The step is finer than the dtype can tell apart.
    kind = axis.storage.type if axis.storage.kind == "f" else np.float64
    return float(np.nextafter(kind(end), kind(direction * math.inf)))


def _level_axis(
    name: Hashable, feature: Feature, own: float, cell: Any, limits: Constraints
) -> Axis:
    code_of = {level: float(code) for code, level in enumerate(levels_of(feature))}
    if name not in limits.allowed:
        return Axis(0, 0, may_stay=True, choices=np.array(list(code_of.values())))
    if not dtypes.is_missing(cell):
        code_of.setdefault(cell, own)
    for level in limits.allowed[name]:
        if level not in code_of:
            raise checks.unknown(f"allowed[{name!r}]", level, "one of its levels", code_of)
    codes = np.unique([code_of[level] for level in limits.allowed[name]])
    return Axis(0, 0, may_stay=own in codes, choices=codes[(codes >= 0) & (codes % 1 == 0)])


def _by_value(axis: Axis, name: Hashable, feature: Feature, cell: Any, limits: Constraints) -> Axis:
    """Keeps those levels, all numbers, that `bounds`, `within` and `steps` leave."""
    own = float(str(cell)) if checks.is_number(cell) else math.nan
    codes = axis.values()
    values = np.array(levels_of(feature), float)[codes.astype(int)]
    (low, high), (floor, ceiling) = reach_of(name, own, limits), bounds_of(name, limits)
    kept = (values >= low) & (values <= high)
    if name in limits.steps:
        step, anchor = limits.steps[name], 0.0 if math.isnan(own) else own
        kept &= snap(values, anchor, step, max(decimals_of(step), decimals_of(anchor))) == values
    may_stay = axis.may_stay and (name not in limits.bounds or floor <= own <= ceiling)
    return replace(axis, may_stay=may_stay, choices=codes[kept])
