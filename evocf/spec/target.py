"""The outcome that a counterfactual must reach."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import pandas as pd

from evocf import checks


def _class(name: Any) -> Any:
    if not pd.api.types.is_scalar(name) or pd.isna(name):
        raise ValueError(f"A label must be a single class, not {name!r}.")
    return checks.plain(name)


def _classes(given: Any) -> Any:
    """A single class, or a tuple of several different ones."""
    if not pd.api.types.is_list_like(given) or isinstance(given, Mapping):
        return _class(given)
    listed = sorted(given, key=repr) if isinstance(given, Set) else given
    names = tuple(dict.fromkeys(map(_class, listed)))
    if not names:
        raise ValueError("Target.label needs at least one class, and the list is empty.")
    return names[0] if len(names) == 1 else names


def _end(side: str, value: Any) -> float:
    if value is None:
        raise TypeError("For an open end of the target, give -math.inf or math.inf, not None.")
    return checks.number(f"The target's {side} end", value, infinite=True)


def _parts(parts: Any) -> "tuple[tuple[Hashable, Target], ...]":
    for key, part in parts:
        checks.instance(f"The target for {key!r}", part, Target, "a Target")
        if part.kind == "all":
            raise ValueError(f"The target for {key!r} is another Target.all. Join them in one.")
        if is_open(part):
            raise ValueError(
                f"The target for {key!r} is open, and Target.all needs a boundary for each part. "
                "Use Target.between there. Or explain that output alone, with the others as rules."
            )
    if not parts:
        raise ValueError("Target.all needs a target for at least one model or output.")
    return tuple((checks.plain(key), part) for key, part in parts)


_READERS: dict[str, Callable[[Any], Any]] = {
    "name": _classes,
    "low": partial(_end, "low"),
    "high": partial(_end, "high"),
    "tolerance": partial(checks.at_least, "tolerance", least=0),
    "parts": _parts,
}
# What each kind states. Its other fields keep their defaults.
_FIELDS = {
    "label": ("name",),
    "probability": ("name", "low"),
    "between": ("low", "high"),
    "value": ("low", "high", "tolerance"),
    "all": ("parts",),
    "highest": ("name",),
    "lowest": ("name",),
}
# The open kinds, each with the sign of a better output.
_DIRECTIONS = {"highest": 1, "lowest": -1}
_MAJORITY = 0.5  # above this probability, a class is the likeliest


@dataclass(frozen=True, kw_only=True)
class Target:
    """The wanted outcome. Build it with `Target.label`, `.between`, `.value` or `.all`.

    `Target.highest` and `.lowest` are *open*: they have no boundary, and ask what each better
    outcome costs.

    Attributes
    ----------
    kind : {"label", "probability", "between", "value", "all", "highest", "lowest"}
        "probability" is a label with `at_least`.
    name
        The wanted class, for a label or a probability. A tuple stands for any of its classes.
        An open target may have one.
    low, high : float
        The closed interval that the gap is measured to. For a value, both are that value.
    tolerance : float
        ε: a row reaches the target when its gap is at most this.
    parts : tuple
        For "all": pairs of a model's or an output's key, and its target.
    outcome : str or None
        What readers see in place of the target; see `named`.
    """

    kind: Literal["label", "probability", "between", "value", "all", "highest", "lowest"]
    name: Any = None
    low: float = -math.inf
    high: float = math.inf
    tolerance: float = 0.0
    parts: "tuple[tuple[Hashable, Target], ...]" = ()
    outcome: str | None = None

    def __post_init__(self) -> None:
        if self.kind not in _FIELDS:
            raise checks.unknown("The target's kind", self.kind, "a kind of target", _FIELDS)
        if self.outcome is not None:
            checks.text("The outcome's name", self.outcome)
        for field, read in _READERS.items():
            value = getattr(self, field)
            if value is None and field == "name" and is_open(self):
                continue
            if field in _FIELDS[self.kind]:
                object.__setattr__(self, field, read(value))
            elif value != getattr(Target, field):  # its default
                raise ValueError(f"A target of the kind {self.kind!r} has no {field}.")
        low, high = self.low, self.high
        if self.kind == "probability" and not 0 <= low <= 1:
            raise ValueError(f"at_least is a probability, from 0 to 1, not {low:g}.")
        if low > high or low == math.inf or high == -math.inf:
            raise ValueError(f"No prediction lies between {low:g} and {high:g}.")
        if self.kind == "value" and low != high:
            raise ValueError(f"A value is both low and high, but these are {low:g} and {high:g}.")

    @staticmethod
    def label(name: Any, at_least: float | None = None) -> "Target":
        """The class `name`, as the model's own `predict` decides.

        With `at_least`, its probability must reach that instead, whichever class wins.

        A list means any of its classes. `at_least` then applies to the sum of their probabilities.
        """
        if at_least is None:
            return Target(kind="label", name=name)
        return Target(kind="probability", name=name, low=checks.number("at_least", at_least))

    @staticmethod
    def between(low: float, high: float) -> "Target":
        """An output from `low` to `high`, both included. Either may be infinite."""
        return Target(kind="between", low=low, high=high)

    @staticmethod
    def value(y: float, tolerance: float) -> "Target":
        """An output within `tolerance` of `y`."""
        y = checks.number("The target's value", y)
        return Target(kind="value", low=y, high=y, tolerance=tolerance)

    @staticmethod
    def highest(label: Any = None) -> "Target":
        """As high an output as can be had or, for a classifier, as high a probability of `label`.

        Any row that does better than the explained one is valid, and the result runs from the
        least change to the best outcome. With several models, each must give a better output,
        and the least favourable one is shown.
        """
        return Target(kind="highest", name=label)

    @staticmethod
    def lowest(label: Any = None) -> "Target":
        """As `highest`, for as low an output or probability as can be had."""
        return Target(kind="lowest", name=label)

    @staticmethod
    def all(targets: "Mapping[Any, Target]") -> "Target":
        """A target for each named model, or for each output of one model, by name or position.

        Models and outputs that are left out may give anything.
        """
        checks.instance("targets", targets, Mapping, "a dict, such as {'risk': Target.label(0)}")
        return Target(kind="all", parts=tuple(targets.items()))

    def named(self, outcome: str) -> "Target":
        """The same target, which texts and plots call `outcome`, such as "approval".

        For an open target on an output, it names that output, such as "strength".
        """
        return replace(self, outcome=outcome)

    def __str__(self) -> str:
        if self.kind == "all":
            return " and ".join(f"{part} {part_text(key)}" for key, part in self.parts)
        if self.kind == "label":
            return classes_text(self)
        if is_open(self):
            return improvement_text(replace(self, outcome=None))
        if self.kind == "probability":
            return f"P({classes_text(self)}) of at least {self.low:,.10g}"
        if self.kind == "value":
            return f"a prediction within {self.tolerance:,.10g} of {self.low:,.10g}"
        if math.isinf(self.high):
            return f"a prediction of at least {self.low:,.10g}"
        if math.isinf(self.low):
            return f"a prediction of at most {self.high:,.10g}"
        return f"a prediction from {self.low:,.10g} to {self.high:,.10g}"


def is_open(target: Target) -> bool:
    return target.kind in _DIRECTIONS


def direction_of(target: Target) -> int:
    """1 if a higher output is better, -1 if a lower one is, and 0 if the target does not say."""
    if is_open(target):
        return _DIRECTIONS[target.kind]
    if target.name is not None:  # the output is the wanted classes' probability
        return 1
    return math.isinf(target.high) - math.isinf(target.low)


def parts_of(target: Target) -> tuple[tuple[Hashable, Target], ...]:
    """Each output's key and target. A lone output has the key None."""
    return target.parts or ((None, target),)


