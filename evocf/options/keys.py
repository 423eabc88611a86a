"""What is known of one option: its flag, its type in a TOML file and its boxes on the live page."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from evocf.options import typed

# The options that were given, under the names of their keys.
Options = dict[str, Any]


class Box(NamedTuple):
    """A text box of the live page. It shows `hint` while it is empty."""

    field: str
    words: str
    hint: str = ""
    read: Callable[[str], Any] = typed.number


@dataclass(frozen=True)
class Key:
    """An option's name, and the values that it takes.

    Attributes
    ----------
    operands, help
        What `--help` shows.
    kind
        The type of each value. `object` stands for one of the model's classes.
    shape
        "some" is one value, or a list if several are given. A toggle is a switch that also has a
        `--no-` flag. A subset is a toggle that may list values, to be on for only those. A table
        has an entry per feature.
    boxes
        One for a value, or two for the ends of an interval.
    """

    name: str
    operands: str
    help: str
    kind: type = str
    shape: Literal["one", "some", "list", "pair", "switch", "toggle", "subset", "table"] = "one"
    choices: tuple[str, ...] | None = None
    boxes: tuple[Box, ...] = ()

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    def read(self, text: str) -> Any:
        """One value of the flag."""
        if self.kind is float:
            return float(typed.number(text, infinite=True))
        if self.kind is int:
            return typed.whole(text)
        return text if self.kind is object else self.kind(text)


def given(options: Options, keys: Iterable[Key]) -> Options:
    return {key.name: options[key.name] for key in keys if key.name in options}
