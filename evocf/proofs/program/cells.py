"""Cuts each feature's grid into cells, in which no tree tells one value from another."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from evocf.arrays import Array, Bools, Floats
from evocf.data.encoding import differs
from evocf.problem.axis import Axis
from evocf.problem.objectives import cell_distances
from evocf.problem.question import Question
from evocf.proofs.reading import ReadModel

_BATCH = 4_000_000  # numbers in one table
_PROBES = 512  # new values of a feature in one round
# How far a linear model's score may leave a straight line in a cell, as a share of its range.
_MOST_CURVATURE = 1e-6


def check_time(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise TimeoutError


def costs_of(question: Question, feature: int, values: Floats) -> Floats:
    """The term in the distance for each of a feature's `values`."""
    changed, costs = differs(values, question.space.origin[feature]), np.zeros(len(values))
    costs[changed] = cell_distances(question, np.full(changed.sum(), feature), values[changed])
    return costs


@dataclass(frozen=True, eq=False)
class FeatureCells:
    """One feature's cells, cheapest first. Each runs from its cheapest value, `near`, to `far`.

    Attributes
    ----------
    inputs
        For each model, the inputs that follow this feature, as `inputs_of` lists them.
    score_changes
        For each linear model, how far the near and the far ends move each score.
    curvature
        For each linear model, the most that a score leaves the line between a cell's ends.
    """

    near: Floats
    far: Floats
    cost: Floats
    changed: Bools
    inputs: dict[ReadModel, Floats]
    score_changes: dict[ReadModel, Floats]
    curvature: dict[ReadModel, float]


