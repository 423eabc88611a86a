"""Which groups an audit's report shows, and their figures."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from evocf.answer.findings import Findings
from evocf.answer.text.words import clause_text, target_text
from evocf.arrays import Bools
from evocf.audits import comparison, intervals, tallies, wording
from evocf.audits.comparison import ComparisonSettings, Measurement
from evocf.audits.intervals import Estimate
from evocf.batches.groups import Groups, largest
from evocf.batches.plot import MOST_GROUPS
from evocf.batches.summary import Summary


@dataclass(frozen=True, eq=False)
class ReportFigures:
    """Groups, changes and blockers of fewer than `fewest` rows are left out."""

    summary: Summary
    question: Findings
    groups: Groups
    settings: ComparisonSettings
    fewest: int

    @cached_property
    def distances(self) -> list[Any]:
        return self.summary.distances(self.groups)

    @cached_property
    def reference(self) -> int:
        return comparison.reference_of(self.groups, self.distances, self.settings.reference)

    def _compared(self, sizes: list[int]) -> list[int]:
        """The reference, or the largest group if it is too small; then the largest others."""
        first = self.reference if sizes[self.reference] >= self.fewest else int(np.argmax(sizes))
        others = [n for n in largest(sizes, MOST_GROUPS) if n != first]
        return [n for n in (first, *others) if sizes[n] >= self.fewest]

    @cached_property
    def shown(self) -> list[int]:
        return self._compared([len(each) for each in self.distances])

    @property
    def others(self) -> list[int]:
        return self.shown[1:]

    @cached_property
    def measured(self) -> dict[str, list[tuple[str, Measurement]]]:
        """For each measure, the groups' names and figures. The reference is first."""
        measured = {"need": self._needs()}
        if self.shown:
            compared = comparison.measure(self.distances, self.shown, self.shown[0], self.settings)
            names = list(map(self.name, self.shown))
            measured |= {key: list(zip(names, each, strict=True)) for key, each in compared.items()}
        return {key: lines for key, lines in measured.items() if lines}

    def _needs(self) -> list[tuple[str, Measurement]]:
        """All of a group's rows count here, so one that is rarely refused is still compared."""
        known = self.groups.count(~self.summary.has("failed")).tolist()
        numbers = self._compared(known)
        # Without rows that need no change, the audit is of refusals alone.
        if len(numbers) < 2 or all(len(self.distances[n]) == known[n] for n in numbers):
            return []
        shares = [intervals.share(len(self.distances[n]), known[n]) for n in numbers]
        gaps = [Estimate(0, 0, 0), *(intervals.share_difference(s, shares[0]) for s in shares[1:])]
        lines = zip(numbers, shares, gaps, strict=True)
        return [(self.name(n), Measurement(known[n], share, gap)) for n, share, gap in lines]

    @cached_property
    def counts(self) -> list[dict[Any, Any]]:
        """The summary of each group that is shown."""
        return self.summary.by_group(self.groups).iloc[self.shown].to_dict("records")

    @cached_property
    def is_untested(self) -> Bools:
        """The rows without an answer for which some constraint was not tested."""
        lines = self.summary.lines
        return self.summary.has("not_found") & lines["untested"].map(bool).to_numpy(bool)

    @cached_property
    def everyone(self) -> Groups:
        return Groups(self.groups.table.iloc[:, :0])

    @property
    def target(self) -> str:
        return "its own target" if self.summary.target is None else target_text(self.summary.target)

    @property
    def budget(self) -> str:
        """Empty without one."""
        budget = self.settings.budget
        return "" if budget in (None, math.inf) else f" at a cost of {budget:,.10g} or less"

    @cached_property
    def common_changes(self) -> list[tallies.TypicalChange]:
        (changes,) = tallies.typical_changes(self.summary, self.everyone)
        return [each for each in changes if each.role == "action" and each.rows >= self.fewest]

    def words(self, measure: str) -> wording.MeasureWords:
        return wording.measures(self.budget)[measure]

    def name(self, number: int) -> str:
        return self.groups.name(self.summary.schema, number, in_full=True)

    def clause(self, clause: str) -> str:
        return clause_text(self.summary.schema, self.question.constraints, clause)
