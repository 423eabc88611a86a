"""Accepts the data and the row in the forms that users hold them in: pandas, NumPy or Arrow."""

import sys
from collections.abc import Hashable, Mapping, Sequence
from functools import reduce
from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd

from evocf import checks
from evocf.arrays import Array
from evocf.data import dtypes
from evocf.data.dtypes import Column
from evocf.spec.features import Categorical, Derived, Feature, Fixed, Numeric, levels_of
from evocf.spec.schema import Schema

Row: TypeAlias = "Table | pd.Series[Any] | Mapping[Any, Any]"


class ArrowTable(Protocol):
    """Whatever offers Arrow's stream interface."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


def is_table(table: Any) -> bool:
    return hasattr(table, "__arrow_c_stream__") and not isinstance(table, pd.DataFrame | pd.Series)


def to_pandas(source: ArrowTable) -> pd.DataFrame:
    try:
        import pyarrow as pa
    except ImportError as error:
        raise ValueError("A polars table needs an extra: pip install 'evocf[parquet]'.") from error
    table = pa.table(source)
    for at, field in enumerate(table.schema):
        if "string_view" in str(field.type):
            column = pa.chunked_array(map(_plain, table[at].chunks or [table[at].combine_chunks()]))
            table = table.set_column(at, field.name, column)
    frame: pd.DataFrame = table.to_pandas()
    # Parquet stores only categories of text as such. pandas notes the others beside the data.
    for noted in (table.schema.pandas_metadata or {}).get("columns", ()):
        name = noted["name"]
        if noted["pandas_type"] == "categorical" and name in frame:
            ordered = noted["metadata"]["ordered"]
            frame[name] = frame[name].astype(pd.CategoricalDtype(ordered=ordered))
    return frame


def without_views(frame: pd.DataFrame) -> pd.DataFrame:
    """pandas holds Arrow's `string_view`, but can neither compare nor select from it."""
    views = [name for name, dtype in frame.dtypes.items() if str(dtype) == "string_view[pyarrow]"]
    if not views:
        return frame
    import pyarrow as pa

    frame = frame.copy(deep=False)
    for name in views:
        frame[name] = pd.arrays.ArrowExtensionArray(_plain(pa.array(frame[name].array)))
    return frame


def _plain(array: Any) -> Any:
    """`array` with ordinary strings for its views, which pyarrow cannot hand to pandas."""
    import pyarrow as pa

    if pa.types.is_dictionary(array.type):
        indices, levels = array.indices.cast(pa.int32()), _plain(array.dictionary)
        return pa.DictionaryArray.from_arrays(indices, levels, ordered=array.type.ordered)
    # Before version 18, pyarrow has no cast for views.
    return pa.array(
        array.to_pylist(), pa.large_string() if pa.types.is_string_view(array.type) else None
    )


Table = pd.DataFrame | Array | ArrowTable


class RowColumns(dict[Hashable, Column]):
    """The columns of one or more rows, in the schema's dtypes and less the derived ones."""


def as_table(argument: str, table: Any, columns: list[Hashable] | None = None) -> pd.DataFrame:
    """`table` as a DataFrame with distinct column names; an array's are `columns` or 0, 1, …"""
    if isinstance(table, np.ndarray):
        if table.ndim != 2 or (columns is not None and table.shape[1] != len(columns)):
            width = "features" if columns is None else len(columns)
            raise ValueError(f"{argument} has the shape {table.shape}, not (rows, {width}).")
        table = pd.DataFrame(table, columns=columns).infer_objects()
    elif is_table(table):
        table = to_pandas(table)
    kinds = "a polars or Arrow table, a pandas DataFrame or a NumPy array"
    checks.instance(argument, table, pd.DataFrame, kinds)
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()].unique()
        raise ValueError(f"{argument} has more than one column named {checks.listing(repeated)}.")
    return without_views(table)


def as_data(data: Table) -> pd.DataFrame:
    table = as_table("data", data)
    if table.empty:
        raise ValueError(f"data is empty: its shape is {table.shape}.")
    sparse = [name for name, dtype in table.dtypes.items() if isinstance(dtype, pd.SparseDtype)]
    if sparse:
        raise ValueError(f"data has the sparse columns {checks.listing(sparse)}. Make them dense.")
    return table


