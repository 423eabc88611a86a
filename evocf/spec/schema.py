"""Everything known about a table's features, and none of its rows."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from evocf import checks
from evocf.arrays import Bools, Floats
from evocf.files.documents import Format, Json, PathOrFile
from evocf.files.fields import ITEMS, dump_fields, load_fields
from evocf.files.values import dump_dtype, dump_value, load_dtype, load_value
from evocf.legacy import restore_zones
from evocf.spec.features import (
    KINDS,
    Categorical,
    Derived,
    Feature,
    Numeric,
    OneHot,
    columns_of,
    kind_of,
    range_of,
    words_of,
)

_FORMAT = Format("evocf-schema", 2, {1: restore_zones})
_CODECS = {"levels": ITEMS, "values": ITEMS, "special": ITEMS}
# What inference always fills in.
_LEARNED = ("low", "high", "decimals", "mad", "levels", "ordered")


@dataclass(frozen=True)
class Schema:
    """The features of a table: ranges, MADs, levels and dtypes, without any row.

    Take it from `Explainer.schema` or `Schema.load`, and pass it as `features=`.

    Attributes
    ----------
    features : dict
        `{name: Numeric, Categorical, OneHot, Derived or Fixed}`, with nothing left to learn.
    dtypes : dict
        `{column: dtype}`, in the table's order.
    """

    features: dict[Hashable, Feature]
    dtypes: dict[Hashable, Any]

    def save(self, path: PathOrFile) -> None:
        """Write versioned JSON to a path or open file. Derived features are recorded by name."""
        _FORMAT.write(path, dump_schema(self))

    @staticmethod
    def load(
        path: PathOrFile, *, derived: Mapping[Hashable, Callable[[pd.DataFrame], Any]] | None = None
    ) -> "Schema":
        """Read a saved schema. `derived` supplies `{column: function}` for its derived features."""
        schema = _FORMAT.read(path, load_schema)
        known = of_kind(schema, Derived)
        for name, compute in (derived or {}).items():
            if name not in known:
                raise checks.unknown("derived", name, "a derived feature", known)
            schema.features[name] = replace(known[name], compute=compute)
        return schema


@dataclass(frozen=True, eq=False)
class Layout:
    """The features that can change, in the order of the search's matrix columns."""

    schema: Schema

    def __getstate__(self) -> dict[str, Any]:
        """A copy, since another thread may fill a cache while this is pickled for workers."""
        return dict(vars(self))

    @cached_property
    def features(self) -> dict[Hashable, Feature]:
        return of_kind(self.schema, Numeric, Categorical, OneHot)

    @cached_property
    def numeric(self) -> Bools:
        return np.array([isinstance(feature, Numeric) for feature in self.features.values()], bool)

    @cached_property
    def mad(self) -> Floats:
        return np.array([getattr(feature, "mad", 1.0) for feature in self.features.values()])

    @cached_property
    def span(self) -> Floats:
        """Each number's range; 1 for a constant or a category."""
        span = np.array([high - low for low, high in map(range_of, self.features.values())])
        return np.where(self.numeric & (span > 0), span, 1.0)


def of_kind(schema: Schema, *kinds: type) -> dict[Hashable, Any]:
    return {name: item for name, item in schema.features.items() if isinstance(item, kinds)}


def without_code(schema: Schema) -> Schema:
    named = {
        name: replace(feature, compute=Named(name_of(feature.compute, str(name))))
        for name, feature in of_kind(schema, Derived).items()
    }
    return replace(schema, features=schema.features | named)


def dump_schema(schema: Schema) -> Json:
    return {
        "columns": [
            {"name": dump_value(name), "dtype": dump_dtype(dtype)}
            for name, dtype in schema.dtypes.items()
        ],
        "features": [
            {"name": dump_value(name), "kind": kind_of(feature), **_dump(feature)}
            for name, feature in schema.features.items()
        ],
    }


def _dump(feature: Feature) -> Json:
    if isinstance(feature, Derived):
        ends = {"low": feature.low, "high": feature.high}
        known = {key: dump_value(end) for key, end in ends.items() if end is not None}
        return {"function": name_of(feature.compute, "function"), **known, **words_of(feature)}
    stored = dump_fields(feature, _CODECS)
    # Few features have these, so they are written only where they are stated.
    if isinstance(feature, Numeric) and feature.special is None:
        del stored["special"]
    if isinstance(feature, OneHot) and not feature.ordered:
        del stored["ordered"]
    return stored


def load_schema(stored: Json) -> Schema:
    schema = Schema(
        {load_value(feature["name"]): _load(feature) for feature in stored["features"]},
        {load_value(column["name"]): load_dtype(column["dtype"]) for column in stored["columns"]},
    )
    described = [column for item in schema.features.items() for column in columns_of(*item)]
    if Counter(described) != Counter(list(schema.dtypes)):
        raise ValueError("the features do not match the columns")
    return schema


def _load(stored: Json) -> Feature:
    kind = KINDS[stored["kind"]]
    if kind is Derived:
        function = load_fields(Named, {"name": stored["function"]}, {})
        keys = ("low", "high", "label", "unit")
        return Derived(function, **{key: load_value(stored.get(key)) for key in keys})
    feature: Feature = load_fields(kind, stored, _CODECS)
    if any(getattr(feature, key, "") is None for key in _LEARNED):
        raise ValueError(f"the feature {stored['name']!r} is incomplete")
    return feature


@dataclass(frozen=True)
class Named:
    """The name of a rule or of a derived feature's function, without its code."""

    name: str

    def __call__(self, *_: object) -> NoReturn:
        raise ValueError(
            f"Only the name of {self.name!r} was kept. Pass the function itself, in rules= or "
            "in Schema.load(path, derived=...)."
        )


def name_of(function: Callable[..., Any], otherwise: str) -> str:
    name = function.name if isinstance(function, Named) else getattr(function, "__name__", "")
    return otherwise if name in ("", "<lambda>") else name


def feature_named(argument: str, name: Hashable, schema: Schema) -> Feature:
    if name in schema.features:
        return schema.features[name]
    for group, feature in schema.features.items():
        if name in columns_of(group, feature):
            raise ValueError(f"{argument} names {name!r}; name its one-hot group {group!r}.")
    raise checks.unknown(argument, name, "a column", schema.features)
