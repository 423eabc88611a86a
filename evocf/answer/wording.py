"""A result in plain words. All text that leaves here is safe to print."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from evocf.answer.findings import Encoded, Findings, Names
from evocf.answer.ranking import needed_by_row
from evocf.answer.tables import Change, changes_by_row
from evocf.answer.words import value_text
from evocf.files.text import printable
from evocf.question import checks, dtypes

T = TypeVar("T")

_MOST_CHANGES_DISPLAYED = 30


def prediction_text(findings: Findings, prediction: Any) -> str:
    """Rounded, but never so far that it seems to sit on an edge of the target that it is off."""
    if not isinstance(prediction, float) or not math.isfinite(prediction):
        return value_text(prediction)
    target = findings.target
    edges = (target.low - target.tolerance, target.high + target.tolerance)
    edges = (0.5, 0.5) if target.kind == "label" else edges
    for digits in range(3 if abs(prediction) < 1 else 6, 17):
        rounded = float(f"{prediction:.{digits}g}")
        if all(_side(rounded, edge) == _side(prediction, edge) for edge in edges):
            break
    return value_text(rounded)


def _side(value: float, edge: float) -> int:
    return (value > edge) - (value < edge)


def output_name(findings: Findings) -> str:
    """What `prediction` is: "P('good')" or "the prediction"."""
    if findings.target.kind == "probability" or _is_label_with_probability(findings):
        return printable(f"P({findings.target.name!r})")
    return "the prediction"


def _is_label_with_probability(findings: Findings) -> bool:
    return findings.target.kind == "label" and findings.has_probability


def joined(parts: Sequence[str], word: str = "and") -> str:
    return f" {word} ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def listed(items: Sequence[T], describe: Callable[[T], str], most: int, rest: str = "more") -> str:
    """The first `most` of `items` in words, and how many `rest` there are."""
    if len(items) <= most + 1:
        return joined(list(map(describe, items)))
    return joined([*map(describe, items[:most]), f"{len(items) - most:,} {rest}"])


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def conditions(changes: Sequence[Change], most: int) -> str:
    def condition(c: Change) -> str:
        return f"{printable(c.feature)} were {value_text(c.new)} instead of {value_text(c.old)}"

    return listed(changes, condition, most, "more changed")


def sentences(findings: Findings, *, for_display: bool = False) -> "pd.Series[str]":
    """`for_display` cuts long lists short, and says where the needed changes are unknown."""
    encoded = Encoded(findings)
    most = _MOST_CHANGES_DISPLAYED if for_display else len(encoded.names)
    index, texts = findings.counterfactuals.index, []
    for row, changes, needed in zip(
        index, changes_by_row(findings, encoded), needed_by_row(findings, encoded), strict=True
    ):
        text = f"If {conditions(changes, most)}, {_outcome(findings, row)}."
        if needed is not None:
            text += _needless(findings, row, changes, needed, most)
        elif for_display:
            text += " It is unknown whether every change is needed."
        texts.append(
            text + " This equals a record in the data." * bool(findings.matches_record[row])
        )
    return pd.Series(texts, index, name="sentence", dtype=object)


def _outcome(findings: Findings, row: int) -> str:
    old = prediction_text(findings, findings.prediction)
    new = prediction_text(findings, checks.plain(findings.objectives["prediction"][row]))
    if _is_label_with_probability(findings):
        name = value_text(findings.target.name)
        return f"the model would say {name} (probability {new} instead of {old})"
    return f"{output_name(findings)} would be {new} instead of {old}"


def _needless(findings: Findings, row: int, changes: list[Change], needed: Names, most: int) -> str:
    kept = set(needed)
    if not (extra := [change.feature for change in changes if change.feature not in kept]):
        return ""
    # On the front, a row can outlast its needed changes alone only by being more plausible.
    typical = (
        findings.method["name"] == "Evolution"
        and not findings.target.tolerance
        and findings.objectives["on_front"][row]
        and not math.isnan(findings.objectives["implausibility"][row])
    )
    kind = "Only to be more typical" if typical else "Not needed"
    return f" Needed: {listed(needed, printable, most)}. {kind}: {listed(extra, printable, most)}."


def headline(findings: Findings) -> str:
    if findings.status == "failed":
        return printable(f"This row could not be explained. {findings.error}")
    target = printable(findings.target)
    now = f"{output_name(findings)} is {prediction_text(findings, findings.prediction)}"
    if dtypes.is_missing(findings.prediction):
        now = "the model gives no prediction (NaN) for the row itself"
    if findings.status == "already_met":
        return f"The row already reaches {target}: {now}."
    if findings.status == "found":
        return f"{_found(findings, target)}. Now, {now}."
    if findings.stop_reason == "enumerated":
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
    if findings.ranked:
        return f"The best {'pick' if rows == 1 else counted(rows, 'pick')} to reach {target}"
    strategies = counted(
        len(np.unique(Encoded(findings).changed, axis=0)), "strategy", "strategies"
    )
    return f"{strategies} to reach {target}, in {counted(rows, 'counterfactual')}"
