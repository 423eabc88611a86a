"""Saves an answer in the format that the file's suffix names."""

import io
import os
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from evocf.files.atomic import PathLike, write_bytes, write_text
from evocf.files.documents import PathOrFile, name_of_file, write_document
from evocf.files.text import write_csv

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Draw = Callable[["Figure"], object]

PICTURE_SUFFIXES = (".png", ".svg", ".pdf")


class Picture(NamedTuple):
    """`draw` fills a figure of so many `inches`."""

    draw: Draw
    inches: tuple[float, float] = (8, 5.5)


def write_picture(path: PathLike, picture: Picture) -> None:
    kind = Path(path).suffix[1:].lower()
    write_bytes(path, picture_bytes(picture.draw, kind, picture.inches))


def picture_bytes(draw: Draw, kind: str, inches: tuple[float, float], dpi: int = 150) -> bytes:
    from matplotlib.figure import Figure  # pyplot would look for a display

    figure, picture = Figure(figsize=inches, layout="constrained"), io.BytesIO()
    draw(figure)
    figure.savefig(picture, format=kind, dpi=dpi)
    return picture.getvalue()


WRITERS: dict[str, Callable[[PathLike, Any], None]] = {
    ".html": write_text,  # takes a str
    ".txt": write_text,
    ".json": write_document,  # takes what `Format.document` gives
    ".csv": write_csv,  # takes a DataFrame
    **dict.fromkeys(PICTURE_SUFFIXES, write_picture),  # takes a `Picture`
}


def save_as(path: PathOrFile, contents: Mapping[str, Callable[[], Any]]) -> None:
    """Write the file whole or not at all.

    For each suffix on offer, `contents` makes what its writer takes. Only one of them is called.
    An open file takes the JSON.
    """
    if isinstance(path, str | os.PathLike):
        suffix = suffix_of(path, contents)
        WRITERS[suffix](path, contents[suffix]())
        return
    name = name_of_file(path)
    if ".json" not in contents or Path(name).suffix.lower() in WRITERS.keys() - {".json"}:
        raise ValueError(f"Cannot save {name!r}: an open file takes only JSON. Pass its path.")
    write_document(path, contents[".json"]())


def suffix_of(path: PathLike, offered: Collection[str]) -> str:
    """In lower case. A suffix that is not `offered` is refused."""
    suffix = Path(path).suffix.lower()
    if suffix not in offered:
        *others, last = offered
        raise ValueError(
            f"Cannot save {str(path)!r}: its suffix must be {', '.join(others)} or {last}."
        )
    return suffix
