"""Each option in words: what to do, and what follows from it."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from evocf import checks
from evocf.advice.data import AdviceData
from evocf.advice.goals import StepGoal
from evocf.data import dtypes
from evocf.result.data import Encoded, ResultData, classes_reached, followers_of, too_unusual
from evocf.result.tables import Change, cells, changes_by_row, effects_by_row
from evocf.result.text import changes, sentences
from evocf.result.text.outputs import outputs_of
from evocf.result.text.rounding import roughly
from evocf.result.text.values import amount_text, present_text, value_text
from evocf.spec.features import Derived, Numeric, is_special, levels_of
from evocf.spec.schema import Schema, of_kind
from evocf.spec.target import wanted_classes

_DIGITS_OF_A_DERIVED_VALUE = 3


def option_texts(advice: AdviceData, steps: list[tuple[Any, StepGoal]]) -> list[str]:
    result, parts, texts = advice._result, parts_of_options(advice), []
    for number, (effects, derived) in enumerate(consequences(result)):
        own = [(step, goal) for step, goal in steps if step.option == number]
        text = _option(result.schema, own, effects, derived)
        text += _class_reached(result, [step for step, _ in own], number)
        texts.append(text + _comparison(advice, number, parts[number]))
    return texts


def option_numbers(positions: Iterable[int]) -> str:
    return sentences.joined([str(position + 1) for position in positions], "or")


def parts_of_options(advice: AdviceData) -> list[list[int]]:
    """Per option, the others that it contains."""
    steps = [list(lines.itertuples()) for _, lines in advice.steps.groupby("option")]
    return [
        [n for n, part in enumerate(steps) if part is not own and _contains(own, part)]
        for own in steps
    ]


def _comparison(advice: AdviceData, number: int, parts: list[int]) -> str:
    """What an option offers over the others, where the reader could not tell."""
    margins, modest = advice.options["margin"], advice.options["modest"]
    less_safe = margins < margins[number]
    if parts:  # one that lies as deep lies on a bump of the model
        purpose = "leaves more to spare" if less_safe[parts].all() else "is a precaution"
        enough = f"Option {option_numbers(parts)} would be enough"
        return f" {enough}: the rest {purpose} if anything else changes."
    safest = margins.idxmax() if modest.all() else modest.idxmin()
    beaten = margins.index[less_safe & modest]
    # The letter calls an unusual option less certain, and so does not commend it.
    if number != safest or not len(beaten) or too_unusual(advice._result)[number]:
        return ""
    return f" This leaves more to spare than option {option_numbers(beaten)}."


def _contains(steps: list[Any], part: list[Any]) -> bool:
    """Whether whoever takes the `steps` has also taken those of `part`."""
    aims = {step.feature: step.new for step in steps}
    return all(
        step.feature in aims
        and (aims[step.feature] == step.new or _lies_within(step, aims[step.feature]))
        for step in part
    )


def _lies_within(step: Any, value: Any) -> bool:
    return bool(step.low < step.high and step.low <= value <= step.high)


def consequences(result: ResultData) -> Iterator[tuple[list[Change], list[Change]]]:
    """Per option: its effects, and the followers and derived features that move with it."""
    encoded = Encoded(result)
    moves = zip(changes_by_row(result, encoded), effects_by_row(result, encoded), strict=True)
    for number, (made, effects) in enumerate(moves):
        derived = [change for change in made if change.feature in followers_of(result, number)]
        for name, feature in of_kind(result.schema, Derived).items():
            (old,) = cells(name, feature, result.row)
            new = cells(name, feature, result.counterfactuals)[number]
            if value_text(old) != value_text(new):
                old = roughly(old, _DIGITS_OF_A_DERIVED_VALUE, new)
                new = roughly(new, _DIGITS_OF_A_DERIVED_VALUE, old)
                derived.append(Change(name, old, new, "to"))
        yield effects, derived


def _option(
    schema: Schema, steps: list[tuple[Any, StepGoal]], effects: list[Change], derived: list[Change]
) -> str:
    """What to do, and then what follows from the values to aim for."""
    text = changes.sentence([_instruction(schema, step, goal) for step, goal in steps])
    if not effects and not derived:
        return text
    subject = "that" if len(steps) == 1 else "this option"
    opening = _at_the_aims(schema, [step for step, _ in steps], subject)
    moves = sentences.joined([changes.movement(schema, change) for change in (*effects, *derived)])
    if not effects:
        are_amounts = all(checks.is_number(change.new) for change in derived)
        return f"{text} {opening} {'takes' if are_amounts else 'also changes'} {moves}."
    return f"{text} {opening} is expected to take {moves}, with nothing more to do."


def _at_the_aims(schema: Schema, steps: list[Any], subject: str) -> str:
    """Opens a sentence on `subject` that is known to hold only at the values to aim for."""
    aims = {s.feature: amount_text(schema, s.feature, s.new) for s in steps if s.low < s.high}
    if not aims:
        return subject.capitalize()
    if len(steps) == 1:
        return f"At {aims[steps[0].feature]}, {subject}"
    named = [f"{changes.spoken_name(schema, name)} at {aim}" for name, aim in aims.items()]
    return f"With {sentences.joined(named)}, {subject}"


def _class_reached(result: ResultData, steps: list[Any], number: int) -> str:
    """Which of several wanted classes an option leads to. Elsewhere in its ranges, another may."""
    decisions = [
        f"{sentences.joined([value_text(name) for name in reached])}{output.whose}"
        for output, reached in zip(outputs_of(result), classes_reached(result, number), strict=True)
        if reached and len(wanted_classes(output.target)) > 1 and not output.target.outcome
    ]
    if not decisions or result.target.outcome:
        return ""
    opening = _at_the_aims(result.schema, steps, "the decision")
    return f" {opening} would be {sentences.joined(decisions)}."


def _instruction(schema: Schema, step: Any, goal: StepGoal) -> str:
    """Such as "raise income from €800 to between €1,000 and €1,600"."""
    if (answer := _yes_or_no(schema, step.feature, step.new)) is not None:
        name = changes.spoken_name(schema, step.feature)
        if name.startswith(("a ", "an ")):
            return f"have {name}" if answer else f"no longer have {name}"
        return f'be able to answer {"yes" if answer else "no"} to "{name}"'
    if dtypes.is_missing(step.old):
        return f"show that {changes.spoken_name(schema, step.feature)} is {goal.words}"
    direction, feature = "to", schema.features[step.feature]
    if isinstance(feature, Numeric) and not is_special(feature, step.old):
        direction = "up" if step.new > step.old else "down"
    old = present_text(schema, step.feature, step.old, step.new, quoted=True)
    return changes.instruction(schema, step.feature, direction, old=old, new=goal.words)


def _yes_or_no(schema: Schema, name: Hashable, level: Any) -> bool | None:
    """None unless the feature is a question of yes or no, which nobody "changes from no to yes"."""
    feature, level = schema.features[name], checks.plain(level)
    words = {amount_text(schema, name, each).lower() for each in levels_of(feature)}
    if words in ({"yes", "no"}, {"true", "false"}):
        return amount_text(schema, name, level).lower() in ("yes", "true")
    is_a_thing = (feature.label or "").startswith(("a ", "an "))
    return level if is_a_thing and isinstance(level, bool) else None
