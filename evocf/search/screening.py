"""Spends model calls where they may improve the answer.

Three of the four objectives are known before the model is asked, so a child that would add
nothing even if it were valid need not be predicted.
"""

import numpy as np

from evocf.arrays import Bools, Floats, Ints
from evocf.search.archive import Archive, contains
from evocf.search.draws import places_in_group
from evocf.search.ledger import Ledger

_LEADERS_OF_A_KIND = 20
_MOST_FRONT_ROWS = 400
_GAIN_OF_A_NEW_ROUTE = 0.2


class Standings:
    """What a child must beat.

    Attributes
    ----------
    leaders
        The rows that lead in distance, in effort or on a minimal route.
    """

    def __init__(self, ledger: Ledger, archive: Archive) -> None:
        self._ledger, self._routes = ledger, archive.routes
        self._front = archive.front[:: len(archive.front) // _MOST_FRONT_ROWS + 1]
        leaders = archive.leaders
        easiest = leaders[np.argsort(self._toil(*self._size(leaders)), kind="stable")]
        self._least_distance = ledger.distance[leaders[0]]
        self._least_toil = self._toil(*self._size(easiest[:1]))[0]
        picked = [leaders[:_LEADERS_OF_A_KIND], easiest[:_LEADERS_OF_A_KIND], archive.routes]
        self.leaders: Ints = np.unique(np.concatenate(picked))

    def leader_interest(self) -> Floats:
        return self._interest(*self._size(self.leaders), np.isin(self.leaders, self._routes))

    def front_gain(self, objectives: Floats) -> Floats:
        """How far rows lie ahead of the front in (distance, n_changed, implausibility)."""
        front = self._ledger.objectives(self._front)[:, 1:]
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


def most_promising(promise: Floats, niches: Ints, size: int) -> Ints:
    """The best `size` rows with any promise. A niche's later rows would mostly repeat its first."""
    order = np.argsort(-promise, kind="stable")[: np.count_nonzero(promise > 0)]
    discounted = promise[order] / (1 + places_in_group(niches[order]))
    return order[np.argsort(-discounted, kind="stable")[: max(0, size)]]
