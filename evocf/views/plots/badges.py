"""Labels of single points, which find room for themselves each time that a plot is drawn."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Annotation

from evocf.arrays import Floats
from evocf.views.palette import INK, PICKS
from evocf.views.plots import style

# All sizes are in points.
_RING, _BADGE, _LETTER = 8, (9.5, 9.5), (3.0, 6.5)  # a radius, and two half widths and heights
_TURNS = np.exp(2j * np.pi * (np.arange(12) + 2) / 12)
_OFFSETS = np.array([(z.real, z.imag) for reach in (25, 42, 60) for z in reach * _TURNS])
_CLASH = 1000  # covering a label or a ring is worse than covering any number of points


class Badges(Artist):
    """Keeps labels inside the axes, clear of each other and, as far as it can, of the `marks`.

    It places them at drawing time, since the layout and whatever a user adds move the points.
    """

    zorder = 5.5  # so that it is drawn before its labels

    def __init__(self, ax: Axes, marks: Any) -> None:
        super().__init__()
        self._ax, self._marks = ax, np.asarray(marks, float).reshape(-1, 2)
        self._labels: list[tuple[Annotation, tuple[float, float]]] = []
        self._names: list[tuple[Annotation, Floats, Floats]] = []
        self.set_in_layout(False)
        ax.add_artist(self)

    def ring(self, place: int, x: float, y: float) -> None:
        """Rings the point of the pick at `place`, counted from 0, and numbers it."""
        colour = PICKS[place]
        ring: dict[str, Any] = {"facecolors": "none", "linewidths": 1.8, "clip_on": False}
        self._ax.scatter([x], [y], s=190, edgecolors=colour, zorder=5, **ring)
        disc = {"boxstyle": "circle,pad=0.28", "facecolor": colour, "edgecolor": "white"}
        self._add(str(place + 1), (x, y), _BADGE, colour, color="white", bbox=disc)

    def name(self, word: str, x: float, y: float) -> None:
        self._add(word, (x, y), _size(word), INK)

    def on_a_line(self, text: str, spots: Floats, colour: str, keep_clear: Floats) -> None:
        """This one takes the first of the `spots` that has room, and is left out if none has.

        It covers none of the points in `keep_clear`.
        """
        paper = {"boxstyle": "round,pad=0.15", "facecolor": "white", "linewidth": 0, "alpha": 0.9}
        look = dict[str, Any](style.SMALL, color=colour, ha="center", va="center", bbox=paper)
        name = self._ax.annotate(text, tuple(spots[0]), zorder=5.6, in_layout=False, **look)
        self._names.append((name, spots, keep_clear))

    def _add(
        self, text: str, xy: tuple[float, float], size: tuple[float, float], line: str, **look: Any
    ) -> None:
        label = self._ax.annotate(
            text,
            xy,
            xytext=(0, 0),
            textcoords="offset points",
            ha="center",
            va="center",
            arrowprops={"arrowstyle": "-", "color": line, "shrinkA": 0, "shrinkB": _RING - 1},
            fontweight="bold",
            zorder=6,
            in_layout=False,
            **style.TEXT | look,
        )
        self._labels.append((label, size))

    def draw(self, renderer: RendererBase) -> None:
        scale = 72 / self._ax.figure.dpi

        def in_points(places: Any) -> Floats:
            return np.asarray(self._ax.transData.transform(np.reshape(places, (-1, 2))) * scale)

        marks, anchors = in_points(self._marks), in_points([label.xy for label, _ in self._labels])
        low, high = self._ax.bbox.get_points() * scale
        taken, sizes = anchors, np.full(anchors.shape, float(_RING))
        for name, spots, keep_clear in self._names:
            size, centres = _size(name.get_text()), in_points(spots)
            hidden = _covered(centres, in_points(keep_clear), np.add(size, 3))
            free = np.flatnonzero(hidden + _covered(centres, taken, sizes + size) == 0)
            name.set_visible(len(free) > 0)
            if len(free):
                name.xy = name.xyann = tuple(spots[free[0]])
                taken, sizes = np.vstack([taken, centres[free[0]]]), np.vstack([sizes, size])
        for (label, size), anchor in zip(self._labels, anchors, strict=True):
            centres = anchor + _OFFSETS
            is_outside = ((centres - size < low) | (centres + size > high)).any(axis=1)
            clashes = is_outside + _covered(centres, taken, sizes + size)
            covered = _covered(centres, marks, np.add(size, 3))
            best = (_CLASH * clashes + 3 * covered + np.hypot(*_OFFSETS.T) / 8).argmin()
            label.xyann = tuple(_OFFSETS[best])
            taken, sizes = np.vstack([taken, centres[best]]), np.vstack([sizes, size])


def _size(text: str) -> tuple[float, float]:
    return _LETTER[0] * (len(text) + 1), _LETTER[1]


def _covered(centres: Floats, points: Floats, reach: Floats) -> Floats:
    """For each centre, how many of the `points` lie within `reach` of it on both axes."""
    return np.asarray((abs(centres[:, None] - points) < reach).all(axis=2).sum(axis=1), float)
