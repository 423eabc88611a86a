"""The Pareto front of plans."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

import numpy as np
import pandas as pd

from evocf import checks
from evocf.batches.batch import Batch
from evocf.batches.groups import FEWEST_SHOWN, Groups, groups_of
from evocf.files.atomic import PathLike
from evocf.files.writers import save_as
from evocf.plans import sentences
from evocf.plans.contents import FORMAT, PlanContents, dump_contents
from evocf.plans.plan import Plan
from evocf.result.data import Status
from evocf.result.text.notes import note_lines
from evocf.views.web.heading import PageHeading

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from evocf.plans.page import PlansPage

PLAN_SUFFIXES = (".html", ".json", ".csv")
_SHOWN = (0.5, 0.75, 0.9)  # and the widest


class Plans(Sequence[Plan]):
    """The plans that no other found beats in coverage, cost and number of actions at once.

    They are plain data, in the order of rising coverage, and print as a few picks in words.
    """

    def __init__(self, contents: PlanContents) -> None:
        self._contents = contents

    def __len__(self) -> int:
        return len(self._contents.plans)

    @overload
    def __getitem__(self, position: int) -> Plan: ...
    @overload
    def __getitem__(self, position: slice) -> "Plans": ...
    def __getitem__(self, position: int | slice) -> "Plan | Plans":
        if isinstance(position, slice):
            return Plans(replace(self._contents, plans=self._contents.plans[position]))
        return Plan(self._contents, self._contents.plans[position])

    @property
    def status(self) -> Status:
        """Without any plan, "already_met" if no row needs a change, and else "not_found"."""
        return "found" if self else "not_found" if self._contents.in_need else "already_met"

    @property
    def notes(self) -> tuple[str, ...]:
        """As a `Result`'s, for all the rows. They are printed before the plans."""
        return self._contents.notes

    @property
    def objectives(self) -> pd.DataFrame:
        """Per plan: `coverage`, `distance` and `n_actions`.

        `coverage` is the share that it covers of the rows that need a change, and `distance` the
        mean over those that it covers.
        """
        return self._objectives.copy()

    def best(self, coverage: float | None = None) -> Plan:
        """The cheapest plan that covers at least this share; by default, as many as any does."""
        if not self:
            raise ValueError(f"There is no plan. {sentences.headline(self._contents)}")
        if coverage is not None and not 0 <= checks.number("coverage", coverage) <= 1:
            raise ValueError(f"coverage must be a share from 0 to 1, not {coverage!r}.")
        if coverage is not None and coverage > self._widest:
            raise ValueError(
                f"No plan covers {coverage * 100:g}% of the rows. The widest covers "
                f"{self._most_covered:,} of {self._contents.in_need:,}; more actions or fewer "
                "constraints may help."
            )
        return self[self._cheapest(self._widest if coverage is None else coverage)]

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Cost against coverage for each number of actions, with the printed plans ringed.

        Without an `ax`, pyplot makes one. It is returned, and neither shown nor written.
        """
        from evocf.plans.plot import draw_plans

        labels = {pick: sentences.caption(self._objectives.loc[pick]) for pick in self._picks()}
        return draw_plans(sentences.title(self._contents), self._objectives, labels, ax)

    def save(
        self,
        path: PathLike,
        *,
        by: Any = None,
        title: str | None = None,
        about: Mapping[Any, Any] | None = None,
        coverage: float | None = None,
    ) -> None:
        """Write the file whole or not at all. The suffix picks the format.

        `.json` is what `evocf.load` reads, and holds the rows. `.csv` has a line per plan, action
        and feature, and no row. `.html` is a page of the printed plans that works offline and
        shows no row, nor a plan or an action of fewer than five. It takes `by`, `title` and `about`
        as an audit's report does. With `coverage`, it shows the plan that `best` gives for it,
        beside the widest.
        """
        groups, heading = groups_of(by, self._contents.rows), PageHeading(title, about)
        if coverage is not None:
            self.best(coverage)  # it refuses a share that no plan covers
        save_as(path, self._formats(groups, heading, coverage))

    def _formats(
        self, groups: Groups, heading: PageHeading, coverage: float | None
    ) -> dict[str, Callable[[], object]]:
        return {
            ".html": lambda: self._page(FEWEST_SHOWN, coverage).alone(groups, heading),
            ".json": lambda: FORMAT.document(dump_contents(self._contents)),
            ".csv": self._spreadsheet,
        }

    def _section(self, batch: Batch[Any], groups: Groups, fewest: int) -> str:
        """For an audit's report."""
        return self._page(fewest).within(batch, groups)

    def _page(self, fewest: int, coverage: float | None = None) -> "PlansPage":
        from evocf.plans.page import PlansPage  # it loads matplotlib

        picks = {
            pick: self[pick] for pick in self._picks(_SHOWN if coverage is None else [coverage])
        }
        return PlansPage(self._contents, self._objectives, picks, coverage, fewest)

    @cached_property
    def _objectives(self) -> pd.DataFrame:
        contents, lines = self._contents, []
        for plan in contents.plans:
            paid = (costs := contents.cheapest(plan))[np.isfinite(costs)]
            lines.append((len(paid) / contents.in_need, paid.mean(), len(plan)))
        dtypes = [("coverage", "float64"), ("distance", "float64"), ("n_actions", "int64")]
        return pd.DataFrame(np.array(lines, dtypes))

    @property
    def _widest(self) -> float:
        return float(self._objectives["coverage"].max())

    @property
    def _most_covered(self) -> int:
        return round(self._widest * self._contents.in_need)

    def _cheapest(self, coverage: float) -> int:
        enough = self._objectives[self._objectives["coverage"] >= coverage]
        return int(enough.sort_values(["distance", "n_actions"]).index[0])

    def _picks(self, shares: Sequence[float] = _SHOWN) -> list[int]:
        """The cheapest plan for each share. Then, of the widest, the cheapest and the simplest."""
        if not self:
            return []
        cheapest = [self._cheapest(min(share, self._widest)) for share in (*shares, 1)]
        widest = self._objectives[self._objectives["coverage"] == self._widest]
        return list(dict.fromkeys([*cheapest, int(widest.sort_values("n_actions").index[0])]))

    def _spreadsheet(self) -> pd.DataFrame:
        pool = self._contents.pool.rename(columns={"action": "entry"}).drop(columns="stops_all")
        pool["step"] = pool["feature"].map(self._contents.constraints.steps.get).astype(float)
        plans = enumerate(self._contents.plans)
        members = [(n, place, entry) for n, plan in plans for place, entry in enumerate(plan)]
        table = pd.DataFrame(members, columns=["plan", "action", "entry"], dtype="int64")
        table = self._objectives.rename_axis("plan").reset_index().merge(table)
        return table.merge(pool, how="left").drop(columns="entry")

    def _text(self, chosen: Plan | None = None, groups: Groups | None = None) -> str:
        plans = [self[pick] for pick in self._picks()] if chosen is None else [chosen]
        remarks = "\n".join(sentences.remarks(self._contents, self._most_covered)) if self else ""
        notes, headline = "\n".join(note_lines(self.notes)), sentences.headline(self._contents)
        blocks = [notes, headline, *(plan._text(groups) for plan in plans), remarks]
        return "\n\n".join(filter(None, blocks))

    def __repr__(self) -> str:
        return self._text()

    def _repr_html_(self) -> str:
        from evocf.views.web import pages

        contents = self._contents
        return pages.notebook_lines(
            headline=sentences.headline(contents),
            columns=["Plan", "Covers", "Mean distance", "Actions, and how many rows take each"],
            lines=[[f"plans[{pick}]", *self[pick]._cells()] for pick in self._picks()],
            warnings=list(note_lines(self.notes)),
            remarks=list(sentences.remarks(contents, self._most_covered)) if self else [],
        )