def find_cells(
    models: list[ReadModel], axes: list[Axis], singled_out: Floats, deadline: float
) -> list[FeatureCells]:
    """The cells of `axes`. The row's own values, and those of `singled_out` rows, stand alone.

    Where a model's inputs are monotone, the borders are found by bisection. Since each input
    follows one feature, one table probes all features at once.
    """
    check_time(deadline)
    question = models[0].question
    singled_out = np.vstack([question.space.origin, singled_out])
    finders = [_CellFinder(models, at, axis, singled_out[:, at]) for at, axis in enumerate(axes)]
    wanted = [finder.first_probes() for finder in finders]
    height = max(1, _BATCH // max(len(axes), *(len(read.sources) for read in models)))
    while longest := max(map(len, wanted)):  # each round at least halves every open span
        for start in range(0, longest, height):
            check_time(deadline)
            parts = [values[start : start + height] for values in wanted]
            X = np.tile(question.space.origin, (max(map(len, parts)), 1))
            for at, values in enumerate(parts):
                X[: len(values), at] = values
            inputs = {read: read.inputs(X) for read in models}
            for finder, values in zip(finders, parts, strict=True):
                finder.add(values, inputs)
        wanted = [s.next_probes() if len(w) else w for s, w in zip(finders, wanted, strict=True)]
    return [finder.cells() for finder in finders]


class _CellFinder:
    """The values of one feature that have been tried, in order, and the inputs that they gave."""

    def __init__(
        self, models: list[ReadModel], feature: int, axis: Axis, singled_out: Floats
    ) -> None:
        self.question, self.feature, self.axis = models[0].question, feature, axis
        self.own, self.singled_out = singled_out[0], np.unique(singled_out[~np.isnan(singled_out)])
        self.columns = {read: read.inputs_of(feature) for read in models}
        self.tries_all = axis.choices is not None or any(
            read.needs_every_value(feature) for read in models
        )
        self.values = np.empty(0)
        self.inputs = {read: np.empty((0, len(at))) for read, at in self.columns.items()}

    def first_probes(self) -> Floats:
        axis = self.axis
        return (
            axis.values()
            if self.tries_all
            else self._on_grid([axis.low, axis.high, *self.singled_out])
        )

    def add(self, values: Floats, inputs: dict[ReadModel, Floats]) -> None:
        if len(values):
            self.values, order = np.unique(np.append(self.values, values), return_index=True)
            for read, columns in self.columns.items():
                new = inputs[read][: len(values), columns]
                self.inputs[read] = np.vstack([self.inputs[read], new])[order]

    def next_probes(self) -> Floats:
        """Values inside each span whose ends lie in different cells."""
        if self.tries_all:
            return np.empty(0)
        borders = self._borders()
        start, end = self.values[:-1][borders], self.values[1:][borders]
        parts = 2 * max(1, _PROBES // (2 * len(start) + 1))
        return np.setdiff1d(self._on_grid(np.linspace(start, end, parts + 1)), self.values)

    def cells(self) -> FeatureCells:
        first, last = np.array([*self._spans()], np.intp).reshape(-1, 2).T
        curvature = {
            read: _curvature(self.values, score_changes, first, last)
            for read, score_changes in self._score_changes()
        }
        below = self.values[first] < self.own
        moved = self.values[first] != self.own
        near, far = np.where(below, last, first)[moved], np.where(below, first, last)[moved]
        if self.axis.may_stay:
            near, far = np.append(-1, near), np.append(-1, far)
        values = np.append(self.values, self.own)
        inputs = {
            read: np.vstack([self.inputs[read], read.own_inputs[columns]])
            for read, columns in self.columns.items()
        }
        cost = costs_of(self.question, self.feature, values[near])
        order = np.argsort(cost, kind="stable")
        near, far = near[order], far[order]
        return FeatureCells(
            values[near],
            values[far],
            cost[order],
            near >= 0,
            {read: table[near] for read, table in inputs.items()},
            {
                read: np.vstack([score_changes, 0 * read.start])[np.array([near, far])]
                for read, score_changes in self._score_changes()
            },
            curvature,
        )

    def _on_grid(self, values: ArrayLike) -> Floats:
        low, high = self.axis.low, self.axis.high
        return np.unique(self.axis.on_grid(np.clip(values, low, high)).clip(low, high))

    def _borders(self) -> Bools:
        """Which neighbouring values lie in different cells."""
        places: list[Array] = [
            self.singled_out.searchsorted(self.values),
            np.isin(self.values, self.singled_out),
            # A linear model's program takes any step in a cell, so none may hold a special code.
            np.searchsorted(self.axis.special, self.values),
        ]
        if self.axis.choices is not None:
            places.append(self.values)
        for read, columns in self.columns.items():
            for at, x in zip(columns, self.inputs[read].T, strict=True):
                thresholds = read.estimator.thresholds[at]
                place = x if np.isnan(thresholds).any() else thresholds.searchsorted(x)
                places += [np.nan_to_num(place), np.isnan(x)]
        return np.asarray(np.diff(places).any(axis=0))

    def _score_changes(self) -> Iterator[tuple[ReadModel, Floats]]:
        for read, columns in self.columns.items():
            if read.estimator.weights is not None:
                yield (
                    read,
                    (self.inputs[read] - read.own_inputs[columns])
                    @ read.estimator.weights[columns],
                )

    def _spans(self) -> Iterator[tuple[int, int]]:
        """The first and last value of each cell, halved until linear models are straight in it."""
        if not len(self.values):
            return
        starts = np.flatnonzero(np.append(True, self._borders())).tolist()
        spans = [*zip(starts, [*starts[1:], len(self.values)], strict=True)]
        curves = [
            (
                score_changes,
                _MOST_CURVATURE * np.ptp(score_changes, axis=0).max() + read.rounding_error,
            )
            for read, score_changes in self._score_changes()
            if read.needs_every_value(self.feature)
        ]
        while spans:
            start, end = spans.pop()
            if any(
                _curvature(self.values, score_changes, [start], [end - 1]) > most
                for score_changes, most in curves
            ):
                spans += [(start, (start + end) // 2), ((start + end) // 2, end)]
            else:
                yield start, end - 1


def _curvature(values: Floats, score_changes: Floats, first: ArrayLike, last: ArrayLike) -> float:
    """The most that `score_changes` leave the lines from each `first` value to its `last`."""
    if not len(ends := np.union1d(first, last)):
        return 0.0
    inside = slice(ends[0], ends[-1] + 1)
    lines = [np.interp(values[inside], values[ends], change[ends]) for change in score_changes.T]
    return float(abs(score_changes[inside].T - lines).max())
