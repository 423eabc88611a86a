"""Finds the nearest row that reaches the target under models as read, and bounds its distance."""

import math
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evocf.arrays import Floats
from evocf.models.calls import Task
from evocf.problem.axis import Axis
from evocf.problem.objectives import distances
from evocf.proofs.agreement import Agreement
from evocf.proofs.program.conditions import (
    MISSES,
    REACHES,
    Contributions,
    conditions_of,
    side_of_row,
    tangent,
)
from evocf.proofs.program.formulation import Formulation
from evocf.proofs.program.leaves import Exclusion, TreeWalker
from evocf.proofs.program.solver import minimise, require_solver
from evocf.proofs.reading import ReadModel
from evocf.search.method import PROOF_TOLERANCE

_JUST_NEARER = 1 - 1e-5  # keeps a known row out of the program
_BELOW_ROUNDING = 1 - 1e-9  # covers the rounding in a sum of costs
_FIRST_LEAVES = 1_000  # so small a program gives a bound at once
_GROWTH = 4  # of a program that held no row, so that all smaller ones cost little beside it
_MOST_ROUNDS = 200


class NearestRows(NamedTuple):
    """Rows for the real models and the rules to confirm, nearest first, and a lower bound."""

    rows: Floats
    bound: float


class NearestProver:
    """Solves the question of `models`, without its rules. Raises `ImportError` without a solver."""

    def __init__(self, models: list[ReadModel]) -> None:
        require_solver()
        self.models, self.question = models, models[0].question
        self.agreement = Agreement(models)
        self._conditions = [condition for read in models for condition in conditions_of(read)]
        self._linear = any(read.is_linear for read in models)
        self._lone_tree = not self._linear and sum(len(m.estimator.trees) for m in models) == 1
        self._rejected: list[Exclusion] = []
        self._bound = 0.0

    def reject(self, row: Floats, *, missed: bool) -> None:
        """Leave out a row that is not valid.

        If it `missed` the target under the real models, so do all rows that reach the same
        leaves. A broken rule or a record tells nothing of other rows.
        """
        self._rejected.append(Exclusion(row, alike=missed))

    def solve(self, known: float, deadline: float) -> Task[NearestRows]:
        """Encoded rows nearer than the distance `known`, and a bound for all valid rows.

        `deadline` is on the clock of `time.monotonic`. Raises `Misread` if a real model answers
        otherwise than it was read.
        """
        rows: dict[bytes, Floats] = {}
        with suppress(TimeoutError):
            yield from self._solve_up_to(known * _JUST_NEARER, deadline, rows)
        return NearestRows(self.nearest_first(rows.values()), self._bound * _BELOW_ROUNDING)

    def nearest_first(self, rows: Iterable[Floats]) -> Floats:
        return np.reshape(sorted(rows, key=self._distance), (-1, len(self.question.space.axes)))

    def _solve_up_to(self, limit: float, deadline: float, rows: dict[bytes, Floats]) -> Task[None]:
        """Solves ever larger programs, up to the distance `limit`. Their rows go into `rows`."""
        most_leaves = math.inf if self._lone_tree else _FIRST_LEAVES
        for _ in range(_MOST_ROUNDS):
            if self._bound >= limit * (1 - PROOF_TOLERANCE / 2):
                return
            before = limit, most_leaves, len(self._rejected)
            found, bound = yield from self._nearest(limit, most_leaves, deadline)
            self._bound = max(self._bound, bound)
            if not found:
                most_leaves *= _GROWTH
            for row in found:
                if side_of_row(self.models, row) == MISSES:
                    self._conditions += [cut for read in self.models for cut in tangent(read, row)]
                    self.reject(row, missed=True)
                else:
                    rows[row.tobytes()] = row
                    limit = min(limit, self._distance(row) * _JUST_NEARER)
            if found and before == (limit, most_leaves, len(self._rejected)):
                return

    def _nearest(
        self, limit: float, most_leaves: float, deadline: float
    ) -> Task[tuple[list[Floats], float]]:
        """The rows and the bound of one program, with about `most_leaves` leaves."""
        max_changed = self.question.space.max_changed
        walker = TreeWalker(self.models, self._axes(limit), self._rejected, max_changed, deadline)
        if walker.forced_cost > limit or walker.forced_cost == math.inf:
            return [], limit
        cap, trees = walker.leaves_within(limit, most_leaves)
        yield from self.agreement.check_borders(walker, cap)
        contributions = Contributions(self._conditions, walker.cells, trees)
        if not contributions.in_reach:
            return [], cap
        if self._lone_tree:  # each rejection spoils at most one leaf
            cap = min(cap, contributions.keep_nearest(len(self._rejected) + 1) / _BELOW_ROUNDING)
        formulation = Formulation(walker, contributions, walker.excluded(trees), cap)
        solutions, bound = minimise(formulation.nearest(), deadline)
        rows = [formulation.row(solution) for solution in solutions[-1 if self._linear else 0 :]]
        if self._linear and rows and side_of_row(self.models, rows[0]) != REACHES:
            # On a fine grid, the optimum uses up the room left for rounding.
            spare = np.array([condition.room for condition in self._conditions])
            safe = minimise(formulation.nearest(spare), deadline).solutions
            rows += map(formulation.row, safe[-1:])
        return rows, formulation.distance(bound)

    def _axes(self, cap: float) -> list[Axis]:
        """The space's axes, without most of the numbers that cost more than `cap`."""
        space, axes = self.question.space, []
        reaches = cap / self.question.metric.per_unit
        for axis, own, reach in zip(space.axes, space.origin, reaches, strict=True):
            if axis.choices is None and not np.isnan(own):
                ends = axis.on_grid(np.clip([own - reach, own + reach], axis.low, axis.high))
                axis = replace(axis, low=max(ends[0], axis.low), high=min(ends[1], axis.high))
            axes.append(axis)
        return axes

    def _distance(self, row: Floats) -> float:
        return float(distances(self.question, row[None], self.question.space.changed(row[None]))[0])


def nearest_of_any(
    provers: list[NearestProver], known: float, deadline: float
) -> Task[NearestRows]:
    """As `NearestProver.solve`, where a row need suit only one of `provers`.

    The bound is the least of theirs, so each gets its share of the time that is left.
    """
    found = []
    for done, prover in enumerate(provers):
        now = time.monotonic()
        found.append(
            (yield from prover.solve(known, now + (deadline - now) / (len(provers) - done)))
        )
    rows = {row.tobytes(): row for each in found for row in each.rows}
    return NearestRows(provers[0].nearest_first(rows.values()), min(each.bound for each in found))
