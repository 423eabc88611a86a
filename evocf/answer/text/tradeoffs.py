"""A trade-off in words: what each step along a frontier buys. All text is safe to print."""

from collections.abc import Hashable, Mapping
from typing import Any

from evocf.answer.findings import Encoded, Findings, is_a_selection, too_unusual
from evocf.answer.frontier import HIGHER, Frontier, axes_of, better_end, frontier_of, spread_out
from evocf.answer.text.outputs import outputs_of
from evocf.answer.text.wording import counted, features_listed
from evocf.files.text import printable
from evocf.search.objectives import OBJECTIVES
from evocf.views.labels import number_text, number_texts

_Values = Mapping[Hashable, Any]  # one row's objectives

_MOST_STEPS = 8  # a frontier of two amounts has hundreds, each too small to matter
_MOST_FEATURES = 4


def summary(findings: Findings, frontier: Frontier) -> str:
    """What the frontier buys up to its knee, and after it. Empty if there is no frontier."""
    stops = findings.objectives.iloc[frontier.ends_and_knee].to_dict("records")
    if not stops:
        return ""
    if len(stops) == 1:
        return "There is no trade-off: one counterfactual is best on both axes."
    first = _step(findings, frontier, *stops[:2])
    if len(stops) == 2:
        return f"From one end of the frontier to the other, {first}."
    return f"Up to the knee, {first}. After it, {_step(findings, frontier, *stops[1:])}."


def on_the_trade_off(findings: Findings) -> list[str]:
    """For an open target or own objectives: the gist of the frontier, and where to see it."""
    x, y = axes_of(findings)
    if is_a_selection(findings) or y in OBJECTIVES:
        return []
    frontier = frontier_of(findings, x, y)
    if len(frontier.steps) < 2:
        return []
    call = printable(f"frontier({frontier.x!r}, {frontier.y!r})")
    return [f"{summary(findings, frontier)} {call} has the steps."]


def steps(findings: Findings) -> list[str]:
    """For a result of `frontier`, one line per step, and otherwise none."""
    if not findings.frontier_axes or findings.status != "found":
        return []
    frontier = frontier_of(findings, *findings.frontier_axes)
    spread = spread_out(findings, frontier, _MOST_STEPS)
    shown = [step for step in frontier.steps.tolist() if step in spread]
    rows = findings.objectives.iloc[shown]
    values, features = rows.to_dict("records"), Encoded(findings).changed_features()
    xs, ys = (_places(findings, name, rows[name].tolist()) for name in findings.frontier_axes)
    lines, is_unusual = [], too_unusual(findings)
    for place, position in enumerate(shown):
        line = f"No. {rows.index[place]} ({xs[place]}, {ys[place]})"
        if place:
            line += f": {_step(findings, frontier, values[place - 1], values[place])}."
        else:
            line += " is the start." if len(shown) > 1 else " is best on both."
        changed = features_listed(findings.schema, features[position], _MOST_FEATURES)
        line += f" It changes {changed}."
        line += " This is the knee." if position == frontier.knee else ""
        lines.append(line + (" It is unlike the data." if is_unusual[position] else ""))
    if len(shown) < len(frontier.steps):
        lines.append(f"These are {len(shown)} of its {len(frontier.steps):,} steps.")
    return lines


def axis_name(findings: Findings, name: str) -> str:
    """What an axis is called within a sentence."""
    return outputs_of(findings)[0].name if name == "prediction" else printable(name)


def _places(findings: Findings, name: str, values: list[float]) -> list[str]:
    """Such as "2 changes" or "cost 48.6"."""
    if name == "n_changed":
        return [counted(int(value), "change") for value in values]
    spoken = axis_name(findings, name).removeprefix("the ")
    return [f"{spoken} {text}" for text in number_texts(values)]


def _step(findings: Findings, frontier: Frontier, before: _Values, after: _Values) -> str:
    """Such as "one more change saves 11 in cost"."""
    x, y = frontier.x, frontier.y
    price, gain = abs(after[x] - before[x]), abs(after[y] - before[y])
    verb = _gain(findings, y, gain, is_plural=x == "n_changed" and price > 1)
    return f"{_price(findings, x, price)} {verb}"


def _price(findings: Findings, name: str, amount: float) -> str:
    if name == "n_changed":
        return "one more change" if amount == 1 else f"{amount:,.0f} more changes"
    verb = "giving up" if name == "prediction" else "another"
    return f"{verb} {number_text(amount)} in {axis_name(findings, name)}"


def _gain(findings: Findings, name: str, amount: float, *, is_plural: bool) -> str:
    ending, spoken = "" if is_plural else "s", axis_name(findings, name)
    if name == "n_changed":
        return f"save{ending} {counted(int(amount), 'change')}"
    if name == "prediction":
        verb = "raise" if better_end(findings, name) == HIGHER else "lower"
        return f"{verb}{ending} {spoken} by {number_text(amount)}"
    return f"save{ending} {number_text(amount)} in {spoken}"
