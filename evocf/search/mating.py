"""Breeds each generation: many children as arrays, of which the most promising are predicted."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.random import Generator

from evocf.arrays import Array, Floats, Ints
from evocf.search import moves
from evocf.search.archive import Archive
from evocf.search.draws import weighted
from evocf.search.effects import Effects
from evocf.search.guided import Donors, helpful_cells, settle
from evocf.search.ledger import Ledger
from evocf.search.mending import Mender
from evocf.search.objectives import distance_terms, gower_terms
from evocf.search.sampling import data_rows, random_rows, sweep, sweep_values
from evocf.search.screening import Standings, most_promising
from evocf.search.tightening import tighten

_BRED_PER_PREDICTED = 4
_MOST_BRED = 20_000
_MOVES: dict[moves.Move, float] = {
    moves.cross: 1.5,
    moves.borrow: 1.5,
    moves.reset: 2.5,
    moves.rescale: 2,
    moves.rescale_all: 0.4,
    moves.trade: 1.5,
    moves.copy_anchor: 2.5,
    moves.nudge: 1,
    moves.resample: 0.6,
}
_TIGHTENED_LEADERS = 6


@dataclass(frozen=True, eq=False)
class _Children:
    X: Floats
    parents: Ints
    anchors: Floats  # a data row near each; the distance to it bounds the implausibility

    def __getitem__(self, rows: Array) -> "_Children":
        return _Children(self.X[rows], self.parents[rows], self.anchors[rows])

    @staticmethod
    def join(*parts: "_Children") -> "_Children":
        names = [field.name for field in fields(_Children)]
        return _Children(*(np.concatenate([getattr(p, name) for p in parts]) for name in names))


class Breeder:
    """Proposes the rows of each generation, and learns from what the model said of them."""

    def __init__(self, ledger: Ledger, rng: Generator, sweep_size: int) -> None:
        self._ledger, self._question, self._rng = ledger, ledger.question, rng
        self._sweep_size = sweep_size
        self._knots = sweep_values(ledger, sweep_size // 2)
        self._mender = Mender(ledger, rng)
        self._donors: Donors | None = None
        self._forecasts = ledger.X[:0], np.empty(0), np.empty(0)
        self.effects = Effects(ledger, self._knots)

    def first(self, size: int) -> Floats:
        """Each feature swept alone, then rows of the data up to `size`."""
        ledger, space = self._ledger, self._question.space
        swept = sweep(
            space, space.repair(ledger.X[:1])[0], self._knots, self._rng, self._sweep_size
        )
        X = np.vstack([swept, data_rows(ledger, self._rng, max(size // 8, size - len(swept)))])
        return X[self._mender.mend(X)]

    def learn(self) -> None:
        self.effects.refit()
        X, forecast, novelty = self._forecasts
        entries = self._ledger.find(X)
        self.effects.score_forecasts(
            entries[entries > 0], forecast[entries > 0], novelty[entries > 0]
        )

    def breed(self, survivors: Ints, archive: Archive, size: int) -> Floats:
        """At most `size` new rows. `survivors` are NSGA-II's population, best first."""
        bred = min(_MOST_BRED, size * _BRED_PER_PREDICTED)
        if not len(archive.front):
            return self._seek(self._tournament(survivors, bred // 2), size)
        standings = Standings(self._ledger, archive)
        interest = standings.leader_interest()
        parents = [
            self._tournament(survivors, bred * 2 // 10),
            self._rng.choice(archive.front, bred * 3 // 10),
            standings.leaders[weighted(self._rng, interest, bred * 3 // 10)],
        ]
        foremost = standings.leaders[np.argsort(-interest * self._rng.random(len(interest)) ** 0.3)]
        return self._improve(np.concatenate(parents), foremost, standings, size)

    def _seek(self, parents: Ints, size: int) -> Floats:
        """Nothing is valid yet: follow the forecast where there is one, and explore."""
        ledger, rng, effects = self._ledger, self._rng, self.effects
        children = self._finish(self._varied(parents))
        forecast, novelty = self._forecast(children)
        miss = np.maximum(effects.low - forecast, forecast - effects.high)
        guided = size * 3 // 4 if effects.heights.any() else size // 8
        chosen = np.union1d(
            np.argsort(miss, kind="stable")[: guided // 2], np.arange(len(miss))[: guided // 2]
        )
        self._forecasts = children.X[chosen], forecast[chosen], novelty[chosen]
        far = np.vstack(
            [data_rows(ledger, rng, size), random_rows(self._question.space, rng, size)]
        )
        far = far[rng.permutation(len(far))]
        far = far[self._mender.mend(far)]
        return np.vstack([children.X[chosen], far[ledger.unseen(far)]])[:size]

    def _improve(self, parents: Ints, foremost: Ints, standings: Standings, size: int) -> Floats:
        ledger, question = self._ledger, self._question
        # Where the model gives only a few different outputs, no forecast can place a threshold.
        stepped = len(np.unique(self.effects.lift)) <= 8
        tight, leaders = tighten(
            ledger, foremost[:_TIGHTENED_LEADERS], 8 if stepped else 3, self._rng
        )
        tightened = self._finish(_Children(tight, leaders, self._anchors(leaders)))[
            : size // 2 if stepped else None
        ]  # type: ignore[index]
        children = self._finish(
            _Children.join(tightened, self._varied(parents), *self._adopted(len(parents) // 4))
        )
        forecast, novelty = self._forecast(children)
        chance = self.effects.chance(forecast, novelty)
        changed = question.space.changed(children.X)
        distance = distance_terms(question, children.X, changed).sum(axis=1)
        n_changed = changed.sum(axis=1)
        implausibility = np.zeros(len(distance))
        if ledger.neighbours is not None:
            implausibility = gower_terms(question, children.X, children.anchors).mean(axis=1)
        front_gain = standings.front_gain(np.column_stack([distance, n_changed, implausibility]))
        route_gain = standings.route_gain(changed, distance)
        by_route = changed @ self._rng.integers(2**40, size=changed.shape[1])
        by_size = n_changed * 10_000 + np.rint(12 * np.log(distance.clip(min=1e-300))).astype(int)

        is_tight = np.arange(len(distance)) < len(tightened.X)
        untaken = np.ones(len(distance), bool)
        untaken[is_tight] = not stepped
        for promise, niches, filled in (
            (chance * route_gain, by_route, 0.42),
            (chance * front_gain, by_size, 0.95),
            (self._rng.random(len(distance)), by_route, 1.0),
        ):
            room = int(filled * size) - np.count_nonzero(~untaken)
            untaken[most_promising(promise * untaken, niches, room)] = False
        self._forecasts = children.X[~untaken], forecast[~untaken], novelty[~untaken]
        return children.X[~untaken]

    def _tournament(self, survivors: Ints, size: int) -> Ints:
        if not len(survivors):
            return np.zeros(size, np.intp)
        return survivors[self._rng.integers(len(survivors), size=(2, size)).min(axis=0)]

    def _varied(self, parents: Ints) -> _Children:
        ledger, rng = self._ledger, self._rng
        mates, anchors = ledger.X[rng.permutation(parents)], self._anchors(parents)
        brood = moves.Brood(ledger.X[parents], mates, anchors, ledger.valid[parents])
        X = moves.vary(brood, _MOVES, self._question, rng)
        helped = np.flatnonzero(rng.random(len(X)) < 0.15)
        features, values = helpful_cells(self.effects, self._question, rng, len(helped))
        X[helped, features] = values
        return self._settled(_Children(X, parents, anchors))

    def _adopted(self, size: int) -> list[_Children]:
        if self._ledger.neighbours is None:
            return []
        self._donors = self._donors or Donors(self._ledger, self._ledger.neighbours, self.effects)
        X, donors = self._donors.children(self._rng, size)
        return [self._settled(_Children(X, np.zeros(len(X), np.intp), donors))]

    def _settled(self, children: _Children) -> _Children:
        rows = np.flatnonzero(self._rng.random(len(children.X)) < 0.55)
        X, offsets = children.X[rows], self.effects.offsets(children.parents[rows])
        settle(X, offsets, self.effects, self._question, self._rng)
        children.X[rows] = X
        return children

    def _finish(self, children: _Children) -> _Children:
        """Only children that keep every constraint and are new."""
        space = self._question.space
        limited = space.max_changed < space.movable.sum()
        X = space.repair(children.X, self._rng.random(children.X.shape) if limited else None)
        admitted = np.flatnonzero(self._mender.mend(X))
        rows = admitted[self._ledger.unseen(X[admitted])]
        return _Children(X[rows], children.parents[rows], children.anchors[rows])

    def _forecast(self, children: _Children) -> tuple[Floats, Floats]:
        """Each child's lift, and a measure of how much it differs from its parent."""
        question, X = self._question, children.X
        shares = self.effects.of(X, question.space.changed(X))
        scale = np.where(question.space.numeric, question.layout.mad, 1)
        parents = self._ledger.X[children.parents]
        moved = np.fmin(abs(X - parents) / scale, ~np.isnan(X) | ~np.isnan(parents))
        forecast = self.effects.offsets(children.parents) + shares.sum(axis=1)
        return forecast, np.sqrt(moved.sum(axis=1) + 1e-9)

    def _anchors(self, parents: Ints) -> Floats:
        ledger = self._ledger
        if ledger.neighbours is None:
            return ledger.X[np.zeros_like(parents)]
        return ledger.neighbours.rows[ledger.neighbour[parents]]
