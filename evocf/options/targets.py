"""A target as options, and back. Each kind of target is one entry of `KINDS`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from evocf.options import typed
from evocf.options.keys import Box, Key, Options, given
from evocf.spec.target import Target

LABEL = Key(
    "label",
    "NAME",
    "the class to reach, or several of which any will do. 1, 2.5 and true also find classes "
    "that are numbers or bools",
    object,
    "some",
    boxes=(Box("label", "Decision"),),
)
AT_LEAST = Key(
    "at_least",
    "P",
    "with --label: the probability to reach",
    float,
    boxes=(Box("at_least", "Probability of at least", "enough to win", typed.probability),),
)
_BETWEEN = Key(
    "between",
    "LOW HIGH",
    "the interval to reach; inf and -inf are allowed",
    float,
    "pair",
    boxes=(Box("low", "At least", "open"), Box("high", "At most", "open")),
)
_VALUE = Key("value", "Y", "the prediction to reach", float, boxes=(Box("value", "Value"),))
_TOLERANCE = Key(
    "tolerance",
    "E",
    "with --value: how far off the prediction may be",
    float,
    boxes=(Box("tolerance", "Give or take", read=typed.not_negative),),
)
_HIGHEST = Key(
    "highest",
    "",
    "show what each higher prediction costs; with --label, each higher probability",
    bool,
    "switch",
)
_LOWEST = Key("lowest", "", "as --highest, for a lower one", bool, "switch")
_OUTCOME = Key("outcome", "WORDS", "what texts and plots call the target, such as approval")


@dataclass(frozen=True, kw_only=True)
class TargetKind:
    """One way to state a target.

    Attributes
    ----------
    words
        What the live page calls it.
    required, optional
        Its keys. The first one names it.
    build
        Makes the target from the values of the keys. One that was not given is None.
    values
        For each `Target.kind` that `build` makes, how to get those values back.
    """

    words: str
    required: tuple[Key, ...]
    optional: tuple[Key, ...] = ()
    build: Callable[..., Target]
    values: dict[str, Callable[[Target], tuple[Any, ...]]]

    @property
    def name(self) -> str:
        return self.required[0].name

    @property
    def keys(self) -> tuple[Key, ...]:
        return self.required + self.optional

    @property
    def usage(self) -> str:
        usage = " with ".join(f"{key.flag} {key.operands}".strip() for key in self.required)
        for key in self.optional:
            usage += f" (with or without {key.flag} {key.operands})"
        return usage


OPEN_KINDS = (
    TargetKind(
        words="As high as possible",
        required=(_HIGHEST,),
        optional=(LABEL,),
        build=lambda _, label: Target.highest(label),
        values={"highest": lambda target: (True, target.name)},
    ),
    TargetKind(
        words="As low as possible",
        required=(_LOWEST,),
        optional=(LABEL,),
        build=lambda _, label: Target.lowest(label),
        values={"lowest": lambda target: (True, target.name)},
    ),
)
KINDS = (
    TargetKind(
        words="A decision",
        required=(LABEL,),
        optional=(AT_LEAST,),
        build=Target.label,
        values={
            "label": lambda target: (target.name, None),
            "probability": lambda target: (target.name, target.low),
        },
    ),
    TargetKind(
        words="A range",
        required=(_BETWEEN,),
        build=lambda ends: Target.between(*ends),
        values={"between": lambda target: ([target.low, target.high],)},
    ),
    TargetKind(
        words="A value",
        required=(_VALUE, _TOLERANCE),
        build=Target.value,
        values={"value": lambda target: (target.low, target.tolerance)},
    ),
    *OPEN_KINDS,
)
TARGET = (*dict.fromkeys(key for kind in KINDS for key in kind.keys), _OUTCOME)


def kind_in(options: Options) -> TargetKind:
    """The kind of target that `options` state. It is an error unless there is just one."""
    stated = {key for key in TARGET if key.name in options} - {_OUTCOME}
    stated -= {key for key in stated if key.shape == "switch" and not options[key.name]}
    for kind in KINDS:
        if set(kind.required) <= stated <= set(kind.keys):
            return kind
    *others, last = (kind.usage for kind in KINDS)
    raise ValueError(f"Give one target: {', '.join(others)}, or {last}.")


def target_from(options: Options, find_class: Callable[[Any], Any] | None = None) -> Target:
    """`find_class` gives the model's class for a typed one."""
    kind = kind_in(options)
    stated = given(options, kind.keys)
    for key in kind.keys:
        if find_class and key.kind is object and key.name in stated:
            names = stated[key.name]
            is_several = isinstance(names, list | tuple)
            stated[key.name] = [*map(find_class, names)] if is_several else find_class(names)
    target = kind.build(*(stated.get(key.name) for key in kind.keys))
    return target.named(options["outcome"]) if "outcome" in options else target


def target_options(target: Target) -> Options:
    """Options cannot state the parts of `Target.all`, so it has only its outcome."""
    options: Options = {}
    for kind in KINDS:
        if target.kind in kind.values:
            values = kind.values[target.kind](target)
            options = {key.name: value for key, value in zip(kind.keys, values, strict=True)}
    options["outcome"] = target.outcome
    return {name: value for name, value in options.items() if value is not None}
