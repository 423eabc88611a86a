"""Opens whatever answer was saved."""

from collections.abc import Callable
from functools import partial

from evocf.answer import storage
from evocf.answer.advice import contents
from evocf.answer.advice.advice import Advice
from evocf.answer.result import Result
from evocf.files.atomic import PathLike
from evocf.files.documents import Format, Json, read_one_of


def load(path: PathLike) -> Result | Advice:
    """Read a result or advice that was saved as `.json`. It needs no model and runs no code."""
    kinds: list[tuple[Format, Callable[[Json], Result | Advice]]] = [
        (storage.FORMAT, partial(storage.load_findings, Result)),
        (contents.FORMAT, partial(contents.load_contents, Advice)),
    ]
    return read_one_of(path, *kinds)
