"""What an audit's HTML report says. It is for a committee, so it shows groups and no person."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from evocf.answer.display.report import _constraints
from evocf.answer.findings import Findings
from evocf.answer.text import notes
from evocf.answer.text.captions import cell_text
from evocf.answer.text.glossary import DISTANCES
from evocf.answer.text.wording import conditions, counted, joined
from evocf.answer.text.words import clause_text, difference_text, feature_text, target_text
from evocf.arrays import Bools
from evocf.audits import comparison, intervals, tallies, wording
from evocf.audits.comparison import SMALL_BELOW, ComparisonSettings, Measurement
from evocf.audits.intervals import Estimate
from evocf.audits.plot import COLOURS, LINES, MOST_BANDS, draw_curves
from evocf.audits.wording import Statement
from evocf.batches.groups import Groups, largest
from evocf.batches.plot import MOST_GROUPS
from evocf.batches.summary import BREAKS_CONSTRAINT, Summary, outcome_text
from evocf.files.pictures import picture_bytes
from evocf.files.text import printable
from evocf.question.metric import build_metric
from evocf.question.schema import Layout
from evocf.views.labels import percent
from evocf.views.web import pages

FEWEST_SHOWN = 5  # rows; the typical change or the blocker of one row is that person's own
_MOST_LISTED = 5  # changes or constraints of a group
_MOST_ROWS = 10_000  # with details
_INCHES = {"wide": (7.6, 3.9), "narrow": (3.9, 3.6)}


def report(
    summary: Summary, groups: Groups, settings: ComparisonSettings, *, details: bool = False
) -> str:
    """`details` shows every row and the smallest groups."""
    if summary.question is None:
        raise ValueError("There is nothing to report: this audit has no rows.")
    page = _Report(summary, summary.question, groups, settings, 1 if details else FEWEST_SHOWN)
    comparisons = sum(len(each) - 1 for each in page.measured.values())
    return pages.printable_page(
        "audits/report.html",
        {
            "target": page.target,
            "rows": counted(len(summary.lines), "row"),
            "by": groups.title(summary.schema),
            "warning": summary.unfinished,
            "findings": list(page.findings()),
            "question": page.question_lines(),
            "constraints": _constraints(summary.question),
            "groups": page.group_lines(),
            "left_out": page.left_out(),
            "budget": page.budget,
            "comparisons": page.comparisons(),
            "curves": page.curves(),
            "fewest": page.fewest,
            "most_listed": _MOST_LISTED,
            "small_below": SMALL_BELOW,
            "limits": wording.limits(comparisons, bool(summary.question.graph)),
            "details": page.row_lines() if details else [],
            "more_rows": max(0, len(summary.lines) - _MOST_ROWS),
        },
    )


@dataclass(frozen=True, eq=False)
class _Report:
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
            figures = comparison.measure(self.distances, self.shown, self.shown[0], self.settings)
            names = list(map(self._name, self.shown))
            measured |= {key: list(zip(names, each, strict=True)) for key, each in figures.items()}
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
        return [(self._name(n), Measurement(known[n], share, gap)) for n, share, gap in lines]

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

    def findings(self) -> Iterator[Statement]:
        (counts,) = self.summary.by_group(self.everyone).to_dict("records")
        yield wording.on_all_rows({str(key): n for key, n in counts.items()}, self.target)
        for key, measured in self.measured.items():
            yield from wording.on_differences(self._words(key), measured[1:], measured[0])
        enough = f"at least {counted(self.fewest, 'row')} needed a change"
        if self.groups.table.columns.size and not self.others:
            yield Statement(
                "No groups could be compared in recourse or cost.",
                f"That takes two in which {enough}.",
            )
        elif self.others and self.shown[0] != self.reference:
            yield Statement(
                f"For recourse and cost, the reference is “{self._name(self.shown[0])}”.",
                f"The one that was asked for is not among the groups in which {enough}.",
            )
        for change in self.common_changes[:1]:
            yield Statement(
                f"The commonest change is to {wording.change_text(self.summary.schema, change)}.",
                f"It is part of the best answer for {change.rows:,} of the "
                f"{counted(counts['found'], 'row')} with one."
                + " The amount is their median."
                * (change.direction != "to"),
            )
        yield from self._on_blockers(counts["not_found"])

    def _on_blockers(self, missed: int) -> Iterator[Statement]:
        (blocking,) = tallies.blocking_constraints(self.summary, self.everyone)
        untested = counted(int(self.is_untested.sum()), "row")
        unknown = f"For {untested}, some or all constraints were not tested."
        if blocking and blocking[0].rows >= self.fewest:
            clause = self._clause(blocking[0].constraint)
            yield Statement(
                f"The constraint most often in the way is “{clause}”.",
                f"Lifting it alone gave an answer for {blocking[0].rows:,} of the "
                f"{counted(missed, 'row')} without one."
                + f" {unknown}"
                * any(each.untested for each in blocking),
            )
        elif blocking and not blocking[0].rows:
            yield Statement("It is unknown which constraints are in the way.", unknown)

    def question_lines(self) -> dict[str, str]:
        question, target = self.question, self.summary.target
        method = question.method
        effort = f"up to {method['max_evaluations']:,} predictions for each row"
        if seconds := method.get("time_limit"):
            effort += f", within {seconds:g} seconds"
        wanted = "Each row has its own" if target is None else self.target
        if target is not None and printable(target) != wanted:
            wanted += f", where the model gives {printable(target)}"
        causes = " ".join(notes.on_the_causes(question.schema, question.graph, ()))
        return {
            "Target": wanted,
            "Cost": " ".join([DISTANCES[question.distance], *self._unit_of_cost()]),
            "Search": f"{printable(method['name'])}, with {effort}; seed {question.seed}.",
        } | ({"Causes": causes} if causes else {})

    def _unit_of_cost(self) -> Iterator[str]:
        """What a cost of 1 buys of the numbers that change most."""
        schema, layout = self.summary.schema, Layout(self.summary.schema)
        metric = build_metric(layout, self.question.distance, self.question.constraints.costs)
        sizes = dict(zip(layout.features, 1 / metric.per_unit, strict=True))
        names = dict.fromkeys(c.feature for c in self.common_changes if c.direction != "to")
        examples = [
            f"{feature_text(schema, n)} by {difference_text(schema, n, float(f'{sizes[n]:.2g}'))}"
            for n in list(names)[:3]
        ]
        if examples:
            yield f"So it costs 1 to change {joined(examples, 'or')}."

    def group_lines(self) -> list[dict[str, Any]]:
        changes = tallies.typical_changes(self.summary, self.groups)
        blocking = tallies.blocking_constraints(self.summary, self.groups)
        return [
            {
                "name": self._name(number),
                **_outcomes(own),
                "actions": self._changes(changes[number], "action"),
                "effects": self._changes(changes[number], "effect"),
                "blockers": [
                    each._replace(constraint=self._clause(each.constraint))
                    for each in blocking[number][:_MOST_LISTED]
                    if each.rows >= self.fewest
                ],
                "is_blocked": any(each.rows for each in blocking[number]),
                "untested": untested,
            }
            for number, own, untested in zip(
                self.shown,
                self.counts,
                self.groups.count(self.is_untested)[self.shown],
                strict=True,
            )
        ]

    def _changes(self, changes: list[tallies.TypicalChange], role: str) -> list[dict[str, Any]]:
        listed = [each for each in changes if each.role == role and each.rows >= self.fewest]
        schema = self.summary.schema
        return [
            {"text": wording.change_text(schema, each), "rows": each.rows, "share": each.share}
            for each in listed[:_MOST_LISTED]
        ]

    def left_out(self) -> list[str]:
        few = sum(len(each) < self.fewest for each in self.distances)
        rest = len(self.distances) - few - len(self.shown)
        reason = f"fewer than {self.fewest} rows" if self.fewest > 1 else "no row"
        lines = {
            f"Not shown: {counted(few, 'group')} in which {reason} needed a change.": few,
            f"Not shown, for lack of room: {counted(rest, 'smaller group')}.": rest,
        }
        return [text for text, applies in lines.items() if applies]

    def comparisons(self) -> dict[str, list[dict[str, Any]]]:
        return {key: _table(self._words(key), each) for key, each in self.measured.items()}

    def curves(self) -> dict[str, Any] | None:
        """The legend is left to the page, whose fonts have every script."""
        sizes = [len(self.distances[number]) for number in self.others]
        drawn = [*self.shown[:1], *(self.others[n] for n in largest(sizes, len(COLOURS) - 1))]
        if not any(np.isfinite(self.distances[number]).any() for number in drawn):
            return None
        distances = [self.distances[number] for number in drawn]

        def draw(figure: Any) -> None:
            draw_curves(figure.add_subplot(), distances, self.settings.budget)

        return {
            **{key: picture_bytes(draw, "png", inches, dpi=220) for key, inches in _INCHES.items()},
            "keys": [
                (self._name(number), COLOURS[place], LINES[place % len(LINES)])
                for place, number in enumerate(drawn)
            ],
            "has_bands": len(drawn) <= MOST_BANDS,
            "is_cut": len(drawn) < len(self.shown),
        }

    def row_lines(self) -> list[list[str]]:
        schema, lines = self.summary.schema, self.summary.lines[:_MOST_ROWS]
        return [
            [
                cell_text(label),
                self.groups.name(schema, number),
                _outcome_text(line),
                "" if line["outcome"] != "found" else wording.cost(line["nearest"]),
                self._reason(line),
            ]
            for label, number, line in zip(
                lines.index.tolist(), self.groups.numbers, lines.to_dict("records"), strict=False
            )
        ]

    def _reason(self, line: dict[Any, Any]) -> str:
        if line["outcome"] == "found":
            schema = self.summary.schema
            return f"If {conditions(schema, line['actions'], line['effects'], 2 * _MOST_LISTED)}"
        if line["outcome"] == "failed":
            return printable(line["error"])
        if line["outcome"] == BREAKS_CONSTRAINT:
            return ""
        return "; ".join(map(self._clause, line["blockers"]))

    def _words(self, measure: str) -> wording.MeasureWords:
        return wording.measures(self.budget)[measure]

    def _name(self, number: int) -> str:
        return self.groups.name(self.summary.schema, number, in_full=True)

    def _clause(self, clause: str) -> str:
        return clause_text(self.summary.schema, self.question.constraints, clause)


def _outcome_text(line: dict[Any, Any]) -> str:
    if line["outcome"] == "not_found" and line["lower_bound"] == math.inf:
        return "proven impossible"
    return outcome_text(line["outcome"])


def _outcomes(counts: dict[Any, Any]) -> dict[str, Any]:
    found, missed, impossible = (counts[k] for k in ("found", "not_found", "proven_impossible"))
    needing, parts = found + missed, (found, missed - impossible, impossible)
    return {
        "rows": counts["rows"],
        "failed": counts["failed"],
        "found": found,
        "missed": missed,
        "needing": (needing, percent(needing / (counts["rows"] - counts["failed"]))),
        "outcomes": [(count, percent(count / needing)) for count in parts],
    }


def _table(
    words: wording.MeasureWords, lines: Sequence[tuple[str, Measurement]]
) -> list[dict[str, Any]]:
    """The reference is first."""
    ends = np.abs([each.difference for _, each in lines])
    reach = 1.15 * ends[np.isfinite(ends)].max(initial=0) or 1.0
    return [
        {
            "name": name,
            "rows": rows,
            "value": words.value(estimate.value),
            "interval": wording.span(estimate, words.value),
            "difference": "–" if math.isnan(gap.value) else words.difference(gap.value),
            "difference_interval": wording.span(gap, words.difference),
            "excludes_zero": wording.excludes_zero(gap),
            "marks": _marks(gap, reach),
        }
        for name, (rows, estimate, gap) in lines
    ]


def _marks(difference: Estimate, reach: float) -> dict[str, float | None]:
    """Places in percent of a line from −`reach` to `reach`. What is infinite has none."""
    return {
        key: round(50 + 50 * value / reach, 1) if math.isfinite(value) else None
        for key, value in difference._asdict().items()
    }
