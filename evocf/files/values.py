"""Cells, dtypes, time zones and frames as strict JSON, and back without loss."""

import datetime
import math
import numbers
import re
from collections.abc import Callable
from decimal import Decimal
from functools import cache
from importlib import import_module
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd

from evocf.files.documents import Json

_MISSING = {"NA": pd.NA, "NaT": pd.NaT}
_NESTED = (list, dict)
_NATIVE = {np.dtype("int64"): int, np.dtype("float64"): float, np.dtype("bool"): bool}

_DATEUTIL_FILE = re.compile(r"tzfile\('(?:.*zoneinfo/)?([\w+/-]+)'\)")
_DATEUTIL_OFFSET = re.compile(r"tzoffset\((?:None|'(.*)'), (-?\d+)\)")


def _timestamp(text: str, zone: Any) -> pd.Timestamp:
    return pd.Timestamp(text).tz_convert(load_zone(zone)) if zone else pd.Timestamp(text)


# tag: (type, value -> parts, parts -> value). A subclass stands before its base.
_TAGGED: dict[str, tuple[type, Callable[[Any], list[Any]], Callable[..., Any]]] = {
    "float": (float, lambda v: [str(v)], float),
    "timestamp": (datetime.datetime, lambda v: [v.isoformat(), dump_zone(v.tzinfo)], _timestamp),
    "date": (datetime.date, lambda v: [v.isoformat()], datetime.date.fromisoformat),
    "time": (datetime.time, lambda v: [v.isoformat()], datetime.time.fromisoformat),
    "timedelta": (datetime.timedelta, lambda v: [str(pd.Timedelta(v))], pd.Timedelta),
    "period": (pd.Period, lambda v: [str(v.start_time), v.freqstr], pd.Period),
    "interval": (pd.Interval, lambda v: [v.left, v.right, v.closed], pd.Interval),
    "decimal": (Decimal, lambda v: [str(v)], Decimal),
    "complex": (complex, lambda v: [v.real, v.imag], complex),
    "bytes": (bytes, lambda v: [v.hex()], bytes.fromhex),
    "uuid": (UUID, lambda v: [str(v)], UUID),
    "tuple": (tuple, list, lambda *items: items),
    "set": (set, lambda v: sorted(v, key=repr), lambda *items: set(items)),
    "array": (np.ndarray, lambda v: [v.tolist(), v.dtype.str], np.array),
    "mapping": (dict, lambda v: [list(pair) for pair in v.items()], lambda *pairs: dict(pairs)),
}


def dump_value(value: Any) -> Any:
    """`value` itself where JSON has it, else a `{tag: parts}` object."""
    if isinstance(value, np.generic):
        value = pd.Index([value])[0] if value.dtype.kind in "mM" else value.item()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, list):
        return [dump_value(item) for item in value]
    for name, missing in _MISSING.items():
        if value is missing:
            return {"missing": [name]}
    for tag, (kind, split, _) in _TAGGED.items():
        if isinstance(value, kind):
            return {tag: dump_value(split(value))}
    raise TypeError(f"Cannot save {value!r}: JSON has no form for a {type(value).__name__}.")


def plain_value(value: Any) -> Any:
    """The nearest that JSON has, without tags. Unlike `dump_value`, it takes anything."""
    if isinstance(value, np.generic):
        value = pd.Index([value])[0] if value.dtype.kind in "mM" else value.item()
    if isinstance(value, dict):
        return {str(key): plain_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_value(item) for item in value]
    if pd.isna(value) is True:
        return None
    if isinstance(value, str | int):
        return value
    if isinstance(value, numbers.Real | Decimal) and math.isfinite(value):
        return float(value)
    if isinstance(value, datetime.timedelta):
        return pd.Timedelta(value).isoformat()
    return value.isoformat() if isinstance(value, datetime.date | datetime.time) else str(value)


def load_value(stored: Any) -> Any:
    if isinstance(stored, list):
        return [load_value(item) if isinstance(item, _NESTED) else item for item in stored]
    if not isinstance(stored, dict):
        return stored
    ((tag, parts),) = stored.items()
    return _MISSING[parts[0]] if tag == "missing" else _TAGGED[tag][2](*load_value(parts))


def dump_dtype(dtype: Any) -> Any:
    if dtype is None:
        return None
    if isinstance(dtype, pd.CategoricalDtype):
        return {"categories": _dump_column(dtype.categories), "ordered": bool(dtype.ordered)}
    if isinstance(dtype, pd.ArrowDtype):
        return _dump_arrow(dtype)
    if isinstance(dtype, pd.StringDtype) and dtype.na_value is pd.NA and dtype != pd.StringDtype():
        return f"string[{dtype.storage}]"
    if isinstance(dtype, pd.DatetimeTZDtype):
        return {"unit": dtype.unit, "zone": dump_zone(dtype.tz) or "UTC"}
    try:
        load_dtype(str(dtype))
    except (TypeError, ValueError):  # pandas cannot read every name that it prints
        return "object"
    return str(dtype)


