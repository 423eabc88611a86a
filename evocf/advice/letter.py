"""Advice in a person's words. All text that leaves here is safe to print."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any, NamedTuple

from evocf.advice.contents import Contents
from evocf.answer.findings import Encoded, Findings
from evocf.answer.tables import Change, effects_by_row
from evocf.answer.text import notes, phrases, wording
from evocf.answer.text.outputs import outputs_of
from evocf.answer.text.words import (
    amount_text,
    clause_text,
    difference_text,
    present_text,
    target_text,
    value_text,
)
from evocf.files.text import printable
from evocf.question.features import Numeric, range_of
from evocf.question.frames import dtypes
from evocf.question.ranges import as_read

_MOST_LISTED = 5
_GIVEN_UP = {
    "margin": "This advice is close to the limit, so a small change in how decisions are made "
    "could undo it.",
    "room": "There is little or no room around these values, so they must be met closely.",
    "round": "No round values would do.",
    "trend": "A change here works in this case, although it usually has the opposite effect.",
}


class Letter(NamedTuple):
    opening: str
    options: list[str]
    remarks: list[str]
    details: list[str]


def compose(advice: Contents, details: bool) -> Letter:
    result = advice._result
    effects = effects_by_row(result, Encoded(result))
    options = [
        _option(result, list(steps.itertuples()), followed)
        for (_, steps), followed in zip(advice.steps.groupby("option"), effects, strict=True)
    ]
    remarks = _assumptions(advice) if options else _obstacles(result)
    return Letter(opening(advice), options, remarks, _details(advice) if details else [])


def text(letter: Letter) -> str:
    options = [f"{place}. {option}" for place, option in enumerate(letter.options, start=1)]
    blocks = [[letter.opening, *options], letter.remarks, letter.details]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def page(letter: Letter) -> str:
    from evocf.views.web import pages

    return pages.printable_page("advice/letter.html", letter._asdict())


def opening(advice: Contents) -> str:
    result = advice._result
    if result.status == "failed":
        return printable(f"No advice could be given. {result.error}")
    outcome = _outcome(result)
    if result.status == "already_met":
        return f"Nothing needs to change: things as they are already lead to {outcome}."
    if result.status == "found":
        which = "this" if len(advice.options) == 1 else "any one of these"
        apart = " apart from what follows" * bool(result.graph)
        return f"With everything else the same{apart}, {which} would lead to {outcome}:"
    if result.proven:
        return f"None of the changes that can be considered would lead to {outcome}."
    limit = " in the time allowed" if result.stop_reason == "time_limit" else ""
    return f"No change was found{limit} that would lead to {outcome}. One may still exist."


def _outcome(result: Findings) -> str:
    target = result.target
    if target.outcome is None and target.kind in ("label", "probability"):
        decision = f"the decision {value_text(target.name)}"
        return decision if target.kind == "label" else f"a high enough chance of {decision}"
    return target_text(target)


def _option(result: Findings, steps: list[Any], effects: list[Change]) -> str:
    """What to do, and then what follows. Effects are those of the values to aim for."""
    schema, text = result.schema, phrases.sentence([instruction(result, step) for step in steps])
    if not effects:
        return text
    aims = [amount_text(schema, step.feature, step.new) for step in steps if step.low < step.high]
    at = f"At {wording.joined(aims)}, that" if aims else "That"
    moves = wording.joined([phrases.movement(schema, effect) for effect in effects])
    return f"{text} {at} is expected to take {moves}, with nothing more to do."


def instruction(result: Findings, step: Any) -> str:
    """Such as "raise income from €800 to between €1,000 and €1,600"."""
    schema = result.schema
    old = present_text(schema, step.feature, step.old, step.new, quoted=True)
    if dtypes.is_missing(step.old):
        return f"show that {phrases.spoken_name(schema, step.feature)} is {goal(result, step)}"
    direction = "to"
    if isinstance(schema.features[step.feature], Numeric):
        direction = "up" if step.new > step.old else "down"
    return phrases.instruction(schema, step.feature, direction, old=old, new=goal(result, step))


def goal(result: Findings, step: Any) -> str:
    """A step's level or range. The values that the constraints skip are not promised."""
    schema, limits, name = result.schema, result.constraints, step.feature
    if not step.low < step.high:
        return amount_text(schema, name, step.new, quoted=True)
    low, high = (amount_text(schema, name, value) for value in (step.low, step.high))
    span = f"between {low} and {high}"
    if (end := _open_end(result, step)) is not None:
        span = f"{low} or more" if end == step.high else f"{high} or less"
    elif name in limits.allowed:
        storage = dtypes.storage_of(result.row[name].dtype)
        values = sorted({as_read(storage, float(value)) for value in limits.allowed[name]})
        texts = [amount_text(schema, name, v) for v in values if step.low <= v <= step.high]
        few = len(texts) <= _MOST_LISTED
        span = wording.joined(texts, "or") if few else f"{span} among the permitted values"
    if name in limits.steps:
        span += f" in steps of {difference_text(schema, name, limits.steps[name])}"
    return span


def _open_end(result: Findings, step: Any) -> float | None:
    """The far end, if it is the feature's own and no constraint names values beyond it."""
    if not step.low < step.high or step.feature in result.constraints.allowed:
        return None
    lowest, highest = range_of(result.schema.features[step.feature])
    floor, ceiling = result.constraints.bounds.get(step.feature, (None, None))
    if step.high > step.new:
        far, reaches, bound, end = step.high, step.high >= highest, ceiling, highest
    else:
        far, reaches, bound, end = step.low, step.low <= lowest, floor, lowest
    return float(far) if reaches and bound in (None, -math.inf, math.inf, end) else None


def _assumptions(advice: Contents) -> list[str]:
    result, steps = advice._result, advice.steps
    lines = [_GIVEN_UP[what] for what in advice.given_up]
    if steps["option"].duplicated().any():
        lines.append("An option works only if all of its changes are made.")
    if result.graph:
        lines.append(
            "What follows from a change rests on assumptions about how these things affect each "
            "other. The options are only as true as those assumptions."
        )
    if ends := dict.fromkeys(filter(None, (_checked_up_to(result, s) for s in steps.itertuples()))):
        lines.append(f"Open ranges were checked as far as {wording.joined(list(ends))}.")
    return [
        *lines,
        "This assumes that the details on record are right, and that decisions are still made as "
        "they are today. It is not a promise.",
    ]


def _checked_up_to(result: Findings, step: Any) -> str:
    """An open range's end, to two digits: in full, it is somebody's record."""
    if not (end := _open_end(result, step)):  # 0 goes without saying
        return ""
    short = float(
        Context(2, ROUND_FLOOR if end > step.new else ROUND_CEILING).create_decimal(str(end))
    )
    end = short if step.low <= short <= step.high else end
    schema, name = result.schema, step.feature
    return f"{amount_text(schema, name, end)} for {phrases.spoken_name(schema, name)}"


def _obstacles(result: Findings) -> list[str]:
    if not result.blockers:
        return []
    limits = [clause_text(result.schema, result.constraints, each) for each in result.blockers]
    which = "this limit" if len(limits) == 1 else "any one of these limits"
    return [f"It would be possible without {which}: {'; '.join(limits)}."]


def _details(advice: Contents) -> list[str]:
    result = advice._result
    if result.status != "found":
        return [wording.headline(result), *notes.why_not(result), *notes.notes(result)]
    lines = [f"Now, {wording.now_text(result)}. The margin is {advice.margin:.3g}."]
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
