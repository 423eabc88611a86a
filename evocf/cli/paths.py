"""Checks on paths, made before the search so that a typo wastes no work."""

import os
from collections.abc import Iterable
from pathlib import Path


def require_file(path: Path) -> Path:
    if not path.is_file():
        cause = "is not a regular file" if path.exists() else "does not exist"
        raise ValueError(f"{str(path)!r} {cause}.")
    return path


def require_writable(path: Path, inputs: Iterable[Path] = (), *, folder: bool = False) -> None:
    """Refuse a file, or with `folder` a folder, that cannot or must not be written."""
    home = path if folder and path.is_dir() else path.resolve().parent
    if path.exists() and not (path.is_dir() if folder else path.is_file()):
        cause = f"it is not a {'folder' if folder else 'regular file'}"
    elif path.exists() and any(given.exists() and path.samefile(given) for given in inputs):
        cause = "it is one of the input files"
    elif not home.is_dir():
        cause = "its folder does not exist"
    elif not os.access(home, os.W_OK):
        cause = "its folder is read-only"
    else:
        return
    raise ValueError(f"Cannot write {str(path)!r}: {cause}.")
