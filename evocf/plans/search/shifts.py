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
from evocf.question import axis
from evocf.question.axis import Axis
from evocf.question.constraints import Constraints, is_held
from evocf.question.features import Feature, Numeric, levels_of, range_of
from evocf.question.frames import dtypes

STAY = -1.0
_MOST_PAIRED = 300  # listed values whose differences are all shifts; of more, a spread sample


def search_range(
    name: Hashable, feature: Feature, dtype: Any, limits: Constraints
) -> tuple[float, float]:
    """Where a shift stops: at the feature's ends, or those that `bounds` or `allowed` give it."""
    floor, ceiling = axis.bounds_of(name, limits)
    known = limits.allowed.get(name) or (*range_of(feature), floor, ceiling)
    known = [float(value) for value in known if math.isfinite(value)]
    storage = dtypes.storage_of(dtype)
    least, most = dtypes.limits_of(storage)
    low, high = max(floor, min(known), least), min(ceiling, max(known), most)
    if storage.kind != "f":
        return float(math.ceil(low)), float(math.floor(high))
    return axis.as_read(storage, low), axis.as_read(storage, high)


class SharedNumber:
    """A shift stops at the end of the search range. A missing value stays missing.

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
        storage = self._storage = dtypes.storage_of(column.dtype)
        positions, distinct = pd.factorize(own, use_na_sentinel=False)
        read = [axis.as_read(storage, value) for value in distinct.tolist()]
        self._own, self._read = own, np.array(read)[positions]
        bounds = axis.as_stored(storage, axis.bounds_of(name, limits))
        reaches = [bounds] * len(read)
        if name in limits.within:
            reaches = [axis.as_stored(storage, axis.reach_of(name, x, limits)) for x in read]
        self._reach = np.array(reaches)[positions].T

        declared = None if name in limits.bounds or name in limits.steps else feature.values
        listed = limits.allowed.get(name, declared)
        self._choices = None if listed is None else axis.in_dtype(name, [*listed], column.dtype)
        self.may_stay = (bounds[0] <= own) & (own <= bounds[1]) | (name not in limits.bounds)
        if self._choices is not None and name in limits.allowed:
            self.may_stay &= np.isin(own, self._choices)

        low, high = self._range = search_range(name, feature, column.dtype, limits)
        self._ends = np.fmin(low, self._read), np.fmax(high, self._read)
        self._decimals = feature.decimals or 0
        finest = 10.0**-self._decimals, self._decimals
        step, decimals = max(axis.round_step(feature.mad or 1), finest)
        if name in limits.steps:
            step, decimals = self._in_steps(name, limits.steps[name])
        self.axis = self._shifts(name, Axis(0, 0, True, step, decimals=decimals), limits)

    def moved(self, shifts: Floats, rows: Ints) -> tuple[Floats, Bools]:
        """Each of the `rows` after its shift, and whether it may take that value."""
        read = self._read[rows]
        new = self._sum(read, shifts).clip(self._ends[0][rows], self._ends[1][rows])
        stays = (shifts == 0) | (new == read) | np.isnan(read)
        if dtypes.is_narrow(self._storage):
            new = new.astype(self._storage).astype(float)
        allowed = (self._reach[0, rows] <= new) & (new <= self._reach[1, rows])
        if self._choices is not None:
            allowed &= np.isin(new, self._choices)
        return np.where(stays, self._own[rows], new), np.where(stays, self.may_stay[rows], allowed)

    def stop(self, shift: float, rows: Ints) -> tuple[float, bool]:
        """The end at which `shift` stops any of the `rows`, or NaN; and whether all end there."""
        end, shifts = self._range[int(shift > 0)], np.full(len(rows), shift)
        if not ((self._sum(self._read[rows], shifts) - end) * shift > 0).any():
            return math.nan, False
        stored = axis.as_stored(self._storage, (end, end))[0]
        return end, bool((self.moved(shifts, rows)[0] == stored).all())

    def _sum(self, values: Floats, shifts: Floats) -> Floats:
        """Without float dust, but with any further decimals that a row has."""
        total, size = values + shifts, np.maximum(abs(values), abs(shifts))
        clean = np.round(total, max(self._decimals, 0))
        return np.where(abs(clean - total) <= 4 * np.spacing(size), clean, total)

    def _in_steps(self, name: Hashable, step: float) -> tuple[float, int]:
        """Moves each row's ends in to its last whole step."""
        if self._storage.kind != "f" and step % 1:
            raise ValueError(f"{name!r} holds whole numbers, so it has no steps of {step:g}.")
        self._decimals = max(self._decimals, axis.decimals_of(step))
        counts = np.trunc(np.round((np.array(self._ends) - self._read) / step, 9))
        self._ends = tuple(self._sum(self._read, counts * step))
        return step, axis.decimals_of(step)

    def _shifts(self, name: Hashable, grid: Axis, limits: Constraints) -> Axis:
        ends = np.array(self._ends).clip(*self._reach) - self._read
        ends = np.round(np.nan_to_num(ends, posinf=0, neginf=0) / grid.step, 9)
        fall = 0 if name in limits.increase_only else np.floor(ends.min(initial=0))
        rise = 0 if name in limits.decrease_only else np.ceil(ends.max(initial=0))
        if is_held(name, limits) or name in limits.indirect:
            fall = rise = 0
        grid = grid.between(*grid.on_grid(np.array([fall, rise]) * grid.step))
        if self._choices is None or name in limits.steps:
            return grid
        values = np.unique(self._read[~np.isnan(self._read)])
        choices = np.array([axis.as_read(self._storage, value) for value in self._choices])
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
