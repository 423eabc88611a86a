"""Which groups an audit's report compares, by which measures, and their figures."""

import math
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from evocf.arrays import Bools
from evocf.audits import comparison, contrasts, tallies
from evocf.audits.comparison import MAX_GROUPS, ComparisonSettings
from evocf.audits.contrasts import Contrast, GroupRows, Measure
from evocf.batches.groups import Groups
from evocf.batches.plot import MOST_GROUPS
from evocf.batches.summary import Summary
from evocf.result.data import ResultData
from evocf.result.text.captions import reported_clause
from evocf.result.text.values import target_text

_NEED, _MEDIAN = Measure("need"), Measure("distance")
_QUARTILES = (0.25, 0.5, 0.75)
_ROUNDED_UP = Context(prec=2, rounding=ROUND_CEILING)  # so that a budget reaches its quartile


class StratifiedContrast(NamedTuple):
    """One group against the reference, by the number of each stratum that holds both."""

    by_stratum: dict[int, Contrast]
    pooled: Contrast


@dataclass(frozen=True, eq=False)
class ReportFigures:
    """Groups, changes and blockers of fewer than `fewest` rows are left out."""

    summary: Summary
    question: ResultData
    groups: Groups
    settings: ComparisonSettings
    fewest: int

    @cached_property
    def rows(self) -> list[GroupRows]:
        """Each group's."""
        return self._rows_among(np.ones(len(self.summary.lines), bool))

    def _rows_among(self, flags: Bools) -> list[GroupRows]:
        known = self.groups.count(flags & ~self.summary.has("failed")).tolist()
        return list(map(GroupRows, known, self.summary.distances(self.groups, flags)))

    @cached_property
    def reference(self) -> int:
        distances = [each.distances for each in self.rows]
        return comparison.reference_of(self.groups, distances, self.settings.reference)

    def compared(self, measure: Measure) -> list[int]:
        """The reference, or the largest group if it is too small; then all others large enough."""
        sizes = [each.count(measure) for each in self.rows]
        first = self.reference if sizes[self.reference] >= self.fewest else int(np.argmax(sizes))
        numbers = [n for n, size in enumerate(sizes) if size >= self.fewest]
        if len(numbers) > MAX_GROUPS:
            self.settings.check_size(self.groups)
        return sorted(numbers, key=lambda number: number != first)

    @cached_property
    def in_need(self) -> list[int]:
        """The groups in which enough rows needed a change, their reference first."""
        return self.compared(_MEDIAN)

    @cached_property
    def leading(self) -> list[int]:
        """The groups that are compared, in the order in which they get room on the page.

        The references lead, then those with a clear difference, then the largest.
        """
        orders = [self.compared(measure) for measure in self.measures]
        pooled = [each.pooled for each in self.stratified]
        numbers = {name: number for number, name in enumerate(self._names)}
        differing = [*contrasts.foremost(self.contrasts), *contrasts.foremost(pooled)]
        rest = sorted({n for order in orders for n in order}, key=lambda n: -self.rows[n].known)
        first = [order[0] for order in orders] + [numbers[name] for name in differing]
        return list(dict.fromkeys(first + rest))

    @cached_property
    def tabled(self) -> set[str]:
        """The names of the groups that the tables have room for."""
        return set(map(self.name, self.leading[: MOST_GROUPS + 1]))

    @cached_property
    def shown(self) -> list[int]:
        """Those among them in which enough rows needed a change."""
        return [number for number in self.in_need if self.name(number) in self.tabled]

    @cached_property
    def too_small(self) -> list[int]:
        return [n for n, each in enumerate(self.rows) if len(each.distances) < self.fewest]

    @cached_property
    def budgets(self) -> list[float]:
        """Round quartiles of the costs of all answers, so chosen without regard to the groups."""
        costs = self.summary.lines["nearest"][self.summary.has("found")]
        if len(costs) < self.fewest:
            return []
        quartiles = np.quantile(costs, _QUARTILES, method="inverted_cdf")
        return [float(_ROUNDED_UP.create_decimal(f"{each:.12g}")) for each in quartiles]

    @cached_property
    def has_medians(self) -> bool:
        """Whether all median costs and their differences are finite, as far as can be told."""
        medians = (self.rows[number].estimate(_MEDIAN).value for number in self.in_need)
        return all(map(math.isfinite, medians)) and all(
            each.is_bounded for each in self._in_medians
        )

    @cached_property
    def _in_medians(self) -> list[Contrast]:
        return self._contrasts(_MEDIAN)

    @cached_property
    def measures(self) -> list[Measure]:
        # All of a group's rows count for need, so one that is rarely refused is still compared.
        # Without rows that need no change, the audit is of refusals alone.
        groups = [self.rows[number] for number in self.compared(_NEED)]
        is_mixed = any(len(each.distances) < each.known for each in groups)
        measures = [_NEED] if is_mixed and len(groups) > 1 else []
        if not self.in_need:
            return measures
        budget = None if self.settings.budget == math.inf else self.settings.budget
        cheap = [Measure("cheap", each) for each in dict.fromkeys(self.budgets) if each != budget]
        return [*measures, Measure("recourse", budget), *([_MEDIAN] if self.has_medians else cheap)]

    @cached_property
    def contrasts(self) -> list[Contrast]:
        """Of every group that is large enough, whether or not the tables have room for it."""
        parts = (self._in_medians if m == _MEDIAN else self._contrasts(m) for m in self.measures)
        return [each for part in parts for each in part]

    def _contrasts(self, measure: Measure) -> list[Contrast]:
        numbers = self.compared(measure)
        return [self._contrast(measure, self.rows, number, numbers[0]) for number in numbers[1:]]

    def _contrast(
        self, measure: Measure, rows: list[GroupRows], number: int, reference: int
    ) -> Contrast:
        names = self.name(number), self.name(reference)
        return contrasts.contrast(measure, names, rows[number], rows[reference], self.settings.seed)

    @cached_property
    def stratified(self) -> list[StratifiedContrast]:
        """Shares can be pooled and medians cannot, so cost is recourse at the middle budget."""
        if (strata := self.settings.strata) is None:
            return []
        measures = [each for each in self.measures if each.kind in ("need", "recourse")]
        if self.in_need and self.budgets and measures[-1].budget is None:
            measures.append(Measure("cheap", self.budgets[len(self.budgets) // 2]))
        tables = [self._rows_among(strata.numbers == n) for n in range(len(strata.index))]
        stratified = []
        for measure in measures:
            reference, *others = self.compared(measure)
            for number in others:
                by_stratum = {
                    stratum: self._contrast(measure, rows, number, reference)
                    for stratum, rows in enumerate(tables)
                    if rows[number].count(measure) and rows[reference].count(measure)
                }
                if by_stratum and self.is_large(all_ := contrasts.pooled([*by_stratum.values()])):
                    stratified.append(StratifiedContrast(by_stratum, all_))
        return stratified

    def is_large(self, contrast: Contrast) -> bool:
        """Enough to be shown."""
        return min(contrast.rows, contrast.reference_rows) >= self.fewest

    @property
    def comparisons(self) -> int:
        """How many the page rests on: those of its conclusion, and those of single strata."""
        singles = (single for each in self.stratified for single in each.by_stratum.values())
        return len(self.contrasts) + len(self.stratified) + sum(map(self.is_large, singles))

    @cached_property
    def counts(self) -> list[dict[Any, Any]]:
        """Each group's summary."""
        return self.summary.by_group(self.groups).to_dict("records")

    @cached_property
    def totals(self) -> dict[Any, Any]:
        """The summary of all rows."""
        return self.summary.by_group(self.everyone).to_dict("records")[0]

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

    @cached_property
    def common_changes(self) -> list[tallies.TypicalChange]:
        (changes,) = tallies.typical_changes(self.summary, self.everyone)
        return [each for each in changes if each.role == "action" and each.rows >= self.fewest]

    @cached_property
    def _names(self) -> list[str]:
        return self.groups.names(self.summary.schema, in_full=True)

    def name(self, number: int) -> str:
        return self._names[number]

    def clause(self, clause: str) -> str:
        return reported_clause(self.summary.schema, self.question.constraints, clause)
