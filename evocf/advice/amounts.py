"""Numbers as a letter writes them: to no more digits than a reader has use for."""

from collections.abc import Hashable
from decimal import Decimal
from typing import Any

from evocf.result.text.rounding import YEARS, roughly
from evocf.result.text.sentences import joined
from evocf.result.text.values import amount_text, has_cents, is_money
from evocf.spec.features import Numeric
from evocf.spec.schema import Schema

_CENT = Decimal("0.01")
_DIGITS_OF_A_TYPICAL_VALUE = 2


def typical_amount(median: Any, own: Any) -> Any:
    """It comes from a sample, and in full it is somebody's record."""
    rough = roughly(median, _DIGITS_OF_A_TYPICAL_VALUE, own)
    return int(rough) if isinstance(median, int) else rough


def may_be_rounded(typical: Any, feature: Numeric) -> bool:
    """Whether the feature has finer values than a typical amount of this size shows."""
    if not typical or typical in YEARS or typical in (feature.values or ()):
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
