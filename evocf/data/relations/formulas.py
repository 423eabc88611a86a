"""Finds numbers that are a sum or a product of others, exactly or nearly.

Correlations propose a few members for each number, and a robust regression decides.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from evocf.arrays import Bools, Floats, Ints
from evocf.data.relations.kinds import Formula
from evocf.data.relations.sample import Finding, Sample, standardised

_PROPOSED = 6  # members for a number; the fit then drops those that add little
_CLOSEST = 30  # the most correlated columns, for a second look
_MOST_INEXACT = 4  # members beside the number itself; with more, a loose fit is no formula
_LONGEST_SUM = 60
_MOST_FITS = 300  # bounds the time on a wide table of correlated columns
_LEAST_EXPLAINED = 0.8  # of the variance, with the errors of the data still in
_FITTED_SHARE, _REFITS = 0.95, 3
_LEAST_GAIN = 1.5  # without a member, the squared residuals must grow by this factor
_TAIL = 0.01  # of the records at each end, which may be errors
_WIDEST = 0.25  # the band, as a share of the span of the number itself
_TIGHT = 0.01  # likewise, where only rounding keeps a formula from being exact
_SPARE = 0.1  # of the band, added at each end for new records
_ROUNDING_COST = 1.25  # round weights may widen the band by this factor
_LEAST_BY_CHANCE = 0.1  # of the records
_LEAST_NEW = 0.25  # the sine of a formula's angle to those already taken
_EXACT = 1e-6  # of a number's size: the precision of a float32, after a few sums
_FEWEST_RECORDS = 25


class _Terms(NamedTuple):
    """The members of a formula to try. The first is the number that the others should give."""

    features: Ints
    logged: Bools

    def of(self, X: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(self.logged, np.log(X[:, self.features]), X[:, self.features])

    def at(self, places: Ints | list[int]) -> "_Terms":
        return _Terms(self.features[places], self.logged[places])


class _Fit(NamedTuple):
    finding: Finding
    looseness: float  # the band over the span of the number itself
    slope: Floats  # of the sum, per standard deviation of every feature


def find_formulas(sample: Sample) -> list[Finding]:
    """The exact and the short ones first. None follows from those before it."""
    fits = [_fit(sample, terms) for terms in _short_proposals(sample)]
    taken = _independent([fit for fit in fits if fit])
    # With one member of each formula set aside, what is still redundant is in a long sum.
    explained = [fit.finding.relation.features[0] for fit in taken if fit.looseness <= _TIGHT]
    rest = np.setdiff1d(np.union1d(sample.numbers, sample.flags), explained)
    fits = [_fit(sample, terms) for terms in _long_proposals(sample, rest)]
    return [fit.finding for fit in _independent([*taken, *(fit for fit in fits if fit)])]


def _independent(fits: list[_Fit]) -> list[_Fit]:
    def precedence(fit: _Fit) -> tuple[bool, int, float]:
        return fit.looseness > _TIGHT, len(fit.finding.relation.features), fit.looseness

    taken: list[_Fit] = []
    basis = np.empty((0, len(fits[0].slope) if fits else 0))
    for fit in sorted(fits, key=precedence):
        new = fit.slope - basis.T @ (basis @ fit.slope)
        if (size := np.linalg.norm(new)) > _LEAST_NEW * np.linalg.norm(fit.slope):
            taken.append(fit)
            basis = np.vstack([basis, new / size])
    return taken


def _short_proposals(sample: Sample) -> list[_Terms]:
    """For each number: a sum, a product, and the logarithm of another."""
    numbers = sample.numbers
    values = sample.X[:, numbers]
    has_log = ((values < 0).mean(axis=0) < _TAIL) & ((values > 0).sum(axis=0) >= _FEWEST_RECORDS)
    positive = numbers[has_log & (sample.n_values[numbers] > 2)]
    terms = _Terms(
        np.append(numbers, positive), np.arange(len(numbers) + len(positive)) >= len(numbers)
    )
    correlations = _correlations(terms.of(sample.X))
    plain, logs = np.flatnonzero(~terms.logged), np.flatnonzero(terms.logged)
    proposals = []
    for pool in (plain, logs):
        within = correlations[np.ix_(pool, pool)]
        for target in range(len(pool)):
            unexplained, members = _forward_selection(within, target)
            proposals.append((unexplained, pool[members]))
    for target in plain.tolist() if len(logs) else ():
        squares = correlations[target, logs] ** 2 * (terms.features[logs] != numbers[target])
        proposals.append((1 - squares.max(), np.array([target, logs[squares.argmax()]])))
    best = sorted(proposals, key=lambda each: each[0])[:_MOST_FITS]
    promising = [members for left, members in best if left < 1 - _LEAST_EXPLAINED]
    for target in dict.fromkeys(members[0] for members in promising):
        pool = np.setdiff1d(logs if terms.logged[target] else plain, target)
        pool = np.append(target, pool[np.argsort(-abs(correlations[target, pool]))[:_CLOSEST]])
        columns = terms.at(pool).of(sample.X)
        # Correlations over different records disagree, so a number with gaps gets a second look.
        if not (known := np.isfinite(columns[:, 0])).all() and known.sum() >= _FEWEST_RECORDS:
            promising.append(pool[_forward_selection(_correlations(columns[known]), 0)[1]])
    return [terms.at(members) for members in promising]


def _correlations(columns: Floats) -> Floats:
    """Each pair's, over the records that have both. Extreme values are cut back first."""
    table = pd.DataFrame(np.where(np.isfinite(columns), columns, np.nan))
    low, high = table.quantile([_TAIL / 2, 1 - _TAIL / 2]).to_numpy()
    Z = standardised(table.to_numpy().clip(low, high)).astype(np.float32)
    known, Z = (~np.isnan(Z)).astype(np.float32), np.nan_to_num(Z)
    products = Z.T @ Z
    if known.all():
        return np.asarray(products / len(Z))
    counts = (known.T @ known).clip(min=1)
    means = Z.T @ known / counts
    spreads = np.sqrt(((Z**2).T @ known / counts - means**2).clip(min=_EXACT))
    correlations = (products / counts - means * means.T) / spreads / spreads.T
    return np.asarray(correlations * (counts >= _FEWEST_RECORDS))


