"""Rows that are forecast to meet every part of `Target.all` at once.

A linear program on the parts' curves gives the nearest. Around a new centre each generation, that
is sequential linear programming. Exchanges of single cells then mend what it cannot express:
steps, levels, and the number of changes.
"""

from itertools import compress
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import sparse

from evocf.arrays import Array, Bools, Floats, Ints
from evocf.data.relations.sums import as_sums
from evocf.draws import log_uniform
from evocf.surrogate.parts import JointSurrogate, missed

# Each program draws its *doubt* from one of these ranges: a cost on moving from its parent, since
# the curves hold best near it. The last one also pays a toll on each change.
_DOUBTS = ((0.01, 0.1), (0.1, 1), (0.01, 1))
_DOUBT_IF_STALE = 2  # times as much, for a knot that was not measured around the centre
_TOLLS = (0.05, 2)
_BLENDED = (-0.1, 1)  # the share of the way from a solution to another, or to a parent
_MARGINS = (0.001, 0.05)  # how far inside each band a row aims
_PRICES = (0.5, 2)  # times the surrogate's, in choosing a parent
_INSISTENCE = 5  # a proposal pays this many times the price, so it misses only if it must
_STALE_KNOTS = 250  # about; a sample of those not measured around the centre bounds the time
_SOLVES = 3  # each settles the levels that the last one mixed, or drops surplus changes
_EXCHANGES, _MOST_UNDONE = 4, 2  # cells per row
_DUST = 1e-7  # HiGHS's tolerance


def propose(surrogate: JointSurrogate, size: int, rng: Generator) -> Floats:
    """The programs' solutions, `size` blends of them and their parents, and all these exchanged."""
    space, evaluations, count = surrogate.question.space, surrogate.evaluations, len(_DOUBTS)
    tolls = np.append(np.zeros(count - 1), log_uniform(rng, *_TOLLS, 1))
    prices = surrogate.price * log_uniform(rng, *_PRICES, count)
    parents = np.array(list(map(surrogate.best_entry, prices, tolls)))
    solutions = np.empty((count, len(space.origin)))
    for n, doubts in enumerate(_DOUBTS):
        program = Program(surrogate, parents[n], log_uniform(rng, *doubts, 1)[0], tolls[n], rng)
        if n or not evaluations.tolerated:  # the target may be out of reach within the relations
            program.keep_relations()
        solutions[n] = program.solve()

    # A step may overshoot where the model bends, and rounding may take it out of a band.
    chosen, ends = rng.integers(count, size=size), np.vstack([solutions, evaluations.X[parents]])
    X = solutions[chosen]
    moves = rng.uniform(*_BLENDED, (size, 1)) * (ends[rng.integers(len(ends), size=size)] - X)
    moves += space.step * rng.uniform(-0.5, 0.5, X.shape) * space.changed(X)
    X = space.repair(np.vstack([solutions, np.where(surrogate.is_ordered, X + moves, X)]))
    return np.vstack([X, exchanged(surrogate, X, np.append(parents, parents[chosen]), rng)])


