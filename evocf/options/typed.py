"""Reads what people type after a flag or into a box. An error says what to type instead."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

from evocf.options import numerals
from evocf.options.spellings import Spellings


def number(text: str, *, infinite: bool = False) -> float:
    """It has a decimal point, and commas or spaces may group thousands. Whole ones stay exact."""
    text = text.strip()
    if numerals.NUMBER["point"].fullmatch(text):
        text = numerals.as_python(text, "point")
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if math.isnan(value) or (math.isinf(value) and not infinite):
        raise ValueError("Type a number, such as 1200 or 0.5.")
    return int(text) if math.isfinite(value) and text.lstrip("+-").isdecimal() else value


def whole(text: str) -> int:
    if (value := number(text)) % 1:
        raise ValueError("Type a whole number.")
    return int(value)


def count(text: str) -> int:
    not_negative(text)
    return whole(text)


def positive(text: str) -> float:
    if (value := number(text)) <= 0:
        raise ValueError("Type a number above 0.")
    return value


def not_negative(text: str) -> float:
    if (value := number(text)) < 0:
        raise ValueError("Type 0 or more.")
    return value


def probability(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (value := number(text)) <= 1:
            return value
    raise ValueError("Type a probability from 0 to 1, such as 0.8.")


def amount_or_share(text: str) -> float | str:
    """A number, or a share such as "20%"."""
    amount = not_negative(text.strip().removesuffix("%"))
    return f"{Decimal(str(abs(amount))):f}%" if "%" in text else amount


def several_numbers(text: str) -> list[float]:
    """Here a space stands between numbers, and so cannot group thousands."""
    words = re.split(r",\s+|[;\s]+", text.strip(" ,;"))
    refuse_lone_comma(words)
    try:
        return [number(word) for word in words]
    except ValueError:
        raise ValueError("Type numbers with spaces between them.") from None


def refuse_lone_comma(words: Sequence[Any]) -> None:
    """Where a list of numbers is expected, "100,200" has two readings."""
    if len(words) == 1 and isinstance(words[0], str) and "," in words[0]:
        raise ValueError(
            f"Is {words[0]} one number or several? Put spaces between several, and no comma."
        )


def literal(value: Any) -> Any:
    """The number or truth value that a text spells, or else `value` itself."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    if numerals.NUMBER["point"].fullmatch(text):
        return number(text, infinite=True)
    return numerals.TRUTH.get(text.lower(), text)


def level(value: Any, known: Sequence[Any]) -> Any:
    """The one of `known` that `value` spells. Failing that, `value` in their type."""
    if any(type(each) is type(value) and each == value for each in known):
        return value
    spelled = Spellings(known).spelling(value)
    if spelled in known or (known and all(isinstance(each, str) for each in known)):
        return spelled
    value = literal(value)
    return next((each for each in known if each == value), value)
