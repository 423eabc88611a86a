"""Numbers to a few significant digits."""

from decimal import ROUND_HALF_EVEN, Context
from typing import Any

from evocf import checks

YEARS = range(1900, 2101)  # such a whole number may be a year, which no one rounds
_DIGITS_OF_A_FLOAT = 17


def to_digits(value: float, digits: int, rounding: str = ROUND_HALF_EVEN) -> float:
    return float(Context(digits, rounding).create_decimal(str(value)))


def roughly(value: Any, digits: int, apart_from: Any) -> Any:
    """A number to few digits, or to as many more as keep it on its side of `apart_from`."""
    if not checks.is_number(value) or value in YEARS:
        return value
    if not checks.is_number(apart_from):
        return to_digits(value, digits)
    other = float(apart_from)
    rough = (to_digits(value, count) for count in range(digits, _DIGITS_OF_A_FLOAT))
    return next((x for x in rough if (x - other) * (float(value) - other) > 0), value)
