"""How the distance from the row weighs each feature."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from evocf.arrays import Floats
from evocf.question.schema import Layout

DISTANCES = ("mad", "manhattan", "gower")


@dataclass(frozen=True, eq=False)
class Metric:
    """A number's term is `|change| · per_unit`; a new level or a filled gap's is `per_switch`."""

    per_unit: Floats
    per_switch: Floats


def build_metric(layout: Layout, distance: str, costs: Mapping[Any, float]) -> Metric:
    weight = np.array([costs.get(name, 1.0) for name in layout.features])
    if distance == "gower":
        weight = weight / len(weight)
    scale = {"mad": layout.mad, "manhattan": 1.0, "gower": layout.span}[distance]
    return Metric(weight / scale, weight)


def distance_unit(layout: Layout, distance: str) -> float:
    """The distance of one ordinary change, which makes it comparable with a count of changes."""
    if distance == "gower":
        return 1 / len(layout.features)
    return float(np.median(layout.mad)) if distance == "manhattan" else 1.0
