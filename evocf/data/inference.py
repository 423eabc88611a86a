"""Completes the user's declarations into a schema, from the data where there is some."""

import math
import re
from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from evocf import checks
from evocf.arrays import Bools, Floats
from evocf.data import dtypes
from evocf.data.dtypes import Column
from evocf.data.encoding import amounts_in
from evocf.data.identifiers import is_identifier, is_named_as_id
from evocf.spec.features import (
    Categorical,
    Derived,
    Feature,
    Fixed,
    Inferred,
    Numeric,
    OneHot,
    columns_of,
    levels_of,
    one_hot_columns,
    words_of,
)
from evocf.spec.schema import Schema

MAX_COLUMNS = 2_000
# After 30 rows, a third value of one row in ten would have shown 19 times out of 20.
MIN_ROWS_FOR_TWO_VALUES = 30
_DIGITS_RESOLVED = 4  # below a number's spread; no reader acts on a finer change
_MOST_DIGITS = 9  # below its spread; data with more was never rounded
_ODD_SHARE = 0.01  # of a column's cells; so few are taken for slips or for computed values
_FLOAT32_ERROR = 2.0**-23  # relative; data often passed through float32 before it was saved
_NOISE_IN_STEPS = 0.01  # at most; a larger error may be a further decimal
_DIGITS_OF_A_FLOAT = 15
_WRITTEN_DECIMALS = 2  # people count in steps such as 0.25; a scaled count has more decimals
_STEPS_PER_LEVEL = 100  # at least, so that levels are not evenly spaced by chance
_MOST_LEVELS = 200
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(\d{4}([-/])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d{4}"
    rf"|\d\d?[- ]{_MONTH}[- ]\d\d(\d\d)?|{_MONTH} \d\d?, \d{{4}})([T ]\d\d?:\d\d.*)?"
)
DATE_OR_TIME = "date or time"  # why such a column is fixed
_TIMES = {"date", "datetime", "datetime64", "time", "timedelta", "timedelta64", "period"}
_LEVELS = {"string", "boolean", "categorical", "mixed", "mixed-integer", "interval", "bytes"}


def infer_schema(data: pd.DataFrame | None, stated: Mapping[Any, Feature | Inferred]) -> Schema:
    """The schema of `data`, in which `stated` overrides what would be inferred."""
    declared = {
        name: _with_kind(name, feature, data) if isinstance(feature, Inferred) else feature
        for name, feature in stated.items()
    }
    owners = _owners(declared)
    columns = list(owners if data is None else data.columns)
    if len(columns) > MAX_COLUMNS:
        raise ValueError(f"There are {len(columns):,} columns; the limit is {MAX_COLUMNS:,}.")
    for column in owners:
        if column not in columns:
            raise checks.unknown("features", column, "a column of the data", columns)
    features: dict[Hashable, Feature] = {}
    for name in dict.fromkeys(owners.get(column, column) for column in columns):
        feature = declared[name] if name in declared else _guess(_column(data, name))
        if isinstance(feature, OneHot) and name in columns and owners.get(name) != name:
            raise ValueError(f"The one-hot group {name!r} has the name of another column.")
        features[name] = _complete(name, feature, data)
    if all(isinstance(feature, Fixed | Derived) for feature in features.values()):
        raise ValueError(
            f"None of the columns {checks.listing(columns)} can change. Declare one as "
            "Numeric or Categorical in features=."
        )
    if data is not None:
        return Schema(features, dict(data.dtypes.items()))
    return Schema(features, {c: _dtype(declared[owners[c]]) for c in columns})


def _with_kind(name: Hashable, words: Inferred, data: pd.DataFrame | None) -> Feature:
    if data is None:
        raise ValueError(f"There is no data on {name!r}, so its words need a kind beside them.")
    if name not in data:
        raise checks.unknown("features", name, "a column of the data", data)
    feature = Categorical() if words.names else _guess(data[name])
    return replace(feature, **words_of(words))


