"""Finds values in a column of numbers that look like special codes, such as -7 or 999."""

import re

import numpy as np

from evocf.arrays import Floats, Ints

# As surveys and credit bureaus write them: 9, 98, 997, 9999, 888, 99.9.
_HIGH_CODE = re.compile(r"9+[6-9]?|7{2,}|8{2,}|9{2,}\.9+")
_LOW_CODE = re.compile(rf"-({_HIGH_CODE.pattern})")
_ANY_LOW_CODE = re.compile(rf"-[1-9]|{_LOW_CODE.pattern}")
_MOST_CODES = 3  # at one end; more of them are rather a scale
_FEWEST_ROWS = 5  # with a code; an outlier may have such digits by chance
_NEIGHBOURS = 5  # the other values next to the codes, which show what is ordinary there
_WIDE_GAP = 3  # times the usual gap between those
_PILE = 5  # times as many rows as the commonest of those
_FEWEST_OTHERS = 3  # distinct values; fewer are levels
_MANY_OTHERS = 20  # among fewer, a common -1 may just be the start of a scale


def suspected_codes(known: Floats) -> list[float]:
    """Values at either end that are written like codes, recur, and stand apart from the rest."""
    values, counts = np.unique(known, return_counts=True)
    n_negative = int(np.count_nonzero(values < 0))
    if _are_negatives_codes(values, counts, n_negative):
        low = n_negative
    else:
        low = _count_at_end(values, counts, _LOW_CODE)
    high = _count_at_end(values[::-1], counts[::-1], _HIGH_CODE)
    return [*values[:low].tolist(), *values[len(values) - high :].tolist()]


def _are_negatives_codes(values: Floats, counts: Ints, n_negative: int) -> bool:
    """A small code such as -1 or -7 shows only where no other value is below 0."""
    if not 0 < n_negative <= _MOST_CODES or not _are_written(values[:n_negative], _ANY_LOW_CODE):
        return False
    return _stand_apart(values, counts, n_negative) or _pile_up(counts, n_negative)


def _count_at_end(values: Floats, counts: Ints, pattern: re.Pattern[str]) -> int:
    """How many of the first `values` are codes."""
    for n_codes in range(_MOST_CODES, 0, -1):
        if _are_written(values[:n_codes], pattern) and _stand_apart(values, counts, n_codes):
            return n_codes
    return 0


def _are_written(values: Floats, pattern: re.Pattern[str]) -> bool:
    return all(pattern.fullmatch(f"{value:.15g}") for value in values)


def _stand_apart(values: Floats, counts: Ints, n_codes: int) -> bool:
    """Whether a wide gap follows the first `n_codes` of the distinct `values`."""
    if len(values) - n_codes < _FEWEST_OTHERS or counts[:n_codes].sum() < _FEWEST_ROWS:
        return False
    gap, *ordinary = abs(np.diff(values[n_codes - 1 : n_codes + _NEIGHBOURS]))
    return bool(gap >= _WIDE_GAP * np.median(ordinary))


def _pile_up(counts: Ints, n_codes: int) -> bool:
    """Whether the first `n_codes` values are far commoner than those that follow."""
    if len(counts) - n_codes < _MANY_OTHERS:
        return False
    return bool(counts[:n_codes].sum() >= _PILE * counts[n_codes : n_codes + _NEIGHBOURS].max())
