"""Spends model calls where they may improve the answer.

All objectives but the gap are known before the model is asked, so a row that would add nothing
even if it were valid need not be predicted.
"""

import numpy as np
from numpy.random import Generator

from evocf.arrays import Array, Bools, Floats, Ints
from evocf.draws import places_in_group
from evocf.problem.archive import contains
from evocf.problem.objectives import OBJECTIVES, distances, gower_terms
from evocf.problem.problem import CounterfactualProblem
from evocf.surrogate.forecast import Offspring

_ELITES_OF_A_KIND, _MOST_FRONT_ROWS = 20, 300  # these bound the time of comparing with each
_GAIN_OF_A_NEW_STRATEGY = 0.2  # it counts as much as a known one that comes a fifth nearer
# Shares of what is left of a generation. The rest goes at random, which corrects the surrogate.
_FOR_OWN_OBJECTIVES, _FOR_STRATEGIES, _FOR_THE_FRONT = 0.25, 0.3, 0.93
_STEEPNESS = 8  # interest in a row halves with every 9% that it lies behind the best
_MOST_LEAD = 1.05  # a row that claims to be further ahead is mostly a wrong forecast
_INTEREST_IF_MINIMAL = 0.15  # so that every strategy is improved a little, however dear
_NICHES_PER_DOUBLING = 8  # of the distance; rows within 9% of each other compete
_CORNER, _LEAST_ROOM = 1.25, 0.05  # a row dominates the space up to a little beyond the front


class Elites:
    """The leaders that are nearest, easiest or minimal: what a new row must beat.

    Attributes
    ----------
    entries, interest
        Each, and how much a better row of its strategy is wanted.
    radius
        No single change that is dearer than this can be part of a nearest or easiest row.
    """

    def __init__(self, problem: CounterfactualProblem) -> None:
        self._evaluations, self._unit = problem.evaluations, problem.question.unit
        archive, (_, distance, n_changed, *_) = problem.archive, problem.evaluations.F.T
        leaders = archive.leaders
        efforts = distance[leaders] / self._unit + n_changed[leaders]
        self._least_distance, self._least_effort = distance[leaders[0]], efforts.min()
        easiest = leaders[np.argsort(efforts, kind="stable")]
        kinds = [leaders[:_ELITES_OF_A_KIND], easiest[:_ELITES_OF_A_KIND], archive.minimal]
        self.entries: Ints = np.unique(np.concatenate(kinds))
        is_minimal = np.isin(self.entries, archive.minimal)
        self.interest = self._interest(distance[self.entries], n_changed[self.entries], is_minimal)
        self.radius = float(max(self._least_distance / self._unit, self._least_effort - 1))

    def gain(self, changed: Bools, distance: Floats, n_changed: Floats) -> Floats:
        """How much nearer rows are than any elite that changes no other features."""
        _, their_distance, their_changes, *_ = self._evaluations.F[self.entries].T
        extends = contains(changed, self._evaluations.changed[self.entries])
        to_beat = np.where(extends, their_distance, np.inf).min(axis=1)
        gain = np.where(np.isinf(to_beat), _GAIN_OF_A_NEW_STRATEGY, 1 - distance / to_beat)
        is_minimal = ~(extends & (their_changes < n_changed[:, None])).any(axis=1)
        # The root keeps the last small steps to the boundary in the race.
        interest = self._interest(distance, n_changed, is_minimal)
        return np.asarray(np.sqrt(gain.clip(min=0)) * interest)

    def _interest(self, distance: Floats, n_changed: Floats, is_minimal: Bools) -> Floats:
        """Falls quickly behind the nearest or the easiest row, and slowly for a minimal one."""
        near = (self._least_distance / distance.clip(min=1e-300)).clip(max=_MOST_LEAD)
        easy = (self._least_effort / (distance / self._unit + n_changed)).clip(max=_MOST_LEAD)
        ahead = np.maximum(near, easy) ** _STEEPNESS
        return np.asarray(np.maximum(ahead, _INTEREST_IF_MINIMAL * is_minimal * easy**2))


def screen(
    problem: CounterfactualProblem,
    elites: Elites,
    offspring: Offspring,
    chance: Floats,
    size: int,
    rng: Generator,
) -> Ints:
    """The `size` rows most likely to improve a strategy or the front, and then any others."""
    question, X = problem.question, offspring.X
    changed = question.space.changed(X)
    priced = question.priced(X)
    is_paid = changed if priced is X else question.space.changed(priced)
    distance, n_changed = distances(question, priced, is_paid), is_paid.sum(axis=1, dtype=float)
    implausibility = np.zeros(len(X))
    if problem.neighbours is not None:
        near = problem.neighbours.rows[offspring.neighbours]
        implausibility = gower_terms(question, question.with_effects(X), near).mean(axis=1)
        implausibility = implausibility.clip(min=question.floor)
    own_costs = question.deadline.paced(question.own_objectives, X)
    costs = np.column_stack([distance, n_changed, implausibility, own_costs])
    front = problem.evaluations.F[problem.archive.front, 1:]

    by_strategy = changed @ rng.random(X.shape[1])
    doublings = np.log2(distance.clip(min=1e-300))
    by_size = n_changed + 1j * np.rint(_NICHES_PER_DOUBLING * doublings)  # a pair as one number
    own = range(len(OBJECTIVES) - 1, costs.shape[1])
    quotas = [
        *(
            (
                chance * (front[:, k].min() - costs[:, k]),
                by_strategy,
                _FOR_OWN_OBJECTIVES / len(own),
            )
            for k in own
        ),
        (chance * elites.gain(changed, distance, n_changed), by_strategy, _FOR_STRATEGIES),
        (chance * front_gain(front, costs), by_size, _FOR_THE_FRONT),
        (rng.random(len(X)), by_strategy, 1),
    ]
    taken = np.zeros(len(X), bool)
    for promise, niches, share in quotas:
        room = int(np.ceil(share * (size - taken.sum())))
        taken[most_promising(promise * ~taken, niches, room)] = True
    return np.flatnonzero(taken)


def front_gain(front: Floats, costs: Floats) -> Floats:
    """How far rows lie ahead of the `front`: the additive ε-indicator, on the front's scale."""
    front = front[:: len(front) // _MOST_FRONT_ROWS + 1]
    scale = np.append(front[:, :3].max(axis=0), np.ptp(front[:, 3:], axis=0))
    scale = np.where(scale > 0, scale, 1)
    rivals, rows = (front / scale).T.astype(np.float32), (costs / scale).astype(np.float32)
    lead = rivals[0] - rows[:, :1]
    for objective in range(1, len(rivals)):
        np.maximum(lead, rivals[objective] - rows[:, objective, None], out=lead)
    room = (_CORNER - rows[:, :2]).clip(_LEAST_ROOM, 1).prod(axis=1)  # more if sparse and near
    return np.asarray(lead.min(axis=1).clip(min=0) * room, float)


def most_promising(promise: Floats, niches: Array, size: int) -> Ints:
    """The best `size` rows with any promise. A niche's later rows would mostly repeat its first."""
    order = np.flatnonzero(promise > 0)
    order = order[np.argsort(-promise[order], kind="stable")]
    discounted = promise[order] / (1 + places_in_group(niches[order]))
    return order[np.argsort(-discounted, kind="stable")[:size]]