def _owners(declared: Mapping[Hashable, Feature]) -> dict[Hashable, Hashable]:
    """`{column: name of the feature that it belongs to}`."""
    owners: dict[Hashable, Hashable] = {}
    for name, feature in declared.items():
        checks.instance(
            f"features[{name!r}]",
            feature,
            (Numeric, Categorical, OneHot, Derived, Fixed),
            "a Numeric(), Categorical(), OneHot(), Derived() or Fixed()",
        )
        for column in columns_of(name, feature):
            if column in owners:
                raise ValueError(f"features declares the column {column!r} twice.")
            owners[column] = name
    return owners


def _column(data: pd.DataFrame | None, name: Hashable) -> Column:
    return pd.Series([], dtype=float) if data is None else data[name]


def _guess(column: Column) -> Feature:
    known = column.dropna()
    if known.empty:
        return Fixed("no values")
    if dtypes.holds_numbers(known):
        return _guess_number(known)
    kind = types.infer_dtype(_unpacked(known))
    if kind in _TIMES:
        return Fixed(DATE_OR_TIME)
    if kind not in _LEVELS or (kind.startswith("mixed") and not all(map(types.is_hashable, known))):
        return Fixed("neither number nor category")
    if getattr(known.dtype, "ordered", False):  # these are surely levels
        return Categorical()
    is_text = types.infer_dtype(getattr(known.dtype, "categories", _unpacked(known))) == "string"
    if is_text and all(map(_DATE.fullmatch, known.unique())):
        return Fixed(DATE_OR_TIME)
    if is_identifier(_unpacked(known)):
        return Fixed("identifier")
    return Categorical()


def _guess_number(known: Column) -> Feature:
    values = dtypes.as_floats(known)
    if np.isnan(values).all():
        return Fixed("no values")
    # Incomes may all differ too, so only the name can tell a number that is a label.
    if is_named_as_id(known) and not (values % 1).any() and is_identifier(known):
        return Fixed("identifier")
    return Numeric()


def _unpacked(column: Column) -> Column:
    """pandas can neither classify nor sort an Arrow dictionary."""
    return column.astype(object) if str(column.dtype).startswith("dictionary<") else column


def _complete(name: Hashable, feature: Feature, data: pd.DataFrame | None) -> Feature:
    if isinstance(feature, Numeric):
        return _complete_numeric(name, feature, _column(data, name))
    if isinstance(feature, Categorical):
        return _with_names(name, _complete_categorical(name, feature, _column(data, name)))
    if isinstance(feature, OneHot):
        return _with_names(name, _complete_one_hot(name, feature, data))
    if isinstance(feature, Derived):
        return _complete_derived(feature, _column(data, name).dropna())
    return feature


def _complete_derived(feature: Derived, known: Column) -> Derived:
    """A constant column may only hold the formula's place, so it sets no range."""
    values = dtypes.as_floats(known) if dtypes.holds_numbers(known) else np.empty(0)
    values = values[~np.isnan(values)]
    if not len(values) or values.min() == values.max():
        return feature
    return replace(
        feature,
        low=float(values.min()) if feature.low is None else feature.low,
        high=float(values.max()) if feature.high is None else feature.high,
    )


def _with_names(name: Hashable, feature: Categorical | OneHot) -> Feature:
    """Matches the keys of `names` to levels, also as text such as "1" or "true" from TOML.

    One match is enough, since a code book may name levels that never occur.
    """
    if not feature.names:
        return feature
    levels = levels_of(feature)
    spelled = {
        str(level).lower().removesuffix(".0"): level
        for level in levels
        if not isinstance(level, str)
    }
    names = {spelled.get(key, key): words for key, words in feature.names.items()}
    if names.keys().isdisjoint(levels):
        raise checks.unknown(f"features[{name!r}]", next(iter(names)), "one of its levels", levels)
    return replace(feature, names=names)


