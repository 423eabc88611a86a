"""Advice in a person's words. All text that leaves here is safe to print."""

import math
from typing import Any, NamedTuple

from evocf.advice.data import AdviceData
from evocf.advice.goals import StepGoal, goals
from evocf.answer.findings import (
    Encoded,
    Findings,
    classes_reached,
    is_accepted_but_breaks_a_constraint,
)
from evocf.answer.tables import Change, effects_by_row
from evocf.answer.text import notes, phrases, wording
from evocf.answer.text.outputs import outputs_of
from evocf.answer.text.words import (
    amount_text,
    present_text,
    target_text,
    value_text,
)
from evocf.files.text import printable
from evocf.question.features import Numeric
from evocf.question.frames import dtypes
from evocf.question.schema import Schema
from evocf.question.target import classes_text, wanted_classes

_GIVEN_UP = {
    "margin": "This advice is close to the limit, so a small change in how decisions are made "
    "could undo it.",
    "room": "There is little or no room around these values, so they must be met closely.",
    "round": "No round values would do.",
    "trend": "A change here works in this case, although it usually has the opposite effect.",
}
# Where the time ran out, a quality may be missing only because it was not sought.
_NOT_CHECKED = {
    "margin": "This advice may be close to the limit, so that a small change in how decisions are "
    "made could undo it.",
    "room": "Other values nearby may not work, so these must be met closely.",
    "round": "Rounder values may work too.",
    "trend": "A change here works in this case, but may not usually help.",
}


class Letter(NamedTuple):
    """All but the `details` is for the person advised. Blockers and errors are the analyst's."""

    opening: str
    options: list[str]
    remarks: list[str]
    details: list[str]


def compose(advice: AdviceData, details: bool) -> Letter:
    result, steps = advice._result, list(zip(advice.steps.itertuples(), goals(advice), strict=True))
    options = [
        _option(result.schema, [(s, goal) for s, goal in steps if s.option == number], effects)
        + _decision(result, [s for s, _ in steps if s.option == number], number)
        for number, effects in enumerate(effects_by_row(result, Encoded(result)))
    ]
    remarks = _remarks(advice, steps) if options else []
    return Letter(opening(advice), options, remarks, _details(advice) if details else [])


def text(letter: Letter) -> str:
    options = [f"{place}. {option}" for place, option in enumerate(letter.options, start=1)]
    blocks = [[letter.opening, *options], letter.remarks, letter.details]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def page(letter: Letter) -> str:
    from evocf.views.web import pages

    return pages.printable_page("advice/letter.html", letter._asdict())


def opening(advice: AdviceData) -> str:
    result = advice._result
    if result.status == "failed":
        return "No advice could be given."
    outcome = _outcome(result)
    if result.status == "already_met":
        return f"Nothing needs to change: things as they are already lead to {outcome}."
    if is_accepted_but_breaks_a_constraint(result):
        return (
            f"Things as they are already lead to {outcome}, but are outside the limits that were "
            f"set. {_what_would(advice, f'keep to those limits and still lead to {outcome}')}"
        )
    return _what_would(advice, f"lead to {outcome}")


def _what_would(advice: AdviceData, succeed: str) -> str:
    result = advice._result
    if result.status == "found":
        which = "this" if len(advice.options) == 1 else "any one of these"
        apart = " apart from what follows" if result.graph else ""
        return f"With everything else the same{apart}, {which} would {succeed}:"
    if result.proven:
        return f"None of the changes that can be considered would {succeed}."
    limit = " in the time allowed" if result.stop_reason == "time_limit" else ""
    return f"No change was found{limit} that would {succeed}. One may still exist."


def _outcome(result: Findings) -> str:
    target = result.target
    if target.outcome is None and target.kind in ("label", "probability"):
        decision = f"the decision {classes_text(target, value_text)}"
        return decision if target.kind == "label" else f"a high enough chance of {decision}"
    return target_text(target)


