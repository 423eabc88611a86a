"""Finds the table in a delimited text file, and has pandas split it into cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import islice
from statistics import multimode
from typing import Any

import numpy as np
import pandas as pd

from evocf.arrays import Ints
from evocf.data.dtypes import Column
from evocf.data.inference import MAX_COLUMNS
from evocf.options import typed
from evocf.options.keys import Options
from evocf.options.typed import key

MAX_CELLS = 200_000_000
# On a tie the earlier one wins, since a comma is also a decimal mark and part of names.
_SEPARATORS = "\t;|,"
_HEAD_LINES, _HEAD_CHARACTERS = 300, 20_000_000
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
_GAP = "|".join(map(re.escape, sorted(typed.MISSING - {""})))
_ONLY_GAPS = re.compile(rf'[\r\n][\t;|, "]*+(?:(?:{_GAP})[\t;|, "]*+)+(?![^\r\n])'.encode())
# Before 3.1, pandas alters the last digit of some floats without this. From 3.1, it is deprecated.
_OLD_PANDAS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
_EXACT: dict[str, Any] = {"float_precision": "round_trip"} if _OLD_PANDAS else {}

Rows = dict[int, list[str]]  # the cells of each row that has some, by the line on which it ends


class Sheet:
    """A file's table. `known` are the column names that the model gives."""

    def __init__(self, text: str, options: Options, known: list[Any]) -> None:
        lines = list(islice(io.StringIO(text[:_HEAD_CHARACTERS], newline=""), _HEAD_LINES))
        stated = options.get("separator") or max(_SEPARATORS, key=lambda s: _agreement(lines, s))
        self.separator: str = "\t" if stated == "tab" else stated
        if not (rows := _rows(lines, self.separator)):
            raise ValueError("There is no header and there are no rows.")
        self._line: int = options["header"] if "header" in options else _header(rows, known)
        if self._line not in rows:
            raise ValueError(f"--header is {self._line}, a line that holds no names.")
        self.names = rows[self._line]
        if (width := len(self.names)) > MAX_COLUMNS:
            raise ValueError(f"There are {width:,} columns; the limit is {MAX_COLUMNS:,}.")
        self._head = [row for line, row in rows.items() if line > self._line]
        self._body = text[sum(map(len, lines[: self._line])) :].encode()
        # Spaces are part of a cell, unless they would hide its opening quotation mark.
        self._skips = options.get("text") != "keep" and f'{self.separator} "' in text

    def cells(self, numbers: list[int]) -> tuple[pd.DataFrame, typed.Mark]:
        """Text by line and position, less blank rows, and the decimal mark of any floats.

        pandas parses those of `numbers` whose first cells prove the mark, if all cells are plain.
        """
        heads = {at: {row[at] for row in self._head if at < len(row)} for at in numbers}
        marks = {at: typed.marks_of(cells - typed.MISSING) for at, cells in heads.items()}
        mark: typed.Mark = "comma" if ["comma"] in marks.values() else "point"
        positions = range(max(map(len, [self.names, *self._head])))
        if self._body.count(b"\n") * len(positions) > MAX_CELLS:
            raise ValueError(f"There are more cells than the limit of {MAX_CELLS:,}.")
        floats = [at for at in numbers if marks[at] == [mark]]
        # Read as gaps, a row of nothing but "NA" would pass for a blank one.
        words = () if _ONLY_GAPS.search(b"\n" + self._body) else typed.MISSING
        gaps: dict[Any, Any] = {at: ["", *(words if at in floats else ())] for at in positions}
        read: Callable[..., Any] = partial(
            pd.read_csv,
            sep=self.separator,
            names=positions,
            dtype={at: "object" for at in positions if at not in floats},
            decimal=typed.SIGNS[mark],
            keep_default_na=False,
            na_values=gaps,
            skipinitialspace=self._skips,
            skip_blank_lines=False,
            low_memory=False,  # else each block of a column would get its own type
            **_EXACT,
        )
        try:
            table: pd.DataFrame = read(io.BytesIO(self._body))
        except pd.errors.ParserError as error:
            raise self._unreadable(error, read) from error
        table.index = pd.Index(self._first_lines(table)[:-1])
        filled = pd.DataFrame({at: _filled(table[at]) for at in positions})
        if (beyond := filled.iloc[:, len(self.names) :].any(axis=1)).any():
            raise self._too_long(beyond.idxmax())
        used = [at for at, name in enumerate(self.names) if name or filled[at].any()]
        table = table.loc[filled.any(axis=1), used]
        if table.empty:
            raise ValueError("There are no rows below the header.")
        _refuse_footer(table, filled.loc[table.index[-1:], used].iloc[0])
        return table, mark

    def _first_lines(self, table: pd.DataFrame) -> Ints:
        """The line on which each row starts, and the next would. A quoted cell may span lines."""
        heights = np.ones(len(table), int)
        for _, column in table.items() if b'"' in self._body else ():
            texts: Any = () if column.dtype == float else map(str, column.unique())
            if broken := [text for text in texts if "\n" in text or "\r" in text]:
                breaks = {text: len(re.findall(r"\r\n?|\n", text)) for text in broken}
                heights += column.map(breaks).fillna(0).to_numpy(int)
        return np.cumsum(np.append(self._line + 1, heights))

    def _unreadable(self, error: Exception, read: Callable[..., pd.DataFrame]) -> ValueError:
        """pandas counts rows, not lines: from 1 in the first of these errors, else from 0."""
        if not (found := re.search(r"(fields in line|starting at row) (\d+)", str(error))):
            return ValueError(str(error))
        is_long = found[1] == "fields in line"
        rows = int(found[2]) - is_long
        above = read(io.BytesIO(self._body), nrows=rows) if rows else pd.DataFrame()
        line = self._first_lines(above)[-1]
        if is_long:
            return self._too_long(line)
        return ValueError(f"A quotation mark from line {line} on seems never to close.")

    def _too_long(self, line: Any) -> ValueError:
        return ValueError(
            f"Line {line} has more cells than the header's {len(self.names)}. Put cells that "
            f"hold {self.separator!r} in quotation marks, or give --separator or --header."
        )


