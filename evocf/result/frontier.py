"""The trade-off between two objectives: which two to show, their frontier, and its knee."""

import math
from numbers import Integral
from typing import Any, NamedTuple

import moocore
import numpy as np
import pandas as pd

from evocf import checks
from evocf.arrays import Bools, Floats, Ints
from evocf.problem.objectives import OBJECTIVES
from evocf.result.data import ResultData, free_name, holds_chances, own_objectives
from evocf.spec.target import direction_of, is_open, parts_of

# Which end of an axis is better, as the factor that makes it one to minimise.
LOWER, HIGHER = 1, -1
# Less of a bend than this is the search's noise along a straight line. A right angle has 1.
LEAST_BEND = 0.05
_MOST_PARTS_PLOTTED = 3  # where all axes are drawn at once
# Of the best gain in an open target. The least change of all mostly gains next to nothing.
_LEAST_GAIN = 0.1
MOST_STAIRCASES = 3  # beside the frontier; more could not be told apart


class Frontier(NamedTuple):
    """The rows that no other beats on `x` and `y`, as positions among the counterfactuals.

    Attributes
    ----------
    rows
        From the best `x` to the best `y`. Rows that tie on both are all here, nearest first.
    steps
        The same, with only the first of such rows.
    knee
        The step after which `y` improves more slowly, or None if the frontier has no such bend.
    """

    x: str
    y: str
    rows: Ints
    steps: Ints
    knee: int | None

    @property
    def ends_and_knee(self) -> list[int]:
        """In their order along the frontier."""
        steps = self.steps.tolist()
        return [step for step in steps if step in (steps[0], self.knee, steps[-1])]


def frontier_of(result: ResultData, x: str, y: str, among: Bools | None = None) -> Frontier:
    """Empty where no frontier can be told, as on an axis that has no better end."""
    signs = [better_end(result, name) for name in (x, y)]
    if None in signs or x == y or result.objectives.empty:
        return Frontier(x, y, np.empty(0, np.intp), np.empty(0, np.intp), None)
    points = coordinates(result)[[x, y]].to_numpy(float) * np.array(signs)
    rows = np.arange(len(points)) if among is None else np.flatnonzero(among)
    rows = rows[moocore.is_nondominated(points[rows], keep_weakly=True)]
    rows = rows[np.lexsort((result.objectives.index[rows], points[rows, 0]))]
    steps = rows[np.unique(points[rows, 0], return_index=True)[1]]
    knee = _knee(points[steps])
    return Frontier(x, y, rows, steps, None if knee is None else int(steps[knee]))


def frontiers_of_few_changes(result: ResultData, whole: Frontier) -> dict[int, Ints]:
    """`{k: steps}` among the rows of at most `k` changes, for the least `k` that add a step."""
    if "n_changed" in (whole.x, whole.y) or not len(whole.steps) or lacks_beaten_rows(result):
        return {}
    counts, found = result.objectives["n_changed"].to_numpy(), dict[int, Ints]()
    for most in np.unique(counts[counts < counts[whole.steps].max()]).tolist():
        steps = frontier_of(result, whole.x, whole.y, counts <= most).steps
        if counts[steps].max() == most:
            found[most] = steps
        if len(found) == MOST_STAIRCASES:
            break
    return found


def lacks_beaten_rows(result: ResultData) -> bool:
    """Whether `best` or `frontier` left out rows that may be the best of so few changes."""
    return result.ranked or bool(result.frontier_axes)


def least_gain(result: ResultData) -> float:
    """The share of the best gain that a pick must make: 0, but for an open target by distance."""
    is_reach = is_open(result.target) and axes_of(result) == ("distance", "prediction")
    return _LEAST_GAIN if is_reach and "prediction" in row_values(result) else 0


def worthwhile(result: ResultData, frontier: Frontier) -> Frontier:
    """The result's own `frontier`, without the first steps that gain too little to be picks."""
    if not (share := least_gain(result)) or not len(frontier.steps):
        return frontier
    gains = abs(result.objectives["prediction"].to_numpy(float)[frontier.steps] - result.prediction)
    is_kept = (gains >= share * gains[-1]) | (frontier.steps == frontier.knee)
    return frontier._replace(steps=frontier.steps[is_kept.argmax() :])


def _knee(steps: Floats) -> int | None:
    """The step furthest below the straight line between the ends, with both axes scaled to 0–1."""
    if len(steps) < 3:
        return None
    scaled = (steps - steps.min(axis=0)) / np.ptp(steps, axis=0)
    bends = 1 - scaled.sum(axis=1)
    return int(bends.argmax()) if bends.max() >= LEAST_BEND else None


def spread_out(result: ResultData, frontier: Frontier, count: int) -> list[int]:
    """Up to `count` steps: the knee, the best `y`, the best `x`, then always the most remote."""
    steps = frontier.steps.tolist()
    knee = [] if frontier.knee is None else [frontier.knee]
    taken = list(dict.fromkeys(knee + steps[-1:] + steps[:1]))
    if len(taken) == len(steps):
        return taken[:count]
    points = coordinates(result)[[frontier.x, frontier.y]].to_numpy(float)[steps]
    way = (abs(points - points[0]) / np.ptp(points, axis=0)).sum(axis=1)
    while len(taken) < min(count, len(steps)):
        is_taken = np.isin(steps, taken)
        room = abs(way[:, None] - way[is_taken]).min(axis=1)
        taken.append(steps[np.where(is_taken, -1, room).argmax()])
    return taken[:count]


