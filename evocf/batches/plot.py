"""Who has recourse, at what cost and through which features."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from evocf.arrays import Floats
from evocf.batches.groups import Groups, largest
from evocf.batches.summary import BREAKS_CONSTRAINT, Summary
from evocf.files.text import printable
from evocf.result.text.values import feature_text
from evocf.spec.schema import Schema
from evocf.views.labels import number_text, percent, short
from evocf.views.palette import BLUE, FAINT, GREY, INK, MUTED, ORANGE, SKY
from evocf.views.plots import style

_OUTCOMES = {
    "found": ("Found", BLUE),
    "not_found": ("None found", ORANGE),
    "proven_impossible": ("Proven impossible", INK),
    "already_met": ("Already met", FAINT),
    BREAKS_CONSTRAINT: ("Met, but breaks a constraint", GREY),
    "failed": ("Failed", MUTED),
}
MOST_GROUPS = 20
_MOST_FEATURES = 8
_GOLDEN_RATIO = 0.618034


def plot_groups(summary: Summary, groups: Groups, figure: Figure | None) -> Figure:
    """Three panels with one line per group."""
    table, found = summary.by_group(groups), summary.has("found")
    shown = largest(table["rows"], MOST_GROUPS)
    nearest, picks = (groups.split(summary.lines[key], found) for key in ("nearest", "features"))
    names = groups.names(summary.schema)
    return _draw(
        plot_title(summary, groups, len(shown), len(table)),
        table.iloc[shown].set_axis([names[number] for number in shown]),
        [nearest[number] for number in shown],
        _feature_shares(summary.schema, [list(picks[number]) for number in shown]),
        figure,
    )


def plot_title(summary: Summary, groups: Groups, shown: int, count: int) -> str:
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


def _draw(
    title: str,
    groups: pd.DataFrame,
    nearest: Sequence[Floats],
    features: pd.DataFrame,
    figure: Figure | None,
) -> Figure:
    """`groups` is a summary by group under the groups' names.

    In its order, `nearest` holds each group's distances, and `features` the share of its best
    picks that change each feature.
    """
    figure = style.figure_for(figure, 12, 3 + 0.45 * len(groups))
    if groups.empty:
        style.say(figure.add_subplot(), title)
        return figure
    who, cost, through = map(style.dress, figure.subplots(1, 3, sharey=True))
    _outcomes(who, groups)
    _distances(cost, groups, nearest)
    _features(through, features.iloc[:, :_MOST_FEATURES])
    names = [
        f"{short(name)}\n{rows:,} row{'s' * (rows != 1)}"
        for name, rows in zip(groups.index, groups["rows"], strict=True)
    ]
    who.set_yticks(range(len(groups)), names, **style.TEXT)
    who.set_ylim(len(groups) - 0.5, -0.5)
    headings = ("Who has recourse", "At what cost, for those who have it", "Through which features")
    for ax, heading in zip((who, cost, through), headings, strict=True):
        ax.set_title(heading, loc="left", **dict[str, Any](style.TEXT, fontsize=10.5))
        ax.tick_params(axis="y", length=0)
        ax.grid(False, axis="y")
    style.figure_title(figure, title)
    return figure


def _outcomes(ax: Axes, groups: pd.DataFrame) -> None:
    groups = groups.assign(not_found=groups["not_found"] - groups["proven_impossible"])
    left, keys = np.zeros(len(groups)), list[style.Key]()
    for outcome, (text, colour) in _OUTCOMES.items():
        if not groups[outcome].any():
            continue
        shares = (groups[outcome] / groups["rows"]).to_numpy()
        bars = ax.barh(range(len(groups)), shares, 0.62, left, color=colour, gid=outcome)
        counts = [f"{n:,}" * bool(s > 0.06) for n, s in zip(groups[outcome], shares, strict=True)]
        ink = "white" if colour in (BLUE, INK, MUTED) else INK
        ax.bar_label(bars, counts, label_type="center", **style.SMALL | {"color": ink})
        keys.append((Patch(color=colour), text))
        left = left + shares
    ax.set_xlim(0, 1)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    style.legend_below(ax, keys, 0.22)


def _distances(ax: Axes, groups: pd.DataFrame, nearest: Sequence[Floats]) -> None:
    if groups["nearest"].isna().all():
        style.say(ax, "No counterfactual was found.")
        return
    for line, (values, median) in enumerate(zip(nearest, groups["nearest"], strict=True)):
        if not len(values):
            continue
        # Evenly spread without a random generator, so that the picture repeats.
        spread = ((np.arange(len(values)) * _GOLDEN_RATIO + 0.5) % 1 - 0.5) * 0.44
        ax.scatter(values, line + spread, s=16, color=SKY, alpha=0.7, linewidths=0)
        ax.vlines(median, line - 0.26, line + 0.26, color=INK, linewidth=2)
        ax.text(median, line - 0.27, number_text(median), ha="center", va="bottom", **style.SMALL)
    ax.set_xlim(left=0)
    style.number_ticks(ax.xaxis)
    ax.set_xlabel("Distance of the nearest counterfactual, and its median", **style.SMALL)


def _features(ax: Axes, shares: pd.DataFrame) -> None:
    if shares.empty:
        style.say(ax, "No counterfactual was found.")
        return
    xs, ys = (np.arange(n + 1) - 0.5 for n in shares.shape[::-1])
    ax.pcolormesh(xs, ys, shares, cmap=style.WASH, vmin=0, edgecolors="white", linewidth=2)
    for line, column in np.argwhere(shares.to_numpy() > 0):
        text = percent(shares.to_numpy()[line, column])
        ax.text(
            column, line, text, ha="center", va="center", **dict[str, Any](style.SMALL, color=INK)
        )
    names = [short(name, 24) for name in shares.columns]
    style.name_ticks(ax.xaxis, range(len(names)), names, **style.SMALL | style.TILTED)
    ax.set_xlim(-0.5, max(len(names), 4) - 0.5)  # a lone feature stays a cell
    ax.set_xlabel("Share of the best picks that change it", **style.SMALL)
    ax.grid(False)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
