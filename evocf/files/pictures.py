"""Writes a matplotlib picture whole or not at all."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from evocf.files.atomic import write_bytes

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def save_picture(
    draw: Callable[["Figure"], object], path: Path, inches: tuple[float, float]
) -> None:
    from matplotlib.figure import Figure  # pyplot would look for a display

    figure, picture = Figure(figsize=inches, layout="constrained"), io.BytesIO()
    draw(figure)
    figure.savefig(picture, format=path.suffix[1:].lower(), dpi=150)
    write_bytes(path, picture.getvalue())
