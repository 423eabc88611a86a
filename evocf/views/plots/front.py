"""The front as points: in two objectives, or in every pair of them."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from evocf.views.labels import is_wide, number_text
from evocf.views.palette import BLUE, GREY, MUTED
from evocf.views.plots import style

_AREA, _LEAST_AREA, _MOST_AREA = 46.0, 18.0, 120.0
_MISS: dict[str, Any] = {"s": 44, "marker": "x", "color": MUTED, "linewidths": 1.1, "zorder": 2}


@dataclass(frozen=True, eq=False)
class Front:
    """What the plots of a front show.

    Attributes
    ----------
    points, misses
        The objectives and `on_front` of the valid rows and of the near misses.
    picks
        `{index in points: label}`, best first.
    labels
        `{column: axis label}`.
    objectives
        The columns that are worth an axis or a colour.
    """

    title: str
    points: pd.DataFrame
    misses: pd.DataFrame
    picks: dict[int, str]
    labels: dict[str, str]
    objectives: list[str]

    @property
    def is_empty(self) -> bool:
        return self.points.empty and self.misses.empty


def draw_front(front: Front, x: str, y: str, ax: Axes | None) -> Axes:
    ax = style.axes_for(ax)
    if front.is_empty:
        return style.say(ax, front.title)
    others = [name for name in _varying(front) if name not in (x, y)]
    colours, size_keys = _colours(front, others[:1]), list[style.Key]()
    areas = np.full(len(front.points), _AREA)
    if others[1:]:
        areas, size_keys = _areas(front, others[1])
    _scatter(ax, front, x, y, others[:1], colours, areas)
    ax.set_xlabel(_label(front, x), **style.TEXT)
    ax.set_ylabel(_label(front, y), **style.TEXT)
    if colours is not None:
        style.colour_bar(ax, colours, front.labels[others[0]], whole=others[0] == "n_changed")
    style.legend(ax, [*_keys(front), *size_keys], loc="best")
    style.title(ax, front.title)
    return ax


def draw_pairs(front: Front, figure: Figure | None) -> Figure:
    names = front.objectives
    side = len(names) - 1
    figure = style.figure_for(figure, 3.6 + 2.2 * max(side, 2), 1.6 + 2.3 * max(side, 1.3))
    if front.is_empty:
        style.say(figure.add_subplot(), front.title)
        return figure
    grid = figure.add_gridspec(side, max(side, 2))
    for (column, x), (row, y) in combinations(enumerate(names), 2):
        ax = style.dress(figure.add_subplot(grid[row - 1, column]))
        _scatter(ax, front, x, y, [], None, np.full(len(front.points), _AREA / 1.5))
        ax.set_xlabel(_label(front, x) if row == side else "", **style.TEXT)
        ax.set_ylabel(front.labels[y] if column == 0 else "", **style.TEXT)
    corner = figure.add_subplot(grid[0, -1])
    corner.set_axis_off()
    style.legend(corner, _keys(front), loc="upper right")
    style.figure_title(figure, front.title)
    return figure


def _label(front: Front, name: str) -> str:
    is_log = name == "distance" and is_wide(front.points[name], front.misses[name])
    return front.labels[name] + " (log scale)" * is_log


def _varying(front: Front) -> list[str]:
    """Objectives that tell the valid rows apart. A count reads best as colour, so it is first."""
    names = [name for name in front.objectives if front.points[name].nunique() > 1]
    return sorted(names, key=lambda name: (name != "n_changed", name == "gap"))


def _colours(front: Front, names: list[str]) -> ScalarMappable | None:
    if not names:
        return None
    low, high = front.points[names[0]].agg(["min", "max"])
    if names[0] != "n_changed":
        return ScalarMappable(Normalize(low, high), style.COLOURS)
    steps = style.COLOURS.resampled(int(high - low) + 1)
    return ScalarMappable(Normalize(low - 0.5, high + 0.5), steps)


def _areas(front: Front, name: str) -> tuple[Any, list[style.Key]]:
    values = front.points[name].to_numpy(float)
    ends, areas = (values.min(), values.max()), (_LEAST_AREA, _MOST_AREA)
    keys = [
        style.marker_key(f"{front.labels[name]}: {number_text(end)}", "o", GREY, ms=area**0.5)
        for end, area in zip(ends, areas, strict=True)
    ]
    return np.interp(values, ends, areas), keys


def _scatter(
    ax: Axes,
    front: Front,
    x: str,
    y: str,
    coloured: list[str],
    colours: ScalarMappable | None,
    areas: Any,
) -> None:
    points = front.points
    fills = np.tile(style.COLOURS(0.55), (len(points), 1))
    if colours is not None:
        fills = colours.to_rgba(points[coloured[0]].to_numpy(float))
    ax.scatter(front.misses[x], front.misses[y], **_MISS, gid="misses")
    on_front = points["on_front"].to_numpy(bool)
    for gid, shown, marker, scale in (("off", ~on_front, "D", 0.7), ("front", on_front, "o", 1)):
        look: dict[str, Any] = {"linewidths": 0, "alpha": 0.9, "zorder": 3, "gid": gid}
        xs, ys = points.loc[shown, [x, y]].to_numpy(float).T
        ax.scatter(xs, ys, s=scale * areas[shown], color=fills[shown], marker=marker, **look)
    for place, index in enumerate(front.picks):
        style.badge(ax, place, float(points[x][index]), float(points[y][index]))
    _scale(ax, "x", front, x)
    _scale(ax, "y", front, y)
    ax.margins(0.12, 0.14)


def _scale(ax: Axes, side: str, front: Front, name: str) -> None:
    if name == "distance":
        style.scale(ax, side, np.append(front.points[name], front.misses[name]))
    else:
        style.number_ticks(getattr(ax, f"{side}axis"), whole=name == "n_changed")
    if name == "gap":  # without the target in sight, a hopeless miss would look close
        (ax.axvline if side == "x" else ax.axhline)(0, color=MUTED, linewidth=1, linestyle="--")


def _keys(front: Front) -> list[style.Key]:
    keys, on_front = style.pick_keys(front.picks.values()), front.points["on_front"]
    if on_front.any():
        keys.append(style.marker_key("On the Pareto front", "o", BLUE))
    if not on_front.all():
        keys.append(style.marker_key("Another strategy, off the front", "D", BLUE, markersize=5))
    if len(front.misses):
        keys.append(style.marker_key("Near miss", "x", MUTED, markeredgewidth=1.1))
    return keys
