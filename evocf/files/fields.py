"""Dataclasses as JSON objects, field by field.

A new field needs nothing here: it is saved, checked against its annotation on loading, and takes
its default where an older file lacks it.
"""

from collections.abc import Callable, Mapping
from dataclasses import fields
from types import UnionType
from typing import Any, Literal, NamedTuple, TypeVar, get_args, get_origin

import pandas as pd

from evocf.files.documents import Json
from evocf.files.values import dump_frame, dump_value, load_frame, load_value

T = TypeVar("T")


class Codec(NamedTuple):
    """How a field is stored."""

    dump: Callable[[Any], Any]
    load: Callable[[Any], Any]


VALUE = Codec(dump_value, load_value)
FRAME = Codec(dump_frame, load_frame)
# A tuple as a plain list.
ITEMS = Codec(
    lambda items: None if items is None else dump_value(list(items)),
    lambda stored: tuple(load_value(stored)) if isinstance(stored, list) else stored,
)


def dump_fields(record: Any, codecs: Mapping[str, Codec]) -> Json:
    """`codecs` names the fields that are stored neither as a value nor as a frame."""
    return {
        field.name: _codec(field, codecs).dump(getattr(record, field.name))
        for field in fields(record)
    }


def load_fields(kind: Callable[..., T], stored: Json, codecs: Mapping[str, Codec]) -> T:
    values = {}
    for field in fields(kind):  # type: ignore[arg-type]
        if field.name in stored:
            values[field.name] = _codec(field, codecs).load(stored[field.name])
            if not _conforms(values[field.name], field.type):
                raise TypeError(f"{field.name} holds the wrong kind of value")
    return kind(**values)


def _codec(field: Any, codecs: Mapping[str, Codec]) -> Codec:
    return codecs.get(field.name, FRAME if field.type is pd.DataFrame else VALUE)


def _conforms(value: Any, annotation: Any) -> bool:
    origin, parts = get_origin(annotation) or annotation, get_args(annotation)
    if origin is Literal:
        return value in parts
    if origin is UnionType:
        return any(_conforms(value, part) for part in parts)
    if origin is tuple and isinstance(value, tuple):
        parts = parts[:1] * len(value) if ... in parts else parts
        return len(value) == len(parts) and all(map(_conforms, value, parts))
    if origin is Any or not isinstance(origin, type):
        return True
    return isinstance(value, float | int if origin is float else origin)
