"""Reads options from a TOML file, and joins them with the flags."""

import tomllib
from pathlib import Path
from typing import Any

from evocf import checks
from evocf.cli.arguments import KEYS
from evocf.cli.paths import require_file
from evocf.options.features import built, feature_from
from evocf.options.keys import Key, Options
from evocf.options.search import METHODS
from evocf.options.targets import KINDS, OPEN_KINDS
from evocf.spec.causes import Causes

MAX_BYTES = 10_000_000
_REPLACED = ("out", "group", "reference")  # lists that a flag does not add to
_WORDS = {str: "text", Path: "a path", int: "a whole number", bool: "true or false"}


def with_config(flags: Options) -> Options:
    """Lists and tables add up, and `mutable` narrows, to lift no constraint. Else a flag wins."""
    options = _read(flags["config"]) if "config" in flags else {}
    if any(kind.name in flags for kind in KINDS):
        _drop_other_target(options, flags)
    for name, value in flags.items():
        shape = KEYS[name].shape if name in options and name not in _REPLACED else "one"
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
    """A target given as flags replaces the file's. The outcome's name stays only with its own."""
    if any(str(flags.get(kind.name)) != str(options.get(kind.name)) for kind in KINDS):
        options.pop("outcome", None)
    # Beside --highest, --label only names the class.
    stated = [kind for kind in OPEN_KINDS if kind.name in flags]
    stated = stated or [kind for kind in KINDS if kind.name in flags]
    kept = {key for kind in stated for key in kind.keys}
    for key in {key for kind in KINDS for key in kind.keys} - kept:
        options.pop(key.name, None)


def _merged(stored: Any, given: Any) -> Any:
    if not (isinstance(stored, dict) and isinstance(given, dict)):
        return given
    return stored | {name: _merged(stored.get(name), value) for name, value in given.items()}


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
    if name in KEYS:
        return _shaped(KEYS[name], value, folder)
    if name == "features" and isinstance(value, str):
        return folder / value
    if name == "features":
        return {column: _feature(column, entry) for column, entry in _table(name, value).items()}
    if name == "causes":
        return Causes(_table(name, value)).parents
    if name in METHODS:
        built(name, METHODS[name], _table(name, value))
        return value
    if name == "plausibility_sample":
        return None if value is False else checks.whole(name, value, 1)
    if name in ("model", "trust", "rule"):
        raise ValueError(f"{name} decides what code runs, so it must be the flag --{name}.")
    known = [*KEYS, *METHODS, "features", "causes", "plausibility_sample"]
    raise checks.unknown("The file", name, "an option", known)


def _shaped(key: Key, value: Any, folder: Path) -> Any:
    if key.shape == "table":
        return _table(key.name, value)
    if key.shape in ("one", "some", "switch", "toggle"):
        return _scalar(key, value, folder)
    if key.shape == "subset" and not isinstance(value, list):
        checks.instance(key.name, value, bool, "true, false or a list of labels")
        return value
    items = checks.sequence(key.name, [value] if isinstance(value, str) else value)
    if key.shape == "pair" and len(items) != 2:
        raise ValueError(f"{key.name} must be [low, high], not {value!r}.")
    return [_scalar(key, item, folder) for item in items]


def _scalar(key: Key, value: Any, folder: Path) -> Any:
    if key.kind is float:
        return checks.number(key.name, value, infinite=True)
    if key.kind in _WORDS and type(value) is not (str if key.kind is Path else key.kind):
        raise TypeError(f"{key.name} must be {_WORDS[key.kind]}, not {value!r}.")
    if key.choices and value not in key.choices:
        raise checks.unknown(key.name, value, "one of its choices", key.choices)
    return folder / value if key.kind is Path else value


def _feature(column: str, entry: Any) -> Any:
    name = f"features.{column}"
    return feature_from(name, _table(name, entry))


def _table(name: str, value: Any) -> dict[str, Any]:
    checks.instance(name, value, dict, "a table")
    return dict(value)
