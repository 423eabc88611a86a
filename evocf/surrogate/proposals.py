"""Rows that a surrogate proposes. It is read as a price list: the score that each value buys."""

import numpy as np
from numpy.random import Generator

from evocf.arrays import Floats, Ints
from evocf.draws import log_uniform, pick
from evocf.problem.objectives import Neighbours, cell_distances, gower_terms
from evocf.surrogate.forecast import Surrogate
from evocf.surrogate.screening import most_promising

_MOST_KNOTS, _MOST_BUYS = 120, 60  # these bound the time of a knapsack
_NOISE = 0.35  # in each feature's heights, so that the knapsacks differ
_SLIGHT_NOISE = (0.9, 1.1)  # factors on the heights; a multiplier alone would give one row
_TOLL = 0.03  # of the radius, so that the tiniest changes do not fill the list of knots
_RETURNS = 2  # a greedy knapsack's last buy seldom makes more changes than this needless
_INTERPOLATED = 0.65  # a smooth model is met between two knots, and a step only at the outer one
_AIMS = (0.01, 2)  # how far inside the target a row aims, in units of the forecasts' error
_HALVINGS, _WIDEST_EXPONENT = 10, 16.0  # these find a multiplier to 3% among 28 orders of e

_CONSIDERED, _DONORS = 3000, 200  # these bound the time; farther rows make no near answers
_TRADE_OFFS = 10  # per generation
_FLIPPED = 0.7  # cells per row, so that half of the rows differ from the forecast best
# A trade-off is drawn from a hundredth of these up: the worth in summed Gower terms of one unit of
# distance, of one change, and of all the score that the row lacks.
_HIGHEST_PRICES = (0.6, 1, 3)
_PRICE_OF_MISSING = 0.5  # on top, so that no trade-off ignores the target
_MOST_PROGRESS = 5  # times the score that the row lacks; no one value should outweigh all prices
_BEST_SHARE = 0.25  # of the donors; the others are not worth their price


def project_to_boundary(surrogate: Surrogate, X: Floats, residuals: Floats, rng: Generator) -> None:
    """Resize one change of each row in place, so that it is forecast to only just be valid."""
    space, curves = surrogate.question.space, surrogate.curves
    shares = curves.of(X, space.changed(X))
    lacking = _aims(surrogate, len(X), rng) - residuals - shares.sum(axis=1)
    rows, features = pick(rng, surrogate.question.space.scalable(X) & (shares > 0))
    direction = np.sign(X[rows, features] - space.origin[features])
    point, knot = curves.reach(features, direction > 0, shares[rows, features] + lacking[rows])
    point += 0.49 * direction * space.step[features]  # lest rounding fall just short
    X[rows, features] = np.where(rng.random(len(rows)) < _INTERPOLATED, point, knot)


def fill_knapsacks(
    surrogate: Surrogate, X: Floats, residuals: Floats, radius: float, tolls: Floats, rng: Generator
) -> None:
    """Complete each row in place by the best buys nearer than `radius`: a noisy, greedy knapsack.

    Each row pays its toll for every further feature, so a high one makes it sparse.
    """
    space, curves, cost = surrogate.question.space, surrogate.curves, surrogate.costs()
    worth = curves.heights.clip(min=0) * (cost <= radius) / (cost + _TOLL * radius)
    knots = most_promising(worth**2, curves.features, _MOST_KNOTS)
    if not len(knots):
        return
    features, heights, cost = curves.features[knots], curves.heights[knots], cost[knots]
    changed = space.changed(X)
    held, paid = curves.of(X, changed), surrogate.distances(np.arange(X.shape[1]), X)
    lacking = _aims(surrogate, len(X), rng) - residuals - held.sum(axis=1)
    luck = rng.uniform(1 - _NOISE, 1 + _NOISE, X.shape)[:, features]

    rows = np.flatnonzero(lacking > 0)
    for _ in range(_MOST_BUYS):
        is_new, has, spent = (each[rows].take(features, 1) for each in (~changed, held, paid))
        price = np.maximum(cost - spent, 1e-3 * radius) + tolls[rows, None] * is_new
        value = np.minimum((heights - has) * luck[rows], lacking[rows, None]) / price
        if space.caps_changes:
            value[is_new & (changed[rows].sum(axis=1) >= space.max_changed)[:, None]] = 0
        is_buying = value.max(axis=1) > 0
        rows, best = rows[is_buying], value.argmax(axis=1)[is_buying]
        cells = rows, features[best]
        lacking[rows] -= heights[best] - held[cells]
        X[cells], held[cells], paid[cells] = curves.values[knots[best]], heights[best], cost[best]
        changed[cells] = True
        if not len(rows := rows[lacking[rows] > 0]):
            break

    for _ in range(_RETURNS):
        can_spare = held <= -lacking[:, None]  # the row has more score than the change gives
        refund = paid * can_spare
        rows = np.flatnonzero(refund.any(axis=1))
        cells = rows, refund[rows].argmax(axis=1)
        lacking[rows] += held[cells]
        X[cells], paid[cells] = space.origin[cells[1]], 0


