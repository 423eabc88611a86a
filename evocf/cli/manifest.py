"""Sums up an audit's question, so that its folder can refuse any other."""

import hashlib
import json
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from evocf.cli.arguments import ADVICE
from evocf.cli.models import LoadedCode
from evocf.options.constraints import CONSTRAINTS
from evocf.options.keys import Options, given
from evocf.options.search import METHODS, SEARCH
from evocf.options.targets import TARGET

RELEASE = "evocf version"
_READING = ("drop", "type", "decimal", "text", "encoding", "missing", "separator", "header")
_SETTINGS = (*METHODS, "features", "causes", "plausibility_sample", *_READING)


def fingerprint(
    options: Options, models: Sequence[LoadedCode], rules: Sequence[LoadedCode]
) -> dict[str, str]:
    """A digest of each part of the question. Files count by their content, not their path."""
    settings = {name: options[name] for name in _SETTINGS if name in options}
    if options["command"] == "advise":
        settings["advice"] = given(options, ADVICE)
    settings["blockers"] = options.get("blockers", True)
    constraints = given(options, CONSTRAINTS)
    constraints["rules"] = [[each.file, each.attribute] for each in rules]
    parts = {
        "model": [[each.file, each.attribute] for each in models],
        "data": options.get("data"),
        "rows": options["rows"],
        "target": given(options, TARGET),
        "constraints": constraints,
        "settings": given(options, SEARCH) | settings,
    }
    digests = {name: digest(part) for name, part in parts.items()}
    return digests | {RELEASE: version("evocf")}


def digest(part: Any) -> str:
    return hashlib.sha256(json.dumps(part, sort_keys=True, default=_text).encode()).hexdigest()


def _text(value: Any) -> str:
    if not isinstance(value, Path):
        return repr(value)
    with value.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
