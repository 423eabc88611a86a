"""Unseen differences in text cells are mostly stray, but a model may have been fitted on them."""

import unicodedata
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evocf.question.model import Model

_ROWS_TRIED = 2000
_UNKNOWN_LEVEL = "(no such level)"


def tidy(text: str) -> str:
    """Without spaces around it, with plain ones within, and with composed accents."""
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ").strip()


def refuse_known_spellings(
    models: Sequence[Any],
    tidied: pd.DataFrame,
    written: pd.DataFrame,
    typed: Callable[[pd.DataFrame], pd.DataFrame],
) -> None:
    """Raise if a model tells cells as `written` both from `tidied` and from unknown text.

    `written` holds the text columns only, and `typed` gives a table the dtypes that models need.
    """
    untidy = written.notna() & (written.astype(object) != tidied[written.columns].astype(object))
    rows = np.flatnonzero(untidy.any(axis=1))[:_ROWS_TRIED]
    if not len(rows):
        return
    others = tidied.drop(columns=written.columns)
    tables = [
        typed(others.join(text)[tidied.columns]).iloc[rows]
        for text in (written, tidied[written.columns], written.mask(untidy, _UNKNOWN_LEVEL))
    ]
    for model in models:
        own, *rivals = (_outputs(model, table) for table in tables)
        if own is not None and not any(own.equals(rival) for rival in rivals):
            name = untidy.iloc[rows[0]].idxmax()
            raise ValueError(
                f"Row {rows[0]} has {written[name].iloc[rows[0]]!r} in {name!r}, which the model "
                "tells from its tidy spelling. Give --text keep if it was fitted on such cells, "
                "or --text tidy."
            )


def _outputs(model: Any, rows: pd.DataFrame) -> Any:
    """None if the model refuses the rows, as many do with a level that they do not know."""
    try:
        with warnings.catch_warnings(action="ignore"):
            adapted = Model(model, list(rows.columns), from_array=False)
            predict = adapted.probabilities if adapted.has_probabilities else adapted.predict
            return pd.DataFrame(predict(rows))
    except Exception:
        return None
