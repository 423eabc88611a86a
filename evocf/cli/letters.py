"""Writes a letter for each row of a folder of advice."""

from pathlib import Path
from typing import Any

from evocf.answer.advice import letter
from evocf.answer.advice.advice import Advice
from evocf.answer.result import Result


class Letters:
    """`lines` gathers what each row adds to the folder's table."""

    def __init__(self, folder: Path, details: bool) -> None:
        self._folder, self._details = folder / "letters", details
        self.lines: list[dict[str, Any]] = []

    def write(self, advice: Advice) -> Result:
        """Write the next row's letter, and give its options as a result, for the summary."""
        self._folder.mkdir(exist_ok=True)
        for suffix in (".html", ".txt") if advice.status != "failed" else ():
            advice.save(self._folder / f"{len(self.lines):06}{suffix}", details=self._details)
        options = enumerate(letter.compose(advice, details=False).options, start=1)
        sentences = {f"option_{place}": sentence for place, sentence in options}
        self.lines.append({"given_up": ", ".join(advice.given_up)} | sentences)
        return advice._result
