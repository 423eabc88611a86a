"""The front of plans: what each further share of the rows costs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from evocf.views.plots import style
from evocf.views.plots.badges import Badges

_MARKERS = "os^Dv"  # so that the curves differ without colour too


def draw_plans(title: str, plans: pd.DataFrame, picks: Mapping[int, str], ax: Axes | None) -> Axes:
    """`plans` holds the objectives, and `picks` the labels of those to ring."""
    ax = style.axes_for(ax)
    if plans.empty:
        return style.say(ax, title)
    sizes = np.unique(plans["n_actions"]).tolist()
    keys = []
    for place, size in enumerate(sizes):
        own = plans[plans["n_actions"] == size]
        colour = style.COLOURS((place + 1) / len(sizes))
        look: dict[str, Any] = {"marker": _MARKERS[place % len(_MARKERS)], "ms": 3.5, "lw": 1}
        # A plan also serves every lower coverage.
        (line,) = ax.step(own["coverage"], own["distance"], where="pre", color=colour, **look)
        keys.append((line, f"{size} action{'s' * (size != 1)}"))
    badges = Badges(ax, plans[["coverage", "distance"]])
    for place, pick in enumerate(picks):
        badges.ring(place, plans["coverage"][pick], plans["distance"][pick])
    style.scale(ax, "y", plans["distance"].to_numpy())
    ax.set_xlim(0, 1.03)
    ax.margins(y=0.1)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set_xlabel("Coverage: the share of rows that reach the target", **style.TEXT)
    scale = " (log scale)" * (ax.get_yscale() == "log")
    ax.set_ylabel(f"Mean distance of the rows covered{scale}", **style.TEXT)
    style.legend_below(ax, keys, 0.45, style.pick_keys(picks.values()))
    style.title(ax, title)
    return ax
