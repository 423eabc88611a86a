"""How an audit's report writes its figures, measures and changes."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from evocf.audits.contrasts import CLOSE_COSTS, CLOSE_SHARES, Measure, Verdict
from evocf.audits.intervals import Estimate
from evocf.audits.tallies import TypicalChange
from evocf.result.text import changes
from evocf.result.text.sentences import listed
from evocf.result.text.values import amount_text, difference_text
from evocf.spec.schema import Schema
from evocf.views.labels import number_text, percent

UNTOLD = "Too few rows to tell"
_OF_SHARES: dict[Verdict, str] = {
    "lower": "Less often",
    "higher": "More often",
    "close": f"Within {100 * CLOSE_SHARES:g} points",
    "untold": UNTOLD,
}
_OF_COSTS: dict[Verdict, str] = {
    "lower": "Costs less",
    "higher": "Costs more",
    "close": f"Within {CLOSE_COSTS:.0%}",
    "untold": UNTOLD,
}


def signed_cost(difference: float) -> str:
    return _sign(difference) + number_text(abs(difference))


def signed_points(difference: float) -> str:
    """Only no difference is 0, so that an interval is seen to cover it or not."""
    points = abs(100 * difference)
    return _sign(difference) + (f"{points:.0f}" if points >= 1 else f"{points:.1g}")


def _sign(number: float) -> str:
    return "+" if number > 0 else "−" if number < 0 else ""


class MeasureWords(NamedTuple):
    """How a measure is written.

    Attributes
    ----------
    heading
        Stands over its lines in a table.
    topic
        What it tells of, such as "cost".
    claim
        Follows a group's name, and takes "more" or "less".
    verdicts
        How a table reads each difference.
    """

    heading: str
    topic: str
    claim: str
    verdicts: Mapping[Verdict, str] = _OF_SHARES
    value: Callable[[float], str] = percent
    difference: Callable[[float], str] = signed_points
    unit: str = " points"


def measure_words(measure: Measure) -> MeasureWords:
    if measure.kind == "need":
        heading = "Needed a change, of all rows"
        return MeasureWords(heading, "the need for a change", "needed a change {} often")
    if measure.kind == "distance":
        heading, claim = "Median cost, of those in need", "faced a {} costly change"
        return MeasureWords(heading, "cost", claim, _OF_COSTS, number_text, signed_cost, "")
    within = "" if measure.budget is None else f" within a budget of {measure.budget:,.10g}"
    return MeasureWords(
        f"Had recourse{within}, of those in need",
        "cost" if measure.kind == "cheap" else "recourse",
        f"had recourse{within} {{}} often",
    )


def span(estimate: Estimate, write: Callable[[float], str]) -> str:
    low = write(estimate.low)
    return f"{low} or more" if math.isinf(estimate.high) else f"{low} to {write(estimate.high)}"


def quoted(groups: Sequence[str], most: int) -> str:
    return listed(groups, "“{}”".format, most, "more groups")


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
        return changes.effect(schema, name, change.direction, amount)
    if change.direction == "to":
        return changes.instruction(schema, name, "to", new=amount)
    return changes.instruction(schema, name, change.direction, by=amount)
