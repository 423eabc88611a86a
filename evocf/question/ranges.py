"""The intervals that the constraints leave a feature. Every search takes them from here."""

import math
from collections.abc import Hashable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from evocf.arrays import Bools, Floats
from evocf.question import checks
from evocf.question.constraints import Constraints, is_held
from evocf.question.features import Numeric, is_special, range_of
from evocf.question.frames import dtypes
from evocf.question.frames.encoding import stored_codes

Ends = tuple[float, float]
EMPTY: Ends = (math.inf, -math.inf)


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
