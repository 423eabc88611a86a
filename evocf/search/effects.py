"""An additive sketch of the model around the row. It suggests candidates and never judges them."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit, logit

from evocf.arrays import Bools, Floats, Ints
from evocf.search.ledger import Ledger

_RIDGE = 0.05
_SOLVER_STEPS = 12
_MOST_ROWS_FITTED = 4000
_LEAST_PROBABILITY = 1e-6


class Effects:
    """One piecewise-linear curve per feature, refitted to the ledger every generation.

    The curves are in *lift*: the model's signal, as log-odds if it is a probability, signed so
    that more is nearer the target.

    Attributes
    ----------
    features, values, heights
        The knots of all curves. A curve is 0 at the row's own value.
    lift
        Of every ledger entry.
    low, high
        The lifts between which a row is expected to be valid.
    error
        How far the last forecasts were off, per unit of change.
    """

    def __init__(self, ledger: Ledger, knots: list[Floats]) -> None:
        self._ledger, self._space = ledger, ledger.question.space
        origin = self._space.origin
        knots = [
            np.unique([*k, x][: len(k) + (x == x)]) for k, x in zip(knots, origin, strict=True)
        ]
        self.features: Ints = np.repeat(np.arange(len(knots)), list(map(len, knots)))
        self.values: Floats = np.concatenate(knots)
        self.heights: Floats = np.zeros(len(self.values))
        self._start = np.fmin(self._space.low, origin)
        self._extent = 2 * (np.fmax(self._space.high, origin) - self._start + self._space.step)
        self._places = self._place(self.features, self.values)
        self._free = self.values != origin[self.features]
        self.lift: Floats = np.zeros(1)
        self.low, self.high, self.error = 0.0, np.inf, 0.0

    def of(self, X: Floats, changed: Bools) -> Floats:
        """Each feature's share of each row's lift over the original's."""
        rows, features = np.nonzero(changed)
        shares = np.zeros(X.shape)
        places = self._place(features, X[rows, features])
        shares[rows, features] = np.interp(places, self._places, self.heights)
        return shares

    def offsets(self, entries: Ints) -> Floats:
        """What the curves miss of each entry's lift. Its children are taken to inherit that."""
        distinct, back = np.unique(entries, return_inverse=True)
        shares = self.of(self._ledger.X[distinct], self._ledger.changed[distinct])
        return np.asarray(self.lift[distinct] - shares.sum(axis=1))[back]

    def chance(self, forecast: Floats, novelty: Floats) -> Floats:
        """How likely a row is valid, given its forecast lift and its difference from its parent."""
        spread = 0.6 * self.error * novelty + 1e-300
        with np.errstate(over="ignore"):
            above_low, above_high = (forecast - self.low) / spread, (forecast - self.high) / spread
        return np.asarray(expit(above_low) - expit(above_high))

    def score_forecasts(self, entries: Ints, forecast: Floats, novelty: Floats) -> None:
        if len(entries):
            self.error = float(np.mean(abs(self.lift[entries] - forecast) / novelty))

    def refit(self) -> None:
        """Weighted ridge regression that starts from, and is pulled towards, the last curves."""
        self._measure_lift()
        ledger = self._ledger
        entries = np.arange(max(1, len(ledger) - _MOST_ROWS_FITTED), len(ledger))
        if not len(entries):
            return
        basis = self._basis(ledger.X[entries], ledger.changed[entries])
        transposed, weight = basis.T.tocsr(), 1 / ledger.n_changed[entries]
        residual = self.lift[entries] - self.lift[0] - basis @ self.heights
        ridge = _RIDGE if self.heights.any() else 1e-6
        shape = (len(self.heights),) * 2
        normal = LinearOperator(
            shape, lambda h: transposed @ (weight * (basis @ h)) + ridge * h, dtype=float
        )
        jacobi = sparse.diags_array(1 / (transposed.power(2) @ weight + ridge))
        self.heights += cg(
            normal, transposed @ (weight * residual), maxiter=_SOLVER_STEPS, M=jacobi
        )[0]
        self.error = self.error or 0.1 * float(self.lift.std())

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

    def _basis(self, X: Floats, changed: Bools) -> sparse.csr_array:
        rows, features = np.nonzero(changed)
        knots = np.arange(len(self._places))
        position = np.interp(self._place(features, X[rows, features]), self._places, knots)
        left = position.astype(np.intp)
        columns = np.column_stack([left, np.minimum(left + 1, knots[-1])]).ravel()
        shares = np.column_stack([1 - (position - left), position - left]).ravel()
        starts = 2 * np.append(0, np.cumsum(changed.sum(axis=1)))
        return sparse.csr_array(
            (shares * self._free[columns], columns, starts), (len(X), len(knots))
        )

    def _place(self, features: Ints, values: Floats) -> Floats:
        """Lays all curves end to end on one axis, so that one interpolation serves them all."""
        within = (values - self._start[features]) / self._extent[features]
        return np.asarray(features + within.clip(0, 0.5))
