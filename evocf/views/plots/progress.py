"""How the search went: the front's hypervolume, the valid share and λ."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from evocf.views.palette import BLUE, PICKS
from evocf.views.plots import style

_PANELS = (
    ("hypervolume", "Hypervolume\n(of the largest)", BLUE),
    ("valid_share", "Valid share", PICKS[1]),
    ("penalty", "Penalty λ", PICKS[0]),
)


def draw_progress(title: str, history: pd.DataFrame, figure: Figure | None) -> Figure:
    figure = style.figure_for(figure, 7.5, 6)
    if history.empty:
        style.say(figure.add_subplot(), title)
        return figure
    steps, panels = _over_restarts(history), figure.subplots(len(_PANELS), sharex=True)
    for ax, (name, label, colour) in zip(panels, _PANELS, strict=True):
        style.dress(ax).plot(steps.index, steps[name], "o-", color=colour, markersize=4)
        ax.set_ylabel(label, **style.TEXT)
    for ax in panels[:2]:
        ax.set_ylim(-0.06, 1.06)
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    last = panels[-1]
    style.scale(last, "y", steps["penalty"].to_numpy())
    last.set_xlabel("Rows predicted", **style.TEXT)
    style.number_ticks(last.xaxis, whole=True)
    figure.align_ylabels()
    style.figure_title(figure, title)
    return figure


def _over_restarts(history: pd.DataFrame) -> pd.DataFrame:
    """One line per moment. A restart that has ended keeps its last state."""
    latest = history.groupby(["evaluations", "restart"]).last()
    steps = latest.groupby("evaluations")[["hypervolume", "penalty"]].max()
    return steps.assign(valid_share=latest["valid_share"].unstack().ffill().mean(axis=1))
