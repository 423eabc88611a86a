"""Shows a result or advice, and writes it in the formats that the user asked for."""

import io
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from evocf.answer.advice.advice import LETTER_SUFFIXES, Advice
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


def check_outputs(paths: Iterable[Path], inputs: Sequence[Path] = (), advice: bool = False) -> None:
    known = (*(LETTER_SUFFIXES if advice else SUFFIXES), *_PICTURES)
    for path in paths:
        if path.suffix.lower() not in known:
            raise ValueError(
                f"Cannot write {str(path)!r}: its suffix must be one of {', '.join(known)}."
            )
        require_writable(path, inputs)


def deliver(answer: Result | Advice, paths: Iterable[Path], details: bool = False) -> int:
    """Save and print `answer`, and give its exit code. `details` is for a letter."""
    try:
        for path in paths:
            _save(answer, path, details)
            tell(f"Wrote {path}")
    finally:  # a full disk must not cost the answer
        print(answer.letter(details=details) if isinstance(answer, Advice) else answer)
    return EXIT_CODES[answer.status]


def _save(answer: Result | Advice, path: Path, details: bool) -> None:
    is_picture = path.suffix.lower() in _PICTURES
    if isinstance(answer, Result):
        if is_picture:
            save_picture(lambda figure: answer.plot(ax=figure.subplots()), path, (8, 5.5))
        else:
            answer.save(path)
    elif is_picture:
        inches = 11, 0.7 + 1.9 * max(1, len(answer.options))
        save_picture(lambda figure: answer.plot(figure=figure), path, inches)
    else:
        answer.save(path, details=details)


def save_picture(
    draw: Callable[["Figure"], object], path: Path, inches: tuple[float, float]
) -> None:
    from matplotlib.figure import Figure  # pyplot would look for a display

    figure, picture = Figure(figsize=inches, layout="constrained"), io.BytesIO()
    draw(figure)
    figure.savefig(picture, format=path.suffix[1:].lower(), dpi=150)
    write_bytes(path, picture.getvalue())
