"""Matches names that people typed, despite stray spaces or another letter case."""

import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

from evocf.question import checks


def tidy(text: str) -> str:
    """Without spaces around it, with plain ones within, and with composed accents."""
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ").strip()


def key(name: Any) -> str:
    """What two spellings of a name share. LightGBM stores "a b" as "a_b"."""
    return "_".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


class Spellings:
    """The known spellings of some columns or levels."""

    def __init__(self, known: Iterable[Any]) -> None:
        self._exact = {str(name): name for name in known}
        self._alike: dict[str, list[Any]] = {}
        for name in self._exact.values():
            self._alike.setdefault(key(name), []).append(name)

    def spelling(self, name: Any) -> Any:
        """The known name that `name` stands for, or else `name` itself."""
        if str(name) in self._exact:
            return self._exact[str(name)]
        alike = self._alike.get(key(name), [name])
        if len(alike) > 1:
            raise ValueError(f"{name!r} could be any of {checks.listing(alike)}. Spell it exactly.")
        return alike[0]

    def find(self, argument: str, name: Any, what: str = "a column") -> Any:
        """The known name that `name` stands for. It is an error if there is none."""
        if str(found := self.spelling(name)) not in self._exact:
            raise checks.unknown(argument, name, what, self._exact.values())
        return found

    def rekey(self, entries: Mapping[Any, Any]) -> dict[Any, Any]:
        return dict(zip(self.respell(entries), entries.values(), strict=True))

    def respell(self, columns: Iterable[Any]) -> list[Any]:
        """A table's `columns` as they are known. One that is spelled exactly keeps its name."""
        columns = list(columns)
        taken = set(map(str, columns)) & set(self._exact)
        free = Spellings(name for text, name in self._exact.items() if text not in taken)
        return [(self if str(name) in taken else free).spelling(name) for name in columns]
