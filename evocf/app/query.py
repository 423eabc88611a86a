"""Reads what is typed into the finder, and tells which rows fit it."""

import operator
import re
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evocf import checks
from evocf.app.page_setup import PageSetup
from evocf.arrays import Bools, Ints
from evocf.options.typed import is_number, number
from evocf.result.tables import cells
from evocf.result.text.values import amount_text, feature_text, value_text
from evocf.spec.features import Derived, Fixed, Numeric, levels_of

_MISSING = value_text(None)
_MOST_TERMS, _LONGEST_QUERY = 10, 500
_SIGNS: dict[str, Callable[[Any, Any], Any]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_COMPARISON = re.compile(rf"(.+?)\s*(!=|<>|==|{'|'.join(_SIGNS)})\s*(.+)")
_BY_NUMBER = re.compile(rf"row\s*(?:==|({'|'.join(_SIGNS)}))?\s*#?(\d[\d, ]*)", re.IGNORECASE)
_ONE_ROW = re.compile(r"(?:row\s*=*\s*#?)?(\d+)", re.IGNORECASE)
# An apostrophe within a word is no quotation mark.
_QUOTED = re.compile(r"""(?<!\w)["'`“‘](?>.+?["'`”’](?!\w))""")  # noqa: RUF001 (phones type these)


class Matches(NamedTuple):
    """The rows that fit, the features that were compared, and the row that was asked for."""

    positions: Ints
    compared: list[Hashable]
    by_number: int | None


class Matcher:
    """A query is terms with commas or "and" between them: `rent, income < 30000`. All must fit.

    A bare term is a row's number, a number in it, or the start of a word in it. `row 29` is only
    that row. Words that no row holds are refused, since they may be meant as something else.
    """

    def __init__(self, setup: PageSetup) -> None:
        self._setup, schema = setup, setup.schema
        self.names = [n for n, each in schema.features.items() if not isinstance(each, Derived)]
        self._spellings = {
            words.casefold(): name
            for name in self.names
            for words in (str(name), feature_text(schema, name))
        }
        self._column = cache(self._distinct)
        # A name or a value may hold "and", so it ends a term only before another comparison.
        names = "|".join(map(re.escape, sorted([*self._spellings, "row"], key=len, reverse=True)))
        compared = rf"(?:{names}|{_QUOTED.pattern})\s*[!<>=]"
        end = rf",(?!\d{{3}}\b)|\s(?:and|&&?)\s+(?={compared})"
        self._term = re.compile(
            rf"\s*(?P<term>(?:{compared})?(?:{_QUOTED.pattern}|(?!{end}).)*+)(?:{end}|$)",
            re.IGNORECASE | re.DOTALL,
        )

    def matches(self, query: str) -> Matches:
        found = self._term.finditer(query[:_LONGEST_QUERY])
        terms = [term for each in found if (term := each["term"].strip())]
        if len(terms) > _MOST_TERMS or len(query) > _LONGEST_QUERY:
            raise ValueError(f"Give at most {_MOST_TERMS} terms, in {_LONGEST_QUERY} characters.")
        fits, compared = np.ones(len(self._setup.rows), bool), []
        for term in terms:
            if (parts := _BY_NUMBER.fullmatch(term)) and "row" not in self._spellings:
                fits &= _SIGNS[parts[1] or "="](np.arange(len(fits)), number(parts[2]))
            elif (parts := _COMPARISON.fullmatch(term)) and not _is_quoted(term):
                compared.append(self._feature(_unquoted(parts[1])))
                fits &= self._fitting(compared[-1], parts[2].replace("==", "="), parts[3])
            else:
                fits &= self._with_word(_unquoted(term))
        return Matches(np.flatnonzero(fits), compared, self._row_named(query.strip()))

    def _row_named(self, query: str) -> int | None:
        parts = _ONE_ROW.fullmatch(query)
        if not parts or ("row" in self._spellings and not query.isdecimal()):
            return None
        return int(parts[1]) if int(parts[1]) < len(self._setup.rows) else None

    def _with_word(self, term: str) -> Bools:
        fits = np.asarray(np.any([self._holding(name, term) for name in self.names], axis=0))
        if not fits.any() and _is_words(term):
            raise ValueError(
                f"No row holds {term!r}. To compare, type a feature, a sign and a value. Put "
                "commas between terms that must all fit."
            )
        return fits

    def _fitting(self, name: Hashable, sign: str, text: str) -> Bools:
        if sign in ("!=", "<>"):
            return ~self._fitting(name, "=", text)
        schema, feature = self._setup.schema, self._setup.schema.features[name]
        levels = {
            spelling.casefold(): place
            for place, level in enumerate(levels_of(feature))
            for spelling in (str(level), amount_text(schema, name, level))
        }
        text = text if text.casefold() in levels else _unquoted(text)
        if sign != "=" and levels and self._column(name)[1].isna().all():
            return self._compared_by_order(name, sign, text, levels)
        if isinstance(feature, Numeric) and _is_words(text):
            raise ValueError(f"{feature_text(schema, name)} is a number, and {text!r} is none.")
        fits = self._compared(name, sign, text)
        if fits.any() or sign != "=" or text.casefold() in levels or not _is_words(text):
            return fits
        if levels:
            raise self._unknown_level(name, text, levels)
        raise ValueError(f"No row has {text!r} as {feature_text(schema, name)}.")

    def _unknown_level(self, name: Hashable, text: str, levels: dict[str, int]) -> ValueError:
        what = f"a value of {feature_text(self._setup.schema, name)}"
        return checks.unknown("The search", text, what, levels)

    def _feature(self, words: str) -> Hashable:
        if words.casefold() not in self._spellings:
            raise checks.unknown("The search", words, "a feature", self._spellings)
        return self._spellings[words.casefold()]

    def _compared(self, name: Hashable, sign: str, text: str) -> Bools:
        codes, values, texts = self._column(name)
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

    def _compared_by_order(
        self, name: Hashable, sign: str, text: str, place_of: dict[str, int]
    ) -> Bools:
        schema, feature = self._setup.schema, self._setup.schema.features[name]
        words, levels = feature_text(schema, name), levels_of(feature)
        if not getattr(feature, "ordered", False):
            raise ValueError(f"{words} has no order. Compare it with = or !=.")
        if text.casefold() not in place_of:
            raise self._unknown_level(name, text, place_of)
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


def _is_quoted(text: str) -> bool:
    return bool(_QUOTED.fullmatch(text))


def _unquoted(text: str) -> str:
    return text[1:-1] if _is_quoted(text) else text


def _is_words(text: str) -> bool:
    return not is_number(text) and text.casefold() != _MISSING
