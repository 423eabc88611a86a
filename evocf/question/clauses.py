"""Constraints one at a time: in words, and as data."""

import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from typing import Any

from evocf.question import checks
from evocf.question.constraints import LISTS, Constraints, rule_names


class Clause(str):
    """A single constraint. As a string, it is that constraint in words.

    Attributes
    ----------
    kind : str
        The argument of `Constraints` that states it.
    feature
        The feature that it limits, or None.
    """

    kind: str
    feature: Hashable = None
    _position = 0

    def lifted(self, constraints: Constraints) -> Constraints:
        """`constraints` without this one."""
        stated = getattr(constraints, self.kind)
        rest: Any = getattr(Constraints, self.kind, None)  # a single value's default
        if self.kind == "rules":
            rest = [rule for at, rule in enumerate(stated) if at != self._position]
        elif self.kind in LISTS:
            rest = [name for name in stated if name != self.feature]
        elif self.kind in _WORDS:
            rest = {name: limit for name, limit in stated.items() if name != self.feature}
        return replace(constraints, **{self.kind: rest})


def clauses(constraints: Constraints) -> Iterator[Clause]:
    for kind, words in zip(LISTS, ("cannot change", "may only rise", "may only fall"), strict=True):
        for name in dict.fromkeys(getattr(constraints, kind)):
            yield _clause(f"{name} {words}", kind, feature=name)
    for kind, describe in _WORDS.items():
        for name, limit in getattr(constraints, kind).items():
            yield _clause(f"{name} {describe(limit)}", kind, feature=name)
    if constraints.max_changed is not None:
        yield _clause(f"at most {constraints.max_changed} may change at once", "max_changed")
    for position, name in enumerate(rule_names(constraints)):
        yield _clause(f"{name} must hold", "rules", _position=position)
    if constraints.exclude_records:
        yield _clause("no row of the data may be returned", "exclude_records")


def _clause(words: str, kind: str, **details: Any) -> Clause:
    clause = Clause(words)
    vars(clause).update(kind=kind, **details)
    return clause


def _bounds_in_words(low: float, high: float) -> str:
    if math.isinf(low) == math.isinf(high):
        return f"stays between {low:,.10g} and {high:,.10g}"
    return (
        f"stays at {high:,.10g} or below" if math.isinf(low) else f"stays at {low:,.10g} or above"
    )


_WORDS: dict[str, Callable[[Any], str]] = {
    "bounds": lambda pair: _bounds_in_words(*pair),
    "allowed": lambda values: f"is one of {checks.listing(values)}",
    "within": lambda x: f"changes by at most {x if isinstance(x, str) else format(x, ',.10g')}",
    "steps": lambda step: f"changes in steps of {step:,.10g}",
}
