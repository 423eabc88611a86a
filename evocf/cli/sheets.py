"""Finds the table in a delimited text file, and splits it into cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import multimode
from typing import Any

import numpy as np
import pandas as pd

from evocf.cli import numerals
from evocf.cli.numerals import Mark
from evocf.question.inference import MAX_COLUMNS

MAX_CELLS = 200_000_000
# On a tie the earlier one wins, since a comma is also a decimal mark and part of names.
_SEPARATORS = "\t;|,"
_HEAD_LINES, _HEAD_CHARACTERS = 300, 20_000_000
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
# Before 3.1, pandas alters the last digit of some floats without this. From 3.1, it is deprecated.
_OLD_PANDAS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
_EXACT: dict[str, Any] = {"float_precision": "round_trip"} if _OLD_PANDAS else {}

Lines = list[list[str]]


@dataclass(frozen=True)
class Sheet:
    """A file's table. `body` is the text below the header, and `head` its first cells."""

    names: list[str]
    separator: str
    head: Lines
    body: bytes
    first_line: int
    keep_text: bool

    def cells(self, fractions: Collection[int], mark: Mark) -> pd.DataFrame:
        """The cells by line number and position, less blank rows.

        Columns come as categories of text, so that each distinct cell is judged once. Those at
        the positions `fractions` are mostly distinct, and come as floats if they are all plain.
        """
        table = None
        if fractions:
            with suppress(ValueError):  # read as text, the cell at fault can be named
                table = self._split(fractions, mark)
        table = self._split((), mark) if table is None else table
        floats = table.select_dtypes(float)
        if floats.shape[1] >= sum(map(bool, self.names)) and floats.isna().all(axis=1).any():
            # Only a column of text tells a row of "NA" from a blank one.
            return self.cells(sorted(fractions)[1:], mark)
        table.index += self.first_line
        filled = pd.DataFrame({position: _filled(table[position]) for position in table})
        self._refuse_overflow(filled)
        kept = filled.any(axis=1)
        if not kept.any():
            raise ValueError("There are no rows below the header.")
        _refuse_footer(table, filled, kept[kept].index[-1])
        used = [at for at, name in enumerate(self.names) if name or filled[at].any()]
        return table.loc[kept, used]

    def _split(self, fractions: Collection[int], mark: Mark) -> pd.DataFrame:
        positions = range(max(map(len, [self.names, *self.head])))
        if self.body.count(b"\n") * len(positions) > MAX_CELLS:
            raise ValueError(f"There are more cells than the limit of {MAX_CELLS:,}.")
        missing: dict[Any, Any] = dict.fromkeys(fractions, numerals.MISSING)
        try:
            table: pd.DataFrame = pd.read_csv(
                io.BytesIO(self.body),
                sep=self.separator,
                names=positions,
                dtype={at: "float64" if at in fractions else "object" for at in positions},
                keep_default_na=False,
                na_values=missing,
                decimal=numerals.SIGNS[mark] if fractions else ".",
                skipinitialspace=not self.keep_text,
                skip_blank_lines=False,
                **_EXACT,
            )
        except pd.errors.ParserError as error:
            if found := re.search(r"fields in line (\d+)", str(error)):
                raise self._too_long(int(found[1]) + self.first_line - 1) from error
            raise ValueError(f"A quotation mark seems never to close. {error}") from error
        for at in set(positions).difference(fractions):
            codes, texts = pd.factorize(table[at].to_numpy())
            table[at] = pd.Categorical.from_codes(codes, pd.Index(texts, dtype=object))
        return table

    def _refuse_overflow(self, filled: pd.DataFrame) -> None:
        beyond = filled.iloc[:, len(self.names) :].any(axis=1)
        if beyond.any():
            raise self._too_long(beyond.idxmax())

    def _too_long(self, line: Any) -> ValueError:
        return ValueError(
            f"Line {line} has more cells than the header's {len(self.names)}. Put cells that "
            f"hold {self.separator!r} in quotation marks."
        )


