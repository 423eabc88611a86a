"""An audit's findings and their limits in plain words."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from evocf.answer.text import phrases
from evocf.answer.text.wording import counted, joined, listed
from evocf.answer.text.words import amount_text, difference_text
from evocf.audits.comparison import SMALL_BELOW, Measurement
from evocf.audits.intervals import Estimate
from evocf.audits.tallies import TypicalChange
from evocf.batches.summary import BREAKS_CONSTRAINT
from evocf.question.schema import Schema
from evocf.views.labels import number_text, percent

_MOST_SPELLED_OUT = 3  # differences that may be chance; more are said together


class Statement(NamedTuple):
    claim: str
    evidence: str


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


def on_all_rows(counts: Mapping[str, int], target: str) -> Statement:
    """`counts` is a line of the summary by group."""
    found, missed, impossible = (counts[k] for k in ("found", "not_found", "proven_impossible"))
    apart = counts[BREAKS_CONSTRAINT]
    parts = {
        "For {}, it is proven that no allowed change works.": impossible,
        "For {}, none was found, though one may exist.": missed - impossible,
        "{} reached it already.": counts["already_met"],
        "{} reached it already, but broke a constraint; that is no lack of recourse.": apart,
        "{} could not be explained; no figure counts such rows.": counts["failed"],
    }
    evidence = " ".join(text.format(counted(n, "row")) for text, n in parts.items() if n)
    if not found + missed:
        return Statement(f"No row is known to need a change to reach {target}.", evidence)
    return Statement(
        f"Recourse was found for {found:,} of the {counted(found + missed, 'row')} that needed a "
        f"change to reach {target} ({percent(found / (found + missed))}).",
        evidence,
    )


def on_differences(
    words: MeasureWords,
    groups: Sequence[tuple[str, Measurement]],
    reference: tuple[str, Measurement],
) -> Iterator[Statement]:
    """`groups` are the names and figures of those that were compared with `reference`."""
    name, base = f"“{reference[0]}”", reference[1]
    unshown = f"These rows do not show a difference in {words.noun} between"
    open_ = [group for group, own in groups if not excludes_zero(own.difference)]
    for group, own in sorted(groups, key=lambda each: each[0] in open_):
        names = f"“{group}”", name
        evidence = _evidence(words, names, own, base)
        if excludes_zero(own.difference):
            claim = words.higher if own.difference.low > 0 else words.lower
            yield Statement(claim.format(*names), evidence)
        elif len(open_) <= _MOST_SPELLED_OUT:
            # "No difference" would read as an all-clear where half of a group has no answer.
            is_infinite = math.isinf(own.estimate.value) or math.isinf(base.estimate.value)
            untold = f"Too many rows have no answer to compare {words.noun} between"
            yield Statement(f"{untold if is_infinite else unshown} {joined(names)}.", evidence)
    if len(open_) > _MOST_SPELLED_OUT:
        others = listed(open_, "“{}”".format, _MOST_SPELLED_OUT, "more groups")
        yield Statement(
            f"{unshown} {name} and {others}.",
            "The 95% interval of each difference covers 0. That does not show that they are equal.",
        )


def _evidence(
    words: MeasureWords, names: tuple[str, str], own: Measurement, reference: Measurement
) -> str:
    values, difference = (own.estimate.value, reference.estimate.value), own.difference
    if all(map(math.isinf, values)):
        return "In both, half of the rows or more have no answer, so both medians are infinite."
    first, second = (f"{words.value(v)} for {name}" for v, name in zip(values, names, strict=True))
    parts = [f"{words.noun.capitalize()} is {first}, against {second}."]
    if any(map(math.isinf, values)):
        parts.append("A median is infinite (∞) where half of the rows or more have no answer.")
    if (difference.low, difference.high) == (-math.inf, math.inf):
        parts.append("Too few rows have an answer to tell which group pays more.")
    else:
        parts.append(
            f"The difference is {words.difference(difference.value)}{words.unit}, with a 95% "
            f"interval from {span(difference, words.difference)}."
        )
        if not excludes_zero(difference):
            parts.append("That covers 0: it may be chance, but a real difference is not ruled out.")
    if (fewest := min(own.rows, reference.rows)) < SMALL_BELOW:
        parts.append(f"One of the two figures rests on only {counted(fewest, 'row')}.")
    return " ".join(parts)


def limits(comparisons: int, has_causes: bool) -> list[Statement]:
    """What the report does not show."""
    several = Statement(
        f"The report makes {comparisons} comparisons, and corrects none for the others.",
        "Even if no group differed, about one interval in 20 would miss 0 by chance. The same "
        "goes for groupings and budgets that were tried before this one.",
    )
    held = "Their effects follow the stated graph, and are only as true as it is"
    return [
        Statement(
            "It describes a model, and draws no legal conclusion.",
            "Groups may differ in other features too, and nothing is adjusted for that. A "
            "difference does not show its cause, or that anyone was treated unfairly. Statement "
            "none does not show the opposite.",
        ),
        Statement(
            "Recourse and cost are of the rows that needed a change.",
            "Who needs one is the model's decision too. Two groups can have the same recourse, "
            "though one of them needs it far more often.",
        ),
        Statement(
            "A search can miss an answer, or a cheaper one.",
            "Without a proof, a share with recourse may be too low and a cost too high, and not "
            "equally so in each group. The list of constraints in the way may be incomplete.",
        ),
        Statement(
            "Cost is a distance, not money or effort.",
            "Other constraints or another distance give other figures. Changes are what would "
            "alter the model's output, and may not be within a person's reach. "
            f"{held if has_causes else 'All other features are taken to stay as they are'}.",
        ),
        Statement(
            "The intervals cover chance in the rows alone.",
            "They treat the rows as independent draws from a larger population, and the model as "
            "fixed. Shares have Wilson's interval and their differences Newcombe's. Medians have "
            "the sign test's, and their differences come from seeded draws of each median's rank.",
        ),
        *[several] * (comparisons > 1),
    ]
