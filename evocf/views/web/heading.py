"""What stands at the top of a page that is handed on: its title, its subject and its date."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from evocf import checks
from evocf.files.text import printable


@dataclass(frozen=True)
class PageHeading:
    """The arguments `title` and `about` of `save`."""

    title: str | None = None
    about: Mapping[Any, Any] | None = None

    def __post_init__(self) -> None:
        if self.title is not None:
            checks.instance("title", self.title, str, "text")
        if self.about is not None:
            checks.instance("about", self.about, Mapping, "a dict such as {'Model': 'Scorecard 4'}")

    def filled(self, title: str, facts: Mapping[str, str]) -> dict[str, Any]:
        """For the template. The page's own `title`, `facts` and date give way to the user's."""
        given = [(printable(term), printable(text)) for term, text in (self.about or {}).items()]
        taken = {term.casefold() for term, _ in given}
        own = {**facts, "Date": datetime.date.today().isoformat()}
        return {
            "title": printable(self.title) if self.title else title,
            "about": given + [(term, own[term]) for term in own if term.casefold() not in taken],
        }
