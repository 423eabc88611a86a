"""Asks the model about a grid of two features, with the others held as they are in the row."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from evocf import checks
from evocf.arrays import Bools, Floats
from evocf.files.text import printable
from evocf.models.calls import run
from evocf.problem.question import Question
from evocf.result import tables
from evocf.result.data import ResultData
from evocf.result.robustness import actions_of
from evocf.result.text import captions
from evocf.result.text.values import amount_text, feature_text, target_text
from evocf.spec.constraints import Constraints
from evocf.spec.features import range_of
from evocf.views.plots.surface import Side, Surface, draw_surface

_VALUES_PER_SIDE = 100
_LEVELS_PER_SIDE = 30
_MADS_AROUND = 3


def plot_surface(
    question: Question, result: ResultData, picks: ResultData, x: Any, y: Any, ax: Axes | None
) -> Axes:
    layout, origin = question.layout, question.space.origin
    columns = _columns(list(layout.features), x, y)
    actions = actions_of(question, result)
    changed, X = (
        question.space.changed(actions),
        np.vstack([origin, question.with_effects(actions)]),
    )
    foremost = 1 + result.counterfactuals.index.get_indexer(picks.counterfactuals.index)
    values = [_values(question, j, X[np.r_[0, foremost, : len(X)], j]) for j in columns]
    output, valid = _read_grid(question, columns, values)
    (x_side, xs), (y_side, ys) = (
        _side(question, j, grid, X[:, j]) for j, grid in zip(columns, values, strict=True)
    )
    in_plane = ~np.delete(changed, columns, axis=1).any(axis=1)
    points = pd.DataFrame({"x": xs[1:], "y": ys[1:], "in_plane": in_plane})
    points.index = result.counterfactuals.index
    held = ", all else as in the row" if len(layout.features) > 2 else ""
    held = ", with their effects" if {*question.decoder.effects} - {x, y} else held
    surface = Surface(
        title=f"Where the model gives {target_text(result.target)}{held}",
        x=x_side,
        y=y_side,
        output_name=captions.labels(result)[question.judge.plotted],
        output=output,
        valid=valid,
        row=(xs[0], ys[0]),
        points=points,
        picks={
            index: label + " (not drawn)" * bool(points.loc[[index]].isna().to_numpy().any())
            for index, label in captions.pick_labels(picks).items()
        },
    )
    return draw_surface(surface, ax)


def _columns(names: list[Hashable], x: Any, y: Any) -> list[int]:
    for argument, name in (("x", x), ("y", y)):
        if name not in names:
            raise checks.unknown(argument, name, "a feature that can vary", names)
    if x == y:
        raise ValueError(f"x and y must be two features, but both are {x!r}.")
    return [names.index(x), names.index(y)]


def _values(question: Question, j: int, shown: Floats) -> Floats:
    """Levels, or numbers as the data holds them, around those `shown`, which go by importance."""
    name, feature = list(question.layout.features.items())[j]
    low, high = range_of(feature)
    if not question.layout.numeric[j]:
        return np.sort(pd.unique(np.append(shown, np.arange(high + 1)))[:_LEVELS_PER_SIDE])
    known = shown[~np.isnan(shown)]
    if len(np.unique(known)) > 1:  # a long tail would squeeze the points into a corner
        room = max(_MADS_AROUND * question.layout.mad[j], np.ptp(known) / 2)
        low, high = max(low, known.min() - room), min(high, known.max() + room)
    low, high = min([low, *known]), max([high, *known])
    if low == high:
        return np.array([low])
    space = question.under(Constraints(bounds={name: (low, high)})).space
    wanted = np.linspace(low, high, _VALUES_PER_SIDE)
    return np.unique(space.nearest_values(np.full(len(wanted), j), wanted))


def _read_grid(
    question: Question, columns: list[int], values: list[Floats]
) -> tuple[Floats | None, Bools]:
    xs, ys = np.meshgrid(*values)
    X = np.tile(question.space.origin, (xs.size, 1))
    X[:, columns] = np.column_stack([xs.ravel(), ys.ravel()])
    X, _, lost = question.decoder.follow(X, held=columns)
    asked = ~lost.any(axis=1) & question.decoder.derivable(X)
    if question.judge.needs_own:
        run(question.read_own())
    rows = question.decoder.decode(X[asked])
    judgement = run(question.past_failures(question.judge.read(rows, exact=True)))
    valid, output = np.zeros(len(X), bool), np.full(len(X), np.nan)
    valid[asked] = judgement.gap <= question.target.tolerance
    shown = getattr(judgement, question.judge.plotted)
    if shown.dtype.kind != "f":
        return None, valid.reshape(xs.shape)
    output[asked] = np.where(np.isinf(shown), np.nan, shown)
    return output.reshape(xs.shape), valid.reshape(xs.shape)


def _side(question: Question, j: int, values: Floats, shown: Floats) -> tuple[Side, Floats]:
    """The axis of feature `j`, and where the values `shown` lie on it."""
    name, feature = list(question.layout.features.items())[j]
    schema, unit = question.layout.schema, getattr(feature, "unit", None)
    label = feature_text(schema, name)
    if question.layout.numeric[j]:
        return Side(f"{label} ({printable(unit)})" if unit else label, values, []), shown
    X = np.tile(question.space.origin, (len(values), 1))
    X[:, j] = values
    cells = tables.cells(name, feature, question.decoder.decode(X))
    levels = [amount_text(schema, name, cell) for cell in cells]
    side = Side(label, np.arange(len(values), dtype=float), levels)
    places = pd.Index(values).get_indexer(pd.Index(shown))
    return side, np.where(places < 0, np.nan, places)
