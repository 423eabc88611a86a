"""A trade-off in words: what each step along a frontier buys. All text is safe to print."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from evocf.files.text import printable
from evocf.problem.objectives import OBJECTIVES
from evocf.result.data import Encoded, ResultData, too_unusual
from evocf.result.frontier import (
    HIGHER,
    Frontier,
    axes_of,
    better_end,
    coordinates,
    frontier_of,
    output_axes,
    spread_out,
)
from evocf.result.text.outputs import outputs_of
from evocf.result.text.sentences import counted, features_listed
from evocf.views.labels import number_text, number_texts, percent

_Values = Mapping[Hashable, Any]  # one row's objectives

_MOST_STEPS = 8  # a frontier of two amounts has hundreds, each too small to matter
_MOST_FEATURES = 4
NEGLIGIBLE = 0.001  # of an axis, from one end of the frontier to the other


def summary(result: ResultData, frontier: Frontier) -> str:
    """What the frontier buys up to its knee, and after it. Empty if there is no frontier."""
    stops = coordinates(result).iloc[frontier.ends_and_knee].to_dict("records")
    if not stops:
        return ""
    if len(stops) == 1:
        return "There is no trade-off: one counterfactual is best on both axes."
    first = _step(result, frontier, stops[0], stops[1])
    if len(stops) == 2:
        return f"From one end of the frontier to the other, {first}."
    second = _step(result, frontier, stops[1], stops[2], start=stops[0])
    return f"Up to the knee, {first}. After it, {second}."


def on_the_trade_off(result: ResultData) -> list[str]:
    """For an open target or own objectives: the gist of the frontier, and where to see it."""
    x, y = axes_of(result)
    if result.ranked or result.frontier_axes or y in OBJECTIVES:
        return []
    frontier = frontier_of(result, x, y)
    if len(frontier.steps) < 2:
        return []
    call = printable(f"frontier({frontier.x!r}, {frontier.y!r})")
    return [f"{summary(result, frontier)} {call} has the steps."]


def steps(result: ResultData) -> list[str]:
    """For a result of `frontier`, one line per step, and otherwise none."""
    if not result.frontier_axes or result.status != "found":
        return []
    frontier = frontier_of(result, *axes_of(result))
    spread = spread_out(result, frontier, _MOST_STEPS)
    shown = [step for step in frontier.steps.tolist() if step in spread]
    rows = coordinates(result).iloc[shown]
    values, features = rows.to_dict("records"), Encoded(result).changed_features()
    xs, ys = (_places(result, name, rows[name].tolist()) for name in result.frontier_axes)
    lines, is_unusual = [], too_unusual(result)
    for place, position in enumerate(shown):
        line = f"No. {rows.index[place]} ({xs[place]}, {ys[place]})"
        if place:
            line += f": {_step(result, frontier, values[place - 1], values[place])}."
        else:
            line += " is the start." if len(shown) > 1 else " is best on both."
        changed = features_listed(result.schema, features[position], _MOST_FEATURES)
        line += f" It changes {changed}."
        line += " This is the knee." if position == frontier.knee else ""
        lines.append(line + (" It is unlike the data." if is_unusual[position] else ""))
    if len(shown) < len(frontier.steps):
        lines.append(f"These are {len(shown)} of its {len(frontier.steps):,} steps.")
    return lines


def axis_name(result: ResultData, name: str) -> str:
    """What an axis is called within a sentence."""
    place = output_axes(result).get(name)
    return printable(name) if place is None else outputs_of(result)[place].name


def _places(result: ResultData, name: str, values: list[float]) -> list[str]:
    """Such as "2 changes" or "cost 48.6"."""
    if name == "n_changed":
        return [counted(int(value), "change") for value in values]
    spoken = axis_name(result, name).removeprefix("the ")
    return [f"{spoken} {text}" for text in number_texts(values)]


def _step(
    result: ResultData,
    frontier: Frontier,
    before: _Values,
    after: _Values,
    start: _Values | None = None,
) -> str:
    """Such as "one more change saves 11 in cost". Steps that are compared share a `start`."""
    x, y, ends = frontier.x, frontier.y, coordinates(result).iloc[frontier.steps[[0, -1]]]
    price, gain = (
        amount if amount >= NEGLIGIBLE * np.ptp(ends[name].to_numpy(float)) else 0
        for name in (x, y)
        for amount in [abs(after[name] - before[name])]
    )
    share = ""
    if y == "implausibility" and gain:  # whose amounts mean little to a reader
        share = "a further " * bool(start) + percent(gain / (start or before)[y])
    verb = _gain(result, y, gain, share, is_plural=x == "n_changed" and price > 1)
    return f"{_price(result, x, price)} {verb}"


def _price(result: ResultData, name: str, amount: float) -> str:
    if name == "n_changed":
        return "one more change" if amount == 1 else f"{amount:,.0f} more changes"
    if not amount:
        return f"giving up next to nothing in {axis_name(result, name)}"
    verb = "giving up" if name in output_axes(result) else "another"
    return f"{verb} {number_text(amount)} in {axis_name(result, name)}"


def _gain(result: ResultData, name: str, amount: float, share: str, *, is_plural: bool) -> str:
    ending, spoken = "" if is_plural else "s", axis_name(result, name)
    if not amount:
        return f"gain{ending} next to nothing in {spoken}"
    if name == "n_changed":
        return f"save{ending} {counted(int(amount), 'change')}"
    if share:
        return f"lower{ending} {spoken} by {share}"
    if name in output_axes(result):
        verb = "raise" if better_end(result, name) == HIGHER else "lower"
        return f"{verb}{ending} {spoken} by {number_text(amount)}"
    return f"save{ending} {number_text(amount)} in {spoken}"
