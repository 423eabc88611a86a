"""Crossover and mutation relative to the row. Each move works in place; repair comes afterwards."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.random import Generator

from evocf.arrays import Bools, Floats
from evocf.question.metric import Metric
from evocf.question.question import Question
from evocf.question.schema import Layout
from evocf.question.space import Space
from evocf.search.draws import log_uniform, pick, signs, weighted
from evocf.search.objectives import gower_terms
from evocf.search.operators.sampling import uniform_values

_LEAST_SHARE = 0.003  # of a change; a finer step would not show in the front
_MOVED_TWICE = 1 / 3  # of the rows, since some gains take two moves
_BLEND = (-0.5, 1)  # from a little behind the parent, or the population would shrink, to the mate
_GIVEN = (0.03, 2)  # of a change in a trade; above 1 it is given up whole
_SPENT = (0.3, 1)  # of what a trade saves; less, so that the row gets nearer
_NUDGE = (0.01, 2)  # MADs: from polishing a value to leaving its neighbourhood


class Searched(Protocol):
    """What the moves need of a question, whether it is about one row or a group."""

    layout: Layout
    metric: Metric
    space: Space


@dataclass(frozen=True, eq=False)
class Parents:
    """One per row of each array. The moves turn `X` into their offspring."""

    X: Floats
    mates: Floats
    neighbours: Floats  # the data row nearest to the parent
    valid: Bools  # whether the parent is


Move = Callable[[Parents, Any, Generator], None]


def vary(
    parents: Parents, moves: Mapping[Move, float], question: Searched, rng: Generator
) -> Floats:
    """Make one move on every row, and a second on a third of them, drawn by their weights."""
    for share in (1, _MOVED_TWICE):
        move(parents, moves, share, question, rng)
    return parents.X


def move(
    parents: Parents, moves: Mapping[Move, float], share: float, question: Searched, rng: Generator
) -> None:
    """Make one of the `moves` on a `share` of the rows."""
    drawn = weighted(rng, np.array(list(moves.values())), len(parents.X))
    drawn[rng.random(len(drawn)) >= share] = -1
    for number, make in enumerate(moves):
        rows = np.flatnonzero(drawn == number)
        part = Parents(
            parents.X[rows], parents.mates[rows], parents.neighbours[rows], parents.valid[rows]
        )
        make(part, question, rng)
        parents.X[rows] = part.X


def scalable(question: Searched, X: Floats) -> Bools:
    """The changes that have a size: numbers whose original value is known."""
    space = question.space
    return space.changed(X) & space.numeric & ~np.isnan(space.origin)


def cross(parents: Parents, question: Searched, rng: Generator) -> None:
    """Uniform crossover."""
    np.copyto(parents.X, parents.mates, where=rng.random(parents.X.shape) < 0.5)


def blend(parents: Parents, question: Searched, rng: Generator) -> None:
    """Line recombination of the numbers, which follows a boundary that several of them shape."""
    share = rng.uniform(*_BLEND, (len(parents.X), 1))
    blended = parents.X + share * (parents.mates - parents.X)
    np.copyto(parents.X, blended, where=question.space.numeric & ~np.isnan(blended))


def reset(parents: Parents, question: Searched, rng: Generator) -> None:
    """Undo one change."""
    rows, features = pick(rng, question.space.changed(parents.X))
    parents.X[rows, features] = question.space.origin[features]


def rescale(parents: Parents, question: Searched, rng: Generator) -> None:
    """Shrink one change of a valid parent, or extend one of an invalid parent."""
    rows, features = pick(rng, scalable(question, parents.X))
    change = parents.X[rows, features] - question.space.origin[features]
    by = abs(change) * log_uniform(rng, _LEAST_SHARE, 1, len(rows))
    by = np.maximum(by, question.space.step[features]) * np.sign(change)
    parents.X[rows, features] += np.where(parents.valid[rows], -by, by)


def rescale_all(parents: Parents, question: Searched, rng: Generator) -> None:
    """As `rescale`, for all changes in proportion, which keeps linear rules between them."""
    share = log_uniform(rng, _LEAST_SHARE, 1, len(parents.X)) * np.where(parents.valid, -1, 1)
    scaled = parents.X + share[:, None] * (parents.X - question.space.origin)
    np.copyto(parents.X, scaled, where=scalable(question, parents.X))


def trade(parents: Parents, question: Searched, rng: Generator) -> None:
    """Shrink one change and spend most of the distance saved on another number."""
    space, per_unit, X = question.space, question.metric.per_unit, parents.X
    rows, givers = pick(rng, scalable(question, X))
    share = log_uniform(rng, *_GIVEN, len(rows)).clip(max=1)
    given = (X[rows, givers] - space.origin[givers]) * share
    X[rows, givers] -= given
    weights = scalable(question, X[rows]) + (space.numeric & space.movable) / X.shape[1]
    weights[np.arange(len(rows)), givers] = 0
    able, takers = pick(rng, weights)
    saved = abs(given[able]) * per_unit[givers[able]] * rng.uniform(*_SPENT, len(able))
    direction = np.sign(X[rows[able], takers] - space.origin[takers])
    direction = np.where(direction == 0, signs(rng, len(able)), direction)
    X[rows[able], takers] += direction * saved / per_unit[takers]


def copy_neighbour(parents: Parents, question: Question, rng: Generator) -> None:
    """Take a value from the nearest data row, most often the one that differs most."""
    differences = gower_terms(question, parents.X, parents.neighbours)
    cells = pick(rng, differences * (question.space.movable & ~np.isnan(parents.neighbours)))
    parents.X[cells] = parents.neighbours[cells]


def nudge(parents: Parents, question: Searched, rng: Generator) -> None:
    """A Gaussian step in one number."""
    space = question.space
    weights = (space.changed(parents.X) + 2 / parents.X.shape[1]) * (space.numeric & space.movable)
    rows, features = pick(rng, weights)
    scale = question.layout.mad[features] * log_uniform(rng, *_NUDGE, len(rows))
    parents.X[rows, features] += rng.normal(0, np.maximum(scale, space.step[features]))


def resample(parents: Parents, question: Searched, rng: Generator) -> None:
    """Draw one feature afresh."""
    rows, features = pick(rng, np.broadcast_to(question.space.movable, parents.X.shape))
    parents.X[rows, features] = uniform_values(question.space, features, rng)