def _complete_numeric(name: Hashable, feature: Numeric, column: Column) -> Numeric:
    if not dtypes.holds_numbers(column.dropna()):
        raise ValueError(f"{name!r} is declared Numeric, but its dtype is {column.dtype}.")
    storage = dtypes.storage_of(column.dtype)
    if storage.kind != "f" and (feature.decimals or 0) > 0:
        raise ValueError(f"{name!r} has the dtype {column.dtype}, which holds no decimals.")
    seen = amounts_in(column, feature)
    seen = seen[~np.isnan(seen)]
    known = np.append(seen, feature.values or ())
    if not len(known) and (feature.low is None or feature.high is None):
        raise ValueError(f"There is no data on {name!r}, so it needs Numeric(low, high).")
    low = float(known.min()) if feature.low is None else feature.low
    high = float(known.max()) if feature.high is None else feature.high
    if low > high:
        raise ValueError(f"The range of {name!r} is empty: it runs from {low:g} to {high:g}.")
    mad = feature.mad or _mad(seen) or (high - low) or 1.0
    if (decimals := feature.decimals) is None:
        decimals = _decimals(known, storage, mad, _decimals_of_ends(feature.low, feature.high))
    values = feature.values
    if values is not None:
        dtypes.as_column(name, values, column.dtype)  # refuses one that the dtype cannot hold
    elif (feature.low, feature.high, feature.decimals) == (None, None, None):
        values = _two_values(seen) or _scaled_counts(seen, decimals)
    return replace(feature, low=low, high=high, decimals=decimals, mad=mad, values=values)


def _two_values(seen: Floats) -> list[float] | None:
    """The column's values, if it has two and the data is enough to tell that there are no more."""
    values, counts = np.unique(seen, return_counts=True)
    # A value that was seen only once suggests others that were not seen at all.
    if len(values) != 2 or len(seen) < MIN_ROWS_FOR_TWO_VALUES or counts.min() == 1:
        return None
    return list(values) if abs(values).max() < checks.EXACT_WHOLES else None


def _scaled_counts(seen: Floats, decimals: int) -> list[float] | None:
    """The column's values, if they are whole numbers that were scaled, as by standardising."""
    if decimals <= _WRITTEN_DECIMALS or len(seen) < MIN_ROWS_FOR_TWO_VALUES:
        return None
    values, step = np.unique(seen), 10.0**-decimals
    if not 2 < len(values) <= min(_MOST_LEVELS, len(seen) / 2):
        return None
    gaps = np.diff(values)
    units = np.rint(gaps / gaps.min())
    unit = gaps.sum() / units.sum()
    is_even = abs(gaps - units * unit).max() <= 2 * step  # both ends of a gap may be rounded
    return list(values) if is_even and unit >= _STEPS_PER_LEVEL * step else None


def _mad(values: Floats) -> float:
    """The median absolute deviation or, where that is 0, the mean one about the median."""
    if not len(values):
        return 0.0
    deviation = np.abs(values - np.median(values))
    return float(np.median(deviation) or deviation.mean())


def _decimals_of_ends(*declared: float | None) -> int:
    """Enough to reach each end as it was written, or to two digits where it was computed."""
    ends = [Decimal(str(end)).normalize() for end in declared if end]
    needed = [
        (digits if (digits := len(end.as_tuple().digits)) < _MOST_DIGITS else 2) - end.adjusted()
        for end in ends
    ]
    held = _DIGITS_OF_A_FLOAT - max((end.adjusted() for end in ends), default=0)
    return min(100, min(max(needed, default=1), held) - 1)


