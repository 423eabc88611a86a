"""How the distance from the row weighs each feature."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from evocf.arrays import Bools, Floats, Ints
from evocf.question.features import levels_of
from evocf.question.schema import Layout

DISTANCES = ("mad", "manhattan", "gower")


@dataclass(frozen=True, eq=False)
class Metric:
    """A number's term is `|change| · per_unit`; a new level or a filled gap's is `per_switch`.

    `per_level` holds, for the position of a feature whose levels cost differently, their factors.
    """

    numeric: Bools
    per_unit: Floats
    per_switch: Floats
    per_level: dict[int, Floats]

    def terms(self, features: Ints, old: Floats, new: Floats) -> Floats:
        """What each of the `features` adds to the distance when it changes from `old` to `new`."""
        amount = abs(new - old) * self.per_unit[features]
        is_amount = self.numeric[features] & ~np.isnan(amount)
        return np.where(is_amount, amount, self.switches(features, new))

    def switches(self, features: Ints | int, values: Floats) -> Floats:
        """The term of each of the `features` when it is switched to its value."""
        terms: Floats = self.per_switch[features] * np.ones(np.shape(values))
        for feature, factors in self.per_level.items():
            cells = (features == feature) & np.isin(values, np.arange(len(factors)))
            terms[cells] *= factors[values[cells].astype(int)]
        return terms


def build_metric(
    layout: Layout, distance: str, costs: Mapping[Any, float | Mapping[Any, float]]
) -> Metric:
    weight: Floats = np.ones(len(layout.features))
    per_level = {}
    for position, (name, feature) in enumerate(layout.features.items()):
        if isinstance(cost := costs.get(name, 1.0), Mapping):
            per_level[position] = np.array([cost.get(level, 1.0) for level in levels_of(feature)])
        else:
            weight[position] = cost
    if distance == "gower":
        weight = weight / len(weight)
    scale = {"mad": layout.mad, "manhattan": np.ones(1), "gower": layout.span}[distance]
    return Metric(layout.numeric, weight / scale, weight, per_level)


def distance_unit(layout: Layout, distance: str) -> float:
    """The distance of one ordinary change, which makes it comparable with a count of changes."""
    if distance == "gower":
        return 1 / len(layout.features)
    return float(np.median(layout.mad)) if distance == "manhattan" else 1.0
