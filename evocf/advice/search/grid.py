"""The values that advice may name, and how far a range must reach from each."""

import numpy as np

from evocf.arrays import Floats, Ints
from evocf.question.axis import Axis
from evocf.question.features import range_of
from evocf.question.question import Question

LEAST_CHANGE, ROOM = 0.1, 0.5  # in MADs
_MOST_VALUES = 150  # on each side of the row and of the data's middle; the rest is thinned out
_SLACK = 1e-9  # in floats, 0.3 − 0.2 falls short of 0.1


class Grid:
    """One axis per feature, twice over.

    Attributes
    ----------
    fine
        Every value that a range holds.
    round
        Those that an option may aim for, and that a range may end on.
    """

    def __init__(self, question: Question, *, rounded: bool, on_seen: bool) -> None:
        """With `on_seen`, a number that has few values in the data stays on them."""
        self._space, self._mad = question.space, question.layout.mad
        self.fine, self.round = list(self._space.axes), list(self._space.axes)
        for j, name in enumerate(question.layout.features):
            is_free = self.fine[j].choices is None and name not in question.constraints.steps
            if is_free and self._space.movable[j]:
                if on_seen:
                    self.fine[j] = _on_few_values(self.fine[j], question, j)
                self.round[j] = self._rounded(question, j) if rounded else self.fine[j]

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
