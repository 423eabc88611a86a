"""Tables that sum up a result: its changes, its strategies and the features they rely on."""

from collections import Counter
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evocf.answer.findings import Encoded, Findings
from evocf.answer.ranking import efforts, strategy_leaders
from evocf.question import dtypes
from evocf.question.encoding import encode_feature
from evocf.question.features import Feature, Numeric, OneHot, levels_of
from evocf.search.archive import minimal


class Change(NamedTuple):
    feature: Hashable
    old: Any
    new: Any
    direction: str  # "up", "down", or "to" for a change without an order


def changes_by_row(findings: Findings, encoded: Encoded) -> list[list[Change]]:
    changes: list[list[Change]] = [[] for _ in range(len(encoded.rows))]
    for j in np.flatnonzero(encoded.changed.any(axis=0)):
        name, feature = encoded.names[j], encoded.layout.features[encoded.names[j]]
        (old,), new = cells(name, feature, findings.row), cells(name, feature, encoded.rows)
        own = encoded.origin[j]
        ordered = isinstance(feature, Numeric) or (getattr(feature, "ordered", False) and own > -1)
        for row in np.flatnonzero(encoded.changed[:, j]):
            direction = "up" if encoded.X[row, j] > own else "down"
            direction = direction if ordered and not np.isnan(own) else "to"
            changes[row].append(Change(name, old, new[row], direction))
    return changes


def cells(name: Hashable, feature: Feature, rows: pd.DataFrame) -> list[Any]:
    """A feature's values as a person reads them: a one-hot group's level, a float32's 0.1."""
    if isinstance(feature, OneHot):
        levels = levels_of(feature)
        return [
            None if np.isnan(c) else levels[int(c)] for c in encode_feature(name, feature, rows)
        ]
    if dtypes.storage_of(rows[name].dtype) in (np.float32, np.float16):
        return [c if dtypes.is_missing(c) else float(str(c)) for c in rows[name].array]
    return rows[name].tolist()


def changes(findings: Findings) -> pd.DataFrame:
    lines = []
    for index, own in zip(
        findings.counterfactuals.index, changes_by_row(findings, Encoded(findings)), strict=True
    ):
        needed = findings.needed.get(index)
        lines += [(index, *c[:3], None if needed is None else c.feature in needed) for c in own]
    columns = ["counterfactual", "feature", "old", "new", "needed"]
    table = pd.DataFrame(lines, columns=columns, dtype=object)
    return table.astype({"counterfactual": "int64", "needed": "boolean"})


def strategies(findings: Findings) -> pd.DataFrame:
    encoded = Encoded(findings)
    leaders, features = strategy_leaders(findings, encoded), encoded.changed_features()
    variants, own = Counter(features), changes_by_row(findings, encoded)
    index = findings.counterfactuals.index[leaders]
    table = pd.DataFrame(
        {
            "features": pd.Series([features[row] for row in leaders], dtype=object),
            "directions": pd.Series([_directions(own[row]) for row in leaders], dtype=object),
            "needed": pd.Series([findings.needed.get(best) for best in index], dtype=object),
            "minimal": minimal(encoded.changed[leaders]),
            "variants": np.array([variants[features[row]] for row in leaders], "int64"),
            "best": index.to_numpy(),
            "effort": efforts(findings, encoded)[leaders],
        }
    )
    objectives = findings.objectives.iloc[leaders].drop(columns=["gap", "on_front"])
    return table.join(objectives.reset_index(drop=True))


def _directions(changes: list[Change]) -> tuple[str, ...]:
    return tuple(f"to {c.new}" if c.direction == "to" else c.direction for c in changes)


def importance(findings: Findings) -> "pd.Series[float]":
    table = strategies(findings)
    # Strategies that differ only in changes that are not needed are one route.
    routes = {
        needed or features
        for features, needed, is_minimal in table[["features", "needed", "minimal"]].to_numpy()
        if needed or is_minimal
    }
    names = Encoded(findings).names
    shares = [sum(name in route for route in routes) / max(1, len(routes)) for name in names]
    index = pd.Index(names, name="feature", tupleize_cols=False)
    return pd.Series(shares, index, name="importance").sort_values(ascending=False, kind="stable")
