"""Reads what people type: numbers, truth values and names. An error says what to type instead."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any, Literal, TypeAlias

from evocf import checks

Mark: TypeAlias = Literal["point", "comma"]

SIGNS: dict[Mark, str] = {"point": ".", "comma": ","}
TRUTH = {"true": True, "false": False}
# These mean "missing" only among numbers and truth values.
MISSING = frozenset(
    spelling
    for word in ("", "?", "NA", "N/A", "#N/A", "<NA>", "NaN", "None", "Null")
    for spelling in (word, word.lower(), word.upper())
)
CODE = re.compile(r"0\d+")
WITH_UNIT = re.compile(r"[-+−(]?(?:[$€£¥₹]\s?-?\d[\d.,\s]*|\d[\d.,\s]*[%$€£¥₹])\)?")

_SPACERS = " '’\u00a0\u202f"  # noqa: RUF001 (the Swiss group thousands with it)
_GROUPERS: dict[Mark, str] = {"point": "," + _SPACERS, "comma": "." + _SPACERS}


def _pattern(mark: Mark) -> re.Pattern[str]:
    sign, grouper = re.escape(SIGNS[mark]), f"[{_GROUPERS[mark]}]"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{grouper}\d{{3}})+)"
    body = rf"(?:{whole}(?:{sign}\d*)?|{sign}\d+)(?:e[-+]?\d+)?"
    return re.compile(rf"[-+−]?(?:{body}|inf(?:inity)?)", re.ASCII | re.IGNORECASE)


NUMBER = {mark: _pattern(mark) for mark in SIGNS}
_TO_PYTHON = {
    mark: str.maketrans(SIGNS[mark] + "−", ".-", groupers) for mark, groupers in _GROUPERS.items()
}
_LONGEST_WHOLE = 20


def is_truth(text: str) -> bool:
    return text.lower() in TRUTH


def is_number(text: str) -> bool:
    return bool(NUMBER["point"].fullmatch(text) or NUMBER["comma"].fullmatch(text))


def marks_of(texts: Collection[str]) -> list[Mark]:
    """The decimal marks under which every one of `texts` is a number."""
    return [mark for mark, pattern in NUMBER.items() if all(map(pattern.fullmatch, texts))]


def as_python(text: str, mark: Mark) -> str:
    return text.translate(_TO_PYTHON[mark])


def parse(text: str, mark: Mark) -> int | float:
    plain = as_python(text, mark)
    is_whole = len(plain) <= _LONGEST_WHOLE and plain.lstrip("+-").isdigit()
    return int(plain) if is_whole else float(plain)


def number(text: str, *, infinite: bool = False) -> float:
    """It has a decimal point, and commas or spaces may group thousands. Whole ones stay exact."""
    text = text.strip()
    if NUMBER["point"].fullmatch(text):
        text = as_python(text, "point")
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
    if NUMBER["point"].fullmatch(text):
        return number(text, infinite=True)
    return TRUTH.get(text.lower(), text)


def level(value: Any, known: Sequence[Any]) -> Any:
    """The one of `known` that `value` spells. Failing that, `value` in their type."""
    if any(type(each) is type(value) and each == value for each in known):
        return value
    spelled = Spellings(known).spelling(value)
    if spelled in known or (known and all(isinstance(each, str) for each in known)):
        return spelled
    value = literal(value)
    return next((each for each in known if each == value), value)


def tidy(text: str) -> str:
    """Without spaces around it, with plain ones within, and with composed accents."""
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ").strip()


def key(name: Any) -> str:
    """What two spellings of a name share. LightGBM stores "a b" as "a_b"."""
    return "_".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


class Spellings:
    """The known spellings of some columns or levels."""

    def __init__(self, known: Iterable[Any]) -> None:
        self._exact = {str(name): name for name in known}
        self._alike: dict[str, list[Any]] = {}
        for name in self._exact.values():
            self._alike.setdefault(key(name), []).append(name)

    def spelling(self, name: Any) -> Any:
        """The known name that `name` stands for, or else `name` itself."""
        if str(name) in self._exact:
            return self._exact[str(name)]
        alike = self._alike.get(key(name), [name])
        if len(alike) > 1:
            raise ValueError(f"{name!r} could be any of {checks.listing(alike)}. Spell it exactly.")
        return alike[0]

    def find(self, argument: str, name: Any, what: str = "a column") -> Any:
        """The known name that `name` stands for. It is an error if there is none."""
        if str(found := self.spelling(name)) not in self._exact:
            raise checks.unknown(argument, name, what, self._exact.values())
        return found

    def rekey(self, entries: Mapping[Any, Any]) -> dict[Any, Any]:
        return dict(zip(self.respell(entries), entries.values(), strict=True))

    def respell(self, columns: Iterable[Any]) -> list[Any]:
        """A table's `columns` as they are known. One that is spelled exactly keeps its name."""
        columns = list(columns)
        taken = set(map(str, columns)) & set(self._exact)
        free = Spellings(name for text, name in self._exact.items() if text not in taken)
        return [(self if str(name) in taken else free).spelling(name) for name in columns]
