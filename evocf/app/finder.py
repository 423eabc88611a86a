"""Finds rows by their values, and gives them a page at a time."""

import operator
import re
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from evocf import checks
from evocf.app.decision import decide
from evocf.app.form.target import layout_for, sifting
from evocf.app.page_setup import PageSetup
from evocf.arrays import Bools, Ints
from evocf.data.tables import table_cells
from evocf.models.calls import Task, together
from evocf.options.typed import number
from evocf.problem.effects import EquationDecoder
from evocf.result.tables import cells
from evocf.result.text.values import amount_text, feature_text, present_text, value_text
from evocf.spec.constraints import Constraints
from evocf.spec.features import Derived, Fixed, Numeric, levels_of
from evocf.spec.target import Target

PAGE_SIZE = 10
_MISSING = value_text(None)
_ROWS_AT_ONCE = 1000  # to ask the model about; smaller data is counted in full
_MOST_COLUMNS, _MOST_TERMS, _LONGEST_QUERY = 8, 10, 500
_SIGNS: dict[str, Callable[[Any, Any], Any]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_COMPARISON = re.compile(rf"(.+?)\s*(!=|{'|'.join(_SIGNS)})\s*(.+)")
_BY_NUMBER = re.compile(rf"row\s*({'|'.join(_SIGNS)})?\s*#?(\d[\d, ]*)", re.IGNORECASE)


class Finder:
    """A query is terms with commas between them: `rent, income < 30000`. All must fit.

    A bare term is a row's number, a number in it, or the start of a word in it. `row 29` is only
    that row.
    """

    def __init__(self, setup: PageSetup) -> None:
        self._setup, schema = setup, setup.schema
        names = [name for name, each in schema.features.items() if not isinstance(each, Derived)]
        # Names and dates are fixed, and tell rows apart best.
        self._names = sorted(names, key=lambda name: not isinstance(schema.features[name], Fixed))
        self._spellings = {
            words.casefold(): name
            for name in names
            for words in (str(name), feature_text(schema, name))
        }
        self._column = cache(self._distinct)

    def page(
        self, query: str, start: int, target: Target, reaches: bool | None
    ) -> Task[dict[str, Any]]:
        """With `reaches`, only the rows that reach the target, or only those that miss it."""
        setup, (positions, named), is_counted = self._setup, self._matches(query), True
        if (reaches := sifting(target, reaches)) is not None:
            wanted = start + PAGE_SIZE + 1  # one more tells that there is a next page
            positions, is_counted = yield from self._sifted(positions, target, reaches, wanted)
        shown = positions[start : start + PAGE_SIZE].tolist()
        names = list(dict.fromkeys([*named, *self._names]))[:_MOST_COLUMNS]
        decisions = yield from together(self._decide(position, target) for position in shown)
        return {
            "count": len(positions),
            "isCounted": is_counted,
            **layout_for(target),
            "pageSize": PAGE_SIZE,
            "columns": [feature_text(setup.schema, name) for name in names],
            "rows": [
                {
                    "position": position,
                    "cells": [self._text(name, position) for name in names],
                    "decision": None if isinstance(decision, Exception) else decision,
                }
                for position, decision in zip(shown, decisions, strict=True)
            ],
        }

    def _sifted(
        self, positions: Ints, target: Target, reaches: bool, wanted: int
    ) -> Task[tuple[Ints, bool]]:
        """At least `wanted` of the rows that are decided so, and whether those are all."""
        found = positions[:0]
        for start in range(0, len(positions), _ROWS_AT_ONCE):
            if len(found) >= wanted:
                return found, False
            block = positions[start : start + _ROWS_AT_ONCE]
            verdicts = yield from self._verdicts(block, target)
            errors = [verdict for verdict in verdicts if isinstance(verdict, Exception)]
            if len(errors) == min(len(positions), _ROWS_AT_ONCE):  # the model is at fault
                raise errors[-1]
            found = np.append(found, block[[verdict is reaches for verdict in verdicts]])
        return found, True

    def _verdicts(self, positions: Ints, target: Target) -> Task[list[bool | Exception]]:
        """A model's error does not say which row caused it, so the rows are halved to find it."""
        settings, rows = self._setup.settings, self._setup.rows.iloc[positions]
        try:
            decoder = EquationDecoder(settings.layout, table_cells(rows, settings.schema))
            frame = decoder.around(np.arange(len(rows))).decode(decoder.origins)
            judge = settings.judge(target)
            if judge.needs_own:
                yield from judge.read_own(frame[:1])
            return list(map(bool, (yield from judge.accepts(frame))))
        except Exception as error:
            if len(positions) == 1:
                return [error]
        first, second = np.array_split(positions, 2)
        verdicts = yield from self._verdicts(first, target)
        return verdicts + (yield from self._verdicts(second, target))

    def _decide(self, position: int, target: Target) -> Task[dict[str, Any]]:
        row = self._setup.rows.iloc[[position]]
        return (yield from decide(self._setup.question(row, target, Constraints())))

    def _text(self, name: Hashable, position: int) -> str:
        schema, row = self._setup.schema, self._setup.rows.iloc[[position]]
        return present_text(schema, name, cells(name, schema.features[name], row)[0])

    def _matches(self, query: str) -> tuple[Ints, list[Hashable]]:
        """The positions, with the row of that number first, and the features that were named."""
        terms = [term.strip() for term in re.split(r",(?!\d{3}\b)", query) if term.strip()]
        if len(terms) > _MOST_TERMS or len(query) > _LONGEST_QUERY:
            raise ValueError(f"Give at most {_MOST_TERMS} terms, in {_LONGEST_QUERY} characters.")
        fits, named = np.ones(len(self._setup.rows), bool), []
        for term in terms:
            if (parts := _BY_NUMBER.fullmatch(term)) and "row" not in self._spellings:
                fits &= _SIGNS[parts[1] or "="](np.arange(len(fits)), number(parts[2]))
            elif parts := _COMPARISON.fullmatch(term):
                named.append(self._feature(parts[1]))
                fits &= self._compared(named[-1], parts[2], parts[3])
            else:
                fits &= np.any([self._holding(name, term) for name in self._names], axis=0)
        positions = np.flatnonzero(fits)
        if (whole := query.strip()).isdecimal() and int(whole) < len(fits):
            positions = np.append(int(whole), positions[positions != int(whole)])
        return positions, named

    def _feature(self, words: str) -> Hashable:
        if words.casefold() not in self._spellings:
            raise checks.unknown("The search", words, "a feature", self._spellings)
        return self._spellings[words.casefold()]

    def _compared(self, name: Hashable, sign: str, text: str) -> Bools:
        if sign == "!=":
            return ~self._compared(name, "=", text)
        codes, values, texts = self._column(name)
        if sign != "=" and values.isna().all() and levels_of(self._setup.schema.features[name]):
            return self._compared_by_order(name, sign, text)
        if not texts and (sign, text.casefold()) == ("=", _MISSING):
            return np.asarray(values.isna())[codes]
        if sign != "=" and (special := getattr(self._setup.schema.features[name], "special", ())):
            values = values.mask(values.isin(special))  # a code is not more or less than anything
        if not texts or (values.notna().any() and sign != "="):
            return np.asarray(_SIGNS[sign](values, number(text)))[codes]
        # ISO dates compare rightly as text.
        fits = [_SIGNS[sign](each, text.casefold()) for each in texts]
        with suppress(ValueError):
            fits.append(_SIGNS[sign](values, number(text)))
        return np.asarray(np.any(fits, axis=0)[codes])

    def _compared_by_order(self, name: Hashable, sign: str, text: str) -> Bools:
        schema, feature = self._setup.schema, self._setup.schema.features[name]
        words, levels = feature_text(schema, name), levels_of(feature)
        if not getattr(feature, "ordered", False):
            raise ValueError(f"{words} has no order. Compare it with = or !=.")
        place_of = {
            spelling.casefold(): place
            for place, level in enumerate(levels)
            for spelling in (str(level), amount_text(schema, name, level))
        }
        if text.casefold() not in place_of:
            raise checks.unknown("The search", text, f"a value of {words}", place_of)
        fitting = [
            level
            for place, level in enumerate(levels)
            if _SIGNS[sign](place, place_of[text.casefold()])
        ]
        return pd.Series(cells(name, feature, self._setup.rows)).isin(fitting).to_numpy()

    def _holding(self, name: Hashable, term: str) -> Bools:
        codes, values, texts = self._column(name)
        fits = values.isna().to_numpy() & (not texts and term.casefold() == _MISSING)
        # "rent" must not find "parents". Scripts that leave no gap between words match anywhere.
        start = "(?<![a-z])" * (term[0].isascii() and term[0].isalpha())
        word = re.compile(start + re.escape(term.casefold()))
        for each in texts:
            fits |= np.array([bool(word.search(text)) for text in each], bool)
        with suppress(ValueError):
            fits |= (values == number(term)).to_numpy()
        return fits[codes]

    def _distinct(self, name: Hashable) -> tuple[Ints, "pd.Series[float]", "list[pd.Series[str]]"]:
        """Each row's place among the distinct values; those as numbers; and their spellings."""
        schema, feature, rows = (
            self._setup.schema,
            self._setup.schema.features[name],
            self._setup.rows,
        )
        if isinstance(feature, Numeric) and rows[name].dtype in (np.int64, np.float64):
            return np.arange(len(rows)), rows[name].astype(float), []
        column = pd.Series(cells(name, feature, rows), dtype=object)
        column = column.map(str) if isinstance(feature, Fixed) else column  # it may hold lists
        codes, seen = pd.factorize(column, use_na_sentinel=False)
        values = pd.Series(
            pd.to_numeric(pd.Series(seen, dtype=object), errors="coerce"), dtype=float
        )
        if isinstance(feature, Numeric):
            return codes, values, []
        spellings = [map(str, seen), (amount_text(schema, name, value) for value in seen)]
        return codes, values, [pd.Series([text.casefold() for text in each]) for each in spellings]
