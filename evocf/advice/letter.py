"""Advice in a person's words. All text that leaves here is safe to print."""

import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import pandas as pd

from evocf import checks
from evocf.advice.amounts import may_be_rounded, typical_amount
from evocf.advice.data import AdviceData, runs_upwards
from evocf.advice.goals import StepGoal, goals
from evocf.advice.instructions import consequences, option_numbers, option_texts, parts_of_options
from evocf.data import dtypes
from evocf.files.text import printable
from evocf.result.data import ResultData, breaks, is_accepted_but_breaks_a_constraint, too_unusual
from evocf.result.text import changes, sentences
from evocf.result.text.outputs import outputs_of
from evocf.result.text.remarks import on_the_answer, on_the_causes, why_not
from evocf.result.text.sentences import counted, joined
from evocf.result.text.values import (
    amount_text,
    difference_text,
    present_text,
    target_text,
    value_text,
)
from evocf.spec.features import Fixed, Numeric, levels_of
from evocf.spec.schema import Schema
from evocf.spec.target import decision_words

_GIVEN_UP = {
    "room": "There is little or no room around these values, so they must be met closely.",
    "round": "No round values would do.",
    "trend": "A change here works in this case, although it usually has the opposite effect.",
}
# Where the time ran out, a quality may be missing only because it was not sought.
_NOT_CHECKED = {
    "room": "Other values nearby may not work, so these must be met closely.",
    "round": "Rounder values may work too.",
    "trend": "A change here works in this case, but may not usually help.",
}

_MOST_LEVELS_TO_COMPARE = 5  # the commonest of fifty states is not typical, and is no advice

Fields = Mapping[str, Any]


class StatedReason(NamedTuple):
    """A reason's parts in words. It prints as its `text`."""

    feature: str
    value: str
    typical: str
    text: str

    def __str__(self) -> str:
        return self.text


class Letter(NamedTuple):
    """All but the `details` is for the person advised. Blockers and errors are the analyst's.

    The `opening` leads to the `options`, or says that there are none. `modest` marks each option.
    """

    status: str
    outcome: str
    decision: str
    opening: str
    reasons: Sequence[StatedReason] = ()
    options: Sequence[str] = ()
    modest: Sequence[bool] = ()
    remarks: Sequence[str] = ()
    details: Sequence[str] = ()


def compose(advice: AdviceData, details: bool) -> Letter:
    result, steps = advice._result, list(zip(advice.steps.itertuples(), goals(advice), strict=True))
    options = option_texts(advice, steps)
    return Letter(
        status=result.status,
        outcome=_outcome(result),
        decision=_decision(result),
        reasons=[_reason(advice, *reason[:3]) for reason in advice._reasons],
        opening=_opening(advice),
        options=options,
        modest=advice.options["modest"].tolist(),
        remarks=_remarks(advice, steps) if options else [],
        details=[*_details(advice), *note_on_labels(unlabelled(advice))] if details else [],
    )


def headline(advice: AdviceData) -> str:
    """What stands over the options where they are shown alone, or in their place."""
    result = advice._result
    if is_accepted_but_breaks_a_constraint(result):
        return f"{_decision(result)} {_opening(advice)}"
    return _opening(advice) or _decision(result)


def unlabelled(advice: AdviceData) -> list[Hashable]:
    """The features that the letter has to call by their columns' names."""
    result = advice._result
    moved = [change.feature for pair in consequences(result) for change in chain(*pair)]
    named = [*(reason[0] for reason in advice._reasons), *advice.steps["feature"], *moved]
    return [name for name in dict.fromkeys(named) if not result.schema.features[name].label]


def note_on_labels(names: Collection[Hashable]) -> list[str]:
    """For the letter's author, if there are `unlabelled` features."""
    note = (
        f"The letter has only a column's name for {checks.listing(names)}. Declare a label for "
        "each, in words that its reader knows."
    )
    return [printable(note)] if names else []


def _decision(result: ResultData) -> str:
    if result.status == "failed":
        return "No advice could be given."
    outcome = _outcome(result)
    if result.status == "already_met":
        return f"Nothing needs to change: things as they are already lead to {outcome}."
    if is_accepted_but_breaks_a_constraint(result):
        return (
            f"Things as they are already lead to {outcome}, but are outside the limits that were "
            "set."
        )
    return f"The answer is no: the details that we hold do not lead to {outcome}."


