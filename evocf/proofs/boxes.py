"""Proves that every row in a box reaches the target, or finds one that does not."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evocf.arrays import Floats
from evocf.models.calls import Task
from evocf.problem.axis import Axis
from evocf.problem.question import Question
from evocf.proofs.agreement import Agreement, Misread
from evocf.proofs.program.conditions import (
    MISSES,
    REACHES,
    Contributions,
    conditions_of,
    side_of_row,
)
from evocf.proofs.program.formulation import Formulation
from evocf.proofs.program.leaves import Exclusion, TreeWalker
from evocf.proofs.program.solver import minimise, require_solver
from evocf.proofs.reading import ReadModel, read_ways

_MOST_ROUNDS = 100
_MOST_TIES = 10
_OF_THE_TIME_LEFT = 0.25  # for one box, since it may be cut and tried again, as may others


class BoxProver:
    """Rules are code, so under them it finds rows that miss, and proves nothing.

    Of several wanted classes, one must hold throughout a box for it to be proven.
    """

    def __init__(self, question: Question) -> None:
        self._question, self._ways = question, read_ways(question)
        self._misread = False

    def __call__(self, tried: Floats, low: Floats, high: Floats) -> Task[bool | Floats]:
        """True if the box holds, a row in it that misses, or else False.

        The models as read must agree with the real ones on the rows that were `tried` in it.
        """
        if self._misread:  # in an earlier box, but it is the same reading
            return False
        try:
            for models in self._ways:
                yield from Agreement(models).check_rows(tried)
                if (verdict := (yield from self._prove(models, low, high))) is not False:
                    return verdict
        except Misread:
            self._misread = True
        return False

    def _prove(self, models: list[ReadModel], low: Floats, high: Floats) -> Task[bool | Floats]:
        question, now, ties = self._question, time.monotonic(), list[Floats]()
        deadline = now + _OF_THE_TIME_LEFT * (question.deadline.end - now) / len(self._ways)
        for _ in range(_MOST_TIES):
            holds, row = yield from check_box(models, low, high, deadline, ties)
            if row is None:
                return bool(holds) and not question.rules
            if not question.obeys_rules(row[None])[0]:
                return row
            reading = yield from question.read(row[None], exact=True)
            if reading.gap[0] > question.target.tolerance:
                return np.asarray(row)
            if holds is False:  # the real models disagree, or give another wanted class
                break
            ties.append(row)
        return False


class Verdict(NamedTuple):
    """Whether a box holds. If it does not, `row` lies in it and misses the target.

    None is unknown: `row` is then too close to call without the real models, or there is no row
    and time ran out.
    """

    holds: bool | None
    row: Floats | None = None


def check_box(
    models: list[ReadModel],
    low: Floats,
    high: Floats,
    deadline: float,
    valid: Sequence[Floats] = (),
) -> Task[Verdict]:
    """Whether all of the grid from the encoded row `low` to the row `high` reaches the target.

    `valid` are rows of earlier verdicts that reach it under the real models. `deadline` is on the
    clock of `time.monotonic`. Raises `Misread` if a real model answers otherwise than it was read.
    """
    require_solver()
    space = models[0].question.space
    axes = [_part(*parts) for parts in zip(space.axes, space.origin, low, high, strict=True)]
    cleared = [Exclusion(row, alike=True) for row in valid]
    failures = [condition.negated() for read in models for condition in conditions_of(read)]
    linear = any(read.is_linear for read in models)
    with suppress(TimeoutError):
        for _ in range(_MOST_ROUNDS):
            walker = TreeWalker(models, axes, cleared, len(axes), deadline)
            if walker.forced_cost == math.inf:
                raise ValueError("The box holds no row of the search space.")
            _, trees = walker.leaves_within(math.inf, math.inf)
            while failures:
                contributions = Contributions(failures[-1:], walker.cells, trees)
                if contributions.in_reach:
                    formulation = Formulation(
                        walker, contributions, walker.excluded(trees), math.inf
                    )
                    solutions, bound = minimise(formulation.furthest(first=not linear), deadline)
                    if bound < math.inf:
                        break
                failures.pop()
            else:
                yield from Agreement(models).check_borders(walker, math.inf)
                return Verdict(True)
            if not solutions:
                break
            row = formulation.row(solutions[-1])
            if (side := side_of_row(models, row)) != REACHES:
                return Verdict(False if side == MISSES else None, row)
            cleared.append(Exclusion(row, alike=True))
    return Verdict(None)


def _part(axis: Axis, own: float, low: float, high: float) -> Axis:
    """The values of `axis` from `low` to `high`. Both are NaN for a value that stays missing."""
    axis = replace(axis, may_stay=bool(low <= own <= high or np.isnan(low)))
    if not low < high:
        return replace(axis, choices=np.array([] if axis.may_stay else [low]))
    if axis.choices is not None:
        return replace(axis, choices=axis.choices[(axis.choices >= low) & (axis.choices <= high)])
    inwards = np.array([[1], [-1]])  # past a special code
    ends = axis.on_grid(np.add.outer([low, high], [-axis.step, 0, axis.step]), inwards)
    ends = ends[(ends >= low) & (ends <= high)]  # one of them may be the row's own, off the grid
    if not len(ends):
        return replace(axis, choices=ends)
    return replace(axis, low=ends.min(), high=ends.max())
