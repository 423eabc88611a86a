"""Loads the user's model from a file or a module."""

import importlib
import re
import sys
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import joblib

from evocf.cli.paths import require_file
from evocf.question import checks

_IN_MODULE = re.compile(r"(\w[\w.]*?)(?:\.py)?:(\w[\w.]*)")


class LoadError(Exception):
    """Code or a library raised an error while the model was loading."""


@dataclass(frozen=True)
class LoadedModel:
    """A model, the file that it came from, and its name there if that is a module."""

    model: Any
    file: Path
    attribute: str = ""


def load_model(source: str, trusted: list[str]) -> LoadedModel:
    # Also for a pickle, which may refer to the user's own classes.
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, here)
    if found := _IN_MODULE.fullmatch(source):
        module = _loading(source, importlib.import_module, found[1])
        model = _loading(source, reduce, getattr, found[2].split("."), module)
        file = getattr(module, "__file__", None) or sys.executable
        return LoadedModel(model, Path(file), found[2])
    path = require_file(Path(source))
    if path.suffix == ".py":
        raise ValueError(f"--model needs the function's name too, as in {path.stem}:predict.")
    if path.suffix.lower() == ".skops":
        return LoadedModel(_from_skops(source, trusted), path)
    return LoadedModel(_loading(source, joblib.load, path), path)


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
    needed = _loading(source, io.get_untrusted_types, file=source)
    if untrusted := [name for name in needed if name not in trusted]:
        raise ValueError(
            f"{source!r} holds types that skops cannot check: {checks.listing(untrusted)}. "
            "Name each one that you trust after --trust."
        )
    return _loading(source, io.load, source, trusted=trusted)


def _loading(source: str, load: Any, *arguments: Any, **options: Any) -> Any:
    try:
        return load(*arguments, **options)
    except (Exception, SystemExit) as error:
        raise LoadError(
            f"Cannot load the model {source!r}: {type(error).__name__}: {error}"
        ) from error
