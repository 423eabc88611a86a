"""Runs the search for plans, and turns what it left in arrays into their plain data."""

from collections.abc import Iterator
from dataclasses import fields, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from evocf import checks
from evocf.arrays import Floats, Ints
from evocf.data.encoding import differs
from evocf.data.identifiers import without_others
from evocf.data.tables import table_cells
from evocf.plans.contents import POOL_DTYPES, PlanContents
from evocf.plans.search.group import GroupQuestion
from evocf.plans.search.planning import MAX_ACTIONS, MAX_ROWS, FoundPlans, find_plans
from evocf.plans.search.shifts import SharedNumber
from evocf.problem.effects import EquationDecoder
from evocf.result.data import Names
from evocf.result.text.notes import notes_on
from evocf.result.text.relations import on_broken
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
    group = kept = GroupQuestion(
        decoder, judge, settings.constraints, settings.distance, settings.records
    )
    found, asked = find_plans(group, max_actions, settings.seed), settings.recorded()
    if group.following and not found.plans and not found.accepted.all():
        # That no action helps must not rest on a relation.
        stated = replace(settings.constraints, relations=False)
        group = GroupQuestion(decoder, judge, stated, settings.distance, settings.records)
        found = find_plans(group, max_actions, settings.seed)
    group.failures.check()
    notes = notes_on(decoder, settings.records, group.disagreement, group.failures)
    followers = tuple(_followers(group, found))
    lines = pd.DataFrame(list(_lines(group, found)), columns=list(POOL_DTYPES), dtype=object)
    return PlanContents(
        rows=without_others(rows),
        met=found.accepted,
        breaking=tuple(np.flatnonzero(found.accepted & ~found.kept).tolist()),
        pool=lines.astype(POOL_DTYPES),
        costs=found.costs,
        plans=tuple(_busiest_first(found, plan) for plan in found.plans),
        sample=found.sample,
        notes=(*(_on_relations(kept, found) if group is not kept else ()), *notes),
        followers=followers if any(followers) else (),
        target=group.target,
        **{field.name: asked[field.name] for field in fields(PlanContents) if field.name in asked},
    )


def _covered_rows(group: GroupQuestion, found: FoundPlans) -> Iterator[tuple[Floats, Ints]]:
    """For each action, the rows that it covers as it leaves them, and their positions."""
    for action, costs in zip(found.actions, found.costs, strict=True):
        rows = np.flatnonzero(np.isfinite(costs))
        yield group.moved_by(action, rows), rows


def _followers(group: GroupQuestion, found: FoundPlans) -> Iterator[Names]:
    for X, rows in _covered_rows(group, found) if group.following else ():
        moved = np.asarray(differs(group.following.follow(X, whose=rows), X).any(axis=0))
        yield tuple(compress(group.layout.features, moved))


def _on_relations(group: GroupQuestion, found: FoundPlans) -> list[str]:
    """The note for plans that were `found` without the relations of `group`."""
    broken = np.zeros(len(group.following.relations), bool)
    for X, rows in _covered_rows(group, found):
        broken |= group.following.broken(X, rows).any(axis=1)
    if not broken.any():
        return []
    changed = np.asarray(group.space.changed(found.actions).any(axis=0))
    relations = compress(group.following.relations, broken)
    return [on_broken(group.layout, relations, changed, "These plans break")]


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
