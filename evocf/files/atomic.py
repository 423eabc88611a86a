"""Writes a file whole or not at all."""

import os
import uuid
from pathlib import Path

PathLike = str | os.PathLike[str]


def write_text(path: PathLike, text: str, *, encoding: str = "utf-8") -> None:
    """Replace `path` with `text`. On any failure, what was there stays."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {str(path)!r}: its folder does not exist.")
    if target.is_dir():
        raise IsADirectoryError(f"Cannot write {str(path)!r}: it is a folder.")
    # Not tempfile: its files are readable by their owner alone, and reports are for sharing.
    draft = target.with_name(f".evocf-{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("x", encoding=encoding, newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        if target.is_file():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
