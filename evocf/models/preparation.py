"""Brings the user's models, data and declarations together, once for every question.

The data may have *helper columns*: no model was fitted on them, but a declaration needs them.
"""

import os
import warnings
from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from types import NoneType
from typing import Any

import numpy as np
import pandas as pd

from evocf import checks
from evocf.data.inference import infer_schema
from evocf.data.tables import Table, as_data
from evocf.files.atomic import PathLike
from evocf.models.fitted.categories import Category, as_fitted, merged
from evocf.models.fitted.level_lists import matched_levels
from evocf.models.model import Model, adapt_models
from evocf.spec.causes import Causes
from evocf.spec.features import (
    Categorical,
    Derived,
    Feature,
    Numeric,
    columns_of,
    is_only_words,
    levels_of,
    words_of,
)
from evocf.spec.schema import Schema

Features = Mapping[Any, Feature] | Schema | PathLike

_MOST_HINTS = 5

_ROWS_TRIED = 1000  # enough to show that a formula's values depend on a column


def prepare(
    model: Any,
    data: Table | None,
    features: Features | None,
    causes: Causes | None = None,
    max_batch: int | None = None,
) -> tuple[Schema, list[Model], pd.DataFrame | None]:
    """The schema, the models, and the data with the dtypes that the models need."""
    table = None if data is None else as_data(data)
    if isinstance(features, str | os.PathLike):
        features = Schema.load(features)
    schema = _schema(table, features)
    models = adapt_models(model, list(schema.dtypes), isinstance(data, np.ndarray), max_batch)
    stated = features.features if isinstance(features, Schema) else features or {}
    fitted = {column for each in models for column in each.columns}
    refuse_unneeded([c for c in schema.dtypes if c not in fitted], stated, causes, table)
    if table is not None and not isinstance(features, Schema):
        found = [each.categories for each in models]
        found += [matched_levels(each.given, table[each.columns]) for each in models]
        categories = merged(item for each in found for item in each.items())
        if (typed := _with_fitted_dtypes(table, categories)) is not table:
            table, schema = typed, _schema(typed, features)
        declared = {name for name, feature in stated.items() if not is_only_words(feature)}
        for each in models:
            schema = _with_categories(schema, table, each, declared)
    return schema, models, table


def _schema(data: pd.DataFrame | None, features: Mapping[Any, Feature] | Schema | None) -> Schema:
    if isinstance(features, Schema):
        return features if data is None else infer_schema(data, features.features)
    declared: Mapping[Hashable, Feature] = {} if features is None else features
    checks.instance("features", declared, Mapping, "a dict, a Schema or the path of a saved one")
    if data is None and not declared:
        raise ValueError("Explainer needs data, or features= with each feature's range or levels.")
    return infer_schema(data, declared)


def _with_fitted_dtypes(data: pd.DataFrame, categories: dict[Hashable, Category]) -> pd.DataFrame:
    """Restores a category dtype that the model needs, where it records the levels."""
    for name, category in categories.items():
        if category.certain and category.levels:
            column = as_fitted(data[name], category)
            if column.dtype != data[name].dtype:
                data = data.copy(deep=False)
                data[name] = column
    return data


def _with_categories(
    schema: Schema, data: pd.DataFrame, model: Model, declared: Container[Hashable]
) -> Schema:
    """Keeps the model's own categories on levels that it saw, unless the user declared them."""
    features = dict(schema.features)
    for name, category in model.categories.items():
        feature = features.get(name)
        if name in declared or not isinstance(feature, Numeric | Categorical):
            continue
        # Codes are ordered, so that a count which the model encodes can still be told to rise.
        ordered = feature.ordered if isinstance(feature, Categorical) else True
        levels = levels_of(feature) or sorted(data[name].dropna().unique().tolist())
        known = set(category.levels or levels)
        if unseen := [level for level in levels if level not in known]:
            if not category.certain:
                continue
            warnings.warn(_never_saw(name, unseen, category.levels), stacklevel=4)
        if seen := [level for level in levels if level in known]:
            features[name] = Categorical(seen, ordered=ordered, **words_of(feature))
    return replace(schema, features=features)


def _never_saw(name: Hashable, unseen: list[Any], known: Sequence[Any]) -> str:
    texts = [level for level in known if isinstance(level, str)]
    hints = [
        f" Is {level!r} meant to be {match!r}?"
        for level in unseen[:_MOST_HINTS]
        if (match := checks.near_match(level, texts)) is not None
    ]
    cause = f"The data has {checks.listing(unseen)} in {name!r}, which the model never saw."
    return cause + "".join(hints)


def named_columns(
    features: Mapping[Hashable, Feature], parents: Mapping[Hashable, Iterable[Hashable]]
) -> set[Hashable]:
    """Those that are declared by more than words for readers, or are effects or their `parents`."""
    named = set(parents).union(*parents.values())
    for name, feature in features.items():
        if not is_only_words(feature):
            named.update(columns_of(name, feature))
    return named


def refuse_unneeded(
    unfitted: Iterable[Hashable],
    features: Mapping[Hashable, Feature],
    causes: Causes | None,
    data: pd.DataFrame | None,
) -> None:
    """Refuse those `unfitted` columns that nothing needs. Most often, one is the outcome."""
    checks.instance("causes", causes, (Causes, NoneType), "a Causes(...)")
    named = named_columns(features, {} if causes is None else causes.parents)
    unneeded = [column for column in unfitted if column not in named]
    for feature in features.values():
        if unneeded and data is not None and isinstance(feature, Derived):
            read = _read_by(feature, unneeded, data.head(_ROWS_TRIED))
            unneeded = [column for column in unneeded if column not in read]
    if unneeded:
        raise ValueError(
            f"The data has the column {checks.listing(unneeded)}, which the model was not fitted "
            "on. Drop it from the data or, if a rule or an objective reads it, declare it in "
            "features=."
        )


def _read_by(feature: Derived, columns: list[Hashable], rows: pd.DataFrame) -> list[Hashable]:
    """A formula is code, so only leaving a column out shows whether it is read."""
    values = pd.Series(feature.compute(rows.copy()))

    def is_read(column: Hashable) -> bool:
        try:
            return not values.equals(pd.Series(feature.compute(rows.drop(columns=[column]))))
        except Exception:  # whatever the user's code raises for a missing column
            return True

    return list(filter(is_read, columns))
