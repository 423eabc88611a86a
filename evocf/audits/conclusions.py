"""The findings of an audit's report, and their limits, in plain words."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from evocf.answer.question_notes import DISAGREES, tell_of_disagreement
from evocf.answer.text.wording import counted, joined, listed
from evocf.audits import tallies, wording
from evocf.audits.comparison import SMALL_BELOW, Measurement
from evocf.audits.figures import ReportFigures
from evocf.audits.wording import MeasureWords, excludes_zero, span
from evocf.batches.summary import BREAKS_CONSTRAINT
from evocf.views.labels import percent

_MOST_SPELLED_OUT = 3  # differences that may be chance; more are said together


class Statement(NamedTuple):
    claim: str
    evidence: str


def findings(figures: ReportFigures) -> Iterator[Statement]:
    (counts,) = figures.summary.by_group(figures.everyone).to_dict("records")
    notes = figures.summary.lines["notes"]
    if affected := sum(map(tell_of_disagreement, notes)):
        yield Statement(
            f"{DISAGREES}, so no figure here can be relied on.",
            f"In the searches for {counted(affected, 'row')}, it gave two outputs for one input.",
        )
    yield _on_all_rows({str(key): n for key, n in counts.items()}, figures.target)
    for key, measured in figures.measured.items():
        yield from _on_differences(figures.words(key), measured[1:], measured[0])
    enough = f"at least {counted(figures.fewest, 'row')} needed a change"
    if figures.groups.table.columns.size and not figures.others:
        yield Statement(
            "No groups could be compared in recourse or cost.",
            f"That takes two in which {enough}.",
        )
    elif figures.others and figures.shown[0] != figures.reference:
        yield Statement(
            f"For recourse and cost, the reference is “{figures.name(figures.shown[0])}”.",
            f"The one that was asked for is not among the groups in which {enough}.",
        )
    for change in figures.common_changes[:1]:
        amount = "" if change.direction == "to" else " The amount is their median."
        yield Statement(
            f"The commonest change is to {wording.change_text(figures.summary.schema, change)}.",
            f"It is part of the best answer for {change.rows:,} of the "
            f"{counted(counts['found'], 'row')} with one.{amount}",
        )
    yield from _on_blockers(figures, counts["not_found"])
    if noted := sum(any(not note.startswith(DISAGREES) for note in each) for each in notes):
        yield Statement(
            f"There is a doubtful value in {counted(noted, 'row')}.",
            "The summary's notes name each, such as an unknown level or a number out of range.",
        )


def _on_blockers(figures: ReportFigures, missed: int) -> Iterator[Statement]:
    (blocking,) = tallies.blocking_constraints(figures.summary, figures.everyone)
    untested = counted(int(figures.is_untested.sum()), "row")
    unknown = f"For {untested}, some or all constraints were not tested."
    if blocking and blocking[0].rows >= figures.fewest:
        clause = figures.clause(blocking[0].constraint)
        caveat = f" {unknown}" if any(each.untested for each in blocking) else ""
        yield Statement(
            f"The constraint most often in the way is “{clause}”.",
            f"Lifting it alone gave an answer for {blocking[0].rows:,} of the "
            f"{counted(missed, 'row')} without one. The search can miss a constraint, so the "
            f"counts may be too low.{caveat}",
        )
    elif blocking and not blocking[0].rows:
        yield Statement("It is unknown which constraints are in the way.", unknown)


def _on_all_rows(counts: Mapping[str, int], target: str) -> Statement:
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


def _on_differences(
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
            "difference does not show its cause, or that anyone was treated unfairly. Finding "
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
