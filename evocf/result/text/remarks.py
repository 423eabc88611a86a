"""What is said beside the counterfactuals: why there are none, what is proven, and what to know."""

import math
from collections.abc import Hashable, Iterator
from decimal import ROUND_FLOOR, Context
from functools import partial

import numpy as np

from evocf.files.text import printable
from evocf.problem.axis import Axis, as_read, bounds_of
from evocf.problem.effects import derived_range
from evocf.result.data import (
    Encoded,
    Graph,
    Names,
    ResultData,
    base_method,
    is_a_selection,
    is_accepted_but_breaks_a_constraint,
    nearest_distance,
)
from evocf.result.ranking import needed_by_strategy, unchecked
from evocf.result.tables import cells, changes_by_row, consequences_by_row
from evocf.result.text.outputs import outputs_of
from evocf.result.text.sentences import conditions, counted, features_listed, joined, listed
from evocf.result.text.values import (
    amount_text,
    clause_text,
    difference_text,
    feature_text,
    present_text,
    value_text,
)
from evocf.spec.features import Categorical, Derived, Fixed, Numeric, columns_of, levels_of
from evocf.spec.schema import Schema, of_kind

_MOST_LISTED = 6
_MOST_AXES = 20
_LEVELS_OF_A_NAME = 200  # so many may be an identifier that was not recognised

_DIGITS = 4
_ROUNDED_DOWN = Context(_DIGITS, ROUND_FLOOR)  # rounded up, a bound would claim too much
_EXACT_CURVE = "Every row on the search grid was tried, so no outcome can be had for less"
_UNPROVEN = {
    "time_limit": "The time limit came before a proof.",
    "max_evaluations": "The evaluations were spent before a proof.",
    "max_rounds": "Too many of the solver's rows were turned down for a proof, as happens where a "
    "rule cuts off a whole region.",
    "misread": "Nothing is proven, since the model answered otherwise than Exact read it.",
}


def why_not(result: ResultData, *, with_blockers: bool = True) -> list[str]:
    """How near the search came, and what stands in the way. Empty unless "not_found"."""
    if result.status != "not_found":
        return []
    lines = [_closest(result)] if len(result.near_misses) else []
    worded = partial(clause_text, result.schema, result.constraints)
    if result.proven:
        lines.insert(0, _grid(result, "The grid", _MOST_AXES))
    else:
        lines.append(_grid(result, "The search grid", _MOST_LISTED))
    if result.blockers and with_blockers:
        blockers = "; ".join(map(worded, result.blockers))
        lines.append(
            f"Lifting any one of these constraints gives an answer: {blockers}. This list may be "
            "incomplete."
        )
    if any(isinstance(result.schema.features[name], Numeric) for name, *_ in result.graph):
        lines.append("No action may take an effect out of its range, which bounds can widen.")
    lines += _derived_ranges(result)
    if result.untested and not result.blockers_sought:
        lines.append("It was not asked which constraints stand in the way.")
    elif result.untested:
        lines.append(
            "Too few evaluations or too little time were left to tell whether lifting these "
            f"would help: {listed(result.untested, worded, _MOST_LISTED)}."
        )
    return lines


def _derived_ranges(result: ResultData) -> Iterator[str]:
    """They limit the search though no constraint states them."""
    schema = result.schema
    for name in of_kind(schema, Derived):
        ends = derived_range(schema, name, result.constraints)
        if ends != bounds_of(name, result.constraints):
            span = [
                f"{side} {present_text(schema, name, end)}"
                for side, end in zip(("below", "above"), ends, strict=True)
                if math.isfinite(end)
            ]
            yield (
                f"No change may take {feature_text(schema, name)} {joined(span, 'or')}, a range "
                "which bounds can widen."
            )


def next_step(result: ResultData) -> list[str]:
    """What a reader can do where there is nothing to explain."""
    if result.status != "already_met":
        return []
    return [
        "Nothing needs to change. To see what would lose this outcome, or what a better one "
        "would take, ask again with that as the target."
    ]


def _closest(result: ResultData) -> str:
    gap, prediction = result.near_miss_objectives[["gap", "prediction"]].iloc[0]
    first = outputs_of(result)[0]
    # Nothing is closer than an accepted row, so there the closest that may be taken is named.
    is_accepted = is_accepted_but_breaks_a_constraint(result)
    if not is_accepted and first.is_no_closer(result.prediction, prediction, gap):
        return first.no_progress
    closest = Encoded(result, 1, missed=True)
    (changes,), (effects,) = changes_by_row(result, closest), consequences_by_row(result, closest)
    reached = joined([f"{o.name} would be {o.text(prediction)}" for o in outputs_of(result)])
    reached += first.gap_text(gap)
    return f"Closest: if {conditions(result.schema, changes, effects, _MOST_LISTED)}, {reached}."


def _grid(result: ResultData, title: str, most: int) -> str:
    """The values that "impossible" and "not found" speak of."""
    encoded = Encoded(result)
    space, schema = encoded.space(), result.schema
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