def _reason(advice: AdviceData, name: Hashable, value: Any, typical: Any) -> StatedReason:
    """It states facts. Which way a value would have to go is for the options to say."""
    schema = advice._result.schema
    feature, declared = changes.spoken_name(schema, name), schema.features[name]
    own = _value_on_record(schema, name, value)
    if typical is pd.NA or isinstance(declared, Fixed):  # older advice holds a cell of a fixed one
        usual, compares = "not stated", False
    elif typical is None and getattr(declared, "special", None):
        usual, compares = "no amount", False  # most hold a code or nothing, which tells no reader
    else:
        usual = _typical_text(schema, name, typical, value)
        compares = usual.removeprefix("about ") != own
        compares &= len(levels_of(declared)) <= _MOST_LEVELS_TO_COMPARE
        compares &= not _is_led_away(advice, name, value, typical)
    beside = f" (typically {usual})" if compares else ""
    return StatedReason(feature, own, usual, f"{feature[0].upper()}{feature[1:]}: {own}{beside}")


def _is_led_away(advice: AdviceData, name: Hashable, value: Any, typical: Any) -> bool:
    """Whether a number is asked or allowed to move only away from the typical one.

    That one would then read as advice to the contrary, such as to run up debt.
    """
    if dtypes.is_missing(value) or not (checks.is_number(typical) and checks.is_number(value)):
        return False
    limits, rises = advice._result.constraints, typical > value
    steps: Any = advice.steps.dropna().itertuples()
    return name in (limits.decrease_only if rises else limits.increase_only) or any(
        (step.new > step.old) != rises for step in steps if step.feature == name
    )


def _typical_text(schema: Schema, name: Hashable, typical: Any, value: Any) -> str:
    feature = schema.features[name]
    if typical is None or not isinstance(feature, Numeric):
        return _value_on_record(schema, name, typical)
    rough = typical_amount(typical, value)
    about = "about " * (rough != typical or may_be_rounded(rough, feature))
    return about + _value_on_record(schema, name, rough)


def _value_on_record(schema: Schema, name: Hashable, value: Any) -> str:
    if dtypes.is_missing(value):
        return "none on record"
    text = present_text(schema, name, value)
    if (names := getattr(schema.features[name], "names", None)) and value in names:
        return text
    if isinstance(value, bool):
        return "yes" if value else "no"
    return text.replace("_", " ") if isinstance(value, str) else text


def _opening(advice: AdviceData) -> str:
    result, outcome = advice._result, _outcome(advice._result)
    if result.status in ("failed", "already_met"):
        return ""
    if is_accepted_but_breaks_a_constraint(result):
        return _what_would(advice, f"keep to those limits and still lead to {outcome}")
    return _what_would(advice, f"lead to {outcome}")


def _what_would(advice: AdviceData, succeed: str) -> str:
    result = advice._result
    if result.status == "found":
        which = "this" if len(advice.options) == 1 else "any one of these"
        apart = " apart from what follows" if result.graph or result.followers else ""
        return f"With everything else the same{apart}, {which} would {succeed}:"
    if result.proven:
        return f"None of the changes that can be considered would {succeed}."
    limit = " in the time allowed" if result.stop_reason == "time_limit" else ""
    return f"No change was found{limit} that would {succeed}. One may still exist."


def _outcome(result: ResultData) -> str:
    return decision_words(result.target, value_text) or target_text(result.target)


