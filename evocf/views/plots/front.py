"""The front: as a staircase on two axes or on every pair, and in parallel coordinates."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations, takewhile
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle

from evocf.arrays import Floats
from evocf.views.labels import has_long_tail, number_text, short
from evocf.views.palette import BAND, BLUE, GREEN, GREY, INK, MUTED, ORANGE, PICKS, SKY
from evocf.views.plots import style
from evocf.views.plots.badges import Badges

_MANY_STEPS = 30  # from here on, smaller markers keep the staircase in sight
_MANY_POINTS = 50  # and from here on, the other rows are smaller and paler
# On these axes the explained row is at 0, which needs no line.
_COUNTED_FROM_THE_ROW = ("distance", "n_changed")
_ROW_LINE: dict[str, Any] = {"color": INK, "linewidth": 0.9, "linestyle": (0, (4, 4)), "alpha": 0.6}
_NAMED_AT = (0.62, 0.78, 0.94)  # of the way along each light staircase, if there is room
_ROLE_WIDTH = 72
_MOST_UPRIGHT = 4  # more names would run into each other


class Staircase(NamedTuple):
    """The frontier on two axes. Rows are named by their index in the front's `points`.

    Attributes
    ----------
    steps
        From the best `x` to the best `y`.
    worse
        For `x` and for `y`: 1 if higher values are worse, and -1 if lower ones are.
    fewer
        `{label: steps}` for the frontiers of the rows with few changes, the fewest first.
    """

    steps: list[int]
    knee: int | None
    worse: tuple[int, int]
    caption: str
    fewer: dict[str, list[int]]


class Band(NamedTuple):
    """The implausibilities that are usual among the records."""

    low: float
    high: float
    label: str


@dataclass(frozen=True, eq=False)
class Front:
    """What the plots of a front show.

    Attributes
    ----------
    target
        A sentence that states it, if it is too long for the title.
    points, misses
        The objectives of the valid rows and of the near misses to draw.
    unusual
        Which of the `points` are unlike the data.
    row
        The explained row's value in each column for which it is known.
    picks
        `{index in points: label}`, best first.
    minimal
        The nearest row of each minimal strategy that is no pick.
    roles
        What each pick is best at.
    unit
        A sentence on what a distance amounts to.
    edges
        Gives the values at which the target begins and ends in a column.
    labels
        `{column: axis label}`.
    objectives, minimised
        The columns that are worth an axis, and those of them in which lower is better.
    staircase
        Gives the frontier on two columns.
    """

    title: str
    target: str
    points: pd.DataFrame
    misses: pd.DataFrame
    unusual: "pd.Series[bool]"
    row: dict[str, float]
    picks: dict[int, str]
    minimal: list[int]
    roles: list[str]
    unit: str
    band: Band | None
    edges: Callable[[str], list[float]]
    labels: dict[str, str]
    objectives: list[str]
    minimised: list[str]
    staircase: Callable[[str, str], Staircase]

    @property
    def is_empty(self) -> bool:
        return self.points.empty and self.misses.empty

    def is_log(self, name: str) -> bool:
        return name == "distance" and has_long_tail(self.points[name], self.misses[name])


def draw_front(front: Front, x: str, y: str, ax: Axes | None) -> Axes:
    ax = style.axes_for(ax, 9, 7.2)
    if front.is_empty:
        return style.say(ax, front.title)
    stairs = front.staircase(x, y)
    keys, badges = _draw_panel(ax, front, x, y, stairs)
    if stairs.knee is not None and stairs.knee not in front.picks:
        badges.name("Knee", front.points[x][stairs.knee], front.points[y][stairs.knee])
    keys[1:1] = _draw_fewer(ax, front.points[[x, y]].astype(float), stairs, badges)
    ax.set_xlabel(_label(front, x), **style.TEXT)
    ax.set_ylabel(_label(front, y), **style.TEXT)
    has_unit = bool(front.unit) and "distance" in (x, y)
    if has_unit:
        style.hint_below(ax, front.unit)
    style.legend_below(ax, keys, 0.45 + 0.2 * has_unit, _pick_keys(front))
    style.title(ax, front.title, stairs.caption, preface=front.target)
    return ax


def _pick_keys(front: Front) -> list[style.Key]:
    """Only steps are drawn hollow, and a pick need be none, so its key warns of it."""
    texts = []
    for (index, label), role in zip(front.picks.items(), front.roles, strict=False):
        notes = [short(role, _ROLE_WIDTH), "Unlike the data" * bool(front.unusual[index])]
        second = ". ".join(filter(None, notes))
        texts.append(label + f"\n    {second}" * bool(second))
    return style.pick_keys(texts)


def draw_pairs(front: Front, figure: Figure | None) -> Figure:
    names = front.objectives
    side = len(names) - 1
    figure = style.figure_for(figure, 3.6 + 2.2 * max(side, 2), 1.6 + 2.3 * max(side, 1.3))
    if front.is_empty:
        style.say(figure.add_subplot(), front.title)
        return figure
    grid, keys = figure.add_gridspec(side, max(side, 2)), dict[str, style.Key]()
    for (column, x), (row, y) in combinations(enumerate(names), 2):
        ax = style.dress(figure.add_subplot(grid[row - 1, column]))
        drawn, _ = _draw_panel(ax, front, x, y, front.staircase(x, y))
        keys |= {text: (handle, text) for handle, text in drawn}
        ax.set_xlabel(_label(front, x) if row == side else "", **style.TEXT)
        ax.set_ylabel(front.labels[y] if column == 0 else "", **style.TEXT)
    half = max(1, side // 2)  # a legend wider than its cells would push the panels apart
    corner = figure.add_subplot(grid[:half, half:])
    corner.set_axis_off()
    picks = style.pick_keys(front.picks.values())
    style.legend(corner, [*keys.values(), *picks], loc="upper right")
    style.figure_title(figure, front.title)
    return figure


def _label(front: Front, name: str) -> str:
    return front.labels[name] + " (log scale)" * front.is_log(name)


def _draw_panel(
    ax: Axes, front: Front, x: str, y: str, stairs: Staircase
) -> tuple[list[style.Key], Badges]:
    """Draws all marks, and gives the legend's key to each kind but the picks.

    No limit is set, so that the axes grow to hold what a user adds.
    """
    points = front.points[[x, y]].astype(float)
    _scale(ax, "x", front, x)
    _scale(ax, "y", front, y)
    keys = [
        *_draw_steps(ax, front, points, stairs),
        *_draw_others(ax, points.drop(stairs.steps), recede=bool(stairs.steps)),
        *_draw_minimal(ax, points.loc[front.minimal]),
        *_draw_misses(ax, front.misses[[x, y]].astype(float)),
        *_draw_row(ax, front, x, y),
        *_draw_edges(ax, front, x, y),
        *_draw_band(ax, front.band, x, y),
    ]
    badges = Badges(ax, points)
    for place, index in enumerate(front.picks):
        badges.ring(place, points[x][index], points[y][index])
    ax.margins(0.06, 0.1)
    return keys, badges


def _draw_steps(ax: Axes, front: Front, points: pd.DataFrame, stairs: Staircase) -> list[style.Key]:
    if not stairs.steps:
        return []
    is_unusual = front.unusual[stairs.steps].to_numpy()
    xs, ys = points.loc[stairs.steps].to_numpy().T
    ax.plot(xs, ys, drawstyle="steps-post", color=BLUE, linewidth=2, zorder=3, gid="staircase")
    ax.scatter(
        xs,
        ys,
        s=16 if len(stairs.steps) >= _MANY_STEPS else 46,
        facecolors=np.where(is_unusual[:, None], to_rgba("white"), to_rgba(BLUE)),
        edgecolors=BLUE,
        linewidths=1.1,
        zorder=4,
        gid="frontier",
    )
    if len(stairs.steps) >= _MANY_STEPS:  # close rings would cover each other's white
        ax.scatter(xs[is_unusual], ys[is_unusual], s=8, color="white", linewidths=0, zorder=4.1)
    line = Line2D([], [], color=BLUE, linewidth=2, marker="o", markersize=5)
    keys: list[style.Key] = [(line, "Frontier: none is better on both axes")]
    if stairs.knee is not None:
        knee, fill = points.loc[stairs.knee], "white" if front.unusual[stairs.knee] else INK
        ax.plot(*knee, "D", color=INK, mfc=fill, mew=2.2, ms=7, zorder=4.5, gid="knee")
        keys.append(style.marker_key("Knee: after it, gains come dearer", "D", INK))
    if is_unusual.any():
        keys.append(style.marker_key("Unlike the data", "o", BLUE, markerfacecolor="white"))
    return keys


def _draw_fewer(
    ax: Axes, points: pd.DataFrame, stairs: Staircase, badges: Badges
) -> list[style.Key]:
    """Each runs on to the worst `x`, since no more can be had there with so few changes."""
    sign, scale = stairs.worse[0], ax.xaxis.get_transform()
    end = sign * (sign * points.iloc[:, 0]).max()

    def along(steps: list[int], shares: Any, last: float) -> Floats:
        xs, ys = points.loc[steps].to_numpy().T
        ends = scale.transform([xs[0], last])
        places = scale.inverted().transform(np.interp(shares, (0, 1), ends))
        return np.column_stack(
            [places, ys[np.searchsorted(sign * xs, sign * places, "right").clip(1) - 1]]
        )

    if not stairs.fewer:
        return []
    corners = points.loc[stairs.steps].to_numpy()
    frontier = np.vstack([corners, along(stairs.steps, np.linspace(0, 1, 40), corners[-1, 0])])
    look: dict[str, Any] = {"color": SKY, "linewidth": 1.2, "marker": "o", "markersize": 3.5}
    for first, (label, steps) in zip(_NAMED_AT, stairs.fewer.items(), strict=False):
        xs, ys = points.loc[steps].to_numpy().T
        stair: dict[str, Any] = {"drawstyle": "steps-post", "markevery": slice(len(steps))}
        ax.plot([*xs, end], [*ys, ys[-1]], zorder=2.8, gid=label, **stair, **look)
        shares = sorted(np.linspace(0.06, 0.94, 23), key=lambda share: abs(share - first))
        badges.on_a_line(label, along(steps, shares, end), BLUE, keep_clear=frontier)
    return [(Line2D([], [], **look), "The same, with few changes")]


def _draw_minimal(ax: Axes, points: pd.DataFrame) -> list[style.Key]:
    if points.empty:
        return []
    xs, ys = points.to_numpy().T
    ax.scatter(xs, ys, 30, MUTED, marker="s", linewidths=0, zorder=2.9, gid="minimal")
    return [style.marker_key("Another minimal strategy, at its nearest", "s", MUTED, markersize=5)]


def _draw_band(ax: Axes, band: Band | None, x: str, y: str) -> list[style.Key]:
    """The axes reach to its upper edge, to show whether the rows lie beyond it."""
    if band is None or "implausibility" not in (x, y):
        return []
    look: dict[str, Any] = {"color": BAND, "linewidth": 0, "zorder": 0.2, "gid": "band"}
    width, lies_across = band.high - band.low, y == "implausibility"
    if lies_across:
        patch = Rectangle((0, band.low), 1, width, transform=ax.get_yaxis_transform(), **look)
    else:
        patch = Rectangle((band.low, 0), width, 1, transform=ax.get_xaxis_transform(), **look)
    ax.add_artist(patch)
    ax.update_datalim([(band.high, band.high)], updatex=not lies_across, updatey=lies_across)
    return [(Patch(color=BAND), band.label)]


def _draw_edges(ax: Axes, front: Front, x: str, y: str) -> list[style.Key]:
    look: dict[str, Any] = {"color": GREEN, "linewidth": 1.2, "zorder": 1, "gid": "edge"}
    lines = [ax.axvline(edge, **look) for edge in front.edges(x)]
    lines += [ax.axhline(edge, **look) for edge in front.edges(y)]
    return [(line, "The target's edge") for line in lines[:1]]


def _draw_others(ax: Axes, points: pd.DataFrame, *, recede: bool) -> list[style.Key]:
    if points.empty:
        return []
    area, alpha = (12, 0.5) if len(points) >= _MANY_POINTS else (30, 0.9)
    colour = GREY if recede else BLUE
    xs, ys = points.to_numpy().T
    ax.scatter(xs, ys, area, colour, alpha=alpha, linewidths=0, zorder=2, gid="others")
    text = "Other counterfactuals" if recede else "Counterfactuals"
    return [style.marker_key(text, "o", colour, markersize=4)]


def _draw_misses(ax: Axes, misses: pd.DataFrame) -> list[style.Key]:
    """They lie at the target's edge, as most valid rows do, and so are drawn over those."""
    if misses.empty:
        return []
    xs, ys = misses.to_numpy().T
    ax.scatter(xs, ys, 26, ORANGE, marker="x", linewidths=1.2, zorder=4.2, gid="misses")
    return [style.marker_key("Near miss", "x", ORANGE, markeredgewidth=1.2)]


