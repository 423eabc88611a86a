"""What is said beside the counterfactuals: why there are none, and what a reader should know."""

from collections.abc import Hashable, Iterator
from functools import partial

import numpy as np

from evocf.answer.findings import (
    Encoded,
    Findings,
    Graph,
    Names,
    base_method,
    is_accepted_but_breaks_a_constraint,
)
from evocf.answer.ranking import needed_by_strategy, unchecked
from evocf.answer.tables import cells, changes_by_row, effects_by_row
from evocf.answer.text.outputs import outputs_of
from evocf.answer.text.wording import conditions, counted, features_listed, joined, listed
from evocf.answer.text.words import (
    amount_text,
    clause_text,
    difference_text,
    feature_text,
    value_text,
)
from evocf.files.text import printable
from evocf.question.axis import Axis
from evocf.question.features import Categorical, Fixed, Numeric, columns_of, levels_of
from evocf.question.ranges import as_read
from evocf.question.schema import Schema, of_kind

_MOST_LISTED = 6
_MOST_AXES = 20
# One repeated value keeps a column of names from being taken for an identifier.
_LEVELS_OF_A_NAME = 200


def why_not(findings: Findings, *, with_blockers: bool = True) -> list[str]:
    """How near the search came, and what stands in the way. Empty unless "not_found"."""
    if findings.status != "not_found":
        return []
    lines = [_closest(findings)] if len(findings.near_misses) else []
    worded = partial(clause_text, findings.schema, findings.constraints)
    if findings.proven:
        lines.insert(0, _grid(findings, "The grid", _MOST_AXES))
    else:
        lines.append(_grid(findings, "The search grid", _MOST_LISTED))
    if findings.blockers and with_blockers:
        blockers = "; ".join(map(worded, findings.blockers))
        lines.append(
            f"Lifting any one of these constraints gives an answer: {blockers}. This list may be "
            "incomplete."
        )
    if any(isinstance(findings.schema.features[name], Numeric) for name, *_ in findings.graph):
        lines.append("No action may take an effect out of its range, which bounds can widen.")
    if findings.untested and not findings.blockers_sought:
        lines.append("It was not asked which constraints stand in the way.")
    elif findings.untested:
        lines.append(
            "Too few evaluations or too little time were left to tell whether lifting these "
            f"would help: {listed(findings.untested, worded, _MOST_LISTED)}."
        )
    return lines


def next_step(findings: Findings) -> list[str]:
    """What a reader can do where there is nothing to explain."""
    if findings.status != "already_met":
        return []
    return [
        "Nothing needs to change. To see what would lose this outcome, or what a better one "
        "would take, ask again with that as the target."
    ]


def _closest(findings: Findings) -> str:
    gap, prediction = findings.near_miss_objectives[["gap", "prediction"]].iloc[0]
    first = outputs_of(findings)[0]
    # Nothing is closer than an accepted row, so there the closest that may be taken is named.
    is_accepted = is_accepted_but_breaks_a_constraint(findings)
    if not is_accepted and first.is_no_closer(findings.prediction, prediction, gap):
        return first.no_progress
    closest = Encoded(findings, 1, missed=True)
    (changes,), (effects,) = changes_by_row(findings, closest), effects_by_row(findings, closest)
    reached = joined([f"{o.name} would be {o.text(prediction)}" for o in outputs_of(findings)])
    reached += first.gap_text(gap)
    return f"Closest: if {conditions(findings.schema, changes, effects, _MOST_LISTED)}, {reached}."


def _grid(findings: Findings, title: str, most: int) -> str:
    """The values that "impossible" and "not found" speak of."""
    encoded = Encoded(findings)
    space, schema = encoded.space(), findings.schema
    if not space.max_changed:
        return "The grid holds only the row itself: no feature can change."

    def describe(j: int) -> str:
        name = encoded.names[j]
        return f"{feature_text(schema, name)} {_values_tried(schema, name, space.axes[j])}"

    return f"{title}: {listed(np.flatnonzero(space.movable).tolist(), describe, most)}."


