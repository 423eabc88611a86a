"""Keeps users' text inert in terminals and spreadsheets."""

import csv
import io
import re
from typing import Any

import pandas as pd

from evocf.files.atomic import PathLike, write_text

# Control characters, line separators, direction overrides and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")


def printable(text: object) -> str:
    """`text` on one line, with what could steer a terminal written as an escape."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def inert_cell(cell: Any) -> Any:
    """`cell`, behind an apostrophe if a spreadsheet would run it as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def csv_lines(table: pd.DataFrame, *, header: bool = True) -> str:
    """`table` without its index, as CSV lines that are safe to open in a spreadsheet."""
    safe = table.copy()
    for position, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            cells = [inert_cell(cell) for cell in table.iloc[:, position]]
            safe.isetitem(position, pd.Series(cells, dtype=object).to_numpy())
    safe.columns = pd.Index([inert_cell(str(name)) for name in table.columns])
    return safe.to_csv(index=False, header=header, lineterminator="\r\n")


def csv_cells(table: pd.DataFrame) -> list[list[str]]:
    """The cells of `csv_lines`, without their quotes. The header is first."""
    return list(csv.reader(io.StringIO(csv_lines(table), newline="")))


def write_csv(path: PathLike, table: pd.DataFrame) -> None:
    # Without the byte order mark, Excel misreads UTF-8.
    write_text(path, csv_lines(table), encoding="utf-8-sig")
