"""Reads typed text, and keeps each complaint with its field."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from evocf import checks
from evocf.data.dtypes import is_missing
from evocf.options import typed
from evocf.options.keys import Key

T = TypeVar("T")
Fields = dict[str, str]

ON = "on"  # a ticked box


class FieldError(ValueError):
    """`messages` says what is wrong, by the name of the field. Each of the `lifts` mends one."""

    def __init__(self, messages: Fields, lifts: Sequence[dict[str, Any]] = ()) -> None:
        super().__init__(" ".join(messages.values()))
        self.messages, self.lifts = messages, lifts


class FieldReader:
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

    def boxes(self, key: Key, pattern: str = "{}", *, required: bool = False) -> Any:
        """The value in the boxes of `key`, or None. `pattern` makes their fields' full names."""
        names = [pattern.format(box.field) for box in key.boxes]
        if len(names) == 1:
            read = self.required if required else self.optional
            return read(names[0], key.boxes[0].read)
        if any(self[name].strip() for name in names):
            return self._interval(*names)
        if required:
            self.errors[names[0]] = "Give at least one end."
        return None

    def _interval(self, low: str, high: str) -> list[float]:
        """A blank end is open."""
        least, most = self.optional(low, typed.number), self.optional(high, typed.number)
        if least is not None and most is not None and least > most:
            self.errors[high] = f"The upper end is below the lower one, {text_of(least)}."
        return [-math.inf if least is None else least, math.inf if most is None else most]

    def check(self) -> None:
        if self.errors:
            raise FieldError(self.errors)


def box_controls(key: Key) -> list[dict[str, str]]:
    return [{"field": box.field, "words": box.words, "hint": box.hint} for box in key.boxes]


def box_fields(key: Key, value: Any, pattern: str = "{}") -> Fields:
    """What `FieldReader.boxes` reads back as `value`."""
    values = [value] if len(key.boxes) == 1 else value
    return {
        pattern.format(box.field): text_of(each)
        for box, each in zip(key.boxes, values, strict=True)
    }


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