def cheapest_rows(
    surrogate: Surrogate, prices: Floats, residuals: Floats, rng: Generator
) -> Floats:
    """Rows that reach the target at the least sum of `prices`, which has one for each knot.

    By Lagrangian relaxation: under a multiplier, each feature alone takes its best knot. Each row
    bisects for the least multiplier that is forecast to be enough.
    """
    space, curves, size = surrogate.question.space, surrogate.curves, len(residuals)
    features, starts, counts = np.unique(curves.features, return_index=True, return_counts=True)
    knots = starts[:, None] + np.minimum(np.arange(counts.max()), counts[:, None] - 1)
    heights = curves.heights[knots] * rng.uniform(*_SLIGHT_NOISE, (size, len(features), 1))
    lacking = _aims(surrogate, size, rng) - residuals
    rate = abs(prices).max() / (abs(curves.heights).max() or 1.0)

    def best_knots(exponents: Floats) -> Ints:
        balance = rate * np.exp(exponents)[:, None, None] * heights - prices[knots]
        return np.asarray(starts + balance.argmax(axis=2))

    enough = np.full(size, _WIDEST_EXPONENT)
    for step in _WIDEST_EXPONENT / 2.0 ** np.arange(_HALVINGS):
        enough -= step * (curves.heights[best_knots(enough - step)].sum(axis=1) >= lacking)
    X = np.tile(space.origin, (size, 1))
    X[:, features] = curves.values[best_knots(enough)]
    return X


def _aims(surrogate: Surrogate, size: int, rng: Generator) -> Floats:
    margin = surrogate.error * log_uniform(rng, *_AIMS, size)
    return surrogate.low + np.minimum(margin, (surrogate.high - surrogate.low) * rng.random(size))


class Donors:
    """Near data rows, from which offspring take only the values that are worth their price."""

    def __init__(self, surrogate: Surrogate, neighbours: Neighbours) -> None:
        self._surrogate, question = surrogate, surrogate.question
        space, data = question.space, neighbours.rows[:_CONSIDERED]
        X = np.where(space.movable & ~np.isnan(data), data, space.origin)
        changed = space.changed(X)
        X = np.where(changed, X.clip(space.low, space.high), X)
        # The nearest that are forecast to be valid, and as many of the nearest others.
        reaches = surrogate.curves.of(X, changed).sum(axis=1) >= surrogate.need
        valid = np.flatnonzero(reaches)[: _DONORS // 2]
        others = np.setdiff1d(np.arange(len(data)), valid)[: _DONORS - len(valid)]
        self._rows = chosen = np.append(valid, others)
        self._X, self._base = X[chosen], neighbours.base[chosen]
        self._changed = space.changed(self._X)
        self._gain = gower_terms(question, data[chosen], space.origin)
        self._gain -= gower_terms(question, data[chosen], self._X)
        self._cost = cell_distances(question, np.arange(X.shape[1]), self._X) / question.unit

    def offspring(self, rng: Generator, size: int) -> tuple[Floats, Ints]:
        """About `size` rows, and the donor of each.

        A trade-off prices distance, a change and score in units of plausibility. Under it, a
        donor's best row takes each value with a positive balance, and the best donors show.
        """
        surrogate, count = self._surrogate, _TRADE_OFFS
        need = max(surrogate.need, surrogate.error, 1e-300)
        heights, most = surrogate.curves.of(self._X, self._changed), _MOST_PROGRESS * need
        progress = heights.clip(-most, most) / need
        prices = log_uniform(rng, 0.01, 1, (count, 3)) * _HIGHEST_PRICES
        per_distance, per_change, per_progress = prices.T[..., None, None]
        balance = self._gain - per_distance * self._cost - per_change
        taken = self._changed & (balance + per_progress * progress > 0)
        short = (1 - (progress * taken).sum(axis=2)).clip(min=0)
        worth = (
            (balance * taken).sum(axis=2)
            - self._base
            - (per_progress[..., 0] + _PRICE_OF_MISSING) * short
        )
        trade_offs = np.arange(size) % count
        ranks = log_uniform(rng, 1, _BEST_SHARE * len(self._X) + 1, size).astype(int) - 1
        best = np.argsort(-worth, axis=1, kind="stable")[trade_offs, ranks]
        flipped = rng.random((size, self._X.shape[1])) < _FLIPPED / self._X.shape[1]
        X = np.where(
            taken[trade_offs, best] ^ flipped, self._X[best], surrogate.question.space.origin
        )
        return X, self._rows[best]
