"""The look that all plots share. It is set on each artist, so that rcParams stay untouched."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import ScaledTranslation

from evocf.arrays import Floats
from evocf.views.labels import short
from evocf.views.palette import FAINT, GREY, INK, MUTED, PICKS, RAMP

COLOURS = LinearSegmentedColormap.from_list("evocf", RAMP)
WASH = LinearSegmentedColormap.from_list("evocf-wash", ("#f7fafd", "#a9d6f2", "#3f9bd3"))
# Without parse_math=False, two dollar signs in a name would start a formula.
TEXT: dict[str, Any] = {"color": INK, "fontsize": 9.5, "parse_math": False}
SMALL: dict[str, Any] = TEXT | {"color": MUTED, "fontsize": 8.5}
TITLE: dict[str, Any] = TEXT | {"fontsize": 11.5, "fontweight": "bold"}
TILTED: dict[str, Any] = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"}

_TITLE_LINES, _TEXT_LINES = 2, 4
_LINE_HEIGHT = 12  # of TEXT, in points

Key = tuple[Artist, str]


def figure_for(figure: Figure | None, width: float, height: float) -> Figure:
    if figure is not None:
        return figure
    from matplotlib import pyplot  # only a figure of pyplot's is displayed by a notebook

    layout = ConstrainedLayoutEngine(w_pad=0.1, h_pad=0.1)
    return pyplot.figure(figsize=(width, height), layout=layout)


def axes_for(ax: Axes | None, width: float = 8, height: float = 5.2) -> Axes:
    return dress(figure_for(None, width, height).add_subplot() if ax is None else ax)


def dress(ax: Axes) -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(GREY)
    ax.tick_params(color=GREY, labelcolor=MUTED, labelsize=8.5)
    ax.grid(color=FAINT, linewidth=0.7)
    ax.set_axisbelow(True)
    return ax


def _wrapped(text: str, inches: float, per_inch: float, most: int = _TEXT_LINES) -> str:
    """At most `most` lines. A longer text loses its middle: its end often holds the figures."""
    width = max(20, int(inches * per_inch))
    cuts = (textwrap.wrap(short(text, room), width) for room in range(most * width, 0, -4))
    return "\n".join(next(lines for lines in cuts if len(lines) <= most))


def title(ax: Axes, text: str, caption: str = "", *, preface: str = "") -> None:
    """Under it, in smaller type: the `preface`, a sentence that does not fit, and the `caption`."""
    inches, pad = ax.bbox.width / ax.figure.dpi, 10.0
    first, stop, rest = text.rpartition(". ")
    if stop and (preface or "…" in _wrapped(text, inches, 10.5, _TITLE_LINES)):
        text, preface = f"{first}.", f"{preface} {rest}".strip()
        stop = ""
    if caption := "\n".join(_wrapped(each, inches, 14.5) for each in (preface, caption) if each):
        ax.annotate(
            caption, (0, 1), (0, pad), "axes fraction", "offset points", va="bottom", **TEXT
        )
        pad += _LINE_HEIGHT * (len(caption.splitlines()) + 0.6)
    lines = _wrapped(text, inches, 10.5, _TITLE_LINES)
    if stop and lines.count("\n") == 1 and max(len(first) + 1, len(rest)) <= inches * 10.5:
        lines = f"{first}.\n{rest}"
    ax.set_title(lines, loc="left", pad=pad, **TITLE)


def figure_title(figure: Figure, text: str) -> None:
    inches = figure.bbox.width / figure.dpi
    figure.suptitle(_wrapped(text, inches, 10, _TITLE_LINES), x=0.01, ha="left", **TITLE)


def hint_below(ax: Axes, text: str) -> None:
    """A remark under the label of the horizontal axis."""
    text = _wrapped(text, ax.bbox.width / ax.figure.dpi, 16, 1)
    look = dict[str, Any](SMALL, ha="center", va="top")
    ax.annotate(text, (0.5, 0), (0, -34), "axes fraction", "offset points", **look)


def say(ax: Axes, text: str) -> Axes:
    """Puts `text` where there is nothing to draw."""
    ax.set_axis_off()
    text = _wrapped(text, ax.bbox.width / ax.figure.dpi, 12)
    ax.text(0.5, 0.5, text, transform=ax.transAxes, ha="center", va="center", **TEXT)
    return ax


def name_ticks(axis: Axis, positions: Iterable[float], names: Iterable[str], **look: Any) -> None:
    axis.set_ticks(list(positions), [short(name) for name in names], **TEXT | look)


def number_ticks(axis: Axis, *, whole: bool = False) -> None:
    axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1))
    axis.set_major_formatter(FuncFormatter(lambda value, _: _tick_text(value, axis)))


def scale(ax: Axes, side: str, values: Floats) -> None:
    """Number ticks, on a log scale where a few large `values` would squeeze the rest."""
    if len(values) and 0 < 10 * values.min() < values.max():
        log_scale(ax, side, values)
    else:
        number_ticks(getattr(ax, f"{side}axis"))


def log_scale(ax: Axes, side: str, values: Floats) -> None:
    axis: Axis = getattr(ax, f"{side}axis")
    ax.set(**{f"{side}scale": "log"})
    number_ticks(axis)
    axis.set_major_locator(
        LogLocator(subs=(1, 2, 5) if values.max() < 1e3 * values.min() else (1,))
    )
    axis.set_minor_locator(NullLocator())


def _tick_text(value: float, axis: Axis) -> str:
    """Years take no comma, but 5,000 does beside 10,000."""
    if abs(value) >= 1000 and max(abs(value), *abs(np.array(axis.get_view_interval()))) >= 10_000:
        return f"{value:,.12g}"
    return np.format_float_positional(value + 0.0, 8, fractional=False, trim="-")


def marker_key(text: str, marker: str, colour: str, **look: Any) -> Key:
    return Line2D([], [], linestyle="none", marker=marker, color=colour, **look), text


def pick_keys(labels: Iterable[str]) -> list[Key]:
    ring = {"markerfacecolor": "none", "markeredgewidth": 1.8, "markersize": 9}
    return [
        marker_key(f"{place + 1}  {label}", "o", PICKS[place], **ring)
        for place, label in enumerate(labels)
    ]


def legend(ax: Axes, keys: Sequence[Key], **place: Any) -> None:
    if not keys:
        return
    handles, texts = zip(*keys, strict=True)
    box = ax.legend(handles, texts, fontsize=8.5, edgecolor=FAINT, framealpha=0.92, **place)
    for text in box.get_texts():
        text.set(color=INK, parse_math=False)


def legend_below(ax: Axes, keys: Sequence[Key], inches: float, left: Sequence[Key] = ()) -> None:
    """In two columns. With `left`, those keys have the first one to themselves."""
    if left and keys:
        blanks: list[Key] = [(Line2D([], [], linestyle="none"), "")] * abs(len(left) - len(keys))
        left, keys = ([*left, *blanks], keys) if len(left) < len(keys) else (left, [*keys, *blanks])
    lowered = ax.transAxes + ScaledTranslation(0, -inches, ax.figure.dpi_scale_trans)
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": lowered}
    legend(ax, [*left, *keys], ncols=2, frameon=False, **place)


def colour_bar(ax: Axes, colours: ScalarMappable, label: str, *, whole: bool = False) -> Colorbar:
    bar = ax.figure.colorbar(colours, ax=ax, fraction=0.035, pad=0.02, aspect=28)
    bar.set_label(short(label, 60), **TEXT)
    bar.ax.spines[:].set_visible(False)
    bar.ax.tick_params(length=0, labelcolor=MUTED, labelsize=8.5)
    number_ticks(bar.ax.yaxis, whole=whole)
    return bar
