"""A result in plain words. All text that leaves here is safe to print."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from evocf.answer.findings import (
    Encoded,
    Findings,
    Names,
    base_method,
    classes_reached,
    own_objectives,
    too_unusual,
)
from evocf.answer.frontier import axes_of, frontier_of, row_values
from evocf.answer.ranking import needed_by_row
from evocf.answer.tables import Change, changes_by_row, effects_by_row
from evocf.answer.text.outputs import outputs_of
from evocf.answer.text.phrases import condition
from evocf.answer.text.words import feature_text, target_text
from evocf.files.text import printable
from evocf.question.judging.judge import Reached
from evocf.question.schema import Schema
from evocf.question.target import direction_of, improved_output, is_open
from evocf.views.labels import number_text, number_texts

T = TypeVar("T")
_Line = Mapping[Hashable, Any]  # of the objectives

_MOST_CHANGES_DISPLAYED = 30
_UNCHECKED = (
    "It is unknown whether every change is needed. Only each strategy's nearest counterfactual is "
    "checked, as far as the search's budget reaches."
)
_UNLIKE_THE_DATA = " This is unlike the data, so the model is less to be trusted there."


def now_text(findings: Findings) -> str:
    """What the model gives for the row itself, and its values of the user's own objectives."""
    own, values = findings.prediction, row_values(findings)
    outputs = [
        f"the model gives no prediction (NaN){output.whose or ' for the row itself'}"
        if output.is_missing(own)
        else f"{output.name} is {output.text(own)}"
        for output in outputs_of(findings)
    ]
    known = [name for name in own_objectives(findings) if name in values]
    return joined([*outputs, *(f"{printable(n)} is {number_text(values[n])}" for n in known)])


def joined(parts: Sequence[str], word: str = "and") -> str:
    return f" {word} ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def listed(items: Sequence[T], describe: Callable[[T], str], most: int, rest: str = "more") -> str:
    """The first `most` of `items` in words, and how many `rest` there are."""
    if len(items) <= most + 1:
        return joined(list(map(describe, items)))
    return joined([*map(describe, items[:most]), f"{len(items) - most:,} {rest}"])


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def features_listed(schema: Schema, names: Sequence[Hashable], most: int) -> str:
    return listed(names, partial(feature_text, schema), most)


def conditions(
    schema: Schema, changes: Sequence[Change], effects: Sequence[Change], most: int
) -> str:
    return _conditions(partial(condition, schema), changes, effects, most)


def _conditions(
    describe: Callable[[Change], str],
    changes: Sequence[Change],
    effects: Sequence[Change],
    most: int,
) -> str:
    made, followed = (listed(each, describe, most, "more changed") for each in (changes, effects))
    return f"{made}, and as a result {followed}" if followed else made


def sentences(findings: Findings, *, for_display: bool = False) -> "pd.Series[str]":
    """`for_display` cuts long lists short, and says where the needed changes are unknown."""
    encoded = Encoded(findings)
    most = _MOST_CHANGES_DISPLAYED if for_display else len(encoded.names)
    describe = cache(partial(condition, findings.schema))  # rows have many changes in common
    texts, now, own = [], row_values(findings), own_objectives(findings)
    for index, line, is_record, is_unusual, changes, effects, needed in zip(
        findings.objectives.index,
        findings.objectives.to_dict("records"),
        findings.matches_record.tolist(),
        too_unusual(findings).tolist(),
        changes_by_row(findings, encoded),
        effects_by_row(findings, encoded),
        needed_by_row(findings, encoded),
        strict=True,
    ):
        outcome = _outcome(findings, line["prediction"], classes_reached(findings, index))
        if own:
            outcome += f", with {joined([_own_value(name, line[name], now) for name in own])}"
        text = f"If {_conditions(describe, changes, effects, most)}, {outcome}."
        if needed is not None:
            text += _needless(findings, line, changes, needed, most)
        elif for_display and not is_open(findings.target):
            text += " It is unknown whether every change is needed."
        text += " This equals a record in the data." * is_record
        texts.append(text + _UNLIKE_THE_DATA * is_unusual)
    return pd.Series(texts, findings.counterfactuals.index, name="sentence", dtype=object)


def numbered_picks(findings: Findings, picks: Findings) -> list[str]:
    """A line for each pick. That of the best one on an objective of the user's own says so."""
    lines = sentences(picks, for_display=True).tolist()
    if is_open(findings.target):
        lines = [f"{role}{line}" for role, line in zip(_roles(findings, picks), lines, strict=True)]
    elif lines and not findings.ranked:
        for name in own_objectives(findings):
            lowest = picks.objectives[name].to_numpy().argmin()
            lines[lowest] += f" This has the lowest {printable(name)}."
    return [f"{place}. {line}" for place, line in enumerate(lines, start=1)]