def open_sheet(path: Path, encoding: str, *, keep_text: bool) -> Sheet:
    text = _decode(path, encoding)
    lines = list(islice(io.StringIO(text[:_HEAD_CHARACTERS]), _HEAD_LINES))
    separator = max(_SEPARATORS, key=lambda candidate: _agreement(_rows(lines, candidate)[0]))
    rows, ends = _rows(lines, separator)
    at = _header(rows)
    if len(rows[at]) > MAX_COLUMNS:
        raise ValueError(f"There are {len(rows[at]):,} columns; the limit is {MAX_COLUMNS:,}.")
    body = text[sum(map(len, lines[: ends[at]])) :].encode()
    return Sheet(rows[at], separator, rows[at + 1 :], body, ends[at] + 1, keep_text)


def _decode(path: Path, encoding: str) -> str:
    cure = "Give its encoding, such as --encoding cp1252 or --encoding utf-16."
    try:
        text = path.read_text(encoding=encoding)
    except UnicodeError as error:
        raise ValueError(f"This is not {encoding} text. {cure}") from error
    except LookupError as error:
        raise ValueError(f"--encoding names {encoding!r}, which is not an encoding.") from error
    if "\0" in text:  # pandas would cut each cell short there
        raise ValueError(f"This is not {encoding} text: it has NUL characters. {cure}")
    return text


def _rows(lines: list[str], separator: str) -> tuple[Lines, list[int]]:
    """The cells of each row, and the line on which it ends."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, ends = [], []
    with suppress(csv.Error):  # under the wrong separator, a cell may pass the module's limit
        for row in reader:
            rows.append([cell.strip() for cell in row])
            ends.append(reader.line_num)
    return rows, ends


def _agreement(rows: Lines) -> int:
    """How many rows have the most common number of cells, where that is more than one."""
    widths = Counter(len(row) for row in rows if any(row))
    split = [count for width, count in widths.items() if width > 1]
    return max(split) if sum(split) * 4 > widths[1] else 0


def _header(rows: Lines) -> int:
    """Of the rows down to the first full one, that with the most words. A title has fewer."""
    filled = [[cell for cell in row if cell] for row in rows]
    counts = list(map(len, filled))
    if not any(counts):
        raise ValueError("There is no header and there are no rows.")
    wide = [at for at, count in enumerate(counts) if 2 * count > max(counts)]
    usual = max(multimode(counts[at] for at in wide))
    first_full = next(at for at in wide if counts[at] >= usual)
    above = [at for at in range(first_full + 1) if 2 * counts[at] >= usual]
    at = max(above, key=lambda at: sum(not numerals.is_number(cell) for cell in filled[at]))
    numbered = filled[at] == list(map(str, range(counts[at])))
    if all(map(numerals.is_number, filled[at])) and not numbered:
        raise ValueError(f"Line {at + 1} holds numbers. Put a line of column names above it.")
    return at


def _filled(column: "pd.Series[Any]") -> "pd.Series[bool]":
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column.notna()
    has_text = np.array([*(bool(text.strip()) for text in column.cat.categories.tolist()), False])
    return pd.Series(has_text[column.cat.codes.to_numpy()], column.index)


def _refuse_footer(table: pd.DataFrame, filled: pd.DataFrame, line: int) -> None:
    """A total or a note below the table would otherwise count as somebody's record."""
    cells = [str(table.at[line, at]).strip() for at in table if filled.at[line, at]]
    lone = len(cells) == 1 and filled.at[line, 0] and filled.any().sum() > 2
    if lone or (_TOTAL.fullmatch(cells[0]) and table.iloc[:, 0].eq(cells[0]).sum() <= 1):
        raise ValueError(f"Line {line}, {cells[0]!r}, looks like a total or a note. Remove it.")
