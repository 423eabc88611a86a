"""Finds and trims routes where the model has no slope, as with a rule system or a single tree."""

import numpy as np
from numpy.random import Generator

from evocf.arrays import Floats, Ints
from evocf.search.draws import log_uniform, pick
from evocf.search.ledger import Ledger
from evocf.search.moves import scalable
from evocf.search.sampling import data_rows, random_rows

_PLATEAUS, _SHARE_ON_PLATEAUS = 4, 0.6
_MOST_MATES = 5


def is_flat(ledger: Ledger) -> bool:
    """Whether most rows share a few outputs. Single changes often leave any model's as it is."""
    telling = ledger.n_changed >= min(2, ledger.n_changed.max())
    _, counts = np.unique(ledger.reading.signal[telling], return_counts=True)
    return bool(np.sort(counts)[-_PLATEAUS:].sum() >= _SHARE_ON_PLATEAUS * counts.sum())


def scout(ledger: Ledger, routes: Ints, rng: Generator, size: int) -> Floats:
    """Far rows that leave one feature of each of the `routes` alone, so a valid one is news."""
    space, X = ledger.question.space, _far_rows(ledger, rng, size)
    for route in ledger.changed[routes]:
        taking = np.flatnonzero(space.changed(X)[:, route].all(axis=1))
        rows, features = pick(rng, np.tile(route & ~space.forced, (len(taking), 1)))
        X[taking[rows], features] = space.origin[features]
    return X


def undercut(ledger: Ledger, distance: float, rng: Generator, size: int) -> Floats:
    """Rows that split about `distance` between a few changes. Trimmed, a valid one may beat it."""
    question, X = ledger.question, _far_rows(ledger, rng, size)
    origin, metric = question.space.origin, question.metric
    affordable = scalable(question, X) | question.space.changed(X) & (metric.per_switch < distance)
    rank = np.where(affordable, rng.random(X.shape), 1).argsort().argsort()
    X = np.where(affordable & (rank < rng.integers(2, 7, (size, 1))), X, origin)
    sized = scalable(question, X)
    switches = (question.space.changed(X) & ~sized) @ metric.per_switch
    left = (distance * rng.uniform(0.9, 1.6, size) - switches).clip(min=0)
    shares = rng.exponential(size=X.shape) * sized
    amounts = shares / (shares.sum(axis=1, keepdims=True) + 1e-300) * left[:, None]
    return np.where(sized, origin + np.sign(X - origin) * amounts / metric.per_unit, X)


def thin(ledger: Ledger, leaders: Ints, rng: Generator, size: int) -> Floats:
    """Parts of the `leaders`: random ones, and what each has in common with a few others.

    Rows that are valid for one reason agree in the direction of the changes that matter.
    """
    origin, X = ledger.question.space.origin, ledger.X[leaders]
    if not len(leaders):
        return X
    courses = np.where(scalable(ledger.question, X), np.sign(X - origin), X)
    courses[~ledger.changed[leaders]] = np.nan
    parents, *mates = rng.integers(len(leaders), size=(1 + _MOST_MATES, size))
    counts = rng.integers(1, _MOST_MATES + 1, size) * (rng.random(size) < 0.6)
    rate = np.where(counts, 1, log_uniform(rng, 0.25, 0.9, size))
    kept = rng.random((size, len(origin))) < rate[:, None]
    for number, mate in enumerate(mates):
        kept &= (courses[mate] == courses[parents]) | (counts <= number)[:, None]
    return np.where(kept, X[parents], origin)


def _far_rows(ledger: Ledger, rng: Generator, size: int) -> Floats:
    seen = data_rows(ledger, rng, size // 2)
    return np.vstack([seen, random_rows(ledger.question.space, rng, size - len(seen))])
