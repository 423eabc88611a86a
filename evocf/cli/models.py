"""Loads the user's code: a model from a file or a module, and rules from a module."""

import importlib
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import joblib

from evocf import checks
from evocf.cli.paths import require_file

_IN_MODULE = re.compile(r"(\w[\w.]*?)(?:\.py)?:(\w[\w.]*)")


class LoadError(Exception):
    """Code or a library raised an error while a model or a rule was loading."""


@dataclass(frozen=True)
class LoadedCode:
    """A model or a rule, the file that it came from, and its name there if that is a module."""

    value: Any
    file: Path
    attribute: str = ""


def load_model(source: str, trusted: list[str]) -> LoadedCode:
    _import_from_here()  # also for a pickle, which may refer to the user's own classes
    if found := _IN_MODULE.fullmatch(source):
        return _from_module("model", found)
    path = require_file(Path(source))
    if path.suffix == ".py":
        raise ValueError(f"--model needs the function's name too, as in {path.stem}:predict.")
    if path.suffix.lower() == ".skops":
        return LoadedCode(_from_skops(source, trusted), path)
    with _loading("model", source):
        return LoadedCode(joblib.load(path), path)


def load_rule(source: str) -> LoadedCode:
    if not (found := _IN_MODULE.fullmatch(source)):
        raise ValueError(
            f"--rule takes module:function, not {source!r}. For the function affordable in "
            "rules.py in the current folder, give rules:affordable."
        )
    _import_from_here()
    rule = _from_module("rule", found)
    if not callable(rule.value):
        raise ValueError(f"--rule {source} must be a function, rule(candidates, row).")
    return rule


def _import_from_here() -> None:
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, here)


def _from_module(kind: str, source: re.Match[str]) -> LoadedCode:
    name, attribute = source.groups()
    with _loading(kind, source[0]):
        module = importlib.import_module(name)
        value = reduce(getattr, attribute.split("."), module)
    return LoadedCode(value, Path(getattr(module, "__file__", None) or sys.executable), attribute)


def imported_from_here() -> bool:
    """Whether a module came from the current folder, as a model's function or a pickle's class."""
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__") or ""
        package = Path.cwd() / name.partition(".")[0]
        if file == f"{package}.py" or Path(file).is_relative_to(package):
            return True
    return False


def _from_skops(source: str, trusted: list[str]) -> Any:
    try:
        from skops import io
    except ImportError as error:
        raise ValueError("A skops file needs an extra: pip install 'evocf[skops]'.") from error
    with _loading("model", source):
        needed = io.get_untrusted_types(file=source)
    if untrusted := [name for name in needed if name not in trusted]:
        raise ValueError(
            f"{source!r} holds types that skops cannot check: {checks.listing(untrusted)}. "
            "Name each one that you trust after --trust."
        )
    with _loading("model", source):
        return io.load(source, trusted=trusted)


@contextmanager
def _loading(kind: str, source: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        raise LoadError(
            f"Cannot load the {kind} {source!r}: {type(error).__name__}: {error}"
        ) from error
