"""Breeds each generation: many children as arrays, of which the most promising are predicted."""

import numpy as np
from numpy.random import Generator

from evocf.arrays import Floats, Ints
from evocf.search import moves
from evocf.search.archive import Archive
from evocf.search.children import Children, join
from evocf.search.donors import Donors
from evocf.search.draws import weighted
from evocf.search.effects import Effects
from evocf.search.guided import Guide
from evocf.search.ledger import Ledger
from evocf.search.mending import Mender
from evocf.search.plateaus import is_flat, scout, thin, undercut
from evocf.search.sampling import data_rows, random_rows, single_changes, sweep, sweep_values
from evocf.search.screening import Standings
from evocf.search.tightening import tighten

_BRED_PER_PREDICTED = 3
_MOST_BRED = 20_000
# The shares of the bred children that come from each source.
_FROM_POPULATION, _FROM_FRONT, _FROM_LEADERS, _FROM_HOPEFULS = 0.15, 0.27, 0.18, 0.12
_FROM_DATA, _COMPOSED = 0.16, 0.12
# The shares of a batch that skip screening, since they are there to correct the forecast.
_SWAPPED, _REFINED = 0.2, 0.2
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
_HELPED, _SETTLED = 0.15, 0.55
_TIGHTENED_LEADERS = 6
# Where the model is flat, no forecast can place a threshold, and these shares skip screening.
_CLOSING_IN, _SCOUTING = 0.55, 0.25
_MOST_BISECTED = 8


