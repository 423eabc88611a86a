"""Brings the user's models, data and declarations together, once for every question."""

import os
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evocf.files.atomic import PathLike
from evocf.question import checks
from evocf.question.features import Feature
from evocf.question.inference import infer_schema
from evocf.question.model import Model, adapt_models
from evocf.question.schema import Schema
from evocf.question.tables import Table, as_data

Features = Mapping[Any, Feature] | Schema | PathLike


class Prepared(NamedTuple):
    schema: Schema
    models: list[Model]
    data: pd.DataFrame | None


def prepare(model: Any, data: Table | None, features: Features | None) -> Prepared:
    table = None if data is None else as_data(data)
    schema = _schema(table, features)
    models = adapt_models(model, list(schema.dtypes), isinstance(data, np.ndarray))
    return Prepared(schema, models, table)


def _schema(data: pd.DataFrame | None, features: Features | None) -> Schema:
    if isinstance(features, str | os.PathLike):
        features = Schema.load(features)
    if isinstance(features, Schema):
        return features if data is None else infer_schema(data, features.features)
    declared: Mapping[Hashable, Feature] = {} if features is None else features
    checks.instance("features", declared, Mapping, "a dict, a Schema or the path of a saved one")
    if data is None and not declared:
        raise ValueError("Explainer needs data, or features= with each feature's range or levels.")
    return infer_schema(data, declared)
