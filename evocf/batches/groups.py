"""Which group each row of an audit belongs to, and what a reader would call it."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from evocf import checks
from evocf.arrays import Array, Ints
from evocf.data import dtypes
from evocf.data.tables import aligned
from evocf.files.text import printable
from evocf.result.text.captions import cell_text
from evocf.result.text.values import amount_text, feature_text, value_text
from evocf.spec.schema import Schema

FEWEST_SHOWN = 5  # rows, in a page that is handed on; the figure of one row is that person's own

_MISSING = "no value"
_TRUTHS = {"True": "yes", "False": "no"}


@dataclass(frozen=True, eq=False)
class Groups:
    """Rows that agree in every column of `table` form a group. A missing value is a value.

    Groups take a feature's words only if they `are_columns` of the rows, or are `bands` of one,
    and not if they are just named after one. Without any column, all rows are one group.
    """

    table: pd.DataFrame
    are_columns: bool = True
    bands: tuple[Hashable, ...] = ()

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

    def names(self, schema: Schema, *, in_full: bool = False) -> list[str]:
        """Each group's, such as "north, female", or in full "region: north, sex: female"."""
        columns = []
        for level, column in enumerate(self.table):
            codes, cells = self.index.get_level_values(level).factorize(use_na_sentinel=False)
            names = self._cell_names(schema, column, list(cells))
            prefix = f"{self._column_text(schema, column)}: " if in_full else ""
            columns.append([prefix + names[code] for code in codes])
        return [", ".join(parts) for parts in zip(*columns, strict=True)] or ["All"]

    def _cells(self, group: Any) -> Sequence[Any]:
        return group if self.index.nlevels > 1 and isinstance(group, tuple) else [group]

    def _is_feature(self, schema: Schema, column: Hashable) -> bool:
        return (self.are_columns or column in self.bands) and column in schema.features

    def _column_text(self, schema: Schema, column: Hashable) -> str:
        is_feature = self._is_feature(schema, column)
        return feature_text(schema, column) if is_feature else printable(column)

    def _cell_names(self, schema: Schema, column: Hashable, cells: list[Any]) -> list[str]:
        if not self._is_feature(schema, column):
            return cell_names(cells, cell_text, whole=False)
        decimals = getattr(schema.features[column], "decimals", None)
        return cell_names(cells, partial(amount_text, schema, column), whole=decimals == 0)


def largest(sizes: Iterable[int], most: int) -> list[int]:
    """The numbers of the `most` largest groups, in their order."""
    return sorted(np.argsort([-size for size in sizes], kind="stable")[:most].tolist())


def _comparable(cells: Sequence[Any]) -> list[Any]:
    return [None if dtypes.is_missing(cell) else checks.plain(cell) for cell in cells]


def groups_of(by: Any, rows: pd.DataFrame, argument: str = "by") -> Groups:
    """`by` is None, a column of `rows`, a list of columns, one group per row, or a table of those.

    A list with as many entries as there are rows is one group per row.
    """
    if by is None:
        return Groups(rows.iloc[:, :0])
    if pd.api.types.is_hashable(by):
        return _of_columns([by], rows, argument)
    if isinstance(by, list) and len(by) != len(rows) and _names_a_column(by, rows):
        return _of_columns(by, rows, argument)
    if isinstance(by, pd.DataFrame):
        table = by.iloc[aligned(pd.Series(range(len(by)), by.index), rows.index).to_numpy()]
    else:
        by = aligned(by, rows.index)
        table = pd.Series(by).to_frame(getattr(by, "name", None) or "group")
    if len(table) != len(rows):
        raise ValueError(
            f"{argument} has {len(table)} groups for {len(rows)} rows. Give the name of a "
            "column, a list of such names, or one group per row."
        )
    bands = [name for name, cells in table.items() if name in rows and _holds(cells, rows[name])]
    return Groups(table, are_columns=False, bands=tuple(bands))


def _holds(bands: "pd.Series[Any]", values: "pd.Series[Any]") -> bool:
    """Whether each value lies in its band. `pandas.cut` keeps the name of what was computed too."""
    return all(
        isinstance(band, pd.Interval)
        and checks.is_number(band.left)
        and checks.is_number(value)
        and value in band
        for band, value in zip(bands, values, strict=True)
        if not (dtypes.is_missing(band) or dtypes.is_missing(value))
    )


def _names_a_column(by: list[Any], rows: pd.DataFrame) -> bool:
    """Numbers that repeat are groups, though an array's columns are named by numbers too."""
    is_distinct = all(map(pd.api.types.is_hashable, by)) and len(set(by)) == len(by)
    return is_distinct and any(name in rows for name in by)


def _of_columns(names: list[Any], rows: pd.DataFrame, argument: str) -> Groups:
    for name in names:
        if name not in rows:
            raise checks.unknown(argument, name, "a column of the rows", rows.columns)
    return Groups(rows[names])


def cell_names(cells: Sequence[Any], write: Callable[[Any], str], *, whole: bool) -> list[str]:
    """A name for each of the distinct `cells`. Text that would read as another goes in quotes.

    `write` gives a single value's words. `whole` says that bands hold only whole numbers.
    """
    cells = list(map(checks.plain, cells))
    names = [_name(cell, write, whole) for cell in cells]
    uses = Counter(name.strip().casefold() for name in names)
    return [
        value_text(cell)
        if isinstance(cell, str) and (uses[name.strip().casefold()] > 1 or not name.strip())
        else name
        for cell, name in zip(cells, names, strict=True)
    ]


def _name(cell: Any, write: Callable[[Any], str], whole: bool) -> str:
    if isinstance(cell, pd.Interval):
        return _whole_band(cell, write) if whole else _band(cell, write)
    if dtypes.is_missing(cell):
        return _MISSING
    text = write(cell)
    return _TRUTHS.get(text, text) if isinstance(cell, bool) else text


def _band(band: "pd.Interval[Any]", write: Callable[[Any], str]) -> str:
    """Such as "over 30 up to 60"."""
    low, high = checks.plain(band.left), checks.plain(band.right)
    parts = []
    if low != -math.inf:
        parts.append(f"{'from' if band.closed_left else 'over'} {write(low)}")
    if high != math.inf:
        below = "to under" if parts else "under"
        parts.append(f"{'up to' if band.closed_right else below} {write(high)}")
    return " ".join(parts) or "any value"


def _whole_band(band: "pd.Interval[Any]", write: Callable[[Any], str]) -> str:
    """Such as "31 to 60"."""
    low, high = band.left, band.right
    if math.isfinite(low):
        low = math.ceil(low) if band.closed_left else math.floor(low) + 1
    if math.isfinite(high):
        high = math.floor(high) if band.closed_right else math.ceil(high) - 1
    if math.isinf(low):
        return "any value" if math.isinf(high) else f"{write(high)} or less"
    if math.isinf(high):
        return f"{write(low)} or more"
    return write(low) if low == high else f"{write(low)} to {write(high)}"