class Breeder:
    """Proposes the rows of each generation, and learns from what the model said of them."""

    def __init__(self, ledger: Ledger, rng: Generator, sweep_size: int) -> None:
        self._ledger, self._space, self._rng = ledger, ledger.question.space, rng
        self._sweep_size, self._generation = sweep_size, 0
        self._knots = sweep_values(ledger, sweep_size // 2)
        self.effects = Effects(ledger, self._knots)
        self._guide = Guide(ledger.question, self.effects, rng)
        self._mender = Mender(ledger, rng)
        self._donors: Donors | None = None

    def first(self, size: int) -> Floats:
        """Each feature swept alone, then rows of the data up to `size`."""
        ledger, space, rng = self._ledger, self._space, self._rng
        swept = sweep(space, space.repair(ledger.X[:1])[0], self._knots, rng, self._sweep_size)
        return self._admitted(
            np.vstack([swept, data_rows(ledger, rng, max(size // 8, size - len(swept)))])
        )

    def breed(self, survivors: Ints, archive: Archive, size: int) -> Floats:
        """At most `size` new rows. `survivors` are NSGA-II's population, best first."""
        self._generation += 1
        self.effects.refit()
        bred = min(_MOST_BRED, size * _BRED_PER_PREDICTED)
        if len(archive.front):
            return self._improve(survivors, Standings(self._ledger, archive), bred, size)
        return self._seek(survivors, bred, size)

    def _seek(self, survivors: Ints, bred: int, size: int) -> Floats:
        """Nothing is valid yet: follow the forecast where there is one, and explore."""
        ledger, rng, effects = self._ledger, self._rng, self.effects
        children = self._finished(self._settled(self._varied(self._tournament(survivors, bred))))
        forecast = effects.forecast(children)
        miss = np.maximum(effects.low - forecast.lift, forecast.lift - effects.high)
        each = size * 3 // 8 if effects.curves.heights.any() else size // 16
        chosen = np.union1d(np.argsort(miss, kind="stable")[:each], np.arange(len(miss))[:each])
        effects.expect(children[chosen], forecast.of(chosen))
        far = np.vstack([data_rows(ledger, rng, size), random_rows(self._space, rng, size)])
        return np.vstack([children.X[chosen], self._admitted(rng.permutation(far))])[:size]

    def _improve(self, survivors: Ints, standings: Standings, bred: int, size: int) -> Floats:
        rng, effects, interest = self._rng, self.effects, standings.leader_interest()

        def leaders(share: float) -> Ints:
            return standings.leaders[weighted(rng, interest, int(share * bred))]

        parents = np.r_[
            self._tournament(survivors, int(_FROM_POPULATION * bred)),
            rng.choice(standings.front, int(_FROM_FRONT * bred)),
            leaders(_FROM_LEADERS),
            rng.choice(standings.hopefuls(effects), int(_FROM_HOPEFULS * bred)),
        ]
        children = self._settled(
            join(
                self._varied(parents),
                self._composed(leaders(_COMPOSED), standings.radius),
                *self._adopted(int(_FROM_DATA * bred)),
            )
        )
        if is_flat(self._ledger):
            closer = self.close_in(standings, int(_CLOSING_IN * size))
            unscreened = np.vstack([closer, self._scouts(standings, int(_SCOUTING * size))])
            unscreened = unscreened[: int((_CLOSING_IN + _SCOUTING) * size)]
        else:
            foremost = standings.leaders[np.argsort(-interest * rng.random(len(interest)) ** 0.3)]
            children = join(children, self._tightened(foremost))
            share = _REFINED / self._generation
            refined = self._guide.refine(standings.radius, int(share * size))
            swapped = self._guide.swap(self._ledger.X[leaders(_SWAPPED * size / bred)])
            unscreened = self._admitted(np.vstack([refined, swapped]))
        children = self._finished(children)
        forecast = effects.forecast(children)
        chosen = standings.screen(children, effects.chance(forecast), size - len(unscreened), rng)
        effects.expect(children[chosen], forecast.of(chosen))
        X = np.vstack([children.X[chosen], unscreened])
        if len(X) < size:  # the operators have run dry, so the rest is better spent exploring
            X = self._admitted(np.vstack([X, single_changes(self._space, rng, bred)]))[:size]
        return X

    def close_in(self, standings: Standings, size: int) -> Floats:
        """At most `size` rows that trim the best rows and the minimal routes, however far."""
        ledger, rng, routes = self._ledger, self._rng, standings.routes
        best = standings.leaders[np.argsort(-standings.leader_interest(), kind="stable")]
        routes = routes[np.argsort(ledger.n_changed[routes], kind="stable")]
        leaders = np.array([*dict.fromkeys([*best[:2], *routes, *best[2:_TIGHTENED_LEADERS]])])
        sizes = ledger.n_changed[leaders]
        # Bisecting costs rows for every change, so a dense row is thinned first.
        sparse = np.r_[leaders[sizes <= _MOST_BISECTED], leaders[sizes > _MOST_BISECTED][:1]]
        bisected = self._admitted(tighten(ledger, sparse, 6, rng)[0])
        thinned = self._admitted(thin(ledger, leaders[sizes > 2], rng, size))
        return np.vstack([thinned[: size // 3], bisected])[:size]

    def _scouts(self, standings: Standings, size: int) -> Floats:
        ledger, rng, routes = self._ledger, self._rng, standings.routes
        nearer = undercut(ledger, ledger.distance[routes[0]], rng, size)
        return self._admitted(
            rng.permutation(np.vstack([scout(ledger, routes, rng, size), nearer]))
        )

    def _tournament(self, survivors: Ints, size: int) -> Ints:
        places: Ints = self._rng.integers(len(survivors), size=(2, size)).min(axis=0)
        return survivors[places]

    def _varied(self, parents: Ints) -> Children:
        ledger, rng, anchors = self._ledger, self._rng, self._ledger.neighbour[parents]
        mates = ledger.X[rng.permutation(parents)]
        brood = moves.Brood(ledger.X[parents], mates, ledger.data[anchors], ledger.valid[parents])
        X = moves.vary(brood, _MOVES, ledger.question, rng)
        self._guide.add_help(X, np.flatnonzero(rng.random(len(X)) < _HELPED))
        return Children(X, parents, anchors)

    def _composed(self, parents: Ints, radius: float) -> Children:
        X = self._guide.compose(self.effects.offsets(parents), radius)
        return Children(X, parents, self._ledger.neighbour[parents])

    def _adopted(self, size: int) -> list[Children]:
        if self._ledger.neighbours is None:
            return []
        self._donors = self._donors or Donors(self._ledger, self._ledger.neighbours, self.effects)
        X, donors = self._donors.children(self._rng, size)
        return [Children(X, np.zeros(len(X), np.intp), donors)]

    def _tightened(self, leaders: Ints) -> Children:
        X, parents = tighten(self._ledger, leaders[:_TIGHTENED_LEADERS], 3, self._rng)
        return Children(X, parents, self._ledger.neighbour[parents])

    def _settled(self, children: Children) -> Children:
        rows = np.flatnonzero(self._rng.random(len(children)) < _SETTLED)
        X = children.X[rows]
        self._guide.settle(X, self.effects.offsets(children.parents[rows]))
        children.X[rows] = X
        return children

    def _finished(self, children: Children) -> Children:
        X, rows = self._repaired(children.X)
        return Children(X, children.parents, children.anchors)[rows]

    def _admitted(self, X: Floats) -> Floats:
        X, rows = self._repaired(X)
        return X[rows]

    def _repaired(self, X: Floats) -> tuple[Floats, Ints]:
        """`X` led into the constraints, and which of its rows are admitted and new."""
        X = self._space.repair(X, self._rng.random(X.shape) if self._space.caps_changes else None)
        admitted = np.flatnonzero(self._mender.mend(X))
        return X, admitted[self._ledger.unseen(X[admitted])]
