"""One small line for each result. All that an audit says is read from these."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evocf.answer.findings import Encoded, Findings
from evocf.answer.result import Result
from evocf.answer.tables import Change, changes_by_row, effects_by_row
from evocf.arrays import Bools, Floats
from evocf.batches.groups import Groups
from evocf.question.clauses import clauses
from evocf.question.schema import Schema
from evocf.question.target import Target

STATUSES = ("found", "not_found", "already_met", "failed")
_PROOFS = {"proven_nearest": "found", "proven_impossible": "not_found"}
_FEATURES_NAMED = 3
_PUBLIC = {
    "status": None,
    "nearest": float,
    "fewest_changes": "Int64",
    "features": object,
    "error": None,
    "proven": bool,
    "lower_bound": float,
    "blockers": object,
    "untested": object,
}


class SummaryLine(NamedTuple):
    """The columns of `Audit.summary`, and the `actions` and `effects` of the best pick."""

    status: str
    nearest: float
    fewest_changes: float
    features: tuple[Hashable, ...]
    error: str | None
    proven: bool
    lower_bound: float
    blockers: tuple[str, ...]
    untested: tuple[str, ...]
    actions: list[Change]
    effects: list[Change]


@dataclass(frozen=True, eq=False)
class Summary:
    """What is kept of many results, which may then be forgotten.

    Attributes
    ----------
    lines
        A `SummaryLine` per row.
    question
        The first result, for what was asked of all alike. None without rows.
    target
        None unless all rows have the same.
    unfinished
        A warning that the lines cover only some of the rows, or else empty.
    """

    lines: pd.DataFrame
    question: Findings | None
    target: Target | None
    unfinished: str

    @property
    def schema(self) -> Schema:
        return Schema({}, {}) if self.question is None else self.question.schema

    def has(self, *statuses: str) -> Bools:
        return np.asarray(self.lines["status"].isin(statuses))

    def distances(self, groups: Groups) -> list[Floats]:
        """Per group, the sorted nearest distances of the rows that needed a change.

        A row without an answer is infinitely far. Of one that failed, nothing is known.
        """
        nearest = self.lines["nearest"].fillna(np.inf)
        return [np.sort(each) for each in groups.split(nearest, self.has("found", "not_found"))]

    def by_row(self) -> pd.DataFrame:
        return self.lines[list(_PUBLIC)].copy()

    def by_group(self, groups: Groups) -> pd.DataFrame:
        lines, proven = self.lines, self.lines["proven"].to_numpy()
        table = pd.DataFrame({status: groups.count(self.has(status)) for status in STATUSES})
        table.insert(0, "rows", table.sum(axis=1))
        medians = lines[["nearest", "fewest_changes"]].groupby(groups.numbers).median()
        picks = groups.split(lines["features"], self.has("found"))
        return table.assign(
            way_out=table["found"] / (table["found"] + table["not_found"]).replace(0, np.nan),
            nearest=medians["nearest"],
            fewest_changes=medians["fewest_changes"].astype(float),
            features=pd.Series(list(map(_most_changed, picks)), dtype=object),
            **{name: groups.count(self.has(status) & proven) for name, status in _PROOFS.items()},
        ).set_axis(groups.index)

    def spreadsheet(self, groups: Groups) -> pd.DataFrame:
        """Each row's label, its groups and its line."""
        labels = self.lines.index.to_frame(index=False)
        labels = labels.set_axis(["row"], axis=1) if self.lines.index.names == [None] else labels
        parts = labels, groups.table, readable(self.by_row())
        return pd.concat([part.reset_index(drop=True) for part in parts], axis=1)


def summary_line(result: Result) -> SummaryLine:
    pick = result.best(1) if result.status == "found" else result
    encoded = Encoded(pick)
    actions = next(iter(changes_by_row(pick, encoded)), [])
    return SummaryLine(
        status=result.status,
        nearest=result.objectives["distance"].min(),
        fewest_changes=result.objectives["n_changed"].min(),
        features=tuple(change.feature for change in actions),
        error=result.error,
        proven=result.proven,
        lower_bound=result.lower_bound,
        blockers=result.blockers,
        untested=result.untested,
        actions=actions,
        effects=next(iter(effects_by_row(pick, encoded)), []),
    )


def summarise(
    lines: Iterable[SummaryLine],
    index: "pd.Index[Any]",
    question: Findings | None,
    target: Target | None,
    unfinished: str = "",
) -> Summary:
    # A saved line has only a constraint's words. The question knows its kind and its feature.
    stated = () if question is None else clauses(question.constraints, question.schema.features)
    by_words = {str(clause): clause for clause in stated}

    def as_clauses(words: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(by_words.get(each, each) for each in words)

    restored = [
        line._replace(blockers=as_clauses(line.blockers), untested=as_clauses(line.untested))
        for line in lines
    ]
    table = pd.DataFrame(restored, index, columns=list(SummaryLine._fields))
    dtypes = {name: dtype for name, dtype in _PUBLIC.items() if dtype}
    return Summary(table.astype(dtypes), question, target, unfinished)


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """`table` with its tuples as text. A constraint's own words may hold commas."""
    signs = {"features": ", ", "blockers": "; ", "untested": "; "}
    texts = {
        name: [sign.join(map(str, parts)) for parts in table[name]]
        for name, sign in signs.items()
        if name in table
    }
    return table.assign(**texts)


def _most_changed(picks: Iterable[tuple[Hashable, ...]]) -> tuple[Hashable, ...]:
    counts = Counter(feature for features in picks for feature in features)
    return tuple(feature for feature, _ in counts.most_common(_FEATURES_NAMED))
