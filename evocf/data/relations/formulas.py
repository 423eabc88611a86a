"""Finds numbers that are a sum or a product of others, exactly or nearly.

Correlations propose a few members for each number, and a robust regression decides.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from evocf.arrays import Bools, Floats, Ints
from evocf.data.relations.kinds import Formula, is_plain
from evocf.data.relations.sample import Finding, Sample, standardised

_PROPOSED = 6  # members for a number; the fit then drops those that add little
_CLOSEST = 30  # the most correlated columns, for a second look
_MOST_INEXACT = 4  # members beside the number itself; with more, a loose fit is no formula
_LONGEST_SUM = 60
_MOST_FITS = 200  # bounds the time on a wide table of correlated columns
_LEAST_EXPLAINED = 0.8  # of the variance, with the errors of the data still in
_FITTED_SHARE, _REFITS = 0.95, 3
_LEAST_GAIN = 1.5  # without a member, the squared residuals must grow by this factor
_TAIL = 0.01  # of the records at each end, which may be errors
_WIDEST = 0.25  # the band, as a share of the span of the number itself
_TIGHT = 0.01  # likewise, where only rounding keeps a formula from being exact
_ROUNDING_REACH = 3  # in a product, rounding takes a small value far further than the others
_SPARE = 0.1  # of the band, added at each end for new records
_ROUNDING_COST = 1.25  # round weights may widen the band by this factor
_MOST_WEIGHT = 3  # in a loose formula; a larger one is near a whole number by chance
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
        formula = fit.finding.relation
        looseness = fit.looseness if is_plain(formula) else _ROUNDING_COST * fit.looseness + _EXACT
        return fit.looseness > _TIGHT, len(formula.features), looseness

    taken: list[_Fit] = []
    basis = np.empty((0, len(fits[0].slope) if fits else 0))
    for fit in sorted(fits, key=precedence):
        new = fit.slope - basis.T @ (basis @ fit.slope)
        if (size := np.linalg.norm(new)) > _LEAST_NEW * np.linalg.norm(fit.slope):
            taken.append(fit)
            basis = np.vstack([basis, new / size])
    return taken


def _short_proposals(sample: Sample) -> list[_Terms]:
    """For each number: a sum, a product, and the logarithm of another. The likeliest first."""
    numbers, values = sample.numbers, sample.X[:, sample.numbers]
    has_log = ((values < 0).mean(axis=0) < _TAIL) & ((values > 0).sum(axis=0) >= _FEWEST_RECORDS)
    positive = numbers[has_log & (sample.n_values[numbers] > 2)]
    plain = _Terms(numbers, np.zeros(len(numbers), bool))
    logs = _Terms(positive, np.ones(len(positive), bool))
    proposals = [*_explained(sample, plain), *_explained(sample, logs)]
    if len(positive):
        squares = _correlations(values, logs.of(sample.X)) ** 2 * (numbers[:, None] != positive)
        for number, line in zip(numbers, squares, strict=True):
            pair = _Terms(np.array([number, positive[line.argmax()]]), np.array([False, True]))
            proposals.append((1 - line.max(), pair))
    best = sorted(proposals, key=lambda each: each[0])[:_MOST_FITS]
    return [terms for left, terms in best if left < 1 - _LEAST_EXPLAINED]


def _explained(sample: Sample, pool: _Terms) -> Iterator[tuple[float, _Terms]]:
    """Each term with those that explain it best, and the share of its variance that they leave."""
    columns, second_looks = pool.of(sample.X), _MOST_FITS
    correlations = _correlations(columns, columns)
    for target in range(len(pool.features)):
        left, members = _forward_selection(correlations, target)
        yield left, pool.at(members)
        # Correlations over different records disagree, so a number with gaps gets a second look.
        known = np.isfinite(columns[:, target])
        if left < 1 - _LEAST_EXPLAINED and second_looks and not known.all():
            closest = np.argsort(-abs(correlations[target]))[:_CLOSEST]
            closest, second_looks = np.append(target, closest[closest != target]), second_looks - 1
            part = columns[np.ix_(known, closest)]
            left, members = _forward_selection(_correlations(part, part), 0)
            yield left, pool.at(closest[members])


def _correlations(first: Floats, second: Floats) -> Floats:
    """Of each pair of their columns, over the records that have both."""
    (A, in_a), (B, in_b) = _scores(first), _scores(second)
    if in_a.all() and in_b.all():
        return np.asarray(A.T @ B / len(A))
    counts = (in_a.T @ in_b).clip(min=1)
    mean_a, mean_b = A.T @ in_b / counts, in_a.T @ B / counts
    variances = ((A**2).T @ in_b / counts - mean_a**2) * (in_a.T @ B**2 / counts - mean_b**2)
    correlations = (A.T @ B / counts - mean_a * mean_b) / np.sqrt(variances.clip(min=_EXACT))
    return np.asarray(correlations * (counts >= _FEWEST_RECORDS))


def _scores(columns: Floats) -> tuple[Floats, Floats]:
    """Standard scores with their extremes cut back and 0 for a gap, and 1 where there is none."""
    known = np.isfinite(columns)
    columns, last = np.where(known, columns, np.nan), (known.sum(axis=0) - 1).clip(min=0)
    tail = (_TAIL / 2 * last).astype(int)
    low, high = np.take_along_axis(np.sort(columns, axis=0), np.array([tail, last - tail]), axis=0)
    scores = np.nan_to_num(standardised(columns.clip(low, high)))
    return scores.astype(np.float32), known.astype(np.float32)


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
        if T.shape[1] < 2:
            return None
        members = list(range(T.shape[1] - 1))  # the last was proposed as the least useful
        if len(T) >= _FEWEST_RECORDS + 2 * T.shape[1]:
            weights, members = _regression(T)
        if len(members) == T.shape[1]:
            break
        terms = terms.at(members)  # fewer members leave more records without a gap
    if terms.logged.any() and _has_lone_zeros(sample, terms, weights):
        return None
    dust = _EXACT * float(abs(weights) @ _usual_sizes(T))
    width, span = _width(T @ weights), _width(T[:, 0])
    is_whole = _width(T @ np.rint(weights)) <= _ROUNDING_COST * width + dust
    is_simple = width <= _TIGHT * span or abs(weights).max() < _MOST_WEIGHT + 0.5
    if is_whole and is_simple and np.rint(weights).all():
        weights = np.rint(weights)
    is_exact = width <= dust + _grid_slack(sample, terms, weights) and span > 0
    is_long_sum = (abs(weights) == 1).all() and not terms.logged.any()
    is_short = len(weights) <= 1 + _MOST_INEXACT and sample.layout.numeric[terms.features].all()
    if not (is_exact or is_long_sum or is_short):
        return None

    # A millionth of a large amount is whole cents, by which an exact sum must not be off.
    fine = sample.under_a_step(terms.features)
    if not terms.logged.any() and _width(T @ weights) <= fine:
        dust = min(dust, fine)
    low, high, risk = _band(T @ weights, dust, _ROUNDING_REACH if width <= _TIGHT * span else 1)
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


def _usual_sizes(T: Floats) -> Floats:
    """Of each column's values but its zeros."""
    return np.array([np.median(abs(column[column != 0])) if column.any() else 1 for column in T.T])


def _regression(T: Floats) -> tuple[Floats, list[int]]:
    """Weights that make the sum nearly constant, the first being 1, and the members that count."""
    ends = np.quantile(T, [_TAIL, 1 - _TAIL], axis=0)
    reach = ends[1] - ends[0]
    fitted = ((ends[0] - reach <= T) & (ends[1] + reach >= T) | (reach == 0)).all(axis=1)
    spans = np.ptp(T, axis=0)
    scale = np.select([reach > 0, spans > 0], [reach, spans], 1)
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


def _band(sums: Floats, dust: float, reach: float) -> tuple[float, float, float]:
    """The ends between which all `sums` but the errors lie, and the `risk` of those ends.

    An error lies more than `reach` times the width of the core from its middle.
    """
    low, high = _core(sums)
    near = sums[abs(sums - (low + high) / 2) <= reach * (high - low) + dust]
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
