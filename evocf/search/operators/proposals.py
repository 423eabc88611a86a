"""Rows that the surrogate suggests. It is read as a price list: the score that each value buys."""

import numpy as np
from numpy.random import Generator

from evocf.arrays import Floats, Ints
from evocf.search.draws import log_uniform, pick, weighted
from evocf.search.objectives import cell_distances
from evocf.search.operators.sampling import one_cell_each
from evocf.search.operators.variation import scalable
from evocf.search.surrogate.additive import Surrogate

_KNOTS_COMPOSED, _MOST_BUYS = 120, 60  # these bound the time of a knapsack
_NOISE = 0.35  # in the heights, so that the knapsacks differ
EXTENDED = 0.4  # of the rows that fall short, the share that gets a further change
_INTERPOLATED = 0.65  # a smooth model is met between two knots, and a step only at the outer one


def _extend(surrogate: Surrogate, X: Floats, rows: Ints, rng: Generator) -> None:
    """Set one cell in each of `rows`, drawn by the score that it buys for its distance."""
    curves, cost = surrogate.curves, _costs(surrogate)
    # Half of the rows count a further change as next to free, and half as one unit of distance.
    for part, toll in zip(np.array_split(rng.permutation(rows), 2), (0.03, 1), strict=True):
        worth = curves.heights.clip(min=0) / (cost + toll)
        worth = (worth / worth.max()) ** 2 if worth.any() else np.ones(len(worth))
        knots = weighted(rng, worth, len(part))
        X[part, curves.features[knots]] = curves.values[knots]


def settle(surrogate: Surrogate, X: Floats, residuals: Floats, rng: Generator) -> None:
    """Resize one change of each row in place, so that it is forecast to only just be valid."""
    space, curves = surrogate.question.space, surrogate.curves
    wanted = _aims(surrogate, len(X), rng) - residuals
    shares = curves.of(X, space.changed(X))
    short = np.flatnonzero((shares.sum(axis=1) < wanted) & (rng.random(len(X)) < EXTENDED))
    _extend(surrogate, X, short, rng)
    shares[short] = curves.of(X[short], space.changed(X[short]))

    rows, features = pick(rng, scalable(surrogate.question, X) & (shares > 0))
    height = shares[rows, features] + (wanted - shares.sum(axis=1))[rows]
    direction = np.sign(X[rows, features] - space.origin[features])
    point, knot = curves.reach(features, direction > 0, height)
    point += 0.49 * direction * space.step[features]  # lest rounding fall just short
    X[rows, features] = np.where(rng.random(len(rows)) < _INTERPOLATED, point, knot)


def compose(
    surrogate: Surrogate, X: Floats, residuals: Floats, radius: float, rng: Generator
) -> Floats:
    """`X`, completed by the best buys nearer than `radius`: a noisy, greedy knapsack."""
    space, curves, size = surrogate.question.space, surrogate.curves, len(X)
    cost, changed = _costs(surrogate), space.changed(X)
    worth = np.where(cost <= radius, curves.heights / (cost + 0.1 * radius), 0)
    knots = np.argsort(-worth, kind="stable")[: min(_KNOTS_COMPOSED, (worth > 0).sum())]
    if not len(knots):
        return X
    features, heights, cost = curves.features[knots], curves.heights[knots], cost[knots]
    hoped = heights * rng.uniform(1 - _NOISE, 1 + _NOISE, (size, len(knots)))
    hoped *= ~changed[:, features]
    price = cost + log_uniform(rng, 0.003, 1.5, (size, 1))  # with a toll on each new feature
    held, rows = curves.of(X, changed), np.arange(size)
    lacking = _aims(surrogate, size, rng) - residuals - held.sum(axis=1)
    for _ in range(min(space.max_changed, _MOST_BUYS) if space.caps_changes else _MOST_BUYS):
        gain = np.minimum(hoped, lacking[:, None])
        best = (gain / price).argmax(axis=1)
        buying = np.flatnonzero(gain[np.arange(len(rows)), best] > 0)
        if not len(buying):
            break
        rows, best, hoped, price = rows[buying], best[buying], hoped[buying], price[buying]
        cells = rows, features[best]
        rise = heights[best] - held[cells]
        X[cells], held[cells] = curves.values[knots[best]], heights[best]
        lacking = lacking[buying] - rise
        # Going further on the same feature now buys, and costs, only the difference.
        row, knot = np.nonzero(features == features[best, None])
        further = heights[knot] > heights[best[row]]
        hoped[row, knot] = np.where(further, hoped[row, knot] - rise[row], 0)
        price[row, knot] = np.maximum(cost[knot] - cost[best[row]], 1e-3)
    return X


