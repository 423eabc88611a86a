"""One plan: a few actions, and who takes which."""

from typing import Any

import numpy as np
import pandas as pd

from evocf.batches.groups import Groups, groups_of
from evocf.data.encoding import Decoder
from evocf.data.tables import table_cells
from evocf.plans import sentences
from evocf.plans.contents import Entries, PlanContents
from evocf.plans.search.shifts import shared_features
from evocf.spec.features import levels_of
from evocf.spec.schema import Layout


class Plan:
    """A few shared actions, the one that most rows take first. It prints in words."""

    def __init__(self, contents: PlanContents, entries: Entries) -> None:
        self._contents, self._entries = contents, entries

    @property
    def actions(self) -> pd.DataFrame:
        """One line per `action` and `feature`, with a number's `shift` or a category's `level`.

        A shift stops at the end of the feature's range or, with `steps`, at the row's last whole
        step before it. It leaves a missing value missing.
        """
        return self._lines[["action", "feature", "shift", "level"]]

    @property
    def assignment(self) -> pd.DataFrame:
        """Per row, under the rows' index: its cheapest `action` that works, and the `distance`.

        Both are missing unless the `status` is "covered". The others are "not_covered",
        "already_met" and "met_but_breaks_constraint".
        """
        costs = self._contents.costs[list(self._entries)]
        distance = costs.min(axis=0)
        missed = np.isinf(distance)
        status = np.select([self._contents.met, missed], ["already_met", "not_covered"], "covered")
        status = status.astype(object)
        status[list(self._contents.breaking)] = "met_but_breaks_constraint"
        columns = {
            "action": pd.arrays.IntegerArray(costs.argmin(axis=0).astype("int64"), missed),
            "distance": np.where(missed, np.nan, distance),
            "status": status,
        }
        return pd.DataFrame(columns, self._contents.rows.index)

    def summary(self, by: Any = None) -> pd.DataFrame:
        """Per group: its `rows` that need a change, how many are `covered`, and at what cost.

        `coverage` is their share, and `distance` the mean over them. `by` is as for an `Audit`.
        """
        return self._summary(groups_of(by, self._contents.rows))

    def _summary(self, groups: Groups) -> pd.DataFrame:
        distances = self._contents.cheapest(self._entries)
        covered = np.isfinite(distances)
        counts = {"rows": groups.count(~self._contents.met), "covered": groups.count(covered)}
        table = pd.DataFrame(counts, groups.index)
        means = [each.mean() if len(each) else np.nan for each in groups.split(distances, covered)]
        return table.assign(coverage=table["covered"] / table["rows"], distance=means)

    @property
    def _lines(self) -> pd.DataFrame:
        pool = self._contents.pool
        parts = [
            pool[pool["action"] == entry].assign(action=number, entry=entry)
            for number, entry in enumerate(self._entries)
        ]
        return pd.concat(parts, ignore_index=True)

    def _offers(self) -> pd.DataFrame:
        """`assignment`, with each row's action in `words`, less the parts that do not move it."""
        contents, table = self._contents, self.assignment
        decoder = Decoder(Layout(contents.schema), table_cells(contents.rows, contents.schema))
        features = shared_features(decoder, contents.constraints)
        words = np.full(len(table), None)
        for number, lines in self._lines.groupby("action"):
            takers = np.flatnonzero(table["action"].eq(number).fillna(False))
            moves = [
                features[line.feature].changes(self._encoded(line), takers)
                for line in lines.itertuples()
            ]
            kinds, kind_of_taker = np.unique(np.column_stack(moves), axis=0, return_inverse=True)
            texts = np.array([sentences.action(contents, lines[kind]) for kind in kinds], object)
            words[takers] = texts[kind_of_taker.ravel()]
        return table.assign(words=words)

    def _encoded(self, line: Any) -> float:
        """A line's shift, or its level's code."""
        if np.isnan(line.shift):
            return levels_of(self._contents.schema.features[line.feature]).index(line.level)
        return float(line.shift)

    def _text(self, groups: Groups | None = None) -> str:
        lines = sentences.plan(self._contents, self._lines, self.assignment)
        if groups is not None:
            lines += sentences.by_group(self._contents.schema, groups, self._summary(groups))
        return "\n".join(lines)

    def _cells(self) -> list[str | list[str]]:
        return sentences.plan_cells(self._contents, self._lines, self.assignment)

    def __repr__(self) -> str:
        return self._text()
