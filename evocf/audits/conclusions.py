"""The conclusion of an audit's report, its further findings and its limits, in plain words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evocf.answer.question_notes import DISAGREES, tell_of_disagreement
from evocf.answer.text.wording import counted, joined
from evocf.audits import tallies, wording
from evocf.audits.contrasts import CLOSE_COSTS, CLOSE_SHARES, Contrast
from evocf.audits.figures import ReportFigures
from evocf.audits.wording import measure_words, quoted
from evocf.batches.summary import BREAKS_CONSTRAINT
from evocf.views.labels import percent

_MOST_IN_CONCLUSION = 3  # groups; the table has the rest
_MOST_LEFT_OUT = 20  # groups that are named


class Statement(NamedTuple):
    """A `claim` is set in bold. Either part may be empty."""

    claim: str
    evidence: str


def warnings(figures: ReportFigures) -> Iterator[str]:
    """What must be read before any figure."""
    if figures.summary.unfinished:
        yield figures.summary.unfinished
    if affected := sum(map(tell_of_disagreement, figures.summary.lines["notes"])):
        yield (
            f"{DISAGREES}, so no figure here can be relied on. In the searches for "
            f"{counted(affected, 'row')}, it gave two outputs for one input."
        )


def conclusion(figures: ReportFigures) -> Iterator[Statement]:
    """A short paragraph each on all rows, on the groups, and on the groups within strata."""
    yield Statement("", _on_all_rows(figures))
    if not figures.groups.table.columns.size:
        return
    found, caveats = _differences(figures.contrasts), _left_open(figures.contrasts)
    if len(figures.shown) < 2:
        caveats += f" No groups could be compared in recourse or cost: {_too_few(figures)}."
    elif figures.too_small:
        names = quoted([figures.name(n) for n in figures.too_small], _MOST_IN_CONCLUSION)
        caveats += f" Too few rows needed a change to say anything of recourse for {names}."
    yield Statement(found, caveats.strip())
    if (strata := figures.settings.strata) is not None:
        yield _within_strata(figures, strata.title(figures.summary.schema))


def _within_strata(figures: ReportFigures, title: str) -> Statement:
    alike, pooled = f"Among rows alike in {title},", [each.pooled for each in figures.stratified]
    if not pooled:
        return Statement("", f"{alike} too few are of both groups to compare them.")
    found, caveats = _differences(pooled), _left_open(pooled)
    if (
        found
        and (untold := _untold(pooled))
        and _topics(untold) == _topics(_untold(figures.contrasts))
    ):
        caveats = (
            f"Here too, the rows are too few to rule out {_gap(untold)} in the other measures."
        )
    # Gaps of opposite signs cancel out.
    unshared = (each.by_stratum.values() for each in figures.stratified if not each.pooled.is_clear)
    if any(each.is_clear and figures.is_large(each) for own in unshared for each in own):
        caveats += f" For some values of {title}, the table shows a further gap. It may be chance."
    if found:
        return Statement(f"{alike} {found[0].lower()}{found[1:]}", caveats.strip())
    return Statement("", f"{alike} {caveats[0].lower()}{caveats[1:]}")


def _too_few(figures: ReportFigures) -> str:
    return f"that takes two in which at least {counted(figures.fewest, 'row')} needed a change"


def _on_all_rows(figures: ReportFigures) -> str:
    found, rows = figures.totals["found"], figures.totals["rows"]
    if not (needing := found + figures.totals["not_found"]):
        return f"No row is known to need a change to reach {figures.target}."
    who = f"{needing:,} of the {counted(rows, 'row')}" if needing < rows else counted(rows, "row")
    text = (
        f"{who} needed a change to reach {figures.target}. Recourse, an allowed change that gets "
        f"there, was found for {found:,} of them ({percent(found / needing)})."
    )
    if impossible := figures.totals["proven_impossible"]:
        text += f" For {impossible:,}, it is proven that there is none."
    if unknown := figures.totals["not_found"] - impossible:
        text += f" For {unknown:,}, none was found, though it may exist."
    if failed := figures.totals["failed"]:
        text += f" {counted(failed, 'row')} could not be explained; no figure counts such rows."
    return text


def _clear(contrasts: Sequence[Contrast]) -> dict[tuple[str, str], Contrast]:
    """By group and topic, the first difference whose interval does not cover 0."""
    clear: dict[tuple[str, str], Contrast] = {}
    for each in contrasts:
        if each.is_clear:
            clear.setdefault((each.name, measure_words(each.measure).topic), each)
    return clear


def _differences(contrasts: Sequence[Contrast]) -> str:
    """Those of the groups with most rows."""
    by_pair = defaultdict(list)
    for each in _clear(contrasts).values():
        by_pair[each.name, each.reference_name].append(each)
    pairs = sorted(by_pair, key=lambda pair: -by_pair[pair][0].rows)
    told = pairs[:_MOST_IN_CONCLUSION]
    sentences = [
        f"Compared with “{reference}”, “{name}” {joined([*map(_claim, by_pair[name, reference])])}."
        for name, reference in told
    ]
    if rest := {name for name, _ in pairs} - {name for name, _ in told}:
        sentences.append(f"The table shows a difference for {counted(len(rest), 'more group')}.")
    return " ".join(sentences)


def _claim(contrast: Contrast) -> str:
    words = measure_words(contrast.measure)
    claim = words.claim.format("more" if contrast.verdict == "higher" else "less")
    own, other = words.value(contrast.own.value), words.value(contrast.reference.value)
    return f"{claim} ({own} against {other})"


def _untold(contrasts: Sequence[Contrast]) -> list[Contrast]:
    """Those that are open, where no other settles the group's topic."""
    clear = _clear(contrasts)
    return [
        each
        for each in contrasts
        if each.verdict == "untold" and (each.name, measure_words(each.measure).topic) not in clear
    ]