def _rows(lines: list[str], separator: str) -> Rows:
    reader, rows = csv.reader(lines, delimiter=separator, skipinitialspace=True), {}
    with suppress(csv.Error):  # under the wrong separator, a cell may pass the module's limit
        for row in reader:
            rows[reader.line_num] = [cell.strip() for cell in row]
    return {line: row for line, row in rows.items() if any(row)}


def _agreement(lines: list[str], separator: str) -> int:
    """How many rows have the most common number of cells, where that is more than one."""
    widths = Counter(map(len, _rows(lines, separator).values()))
    split = [count for width, count in widths.items() if width > 1]
    return max(split) if sum(split) * 4 > widths[1] else 0


def _header(rows: Rows, known: list[Any]) -> int:
    """The line that holds the `known` names. Else the first full one, or one with gaps above it."""
    keys = set(map(key, known))
    for line, row in rows.items():
        if keys and keys <= set(map(key, row)):
            return line
    counts = {line: 1 + sum(map(bool, row[1:])) for line, row in rows.items()}  # 1 for an index
    most = max(counts.values())
    usual = max(multimode(count for count in counts.values() if 2 * count > most))
    line = next(line for line, count in counts.items() if count >= usual)
    # Above it may stand a title, or a header with gaps. A name is no number and does not recur.
    if rival := max((at for at in rows if at < line and 2 * counts[at] >= usual), default=None):
        below = [row for at, row in rows.items() if at > line]
        pairs = [pair for row in below for pair in zip(rows[line], row, strict=False) if all(pair)]
        # Above numbers, or above levels that keep recurring, a row of data would have shown.
        is_clear = any(typed.is_number(c) for _, c in pairs) or len(pairs) > 2 * len(set(pairs))
        if any(map(typed.is_number, rows[line])) or any(top == cell for top, cell in pairs):
            line = rival
        elif rival == line - 1 and sum(map(bool, rows[rival])) > 1 and not is_clear:
            raise ValueError(
                f"Line {rival} or line {line}, with {max(rows[line], key=bool)!r}, could hold the "
                f"column names. Give --header {rival} or --header {line}."
            )
    names = list(filter(None, rows[line]))
    if all(map(typed.is_number, names)) and names != list(map(str, range(len(names)))):
        raise ValueError(f"Line {line} holds numbers. Put a line of column names above it.")
    return line


def _filled(column: Column) -> Column:
    texts: Any = [] if column.dtype == float else column.dropna().unique()
    return column.notna() & ~column.isin([text for text in texts if text.isspace()])


def _refuse_footer(table: pd.DataFrame, filled: Column) -> None:
    """A total or a note below the table would otherwise count as somebody's record."""
    column, line = table[filled.idxmax()], table.index[-1]
    cell = str(column.iloc[-1]).strip()
    is_lone = filled.sum() == 1 and filled.iloc[0] and len(filled) > 2
    is_value = typed.is_number(cell) or cell in typed.MISSING or column.eq(cell).sum() > 1
    if (is_lone or _TOTAL.fullmatch(cell)) and not is_value:
        raise ValueError(f"Line {line}, {cell!r}, looks like a total or a note. Remove it.")
