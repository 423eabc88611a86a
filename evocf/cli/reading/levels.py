"""Reads text cells as the levels that the model saw, and notes what stays unclear."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evocf.data.dtypes import Column
from evocf.options.keys import Options
from evocf.options.typed import key, tidy

# What `pandas.read_csv` takes for missing, and so what a model may never have seen as a level.
_GAPS = {"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "None", "null", "NULL"}
_CURES = {
    "text": "Give --text keep if the model was fitted on such cells, or --text tidy.",
    "missing": "If the model knows it as missing, name it after --missing; if not, --missing ''.",
}
_MOST_NOTES = 3


class ExpectedColumn(NamedTuple):
    """What is known of a column beforehand. With `complete`, the model saw no other `levels`."""

    kind: str | None = None
    levels: tuple[Any, ...] = ()
    complete: bool = False


def read_text(
    cells: Column, wanted: ExpectedColumn, options: Options, notes: dict[str, str]
) -> Column:
    """Adds to `notes`, by flag, the first unclear cell that the flag would settle."""
    codes, written = pd.factorize(cells.fillna("").to_numpy())
    levels, missing = set(wanted.levels), {"", *options.get("missing", ())}
    missing |= _GAPS - levels if wanted.complete and "missing" not in options else set()
    texts = list(written if options.get("text") == "keep" else map(tidy, written))
    for code, (cell, text) in enumerate(zip(written, texts, strict=True)):
        flag = "text" if text != cell else "missing" if text in _GAPS else None
        if flag is None or flag in options:
            continue
        is_known = flag == "text" and cell in levels
        if is_known or not (flag in notes or wanted.complete or text in levels or not text):
            place = f"Row {(codes == code).argmax()} has {cell!r} in {cells.name!r}"
            if is_known:
                raise ValueError(f"{place}, which is known as it is written. {_CURES[flag]}")
            notes[flag] = f"{place}, which was read as the level {text!r}. {_CURES[flag]}"
    column = pd.Series([np.nan if text in missing else text for text in texts])
    # With no cell to go by, pandas would hand an encoder of text a column of floats.
    is_text = wanted.kind == "text" or any(isinstance(level, str) for level in levels)
    column = column.astype(object) if is_text and column.dtype == float else column
    return column.take(codes).set_axis(cells.index)


def near_matches(column: Column, known: tuple[Any, ...]) -> list[str]:
    """A note on levels that are `known` or commoner ones but for their case or a full stop."""
    usual = {key(level).rstrip("."): level for level in known}
    is_text = pd.api.types.infer_dtype(column) == "string"
    new: Any = column.value_counts().index.difference(list(known), sort=False) if is_text else []
    twins = [(level, usual.setdefault(key(level).rstrip("."), level)) for level in new]
    return [
        f"Row {column.isin([level]).idxmax()} has {level!r} in {column.name!r}, which was read as "
        f"a level of its own. Is it meant to be {twin!r}?"
        for level, twin in [pair for pair in twins if pair[0] != pair[1]][:_MOST_NOTES]
    ]
