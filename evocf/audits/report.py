"""The parts of an audit's HTML report. It is for a committee, so it shows groups and no person."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from evocf.answer.text import notes
from evocf.answer.text.captions import cell_text, constraint_lines
from evocf.answer.text.glossary import DISTANCES
from evocf.answer.text.wording import conditions, counted, joined
from evocf.answer.text.words import difference_text, feature_text
from evocf.audits import conclusions, tallies, wording
from evocf.audits.comparison import SMALL_BELOW, ComparisonSettings, Measurement
from evocf.audits.figures import ReportFigures
from evocf.audits.intervals import Estimate
from evocf.audits.plot import COLOURS, LINES, MOST_BANDS, draw_curves
from evocf.batches.groups import Groups, largest
from evocf.batches.summary import BREAKS_CONSTRAINT, Summary, outcome_text
from evocf.files.pictures import picture_bytes
from evocf.files.text import printable
from evocf.question.metric import build_metric
from evocf.question.schema import Layout
from evocf.views.labels import percent
from evocf.views.web import pages

FEWEST_SHOWN = 5  # rows; the typical change or the blocker of one row is that person's own
_MOST_LISTED = 5  # changes or constraints of a group
_MOST_ROWS = 10_000  # with details
_INCHES = {"wide": (7.6, 3.9), "narrow": (3.9, 3.6)}


def report(
    summary: Summary, groups: Groups, settings: ComparisonSettings, *, details: bool = False
) -> str:
    """`details` shows every row and the smallest groups."""
    if summary.question is None:
        raise ValueError("There is nothing to report: this audit has no rows.")
    fewest = 1 if details else FEWEST_SHOWN
    figures = ReportFigures(summary, summary.question, groups, settings, fewest)
    comparisons = sum(len(each) - 1 for each in figures.measured.values())
    return pages.printable_page(
        "audits/report.html",
        {
            "target": figures.target,
            "rows": counted(len(summary.lines), "row"),
            "by": groups.title(summary.schema),
            "warning": summary.unfinished,
            "findings": list(conclusions.findings(figures)),
            "question": _question_lines(figures),
            "constraints": constraint_lines(summary.schema, summary.question.constraints),
            "groups": _group_lines(figures),
            "left_out": _left_out(figures),
            "budget": figures.budget,
            "comparisons": _comparisons(figures),
            "curves": _curves(figures),
            "fewest": figures.fewest,
            "most_listed": _MOST_LISTED,
            "small_below": SMALL_BELOW,
            "limits": conclusions.limits(comparisons, bool(summary.question.graph)),
            "details": _row_lines(figures) if details else [],
            "more_rows": max(0, len(summary.lines) - _MOST_ROWS),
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
    causes = " ".join(notes.on_the_causes(question.schema, question.graph, ()))
    return {
        "Target": wanted,
        "Cost": " ".join([DISTANCES[question.distance], *_unit_of_cost(figures)]),
        "Search": f"{printable(method['name'])}, with {effort}; seed {question.seed}.",
    } | ({"Causes": causes} if causes else {})


def _unit_of_cost(figures: ReportFigures) -> Iterator[str]:
    """What a cost of 1 buys of the numbers that change most."""
    schema, layout = figures.summary.schema, Layout(figures.summary.schema)
    metric = build_metric(layout, figures.question.distance, figures.question.constraints.costs)
    sizes = dict(zip(layout.features, 1 / metric.per_unit, strict=True))
    names = dict.fromkeys(c.feature for c in figures.common_changes if c.direction != "to")
    examples = [
        f"{feature_text(schema, n)} by {difference_text(schema, n, float(f'{sizes[n]:.2g}'))}"
        for n in list(names)[:3]
    ]
    if examples:
        yield f"So it costs 1 to change {joined(examples, 'or')}."


def _group_lines(figures: ReportFigures) -> list[dict[str, Any]]:
    changes = tallies.typical_changes(figures.summary, figures.groups)
    blocking = tallies.blocking_constraints(figures.summary, figures.groups)
    return [
        {
            "name": figures.name(number),
            **_outcomes(own),
            "actions": _changes(figures, changes[number], "action"),
            "effects": _changes(figures, changes[number], "effect"),
            "blockers": [
                each._replace(constraint=figures.clause(each.constraint))
                for each in blocking[number][:_MOST_LISTED]
                if each.rows >= figures.fewest
            ],
            "is_blocked": any(each.rows for each in blocking[number]),
            "untested": untested,
        }
        for number, own, untested in zip(
            figures.shown,
            figures.counts,
            figures.groups.count(figures.is_untested)[figures.shown],
            strict=True,
        )
    ]


def _changes(
    figures: ReportFigures, changes: list[tallies.TypicalChange], role: str
) -> list[dict[str, Any]]:
    listed = [each for each in changes if each.role == role and each.rows >= figures.fewest]
    schema = figures.summary.schema
    return [
        {"text": wording.change_text(schema, each), "rows": each.rows, "share": each.share}
        for each in listed[:_MOST_LISTED]
    ]


def _left_out(figures: ReportFigures) -> list[str]:
    few = sum(len(each) < figures.fewest for each in figures.distances)
    rest = len(figures.distances) - few - len(figures.shown)
    reason = f"fewer than {figures.fewest} rows" if figures.fewest > 1 else "no row"
    lines = {
        f"Not shown: {counted(few, 'group')} in which {reason} needed a change.": few,
        f"Not shown, for lack of room: {counted(rest, 'smaller group')}.": rest,
    }
    return [text for text, applies in lines.items() if applies]


def _comparisons(figures: ReportFigures) -> dict[str, list[dict[str, Any]]]:
    return {key: _table(figures.words(key), each) for key, each in figures.measured.items()}


def _curves(figures: ReportFigures) -> dict[str, Any] | None:
    """The legend is left to the page, whose fonts have every script."""
    sizes = [len(figures.distances[number]) for number in figures.others]
    drawn = [*figures.shown[:1], *(figures.others[n] for n in largest(sizes, len(COLOURS) - 1))]
    if not any(np.isfinite(figures.distances[number]).any() for number in drawn):
        return None
    distances = [figures.distances[number] for number in drawn]

    def draw(canvas: Any) -> None:
        draw_curves(canvas.add_subplot(), distances, figures.settings.budget)

    return {
        **{key: picture_bytes(draw, "png", inches, dpi=220) for key, inches in _INCHES.items()},
        "keys": [
            (figures.name(number), COLOURS[place], LINES[place % len(LINES)])
            for place, number in enumerate(drawn)
        ],
        "has_bands": len(drawn) <= MOST_BANDS,
        "is_cut": len(drawn) < len(figures.shown),
    }


def _row_lines(figures: ReportFigures) -> list[list[str]]:
    schema, lines = figures.summary.schema, figures.summary.lines[:_MOST_ROWS]
    return [
        [
            cell_text(label),
            figures.groups.name(schema, number),
            _outcome_text(line),
            "" if line["outcome"] != "found" else wording.cost(line["nearest"]),
            _reason(figures, line),
        ]
        for label, number, line in zip(
            lines.index.tolist(), figures.groups.numbers, lines.to_dict("records"), strict=False
        )
    ]


def _reason(figures: ReportFigures, line: dict[Any, Any]) -> str:
    if line["outcome"] == "found":
        schema = figures.summary.schema
        return f"If {conditions(schema, line['actions'], line['effects'], 2 * _MOST_LISTED)}"
    if line["outcome"] == "failed":
        return printable(line["error"])
    if line["outcome"] == BREAKS_CONSTRAINT:
        return ""
    return "; ".join(map(figures.clause, line["blockers"]))


def _outcome_text(line: dict[Any, Any]) -> str:
    if line["outcome"] == "not_found" and line["lower_bound"] == math.inf:
        return "proven impossible"
    return outcome_text(line["outcome"])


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


def _table(
    words: wording.MeasureWords, lines: Sequence[tuple[str, Measurement]]
) -> list[dict[str, Any]]:
    """The reference is first."""
    ends = np.abs([each.difference for _, each in lines])
    reach = 1.15 * ends[np.isfinite(ends)].max(initial=0) or 1.0
    return [
        {
            "name": name,
            "rows": rows,
            "value": words.value(estimate.value),
            "interval": wording.span(estimate, words.value),
            "difference": "–" if math.isnan(gap.value) else words.difference(gap.value),
            "difference_interval": wording.span(gap, words.difference),
            "excludes_zero": wording.excludes_zero(gap),
            "marks": _marks(gap, reach),
        }
        for name, (rows, estimate, gap) in lines
    ]


def _marks(difference: Estimate, reach: float) -> dict[str, float | None]:
    """Places in percent of a line from −`reach` to `reach`. What is infinite has none."""
    return {
        key: round(50 + 50 * value / reach, 1) if math.isfinite(value) else None
        for key, value in difference._asdict().items()
    }
