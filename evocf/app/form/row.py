"""The row: `source` names the one that it started as, and `value.3` holds a feature's value."""

import datetime
import math
from collections.abc import Hashable
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from evocf import checks
from evocf.app.form.fields import FieldReader, Fields, one_of, text_of
from evocf.app.page_setup import PageSetup
from evocf.data import dtypes
from evocf.data.tables import row_cells
from evocf.files.text import printable
from evocf.options.typed import count, number
from evocf.result.tables import Change, cells
from evocf.result.text.values import amount_text, feature_text, shortened
from evocf.spec.features import (
    Derived,
    Feature,
    Fixed,
    Numeric,
    OneHot,
    has_number_levels,
    is_special,
    kind_of,
    levels_of,
    one_hot_columns,
    range_of,
)
from evocf.spec.schema import Schema

Values = dict[Hashable, Any]

GIVEN, NEW = "given", "new"  # the sources that are no position in the rows
MOST_LEVELS = 200  # to list; a level among more is typed
_ROWS_FOR_TYPICAL = 1000


class TypedRow(NamedTuple):
    """`position` is its place among the rows, as long as nothing in it was edited."""

    cells: Values
    position: int | None


def controls(setup: PageSetup) -> list[dict[str, Any]]:
    return [_control(setup, name, feature) for name, feature in setup.schema.features.items()]


def _control(setup: PageSetup, name: Hashable, feature: Feature) -> dict[str, Any]:
    levels, is_number = levels_of(feature), isinstance(feature, Numeric)
    listed = levels if len(levels) <= MOST_LEVELS else ()
    return {
        "name": feature_text(setup.schema, name),
        "kind": "level" if levels else kind_of(feature),
        "unit": printable(getattr(feature, "unit", None) or ""),
        "range": range_of(feature),
        "ends": [text_of(shortened(end)) for end in range_of(feature)],
        "values": getattr(feature, "values", None),
        "special": getattr(feature, "special", None) or (),
        "decimals": getattr(feature, "decimals", 0),
        "levels": [(text_of(level), amount_text(setup.schema, name, level)) for level in listed],
        "mayBeMissing": _has_gaps(setup, name),
        "hasOrder": is_number or bool(getattr(feature, "ordered", False)),
        "hasAmounts": is_number or has_number_levels(feature),
        "isEffect": any(equation.name == name for equation in setup.settings.equations),
    }


def _has_gaps(setup: PageSetup, name: Hashable) -> bool:
    """Without any, a blank is more likely a slip than a value that the model can take."""
    return any(name in rows and rows[name].isna().any() for rows in (setup.rows, setup.given_row))


def first_source(setup: PageSetup) -> str:
    if setup.row is None:
        return NEW
    return str(setup.row) if isinstance(setup.row, int) else GIVEN


def fields_of(schema: Schema, row: pd.DataFrame) -> Fields:
    return {
        f"value.{j}": text_of(_shown(feature, cells(name, feature, row)[0]))
        for j, (name, feature) in enumerate(schema.features.items())
        if not isinstance(feature, Derived)
    }


def _shown(feature: Feature, cell: Any) -> Any:
    return shortened(cell) if isinstance(feature, Numeric) else cell


class StartingRows:
    """The rows that a question can start from."""

    def __init__(self, setup: PageSetup) -> None:
        self._setup = setup
        self._named = {NEW: typical_row(setup.schema, setup.rows.head(_ROWS_FOR_TYPICAL))}
        if len(setup.given_row):
            self._named[GIVEN] = setup.given_row

    def __getitem__(self, source: str) -> pd.DataFrame:
        if source in self._named:
            return self._named[source]
        if not source.isdecimal() or (position := count(source)) >= len(self._setup.rows):
            raise ValueError(f"There is no row {source!r}.")
        return self._setup.rows.iloc[[position]]


