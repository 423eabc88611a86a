"""The question as a TOML file, with which `evocf explain` gives the same result."""

import datetime
import math
import shlex
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tomli_w

from evocf import checks
from evocf.app.form.question import TypedQuestion
from evocf.app.page_setup import PageSetup
from evocf.data.dtypes import is_missing
from evocf.files.text import printable
from evocf.options.constraints import constraint_options
from evocf.options.features import feature_options
from evocf.options.search import method_options
from evocf.options.targets import target_options
from evocf.proofs.exact import Exact
from evocf.spec.constraints import rule_names
from evocf.spec.features import Derived, Labelled
from evocf.spec.schema import of_kind

FILE_NAME = "question.toml"
_COMMENT_WIDTH = 96
_USUAL_EQUATIONS = ("least squares", "derived")


def toml(setup: PageSetup, asked: TypedQuestion, stop_reason: str) -> str:
    """`stop_reason` is that of the search which the page shows."""
    settings = setup.settings
    causes = {each.name: each.parents for each in settings.equations if each.kind != "derived"}
    options = setup.options | {"row": _row(setup, asked), "causes": causes or None}
    options |= target_options(asked.target)
    options |= constraint_options(asked.constraints)
    options |= method_options(settings.given_method)
    if isinstance(options["row"], dict):
        options.pop("rows", None)
    if options.get("plausibility_sample", 0) is None:
        options["plausibility_sample"] = False
    comments = "".join(f"# {line}".rstrip() + "\n" for line in _header(setup, asked, stop_reason))
    return f"{comments}\n{tomli_w.dumps(_plain(options))}"


def _header(setup: PageSetup, asked: TypedQuestion, stop_reason: str) -> list[str]:
    warnings = []
    if lost := list(_lost(setup, asked)):
        warnings.append(f"This file cannot carry {'; '.join(lost)}. The result will differ.")
    if stop_reason == "time_limit":
        warnings.append("The time limit ended this search, so another may give another result.")
    header = ["To ask this question again:" if warnings else "To get this result again:"]
    header.append(f"  {printable(shlex.join([*setup.command, '--config', FILE_NAME]))}")
    for warning in warnings:
        header += ["", *textwrap.wrap(printable(warning), _COMMENT_WIDTH)]
    return header


def _row(setup: PageSetup, asked: TypedQuestion) -> int | dict[Any, Any]:
    """Its number if that names it in a file, else its values."""
    if asked.row.position is not None and setup.options.keys() & {"data", "rows"}:
        return asked.row.position
    derived = of_kind(setup.schema, Derived)
    cells = {name: asked.row.cells[name] for name in setup.schema.dtypes if name not in derived}
    return {name: math.nan if is_missing(cell) else cell for name, cell in cells.items()}


def _lost(setup: PageSetup, asked: TypedQuestion) -> Iterator[str]:
    """What only Python can state."""
    method = setup.settings.method
    named: dict[str, list[Any]] = {
        "the rules": [] if "--rule" in setup.command else rule_names(asked.constraints),
        "the derived features": list(of_kind(setup.schema, Derived)),
        "the objectives": list(setup.settings.objectives),
        "the equations of": [
            e.name for e in setup.settings.equations if e.kind not in _USUAL_EQUATIONS
        ],
        "the target for each of": [key for key, _ in asked.target.parts],
        "the method": [] if method_options(method) else [type(method).__name__],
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
        return _plain(feature_options(value))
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
