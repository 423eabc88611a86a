"""Between DataFrames and the float matrix that the search works on.

The matrix has one column per feature that can change. A number is itself, a level is its position
in the feature's levels, and a missing value or a special code is NaN.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from evocf import checks
from evocf.arrays import Bools, Floats, Ints
from evocf.data import dtypes
from evocf.data.dtypes import Column
from evocf.data.tables import Row, RowColumns, row_cells
from evocf.spec.features import (
    Categorical,
    Feature,
    Numeric,
    OneHot,
    columns_of,
    levels_of,
    one_hot_columns,
)
from evocf.spec.schema import Layout

UNKNOWN_LEVEL = -1.0
Columns = pd.DataFrame | Mapping[Hashable, Column]


def encode(layout: Layout, table: Columns) -> Floats:
    columns: dict[Hashable, Floats] = {}
    if isinstance(table, pd.DataFrame):  # one by one, the columns of a wide table take long
        plain = {
            name: position
            for position, (name, dtype) in enumerate(table.dtypes.items())
            if isinstance(feature := layout.features.get(name), Numeric)
            and not feature.special
            and isinstance(dtype, np.dtype)
            and dtype.kind in "iuf"
        }
        numbers = table.iloc[:, list(plain.values())].to_numpy(float)
        columns = dict(zip(plain, np.where(np.isfinite(numbers), numbers, np.nan).T, strict=True))
    return np.column_stack(
        [
            columns[name] if name in columns else encode_feature(name, feature, table)
            for name, feature in layout.features.items()
        ]
    )


def encode_feature(name: Hashable, feature: Feature, table: Columns) -> Floats:
    if isinstance(feature, Numeric):
        return amounts_in(table[name], feature)
    if isinstance(feature, OneHot):
        return _encode_one_hot(name, feature, table)
    code_of = {level: code for code, level in enumerate(levels_of(feature))}
    positions, seen = table[name].array.factorize()
    codes = np.array([*(code_of.get(level, UNKNOWN_LEVEL) for level in seen), np.nan])
    return np.asarray(codes[positions])


def amounts_in(column: Column, feature: Numeric) -> Floats:
    """A column's numbers, with NaN for special codes too."""
    values = dtypes.as_floats(column)
    if not feature.special:
        return values
    return np.where(np.isin(values, stored_codes(feature, column.dtype)), np.nan, values)


def stored_codes(feature: Numeric, dtype: Any) -> tuple[float, ...]:
    """The special codes as a column of this dtype holds them: a float32 has no exact -9.99."""
    storage, codes = dtypes.storage_of(dtype), feature.special or ()
    if dtypes.is_narrow(storage):
        return tuple(float(storage.type(code)) for code in codes if dtypes.fits(code, storage))
    return tuple(map(float, codes))


def _encode_one_hot(name: Hashable, feature: OneHot, table: Columns) -> Floats:
    columns = columns_of(name, feature)
    for column in columns:
        known = table[column].dropna()
        if len(other := known[(known != 0) & (known != 1)]):
            raise ValueError(
                f"{column!r}, of the one-hot group {name!r}, holds {checks.plain(other.iloc[0])!r}."
            )
    flags = np.column_stack([dtypes.as_floats(table[column]) for column in columns])
    ones, unknown = (flags == 1).sum(axis=1), np.isnan(flags).any(axis=1)
    if (ones > 1).any():
        raise ValueError(f"The one-hot group {name!r} has a row with more than one 1.")
    if feature.dropped is None and ((ones == 0) & ~unknown).any():
        raise ValueError(
            f"The one-hot group {name!r} has a row of zeros. Name that level with dropped=."
        )
    code_of = {level: code for code, level in enumerate(levels_of(feature))}
    flagged = np.array([code_of[level] for level in one_hot_columns(feature)])
    unflagged = np.where(unknown, np.nan, code_of.get(feature.dropped, np.nan))
    return np.where(ones, flagged[(flags == 1).argmax(axis=1)], unflagged)


def differs(X: Floats, origin: Floats) -> Bools:
    """Which cells are changes. No known value becomes missing, so NaN is never one."""
    changed: Bools = (origin != X) & ~np.isnan(X)
    return changed


