"""Picks the best few of many valid rows."""

from collections.abc import Mapping

import numpy as np

from evocf.answer.findings import Encoded, Findings, Names, own_objectives
from evocf.arrays import Floats, Ints
from evocf.question import checks
from evocf.question.metric import distance_unit
from evocf.search.objectives import OBJECTIVES, effort, rounded

Ranking = str | Mapping[str, float] | None


def efforts(findings: Findings, encoded: Encoded) -> Floats:
    distance, n_changed, implausibility = (
        findings.objectives[list(OBJECTIVES[1:])].to_numpy(float).T
    )
    unit = distance_unit(encoded.layout, findings.distance)
    return rounded(effort(distance, n_changed, implausibility, unit, len(encoded.names)))


def needed_by_row(findings: Findings, encoded: Encoded) -> list[Names | None]:
    """Each counterfactual's needed features, or None if unknown. A lone change is needed."""
    return [
        findings.needed.get(index, features if len(features) == 1 else None)
        for index, features in zip(encoded.rows.index, encoded.changed_features(), strict=True)
    ]


def doubts(findings: Findings, encoded: Encoded) -> Ints:
    """0 where every change is needed, 1 where one is not, and 2 where that is unknown."""
    rows = zip(needed_by_row(findings, encoded), encoded.changed.sum(axis=1), strict=True)
    return np.array([2 if needed is None else len(needed) < n for needed, n in rows], np.intp)


def strategy_leaders(findings: Findings, encoded: Encoded) -> Ints:
    """The position of each strategy's nearest row, least effort first."""
    nearest_first = np.argsort(findings.counterfactuals.index, kind="stable")
    _, first = np.unique(encoded.changed[nearest_first], axis=0, return_index=True)
    leaders = nearest_first[np.sort(first)]
    return leaders[np.argsort(efforts(findings, encoded)[leaders], kind="stable")]


def best_positions(findings: Findings, k: int, by: Ranking) -> Ints:
    checks.whole("k", k, 1)
    if by is None:
        return _different_strategies(findings, k)
    weights = {by: 1.0} if isinstance(by, str) else by
    checks.instance("by", weights, Mapping, "an objective's name or a dict of weights")
    for name, weight in weights.items():
        if name not in (known := (*OBJECTIVES, *own_objectives(findings))):
            raise checks.unknown("by", name, "an objective", known)
        if checks.at_least(f"by[{name!r}]", weight, 0) and findings.objectives[name].isna().any():
            raise ValueError(f"Cannot rank by {name}: it is unavailable without data.")
    if not any(weights.values()):
        raise ValueError("by needs a weight above 0.")
    score = np.zeros(len(findings.objectives))
    for name, weight in weights.items():
        values = findings.objectives[name].to_numpy(float)
        if len(values) and np.ptp(values) > 0:
            score += weight * (values - values.min()) / np.ptp(values)
    return np.lexsort((efforts(findings, Encoded(findings)), score))[:k]


def _different_strategies(findings: Findings, k: int) -> Ints:
    encoded = Encoded(findings)
    doubt = doubts(findings, encoded)
    # What every row changes, as a constraint may demand, does not tell strategies apart.
    telling = encoded.changed & ~encoded.changed.all(axis=0)
    left, picks = strategy_leaders(findings, encoded), list[int]()
    while len(left) and len(picks) < k:
        overlaps = (telling[left] & telling[picks].any(axis=0)).any(axis=1)
        picks.append(left[np.argmin(2 * doubt[left] + overlaps)])
        left = left[~encoded.changed[left][:, encoded.changed[picks[-1]]].all(axis=1)]
    return np.array(picks, np.intp)
