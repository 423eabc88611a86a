"""A result in plain words. All text that leaves here is safe to print."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache, partial
from typing import Any, TypeVar

import pandas as pd

from evocf.files.text import printable
from evocf.models.judge import Reached
from evocf.result.data import (
    Encoded,
    Names,
    ResultData,
    base_method,
    breaks,
    classes_reached,
    followers_of,
    own_objectives,
    too_unusual,
)
from evocf.result.frontier import row_values
from evocf.result.ranking import minimal_leaders, needed_by_row
from evocf.result.tables import Change, changes_by_row, consequences_by_row
from evocf.result.text.changes import condition, match
from evocf.result.text.outputs import outputs_of
from evocf.result.text.roles import pick_roles
from evocf.result.text.values import feature_text, target_text
from evocf.spec.schema import Schema
from evocf.spec.target import direction_of, improved_output, is_open
from evocf.views.labels import number_text, number_texts

T = TypeVar("T")
_Line = Mapping[Hashable, Any]  # of the objectives

_MOST_CHANGES_DISPLAYED = 30
_LONGEST_IN_A_HEADING = 60
_UNCHECKED = (
    "It is unknown whether every change is needed. Only each strategy's nearest counterfactual is "
    "checked, as far as the search's budget reaches."
)
_MOST_RELATIONS_DISPLAYED = 3
_UNLIKE_THE_DATA = " This is unlike the data, so the model is less to be trusted there."


def now_text(result: ResultData) -> str:
    """What the model gives for the row itself, and its values of the user's own objectives."""
    own, values = result.prediction, row_values(result)
    outputs = [
        f"the model gives no prediction (NaN){output.whose or ' for the row itself'}"
        if output.is_missing(own)
        else f"{output.name} is {output.text(own)}"
        for output in outputs_of(result)
    ]
    known = [name for name in own_objectives(result) if name in values]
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
    matched: str = "",
) -> str:
    made, followed = (listed(each, describe, most, "more changed") for each in (changes, effects))
    made += f", and {matched} to match" if matched else ""
    return f"{made}, and as a result {followed}" if followed else made


def what_ifs(result: ResultData, *, for_display: bool = False) -> "pd.Series[str]":
    """`for_display` cuts long lists short, and says where the needed changes are unknown."""
    encoded = Encoded(result)
    most = _MOST_CHANGES_DISPLAYED if for_display else len(encoded.names)
    describe = cache(partial(condition, result.schema))  # rows have many changes in common
    texts, now, own = [], row_values(result), own_objectives(result)
    for index, line, is_record, is_unusual, changes, effects, needed, broken in zip(
        result.objectives.index,
        result.objectives.to_dict("records"),
        result.matches_record.tolist(),
        too_unusual(result).tolist(),
        changes_by_row(result, encoded),
        consequences_by_row(result, encoded),
        needed_by_row(result, encoded),
        breaks(result),
        strict=True,
    ):
        outcome = _outcome(result, line["prediction"], classes_reached(result, index))
        if own:
            outcome += f", with {joined([_own_value(name, line[name], now) for name in own])}"
        names = followers_of(result, index)
        led = [change for change in changes if change.feature not in names]
        matching = [change for change in changes if change.feature in names]
        matched = listed(matching, partial(match, result.schema), most)
        text = f"If {_conditions(describe, led, effects, most, matched)}, {outcome}."
        if needed is not None:
            text += _needless(result, line, changes, needed, most)
        elif for_display and not is_open(result.target):
            text += " It is unknown whether every change is needed."
        text += " This equals a record in the data." * is_record
        if broken:
            text += f" {breaking('This', broken)}"
        texts.append(text + _UNLIKE_THE_DATA * is_unusual)
    return pd.Series(texts, result.counterfactuals.index, name="sentence", dtype=object)


def breaking(subject: str, relations: Sequence[str]) -> str:
    """A file's texts may be any, so they are made safe again."""
    texts = listed(relations, lambda text: f'"{printable(text)}"', _MOST_RELATIONS_DISPLAYED)
    return f"{subject} breaks what nearly every record keeps: {texts}."


def numbered_picks(result: ResultData, picks: ResultData) -> list[str]:
    """A line for each pick. That of the best one on an objective of the user's own says so."""
    lines = what_ifs(picks, for_display=True).tolist()
    if is_open(result.target):
        roles = pick_roles(result, picks)
        lines = [f"{role}. " * bool(role) + line for role, line in zip(roles, lines, strict=True)]
    elif lines and not result.ranked:
        for name in own_objectives(result):
            lowest = picks.objectives[name].to_numpy().argmin()
            lines[lowest] += f" This has the lowest {printable(name)}."
    return [f"{place}. {line}" for place, line in enumerate(lines, start=1)]


