"""Does one group have less recourse than another, or pay more for it?"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evocf.arrays import Floats
from evocf.audits import intervals
from evocf.audits.intervals import Estimate
from evocf.batches.groups import Groups
from evocf.batches.summary import Summary
from evocf.question import checks

MEASURES = ("recourse", "distance")
MAX_GROUPS = 10_000
SMALL_BELOW = 30  # rows; with fewer, a share near one half is open by 17 points or more either way
_COLUMNS = ["rows", *Estimate._fields, "difference", "difference_low", "difference_high"]


@dataclass(frozen=True)
class ComparisonSettings:
    """The arguments of `Audit.compare`, but for the groups."""

    reference: Any = None
    budget: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        checks.whole("seed", self.seed, 0)
        if self.budget is not None and self.budget != math.inf:
            checks.at_least("budget", self.budget, 0)


class Measurement(NamedTuple):
    """One measure of one group, over the `rows` that needed a change."""

    rows: int
    estimate: Estimate
    difference: Estimate


def compare(summary: Summary, groups: Groups, settings: ComparisonSettings) -> pd.DataFrame:
    if len(groups.index) > MAX_GROUPS:
        raise ValueError(
            f"by gives {len(groups.index):,} groups, and at most {MAX_GROUPS:,} can be compared. "
            "Join values into wider groups, as with pandas.cut."
        )
    distances = summary.distances(groups)
    reference = reference_of(groups, distances, settings.reference)
    measured = measure(distances, range(len(distances)), reference, settings)
    lines = [
        (rows, *estimate, *difference)
        for pair in zip(*measured.values(), strict=True)
        for rows, estimate, difference in pair
    ]
    table = pd.DataFrame(lines, columns=_COLUMNS, dtype=float).astype({"rows": "int64"})
    keys = groups.index.repeat(len(MEASURES))
    levels = [keys.get_level_values(level) for level in range(keys.nlevels)]
    names = pd.Index(MEASURES * len(distances), name="measure")
    table = table.assign(small=table["rows"] < SMALL_BELOW)
    return table.set_axis(pd.MultiIndex.from_arrays([*levels, names]))


def reference_of(groups: Groups, distances: list[Floats], wanted: Any = None) -> int:
    """The number of the group `wanted`, or else of the first with most rows to compare."""
    if wanted is not None:
        return groups.find("reference", wanted)
    return max(range(len(distances)), key=lambda number: len(distances[number]), default=0)


def measure(
    distances: list[Floats], numbers: Iterable[int], reference: int, settings: ComparisonSettings
) -> dict[str, list[Measurement]]:
    """By measure, for each of the groups `numbers`. A difference is the group less `reference`."""
    measured: dict[str, list[Measurement]] = {name: [] for name in MEASURES}
    for number in numbers:
        own, other = distances[number], distances[reference]
        share = recourse(own, settings.budget)
        if number == reference and len(own):
            in_share = in_median = Estimate(0, 0, 0)
        else:
            in_share = intervals.share_difference(share, recourse(other, settings.budget))
            in_median = intervals.median_difference(own, other, settings.seed)
        measured["recourse"].append(Measurement(len(own), share, in_share))
        measured["distance"].append(Measurement(len(own), intervals.median(own), in_median))
    return measured


def recourse(distances: Floats, budget: float | None) -> Estimate:
    """The share of sorted `distances` that are finite and within `budget`."""
    most = min(math.inf if budget is None else budget, np.finfo(float).max)
    return intervals.share(int(np.searchsorted(distances, most, side="right")), len(distances))
