"""Records which question an audit's folder answers, so that no other is mixed into it."""

import hashlib
import json
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from evocf.cli.models import Loaded
from evocf.cli.options import CONSTRAINTS, METHODS, SEARCH, TARGET, Options, given
from evocf.files.documents import Format

FORMAT = Format("evocf-audit", 1)
NAME = "audit.json"
_READING = ("drop", "type", "decimal", "text", "encoding")
_SETTINGS = (*METHODS, "features", "plausibility_sample", *_READING)


def fingerprint(options: Options, models: Sequence[Loaded]) -> dict[str, str]:
    """A digest of each part of the question. Files count by their content, not their path."""
    settings = {name: options[name] for name in _SETTINGS if name in options}
    parts = {
        "model": [[each.file, each.attribute] for each in models],
        "data": options.get("data"),
        "rows": options["rows"],
        "target": given(options, TARGET),
        "constraints": given(options, CONSTRAINTS),
        "settings": given(options, SEARCH) | settings,
    }
    digests = {
        name: hashlib.sha256(json.dumps(part, sort_keys=True, default=_text).encode()).hexdigest()
        for name, part in parts.items()
    }
    return digests | {"evocf version": version("evocf")}


def _text(value: Any) -> str:
    if not isinstance(value, Path):
        return repr(value)
    with value.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def claim(folder: Path, question: dict[str, str]) -> None:
    """Mark `folder` as this question's, unless it is another's."""
    if not (folder / NAME).exists():
        folder.mkdir(exist_ok=True)
        FORMAT.write(folder / NAME, {"question": question})
        return
    earlier = FORMAT.read(folder / NAME, lambda stored: dict(stored["question"]))
    if changed := [part for part in question if earlier.get(part) != question[part]]:
        raise ValueError(
            f"{str(folder)!r} holds an audit of another question: its {' and '.join(changed)} "
            "changed. Repeat the earlier command to resume it, or give another --out."
        )
