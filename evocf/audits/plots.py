"""Prepares an audit's summary for its plots."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evocf.answer.text.words import feature_text
from evocf.arrays import Floats
from evocf.audits.comparison import recourse
from evocf.audits.drawing import draw_audit
from evocf.audits.recourse_drawing import COLOURS, Curve, draw_recourse
from evocf.batches.groups import Groups
from evocf.batches.summary import Summary
from evocf.files.text import printable
from evocf.question.schema import Schema

MOST_GROUPS = 20
_MOST_STEPS = 200  # of a curve; each is then below half a percentage point
_MOST_BANDS = 3  # more would hide each other


def plot_audit(summary: Summary, groups: Groups, figure: Figure | None) -> Figure:
    table, found = summary.by_group(groups), summary.has("found")
    shown = largest(table["rows"], MOST_GROUPS)
    nearest, picks = (groups.split(summary.lines[key], found) for key in ("nearest", "features"))
    return draw_audit(
        _title(summary, groups, len(shown), len(table)),
        table.iloc[shown].set_axis([groups.name(summary.schema, number) for number in shown]),
        [nearest[number] for number in shown],
        _feature_shares(summary.schema, [list(picks[number]) for number in shown]),
        figure,
    )


def plot_recourse(summary: Summary, groups: Groups, ax: Axes | None) -> Axes:
    distances = summary.distances(groups)
    sizes = [len(each) for each in distances]
    shown = [number for number in largest(sizes, len(COLOURS)) if sizes[number]]
    return draw_recourse(
        _title(summary, groups, len(shown), int(np.count_nonzero(sizes))),
        [(groups.name(summary.schema, number), sizes[number]) for number in shown],
        curves([distances[number] for number in shown]),
        ax,
    )


def largest(sizes: Iterable[int], most: int) -> list[int]:
    """The numbers of the `most` largest groups, in their order."""
    return sorted(np.argsort([-size for size in sizes], kind="stable")[:most].tolist())


def curves(distances: Sequence[Floats]) -> list[Curve]:
    """From each group's sorted distances."""
    return [_curve(each, len(distances) <= _MOST_BANDS) for each in distances]


def _curve(distances: Floats, has_band: bool) -> Curve:
    finite = distances[np.isfinite(distances)]
    kept = np.linspace(0, len(finite) - 1, min(len(finite), _MOST_STEPS)).round().astype(int)
    steps = np.unique(np.append(0, finite[kept]))
    shares, *band = np.array([recourse(distances, step) for step in steps]).T
    return Curve(steps, shares, band if has_band else [])


def _title(summary: Summary, groups: Groups, shown: int, count: int) -> str:
    found, needing = summary.has("found").sum(), summary.has("found", "not_found").sum()
    title = f"Recourse was found for {found:,} of the {needing:,} rows that need it"
    if summary.target and summary.target.outcome:
        title += f" to reach {printable(summary.target.outcome)}"
    if by := groups.title(summary.schema):
        title += f", by {by}"
    return title + f" (the {shown} largest of {count:,} groups)" * (shown < count)


def _feature_shares(schema: Schema, picks: list[list[Any]]) -> pd.DataFrame:
    """Per group, the share of best picks that change each feature, the most changed first."""
    counts = [Counter(name for names in own for name in names) for own in picks]
    names = [name for name, _ in sum(counts, Counter()).most_common()]
    shares = [
        [count[name] / max(1, len(own)) for name in names]
        for count, own in zip(counts, picks, strict=True)
    ]
    return pd.DataFrame(shares, columns=[feature_text(schema, name) for name in names], dtype=float)
