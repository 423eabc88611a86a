"""Moves an aim on towards the margin or back, and ranks aims by how much of it they keep."""

import numpy as np

from evocf.advice.search.requirements import Requirements
from evocf.arrays import Bools, Floats, Ints
from evocf.models.calls import Task

_LENGTHS, _SHORTEST = 200, 0.001  # of a change's extension, as shares of the longest one
_NEGLIGIBLE = 0.05  # of a margin that is out of reach; nobody is asked to do more for so little
_STEPS_BACK = 20  # of a round number
_MOST_EXAMINED = 14  # each takes about ten predictions


def extended(requirements: Requirements, aim: Floats) -> Floats:
    """`aim`, and round aims with its numbers further on: each alone, and all together."""
    grid = requirements.grid
    directions, (low, high) = grid.directions(aim[None])[0], grid.moderate(aim)
    shares, moving = np.geomspace(_SHORTEST, 1, _LENGTHS), np.flatnonzero(directions)
    together = np.tile(aim, (_LENGTHS, 1))
    for j in moving.tolist():
        wanted = aim[j] + shares * ((high if directions[j] > 0 else low)[j] - aim[j])
        values = grid.beyond(j, wanted, np.full(_LENGTHS, -directions[j]))
        together[:, j] = np.where(directions[j] * (values - aim[j]) > 0, values, aim[j])
    alone = [np.where(np.arange(len(aim)) == j, together, aim) for j in moving]
    X = np.vstack([aim, together, *alone])
    _, distinct = np.unique(X[:, moving], axis=0, return_index=True)
    return requirements.question.without_idle(X[distinct])


def shortened(requirements: Requirements, aim: Floats) -> Floats:
    """Round aims with one number a little nearer to the row. A search may end just short of one."""
    grid, own = requirements.grid, requirements.question.space.origin
    directions, X = grid.directions(aim[None])[0], [np.empty((0, len(aim)))]
    for j in np.flatnonzero(directions).tolist():
        wanted = aim[j] - directions[j] * grid.round[j].step * np.arange(1, _STEPS_BACK + 1)
        values = np.unique(grid.beyond(j, wanted, np.full(_STEPS_BACK, directions[j])))
        values = values[(values - own[j]) * (aim[j] - values) > 0]
        X.append(np.where(np.arange(len(aim)) == j, values[:, None], aim))
    return requirements.question.without_idle(np.vstack(X))


def needs_every_step(requirements: Requirements, X: Floats) -> Task[Bools]:
    """Which aims miss the target without any one of their steps."""
    space = requirements.question.space
    changed = space.changed(X)
    rows, features = np.nonzero(changed & ~space.forced & (changed.sum(axis=1) > 1)[:, None])
    without = X[rows]
    without[np.arange(len(rows)), features] = space.origin[features]
    depths = yield from requirements.depths(without)
    return ~np.isin(np.arange(len(X)), rows[depths >= 0])


def safest_first(requirements: Requirements, X: Floats) -> Task[list[tuple[Floats, float]]]:
    """Some valid aims among `X`, each with what it keeps of the margin.

    The easiest that keeps all of it comes first, or else the easiest that keeps nearly the most.
    """
    margin = requirements.margin
    X = X[requirements.question.admits(requirements.with_followers(X))]
    X = X[np.argsort(requirements.efforts(X), kind="stable")]
    depths = yield from requirements.depths(X)
    X, depths = X[depths >= 0], depths[depths >= 0].clip(max=margin)
    if not len(X):
        return []
    _, first_so_deep = np.unique(np.maximum.accumulate(depths), return_index=True)
    X = X[np.union1d(_thinned(_best(depths, margin)), _thinned(first_so_deep))]
    kept = yield from requirements.margins_kept(X)
    left, ranked = np.flatnonzero(kept >= 0), []
    while len(left):
        best = left[_best(kept[left], margin)[0]]
        ranked.append((X[best], float(kept[best])))
        left = left[left != best]
    return ranked


def _best(margins: Floats, wanted: float) -> Ints:
    most = margins.max()
    return np.flatnonzero(margins >= (wanted if most >= wanted else most - _NEGLIGIBLE * wanted))


def _thinned(positions: Ints) -> Ints:
    """The first few, and ever fewer of the rest."""
    places: Ints = np.geomspace(1, len(positions), _MOST_EXAMINED).round().astype(int) - 1
    return positions[places]
