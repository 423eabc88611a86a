"""What people read in an audit's folder: its tables, its picture and any letters."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from evocf.answer.advice import letter
from evocf.answer.advice.advice import Advice
from evocf.answer.audit import summarise, summarise_groups
from evocf.answer.folder import Answer
from evocf.answer.result import Result
from evocf.files.pictures import save_picture
from evocf.files.text import write_csv
from evocf.question.frames.dtypes import Column

SUMMARY, GROUPS, PICTURE = NAMES = "summary.csv", "groups.csv", "groups.png"


def write_handouts(
    folder: Path, answers: Iterable[Answer], groups: "Column | None", details: bool
) -> pd.DataFrame:
    """Gives the summary's lines. `answers` are not kept, and `details` is for the letters."""
    options: list[dict[str, Any]] = []
    words: dict[str, Any] = {}

    def results() -> Iterator[Result]:
        for row, answer in enumerate(answers):
            if isinstance(answer, Advice):
                options.append(_write_letter(answer, folder / "letters" / f"{row:06}", details))
            result = answer._result if isinstance(answer, Advice) else answer
            words.update(schema=result.schema, outcome=result.target.outcome)
            yield result

    lines = summarise(results())
    write_csv(folder / SUMMARY, _readable(lines.join(pd.DataFrame(options)).rename_axis("row")))
    if groups is not None:
        from evocf.answer.display.audit_plot import plot_audit  # it loads matplotlib

        table = summarise_groups(lines, groups)
        write_csv(folder / GROUPS, _readable(table))
        inches = 12, min(12, 3 + 0.45 * len(table))
        save_picture(partial(plot_audit, lines, groups, table, **words), folder / PICTURE, inches)
    return lines


def _write_letter(advice: Advice, stem: Path, details: bool) -> dict[str, Any]:
    """Gives what the letter adds to its row's line. A failed row gets none."""
    stem.parent.mkdir(exist_ok=True)
    for suffix in (".html", ".txt") if advice.status != "failed" else ():
        advice.save(stem.with_suffix(suffix), details=details)
    options = enumerate(letter.compose(advice, details=False).options, start=1)
    return {"given_up": ", ".join(advice.given_up)} | {f"option_{n}": text for n, text in options}


def _readable(table: pd.DataFrame) -> pd.DataFrame:
    features = [", ".join(map(str, names)) for names in table["features"]]
    return table.assign(features=features).reset_index(allow_duplicates=True)
