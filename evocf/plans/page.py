"""Plans as HTML: a page of their own, or a section of an audit's report. Neither shows a row."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evocf.batches.batch import Batch
from evocf.batches.groups import Groups, largest
from evocf.batches.plot import MOST_GROUPS
from evocf.files.writers import picture_bytes
from evocf.plans import sentences
from evocf.plans.contents import PlanContents
from evocf.plans.plan import Plan
from evocf.plans.plot import draw_plans
from evocf.result.text.captions import CAVEAT, DISTANCES, constraint_lines
from evocf.result.text.notes import DISAGREES, RAISED, note_lines, tell_of_disagreement
from evocf.result.text.sentences import counted, listed
from evocf.result.text.values import target_text
from evocf.views.labels import number_text, percent
from evocf.views.web import pages
from evocf.views.web.heading import PageHeading

_INCHES = (7.6, 4.8)


@dataclass(frozen=True, eq=False)
class PlansPage:
    """`objectives` are those of the whole front, and `picks` are keyed by their place in it.

    The first pick is the one for `coverage`, if that is given. Plans, actions and groups of fewer
    than `fewest` rows are not shown: an action that one row takes is that person's shortfall.
    """

    contents: PlanContents
    objectives: pd.DataFrame
    picks: dict[int, Plan]
    coverage: float | None
    fewest: int

    @cached_property
    def _front(self) -> pd.DataFrame:
        """The objectives of the plans that may be shown."""
        covered = (self.objectives["coverage"] * self.contents.in_need).round()
        return self.objectives[covered >= self.fewest]

    @cached_property
    def _shown(self) -> dict[int, Plan]:
        return {pick: plan for pick, plan in self.picks.items() if pick in self._front.index}

    def alone(self, groups: Groups, heading: PageHeading) -> str:
        contents = self.contents
        title = f"Which few actions would get the most rows to {target_text(contents.target)}?"
        own = {
            "picture": self._picture() if self._shown else None,
            "cost": DISTANCES[contents.distance],
            "has_costs": bool(contents.constraints.costs),
            "caveat": CAVEAT,
            "seed": contents.seed,
        }
        top = heading.filled(title, {"Planned for": f"{counted(len(contents.rows), 'row')}."})
        return pages.printable_page("plans/page.html", self._values(groups) | own | top)

    def within(self, batch: Batch[Any], groups: Groups) -> str:
        """For the report on `batch`, whose rows are in `groups`."""
        values = self._values(self._own_groups(batch._rows, groups))
        asked = batch._summary.question
        stated = None if asked is None else constraint_lines(asked.schema, asked.constraints)
        own = {
            "has_own_constraints": values["constraints"] != stated,
            "lacks_groups": bool(groups.table.columns.size) and values["groups"] is None,
        }
        return pages.printable_page("plans/section.html", values | own)

    def _own_groups(self, audited: pd.DataFrame, groups: Groups) -> Groups:
        """`groups` are of the `audited` rows, and the plans may be for others."""
        rows = self.contents.rows
        shared = [
            name for name in self.contents.schema.features if name in rows and name in audited
        ]
        if shared and rows[shared].astype(object).equals(audited[shared].astype(object)):
            return groups
        has_columns = groups.are_columns and all(name in rows for name in groups.table)
        return Groups(rows[groups.table.columns if has_columns else []])

    def _values(self, groups: Groups) -> dict[str, Any]:
        contents, plans = self.contents, [self._plan(pick) for pick in self._shown]
        by_group = self._by_group(groups) if plans and groups.table.columns.size else None
        return {
            "conclusion": self._conclusion(by_group["least_covered"] if by_group else ""),
            "warnings": _warnings(contents.notes),
            "plans": plans,
            "fewest": self.fewest,
            "hides_some": len(self._front) < len(self.objectives) or any(p["rare"] for p in plans),
            "groups": by_group,
            "remarks": list(sentences.remarks(contents, plans[-1]["covered"])) if plans else [],
            "constraints": constraint_lines(contents.schema, contents.constraints),
        }

    def _conclusion(self, on_groups: str) -> str:
        if not self._shown:
            return sentences.conclusion_without_plans(self.contents, self.fewest)
        coverage = self.coverage if next(iter(self.picks)) in self._shown else None
        picked = self.objectives.loc[list(self._shown)]
        return sentences.conclusion(self.contents, picked, coverage, on_groups)

    def _plan(self, pick: int) -> dict[str, Any]:
        plan, objectives = self.picks[pick], self.objectives.loc[pick].to_dict()
        takers, discreet = plan.assignment["action"].value_counts(), self.fewest > 1
        actions = [
            (sentences.action(self.contents, lines, discreet=discreet), counted(count, "row"))
            for number, lines in plan._lines.groupby("action")
            if (count := takers.get(number, 0)) >= self.fewest or not discreet
        ]
        rare = int(objectives["n_actions"]) - len(actions)
        return {
            "covered": int(takers.sum()),
            "coverage": percent(objectives["coverage"]),
            "rows": counted(int(takers.sum()), "row"),
            "cost": number_text(objectives["distance"]),
            "actions": actions,
            "rare": rare and counted(rare, "more action" if actions else "action"),
        }

    def _by_group(self, groups: Groups) -> dict[str, Any]:
        """Each pick's coverage of the largest groups, and of the one that is covered least."""
        schema, sizes = self.contents.schema, groups.count(~self.contents.met)
        names, large = groups.names(schema), np.flatnonzero(sizes >= self.fewest).tolist()
        shares = [plan._summary(groups)["coverage"].to_numpy() for plan in self._shown.values()]
        widest = shares[self.objectives.loc[list(self._shown), "coverage"].argmax()]
        least = sorted(large, key=lambda number: (widest[number], -sizes[number]))[:1]
        shown = sorted({*least, *largest(sizes, MOST_GROUPS)}.intersection(large))
        reasons = {
            "since few rows needed a change": np.flatnonzero(sizes < self.fewest).tolist(),
            "for lack of room": sorted({*large} - {*shown}),
        }
        least_covered = ""
        if len(set(widest[large])) > 1:
            name = groups.names(schema, in_full=True)[least[0]]
            least_covered = (
                f"Of the groups with at least {counted(self.fewest, 'row')} in need, its coverage "
                f"is lowest in “{name}” ({percent(widest[least[0]])} of {sizes[least[0]]:,})."
            )
        return {
            "title": groups.title(schema),
            "lines": [
                (names[number], f"{sizes[number]:,}", [percent(each[number]) for each in shares])
                for number in shown
            ],
            "left_out": {
                reason: listed(numbers, lambda n: f"“{names[n]}”", MOST_GROUPS, "more groups")
                for reason, numbers in reasons.items()
                if numbers
            },
            "least_covered": least_covered,
        }

    def _picture(self) -> bytes:
        labels = {pick: sentences.caption(self.objectives.loc[pick]) for pick in self._shown}

        def draw(figure: Any) -> None:
            draw_plans("", self._front, labels, figure.add_subplot())

        return picture_bytes(draw, "png", _INCHES, dpi=220)


def _warnings(notes: tuple[str, ...]) -> list[str]:
    """Only the note on the model's errors is sure to quote no row, so the others are summed up."""
    lines = [f"{DISAGREES}, so no plan here can be relied on."] * tell_of_disagreement(notes)
    lines += note_lines(note for note in notes if note.startswith(RAISED))
    if others := sum(not note.startswith((DISAGREES, RAISED)) for note in notes):
        lines.append(
            "Note: Some values are doubtful, such as an unknown level, a number outside its range "
            f"or a likely code. Printed in Python, the plans have {counted(others, 'note')} on "
            "this, left out here so that no row is quoted."
        )
    return lines