def verdicts(target: Target, prediction: Any, are_chances: Sequence[bool]) -> list[bool | None]:
    """For each of the target's parts, whether `prediction` reaches it.

    None stands for a label that is the likeliest, since a model may ask more of it than that.
    """

    def verdict(part: Target, output: Any, is_chance: bool) -> bool | None:
        if pd.isna(output):
            return False
        if part.kind != "label":
            return bool(max(part.low - output, output - part.high) <= part.tolerance)
        if is_chance:
            return None if output > _MAJORITY else False
        return bool(output == part.name)

    return [
        verdict(part, prediction[key] if target.parts else prediction, is_chance)
        for (key, part), is_chance in zip(parts_of(target), are_chances, strict=True)
    ]


def part_text(key: Hashable) -> str:
    """Such as "for 'price'". An output's position would read as an amount."""
    return f"for {'output ' * isinstance(key, int)}{key!r}"


def outcome_words(target: Target, shorten: Callable[[float], float]) -> str:
    """The outcome's name, or else the target itself."""
    if is_open(target):
        return improvement_text(target)
    if target.outcome:
        return target.outcome
    if target.kind == "all":
        return " and ".join(
            part.outcome or f"{stated_words(part, shorten)} {part_text(key)}"
            for key, part in target.parts
        )
    return stated_words(target, shorten)


