"""Turns what the search for plans left in arrays into their plain data."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from evocf.plans.contents import POOL_DTYPES, Contents
from evocf.plans.search.group import Group
from evocf.plans.search.planning import Planned
from evocf.plans.search.shifts import SharedNumber
from evocf.question.features import levels_of


def assemble(group: Group, planned: Planned, rows: pd.DataFrame, known: dict[str, Any]) -> Contents:
    """`known` holds what a result knows before any row is read."""
    lines = pd.DataFrame(list(_lines(group, planned)), columns=list(POOL_DTYPES), dtype=object)
    return Contents(
        rows=rows.copy(),
        met=planned.met,
        pool=lines.astype(POOL_DTYPES),
        costs=planned.costs,
        plans=tuple(_busiest_first(planned, plan) for plan in planned.plans),
        sample=planned.sample,
        target=group.target,
        **{field.name: known[field.name] for field in fields(Contents) if field.name in known},
    )


def _lines(group: Group, planned: Planned) -> Iterator[tuple[Any, ...]]:
    features = list(group.layout.features.items())
    for entry, j in zip(*np.nonzero(group.space.changed(planned.actions)), strict=True):
        (name, feature), shared, value = features[j], group.features[j], planned.actions[entry, j]
        if isinstance(shared, SharedNumber):
            covered = np.flatnonzero(np.isfinite(planned.costs[entry]))
            yield entry, name, value, None, *shared.stop(value, covered)
        else:
            yield entry, name, np.nan, levels_of(feature)[int(value)], np.nan, False


def _busiest_first(planned: Planned, plan: tuple[int, ...]) -> tuple[int, ...]:
    costs = planned.costs[list(plan)]
    takers = (np.isfinite(costs) & (costs == costs.min(axis=0))).sum(axis=1)
    return tuple(plan[place] for place in np.argsort(-takers, kind="stable"))
