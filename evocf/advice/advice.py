"""Advice for one row, and for many."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from evocf.advice import data, letter
from evocf.advice.data import AdviceData
from evocf.advice.letter import Fields
from evocf.advice.reasons import Reason
from evocf.batches.batch import Batch
from evocf.files.atomic import PathLike
from evocf.files.documents import Json, PathOrFile, name_of_file
from evocf.files.writers import save_as
from evocf.result.data import Status
from evocf.result.text.notes import note_lines

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from evocf.advice.templates import LetterTemplate

LETTER_SUFFIXES = (".html", ".txt", ".json", ".csv")


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Advice(AdviceData):
    """A few options for one row, easiest first. It is plain data, and prints as a letter.

    Attributes
    ----------
    steps : DataFrame
        One line per option and feature: `option`, `feature`, `old`, `new`, `low` and `high`.
        `new` is the value to aim for. `low` and `high` enclose it, and are NaN for a category.
        With causes, the steps are the actions; `rows` also holds their effects, and the cells
        that move with a step to keep the data's relations.
    options : DataFrame
        Per option: the `prediction`, `distance` and `n_changed` of its row; its `margin`, how far
        that lies inside the target; how many points of its ranges were `checked`; and whether
        they are `proven` to hold throughout. An option is `modest` if it keeps less than the
        margin, as the first often does.
    margin : float
        The margin that was asked for, or the default for this model.
    given_up : tuple of str
        Of "margin", "room", "round" and "trend", what no option could keep or, if the time ran
        out, what there was no time to see to.
    """

    @property
    def status(self) -> Status:
        """As a `Result`'s."""
        return self._result.status

    @property
    def stop_reason(self) -> str:
        """With options: "converged", or "time_limit". Without any, as a `Result`'s."""
        return self._result.stop_reason

    @property
    def error(self) -> str | None:
        """Why the status is "failed"."""
        return self._result.error

    @property
    def notes(self) -> tuple[str, ...]:
        """As a `Result`'s. They are printed before the letter, and are never part of it."""
        return self._result.notes

    @property
    def blockers(self) -> tuple[str, ...]:
        """On "not_found", each constraint whose lifting alone gave an answer. More may exist."""
        return self._result.blockers

    @property
    def reasons(self) -> pd.DataFrame:
        """The features that most keep the row from the target, largest first.

        Each `feature` has the row's `value`, the one that is `typical` of records that reach the
        target, and its `share` of the positive Shapley values on the way to those records.
        `typical` is None if most of them lack the value, and NA if it would be a few people's.
        """
        table = pd.DataFrame(list(self._reasons), columns=list(Reason._fields), dtype=object)
        return table.astype({"share": "float64"})

    @property
    def rows(self) -> pd.DataFrame:
        """Per option, the row to aim for, in the data's columns and dtypes."""
        return self._result.counterfactuals

    def letter(
        self,
        *,
        details: bool = False,
        template: PathLike | None = None,
        fields: Fields | None = None,
    ) -> str:
        """The decision, its reasons, the options and what they assume.

        Parameters
        ----------
        details : bool
            Add predictions, distances and columns, for an analyst.
        template : path, optional
            A Jinja template to fill, in place of the built-in one. It runs in Jinja's sandbox.
        fields : dict, optional
            Values such as a name or a date, which a template reads as `fields.name`. The built-in
            letter lists them at its top.
        """
        from evocf.advice import templates  # Jinja is loaded only for a letter

        return templates.as_text(letter.compose(self, details), templates.read(template), fields)

    def plot(self, *, figure: "Figure | None" = None) -> "Figure":
        """Each option's ranges on the features' distributions, with the row's place marked.

        Without a `figure`, pyplot makes one. It is returned, and neither shown nor written.
        """
        from evocf.advice.plot import plot_advice

        return plot_advice(self, figure)

    def to_dict(self) -> Json:
        """The status, the notes, the reasons and the options, as values that strict JSON takes.

        It is for a service to send, and lacks the schema. `save` keeps all.
        """
        from evocf.advice.plain import advice_dict

        return advice_dict(self)

    def save(
        self,
        path: PathOrFile,
        *,
        details: bool = False,
        template: PathLike | None = None,
        fields: Fields | None = None,
    ) -> None:
        """Write the file whole or not at all. The suffix picks the format.

        `.txt` and `.html` are the letter, with the arguments of `letter`. `.json` is what
        `evocf.load` reads, and `.csv` holds the steps for a spreadsheet. A letter that names a
        feature without a label is saved, and a warning is logged. An open text file takes the JSON.
        """
        from evocf.advice import templates

        self._save(path, details, templates.read(template), fields)
        if Path(name_of_file(path)).suffix.lower() in (".html", ".txt"):
            for note in letter.note_on_labels(letter.unlabelled(self)):
                logging.getLogger("evocf").warning(note)

    def _save(
        self,
        path: PathOrFile,
        details: bool,
        template: "LetterTemplate | None",
        fields: Fields | None,
    ) -> None:
        from evocf.advice import templates

        def text() -> str:
            templates.require_plain(template)
            return templates.as_text(letter.compose(self, details), template, fields) + "\n"

        formats = {
            ".html": lambda: templates.as_page(letter.compose(self, details), template, fields),
            ".txt": text,
            ".json": lambda: data.FORMAT.document(data.dump_advice(self)),
            ".csv": lambda: self.steps,
        }
        save_as(path, formats)

    def __repr__(self) -> str:
        notes = "\n".join(note_lines(self.notes))
        return f"{notes}\n\n{self.letter()}" if notes else self.letter()

    def _repr_html_(self) -> str:
        from evocf.advice import templates

        return templates.as_fragment(letter.compose(self, details=False), note_lines(self.notes))


class AdviceList(Batch[Advice]):
    """One `Advice` per row given to `advise_many`, in their order.

    Its summary and its plot are those of an `Audit`, over the options.
    """

    _HEADING = "Advice for"
