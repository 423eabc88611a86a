"""Reads options from a TOML file, and joins them with the flags."""

import tomllib
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from evocf.cli.options import METHODS, OPTIONS, Option, Options
from evocf.cli.paths import require_file
from evocf.question import checks
from evocf.question.causes.graph import Causes
from evocf.question.features import Categorical, Fixed, Inferred, Numeric, OneHot

MAX_BYTES = 10_000_000
_FEATURES = {kind.__name__.lower(): kind for kind in (Numeric, Categorical, OneHot, Fixed)}
_TARGETS = {"label": ["at_least"], "between": [], "value": ["tolerance"]}
_REPLACED = ("out", "group", "reference")  # lists that a flag does not add to
_WORDS = {str: "text", Path: "a path", int: "a whole number", bool: "true or false"}


def with_config(flags: Options) -> Options:
    """Lists and tables add up, and `mutable` narrows, to lift no constraint. Else a flag wins."""
    options = _read(flags["config"]) if "config" in flags else {}
    if flags.keys() & _TARGETS.keys():
        _drop_other_target(options, flags)
    for name, value in flags.items():
        shape = OPTIONS[name].shape if name in options and name not in _REPLACED else "one"
        if name == "mutable" and (stored := options.get(name)) is not None:
            if held := [column for column in value if column not in stored]:
                raise ValueError(f"--mutable names {held[0]!r}, which the file's mutable holds.")
            options[name] = value
        elif shape == "list":
            options[name] += value
        elif shape == "table":
            options[name] = _merged(options[name], value)
        else:
            options[name] = value
    return options


def _drop_other_target(options: Options, flags: Options) -> None:
    if any(str(flags.get(kind)) != str(options.get(kind)) for kind in _TARGETS):
        options.pop("outcome", None)
    for kind in _TARGETS.keys() - flags.keys():
        for name in (kind, *_TARGETS[kind]):
            options.pop(name, None)


def _merged(stored: Any, given: Any) -> Any:
    if not (isinstance(stored, dict) and isinstance(given, dict)):
        return given
    return stored | {key: _merged(stored.get(key), value) for key, value in given.items()}


def _read(path: Path) -> Options:
    if require_file(path).stat().st_size > MAX_BYTES:
        raise ValueError(f"{str(path)!r} is larger than the limit of {MAX_BYTES:,} bytes.")
    try:
        stored = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return {name: _entry(name, value, path.parent) for name, value in stored.items()}
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path}: {error}") from error


def _entry(name: str, value: Any, folder: Path) -> Any:
    if name == "row" and isinstance(value, dict):
        return value
    if name in OPTIONS:
        return _shaped(OPTIONS[name], value, folder)
    if name == "features" and isinstance(value, str):
        return folder / value
    if name == "features":
        return {column: _feature(column, entry) for column, entry in _table(name, value).items()}
    if name == "causes":
        return Causes(_table(name, value)).parents
    if name in METHODS:
        _built(name, METHODS[name], _table(name, value))
        return value
    if name == "plausibility_sample":
        return None if value is False else checks.whole(name, value, 1)
    if name in ("model", "trust"):
        raise ValueError(f"{name} decides what code runs, so it must be the flag --{name}.")
    known = [*OPTIONS, *METHODS, "features", "causes", "plausibility_sample"]
    raise checks.unknown("The file", name, "an option", known)


def _shaped(option: Option, value: Any, folder: Path) -> Any:
    if option.shape == "table":
        return _table(option.name, value)
    if option.shape in ("one", "switch", "toggle"):
        return _scalar(option, value, folder)
    items = checks.sequence(option.name, [value] if isinstance(value, str) else value)
    if option.shape == "pair" and len(items) != 2:
        raise ValueError(f"{option.name} must be [low, high], not {value!r}.")
    return [_scalar(option, item, folder) for item in items]


def _scalar(option: Option, value: Any, folder: Path) -> Any:
    if option.kind is float:
        return checks.number(option.name, value, infinite=True)
    if option.kind in _WORDS and type(value) is not (str if option.kind is Path else option.kind):
        raise TypeError(f"{option.name} must be {_WORDS[option.kind]}, not {value!r}.")
    if option.choices and value not in option.choices:
        raise checks.unknown(option.name, value, "one of its choices", option.choices)
    return folder / value if option.kind is Path else value


def _table(name: str, value: Any) -> dict[str, Any]:
    checks.instance(name, value, dict, "a table")
    return dict(value)


def _feature(column: str, entry: Any) -> Any:
    name = f"features.{column}"
    settings = _table(name, entry)
    if settings and settings.keys() <= {field.name for field in fields(Inferred)}:
        return Inferred(**settings)
    if (kind := str(settings.pop("kind", ""))) not in _FEATURES:
        raise checks.unknown(f"{name}.kind", kind, "a kind of feature", _FEATURES)
    return _built(name, _FEATURES[kind], settings)


def _built(name: str, kind: Any, settings: Mapping[str, Any]) -> Any:
    known = [field.name for field in fields(kind)]
    for setting in settings:
        if setting not in known:
            raise checks.unknown(name, setting, "one of its settings", known)
    return kind(**settings)
