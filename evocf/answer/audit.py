"""The answers for many rows, and who among them has recourse."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, overload

import numpy as np
import pandas as pd

from evocf.answer.findings import Encoded
from evocf.answer.result import Result
from evocf.question import checks
from evocf.question.frames.tables import aligned
from evocf.question.schema import Schema

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STATUSES = ("found", "not_found", "already_met", "failed")
_PROOFS = {"proven_nearest": "found", "proven_impossible": "not_found"}
_FEATURES_NAMED = 3


class Audit(Sequence[Result]):
    """One `Result` per row given to `explain_many`, in their order."""

    def __init__(self, rows: pd.DataFrame, results: Iterable[Result]) -> None:
        self._rows, self._results = rows.copy(), tuple(results)

    def __len__(self) -> int:
        return len(self._results)

    @overload
    def __getitem__(self, position: int) -> Result: ...
    @overload
    def __getitem__(self, position: slice) -> "Audit": ...
    def __getitem__(self, position: int | slice) -> "Result | Audit":
        if isinstance(position, slice):
            return Audit(self._rows.iloc[position], self._results[position])
        return self._results[position]

    def summary(self, by: Any = None) -> pd.DataFrame:
        """One line per row, or per group of rows.

        Parameters
        ----------
        by : column name or array, optional
            A column of the rows, which need not be a feature, or one group per row. A Series
            that has the rows' labels is matched by its index.

        Returns
        -------
        DataFrame
            Per row, under the rows' index: `status`, `nearest` (distance), `fewest_changes`,
            `features` (those of the best pick), `error`, `proven` and `lower_bound`.
            Per group: `rows`, a count of each
            status, `way_out` (found, over found and not found), the medians of `nearest` and
            `fewest_changes`, the `features` that the best picks change most often, and how many
            of the found and not found are `proven_nearest` and `proven_impossible`.
        """
        lines = summarise(self._results).set_axis(self._rows.index)
        return lines if by is None else summarise_groups(lines, self._groups(by))

    def plot(self, by: Any = None, *, figure: "Figure | None" = None) -> "Figure":
        """Who has recourse, at what cost and through which features.

        `by` is as in `summary`; the 20 largest groups are drawn. Without a `figure`, pyplot
        makes one. It is returned, and neither shown nor written.
        """
        from evocf.answer.display.audit_plot import plot_audit

        lines = self.summary()
        groups = pd.Series(["All"] * len(self)) if by is None else self._groups(by)
        outcomes = {result.target.outcome for result in self._results}
        return plot_audit(
            lines,
            groups,
            summarise_groups(lines, groups),
            figure,
            schema=self[0].schema if self._results else Schema({}, {}),
            outcome=outcomes.pop() if len(outcomes) == 1 else None,
            is_column=by is not None and pd.api.types.is_hashable(by),
        )

    def _groups(self, by: Any) -> "pd.Series[Any]":
        if pd.api.types.is_hashable(by):
            if by not in self._rows:
                raise checks.unknown("by", by, "a column of the rows", self._rows.columns)
            return pd.Series(self._rows[by])
        by = aligned(by, self._rows.index)
        if len(by) != len(self):
            raise ValueError(
                f"by has {len(by)} groups for {len(self)} rows. Give one column's name, or one "
                "group per row."
            )
        return pd.Series(by, name=getattr(by, "name", None) or "group")

    def __repr__(self) -> str:
        counts = Counter[str](result.status for result in self._results)
        statuses = "".join(f", {counts[s]:,} {s}" for s in _STATUSES if s in counts)
        return f"<Audit of {len(self):,} rows{statuses}>"


def summarise(results: Iterable[Result]) -> pd.DataFrame:
    lines = [
        (
            result.status,
            result.objectives["distance"].min(),
            result.objectives["n_changed"].min(),
            next(iter(Encoded(result.best(1)).changed_features()), ()),
            result.error,
            result.proven,
            result.lower_bound,
        )
        for result in results
    ]
    columns = ["status", "nearest", "fewest_changes", "features", "error", "proven", "lower_bound"]
    return pd.DataFrame(lines, columns=columns).astype(
        {"nearest": float, "fewest_changes": "Int64", "proven": bool, "lower_bound": float}
    )


def summarise_groups(lines: pd.DataFrame, groups: "pd.Series[Any]") -> pd.DataFrame:
    """`groups` is matched to `lines` by position. Rows without a group form one of their own."""
    lines, groups = lines.reset_index(drop=True), groups.reset_index(drop=True)
    counts = {status: lines["status"] == status for status in _STATUSES}
    proofs = {name: counts[status] & lines["proven"] for name, status in _PROOFS.items()}
    grouped = lines.assign(**counts, **proofs).groupby(groups, dropna=False, observed=True)
    table = grouped[list(_STATUSES)].sum()
    table.insert(0, "rows", grouped.size())
    return table.assign(
        way_out=table["found"] / (table["found"] + table["not_found"]).replace(0, np.nan),
        nearest=grouped["nearest"].median(),
        fewest_changes=grouped["fewest_changes"].median().astype(float),
        features=pd.Series([_most_changed(picks) for _, picks in grouped["features"]], table.index),
        **{name: grouped[name].sum() for name in _PROOFS},
    )


def _most_changed(picks: Iterable[tuple[Hashable, ...]]) -> tuple[Hashable, ...]:
    counts = Counter(feature for features in picks for feature in features)
    return tuple(feature for feature, _ in counts.most_common(_FEATURES_NAMED))