def on_the_answer(result: ResultData) -> list[str]:
    """What a reader should know about the row, and about how the answer was reached."""
    if result.status == "failed":
        return []
    encoded = Encoded(result)
    return [
        *_on_the_row(result),
        *_on_the_features(result, encoded),
        *on_the_causes(result.schema, result.graph, result.stuck),
        *_on_the_search(result, encoded),
    ]


def _on_the_row(result: ResultData) -> Iterator[str]:
    schema = result.schema
    for name, given in result.recomputed:
        (computed,) = cells(name, schema.features[name], result.row)
        old, new = (amount_text(schema, name, value, quoted=True) for value in (given, computed))
        yield (
            f"{feature_text(schema, name)} is {old} in the row as given, but its formula gives "
            f"{new}, which is what the model got."
        )
    if any(output.is_missing(result.prediction) for output in outputs_of(result)):
        lacking = set(result.row.columns[result.row.isna().to_numpy()[0]])
        empty = [name for name, f in schema.features.items() if lacking & {*columns_of(name, f)}]
        if empty:
            yield f"The row has no value for {features_listed(schema, empty, _MOST_LISTED)}."
    if is_accepted_but_breaks_a_constraint(result):
        yield "The row reaches the target as it is, but breaks a constraint."


def _on_the_features(result: ResultData, encoded: Encoded) -> Iterator[str]:
    text = partial(feature_text, result.schema)
    if fixed := of_kind(result.schema, Fixed):
        columns = [f"{text(name)} ({printable(each.reason)})" for name, each in fixed.items()]
        yield f"Passed to the model untouched: {joined(columns)}."
    for name, feature in of_kind(result.schema, Categorical).items():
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


def _on_the_search(result: ResultData, encoded: Encoded) -> Iterator[str]:
    if result.selected:
        yield "This is of a selection only. The search found other counterfactuals too."
    if not result.ranked and (strategies := unchecked_strategies(result, encoded)):
        yield f"Which changes are needed is unknown for {strategies}."
    if result.objectives["implausibility"].isna().any():
        yield "Plausibility is unavailable without data."
    if result.plausibility_sample:
        yield f"Plausibility is measured on {result.plausibility_sample:,} sampled rows."
    # Of a proof that ran out of time, `on_the_proof` says so.
    is_unproven = base_method(result) == "Exact" and not result.proven
    if result.status == "found" and result.stop_reason == "time_limit" and not is_unproven:
        yield "The time limit ended the search early."


def unchecked_strategies(result: ResultData, encoded: Encoded) -> str:
    """Such as "2 of 9 strategies". Empty if the needed changes of all are known, or not sought."""
    needed, own = needed_by_strategy(result, encoded), set(encoded.changed_features())
    count = sum(unchecked(result, list(map(needed.get, own))))
    return f"{count:,} of {counted(len(own), 'strategy', 'strategies')}" if count else ""


def on_the_proof(result: ResultData) -> list[str]:
    """The proof, the bound or how to get one. The headline says if the target is impossible."""
    if not outputs_of(result)[0].nearest_row_matters:
        claim = f"{_EXACT_CURVE}{' without breaking a relation' * bool(result.n_relations)}."
        return [claim] * (result.proven and result.status == "found" and not result.selected)
    if result.proven:
        return [_proven_nearest(result)] if result.status == "found" else []
    lines = [_bound(result)] if result.lower_bound > 0 else []
    if base_method(result) == "Exact":
        # Picks may lack a proof only because they leave the nearest row out.
        if result.stop_reason in _UNPROVEN and not (is_a_selection(result) and lines):
            lines.append(_UNPROVEN[result.stop_reason])
    elif result.provable:
        lines.append(
            "This model can be read, so method=evocf.Exact(), or --method exact, can look for a "
            "proof either way."
        )
    return lines


def _proven_nearest(result: ResultData) -> str:
    return (
        "Proven nearest: no valid row on the search grid is nearer than counterfactual "
        f"{result.objectives['distance'].idxmin()}, at a distance of "
        f"{_text(nearest_distance(result))}."
    )


def _bound(result: ResultData) -> str:
    bound, nearest = result.lower_bound, nearest_distance(result)
    least = _text(float(_ROUNDED_DOWN.create_decimal(repr(bound))))
    text = f"No valid row on the search grid is nearer than a distance of {least}."
    if result.status != "found":
        return text
    text += f" The nearest here is at {_text(nearest)}"
    if is_a_selection(result):
        return f"{text}."
    if result.stop_reason == "enumerated" and result.n_relations:
        return f"{text}. Every nearer one breaks a relation of the data."
    return f"{text}, so one up to {math.ceil(100 * (1 - bound / nearest))}% nearer may exist."


def _text(distance: float) -> str:
    return f"{float(f'{distance:.{_DIGITS}g}'):,.12g}"