def typical_row(schema: Schema, rows: pd.DataFrame) -> pd.DataFrame:
    """A start for a new row: middle numbers and the commonest of all else. It names nobody."""
    row: Values = {}
    for name, feature in schema.features.items():
        if not isinstance(feature, Derived):
            row |= _columns(name, feature, _typical(name, feature, rows))
    return pd.DataFrame([row], dtype=object)


def _typical(name: Hashable, feature: Feature, rows: pd.DataFrame) -> Any:
    known = pd.Series(cells(name, feature, rows) if len(rows) else [], dtype=object).dropna()
    if isinstance(feature, Numeric):
        middle = round(sum(range_of(feature)) / 2, feature.decimals)
        known = known[known.map(checks.is_number)] if len(known) else known
        amounts = sorted(value for value in known if not is_special(feature, value))
        seen = amounts or feature.values or [middle]
        return seen[len(seen) // 2]
    if known.empty or (isinstance(feature, Fixed) and known.astype(str).is_unique):
        return next(iter(levels_of(feature)), math.nan)
    return known[known.astype(str) == known.astype(str).mode()[0]].iloc[0]


def read(reader: FieldReader, setup: PageSetup, source: pd.DataFrame) -> TypedRow:
    """A cell whose text was left alone is the source's own, bit for bit."""
    schema, own = setup.schema, fields_of(setup.schema, source)
    row: Values = {column: cell.iloc[0] for column, cell in source.items()}
    edited: Values = {}
    for j, (name, feature) in enumerate(schema.features.items()):
        if (field := f"value.{j}") in own and reader[field] != own[field]:
            edited |= reader.required(field, partial(_edited, setup, name, feature, row)) or {}
    if not edited:
        return TypedRow(row, int(reader["source"]) if reader["source"].isdecimal() else None)
    # A derived value belongs to the row as it was.
    kept = {c: cell for c, cell in row.items() if not isinstance(schema.features.get(c), Derived)}
    return TypedRow(kept | edited, None)


def differences(schema: Schema, source: pd.DataFrame, typed: TypedRow) -> list[Change]:
    """What was edited since `source`."""
    row = pd.DataFrame([typed.cells], dtype=object)
    before, after = fields_of(schema, source), fields_of(schema, row)
    return [
        Change(name, cells(name, feature, source)[0], cells(name, feature, row)[0], "to")
        for j, (name, feature) in enumerate(schema.features.items())
        if before.get(f"value.{j}") != after.get(f"value.{j}")
    ]


def _edited(setup: PageSetup, name: Hashable, feature: Feature, row: Values, text: str) -> Values:
    dtype = setup.schema.dtypes.get(name)
    if not text.strip() and (isinstance(feature, Fixed) or _has_gaps(setup, name)):
        value: Any = math.nan
    elif levels_of(feature):
        value = one_of(levels_of(feature))(text)
    elif isinstance(feature, Numeric):
        value = Decimal(str(number(text))) if isinstance(row[name], Decimal) else number(text)
    else:
        value = _like(checks.plain(row[name]), dtype, text)
    if not isinstance(feature, OneHot):  # refuses what the column cannot hold
        row_cells({name: value}, Schema({name: feature}, {name: dtype}))
    return _columns(name, feature, value)


def _like(old: Any, dtype: Any, text: str) -> Any:
    """`text` as a fixed column's kind of value."""
    kind = getattr(dtype, "kind", "O")
    if kind == "b" or isinstance(old, bool):
        return one_of([False, True])(text)
    if kind in "iuf" or (checks.is_number(old) and not dtypes.is_missing(old)):
        return number(text)
    if kind != "M" and not isinstance(old, datetime.date):
        return text
    try:
        moment = datetime.datetime.fromisoformat(text.strip())
    except ValueError:
        raise ValueError("Type a date, such as 2031-12-24.") from None
    return moment.date() if type(old) is datetime.date else pd.Timestamp(moment)


def _columns(name: Hashable, feature: Feature, value: Any) -> Values:
    if not isinstance(feature, OneHot):
        return {name: value}
    return {column: int(level == value) for level, column in one_hot_columns(feature).items()}
