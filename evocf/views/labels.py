"""How all views shorten names, round objectives and shares, and choose a scale."""

import numpy as np
from numpy.typing import ArrayLike


def short(text: str, width: int = 28) -> str:
    """`text` cut in the middle, since long names often differ only at their ends."""
    if len(text) <= width:
        return text
    tail = width // 3
    return f"{text[: width - tail - 1]}…{text[-tail:]}"


def number_text(value: float) -> str:
    if abs(value) >= 999.5:
        return f"{value:,.0f}"
    return np.format_float_positional(float(value), 3, fractional=False, trim="-")


def percent(share: float) -> str:
    """A share as a whole percentage. Only none is 0%, and only all is 100%."""
    text = f"{share:.0%}"
    if text == "0%" and share > 0:
        return "<1%"
    return ">99%" if text == "100%" and share < 1 else text


def is_wide(*parts: ArrayLike) -> bool:
    """Whether the values in `parts` call for a log scale."""
    values = np.concatenate([np.asarray(part, float) for part in parts])
    return len(values) > 0 and bool(0 < 10 * values.min() < values.max())
