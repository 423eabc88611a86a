"""The values that an option may name: round ones, moderate ones, and nobody's own."""

from dataclasses import replace

import numpy as np

from evocf.arrays import Bools, Floats, Ints
from evocf.data.identifiers import MIN_SHARERS
from evocf.problem.axis import Axis
from evocf.problem.question import Question
from evocf.spec.features import Numeric, range_of

LEAST_CHANGE, ROOM = 0.1, 0.5  # in MADs
_MOST_VALUES = 150  # on each side of the row and of the data's middle; the rest is thinned out
_SLACK = 1e-9  # in floats, 0.3 − 0.2 falls short of 0.1
_MOST_FOR_A_COUNT = 50  # steps in a number's range; with more, it is an amount
_DRASTIC = 3  # times an amount, or that part of it
_BLUR = 0.4  # a round step is up to a quarter of this share of an end, and so hides a tenth of it

Limits = tuple[Floats, Floats]  # the lowest and the highest value of each feature


class Grid:
    """One axis per feature, twice over.

    Attributes
    ----------
    fine
        Every value that a range holds.
    round
        Those that an option may aim for, and that a range may end on.
    ends
        Where the widest ranges end.
    hidden
        Which ends of the data a range stops short of, since they are a few people's own values.
    """

    def __init__(self, question: Question, *, rounded: bool, on_seen: bool) -> None:
        """With `on_seen`, a number that has few values in the data stays on them."""
        self._space, self._mad = question.space, question.layout.mad
        self.fine, self.round = list(self._space.axes), list(self._space.axes)
        self.hidden = np.zeros((2, len(self.fine)), bool)
        self.ends: Floats = np.array([(axis.low, axis.high) for axis in self.fine]).T
        # Per amount, the values that lie clear of the ends of its range. NaN for other features.
        self._inner = np.full(self.ends.shape, np.nan)
        self._is_count = np.zeros(len(self.fine), bool)
        for j, (name, feature) in enumerate(question.layout.features.items()):
            if not (isinstance(feature, Numeric) and self._space.movable[j]):
                continue
            if self.fine[j].choices is None and name not in question.constraints.steps:
                if on_seen:
                    self.fine[j] = _on_few_values(self.fine[j], question, j)
                self.round[j] = self._rounded(question, j) if rounded else self.fine[j]
            self.ends[:, j] = self.round[j].low, self.round[j].high
            if name not in question.constraints.allowed and self.round[j].size > 1:
                self._hide_extremes(question, j, feature, keeps_aims=not (rounded or on_seen))
            if self._space.forced[j] or _has_few_values(question, j, feature):
                continue
            low, high = range_of(feature)
            if (high - low) * 10.0 ** (feature.decimals or 0) > _MOST_FOR_A_COUNT:
                clear = self.fine[j].step / 2 + self.hidden[:, j] * 1.5 * ROOM * self._mad[j]
                self._inner[:, j] = [low, high] + clear * [1, -1]
            else:
                self._is_count[j] = low >= 0

    def _hide_extremes(
        self, question: Question, j: int, feature: Numeric, *, keeps_aims: bool
    ) -> None:
        """Only an aim that nothing else can replace may be such an extreme."""
        known = question.records.known(j) if question.records else np.empty(0)
        low, high = range_of(feature)
        for side, (extreme, inwards) in enumerate([(low, 1.0), (high, -1.0)]):
            end, fine, own = self.ends[side, j], self._space.axes[j], self._space.origin[j]
            is_reached = abs(end - extreme) < fine.step and extreme not in (0, own)
            if not (is_reached and 0 < np.sum(known == extreme) < MIN_SHARERS):
                continue
            coarse = replace(fine, anchor=0.0).rounded(
                _BLUR * (min(abs(extreme), high - low) or 1.0)
            )
            blurred = coarse.on_grid(end + inwards * coarse.step)
            wanted = np.array([blurred, end + inwards * fine.step / 2])
            self.ends[side, j], last = self.beyond(j, wanted, np.full(2, inwards))
            self.hidden[side, j] = True
            if not keeps_aims and (axis := self.round[j]).size > 1:
                self.round[j] = axis.between(*((axis.low, last) if side else (last, axis.high)))

    def _rounded(self, question: Question, j: int) -> Axis:
        axis, own, mad = self.fine[j], self._space.origin[j], self._mad[j]
        if axis.choices is not None:
            return axis
        axis = axis.rounded(mad)
        start = np.clip(np.nan_to_num(own, nan=axis.low), axis.low, axis.high)
        counts = np.geomspace(1, (axis.high - axis.low) / axis.step + 1, _MOST_VALUES).round()
        counts = np.union1d(np.arange(min(_MOST_VALUES, counts[-1] + 1)), counts)
        usual = _middle(question, j) + axis.step * np.arange(-_MOST_VALUES, _MOST_VALUES)
        values = axis.on_grid(np.append(start + axis.step * np.append(-counts, counts), usual))
        values = np.unique(np.append(values, [axis.low, axis.high]).clip(axis.low, axis.high))
        real = values[~(abs(values - own) < LEAST_CHANGE * mad)]
        return axis.among(real if len(real) or axis.may_stay else values)

    def moderate(self, aim: Floats) -> Limits:
        """The limits within which no change is drastic, or much more so than those of `aim`."""
        low, high = self._around(np.where(self.is_drastic(aim), aim, self._space.origin))
        low = np.fmax(low, [axis.low for axis in self.round])
        high = np.fmin(high, [axis.high for axis in self.round])
        moved = np.where(self._space.changed(aim), aim, np.nan)
        return np.fmin(low, moved), np.fmax(high, moved)

    def is_drastic(self, X: Floats) -> Bools:
        """Which cells take an amount to a small part of itself, a multiple, or its range's end."""
        own = self._space.origin
        low, high = self._around(own)
        return np.asarray((np.minimum(low, own) > X) | (np.maximum(high, own) < X))

    def _around(self, values: Floats) -> Limits:
        low, high = self._inner
        sizes = np.where((values > 0) & (low >= 0), values, np.nan)  # a balance has no multiples
        # Nobody minds a count that goes from two to none, or from one to four.
        is_small = self._is_count | ((values == 0) & (low >= 0))
        bases = np.where(is_small, np.maximum(values, self._mad), sizes)
        return np.fmax(low, sizes / _DRASTIC), np.fmin(high, bases * _DRASTIC)

    def within(self, limits: Limits | None) -> list[Axis]:
        """The round axes, cut to the `limits`."""
        axes = list(self.round)
        if limits is not None:
            for j in np.flatnonzero(~np.isnan(self._inner[0]) | self._is_count).tolist():
                wanted = np.array([limits[0][j], limits[1][j]])
                low, high = self.beyond(j, wanted, np.array([1.0, -1.0]))
                fits = wanted[0] <= low <= high <= wanted[1]
                axes[j] = axes[j].between(low, high) if fits else axes[j].among(np.empty(0))
        return axes

    def directions(self, X: Floats) -> Floats:
        """Per cell, the way in which its range extends: away from the row, or 0 if it has none."""
        space = self._space
        return np.where(space.origin > X, -1.0, 1.0) * (space.changed(X) & space.numeric)

    def roomy(self, X: Floats) -> Floats:
        """For each row of aims, the nearest far ends that give every range enough room."""
        far, directions = X.copy(), self.directions(X)
        for j in np.flatnonzero(directions.any(axis=0)).tolist():
            rows = np.flatnonzero(directions[:, j])
            wanted = X[rows, j] + directions[rows, j] * ROOM * self._mad[j] * (1 - _SLACK)
            far[rows, j] = self.beyond(j, wanted, directions[rows, j])
        return far

    def beyond(self, j: int, wanted: Floats, directions: Floats) -> Floats:
        """The first round values at or past those `wanted`, or else the axis's end."""
        axis = self.round[j]
        if axis.choices is None:
            nearest = axis.on_grid(wanted)
            short = directions * (wanted - nearest) > 0
            past = axis.on_grid(nearest + short * directions * axis.step, directions)
            return past.clip(axis.low, axis.high)
        above, below = (np.searchsorted(axis.choices, wanted, side) for side in ("left", "right"))
        places: Ints = np.where(directions > 0, above, below - 1)
        return np.asarray(axis.choices[places.clip(0, len(axis.choices) - 1)])


def _has_few_values(question: Question, j: int, feature: Numeric) -> bool:
    return bool(feature.values or (question.records and question.records.few_values[j] is not None))


def _middle(question: Question, j: int) -> float:
    known = question.records.known(j) if question.records else np.empty(0)
    declared = range_of(list(question.layout.features.values())[j])
    return float(np.median(known if len(known) else declared))


def _on_few_values(axis: Axis, question: Question, j: int) -> Axis:
    """Unless the user's range goes beyond those values, or their decimals leave none."""
    seen = None if question.records is None else question.records.few_values[j]
    if seen is None:
        return axis
    known = np.append(seen, question.space.origin[j])
    values = seen[(seen >= axis.low) & (seen <= axis.high) & (axis.on_grid(seen) == seen)]
    fits = np.nanmin(known) <= axis.low and axis.high <= np.nanmax(known)
    return axis.among(values) if fits and len(values) else axis
