"""What a shared action does to one feature in each row, and whether the row's constraints allow it.

An action holds a shift for each number and a level's code for each category. `STAY` and a shift of
0 leave a feature alone.
"""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from evocf.arrays import Bools, Floats, Ints
from evocf.data import dtypes
from evocf.data.encoding import Decoder, differs
from evocf.problem import axis
from evocf.problem.axis import Axis, Ends, NumberLimits, as_read, as_stored, course_of
from evocf.spec.constraints import Constraints
from evocf.spec.features import Feature, Numeric, levels_of

STAY = -1.0
_DUST = 1e-9  # of a step
_MOST_PAIRED = 300  # listed values whose differences are all shifts; of more, a spread sample
_MOST_WRITTEN_DECIMALS = 9  # a number with more was computed, and has no exact sum to keep


def _stops(number: NumberLimits, decimals: int) -> Ends:
    """Where shifts stop: at the ends of the range, or next to an end that is a special code."""
    grid = Axis(
        0,
        0,
        True,
        10.0**-decimals,
        decimals=decimals,
        storage=number.storage,
        special=number.special,
    )
    ends = list(_storable_range(number))
    for side, inwards in enumerate((1, -1)):
        if as_stored(number.storage, (ends[0], ends[1]))[side] in number.special:
            ends[side] = as_read(number.storage, float(grid.on_grid(ends[side], inwards)))
    return ends[0], ends[1]


def _storable_range(number: NumberLimits) -> Ends:
    """The search range, moved in to values that the column can hold, as they are read."""
    least, most = dtypes.limits_of(number.storage)
    low, high = max(number.search_range[0], least), min(number.search_range[1], most)
    if number.storage.kind != "f":
        return float(math.ceil(low)), float(math.floor(high))
    return as_read(number.storage, low), as_read(number.storage, high)


def _decimals_among(values: list[float], declared: int) -> int:
    """Rows and `allowed` values may have more decimals than their feature declares."""
    known = np.array(values)[np.isfinite(values)]
    for decimals in range(declared, _MOST_WRITTEN_DECIMALS + 1):
        if (known.round(decimals) == known).all():
            return decimals
    return declared


