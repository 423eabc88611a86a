"""Shows a result, and writes it in the formats that the user asked for."""

import io
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from evocf.answer.result import SUFFIXES, Result
from evocf.cli.paths import require_writable
from evocf.files.atomic import write_bytes
from evocf.files.text import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

EXIT_CODES = {"found": 0, "already_met": 0, "not_found": 1, "failed": 2}
_PICTURES = (".png", ".svg", ".pdf")


def tell(message: str) -> None:
    """One line of progress or of an error. Standard output carries only the answer."""
    print(printable(message), file=sys.stderr)


def check_outputs(paths: Iterable[Path], inputs: Sequence[Path] = ()) -> None:
    for path in paths:
        if path.suffix.lower() not in (known := (*SUFFIXES, *_PICTURES)):
            raise ValueError(
                f"Cannot write {str(path)!r}: its suffix must be one of {', '.join(known)}."
            )
        require_writable(path, inputs)


def deliver(result: Result, paths: Iterable[Path]) -> int:
    """Save and print `result`, and give its exit code."""
    try:
        for path in paths:
            if path.suffix.lower() in _PICTURES:
                save_picture(lambda figure: result.plot(ax=figure.subplots()), path, (8, 5.5))
            else:
                result.save(path)
            tell(f"Wrote {path}")
    finally:  # a full disk must not cost the answer
        print(result)
    return EXIT_CODES[result.status]


def save_picture(
    draw: Callable[["Figure"], object], path: Path, inches: tuple[float, float]
) -> None:
    from matplotlib.figure import Figure  # pyplot would look for a display

    figure, picture = Figure(figsize=inches, layout="constrained"), io.BytesIO()
    draw(figure)
    figure.savefig(picture, format=path.suffix[1:].lower(), dpi=150)
    write_bytes(path, picture.getvalue())
