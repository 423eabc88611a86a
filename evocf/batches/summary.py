"""One small line for each result. All that an audit says is read from these."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evocf.arrays import Bools, Floats
from evocf.batches.groups import Groups
from evocf.result.data import (
    Encoded,
    ResultData,
    is_accepted_but_breaks_a_constraint,
    own_objectives,
)
from evocf.result.result import Result
from evocf.result.tables import Change, changes_by_row, consequences_by_row
from evocf.spec.constraints import clauses
from evocf.spec.schema import Schema
from evocf.spec.target import Target

# A row that the model accepts needs no recourse, even if a constraint tells it to change.
BREAKS_CONSTRAINT = "met_but_breaks_constraint"
# A row's outcome is that, or else its status.
OUTCOMES = ("found", "not_found", "already_met", "failed", BREAKS_CONSTRAINT)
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
    BREAKS_CONSTRAINT: bool,
    "notes": object,
}


class SummaryLine(NamedTuple):
    """The columns of `Audit.summary`, and the `actions` and `effects` of the best pick.

    `least` has the least value of each of the user's own objectives.
    """

    status: str
    nearest: float
    fewest_changes: float
    features: tuple[Hashable, ...]
    error: str | None
    proven: bool
    lower_bound: float
    blockers: tuple[str, ...]
    untested: tuple[str, ...]
    met_but_breaks_constraint: bool
    notes: tuple[str, ...]
    actions: list[Change]
    effects: list[Change]
    least: tuple[float, ...] = ()

    @property
    def outcome(self) -> str:
        return BREAKS_CONSTRAINT if self.met_but_breaks_constraint else self.status


@dataclass(frozen=True, eq=False)
class Summary:
    """What is kept of many results, which may then be forgotten.

    Attributes
    ----------
    lines
        A `SummaryLine` per row, with its `outcome` and the columns that `least` names.
    question
        The first result, for what was asked of all alike. None without rows.
    target
        None unless all rows have the same.
    unfinished
        A warning that the lines cover only some of the rows, or else empty.
    """

    lines: pd.DataFrame
    question: ResultData | None
    target: Target | None
    unfinished: str

    @property
    def schema(self) -> Schema:
        return Schema({}, {}) if self.question is None else self.question.schema

    @property
    def least(self) -> dict[str, str]:
        """For each of the user's own objectives, the column of its least value."""
        return _least_columns(self.question)

    def has(self, *outcomes: str) -> Bools:
        return np.asarray(self.lines["outcome"].isin(outcomes))

    def distances(self, groups: Groups, among: Bools | bool = True) -> list[Floats]:
        """Per group, the sorted nearest distances of the rows that needed a change.

        A row without an answer is infinitely far. Of one that failed, nothing is known.
        `among` flags the rows that count.
        """
        nearest = self.lines["nearest"].fillna(np.inf)
        in_need = self.has("found", "not_found") & among
        return [np.sort(each) for each in groups.split(nearest, in_need)]

    def by_row(self) -> pd.DataFrame:
        status, nearest, *rest = _PUBLIC
        return self.lines[[status, nearest, *self.least.values(), *rest]].copy()

    def by_group(self, groups: Groups) -> pd.DataFrame:
        lines, proven = self.lines, self.lines["proven"].to_numpy()
        table = pd.DataFrame({outcome: groups.count(self.has(outcome)) for outcome in OUTCOMES})
        table.insert(0, "rows", table.sum(axis=1))
        costs = lines[["nearest", *self.least.values(), "fewest_changes"]].astype(float)
        costs.loc[~self.has("found")] = np.nan
        medians = costs.groupby(groups.numbers).median()
        picks = groups.split(lines["features"], self.has("found"))
        apart = table.pop(BREAKS_CONSTRAINT)  # it goes last, so that no other column moves
        return table.assign(
            way_out=table["found"] / (table["found"] + table["not_found"]).replace(0, np.nan),
            **{column: medians[column] for column in costs.columns},
            features=pd.Series(list(map(_most_changed, picks)), dtype=object),
            **{name: groups.count(self.has(status) & proven) for name, status in _PROOFS.items()},
            **{BREAKS_CONSTRAINT: apart},
        ).set_axis(groups.index)

    def spreadsheet(self, groups: Groups) -> pd.DataFrame:
        """Each row's label, its groups and its line."""
        labels = self.lines.index.to_frame(index=False)
        labels = labels.set_axis(["row"], axis=1) if self.lines.index.names == [None] else labels
        parts = labels, groups.table, readable(self.by_row())
        return pd.concat([part.reset_index(drop=True) for part in parts], axis=1)


def outcome_of(result: Result) -> str:
    return BREAKS_CONSTRAINT if is_accepted_but_breaks_a_constraint(result) else result.status


def outcome_text(outcome: str) -> str:
    if outcome == BREAKS_CONSTRAINT:
        return "met but breaking a constraint"
    return outcome.replace("_", " ")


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
        met_but_breaks_constraint=is_accepted_but_breaks_a_constraint(result),
        notes=result.notes,
        actions=actions,
        effects=next(iter(consequences_by_row(pick, encoded)), []),
        least=tuple(float(result.objectives[name].min()) for name in own_objectives(result)),
    )


def summarise(
    lines: Iterable[SummaryLine],
    index: "pd.Index[Any]",
    question: ResultData | None,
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
    table["outcome"] = [line.outcome for line in restored]
    for place, column in enumerate(_least_columns(question).values()):
        table[column] = np.array([line.least[place] for line in restored], float)
    dtypes = {name: dtype for name, dtype in _PUBLIC.items() if dtype}
    return Summary(table.astype(dtypes), question, target, unfinished)


def _least_columns(question: ResultData | None) -> dict[str, str]:
    return {} if question is None else {name: f"least_{name}" for name in own_objectives(question)}


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """`table` with its tuples as text. A constraint's own words may hold commas."""
    signs = {"features": ", ", "blockers": "; ", "untested": "; ", "notes": " "}
    texts = {
        name: [sign.join(map(str, parts)) for parts in table[name]]
        for name, sign in signs.items()
        if name in table
    }
    return table.assign(**texts)


def _most_changed(picks: Iterable[tuple[Hashable, ...]]) -> tuple[Hashable, ...]:
    counts = Counter(feature for features in picks for feature in features)
    return tuple(feature for feature, _ in counts.most_common(_FEATURES_NAMED))
