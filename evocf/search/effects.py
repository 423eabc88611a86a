"""An additive sketch of the model around the row. It suggests candidates and never judges them."""

from typing import NamedTuple

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit, logit

from evocf.arrays import Floats, Ints
from evocf.search.children import Children
from evocf.search.curves import Curves
from evocf.search.ledger import Ledger

_RIDGE = 0.05
_SOLVER_STEPS = 8
_MOST_ROWS_FITTED = 2000
_LEAST_PROBABILITY = 1e-6


class Forecast(NamedTuple):
    lift: Floats
    novelty: Floats  # how much each child differs from its parent

    def of(self, rows: Ints) -> "Forecast":
        return Forecast(self.lift[rows], self.novelty[rows])


class Effects:
    """One piecewise-linear curve per feature, refitted to the ledger every generation.

    The curves are in *lift*: the model's signal, as log-odds if it is a probability, signed so
    that more is nearer the target.

    Attributes
    ----------
    curves
        Each feature's share of a row's lift over the original's.
    lift
        Of every ledger entry.
    low, high
        The lifts between which a row is expected to be valid.
    error
        How far the last forecasts were off, per unit of change.
    """

    def __init__(self, ledger: Ledger, knots: list[Floats]) -> None:
        self._ledger = ledger
        self.curves = Curves(ledger.question.space, knots)
        self.lift: Floats = np.zeros(1)
        self.low, self.high, self.error = 0.0, np.inf, 0.0
        self._expected = ledger.X[:0], Forecast(np.empty(0), np.empty(0))

    def offsets(self, entries: Ints) -> Floats:
        """What the curves miss of each entry's lift. Its children are taken to inherit that."""
        distinct, back = np.unique(entries, return_inverse=True)
        shares = self.curves.of(self._ledger.X[distinct], self._ledger.changed[distinct])
        return np.asarray(self.lift[distinct] - shares.sum(axis=1))[back]

    def forecast(self, children: Children) -> Forecast:
        question, X = self._ledger.question, children.X
        parents = self._ledger.X[children.parents]
        cells = np.flatnonzero((parents != X) & ~(np.isnan(parents) & np.isnan(X)))
        rows, features = np.divmod(cells, X.shape[1])
        new, old = X.ravel()[cells], parents.ravel()[cells]
        rise = self.curves.at(features, new) - self.curves.at(features, old)
        moved = np.fmin(abs(new - old) / question.layout.mad[features], 1)
        return Forecast(
            self.lift[children.parents] + np.bincount(rows, rise, len(X)),
            np.sqrt(np.bincount(rows, moved, len(X)) + 1e-9),
        )

    def chance(self, forecast: Forecast) -> Floats:
        """How likely each row is valid."""
        spread = 0.6 * self.error * forecast.novelty + 1e-300
        with np.errstate(over="ignore"):
            over_low, over_high = ((forecast.lift - end) / spread for end in (self.low, self.high))
        return np.asarray(expit(over_low) - expit(over_high))

    def expect(self, children: Children, forecast: Forecast) -> None:
        """Keep a forecast, so that the next `refit` sees how far off it was."""
        self._expected = children.X, forecast

    def _score_forecast(self) -> None:
        X, forecast = self._expected
        entries = self._ledger.find(X)
        if (entries > 0).any():
            errors = abs(self.lift[entries] - forecast.lift) / forecast.novelty
            self.error = float(errors[entries > 0].mean())
        self.error = self.error or 0.1 * float(self.lift.std())

    def refit(self) -> None:
        """Ridge regression that starts from, and is pulled towards, the last curves."""
        self._measure_lift()
        self._score_forecast()
        ledger, curves = self._ledger, self.curves
        entries = np.arange(max(1, len(ledger) - _MOST_ROWS_FITTED), len(ledger))
        if not len(entries):
            return
        basis = curves.basis(ledger.X[entries], ledger.changed[entries])
        # The more changes a row has, the less it says of each.
        transposed, weight = basis.T, 1 / ledger.n_changed[entries]
        residual = self.lift[entries] - self.lift[0] - basis @ curves.heights
        ridge = _RIDGE if curves.heights.any() else 1e-6
        shape = (len(curves.heights),) * 2
        normal = LinearOperator(
            shape, lambda h: transposed @ (weight * (basis @ h)) + ridge * h, dtype=float
        )
        diagonal = transposed.power(2) @ weight + ridge
        jacobi = LinearOperator(shape, lambda h: h / diagonal, dtype=float)
        step, _ = cg(normal, transposed @ (weight * residual), maxiter=_SOLVER_STEPS, M=jacobi)
        curves.heights += step

    def _measure_lift(self) -> None:
        ledger = self._ledger
        signal, band = ledger.reading.signal, np.array(ledger.question.judge.band)
        known = np.isfinite(ledger.reading.gap)
        if ledger.question.target.kind == "label":  # `predict` may have a threshold of its own
            missed = signal[known & (ledger.reading.gap > 0)].max(initial=0)
            band[0] = min(max(0.5, missed), signal[ledger.valid].min(initial=1))
        seen = signal[known]
        if ((seen >= 0) & (seen <= 1)).all() and (seen % 1).any():
            signal = logit(signal.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))
            inner = logit(band.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))
            band = np.where([band[0] <= 0, band[1] >= 1], [-np.inf, np.inf], inner)
        if signal[0] > band[1] or band[0] == -np.inf:
            signal, band = -signal, -band[::-1]
        self.lift = np.where(known, signal, signal[known].min() if known.any() else 0.0)
        self.low = float(band[0] if np.isfinite(band[0]) else self.lift.min())
        self.high = float(band[1])
