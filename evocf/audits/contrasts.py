"""A measure for each group beside the reference's: over all rows, or within strata."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from evocf.arrays import Floats
from evocf.audits import comparison, intervals
from evocf.audits.comparison import SMALL_BELOW
from evocf.audits.intervals import Estimate

# An interval that covers 0 says little unless it is narrow. These are narrow.
CLOSE_SHARES = 0.05
CLOSE_COSTS = 0.1  # of the reference's median

Verdict = Literal["lower", "higher", "close", "untold"]


class Measure(NamedTuple):
    """What is compared. "cheap" is recourse at a `budget` that the report chose, to show cost."""

    kind: Literal["need", "recourse", "cheap", "distance"]
    budget: float | None = None


class GroupRows(NamedTuple):
    """How many rows of a group are `known`, and the sorted `distances` of those in need."""

    known: int
    distances: Floats

    def count(self, measure: Measure) -> int:
        """The rows that `measure` rests on."""
        return self.known if measure.kind == "need" else len(self.distances)

    def estimate(self, measure: Measure) -> Estimate:
        if measure.kind == "need":
            return intervals.share(len(self.distances), self.known)
        if measure.kind == "distance":
            return intervals.median(self.distances)
        return comparison.recourse(self.distances, measure.budget)


@dataclass(frozen=True)
class Contrast:
    """The figure of the group `name`, the reference's, and the rows that each rests on."""

    measure: Measure
    name: str
    rows: int
    own: Estimate
    reference_name: str
    reference_rows: int
    reference: Estimate
    difference: Estimate

    @property
    def gap_not_ruled_out(self) -> float:
        return max(-self.difference.low, self.difference.high)

    @property
    def is_small(self) -> bool:
        return min(self.rows, self.reference_rows) < SMALL_BELOW

    @property
    def is_clear(self) -> bool:
        return self.verdict in ("lower", "higher")

    @property
    def concern(self) -> tuple[bool, bool, float]:
        """Higher for what a reader must hear first: the surest wide gap, to the group's harm.

        A gap in cost is a share of the higher cost, so that it compares with a gap in shares.
        """
        gap, low, high = self.difference
        is_harm = gap > 0 if self.measure.kind in ("need", "distance") else gap < 0
        size = min(abs(low), abs(high)) if self.is_clear else abs(gap)
        if size and self.measure.kind == "distance":
            size /= max(self.own.value, self.reference.value)
        return self.is_clear, is_harm, size

    @property
    def is_bounded(self) -> bool:
        return all(map(math.isfinite, self.difference))

    @property
    def verdict(self) -> Verdict:
        if self.difference.low > 0:
            return "higher"
        if self.difference.high < 0:
            return "lower"
        is_cost = self.measure.kind == "distance"
        close = CLOSE_COSTS * self.reference.value if is_cost else CLOSE_SHARES
        return "close" if self.gap_not_ruled_out <= close and not self.is_small else "untold"


def contrast(
    measure: Measure, names: tuple[str, str], own: GroupRows, reference: GroupRows, seed: int
) -> Contrast:
    """`names` are the group's and the reference's."""
    estimate, base = own.estimate(measure), reference.estimate(measure)
    if measure.kind == "distance":
        difference = intervals.median_difference(own.distances, reference.distances, seed)
    else:
        difference = intervals.share_difference(estimate, base)
    rows, base_rows = own.count(measure), reference.count(measure)
    return Contrast(measure, names[0], rows, estimate, names[1], base_rows, base, difference)


def by_concern(contrasts: Iterable[Contrast]) -> list[Contrast]:
    return sorted(contrasts, key=lambda each: each.concern, reverse=True)


def foremost(contrasts: Iterable[Contrast]) -> list[str]:
    """The groups with a clear difference: the one of most concern in each kind, then the rest."""
    clear = by_concern(each for each in contrasts if each.is_clear)
    firsts: dict[str, str] = {}
    for each in clear:
        firsts.setdefault(each.measure.kind, each.name)
    return list(dict.fromkeys([*firsts.values(), *(each.name for each in clear)]))


def pooled(strata: Sequence[Contrast]) -> Contrast:
    """One group's shares in several strata, averaged with Mantel and Haenszel's weights.

    Both sides then have the same mix of strata. Each stratum must hold rows of both.
    """
    rows = [each.rows for each in strata]
    reference_rows = [each.reference_rows for each in strata]
    weights = np.multiply(rows, reference_rows) / np.add(rows, reference_rows)
    own = intervals.weighted_share([each.own.value for each in strata], rows, weights)
    reference = intervals.weighted_share(
        [each.reference.value for each in strata], reference_rows, weights
    )
    return replace(
        strata[0],
        rows=sum(rows),
        own=own,
        reference_rows=sum(reference_rows),
        reference=reference,
        difference=intervals.share_difference(own, reference),
    )
