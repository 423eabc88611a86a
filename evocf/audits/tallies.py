"""Counts, per group, the changes that recourse takes and the constraints in its way."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evocf import checks
from evocf.batches.groups import Groups
from evocf.batches.summary import Summary
from evocf.result.tables import Change
from evocf.spec.features import Derived, Numeric
from evocf.spec.schema import Schema


class TypicalChange(NamedTuple):
    """A change that `rows` best picks make, which is a `share` of the rows with an answer."""

    feature: Hashable
    direction: str
    shift: float
    level: Any
    rows: int
    share: float
    role: str


class BlockingConstraint(NamedTuple):
    """A constraint that blocks `rows`, which is a `share` of the rows without an answer."""

    constraint: str
    rows: int
    share: float
    untested: int


def typical_changes(summary: Summary, groups: Groups) -> list[list[TypicalChange]]:
    """Per group: its actions and then its effects, the commonest first."""
    schema, found = summary.schema, summary.has("found")
    actions, effects = (groups.split(summary.lines[key], found) for key in ("actions", "effects"))
    return [
        [*_typical(schema, list(made), "action"), *_typical(schema, list(followed), "effect")]
        for made, followed in zip(actions, effects, strict=True)
    ]


def _typical(schema: Schema, picks: list[list[Change]], role: str) -> list[TypicalChange]:
    """Rises and falls are kept apart, since their joint median might be a change that none made."""
    shifts = defaultdict(list)
    for feature, old, new, direction in (change for pick in picks for change in pick):
        kind = schema.features[feature]
        is_number = isinstance(kind, Numeric) or (
            isinstance(kind, Derived) and checks.is_number(new)
        )
        shift = float(new) - float(old) if is_number and direction != "to" else math.nan
        shifts[feature, direction if is_number else "to", None if is_number else new].append(shift)
    return [
        TypicalChange(
            feature, direction, _median(each), level, len(each), len(each) / len(picks), role
        )
        for (feature, direction, level), each in sorted(shifts.items(), key=lambda s: -len(s[1]))
    ]


def _median(shifts: list[float]) -> float:
    return float(f"{np.median(shifts):.12g}")  # without the noise of subtracting floats


def blocking_constraints(summary: Summary, groups: Groups) -> list[list[BlockingConstraint]]:
    """Per group, the one that blocks most rows first."""
    lines, missed = summary.lines, summary.has("not_found")
    blockers, untested = (groups.split(lines[key], missed) for key in ("blockers", "untested"))
    return [_blocking(list(a), list(b)) for a, b in zip(blockers, untested, strict=True)]


def _blocking(
    blockers: list[tuple[str, ...]], untested: list[tuple[str, ...]]
) -> list[BlockingConstraint]:
    blocked, unknown = (Counter(c for row in rows for c in row) for rows in (blockers, untested))
    return [
        BlockingConstraint(
            clause, blocked[clause], blocked[clause] / len(blockers), unknown[clause]
        )
        for clause in sorted(blocked | unknown, key=lambda clause: -blocked[clause])
    ]


def as_table(kind: Any, lines: Iterable[list[Any]], groups: Groups) -> pd.DataFrame:
    """The named tuples of `kind` that each group has, under its index."""
    lines = list(lines)
    index = groups.index.repeat([len(own) for own in lines])
    flat = [line for own in lines for line in own]
    table = pd.DataFrame(flat, index, columns=kind._fields, dtype=object)
    return table.astype({k: v for k, v in kind.__annotations__.items() if v in (int, float)})
