"""Tables that sum up a result: its changes, its strategies and the features they rely on."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from evocf import checks
from evocf.arrays import Bools
from evocf.data import dtypes
from evocf.data.encoding import encode_feature
from evocf.problem.archive import minimal
from evocf.problem.axis import as_read
from evocf.problem.effects import DUST
from evocf.result.data import Encoded, Names, ResultData, followers_of, free_name, is_a_selection
from evocf.result.frontier import better_end, weighs_the_prediction
from evocf.result.ranking import (
    efforts,
    needed_by_row,
    needed_by_strategy,
    reliance,
    strategy_leaders,
)
from evocf.spec.features import Derived, Feature, Numeric, OneHot, levels_of
from evocf.spec.schema import of_kind


class Change(NamedTuple):
    feature: Hashable
    old: Any
    new: Any
    direction: str  # "up", "down", or "to" for a change without an order


def changes_by_row(result: ResultData, encoded: Encoded) -> list[list[Change]]:
    """Those that were made. With causes, these are the actions."""
    return _by_row(result, encoded, encoded.changed)


def effects_by_row(result: ResultData, encoded: Encoded) -> list[list[Change]]:
    return _by_row(result, encoded, encoded.followed)


def consequences_by_row(result: ResultData, encoded: Encoded) -> list[list[Change]]:
    """All that moves without being changed: the effects, and then the derived values."""
    moves = effects_by_row(result, encoded)
    for name, feature in of_kind(result.schema, Derived).items() if moves else ():
        (old,) = cells(name, feature, result.row)
        for own, new in zip(moves, cells(name, feature, encoded.rows), strict=True):
            if direction := _direction(old, new):
                own.append(Change(name, old, new, direction))
    return moves


def _direction(old: Any, new: Any) -> str:
    """Empty for no change, or for the float noise that is left where two changes cancel."""
    if dtypes.is_missing(old) or dtypes.is_missing(new):
        return "" if dtypes.is_missing(old) and dtypes.is_missing(new) else "to"
    if not (checks.is_number(old) and checks.is_number(new)):
        return "" if np.all(old == new) else "to"
    if old == new or (isinstance(new, float) and math.isclose(old, new, rel_tol=DUST)):
        return ""
    return "up" if new > old else "down"


def has_consequences(result: ResultData) -> bool:
    return bool(result.graph or of_kind(result.schema, Derived))


def _by_row(result: ResultData, encoded: Encoded, moved: Bools) -> list[list[Change]]:
    changes: list[list[Change]] = [[] for _ in range(len(encoded.rows))]
    for j in np.flatnonzero(moved.any(axis=0)):
        name, feature = encoded.names[j], encoded.layout.features[encoded.names[j]]
        (old,), new = cells(name, feature, result.row), cells(name, feature, encoded.rows)
        own = encoded.origin[j]
        is_scale = getattr(feature, "ordered", False) and own > -1
        is_yes_or_no = is_scale and isinstance(levels_of(feature)[0], bool)  # it takes no arrow
        ordered = isinstance(feature, Numeric) or (is_scale and not is_yes_or_no)
        ordered = ordered and not np.isnan(own)
        rows = np.flatnonzero(moved[:, j])
        for row, rises in zip(rows.tolist(), (encoded.X[rows, j] > own).tolist(), strict=True):
            direction = ("up" if rises else "down") if ordered else "to"
            changes[row].append(Change(name, old, new[row], direction))
    return changes


def cells(name: Hashable, feature: Feature, rows: pd.DataFrame) -> list[Any]:
    """A feature's values as a person reads them: a one-hot group's level, a float32's 0.1."""
    if isinstance(feature, OneHot):
        levels = levels_of(feature)
        return [
            None if np.isnan(c) else levels[int(c)] for c in encode_feature(name, feature, rows)
        ]
    if dtypes.is_narrow(storage := dtypes.storage_of(rows[name].dtype)):
        return [c if dtypes.is_missing(c) else as_read(storage, c) for c in rows[name].array]
    return rows[name].tolist()


