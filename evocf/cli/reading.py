"""Reads a CSV or Parquet file into the columns that the model knows."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from evocf.cli import numerals
from evocf.cli.columns import TextColumn, proven_marks
from evocf.cli.names import Names
from evocf.cli.numerals import Mark
from evocf.cli.paths import require_file
from evocf.cli.sheets import Sheet, open_sheet
from evocf.question.tables import as_table

MAX_BYTES = 1_000_000_000
_PARQUET = (".parquet", ".pq")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")

# From a file's column names to those wanted, each with its type if that is known.
Choose = Callable[[list[Hashable]], Mapping[Hashable, str | None]]


@dataclass(frozen=True)
class Reader:
    """How the user's files are written, and the spellings that their columns should take."""

    names: Names
    encoding: str = "utf-8-sig"
    decimal: Mark | None = None
    keep_text: bool = False

    def read(self, path: Path, choose: Choose) -> pd.DataFrame:
        """The chosen columns, with rows numbered from 0."""
        if require_file(path).stat().st_size > MAX_BYTES:
            raise ValueError(f"{str(path)!r} is larger than the limit of {MAX_BYTES:,} bytes.")
        try:
            if path.suffix.lower() in _WORKBOOKS:
                raise ValueError("This is a workbook. Save its sheet as CSV.")
            read = self._parquet if path.suffix.lower() in _PARQUET else self._delimited
            return read(path, choose).reset_index(drop=True)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error

    def _parquet(self, path: Path, choose: Choose) -> pd.DataFrame:
        try:
            table = pd.read_parquet(path)
        except ImportError as error:
            raise ValueError("Parquet needs an extra: pip install 'evocf[parquet]'.") from error
        if table.empty:
            raise ValueError("There are no rows.")
        header = self._header(table.columns.tolist())
        return table.set_axis(pd.Index(header), axis=1).loc[:, list(choose(header))]

    def _delimited(self, path: Path, choose: Choose) -> pd.DataFrame:
        sheet = open_sheet(path, self.encoding, keep_text=self.keep_text)
        header = self._header([name or unnamed(at) for at, name in enumerate(sheet.names)])
        types = choose(header)
        numbers = [at for at, name in enumerate(header) if types.get(name, "") in (None, "number")]
        mark, fractions = _fractions(sheet, numbers)
        cells = sheet.cells(fractions, mark)
        cells = cells.set_axis(pd.Index(header).take(cells.columns.to_numpy()), axis=1)
        wanted = {name: cells[name] for name in types if name in cells}
        texts = {
            name: TextColumn(name, column, types[name])
            for name, column in wanted.items()
            if column.dtype != float
        }
        proven = proven_marks(texts.values()) | ({mark} if len(texts) < len(wanted) else set())
        # A file's own proof comes first, since --decimal may be meant for the other file.
        usual = proven.pop() if len(proven) == 1 else self.decimal
        typed = {
            name: c.values(usual, sheet.separator, keep_text=self.keep_text)
            for name, c in texts.items()
        }
        return pd.DataFrame(wanted | typed)

    def _header(self, names: Iterable[Hashable]) -> list[Hashable]:
        respelled = self.names.respell(names)
        return list(as_table("The header", pd.DataFrame(columns=respelled)))


def unnamed(position: int) -> str:
    """What pandas calls a column without a name, and so what a model may know it as."""
    return f"Unnamed: {position}"


def _fractions(sheet: Sheet, positions: list[int]) -> tuple[Mark, list[int]]:
    """A decimal mark, and those of `positions` whose first cells are numbers only under it."""
    marks = {
        at: numerals.marks_of({row[at] for row in sheet.head if at < len(row)} - numerals.MISSING)
        for at in positions
    }
    mark: Mark = "comma" if ["comma"] in marks.values() else "point"
    return mark, [at for at in marks if marks[at] == [mark]]
