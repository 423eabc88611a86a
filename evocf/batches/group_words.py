"""The values of one column of groups, as a reader would say them."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from evocf.answer.text.words import value_text
from evocf.question import checks
from evocf.question.frames import dtypes

_MISSING = "no value"
_TRUTHS = {"True": "yes", "False": "no"}


def cell_names(cells: Sequence[Any], write: Callable[[Any], str], *, whole: bool) -> list[str]:
    """A name for each of the distinct `cells`. Text that would read as another goes in quotes.

    `write` gives a single value's words. `whole` says that bands hold only whole numbers.
    """
    cells = list(map(checks.plain, cells))
    names = [_name(cell, write, whole) for cell in cells]
    uses = Counter(name.strip().casefold() for name in names)
    return [
        value_text(cell)
        if isinstance(cell, str) and (uses[name.strip().casefold()] > 1 or not name.strip())
        else name
        for cell, name in zip(cells, names, strict=True)
    ]


def _name(cell: Any, write: Callable[[Any], str], whole: bool) -> str:
    if isinstance(cell, pd.Interval):
        return _whole_band(cell, write) if whole else _band(cell, write)
    if dtypes.is_missing(cell):
        return _MISSING
    text = write(cell)
    return _TRUTHS.get(text, text) if isinstance(cell, bool) else text


def _band(band: "pd.Interval[Any]", write: Callable[[Any], str]) -> str:
    """Such as "over 30 up to 60"."""
    low, high = checks.plain(band.left), checks.plain(band.right)
    parts = []
    if low != -math.inf:
        parts.append(f"{'from' if band.closed_left else 'over'} {write(low)}")
    if high != math.inf:
        below = "to under" if parts else "under"
        parts.append(f"{'up to' if band.closed_right else below} {write(high)}")
    return " ".join(parts) or "any value"


def _whole_band(band: "pd.Interval[Any]", write: Callable[[Any], str]) -> str:
    """Such as "31 to 60"."""
    low, high = band.left, band.right
    if math.isfinite(low):
        low = math.ceil(low) if band.closed_left else math.floor(low) + 1
    if math.isfinite(high):
        high = math.floor(high) if band.closed_right else math.ceil(high) - 1
    if math.isinf(low):
        return "any value" if math.isinf(high) else f"{write(high)} or less"
    if math.isinf(high):
        return f"{write(low)} or more"
    return write(low) if low == high else f"{write(low)} to {write(high)}"
