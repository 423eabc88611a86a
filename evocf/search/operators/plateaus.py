"""Finds valid rows where the model has no slope, as with a rule system or one tree."""

import numpy as np
from numpy.random import Generator

from evocf.arrays import Floats
from evocf.search.draws import pick
from evocf.search.evaluations import Evaluations
from evocf.search.operators.sampling import far_rows
from evocf.search.problem import CounterfactualProblem

# A tree's four likeliest outputs cover most rows, and an ensemble's only a few percent.
_PLATEAUS, _SHARE_ON_PLATEAUS = 4, 0.6
_MOST_CHANGES = 100  # more would seldom leave the row's other conditions intact
_DENSITY = (0.3, 1.5)  # the share of the features that a row changes; above 1, all of them
_REACH = (0.25, 1)  # of the nearest distance: the most that one change of a row may take


def is_flat(evaluations: Evaluations) -> bool:
    """Whether most rows share a few outputs. Single changes often leave any model's as it is."""
    has_several = evaluations.n_changed >= min(2, evaluations.n_changed.max())
    _, counts = np.unique(evaluations.signal[has_several], return_counts=True)
    return bool(np.sort(counts)[-_PLATEAUS:].sum() >= _SHARE_ON_PLATEAUS * counts.sum())


def scout(problem: CounterfactualProblem, rng: Generator, size: int) -> Floats:
    """Far rows that leave one feature of each minimal strategy alone, so a valid one is news."""
    space, X = problem.question.space, far_rows(problem, rng, size)
    for strategy in problem.evaluations.changed[problem.archive.minimal]:
        taking = np.flatnonzero(space.changed(X)[:, strategy].all(axis=1))
        rows, features = pick(rng, np.tile(strategy & ~space.forced, (len(taking), 1)))
        X[taking[rows], features] = space.origin[features]
    return X


def undercut(problem: CounterfactualProblem, rng: Generator, size: int) -> Floats:
    """Rows with many changes, each smaller than the nearest distance, to be trimmed if valid.

    Most features do not matter, so one such row tries many pairs and triples at once.
    """
    question, X = problem.question, far_rows(problem, rng, size)
    space, metric = question.space, question.metric
    distance = problem.evaluations.distance[problem.archive.leaders[0]]
    amounts = distance * rng.uniform(*_REACH, (size, 1)) * rng.uniform(-1, 1, X.shape)
    switches = np.where(metric.switches(np.arange(X.shape[1]), X) < abs(amounts), X, space.origin)
    is_sized = space.numeric & ~np.isnan(space.origin)
    X = np.where(is_sized, space.origin + amounts / metric.per_unit, switches)
    share = rng.uniform(*_DENSITY, (size, 1)) * min(1, _MOST_CHANGES / space.movable.sum())
    return np.where(rng.random(X.shape) < share, X, space.origin)