def _own_value(name: str, value: float, now: Mapping[str, float]) -> str:
    """Such as "cost at 48.6 instead of 76.6". An older file does not know the row's own."""
    new, old = number_texts([value, now.get(name, value)])
    if name not in now:
        return f"{printable(name)} at {new}"
    return f"{printable(name)} at {new} " + ("as now" if new == old else f"instead of {old}")


def _outcome(result: ResultData, prediction: Any, reached: Reached) -> str:
    target, parts = result.target, zip(outputs_of(result), reached, strict=True)
    text = joined([each.effect(result.prediction, prediction, given) for each, given in parts])
    if target.kind == "all" and target.outcome:
        return f"the outcome would be {target_text(target)}: {text}"
    return text


def _needless(
    result: ResultData, line: _Line, changes: list[Change], needed: Names, most: int
) -> str:
    kept, schema = set(needed), result.schema
    if not (extra := [change.feature for change in changes if change.feature not in kept]):
        return ""
    return (
        f" Needed: {features_listed(schema, needed, most)}. "
        f"{_purpose(result, line)}: {features_listed(schema, extra, most)}."
    )


def _purpose(result: ResultData, line: _Line) -> str:
    """On the front, a row outlasts its needed changes alone only by a further objective."""
    gains = [f"to lower {printable(name)}" for name in own_objectives(result)]
    if not math.isnan(line["implausibility"]):
        gains.append("to be more typical")
    is_trade = (
        base_method(result) in ("Evolution", "Exact")
        and not result.target.tolerance
        and line["on_front"]
    )
    return f"Only {joined(gains, 'or')}" if gains and is_trade else "Not needed"


def terms_on_needs(result: ResultData) -> list[tuple[str, str]]:
    """For a glossary. An open target needs no change in particular, so it has none of them."""
    if is_open(result.target):
        return []
    gain = "more typical" + ", or better in another objective" * bool(own_objectives(result))
    needless = f"The target is reached without this change, which may still make the row {gain}."
    return [("Not needed", needless), ("Unchecked", _UNCHECKED)]


def brief_target(result: ResultData) -> tuple[str, str]:
    """The target for a heading and, if it is too long for one, a sentence that states it."""
    target = target_text(result.target)
    if len(target) <= _LONGEST_IN_A_HEADING:
        return target, ""
    return "the target", f"The target is {target}."


def headline(result: ResultData, *, brief: bool = False) -> str:
    """`brief` is for a view that states a long target elsewhere."""
    if result.status == "failed":
        return printable(f"This row could not be explained. {result.error}")
    target, now = brief_target(result)[0] if brief else target_text(result.target), now_text(result)
    if result.status == "already_met":
        return f"The row already reaches {target}: {now}."
    if result.status == "found":
        return f"{_found(result, target)}. Now, {now}."
    if result.proven and result.stop_reason != "enumerated":
        return f"It is proven impossible to reach {target} on the search grid. Now, {now}."
    if result.proven:
        return (
            f"It is impossible to reach {target} on the search grid: every row there that keeps "
            f"the constraints was tried. Now, {now}."
        )
    limit = " before the time limit" if result.stop_reason == "time_limit" else ""
    return (
        f"No counterfactual to reach {target} was found in {counted(result.evaluations, 'row')}"
        f"{limit}; one may still exist. Now, {now}."
    )


def _found(result: ResultData, target: str) -> str:
    rows = len(result.counterfactuals)
    if result.frontier_axes:
        outcome = {"prediction": improved_output(result.target)} if is_open(result.target) else {}
        x, y = (printable(outcome.get(name, name)) for name in result.frontier_axes)
        return (
            f"The frontier of {x} and {y} has {counted(rows, 'counterfactual')} to reach {target}"
        )
    if result.ranked:
        return f"The best {'pick' if rows == 1 else counted(rows, 'pick')} to reach {target}"
    some = counted(rows, "selected " * result.selected + "counterfactual")
    if is_open(result.target):
        best = result.objectives["prediction"].iloc[result.objectives["gap"].argmin()]
        limit = "up" if direction_of(result.target) > 0 else "down"
        reach = f"{limit} to {outputs_of(result)[0].text(best)}"
        return f"{some} to reach {target}, {reach}"
    if result.selected:  # whose strategies need not be minimal
        return f"{some} to reach {target}"
    count = len(minimal_leaders(result, Encoded(result)))
    strategies = counted(count, "minimal strategy", "minimal strategies")
    return f"{strategies} to reach {target}, and {counted(rows, 'counterfactual')} in all"
