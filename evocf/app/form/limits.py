"""The constraints. Rules are code, so they have no field and always hold."""

import re
from collections.abc import Hashable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from evocf.app.form.fields import ON, Fields, Form, count, not_negative, number, positive, text_of
from evocf.app.study import Study
from evocf.question.axis import build_axis
from evocf.question.clauses import Clause
from evocf.question.constraints import LISTS, MAPPINGS, Constraints, is_held
from evocf.question.features import Feature, levels_of
from evocf.question.frames.encoding import Decoder
from evocf.question.schema import Layout, Schema

_DIRECTIONS = {"increase_only": "up", "decrease_only": "down"}
_FILLING = {True: "yes", False: "no"}


def fields_of(schema: Schema, limits: Constraints) -> Fields:
    """Without the blank ones."""
    fields = {
        "max_changed": text_of(limits.max_changed),
        "fill_missing": "" if limits.fill_missing is None else _FILLING[limits.fill_missing],
        "exclude_records": ON * limits.exclude_records,
    }
    for j, name, feature in _limitable(schema):
        fields |= {f"{key}.{j}": text for key, text in _of_feature(name, feature, limits).items()}
    return {field: text for field, text in fields.items() if text}


def _limitable(schema: Schema) -> list[tuple[int, Hashable, Feature]]:
    searched = Layout(schema).features
    return [(j, name, searched[name]) for j, name in enumerate(schema.features) if name in searched]


def _of_feature(name: Hashable, feature: Feature, limits: Constraints) -> Fields:
    (low, high), levels = limits.bounds.get(name, (None, None)), levels_of(feature)
    allowed, cost = limits.allowed.get(name, ()), limits.costs.get(name)
    if levels and allowed:  # a level can hold any separator, so they go by position
        allowed = [code for code, level in enumerate(levels) if level in allowed]
    by_level = cost if isinstance(cost, Mapping) else {}
    return {
        "locked": ON * is_held(name, limits),
        "indirect": ON * (name in limits.indirect),
        "direction": "".join(d for kind, d in _DIRECTIONS.items() if name in getattr(limits, kind)),
        "low": text_of(low),
        "high": text_of(high),
        "within": text_of(limits.within.get(name)),
        "steps": text_of(limits.steps.get(name)),
        "allowed": " ".join(map(text_of, allowed)),
        "cost": "" if cost is by_level else text_of(cost),
    } | {f"cost.{levels.index(level)}": text_of(factor) for level, factor in by_level.items()}


def lifting(schema: Schema, limits: Constraints, blocker: Clause) -> Fields:
    """What to write into the fields to lift `blocker`. Nothing, for a rule."""
    before, after = fields_of(schema, limits), fields_of(schema, blocker.lifted(limits))
    return dict.fromkeys(before.keys() - after.keys(), "") | dict(after.items() - before.items())


def read(form: Form, study: Study) -> Constraints:
    """Raises the form's errors, also those of the fields that were read before."""
    stated: dict[str, Any] = {kind: [] for kind in (*LISTS, "indirect")}
    stated |= {kind: {} for kind in MAPPINGS}
    for j, name, feature in _limitable(study.schema):
        for kind, limit in _read_feature(form, j, feature).items():
            if kind in MAPPINGS:
                stated[kind][name] = limit
            else:
                stated[kind].append(name)
    max_changed = form.optional("max_changed", count)
    form.check()
    return Constraints(
        **stated,
        max_changed=max_changed,
        fill_missing={text: fills for fills, text in _FILLING.items()}.get(form["fill_missing"]),
        exclude_records=bool(form["exclude_records"]),
        rules=study.inquiry.constraints.rules,
    )


def _read_feature(form: Form, j: int, feature: Feature) -> dict[str, Any]:
    """The feature's entry in each argument of `Constraints` that names it."""
    levels, is_locked = levels_of(feature), bool(form[f"locked.{j}"])
    is_bounded = (form[f"low.{j}"] + form[f"high.{j}"]).strip()
    stated = {
        "immutable": is_locked,
        "indirect": bool(form[f"indirect.{j}"]) and not is_locked,
        **{kind: form[f"direction.{j}"] == word for kind, word in _DIRECTIONS.items()},
        "bounds": form.interval(f"low.{j}", f"high.{j}") if is_bounded else None,
        "within": form.optional(f"within.{j}", _reach),
        "steps": form.optional(f"steps.{j}", positive),
        "allowed": form.optional(f"allowed.{j}", partial(_allowed, levels)),
        "costs": _cost(form, j, levels),
    }
    return {kind: each for kind, each in stated.items() if each is not None and each is not False}


def _reach(text: str) -> float | str:
    amount = not_negative(text.strip().removesuffix("%"))
    return f"{amount:f}".rstrip("0").rstrip(".") + "%" if "%" in text else amount


def _allowed(levels: tuple[Any, ...], text: str) -> list[Any]:
    words = re.split(r",\s+|[;\s]+", text.strip(" ,;"))
    if len(words) == 1 and "," in words[0]:
        raise ValueError("Is that one number or several? Put spaces between several, and no comma.")
    with suppress(ValueError, IndexError):
        return [levels[count(word)] if levels else number(word) for word in words]
    raise ValueError("Tick at least one." if levels else "Type numbers with spaces between them.")


def _cost(form: Form, j: int, levels: tuple[Any, ...]) -> float | dict[Any, float] | None:
    usual = form.optional(f"cost.{j}", positive)
    own = [form.optional(f"cost.{code}.{j}", positive) for code in range(len(levels))]
    if not any(own):
        return usual
    return {level: f for level, cost in zip(levels, own, strict=True) if (f := cost or usual)}


def contradictions(decoder: Decoder, limits: Constraints, error: ValueError) -> Fields:
    """The fields that `error`, raised on putting the row under `limits`, should be shown at."""
    messages = {}
    for position, (j, name, _) in enumerate(_limitable(decoder.layout.schema)):
        try:
            build_axis(decoder, position, name, limits)
        except ValueError as own:
            messages[f"limits.{j}"] = str(own)
    return messages or ({"max_changed": str(error)} if "max_changed" in str(error) else {})
