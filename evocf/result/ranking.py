"""Picks the best few of many valid rows."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from evocf import checks
from evocf.arrays import Floats, Ints
from evocf.problem.archive import minimal
from evocf.problem.objectives import OBJECTIVES, distance_unit, effort, rounded
from evocf.result.data import Encoded, Names, ResultData, breaks, is_a_selection, own_objectives
from evocf.result.frontier import axes_of, frontier_of, spread_out, worthwhile
from evocf.spec.target import is_open

Ranking = str | Mapping[str, float] | None

N_PICKS = 3
# Whether a row's changes are needed, in the order in which rows are picked.
ALL_NEEDED, SOME_NEEDLESS, UNCHECKED = range(3)
IMPOSSIBLE = 3  # added for a row that breaks a relation, so that it comes after all others


def efforts(result: ResultData, encoded: Encoded) -> Floats:
    distance, n_changed, implausibility = result.objectives[list(OBJECTIVES[1:])].to_numpy(float).T
    unit = distance_unit(encoded.layout, result.distance)
    return rounded(effort(distance, n_changed, implausibility, unit, len(encoded.names)))


def needed_by_row(result: ResultData, encoded: Encoded) -> list[Names | None]:
    """Each counterfactual's needed features, or None if unknown. A lone change is needed."""
    return [
        result.needed.get(index, features if len(features) == 1 else None)
        for index, features in zip(encoded.rows.index, encoded.changed_features(), strict=True)
    ]


def need_ranks(result: ResultData, encoded: Encoded) -> Ints:
    """Per counterfactual: `ALL_NEEDED`, `SOME_NEEDLESS` or `UNCHECKED`, plus `IMPOSSIBLE`."""

    def rank(needed: Names | None, n_changed: int) -> int:
        if needed is None:
            return UNCHECKED
        return SOME_NEEDLESS if len(needed) < n_changed else ALL_NEEDED

    counts = encoded.changed.sum(axis=1)
    ranks = np.array(list(map(rank, needed_by_row(result, encoded), counts)), np.intp)
    return ranks + IMPOSSIBLE * np.array(list(map(any, breaks(result))), np.intp)


def strategy_leaders(result: ResultData, encoded: Encoded) -> Ints:
    """The position of each strategy's nearest row, least effort first."""
    nearest_first = np.argsort(result.counterfactuals.index, kind="stable")
    _, first = np.unique(encoded.changed[nearest_first], axis=0, return_index=True)
    leaders = nearest_first[np.sort(first)]
    return leaders[np.argsort(efforts(result, encoded)[leaders], kind="stable")]


def minimal_leaders(result: ResultData, encoded: Encoded) -> Ints:
    """The `strategy_leaders` of which no other is a part."""
    leaders = strategy_leaders(result, encoded)
    return leaders[minimal(encoded.changed[leaders])] if len(leaders) else leaders


def needed_by_strategy(result: ResultData, encoded: Encoded) -> dict[Names, Names | None]:
    """The needed features of each strategy's nearest row. Picks know those of the whole result."""
    if result.picked_from:
        return dict(result.picked_from)
    features, needed = encoded.changed_features(), needed_by_row(result, encoded)
    return {features[row]: needed[row] for row in strategy_leaders(result, encoded)}


def unchecked(result: ResultData, needed: list[Names | None]) -> list[bool]:
    """Which of `needed` were sought and are unknown. For an open target, none is sought."""
    return [features is None and not is_open(result.target) for features in needed]


class Reliance(NamedTuple):
    """The sets of `features` that strategies rely on, and the `verb` that says how."""

    verb: str
    features: set[Names]


def reliance(result: ResultData, encoded: Encoded) -> Reliance:
    """Each strategy's needed features or, for an open target, the strategies along its frontier."""
    changed = encoded.changed_features()
    if is_open(result.target):
        steps = frontier_of(result, *axes_of(result)).steps
        return Reliance("change", {changed[step] for step in steps})
    # Strategies that differ only in changes that are not needed count once.
    needed = needed_by_strategy(result, encoded)
    return Reliance(
        "need", {needed_here for features in changed if (needed_here := needed.get(features))}
    )


def counts_strategies(result: ResultData) -> bool:
    """Whether views tell of minimal strategies. In a selection or along a curve, they do not."""
    return result.status == "found" and not (is_a_selection(result) or is_open(result.target))


def picks_follow_the_frontier(result: ResultData) -> bool:
    return bool(result.frontier_axes) or is_open(result.target)


def pick_positions(result: ResultData) -> Ints:
    """The rows that views show first, unless `best` chose them.

    Effort leaves the user's own objectives out, so the best row on each of those is added.
    """
    if picks_follow_the_frontier(result):
        frontier = worthwhile(result, frontier_of(result, *axes_of(result)))
        return np.array(frontier.ends_and_knee, np.intp)
    picks = _different_strategies(result, N_PICKS).tolist()
    for name in own_objectives(result):
        values = result.objectives[name].to_numpy()
        if picks and values[picks].min() > values.min():
            picks += best_positions(result, 1, name).tolist()
    return np.array(picks, np.intp)


def best_positions(result: ResultData, k: int, by: Ranking) -> Ints:
    checks.whole("k", k, 1)
    if by is None and is_open(result.target):
        frontier = worthwhile(result, frontier_of(result, *axes_of(result)))
        return np.array(spread_out(result, frontier, k), np.intp)
    if by is None:
        return _different_strategies(result, k)
    weights = {by: 1.0} if isinstance(by, str) else by
    checks.instance("by", weights, Mapping, "an objective's name or a dict of weights")
    for name, weight in weights.items():
        if name not in (known := (*OBJECTIVES, *own_objectives(result))):
            raise checks.unknown("by", name, "an objective", known)
        if checks.at_least(f"by[{name!r}]", weight, 0) and result.objectives[name].isna().any():
            raise ValueError(f"Cannot rank by {name}: it is unavailable without data.")
    if not any(weights.values()):
        raise ValueError("by needs a weight above 0.")
    score = np.zeros(len(result.objectives))
    for name, weight in weights.items():
        values = result.objectives[name].to_numpy(float)
        if len(values) and np.ptp(values) > 0:
            score += weight * (values - values.min()) / np.ptp(values)
    return np.lexsort((efforts(result, Encoded(result)), score))[:k]


def _different_strategies(result: ResultData, k: int) -> Ints:
    encoded = Encoded(result)
    ranks, changed = need_ranks(result, encoded), encoded.changed
    # What every row changes, as a constraint may demand, does not tell strategies apart.
    distinctive = changed & ~changed.all(axis=0)
    left, picks = strategy_leaders(result, encoded), list[int]()
    while len(left) and len(picks) < k:
        overlaps = (distinctive[left] & distinctive[picks].any(axis=0)).any(axis=1)
        picks.append(left[np.lexsort((overlaps, ranks[left]))[0]])
        only_adds = changed[left][:, changed[picks[-1]]].all(axis=1)
        left = left[~only_adds]
    return np.array(picks, np.intp)
