"""A local surrogate for each part of `Target.all`, all measured by the same probes.

The joint gap does not show which output a change moves. These curves do.
"""

import numpy as np
from numpy.random import Generator

from evocf.arrays import Bools, Floats, Ints
from evocf.draws import log_uniform, places_in_group
from evocf.problem.problem import CounterfactualProblem
from evocf.surrogate.local import LocalSurrogate

_STEPS = (0.1, 3)  # of a probe, in MADs: from a slope to the next steps of a tree
_LEAST_COST = 0.3  # of a change; a tree's step just beside the row is no rate to go by
_FIRST_PRICE, _PRICE_GROWTH = 3.0, 2.0  # of missing the target; it grows until a row is valid
_HIGHEST = 1e6  # price, which a solver must still take


class PartSurrogate(LocalSurrogate):
    """Its score is that of one part. `is_measured` marks the knots probed around the centre."""

    is_measured: Bools

    def __init__(self, problem: CounterfactualProblem, knots: list[Floats], part: int) -> None:
        super().__init__(problem, knots)
        self._part = part

    def _observed(self) -> tuple[Floats, Floats, Floats]:
        judge, evaluations = self.question.judge.part_judges[self._part], self._evaluations
        signal, gap = evaluations.part_signals[:, self._part], evaluations.part_gaps[:, self._part]
        return signal, gap, judge.band_as_seen(signal, gap, gap <= judge.target.tolerance)

    def _fit(self) -> None:
        self.is_measured = self._fit_probes()


class JointSurrogate:
    """The parts side by side. Each score is scaled so that one ordinary change buys about 1.

    Attributes
    ----------
    features, values, costs, is_measured
        The knots, which the parts share.
    heights
        Per knot and part.
    low, high
        Per part, the scores between which it is expected to be met.
    price
        The distance that a unit of missed score counts as.
    is_ordered
        Which features have values between their knots.
    """

    def __init__(self, problem: CounterfactualProblem, knots: list[Floats]) -> None:
        self.question, self.evaluations = problem.question, problem.evaluations
        count, space = len(self.question.judge.part_judges), self.question.space
        self._parts = [PartSurrogate(problem, knots, part) for part in range(count)]
        self._scales: Floats | None = None
        self.distances, self.price = self._parts[0].distances, _FIRST_PRICE
        self.is_ordered: Bools = space.numeric & ~np.isnan(space.origin)

    def refit(self) -> None:
        for part in self._parts:
            part.refit()
        first = self._parts[0]
        self.features, self.values = first.curves.features, first.curves.values
        self.costs, self.is_measured = first.costs(), first.is_measured
        self.heights = self._scaled([part.curves.heights for part in self._parts])
        self.low, self.high = self._scaled([np.array([p.low, p.high]) for p in self._parts])
        if not len(self.evaluations.eligible()):
            self.price = min(self.price * _PRICE_GROWTH, _HIGHEST)

    def shares(self, X: Floats) -> Floats:
        """The height of every cell in each part."""
        changed = self.question.space.changed(X)
        return self._scaled([part.curves.of(X, changed) for part in self._parts])

    def residuals(self, entries: Ints) -> Floats:
        return self._scaled([part.residuals(entries) for part in self._parts])

    def best_entry(self, price: float, toll: float = 0) -> int:
        """The least in distance, with `toll` for each change and `price` for what it misses."""
        evaluations, scores = self.evaluations, self._scaled([p.score for p in self._parts])
        merit = evaluations.distance / self.question.unit + toll * evaluations.n_changed
        merit += price * (missed(scores, self.low, self.high) + evaluations.n_broken)
        return int(np.argmin(np.where(np.isfinite(evaluations.gap), merit, np.inf)))

    def probes(self, size: int, rng: Generator) -> Floats:
        """Makes the best row the centre: each of its changes undone, then each feature in turn."""
        space, centre = self.question.space, self.evaluations.X[self.best_entry(self.price)].copy()
        for part in self._parts:
            part.centre = centre
        movable = rng.permutation(np.flatnonzero(space.movable))
        features = np.resize(movable, 2 * size)  # some will be known, or lie outside the space
        sides = (-1.0) ** (places_in_group(features) + rng.integers(2, size=len(centre))[features])
        steps = self.question.layout.mad[features] * log_uniform(rng, *_STEPS, len(features))
        near = centre[features] + sides * np.maximum(steps, space.step[features])
        anywhere = rng.uniform(space.low[features] - 0.5, space.high[features] + 0.5)
        values = space.nearest_values(features, np.where(self.is_ordered[features], near, anywhere))
        undone = np.flatnonzero(space.changed(centre) & ~space.forced)
        features, values = np.append(undone, features), np.append(space.origin[undone], values)
        X = np.tile(centre, (len(features), 1))
        X[np.arange(len(features)), features] = values
        return X[self.evaluations.unseen(X)[:size]]

    def _scaled(self, per_part: list[Floats]) -> Floats:
        if self._scales is None:  # they stay, so that a price keeps its meaning
            self._scales = np.array([_rate(part) for part in self._parts])
        return np.asarray(np.stack(per_part, axis=-1) / self._scales)


def missed(scores: Floats, low: Floats, high: Floats) -> Floats:
    """How far the scores lie outside their bands, summed over the parts on the last axis."""
    return np.asarray(np.maximum(low - scores, scores - high).clip(min=0).sum(axis=-1))


def _rate(part: PartSurrogate) -> float:
    """The length of the score's gradient, with each feature at its steepest."""
    curves, steepest = part.curves, np.zeros(len(part.centre))
    np.maximum.at(steepest, curves.features, abs(curves.heights) / part.costs().clip(_LEAST_COST))
    return float(np.hypot.reduce(steepest) or np.ptp(part.score) or 1.0)
