"""Runs the search for plans, and turns what it left in arrays into their plain data."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from evocf import checks
from evocf.data.identifiers import without_others
from evocf.data.tables import table_cells
from evocf.plans.contents import POOL_DTYPES, PlanContents
from evocf.plans.search.group import GroupQuestion
from evocf.plans.search.planning import MAX_ACTIONS, MAX_ROWS, FoundPlans, find_plans
from evocf.plans.search.shifts import SharedNumber
from evocf.problem.effects import EquationDecoder
from evocf.result.text.notes import notes_on
from evocf.search.settings import Settings
from evocf.spec.features import levels_of
from evocf.spec.target import Target, require_boundary


def plan(settings: Settings, rows: pd.DataFrame, target: Target, max_actions: int) -> PlanContents:
    max_actions = checks.whole("max_actions", max_actions, 1, MAX_ACTIONS)
    checks.whole("The number of rows", len(rows), 1, MAX_ROWS)
    judge = settings.judge(target)
    require_boundary(target, "A plan")
    decoder = EquationDecoder(
        settings.layout, table_cells(rows, settings.schema), settings.equations
    )
    group = GroupQuestion(decoder, judge, settings.constraints, settings.distance, settings.records)
    found, asked = find_plans(group, max_actions, settings.seed), settings.recorded()
    group.failures.check()
    lines = pd.DataFrame(list(_lines(group, found)), columns=list(POOL_DTYPES), dtype=object)
    return PlanContents(
        rows=without_others(rows),
        met=found.accepted,
        breaking=tuple(np.flatnonzero(found.accepted & ~found.kept).tolist()),
        pool=lines.astype(POOL_DTYPES),
        costs=found.costs,
        plans=tuple(_busiest_first(found, plan) for plan in found.plans),
        sample=found.sample,
        notes=notes_on(decoder, settings.records, group.disagreement, group.failures),
        target=group.target,
        **{field.name: asked[field.name] for field in fields(PlanContents) if field.name in asked},
    )


def _lines(group: GroupQuestion, found: FoundPlans) -> Iterator[tuple[Any, ...]]:
    features = list(group.layout.features.items())
    for entry, j in zip(*np.nonzero(group.space.changed(found.actions)), strict=True):
        (name, feature), shared, value = features[j], group.features[j], found.actions[entry, j]
        if isinstance(shared, SharedNumber):
            covered = np.flatnonzero(np.isfinite(found.costs[entry]))
            yield entry, name, value, None, *shared.stop(value, covered)
        else:
            yield entry, name, np.nan, levels_of(feature)[int(value)], np.nan, False


def _busiest_first(found: FoundPlans, plan: tuple[int, ...]) -> tuple[int, ...]:
    costs = found.costs[list(plan)]
    takers = (np.isfinite(costs) & (costs == costs.min(axis=0))).sum(axis=1)
    return tuple(plan[place] for place in np.argsort(-takers, kind="stable"))
