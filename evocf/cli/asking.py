"""Turns options into a target, constraints and a method."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from evocf.advice.search.advising import DEFAULT_METHOD
from evocf.cli.options import CONSTRAINTS, METHODS, TARGET, Options, given
from evocf.cli.reading import numerals
from evocf.cli.reading.names import Names
from evocf.question import checks
from evocf.question.causes.graph import Causes
from evocf.question.constraints import Constraints
from evocf.question.features import columns_of, levels_of
from evocf.question.frames.encoding import Decoder
from evocf.question.model import Model
from evocf.question.schema import Layout, Schema
from evocf.question.target import Target
from evocf.search.method import Method

_TARGETS = ({"label"}, {"label", "at_least"}, {"between"}, {"value", "tolerance"})
_ROWS_TRIED = 20


def check_target(options: Options) -> None:
    if set(given(options, TARGET)) - {"outcome"} not in _TARGETS:
        raise ValueError(
            "Give one target: --label NAME (with or without --at-least P), --between LOW HIGH, "
            "or --value Y with --tolerance E."
        )


def target_of(options: Options, model: Any, rows: pd.DataFrame, schema: Schema) -> Target:
    target = _unnamed_target(options, model, rows, schema)
    return target.named(options["outcome"]) if "outcome" in options else target


def _unnamed_target(options: Options, model: Any, rows: pd.DataFrame, schema: Schema) -> Target:
    if "between" in options:
        return Target.between(*options["between"])
    if "value" in options:
        return Target.value(options["value"], options["tolerance"])
    adapted, text = Model(model, list(schema.dtypes), False), str(options["label"]).strip()
    if adapted.classes:
        label = _one_of("--label", text, adapted.classes, "one of the model's classes")
    else:
        output = _some_output(adapted, rows, schema)
        label = text if isinstance(output, str) else _literal(text)
        label = bool(label) if isinstance(output, bool) and label in (0, 1) else label
    return Target.label(label, options.get("at_least"))


def _some_output(model: Model, rows: pd.DataFrame, schema: Schema) -> Any:
    """A function lists no classes, so only an output tells whether "1" is text or a number."""
    errors = []
    for position in range(min(len(rows), _ROWS_TRIED)):
        try:
            row = Decoder(Layout(schema), rows.iloc[[position]]).row
            return checks.plain(model.predict(row)[0])
        except Exception as error:  # one bad row must not end an audit
            errors.append(error)
    raise errors[0]


def _literal(value: Any) -> Any:
    """The number or truth value that a flag's text spells, or else `value` itself."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    if "," not in text and numerals.NUMBER["point"].fullmatch(text):
        return numerals.parse(text, "point")
    return numerals.TRUTH.get(text.lower(), text)


def _level(value: Any, known: Sequence[Any]) -> Any:
    """The one of `known` that `value` spells. Failing that, `value` in their type."""
    spelled, literal = Names(known).spelling(value), _literal(value)
    if spelled in known or (known and all(isinstance(level, str) for level in known)):
        return spelled
    return next((level for level in known if level == literal), literal)


def _one_of(argument: str, value: Any, known: Sequence[Any], what: str) -> Any:
    if (level := _level(value, known)) not in known:
        raise checks.unknown(argument, value, what, known)
    return level


def causes_of(options: Options, names: Names) -> Causes:
    stated = names.rekey(options["causes"])
    return Causes({effect: map(names.spelling, parents) for effect, parents in stated.items()})


def constraints_of(options: Options, schema: Schema) -> Constraints:
    columns = (c for name, feature in schema.features.items() for c in columns_of(name, feature))
    names, limits = Names([*schema.features, *columns]), given(options, CONSTRAINTS)
    for option in CONSTRAINTS:
        if option.shape in ("list", "table") and (limit := limits.get(option.name)):
            found = [names.find(option.flag, name) for name in limit]
            is_list = option.shape == "list"
            limits[option.name] = (
                found if is_list else dict(zip(found, limit.values(), strict=True))
            )
    limits["costs"] = {
        name: _cost(name, cost, schema) for name, cost in limits.pop("cost", {}).items()
    }
    limits["within"] = {name: _literal(amount) for name, amount in limits.get("within", {}).items()}
    limits["allowed"] = {
        name: _levels(name, values, schema) for name, values in limits.get("allowed", {}).items()
    }
    return Constraints(**limits)


def _cost(name: Any, cost: Any, schema: Schema) -> Any:
    if not isinstance(cost, dict):
        return cost
    return dict(zip(_levels(name, cost, schema), cost.values(), strict=True))


def _levels(name: Any, values: Iterable[Any], schema: Schema) -> list[Any]:
    known = levels_of(schema.features[name]) if name in schema.features else ()
    return [_level(value, known) for value in checks.sequence(f"allowed[{name!r}]", values)]


def method_of(options: Options, advises: bool = False) -> Method | None:
    """None where nothing is said of it, since each verb has a default of its own."""
    if not options.keys() & {"method", "max_evaluations", "time_limit", *METHODS}:
        return None
    name = options.get("method", "evolution")
    budget = {key: options[key] for key in ("max_evaluations", "time_limit") if key in options}
    defaults = asdict(DEFAULT_METHOD) if advises and name == "evolution" else {}
    method: Method = METHODS[name](**defaults | options.get(name, {}) | budget)
    return method
