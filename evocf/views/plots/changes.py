"""Which features change: in each pick, as arrows along their ranges, and in all, as bars."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from evocf.views.labels import percent, short
from evocf.views.palette import BLUE, FAINT, GREY, MUTED, PICKS
from evocf.views.plots import style

_MOST_LEVELS_MARKED = 25
_MOST_BARS = 20
_NOTES = {True: "", False: "  (not needed)", None: "  (may not be needed)"}


class Move(NamedTuple):
    """One change. `start` and `end` run from 0 to 1 over the range; a missing `start` is NaN."""

    feature: str
    old: str
    new: str
    start: float
    end: float
    n_levels: int  # 0 for a number
    needed: bool | None  # None where it is unknown
    ordered: bool = True  # whether the change has a direction, which an arrow would claim
    follows: bool = False  # whether it is an effect of the others
    matches: bool = False  # whether it is there to keep a relation with another


class Panel(NamedTuple):
    heading: str
    moves: list[Move]
    valid: bool


def draw_changes(title: str, panels: Sequence[Panel], ax: Axes | None) -> Axes:
    n_lines = sum(len(panel.moves) + 1.3 for panel in panels)
    ax = style.axes_for(ax, 8.5, 1.5 + 0.34 * max(n_lines, 3))
    if not panels:
        return style.say(ax, title)
    y, moves, notes = 0.0, dict[float, Move](), list[str]()
    for place, panel in enumerate(panels):
        colour = PICKS[place] if panel.valid else MUTED
        look = dict[str, Any](style.TEXT, color=colour, fontweight="bold")
        ax.text(0, y + 0.1, short(panel.heading, 75), va="center", **look)
        for line, move in enumerate(panel.moves, start=1):
            _arrow(ax, y + line, move, MUTED if move.follows else colour)
            moves[y + line] = move
            notes.append(_note(move, panel))
        y += len(panel.moves) + 1.3
    ax.set(xlim=(-0.02, 1.02), ylim=(y - 0.6, -0.5))
    style.name_ticks(ax.yaxis, moves, [move.feature for move in moves.values()])
    style.name_ticks(ax.xaxis, (0, 1), ("lowest", "highest"), **style.SMALL)
    ax.set_xlabel("Place in the feature's range, or among its levels", **style.SMALL)
    values = ax.secondary_yaxis("right")
    values.set_ticks(list(moves), list(map(_from_to, moves.values(), notes)), **style.TEXT)
    for side in (ax, values):
        side.tick_params(length=0)
        side.spines[:].set_visible(False)
    ax.grid(False)
    style.title(ax, title)
    return ax


def _note(move: Move, panel: Panel) -> str:
    if move.follows:
        return "  (follows)"
    return "  (to match)" if move.matches else _NOTES[move.needed] * panel.valid


def _from_to(move: Move, note: str) -> str:
    return f"{short(move.old, 24)} → {short(move.new, 24)}{note}"


def _arrow(ax: Axes, y: float, move: Move, colour: str) -> None:
    ax.plot([0, 1], [y, y], color=FAINT, linewidth=1 if move.n_levels else 5, zorder=1)
    if 0 < move.n_levels <= _MOST_LEVELS_MARKED:
        ax.plot(np.linspace(0, 1, move.n_levels), [y] * move.n_levels, "o", color=FAINT, ms=7)
    look: dict[str, Any] = {
        "color": colour,
        "alpha": 0.5 if move.needed is False else 1,
        "zorder": 3,
    }
    # Dotted, since the length of a step between levels means nothing.
    line = ":" if move.n_levels else "-"
    if move.ordered:
        ax.plot([move.start, move.end], [y, y], line, linewidth=2.4, **look)
    ax.plot(move.start, y, "o", markerfacecolor="white", color=GREY, mew=1.6, ms=7, zorder=3)
    head = (">" if move.end > move.start else "<") if move.ordered else "o"
    ax.plot(move.end, y, head, markersize=8, markeredgewidth=0, **look)


def draw_importance(title: str, shares: "pd.Series[float]", verb: str, ax: Axes | None) -> Axes:
    """`shares` is indexed by the features' names, largest first. `verb` is "need" or "change"."""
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
    ax.set_xlabel(f"Share of strategies that {verb} the feature{rest}", **style.TEXT)
    ax.tick_params(axis="y", length=0)
    ax.grid(False, axis="y")
    style.title(ax, title)
    return ax
