"""Plans in words. All text that leaves here is safe to print."""

import math
from collections.abc import Hashable, Iterator
from typing import Any

import pandas as pd

from evocf.batches.groups import FEWEST_SHOWN, Groups
from evocf.plans.contents import PlanContents
from evocf.result.text import changes
from evocf.result.text.remarks import on_the_causes
from evocf.result.text.sentences import counted, joined
from evocf.result.text.values import amount_text, difference_text, feature_text, target_text
from evocf.spec.features import Derived
from evocf.spec.schema import Schema, of_kind
from evocf.views.labels import number_text, percent

_MOST_GROUPS = 20


def headline(contents: PlanContents) -> str:
    return " ".join(filter(None, [_need(contents), _breaking(contents), _front(contents)]))


def conclusion(
    contents: PlanContents, picks: pd.DataFrame, coverage: float | None, on_groups: str
) -> str:
    """`picks` holds the objectives of the plans that are shown, in their order.

    The first of them is the one for `coverage`, unless that is None.
    """
    plans = list(picks.reset_index(drop=True).itertuples())
    widest, *simpler = [plan for plan in plans if plan.coverage == plans[-1].coverage]
    sentences = [
        f"Of the plans found that cover most, {_name(widest)} costs least: it would get "
        f"{_reach(contents, widest)}, {_terms(widest)}.",
        on_groups,
        *(f"{_name(each).capitalize()} covers as many, {_terms(each)}." for each in simpler),
    ]
    if coverage is not None and plans[0] != widest:
        sentences.append(
            f"Of those that cover at least {100 * coverage:g}%, {_name(plans[0])} costs least: it "
            f"would get {_reach(contents, plans[0])}, {_terms(plans[0])}."
        )
    return " ".join(filter(None, [_need(contents), *sentences, _breaking(contents)]))


def conclusion_without_plans(contents: PlanContents, fewest: int) -> str:
    """Where there is none, or none that may be shown."""
    if not contents.plans:
        return headline(contents)
    hidden = (
        f"Every plan found covers fewer than {fewest} rows. None is shown, since it could tell of "
        "a person."
    )
    return " ".join(filter(None, [_need(contents), hidden, _breaking(contents)]))


def _name(plan: Any) -> str:
    return f"plan {plan.Index + 1}"


def _reach(contents: PlanContents, plan: Any) -> str:
    covered = round(plan.coverage * contents.in_need)
    return f"{counted(covered, 'row')} there ({percent(plan.coverage)})"


def _terms(plan: Any) -> str:
    return (
        f"with {counted(plan.n_actions, 'action')} at a mean cost of {number_text(plan.distance)}"
    )


def _need(contents: PlanContents) -> str:
    target, count, total = target_text(contents.target), contents.in_need, len(contents.rows)
    if not count:
        return f"Every row already reaches {target}."
    rows = counted(count, "row") if count == total else f"{count:,} of {counted(total, 'row')}"
    return f"{rows} {'needs' if count == 1 else 'need'} a change to reach {target}."


def _breaking(contents: PlanContents) -> str:
    count = len(contents.breaking)
    if count == 1:
        return "1 row reaches it as it is, but breaks a constraint; no plan counts it."
    rows = f"{count:,} rows reach it as they are, but break a constraint; no plan counts them."
    return rows if count else ""


def _front(contents: PlanContents) -> str:
    if contents.plans:
        return f"The front has {counted(len(contents.plans), 'plan')}."
    nothing = "No shared action was found that helps any row in need. One may still exist."
    return nothing if contents.in_need else ""


def title(contents: PlanContents) -> str:
    if not contents.plans:
        return headline(contents)
    return f"Plans to reach {target_text(contents.target)}, for {counted(contents.in_need, 'row')}"


def caption(objectives: Any) -> str:
    actions = counted(int(objectives["n_actions"]), "action")
    distance = number_text(objectives["distance"])
    return f"{percent(objectives['coverage'])} with {actions}, distance {distance}"


def plan(contents: PlanContents, lines: pd.DataFrame, assignment: pd.DataFrame) -> list[str]:
    """`lines` are those of the pool, numbered within the plan."""
    actions = _actions(contents, lines, assignment)
    covers = "1 action covers" if len(actions) == 1 else f"{len(actions)} actions cover"
    distances = assignment["distance"].dropna()
    return [f"{covers} {_outcome(len(distances), contents.in_need, distances.mean())}:", *actions]


def plan_cells(
    contents: PlanContents, lines: pd.DataFrame, assignment: pd.DataFrame
) -> list[str | list[str]]:
    """As `plan`, for a table: its coverage, its mean distance and its actions."""
    distances = assignment["distance"].dropna()
    covers = f"{counted(len(distances), 'row')} ({percent(len(distances) / contents.in_need)})"
    return [covers, number_text(distances.mean()), _actions(contents, lines, assignment)]