def _forward_selection(correlations: Floats, target: int) -> tuple[float, list[int]]:
    """The share of its variance that is left, and `target` with the columns that explain it."""
    members, factors = [target], np.empty((0, len(correlations)))
    shared, own = correlations[target].astype(float), correlations.diagonal().astype(float)
    left = 1.0
    for _ in range(_PROPOSED):
        gains = np.where(own > _EXACT * 100, shared**2 / own.clip(min=_EXACT), 0)
        gains[members] = 0
        best = int(gains.argmax())
        if gains[best] < max(0.05 * left, _EXACT):
            break
        # One step of a Cholesky factorisation takes the new member out of every column.
        factor = (correlations[best] - factors[:, best] @ factors) / np.sqrt(own[best])
        shared, own = shared - factor * factor[target], own - factor**2
        members, factors, left = [*members, best], np.vstack([factors, factor]), left - gains[best]
    return left, members


def _long_proposals(sample: Sample, features: Ints) -> Iterator[_Terms]:
    """A regression on all other columns at once, for sums in which no few members stand out."""
    if not 2 <= len(features) <= len(sample) / 2:
        return
    Z = np.nan_to_num(standardised(sample.X[:, features]))
    precision = np.linalg.inv(Z.T @ Z / len(Z) + _EXACT * np.eye(len(features)))
    unexplained = 1 / precision.diagonal()
    for target in np.argsort(unexplained, kind="stable")[: _MOST_FITS // 5]:
        weights = abs(precision[target]) * unexplained[target]
        members = np.flatnonzero(weights > max(0.005, 3 * np.sqrt(unexplained[target] / len(Z))))
        if unexplained[target] < 1 - _LEAST_EXPLAINED and len(members) <= _LONGEST_SUM:
            members = np.append(target, members[members != target])
            yield _Terms(features[members], np.zeros(len(members), bool))


def _fit(sample: Sample, terms: _Terms) -> _Fit | None:
    """None unless the residuals lie in a narrow band."""
    for _ in range(len(terms.features)):
        T = terms.of(sample.X)
        T = T[np.isfinite(T).all(axis=1)]
        if T.shape[1] < 2 or len(T) < _FEWEST_RECORDS + 2 * T.shape[1]:
            return None
        weights, members = _regression(T)
        if len(members) == T.shape[1]:
            break
        terms = terms.at(members)  # fewer members leave more records without a gap
    if terms.logged.any() and _has_lone_zeros(sample, terms, weights):
        return None
    dust = _EXACT * float(abs(weights) @ np.median(abs(T), axis=0))
    width, span = _width(T @ weights), _width(T[:, 0])
    is_whole = _width(T @ np.rint(weights)) <= _ROUNDING_COST * width + dust
    if is_whole and np.rint(weights).all():
        weights = np.rint(weights)
    is_exact = width <= dust + _grid_slack(sample, terms, weights) and span > 0
    is_long_sum = (abs(weights) == 1).all() and not terms.logged.any()
    is_short = len(weights) <= 1 + _MOST_INEXACT and sample.layout.numeric[terms.features].all()
    if not (is_exact or is_long_sum or is_short):
        return None

    low, high, risk = _band(T @ weights, dust)
    slack = dust + _grid_slack(sample, terms, weights)
    shuffled = T @ weights + np.roll(T[:, 0], 1) - T[:, 0]
    by_chance = ((shuffled < low - slack) | (shuffled > high + slack)).sum()
    if high - low >= _WIDEST * span or by_chance < max(
        sample.convincing, _LEAST_BY_CHANCE * len(T)
    ):
        return None
    features, logged = tuple(terms.features.tolist()), tuple(terms.logged.tolist())
    formula = Formula(features, tuple(weights.tolist()), logged, low - slack, high + slack)
    slope = np.zeros(sample.X.shape[1])
    slope[terms.features] = weights * T.std(axis=0)
    return _Fit(Finding(formula, by_chance, risk), width / span, slope)


def _has_lone_zeros(sample: Sample, terms: _Terms, weights: Floats) -> bool:
    """Whether one side of a product is often 0 while the other is not."""
    with np.errstate(invalid="ignore"):
        return bool(np.isinf((terms.of(sample.X) * weights).sum(axis=1)).mean() > _TAIL)


def _regression(T: Floats) -> tuple[Floats, list[int]]:
    """Weights that make the sum nearly constant, the first being 1, and the members that count."""
    ends = np.quantile(T, [_TAIL, 1 - _TAIL], axis=0)
    reach = ends[1] - ends[0]
    fitted = ((ends[0] - reach <= T) & (ends[1] + reach >= T) | (reach == 0)).all(axis=1)
    scale = np.where(reach > 0, reach, np.ptp(T, axis=0).clip(min=1e-300))
    Z, members = (T - ends[0]) / scale, list(range(T.shape[1]))
    for _ in range(_REFITS):
        covariance = np.cov(Z[fitted].T) + _EXACT**2 * np.eye(len(members))
        residuals = Z @ np.linalg.inv(covariance)[0]
        off = abs(residuals - np.median(residuals))
        fitted = off <= np.quantile(off, _FITTED_SHARE)
    for _ in range(len(members)):
        precision = np.linalg.inv(covariance[np.ix_(members, members)])
        # Without a member, the squared residuals grow by 1 / (1 − its partial correlation²).
        partial = precision[0] ** 2 / precision[0, 0] / precision.diagonal()
        if partial[weakest := int(partial.argmin())] > 1 - 1 / _LEAST_GAIN:
            break
        del members[weakest]
    weights = precision[0] / scale[members]
    return weights / weights[0], members


def _width(values: Floats) -> float:
    low, high = _core(values)
    return high - low


def _core(values: Floats) -> tuple[float, float]:
    """The range without its tails."""
    ordered, tail = np.sort(values), int(np.ceil(_TAIL * len(values)))
    return float(ordered[tail]), float(ordered[-1 - tail])


def _band(sums: Floats, dust: float) -> tuple[float, float, float]:
    """The ends between which all `sums` but the errors lie, and the `risk` of those ends."""
    low, high = _core(sums)
    near = sums[abs(sums - (low + high) / 2) <= high - low + dust]
    ends, risk = np.quantile(near, [0.001, 0.999], method="nearest"), 0.0
    spare = _SPARE * (ends[1] - ends[0])
    for side, outwards in enumerate((-1, 1)):
        # Where many records lie on an end, it is a law, and new records will keep it too.
        if (abs(sums - ends[side]) <= dust).sum() < max(5, _TAIL * len(sums)):
            ends[side] += outwards * spare
            risk += 0.5
    return float(ends[0]), float(ends[1]), risk


def _grid_slack(sample: Sample, terms: _Terms, weights: Floats) -> float:
    """Half a step of a member that has more decimals than new values get, so that it can follow."""
    features, slack = list(sample.layout.features.values()), 0.0
    for j, logged, weight in zip(*terms, weights, strict=True):
        step = 10.0 ** -getattr(features[j], "decimals", 0)
        values = sample.X[:, j][sample.X[:, j] > (0 if logged else -np.inf)]
        if (abs(values / step - np.rint(values / step)) > 0.1).mean() > _TAIL:
            size = np.quantile(values, _TAIL) if logged else 1
            slack = max(slack, abs(weight) * step / size / 2)
    return slack
