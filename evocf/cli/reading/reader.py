"""Reads the wanted columns of a CSV or Parquet file."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from evocf.cli.options import Options
from evocf.cli.paths import require_file
from evocf.cli.reading.columns import TextColumn
from evocf.cli.reading.levels import Wanted, read_text
from evocf.cli.reading.names import Names
from evocf.cli.reading.sheets import Sheet
from evocf.question.tables import as_table

MAX_BYTES = 1_000_000_000
_PARQUET = (".parquet", ".pq")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")

Header = list[Hashable]


@dataclass(frozen=True)
class Reader:
    """Given a file's header, `known` spells the names in it, and `choose` picks the columns."""

    options: Options
    known: Callable[[Header], list[Any]]
    choose: Callable[[Header], Mapping[Hashable, Wanted]]
    notes: list[str]

    def read(self, path: Path) -> pd.DataFrame:
        """The chosen columns, with rows numbered from 0."""
        if require_file(path).stat().st_size > MAX_BYTES:
            raise ValueError(f"{str(path)!r} is larger than the limit of {MAX_BYTES:,} bytes.")
        try:
            if path.suffix.lower() in _WORKBOOKS:
                raise ValueError("This is a workbook. Save its sheet as CSV.")
            read = self._parquet if path.suffix.lower() in _PARQUET else self._delimited
            return read(path).reset_index(drop=True)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error

    def _parquet(self, path: Path) -> pd.DataFrame:
        try:
            from pyarrow import parquet
        except ImportError as error:
            raise ValueError("Parquet needs an extra: pip install 'evocf[parquet]'.") from error
        if (table := as_table("The file", parquet.read_table(path))).empty:
            raise ValueError("There are no rows.")
        header = self._header(list(table))
        return table.set_axis(pd.Index(header), axis=1).loc[:, list(self.choose(header))]

    def _delimited(self, path: Path) -> pd.DataFrame:
        sheet = Sheet(self._decode(path), self.options, self.known([]))
        header = self._header([name or unnamed(at) for at, name in enumerate(sheet.names)])
        wanted = self.choose(header)
        plain = [Wanted(), Wanted("number")]
        table, mark = sheet.cells([at for at, c in enumerate(header) if wanted.get(c) in plain])
        table.columns = pd.Index(header).take(table.columns.to_numpy())
        cells = {name: table[name] for name in wanted if name in table}
        texts = {
            name: TextColumn(column, wanted[name].kind, wanted[name].levels)
            for name, column in cells.items()
            if column.dtype != float
        }
        proven = {c.marks[0] for c in texts.values() if c.kind == "number" and len(c.marks) == 1}
        proven |= {mark} if len(texts) < len(cells) else set()
        # A file's own proof comes first, since --decimal may be meant for the other file.
        usual = proven.pop() if len(proven) == 1 else self.options.get("decimal")
        doubts: dict[str, str] = {}
        for name, column in texts.items():
            if column.kind == "text":
                cells[name] = read_text(cells[name], wanted[name], self.options, doubts)
            else:
                cells[name] = column.parsed(usual, sheet.separator)
        self.notes.extend(f"{path}: {doubt}" for doubt in doubts.values())
        return pd.DataFrame(cells)

    def _decode(self, path: Path) -> str:
        encoding = self.options.get("encoding", "utf-8-sig")
        cure = "Give its encoding, such as --encoding cp1252 or --encoding utf-16."
        try:
            text = path.read_bytes().decode(encoding)
        except UnicodeError as error:
            raise ValueError(f"This is not {encoding} text. {cure}") from error
        except LookupError as error:
            raise ValueError(f"--encoding names {encoding!r}, which is not an encoding.") from error
        if "\0" in text:  # pandas would cut each cell short there
            raise ValueError(f"This is not {encoding} text: it has NUL characters. {cure}")
        return text

    def _header(self, names: Header) -> Header:
        respelled = Names(self.known(names)).respell(names)
        return list(as_table("The header", pd.DataFrame(columns=respelled)))


def unnamed(position: int) -> str:
    """What pandas calls a column without a name, and so what a model may know it as."""
    return f"Unnamed: {position}"
