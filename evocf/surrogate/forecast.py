"""The surrogate: one curve per feature, whose sum forecasts the model for offspring."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit, logit

from evocf.arrays import Array, Bools, Floats, Ints
from evocf.data.encoding import differs
from evocf.problem.evaluations import Evaluations
from evocf.problem.objectives import cell_distances
from evocf.problem.problem import CounterfactualProblem
from evocf.problem.space import Space

_RIDGE = 0.25  # a knot's last height counts as much as one row with four changes
_FIRST_RIDGE = 1e-6  # the first fit has no curves to keep to
_FIRST_ERROR = 0.1  # of the scores' spread: a guess, until a forecast has been tried
_SOLVER_STEPS = 10  # each refit starts from the last, so a rough solution will do
_MOST_ROWS_FITTED = 2000  # the newest, which lie where the search now is
_SPREAD = 0.72  # a logistic distribution's scale over its mean absolute error: 1 / (2 ln 2)


@dataclass(frozen=True, eq=False)
class Offspring:
    """Encoded rows on their way from their parents to the model."""

    X: Floats
    parents: Ints  # entries; a forecast starts from the parent's known output
    neighbours: Ints  # a data row near each; the distance to it bounds the implausibility

    @staticmethod
    def of(evaluations: Evaluations, X: Floats, parents: Ints | None = None) -> "Offspring":
        """Without `parents`, they descend from the question's own row."""
        parents = np.zeros(len(X), np.intp) if parents is None else parents
        return Offspring(X, parents, evaluations.neighbour[parents])

    @staticmethod
    def join(parts: "list[Offspring]") -> "Offspring":
        return Offspring(
            np.concatenate([part.X for part in parts]),
            np.concatenate([part.parents for part in parts]),
            np.concatenate([part.neighbours for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.X)

    def __getitem__(self, rows: Array) -> "Offspring":
        return Offspring(self.X[rows], self.parents[rows], self.neighbours[rows])


class Forecast(NamedTuple):
    score: Floats
    novelty: Floats  # how much each row differs from its parent

    def of(self, rows: Ints) -> "Forecast":
        return Forecast(self.score[rows], self.novelty[rows])


class Surrogate:
    """Piecewise-linear curves, refitted to the evaluations every generation.

    They forecast the *score*: the model's signal, as log-odds if it is a probability, signed so
    that more is nearer the target.

    Attributes
    ----------
    curves
        Each feature's share of a row's score over the original's.
    score
        Of every entry.
    low, high
        The scores between which a row is expected to be valid.
    error
        How far the last forecasts were off, per unit of novelty.
    """

    def __init__(self, problem: CounterfactualProblem, knots: list[Floats]) -> None:
        self.question, self._evaluations = problem.question, problem.evaluations
        self.curves = Curves(problem.question.space, knots)
        self.score: Floats = np.zeros(1)
        self.low, self.high, self.error = 0.0, np.inf, 0.0
        self._expected = problem.evaluations.X[:0], Forecast(np.empty(0), np.empty(0))

    @property
    def need(self) -> float:
        """The score that the question's own row lacks."""
        return float(self.low - self.score[0])

    def miss(self, score: Floats) -> Floats:
        """How far each score lies outside the target."""
        return np.asarray(np.maximum(self.low - score, score - self.high).clip(min=0))

    def costs(self) -> Floats:
        """Each knot's distance from the row."""
        return self.distances(self.curves.features, self.curves.values)

    def distances(self, features: Ints, values: Floats) -> Floats:
        """What each cell adds to the distance, in units of one ordinary change."""
        question = self.question
        terms = cell_distances(question, features, values) / question.unit
        return np.where(differs(values, question.space.origin[features]), terms, 0)

    def residuals(self, entries: Ints) -> Floats:
        """What the curves miss of each entry's score. Its offspring are taken to inherit that."""
        distinct, back = np.unique(entries, return_inverse=True)
        shares = self.curves.of(self._evaluations.X[distinct], self._evaluations.changed[distinct])
        return np.asarray(self.score[distinct] - shares.sum(axis=1))[back]

    def forecast(self, offspring: Offspring) -> Forecast:
        X, parents = offspring.X, self._evaluations.X[offspring.parents]
        cells = np.flatnonzero(parents.view(np.int64) != X.view(np.int64))  # so that NaN is equal
        rows, features = np.divmod(cells, X.shape[1])
        new, old = X.take(cells), parents.take(cells)
        rise = self.curves.at(features, new) - self.curves.at(features, old)
        moved = np.fmin(abs(new - old) / self.question.layout.mad[features], 1)
        return Forecast(
            self.score[offspring.parents] + np.bincount(rows, rise, len(X)),
            np.sqrt(np.bincount(rows, moved, len(X)) + 1e-9),  # independent errors add as squares
        )

    def chance(self, forecast: Forecast) -> Floats:
        """How likely each row is valid."""
        spread = _SPREAD * self.error * forecast.novelty + 1e-300
        with np.errstate(over="ignore"):
            over_low, over_high = ((forecast.score - end) / spread for end in (self.low, self.high))
        return np.asarray(expit(over_low) - expit(over_high))

    def expect(self, X: Floats, forecast: Forecast) -> None:
        """Keep a forecast, so that the next `refit` sees how far off it was."""
        self._expected = X, forecast

    def refit(self) -> None:
        self._measure_scores()
        self._measure_error()
        self._fit()

    def _fit(self) -> None:
        """Ridge regression that starts from, and is pulled towards, the last curves."""
        evaluations, curves = self._evaluations, self.curves
        newest = slice(max(1, len(evaluations) - _MOST_ROWS_FITTED), None)
        if len(evaluations) == 1:
            return
        basis = curves.basis(evaluations.X[newest], evaluations.changed[newest])
        # The more changes a row has, the less it says of each.
        transposed, weight = basis.T, 1 / evaluations.n_changed[newest]
        residual = self.score[newest] - self.score[0] - basis @ curves.heights
        ridge = _RIDGE if curves.heights.any() else _FIRST_RIDGE
        shape = (len(curves.heights),) * 2
        normal = LinearOperator(
            shape, lambda h: transposed @ (weight * (basis @ h)) + ridge * h, dtype=float
        )
        squares = basis.data**2 * np.repeat(weight, np.diff(basis.indptr))
        diagonal = np.bincount(basis.indices, squares, shape[0]) + ridge
        jacobi = LinearOperator(shape, lambda h: h / diagonal, dtype=float)
        step, _ = cg(normal, transposed @ (weight * residual), maxiter=_SOLVER_STEPS, M=jacobi)
        curves.heights += step

    def _measure_error(self) -> None:
        X, forecast = self._expected
        entries = self._evaluations.find(X)
        if (entries > 0).any():
            errors = abs(self.score[entries] - forecast.score) / forecast.novelty
            self.error = float(errors[entries > 0].mean())
        self.error = self.error or _FIRST_ERROR * float(self.score.std())

    def _observed(self) -> tuple[Floats, Floats, Floats]:
        """Each entry's signal and gap, and the band of signals that are valid."""
        signal, gap = self._evaluations.signal, self._evaluations.gap
        return signal, gap, self.question.judge.band_as_seen(signal, gap, self._evaluations.valid)

    def _measure_scores(self) -> None:
        signal, gap, band = self._observed()
        known = np.isfinite(gap)
        seen = signal[known]
        if ((seen >= 0) & (seen <= 1)).all() and (seen % 1).any():
            # An exact 0 or 1 counts as just beyond the most extreme probability that was seen.
            odds = logit(np.append(seen, band))
            ends = odds[np.isfinite(odds)].min() - 1, odds[np.isfinite(odds)].max() + 1
            signal, inner = logit(signal).clip(*ends), logit(band.clip(0, 1)).clip(*ends)
            band = np.where([band[0] <= 0, band[1] >= 1], [-np.inf, np.inf], inner)
        if signal[0] > band[1] or band[0] == -np.inf:
            signal, band = -signal, -band[::-1]
        self.score = np.where(known, signal, signal[known].min() if known.any() else 0.0)
        self.low = float(band[0] if np.isfinite(band[0]) else self.score.min())
        self.high = float(band[1])


class Curves:
    """Curves that are 0 at the row's own values.

    Attributes
    ----------
    features, values, heights
        The knots of all curves, sorted by feature and value.
    """

    def __init__(self, space: Space, knots: list[Floats]) -> None:
        self._origin = space.origin
        self._start = np.fmin(space.low, space.origin)
        self._extent = 2 * (np.fmax(space.high, space.origin) - self._start + space.step)
        self.features: Ints = np.flatnonzero(~np.isnan(space.origin))
        self.values: Floats = space.origin[self.features]
        self.heights: Floats = np.zeros(len(self.values))
        self._places = self._place(self.features, self.values)
        self.insert(np.repeat(np.arange(len(knots)), list(map(len, knots))), np.concatenate(knots))

    def insert(self, features: Ints, values: Floats) -> Ints:
        """Add knots without changing the curves; the position of each."""
        places = self._place(features, values)
        heights = self.at(features, values) if self.heights.any() else np.zeros(len(places))
        self._places, kept = np.unique(np.append(self._places, places), return_index=True)
        self.features = np.append(self.features, features)[kept]
        self.values = np.append(self.values, values)[kept]
        self.heights = np.append(self.heights, heights)[kept]
        return np.searchsorted(self._places, places)

    def at(self, features: Ints, values: Floats) -> Floats:
        """The heights of cells. A missing value is the row's own."""
        heights = np.interp(self._place(features, values), self._places, self.heights)
        return np.where(np.isnan(values), 0, heights)

    def of(self, X: Floats, changed: Bools) -> Floats:
        """The height of every cell."""
        cells = np.flatnonzero(changed)
        heights = np.zeros(X.size)
        heights[cells] = self.at(cells % X.shape[1], X.ravel()[cells])
        return heights.reshape(X.shape)

    def basis(self, X: Floats, changed: Bools) -> sparse.csr_array:
        """The matrix that takes `heights` to each row's sum of heights."""
        cells, knots = np.flatnonzero(changed), np.arange(len(self._places))
        places = self._place(cells % X.shape[1], X.ravel()[cells])
        position = np.interp(places, self._places, knots)
        left = position.astype(np.intp)
        columns = np.column_stack([left, np.minimum(left + 1, knots[-1])]).ravel()
        shares = np.column_stack([1 - (position - left), position - left]).ravel()
        shares *= (self.values != self._origin[self.features])[columns]
        starts = 2 * np.append(0, np.cumsum(changed.sum(axis=1)))
        return sparse.csr_array((shares, columns, starts), (len(X), len(knots)))

    def reach(self, features: Ints, upwards: Bools, heights: Floats) -> tuple[Floats, Floats]:
        """Where each curve, followed from the row's value, first comes to a height.

        Gives that point on the curve and the next knot, which is the safe one if the truth is a
        step. A height that is out of reach gives the curve's top.
        """
        offset = np.nan_to_num(self.values - self._origin[self.features])
        knots = np.append(np.flatnonzero(offset <= 0), np.flatnonzero(offset >= 0))
        sides = 2 * self.features[knots] + (np.arange(len(knots)) >= (offset <= 0).sum())
        order = np.lexsort((abs(offset[knots]), sides))
        knots, sides, scale = knots[order], sides[order], 2 * abs(self.heights).max() + 1e-300
        # Each side's running maximum is raised above the last side's, so one search serves all.
        record = np.maximum.accumulate(sides + self.heights[knots].clip(min=0) / scale)
        wanted = 2 * features + upwards
        top = record[np.searchsorted(sides, wanted, side="right") - 1]
        found = np.searchsorted(record, np.minimum(wanted + heights.clip(0, scale) / scale, top))
        outer, inner = knots[found], knots[found - (offset[knots[found]] != 0)]
        rise = np.maximum(self.heights[outer] - self.heights[inner], 1e-300)
        share = (heights - self.heights[inner]).clip(0, rise) / rise
        span = self.values[outer] - self.values[inner]
        return self.values[inner] + share * span, self.values[outer]

    def _place(self, features: Ints, values: Floats) -> Floats:
        """Lays all curves end to end on one axis, so that one interpolation serves them all."""
        within = (values - self._start[features]) / self._extent[features]
        return np.asarray(features + within.clip(0, 0.5))
