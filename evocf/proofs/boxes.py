"""Proves that every row in a box reaches the target, or finds one that does not."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evocf.arrays import Floats
from evocf.proofs.conditions import conditions_of, standing_of_row
from evocf.proofs.formulation import Formulation
from evocf.proofs.goal import Goal
from evocf.proofs.leaves import Exclusion, Walker
from evocf.proofs.reading import ReadModel
from evocf.proofs.solver import minimise, require_solver
from evocf.question.axis import Axis

_MOST_ROUNDS = 100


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
) -> Verdict:
    """Whether all of the grid from the encoded row `low` to the row `high` reaches the target.

    `valid` are rows of earlier verdicts that reach it under the real models. `deadline` is on the
    clock of `time.monotonic`.
    """
    require_solver()
    space = models[0].question.space
    axes = [_part(*parts) for parts in zip(space.axes, space.origin, low, high, strict=True)]
    cleared = [Exclusion(row, alike=True) for row in valid]
    failures = [condition.negated() for read in models for condition in conditions_of(read)]
    linear = any(read.is_linear for read in models)
    with suppress(TimeoutError):
        for _ in range(_MOST_ROUNDS):
            walker = Walker(models, axes, cleared, len(axes), deadline)
            if walker.floor == math.inf:
                raise ValueError("The box holds no row of the search space.")
            _, trees = walker.widest(math.inf, math.inf)
            while failures:
                goal = Goal(failures[-1:], walker.cells, trees)
                if goal.in_reach:
                    formulation = Formulation(walker, goal, walker.excluded(trees), math.inf)
                    solutions, bound = minimise(formulation.furthest(first=not linear), deadline)
                    if bound < math.inf:
                        break
                failures.pop()
            else:
                return Verdict(True)
            if not solutions:
                break
            row = formulation.row(solutions[-1])
            if (standing := standing_of_row(models, row)) < 1:
                return Verdict(False if standing < 0 else None, row)
            cleared.append(Exclusion(row, alike=True))
    return Verdict(None)


def _part(axis: Axis, own: float, low: float, high: float) -> Axis:
    axis = replace(axis, may_stay=bool(low <= own <= high or np.isnan(low)))
    if not low < high:
        return replace(axis, choices=np.array([] if axis.may_stay else [low]))
    if axis.choices is not None:
        return replace(axis, choices=axis.choices[(axis.choices >= low) & (axis.choices <= high)])
    ends = axis.on_grid(np.add.outer([low, high], [-axis.step, 0, axis.step]))
    ends = ends[(ends >= low) & (ends <= high)]  # one of them may be the row's own, off the grid
    return (
        replace(axis, low=ends.min(), high=ends.max()) if len(ends) else replace(axis, choices=ends)
    )
