"""Variation that uses the effects learned so far."""

import numpy as np
from numpy.random import Generator

from evocf.arrays import Floats, Ints
from evocf.question.question import Question
from evocf.search.draws import log_uniform, pick, weighted
from evocf.search.effects import Effects
from evocf.search.ledger import Ledger
from evocf.search.moves import scalable
from evocf.search.neighbours import Neighbours
from evocf.search.objectives import distance_terms, gower_terms

_DONORS_CONSIDERED = 3000
_DONORS = 300
_BARGAINS = 16


def helpful_cells(
    effects: Effects, question: Question, rng: Generator, size: int
) -> tuple[Ints, Floats]:
    """Features and values, drawn by how much lift they buy for their distance."""
    features, space, metric = effects.features, question.space, question.metric
    amount = abs(effects.values - space.origin[features]) * metric.per_unit[features]
    by_amount = space.numeric[features] & ~np.isnan(amount)
    cost = np.where(by_amount, amount, metric.per_switch[features]) / question.unit
    drawn = []
    for part, toll in zip(np.array_split(np.arange(size), 2), (0.03, 1), strict=True):
        worth = effects.heights.clip(min=0) / (cost + toll)
        worth = (worth / worth.max()) ** 2 if worth.any() else np.ones(len(worth))
        drawn.append(weighted(rng, worth, len(part)))
    knots = rng.permutation(np.concatenate(drawn))
    return features[knots], effects.values[knots]


def settle(
    X: Floats, offsets: Floats, effects: Effects, question: Question, rng: Generator
) -> None:
    """Resize one change of each row, in place, so that it is forecast to only just be valid."""
    space = question.space
    shares = effects.of(X, space.changed(X))
    margin = effects.error * log_uniform(rng, 0.01, 2, len(X))
    aim = effects.low + np.minimum(margin, (effects.high - effects.low) * rng.random(len(X)))
    lacking = aim - offsets - shares.sum(axis=1)

    short = np.flatnonzero((lacking > 0) & (rng.random(len(X)) < 0.4))
    features, values = helpful_cells(effects, question, rng, len(short))
    X[short, features] = values
    renewed = effects.of(X[short], space.changed(X[short]))
    lacking[short] -= (renewed - shares[short]).sum(axis=1)
    shares[short] = renewed

    rows, features = pick(rng, scalable(question, X) & (shares > 0))
    own, share = space.origin[features], shares[rows, features]
    factor = (share + lacking[rows]).clip(0, 8 * share) / share
    change = (X[rows, features] - own) * factor
    # Half a step more, so that rounding to the grid does not fall just short.
    X[rows, features] = own + change + np.sign(change) * space.step[features] * 0.49


class Donors:
    """Near data rows, from which children take only the values that are worth their price."""

    def __init__(self, ledger: Ledger, neighbours: Neighbours, effects: Effects) -> None:
        self._question, self._effects = question, _ = ledger.question, effects
        space, data = question.space, neighbours.rows[:_DONORS_CONSIDERED]
        reachable = np.where(space.movable & ~np.isnan(data), data, space.origin)
        reachable = np.where(
            space.changed(reachable), reachable.clip(space.low, space.high), reachable
        )
        lift = effects.lift[0] + effects.of(reachable, space.changed(reachable)).sum(axis=1)
        promising = np.flatnonzero(lift >= effects.low)[: _DONORS // 2]
        others = np.setdiff1d(np.arange(len(data)), promising)[: _DONORS - len(promising)]
        chosen = np.append(promising, others)
        self.rows, self._X, self._base = data[chosen], reachable[chosen], neighbours.base[chosen]
        self._changed = space.changed(self._X)
        self._gain = gower_terms(question, self.rows, space.origin)
        self._gain -= gower_terms(question, self.rows, self._X)
        self._cost = distance_terms(question, self._X, self._changed) / question.unit

    def children(self, rng: Generator, size: int) -> tuple[Floats, Floats]:
        """About `size` children, and the donor of each.

        A bargain prices distance, a change and lift in units of plausibility. Under it, a donor's
        best child takes each value with a positive balance, and the best donors are easily seen.
        """
        effects = self._effects
        need = max(effects.low - effects.lift[0], effects.error, 1e-300)
        progress = (effects.of(self._X, self._changed).clip(-5 * need, 5 * need)) / need
        children, donors = [], []
        prices = log_uniform(rng, 0.01, 1, (_BARGAINS, 3)) * [0.6, 1, 3]
        for per_distance, per_change, per_progress in prices:
            balance = self._gain - per_distance * self._cost - per_change
            taken = self._changed & (balance + per_progress * progress > 0)
            short = (1 - (progress * taken).sum(axis=1)).clip(min=0)
            worth = (balance * taken).sum(axis=1) - self._base - (per_progress + 0.3) * short
            ranks = log_uniform(rng, 1, len(worth) / 4 + 2, size // _BARGAINS + 1).astype(int) - 1
            best = np.argsort(-worth, kind="stable")[ranks]
            flipped = rng.random(taken[best].shape) < 0.7 / taken.shape[1]
            children.append(
                np.where(taken[best] ^ flipped, self._X[best], self._question.space.origin)
            )
            donors.append(self.rows[best])
        return np.vstack(children), np.vstack(donors)
