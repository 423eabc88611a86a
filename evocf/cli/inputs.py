"""The data and the rows to explain, typed alike and named as the model names them."""

from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api import types

from evocf.cli.columns import TYPES
from evocf.cli.models import wants_categories
from evocf.cli.names import Names
from evocf.cli.options import Options
from evocf.cli.reading import Reader, unnamed
from evocf.cli.tidying import refuse_known_spellings
from evocf.question import checks
from evocf.question.dtypes import Column, is_number_dtype
from evocf.question.expectations import expectations_of
from evocf.question.features import Categorical, Feature, Numeric, levels_of
from evocf.question.schema import Schema
from evocf.question.tables import require_columns

Features = Mapping[Hashable, Feature]


def read_data(options: Options, models: Sequence[Any], features: Features) -> pd.DataFrame:
    """The data's features. `features` is what the user declared of them."""
    fitted = [expectations_of(model).names for model in models]
    known = list(dict.fromkeys(name for names in fitted for name in names or ()))
    stated: dict[Hashable, str] = {}

    def choose(header: list[Hashable]) -> dict[Hashable, str | None]:
        names = Names(header)
        dropped = {names.find("--drop", name) for name in options.get("drop", ())}
        # A first column without a name is the index that pandas and R write.
        kept = [c for c in header if c not in dropped and (c != unnamed(0) or c in known)]
        _check_fit(known, header, dropped)
        stated.update(_stated_types(options, names))
        declared = names.rekey(features)
        return {name: _type_of(None, declared.get(name)) or stated.get(name) for name in kept}

    data = _reader(options, known).read(options["data"], choose)
    if all(fitted) and (extra := [name for name in data if name not in known]):
        raise ValueError(
            f"The model was not fitted on the column {checks.listing(extra)}. "
            "Leave such columns out with --drop."
        )
    data = data[known] if all(fitted) else data  # so that the file's order plays no part
    texts = [name for name, dtype in data.dtypes.items() if types.is_string_dtype(dtype)]
    categories = [name for name in data if stated.get(name) == "category"]
    categories += texts if any(map(wants_categories, models)) else []
    typed = partial(_with_categories, names=categories, features=Names(data).rekey(features))
    if texts and "text" not in options:
        written = _as_written(options, known, texts)
        if len(written) == len(data):
            refuse_known_spellings(models, data, written, typed)
    return typed(data)


def _as_written(options: Options, known: list[str], texts: list[Hashable]) -> pd.DataFrame:
    reader = _reader(options | {"text": "keep"}, known)
    try:
        return reader.read(options["data"], lambda header: dict.fromkeys(texts, "text"))
    except ValueError:  # with spaces before quotation marks, there is no such reading
        return pd.DataFrame()


def _with_categories(data: pd.DataFrame, names: list[Hashable], features: Features) -> pd.DataFrame:
    data = data.copy(deep=False)
    for name in names:
        data[name] = _as_category(data[name], features.get(name))
    return data


def _check_fit(fitted: list[str], header: list[Hashable], dropped: set[Hashable]) -> None:
    if missing := [name for name in fitted if name not in header]:
        raise ValueError(
            f"The model was fitted on the column {checks.listing(missing)}, which is not among "
            f"{checks.listing(header)}."
        )
    if needed := [name for name in fitted if name in dropped]:
        raise ValueError(
            f"--drop names {checks.listing(needed)}, which the model needs. To hold a feature, "
            "use --immutable."
        )


def _stated_types(options: Options, names: Names) -> dict[Hashable, str]:
    stated = {}
    for name, kind in options.get("type", {}).items():
        if kind not in TYPES:
            raise checks.unknown("--type", kind, "a type", TYPES)
        stated[names.find("--type", name)] = kind
    return stated


def _as_category(column: Column, feature: Feature | None) -> Column:
    """Declared levels come first and in their order, since some models read only the codes."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column
    declared = list(levels_of(feature)) if feature else []
    seen = column.astype("category").cat.categories.tolist()
    return column.astype(pd.CategoricalDtype(list(dict.fromkeys(declared + seen))))


def _type_of(dtype: Any, feature: Feature | None) -> str | None:
    """How to read cells so that they fit a column or a declaration, if that is settled."""
    if isinstance(feature, Categorical) and feature.levels:
        dtype = pd.Series(list(feature.levels)).dtype
    elif isinstance(feature, Numeric):
        return "number"
    if dtype is None:
        return None
    if types.is_bool_dtype(dtype):
        return "truth"
    if is_number_dtype(dtype):
        return "number"
    return "text" if types.is_string_dtype(dtype) else None


def read_rows(options: Options, schema: Schema) -> tuple[pd.DataFrame, "Column | None"]:
    """The rows of `--rows` and, if asked for, their groups."""
    group: list[Hashable] = []

    def choose(header: list[Hashable]) -> dict[Hashable, str | None]:
        require_columns("The header", header, schema)
        if "group" in options:
            group.append(Names(header).find("--group", options["group"]))
        return dict.fromkeys(group, "text") | {
            name: _type_of(dtype, schema.features.get(name))
            for name, dtype in schema.dtypes.items()
            if name in header
        }

    path: Path = options["rows"]
    rows = _reader(options, list(schema.dtypes)).read(path, choose)
    for name, feature in schema.features.items():
        if isinstance(feature, Categorical) and _type_of(None, feature) == "text":
            rows[name] = _respelled(rows[name], Names(levels_of(feature)))
    return rows, rows[group[0]] if group else None


def _respelled(column: Column, levels: Names) -> Column:
    spellings = {cell: levels.spelling(cell) for cell in column.dropna().unique()}
    return column.astype(object).map(spellings)


def _reader(options: Options, known: Sequence[Hashable]) -> Reader:
    stated = {name: options[name] for name in ("encoding", "decimal") if name in options}
    return Reader(Names(known), keep_text=options.get("text") == "keep", **stated)
