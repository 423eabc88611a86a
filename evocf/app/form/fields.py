"""Reads typed text, and keeps each complaint with its field."""

import math
import re
from collections.abc import Callable
from typing import Any, TypeVar

from evocf.question import checks
from evocf.question.frames.dtypes import is_missing

T = TypeVar("T")
Fields = dict[str, str]

ON = "on"  # a ticked box
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_WHOLE = re.compile(r"[-+]?\d{1,20}")


class FieldError(ValueError):
    """`messages` says what is wrong, by the name of the field."""

    def __init__(self, messages: Fields) -> None:
        super().__init__(" ".join(messages.values()))
        self.messages = messages


class Form:
    """A field that is left out is blank. Reading goes on past a bad one, so that all are marked."""

    def __init__(self, fields: Fields) -> None:
        self._fields = fields
        self.errors: Fields = {}

    def __getitem__(self, name: str) -> str:
        return self._fields.get(name, "")

    def required(self, name: str, parse: Callable[[str], T]) -> T | None:
        """None if `parse` refuses the text."""
        try:
            return parse(self[name])
        except (ValueError, TypeError, OverflowError) as error:
            self.errors[name] = str(error)
            return None

    def optional(self, name: str, parse: Callable[[str], T]) -> T | None:
        """None also for a blank."""
        return self.required(name, parse) if self[name].strip() else None

    def interval(self, low: str, high: str) -> tuple[float, float]:
        """A blank end is open."""
        least, most = self.optional(low, number), self.optional(high, number)
        if least is not None and most is not None and least > most:
            self.errors[high] = f"The upper end is below the lower one, {text_of(least)}."
        return -math.inf if least is None else least, math.inf if most is None else most

    def check(self) -> None:
        if self.errors:
            raise FieldError(self.errors)


def number(text: str) -> float:
    """Whole numbers stay exact. A comma can only group thousands, as the page writes them."""
    text = text.strip().replace("−", "-")
    text = text.replace(",", "") if _GROUPED.fullmatch(text) else text
    try:
        value = int(text) if _WHOLE.fullmatch(text) else float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError("Type a number, such as 1200 or 0.5.")
    return value


def positive(text: str) -> float:
    if (value := number(text)) <= 0:
        raise ValueError("Type a number above 0.")
    return value


def not_negative(text: str) -> float:
    if (value := number(text)) < 0:
        raise ValueError("Type 0 or more.")
    return value


def count(text: str) -> int:
    if (value := not_negative(text)) % 1:
        raise ValueError("Type a whole number.")
    return int(value)


def one_of(choices: Any) -> Callable[[str], Any]:
    """The reader of the values that `choices` holds."""
    by_text = {text_of(choice): choice for choice in choices}

    def read(text: str) -> Any:
        if text not in by_text:
            raise checks.unknown("This field", text, "one of the choices", by_text)
        return by_text[text]

    return read


def text_of(value: Any) -> str:
    """What a field holds for `value`: a blank for one that is missing, or for an open end."""
    value = checks.plain(value)
    if is_missing(value) or (isinstance(value, float) and math.isinf(value)):
        return ""
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < checks.EXACT_WHOLES
    return str(int(value) if is_whole else value)
