"""A feature's declaration as a table of options, and back."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from evocf import checks
from evocf.options.keys import Options
from evocf.spec.features import KINDS, Derived, Inferred, Labelled, OneHot, kind_of

_KINDS = {name: kind for name, kind in KINDS.items() if kind is not Derived}  # which is code


def feature_from(argument: str, table: Options) -> Any:
    """Words need no `kind`, and nor do settings that only one kind has."""
    settings = dict(table)
    if "kind" in settings:
        if (kind := str(settings.pop("kind"))) not in _KINDS:
            raise checks.unknown(f"{argument}.kind", kind, "a kind of feature", _KINDS)
        return built(argument, _KINDS[kind], settings)
    if settings and settings.keys() <= set(_settings_of(Inferred)):
        return Inferred(**settings)
    _check_names(argument, settings, [name for k in _KINDS.values() for name in _settings_of(k)])
    fitting = [each for each in _KINDS.values() if settings.keys() <= set(_settings_of(each))]
    if "columns" not in settings:  # so that `ordered` alone still means a category
        fitting = [each for each in fitting if each is not OneHot]
    if len(fitting) != 1:
        raise ValueError(f"{argument} needs a kind: one of {checks.listing(_KINDS)}.")
    return fitting[0](**settings)


def feature_options(feature: Labelled) -> Options:
    table = {name: getattr(feature, name) for name in _settings_of(type(feature))}
    if names := table.get("names"):  # a key is text, which spells any other level in lower case
        table["names"] = {
            level if isinstance(level, str) else str(level).lower().removesuffix(".0"): words
            for level, words in names.items()
        }
    if isinstance(feature, Inferred):
        return table
    return {"kind": kind_of(feature), **table}


def built(argument: str, kind: Any, settings: Options) -> Any:
    """The dataclass `kind` with these settings. A misspelt one is named."""
    _check_names(argument, settings, _settings_of(kind))
    return kind(**settings)


def _settings_of(kind: Any) -> list[str]:
    return [field.name for field in fields(kind)]


def _check_names(argument: str, settings: Iterable[str], known: list[str]) -> None:
    for setting in settings:
        if setting not in known:
            raise checks.unknown(argument, setting, "one of its settings", known)
