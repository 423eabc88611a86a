"""Each option's ranges, on the distributions of their features."""

import textwrap
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evocf.advice import letter
from evocf.advice.data import AdviceData
from evocf.advice.goals import StepGoal, goals
from evocf.result.data import Encoded
from evocf.result.text.changes import spoken_name
from evocf.result.text.values import amount_text
from evocf.spec.features import levels_of
from evocf.views.palette import GREY, INK, PICKS
from evocf.views.plots import style

_MOST_STEPS = 6  # of one option
_MOST_LEVELS = 8
_MOST_TICKS, _DIGITS_PER_PANEL = 5, 28


class StepPanel(NamedTuple):
    """One step. `bins` are edges or, if as many as `shares`, places; `levels` name those."""

    title: str
    bins: list[float]
    shares: list[float]
    own: float
    aim: float
    span: tuple[float, float]
    levels: list[str]


def plot_advice(advice: AdviceData, figure: Figure | None) -> Figure:
    encoded = Encoded(advice._result)
    options: list[list[StepPanel]] = [[] for _ in advice.options.index]
    steps: Any = advice.steps.itertuples()
    for step, goal in zip(steps, goals(advice), strict=True):
        if len(options[step.option]) < _MOST_STEPS:
            options[step.option].append(_panel(advice, encoded, step, goal))
    title = letter.headline(advice)
    if (advice.steps["option"].value_counts() > _MOST_STEPS).any():
        title += f" (up to {_MOST_STEPS} changes of each are drawn)"
    return _draw(title, options, figure)


def _panel(advice: AdviceData, encoded: Encoded, step: Any, goal: StepGoal) -> StepPanel:
    schema, j = advice._result.schema, encoded.names.index(step.feature)
    name = spoken_name(schema, step.feature)
    title = f"{name[0].upper()}{name[1:]}: {goal.words}"
    bins, shares = advice._histograms.get(step.feature, ([], []))
    own, aim = encoded.origin[j], encoded.X[step.option, j]
    if encoded.layout.numeric[j]:
        return StepPanel(title, bins, shares, own, aim, (step.low, step.high), [])
    levels = levels_of(schema.features[step.feature])
    share_of = dict(zip(bins, shares, strict=True))
    commonest = sorted(range(len(levels)), key=lambda code: -share_of.get(code, 0))
    wanted = dict.fromkeys(code for code in (aim, own, *commonest) if code in range(len(levels)))
    codes = sorted(list(wanted)[:_MOST_LEVELS])
    names = [amount_text(schema, step.feature, levels[int(code)]) for code in codes]
    own, aim = (codes.index(code) if code in codes else np.nan for code in (own, aim))
    places = [float(place) for place in range(len(codes))]
    shares = [share_of.get(code, 0.0) for code in codes]
    return StepPanel(title, places, shares, own, aim, (aim - 0.45, aim + 0.45), names)


def _draw(title: str, options: list[list[StepPanel]], figure: Figure | None) -> Figure:
    columns = max([2, *map(len, options)])
    figure = style.figure_for(figure, 0.6 + 3.4 * columns, 0.9 + 1.9 * max(1, len(options)))
    if not options:
        style.say(figure.add_subplot(), title)
        return figure
    style.figure_title(figure, title)
    key = "Colour: the values that work."
    if any(any(panel.shares) for panels in options for panel in panels):
        key += " Grey: how common each value is on record."
    figure.supxlabel(key, x=0.01, ha="left", **style.SMALL)
    grid = figure.add_gridspec(len(options), max(map(len, options)))
    for place, panels in enumerate(options):
        colour = PICKS[place % len(PICKS)]
        axes = [figure.add_subplot(grid[place, column]) for column in range(len(panels))]
        for ax, panel in zip(axes, panels, strict=True):
            _draw_panel(style.dress(ax), panel, colour)
        axes[0].set_ylabel(f"Option {place + 1}", **dict[str, Any](style.TITLE, color=colour))
    return figure


def _draw_panel(ax: Axes, panel: StepPanel, colour: str) -> None:
    bins, top = np.array(panel.bins), max(panel.shares, default=0) or 1
    seen = np.array([*bins, panel.own, panel.aim, *panel.span * (not len(bins))])
    left, right = np.nanmin(seen), np.nanmax(seen)
    pad = 0.7 if panel.levels else 0.08 * (right - left) or 1
    if len(bins) > len(panel.shares):
        ax.stairs(panel.shares, bins, fill=True, color=GREY, alpha=0.55)
    else:
        width = min(0.7 * np.diff(bins).min(initial=np.inf), pad)
        ax.bar(bins, panel.shares, width=width, color=GREY, alpha=0.55)
    ax.axvspan(*panel.span, color=colour, alpha=0.2, linewidth=0)
    sides = ("left", "right") if panel.aim < panel.own else ("right", "left")
    marks = zip(("now", "aim"), (panel.own, panel.aim), (INK, colour), sides, strict=True)
    for name, value, ink, side in marks:
        if np.isfinite(value):
            ax.vlines(value, 0, 1.15 * top, color=ink, linewidth=1.6)
            look = dict[str, Any](style.SMALL, color=ink, ha=side, va="bottom")
            ax.text(value, 1.15 * top, name, **look)
    ax.set(xlim=(left - pad, right + pad), ylim=(0, 1.45 * top), yticks=[])
    ax.spines["left"].set_visible(False)
    ax.grid(False)
    if panel.levels:
        style.name_ticks(
            ax.xaxis, bins, panel.levels, **style.TILTED if sum(map(len, panel.levels)) > 28 else {}
        )
    else:
        style.number_ticks(ax.xaxis, whole=not (seen[np.isfinite(seen)] % 0.5).any())
        digits = len(f"{max(abs(left), abs(right)):,.0f}")  # matplotlib allows for three
        ax.locator_params(axis="x", nbins=max(2, min(_MOST_TICKS, _DIGITS_PER_PANEL // digits)))
        if 0 < len(bins) == len(panel.shares) <= min(_MOST_TICKS, _DIGITS_PER_PANEL // digits):
            ax.set_xticks(bins)
    ax.set_title(
        textwrap.fill(panel.title, 44, max_lines=2, placeholder=" …"), loc="left", **style.TEXT
    )
