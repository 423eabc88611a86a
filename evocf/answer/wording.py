"""A result in plain words. All text that leaves here is safe to print."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from evocf.answer.findings import Encoded, Findings
from evocf.answer.tables import Change, changes_by_row
from evocf.files.text import printable
from evocf.question import checks, dtypes
from evocf.question.features import Categorical, Fixed, levels_of
from evocf.question.schema import of_kind

_MOST_CHANGES_OF_A_MISS = 6
# One repeated value keeps a column of names from being taken for an identifier.
_LEVELS_OF_A_NAME = 200


def value_text(value: Any) -> str:
    """A cell in full: a rounded one might not reach the target."""
    if dtypes.is_missing(value):
        return "missing"
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    if checks.is_number(value) and abs(value) >= 10_000:  # so that a year keeps its look
        return f"{value:,}"
    return printable(repr(value) if isinstance(value, str) else value)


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


def _joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def _conditions(changes: Sequence[Change]) -> list[str]:
    return [
        f"{printable(c.feature)} were {value_text(c.new)} instead of {value_text(c.old)}"
        for c in changes
    ]


def sentences(findings: Findings) -> "pd.Series[str]":
    own = changes_by_row(findings, Encoded(findings))
    index = findings.counterfactuals.index
    texts = [_sentence(findings, *pair) for pair in zip(index, own, strict=True)]
    return pd.Series(texts, index, name="sentence", dtype=object)


def _sentence(findings: Findings, index: int, changes: list[Change]) -> str:
    old = prediction_text(findings, findings.prediction)
    new = prediction_text(findings, checks.plain(findings.objectives["prediction"][index]))
    outcome = f"{output_name(findings)} would be {new} instead of {old}"
    if _is_label_with_probability(findings):
        name = value_text(findings.target.name)
        outcome = f"the model would say {name} (probability {new} instead of {old})"
    text = f"If {_joined(_conditions(changes))}, {outcome}."
    needed = findings.needed.get(index)
    extra = [printable(c.feature) for c in changes if needed and c.feature not in needed]
    if needed and extra:
        # On the front, a row can outlast its needed changes alone only by being more plausible.
        typical = findings.method["name"] == "Evolution" and not findings.target.tolerance
        kind = "Only to be more typical" if typical else "Not needed"
        text += f" Needed: {_joined(list(map(printable, needed)))}. {kind}: {_joined(extra)}."
    if findings.matches_record[index]:
        text += " This equals a record in the data."
    return text


def headline(findings: Findings) -> str:
    if findings.status == "failed":
        return printable(f"This row could not be explained. {findings.error}")
    target = printable(findings.target)
    now = f"{output_name(findings)} is {prediction_text(findings, findings.prediction)}"
    if findings.status == "already_met":
        return f"The row already reaches {target}: {now}."
    if findings.status == "found":
        count = len(findings.counterfactuals)
        ways = f"{count:,} way{'s' * (count != 1)}"
        if findings.ranked:
            ways = "The best way" if count == 1 else f"The best {ways}"
        return f"{ways} to reach {target}. Now, {now}."
    if findings.stop_reason == "enumerated":
        return (
            f"It is impossible to reach {target} within the search range and the constraints: "
            f"every such row was tried, to each number's decimals. Now, {now}."
        )
    limit = " before the time limit" if findings.stop_reason == "time_limit" else ""
    return (
        f"No way to reach {target} was found in {findings.evaluations:,} rows{limit}; "
        f"one may still exist. Now, {now}."
    )


def why_not(findings: Findings) -> list[str]:
    """How near the search came, and what stands in the way. Empty unless "not_found"."""
    if findings.status != "not_found":
        return []
    lines = []
    if len(findings.near_misses):
        gap, prediction = findings.near_miss_objectives[["gap", "prediction"]].iloc[0]
        (changes,) = changes_by_row(findings, Encoded(findings, findings.near_misses[:1]))
        parts, more = _conditions(changes), len(changes) - _MOST_CHANGES_OF_A_MISS
        parts = [*parts[:_MOST_CHANGES_OF_A_MISS], f"{more} more changed"] if more > 1 else parts
        prediction = checks.plain(prediction)
        reached = f"{output_name(findings)} would be {prediction_text(findings, prediction)}"
        # A label's gap is to the leading class, which the sentence does not show.
        reached += "" if findings.target.kind == "label" else f", a gap of {gap:.3g}"
        lines.append(f"Closest: if {_joined(parts)}, {reached}.")
        if _is_no_closer(findings, prediction, gap):
            lines = ["No change that was tried brought the prediction any closer."]
    if findings.blockers:
        blockers = "; ".join(map(printable, findings.blockers))
        lines.append(f"Lifting any one of these constraints gives an answer: {blockers}.")
    return lines


def _is_no_closer(findings: Findings, prediction: Any, gap: float) -> bool:
    target, own = findings.target, findings.prediction
    if target.kind == "label":
        return bool(prediction <= own if findings.has_probability else not dtypes.is_missing(own))
    return bool(target.tolerance < _own_gap(findings) <= gap)


def _own_gap(findings: Findings) -> float:
    target, own = findings.target, findings.prediction
    return float(max(target.low - own, own - target.high))


def _reaches_as_it_is(findings: Findings) -> bool:
    """False also where a probability alone cannot tell."""
    target, own = findings.target, findings.prediction
    if target.kind != "label":
        return _own_gap(findings) <= target.tolerance
    return not (findings.has_probability or dtypes.is_missing(own)) and own == target.name


def notes(findings: Findings) -> list[str]:
    """What a reader should know about how the answer was reached."""
    lines = []
    if findings.status in ("found", "not_found") and _reaches_as_it_is(findings):
        lines.append("The row reaches the target as it is, but breaks a constraint.")
    if fixed := of_kind(findings.schema, Fixed):
        columns = [printable(f"{name} ({feature.reason})") for name, feature in fixed.items()]
        lines.append(f"Passed to the model untouched: {_joined(columns)}.")
    encoded = Encoded(findings)
    for name, feature in of_kind(findings.schema, Categorical).items():
        count = len(levels_of(feature))
        if count >= _LEVELS_OF_A_NAME and encoded.changed[:, encoded.names.index(name)].any():
            lines.append(
                f"{printable(name)} has {count:,} levels. If it is a name or an identifier, "
                "make it immutable."
            )
    if findings.objectives["implausibility"].isna().any():
        lines.append("Plausibility is unavailable without data.")
    if findings.plausibility_sample:
        lines.append(f"Plausibility is measured on {findings.plausibility_sample:,} sampled rows.")
    if findings.status == "found" and findings.stop_reason == "time_limit":
        lines.append("The time limit ended the search early.")
    return lines


def summary(findings: Findings, picks: Findings) -> str:
    listed = [f"{place}. {text}" for place, text in enumerate(sentences(picks), start=1)]
    return "\n".join([headline(findings), *listed, *why_not(findings), *notes(findings)])
