"""Writes a matplotlib picture whole or not at all."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from evocf.files.atomic import PathLike, write_bytes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Draw = Callable[["Figure"], object]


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
