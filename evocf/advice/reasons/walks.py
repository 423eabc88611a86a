"""Shapley values by sampling: a walk takes a record's features over, one by one, in random order.

A feature's value is the mean rise of the score at its step (Štrumbelj and Kononenko 2014).
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from evocf.advice.reasons.pool import OWN
from evocf.arrays import Bools, Floats, Ints
from evocf.question.judging.calls import Task

# With 100 walks, the four largest weights hold 0.99 of the true four. With 30, they hold 0.97.
MOST_WALKS = 100
# Mixtures in all. The search for options asks about twice as many rows, or more.
_MOST_MIXTURES = 3000
_FINALISTS = 12  # features that a wide table is narrowed to, unless more reasons are wanted
_NARROWING = 3  # of so many features, one goes on to the next round
_REST = -1  # the step that takes over all features that are no longer weighed

Score = Callable[[Ints], Task[Floats]]


class Walk(NamedTuple):
    """`sources` has a line per step, which takes over the feature at that place in `steps`."""

    steps: Ints
    sources: Ints


def shapley_values(
    score: Score, start: float, records: Ints, differences: Bools, wanted: int, rng: Generator
) -> Task[Floats]:
    """Per feature. `start` is the row's score, and `differences` has a line per record.

    A walk costs a prediction per feature, so a wide table gets few walks over all of them. Each
    further round weighs only the heaviest so far, and so affords more walks.
    """
    size = differences.shape[1]
    sums, counts = np.zeros((2, size))
    weighed, begun = np.arange(size), 0
    rounds = _features_per_round(differences, wanted)
    for count in rounds:
        means = sums[weighed] / counts[weighed].clip(min=1)
        weighed = weighed[np.argsort(-means, kind="stable")[:count]]
        steps_per_walk = 1 + differences[:, weighed].sum(axis=1).mean()
        affordable = np.ceil(_MOST_MIXTURES / len(rounds) / steps_per_walk)
        turns = (begun + np.arange(min(MOST_WALKS, int(affordable)))) % len(records)
        begun += len(turns)
        walks = [_walk(records[turn], differences[turn], weighed, rng) for turn in turns]
        scores = yield from score(np.vstack([walk.sources for walk in walks]))
        rises = _rises(walks, start, scores, size)[:, weighed]
        sums[weighed] += np.nansum(rises, axis=0)
        counts[weighed] += (~np.isnan(rises)).sum(axis=0)
    return np.asarray(sums / counts.clip(min=1))


def _features_per_round(differences: Bools, wanted: int) -> list[int]:
    counts, finalists = [differences.shape[1]], max(_FINALISTS, 2 * wanted)
    if MOST_WALKS * differences.sum(axis=1).mean() > _MOST_MIXTURES:
        while counts[-1] > finalists:
            counts.append(max(finalists, counts[-1] // _NARROWING))
    return counts


def _walk(record: int, differs: Bools, weighed: Ints, rng: Generator) -> Walk:
    """Only a feature in which the record differs takes a step."""
    steps = weighed[differs[weighed]]
    has_rest = differs.sum() > len(steps)
    steps = rng.permutation(np.append(steps, _REST) if has_rest else steps)
    places = np.full(len(differs), np.argmax(steps == _REST) if has_rest else len(steps))
    places[steps[steps != _REST]] = np.flatnonzero(steps != _REST)
    taken = places <= np.arange(len(steps))[:, None]
    return Walk(steps, np.where(taken, record, OWN).astype(np.int32))


def _rises(walks: list[Walk], start: float, scores: Floats, size: int) -> Floats:
    """Per walk and feature, and last for the rest. NaN where a score is lacking."""
    rises, paths = np.zeros((len(walks), size + 1)), []
    parts = np.split(scores, np.cumsum([len(walk.steps) for walk in walks])[:-1])
    for line, walk, part in zip(rises, walks, parts, strict=True):
        paths.append(np.append(start, part))
        line[walk.steps] = np.diff(paths[-1])
        if len(part) and np.isnan(part).all():  # as when the time ran out before this walk
            line[:] = np.nan
    usual = np.nansum(rises, axis=0) / (~np.isnan(rises)).sum(axis=0).clip(min=1)
    for line, walk, path in zip(rises, walks, paths, strict=True):
        _bridge_gaps(line, walk.steps, path, usual)
    return rises


def _bridge_gaps(rises: Floats, steps: Ints, path: Floats, usual: Floats) -> None:
    """A model may refuse one feature's new value without another's, and so leave a gap.

    The steps into and out of the gap share its rise, less what is `usual` for those between.
    """
    for before, after in pairwise(np.flatnonzero(~np.isnan(path)).tolist()):
        if after > before + 1:
            first, *between, last = steps[before:after]
            rises[[first, last]] = (path[after] - path[before] - usual[between].sum()) / 2