def _decimals(values: Floats, storage: "np.dtype[Any]", spread: float, least: int) -> int:
    """The decimal places that the data uses. For unrounded data, or none, enough to resolve
    `spread`, and no fewer than `least`.

    A few cells do not set them, and it takes most cells to set more than resolve `spread`.
    """
    if storage.kind != "f":
        return 0
    magnitude = math.floor(math.log10(spread))
    resolving = min(100, max(0, _DIGITS_RESOLVED - magnitude))
    if not len(values):
        return max(resolving, least)
    # Where nearly all cells are 0, the others are not odd: they are what the column is about.
    varying = np.count_nonzero(values != np.median(values))
    precision = np.median(abs(values)) * np.finfo(storage).eps
    unrounded = values
    for decimals in range(min(100, max(0, _MOST_DIGITS - magnitude)) + 1):
        unrounded = unrounded[~_is_rounded(unrounded, decimals, storage)]
        if not len(unrounded):
            return decimals
        if decimals < resolving and len(unrounded) <= _ODD_SHARE * varying:
            return decimals
        if decimals == resolving and len(unrounded) <= varying / 2:
            break
        # With yet more decimals, the limited precision of a float32 would pass for rounding.
        if decimals >= resolving and 10.0 ** -(decimals + 1) < precision:
            break
    return max(resolving, least)


def _is_rounded(values: Floats, decimals: int, storage: "np.dtype[Any]") -> Bools:
    """Whether each value has at most these `decimals`, but for float noise."""
    rounded = np.round(values, decimals).astype(storage)
    noise = np.minimum(_FLOAT32_ERROR * abs(values), _NOISE_IN_STEPS * 10.0**-decimals)
    return np.asarray(np.isclose(rounded, values, rtol=1e-14, atol=noise))


def _complete_categorical(name: Hashable, feature: Categorical, column: Column) -> Categorical:
    levels = feature.levels or _seen_levels(column)
    if not levels:
        raise ValueError(f"There is no data on {name!r}, so it needs Categorical(levels).")
    if len(column) and feature.levels:
        levels = dtypes.as_column(name, levels, column.dtype).tolist()
    ordered = feature.ordered
    if ordered is None and getattr(column.dtype, "ordered", False):
        levels, ordered = pd.Series(levels, dtype=column.dtype).sort_values().tolist(), True
    elif ordered is None:
        ordered = all(isinstance(level, bool) for level in levels)
        levels = sorted(levels) if ordered else levels
    return replace(feature, levels=levels, ordered=ordered)


def _seen_levels(column: Column) -> list[Any]:
    """Only levels that occur: a model need not accept a category that it was never shown."""
    seen = _unpacked(column).dropna().drop_duplicates()
    if types.is_object_dtype(seen.dtype) and not dtypes.holds_numbers(seen):
        return sorted(seen, key=str)
    return seen.sort_values().tolist()


def _complete_one_hot(name: Hashable, feature: OneHot, data: pd.DataFrame | None) -> OneHot:
    columns = one_hot_columns(feature)
    if not isinstance(feature.columns, Mapping):
        columns = {str(column).removeprefix(f"{name}_"): column for column in columns}
    feature = replace(feature, columns=columns)
    if feature.dropped is None and data is not None:
        all_zeros = data[list(columns.values())].eq(0).fillna(False).all(axis=1)
        if all_zeros.any() and feature.ordered:
            raise ValueError(
                f"The ordered one-hot group {name!r} has rows of zeros. Name their level with "
                "dropped=. It counts as the lowest, unless ordered= lists all levels."
            )
        if all_zeros.any():
            feature = replace(feature, dropped="(none)" if "other" in columns else "other")
    levels = levels_of(replace(feature, ordered=False))
    if len(set(levels)) < len(levels):
        raise ValueError(f"The dropped level of {name!r}, {feature.dropped!r}, has a column.")
    if Counter(levels_of(feature)) != Counter(levels):
        raise ValueError(
            f"The order of {name!r} must list each of its levels once: {checks.listing(levels)}. "
            f"It lists [{checks.listing(levels_of(feature))}]."
        )
    return feature


def _dtype(feature: Feature) -> Any:
    """The dtype of a column known only by its declaration; None to keep the row's own."""
    if isinstance(feature, Numeric):
        return np.dtype("float64" if feature.decimals is None or feature.decimals > 0 else "int64")
    if isinstance(feature, Categorical):
        return pd.Series(list(levels_of(feature))).dtype
    return np.dtype("int64") if isinstance(feature, OneHot) else None