def _left_open(contrasts: Sequence[Contrast]) -> str:
    """What the rows leave open. To show no difference is not to show that there is none."""
    if untold := _untold(contrasts):
        return (
            f"There are too few rows to tell whether {_topics(untold)}. "
            f"That is no all-clear: {_gap(untold)} is not ruled out."
        )
    return "" if _clear(contrasts) or not contrasts else _all_close(contrasts)


def _topics(contrasts: Sequence[Contrast]) -> str:
    """Such as "recourse or cost differs for “south”"."""
    groups, topics = defaultdict(list), defaultdict(list)
    for each in contrasts:
        groups[measure_words(each.measure).topic].append(each.name)
    for topic, names in groups.items():
        topics[quoted(list(dict.fromkeys(names)), _MOST_IN_CONCLUSION)].append(topic)
    parts = [f"{joined(own, 'or')} differs for {names}" for names, own in topics.items()]
    return ", or whether ".join(parts)


def _gap(untold: Sequence[Contrast]) -> str:
    gaps = [each.gap_not_ruled_out for each in untold if each.measure.kind != "distance"]
    return f"a gap of up to {100 * max(gaps):.0f} percentage points" if gaps else "a real gap"


def _all_close(contrasts: Sequence[Contrast]) -> str:
    text = f"Each share compared lies within {100 * CLOSE_SHARES:g} points of the reference's"
    if any(each.measure.kind == "distance" for each in contrasts):
        text += f", and each median cost within {CLOSE_COSTS:.0%}"
    return f"{text}, with 95% confidence."


def left_out(figures: ReportFigures) -> Iterator[str]:
    """The groups that are not compared in recourse and cost, by name."""
    few = f"fewer than {figures.fewest} rows" if figures.fewest > 1 else "no row"
    placed = {*figures.shown, *figures.too_small}
    crowded_out = [number for number in range(len(figures.rows)) if number not in placed]
    reasons = {f"since {few} needed a change": figures.too_small, "for lack of room": crowded_out}
    for reason, numbers in reasons.items():
        if numbers:
            names = quoted([figures.name(number) for number in numbers], _MOST_LEFT_OUT)
            yield f"Left out of recourse and cost, {reason}: {names}."
    if len(figures.shown) > 1 and figures.shown[0] != figures.reference:
        yield (
            f"For recourse and cost, the reference is “{figures.name(figures.shown[0])}”, since "
            "the one that was asked for is left out."
        )


def outcomes(figures: ReportFigures) -> str:
    """What became of the rows without an answer, and what is doubtful in any."""
    totals, notes = figures.totals, figures.summary.lines["notes"]
    impossible, apart = totals["proven_impossible"], totals[BREAKS_CONSTRAINT]
    noted = sum(any(not note.startswith(DISAGREES) for note in each) for each in notes)
    parts = {
        "{} needed no change.": totals["already_met"],
        "{} reached the target but broke a constraint, which is no lack of recourse.": apart,
        "For {}, it is proven that no allowed change works.": impossible,
        "For {}, no answer was found, though one may exist.": totals["not_found"] - impossible,
        "There is a doubtful value in {}, such as an unknown level or a number out of range; the "
        "summary's notes name each.": noted,
    }
    return " ".join(text.format(counted(n, "row")) for text, n in parts.items() if n)


def commonest(figures: ReportFigures) -> Iterator[Statement]:
    """The change that most rows make, and the constraint that blocks most."""
    for change in figures.common_changes[:1]:
        amount = "" if change.direction == "to" else " The amount is their median."
        yield Statement(
            f"The commonest change is to {wording.change_text(figures.summary.schema, change)}.",
            f"It is part of the best answer for {change.rows:,} of the "
            f"{counted(figures.totals['found'], 'row')} with one.{amount}",
        )
    yield from _on_blockers(figures, figures.totals["not_found"])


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


def limits(figures: ReportFigures, comparisons: int) -> list[Statement]:
    """What the report does not show."""
    several = Statement(
        f"The report makes {comparisons} comparisons, and corrects none for the others.",
        "Even if no group differed, about one interval in 20 would miss 0 by chance. The same "
        "goes for groupings and budgets that were tried before this one.",
    )
    held = "Their effects follow the stated graph, and are only as true as it is"
    has_causes, strata = bool(figures.question.graph), figures.settings.strata
    adjusted = "nothing is adjusted for that"
    if strata is not None:
        adjusted = f"one table adjusts for {strata.title(figures.summary.schema)} alone"
    return [
        Statement(
            "It describes a model, and draws no legal conclusion.",
            f"Groups may differ in other features too, and {adjusted}. A "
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