def economise(surrogate: Surrogate, prices: Floats, residuals: Floats, rng: Generator) -> Floats:
    """Rows that reach the target at the least sum of `prices`, which has one for each knot.

    By Lagrangian relaxation: under a multiplier, each feature alone takes its best knot. Each row
    bisects for the least multiplier that is forecast to be enough.
    """
    space, curves, size = surrogate.question.space, surrogate.curves, len(residuals)
    features, starts, counts = np.unique(curves.features, return_index=True, return_counts=True)
    knots = starts[:, None] + np.minimum(np.arange(counts.max()), counts[:, None] - 1)
    heights = curves.heights[knots] * rng.uniform(0.9, 1.1, (size, len(features), 1))
    lacking, rate = (
        _aims(surrogate, size, rng) - residuals,
        abs(prices).max() / _top(curves.heights),
    )

    def best_knots(exponents: Floats) -> Ints:
        balance = rate * np.exp(exponents)[:, None, None] * heights - prices[knots]
        return np.asarray(starts + balance.argmax(axis=2))

    enough = np.full(size, 16.0)
    for step in 16 / 2.0 ** np.arange(10):
        enough -= step * (curves.heights[best_knots(enough - step)].sum(axis=1) >= lacking)
    X = np.tile(space.origin, (size, 1))
    X[:, features] = curves.values[best_knots(enough)]
    return X


def swap(surrogate: Surrogate, X: Floats, rng: Generator) -> Floats:
    """Undo part of each row's changes, and spend the saving on one cell chosen almost blindly.

    This finds values that help only together with others, which the curves cannot show.
    """
    question, curves, cost = surrogate.question, surrogate.curves, _costs(surrogate)
    space, columns = question.space, np.arange(X.shape[1])
    terms = np.where(space.changed(X), cell_distances(question, columns, X), 0) / question.unit
    rows, features = pick(rng, terms)
    share = np.where(space.numeric[features], rng.uniform(0.1, 1.6, len(rows)).clip(max=1), 1)
    own, X, cells = space.origin[features], X[rows], (np.arange(len(rows)), features)
    X[cells] = own + (1 - share) * (X[cells] - own)
    # A feature that has shown no effect at any value probably has none.
    matters = np.sqrt(np.bincount(curves.features, abs(curves.heights)))
    weight = (matters / np.bincount(curves.features).clip(min=1))[curves.features] * (cost > 0)
    order = np.argsort(cost, kind="stable")
    totals = np.cumsum(weight[order])
    affordable = np.searchsorted(cost[order], terms[rows, features] * share, side="right") - 1
    knots = order[np.searchsorted(totals, totals[affordable] * rng.random(len(rows)))]
    X[cells[0], curves.features[knots]] = curves.values[knots]
    return X


def refine(surrogate: Surrogate, radius: float, size: int) -> Floats:
    """Halve the steepest and cheapest stretches of the curves; the rows that measure them."""
    space, curves, cost = surrogate.question.space, surrogate.curves, _costs(surrogate)
    features = curves.features[1:]
    middle = space.nearest_values(features, (curves.values[1:] + curves.values[:-1]) / 2)
    inside = (features == curves.features[:-1]) & space.numeric[features]
    inside &= (curves.values[:-1] < middle) & (middle < curves.values[1:])
    rise, near = abs(np.diff(curves.heights)) * inside, np.minimum(cost[1:], cost[:-1])
    # A level stretch may hide a bump, in a feature that matters elsewhere.
    usual = np.bincount(features, rise)[features] / np.bincount(features)[features]
    width = np.minimum(abs(np.diff(cost)), radius)
    worth = (rise + usual / 2) * np.sqrt(width) / (near + radius / 5)
    worth *= inside & (near < radius) & (width > radius / 500)  # no finer than would show
    chosen = np.argsort(-worth, kind="stable")[: min(size, np.count_nonzero(worth))]
    curves.insert(features[chosen], middle[chosen])
    return one_cell_each(space.origin, features[chosen], middle[chosen])


def _aims(surrogate: Surrogate, size: int, rng: Generator) -> Floats:
    """Scores inside the target, from by a hair to by twice the forecasts' error."""
    margin = surrogate.error * log_uniform(rng, 0.01, 2, size)
    return surrogate.low + np.minimum(margin, (surrogate.high - surrogate.low) * rng.random(size))


def _costs(surrogate: Surrogate) -> Floats:
    """Each knot's distance from the row, in units of one ordinary change."""
    question, curves = surrogate.question, surrogate.curves
    return cell_distances(question, curves.features, curves.values) / question.unit


def _top(heights: Floats) -> float:
    return float(abs(heights).max()) or 1.0
