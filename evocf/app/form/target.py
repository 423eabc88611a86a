"""The target. Its fields, such as `target.0.label`, are numbered for the parts of `Target.all`."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from evocf.app.form.fields import Fields, Form, not_negative, number, one_of, text_of
from evocf.files.text import printable
from evocf.question.judging.judge import Judge
from evocf.question.model import Model
from evocf.question.target import Target

_OF_CLASSES = ("label", "probability")


def controls(judge: Judge) -> list[dict[str, Any]]:
    names = [printable(key) for key, _ in judge.target.parts] or [""]
    return [
        {
            "name": name,
            "isClass": part.kind in _OF_CLASSES,
            "classes": [(text_of(each), printable(each)) for each in _classes(model, part)],
            "hasProbability": model.has_probabilities,
        }
        for name, (model, part) in zip(names, _parts(judge), strict=True)
    ]


def _parts(judge: Judge) -> list[tuple[Model, Target]]:
    """Several models with one target count as one part."""
    return judge.parts[: len(judge.target.parts) or 1]


def _classes(model: Model, part: Target) -> list[Any]:
    return model.classes or ([False, True] if isinstance(part.name, bool) else [])


def fields_of(judge: Judge) -> Fields:
    fields: Fields = {}
    for place, (_, part) in enumerate(_parts(judge)):
        if part.kind in _OF_CLASSES:
            stated = {"label": part.name, "chance": part.low}
        elif part.kind == "value":
            stated = {"kind": "value", "value": part.low, "tolerance": part.tolerance}
        else:
            stated = {"kind": "between", "low": part.low, "high": part.high}
        fields |= {f"target.{place}.{key}": text_of(value) for key, value in stated.items()}
    return fields


def read(form: Form, judge: Judge) -> Target:
    """Where a field is bad, the first target stands in."""
    first = judge.target
    parts = [_part(form, f"target.{place}", *each) for place, each in enumerate(_parts(judge))]
    if first.kind != "all":
        return parts[0]
    joint = Target.all({key: part for (key, _), part in zip(first.parts, parts, strict=True)})
    return _with_outcome(joint, first)


def _part(form: Form, prefix: str, model: Model, first: Target) -> Target:
    known = len(form.errors)
    if first.kind in _OF_CLASSES:
        parse = one_of(classes) if (classes := _classes(model, first)) else _label_like(first.name)
        build: Any = Target.label
        stated = form.required(f"{prefix}.label", parse), form.optional(f"{prefix}.chance", _chance)
    elif form[f"{prefix}.kind"] == "value":
        build = Target.value
        tolerance = form.required(f"{prefix}.tolerance", not_negative)
        stated = form.required(f"{prefix}.value", number), tolerance
    else:
        build, stated = Target.between, form.interval(f"{prefix}.low", f"{prefix}.high")
        if not (form[f"{prefix}.low"] + form[f"{prefix}.high"]).strip():
            form.errors[f"{prefix}.low"] = "Give at least one end."
    return first if len(form.errors) > known else _with_outcome(build(*stated), first)


def _label_like(first: Any) -> Any:
    """A function lists no classes, so its labels are typed."""
    return _word if isinstance(first, str) else number


def _word(text: str) -> str:
    if not text.strip():
        raise ValueError("Type the decision to reach.")
    return text


def _chance(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (chance := number(text)) <= 1:
            return chance
    raise ValueError("Type a probability from 0 to 1, such as 0.8.")


def _with_outcome(target: Target, first: Target) -> Target:
    """A name such as "approval" fits only what is sure to reach the target that it was given to."""
    named = replace(target, outcome=first.outcome)
    is_sterner = False
    if target.kind == "probability" and target.name == first.name:
        is_sterner = target.low > (first.low if first.kind == "probability" else 0.5)
    return named if is_sterner or named == first else target
