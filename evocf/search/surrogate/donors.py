"""Offspring that take values from near rows of the data, which makes them plausible."""

import numpy as np
from numpy.random import Generator

from evocf.arrays import Floats, Ints
from evocf.search.draws import log_uniform
from evocf.search.neighbours import Neighbours
from evocf.search.objectives import cell_distances, gower_terms
from evocf.search.surrogate.additive import Surrogate

_CONSIDERED, _DONORS = 3000, 200  # these bound the time; farther rows make no near answers
_TRADE_OFFS = 10  # per generation
_FLIPPED = 0.7  # cells per row, so that half of the rows differ from the forecast best
# A trade-off is drawn from a hundredth of these up: the worth in summed Gower terms of one unit of
# distance, of one change, and of all the score that the row lacks.
_HIGHEST_PRICES = (0.6, 1, 3)
_PRICE_OF_MISSING = 0.5  # on top, so that no trade-off ignores the target
_MOST_PROGRESS = 5  # times the score that the row lacks; no one value should outweigh all prices
_BEST_SHARE = 0.25  # of the donors; the others are not worth their price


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
