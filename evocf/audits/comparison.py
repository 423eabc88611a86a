"""Does one group have less recourse than another, or pay more for it?"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evocf import checks
from evocf.arrays import Floats
from evocf.audits import intervals
from evocf.audits.intervals import Estimate
from evocf.batches.groups import Groups
from evocf.batches.summary import Summary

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
    strata: Groups | None = None

    def __post_init__(self) -> None:
        checks.whole("seed", self.seed, 0)
        if self.budget is not None and self.budget != math.inf:
            checks.at_least("budget", self.budget, 0)

    def check_size(self, groups: Groups) -> None:
        count = len(groups.index) * (1 if self.strata is None else len(self.strata.index))
        if count > MAX_GROUPS:
            source = "by gives" if self.strata is None else "by and strata give"
            raise ValueError(
                f"{source} {count:,} groups, and at most {MAX_GROUPS:,} can be compared. "
                "Join values into wider groups, as with pandas.cut."
            )


def compare(summary: Summary, groups: Groups, settings: ComparisonSettings) -> pd.DataFrame:
    settings.check_size(groups)
    distances, strata = summary.distances(groups), settings.strata
    reference = reference_of(groups, distances, settings.reference)
    parts, indexes = [distances], [groups.index, pd.Index(MEASURES, name="measure")]
    if strata is not None:
        parts = [summary.distances(groups, strata.numbers == n) for n in range(len(strata.index))]
        indexes.insert(0, strata.index)
    lines = [line for part in parts for line in _lines(part, reference, settings)]
    table = pd.DataFrame(lines, columns=_COLUMNS, dtype=float).astype({"rows": "int64"})
    return table.assign(small=table["rows"] < SMALL_BELOW).set_axis(_product(indexes))


def _product(indexes: "list[pd.Index[Any]]") -> pd.MultiIndex:
    """As `MultiIndex.from_product`, but an index of several levels keeps them apart."""
    positions = np.indices([len(index) for index in indexes])
    keys = [index.take(each.ravel()) for index, each in zip(indexes, positions, strict=True)]
    levels = [key.get_level_values(level) for key in keys for level in range(key.nlevels)]
    return pd.MultiIndex.from_arrays(levels)


def reference_of(groups: Groups, distances: list[Floats], wanted: Any = None) -> int:
    """The number of the group `wanted`, or else of the first with most rows to compare."""
    if wanted is not None:
        return groups.find("reference", wanted)
    return max(range(len(distances)), key=lambda number: len(distances[number]), default=0)


def _lines(
    distances: list[Floats], reference: int, settings: ComparisonSettings
) -> Iterator[tuple[float, ...]]:
    """For each group and measure. A difference is the group less `reference`."""
    for number, own in enumerate(distances):
        share, other = recourse(own, settings.budget), distances[reference]
        if number == reference and len(own):
            in_share = in_median = Estimate(0, 0, 0)
        else:
            in_share = intervals.share_difference(share, recourse(other, settings.budget))
            in_median = intervals.median_difference(own, other, settings.seed)
        yield len(own), *share, *in_share
        yield len(own), *intervals.median(own), *in_median


def recourse(distances: Floats, budget: float | None) -> Estimate:
    """The share of sorted `distances` that are finite and within `budget`."""
    most = min(math.inf if budget is None else budget, np.finfo(float).max)
    return intervals.share(int(np.searchsorted(distances, most, side="right")), len(distances))
