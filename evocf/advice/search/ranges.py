"""Widens an aim into ranges in which every combination works."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from evocf.advice.search.requirements import WITHIN_RANGE, Requirements
from evocf.arrays import Floats
from evocf.data.encoding import differs
from evocf.models.calls import Task
from evocf.problem.space import Space
from evocf.search.method import ProveBox

_POINTS = 600  # per round; a failing share of 0.5% then shows 19 times in 20
_MOST_ENUMERATED = 2000
_MOST_ROUNDS = 12
_AT_AN_END = 0.3  # of the cells: an additive model is worst in a corner


class OptionRanges(NamedTuple):
    """The ranges run from `aim` to `far`, which are equal in every other cell.

    `margin` is as much of the margin as the option keeps.
    """

    aim: Floats
    far: Floats
    checked: int
    proven: bool
    margin: float = 0.0


def widen(
    requirements: Requirements, aim: Floats, rng: Generator, prove: ProveBox | None = None
) -> Task[OptionRanges | None]:
    """From the widest ranges, cut off each point that fails. None if too little room is left."""
    grid, checked = requirements.grid, 0
    if differs(requirements.with_followers(aim[None]), aim).any():
        prove = None  # a box holds no cell that follows
    directions, least = grid.directions(aim[None])[0], requirements.least_ends(aim[None])[0]
    ends = [np.fmin(grid.ends[0], least), np.fmax(grid.ends[1], least)]
    far = np.select([directions < 0, directions > 0], ends, aim)
    for round_number in range(_MOST_ROUNDS):
        far = least if round_number == _MOST_ROUNDS - 1 else far
        X, proven = _points(requirements, aim, far, rng)
        depths = yield from requirements.depths(X, aim[None], exact=True)
        checked, failed = checked + len(X), X[depths < WITHIN_RANGE * requirements.margin]
        if not len(failed) and prove is not None and not proven:
            verdict = yield from prove(X, np.minimum(aim, far), np.maximum(aim, far))
            proven, failed = (
                (verdict, failed) if isinstance(verdict, bool) else (False, verdict[None])
            )
        if not len(failed):
            return OptionRanges(aim, far, checked, proven, requirements.margin)
        excess = np.nan_to_num(directions * (failed - least)) / requirements.question.layout.mad
        if (excess <= 0).all(axis=1).any():
            return None
        # A point that is too far in one range alone shows which range to cut.
        clear = (excess > 0).sum(axis=1) == 1
        failed, excess = (failed[clear], excess[clear]) if clear.any() else (failed, excess)
        for j in np.unique(excess.argmax(axis=1)):
            first = (directions[j] * failed[excess.argmax(axis=1) == j, j]).min() * directions[j]
            inside = np.nextafter(first, -directions[j] * np.inf)
            far = far.copy()
            far[j] = grid.beyond(j, np.array([inside]), -directions[[j]])[0]
    return None


def _points(
    requirements: Requirements, aim: Floats, far: Floats, rng: Generator
) -> tuple[Floats, bool]:
    """Rows within the ranges, and whether they are all that there are."""
    question, ranged = requirements.question, np.flatnonzero(abs(far - aim) > 0)
    low, high = np.minimum(aim, far), np.maximum(aim, far)
    axes = [requirements.grid.fine[j].between(low[j], high[j]) for j in ranged]
    if np.prod([axis.size for axis in axes]) <= _MOST_ENUMERATED:
        values = [grid.ravel() for grid in np.meshgrid(*(axis.values() for axis in axes))]
        X = np.tile(aim, (len(values[0]) if values else 1, 1))
        X[:, ranged] = np.transpose(values)
        return X, True
    shape = _POINTS, len(ranged)
    # Half of the points crowd towards the aim, where the data is and people will end up.
    shares = rng.random(shape) ** rng.choice([1, 4], (_POINTS, 1))
    shares = np.where(rng.random(shape) < _AT_AN_END * (len(ranged) > 1), shares > 0.6, shares)
    alone = np.eye(len(ranged))[rng.integers(len(ranged), size=_POINTS // 4)]
    shares = np.vstack(
        [np.eye(len(ranged)), 0 * alone[:1], shares, alone * rng.random(alone.shape)]
    )
    X = np.tile(aim, (len(shares), 1))
    X[:, ranged] += shares * (far - aim)[ranged]
    fine = Space(question.decoder, question.constraints, requirements.grid.fine)
    return np.unique(np.where(np.isnan(X), X, fine.repair(X).clip(low, high)), axis=0), False