class Program:
    """The cheapest mix of knots that meets every part. Each feature's weights sum to 1."""

    def __init__(
        self, surrogate: JointSurrogate, parent: int, doubt: float, toll: float, rng: Generator
    ) -> None:
        self._surrogate, self._start = surrogate, surrogate.evaluations.X[parent]
        space, mad = surrogate.question.space, surrogate.question.layout.mad
        knots = _usable_knots(surrogate, rng, surrogate.values == self._start[surrogate.features])
        self._features = features = surrogate.features[knots]
        self._values, self._heights = surrogate.values[knots], surrogate.heights[knots]
        self._is_new = self._values != space.origin[features]

        steps = abs(self._values - self._start[features])
        moves = np.where(surrogate.is_ordered[features], steps / mad[features], steps != 0)
        doubts = doubt * np.where(surrogate.is_measured[knots], 1, _DOUBT_IF_STALE)
        # After the knots come two variables for each part: by how much it is under, and over.
        misses = np.hstack([np.eye(len(surrogate.low)), -np.eye(len(surrogate.low))])
        self._costs = np.append(
            surrogate.costs[knots] + toll * self._is_new + doubts * moves,
            np.full(misses.shape[1], _INSISTENCE * surrogate.price),
        )
        (low,), (high,) = _aims(surrogate, np.array([parent]), rng)
        self._limits = [(sparse.csr_array(np.hstack([self._heights.T, misses])), low, high)]
        present = np.unique(features)
        may_be_missing = (np.isnan(space.origin) & ~space.forced)[present]
        self._limit(
            present[:, None] == features, np.where(may_be_missing, 0.0, 1.0), np.ones(len(present))
        )
        self._limit(self._is_new[None], np.zeros(1), np.full(1, space.max_changed))

    def keep_relations(self) -> None:
        question = self._surrogate.question
        if question.following:
            relations = question.following.relations
            binding = compress(relations, relations.binding(question.space.origin[None])[:, 0])
            if sums := list(as_sums(binding, self._start, self._features, self._values)):
                self._limit(*map(np.array, zip(*sums, strict=True)))

    def solve(self) -> Floats:
        """The row, or the parent if there is none. A mix of numbers stands for its mean."""
        space, features = self._surrogate.question.space, self._features
        matrices, low, high = zip(*self._limits, strict=True)
        limits = sparse.vstack(matrices), np.concatenate(low), np.concatenate(high)
        row: Floats = self._start
        most = np.full(len(self._costs), np.inf)
        for _ in range(_SOLVES):
            if (solution := _minimise(self._costs, limits, most)) is None:
                break
            weights = np.where(solution > _DUST, solution, 0)[: len(features)]
            row = self._row(weights)
            is_level = ~self._surrogate.is_ordered[features]
            mixed = features[is_level & (weights > 0) & (weights < 1 - _DUST)]
            is_closed = np.isin(features, mixed) & (self._values != row[features])
            if (changed := space.changed(row)).sum() > space.max_changed:
                effects = np.bincount(features, weights * abs(self._heights).sum(axis=1), len(row))
                kept = np.lexsort((-effects, ~space.forced, ~changed))[: space.max_changed]
                is_closed = np.where(np.isin(features, kept), is_closed, self._is_new)
            elif not len(mixed):
                break
            most[: len(features)][is_closed] = 0
        return row

    def _row(self, weights: Floats) -> Floats:
        """Each number at its mean, and each level at its heaviest."""
        origin, features = self._surrogate.question.space.origin, self._features
        levels, used = origin.copy(), np.flatnonzero(weights)
        heaviest_last = used[np.argsort(weights[used], kind="stable")]
        levels[features[heaviest_last]] = self._values[heaviest_last]
        shifts = np.bincount(features, weights * (self._values - origin[features]), len(origin))
        return np.where(self._surrogate.is_ordered, origin + shifts, levels)

    def _limit(self, terms: Array, low: Floats, high: Floats) -> None:
        """Each line of `terms` has one for each knot."""
        matrix = sparse.csr_array(terms, dtype=float)
        matrix.resize(len(terms), len(self._costs))
        self._limits.append((matrix, low, high))


def _minimise(costs: Floats, limits: tuple[Any, Floats, Floats], most: Floats) -> Floats | None:
    from scipy.optimize import milp  # slow to import, and no other target needs it

    # Without whole numbers it is `linprog`, but takes limits with two ends.
    solution: Floats | None = milp(
        costs, constraints=limits, bounds=(0, most), options={"presolve": False}
    ).x
    return solution


def exchanged(surrogate: JointSurrogate, X: Floats, parents: Ints, rng: Generator) -> Floats:
    """`X` with a change or two undone, and then cell after cell set to the knot that pays best."""
    space, rows = surrogate.question.space, np.arange(len(X))
    undoing = rng.uniform(0, _MOST_UNDONE, len(X)) / space.changed(X).sum(axis=1).clip(min=1)
    X = space.repair(np.where(rng.random(X.shape) < undoing[:, None], space.origin, X))
    knots = _usable_knots(surrogate, rng)
    features, values = surrogate.features[knots], surrogate.values[knots]
    heights, is_new = surrogate.heights[knots], values != space.origin[features]
    tolls = log_uniform(rng, *_TOLLS, (len(X), 1))
    prices = _INSISTENCE * surrogate.price * log_uniform(rng, 0.1, 3, (len(X), 1))
    low, high = _aims(surrogate, parents, rng)
    for _ in range(_EXCHANGES):
        changed, held = space.changed(X), surrogate.shares(X)
        paid = surrogate.distances(np.arange(X.shape[1]), X) + tolls * changed
        scores = (held.sum(axis=1, keepdims=True) - held)[:, features] + heights
        balance = surrogate.costs[knots] + tolls * is_new - paid[:, features]
        balance += prices * missed(scores, low[:, None], high[:, None])
        is_full = changed.sum(axis=1, keepdims=True) >= space.max_changed
        balance[is_full & is_new & ~changed[:, features]] = np.inf
        best = balance.argmin(axis=1)
        X[rows, features[best]] = values[best]
    return X


def _usable_knots(surrogate: JointSurrogate, rng: Generator, wanted: Bools | bool = False) -> Ints:
    space, features = surrogate.question.space, surrogate.features
    is_own = surrogate.values == space.origin[features]
    is_drawn = rng.random(len(features)) * len(features) < _STALE_KNOTS
    is_usable = surrogate.is_measured | is_drawn | wanted
    return np.flatnonzero(np.where(is_own, ~space.forced[features], is_usable))


def _aims(surrogate: JointSurrogate, parents: Ints, rng: Generator) -> tuple[Floats, Floats]:
    """Per row and part, the band for the sum of its heights."""
    low, high, residuals = surrogate.low, surrogate.high, surrogate.residuals(parents)
    margins = np.minimum(log_uniform(rng, *_MARGINS, (len(parents), 1)), (high - low) / 2)
    return low + margins - residuals, high - margins - residuals
