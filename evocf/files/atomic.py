"""Writes a file whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]

_DRAFT = ".evocf-{}.tmp"


def write_text(path: PathLike, text: str, *, encoding: str = "utf-8") -> None:
    write_bytes(path, text.encode(encoding))


def write_bytes(path: PathLike, content: bytes) -> None:
    """Replace `path` with `content`. On any failure, what was there stays."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {str(path)!r}: its folder does not exist.")
    if target.is_dir():
        raise IsADirectoryError(f"Cannot write {str(path)!r}: it is a folder.")
    # Not tempfile: its files are readable by their owner alone, and reports are for sharing.
    draft = target.with_name(_DRAFT.format(uuid.uuid4().hex))
    with _naming(path):
        try:
            with draft.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if target.is_file():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def append_bytes(path: Path, content: bytes) -> None:
    """Unlike a whole file, this can be cut short. Whoever reads `path` must allow for that."""
    with _naming(path), path.open("ab") as file:
        file.write(content)


def remove_drafts(folder: Path) -> None:
    """Delete what writers left behind when they were killed, in `folder` and directly below it."""
    pattern = _DRAFT.format("*")
    for draft in [*folder.glob(pattern), *folder.glob(f"*/{pattern}")]:
        draft.unlink(missing_ok=True)


@contextmanager
def _naming(path: PathLike) -> Iterator[None]:
    """Makes a failed write name `path`. The system's error names no file, or only the draft."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
