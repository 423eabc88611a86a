"""The conclusion of an audit's report and its further findings, in plain words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from evocf.audits import tallies, values
from evocf.audits.contrasts import CLOSE_COSTS, CLOSE_SHARES, Contrast, by_concern, foremost
from evocf.audits.figures import ReportFigures
from evocf.audits.values import measure_words, quoted
from evocf.batches.summary import BREAKS_CONSTRAINT
from evocf.result.text.notes import DISAGREES, RAISED, tell_of_disagreement
from evocf.result.text.relations import NONE_KEEPS
from evocf.result.text.scales import amounts_that_cost
from evocf.result.text.sentences import counted, joined, listed
from evocf.views.labels import number_text, percent

_MOST_IN_CONCLUSION = 3  # groups in a sentence; the rest are counted
_MOST_OF_CONCERN = 10  # the same, where they differ or their rows failed
_MOST_LEFT_OUT = 20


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
    """A short paragraph each on all rows, on the groups, and on the groups within strata.

    It rests on every group, and not only on those that the tables have room for.
    """
    yield Statement("", _spaced([*_on_all_rows(figures), _on_references(figures.contrasts)]))
    if not figures.groups.table.columns.size:
        return
    found = [_differences(figures.contrasts), _on_failures(figures)]
    caveats = [_left_open(figures.contrasts), _on_close(figures.contrasts), _on_too_few(figures)]
    yield Statement(_spaced(found), _spaced(caveats))
    if (strata := figures.settings.strata) is not None:
        yield _within_strata(figures, strata.title(figures.summary.schema))


def _spaced(sentences: Iterable[str]) -> str:
    return " ".join(filter(None, sentences))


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
    caveats = _spaced([caveats, _on_close(pooled), *_beyond_pooling(figures, title)])
    if found:
        return Statement(f"{alike} {found[0].lower()}{found[1:]}", caveats.strip())
    return Statement("", f"{alike} {caveats[0].lower()}{caveats[1:]}")


def _beyond_pooling(figures: ReportFigures, title: str) -> Iterator[str]:
    """Gaps of opposite signs cancel out, and some groups share no stratum with the reference."""
    unshared = (each.by_stratum.values() for each in figures.stratified if not each.pooled.is_clear)
    if gaps := foremost(each for own in unshared for each in own if figures.is_large(each)):
        names = quoted(gaps, _MOST_IN_CONCLUSION)
        yield f"For some values of {title}, there is a further gap for {names}. It may be chance."
    pooled = {(each.pooled.name, each.pooled.measure) for each in figures.stratified}
    measures = {measure for _, measure in pooled}
    measures |= {each for each in figures.measures if each.kind in ("need", "recourse")}
    lacking = (c for c in figures.contrasts if c.measure in measures)
    if apart := _names(each for each in lacking if (each.name, each.measure) not in pooled):
        yield f"Too few rows are alike to make every comparison for {apart}."


def _names(contrasts: Iterable[Contrast]) -> str:
    names = dict.fromkeys(each.name for each in by_concern(contrasts))
    return quoted(list(names), _MOST_IN_CONCLUSION)


def _on_too_few(figures: ReportFigures) -> str:
    if len(figures.in_need) < 2:
        return (
            "No groups could be compared in recourse or cost: that takes two with at least "
            f"{counted(figures.fewest, 'row')} known to need a change."
        )
    names = quoted([figures.name(n) for n in figures.too_small], _MOST_IN_CONCLUSION)
    few = "Too few rows are known to need a change"
    return names and f"{few} to say anything of recourse for {names}."


def _on_all_rows(figures: ReportFigures) -> Iterator[str]:
    found, rows = figures.totals["found"], figures.totals["rows"]
    if needing := found + figures.totals["not_found"]:
        who = f"{needing:,} of the " * (needing < rows) + counted(rows, "row")
        yield (
            f"{who} needed a change to reach {figures.target}. Recourse, an allowed change that "
            f"gets there, was found for {found:,} of them ({percent(found / needing)})."
        )
    else:
        yield f"No row is known to need a change to reach {figures.target}."
    if impossible := figures.totals["proven_impossible"]:
        yield f"For {impossible:,}, it is proven that there is none."
    if unknown := figures.totals["not_found"] - impossible:
        yield f"For {unknown:,}, none was found, though it may exist."
    if found >= figures.fewest:
        median = number_text(figures.totals["nearest"])
        yield f"Where recourse was found, its median cost is {median}."
        yield _unit_of_cost(figures)
    if failed := figures.totals["failed"]:
        yield f"{counted(failed, 'row')} could not be explained; no figure counts such rows."


def _unit_of_cost(figures: ReportFigures) -> str:
    """What a cost of 1 buys of the numbers that change most."""
    schema, question = figures.summary.schema, figures.question
    names = dict.fromkeys(c.feature for c in figures.common_changes if c.direction != "to")
    examples = amounts_that_cost(1, names, schema, question.distance, question.constraints)[:3]
    return f"It costs 1 to change {joined(examples, 'or')}." if examples else ""


def _on_references(contrasts: Sequence[Contrast]) -> str:
    """A group can be large enough to be the reference in need, and too small in recourse."""
    match list(dict.fromkeys(each.reference_name for each in contrasts)):
        case [only]:
            return f"Groups are compared with “{only}”, the reference."
        case [in_need, in_recourse]:
            return (
                f"The reference is “{in_need}” for the need for a change, and “{in_recourse}” for "
                "recourse and cost."
            )
    return ""


def _on_failures(figures: ReportFigures) -> str:
    """The groups with the largest share of failed rows. A small one comes last, with no figure."""
    sizes = [(own["failed"], own["rows"], figures.name(n)) for n, own in enumerate(figures.counts)]
    sizes.sort(key=lambda size: (size[1] < figures.fewest, -size[0] / size[1]))
    groups = [
        f"“{name}”" + f" ({failed:,} of {rows:,})" * (rows >= figures.fewest)
        for failed, rows, name in sizes
        if failed
    ]
    names = listed(groups, str, _MOST_OF_CONCERN, "more groups")
    return names and f"Nothing is known of the rows that could not be explained, in {names}."


def _clear(contrasts: Sequence[Contrast]) -> dict[tuple[str, str], Contrast]:
    """By group and topic, the difference of most concern whose interval does not cover 0."""
    clear: dict[tuple[str, str], Contrast] = {}
    for each in by_concern(contrasts):
        if each.is_clear:
            clear.setdefault((each.name, measure_words(each.measure).topic), each)
    return clear


def _differences(contrasts: Sequence[Contrast]) -> str:
    """Those of most concern with their figures, and the other groups by name."""
    names, clear = foremost(contrasts), set(_clear(contrasts).values())
    told, rest = names[:_MOST_IN_CONCLUSION], names[_MOST_IN_CONCLUSION:]
    claims = defaultdict(list)
    for each in (c for name in told for c in contrasts if c.name == name and c in clear):
        claims[each.name, each.reference_name].append(_claim(each))
    sentences = [
        f"Compared with “{reference}”, “{name}” {joined(own)}."
        for (name, reference), own in claims.items()
    ]
    if rest:
        sentences.append(f"There is a difference for {quoted(rest, _MOST_OF_CONCERN)} too.")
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
    if not (untold := _untold(contrasts)):
        return ""
    return (
        f"There are too few rows to tell whether {_topics(untold)}. "
        f"That is no all-clear: {_gap(untold)} is not ruled out."
    )


def _topics(contrasts: Sequence[Contrast]) -> str:
    """Such as "recourse or cost differs for “south”"."""
    by_topic, topics = defaultdict(list), defaultdict(list)
    for each in contrasts:
        by_topic[measure_words(each.measure).topic].append(each)
    for topic, own in by_topic.items():
        topics[frozenset(each.name for each in own)].append(topic)
    parts = [
        f"{joined(own, 'or')} differs for {_names(by_topic[own[0]])}" for own in topics.values()
    ]
    return ", or whether ".join(parts)


def _gap(untold: Sequence[Contrast]) -> str:
    gaps = [each.gap_not_ruled_out for each in untold if each.measure.kind != "distance"]
    return f"a gap of up to {100 * max(gaps):.0f} percentage points" if gaps else "a real gap"


def _on_close(contrasts: Sequence[Contrast]) -> str:
    """The all-clear says whom it is for, so that it is not read as one for all."""
    others = {each.name for each in contrasts if each.verdict != "close"}
    if not (close := [each for each in contrasts if each.name not in others]):
        return ""
    text = f"each share compared lies within {100 * CLOSE_SHARES:g} points of the reference's"
    if any(each.measure.kind == "distance" for each in close):
        text += f", and each median cost within {CLOSE_COSTS:.0%}"
    return f"For {_names(close)}, {text}, with 95% confidence."


def left_out(figures: ReportFigures) -> Iterator[str]:
    """The groups that the tables lack, by name."""
    few = f"fewer than {figures.fewest} rows are" if figures.fewest > 1 else "no row is"
    crowded_out = sorted(n for n in figures.leading if figures.name(n) not in figures.tabled)
    reasons = {
        f"Left out of recourse and cost, since {few} known to need a change": figures.too_small,
        "Compared for the conclusion, but left out of the tables for lack of room": crowded_out,
    }
    for reason, numbers in reasons.items():
        if numbers:
            yield f"{reason}: {quoted([figures.name(n) for n in numbers], _MOST_LEFT_OUT)}."
    if len(figures.shown) > 1 and figures.shown[0] != figures.reference:
        yield (
            f"For recourse and cost, the reference is “{figures.name(figures.shown[0])}”, since "
            "the one that was asked for is left out."
        )


def outcomes(figures: ReportFigures) -> str:
    """What became of the rows without an answer, and what is doubtful in any."""
    totals, notes = figures.totals, figures.summary.lines["notes"]
    impossible, apart = totals["proven_impossible"], totals[BREAKS_CONSTRAINT]
    others = DISAGREES, RAISED, NONE_KEEPS
    noted = sum(any(not note.startswith(others) for note in each) for each in notes)
    raised, breaking = (
        sum(any(note.startswith(start) for note in each) for each in notes)
        for start in (RAISED, NONE_KEEPS)
    )
    parts = {
        "{} needed no change.": totals["already_met"],
        "{} reached the target but broke a constraint, which is no lack of recourse.": apart,
        "For {}, it is proven that no allowed change works.": impossible,
        "For {}, no answer was found, though one may exist.": totals["not_found"] - impossible,
        "For {}, every answer breaks a relation of the data, and so may not be possible. Such an "
        "answer still counts as found.": breaking,
        "There is a doubtful value in {}, such as an unknown level or a number out of range; the "
        "summary's notes name each.": noted,
        "For {}, the model raised an error on some candidates, which count as not valid.": raised,
    }
    return " ".join(text.format(counted(n, "row")) for text, n in parts.items() if n)


def commonest(figures: ReportFigures) -> Iterator[Statement]:
    """The change that most rows make, and the constraint that blocks most."""
    for change in figures.common_changes[:1]:
        amount = "" if change.direction == "to" else " The amount is their median."
        yield Statement(
            f"The commonest change is to {values.change_text(figures.summary.schema, change)}.",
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
