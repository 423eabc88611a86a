"""Reads the wanted columns of a CSV or Parquet file."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from evocf.cli.paths import require_file
from evocf.cli.reading.columns import TextColumn
from evocf.cli.reading.csv_layout import Sheet
from evocf.cli.reading.levels import ExpectedColumn, read_text
from evocf.data.tables import as_table
from evocf.options.keys import Options
from evocf.options.typed import Spellings

MAX_BYTES = 1_000_000_000

Header = list[Hashable]
Known = Callable[[Header], list[Any]]  # the names that the models give, in view of a header


@contextmanager
def opened(path: Path, options: Options, known: Known) -> Iterator["Parquet | Delimited"]:
    """A file whose `header` is spelled as `known` has it. Errors within name the file."""
    if require_file(path).stat().st_size > MAX_BYTES:
        raise ValueError(f"{str(path)!r} is larger than the limit of {MAX_BYTES:,} bytes.")
    try:
        if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods"):
            raise ValueError("This is a workbook. Save its sheet as CSV.")
        is_parquet = path.suffix.lower() in (".parquet", ".pq")
        yield Parquet(path, known) if is_parquet else Delimited(path, options, known)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


class Parquet:
    def __init__(self, path: Path, known: Known) -> None:
        try:
            from pyarrow import parquet
        except ImportError as error:
            raise ValueError("Parquet needs an extra: pip install 'evocf[parquet]'.") from error
        self._table = as_table("The file", parquet.read_table(path)).reset_index(drop=True)
        if self._table.empty:
            raise ValueError("There are no rows.")
        self.header = _respelled(list(self._table), known)

    def read(self, wanted: Mapping[Hashable, ExpectedColumn], notes: list[str]) -> pd.DataFrame:
        return self._table.set_axis(pd.Index(self.header), axis=1).loc[:, list(wanted)]


class Delimited:
    def __init__(self, path: Path, options: Options, known: Known) -> None:
        self._path, self._options = path, options
        self._sheet = Sheet(_decoded(path, options), options, known([]))
        names = [name or unnamed(at) for at, name in enumerate(self._sheet.names)]
        self.header = _respelled(names, known)

    def read(self, wanted: Mapping[Hashable, ExpectedColumn], notes: list[str]) -> pd.DataFrame:
        sheet, header = self._sheet, self.header
        plain = [ExpectedColumn(), ExpectedColumn("number")]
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
        usual = proven.pop() if len(proven) == 1 else self._options.get("decimal")
        unclear: dict[str, str] = {}
        for name, column in texts.items():
            if column.kind == "text":
                cells[name] = read_text(cells[name], wanted[name], self._options, unclear)
            else:
                cells[name] = column.parsed(usual, sheet.separator)
        notes.extend(f"{self._path}: {note}" for note in unclear.values())
        return pd.DataFrame(cells).reset_index(drop=True)


def _decoded(path: Path, options: Options) -> str:
    encoding = options.get("encoding", "utf-8-sig")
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


def _respelled(names: list[Any], known: Known) -> Header:
    return list(
        as_table("The header", pd.DataFrame(columns=Spellings(known(names)).respell(names)))
    )


def unnamed(position: int) -> str:
    """What pandas calls a column without a name, and so what a model may know it as."""
    return f"Unnamed: {position}"
