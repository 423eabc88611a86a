"""Cuts each feature's grid into cells, in which no tree tells one value from another."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from evocf.arrays import Array, Bools, Floats
from evocf.proofs.reading import ReadModel
from evocf.question.axis import Axis
from evocf.question.frames.encoding import differs
from evocf.question.question import Question
from evocf.search.objectives import cell_distances

_BATCH = 4_000_000  # numbers in one table
_PROBES = 512  # new values of a feature in one round
_BEND = 1e-6  # how far a linear model's term may leave a straight line, as a share of its range


def check_time(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise TimeoutError


def price(question: Question, feature: int, values: Floats) -> Floats:
    """The term in the distance for each of a feature's `values`."""
    changed, costs = differs(values, question.space.origin[feature]), np.zeros(len(values))
    costs[changed] = cell_distances(question, np.full(changed.sum(), feature), values[changed])
    return costs


@dataclass(frozen=True, eq=False)
class Cells:
    """One feature's cells, cheapest first. Each runs from its cheapest value, `near`, to `far`.

    Attributes
    ----------
    inputs
        For each model, the inputs that follow this feature, as `inputs_of` lists them.
    terms
        For each linear model, how far the near and the far ends move each score.
    bends
        For each linear model, the most that a score leaves the line between a cell's ends.
    """

    near: Floats
    far: Floats
    cost: Floats
    changed: Bools
    inputs: dict[ReadModel, Floats]
    terms: dict[ReadModel, Floats]
    bends: dict[ReadModel, float]


def find_cells(
    models: list[ReadModel], axes: list[Axis], pins: Floats, deadline: float
) -> list[Cells]:
    """The cells of `axes`. Each value in the rows `pins`, and the row's own, is a cell alone.

    Where a model's inputs are monotone, the borders are found by bisection. Since each input
    follows one feature, one table probes all features at once.
    """
    check_time(deadline)
    question = models[0].question
    pins = np.vstack([question.space.origin, pins])
    surveys = [_Survey(models, at, axis, pins[:, at]) for at, axis in enumerate(axes)]
    wanted = [survey.first_probes() for survey in surveys]
    height = max(1, _BATCH // max(len(axes), *(len(read.sources) for read in models)))
    while longest := max(map(len, wanted)):  # each round at least halves every open span
        for start in range(0, longest, height):
            check_time(deadline)
            parts = [values[start : start + height] for values in wanted]
            X = np.tile(question.space.origin, (max(map(len, parts)), 1))
            for at, values in enumerate(parts):
                X[: len(values), at] = values
            inputs = {read: read.inputs(X) for read in models}
            for survey, values in zip(surveys, parts, strict=True):
                survey.add(values, inputs)
        wanted = [s.next_probes() if len(w) else w for s, w in zip(surveys, wanted, strict=True)]
    return [survey.cells() for survey in surveys]


class _Survey:
    """The values of one feature that have been tried, in order, and the inputs that they gave."""

    def __init__(self, models: list[ReadModel], feature: int, axis: Axis, pins: Floats) -> None:
        self.question, self.feature, self.axis = models[0].question, feature, axis
        self.own, self.pins = pins[0], np.unique(pins[~np.isnan(pins)])
        self.columns = {read: read.inputs_of(feature) for read in models}
        self.listed = axis.choices is not None or any(read.must_list(feature) for read in models)
        self.values = np.empty(0)
        self.inputs = {read: np.empty((0, len(at))) for read, at in self.columns.items()}

    def first_probes(self) -> Floats:
        axis = self.axis
        return axis.values() if self.listed else self._on_grid([axis.low, axis.high, *self.pins])

    def add(self, values: Floats, inputs: dict[ReadModel, Floats]) -> None:
        if len(values):
            self.values, order = np.unique(np.append(self.values, values), return_index=True)
            for read, columns in self.columns.items():
                new = inputs[read][: len(values), columns]
                self.inputs[read] = np.vstack([self.inputs[read], new])[order]

    def next_probes(self) -> Floats:
        """Values inside each span whose ends lie in different cells."""
        if self.listed:
            return np.empty(0)
        borders = self._borders()
        start, end = self.values[:-1][borders], self.values[1:][borders]
        parts = 2 * max(1, _PROBES // (2 * len(start) + 1))
        return np.setdiff1d(self._on_grid(np.linspace(start, end, parts + 1)), self.values)

    def cells(self) -> Cells:
        first, last = np.array([*self._spans()], np.intp).reshape(-1, 2).T
        bends = {read: _bend(self.values, terms, first, last) for read, terms in self._terms()}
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
        cost = price(self.question, self.feature, values[near])
        order = np.argsort(cost, kind="stable")
        near, far = near[order], far[order]
        return Cells(
            values[near],
            values[far],
            cost[order],
            near >= 0,
            {read: table[near] for read, table in inputs.items()},
            {
                read: np.vstack([terms, 0 * read.start])[np.array([near, far])]
                for read, terms in self._terms()
            },
            bends,
        )

    def _on_grid(self, values: ArrayLike) -> Floats:
        low, high = self.axis.low, self.axis.high
        return np.unique(self.axis.on_grid(np.clip(values, low, high)).clip(low, high))

    def _borders(self) -> Bools:
        """Between which neighbours a pin or a threshold lies."""
        places: list[Array] = [self.pins.searchsorted(self.values), np.isin(self.values, self.pins)]
        if self.axis.choices is not None:
            places.append(self.values)
        for read, columns in self.columns.items():
            for at, x in zip(columns, self.inputs[read].T, strict=True):
                thresholds = read.estimator.thresholds[at]
                place = x if np.isnan(thresholds).any() else thresholds.searchsorted(x)
                places += [np.nan_to_num(place), np.isnan(x)]
        return np.asarray(np.diff(places).any(axis=0))

    def _terms(self) -> Iterator[tuple[ReadModel, Floats]]:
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
            (terms, _BEND * np.ptp(terms, axis=0).max() + read.noise)
            for read, terms in self._terms()
            if read.must_list(self.feature)
        ]
        while spans:
            start, end = spans.pop()
            if any(_bend(self.values, terms, [start], [end - 1]) > most for terms, most in curves):
                spans += [(start, (start + end) // 2), ((start + end) // 2, end)]
            else:
                yield start, end - 1


def _bend(values: Floats, terms: Floats, first: ArrayLike, last: ArrayLike) -> float:
    """The most that `terms` leave the lines from each `first` value to its `last`."""
    if not len(ends := np.union1d(first, last)):
        return 0.0
    inside = slice(ends[0], ends[-1] + 1)
    lines = [np.interp(values[inside], values[ends], term[ends]) for term in terms.T]
    return float(abs(terms[inside].T - lines).max())
