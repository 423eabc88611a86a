"""What a counterfactual may and may not change."""

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import NoneType
from typing import Any

import pandas as pd

from evocf.question import checks
from evocf.question.named import Named, name_of

Rule = Callable[[pd.DataFrame, "pd.Series[Any]"], Any]

LISTS = ("immutable", "increase_only", "decrease_only")
MAPPINGS = ("bounds", "allowed", "within", "steps", "costs")
_PERCENT = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*%\s*")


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
        Replaces a number's search range; `None` keeps that end. A row outside is moved inside.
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
    exclude_records : bool
        Leave out counterfactuals that equal a row of the data.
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
    exclude_records: bool = False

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
        checks.instance("exclude_records", self.exclude_records, bool, "True or False")
        checks.instance("fill_missing", self.fill_missing, (bool, NoneType), "True or False")
        for kind in ("mutable", "indirect"):
            if both := [name for name in getattr(self, kind) or () if name in self.immutable]:
                raise ValueError(f"{both[0]!r} is both {kind} and immutable.")
        if not all(map(callable, self.rules)):
            raise TypeError("Each of rules must be a function, rule(candidates, row).")
        if both := [name for name in self.increase_only if name in self.decrease_only]:
            raise ValueError(
                f"{both[0]!r} is both increase_only and decrease_only. To hold it, use immutable."
            )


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
