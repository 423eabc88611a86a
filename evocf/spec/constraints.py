"""What a counterfactual may and may not change: as a whole, and one clause at a time."""

import math
import re
from collections.abc import (
    Callable,
    Collection,
    Container,
    Hashable,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from dataclasses import dataclass, field, replace
from types import NoneType
from typing import Any

import pandas as pd

from evocf import checks
from evocf.legacy import WITHOUT_RELATIONS
from evocf.spec.features import (
    Derived,
    Feature,
    Fixed,
    Numeric,
    OneHot,
    has_number_levels,
    levels_of,
)
from evocf.spec.schema import Named, Schema, feature_named, name_of

Rule = Callable[[pd.DataFrame, "pd.Series[Any]"], Any]

LISTS = ("immutable", "increase_only", "decrease_only")
MAPPINGS = ("bounds", "allowed", "within", "steps", "costs")
_PERCENT = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*%\s*")
BY_VALUE = ("bounds", "within", "steps")


@dataclass(frozen=True, kw_only=True)
class Constraints:
    """Limits that hold in every returned row, near misses included.

    Parameters
    ----------
    immutable, increase_only, decrease_only : list of feature names
        A direction needs a number, a bool or an ordered category.
    mutable : list of feature names, optional
        The only features that may change.
    indirect : list of feature names
        With `Causes`: these cannot be acted on, but follow their parents, even where `mutable`
        leaves them out. `steps`, `costs` and `max_changed` apply to actions alone, and the other
        constraints to effects too.
    bounds : {name: (low, high)}
        Replaces the range of a number, derived or not; `None` keeps that end. A row outside is
        moved inside.
    allowed : {name: values}
        The only levels or numbers that a result may hold.
    within : {name: amount}
        The largest change: `500`, or `"20%"` of the row's own value.
    steps : {name: step}
        A number changes by multiples of `step`, counted from the row's own value.
    max_changed : int
        The most features that may change at once.
    costs : {name: factor or {level: factor}}
        Multiplies a feature's term in the distance, or that of a change to a level. The default
        is 1. A cost forbids nothing.
    fill_missing : bool, optional
        Whether a missing value may be filled where no other constraint demands it. The default
        is yes for `explain`, and no for advice.
    rules : list of callables
        Each is `rule(candidates, row)`, from a DataFrame and the original row as a Series to
        one bool per candidate. The search predicts no candidate that breaks one.
    relations : bool or list of labels
        Whether rows keep `Explainer.relations`, or the labels of those to keep. If no valid row
        keeps them, those that break the fewest are returned, and the answer says so.
    exclude_records : bool, optional
        By default, a row gains nothing by lying very near a record of the data, and equals one
        only if its needed changes make it so. True leaves out every record. With False, the
        front leads all the way to the nearest records, and may show whole ones.
    """

    immutable: Collection[Any] = ()
    mutable: Collection[Any] | None = None
    indirect: Collection[Any] = ()
    increase_only: Collection[Any] = ()
    decrease_only: Collection[Any] = ()
    bounds: Mapping[Any, tuple[float | None, float | None]] = field(default_factory=dict)
    allowed: Mapping[Any, Collection[Any]] = field(default_factory=dict)
    within: Mapping[Any, float | str] = field(default_factory=dict)
    steps: Mapping[Any, float] = field(default_factory=dict)
    max_changed: int | None = None
    costs: Mapping[Any, float | Mapping[Any, float]] = field(default_factory=dict)
    fill_missing: bool | None = None
    rules: Sequence[Rule] = ()
    relations: bool | Collection[int] = True
    exclude_records: bool | None = None

    def __post_init__(self) -> None:
        lists = [*LISTS, "indirect", "rules"]
        if self.mutable is not None:  # None leaves every feature free, and an empty list none
            lists.append("mutable")
        for kind in lists:
            given = getattr(self, kind)
            given = [given] if isinstance(given, str) or callable(given) else given
            object.__setattr__(self, kind, () if given is None else checks.sequence(kind, given))
        readers = (_bounds, _allowed, _within, checks.positive, _cost)
        for kind, read in zip(MAPPINGS, readers, strict=True):
            given = {} if getattr(self, kind) is None else getattr(self, kind)
            checks.instance(kind, given, Mapping, "a dict with feature names as keys")
            checked = {name: read(f"{kind}[{name!r}]", value) for name, value in given.items()}
            object.__setattr__(self, kind, checked)
        if self.max_changed is not None:
            object.__setattr__(
                self, "max_changed", checks.whole("max_changed", self.max_changed, 0)
            )
        object.__setattr__(self, "relations", _relations(self.relations))
        for kind in ("exclude_records", "fill_missing"):
            checks.instance(kind, getattr(self, kind), (bool, NoneType), "True or False")
        for kind in ("mutable", "indirect"):
            if both := [name for name in getattr(self, kind) or () if name in self.immutable]:
                raise ValueError(f"{both[0]!r} is both {kind} and immutable.")
        if not all(map(callable, self.rules)):
            raise TypeError("Each of rules must be a function, rule(candidates, row).")
        if both := [name for name in self.increase_only if name in self.decrease_only]:
            raise ValueError(
                f"{both[0]!r} is both increase_only and decrease_only. To hold it, use immutable."
            )

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(WITHOUT_RELATIONS | state)


def _relations(given: Any) -> bool | tuple[int, ...]:
    if isinstance(given, bool):
        return given
    if isinstance(given, str | pd.DataFrame) or not isinstance(given, Collection):
        raise TypeError(
            "relations must be True, False or labels from the index of Explainer.relations, not "
            f"a {type(given).__name__}."
        )
    return tuple(sorted({checks.whole("A label in relations", label, 0) for label in given}))


def _bounds(argument: str, pair: Any) -> tuple[float, float]:
    if isinstance(pair, str) or not isinstance(pair, Collection) or len(pair) != 2:
        raise ValueError(f"{argument} must be (low, high), not {pair!r}.")
    low, high = (
        open_end if end is None else checks.number(argument, end, infinite=True)
        for end, open_end in zip(pair, (-math.inf, math.inf), strict=True)
    )
    # Above 2⁵³, a float may lie just outside the whole number that it stands for.
    least, most = (checks.plain(end) for end in pair)
    low = math.nextafter(low, math.inf) if isinstance(least, int) and low < least else low
    high = math.nextafter(high, -math.inf) if isinstance(most, int) and high > most else high
    if low > high or low == math.inf or high == -math.inf:
        raise ValueError(f"{argument} is empty: no number lies between {low:g} and {high:g}.")
    return low, high


def _allowed(argument: str, values: Any) -> tuple[Any, ...]:
    if not (allowed := checks.sequence(argument, values)):
        raise ValueError(f"{argument} is empty. To hold a feature, use immutable.")
    return allowed


def _within(argument: str, amount: Any) -> float | str:
    if not isinstance(amount, str):
        return checks.at_least(argument, amount, 0)
    if not _PERCENT.fullmatch(amount):
        raise ValueError(f"{argument} must be a number or a share such as '20%', not {amount!r}.")
    return "".join(amount.split())


def _cost(argument: str, cost: Any) -> float | dict[Any, float]:
    if not isinstance(cost, Mapping):
        return checks.positive(argument, cost)
    return {
        checks.plain(level): checks.positive(f"{argument}[{level!r}]", factor)
        for level, factor in cost.items()
    }


def is_held(name: Any, limits: Constraints) -> bool:
    left_out = limits.mutable is not None and name not in (*limits.mutable, *limits.indirect)
    return name in limits.immutable or left_out


def rule_names(constraints: Constraints) -> list[str]:
    return [name_of(rule, f"rule {n}") for n, rule in enumerate(constraints.rules, start=1)]


def without_code(constraints: Constraints) -> Constraints:
    return replace(constraints, rules=[Named(name) for name in rule_names(constraints)])


def check_names(constraints: Constraints, schema: Schema, effects: Container[Any] = ()) -> None:
    """Refuse constraints that name no feature, or one that they cannot apply to."""
    for kind in (*LISTS, *MAPPINGS, "mutable", "indirect"):
        for name in getattr(constraints, kind) or ():
            if misuse := _misuse(kind, feature_named(kind, name, schema)):
                raise ValueError(f"{kind} names {name!r}, which {misuse}")
    if uncaused := [name for name in constraints.indirect if name not in effects]:
        raise ValueError(
            f"indirect names {uncaused[0]!r}, which has no causes. Give it parents in Causes, or "
            "make it immutable."
        )
    for name, cost in constraints.costs.items():
        levels = levels_of(schema.features[name])
        for level in cost if isinstance(cost, Mapping) else ():
            if not levels:
                raise ValueError(f"costs[{name!r}] must be one factor: a number has no levels.")
            if level not in levels:
                raise checks.unknown(f"costs[{name!r}]", level, "one of its levels", levels)


def _misuse(kind: str, feature: Feature) -> str:
    if isinstance(feature, Derived):
        return "" if kind == "bounds" else "is derived. Limit it with bounds or a rule."
    if isinstance(feature, Numeric) or kind == "immutable":
        return ""
    if isinstance(feature, Fixed):
        return f"never changes ({feature.reason}). Declare it in features= to let it."
    if kind in BY_VALUE and not has_number_levels(feature):
        return "is a category. Limit it with allowed."
    if kind in LISTS and not feature.ordered:
        if isinstance(feature, OneHot):
            return "has no order. List its columns from low to high, and declare it ordered."
        return "has no order. Declare it as Categorical(levels, ordered=True)."
    return ""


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
