"""Reads which rows `Result.select` is to keep."""

from typing import Any

import numpy as np
import pandas as pd

from evocf import checks
from evocf.arrays import Bools, Ints


def selected_positions(index: "pd.Index[Any]", rows: Any) -> Ints:
    """The positions in `index` that a mask or labels name, in rising order."""
    if isinstance(rows, pd.DataFrame) or callable(rows):
        raise TypeError(
            f"rows must be a mask or index labels, not a {type(rows).__name__}. For the rows of a "
            "table, pass its index."
        )
    given = rows if isinstance(rows, pd.Series) else _as_series(rows)
    if pd.api.types.infer_dtype(given) == "boolean":
        kept = _mask(index, given, is_labelled=given is rows)
    else:
        kept = _among(index, given)
    if len(index) and not kept.any():
        raise ValueError(f"rows keeps none of the {len(index):,} counterfactuals.")
    return np.flatnonzero(kept)


def _as_series(rows: Any) -> "pd.Series[Any]":
    return pd.Series(list(rows) if pd.api.types.is_list_like(rows) else [rows], dtype=object)


def _mask(index: "pd.Index[Any]", mask: "pd.Series[Any]", *, is_labelled: bool) -> Bools:
    """A mask of the whole result also serves for its picks. A missing value keeps no row."""
    if is_labelled:
        if not (mask.index.is_unique and index.isin(mask.index).all()):
            raise ValueError("rows must have each label of the counterfactuals once in its index.")
        mask = mask.loc[index]
    if len(mask) != len(index):
        raise ValueError(f"rows has {len(mask):,} bools for {len(index):,} counterfactuals.")
    return mask.astype("boolean").to_numpy(bool, na_value=False)


def _among(index: "pd.Index[Any]", labels: "pd.Series[Any]") -> Bools:
    if len(strays := labels[~labels.isin(index)]):
        stray = checks.plain(strays.iloc[0])
        raise ValueError(f"rows names {stray!r}, which is not in the counterfactuals' index.")
    return np.asarray(index.isin(labels))
