"""How an audit's report writes its figures, measures and changes."""

import math
from collections.abc import Callable
from typing import NamedTuple

from evocf.answer.text import phrases
from evocf.answer.text.words import amount_text, difference_text
from evocf.audits.intervals import Estimate
from evocf.audits.tallies import TypicalChange
from evocf.question.schema import Schema
from evocf.views.labels import number_text, percent


def cost(distance: float) -> str:
    return "∞" if math.isinf(distance) else number_text(distance)


def signed_cost(difference: float) -> str:
    return _sign(difference) + cost(abs(difference))


def signed_points(difference: float) -> str:
    """Only no difference is 0, so that an interval is seen to cover it or not."""
    points = abs(100 * difference)
    return _sign(difference) + (f"{points:.0f}" if points >= 1 else f"{points:.1g}")


def _sign(number: float) -> str:
    return "+" if number > 0 else "−" if number < 0 else ""


class MeasureWords(NamedTuple):
    """How a measure is written. A claim takes the group, and then the reference."""

    noun: str
    value: Callable[[float], str]
    difference: Callable[[float], str]
    unit: str
    lower: str
    higher: str


def measures(budget: str) -> dict[str, MeasureWords]:
    """`budget` is empty, or such as " at a cost of 2 or less"."""
    in_points = percent, signed_points, " percentage points"
    return {
        "need": MeasureWords(
            "the share that needed a change",
            *in_points,
            "A change was needed less often for {} than for {}.",
            "A change was needed more often for {} than for {}.",
        ),
        "recourse": MeasureWords(
            f"the share with recourse{budget}",
            *in_points,
            f"Recourse{budget} was found less often for {{}} than for {{}}.",
            f"Recourse{budget} was found more often for {{}} than for {{}}.",
        ),
        "distance": MeasureWords(
            "the median cost",
            cost,
            signed_cost,
            "",
            "Recourse costs less for {} than for {}.",
            "Recourse costs more for {} than for {}.",
        ),
    }


def span(estimate: Estimate, write: Callable[[float], str]) -> str:
    return f"{write(estimate.low)} to {write(estimate.high)}"


def excludes_zero(difference: Estimate) -> bool:
    return difference.low > 0 or difference.high < 0


def change_text(schema: Schema, change: TypicalChange) -> str:
    """Such as "lower debt by €400" or, of an effect, "savings rises by €50"."""
    name = change.feature
    if change.direction != "to":
        amount = difference_text(schema, name, float(f"{abs(change.shift):.3g}"))
    elif change.level is None:
        amount = "a value where it is missing"
    else:
        amount = amount_text(schema, name, change.level, quoted=True)
    if change.role == "effect":
        return phrases.effect(schema, name, change.direction, amount)
    if change.direction == "to":
        return phrases.instruction(schema, name, "to", new=amount)
    return phrases.instruction(schema, name, change.direction, by=amount)