def stated_words(target: Target, shorten: Callable[[float], float]) -> str:
    """The target itself, whatever its outcome is called. Ends that differ are not made alike."""
    if target.kind == "all":
        return " and ".join(
            f"{stated_words(part, shorten)} {part_text(key)}" for key, part in target.parts
        )
    low, high = shorten(target.low), shorten(target.high)
    if target.kind in ("between", "value") and (low == high) == (target.low == target.high):
        target = replace(target, low=low, high=high)
    return str(target)


def decision_words(target: Target, write: Callable[[Any], str]) -> str:
    """Such as "the decision 'good'". Empty for a number, and for an outcome that has a name."""
    if target.outcome or target.kind not in ("label", "probability"):
        return ""
    decision = f"the decision {classes_text(target, write)}"
    return decision if target.kind == "label" else f"a high enough chance of {decision}"


def name_hides_a_bound(target: Target) -> bool:
    """Whether the outcome's name leaves out a number that must be reached."""
    for _, part in parts_of(target):
        name = target.outcome or part.outcome
        has_bound = part.kind != "label" and not is_open(part)
        if name and has_bound and f"at least {part.low:.10g}" not in name:
            return True
    return False


def constructor_name(target: Target) -> str:
    """For messages about an open target, such as "Target.highest"."""
    return f"Target.{target.kind}"


def improved_output(target: Target) -> str:
    """What an open target improves, such as "prediction", "strength" or "P('good')"."""
    if target.name is None:
        return target.outcome or "prediction"
    return f"P({target.outcome or classes_text(target)})"


def improvement_text(target: Target) -> str:
    """An open target in words, such as "a higher strength"."""
    return f"a {'higher' if direction_of(target) > 0 else 'lower'} {improved_output(target)}"


def require_boundary(target: Target, who: str) -> None:
    """Refuse an open target, for a verb or a method that works towards a boundary."""
    if not is_open(target):
        return
    rises = direction_of(target) > 0
    if target.name is None:
        cure = "Target.between(y, math.inf)" if rises else "Target.between(-math.inf, y)"
    else:
        cure = "Target.label(name, at_least=p)" + ("" if rises else ", naming the other classes")
    raise ValueError(
        f"{who} needs a boundary, and {constructor_name(target)} has none. Use explain with its "
        f"default method to see what each outcome costs. Then ask for one of them with {cure}."
    )


def wanted_classes(target: Target) -> tuple[Any, ...]:
    """Any of these will do. A target on a number has none."""
    if target.name is None:
        return ()
    return target.name if isinstance(target.name, tuple) else (target.name,)


def classes_text(target: Target, write: Callable[[Any], str] = repr) -> str:
    """Such as "'good'", or "'A', 'B' or 'C'"."""
    *others, last = map(write, wanted_classes(target))
    return f"{', '.join(others)} or {last}" if others else last
