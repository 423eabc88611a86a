"""Plans as HTML: a page of their own, or a section of an audit's report. Neither shows a row."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from evocf.answer.question_notes import DISAGREES, tell_of_disagreement
from evocf.answer.text.captions import constraint_lines
from evocf.answer.text.glossary import CAVEAT, DISTANCES
from evocf.answer.text.wording import counted, listed
from evocf.answer.text.words import target_text
from evocf.batches.batch import Batch
from evocf.batches.groups import FEWEST_SHOWN, Groups, largest
from evocf.batches.plot import MOST_GROUPS
from evocf.files.pictures import picture_bytes
from evocf.plans import wording
from evocf.plans.contents import PlanContents
from evocf.plans.plan import Plan
from evocf.plans.plot import draw_plans
from evocf.views.labels import number_text, percent
from evocf.views.web import pages
from evocf.views.web.heading import PageHeading

_INCHES = (7.6, 4.2)


@dataclass(frozen=True, eq=False)
class PlansPage:
    """`objectives` are those of the whole front. `picks` are shown, by their place in it."""

    contents: PlanContents
    objectives: pd.DataFrame
    picks: dict[int, Plan]

    def alone(self, groups: Groups, heading: PageHeading) -> str:
        contents = self.contents
        title = f"Which few actions would get the most rows to {target_text(contents.target)}?"
        own = {
            "picture": self._picture() if self.picks else None,
            "cost": DISTANCES[contents.distance],
            "has_costs": bool(contents.constraints.costs),
            "caveat": CAVEAT,
            "seed": contents.seed,
        }
        top = heading.filled(title, {"Planned for": f"{counted(len(contents.rows), 'row')}."})
        return pages.printable_page(
            "plans/page.html", self._values(groups, FEWEST_SHOWN) | own | top
        )

    def within(self, batch: Batch[Any], groups: Groups, fewest: int) -> str:
        """For the report on `batch`, whose rows are in `groups`."""
        values = self._values(self._own_groups(batch._rows, groups), fewest)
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

    def _values(self, groups: Groups, fewest: int) -> dict[str, Any]:
        contents, picked = self.contents, self.objectives.loc[list(self.picks)]
        plans = [self._plan(pick) for pick in self.picks]
        is_random = tell_of_disagreement(contents.notes)
        return {
            "conclusion": wording.conclusion(contents, picked),
            # The other notes quote a row's values.
            "warning": f"{DISAGREES}, so no plan here can be relied on." * is_random,
            "plans": plans,
            "groups": self._by_group(groups, fewest) if groups.table.columns.size else None,
            "remarks": list(wording.remarks(contents, plans[-1]["covered"])) if plans else [],
            "constraints": constraint_lines(contents.schema, contents.constraints),
        }

    def _plan(self, pick: int) -> dict[str, Any]:
        plan, objectives = self.picks[pick], self.objectives.loc[pick].to_dict()
        takers = plan.assignment["action"].value_counts()
        return {
            "covered": int(takers.sum()),
            "coverage": percent(objectives["coverage"]),
            "rows": counted(int(takers.sum()), "row"),
            "cost": number_text(objectives["distance"]),
            "actions": [
                (wording.action(self.contents, lines), counted(takers.get(number, 0), "row"))
                for number, lines in plan._lines.groupby("action")
            ],
        }

    def _by_group(self, groups: Groups, fewest: int) -> dict[str, Any]:
        """Each pick's coverage of the largest groups."""
        names, sizes = groups.names(self.contents.schema), groups.count(~self.contents.met)
        shown = [number for number in largest(sizes, MOST_GROUPS) if sizes[number] >= fewest]
        shares = [plan._summary(groups)["coverage"].to_numpy() for plan in self.picks.values()]
        left_out = [name for number, name in enumerate(names) if number not in shown]
        return {
            "title": groups.title(self.contents.schema),
            "lines": [
                (names[number], f"{sizes[number]:,}", [percent(each[number]) for each in shares])
                for number in shown
            ],
            "left_out": listed(left_out, "“{}”".format, MOST_GROUPS, "more groups"),
        }

    def _picture(self) -> bytes:
        labels = {pick: wording.caption(self.objectives.loc[pick]) for pick in self.picks}

        def draw(figure: Any) -> None:
            draw_plans("", self.objectives, labels, figure.add_subplot())

        return picture_bytes(draw, "png", _INCHES, dpi=220)
