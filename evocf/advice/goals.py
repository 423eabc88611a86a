"""Where each step leads, in words that cover no value but those that its range holds."""

import math
from collections.abc import Hashable
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any, NamedTuple

import numpy as np

from evocf.advice.data import AdviceData
from evocf.answer.findings import Encoded, Findings
from evocf.answer.text.wording import joined
from evocf.answer.text.words import amount_text, difference_text
from evocf.question.axis import Axis
from evocf.question.features import range_of
from evocf.question.ranges import as_read

_MOST_LISTED = 12  # as many as a number with few values has
_MOST_LISTED_IF_EVEN = 5  # more read better as a range in steps
_DIGITS_OF_AN_END = 2  # in full, the end of the data's range is somebody's record


class StepGoal(NamedTuple):
    """Such as "between €1,000 and €1,600". An open range also has the end that it was tried to."""

    words: str
    open_end: float | None = None


def goals(advice: AdviceData) -> list[StepGoal]:
    """One for each line of the steps."""
    if advice.steps.empty:
        return []
    encoded = Encoded(advice._result)
    axes = dict(zip(encoded.names, encoded.space().axes, strict=True))
    return [_goal(advice, step, axes[step.feature]) for step in advice.steps.itertuples()]


def _goal(advice: AdviceData, step: Any, axis: Axis) -> StepGoal:
    result, name = advice._result, step.feature
    if not step.low < step.high:
        return StepGoal(amount_text(result.schema, name, step.new, quoted=True))
    spacing = axis.step
    if values := _only_values(advice, step, axis):
        gaps = np.diff(values)
        if not np.allclose(gaps, gaps[0], atol=0):
            return StepGoal(_listed(result, name, values))
        if not math.isclose(gaps[0], axis.step):
            if len(values) <= _MOST_LISTED_IF_EVEN:
                return StepGoal(_listed(result, name, values))
            spacing = float(f"{gaps[0]:.12g}")  # free of float dust
    span = _span(result, step)
    # A reader takes a range to hold every whole number, and every value to the feature's decimals.
    if spacing > 1 or spacing != axis.step or name in result.constraints.steps:
        steps = difference_text(result.schema, name, spacing)
        return span._replace(words=f"{span.words} in steps of {steps}")
    return span


def _only_values(advice: AdviceData, step: Any, axis: Axis) -> list[float]:
    """Those of the range, if it may hold less than its whole grid. Otherwise none."""

    def within(values: Any) -> list[float]:
        read = (as_read(axis.storage, float(value)) for value in values)
        return [value for value in read if step.low <= value <= step.high]

    if axis.choices is not None:
        return within(axis.choices)
    seen = np.array(advice._few_values(step.feature))
    values = within(seen[axis.on_grid(seen) == seen])
    # The search leaves the data's few values only under steps, or where it must.
    stays_on_them = {step.low, step.high} <= {*values}
    return values if stays_on_them and step.feature not in advice._result.constraints.steps else []


def _listed(result: Findings, name: Hashable, values: list[float]) -> str:
    texts = [amount_text(result.schema, name, value) for value in values]
    if len(texts) <= _MOST_LISTED:
        return joined(texts, "or")
    return f"between {texts[0]} and {texts[-1]} among the permitted values"


def _span(result: Findings, step: Any) -> StepGoal:
    low, high = (amount_text(result.schema, step.feature, end) for end in (step.low, step.high))
    rises = step.high > step.new
    if not _is_open(result, step, rises):
        return StepGoal(f"between {low} and {high}")
    end = step.high if rises else step.low
    inwards = Context(_DIGITS_OF_AN_END, ROUND_FLOOR if rises else ROUND_CEILING)
    short = float(inwards.create_decimal(str(end)))
    words = f"{low} or more" if rises else f"{high} or less"
    return StepGoal(words, short if step.low <= short <= step.high else end)


def _is_open(result: Findings, step: Any, rises: bool) -> bool:
    """Whether the far end is the feature's own, and no constraint names values beyond it."""
    if step.feature in result.constraints.allowed:
        return False
    lowest, highest = range_of(result.schema.features[step.feature])
    floor, ceiling = result.constraints.bounds.get(step.feature, (None, None))
    if rises:
        return bool(step.high >= highest) and ceiling in (None, math.inf, highest)
    return bool(step.low <= lowest) and floor in (None, -math.inf, lowest)
