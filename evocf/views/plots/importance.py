"""Which features the strategies rely on."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from evocf.views.labels import percent
from evocf.views.palette import BLUE
from evocf.views.plots import style

_MOST_BARS = 20


def draw_importance(title: str, shares: "pd.Series[float]", ax: Axes | None) -> Axes:
    """`shares` is indexed by the features' names, largest first."""
    used = shares[shares > 0]
    shown = used.iloc[:_MOST_BARS]
    ax = style.axes_for(ax, 7.5, 1.5 + 0.32 * max(len(shown), 2))
    if shown.empty:
        return style.say(ax, title)
    bars = ax.barh(range(len(shown)), shown.to_numpy(), height=0.66, color=BLUE)
    ax.bar_label(bars, [percent(share) for share in shown], padding=4, **style.SMALL)
    style.name_ticks(ax.yaxis, range(len(shown)), shown.index)
    ax.set(xlim=(0, 1.08 * shown.max()), ylim=(len(shown) - 0.4, -0.6))
    style.number_ticks(ax.xaxis)
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    rest = f" (the top {len(shown)} of {len(used)})" if len(used) > len(shown) else ""
    ax.set_xlabel(f"Share of strategies that need the feature{rest}", **style.TEXT)
    ax.tick_params(axis="y", length=0)
    ax.grid(False, axis="y")
    style.title(ax, title)
    return ax
