"""Spends model calls where they may improve the answer.

Three of the four objectives are known before the model is asked, so a child that would add
nothing even if it were valid need not be predicted.
"""

import numpy as np
from numpy.random import Generator

from evocf.arrays import Array, Bools, Floats, Ints
from evocf.search.archive import Archive, contains
from evocf.search.children import Children
from evocf.search.draws import places_in_group
from evocf.search.effects import Effects
from evocf.search.ledger import Ledger
from evocf.search.objectives import distance_terms, gower_terms

_LEADERS_OF_A_KIND = 20
_HOPEFULS = 40
_MOST_FRONT_ROWS = 300
_GAIN_OF_A_NEW_ROUTE = 0.2
_FOR_ROUTES, _AT_RANDOM = 0.58, 0.05


class Standings:
    """What a child must beat.

    Attributes
    ----------
    leaders
        The rows that lead in distance, in effort or on a minimal route.
    front, routes
        The archive's.
    """

    def __init__(self, ledger: Ledger, archive: Archive) -> None:
        self._ledger, self.routes = ledger, archive.routes
        self.front = archive.front
        leaders = archive.leaders
        easiest = leaders[np.argsort(self._toil(*self._size(leaders)), kind="stable")]
        self._least_distance = ledger.distance[leaders[0]]
        self._least_toil = self._toil(*self._size(easiest[:1]))[0]
        picked = [leaders[:_LEADERS_OF_A_KIND], easiest[:_LEADERS_OF_A_KIND], archive.routes]
        self.leaders: Ints = np.unique(np.concatenate(picked))

    @property
    def radius(self) -> float:
        """No single change that is dearer than this can be part of a nearest or easiest row."""
        return float(max(self._least_distance / self._ledger.question.unit, self._least_toil - 1))

    def screen(self, children: Children, chance: Floats, size: int, rng: Generator) -> Ints:
        """The `size` children most likely to improve a route or the front, and a few at random."""
        ledger, question = self._ledger, self._ledger.question
        changed = question.space.changed(children.X)
        distance = distance_terms(question, children.X, changed).sum(axis=1)
        n_changed, implausibility = changed.sum(axis=1), np.zeros(len(children))
        if ledger.neighbours is not None:
            anchors = ledger.data[children.anchors]
            implausibility = gower_terms(question, children.X, anchors).mean(axis=1)
        front_gain = self.front_gain(np.column_stack([distance, n_changed, implausibility]))
        by_route = changed @ rng.integers(2**40, size=changed.shape[1])
        by_size = n_changed * 100_000 + np.rint(12 * np.log(distance.clip(min=1e-300)))
        taken = np.zeros(len(children), bool)
        for promise, niches, filled in (
            (chance * self.route_gain(changed, distance), by_route, _FOR_ROUTES),
            (chance * front_gain, by_size, 1 - _AT_RANDOM),
            (rng.random(len(children)), by_route, 1),
        ):
            room = int(filled * size) - int(taken.sum())
            taken[most_promising(promise * ~taken, niches, room)] = True
        return np.flatnonzero(taken)

    def hopefuls(self, effects: Effects) -> Ints:
        """Invalid rows that would be nearest if the lift they lack cost what the leader paid."""
        ledger, need = self._ledger, effects.low - effects.lift[0]
        nearer = np.flatnonzero(~ledger.valid & (ledger.distance < self._least_distance))
        lacking = abs(effects.low - effects.lift[nearer]) / max(abs(need), 1e-300)
        outlook = ledger.distance[nearer] / self._least_distance + 1.3 * lacking
        nearer = nearer[np.argsort(outlook, kind="stable")]
        return np.append(nearer[places_in_group(ledger.route[nearer]) < 2], 0)[:_HOPEFULS]

    def leader_interest(self) -> Floats:
        return self._interest(*self._size(self.leaders), np.isin(self.leaders, self.routes))

    def front_gain(self, objectives: Floats) -> Floats:
        """How far rows lie ahead of the front in (distance, n_changed, implausibility)."""
        front = self._ledger.objectives(self.front[:: len(self.front) // _MOST_FRONT_ROWS + 1])[
            :, 1:
        ]
        scale = np.where(front.max(axis=0) > 0, front.max(axis=0), 1)
        rivals, rows = (front / scale).astype(np.float32), (objectives / scale).astype(np.float32)
        lead = rivals[:, 0] - rows[:, 0, None]
        for objective in (1, 2):
            np.maximum(lead, rivals[:, objective] - rows[:, objective, None], out=lead)
        room = (1.25 - rows[:, :2]).clip(0.05, 1).prod(axis=1)  # a sparse, near row dominates more
        return np.asarray(lead.min(axis=1).clip(min=0) * room, float)

    def route_gain(self, changed: Bools, distance: Floats) -> Floats:
        """How much nearer rows are than any leader that changes no other features."""
        ledger, n_changed = self._ledger, changed.sum(axis=1).astype(float)
        extends = contains(changed, ledger.changed[self.leaders])
        to_beat = np.where(extends, ledger.distance[self.leaders], np.inf).min(axis=1)
        gain = np.where(np.isinf(to_beat), _GAIN_OF_A_NEW_ROUTE, 1 - distance / to_beat)
        is_minimal = ~(extends & (ledger.n_changed[self.leaders] < n_changed[:, None])).any(axis=1)
        return np.asarray(
            np.sqrt(gain.clip(min=0)) * self._interest(distance, n_changed, is_minimal)
        )

    def _interest(self, distance: Floats, n_changed: Floats, is_minimal: Bools) -> Floats:
        near = (self._least_distance / distance.clip(min=1e-300)).clip(max=1.05)
        easy = (self._least_toil / self._toil(distance, n_changed)).clip(max=1.05)
        return np.asarray(np.max([near**8, easy**8, 0.15 * is_minimal * easy**2], axis=0))

    def _size(self, entries: Ints) -> tuple[Floats, Floats]:
        return self._ledger.distance[entries], self._ledger.n_changed[entries]

    def _toil(self, distance: Floats, n_changed: Floats) -> Floats:
        return distance / self._ledger.question.unit + n_changed


def most_promising(promise: Floats, niches: Array, size: int) -> Ints:
    """The best `size` rows with any promise. A niche's later rows would mostly repeat its first."""
    order = np.argsort(-promise, kind="stable")[: np.count_nonzero(promise > 0)]
    discounted = promise[order] / (1 + places_in_group(niches[order]))
    return order[np.argsort(-discounted, kind="stable")[: max(0, size)]]
