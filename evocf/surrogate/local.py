"""A second surrogate, measured around one good row at a time.

What a change buys depends on the other changes. So each generation, one row becomes the *centre*,
and *probes* that differ from it in a single cell show what each value buys there.
"""

import numpy as np
from numpy.random import Generator

from evocf.arrays import Bools, Floats, Ints
from evocf.problem.problem import CounterfactualProblem
from evocf.surrogate.forecast import Surrogate
from evocf.surrogate.screening import most_promising

# How much a probe is wanted, beside one that halves a stretch where the score rises:
_FALLING = 0.3  # a fall may turn into a rise around another centre
_LEVEL = 0.35  # so may a level stretch of the whole radius, by this share of its feature's best
_IDLE = 0.05  # a feature that has bought nothing counts as this share of an average one
_STALE = 0.3  # a knot that was last measured around another centre
_TOLL = 0.1  # of the radius, added to each cost, so that the tiniest changes do not take all probes
_FINEST = 0.002  # of the radius; halving a narrower stretch would not show in the distance
_LUCK = 0.3  # the spread of a random factor, so that no stretch waits for ever
_LEVEL_SHARE = 0.02  # a level stretch takes this share of an average one's part in a correction


class LocalSurrogate(Surrogate):
    """Its curves pass through the probes of the last centre, and keep their shape elsewhere."""

    def __init__(self, problem: CounterfactualProblem, knots: list[Floats]) -> None:
        super().__init__(problem, knots)
        space = problem.question.space
        self.centre: Floats = space.repair(space.origin[None])[0]
        self._ordered = space.numeric & ~np.isnan(space.origin)
        self._importance = np.zeros(len(space.origin))

    def probes(self, centre: Floats, radius: float, size: int, rng: Generator) -> Floats:
        """`centre`, and the `size` probes that tell most about changes nearer than `radius`.

        A probe either measures a knot again, or halves the *stretch* that leads to it: that from
        the next knot towards the row's own value or, for a level, from that value.
        """
        self.centre = centre
        is_stale = ~self._fit_probes()
        curves, origin = self.curves, self.question.space.origin
        features, ordered, cost = curves.features, self._ordered[curves.features], self.costs()
        outwards = np.where(ordered, np.sign(curves.values - origin[features]), 0).astype(int)
        inner = np.arange(len(features)) - outwards
        start = cost[inner] * ordered
        width = (np.minimum(cost, radius) - start).clip(min=0) / radius
        stake = self._stakes(curves.heights - curves.heights[inner] * ordered, width)

        # What the centre already spends in a direction costs nothing more.
        same_way = outwards == np.sign(centre - origin)[features]
        spent = self.distances(features, centre[features]) * same_way
        to_start, to_end = ((end - spent).clip(min=0) / radius + _TOLL for end in (start, cost))
        measuring = _STALE * stake / to_end * (cost <= radius)
        measuring[curves.values == origin[features]] = np.inf  # what undoing each change loses
        middles, has_middle = self._middles(inner, cost, radius)
        halving = stake * np.sqrt(width) / (to_start + width / 3) * (width > _FINEST)

        worth = np.append(np.where(is_stale, measuring, 0), halving * has_middle)
        features, values = np.tile(features, 2), np.append(curves.values, middles)
        chosen = most_promising(worth * rng.lognormal(0, _LUCK, len(worth)), features, size)
        X = np.tile(centre, (1 + len(chosen), 1))
        X[1 + np.arange(len(chosen)), features[chosen]] = values[chosen]
        return X

    def _stakes(self, rise: Floats, width: Floats) -> Floats:
        """The score that each stretch may hold."""
        features, stake = self.curves.features, np.maximum(rise, -_FALLING * rise)
        totals = np.bincount(features, stake, len(self._importance))
        self._importance = np.maximum(self._importance, totals)
        importance = self._importance + _IDLE * (self._importance.mean() or 1)
        return np.asarray(stake + _LEVEL * importance[features] * width)

    def _middles(self, inner: Ints, cost: Floats, radius: float) -> tuple[Floats, Bools]:
        """A value within each knot's inner stretch, and whether there is one.

        It is the geometric middle, since a threshold matters more the nearer it lies to the row.
        """
        curves, space = self.curves, self.question.space
        near, far = cost[inner], np.minimum(cost, radius)
        wanted = np.where(near > 0, np.sqrt(near * far), far / 3)
        share = np.divide(wanted - near, cost - near, out=np.zeros(len(cost)), where=cost > near)
        start, span = curves.values[inner], curves.values - curves.values[inner]
        step = np.maximum(share * abs(span), space.step[curves.features])
        middles = space.nearest_values(curves.features, start + np.sign(span) * step)
        is_within = (middles - start) * (curves.values - middles) > 0
        return middles, is_within & self._ordered[curves.features]

    def _fit(self) -> None:
        self._fit_probes()

    def _fit_probes(self) -> Bools:
        """Bend the curves through all known probes of the centre; which knots that settles."""
        curves, evaluations, centre = self.curves, self._evaluations, self.centre
        (entry,) = evaluations.find(centre[None])
        if entry < 0:
            return np.asarray(curves.values == centre[curves.features])
        entries = np.flatnonzero(abs(evaluations.n_changed - evaluations.n_changed[entry]) <= 1)
        # As bits, NaN equals NaN.
        apart = evaluations.X[entries].view(np.int64) != centre.view(np.int64)
        is_probe = apart.sum(axis=1) == 1
        entries, features = entries[is_probe], apart[is_probe].argmax(axis=1)
        # The centre is a probe of every feature.
        entries = np.append(entries, np.full(len(centre), entry))
        features = np.append(features, np.arange(len(centre)))
        values = evaluations.X[entries, features]
        entries, features, values = (
            each[~np.isnan(values)] for each in (entries, features, values)
        )

        knots = curves.insert(features, values)
        heights = curves.at(features, centre[features]) + self.score[entries] - self.score[entry]
        errors = np.full(len(curves.values), np.nan)
        errors[knots] = heights - curves.heights[knots]
        self._correct(errors)
        return np.asarray(~np.isnan(errors))

    def _correct(self, errors: Floats) -> None:
        """Add the measured `errors` to the curves, and spread them over the knots that have none.

        A tree's steps stay where they are and only change their heights. So between two measured
        knots, each stretch takes a part of the correction in proportion to its rise.
        """
        curves, known = self.curves, np.flatnonzero(~np.isnan(errors))
        features, origin = curves.features, self.question.space.origin
        rises = abs(np.diff(curves.heights, prepend=0))
        places = np.cumsum(rises + _LEVEL_SHARE * (rises.mean() or 1))
        first = known[np.searchsorted(features[known], features).clip(max=len(known) - 1)]
        last = known[np.searchsorted(features[known], features, side="right") - 1]
        spread = np.interp(places.clip(places[first], places[last]), places[known], errors[known])
        heights = curves.heights + np.where(self._ordered[features], spread, np.nan_to_num(errors))
        at_origin = np.bincount(features, heights * (curves.values == origin[features]))
        corrected = self._ordered[features] | ~np.isnan(errors)
        curves.heights = heights - at_origin[features] * corrected
