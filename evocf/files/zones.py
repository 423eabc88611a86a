"""Time zones as JSON. Only some have a name that pandas reads back."""

import datetime
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

import pandas as pd

from evocf.files.documents import Json

_DATEUTIL_FILE = re.compile(r"tzfile\('(?:.*zoneinfo/)?([\w+/-]+)'\)")
_DATEUTIL_OFFSET = re.compile(r"tzoffset\((?:None|'(.*)'), (-?\d+)\)")
_ZONED_DTYPE = re.compile(r"datetime64\[(\w+), (.+)\]")


def dump_zone(zone: datetime.tzinfo | None) -> Any:
    """A name that pandas knows, an offset, or None for a zone that has neither."""
    if zone is None:
        return None
    if stored := _of_dateutil(zone) or getattr(zone, "key", None) or getattr(zone, "zone", None):
        return stored
    offset = zone.utcoffset(None)
    return None if offset is None else _offset(offset, zone.tzname(None))


def _of_dateutil(zone: object) -> Any:
    """dateutil's zones tell their names only when printed."""
    printed = str(zone)
    if found := _DATEUTIL_FILE.fullmatch(printed):
        return f"dateutil/{found[1]}"
    if found := _DATEUTIL_OFFSET.fullmatch(printed):
        return {"seconds": int(found[2]), "name": found[1], "dateutil": True}
    return {"tzutc()": "UTC", "tzlocal()": "tzlocal()"}.get(printed)


def _offset(offset: datetime.timedelta, name: str | None) -> Json:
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


def restore_zones(document: Json) -> Json:
    """The migration from version 1, which stored a zoned dtype as pandas prints it."""
    columns = [
        part for part in _objects(document) if _ZONED_DTYPE.fullmatch(str(part.get("dtype")))
    ]
    times: dict[str, list[pd.Timestamp]] = {column["dtype"]: [] for column in columns}
    for column in columns:
        stamps = (cell["timestamp"] for cell in column.get("values", ()) if "timestamp" in cell)
        times[column["dtype"]] += [pd.Timestamp(text) for text, _ in stamps]
    dtypes = {printed: _restored(printed, cells) for printed, cells in times.items()}
    for column in columns:
        column["dtype"] = dtypes[column["dtype"]]
    return document


def _objects(stored: Any) -> Iterator[Json]:
    """Every JSON object in `stored` that is no cell."""
    if isinstance(stored, dict):
        yield stored
        stored = [part for key, part in stored.items() if key != "values"]
    for part in stored if isinstance(stored, list) else ():
        yield from _objects(part)


def _restored(printed: str, times: list[pd.Timestamp]) -> Any:
    """An offset was printed as its name alone, which may even be a zone's. Its times tell."""
    ((unit, name),) = _ZONED_DTYPE.findall(printed)
    if zone := _of_dateutil(name):
        return {"unit": unit, "zone": zone}
    with suppress(LookupError, TypeError, ValueError):
        known = pd.DatetimeTZDtype(unit, name).tz
        if all(time.tz_convert(known).utcoffset() == time.utcoffset() for time in times):
            return printed
    offsets = {time.utcoffset() or datetime.timedelta() for time in times}
    return {"unit": unit, "zone": _offset(offsets.pop(), name)} if len(offsets) == 1 else None
