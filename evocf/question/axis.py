"""The values that one feature may take, given the row and the constraints."""

import math
from collections.abc import Container, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np

from evocf.arrays import Floats
from evocf.question import checks
from evocf.question.constraints import LISTS, MAPPINGS, Constraints, is_held
from evocf.question.features import (
    Derived,
    Feature,
    Fixed,
    Numeric,
    columns_of,
    has_number_levels,
    levels_of,
    range_of,
)
from evocf.question.frames import dtypes
from evocf.question.frames.encoding import UNKNOWN_LEVEL, Decoder
from evocf.question.schema import Schema

_MOST_DECIMALS = 100
_STEPS_PER_MAD = 4
_BY_VALUE = ("bounds", "within", "steps")


@dataclass(frozen=True, eq=False)
class Axis:
    """New values run from `low` to `high` on the grid `anchor + k·step`, or among `choices`."""

    low: float
    high: float
    may_stay: bool
    step: float = 1.0
    anchor: float = 0.0
    decimals: int = 0
    storage: "np.dtype[Any]" = np.dtype(float)  # noqa: RUF009 (dtypes are immutable)
    choices: Floats | None = None

    @property
    def size(self) -> float:
        if self.choices is not None:
            return len(self.choices)
        return float(np.rint((self.high - self.low) / self.step)) + 1

    def values(self) -> Floats:
        """Every value; only for a small axis."""
        if self.choices is not None:
            return self.choices
        grid = self.on_grid(self.low + self.step * np.arange(self.size))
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

    def on_grid(self, values: Any) -> Floats:
        snapped = snap(values, self.anchor, self.step, self.decimals)
        if self.storage.kind == "f":
            return snapped.clip(*dtypes.limits_of(self.storage)).astype(self.storage).astype(float)
        return snapped


def snap(values: Any, anchor: Any, step: Any, decimals: Any) -> Floats:
    """The nearest grid values, free of float dust such as 71.30000000000001."""
    scale = 10.0 ** np.maximum(decimals, 0)
    return np.asarray(np.rint((anchor + np.rint((values - anchor) / step) * step) * scale) / scale)


def round_step(mad: float) -> tuple[float, int]:
    """The largest 1 or 5 × 10ᵏ up to a quarter of the MAD, and its decimals."""
    power = math.floor(math.log10(mad / _STEPS_PER_MAD))
    return 10.0**power * (5 if 5 * 10.0**power <= mad / _STEPS_PER_MAD else 1), -power


def feature_named(argument: str, name: Hashable, schema: Schema) -> Feature:
    if name in schema.features:
        return schema.features[name]
    for group, feature in schema.features.items():
        if name in columns_of(group, feature):
            raise ValueError(f"{argument} names {name!r}; name its one-hot group {group!r}.")
    raise checks.unknown(argument, name, "a column", schema.features)


def check_names(constraints: Constraints, schema: Schema, effects: Container[Any] = ()) -> None:
    """Refuse constraints that name no feature, or one that they cannot apply to."""
    for kind in (*LISTS, *MAPPINGS, "mutable", "indirect"):
        for name in getattr(constraints, kind) or ():
            if misuse := _misuse(kind, feature_named(kind, name, schema)):
                raise ValueError(f"{kind} names {name!r}, which {misuse}")
    if uncaused := [name for name in constraints.indirect if name not in effects]:
        raise ValueError(
            f"indirect names {uncaused[0]!r}, which has no causes. Give it parents in Causes, or "
            "make it immutable."
        )
    for name, cost in constraints.costs.items():
        levels = levels_of(schema.features[name])
        for level in cost if isinstance(cost, Mapping) else ():
            if not levels:
                raise ValueError(f"costs[{name!r}] must be one factor: a number has no levels.")
            if level not in levels:
                raise checks.unknown(f"costs[{name!r}]", level, "one of its levels", levels)


def _misuse(kind: str, feature: Feature) -> str:
    if isinstance(feature, Derived):
        return "is derived. Limit it with a rule."
    if isinstance(feature, Numeric) or kind == "immutable":
        return ""
    if isinstance(feature, Fixed):
        return f"never changes ({feature.reason}). Declare it in features= to let it."
    if kind in _BY_VALUE and not has_number_levels(feature):
        return "is a category. Limit it with allowed."
    if kind in LISTS and not getattr(feature, "ordered", False):
        return "has no order. Declare it as Categorical(levels, ordered=True)."
    return ""


def build_axis(decoder: Decoder, position: int, name: Hashable, constraints: Constraints) -> Axis:
    feature, own = decoder.layout.features[name], float(decoder.origin[position])
    return axis_of(name, feature, own, decoder.cells.get(name), constraints)


def axis_of(
    name: Hashable, feature: Feature, own: float, column: Any, constraints: Constraints
) -> Axis:
    """`own` is the row's encoded value, and `column` holds its cell. A one-hot group has none."""
    if isinstance(feature, Numeric):
        storage = dtypes.storage_of(column.dtype)
        read = as_read(storage, own)
        course, reach = _course(name, read, constraints), reach_of(name, read, constraints)
        low, high = as_stored(storage, (max(course[0], reach[0]), min(course[1], reach[1])))
        axis = _fitted(_number_axis(name, feature, own, storage, (low, high), constraints), name)
        if name in constraints.allowed:
            axis = _allowed_numbers(axis, name, own, column.dtype, constraints)
        elif feature.values and name not in constraints.bounds and name not in constraints.steps:
            axis = replace(axis, choices=in_dtype(name, feature.values, column.dtype))
    else:
        low, high = _course(name, math.nan if own == UNKNOWN_LEVEL else own, constraints)
        cell = None if column is None else column.iloc[0]
        axis = _level_axis(name, feature, own, cell, constraints)
        if any(name in getattr(constraints, kind) for kind in _BY_VALUE):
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


