"""The answers for many rows, and who among them has recourse."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from evocf.audits import comparison, tallies
from evocf.audits.comparison import ComparisonSettings
from evocf.audits.options import ReportOptions, ReportSection
from evocf.audits.storage import audit_document
from evocf.batches.batch import Batch, Store
from evocf.batches.groups import Groups, groups_of
from evocf.files.atomic import PathLike
from evocf.files.writers import save_as
from evocf.result.result import Result
from evocf.result.tables import has_consequences
from evocf.views.web.heading import PageHeading

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Audit(Batch[Result]):
    """One `Result` per row given to `explain_many`, or held by a folder, in their order.

    Its methods take groups as `by`: a column of the rows, which need not be a feature; a list of
    such columns; or one group per row, as a list, an array, a Series or a DataFrame. The last two
    are matched by their index if it has the rows' labels. A missing value is a group of its own.
    """

    _HEADING = "Audit of"

    def __init__(self, rows: pd.DataFrame, results: Iterable[Result] | Store[Result]) -> None:
        super().__init__(rows, results)

    def compare(
        self,
        by: Any,
        *,
        reference: Any = None,
        budget: float | None = None,
        seed: int = 0,
        strata: Any = None,
    ) -> pd.DataFrame:
        """Whether a group has less recourse than the reference, or pays more for it.

        Only rows that needed a change count. The measure `recourse` is the share of them with an
        answer, and `distance` is their median nearest distance, with no answer as infinite.

        Parameters
        ----------
        reference : optional
            The group to compare with; a tuple for several columns. The default has most such rows.
        budget : float, optional
            The largest distance that counts as `recourse`.
        seed : int
            For the draws behind the interval of a difference in `distance`.
        strata : optional
            Given as `by` is. Each group is then compared with the reference's rows of the same
            stratum, such as a band of credit history, and the strata lead the index.

        Returns
        -------
        DataFrame
            Indexed by group and measure: `rows`; `value` with its 95% interval, `low` and `high`;
            `difference`, the group's value less the reference's, with `difference_low` and
            `difference_high`; and `small`, true for fewer than 30 rows. What has no rows to rest
            on is NaN, and so is the difference of two infinite medians.
        """
        settings = ComparisonSettings(reference, budget, seed, self._strata(strata, by))
        return comparison.compare(self._summary, self._groups(by), settings)

    def changes(self, by: Any = None) -> pd.DataFrame:
        """Per group, what the best picks change, the commonest first.

        One line per `feature` and `direction`: "up" or "down" by a median `shift` in the feature's
        own units, or "to" a `level`. A missing number that is filled has "to" and no level. So
        many `rows` make that change, a `share` of those with an answer. With causes or derived
        features, `role` is "action" or "effect".
        """
        groups, question = self._groups(by), self._summary.question
        lines = tallies.typical_changes(self._summary, groups)
        table = tallies.as_table(tallies.TypicalChange, lines, groups)
        return table if question and has_consequences(question) else table.drop(columns="role")

    def blockers(self, by: Any = None) -> pd.DataFrame:
        """Per group, each `constraint` whose lifting alone gave some rows an answer.

        It blocks so many `rows`, a `share` of those without an answer. For `untested` more, it is
        unknown whether it does. The search can miss one, so the table may be incomplete.
        """
        groups = self._groups(by)
        lines = tallies.blocking_constraints(self._summary, groups)
        return tallies.as_table(tallies.BlockingConstraint, lines, groups)

    def plot_recourse(self, by: Any = None, *, ax: "Axes | None" = None) -> "Axes":
        """The share with an answer within each distance, for the 7 largest groups.

        Rows without an answer count, so a curve ends below 100%. Up to three curves get a band,
        the 95% interval at each distance. Without an `ax`, pyplot makes one. It is returned.
        """
        from evocf.audits.plot import plot_recourse

        return plot_recourse(self._summary, self._groups(by), ax)

    def save(
        self,
        path: PathLike,
        *,
        by: Any = None,
        reference: Any = None,
        budget: float | None = None,
        seed: int = 0,
        strata: Any = None,
        details: bool = False,
        title: str | None = None,
        about: Mapping[Any, Any] | None = None,
        plans: ReportSection | None = None,
    ) -> None:
        """Write the file whole or not at all. The suffix picks the format.

        `.json` holds every row and result, for `evocf.load`. `.csv` is the summary per row, with
        its groups. `.html` is a report that works offline, with the findings of `compare` under
        the same arguments. It leaves out groups, changes and blockers of fewer than five rows,
        unless `details` asks for those and for a line per row.

        Parameters
        ----------
        title : str, optional
            The report's heading.
        about : dict, optional
            What was audited, such as `{"Model": "Scorecard 4", "Period": "2024"}`. It stands under
            the title with today's date, unless it has a "Date" of its own.
        plans : Plans, optional
            Shown in the report, with their coverage of each group.
        """
        settings = ComparisonSettings(reference, budget, seed, self._strata(strata, by))
        options = ReportOptions(PageHeading(title, about), details, plans)
        formats = self._formats(self._groups(by), settings, options)
        save_as(path, formats | {".json": lambda: audit_document(path, self._rows, self)})

    def _repr_html_(self) -> str:
        from evocf.audits.rows import notebook_table

        return notebook_table(self)

    def _strata(self, strata: Any, by: Any) -> Groups | None:
        if strata is None:
            return None
        if by is None:
            raise ValueError("strata needs groups to compare within them. Give by too.")
        return groups_of(strata, self._rows, "strata")

    def _formats(
        self, groups: Groups, settings: ComparisonSettings, options: ReportOptions
    ) -> dict[str, Callable[[], object]]:
        """The report and the table, for `save_as`."""

        def page() -> str:
            from evocf.audits.report import report  # it loads matplotlib

            return report(self, groups, settings, options)

        return {".html": page, ".csv": lambda: self._summary.spreadsheet(groups)}