class Decoder:
    """Builds frames around a row. Unchanged cells are the row's own, bit for bit.

    Given the `RowColumns` of many rows, it holds all their `origins`, and `around` picks from them.
    """

    def __init__(self, layout: Layout, row: Row) -> None:
        self.layout = layout
        self.cells = row if isinstance(row, RowColumns) else row_cells(row, layout.schema)
        self.origins = encode(layout, self.cells)
        self.origin: Floats = self.origins[0]
        self._origin_rows: Ints | int = -len(self.origins)  # counted from the end, as in `_levels`
        self._own = {name: _array(cell) for name, cell in self.cells.items()}
        self._builder = _FrameBuilder({name: cell.dtype for name, cell in self.cells.items()})
        self._position: dict[Hashable, int] = {}
        self._levels: dict[Hashable, Any] = {}
        for position, (name, feature) in enumerate(layout.features.items()):
            self._position |= dict.fromkeys(columns_of(name, feature), position)
            if not isinstance(feature, Numeric):
                self._levels |= self._cells_by_code(name, feature)
            codes = self.origins[:, position]
            if isinstance(feature, Categorical) and (unknown := codes == UNKNOWN_LEVEL).any():
                codes[unknown] = self._codes_between_levels(name, feature, unknown)

    def around(self, rows: Ints) -> Self:
        """A decoder whose i-th encoded row is a change of the row at position `rows[i]`."""
        paired = copy(self)
        vars(paired).pop("row", None)
        paired.origin, paired._origin_rows = self.origins[rows], rows - len(self.origins)
        return paired

    @cached_property
    def row(self) -> pd.DataFrame:
        return self.decode(np.atleast_2d(self.origin))

    def decode(self, X: Floats) -> pd.DataFrame:
        """Rows with the data's columns and dtypes, less the derived ones."""
        changed = differs(X, self.origin)
        return self._builder.frame([self._values(name, X, changed) for name in self.cells])

    def spliced(self, sources: Ints) -> pd.DataFrame:
        """Rows put together from those that it holds. `sources` names one for each cell."""
        columns = zip(self._own.values(), sources.T, strict=True)
        return self._builder.frame([own.take(rows) for own, rows in columns])

    def column(self, name: Hashable, X: Floats) -> Column:
        values = self._values(name, X, differs(X, self.origin))
        column: Column = pd.Series(values, dtype=self.cells[name].dtype)
        return column

    def _values(self, name: Hashable, X: Floats, changed: Bools) -> Any:
        own, position = self._own[name], self._position.get(name)
        origin_rows = np.full(len(X), self._origin_rows)
        if position is None:
            return own.take(origin_rows)
        moved, new = changed[:, position], X[:, position]
        if name in self._levels:
            return self._levels[name].take(np.where(moved, new, origin_rows).astype(np.intp))
        values = own.take(origin_rows)
        values[moved] = dtypes.numbers_like(own, new[moved])
        return values

    def _cells_by_code(self, name: Hashable, feature: Feature) -> dict[Hashable, Any]:
        """For each of a feature's columns, its cell at every level and, last, in each row."""
        levels, cells = levels_of(feature), {}
        for column in columns_of(name, feature):
            own = self.cells[column]
            if isinstance(feature, OneHot):
                column_of = one_hot_columns(feature)
                flags = [level in column_of and column_of[level] == column for level in levels]
                levels_here = flags if own.dtype.kind == "b" else list(map(int, flags))
            else:
                levels_here = list(levels)
            cells[column] = _array(pd.Series([*levels_here, *own.array], dtype=own.dtype))
        return cells

    def _codes_between_levels(self, name: Hashable, feature: Categorical, rows: Bools) -> Any:
        """Places categories that the data never uses among those that it does."""
        cells = self.cells[name]
        if not (feature.ordered and getattr(cells.dtype, "ordered", False)):
            return UNKNOWN_LEVEL
        used = self._levels[name].codes[: -len(cells), None]
        return (used < cells.cat.codes.to_numpy()[rows]).sum(axis=0) - 0.5


class _FrameBuilder:
    """Builds frames from one array per dtype, which is far faster than from one per column."""

    def __init__(self, columns: Mapping[Hashable, Any]) -> None:
        """`columns` gives each column's dtype."""
        self._names = pd.Index(list(columns))
        self._places: dict[Any, list[int]] = defaultdict(list)
        for place, dtype in enumerate(columns.values()):
            self._places[dtype if isinstance(dtype, np.dtype) else "extension"].append(place)
        self._order = np.argsort(np.concatenate(list(self._places.values())))

    def frame(self, columns: list[Any]) -> pd.DataFrame:
        """`columns` are arrays that already have their dtypes."""
        blocks = [
            # The dtype is stated, since pandas would guess one of its own for objects.
            pd.DataFrame(np.stack([columns[j] for j in places]).T, dtype=dtype, copy=False)
            if isinstance(dtype, np.dtype)
            else pd.DataFrame({j: columns[j] for j in places}, copy=False)
            for dtype, places in self._places.items()
        ]
        frame = pd.concat(blocks, axis=1, ignore_index=True).take(self._order, axis=1)
        frame.columns = self._names.copy()
        return frame


def _array(column: Column) -> Any:
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
