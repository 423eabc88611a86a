"""Prepares an audit's summaries for its plot."""

from collections import Counter
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from evocf.answer.text import captions
from evocf.answer.text.words import amount_text, feature_text
from evocf.files.text import printable
from evocf.question.schema import Schema
from evocf.views.plots.audit import draw_audit

_MOST_GROUPS = 20


def plot_audit(
    lines: pd.DataFrame,
    groups: "pd.Series[Any]",
    table: pd.DataFrame,
    figure: Figure | None,
    *,
    schema: Schema,
    outcome: str | None,
    is_column: bool = True,
) -> Figure:
    """`lines` is the summary per row, and `table` that by `groups`.

    Groups take a feature's words only if they are its column, and not just named after it.
    """
    by, write = groups.name, captions.cell_text
    if is_column and by in schema.features:
        by, write = feature_text(schema, by), partial(amount_text, schema, by)
    grouped = lines.reset_index(drop=True).groupby(
        groups.reset_index(drop=True), dropna=False, observed=True
    )
    numbers = grouped.ngroup().to_numpy()
    largest = sorted((-table["rows"].to_numpy()).argsort(kind="stable")[:_MOST_GROUPS])
    is_found = (lines["status"] == "found").to_numpy()
    found = [lines[is_found & (numbers == number)] for number in largest]
    shown = table.iloc[largest]
    return draw_audit(
        _title(table, by, outcome),
        shown.set_axis(list(map(write, shown.index.tolist()))),
        [group["nearest"].to_numpy() for group in found],
        _feature_shares(schema, found),
        figure,
    )


def _title(table: pd.DataFrame, by: Any, outcome: str | None) -> str:
    found, missed = int(table["found"].sum()), int(table["not_found"].sum())
    title = f"Recourse was found for {found:,} of the {found + missed:,} rows that need it"
    if outcome:
        title += f" to reach {printable(outcome)}"
    if by is not None:
        title += f", by {printable(by)}"
    if len(table) > _MOST_GROUPS:
        title += f" (the {_MOST_GROUPS} largest of {len(table):,} groups)"
    return title


def _feature_shares(schema: Schema, found: list[pd.DataFrame]) -> pd.DataFrame:
    """Per group, the share of best picks that change each feature, the most changed first."""
    counts = [Counter(name for names in group["features"] for name in names) for group in found]
    names = [name for name, _ in sum(counts, Counter()).most_common()]
    shares = [
        [count[name] / max(1, len(group)) for name in names]
        for count, group in zip(counts, found, strict=True)
    ]
    return pd.DataFrame(shares, columns=[feature_text(schema, name) for name in names], dtype=float)
