"""How all views shorten names, round objectives and choose a scale."""

from evocf.arrays import Floats


def short(text: str, width: int = 28) -> str:
    """`text` cut in the middle, since long names often differ only at their ends."""
    if len(text) <= width:
        return text
    tail = width // 3
    return f"{text[: width - tail - 1]}…{text[-tail:]}"


def number_text(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"


def is_wide(values: Floats) -> bool:
    """Whether `values` call for a log scale."""
    return len(values) > 0 and bool(0 < 10 * values.min() < values.max())
