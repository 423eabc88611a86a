"""Rows made without parents: the first sweep, and exploration while nothing is valid."""

import numpy as np
from numpy.random import Generator

from evocf.arrays import Floats, Ints
from evocf.question.space import Space
from evocf.search.draws import places_in_group
from evocf.search.ledger import Ledger

_ROWS_FOR_QUANTILES = 2000


def sweep_values(ledger: Ledger, size: int) -> list[Floats]:
    """For each feature, every level, or about `size / features` numbers across its range."""
    space = ledger.question.space
    count = int(np.clip(size // max(1, (space.movable & space.numeric).sum()), 6, 40))
    data = np.empty((0, len(space.origin))) if ledger.neighbours is None else ledger.neighbours.rows
    data = data[:: len(data) // _ROWS_FOR_QUANTILES + 1]
    return [_values(space, feature, data[:, feature], count) for feature in range(data.shape[1])]


def _values(space: Space, feature: int, seen: Floats, count: int) -> Floats:
    axis = space.axes[feature]
    if not space.movable[feature]:
        return np.empty(0)
    if not space.numeric[feature] or axis.size <= count:
        return axis.values()
    seen = np.sort(seen[(seen >= axis.low) & (seen <= axis.high)])
    # Quantiles are where a fitted model changes; even steps cover what the data leaves empty.
    quantiles = (
        seen[np.linspace(0, len(seen) - 1, count * 2 // 3).astype(int)] if len(seen) else seen
    )
    even = np.linspace(axis.low, axis.high, max(3, count - len(np.unique(quantiles))))
    wanted = np.append(quantiles, even)
    return np.unique(space.nearest_values(np.full(len(wanted), feature), wanted))


def sweep(space: Space, base: Floats, values: list[Floats], rng: Generator, size: int) -> Floats:
    """`base` with one feature at a time set to each of its `values`, at most `size` rows.

    The features take turns, and each starts with its two ends, so a cut spares them all.
    """
    shuffled = [np.r_[v[:1], v[1:][-1:], rng.permutation(v[1:-1])] for v in values]
    features = np.repeat(np.arange(len(values)), list(map(len, values)))
    order = np.argsort(places_in_group(features), kind="stable")[:size]
    X = one_cell_each(base, features[order], np.concatenate(shuffled)[order])
    return space.repair(X, keep=(base != X).astype(float))


def one_cell_each(base: Floats, features: Ints, values: Floats) -> Floats:
    """A copy of `base` for each pair of a feature and a value, with that cell set."""
    X = np.tile(base, (len(features), 1))
    X[np.arange(len(features)), features] = values
    return X


def uniform_values(space: Space, features: Ints, rng: Generator) -> Floats:
    """Half a step beyond each end, so that the ends are as likely as the other values."""
    half = space.step[features] / 2
    return rng.uniform(space.low[features] - half, space.high[features] + half)


def random_rows(space: Space, rng: Generator, size: int) -> Floats:
    """From sparse to dense. A yes/no rule is often met only with several numbers at an end."""
    shape = (size, len(space.origin))
    X = uniform_values(space, np.broadcast_to(np.arange(shape[1]), shape), rng)
    at_end = space.numeric & (rng.random(shape) < rng.choice([0, 0.5, 1], (size, 1)))
    X = np.where(at_end, np.where(rng.random(shape) < 0.5, space.low, space.high), X)
    return _partly_undone(space, X, rng)


def single_changes(space: Space, rng: Generator, size: int) -> Floats:
    """The row with one feature drawn afresh, which finds narrow windows that a sweep steps over."""
    features = rng.choice(np.flatnonzero(space.movable), size)
    return one_cell_each(space.origin, features, uniform_values(space, features, rng))


def data_rows(ledger: Ledger, rng: Generator, size: int) -> Floats:
    """Rows of the data, near ones more often, many with a part of their changes undone."""
    space = ledger.question.space
    if ledger.neighbours is None:
        return random_rows(space, rng, size)
    rows = ledger.neighbours.rows
    return _partly_undone(space, rows[(len(rows) * rng.random(size) ** 2).astype(int)], rng)


def _partly_undone(space: Space, X: Floats, rng: Generator) -> Floats:
    kept = rng.random(X.shape) < rng.uniform(0.2, 1.8, (len(X), 1))
    return space.repair(np.where(kept, X, space.origin), keep=rng.random(X.shape))