def _actions(contents: PlanContents, lines: pd.DataFrame, assignment: pd.DataFrame) -> list[str]:
    takers = assignment["action"].value_counts()
    return [
        f"{number + 1}. {action(contents, parts)} ({counted(takers.get(number, 0), 'row')})"
        for number, (_, parts) in enumerate(lines.groupby("action"))
    ]


def by_group(schema: Schema, groups: Groups, summary: pd.DataFrame) -> list[str]:
    """The largest groups, in their own order."""
    table = summary.reset_index(drop=True).query("rows > 0")
    shown = table.nlargest(_MOST_GROUPS, "rows").sort_index()
    names = groups.names(schema)
    lines = [
        f"  {names[number]}: {_outcome(covered, rows, distance)}"
        for number, covered, rows, distance in shown[["covered", "rows", "distance"]].itertuples()
    ]
    rest = [f"  and {counted(len(table) - len(lines), 'more group')}"] * (len(table) > len(lines))
    return [f"By {groups.title(schema)}:", *lines, *rest]


def remarks(contents: PlanContents, widest: int) -> Iterator[str]:
    """`widest` is the most rows that a plan covers."""
    derived = [feature_text(contents.schema, name) for name in of_kind(contents.schema, Derived)]
    moving = [*derived, *["what follows"] * bool(contents.graph or contents.followers)]
    rest = "everything else stays the same" + f" apart from {joined(moving)}" * bool(moving)
    yield f"Each row takes its cheapest action that works, and {rest}."
    if contents.pool["shift"].notna().any():
        yield "A number that is missing, or already past an action's limit, stays as it is."
        yield from _on_codes(contents)
    if widest < contents.in_need:
        yield f"No plan here covers more than {counted(widest, 'row')}. A wider one may exist."
    if contents.sample < contents.in_need:
        yield f"The plans were sought on {contents.sample:,} of the rows, and measured on all."
    if contents.graph:
        yield from on_the_causes(contents.schema, contents.graph, ())


def _on_codes(contents: PlanContents) -> Iterator[str]:
    schema, shifted = contents.schema, contents.pool.dropna(subset="shift")["feature"].unique()
    named = [
        f"{joined([f'{code:.15g}' for code in codes], 'or')} in {feature_text(schema, name)}"
        for name in shifted
        if (codes := getattr(schema.features[name], "special", None))
    ]
    if named:
        yield f"A special code stays too: {'; '.join(named)}."


def _outcome(covered: int, rows: int, distance: float) -> str:
    share = f"{covered:,} of {counted(rows, 'row')} ({percent(covered / rows)})"
    return f"{share}, at a mean distance of {number_text(distance)}" if covered else share


def action(contents: PlanContents, lines: pd.DataFrame, *, discreet: bool = False) -> str:
    """A `discreet` one gives no end of a range that may be one person's value."""
    text = changes.sentence([_instruction(contents, line, discreet) for line in lines.itertuples()])
    followers = contents.followers[lines["entry"].iloc[0]] if contents.followers else ()
    if not followers:
        return text
    names = joined([changes.spoken_name(contents.schema, name) for name in followers])
    moving = f"it has to, {names} moves" if len(followers) == 1 else f"they have to, {names} move"
    return f"{text} Where {moving} with that."


def _instruction(contents: PlanContents, line: Any, discreet: bool) -> str:
    schema, name = contents.schema, line.feature
    if math.isnan(line.shift):
        level = amount_text(schema, name, line.level, quoted=True)
        return changes.instruction(schema, name, "to", new=level)
    direction = "up" if line.shift > 0 else "down"
    size = difference_text(schema, name, abs(line.shift))
    text = changes.instruction(schema, name, direction, by=size)
    if math.isnan(line.stop):
        return text
    if discreet and not _is_nobodys(contents, name, line.stop):
        end = f"the {'top' if line.shift > 0 else 'bottom'} of its range"
        return f"{text} ({_limit(contents, line, end)})"
    stop = amount_text(schema, name, line.stop)
    if line.stops_all:
        return changes.instruction(schema, name, direction, new=stop)
    return f"{text} ({_limit(contents, line, stop)})"


def _is_nobodys(contents: PlanContents, name: Hashable, stop: float) -> bool:
    """A range that was read from the data ends at someone's value, such as the highest income."""
    limits = contents.constraints
    is_stated = stop in (0, *limits.bounds.get(name, ()), *limits.allowed.get(name, ()))
    return is_stated or contents.rows[name].eq(stop).sum() >= FEWEST_SHOWN


def _limit(contents: PlanContents, line: Any, stop: str) -> str:
    """With `steps`, a row stops at its last whole step, which may fall short of the end."""
    schema, name, rises = contents.schema, line.feature, line.shift > 0
    if name not in contents.constraints.steps:
        return f"to no {'more' if rises else 'less'} than {stop}"
    step = difference_text(schema, name, contents.constraints.steps[name])
    side = "below" if rises else "above"
    return f"or by as many steps of {step} as keep it at or {side} {stop}"
