"""The parts of an audit's HTML report. It is for a committee, so it shows groups and no person."""

from typing import Any

import numpy as np

from evocf.audits import conclusions, rows, tables, tallies, values
from evocf.audits.comparison import ComparisonSettings
from evocf.audits.figures import ReportFigures
from evocf.audits.limits import limits
from evocf.audits.options import ReportOptions
from evocf.audits.plot import COLOURS, LINES, MOST_BANDS, draw_curves
from evocf.batches.batch import Batch
from evocf.batches.groups import FEWEST_SHOWN, Groups
from evocf.files.text import printable
from evocf.files.writers import picture_bytes
from evocf.result.text import remarks
from evocf.result.text.captions import DISTANCES, constraint_lines
from evocf.result.text.sentences import counted
from evocf.views.labels import number_text, percent
from evocf.views.web import pages

_MOST_LISTED = 5  # changes or constraints of a group
_MOST_ROWS = 10_000  # with details
_INCHES = {"wide": (7.6, 3.9), "narrow": (3.9, 3.6)}


def report(
    batch: Batch[Any], groups: Groups, settings: ComparisonSettings, options: ReportOptions
) -> str:
    summary, plans = batch._summary, options.plans
    if summary.question is None:
        raise ValueError("There is nothing to report: this audit has no rows.")
    if settings.strata is not None:
        settings.check_size(groups)
    schema, fewest = summary.schema, 1 if options.details else FEWEST_SHOWN
    figures = ReportFigures(summary, summary.question, groups, settings, fewest)
    overall, within = tables.comparison_table(figures), tables.strata_table(figures)
    audited = counted(len(summary.lines), "row")
    if by := groups.title(schema):
        audited += f", grouped by {by}"
    title = f"Who could reach {figures.target}, and at what cost?"
    return pages.printable_page(
        "audits/report.html",
        {
            **options.heading.filled(title, {"Audited": f"{audited}."}),
            "warnings": list(conclusions.warnings(figures)),
            "conclusion": list(conclusions.conclusion(figures)),
            "overall": overall,
            "has_medians": figures.has_medians,
            "has_budgets": any(measure.kind == "cheap" for measure in figures.measures),
            "left_out": list(conclusions.left_out(figures)),
            "within": within,
            "strata": settings.strata and settings.strata.title(schema),
            "outcomes": conclusions.outcomes(figures),
            "groups": _group_lines(figures),
            "least": rows.least_labels(summary),
            "medians": _medians(figures),
            "curves": _curves(figures),
            "commonest": list(conclusions.commonest(figures)),
            "plans": "" if plans is None else plans._section(batch, groups, fewest),
            "question": _question_lines(figures),
            "constraints": constraint_lines(schema, summary.question.constraints),
            "limits": limits(figures),
            "details": _row_lines(figures) if options.details else [],
            "more_rows": max(0, len(summary.lines) - _MOST_ROWS),
            "fewest": fewest,
            "most_listed": _MOST_LISTED,
            "untold": values.UNTOLD,
        },
    )


def _question_lines(figures: ReportFigures) -> dict[str, str]:
    question, target = figures.question, figures.summary.target
    method = question.method
    effort = f"up to {method['max_evaluations']:,} predictions for each row"
    if seconds := method.get("time_limit"):
        effort += f", within {seconds:g} seconds"
    wanted = "Each row has its own" if target is None else figures.target
    if target is not None and printable(target) != wanted:
        wanted += f", where the model gives {printable(target)}"
    causes = " ".join(remarks.on_the_causes(question.schema, question.graph, ()))
    return {
        "Target": wanted,
        "Relations": _on_relations(question.n_relations),
        "Cost": DISTANCES[question.distance],
        "Search": f"{printable(method['name'])}, with {effort}; seed {question.seed}.",
    } | ({"Causes": causes} if causes else {})


def _on_relations(count: int) -> str:
    if not count:
        return "None were used, so an answer may combine values that no real row could."
    return (
        f"{counted(count, 'relation')} of the data {'was' if count == 1 else 'were'} used. A "
        "relation is something that nearly every record keeps, such as a sum, and answers that "
        "keep it are preferred. It describes the data, with its biases, and shows no cause."
    )


def _group_lines(figures: ReportFigures) -> list[dict[str, Any]]:
    changes = tallies.typical_changes(figures.summary, figures.groups)
    blocking = tallies.blocking_constraints(figures.summary, figures.groups)
    untested = figures.groups.count(figures.is_untested)
    return [
        {
            "name": figures.name(number),
            **_outcomes(figures.counts[number]),
            "actions": _changes(figures, changes[number], "action"),
            "effects": _changes(figures, changes[number], "effect"),
            "blockers": [
                each._replace(constraint=figures.clause(each.constraint))
                for each in blocking[number][:_MOST_LISTED]
                if each.rows >= figures.fewest
            ],
            "is_blocked": any(each.rows for each in blocking[number]),
            "untested": untested[number],
        }
        for number in figures.shown
    ]


def _changes(
    figures: ReportFigures, changes: list[tallies.TypicalChange], role: str
) -> list[dict[str, Any]]:
    listed = [each for each in changes if each.role == role and each.rows >= figures.fewest]
    schema = figures.summary.schema
    return [
        {"text": values.change_text(schema, each), "rows": each.rows, "share": each.share}
        for each in listed[:_MOST_LISTED]
    ]


def _curves(figures: ReportFigures) -> dict[str, Any] | None:
    """The legend is left to the page, whose fonts have every script."""
    # A curve of only a few answers would give each one's cost away.
    fit = [n for n in figures.shown if not 0 < figures.counts[n]["found"] < figures.fewest]
    drawn = sorted(sorted(fit, key=figures.leading.index)[: len(COLOURS)], key=fit.index)
    distances = [figures.rows[number].distances for number in drawn]
    if not any(np.isfinite(each).any() for each in distances):
        return None

    def draw(canvas: Any) -> None:
        draw_curves(canvas.add_subplot(), distances, figures.settings.budget)

    return {
        **{key: picture_bytes(draw, "png", inches, dpi=220) for key, inches in _INCHES.items()},
        "keys": [
            (figures.name(number), COLOURS[place], LINES[place % len(LINES)])
            for place, number in enumerate(drawn)
        ],
        "has_bands": len(drawn) <= MOST_BANDS,
        "is_cut": len(drawn) < len(figures.in_need),
    }


def _row_lines(figures: ReportFigures) -> list[tuple[str, rows.RowTexts]]:
    """Each with its group's name."""
    names = figures.groups.names(figures.summary.schema)
    texts = rows.row_texts(figures.summary, _MOST_ROWS)
    return [(names[n], row) for n, row in zip(figures.groups.numbers, texts, strict=False)]


def _medians(figures: ReportFigures) -> list[tuple[str, str, list[str]]]:
    """Per group: its answers, and their median distance and least own objectives, as texts."""
    columns = ["nearest", *figures.summary.least.values()]
    return [
        (figures.name(number), f"{counts['found']:,}", [number_text(counts[c]) for c in columns])
        for number in figures.shown
        if (counts := figures.counts[number])["found"] >= figures.fewest
    ]


def _outcomes(counts: dict[Any, Any]) -> dict[str, Any]:
    found, missed, impossible = (counts[k] for k in ("found", "not_found", "proven_impossible"))
    needing, parts = found + missed, (found, missed - impossible, impossible)
    return {
        "rows": counts["rows"],
        "failed": counts["failed"],
        "found": found,
        "missed": missed,
        "needing": (needing, percent(needing / (counts["rows"] - counts["failed"]))),
        "outcomes": [(count, percent(count / needing)) for count in parts],
    }
