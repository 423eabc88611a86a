"""The question as a TOML file, with which `evocf explain` gives the same result."""

import datetime
import math
import shlex
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import tomli_w

from evocf.app.form.asked import Asked
from evocf.app.study import Study
from evocf.files.text import printable
from evocf.proofs.exact import Exact
from evocf.question import checks
from evocf.question.constraints import LISTS, Constraints, rule_names
from evocf.question.features import Derived, Inferred, Labelled
from evocf.question.frames.dtypes import is_missing
from evocf.question.schema import of_kind
from evocf.question.target import Target
from evocf.search.evolution import Evolution
from evocf.search.method import Method
from evocf.search.wachter import Wachter

FILE_NAME = "question.toml"
_METHODS: dict[type, str] = {kind: kind.__name__.lower() for kind in (Evolution, Exact, Wachter)}
_USUAL_EQUATIONS = ("least squares", "derived")


def toml(study: Study, asked: Asked) -> str:
    options = study.options | {"row": _row(study, asked)} | _target(asked.target)
    options["causes"] = {
        e.name: e.parents for e in study.inquiry.equations if e.kind != "derived"
    } or None
    options |= _constraints(asked.constraints) | _method(study.inquiry.given_method)
    if isinstance(options["row"], dict):
        options.pop("rows", None)
    if options.get("plausibility_sample", 0) is None:
        options["plausibility_sample"] = False
    command = shlex.join(["evocf", "explain", *study.model_flags, "--config", FILE_NAME])
    header = ["To get this result again:", f"  {printable(command)}"]
    if lost := list(_lost(study, asked)):
        warning = f"This file cannot carry {'; '.join(lost)}. The result will differ."
        header += ["", *textwrap.wrap(printable(warning), 96)]
    comments = "".join(f"# {line}".rstrip() + "\n" for line in header)
    return f"{comments}\n{tomli_w.dumps(_plain(options))}"


def _row(study: Study, asked: Asked) -> int | dict[Any, Any]:
    """Its number if that names it in a file, else its values."""
    if asked.row.position is not None and study.options.keys() & {"data", "rows"}:
        return asked.row.position
    derived = of_kind(study.schema, Derived)
    cells = {name: asked.row.cells[name] for name in study.schema.dtypes if name not in derived}
    return {name: math.nan if is_missing(cell) else cell for name, cell in cells.items()}


def _target(target: Target) -> dict[str, Any]:
    by_kind: dict[str, dict[str, Any]] = {
        "label": {"label": target.name},
        "probability": {"label": target.name, "at_least": target.low},
        "between": {"between": [target.low, target.high]},
        "value": {"value": target.low, "tolerance": target.tolerance},
    }
    return by_kind.get(target.kind, {}) | {"outcome": target.outcome}


def _constraints(limits: Constraints) -> dict[str, Any]:
    kinds = (*LISTS, "indirect", "bounds", "allowed", "within", "steps", "exclude_records")
    stated = {kind: getattr(limits, kind) for kind in kinds} | {"cost": limits.costs}
    singles = {"max_changed": limits.max_changed, "fill_missing": limits.fill_missing}
    return singles | {kind: limit for kind, limit in stated.items() if limit}


def _method(method: Method | None) -> dict[str, Any]:
    if method is None or type(method) not in _METHODS:
        return {}
    return {"method": _METHODS[type(method)], _METHODS[type(method)]: asdict(method)}


def _lost(study: Study, asked: Asked) -> Iterator[str]:
    """What only Python can state."""
    method = study.inquiry.method
    named: dict[str, list[Any]] = {
        "the rules": rule_names(asked.constraints),
        "the derived features": list(of_kind(study.schema, Derived)),
        "the objectives": list(study.inquiry.objectives),
        "the equations of": [
            e.name for e in study.inquiry.equations if e.kind not in _USUAL_EQUATIONS
        ],
        "the target for each of": [key for key, _ in asked.target.parts],
        "the method": [type(method).__name__] if type(method) not in _METHODS else [],
    }
    yield from (f"{what} {checks.listing(names)}" for what, names in named.items() if names)
    if isinstance(method, Exact) and method.time_limit is None:
        yield "a proof without a time limit"


def _plain(value: Any) -> Any:
    """`value` in TOML's types. A key whose value is None is left out."""
    value = checks.plain(value)
    if value is None or isinstance(value, Derived):
        return None
    if isinstance(value, Labelled):
        return _plain(_declaration(value))
    if isinstance(value, Mapping):
        table = {str(key): _plain(item) for key, item in value.items()}
        return {key: item for key, item in table.items() if item is not None}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, Path):
        return str(value.resolve())  # the file is saved wherever the browser puts it
    if isinstance(value, str | int | float | datetime.date):
        return value
    return float(value) if checks.is_number(value) else str(value)


def _declaration(feature: Labelled) -> dict[str, Any]:
    stated = {field.name: getattr(feature, field.name) for field in fields(feature)}
    if names := stated.get("names"):  # a key is text, which spells any other level in lower case
        stated["names"] = {
            level if isinstance(level, str) else str(level).lower().removesuffix(".0"): words
            for level, words in names.items()
        }
    if isinstance(feature, Inferred):
        return stated
    return {"kind": type(feature).__name__.lower(), **stated}
