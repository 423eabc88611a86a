"""Judges returned rows by themselves, with no help from the method that made them."""

import moocore
import numpy as np
import pandas as pd


class Scorer:
    """The objectives and the constraints of counterfactuals on `data`.

    Of the constraints, it knows `immutable`, `increase_only`, `decrease_only` and `max_changed`.
    """

    def __init__(self, data, constraints):
        self.data, self.constraints = data, constraints
        numbers = data.select_dtypes("number")
        self.numbers = list(numbers)
        self.whole = list(data.select_dtypes("integer"))
        self.levels = {name: sorted(set(data[name])) for name in data if name not in numbers}
        deviation = (numbers - numbers.median()).abs()
        self.mad = deviation.median().where(lambda mad: mad > 0, deviation.mean()).replace(0, 1)
        self._low, self._high = numbers.min(), numbers.max()
        self._range = (self._high - self._low).replace(0, 1)

    def limits(self, row):
        """`{number: (low, high)}`: the data's range, widened to `row` and then constrained."""
        limits, rules = {}, self.constraints
        for name in self.numbers:
            own = float(row[name].iloc[0])
            low, high = min(own, self._low[name]), max(own, self._high[name])
            limits[name] = (
                own if name in (*rules.immutable, *rules.increase_only) else float(low),
                own if name in (*rules.immutable, *rules.decrease_only) else float(high),
            )
        return limits

    def changed(self, row, rows):
        return rows[self.data.columns].ne(row.iloc[0])

    def permitted(self, row, rows):
        """Which rows keep the constraints, the ranges, the levels and whole numbers."""
        changed = self.changed(row, rows)
        checks = [
            *(rows[name].between(*limits) for name, limits in self.limits(row).items()),
            *(rows[name].isin(levels) for name, levels in self.levels.items()),
            *(rows[name] % 1 == 0 for name in self.whole),
            *(~changed[name] for name in self.constraints.immutable),
            changed.sum(axis=1) <= (self.constraints.max_changed or np.inf),
        ]
        return np.all(checks, axis=0)

    def distance(self, row, rows):
        moved = (rows[self.numbers] - row[self.numbers].iloc[0]).abs() / self.mad
        switched = self.changed(row, rows)[list(self.levels)]
        return (moved.sum(axis=1) + switched.sum(axis=1)).to_numpy(float)

    def implausibility(self, rows):
        """The Gower distance to the nearest row of the data."""
        total = np.zeros((len(rows), len(self.data)), np.float32)
        for name in self.data:
            # Most cells are the row's own, so each distinct value is measured once.
            codes, values = pd.factorize(rows[name].to_numpy())
            known = self.data[name].to_numpy()
            if name in self.levels:
                total += (values[:, None] != known)[codes]
            else:
                total += np.float32(abs(values[:, None] - known) / self._range[name])[codes]
        return total.min(axis=1).astype(float) / self.data.shape[1]

    def objectives(self, row, rows, reaches):
        """Distance, n_changed and implausibility of the rows that are permitted and `reaches`."""
        rows = rows[self.permitted(row, rows)]
        if not len(rows):
            return np.empty((0, 3))
        rows = rows[reaches(rows)]
        n_changed = self.changed(row, rows).sum(axis=1)
        return np.column_stack([self.distance(row, rows), n_changed, self.implausibility(rows)])


def compare(answers):
    """Rate each method's `objectives` for one row against those of all methods together.

    `nearest` is over the smallest distance of all, and NaN without a valid row. `hypervolume` is
    over that of the joint front, up to 1.1 times that front's worst value in each objective.
    """
    nothing = {"found": 0.0, "nearest": np.nan, "sparsest": 0.0, "hypervolume": 0.0}
    scores = {name: dict(nothing) for name in answers}
    union = np.vstack(list(answers.values()))
    if not len(union):
        return scores
    worst = union[moocore.is_nondominated(union)].max(axis=0)
    reference = np.where(worst > 0, 1.1 * worst, 1)
    whole = moocore.hypervolume(union, ref=reference)
    for name, F in answers.items():
        if len(F):
            scores[name] = {
                "found": 1.0,
                "nearest": F[:, 0].min() / union[:, 0].min(),
                "sparsest": float(F[:, 1].min() == union[:, 1].min()),
                "hypervolume": moocore.hypervolume(F, ref=reference) / whole,
            }
    return scores