def _remarks(advice: AdviceData, steps: list[tuple[Any, StepGoal]]) -> list[str]:
    result = advice._result
    is_late = result.stop_reason == "time_limit"
    lines = ["The time allowed ran out, so there may be easier options."] * is_late
    lines += _on_modest_options(advice)
    words = _NOT_CHECKED if is_late else _GIVEN_UP
    lines += [words[quality] for quality in advice.given_up if quality in words]
    lines += _on_unusual_options(result)
    lines += [
        sentences.breaking("This" if len(advice.options) == 1 else f"Option {number}", texts)
        for number, texts in enumerate(breaks(result), start=1)
        if texts
    ]
    lines += _on_whole_options(advice)
    if result.graph:
        lines.append(
            "What follows from a change rests on assumptions about how these things affect each "
            "other. The options are only as true as those assumptions."
        )
    if ends := _open_ends(result.schema, steps):
        lines.append(f"We did not consider {joined(ends, 'or')}.")
    if strides := _strides(result.schema, steps):
        lines.append(f"We considered {joined(strides)}.")
    # Which range a rule or an effect's limit has cut short is not known here.
    is_closed = any(step.low < step.high and goal.open_end is None for step, goal in steps)
    if is_closed and (result.constraints.rules or result.graph):
        lines.append("A range may end where we stopped looking, so values past it may work too.")
    return [
        *lines,
        "This assumes that the details on record are right, and that decisions are still made as "
        "they are today. It is not a promise.",
    ]


def _on_modest_options(advice: AdviceData) -> list[str]:
    modest = advice.options["modest"] | ("margin" in advice.given_up)
    if not modest.any():
        return []
    which = "this advice" if modest.all() else f"option {option_numbers(modest.index[modest])}"
    return [f"A small change in other details, or in how decisions are made, could undo {which}."]


def _on_whole_options(advice: AdviceData) -> list[str]:
    """It is not said of an option whose own words name a part that is enough."""
    sizes, parts = advice.steps["option"].value_counts(), parts_of_options(advice)
    if not (whole := [n for n in advice.options.index if sizes[n] > 1 and not parts[n]]):
        return []
    which = f"Option {option_numbers(whole)}" if any(parts) else "An option"
    return [f"{which} counts as a whole: a part of it may not be enough."]


def _on_unusual_options(result: ResultData) -> list[str]:
    is_unusual = too_unusual(result).tolist()
    if not any(is_unusual):
        return []
    numbers = option_numbers(position for position, flag in enumerate(is_unusual) if flag)
    which = "This" if len(is_unusual) == 1 else f"Option {numbers}"
    return [f"{which} would make a case unlike those on record, so the outcome is less certain."]


def _open_ends(schema: Schema, steps: list[tuple[Any, StepGoal]]) -> list[str]:
    ends = []
    for step, goal in steps:
        if goal.open_end is None:
            continue
        rises = runs_upwards(schema.features[step.feature], step.old, step.new)
        if rises or goal.open_end != 0:  # that "or less" stops at 0 goes without saying
            name, side = changes.spoken_name(schema, step.feature), "above" if rises else "below"
            ends.append(f"{name} {side} {amount_text(schema, step.feature, goal.open_end)}")
    return list(dict.fromkeys(ends))


def _strides(schema: Schema, steps: list[tuple[Any, StepGoal]]) -> list[str]:
    names = defaultdict(list)  # by the stride in words
    for name, stride in dict.fromkeys((step.feature, goal.stride) for step, goal in steps):
        if stride is not None:
            names[difference_text(schema, name, stride)].append(changes.spoken_name(schema, name))
    return [f"{joined(names[stride])} in steps of {stride}" for stride in names]


def _details(advice: AdviceData) -> list[str]:
    result = advice._result
    if result.status != "found":
        return [sentences.headline(result), *why_not(result), *on_the_answer(result)]
    margin = "was not measured in time" if math.isnan(advice.margin) else f"is {advice.margin:.3g}"
    lines = [f"Now, {sentences.now_text(result)}. The margin {margin}."]
    for number, option in enumerate(advice.options.to_dict("records")):
        columns = advice.steps["feature"][advice.steps["option"] == number]
        outputs = [f"{o.name} is {o.text(option['prediction'])}" for o in outputs_of(result)]
        checked = f"held at {counted(option['checked'], 'point')}"
        lines.append(
            f"Option {number + 1} changes {joined([printable(repr(c)) for c in columns])}, "
            f"at a distance of {option['distance']:.3g}: {joined(outputs)}. Its ranges "
            f"{'are proven to hold' if option['proven'] else checked}."
        )
    return [*lines, *on_the_causes(result.schema, result.graph, result.stuck)]
