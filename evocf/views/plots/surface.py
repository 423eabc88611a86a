"""The model's output over two features, with the row and its counterfactuals."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path

from evocf.arrays import Bools, Floats
from evocf.views.labels import short
from evocf.views.palette import INK, MUTED, RAMP
from evocf.views.plots import style
from evocf.views.plots.badges import Badges

_HATCH: dict[str, Any] = {"hatch": "///", "facecolor": "none", "edgecolor": "#5f6b7a55"}


class Side(NamedTuple):
    """One axis of the grid. A category's `levels` name its `centres`."""

    name: str
    centres: Floats
    levels: list[str]


@dataclass(frozen=True, eq=False)
class Surface:
    """What the plot of a surface shows.

    Attributes
    ----------
    output, valid
        One line per centre of `y`. `output` is None if the model gives only labels.
    row
        Its place, with NaN for a missing number.
    points
        `x`, `y` and `in_plane`: whether the counterfactual changes nothing else.
    """

    title: str
    x: Side
    y: Side
    output_name: str
    output: Floats | None
    valid: Bools
    row: tuple[float, float]
    points: pd.DataFrame
    picks: dict[int, str]


def draw_surface(surface: Surface, ax: Axes | None) -> Axes:
    ax = style.axes_for(ax, 8, 6.2)
    xs, ys = _edges(surface.x.centres), _edges(surface.y.centres)
    if surface.output is None:
        ax.pcolormesh(xs, ys, 0.5 * surface.valid, cmap=style.WASH, vmin=0, vmax=1)
    else:
        mesh = ax.pcolormesh(xs, ys, surface.output, cmap=style.WASH, rasterized=True)
        style.colour_bar(ax, mesh, surface.output_name)
    keys = [*style.pick_keys(surface.picks.values()), *_row(ax, *surface.row)]
    keys += _points(ax, surface)
    if not surface.valid.all():
        ax.add_artist(PathPatch(_region(xs, ys, ~surface.valid), linewidth=0, **_HATCH))
        ax.add_collection(LineCollection(_border(xs, ys, surface.valid), color=INK, linewidth=1.2))
        keys.append((Patch(**_HATCH), "Misses the target"))
    ax.set(xlim=(xs[0], xs[-1]), ylim=(ys[0], ys[-1]))
    ax.grid(False)
    tilt = len(surface.x.levels) * max(map(len, surface.x.levels), default=0) > 70
    _name_side(ax.xaxis, surface.x, tilt=tilt)
    _name_side(ax.yaxis, surface.y, tilt=False)
    style.legend_below(ax, keys, 1.3 if tilt else 0.45)
    style.title(ax, surface.title)
    return ax


def _edges(centres: Floats) -> Floats:
    if len(centres) == 1:
        return np.array([centres[0] - 0.5, centres[0] + 0.5])
    middles = (centres[1:] + centres[:-1]) / 2
    return np.array([2 * centres[0] - middles[0], *middles, 2 * centres[-1] - middles[-1]])


def _region(xs: Floats, ys: Floats, cells: Bools) -> Path:
    """`cells` as one rectangle per run: hatching each cell alone is slow."""
    lines, ends = np.nonzero(np.diff(np.pad(cells, ((0, 0), (1, 1))), axis=1))
    left, right, low, high = xs[ends[::2]], xs[ends[1::2]], ys[lines[::2]], ys[lines[::2] + 1]
    corners = np.array([(left, low), (right, low), (right, high), (left, high)])
    return Path.make_compound_path_from_polys(corners.transpose(2, 0, 1))


def _border(xs: Floats, ys: Floats, cells: Bools) -> list[Any]:
    upright = [[(xs[j + 1], ys[i]), (xs[j + 1], ys[i + 1])] for i, j in np.argwhere(np.diff(cells))]
    steps = np.argwhere(np.diff(cells, axis=0))
    return upright + [[(xs[j], ys[i + 1]), (xs[j + 1], ys[i + 1])] for i, j in steps]


def _row(ax: Axes, x: float, y: float) -> list[style.Key]:
    if np.isnan(x) and np.isnan(y):
        return []
    if np.isnan(x) or np.isnan(y):
        draw, known = (ax.axhline, y) if np.isnan(x) else (ax.axvline, x)
        return [(draw(known, color=INK, linestyle="--"), "The row, with one value missing")]
    look: dict[str, Any] = {"markersize": 17, "markeredgecolor": "white", "clip_on": False}
    ax.plot(x, y, "*", color=INK, zorder=5.5, gid="row", **look)
    return [style.marker_key("The row", "*", INK, markersize=11)]


def _points(ax: Axes, surface: Surface) -> list[style.Key]:
    points, keys = surface.points, []
    for in_plane, text, fill, edge in (
        (False, "Also changes other features", "white", MUTED),
        (True, "Changes only these", RAMP[-1], "white"),
    ):
        shown = points[points["in_plane"] == in_plane]
        if len(shown):
            look: dict[str, Any] = {"linewidths": 0.8, "zorder": 3 + in_plane, "clip_on": False}
            ax.scatter(shown["x"], shown["y"], 22 + 20 * in_plane, fill, edgecolors=edge, **look)
            keys.append(style.marker_key(text, "o", edge, markerfacecolor=fill))
    badges = Badges(ax, points[["x", "y"]])
    for place, index in enumerate(surface.picks):
        badges.ring(place, points["x"][index], points["y"][index])
    return keys[::-1]


def _name_side(axis: Axis, side: Side, *, tilt: bool) -> None:
    axis.set_label_text(short(side.name, 50), **style.TEXT)
    if not side.levels:
        style.number_ticks(axis, whole=not (side.centres % 1).any())
        return
    look = style.TILTED if tilt else {}
    style.name_ticks(axis, side.centres, side.levels, **style.SMALL | look)
