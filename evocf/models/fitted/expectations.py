"""What a fitted model expects of its input, read from its attributes and never by calling it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from evocf.models.fitted.categories import Category, categories_of, merged
from evocf.models.fitted.wrappers import is_from, parts_of, unwrapped

INTERCEPT = "const"


@dataclass(frozen=True)
class Expectations:
    """What a model reveals of the table that it was fitted on. A plain function reveals nothing.

    Attributes
    ----------
    names
        Its columns in their order, if it names them.
    width
        Its number of columns, if it counts them without naming them, as it does for an array.
    categories
        The columns that it treats as categories.
    intercept
        The position of the column of ones from statsmodels' `add_constant`, if the user lacks it.
    needs_objects
        Whether an array must keep whole numbers apart from floats, as CatBoost's codes need.
    """

    names: list[str] | None
    width: int | None
    categories: dict[Hashable, Category]
    intercept: int | None
    needs_objects: bool


def expectations_of(model: Any, columns: Sequence[Hashable] = ()) -> Expectations:
    """`columns` are the user's. They settle what the model's own record leaves open."""
    outermost, model = model, _described(model, columns)
    parts = list(unwrapped(model))
    innermost = [part for part in parts if not parts_of(part)]
    names = _fitted_names(model, columns)
    widths = [width for part in innermost if (width := getattr(part, "n_features_in_", None))]
    width = widths[0] if widths and names is None else None
    order = names or (columns if width in (None, len(columns)) else ())
    categories = {
        name: category._replace(certain=model is outermost)
        for name, category in categories_of(model, order).items()
    }
    intercept = None
    if is_from(model, "statsmodels") and names and INTERCEPT in set(names).difference(columns):
        intercept = names.index(INTERCEPT)
        del names[intercept]
    return Expectations(
        names,
        width,
        categories,
        intercept,
        needs_objects=bool(categories) and any(is_from(part, "catboost") for part in innermost),
    )


class JointExpectations(NamedTuple):
    """What several models expect of one file. `strict` ones take no column of objects."""

    names: list[Any]
    all_named: bool
    categories: dict[Hashable, Category]
    strict: bool


def joint_expectations(models: Sequence[Any], columns: Sequence[Hashable]) -> JointExpectations:
    each = [expectations_of(model, columns) for model in models]
    parts = [part for model in models for part in unwrapped(_described(model, columns))]
    return JointExpectations(
        list(dict.fromkeys(name for one in each for name in one.names or ())),
        all(one.names for one in each),
        merged(item for one in each for item in one.categories.items()),
        any(is_from(part, "lightgbm", "xgboost") for part in parts),
    )


def _described(model: Any, columns: Sequence[Hashable]) -> Any:
    """`model` or, for a wrapper of the user's own, an estimator in it that takes these columns.

    Such a wrapper may do anything to its input, so an estimator of other columns tells nothing.
    """
    if _fitted_names(model, columns) is None:
        for wrapper in unwrapped(model):
            for held in getattr(wrapper, "__dict__", {}).values():
                names = _fitted_names(held, columns) if hasattr(type(held), "predict") else None
                if names and set(names) == set(columns) and not is_from(wrapper, "statsmodels"):
                    return held
    return model


def _fitted_names(model: Any, columns: Sequence[Hashable]) -> list[str] | None:
    parts = list(unwrapped(model))
    names = next(filter(None, (_own_names(part, columns) for part in parts)), None)
    if names and any(is_from(part, "lightgbm") for part in parts):  # it stores "a b" as "a_b"
        spelled = {str(column).replace(" ", "_"): str(column) for column in columns}
        return [name if name in columns else spelled.get(name, name) for name in names]
    return names


def _own_names(part: Any, columns: Sequence[Hashable]) -> list[str] | None:
    if is_from(part, "statsmodels"):
        return _regressors(part, columns)
    for attribute in ("feature_names_in_", "feature_names_", "feature_name"):
        names = getattr(part, attribute, None)
        if names is not None:
            names = [str(name) for name in (names() if callable(names) else names)]
            # LightGBM and CatBoost make such names up for an array's columns.
            made_up = all(name in (f"{at}", f"Column_{at}") for at, name in enumerate(names))
            return None if made_up and not set(names) <= set(columns) else names
    return None


def _regressors(results: Any, columns: Sequence[Hashable]) -> list[str] | None:
    """statsmodels reads columns by position, unless a formula picks them by name."""
    data = getattr(getattr(results, "model", None), "data", None)
    if data is None or hasattr(results.model, "formula"):
        return None
    if isinstance(data.orig_exog, pd.DataFrame):
        return [str(name) for name in data.orig_exog]
    # `remove_data` leaves at most a list that may go on with the names of other parameters.
    names = [name for name in data.xnames or () if name in columns or name == INTERCEPT]
    return names if columns and set(columns) <= set(names) else None
