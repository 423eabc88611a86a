"""Rows made without parents: the first generation, and exploration later on."""

from typing import Any

import numpy as np
from numpy.random import Generator
from pymoo.core.population import Population
from pymoo.core.sampling import Sampling

from evocf.arrays import Floats, Ints
from evocf.draws import places_in_group
from evocf.problem.problem import CounterfactualProblem, population_of
from evocf.problem.space import Space

_MOST_SWEPT = 0.3  # of the evaluations; only many features or levels come near it
_FEWEST_VALUES, _MOST_VALUES = 2, 40  # per number; later generations add more where it pays
_ROWS_FOR_QUANTILES = 2000  # ample for a few dozen quantiles, and quick to sort
_DATA_ROWS_ONE_IN = 8  # of a generation at least, since they may be the only valid rows
_KEPT = (0.2, 1.8)  # a far row keeps from a fifth of its changes up, and half of them keep all


class SweepSampling(Sampling):  # type: ignore[misc]
    """The best rows that the problem already knows, each feature swept alone, and data rows.

    The sweep sets its own size, since the surrogate needs all of it. Data rows fill up to `size`.
    """

    def __init__(self, evaluations: int, size: int) -> None:
        super().__init__()
        self._evaluations, self._size = evaluations, size

    def do(
        self, problem: Any, n_samples: int, *args: Any, random_state: Generator, **kwargs: Any
    ) -> Population:
        space, evaluations, rng = problem.question.space, problem.evaluations, random_state
        known = evaluations.X[np.lexsort((evaluations.distance, evaluations.gap))[:n_samples]]
        start, values = space.repair(evaluations.X[:1])[0], sweep_values(problem, self._evaluations)
        swept = sweep(space, start, values, rng, int(_MOST_SWEPT * self._evaluations))
        filling = data_rows(
            problem, rng, max(self._size // _DATA_ROWS_ONE_IN, self._size - len(swept), 1)
        )
        X = np.vstack([swept, filling])
        X = np.vstack([known[space.changed(known).any(axis=1)], X[evaluations.unseen(X)]])
        return population_of(problem.solutions(X if len(X) else filling))


def sweep_values(problem: CounterfactualProblem, evaluations: int) -> list[Floats]:
    """For each feature, every level, or numbers across its range. These fill half of the sweep."""
    space, neighbours = problem.question.space, problem.neighbours
    each = _MOST_SWEPT * evaluations / 2 // max(1, (space.movable & space.numeric).sum())
    count = int(np.clip(each, _FEWEST_VALUES, _MOST_VALUES))
    data = np.empty((0, problem.n_var)) if neighbours is None else neighbours.rows
    data = data[:: len(data) // _ROWS_FOR_QUANTILES + 1]
    return [_values(space, feature, data[:, feature], count) for feature in range(problem.n_var)]


def _values(space: Space, feature: int, seen: Floats, count: int) -> Floats:
    axis = space.axes[feature]
    if not space.movable[feature]:
        return np.empty(0)
    if not space.numeric[feature] or axis.size <= count:
        return axis.values()
    seen = np.sort(seen[(seen >= axis.low) & (seen <= axis.high)])
    # Quantiles are where a fitted model changes; even steps cover what the data leaves empty.
    quantiles = (
        seen[np.linspace(0, len(seen) - 1, (count - 1) * 2 // 3).astype(int)] if len(seen) else seen
    )
    even = np.linspace(axis.low, axis.high, max(2, count - len(np.unique(quantiles))))
    wanted = np.append(quantiles, even)
    return np.unique(space.nearest_values(np.full(len(wanted), feature), wanted))


def sweep(space: Space, base: Floats, values: list[Floats], rng: Generator, size: int) -> Floats:
    """`base` with one feature at a time set to each of its `values`, at most `size` rows.

    The features take turns, and each starts with its two ends, so a cut spares them all.
    """
    shuffled = [
        np.append(v[[0, -1]], rng.permutation(v[1:-1])) if len(v) > 2 else v for v in values
    ]
    features = np.repeat(np.arange(len(values)), list(map(len, values)))
    order = np.argsort(places_in_group(features), kind="stable")[:size]
    X = one_cell_each(base, features[order], np.concatenate(shuffled)[order])
    return space.repair(X, keep=(base != X).astype(float))


def one_cell_each(base: Floats, features: Ints, values: Floats) -> Floats:
    """A copy of `base` for each pair of a feature and a value, with that cell set."""
    X = np.tile(base, (len(features), 1))
    X[np.arange(len(features)), features] = values
    return X


def uniform_values(space: Space, features: Ints, rng: Generator) -> Floats:
    """Half a step beyond each end, so that the ends are as likely as the other values."""
    half = space.step[features] / 2
    return rng.uniform(space.low[features] - half, space.high[features] + half)


def random_rows(space: Space, rng: Generator, size: int) -> Floats:
    """From sparse to dense. A yes/no rule is often met only with several numbers at an end."""
    shape = (size, len(space.origin))
    X = uniform_values(space, np.broadcast_to(np.arange(shape[1]), shape), rng)
    at_end = space.numeric & (rng.random(shape) < rng.choice([0, 0.5, 1], (size, 1)))
    X = np.where(at_end, np.where(rng.random(shape) < 0.5, space.low, space.high), X)
    return _partly_undone(space, X, rng)


def far_rows(problem: CounterfactualProblem, rng: Generator, size: int) -> Floats:
    seen = data_rows(problem, rng, size // 2)
    return np.vstack([seen, random_rows(problem.question.space, rng, size - len(seen))])


def data_rows(problem: CounterfactualProblem, rng: Generator, size: int) -> Floats:
    """Rows of the data, near ones more often, many with a part of their changes undone."""
    space = problem.question.space
    if problem.neighbours is None:
        return random_rows(space, rng, size)
    rows = problem.neighbours.rows
    return _partly_undone(space, rows[(len(rows) * rng.random(size) ** 2).astype(int)], rng)


def _partly_undone(space: Space, X: Floats, rng: Generator) -> Floats:
    kept = rng.random(X.shape) < rng.uniform(*_KEPT, (len(X), 1))
    return space.repair(np.where(kept, X, space.origin), keep=rng.random(X.shape))
