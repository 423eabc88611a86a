"""Argument checks whose errors name the cause and the cure."""

import difflib
import math
from collections.abc import Callable, Iterable
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

EXACT_WHOLES = 2**53  # up to here, a float holds every whole number
_MOST_LISTED = 12  # about a line of a message
_ALIKE = 0.7  # difflib's ratio, which lets one letter in four be wrong


def listing(values: Iterable[Any], write: Callable[[Any], str] = repr) -> str:
    """The first few of `values`, quoted, for an error message."""
    shown = [write(plain(value)) for value in values]
    rest = len(shown) - _MOST_LISTED
    return ", ".join(shown[:_MOST_LISTED]) + (f" and {rest} more" if rest > 0 else "")


def unknown(argument: str, name: Any, what: str, known: Iterable[Any]) -> ValueError:
    """The error for an `argument` that names something other than the `known` ones."""
    options = list(known)
    match = near_match(name, options)
    cure = f"Choose from {listing(options)}." if match is None else f"Did you mean {match!r}?"
    return ValueError(f"{argument} names {plain(name)!r}, which is not {what}. {cure}")


def near_match(name: Any, known: Iterable[Any]) -> Any:
    """The one of `known` that `name` may be a misspelling of, or None."""
    options = {str(option).casefold(): plain(option) for option in known}
    close = difflib.get_close_matches(str(name).casefold(), options, n=1, cutoff=_ALIKE)
    return options[close[0]] if close else None


def plain(value: Any) -> Any:
    """A NumPy scalar as its Python equal; anything else as it is."""
    return value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value


def is_number(value: Any) -> bool:
    return isinstance(value, Real | Decimal) and not isinstance(value, bool)


def number(argument: str, value: Any, *, infinite: bool = False) -> float:
    if not is_number(value):
        raise TypeError(f"{argument} must be a number, not {value!r}.")
    if math.isnan(value) or (math.isinf(value) and not infinite):
        raise ValueError(
            f"{argument} must be a {'' if infinite else 'finite '}number, not {value}."
        )
    return float(value)


def at_least(argument: str, value: Any, least: float) -> float:
    if number(argument, value) < least:
        raise ValueError(f"{argument} must be at least {least:g}, not {value}.")
    return float(value)


def positive(argument: str, value: Any) -> float:
    if number(argument, value) <= 0:
        raise ValueError(f"{argument} must be above 0, not {value}.")
    return float(value)


def whole(argument: str, value: Any, least: int, most: int | None = None) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool):
        raise TypeError(f"{argument} must be a whole number, not {value!r}.")
    if int(value) < least or (most is not None and int(value) > most):
        span = f"at least {least}" if most is None else f"from {least} to {most:,}"
        raise ValueError(f"{argument} must be {span}, not {value}.")
    return int(value)


def text(argument: str, value: Any) -> str:
    instance(argument, value, str, "text")
    if not value.strip():
        raise ValueError(f"{argument} is blank.")
    return str(value)


def sequence(argument: str, values: Any) -> tuple[Any, ...]:
    """`values` as a tuple of plain values; a set in a fixed order, so that runs repeat."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise TypeError(f"{argument} must be a list, not {values!r}.")
    ordered = sorted(values, key=repr) if isinstance(values, set | frozenset) else values
    return tuple(plain(value) for value in ordered)


def exact_numbers(argument: str, values: Any) -> list[float]:
    """`values` as floats, refused if one is a whole number that no float equals."""
    given = sequence(argument, values)
    numbers = [number(argument, value) for value in given]
    if any(isinstance(value, int) and float(value) != value for value in given):
        raise ValueError(f"{argument} has a number past 2**53 that cannot be kept exactly.")
    return numbers


def instance(argument: str, value: Any, kinds: type | tuple[type, ...], example: str) -> None:
    if not isinstance(value, kinds):
        kind = type(value).__name__
        given = f"{'an' if kind[0].lower() in 'aeiou' else 'a'} {kind}"
        given = f"the class {value.__name__} itself" if isinstance(value, type) else given
        raise TypeError(f"{argument} must be {example}, not {given}.")
