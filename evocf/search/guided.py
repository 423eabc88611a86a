"""Variation that uses the effects learned so far."""

import numpy as np
from numpy.random import Generator

from evocf.arrays import Floats, Ints
from evocf.question.question import Question
from evocf.search.draws import log_uniform, pick, weighted
from evocf.search.effects import Effects
from evocf.search.moves import scalable
from evocf.search.objectives import distance_terms
from evocf.search.sampling import one_cell_each

_KNOTS_COMPOSED = 120
_MOST_BUYS = 60


class Guide:
    """Reads the effects as a price list: the lift that each value buys, and its distance."""

    def __init__(self, question: Question, effects: Effects, rng: Generator) -> None:
        self._question, self._space, self._rng = question, question.space, rng
        self._effects, self._curves = effects, effects.curves

    def add_help(self, X: Floats, rows: Ints) -> None:
        """Set one cell in each of `rows`, drawn by the lift that it buys for its distance."""
        curves, cost = self._curves, self._costs()
        for part, toll in zip(
            np.array_split(self._rng.permutation(rows), 2), (0.03, 1), strict=True
        ):
            worth = curves.heights.clip(min=0) / (cost + toll)
            worth = (worth / worth.max()) ** 2 if worth.any() else np.ones(len(worth))
            knots = weighted(self._rng, worth, len(part))
            X[part, curves.features[knots]] = curves.values[knots]

    def settle(self, X: Floats, offsets: Floats) -> None:
        """Resize one change of each row in place, so that it is forecast to only just be valid."""
        space, rng, curves = self._space, self._rng, self._curves
        wanted = self._aims(len(X)) - offsets
        shares = curves.of(X, space.changed(X))
        short = np.flatnonzero((shares.sum(axis=1) < wanted) & (rng.random(len(X)) < 0.4))
        self.add_help(X, short)
        shares[short] = curves.of(X[short], space.changed(X[short]))

        rows, features = pick(rng, scalable(self._question, X) & (shares > 0))
        height = shares[rows, features] + (wanted - shares.sum(axis=1))[rows]
        direction = np.sign(X[rows, features] - space.origin[features])
        point, knot = curves.reach(features, direction > 0, height)
        point += 0.49 * direction * space.step[features]  # lest rounding fall just short
        X[rows, features] = np.where(rng.random(len(rows)) < 0.65, point, knot)

    def compose(self, offsets: Floats, radius: float) -> Floats:
        """Rows built afresh from the best buys nearer than `radius`: a noisy, greedy knapsack."""
        space, rng, curves, size = self._space, self._rng, self._curves, len(offsets)
        cost, X = self._costs(), np.tile(space.origin, (size, 1))
        worth = np.where(cost <= radius, curves.heights / (cost + 0.1 * radius), 0)
        knots = np.argsort(-worth, kind="stable")[: min(_KNOTS_COMPOSED, (worth > 0).sum())]
        if not len(knots):
            return X
        features, heights, cost = curves.features[knots], curves.heights[knots], cost[knots]
        hoped = heights * rng.uniform(0.65, 1.35, (size, len(knots)))
        price = cost + log_uniform(rng, 0.003, 1.5, (size, 1))  # with a toll on each new feature
        lacking, rows, held = self._aims(size) - offsets, np.arange(size), np.zeros(X.shape)
        for _ in range(min(space.max_changed, _MOST_BUYS) if space.caps_changes else _MOST_BUYS):
            gain = np.minimum(hoped, lacking[:, None])
            best = (gain / price).argmax(axis=1)
            buying = np.flatnonzero(gain[np.arange(len(rows)), best] > 0)
            if not len(buying):
                break
            rows, best, hoped, price = rows[buying], best[buying], hoped[buying], price[buying]
            cells = rows, features[best]
            rise = heights[best] - held[cells]
            X[cells], held[cells], lacking = (
                curves.values[knots[best]],
                heights[best],
                lacking[buying] - rise,
            )
            # Going further on the same feature now buys, and costs, only the difference.
            child, knot = np.nonzero(features == features[best, None])
            hoped[child, knot] = np.where(
                heights[knot] > heights[best[child]], hoped[child, knot] - rise[child], 0
            )
            price[child, knot] = np.maximum(cost[knot] - cost[best[child]], 1e-3)
        return X

    def swap(self, X: Floats) -> Floats:
        """Undo part of each row's changes, and spend the saving on one cell chosen almost blindly.

        This finds values that help only together with others, which the curves cannot show.
        """
        space, rng, curves, cost = self._space, self._rng, self._curves, self._costs()
        terms = distance_terms(self._question, X, space.changed(X)) / self._question.unit
        rows, features = pick(rng, terms)
        share = np.where(space.numeric[features], rng.uniform(0.1, 1.6, len(rows)).clip(max=1), 1)
        own, X = space.origin[features], X[rows]
        cells = np.arange(len(rows)), features
        X[cells] = own + (1 - share) * (X[cells] - own)
        # A feature that has shown no effect at any value probably has none.
        matters = np.sqrt(np.bincount(curves.features, abs(curves.heights)))
        weight = (matters / np.bincount(curves.features).clip(min=1))[curves.features] * (cost > 0)
        order = np.argsort(cost, kind="stable")
        totals = np.cumsum(weight[order])
        affordable = np.searchsorted(cost[order], terms[rows, features] * share * 1.0001) - 1
        knots = order[np.searchsorted(totals, totals[affordable] * rng.random(len(rows)))]
        X[cells[0], curves.features[knots]] = curves.values[knots]
        return X

    def refine(self, radius: float, size: int) -> Floats:
        """Halve the steepest and cheapest stretches of the curves; the rows that measure them."""
        space, curves, cost = self._space, self._curves, self._costs()
        features = curves.features[1:]
        middle = space.nearest_values(features, (curves.values[1:] + curves.values[:-1]) / 2)
        inside = (features == curves.features[:-1]) & space.numeric[features]
        inside &= (curves.values[:-1] < middle) & (middle < curves.values[1:])
        rise, near = abs(np.diff(curves.heights)) * inside, np.minimum(cost[1:], cost[:-1])
        # A level stretch may hide a bump, in a feature that matters elsewhere.
        usual = np.bincount(features, rise)[features] / np.bincount(features)[features]
        width = np.minimum(abs(np.diff(cost)), radius)
        worth = (rise + 0.5 * usual) * np.sqrt(width) / (near + 0.2 * radius)
        worth *= inside & (near < radius) & (width > 0.002 * radius)
        chosen = np.argsort(-worth, kind="stable")[: min(size, np.count_nonzero(worth))]
        curves.insert(features[chosen], middle[chosen])
        return one_cell_each(space.origin, features[chosen], middle[chosen])

    def _aims(self, size: int) -> Floats:
        effects = self._effects
        margin = effects.error * log_uniform(self._rng, 0.01, 2, size)
        return effects.low + np.minimum(
            margin, (effects.high - effects.low) * self._rng.random(size)
        )

    def _costs(self) -> Floats:
        """Each knot's distance from the row, in units of one ordinary change."""
        features, metric = self._curves.features, self._question.metric
        amount = abs(self._curves.values - self._space.origin[features]) * metric.per_unit[features]
        by_amount = self._space.numeric[features] & ~np.isnan(amount)
        return np.where(by_amount, amount, metric.per_switch[features]) / self._question.unit
