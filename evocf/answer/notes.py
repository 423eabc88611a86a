"""What is said beside the counterfactuals: why there are none, and what a reader should know."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from evocf.answer.findings import Encoded, Findings
from evocf.answer.tables import cells, changes_by_row, needed_by_strategy
from evocf.answer.wording import (
    conditions,
    counted,
    joined,
    listed,
    output_name,
    prediction_text,
)
from evocf.answer.words import value_text
from evocf.files.text import printable
from evocf.question import checks, dtypes
from evocf.question.axis import Axis, as_read
from evocf.question.features import Categorical, Feature, Fixed, Numeric, levels_of
from evocf.question.schema import of_kind

_MOST_LISTED = 6
_MOST_AXES = 20
# One repeated value keeps a column of names from being taken for an identifier.
_LEVELS_OF_A_NAME = 200


def why_not(findings: Findings) -> list[str]:
    """How near the search came, and what stands in the way. Empty unless "not_found"."""
    if findings.status != "not_found":
        return []
    lines = []
    if len(findings.near_misses):
        gap, prediction = findings.near_miss_objectives[["gap", "prediction"]].iloc[0]
        (changes,) = changes_by_row(findings, Encoded(findings, findings.near_misses[:1]))
        prediction = checks.plain(prediction)
        reached = f"{output_name(findings)} would be {prediction_text(findings, prediction)}"
        # A label's gap is to the leading class, which the sentence does not show.
        reached += "" if findings.target.kind == "label" else f", a gap of {gap:.3g}"
        lines.append(f"Closest: if {conditions(changes, _MOST_LISTED)}, {reached}.")
        if _is_no_closer(findings, prediction, gap):
            lines = ["No change that was tried brought the prediction any closer."]
    if findings.stop_reason == "enumerated":
        lines.insert(0, _grid(findings))
    if findings.blockers:
        blockers = "; ".join(map(printable, findings.blockers))
        lines.append(f"Lifting any one of these constraints gives an answer: {blockers}.")
    if findings.untested:
        lines.append(
            "Too few evaluations or too little time were left to tell whether lifting these "
            f"would help: {listed(findings.untested, printable, _MOST_LISTED)}."
        )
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


def _grid(findings: Findings) -> str:
    """The values that "impossible" speaks of."""
    encoded = Encoded(findings)
    space, features = encoded.space(), list(encoded.layout.features.values())
    if not space.max_changed:
        return "The grid holds only the row itself: no feature can change."

    def describe(j: int) -> str:
        return f"{printable(encoded.names[j])} {_values_tried(features[j], space.axes[j])}"

    return f"The grid: {listed(np.flatnonzero(space.movable).tolist(), describe, _MOST_AXES)}."


def _values_tried(feature: Feature, axis: Axis) -> str:
    def text(value: float) -> str:
        if isinstance(feature, Numeric):
            return value_text(as_read(axis.storage, float(value)))
        return value_text(levels_of(feature)[int(value)])

    ends = f"from {text(axis.low)} to {text(axis.high)}"
    if axis.choices is None and axis.size > 1:
        return f"{ends} in steps of {axis.step:,.10g}"
    if axis.size <= _MOST_LISTED:
        return f"at {joined(list(map(text, axis.values())), 'or')}"
    count = f"{axis.size:,.0f}"
    return f"at {count} values {ends}" if isinstance(feature, Numeric) else f"at {count} levels"


def notes(findings: Findings) -> list[str]:
    """What a reader should know about the row, and about how the answer was reached."""
    if findings.status == "failed":
        return []
    encoded = Encoded(findings)
    return [
        *_on_the_row(findings),
        *_on_the_features(findings, encoded),
        *_on_the_search(findings, encoded),
    ]


def _on_the_row(findings: Findings) -> Iterator[str]:
    for name, given in findings.recomputed:
        (computed,) = cells(name, findings.schema.features[name], findings.row)
        yield (
            f"{printable(name)} is {value_text(given)} in the row as given, but its formula gives "
            f"{value_text(computed)}, which is what the model got."
        )
    if dtypes.is_missing(findings.prediction):
        empty = findings.row.columns[findings.row.isna().to_numpy()[0]].tolist()
        if empty:
            yield f"The row has no value for {listed(empty, printable, _MOST_LISTED)}."
    if findings.status != "already_met" and _reaches_as_it_is(findings):
        yield "The row reaches the target as it is, but breaks a constraint."


def _on_the_features(findings: Findings, encoded: Encoded) -> Iterator[str]:
    if fixed := of_kind(findings.schema, Fixed):
        columns = [printable(f"{name} ({feature.reason})") for name, feature in fixed.items()]
        yield f"Passed to the model untouched: {joined(columns)}."
    for name, feature in of_kind(findings.schema, Categorical).items():
        count = len(levels_of(feature))
        if count >= _LEVELS_OF_A_NAME and encoded.changed[:, encoded.names.index(name)].any():
            yield (
                f"{printable(name)} has {count:,} levels. If it is a name or an identifier, "
                "make it immutable."
            )


def _on_the_search(findings: Findings, encoded: Encoded) -> Iterator[str]:
    if not findings.ranked and (unchecked := unchecked_strategies(findings, encoded)):
        yield f"Which changes are needed is unknown for {unchecked}."
    if findings.objectives["implausibility"].isna().any():
        yield "Plausibility is unavailable without data."
    if findings.plausibility_sample:
        yield f"Plausibility is measured on {findings.plausibility_sample:,} sampled rows."
    if findings.status == "found" and findings.stop_reason == "time_limit":
        yield "The time limit ended the search early."


def unchecked_strategies(findings: Findings, encoded: Encoded) -> str:
    """Such as "2 of 9 strategies". Empty if the needed changes of all are known."""
    needed, own = needed_by_strategy(findings, encoded), set(encoded.changed_features())
    count = sum(needed.get(features) is None for features in own)
    return f"{count:,} of {counted(len(own), 'strategy', 'strategies')}" if count else ""
