"""Matches LightGBM's lists of levels to columns, where the model alone does not tell.

It keeps a list for each column of the category dtype, in the columns' order and without their
names. It reads an ordered one as a number, so nothing marks that column but its values.
"""

from collections.abc import Hashable, Iterable
from typing import Any

import pandas as pd

from evocf.data.dtypes import Column, holds_numbers
from evocf.models.fitted.categories import Category, lightgbm_positions
from evocf.models.fitted.wrappers import is_from, unwrapped


def matched_levels(model: Any, data: pd.DataFrame) -> dict[Hashable, Category]:
    """By column; none if the lists fit the data in no way, or in several.

    `data` has the model's columns, in its order.
    """
    fitted = [p for p in unwrapped(model) if is_from(p, "lightgbm") and hasattr(p, "booster_")]
    if not fitted:
        return {}
    lists, unordered = fitted[0].booster_.pandas_categorical, lightgbm_positions(fitted[0].booster_)
    if not lists or len(lists) == len(unordered):
        return {}
    positions = range(data.shape[1])
    earliest = _first_fits(lists, data, positions)
    latest = _first_fits(lists[::-1], data, reversed(positions))[::-1]
    if len(earliest) < len(lists) or earliest != latest:
        return {}
    return {
        data.columns[at]: Category(tuple(levels), needs_dtype=True, ordered=at not in unordered)
        for at, levels in zip(earliest, lists, strict=True)
    }


def _first_fits(lists: list[list[Any]], data: pd.DataFrame, positions: Iterable[int]) -> list[int]:
    """For one list after the other, the next of the `positions` whose column it fits."""
    found: list[int] = []
    for at in positions:
        if len(found) < len(lists) and _fits(data.iloc[:, at], lists[len(found)]):
            found.append(at)
    return found


def _fits(column: Column, levels: list[Any]) -> bool:
    """Text may have a level that the model never saw. Numbers with one are no category."""
    known = column.dropna().isin(levels)
    return bool(known.any() and (known.all() or not holds_numbers(column)))
