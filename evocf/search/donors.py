"""Children that take values from near rows of the data, which makes them plausible."""

import numpy as np
from numpy.random import Generator

from evocf.arrays import Floats, Ints
from evocf.search.draws import log_uniform
from evocf.search.effects import Effects
from evocf.search.ledger import Ledger
from evocf.search.neighbours import Neighbours
from evocf.search.objectives import distance_terms, gower_terms

_DONORS_CONSIDERED = 3000
_DONORS = 200
_BARGAINS = 10


class Donors:
    """Near data rows, from which children take only the values that are worth their price."""

    def __init__(self, ledger: Ledger, neighbours: Neighbours, effects: Effects) -> None:
        question = ledger.question
        self._question, self._effects = question, effects
        space, data = question.space, neighbours.rows[:_DONORS_CONSIDERED]
        reachable = np.where(space.movable & ~np.isnan(data), data, space.origin)
        reachable = np.where(
            space.changed(reachable), reachable.clip(space.low, space.high), reachable
        )
        lift = effects.lift[0] + effects.curves.of(reachable, space.changed(reachable)).sum(axis=1)
        promising = np.flatnonzero(lift >= effects.low)[: _DONORS // 2]
        others = np.setdiff1d(np.arange(len(data)), promising)[: _DONORS - len(promising)]
        chosen = np.append(promising, others)
        self._chosen, self._X, self._base = chosen, reachable[chosen], neighbours.base[chosen]
        self._changed = space.changed(self._X)
        self._gain = gower_terms(question, data[chosen], space.origin)
        self._gain -= gower_terms(question, data[chosen], self._X)
        self._cost = distance_terms(question, self._X, self._changed) / question.unit

    def children(self, rng: Generator, size: int) -> tuple[Floats, Ints]:
        """About `size` children, and the donor of each.

        A bargain prices distance, a change and lift in units of plausibility. Under it, a donor's
        best child takes each value with a positive balance, and the best donors are easily seen.
        """
        effects = self._effects
        need = max(effects.low - effects.lift[0], effects.error, 1e-300)
        progress = (effects.curves.of(self._X, self._changed).clip(-5 * need, 5 * need)) / need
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
            donors.append(self._chosen[best])
        return np.vstack(children), np.concatenate(donors)
