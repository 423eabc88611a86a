"""How all views shorten names, round objectives and shares, and choose a scale."""

import re
from collections.abc import Sequence
from decimal import Decimal

import numpy as np
from numpy.typing import ArrayLike

_DIGITS, _MOST_DIGITS = 3, 12  # objectives are kept to 12


def short(text: str, width: int = 28) -> str:
    """`text` cut in the middle, since long names often differ only at their ends.

    The cut falls between words, unless that would lose more than half of either part.
    """
    if len(text) <= width:
        return text
    n_tail = width // 3
    n_head, first = width - n_tail - 1, len(text) - n_tail
    breaks = [match.start() for match in re.finditer(r"[\s_]", text)]
    end = max((at for at in breaks if n_head / 2 <= at < n_head), default=n_head - 1)
    start = min((at for at in breaks if first <= at <= first + n_tail / 2), default=first)
    return f"{text[: end + 1]}…{text[start:]}"


def number_text(value: float, digits: int = _DIGITS) -> str:
    """To so many significant digits, but with all of those before the point."""
    if abs(value) >= 10**digits - 0.5:
        return f"{value:,.0f}"
    text = np.format_float_positional(float(value) + 0.0, digits, fractional=False, trim="-")
    return f"{Decimal(text):,f}"


def number_texts(values: Sequence[float]) -> list[str]:
    """With as many digits as it takes for values that differ to read differently."""
    for digits in range(_DIGITS, _MOST_DIGITS + 1):
        texts = [number_text(value, digits) for value in values]
        if len(set(texts)) == len(set(values)):
            break
    return texts


def percent(share: float) -> str:
    """A share as a whole percentage. Only none is 0%, and only all is 100%."""
    text = f"{share:.0%}"
    if text == "0%" and share > 0:
        return "<1%"
    return ">99%" if text == "100%" and share < 1 else text


def has_long_tail(*parts: ArrayLike) -> bool:
    """Whether half of the values would crowd into a tenth of an axis, unless it is a log scale."""
    values = np.concatenate([np.asarray(part, float) for part in parts])
    return len(values) > 0 and bool(values.min() > 0 and 10 * np.median(values) < values.max())
