"""JSON files that state their format and version."""

import io
import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, TypeVar

from evocf.files.atomic import PathLike, write_text

T = TypeVar("T")
Json = dict[str, Any]
PathOrFile = PathLike | IO[str]

MAX_BYTES = 500_000_000


@dataclass(frozen=True)
class Format:
    """A kind of file, and the newest version of it that this release writes and reads.

    `migrations` maps a version to the function that turns its content into the next version's.
    A version that only gained keys with defaults needs none.
    """

    name: str
    version: int
    migrations: Mapping[int, Callable[[Json], Json]] = field(default_factory=dict)

    def document(self, body: Json) -> Json:
        return {"format": self.name, "version": self.version, **body}

    def write(self, path: PathOrFile, body: Json) -> None:
        write_document(path, self.document(body))

    def read(self, path: PathOrFile, build: Callable[[Json], T]) -> T:
        """Check the file's format and version, then `build` an object from its content."""
        return read_one_of(path, (self, build))

    def _build(self, shown: str, document: Json, build: Callable[[Json], T]) -> T:
        version = document.get("version")
        if not isinstance(version, int) or version < 1:
            raise ValueError(f"{shown} is damaged: its version is {version!r}.")
        if version > self.version:
            raise ValueError(
                f"{shown} has format version {version}, and this evocf reads up to "
                f"{self.version}. Upgrade evocf to open it."
            )
        try:
            for older in range(version, self.version):
                document = self.migrations.get(older, dict)(document)
            return build(document)
        except ImportError as error:
            raise ValueError(f"{shown} needs a package that is missing: {error}") from error
        except Exception as error:  # pandas and NumPy answer nonsense with errors of any kind
            raise ValueError(f"{shown} is damaged: {type(error).__name__}: {error}") from error


def name_of_file(path: PathOrFile) -> str:
    """The path, or an open file's name. One without a name is called after its class."""
    if isinstance(path, str | os.PathLike):
        return os.fspath(path)
    if not (hasattr(path, "read") or hasattr(path, "write")):
        raise TypeError(f"path must be a path or an open text file, not {path!r}.")
    name = getattr(path, "name", None)
    return name if isinstance(name, str) else f"<{type(path).__name__}>"


def write_document(path: PathOrFile, document: Json) -> None:
    """An open file gets one line, where it stands, and stays open."""
    shown = repr(name_of_file(path))
    if isinstance(path, io.RawIOBase | io.BufferedIOBase):
        raise TypeError(f"Cannot save {shown}: it is open for bytes. Open it as text, with 'w'.")
    text = json.dumps(document, allow_nan=False) + "\n"  # ASCII, so a byte per character
    if len(text) > MAX_BYTES:
        raise ValueError(
            f"Cannot save {shown}: it would pass the limit of {MAX_BYTES:,} bytes, and "
            "could not be loaded."
        )
    if isinstance(path, str | os.PathLike):
        write_text(path, text)
    else:
        path.write(text)


def read_one_of(path: PathOrFile, *kinds: tuple[Format, Callable[[Json], T]]) -> T:
    """As `Format.read`, by whichever of the formats the file states."""
    shown = repr(name_of_file(path))
    if (content := _content(path)) is None:
        raise ValueError(f"{shown} is larger than the limit of {MAX_BYTES:,} bytes.")
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{shown} is cut short or is not JSON: {error}") from error
    name = document.get("format") if isinstance(document, dict) else None
    for kind, build in kinds:
        if name == kind.name:
            return kind._build(shown, document, build)
    found = f" Its format is {name!r}." if isinstance(name, str) else ""
    raise ValueError(f"{shown} is not an {kinds[0][0].name} file.{found}")


def _content(path: PathOrFile) -> bytes | None:
    """None if there is too much. As bytes, since `json` skips a byte order mark only in those."""
    if isinstance(path, str | os.PathLike):
        return None if Path(path).stat().st_size > MAX_BYTES else Path(path).read_bytes()
    read = path.read(MAX_BYTES + 1)
    content = read.encode() if isinstance(read, str) else read
    return None if len(content) > MAX_BYTES else content
