"""Writes advice as the options ask: with details, in a template, and with each row's fields."""

from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path

import pandas as pd

from evocf.advice import letter, templates
from evocf.advice.advice import LETTER_SUFFIXES, Advice
from evocf.advice.letter import Fields, Letter
from evocf.advice.templates import LetterTemplate
from evocf.cli.outputs import EXIT_CODES, check_outputs, tell
from evocf.cli.paths import require_file
from evocf.cli.reading.levels import ExpectedColumn
from evocf.cli.reading.reader import opened
from evocf.files.writers import PICTURE_SUFFIXES, Picture, write_picture
from evocf.options.keys import Options
from evocf.result.text.sentences import counted


class LetterWriter:
    """It reads `--template` and tries it out at once, so that a faulty one wastes no search."""

    def __init__(self, options: Options) -> None:
        self._details = options.get("details", False)
        self._template: LetterTemplate | None = None
        self._fields = pd.DataFrame()
        self._unlabelled: dict[Hashable, None] = {}  # a set that keeps its order
        self._unwritten: list[int] = []  # the accepted rows that the template does not suit
        self._filed: list[tuple[str, Letter]] = []  # what each letter gave up, and its words
        if "template" in options:
            self._template = LetterTemplate(require_file(options["template"]))
            self._fields = _read_fields(self._template.field_names, options)
            self._template.try_out(self._fields_of(0))

    def check_outputs(self, paths: Sequence[Path], inputs: Sequence[Path]) -> None:
        check_outputs(paths, inputs, LETTER_SUFFIXES)
        if any(path.suffix.lower() == ".txt" for path in paths):
            templates.require_plain(self._template)

    def deliver(self, advice: Advice, paths: Iterable[Path], row: int = 0) -> int:
        """Save and print the letter of one `row`, and give its exit code."""
        fields, words = self._fields_of(row), letter.compose(advice, self._details)
        if not (is_suited := self._suits(words, fields)):
            tell(f"evocf: note: No letter was written. {templates.why_unsuited(advice.status)}")
            paths = [path for path in paths if path.suffix.lower() not in (".html", ".txt")]
        try:
            for path in paths:
                self._save(advice, path, fields)
                tell(f"Wrote {path}")
        finally:  # a full disk must not cost the answer
            for note in advice.notes:  # standard output is the letter
                tell(f"evocf: note: {note}")
            self.tell_notes()
            # Nobody reads HTML in a terminal.
            template = self._template if is_suited and not self._is_html else None
            print(templates.as_text(words, template, fields))
        return EXIT_CODES[advice.status]

    def file_away(self, advice: Advice, stem: Path, row: int) -> None:
        """Write one row's letter into a folder."""
        stem.parent.mkdir(exist_ok=True)
        fields, words = self._fields_of(row), letter.compose(advice, self._details)
        offered = [".html"] if self._is_html else [".html", ".txt"]
        if advice.status == "failed":
            offered = []
        elif not self._suits(words, fields):
            offered = []
            self._unwritten.append(row)
        for suffix in (".html", ".txt"):
            if suffix in offered:
                self._save(advice, stem.with_suffix(suffix), fields)
            else:  # an earlier run's letter would pass for this one's
                stem.with_suffix(suffix).unlink(missing_ok=True)
        self._filed.append((", ".join(advice.given_up), words))

    def table(self) -> pd.DataFrame:
        """What the filed letters add to the folder's summary."""
        letters = [words for _, words in self._filed]
        return (
            pd.DataFrame({"given_up": [given_up for given_up, _ in self._filed]})
            .join(_numbered("option", [words.options for words in letters]))
            .assign(modest=[any(words.modest) for words in letters])
            .join(_numbered("reason", [[r.text for r in words.reasons] for words in letters]))
        )

    def tell_notes(self) -> None:
        """Each once, for all the letters."""
        if rows := self._unwritten:
            tell(
                f"evocf: note: No letter was written for {counted(len(rows), 'row')}, such as row "
                f"{rows[0]}. {templates.why_unsuited('already_met')}"
            )
        for note in letter.note_on_labels(self._unlabelled):
            tell(f"evocf: note: {note}")

    @property
    def _is_html(self) -> bool:
        return self._template is not None and self._template.is_html

    def _suits(self, words: Letter, fields: Fields) -> bool:
        return self._template is None or self._template.suits(words, fields)

    def _fields_of(self, row: int) -> Fields:
        return {str(name): cells.iloc[row] for name, cells in self._fields.items()}

    def _save(self, advice: Advice, path: Path, fields: Fields) -> None:
        suffix = path.suffix.lower()
        if suffix in PICTURE_SUFFIXES:
            inches = 11, 0.7 + 1.9 * max(1, len(advice.options))
            write_picture(path, Picture(lambda figure: advice.plot(figure=figure), inches))
        else:
            advice._save(path, self._details, self._template, fields)
        if suffix in (".html", ".txt"):
            self._unlabelled |= dict.fromkeys(letter.unlabelled(advice))


def _numbered(name: str, lines: Sequence[Sequence[str]]) -> pd.DataFrame:
    return pd.DataFrame([{f"{name}_{n}": text for n, text in enumerate(own, 1)} for own in lines])


def _read_fields(names: list[str], options: Options) -> pd.DataFrame:
    """Those of the `names` that are columns in the file of rows, with their cells as written."""
    path = options.get("rows", options.get("data"))
    if not names or path is None or isinstance(options.get("row"), dict):
        return pd.DataFrame()
    with opened(path, options, lambda _: names) as file:
        wanted: dict[Hashable, ExpectedColumn] = {
            name: ExpectedColumn("text") for name in names if name in file.header
        }
        return file.read(wanted, []) if wanted else pd.DataFrame()