def aligned(values: Any, index: "pd.Index[Any]") -> Any:
    """A Series that has every label of `index` once, in that order. Else `values` as they are."""
    if isinstance(values, pd.Series) and values.index.is_unique:
        positions = values.index.to_flat_index().get_indexer(index.to_flat_index())
        return values.iloc[positions] if (positions >= 0).all() else values
    return values


def require_columns(argument: str, present: Any, schema: Schema) -> None:
    if missing := [name for name in _given(schema) if name not in present]:
        raise ValueError(f"{argument} lacks the column {checks.listing(missing)}.")


def row_cells(row: Row, schema: Schema) -> RowColumns:
    """Extra columns are ignored."""
    values = _values(row, list(schema.dtypes))
    require_columns("row", values, schema)
    return RowColumns({name: _typed(name, [values[name]], schema) for name in _given(schema)})


def table_cells(table: pd.DataFrame, schema: Schema) -> RowColumns:
    """As `row_cells`, for every row. A dtype that one row widens is wider for all."""
    cells = RowColumns()
    for name in _given(schema):
        column = table[name]
        if isinstance(schema.features.get(name), Fixed):  # its values need not be hashable
            column = _typed(name, column.tolist(), schema)
        elif not (dtypes.is_number_dtype(column.dtype) and column.dtype == schema.dtypes[name]):
            positions, seen = column.array.factorize(use_na_sentinel=False)
            column = _typed(name, list(seen), schema).take(positions)
        cells[name] = column.reset_index(drop=True)
    return cells


def _given(schema: Schema) -> list[Hashable]:
    return [name for name in schema.dtypes if not isinstance(schema.features.get(name), Derived)]


def _values(row: Row, columns: list[Hashable]) -> Mapping[Any, Any]:
    if isinstance(row, Mapping):
        return row
    if isinstance(row, pd.Series):
        # `astype(object)` would forget that a number was a float32.
        row = pd.Series(list(row.array), row.index, dtype=object).to_frame().T
    elif isinstance(row, np.ndarray):
        row = np.atleast_2d(row)
    elif not is_table(row):
        checks.instance("row", row, pd.DataFrame, "a one-row DataFrame, Series or dict")
    table = as_table("row", row, columns)
    if len(table) != 1:
        raise ValueError(f"row must be one row, not {len(table)}. For several, use explain_many.")
    return {name: column.iloc[0] for name, column in table.items()}


def _typed(name: Hashable, values: Sequence[Any], schema: Schema) -> Column:
    feature = schema.features.get(name)
    if isinstance(feature, Numeric):  # a float32's 0.16 must not widen to 0.1599999964
        values = [float(str(v)) if isinstance(v, np.float32 | np.float16) else v for v in values]
    if not isinstance(feature, Fixed):
        values = [_checked(name, checks.plain(value), feature) for value in values]
    try:
        dtype = reduce(lambda dtype, v: dtypes.widened(v, dtype), values, schema.dtypes[name])
        return dtypes.as_column(name, values, dtype)
    except (TypeError, ValueError) as error:
        if not isinstance(feature, Fixed):
            raise
        raise ValueError(f"row has {checks.listing(values)} in {name!r}: {error}") from error


def _checked(name: Hashable, value: Any, feature: Feature | None) -> Any:
    if not pd.api.types.is_hashable(value):
        raise ValueError(f"row has {value!r} in {name!r}, where a single value belongs.")
    if not dtypes.is_missing(value):
        if isinstance(feature, Numeric) and not (checks.is_number(value) or value in (0, 1)):
            raise ValueError(f"row has {value!r} in {name!r}, where a number belongs.")
        if isinstance(value, int) and abs(value) > sys.float_info.max:
            raise ValueError(f"row has too large a number in {name!r}.")
        if isinstance(feature, Categorical):
            _refuse_lookalike(name, value, levels_of(feature))
    return value


def _refuse_lookalike(name: Hashable, value: Any, levels: tuple[Any, ...]) -> None:
    """The level 10 and the text "10" read alike, and a model would tell them apart."""
    if value not in levels:
        for level in levels:
            if str(level) == str(value) and isinstance(level, str) != isinstance(value, str):
                raise ValueError(f"row has {value!r} in {name!r}, whose level is {level!r}.")
