"""Stands in for a user's function wherever only plain data may be kept."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn


@dataclass(frozen=True)
class Named:
    """The name of a rule or of a derived feature's function, without its code."""

    name: str

    def __call__(self, *_: object) -> NoReturn:
        raise ValueError(
            f"Only the name of {self.name!r} was kept. Pass the function itself, in rules= or "
            "in Schema.load(path, derived=...)."
        )


def name_of(function: Callable[..., Any], otherwise: str) -> str:
    name = function.name if isinstance(function, Named) else getattr(function, "__name__", "")
    return otherwise if name in ("", "<lambda>") else name
