"""Numbers as a letter writes them: to no more digits than a reader has use for."""

from collections.abc import Hashable
from decimal import ROUND_HALF_EVEN, Context, Decimal
from typing import Any

from evocf.answer.text.wording import joined
from evocf.answer.text.words import amount_text, has_cents, is_money
from evocf.question import checks
from evocf.question.features import Numeric
from evocf.question.schema import Schema

_CENT = Decimal("0.01")
_DIGITS_OF_A_TYPICAL_VALUE, _DIGITS_OF_A_FLOAT = 2, 17
_YEARS = range(1900, 2101)  # such a whole number may be a year, which no one rounds


def to_digits(value: float, digits: int, rounding: str = ROUND_HALF_EVEN) -> float:
    return float(Context(digits, rounding).create_decimal(str(value)))


def roughly(value: Any, digits: int, apart_from: Any) -> Any:
    """A number to few digits, or to as many more as keep it on its side of `apart_from`."""
    if not checks.is_number(value) or value in _YEARS:
        return value
    if not checks.is_number(apart_from):
        return to_digits(value, digits)
    other = float(apart_from)
    rough = (to_digits(value, count) for count in range(digits, _DIGITS_OF_A_FLOAT))
    return next((x for x in rough if (x - other) * (float(value) - other) > 0), value)


def typical_amount(median: Any, own: Any) -> Any:
    """It comes from a sample, and in full it is somebody's record."""
    rough = roughly(median, _DIGITS_OF_A_TYPICAL_VALUE, own)
    return int(rough) if isinstance(median, int) else rough


def may_be_rounded(typical: Any, feature: Numeric) -> bool:
    """Whether the feature has finer values than a typical amount of this size shows."""
    if not typical or typical in _YEARS or typical in (feature.values or ()):
        return False
    whole_digits = Decimal(str(typical)).adjusted() + 1
    return whole_digits + (feature.decimals or 0) > _DIGITS_OF_A_TYPICAL_VALUE


def to_cents(schema: Schema, name: Hashable, value: float, rounding: str) -> float:
    """Any amount but money stays as it is."""
    if not has_cents(schema, name, value):
        return value
    return float(Decimal(str(value)).quantize(_CENT, rounding))


def amounts_text(schema: Schema, name: Hashable, values: list[float], last_word: str) -> str:
    """Such as "36, 48 or 60 months": a unit in words stands once, at the end."""
    *first, last = (amount_text(schema, name, value) for value in values)
    if not is_money(schema, name):
        first = [text.partition(" ")[0] for text in first]
    return joined([*first, last], last_word)
