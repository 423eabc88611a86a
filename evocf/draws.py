"""Random draws that the operators share."""

import numpy as np
from numpy.random import Generator

from evocf.arrays import Array, Floats, Ints


def log_uniform(rng: Generator, low: float, high: float, size: int | tuple[int, ...]) -> Floats:
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def pick(rng: Generator, weights: Array) -> tuple[Ints, Ints]:
    """The rows that have any weight, and for each a column drawn in proportion to it."""
    totals = np.cumsum(weights, axis=1, dtype=float)
    rows = np.flatnonzero(totals[:, -1] > 0)
    drawn = rng.random(len(totals)) * totals[:, -1]
    return rows, (totals > drawn[:, None]).argmax(axis=1)[rows]


def weighted(rng: Generator, weights: Floats, size: int) -> Ints:
    totals = np.cumsum(weights)  # `rng.choice` spends longer on checking its weights
    drawn: Floats = rng.random(size) * totals[-1]
    return np.searchsorted(totals[:-1], drawn, side="right")


def signs(rng: Generator, size: int | tuple[int, ...]) -> Floats:
    return np.where(rng.random(size) < 0.5, -1.0, 1.0)


def places_in_group(groups: Array) -> Ints:
    """For each item, how many before it belong to the same group."""
    order = np.argsort(groups, kind="stable")
    places = np.empty(len(groups), np.intp)
    places[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return places