def _course(name: Hashable, own: float, limits: Constraints) -> tuple[float, float]:
    """The interval left by holding the feature, or by its direction. `own` is NaN if unplaced."""
    rises, falls = name in limits.increase_only, name in limits.decrease_only
    if is_held(name, limits) or (math.isnan(own) and (rises or falls)):
        return math.inf, -math.inf
    return own if rises else -math.inf, own if falls else math.inf


def reach_of(name: Hashable, own: float, limits: Constraints) -> tuple[float, float]:
    """The interval left by `bounds` and `within`."""
    low, high = bounds_of(name, limits)
    if name in limits.within:
        if math.isnan(own):
            return math.inf, -math.inf
        # In floats, 0.7 + 0.1 falls short of 0.8.
        amount, start = str(limits.within[name]), Decimal(own if own.is_integer() else str(own))
        room = abs(start) * Decimal(amount[:-1]) / 100 if "%" in amount else Decimal(amount)
        if abs(own) > checks.EXACT_WHOLES:  # the row's own value and the ends are both rounded
            room = max(Decimal(0), room - 2 * Decimal(math.ulp(abs(own) + float(room))))
        low, high = (
            max(low, min(own, float(start - room))),
            min(high, max(own, float(start + room))),
        )
    return low, high


def bounds_of(name: Hashable, limits: Constraints) -> tuple[float, float]:
    low, high = limits.bounds.get(name, (None, None))
    return -math.inf if low is None else low, math.inf if high is None else high


def as_read(storage: "np.dtype[Any]", value: float) -> float:
    """The 0.3 that a float32 stands for, not the 0.30000001 that it is."""
    return float(str(storage.type(value))) if dtypes.is_narrow(storage) else value


def as_stored(storage: "np.dtype[Any]", ends: tuple[float, float]) -> tuple[float, float]:
    """`ends` at the column's precision, as pandas compares them, so that 0.3 is at most 0.3."""
    if not dtypes.is_narrow(storage):
        return ends
    most = dtypes.limits_of(storage)[1]
    low, high = (float(storage.type(end)) if abs(end) <= most else end for end in ends)
    return low, high


def _number_axis(
    name: Hashable,
    feature: Numeric,
    own: float,
    storage: "np.dtype[Any]",
    reach: tuple[float, float],
    limits: Constraints,
) -> Axis:
    floor, ceiling = as_stored(storage, bounds_of(name, limits))
    may_stay = name not in limits.bounds or floor <= own <= ceiling
    known = [x for x in (*range_of(feature), own, floor, ceiling) if math.isfinite(x)]
    axis = Axis(max(reach[0], min(known)), min(reach[1], max(known)), may_stay, storage=storage)
    if name not in limits.steps:
        decimals = feature.decimals or 0
        return replace(axis, step=10.0**-decimals, decimals=decimals)
    step, anchor = limits.steps[name], 0.0 if math.isnan(own) else as_read(storage, own)
    if storage.kind != "f" and step != 1 and max(-axis.low, axis.high) > checks.EXACT_WHOLES:
        raise ValueError(f"steps cannot be kept exactly in {name!r}, which runs past 2**53.")
    decimals = max(decimals_of(step), decimals_of(anchor))
    return replace(axis, step=step, anchor=anchor, decimals=decimals)


def decimals_of(value: Any) -> int:
    return min(_MOST_DECIMALS, -int(Decimal(str(value)).normalize().as_tuple().exponent))


def _fitted(axis: Axis, name: Hashable) -> Axis:
    """`axis` with both ends moved inwards to values that its grid and its dtype have."""
    if axis.storage.kind != "f" and axis.step % 1:
        raise ValueError(f"{name!r} holds whole numbers, so it has no steps of {axis.step:g}.")
    least, most = dtypes.limits_of(axis.storage)
    low, high = max(axis.low, least), min(axis.high, most)
    if low <= high:
        low, high = _inwards(axis, low, 1), _inwards(axis, high, -1)
    return replace(axis, low=low, high=high)


def _inwards(axis: Axis, end: float, direction: int) -> float:
    nearest = snap(end, axis.anchor, axis.step, axis.decimals)
    for value in axis.on_grid(nearest + np.array([0, direction * axis.step])):
        if direction * (value - end) >= 0:
            return float(value)
    # The step is finer than the dtype can tell apart.
    kind = axis.storage.type if axis.storage.kind == "f" else np.float64
    return float(np.nextafter(kind(end), kind(direction * math.inf)))


def _allowed_numbers(
    axis: Axis, name: Hashable, own: float, dtype: Any, limits: Constraints
) -> Axis:
    stated = checks.exact_numbers(f"allowed[{name!r}]", limits.allowed[name])
    values = in_dtype(name, stated, dtype)
    may_stay = axis.may_stay and own in values
    if name in limits.steps:
        values = values[axis.on_grid(values) == values]
    return replace(axis, may_stay=may_stay, choices=values)


def in_dtype(name: Hashable, values: Sequence[float], dtype: Any) -> Floats:
    return np.unique(dtypes.as_floats(dtypes.as_column(name, values, dtype)))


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
