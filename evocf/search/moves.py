"""Variation relative to the row. Each move edits a brood in place; repair comes afterwards."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from evocf.arrays import Bools, Floats
from evocf.question.question import Question
from evocf.search.draws import log_uniform, pick, signs, weighted
from evocf.search.objectives import gower_terms
from evocf.search.sampling import uniform_values

_LEAST_SHARE = 0.003


@dataclass(frozen=True, eq=False)
class Brood:
    """Children in the making, one per row of each array."""

    X: Floats
    mates: Floats
    anchors: Floats  # the data row nearest to the parent
    valid: Bools  # whether the parent is


Move = Callable[[Brood, Question, Generator], None]


def vary(brood: Brood, moves: Mapping[Move, float], question: Question, rng: Generator) -> Floats:
    """Make one move on every child, and a second on a third of them, drawn by their weights."""
    for share in (1, 1 / 3):
        drawn = weighted(rng, np.array(list(moves.values())), len(brood.X))
        drawn[rng.random(len(drawn)) >= share] = -1
        for number, move in enumerate(moves):
            rows = np.flatnonzero(drawn == number)
            part = Brood(brood.X[rows], brood.mates[rows], brood.anchors[rows], brood.valid[rows])
            move(part, question, rng)
            brood.X[rows] = part.X
    return brood.X


def scalable(question: Question, X: Floats) -> Bools:
    """The changes that have a size: numbers whose original value is known."""
    space = question.space
    return space.changed(X) & space.numeric & ~np.isnan(space.origin)


def cross(brood: Brood, question: Question, rng: Generator) -> None:
    """Uniform crossover."""
    np.copyto(brood.X, brood.mates, where=rng.random(brood.X.shape) < 0.5)


def borrow(brood: Brood, question: Question, rng: Generator) -> None:
    """Take one of the mate's changes."""
    cells = pick(rng, question.space.changed(brood.mates) & (brood.mates != brood.X))
    brood.X[cells] = brood.mates[cells]


def reset(brood: Brood, question: Question, rng: Generator) -> None:
    """Undo one change."""
    rows, features = pick(rng, question.space.changed(brood.X))
    brood.X[rows, features] = question.space.origin[features]


def rescale(brood: Brood, question: Question, rng: Generator) -> None:
    """Shrink one change of a valid parent, or extend one of an invalid parent."""
    rows, features = pick(rng, scalable(question, brood.X))
    change = brood.X[rows, features] - question.space.origin[features]
    by = abs(change) * log_uniform(rng, _LEAST_SHARE, 1, len(rows))
    by = np.maximum(by, question.space.step[features]) * np.sign(change)
    brood.X[rows, features] += np.where(brood.valid[rows], -by, by)


def rescale_all(brood: Brood, question: Question, rng: Generator) -> None:
    """As `rescale`, for all changes in proportion, which keeps linear rules between them."""
    share = log_uniform(rng, _LEAST_SHARE, 1, len(brood.X)) * np.where(brood.valid, -1, 1)
    scaled = brood.X + share[:, None] * (brood.X - question.space.origin)
    np.copyto(brood.X, scaled, where=scalable(question, brood.X))


def trade(brood: Brood, question: Question, rng: Generator) -> None:
    """Shrink one change and spend most of the distance saved on another number."""
    space, per_unit, X = question.space, question.metric.per_unit, brood.X
    rows, givers = pick(rng, scalable(question, X))
    given = (X[rows, givers] - space.origin[givers]) * log_uniform(rng, 0.03, 2, len(rows)).clip(
        0, 1
    )
    X[rows, givers] -= given
    weights = scalable(question, X[rows]) + (space.numeric & space.movable) / X.shape[1]
    weights[np.arange(len(rows)), givers] = 0
    able, takers = pick(rng, weights)
    saved = abs(given[able]) * per_unit[givers[able]] * rng.uniform(0.3, 1, len(able))
    direction = np.sign(X[rows[able], takers] - space.origin[takers])
    direction = np.where(direction == 0, signs(rng, len(able)), direction)
    X[rows[able], takers] += direction * saved / per_unit[takers]


def copy_anchor(brood: Brood, question: Question, rng: Generator) -> None:
    """Take a value from the nearest data row, most often the one that differs most."""
    differences = gower_terms(question, brood.X, brood.anchors)
    cells = pick(rng, differences * (question.space.movable & ~np.isnan(brood.anchors)))
    brood.X[cells] = brood.anchors[cells]


def nudge(brood: Brood, question: Question, rng: Generator) -> None:
    """A Gaussian step in one number, at a scale from a hundredth of its MAD to two."""
    space = question.space
    weights = (space.changed(brood.X) + 2 / brood.X.shape[1]) * (space.numeric & space.movable)
    rows, features = pick(rng, weights)
    scale = question.layout.mad[features] * log_uniform(rng, 0.01, 2, len(rows))
    brood.X[rows, features] += rng.normal(0, np.maximum(scale, space.step[features]))


def resample(brood: Brood, question: Question, rng: Generator) -> None:
    """Draw one feature afresh."""
    rows, features = pick(rng, np.broadcast_to(question.space.movable, brood.X.shape))
    brood.X[rows, features] = uniform_values(question.space, features, rng)
