"""What people read in an audit's folder: its tables, its picture, and its report or letters."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from evocf.advice import letter
from evocf.advice.advice import Advice
from evocf.answer.result import Result
from evocf.audits.comparison import Terms
from evocf.batches.groups import Groups
from evocf.batches.summary import Summary, readable, summarise
from evocf.cli.folder import Answer
from evocf.files.atomic import write_text
from evocf.files.pictures import Picture, write_picture
from evocf.files.text import write_csv

SUMMARY, GROUPS, PICTURE, REPORT = NAMES = "summary.csv", "groups.csv", "groups.png", "report.html"


def write_handouts(
    folder: Path, answers: Iterable[Answer], groups: Groups, terms: Terms, details: bool
) -> Summary:
    """`answers` are not kept. `details` is for the letters, never for the report."""
    options: list[dict[str, Any]] = []

    def results() -> Iterator[Result]:
        for row, answer in enumerate(answers):
            if isinstance(answer, Advice):
                options.append(_write_letter(answer, folder / "letters" / f"{row:06}", details))
            yield answer._result if isinstance(answer, Advice) else answer

    summary = summarise(results())
    lines = readable(summary.by_row()).join(pd.DataFrame(options))
    write_csv(folder / SUMMARY, lines.reset_index(names="row"))
    if groups.table.columns.size:
        from evocf.batches.plot import plot_groups  # it loads matplotlib

        table = readable(summary.by_group(groups))
        write_csv(folder / GROUPS, table.reset_index(allow_duplicates=True))
        inches = 12, min(12, 3 + 0.45 * len(table))
        write_picture(folder / PICTURE, Picture(partial(plot_groups, summary, groups), inches))
    if not options:  # the cost of advice includes its margin, so it is no measure of recourse
        from evocf.audits.report import report

        write_text(folder / REPORT, report(summary, groups, terms))
    return summary


def _write_letter(advice: Advice, stem: Path, details: bool) -> dict[str, Any]:
    """Gives what the letter adds to its row's line. A failed row gets none."""
    stem.parent.mkdir(exist_ok=True)
    for suffix in (".html", ".txt") if advice.status != "failed" else ():
        advice.save(stem.with_suffix(suffix), details=details)
    options = enumerate(letter.compose(advice, details=False).options, start=1)
    return {"given_up": ", ".join(advice.given_up)} | {f"option_{n}": text for n, text in options}
