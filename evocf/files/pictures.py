"""Writes a matplotlib picture whole or not at all."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from evocf.files.atomic import write_bytes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Draw = Callable[["Figure"], object]


def save_picture(draw: Draw, path: Path, inches: tuple[float, float]) -> None:
    write_bytes(path, picture_bytes(draw, path.suffix[1:].lower(), inches))


def picture_bytes(draw: Draw, kind: str, inches: tuple[float, float], dpi: int = 150) -> bytes:
    from matplotlib.figure import Figure  # pyplot would look for a display

    figure, picture = Figure(figsize=inches, layout="constrained"), io.BytesIO()
    draw(figure)
    figure.savefig(picture, format=kind, dpi=dpi)
    return picture.getvalue()
