"""95% intervals for a share, for a median distance, and for the difference of two of either."""

import math
from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import scipy

from evocf.arrays import Floats

LEVEL = 0.95
_Z = NormalDist().inv_cdf((1 + LEVEL) / 2)
_DRAWS = 20_000  # an end then lies within about 0.1 percentage points of its level
_TAIL = round(_DRAWS * (1 - LEVEL) / 2)


class Estimate(NamedTuple):
    """All three are NaN where there are no rows to tell."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan


def share(count: int, rows: int) -> Estimate:
    return _wilson(count / rows, rows) if rows else Estimate()


def weighted_share(shares: Sequence[float], rows: Sequence[int], weights: Floats) -> Estimate:
    """The mean of `shares`, each of so many `rows`. It is as sure as Kish's effective size.

    That takes no credit for shares that differ, and so errs on the wide side. Joining each
    share's own interval would be too narrow where there are many of few rows.
    """
    size = weights.sum() ** 2 / (weights**2 / rows).sum()
    return _wilson(float(np.average(shares, weights=weights)), float(size))


def _wilson(value: float, rows: float) -> Estimate:
    """It has a width even at a share of 0 or 1. scipy's takes only whole counts."""
    pull = _Z**2 / rows
    centre = (value + pull / 2) / (1 + pull)
    half = math.sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull)
    return Estimate(value, centre - half if value > 0 else 0.0, centre + half if value < 1 else 1.0)


def share_difference(own: Estimate, other: Estimate) -> Estimate:
    """Newcombe's interval: each end joins the two errors that pull the difference its way."""
    difference = own.value - other.value
    return Estimate(
        difference,
        difference - math.hypot(own.value - own.low, other.high - other.value),
        difference + math.hypot(own.high - own.value, other.value - other.low),
    )


def median(distances: Floats) -> Estimate:
    """Of sorted distances, with the sign test's interval, which assumes no distribution.

    Its ends are two of the distances, so ties and infinity need no care. Five rows or fewer
    bound nothing, and give 0 to infinity.
    """
    if not len(distances):
        return Estimate()
    low, high = _padded(distances)[list(_ranks_around_median(len(distances)))]
    return Estimate(float(np.median(distances)), float(low), float(high))


def median_difference(own: Floats, other: Floats, seed: int) -> Estimate:
    """Of sorted distances, with the middle 95% of the differences of drawn medians.

    The difference of two infinite medians is NaN. Such a draw may be anything, so it counts as
    the lowest for the low end, and as the highest for the high end.
    """
    if not (len(own) and len(other)):
        return Estimate()
    rng = np.random.default_rng(seed)
    with np.errstate(invalid="ignore"):
        difference = np.median(own) - np.median(other)
        draws = _drawn_medians(own, rng) - _drawn_medians(other, rng)
    low, high = (np.sort(np.where(np.isnan(draws), end, draws)) for end in (-np.inf, np.inf))
    return Estimate(float(difference), float(low[_TAIL]), float(high[-1 - _TAIL]))


def _drawn_medians(distances: Floats, rng: np.random.Generator) -> Floats:
    """Where the true median may lie: each row falls below it with a chance of one half.

    So its rank is binomial, and one more toss picks the row below or above. In a large group,
    that is the bootstrap without resampling. A small group's median may also lie beyond all of
    its rows, which the bootstrap would miss.
    """
    ranks = scipy.stats.binom.rvs(len(distances) + 1, 0.5, size=_DRAWS, random_state=rng)
    return np.asarray(_padded(distances)[ranks])


def _padded(distances: Floats) -> Floats:
    """Indexed by rank, from 1, between the least and the most that a distance can be."""
    return np.concatenate([[0], distances, [np.inf]])


@lru_cache(maxsize=4096)
def _ranks_around_median(rows: int) -> tuple[int, int]:
    ranks = np.arange(1.0, rows + 1)
    low, high = scipy.stats.quantile_test(ranks).confidence_interval(LEVEL)
    return (0, rows + 1) if np.isnan([low, high]).any() else (int(low), int(high))