def _option(schema: Schema, steps: list[tuple[Any, StepGoal]], effects: list[Change]) -> str:
    """What to do, and then what follows. Effects are those of the values to aim for."""
    text = phrases.sentence([_instruction(schema, step, goal) for step, goal in steps])
    if not effects:
        return text
    ranged = [step for step, _ in steps if step.low < step.high]
    aims = [amount_text(schema, step.feature, step.new) for step in ranged]
    at = f"At {wording.joined(aims)}, that" if aims else "That"
    moves = wording.joined([phrases.movement(schema, effect) for effect in effects])
    return f"{text} {at} is expected to take {moves}, with nothing more to do."


def _decision(result: Findings, steps: list[Any], number: int) -> str:
    """Which of several wanted classes an option leads to. Elsewhere in its ranges, another may."""
    decisions = [
        f"{wording.joined([value_text(name) for name in reached])}{output.whose}"
        for output, reached in zip(outputs_of(result), classes_reached(result, number), strict=True)
        if reached and len(wanted_classes(output.target)) > 1 and not output.target.outcome
    ]
    if not decisions or result.target.outcome:
        return ""
    aims = [amount_text(result.schema, s.feature, s.new) for s in steps if s.low < s.high]
    at = f"At {wording.joined(aims)}, the" if aims else "The"
    return f" {at} decision would be {wording.joined(decisions)}."


def _instruction(schema: Schema, step: Any, goal: StepGoal) -> str:
    """Such as "raise income from €800 to between €1,000 and €1,600"."""
    if dtypes.is_missing(step.old):
        return f"show that {phrases.spoken_name(schema, step.feature)} is {goal.words}"
    direction = "to"
    if isinstance(schema.features[step.feature], Numeric):
        direction = "up" if step.new > step.old else "down"
    old = present_text(schema, step.feature, step.old, step.new, quoted=True)
    return phrases.instruction(schema, step.feature, direction, old=old, new=goal.words)


def _remarks(advice: AdviceData, steps: list[tuple[Any, StepGoal]]) -> list[str]:
    result = advice._result
    if result.stop_reason == "time_limit":
        lines = ["The time allowed ran out, so there may be easier options."]
        lines += [_NOT_CHECKED[quality] for quality in advice.given_up]
    else:
        lines = [_GIVEN_UP[quality] for quality in advice.given_up]
    if advice.steps["option"].duplicated().any():
        lines.append("An option works only if all of its changes are made.")
    if result.graph:
        lines.append(
            "What follows from a change rests on assumptions about how these things affect each "
            "other. The options are only as true as those assumptions."
        )
    if ends := _open_ends(result.schema, steps):
        lines.append(f"Open ranges were checked as far as {wording.joined(ends)}.")
    return [
        *lines,
        "This assumes that the details on record are right, and that decisions are still made as "
        "they are today. It is not a promise.",
    ]


def _open_ends(schema: Schema, steps: list[tuple[Any, StepGoal]]) -> list[str]:
    ends = []
    for step, goal in steps:
        goes_without_saying = goal.open_end == 0 and step.low == 0  # "or less" stops at 0
        if goal.open_end is not None and not goes_without_saying:
            name = phrases.spoken_name(schema, step.feature)
            ends.append(f"{amount_text(schema, step.feature, goal.open_end)} for {name}")
    return list(dict.fromkeys(ends))


def _details(advice: AdviceData) -> list[str]:
    result = advice._result
    if result.status != "found":
        return [wording.headline(result), *notes.why_not(result), *notes.notes(result)]
    margin = "was not measured in time" if math.isnan(advice.margin) else f"is {advice.margin:.3g}"
    lines = [f"Now, {wording.now_text(result)}. The margin {margin}."]
    for number, option in enumerate(advice.options.to_dict("records")):
        columns = advice.steps["feature"][advice.steps["option"] == number]
        outputs = [f"{o.name} is {o.text(option['prediction'])}" for o in outputs_of(result)]
        checked = f"held at {wording.counted(option['checked'], 'point')}"
        lines.append(
            f"Option {number + 1} changes {wording.joined([printable(repr(c)) for c in columns])}, "
            f"at a distance of {option['distance']:.3g}: {wording.joined(outputs)}. Its ranges "
            f"{'are proven to hold' if option['proven'] else checked}."
        )
    return [*lines, *notes.on_the_causes(result.schema, result.graph, result.stuck)]