class SharedNumber:
    """A shift stops at the end of the search range. A missing value or a special code stays.

    A row may not take a shift that would land it on a special code.

    Attributes
    ----------
    axis
        The round shifts that are in the permitted direction and move some row.
    may_stay
        Which rows keep the constraints without a change.
    """

    def __init__(
        self, name: Hashable, feature: Numeric, own: Floats, column: Any, limits: Constraints
    ) -> None:
        number = NumberLimits(name, feature, column.dtype, limits)
        storage = self._storage = number.storage
        positions, distinct = pd.factorize(own, use_na_sentinel=False)
        read = [as_read(storage, value) for value in distinct.tolist()]
        self._own, self._read = own, np.array(read)[positions]
        self._reach = np.array([number.reach(value) for value in read])[positions].T
        self._choices, self.may_stay = number.choices, number.may_stay(own)
        self._special = number.special

        declared = feature.decimals or 0
        low, high = self._range = _stops(number, declared)
        self._ends = np.fmin(low, self._read), np.fmax(high, self._read)
        self._decimals = _decimals_among([*read, *self._read_choices()], declared)
        eps = np.finfo(storage).eps if storage.kind == "f" else 0
        self._noise = min(4 * float(eps) * max(abs(low), abs(high)), 10.0**-declared / 2)
        grid = Axis(0, 0, True, 10.0**-declared, decimals=declared).rounded(feature.mad or 1)
        if name in limits.steps:
            step, decimals = self._in_steps(name, limits.steps[name])
            grid = Axis(0, 0, True, step, decimals=decimals)
        self._finest = limits.steps.get(name, 10.0**-declared)
        self.axis = self._shifts(name, grid, limits)

    def moved(self, shifts: Floats, rows: Ints) -> tuple[Floats, Bools]:
        """Each of the `rows` after its shift, and whether it may take that value."""
        read = self._read[rows]
        new = self._sum(read, shifts).clip(self._ends[0][rows], self._ends[1][rows])
        stays = (shifts == 0) | (new == read) | np.isnan(read)
        if dtypes.is_narrow(self._storage):
            new = new.astype(self._storage).astype(float)
        if self._choices is not None and len(self._choices):
            # Computed levels, such as standardised ones, lie a shift apart but for float noise.
            nearest = self.axis.among(self._choices).nearest(new)
            new = np.where(abs(new - nearest) <= self._noise, nearest, new)
        allowed = (self._reach[0, rows] <= new) & (new <= self._reach[1, rows])
        if self._special:
            allowed &= ~np.isin(new, self._special)
        if self._choices is not None:
            allowed &= np.isin(new, self._choices)
        return np.where(stays, self._own[rows], new), np.where(stays, self.may_stay[rows], allowed)

    def nearest_within(self, rows: Ints, low: Floats, high: Floats) -> Floats:
        """For each of the `rows`, its nearest permitted value from `low` to `high`, or NaN."""
        read = self._read[rows]
        wanted = (read.clip(low, high) - read).clip(self.axis.low, self.axis.high)
        steps = np.ceil(abs(wanted) / self._finest - _DUST).clip(min=wanted != 0)
        shifts = np.round(np.sign(wanted) * steps * self._finest, max(self._decimals, 0))
        values, allowed = self.moved(shifts, rows)
        return np.where(allowed & (low <= values) & (values <= high), values, np.nan)

    def changes(self, shift: float, rows: Ints) -> Bools:
        """Which of the `rows` the shift does not leave as they are."""
        return differs(self.moved(np.full(len(rows), shift), rows)[0], self._own[rows])

    def stop(self, shift: float, rows: Ints) -> tuple[float, bool]:
        """The end at which `shift` stops any of the `rows`, or NaN; and whether all end there."""
        end, shifts = self._range[int(shift > 0)], np.full(len(rows), shift)
        if not ((self._sum(self._read[rows], shifts) - end) * shift > 0).any():
            return math.nan, False
        stored = as_stored(self._storage, (end, end))[0]
        return end, bool((self.moved(shifts, rows)[0] == stored).all())

    def _read_choices(self) -> list[float]:
        choices = [] if self._choices is None else self._choices.tolist()
        return [as_read(self._storage, value) for value in choices]

    def _sum(self, values: Floats, shifts: Floats) -> Floats:
        """Without float dust, but with any further decimals that a row has."""
        total, size = values + shifts, np.maximum(abs(values), abs(shifts))
        clean = np.round(total, max(self._decimals, 0))
        return np.where(abs(clean - total) <= 4 * np.spacing(size), clean, total)

    def _in_steps(self, name: Hashable, step: float) -> tuple[float, int]:
        """Moves each row's ends in to its last whole step."""
        axis.check_step(name, step, self._storage)
        self._decimals = max(self._decimals, axis.decimals_of(step))
        counts = np.trunc(np.round((np.array(self._ends) - self._read) / step, 9))
        self._ends = tuple(self._sum(self._read, counts * step))
        return step, axis.decimals_of(step)

    def _shifts(self, name: Hashable, grid: Axis, limits: Constraints) -> Axis:
        ends = np.array(self._ends).clip(*self._reach) - self._read
        ends = np.round(np.nan_to_num(ends, posinf=0, neginf=0) / grid.step, 9)
        least, most = course_of(name, 0.0, limits)  # from 0, a value is a shift
        fall = max(least, np.floor(ends.min(initial=0)))
        rise = min(most, np.ceil(ends.max(initial=0)))
        if least > most or name in limits.indirect:
            fall = rise = 0
        grid = grid.between(*grid.on_grid(np.array([fall, rise]) * grid.step))
        if self._choices is None or name in limits.steps:
            return grid
        values = np.unique(self._read[~np.isnan(self._read)])
        choices = np.array(self._read_choices())
        values, choices = (x[:: len(x) // _MOST_PAIRED + 1] for x in (values, choices))
        shifts = np.unique(np.append(0, self._sum(choices[:, None], -values)))
        return grid.among(shifts[(grid.low <= shifts) & (shifts <= grid.high)])


class SharedLevel:
    """As `SharedNumber`. Its axis holds the levels that some row may change to."""

    def __init__(
        self, name: Hashable, feature: Feature, own: Floats, column: Any, limits: Constraints
    ) -> None:
        self._own = own
        _, firsts, self._kind = np.unique(own, return_index=True, return_inverse=True)
        # Per distinct value: the levels that it may change to, and last, whether it may stay.
        self._allows = np.zeros((len(firsts), len(levels_of(feature)) + 1), bool)
        errors = []
        for allows, row in zip(self._allows, firsts, strict=True):
            cell = None if column is None else column.iloc[[row]]
            try:
                each = axis.axis_of(name, feature, float(own[row]), cell, limits)
            except ValueError as error:  # no action can cover a row that contradicts the limits
                errors.append(error)
                continue
            allows[each.values().astype(int)], allows[-1] = True, each.may_stay
        if len(errors) == len(firsts):
            raise errors[0]
        self.may_stay = self._allows[self._kind, -1]
        levels = np.flatnonzero(self._allows[:, :-1].any(axis=0) & (name not in limits.indirect))
        self.axis = Axis(0, 0, may_stay=True).among(levels.astype(float))

    def moved(self, levels: Floats, rows: Ints) -> tuple[Floats, Bools]:
        own = self._own[rows]
        stays = (levels == STAY) | (levels == own)
        allowed = self._allows[self._kind[rows], np.where(stays, -1, levels).astype(int)]
        return np.where(stays, own, levels), allowed

    def nearest_within(self, rows: Ints, low: Floats, _: Floats) -> Floats:
        """A way out of a condition is a single level."""
        levels, allowed = self.moved(low, rows)
        return np.where(allowed, levels, np.nan)

    def changes(self, level: float, rows: Ints) -> Bools:
        return np.asarray(self._own[rows] != level)


def shared_features(
    decoder: Decoder, limits: Constraints
) -> dict[Hashable, SharedNumber | SharedLevel]:
    """For the rows that `decoder` holds."""
    features = zip(decoder.layout.features.items(), decoder.origins.T, strict=True)
    return {
        name: SharedNumber(name, feature, own, decoder.cells[name], limits)
        if isinstance(feature, Numeric)
        else SharedLevel(name, feature, own, decoder.cells.get(name), limits)
        for (name, feature), own in features
    }