def _roles(findings: Findings, picks: Findings) -> list[str]:
    """For an open target, what each pick is on the frontier. Those of `best` have no role."""
    if findings.ranked or picks.objectives.empty:
        return [""] * len(picks.objectives)
    frontier = frontier_of(findings, *axes_of(findings))
    cheapest = "Least change" if frontier.x == "distance" else f"Lowest {printable(frontier.x)}"
    roles = {frontier.steps[0]: cheapest, frontier.knee: "Knee", frontier.steps[-1]: "Best found"}
    return [f"{roles[step]}. " for step in frontier.ends_and_knee]


def _own_value(name: str, value: float, now: Mapping[str, float]) -> str:
    """Such as "cost at 48.6 instead of 76.6". An older file does not know the row's own."""
    new, old = number_texts([value, now.get(name, value)])
    if name not in now:
        return f"{printable(name)} at {new}"
    return f"{printable(name)} at {new} " + ("as now" if new == old else f"instead of {old}")


def _outcome(findings: Findings, prediction: Any, reached: Reached) -> str:
    target, parts = findings.target, zip(outputs_of(findings), reached, strict=True)
    text = joined([each.effect(findings.prediction, prediction, given) for each, given in parts])
    if target.kind == "all" and target.outcome:
        return f"the outcome would be {target_text(target)}: {text}"
    return text


def _needless(
    findings: Findings, line: _Line, changes: list[Change], needed: Names, most: int
) -> str:
    kept, schema = set(needed), findings.schema
    if not (extra := [change.feature for change in changes if change.feature not in kept]):
        return ""
    return (
        f" Needed: {features_listed(schema, needed, most)}. "
        f"{_purpose(findings, line)}: {features_listed(schema, extra, most)}."
    )


def _purpose(findings: Findings, line: _Line) -> str:
    """On the front, a row outlasts its needed changes alone only by a further objective."""
    gains = [f"to lower {printable(name)}" for name in own_objectives(findings)]
    if not math.isnan(line["implausibility"]):
        gains.append("to be more typical")
    is_trade = (
        base_method(findings) in ("Evolution", "Exact")
        and not findings.target.tolerance
        and line["on_front"]
    )
    return f"Only {joined(gains, 'or')}" if gains and is_trade else "Not needed"


def terms_on_needs(findings: Findings) -> list[tuple[str, str]]:
    """For a glossary. An open target needs no change in particular, so it has none of them."""
    if is_open(findings.target):
        return []
    gain = "more typical" + ", or better in another objective" * bool(own_objectives(findings))
    needless = f"The target is reached without this change, which may still make the row {gain}."
    return [("Not needed", needless), ("Unchecked", _UNCHECKED)]


def headline(findings: Findings) -> str:
    if findings.status == "failed":
        return printable(f"This row could not be explained. {findings.error}")
    target, now = target_text(findings.target), now_text(findings)
    if findings.status == "already_met":
        return f"The row already reaches {target}: {now}."
    if findings.status == "found":
        return f"{_found(findings, target)}. Now, {now}."
    if findings.proven and findings.stop_reason != "enumerated":
        return f"It is proven impossible to reach {target} on the search grid. Now, {now}."
    if findings.proven:
        return (
            f"It is impossible to reach {target} on the search grid: every row there that keeps "
            f"the constraints was tried. Now, {now}."
        )
    limit = " before the time limit" if findings.stop_reason == "time_limit" else ""
    return (
        f"No counterfactual to reach {target} was found in {counted(findings.evaluations, 'row')}"
        f"{limit}; one may still exist. Now, {now}."
    )


def _found(findings: Findings, target: str) -> str:
    rows = len(findings.counterfactuals)
    if findings.frontier_axes:
        outcome = (
            {"prediction": improved_output(findings.target)} if is_open(findings.target) else {}
        )
        x, y = (printable(outcome.get(name, name)) for name in findings.frontier_axes)
        return (
            f"The frontier of {x} and {y} has {counted(rows, 'counterfactual')} to reach {target}"
        )
    if findings.ranked:
        return f"The best {'pick' if rows == 1 else counted(rows, 'pick')} to reach {target}"
    if is_open(findings.target):
        best = findings.objectives["prediction"].iloc[findings.objectives["gap"].argmin()]
        limit = "up" if direction_of(findings.target) > 0 else "down"
        reach = f"{limit} to {outputs_of(findings)[0].text(best)}"
        return f"{counted(rows, 'counterfactual')} to reach {target}, {reach}"
    strategies = counted(
        len(np.unique(Encoded(findings).changed, axis=0)), "strategy", "strategies"
    )
    return f"{strategies} to reach {target}, in {counted(rows, 'counterfactual')}"
