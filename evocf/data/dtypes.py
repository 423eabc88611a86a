"""Every question about pandas dtypes, answered alike for pandas 2 and 3."""

from collections.abc import Hashable, Sequence
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.api import types

from evocf import checks
from evocf.arrays import Array, Bools, Floats

Column: TypeAlias = "pd.Series[Any]"

FEW_CATEGORIES = 10  # more may be a list of people
_NUMBERS_AS_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal"}


def holds_numbers(column: Column) -> bool:
    if types.is_object_dtype(column.dtype):
        return types.infer_dtype(column) in _NUMBERS_AS_OBJECTS
    return is_number_dtype(column.dtype) or column.dtype.type is Decimal


def is_number_dtype(dtype: Any) -> bool:
    return types.is_integer_dtype(dtype) or types.is_float_dtype(dtype)


def is_narrow(storage: "np.dtype[Any]") -> bool:
    return storage.kind == "f" and storage.itemsize < 8


def is_known(column: Column) -> Bools:
    return ~np.isnan(as_floats(column)) if holds_numbers(column) else column.notna().to_numpy()


def is_missing(value: Any) -> bool:
    return pd.isna(value) is True


def storage_of(dtype: Any) -> "np.dtype[Any]":
    """The NumPy type whose range and precision a column of numbers has."""
    inner = getattr(dtype, "numpy_dtype", dtype)
    return inner if isinstance(inner, np.dtype) and inner.kind in "iuf" else np.dtype(float)


def limits_of(storage: "np.dtype[Any]") -> tuple[float, float]:
    """The lowest and highest float that can be cast to `storage` without wrapping."""
    if storage.kind == "f":
        return float(np.finfo(storage).min), float(np.finfo(storage).max)
    info = np.iinfo(storage)
    high = float(info.max)
    return float(info.min), high if high <= info.max else float(np.nextafter(high, 0))


def as_floats(column: Column) -> Floats:
    """A column's numbers. Infinity lies at no distance from anything, so it counts as missing."""
    values: Floats = column.to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def to_array(table: pd.DataFrame) -> Array:
    """A copy in which every gap is NaN, and which holds objects only if a column does."""
    array = table.to_numpy(copy=True)
    if array.dtype != object:
        return array
    array[pd.isna(array)] = np.nan
    return array.astype(float) if all(map(types.is_numeric_dtype, table.dtypes)) else array


def numbers_like(own: Any, values: Floats) -> Array:
    """`values` in the type of the one-cell array `own`: a Decimal cannot be added to a float."""
    if own.dtype.kind != "O":
        return values.astype(storage_of(own.dtype))
    if own.dtype.type is Decimal or isinstance(own[0], Decimal):
        return np.array([Decimal(str(value)) for value in values.tolist()], object)
    whole = isinstance(own[0], int | np.integer)
    return np.array([int(x) if whole and x.is_integer() else x for x in values.tolist()], object)


def as_column(name: Hashable, values: Sequence[Any], dtype: Any) -> Column:
    """`values` in `dtype`, refused if that would change any of them."""
    if dtype is not None and not all(fits(value, dtype) for value in values):
        misfit = next(value for value in values if not fits(value, dtype))
        known = getattr(dtype, "categories", None)
        cure = ""
        if known is not None and len(known) <= FEW_CATEGORIES:
            cure = f" Its categories are {checks.listing(known)}."
        elif known is not None:
            cure = f" That is none of its {len(known):,} categories."
        raise ValueError(
            f"Column {name!r} has the dtype {dtype}, which cannot hold "
            f"{checks.plain(misfit)!r}.{cure}"
        )
    if not types.is_object_dtype(dtype):
        values = [None if is_missing(value) else value for value in values]
    if types.is_bool_dtype(dtype) and not isinstance(dtype, pd.CategoricalDtype):
        values = [None if value is None else bool(value) for value in values]
    if getattr(dtype, "type", None) is Decimal:
        values = [None if value is None else Decimal(str(value)) for value in values]
    column: Column = pd.Series(list(values), dtype=dtype)
    return column


def fits(value: Any, dtype: Any) -> bool:
    """Whether `dtype` holds `value`; a narrow float may round it."""
    if is_missing(value):
        return not (isinstance(dtype, np.dtype) and dtype.kind in "iub")
    if isinstance(dtype, pd.CategoricalDtype):
        return bool(dtype.categories.isin([value]).any())
    numeric = checks.is_number(value) or isinstance(value, bool | np.bool_)
    if types.is_bool_dtype(dtype):
        return numeric and value in (0, 1)
    if types.is_integer_dtype(dtype):
        info = np.iinfo(storage_of(dtype))
        return numeric and float(value).is_integer() and info.min <= int(value) <= info.max
    if types.is_float_dtype(dtype):
        return numeric and not limits_of(storage_of(dtype))[1] < abs(float(value)) < np.inf
    return isinstance(value, str) or not isinstance(dtype, pd.StringDtype)


def fitting(column: Column, dtype: Any) -> Bools:
    """`fits` for every cell."""
    if dtype is None or column.dtype == dtype:
        return np.ones(len(column), bool)
    positions, seen = column.array.factorize()
    if is_number_dtype(column.dtype) and is_number_dtype(dtype):
        values, (low, high) = np.asarray(seen, float), limits_of(storage_of(dtype))
        inside = (values >= low) & (values <= high)
        held = (
            inside & (values == np.rint(values)) if dtype.kind != "f" else inside | np.isinf(values)
        )
    else:
        held = np.array([fits(value, dtype) for value in seen], bool)
    return np.asarray(np.append(held, fits(None, dtype))[positions])


def widened(value: Any, dtype: Any) -> Any:
    """`dtype`, or a wider one of its family if only that holds the row's `value`."""
    if fits(value, dtype) or isinstance(dtype, pd.CategoricalDtype):
        return dtype
    if types.is_bool_dtype(dtype):
        family = ["boolean"]
    elif is_number_dtype(dtype):
        family = ["int64", "float64"] if isinstance(dtype, np.dtype) else ["Int64", "Float64"]
        family = family[1:] if types.is_float_dtype(dtype) else family
    else:
        family = []
    return next((wider for wider in map(types.pandas_dtype, family) if fits(value, wider)), dtype)
