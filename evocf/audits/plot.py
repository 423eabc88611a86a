"""The share of each group that has an answer within a distance."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from evocf.arrays import Floats
from evocf.audits.comparison import recourse
from evocf.batches.groups import Groups, largest
from evocf.batches.plot import plot_title
from evocf.batches.summary import Summary
from evocf.result.text.sentences import counted
from evocf.views.labels import short
from evocf.views.palette import BLUE, MUTED, PICKS
from evocf.views.plots import style

# So that curves differ without colour too, as on paper.
LINES = ("solid", "dashed", "dotted")
COLOURS = (BLUE, *PICKS)
MOST_BANDS = 3  # more would hide each other
_MOST_STEPS = 200  # of a curve; each is then below half a percentage point


def plot_recourse(summary: Summary, groups: Groups, ax: Axes | None) -> Axes:
    distances = summary.distances(groups)
    sizes = [len(each) for each in distances]
    shown = [number for number in largest(sizes, len(COLOURS)) if sizes[number]]
    title = plot_title(summary, groups, len(shown), int(np.count_nonzero(sizes)))
    ax = style.axes_for(ax)
    if not shown:
        return style.say(ax, title)
    lines = draw_curves(ax, [distances[number] for number in shown])
    names = groups.names(summary.schema)
    labels = [f"{short(names[number], 40)} ({counted(sizes[number], 'row')})" for number in shown]
    style.legend_below(ax, list(zip(lines, labels, strict=True)), 0.5)
    style.title(ax, title)
    return ax


def draw_curves(ax: Axes, distances: Sequence[Floats], budget: float | None = None) -> list[Line2D]:
    """A curve for each group's sorted `distances`, without any of the user's words."""
    style.dress(ax)
    steps = [_steps(own) for own in distances]
    end = 1.04 * max(own[-1] for own in steps) or 1.0  # all curves run on to the same end
    lines = []
    for place, own in enumerate(distances):
        x, colour = np.append(steps[place], end), COLOURS[place]
        shares, low, high = np.array([recourse(own, distance) for distance in x]).T
        line = LINES[place % len(LINES)]
        lines += ax.step(x, shares, where="post", color=colour, linestyle=line, lw=2, clip_on=False)
        if len(distances) <= MOST_BANDS:
            ax.fill_between(x, low, high, step="post", color=colour, alpha=0.13, linewidth=0)
    if budget is not None and budget < end:
        ax.axvline(budget, color=MUTED, linewidth=1)
        ax.text(budget, 1.01, "Budget", ha="center", va="bottom", **style.SMALL)
    ax.set(xlim=(0, end), ylim=(0, 1))
    style.number_ticks(ax.xaxis)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set_xlabel("Cost: the distance of the nearest answer", **style.TEXT)
    ax.set_ylabel("Share with recourse at this cost or less", **style.TEXT)
    return lines


def _steps(distances: Floats) -> Floats:
    """The distances at which a curve rises, from 0 on."""
    finite = distances[np.isfinite(distances)]
    kept = np.linspace(0, len(finite) - 1, min(len(finite), _MOST_STEPS)).round().astype(int)
    return np.unique(np.append(0, finite[kept]))
