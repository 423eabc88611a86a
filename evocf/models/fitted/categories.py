"""Finds the columns that a fitted model treats as categories, and the levels that it saw."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evocf import checks
from evocf.data.dtypes import Column, is_missing, is_number_dtype
from evocf.models.fitted.wrappers import is_a, is_from, parts_of, steps_of

# For each column that a part receives, the user's column that it copies; None if it copies none.
InputColumns = Sequence[Hashable | None]

# Text, Parquet's DECIMAL, and true and false with gaps all reach pandas as objects.
_FOR_OBJECTS = {"string": "category", "decimal": "float64", "boolean": "boolean"}
_FORMULA_TERM = re.compile(r"""(?:C\()?(?:Q\(["'](.+?)["']\)|(\w+))(?:,.*)?\)?""")


class Category(NamedTuple):
    """How a model treats a column. `levels` is empty where it keeps no record of them."""

    levels: tuple[Any, ...] = ()
    needs_dtype: bool = False  # it was fitted on pandas' category dtype, and reads no other
    certain: bool = True  # no code of the user's can have altered the cells on their way to it
    ordered: bool = False  # its dtype was, so that the model read the codes as numbers


_Found = Iterator[tuple[Hashable | None, Category]]


def categories_of(model: Any, columns: InputColumns) -> dict[Hashable, Category]:
    """By column. `columns` are in the order that `model` was fitted on."""
    return merged(_search(model, columns))


def merged(findings: Iterable[tuple[Hashable | None, Category]]) -> dict[Hashable, Category]:
    found: dict[Hashable, Category] = {}
    for column, new in findings:
        if column is not None:
            old = found.get(column, new)
            levels = tuple(dict.fromkeys(old.levels + new.levels))
            needs_dtype, certain = old.needs_dtype or new.needs_dtype, old.certain and new.certain
            found[column] = Category(levels, needs_dtype, certain, old.ordered or new.ordered)
    return found


def as_fitted(
    column: Column, category: Category, declared: Sequence[Any] = (), strict: bool = False
) -> Column:
    """`column` in the dtype that the model was fitted on. A `strict` model takes no objects."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        if has_own_order(column) or not (category.needs_dtype and declared):
            return column
        return column.cat.set_categories(list(dict.fromkeys([*declared, *column.cat.categories])))
    is_object = strict and pd.api.types.is_string_dtype(column.dtype)
    dtype: Any = _FOR_OBJECTS.get(pd.api.types.infer_dtype(column)) if is_object else None
    if category.needs_dtype or dtype == "category":
        seen = column.astype("category").cat.categories.tolist()
        # LightGBM does not record which column a list of levels belongs to.
        fits = not (seen and category.levels and set(seen).isdisjoint(category.levels))
        # Known levels come first and in their order, since some models read only the codes.
        levels = [*category.levels, *declared, *seen] if fits else seen
        if fits or dtype == "category":
            levels = list(dict.fromkeys(levels))
            # A level that the model never saw has no place in its order.
            dtype = pd.CategoricalDtype(levels, category.ordered and levels == [*category.levels])
    return column if dtype is None else column.astype(dtype)


def has_own_order(column: Column) -> bool:
    """Parquet keeps the order of categories only if they are text."""
    return column.dtype == "category" and not is_number_dtype(column.cat.categories.dtype)


def _search(part: Any, columns: InputColumns) -> _Found:
    if is_a(part, "Pipeline"):
        for step in steps_of(part):
            yield from _search(step, columns)
            columns = _copied(step, columns)
    elif is_a(part, "ColumnTransformer"):
        for _, branch, chosen in _branches(part, columns):
            yield from _search(branch, chosen)
    elif inner := parts_of(part):
        for each in inner:
            yield from _search(each, columns)
    elif columns and _may_be_fitted(part):  # an unfitted one says so when it is asked to predict
        yield from _read(part, columns)


def _may_be_fitted(part: Any) -> bool:
    """The boosters raise on any question about their trees until they are fitted."""
    if is_from(part, "lightgbm", "xgboost") and hasattr(part, "__sklearn_is_fitted__"):
        return bool(part.__sklearn_is_fitted__())
    return bool(part.is_fitted()) if is_from(part, "catboost") else True


def _copied(step: Any, columns: InputColumns) -> InputColumns:
    """The columns that a transformer's first outputs copy, as far as they are known."""
    if is_a(step, "Pipeline"):
        return reduce(lambda given, each: _copied(each, given), steps_of(step), columns)
    if is_a(step, "SimpleImputer") and hasattr(step, "statistics_"):
        fills = zip(columns, step.statistics_, strict=False)
        return [column for column, fill in fills if not is_missing(fill)]  # it drops empty ones
    if is_a(step, "ColumnTransformer"):
        sources: dict[int, Hashable | None] = {}
        for name, branch, chosen in _branches(step, columns):
            sources.update(enumerate(_copied(branch, chosen), step.output_indices_[name].start))
        return [sources.get(at) for at in range(max(sources, default=-1) + 1)]
    # A fitted ColumnTransformer holds "passthrough" as a FunctionTransformer without a function.
    return columns if is_a(step, "FunctionTransformer") and step.func is None else []


def _branches(transformer: Any, columns: InputColumns) -> Iterator[tuple[str, Any, InputColumns]]:
    for name, branch, _ in getattr(transformer, "transformers_", ()):
        # The public record holds names, positions, masks or slices, as the user gave them.
        positions = getattr(transformer, "_transformer_to_input_indices", {}).get(name, ())
        if len(positions):
            yield name, branch, [_at(columns, at) for at in positions]


def _read(part: Any, columns: InputColumns) -> _Found:
    if is_from(part, "catboost"):
        yield from ((_at(columns, at), Category()) for at in part.get_cat_feature_indices())
    elif is_from(part, "lightgbm"):
        yield from _lightgbm(getattr(part, "booster_", part), columns)
    elif is_from(part, "xgboost"):
        yield from _xgboost(part, columns)
    elif is_from(part, "statsmodels"):
        yield from _formula(part, columns)
    elif is_a(part, "BaseHistGradientBoosting"):
        yield from _search(getattr(part, "_preprocessor", None), columns)
        flags = getattr(part, "is_categorical_", False)  # None if it has no categories
        yield from ((_at(columns, at), Category()) for at in np.flatnonzero(flags))
    elif hasattr(part, "feature_types_in_"):  # InterpretML, which keeps its levels only as text
        for column, kind in zip(columns, part.feature_types_in_, strict=False):
            if kind in ("nominal", "ordinal"):
                yield column, Category()
    elif is_from(part, "sklearn"):  # the one-hot, ordinal and target encoders
        yield from zip(columns, map(_category, getattr(part, "categories_", ())), strict=False)


def lightgbm_settings(booster: Any) -> dict[str, str]:
    """What it was trained with, under the main names, however each was given and also if loaded."""
    text = booster.model_to_string(num_iteration=1)
    return dict(re.findall(r"^\[(\w+): (.*)\]$", text, re.MULTILINE))


def lightgbm_positions(booster: Any) -> list[int]:
    """Of the columns that it treats as categories."""
    stated = lightgbm_settings(booster).get("categorical_feature", "")
    return sorted(int(at) for at in stated.split(",") if at.isdigit())


def _lightgbm(booster: Any, columns: InputColumns) -> _Found:
    positions = lightgbm_positions(booster)
    # One list for each column of the category dtype, also for an ordered one, read as a number.
    lists = booster.pandas_categorical or []
    for place, at in enumerate(positions):
        matched = len(lists) == len(positions)
        yield _at(columns, at), _category(lists[place] if matched else (), matched)


def _xgboost(model: Any, columns: InputColumns) -> _Found:
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    recorded = _xgboost_levels(booster)
    # `feature_types` marks plain numbers as codes. But loading sets it too, so levels count more.
    takes_codes = getattr(model, "feature_types", None) is not None
    for at, kind in enumerate(booster.feature_types or ()):
        if kind == "c":
            needs_dtype = at in recorded or not takes_codes
            yield _at(columns, at), _category(recorded.get(at, ()), needs_dtype)


def _xgboost_levels(booster: Any) -> dict[int, list[Any]]:
    """For each column that was of the category dtype, its levels; none if unreadable."""
    if not hasattr(booster, "get_categories"):  # they are kept from version 3.1
        return {}
    try:
        arrays = booster.get_categories(export_to_arrow=True).to_arrow()
    except (ImportError, ValueError):  # without pyarrow
        return {}
    recorded: dict[int, list[Any]] = {}
    for at, (_, array) in enumerate(arrays):
        if array is not None:
            recorded[at] = []
            with suppress(ValueError):  # other text than ASCII comes back cut up
                levels = array.to_pylist()
                recorded[at] = levels if str(levels).isascii() else []
    return recorded


def _formula(results: Any, columns: InputColumns) -> _Found:
    data = getattr(getattr(results, "model", None), "data", None)
    # It was renamed in statsmodels 0.15.
    design = getattr(data, "model_spec", None) or getattr(data, "design_info", None)
    for factor, levels in _levels_by_factor(design).items():
        term = _FORMULA_TERM.fullmatch(factor)
        if term and (name := term[1] or term[2]) in columns:
            yield name, _category(levels)


def _levels_by_factor(design: Any) -> dict[str, Any]:
    if is_from(design, "patsy"):
        infos = design.factor_infos.items()
        return {factor.name(): info.categories for factor, info in infos if info.categories}
    if is_from(design, "formulaic"):
        states = design.encoder_state.items()
        return {name: state["categories"] for name, (_, state) in states if "categories" in state}
    return {}


def _category(levels: Iterable[Any], needs_dtype: bool = False) -> Category:
    return Category(tuple(checks.plain(x) for x in levels if not is_missing(x)), needs_dtype)


def _at(columns: InputColumns, position: Any) -> Hashable | None:
    return columns[position] if position < len(columns) else None
