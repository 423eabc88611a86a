"""Which group each row of an audit belongs to."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evocf.answer.text.captions import cell_text
from evocf.answer.text.words import amount_text, feature_text
from evocf.arrays import Array, Ints
from evocf.files.text import printable
from evocf.question import checks
from evocf.question.frames import dtypes
from evocf.question.frames.tables import aligned
from evocf.question.schema import Schema


@dataclass(frozen=True, eq=False)
class Groups:
    """Rows that agree in every column of `table` form a group. A missing value is a value.

    Groups take a feature's words only if they `are_columns` of the rows, and not just named
    after one. Without any column, all rows are one group.
    """

    table: pd.DataFrame
    are_columns: bool = True

    @cached_property
    def _grouped(self) -> Any:
        table = self.table.reset_index(drop=True)
        columns = [cells for _, cells in table.items()] or [pd.Series("All", table.index)]
        by = columns if len(columns) > 1 else columns[0]
        return pd.Series(0, table.index).groupby(by, dropna=False, observed=True)

    @cached_property
    def index(self) -> "pd.Index[Any]":
        """The groups, sorted. A group's *number* is its position here."""
        index: pd.Index[Any] = self._grouped.size().index
        return index if self.table.columns.size else index.rename("group")

    @cached_property
    def numbers(self) -> Ints:
        """Each row's."""
        return np.asarray(self._grouped.ngroup(), np.intp)

    def count(self, flags: Any) -> Ints:
        """Per group, how many of its rows are flagged."""
        return np.bincount(self.numbers[np.asarray(flags, bool)], minlength=len(self.index))

    def split(self, values: Any, flags: Any) -> list[Array]:
        """Per group, the `values` of its flagged rows."""
        rows = np.flatnonzero(flags)
        ordered = np.asarray(values)[rows[np.argsort(self.numbers[rows], kind="stable")]]
        return np.split(ordered, np.cumsum(self.count(flags)))[:-1]

    def find(self, argument: str, group: Any) -> int:
        """The number of `group`: a value or, with several columns, one for each."""
        wanted = _comparable(group if isinstance(group, list) else self._cells(group))
        for number, known in enumerate(self.index):
            if _comparable(self._cells(known)) == wanted:
                return number
        raise checks.unknown(argument, group, "a group", self.index)

    def title(self, schema: Schema) -> str:
        """Such as "region and sex"."""
        return " and ".join(self._column_text(schema, column) for column in self.table)

    def name(self, schema: Schema, number: int, *, in_full: bool = False) -> str:
        """Such as "north, female", or in full "region: north, sex: female"."""
        cells = zip(self.table, self._cells(self.index[number]), strict=False)
        texts = [
            f"{self._column_text(schema, column)}: " * in_full + self._text(schema, column, cell)
            for column, cell in cells
        ]
        return ", ".join(texts) or "All"

    def _cells(self, group: Any) -> Sequence[Any]:
        return group if self.index.nlevels > 1 and isinstance(group, tuple) else [group]

    def _column_text(self, schema: Schema, column: Hashable) -> str:
        is_feature = self.are_columns and column in schema.features
        return feature_text(schema, column) if is_feature else printable(column)

    def _text(self, schema: Schema, column: Hashable, cell: Any) -> str:
        is_feature = self.are_columns and column in schema.features
        return amount_text(schema, column, cell) if is_feature else cell_text(checks.plain(cell))


def largest(sizes: Iterable[int], most: int) -> list[int]:
    """The numbers of the `most` largest groups, in their order."""
    return sorted(np.argsort([-size for size in sizes], kind="stable")[:most].tolist())


def _comparable(cells: Sequence[Any]) -> list[Any]:
    return [None if dtypes.is_missing(cell) else checks.plain(cell) for cell in cells]


def groups_of(by: Any, rows: pd.DataFrame) -> Groups:
    """`by` is None, a column of `rows`, a list of columns, one group per row, or a table of those.

    A list with as many entries as there are rows is one group per row.
    """
    if by is None:
        return Groups(rows.iloc[:, :0])
    if pd.api.types.is_hashable(by):
        return _of_columns([by], rows)
    if isinstance(by, list) and len(by) != len(rows) and _names_a_column(by, rows):
        return _of_columns(by, rows)
    if isinstance(by, pd.DataFrame):
        table = by.iloc[aligned(pd.Series(range(len(by)), by.index), rows.index).to_numpy()]
    else:
        by = aligned(by, rows.index)
        table = pd.Series(by).to_frame(getattr(by, "name", None) or "group")
    if len(table) != len(rows):
        raise ValueError(
            f"by has {len(table)} groups for {len(rows)} rows. Give the name of a column, a list "
            "of such names, or one group per row."
        )
    return Groups(table, are_columns=False)


def _names_a_column(by: list[Any], rows: pd.DataFrame) -> bool:
    """Numbers that repeat are groups, though an array's columns are named by numbers too."""
    is_distinct = all(map(pd.api.types.is_hashable, by)) and len(set(by)) == len(by)
    return is_distinct and any(name in rows for name in by)


def _of_columns(names: list[Any], rows: pd.DataFrame) -> Groups:
    for name in names:
        if name not in rows:
            raise checks.unknown("by", name, "a column of the rows", rows.columns)
    return Groups(rows[names])