def _draw_row(ax: Axes, front: Front, x: str, y: str) -> list[style.Key]:
    """A line at each of its values that can be compared, and a star if both axes can place it."""
    placed = {name: value for name, value in front.row.items() if not front.is_log(name)}
    keys: list[style.Key] = []
    for name, draw_line in ((x, ax.axvline), (y, ax.axhline)):
        if name in placed and name not in _COUNTED_FROM_THE_ROW:
            keys = [(draw_line(placed[name], zorder=2.5, **_ROW_LINE), "The row as it is")]
    if x in placed and y in placed:
        look: dict[str, Any] = {"markersize": 16, "markeredgecolor": "white", "zorder": 5}
        ax.plot(placed[x], placed[y], "*", color=INK, gid="row", **look)
        keys = [style.marker_key("The row as it is", "*", INK, markersize=10)]
    return keys


def _scale(ax: Axes, side: str, front: Front, name: str) -> None:
    if front.is_log(name):
        style.log_scale(ax, side, np.append(front.points[name], front.misses[name]))
    else:
        style.number_ticks(getattr(ax, f"{side}axis"), whole=name == "n_changed")
    if name == "gap":  # without the target in sight, a hopeless miss would look close
        (ax.axvline if side == "x" else ax.axhline)(0, color=MUTED, linewidth=1)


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
        _draw_scale(ax, position, low[name], high[name])
    ax.set(xlim=(-0.25, len(names) - 0.75), ylim=(-0.1, 1.1), yticks=[])
    tilt = len(names) > _MOST_UPRIGHT
    labels = [front.labels[name] for name in names]
    style.name_ticks(ax.xaxis, range(len(names)), labels, **style.TILTED if tilt else {})
    ax.set_ylabel(_where_lower_is_better(front), **style.SMALL)
    ax.tick_params(length=0)
    ax.grid(False)
    ax.spines[:].set_visible(False)
    style.legend_below(ax, keys, 1.1 if tilt else 0.3)
    style.title(ax, front.title, preface=front.target)
    return ax


def _where_lower_is_better(front: Front) -> str:
    """The model's outputs come last, and only those may have another better end, or none."""
    count = len(list(takewhile(front.minimised.__contains__, front.objectives)))
    rest = {0: "", 1: ", except on the last axis"}
    others = len(front.objectives) - count
    return "Lower is better" + rest.get(others, f" on the first {count} axes")


def _lines(ax: Axes, heights: pd.DataFrame, text: str, **look: Any) -> list[style.Key]:
    if heights.empty:
        return []
    lines = [list(enumerate(row)) for row in heights.to_numpy()]
    alpha = float(np.clip(4 / len(lines) ** 0.5, 0.15, 0.8))  # so that hundreds still show a shape
    ax.add_collection(LineCollection(lines, linewidth=0.9, alpha=alpha, **look))
    return [(Line2D([], [], **look), text)]


def _draw_scale(ax: Axes, position: int, low: float, high: float) -> None:
    ax.vlines(position, 0, 1, color=MUTED, linewidth=1, zorder=2)
    ax.text(position, -0.03, number_text(low), ha="center", va="top", **style.SMALL)
    ax.text(position, 1.03, number_text(high), ha="center", va="bottom", **style.SMALL)
