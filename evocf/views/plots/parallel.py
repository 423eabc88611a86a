"""The front in parallel coordinates: one line per row, across all objectives."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from evocf.views.labels import number_text
from evocf.views.palette import GREY, MUTED, PICKS, SKY
from evocf.views.plots import style
from evocf.views.plots.front import Front

_MOST_UPRIGHT = 4  # more names would run into each other


def draw_parallel(front: Front, ax: Axes | None) -> Axes:
    ax = style.axes_for(ax)
    if front.is_empty:
        return style.say(ax, front.title)
    names = front.objectives
    points, misses = front.points[names].astype(float), front.misses[names].astype(float)
    both = pd.DataFrame(np.vstack([points, misses]), columns=names)
    low, high = both.min(), both.max()
    points, misses = (((rows - low) / (high - low)).fillna(0.5) for rows in (points, misses))
    keys: list[style.Key] = []
    for place, (index, label) in enumerate(front.picks.items()):
        look: dict[str, Any] = {"linewidth": 2.4, "marker": "o", "markeredgecolor": "white"}
        heights = points.loc[index].to_numpy()
        (line,) = ax.plot(heights, color=PICKS[place], zorder=4 - place / 10, **look)
        keys.append((line, f"{place + 1}  {label}"))
    keys += _lines(ax, points, "Reaches the target", color=SKY)
    keys += _lines(ax, misses, "Near miss", color=GREY, linestyle="--")
    for position, name in enumerate(names):
        _scale(ax, position, low[name], high[name])
    ax.set(xlim=(-0.25, len(names) - 0.75), ylim=(-0.1, 1.1), yticks=[])
    tilt = len(names) > _MOST_UPRIGHT
    labels = [front.labels[name] for name in names]
    style.name_ticks(ax.xaxis, range(len(names)), labels, **style.TILTED if tilt else {})
    # Only the prediction can have its better end at the top.
    rises = "prediction" in names and front.staircase("distance", "prediction").worse[1] < 0
    ax.set_ylabel("Lower is better" + ", except on the last axis" * rises, **style.SMALL)
    ax.tick_params(length=0)
    ax.grid(False)
    ax.spines[:].set_visible(False)
    style.legend_below(ax, keys, 1.1 if tilt else 0.3)
    style.title(ax, front.title)
    return ax


def _lines(ax: Axes, heights: pd.DataFrame, text: str, **look: Any) -> list[style.Key]:
    if heights.empty:
        return []
    lines = [list(enumerate(row)) for row in heights.to_numpy()]
    alpha = float(np.clip(4 / len(lines) ** 0.5, 0.15, 0.8))  # so that hundreds still show a shape
    ax.add_collection(LineCollection(lines, linewidth=0.9, alpha=alpha, **look))
    return [(Line2D([], [], **look), text)]


def _scale(ax: Axes, position: int, low: float, high: float) -> None:
    ax.vlines(position, 0, 1, color=MUTED, linewidth=1, zorder=2)
    ax.text(position, -0.03, number_text(low), ha="center", va="top", **style.SMALL)
    ax.text(position, 1.03, number_text(high), ha="center", va="bottom", **style.SMALL)