def _values_tried(schema: Schema, name: Hashable, axis: Axis) -> str:
    feature = schema.features[name]

    def text(value: float) -> str:
        if isinstance(feature, Numeric):
            return amount_text(schema, name, as_read(axis.storage, float(value)))
        return amount_text(schema, name, levels_of(feature)[int(value)], quoted=True)

    ends = f"from {text(axis.low)} to {text(axis.high)}"
    if axis.choices is None and axis.size > 1:
        codes = [value_text(as_read(axis.storage, code)) for code in axis.skipped]
        but = f" (but not {joined(codes, 'or')})" if codes else ""
        return f"{ends} in steps of {difference_text(schema, name, axis.step)}{but}"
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
        *on_the_causes(findings.schema, findings.graph, findings.stuck),
        *_on_the_search(findings, encoded),
    ]


def _on_the_row(findings: Findings) -> Iterator[str]:
    schema = findings.schema
    for name, given in findings.recomputed:
        (computed,) = cells(name, schema.features[name], findings.row)
        old, new = (amount_text(schema, name, value, quoted=True) for value in (given, computed))
        yield (
            f"{feature_text(schema, name)} is {old} in the row as given, but its formula gives "
            f"{new}, which is what the model got."
        )
    if any(output.is_missing(findings.prediction) for output in outputs_of(findings)):
        lacking = set(findings.row.columns[findings.row.isna().to_numpy()[0]])
        empty = [name for name, f in schema.features.items() if lacking & {*columns_of(name, f)}]
        if empty:
            yield f"The row has no value for {features_listed(schema, empty, _MOST_LISTED)}."
    if is_accepted_but_breaks_a_constraint(findings):
        yield "The row reaches the target as it is, but breaks a constraint."


def _on_the_features(findings: Findings, encoded: Encoded) -> Iterator[str]:
    text = partial(feature_text, findings.schema)
    if fixed := of_kind(findings.schema, Fixed):
        columns = [f"{text(name)} ({printable(each.reason)})" for name, each in fixed.items()]
        yield f"Passed to the model untouched: {joined(columns)}."
    for name, feature in of_kind(findings.schema, Categorical).items():
        count = len(levels_of(feature))
        if count >= _LEVELS_OF_A_NAME and encoded.changed[:, encoded.names.index(name)].any():
            yield (
                f"{text(name)} has {count:,} levels. If it is a name or an identifier, "
                "make it immutable."
            )


def on_the_causes(schema: Schema, graph: Graph, stuck: Names) -> Iterator[str]:
    def describe(equation: tuple[Hashable, Names, str, float | None, int]) -> str:
        name, parents, kind, fit, _ = equation
        quality = printable(kind) + ("" if fit is None else f", fit {fit:.2f}")
        sources = features_listed(schema, parents, _MOST_LISTED)
        return f"{feature_text(schema, name)} follows {sources} ({quality})"

    if graph:
        rest = f"; and {len(graph) - _MOST_AXES} more" * (len(graph) > _MOST_AXES)
        equations = "; ".join(map(describe, graph[:_MOST_AXES]))
        yield f"These answers are only as true as the stated graph: {equations}{rest}."
    if stuck:
        yield (
            f"In this row, {features_listed(schema, stuck, _MOST_LISTED)} cannot follow: a value "
            "of it or of its equation is missing."
        )


def _on_the_search(findings: Findings, encoded: Encoded) -> Iterator[str]:
    if not findings.ranked and (strategies := unchecked_strategies(findings, encoded)):
        yield f"Which changes are needed is unknown for {strategies}."
    if findings.objectives["implausibility"].isna().any():
        yield "Plausibility is unavailable without data."
    if findings.plausibility_sample:
        yield f"Plausibility is measured on {findings.plausibility_sample:,} sampled rows."
    # Of a proof that ran out of time, `on_the_proof` says so.
    is_unproven = base_method(findings) == "Exact" and not findings.proven
    if findings.status == "found" and findings.stop_reason == "time_limit" and not is_unproven:
        yield "The time limit ended the search early."


def unchecked_strategies(findings: Findings, encoded: Encoded) -> str:
    """Such as "2 of 9 strategies". Empty if the needed changes of all are known, or not sought."""
    needed, own = needed_by_strategy(findings, encoded), set(encoded.changed_features())
    count = sum(unchecked(findings, list(map(needed.get, own))))
    return f"{count:,} of {counted(len(own), 'strategy', 'strategies')}" if count else ""
