"""Judges a row's file by what it states, since folders of the first release list no checksums."""

from collections.abc import Callable
from typing import Any

from evocf.result.result import Result

# Whether a result belongs in the folder.
Belongs = Callable[[Result], bool]


def asks_as_the_first() -> Belongs:
    """A reader knows the question only from the files themselves."""
    first: list[tuple[Any, ...]] = []

    def belongs(result: Result) -> bool:
        if not first:
            first.append(_stated_question(result))
        return _stated_question(result) == first[0]

    return belongs


def _stated_question(result: Result) -> tuple[Any, ...]:
    """The parts that every release has recorded alike."""
    method = [result.method.get(key) for key in ("name", "max_evaluations", "time_limit")]
    return result.target, result.constraints, result.distance, result.seed, method
