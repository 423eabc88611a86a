"""The share of each group that has an answer within a distance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from evocf.arrays import Floats
from evocf.views.labels import short
from evocf.views.palette import BLUE, MUTED, PICKS
from evocf.views.plots import style

# So that curves differ without colour too, as on paper.
LINES = ("solid", "dashed", "dotted")
COLOURS = (BLUE, *PICKS)


class Curve(NamedTuple):
    """Each of `shares` holds from its distance on. `band` is empty, or their low and high ends."""

    distances: Floats
    shares: Floats
    band: Sequence[Floats]


def draw_recourse(
    title: str, groups: Sequence[tuple[str, int]], curves: Sequence[Curve], ax: Axes | None
) -> Axes:
    """`groups` holds the name and the number of rows of each curve."""
    ax = style.axes_for(ax)
    if not curves:
        return style.say(ax, title)
    lines = draw_curves(ax, curves)
    names = [f"{short(name, 40)} ({rows:,} row{'s' * (rows != 1)})" for name, rows in groups]
    style.legend_below(ax, list(zip(lines, names, strict=True)), 0.5)
    style.title(ax, title)
    return ax


def draw_curves(ax: Axes, curves: Sequence[Curve], budget: float | None = None) -> list[Line2D]:
    """Without any of the user's words. All curves run on to the same end."""
    style.dress(ax)
    end = 1.04 * max(curve.distances[-1] for curve in curves) or 1.0
    lines = []
    for place, (distances, shares, band) in enumerate(curves):
        x, colour = np.append(distances, end), COLOURS[place]
        y, *ends = (np.append(values, values[-1]) for values in (shares, *band))
        line = LINES[place % len(LINES)]
        lines += ax.step(x, y, where="post", color=colour, linestyle=line, lw=2, clip_on=False)
        if ends:
            ax.fill_between(x, ends[0], ends[1], step="post", color=colour, alpha=0.13, linewidth=0)
    if budget is not None and budget < end:
        ax.axvline(budget, color=MUTED, linewidth=1)
        ax.text(budget, 1.01, "Budget", ha="center", va="bottom", **style.SMALL)
    ax.set(xlim=(0, end), ylim=(0, 1))
    style.number_ticks(ax.xaxis)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set_xlabel("Cost: the distance of the nearest answer", **style.TEXT)
    ax.set_ylabel("Share with recourse at this cost or less", **style.TEXT)
    return lines
