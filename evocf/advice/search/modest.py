"""An option for whoever would rather change less, where the margin costs much."""

import numpy as np

from evocf.advice.search.attempt import Attempt, OptionRanges
from evocf.advice.search.requirements import Requirements
from evocf.arrays import Floats
from evocf.models.calls import Task
from evocf.problem.objectives import distances
from evocf.problem.question import Question

# In ordinary changes: how much further than the nearest round option a margin may fairly lead.
_MOST_EXTRA = 2
_DUST = 1e-9  # so that float noise never takes an option past that
_MOST_STRETCHED = 8  # aims, each with its own set of features
_LENGTHS = 24  # to which a change is stretched; a round step is a twentieth of a MAD or more


def modest_option(attempt: Attempt, safe: Floats, starts: Floats) -> Task[OptionRanges | None]:
    """None if one of the `safe` aims is near enough. `attempt` asks for no margin, and is new."""
    question = attempt.requirements.question
    extra, cheapest = _MOST_EXTRA * question.unit, _distances(question, safe).min()
    if cheapest <= extra:
        return None
    yield from attempt.search(np.vstack([starts, safe]))
    aims, lengths = attempt.aims, _distances(question, attempt.aims)
    order = np.argsort(lengths, kind="stable")
    nearest = yield from attempt.first_to_hold(aims[order[lengths[order] < cheapest - extra]])
    if nearest is None:
        return None
    limit = _distances(question, nearest.aim[None])[0] + extra - _DUST
    aims = np.vstack([nearest.aim, aims[lengths <= limit]])
    deepest = yield from _deepest_first(attempt.requirements, aims, limit)
    return (yield from attempt.first_to_hold(deepest)) or nearest


def _distances(question: Question, X: Floats) -> Floats:
    return distances(question, X, question.space.changed(X))


def _deepest_first(requirements: Requirements, aims: Floats, limit: float) -> Task[Floats]:
    """The aims, and longer changes of the same features, that have room within the `limit`."""
    question = requirements.question
    _, firsts = np.unique(question.space.changed(aims), axis=0, return_index=True)
    longer = [
        _stretched(requirements, aim, limit) for aim in aims[np.sort(firsts)[:_MOST_STRETCHED]]
    ]
    X = np.vstack([aims, *longer])
    X = X[(_distances(question, X) <= limit) & question.admits(X)]
    depths = yield from requirements.depths(X)
    ends = yield from requirements.depths(requirements.least_ends(X))
    order = np.lexsort((_distances(question, X), -depths))
    return X[order[np.minimum(depths, ends)[order] >= 0]]


def _stretched(requirements: Requirements, aim: Floats, limit: float) -> Floats:
    """`aim` with one of its numbers further on, to round values up to the `limit`."""
    question, rows = requirements.question, [np.empty((0, len(aim)))]
    spare = limit - _distances(question, aim[None])[0]
    directions = requirements.grid.directions(aim[None])[0]
    for j in np.flatnonzero(directions * (question.metric.per_unit > 0)).tolist():
        reach = directions[j] * spare / question.metric.per_unit[j]
        wanted = aim[j] + reach * np.linspace(0, 1, _LENGTHS)
        values = np.unique(requirements.grid.beyond(j, wanted, np.full(_LENGTHS, -directions[j])))
        rows.append(np.tile(aim, (len(values), 1)))
        rows[-1][:, j] = values
    return question.without_idle(np.vstack(rows))
