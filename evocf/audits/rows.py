"""An audit row by row: for a report with details, and for a notebook."""

import math
from collections import Counter
from typing import Any, NamedTuple

from evocf.batches.batch import Batch
from evocf.batches.summary import BREAKS_CONSTRAINT, OUTCOMES, Summary, outcome_text
from evocf.files.text import printable
from evocf.result.text.captions import cell_text, reported_clause
from evocf.result.text.notes import note_lines
from evocf.result.text.sentences import conditions, counted
from evocf.views.labels import number_text
from evocf.views.web import pages

_MOST_CHANGES = 10
_ROWS_IN_A_NOTEBOOK = 10


class RowTexts(NamedTuple):
    """`least` has the row's least value of each of the user's own objectives."""

    label: str
    outcome: str
    nearest: str
    least: list[str]
    reason: str
    notes: list[str]


def row_texts(summary: Summary, most: int) -> list[RowTexts]:
    """Of the first `most` rows."""
    lines = summary.lines[:most]

    def figure(line: dict[Any, Any], column: str) -> str:
        return number_text(line[column]) if line["outcome"] == "found" else ""

    return [
        RowTexts(
            label=cell_text(label),
            outcome=_outcome(line),
            nearest=figure(line, "nearest"),
            least=[figure(line, column) for column in summary.least.values()],
            reason=_reason(summary, line),
            notes=list(note_lines(line["notes"])),
        )
        for label, line in zip(lines.index.tolist(), lines.to_dict("records"), strict=True)
    ]


def least_labels(summary: Summary) -> list[str]:
    """In quotes, since a report has a "cost" of its own."""
    return [f"Least “{printable(name)}”" for name in summary.least]


def notebook_table(batch: Batch[Any]) -> str:
    """Only the rows that are shown are summed up, so that a large audit shows at once."""
    every = batch._store.outcomes()
    refused_first = sorted(range(len(every)), key=lambda place: every[place] == "already_met")
    first, counts = batch._at(refused_first[:_ROWS_IN_A_NOTEBOOK])._summary, Counter(every)
    outcomes = ", ".join(f"{counts[o]:,} {outcome_text(o)}" for o in OUTCOMES if o in counts)
    rest = f"These are {len(first.lines)} of the rows. summary() has them all."
    return pages.notebook_lines(
        headline=f"Audit of {counted(len(batch), 'row')}{': ' * bool(outcomes)}{outcomes}.",
        columns=[
            *("Row", "Outcome", "Least distance"),
            *least_labels(first),
            "Best answer, or what is in the way",
        ],
        lines=[
            [row.label, row.outcome, row.nearest, *row.least, [row.reason, *row.notes]]
            for row in row_texts(first, _ROWS_IN_A_NOTEBOOK)
        ],
        warnings=[first.unfinished] * bool(first.unfinished),
        remarks=[rest] * (len(batch) > len(first.lines)),
    )


def _reason(summary: Summary, line: dict[Any, Any]) -> str:
    if line["outcome"] == "found":
        return f"If {conditions(summary.schema, line['actions'], line['effects'], _MOST_CHANGES)}"
    if line["outcome"] == "failed":
        return printable(line["error"])
    if line["outcome"] == BREAKS_CONSTRAINT or summary.question is None:
        return ""
    limits = summary.question.constraints
    return "; ".join(reported_clause(summary.schema, limits, each) for each in line["blockers"])


def _outcome(line: dict[Any, Any]) -> str:
    if line["outcome"] == "not_found" and line["lower_bound"] == math.inf:
        return "proven impossible"
    return outcome_text(line["outcome"])
