"""Decides what a column of text cells holds, and refuses to guess where it could be two things."""

from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evocf.cli import numerals
from evocf.cli.numerals import Mark
from evocf.cli.tidying import tidy
from evocf.question.dtypes import Column

# What a user may state. A truth value needs no statement, so "truth" is only ever inferred.
TYPES = ("number", "text", "category")


class TextColumn:
    """A column as it was written: its distinct cells, and which of them each line has."""

    def __init__(self, name: Hashable, cells: Column, stated: str | None) -> None:
        cells = cells.cat.remove_unused_categories()
        self.name, self._stated, self._lines = name, stated, cells.index
        self._codes = cells.cat.codes.to_numpy()
        self._written: list[str] = cells.cat.categories.tolist()
        self._texts = list(map(tidy, self._written))
        self._known = [text for text in self._texts if text not in numerals.MISSING]

    @cached_property
    def marks(self) -> list[Mark]:
        """The decimal marks under which the whole column is numbers."""
        return numerals.marks_of(self._known)

    @cached_property
    def kind(self) -> str:
        """One of "number", "truth" and "text"."""
        if self._stated not in (None, "category"):
            return self._stated
        if not self._known:  # with no number beside it, "None" is a level
            return "text"
        if all(text.lower() in numerals.TRUTH for text in self._known):
            return "truth"
        code = self._first(numerals.CODE.fullmatch) if self.marks else None
        if self._stated == "category":
            return "number" if self.marks and code is None else "text"
        if code is not None:
            raise self._error(
                code,
                f"with a leading zero. Give {self._flag('text')} if the model knows it as a "
                f"code, or {self._flag('number')}.",
            )
        return "number" if self.marks else self._mostly()

    def _mostly(self) -> str:
        """The kind of most cells, so that one stray cell cannot turn numbers into categories."""
        if self._is_most(numerals.WITH_UNIT.fullmatch):
            raise self._error(
                self._first(numerals.WITH_UNIT.fullmatch),
                f"a number with a unit. Save it without, or give {self._flag('text')}.",
            )
        if self._is_most(lambda text: text.lower() in numerals.TRUTH):
            return "truth"
        return "number" if self._is_most(numerals.is_number) else "text"

    def _is_most(self, test: Callable[[str], Any]) -> bool:
        counts = np.bincount(self._codes, minlength=len(self._texts))
        counts = counts * [text not in numerals.MISSING for text in self._texts]
        return bool(2 * counts[[bool(test(text)) for text in self._texts]].sum() >= counts.sum())

    def values(self, usual: Mark | None, separator: str, *, keep_text: bool) -> Column:
        """The column in the dtype that pandas gives a clean file.

        `usual` is the decimal mark to take where the column's own cells allow both.
        """
        levels: Column
        if self.kind == "text":
            texts = self._written if keep_text else self._texts
            levels = pd.Series([text or np.nan for text in texts])
        elif self.kind == "truth":
            self._require(lambda text: text.lower() in numerals.TRUTH, "true and false")
            levels = self._parsed(lambda text: numerals.TRUTH[text.lower()])
        else:
            chosen = self._mark(usual, separator)
            levels = self._parsed(lambda text: numerals.parse(text, chosen))
            levels = levels.astype(float) if levels.dtype == object else levels
        return levels.take(self._codes).set_axis(self._lines)

    def _parsed(self, parse: Callable[[str], Any]) -> Column:
        cells = [np.nan if text in numerals.MISSING else parse(text) for text in self._texts]
        return pd.Series(cells)

    def _mark(self, usual: Mark | None, separator: str) -> Mark:
        if not self.marks:
            self._require(numerals.is_number, "numbers")
            mark = usual or ("comma" if separator == ";" else "point")
            self._require(numerals.NUMBER[mark].fullmatch, f"numbers with a decimal {mark}")
        if len(self.marks) == 1:
            return self.marks[0]
        # 1.234 and 1,234 each have two readings, but a file split by commas has decimal points.
        doubted = "," if separator == "," else ",."
        doubt = None if usual else self._first(lambda text: any(sign in text for sign in doubted))
        if doubt is not None:
            point, comma = (numerals.parse(self._text_at(doubt), mark) for mark in self.marks)
            raise self._error(
                doubt,
                f"which is {point} with --decimal point and {comma} with --decimal comma. "
                "Give one of them.",
            )
        return usual or "point"

    def _require(self, test: Callable[[str], Any], what: str) -> None:
        stray = self._first(lambda text: text not in numerals.MISSING and not test(text))
        if stray is not None:
            other = "" if self._stated else f", or give {self._flag('text')}"
            raise self._error(stray, f"among {what}. Correct or empty that cell{other}.")

    def _first(self, test: Callable[[str], Any]) -> int | None:
        """The position of the topmost cell that passes `test`."""
        passed = np.array([bool(test(text)) for text in self._texts])[self._codes]
        return int(passed.argmax()) if passed.any() else None

    def _text_at(self, position: int) -> str:
        return self._texts[int(self._codes[position])]

    def _error(self, position: Any, cause: str) -> ValueError:
        cell = self._text_at(position)
        return ValueError(f"Line {self._lines[position]} has {cell!r} in {self.name!r}, {cause}")

    def _flag(self, kind: str) -> str:
        return f"--type {self.name!r} {kind}"


def proven_marks(columns: Iterable[TextColumn]) -> set[Mark]:
    """The decimal marks of those columns that can be read in only one way."""
    return {c.marks[0] for c in columns if c.kind == "number" and len(c.marks) == 1}
