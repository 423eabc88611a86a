"""Constraints one at a time: in words, and as data."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from evocf.question import checks
from evocf.question.constraints import Constraints, is_held, rule_names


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

    def worded(self, constraints: Constraints, name: str, amount: Callable[[Any], str]) -> str:
        """The clause with `name` for its feature, and each value as `amount` writes it."""
        if self.kind not in _WORDS:
            return self if self.feature is None else name + self.removeprefix(str(self.feature))
        return f"{name} {_WORDS[self.kind](getattr(constraints, self.kind)[self.feature], amount)}"

    def lifted(self, constraints: Constraints) -> Constraints:
        """`constraints` without this one."""
        stated = getattr(constraints, self.kind)
        rest: Any = getattr(Constraints, self.kind, None)  # a single value's default
        if self.kind == "rules":
            rest = [rule for at, rule in enumerate(stated) if at != self._position]
        elif self.kind == "mutable":
            rest = [*stated, self.feature]
        elif self.kind == "fill_missing":
            rest = True
        elif self.kind in _LIST_WORDS:
            rest = [name for name in stated if name != self.feature]
        elif self.kind in _WORDS:
            rest = {name: limit for name, limit in stated.items() if name != self.feature}
        if self.kind == "indirect" and constraints.mutable is not None:
            constraints = replace(constraints, mutable=[*constraints.mutable, self.feature])
        return replace(constraints, **{self.kind: rest})


def clauses(constraints: Constraints, features: Iterable[Hashable] = ()) -> Iterator[Clause]:
    """Every constraint. `mutable` gives one for each of the `features` that it leaves out."""
    for name in features:
        if is_held(name, constraints) and name not in constraints.immutable:
            yield _clause(f"{name} cannot change", "mutable", feature=name)
    for kind, words in _LIST_WORDS.items():
        for name in dict.fromkeys(getattr(constraints, kind)):
            yield _clause(f"{name} {words}", kind, feature=name)
    for kind, describe in _WORDS.items():
        for name, limit in getattr(constraints, kind).items():
            amount = repr if kind == "allowed" else "{:,.10g}".format
            yield _clause(f"{name} {describe(limit, amount)}", kind, feature=name)
    yield from _on_whole_rows(constraints)


def _on_whole_rows(constraints: Constraints) -> Iterator[Clause]:
    if constraints.fill_missing is False:
        yield _clause("missing values stay missing", "fill_missing")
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


def _bounds_in_words(low: float, high: float, amount: Callable[[Any], str]) -> str:
    if math.isinf(low) == math.isinf(high):
        return f"stays between {amount(low)} and {amount(high)}"
    if math.isinf(low):
        return f"stays at {amount(high)} or below"
    return f"stays at {amount(low)} or above"


_LIST_WORDS = {
    "immutable": "cannot change",
    "increase_only": "may only rise",
    "decrease_only": "may only fall",
    "indirect": "cannot be acted on",
}
_WORDS: dict[str, Callable[[Any, Callable[[Any], str]], str]] = {
    "bounds": lambda pair, amount: _bounds_in_words(pair[0], pair[1], amount),
    "allowed": lambda values, amount: f"is one of {checks.listing(values, amount)}",
    "within": lambda x, amount: f"changes by at most {x if isinstance(x, str) else amount(x)}",
    "steps": lambda step, amount: f"changes in steps of {amount(step)}",
}
