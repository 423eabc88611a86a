"""Features, values and targets in the words that the user declared. All are safe to print."""

import math
import re
import unicodedata
from collections.abc import Hashable
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np

from evocf import checks
from evocf.data import dtypes
from evocf.files.text import printable
from evocf.spec.constraints import Clause, Constraints
from evocf.spec.features import Derived, Numeric, is_special, words_of
from evocf.spec.schema import Schema
from evocf.spec.target import Target, outcome_words, stated_words

_SHORT_DIGITS = 6
_LEAST_WITHOUT_EXPONENT = 1e-7  # nobody could count more zeros
_EXACT_DIGITS = 15  # all that a float is sure to hold
_LEAST_IN_CENTS = 10  # a smaller amount may be a price, such as €1.459 a litre
# The word that a unit counts: "credit checks", "hours a week", but nothing in "kg of apples".
_NOUN = re.compile(r"((?:(?!(?:a|in|of|per) )[a-z]+ )*?)([a-z]{2,}s)\b")
# Regular plurals, and what takes their place. Not "ms", "series" or "Celsius".
_SINGULARS = (
    (r"(?:(?<=calor)|(?<=cook)|(?<=mov))ies$", "ie"),
    (r"(?<=[a-z][^aeiou])(?<!^ser)(?<!^spec)ies$", "y"),
    (r"(?:(?<=[cs]h|ss)|(?<=x))es$", ""),
    (r"(?<=[a-z]{2}[^aeiosu])s$|(?<=[a-z][^i]e)s$", ""),
)


def value_text(value: Any) -> str:
    """A cell in full: a rounded one might not reach the target."""
    if dtypes.is_missing(value):
        return "missing"
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    if checks.is_number(value) and abs(value) >= 10_000:  # so that a year keeps its look
        return f"{value:,}"
    if isinstance(value, float) and abs(value) >= _LEAST_WITHOUT_EXPONENT:
        return np.format_float_positional(value)
    return printable(repr(value) if isinstance(value, str) else value)


def feature_text(schema: Schema, name: Hashable) -> str:
    """The feature's label, or else its name."""
    return printable(schema.features[name].label or name)


def amount_text(schema: Schema, name: Hashable, value: Any, *, quoted: bool = False) -> str:
    """A level by its name, or a number with its unit: "€1,200", "4.5%", "24 months".

    `quoted` puts text that has no name of its own in quotes, to set it off in a sentence.
    """
    feature, value = schema.features[name], checks.plain(value)
    names, unit = getattr(feature, "names", None), getattr(feature, "unit", None)
    if dtypes.is_missing(value):
        return value_text(value)
    if names and value in names:
        return printable(names[value])
    if unit and checks.is_number(value):
        return printable(_with_unit(value, unit))
    return printable(value) if isinstance(value, str) and not quoted else value_text(value)


def shortened(value: Any, aim: Any = None) -> Any:
    """A computed ratio is cut short, unless it would then read as `aim`. Cents are kept."""
    if not isinstance(value, float) or not math.isfinite(value):
        return value
    short = round(value, max(2, _SHORT_DIGITS - 1 - Decimal(value).adjusted()))
    return value if checks.is_number(aim) and (short - aim) * (value - aim) <= 0 else short


def present_text(
    schema: Schema, name: Hashable, value: Any, aim: Any = None, *, quoted: bool = False
) -> str:
    """As `amount_text`, for a value of the row itself. Nobody has to meet that to the digit."""
    if is_special(schema.features[name], value):  # no amount, so it has no unit
        return f"the code {value_text(checks.plain(value))}"
    if isinstance(schema.features[name], Numeric | Derived):
        value = checks.plain(value)
        in_cents = isinstance(value, float) and has_cents(schema, name, value)
        if in_cents and not (checks.is_number(aim) and abs(value - aim) < 0.01):
            value = round(value, 2)
        value = shortened(value, aim)
    return amount_text(schema, name, value, quoted=quoted)


def is_money(schema: Schema, name: Hashable) -> bool:
    unit = getattr(schema.features[name], "unit", None)
    return unit is not None and _is_currency(unit)


def has_cents(schema: Schema, name: Hashable, value: float) -> bool:
    """Whether nobody would write this amount to more than two decimals."""
    return is_money(schema, name) and _LEAST_IN_CENTS <= abs(value) < 10**_EXACT_DIGITS


def _is_currency(unit: str) -> bool:
    return unicodedata.category(unit[-1]) == "Sc"  # which also finds the currency in "US$"


def difference_text(schema: Schema, name: Hashable, size: float) -> str:
    """The size of a change, for which "5%" would read as a share of the value."""
    unit = getattr(schema.features[name], "unit", None)
    unit = f"percentage point{'s' * (size != 1)}" if unit == "%" else unit
    return printable(_with_unit(size, unit)) if unit else f"{size:,.{_EXACT_DIGITS}g}"


def _with_unit(number: Any, unit: str) -> str:
    digits = value_text(abs(number))
    sign, (whole, point, decimals) = "-" * (number < 0), digits.partition(".")
    if not _is_currency(unit):
        unit = _singular(unit) if abs(number) == 1 else unit
        return f"{sign}{digits}{'' if unit == '%' else ' '}{unit}"
    if whole.isdigit():
        whole = f"{int(whole):,}"
    return f"{sign}{unit}{whole}{point}{decimals.ljust(2, '0') if point else ''}"


def _singular(unit: str) -> str:
    if noun := _NOUN.match(unit):
        for plural, ending in _SINGULARS:
            if re.search(plural, noun[2]):
                return noun[1] + re.sub(plural, ending, noun[2]) + unit[noun.end() :]
    return unit


def target_text(target: Target) -> str:
    """The outcome's name, or else the target itself."""
    return printable(outcome_words(target, shortened))


def stated_text(target: Target) -> str:
    """The target itself, whatever its outcome is called."""
    return printable(stated_words(target, shortened))


def clause_text(schema: Schema, constraints: Constraints, clause: str) -> str:
    if not isinstance(clause, Clause) or clause.feature is None:
        return printable(clause)
    if not words_of(schema.features[name := clause.feature]):
        return printable(clause)
    is_difference = clause.kind in ("within", "steps")
    write = difference_text if is_difference else partial(amount_text, quoted=True)
    return clause.worded(constraints, feature_text(schema, name), partial(write, schema, name))