def better_end(result: ResultData, name: str) -> int | None:
    """Objectives are minimised. The prediction has a better end only if the target has one."""
    if (place := output_axes(result).get(name)) is None:
        return None if name == "prediction" else LOWER
    _, part = parts_of(result.target)[place]
    if part.kind == "label" and not holds_chances(result)[place]:
        return None
    return {1: HIGHER, -1: LOWER}.get(direction_of(part))


def output_axes(result: ResultData) -> dict[str, int]:
    """The name of each output's axis, with its place among the target's parts.

    Under `Target.all` that is its key, unless an objective has that name.
    """
    keys = [str(key) for key, _ in result.target.parts]
    names = [free_name(key, result.objectives, "prediction_") for key in keys]
    return {name: place for place, name in enumerate(names or ["prediction"])}


def part_axes(result: ResultData) -> dict[str, int]:
    """Those of `output_axes` that are parts of `Target.all`, and numbers."""
    chances, parts = holds_chances(result), result.target.parts
    return {
        name: place
        for name, place in output_axes(result).items()
        if parts and result.status != "failed"
        if chances[place] or parts[place][1].kind != "label"
    }


def coordinates(result: ResultData, *, missed: bool = False) -> pd.DataFrame:
    """The objectives of the counterfactuals or the near misses, with a column for each part."""
    table = result.near_miss_objectives if missed else result.objectives
    parts = {
        name: np.array([each[result.target.parts[place][0]] for each in table["prediction"]], float)
        for name, place in part_axes(result).items()
    }
    return table.join(pd.DataFrame(parts, table.index)) if parts else table


def shown_objectives(result: ResultData) -> list[str]:
    """The objectives that say something: the gap is 0 in all valid rows without a tolerance.

    That of an open target only mirrors the prediction.
    """
    names = ["distance", "n_changed", *own_objectives(result)]
    measured = _measured(result)
    if measured["implausibility"].notna().any():
        names.append("implausibility")
    has_gaps = measured["gap"].any() and not is_open(result.target)
    return [*names, "gap"] if has_gaps else names


def plotted_objectives(result: ResultData) -> list[str]:
    """Those that are shown, the prediction where it takes the gap's place, and a few parts."""
    parts = list(part_axes(result))[:_MOST_PARTS_PLOTTED]
    return shown_objectives(result) + ["prediction"] * is_open(result.target) + parts


def axes_of(result: ResultData, x: Any = None, y: Any = None) -> tuple[str, str]:
    """`x` and `y` if they can be axes. For one that is not given, the question decides."""
    x, y = (str(name) if isinstance(name, Integral) else name for name in (x, y))  # an output's
    if result.frontier_axes:
        across, up = result.frontier_axes
        for_x, for_y = [across, up], [up, across]
    elif is_open(result.target):
        for_x = [*own_objectives(result), "distance", "n_changed"]
        for_y = ["prediction", *for_x]
    else:
        for_x = ["distance", "n_changed"]
        for_y = [*own_objectives(result), "implausibility", "n_changed", "distance"]
        for_y = for_y if result.status == "found" else ["gap", *for_y]
        for_y = [name for name in for_y if name in shown_objectives(result)]
    x = next(name for name in for_x if name != y) if x is None else x
    y = next(name for name in for_y if name != x) if y is None else y
    _check_axis(result, "x", x)
    _check_axis(result, "y", y)
    return x, y


def weighs_the_prediction(result: ResultData) -> bool:
    """Whether the answer is about how far the prediction goes, and not only whether it is valid."""
    return "prediction" in axes_of(result)


def _check_axis(result: ResultData, argument: str, name: str) -> None:
    known = (*OBJECTIVES, "prediction", *own_objectives(result), *output_axes(result))
    if name not in known:
        raise checks.unknown(argument, name, "an objective", dict.fromkeys(known))
    if result.target.parts and name in output_axes(result):
        if result.status != "failed" and name not in part_axes(result):
            raise ValueError(f"{argument} cannot be {name!r}: its model gives labels, not numbers.")
        return
    values = _measured(result)[name]
    if name == "implausibility" and values.isna().any():
        raise ValueError(f"{argument} cannot be implausibility: it is unavailable without data.")
    if name == "prediction" and result.target.kind == "all":
        raise ValueError(
            f"{argument} cannot be the prediction: under Target.all it has several parts. Name "
            f"one of them: {checks.listing(output_axes(result))}."
        )
    if len(values) and not pd.api.types.is_any_real_numeric_dtype(values):
        raise ValueError(
            f"{argument} cannot be the prediction: the model gives labels, not numbers."
        )


def positions_by_rising_x(result: ResultData, x: str, y: str) -> Ints:
    """The rows of `Result.frontier`."""
    if x == y:
        raise ValueError(f"x and y must be two objectives, but both are {x!r}.")
    for name in (x, y):
        if better_end(result, name) is None:
            whose = "" if name == "prediction" else f" for {name!r}"
            raise ValueError(
                f"The prediction{whose} has no frontier here: the target does not say whether a "
                "higher or a lower one is better, as one with an infinite end would. plot() takes "
                "it as an axis all the same."
            )
    rows = frontier_of(result, x, y).rows
    return rows[np.argsort(coordinates(result)[x].to_numpy(float)[rows], kind="stable")]


def row_values(result: ResultData) -> dict[str, float]:
    """Where the explained row lies, on each axis for which that is known."""
    values = {"distance": 0, "n_changed": 0, "prediction": result.prediction}
    values |= result.row_objectives or {}
    for name, place in part_axes(result).items():
        values[name] = result.prediction[result.target.parts[place][0]]
    return {
        name: float(value)
        for name, value in values.items()
        if checks.is_number(value) and math.isfinite(value)
    }


def _measured(result: ResultData) -> pd.DataFrame:
    return result.objectives if result.status == "found" else result.near_miss_objectives
