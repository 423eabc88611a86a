"""Decides what a column of text cells holds, and refuses to guess where it could be two things."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evocf.data.dtypes import Column
from evocf.options import typed
from evocf.options.typed import Mark, tidy


class TextColumn:
    """A column as it was written, indexed by line. Each distinct cell is judged once."""

    def __init__(self, cells: Column, stated: str | None, levels: tuple[Any, ...]) -> None:
        self._cells, self._stated, self._levels = cells, stated, set(levels)
        self._flag = f"--type {cells.name!r}"
        self._codes, written = pd.factorize(cells.fillna("").to_numpy())
        self._texts = list(map(tidy, written))
        self._known = [text for text in self._texts if text not in typed.MISSING]

    @cached_property
    def marks(self) -> list[Mark]:
        """The decimal marks under which the whole column is numbers."""
        return typed.marks_of(self._known)

    @cached_property
    def kind(self) -> str:
        """One of "number", "truth" and "text"."""
        if self._stated not in (None, "category"):
            return self._stated
        if not self._known or self._levels.intersection(self._known):
            return "text"
        if all(map(typed.is_truth, self._known)):
            return "truth"
        if self._stated == "category":
            is_plain = self.marks and not any(map(typed.CODE.fullmatch, self._known))
            return "number" if is_plain else "text"
        if self.marks:
            cure = f"Give {self._flag} text if it is a code, or {self._flag} number."
            self._refuse(typed.CODE.fullmatch, f"with a leading zero. {cure}")
            return "number"
        # The kind of most cells, so that one stray cell cannot turn numbers into categories.
        if self._is_most(typed.WITH_UNIT.fullmatch):
            cure = f"Save it without, or give {self._flag} text."
            self._refuse(typed.WITH_UNIT.fullmatch, f"a number with a unit. {cure}")
        if self._is_most(typed.is_truth):
            return "truth"
        return "number" if self._is_most(typed.is_number) else "text"

    def parsed(self, usual: Mark | None, separator: str) -> Column:
        """Numbers or truth values. `usual` is the decimal mark, where the cells allow both."""
        if self.kind == "truth":
            self._require(typed.is_truth, "true and false")
            values = self._each(lambda text: typed.TRUTH[text.lower()])
        else:
            mark = self._mark(usual, separator)
            values = self._each(lambda text: typed.parse(text, mark))
            values = values.astype(float) if values.dtype == object else values
        return values.take(self._codes).set_axis(self._cells.index)

    def _each(self, parse: Callable[[str], Any]) -> Column:
        return pd.Series([np.nan if t in typed.MISSING else parse(t) for t in self._texts])

    def _mark(self, usual: Mark | None, separator: str) -> Mark:
        if not self.marks:
            self._require(typed.is_number, "numbers")
            mark = usual or ("comma" if separator == ";" else "point")
            self._require(typed.NUMBER[mark].fullmatch, f"numbers with a decimal {mark}")
        if len(self.marks) == 1:
            return self.marks[0]
        if usual:
            return usual
        # 1.234 and 1,234 each have two readings, but a file split by commas has decimal points.
        signs = {","} if separator == "," else {",", "."}
        if ambiguous := next(filter(signs.intersection, self._known), None):
            point, comma = (typed.parse(ambiguous, mark) for mark in self.marks)
            readings = f"{point} with --decimal point and {comma} with --decimal comma"
            self._refuse(signs.intersection, f"which is {readings}. Give one of them.")
        return "point"

    def _is_most(self, test: Callable[[str], Any]) -> bool:
        counts = np.bincount(self._codes) * [text not in typed.MISSING for text in self._texts]
        return bool(2 * counts[[bool(test(text)) for text in self._texts]].sum() >= counts.sum())

    def _require(self, test: Callable[[str], Any], what: str) -> None:
        other = "" if self._stated else f", or give {self._flag} text"
        self._refuse(lambda t: not test(t), f"among {what}. Correct or empty that cell{other}.")

    def _refuse(self, test: Callable[[str], Any], cause: str) -> None:
        """Raise for the topmost cell that passes `test`, if there is one."""
        if cell := next(filter(test, self._known), None):
            line = self._cells.index[self._codes == self._texts.index(cell)][0]
            raise ValueError(f"Line {line} has {cell!r} in {self._cells.name!r}, {cause}")
