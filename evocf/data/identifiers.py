"""Tells columns that name people from categories, and keeps other people out of an answer."""

import re
from collections.abc import Container, Hashable
from typing import Any

import pandas as pd

from evocf.data.dtypes import FEW_CATEGORIES, Column
from evocf.spec.features import Derived, Fixed
from evocf.spec.schema import Schema, of_kind

MIN_SHARERS = 5  # a value that fewer records hold is somebody's own
_MIN_VALUES = 30  # fewer may all differ and yet be the levels of a true category
_NEARLY_ALL = 0.9
MANY_VALUES = 60  # more than there are states or weeks, which a small table has few rows of each
_ID = re.compile(
    r"(?i:(.*[_ .])?id|.*[_ .](no|nr|number)|index|rowid|row_?names?|unnamed: 0)|.*[a-z]I[dD]"
)
_NAME = re.compile(r"(?i:.*(name|e-?mail))")
_PERSON = re.compile(
    r"(?i:(first|last|full|sur)?[_ .]?name|e-?mail|(applicant|client|customer|employee|member"
    r"|patient|person|player|student|subject|user)([_ .]?(name|id|no|nr|number))?)"
)


def is_named_as_id(column: Column) -> bool:
    return bool(_ID.fullmatch(str(column.name)))


def is_identifier(known: Column) -> bool:
    """Whether its values are too seldom shared for levels. Namesakes and second rows do occur.

    In a panel each person has many rows, so there only the column's name can tell.
    """
    counts = known.value_counts()
    counts = counts[counts > 0]
    if len(counts) > FEW_CATEGORIES and _PERSON.fullmatch(str(known.name)):
        return True
    if len(counts) < _MIN_VALUES:
        return False
    rest = counts.iloc[1:]  # the commonest may be a filler, such as "none"
    rows_each = float(rest.mean())
    if len(counts) < MANY_VALUES:
        return rows_each <= 1 / _NEARLY_ALL
    is_named = is_named_as_id(known) or _NAME.fullmatch(str(known.name))
    return rows_each < MIN_SHARERS if is_named else rows_each <= 2


def personal_categories(schema: Schema, data: pd.DataFrame | None) -> frozenset[Hashable]:
    """The columns that no search changes, and whose category dtype is a list of people."""
    return frozenset(
        name
        for name in of_kind(schema, Fixed, Derived)
        if _has_many_categories(schema.dtypes[name])
        and (data is None or data[name].value_counts().median() < MIN_SHARERS)
    )


def _has_many_categories(dtype: Any) -> bool:
    return isinstance(dtype, pd.CategoricalDtype) and len(dtype.categories) > FEW_CATEGORIES


def without_others(table: pd.DataFrame, columns: Container[Hashable] | None = None) -> pd.DataFrame:
    """A copy. Rows that were cut from a table still list all its values, in dtypes and index.

    Only the `columns` lose them, if those are given.
    """
    table = table.copy()
    for position, (name, dtype) in enumerate(table.dtypes.items()):
        if (columns is None or name in columns) and _lists_values(dtype):
            table.isetitem(position, _own_values(table.iloc[:, position]))
    index = table.index
    if isinstance(index, pd.MultiIndex):
        levels = [_own_values(index.get_level_values(n)) for n in range(index.nlevels)]
        table.index = pd.MultiIndex.from_arrays(levels, names=index.names)
    elif _lists_values(index.dtype):
        table.index = pd.Index(_own_values(index), name=index.name)
    return table


def _lists_values(dtype: Any) -> bool:
    return isinstance(dtype, pd.CategoricalDtype) or (
        isinstance(dtype, pd.ArrowDtype) and str(dtype).startswith("dictionary<")
    )


def _own_values(cells: Any) -> Any:
    if not _lists_values(cells.dtype):
        return cells
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return cells.array.remove_unused_categories()
    return pd.array([None if cell is pd.NA else cell for cell in cells], dtype=cells.dtype)