def _dump_arrow(dtype: pd.ArrowDtype) -> Any:
    name = str(dtype)
    if name == "string[pyarrow]":
        return "utf8[pyarrow]"  # pandas reads its usual name back as another dtype
    if "<" not in name and "(" not in name and not name.startswith("fixed_size"):
        return name
    # pandas cannot read the name of a type with parameters.
    schema = import_module("pyarrow").schema([("", dtype.pyarrow_dtype)])
    return {"name": name, "arrow": schema.serialize().to_pybytes().hex()}


def load_dtype(stored: Any) -> Any:
    if stored is None:
        return None
    if isinstance(stored, dict) and "arrow" in stored:
        arrow = import_module("pyarrow")
        schema = arrow.ipc.read_schema(arrow.py_buffer(bytes.fromhex(stored["arrow"])))
        return pd.ArrowDtype(schema.types[0])
    if isinstance(stored, dict) and "zone" in stored:
        return pd.DatetimeTZDtype(stored["unit"], load_zone(stored["zone"]))
    if isinstance(stored, dict):
        categories = _load_column(stored["categories"])
        return pd.CategoricalDtype(pd.Index(categories, dtype=categories.dtype), stored["ordered"])
    if not isinstance(stored, str):
        raise TypeError(f"{stored!r} is no dtype")
    if stored == "str":  # text as the installed pandas holds it: `str` in 3, `object` in 2
        return pd.Series([""]).dtype
    return pd.api.types.pandas_dtype(stored)


def _dump_column(column: "pd.Series[Any] | pd.Index[Any]") -> Json:
    return {"dtype": dump_dtype(column.dtype), "values": dump_value(column.tolist())}


def _load_column(stored: Json) -> "pd.Series[Any]":
    column: pd.Series[Any] = pd.Series(
        load_value(stored["values"]), dtype=load_dtype(stored["dtype"])
    )
    return column


def dump_frame(frame: pd.DataFrame) -> Json:
    columns = [{"name": dump_value(name), **_dump_column(cells)} for name, cells in frame.items()]
    return {"index": _dump_column(frame.index), "columns": columns}


def load_frame(stored: Json) -> pd.DataFrame:
    index = _load_column(stored["index"])
    if any(len(column["values"]) != len(index) for column in stored["columns"]):
        raise ValueError("a table's columns differ in length")
    named, columns = cache(load_dtype), {}
    for column in stored["columns"]:
        dtype = (named if isinstance(column["dtype"], str) else load_dtype)(column["dtype"])
        columns[load_value(column["name"])] = _cells(load_value(column["values"]), dtype)
    frame = pd.DataFrame(columns, index=index.index)
    frame.index = pd.Index(index, dtype=index.dtype)
    return frame


def _cells(values: list[Any], dtype: Any) -> Any:
    """An audit has thousands of columns, and an array is built far faster than a Series."""
    if pd.api.types.is_extension_array_dtype(dtype):
        return pd.array(values, dtype=dtype)
    if dtype in _NATIVE and set(map(type, values)) <= {_NATIVE[dtype]}:
        return np.array(values, dtype)
    return pd.Series(values, dtype=dtype)  # it refuses a value that the dtype would alter


def dump_labelled(frame: pd.DataFrame) -> Json:
    """For a user's table, whose index may have names and levels."""
    return dump_frame(frame) | {"index_names": dump_value(list(frame.index.names))}


def load_labelled(stored: Json) -> pd.DataFrame:
    frame, names = load_frame(stored), load_value(stored["index_names"])
    if len(names) > 1:
        frame.index = pd.MultiIndex.from_tuples(list(frame.index), names=names)
    return frame.rename_axis(names)


def dump_zone(zone: datetime.tzinfo | None) -> Any:
    """A name that pandas knows, an offset, or None for a zone that has neither."""
    if zone is None:
        return None
    if (
        stored := dump_dateutil_zone(zone)
        or getattr(zone, "key", None)
        or getattr(zone, "zone", None)
    ):
        return stored
    offset = zone.utcoffset(None)
    return None if offset is None else dump_offset(offset, zone.tzname(None))


def dump_dateutil_zone(zone: object) -> Any:
    """dateutil's zones tell their names only when printed."""
    printed = str(zone)
    if found := _DATEUTIL_FILE.fullmatch(printed):
        return f"dateutil/{found[1]}"
    if found := _DATEUTIL_OFFSET.fullmatch(printed):
        return {"seconds": int(found[2]), "name": found[1], "dateutil": True}
    return {"tzutc()": "UTC", "tzlocal()": "tzlocal()"}.get(printed)


def dump_offset(offset: datetime.timedelta, name: str | None) -> Json:
    is_own = name != str(datetime.timezone(offset))
    return {"seconds": offset.total_seconds(), "name": name if is_own else None}


def load_zone(stored: Any) -> Any:
    """What pandas takes as `tz`."""
    if not isinstance(stored, dict):
        return stored
    offset, name = datetime.timedelta(seconds=stored["seconds"]), stored["name"]
    if stored.get("dateutil"):
        return import_module("dateutil.tz").tzoffset(name, offset)
    return datetime.timezone(offset) if name is None else datetime.timezone(offset, name)
