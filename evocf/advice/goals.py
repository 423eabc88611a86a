"""Where each step leads, in words that cover no value but those that its range holds."""

import math
from collections.abc import Hashable
from decimal import ROUND_CEILING, ROUND_FLOOR
from typing import Any, NamedTuple

import numpy as np

from evocf.advice.amounts import amounts_text, to_cents
from evocf.advice.data import AdviceData, runs_upwards
from evocf.problem.axis import Axis, as_read
from evocf.result.data import Encoded, ResultData
from evocf.result.text.rounding import to_digits
from evocf.result.text.sentences import joined
from evocf.result.text.values import amount_text, difference_text, value_text
from evocf.spec.features import range_of

_MOST_LISTED = 12  # as many as a number with few values has
_MOST_LISTED_IF_EVEN = 5  # more read better as a range in steps
_DIGITS_OF_AN_END = 2  # in full, an end near the data's extreme is or looks like somebody's record


class StepGoal(NamedTuple):
    """Where a step leads.

    Attributes
    ----------
    words
        Such as "between €1,000 and €1,600".
    open_end
        The end beyond which nothing was tried, unless it is the model that ends the range.
    stride
        How far apart the values were tried, if a reader would take them to lie closer.
    """

    words: str
    open_end: float | None = None
    stride: float | None = None


def goals(advice: AdviceData) -> list[StepGoal]:
    """One for each line of the steps."""
    return [_goal(advice, step, axis) for step, axis in steps_with_axes(advice)]


def steps_with_axes(advice: AdviceData) -> list[tuple[Any, Axis]]:
    """Each line of the steps, with the values that the search could give its feature."""
    if advice.steps.empty:
        return []
    encoded = Encoded(advice._result)
    axes = dict(zip(encoded.names, encoded.space().axes, strict=True))
    return [(step, axes[step.feature]) for step in advice.steps.itertuples()]


def _goal(advice: AdviceData, step: Any, axis: Axis) -> StepGoal:
    """A limit of the search is no condition of the target, so it must not read as one."""
    if math.isnan(step.low):
        return StepGoal(amount_text(advice._result.schema, step.feature, step.new, quoted=True))
    is_open = step.Index in advice._open_steps or _ends_at_a_limit(advice, step, axis)
    goal = _values(advice, step, axis, is_open=is_open)
    if is_open and goal.open_end is None:
        return goal._replace(open_end=step.high if _rises(advice._result, step) else step.low)
    return goal


def _rises(result: ResultData, step: Any) -> bool:
    return runs_upwards(result.schema.features[step.feature], step.old, step.new)


def _ends_at_a_limit(advice: AdviceData, step: Any, axis: Axis) -> bool:
    """Whether `within`, `bounds` or `allowed` leave no value beyond the range."""
    limits, name = advice._result.constraints, step.feature
    if not any(name in limit for limit in (limits.within, limits.bounds, limits.allowed)):
        return False
    sign, end = (1, step.high) if _rises(advice._result, step) else (-1, step.low)
    lowest, highest = range_of(advice._result.schema.features[name])
    if end == (highest if sign > 0 else lowest):  # nothing lies beyond anyway
        return False
    last = as_read(axis.storage, float(axis.high if sign > 0 else axis.low))
    seen = [as_read(axis.storage, value) for value in advice._few_values(name)]
    if end in seen and axis.choices is None and name not in limits.steps:
        further = [value for value in seen if sign * value > sign * end]
        return all(sign * value > sign * last for value in further)
    return bool(sign * end >= sign * last)


def _values(advice: AdviceData, step: Any, axis: Axis, *, is_open: bool) -> StepGoal:
    result, name = advice._result, step.feature
    if not step.low < step.high:
        return StepGoal(amount_text(result.schema, name, step.new, quoted=True))
    if values := only_values(advice, step, axis):
        gaps = np.diff(values)
        if not np.allclose(gaps, gaps[0], atol=0):
            return StepGoal(_listed(result, name, values))
        if not math.isclose(gaps[0], axis.step):
            if len(values) <= _MOST_LISTED_IF_EVEN:
                return StepGoal(_listed(result, name, values))
            spacing = float(f"{gaps[0]:.12g}")  # free of float dust
            span = _span(advice, step, is_open=False)
            steps = difference_text(result.schema, name, spacing)
            return span._replace(words=f"{span.words} in steps of {steps}")
    span = _span(advice, step, is_open=is_open)
    if span.open_end is None and step.high - step.low == axis.step == 1:
        return StepGoal(_listed(result, name, [step.low, step.high]))
    skipped = (as_read(axis.storage, code) for code in axis.skipped)
    if codes := [value_text(code) for code in skipped if step.low < code < step.high]:
        span = span._replace(words=f"{span.words} (but not exactly {joined(codes, 'or')})")
    # A reader takes a range to hold every whole number, and every value to the feature's decimals.
    if axis.step > 1 or name in result.constraints.steps:
        return span._replace(stride=axis.step)
    return span


def only_values(advice: AdviceData, step: Any, axis: Axis) -> list[float]:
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


def _listed(result: ResultData, name: Hashable, values: list[float]) -> str:
    if len(values) <= _MOST_LISTED:
        return amounts_text(result.schema, name, values, "or")
    ends = amounts_text(result.schema, name, [values[0], values[-1]], "and")
    return f"between {ends} among the permitted values"


def _span(advice: AdviceData, step: Any, *, is_open: bool) -> StepGoal:
    result = advice._result
    schema, name, rises = result.schema, step.feature, _rises(result, step)
    low = to_cents(schema, name, step.low, ROUND_CEILING)
    high = to_cents(schema, name, step.high, ROUND_FLOOR)
    if not low < high or name in result.constraints.steps:  # steps count from the very number
        low, high = step.low, step.high
    start, end = (low, high) if rises else (high, low)
    if _ends_with_the_feature(result, step, rises) or (
        is_open and step.Index in advice._open_steps
    ):
        short = to_digits(end, _DIGITS_OF_AN_END, ROUND_FLOOR if rises else ROUND_CEILING)
        end = short if low <= short <= high else end
    elif not is_open:
        return StepGoal(f"between {amounts_text(schema, name, [low, high], 'and')}")
    return StepGoal(f"{amount_text(schema, name, start)} or {'more' if rises else 'less'}", end)


def _ends_with_the_feature(result: ResultData, step: Any, rises: bool) -> bool:
    """Whether the far end is the feature's own, and no constraint names values beyond it."""
    if step.feature in result.constraints.allowed:
        return False
    lowest, highest = range_of(result.schema.features[step.feature])
    floor, ceiling = result.constraints.bounds.get(step.feature, (None, None))
    if rises:
        return bool(step.high >= highest) and ceiling in (None, math.inf, highest)
    return bool(step.low <= lowest) and floor in (None, -math.inf, lowest)
