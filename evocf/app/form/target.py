"""The target. Its fields, such as `target.0.label`, are numbered for the parts of `Target.all`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from evocf.app.form.fields import FieldReader, Fields, box_controls, box_fields, one_of, text_of
from evocf.files.text import printable
from evocf.models.judge import Judge
from evocf.models.model import Model
from evocf.options import typed
from evocf.options.keys import Key, Options
from evocf.options.targets import (
    AT_LEAST,
    KINDS,
    LABEL,
    OPEN_KINDS,
    TargetKind,
    kind_in,
    target_from,
    target_options,
)
from evocf.spec.target import Target, is_open, wanted_classes

_MOST_OTHERS = 9  # boxes for further classes, unless the first target has more


def controls(judge: Judge) -> list[dict[str, Any]]:
    names = [printable(name) for name, _ in judge.target.parts] or [""]
    return [
        {
            "name": name,
            "kinds": [_kind_controls(kind, model, part) for kind in _kinds(judge, part)],
            "classes": [(text_of(each), printable(each)) for each in _classes(model, part)],
        }
        for name, (model, part) in zip(names, _parts(judge), strict=True)
    ]


def layout_for(target: Target) -> dict[str, bool]:
    """What the page's scripts must know: an open target has no "reached", and no advice."""
    return {"isOpen": is_open(target)}


def sifting(target: Target, reaches: bool | None) -> bool | None:
    """The finder's filter as it applies to `target`. No row does better than itself."""
    return None if is_open(target) else reaches


def _kind_controls(kind: TargetKind, model: Model, part: Target) -> dict[str, Any]:
    boxes = [box for key in _keys(kind, model, part) for box in box_controls(key)]
    if LABEL in _keys(kind, model, part):
        boxes[1:1] = [{"field": field, "words": "Or", "hint": ""} for field in _others(model, part)]
    return {"name": kind.name, "words": kind.words, "boxes": boxes}


def _parts(judge: Judge) -> list[tuple[Model, Target]]:
    """Several models with one target count as one part."""
    return judge.parts[: len(judge.target.parts) or 1]


def _kinds(judge: Judge, first: Target) -> list[TargetKind]:
    """Those that suit the output which the page's first target is about: a class, or a number."""
    if first.name is None:
        kinds = [kind for kind in KINDS if LABEL not in kind.required]
    else:
        kinds = [kind for kind in KINDS if LABEL in kind.keys]
    has_number = first.name is None or all(model.has_probabilities for model in judge.models)
    can_be_open = has_number and judge.target.kind != "all"
    return [kind for kind in kinds if can_be_open or kind not in OPEN_KINDS]


def _keys(kind: TargetKind, model: Model, first: Target) -> list[Key]:
    """Those that have something to say of this model."""
    suits = {LABEL: first.name is not None, AT_LEAST: model.has_probabilities}
    return [key for key in kind.keys if key.boxes and suits.get(key, True)]


def _classes(model: Model, part: Target) -> list[Any]:
    return model.classes or ([False, True] if isinstance(part.name, bool) else [])


def _others(model: Model, first: Target) -> list[str]:
    """The fields for further classes that will do. One class at least is left to be unwanted."""
    count = max(len(wanted_classes(first)) - 1, min(len(model.classes) - 2, _MOST_OTHERS))
    return [_other(place) for place in range(count)]


def _other(place: int) -> str:
    return f"or{place}"


def fields_of(judge: Judge) -> Fields:
    fields: Fields = {}
    for place, (_, part) in enumerate(_parts(judge)):
        options = target_options(part)
        kind = kind_in(options)
        fields[f"target.{place}.kind"] = kind.name
        if wanted := wanted_classes(part):
            options[LABEL.name], *others = wanted
            fields |= {f"target.{place}.{_other(n)}": text_of(v) for n, v in enumerate(others)}
        for key in kind.keys:
            if key.boxes and key.name in options:
                fields |= box_fields(key, options[key.name], f"target.{place}.{{}}")
    return fields


def read(reader: FieldReader, judge: Judge) -> Target:
    """Where a field is bad, the first target stands in."""
    first = judge.target
    parts = [
        _part(reader, f"target.{place}.{{}}", _kinds(judge, part), model, part)
        for place, (model, part) in enumerate(_parts(judge))
    ]
    if first.kind != "all":
        return parts[0]
    joint = Target.all({name: part for (name, _), part in zip(first.parts, parts, strict=True)})
    return _with_outcome(joint, first)


def _part(
    reader: FieldReader, pattern: str, kinds: list[TargetKind], model: Model, first: Target
) -> Target:
    errors_before = len(reader.errors)
    kind = next((each for each in kinds if each.name == reader[pattern.format("kind")]), kinds[0])
    # A key without boxes is a switch, which choosing the kind turns on.
    options: Options = {key.name: True for key in kind.required if not key.boxes}
    for key in _keys(kind, model, first):
        if key is LABEL:
            value: Any = _read_classes(reader, pattern, model, first)
        else:
            value = reader.boxes(key, pattern, required=key in kind.required)
        if value is not None:
            options[key.name] = value
    if len(reader.errors) > errors_before:
        return first
    return _with_outcome(target_from(options), first)


def _read_classes(reader: FieldReader, pattern: str, model: Model, first: Target) -> list[Any]:
    read_class = _class_reader(model, first)
    names = [reader.required(pattern.format("label"), read_class)]
    names += [reader.optional(pattern.format(each), read_class) for each in _others(model, first)]
    return [name for name in names if name is not None]


def _class_reader(model: Model, first: Target) -> Callable[[str], Any]:
    """A function lists no classes, so its labels are typed."""
    if classes := _classes(model, first):
        return one_of(classes)
    return _word if isinstance(wanted_classes(first)[0], str) else typed.number


def _word(text: str) -> str:
    if not text.strip():
        raise ValueError("Type the decision to reach.")
    return text


def _with_outcome(target: Target, first: Target) -> Target:
    """A name such as "approval" fits only the target that it was given to.

    A higher probability of the same class is sure to reach that, and is named as more than it.
    """
    if (named := replace(target, outcome=first.outcome)) == first:
        return named
    # An open target takes the name for its class or, from another open one, for its output.
    if is_open(target) and target.name == first.name and (is_open(first) or first.name is not None):
        return named
    if first.outcome and target.kind == "probability" and target.name == first.name:
        count = len(wanted_classes(first))
        # Above this, the likeliest wanted class has more than all the others together.
        enough = first.low if first.kind == "probability" else count / (count + 1)
        if target.low > enough:
            return target.named(f"{first.outcome} with a probability of at least {target.low:.10g}")
    return target
