"""Numbers and truth values as people write them."""

import re
from collections.abc import Collection
from typing import Literal, TypeAlias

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