def changes(result: ResultData) -> pd.DataFrame:
    encoded, lines = Encoded(result), []
    for index, own, effects, needed in zip(
        encoded.rows.index,
        changes_by_row(result, encoded),
        consequences_by_row(result, encoded),
        needed_by_row(result, encoded),
        strict=True,
    ):
        roles = dict.fromkeys(followers_of(result, index), "match")
        for change in own:
            is_needed = None if needed is None else change.feature in needed
            lines.append((index, *change[:3], is_needed, roles.get(change.feature, "action")))
        lines += [(index, *c[:3], None, "effect") for c in effects]
    columns = ["counterfactual", "feature", "old", "new", "needed", "role"]
    table = pd.DataFrame(lines, columns=columns, dtype=object)
    table = table if has_consequences(result) or result.n_relations else table.drop(columns="role")
    return table.astype({"counterfactual": "int64", "needed": "boolean"})


def equations(result: ResultData) -> pd.DataFrame:
    columns = ["effect", "parents", "equation", "fit", "rows"]
    table = pd.DataFrame(result.graph, columns=columns, dtype=object)
    return table.astype({"fit": "float64", "rows": "int64"}).set_index("effect")


def strategies(result: ResultData) -> pd.DataFrame:
    encoded = Encoded(result)
    leaders, features = strategy_leaders(result, encoded), encoded.changed_features()
    own, variants = changes_by_row(result, encoded), defaultdict(list)
    for row, names in enumerate(features):
        variants[names].append(row)
    groups = [variants[features[row]] for row in leaders]
    directions = [_directions([own[row] for row in group]) for group in groups]
    index, needed = result.counterfactuals.index[leaders], needed_by_row(result, encoded)
    table = pd.DataFrame(
        {
            "features": pd.Series([features[row] for row in leaders], dtype=object),
            "directions": pd.Series(directions, dtype=object),
            "needed": pd.Series([needed[row] for row in leaders], dtype=object),
            "minimal": _minimal(result, encoded, [features[row] for row in leaders]),
            "variants": np.array(list(map(len, groups)), "int64"),
            "best": index.to_numpy(),
            "effort": efforts(result, encoded)[leaders],
        }
    )
    objectives = result.objectives.iloc[leaders].drop(columns=["gap", "on_front"])
    table = table.join(objectives.reset_index(drop=True))
    if not weighs_the_prediction(result):
        return table
    return table.join(_furthest(result, groups).rename(columns=lambda n: free_name(n, objectives)))


def _furthest(result: ResultData, groups: list[list[int]]) -> pd.DataFrame:
    """Of each group of positions, the row with the best prediction. Ties go to the nearest."""
    predictions = result.objectives["prediction"].astype(float)
    losses = predictions * cast(int, better_end(result, "prediction"))
    index = np.array([losses.iloc[group].sort_index().idxmin() for group in groups], "int64")
    return pd.DataFrame({"furthest": index, "furthest_prediction": predictions[index].to_numpy()})


def _minimal(result: ResultData, encoded: Encoded, own: list[Names]) -> "pd.Series[Any]":
    """Which of `own` contain no other strategy of the whole result."""
    known = list(dict.fromkeys([*own, *needed_by_strategy(result, encoded)]))
    sets = np.array([[name in names for name in encoded.names] for names in map(set, known)], bool)
    flags = pd.Series(minimal(sets.reshape(len(known), len(encoded.names)))[: len(own)])
    if is_a_selection(result) and own and not result.picked_from:  # picks of format version 1
        return flags.astype("boolean").mask(flags & np.array([len(names) > 1 for names in own]))
    return flags


def _directions(variants: list[list[Change]]) -> tuple[str, ...]:
    """For each feature of a strategy, what is true of all its `variants`."""

    def shared(changes: tuple[Change, ...]) -> str:
        if changes[0].direction == "to":
            first, *others = {change.new for change in changes}
            return f"to one of {len(others) + 1} values" if others else f"to {first}"
        first, *others = {change.direction for change in changes}
        return "up or down" if others else first

    return tuple(map(shared, zip(*variants, strict=True)))


def importance(result: ResultData) -> "pd.Series[float]":
    encoded = Encoded(result)
    names, relied_on = encoded.names, reliance(result, encoded).features
    counts = Counter(name for features in relied_on for name in features)
    is_unknown = result.status == "found" and not relied_on
    shares = [np.nan if is_unknown else counts[name] / max(1, len(relied_on)) for name in names]
    index = pd.Index(names, name="feature", tupleize_cols=False)
    return pd.Series(shares, index, name="importance").sort_values(ascending=False, kind="stable")
