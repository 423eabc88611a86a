"""Shows an answer, and writes it in the formats that the user asked for."""

import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from evocf.cli.paths import require_writable
from evocf.files.text import printable
from evocf.files.writers import PICTURE_SUFFIXES, Picture, save_as, suffix_of, write_picture
from evocf.options.keys import Options
from evocf.result.result import SUFFIXES, Result
from evocf.views.web.heading import PageHeading

EXIT_CODES = {"found": 0, "already_met": 0, "not_found": 1, "failed": 2}


def tell(message: str) -> None:
    """One line of progress or of an error. Standard output carries only the answer."""
    print(printable(message), file=sys.stderr)


def heading_from(options: Options) -> PageHeading:
    """Without `--about`, a page names the files of the model and the rows, but not their paths."""
    if "about" in options or "model" not in options:
        return PageHeading(options.get("title"), options.get("about"))
    about = {"Model": ", ".join(Path(source).name for source in options["model"])}
    if rows := options.get("rows", options.get("data")):
        about["File"] = rows.name
    return PageHeading(options.get("title"), about)


def check_outputs(
    paths: Iterable[Path], inputs: Sequence[Path] = (), suffixes: Sequence[str] = SUFFIXES
) -> None:
    """`suffixes` are those that the answer saves. Any answer also has a picture."""
    for path in paths:
        suffix_of(path, (*suffixes, *PICTURE_SUFFIXES))
        require_writable(path, inputs)


def deliver(result: Result, paths: Iterable[Path]) -> int:
    """Save and print `result`, and give its exit code."""
    try:
        for path in paths:
            if path.suffix.lower() in PICTURE_SUFFIXES:
                write_picture(path, Picture(lambda figure: result.plot(ax=figure.subplots())))
            else:
                result.save(path)
            tell(f"Wrote {path}")
    finally:  # a full disk must not cost the answer
        print(result)
    return EXIT_CODES[result.status]


def write_all(
    paths: Iterable[Path], formats: dict[str, Callable[[], object]], picture: Picture
) -> None:
    """`formats` is as `save_as` takes it."""
    for path in paths:
        save_as(path, formats | dict.fromkeys(PICTURE_SUFFIXES, lambda: picture))
        tell(f"Wrote {path}")
