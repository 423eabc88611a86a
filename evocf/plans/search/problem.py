"""Plans as a pymoo problem, over a pool of actions whose cost to each row is known."""

from typing import Any

import moocore
import numpy as np
from pymoo.core.problem import Problem

from evocf.arrays import Floats, Ints
from evocf.models.calls import run
from evocf.plans.search.group import GroupQuestion
from evocf.problem.objectives import rounded

NO_DISTANCE = 1e30  # of a plan that covers no row; pymoo needs finite objectives
_CELLS_AT_ONCE = 500_000


class PlanProblem(Problem):  # type: ignore[misc]
    """A plan's variables are entries of the pool, where entry 0 is no action.

    `F` holds the share of `rows` missed, the others' mean distance, and the number of actions.

    Attributes
    ----------
    actions, costs
        The pool, and each entry's distance for each row: infinite where it does not cover it.
    """

    def __init__(self, group: GroupQuestion, rows: Ints, max_actions: int) -> None:
        super().__init__(n_var=max_actions, n_obj=3)
        self.group, self.rows = group, rows
        self.actions: Floats = group.space.origin[None]
        self.costs: Floats = np.full((1, len(rows)), np.inf)
        self._entries = {self.actions[0].tobytes(): 0}
        self._evaluated = np.zeros((0, max_actions), np.intp)

    def unseen(self, actions: Floats) -> Floats:
        distinct = {action.tobytes(): action for action in actions}
        new = [action for key, action in distinct.items() if key not in self._entries]
        return np.reshape(new, (len(new), actions.shape[1]))

    def add(self, actions: Floats) -> Ints:
        """The entries of `actions`. New ones are tried on every row."""
        new = self.unseen(actions)
        self._entries.update((a.tobytes(), n) for n, a in enumerate(new, len(self.actions)))
        self.actions = np.vstack([self.actions, new])
        self.costs = np.vstack([self.costs, run(self.group.costs(new, self.rows))])
        return np.array([self._entries[action.tobytes()] for action in actions], np.intp)

    def cheapest(self, plans: Ints) -> Floats:
        """Per plan and row, the distance of the cheapest action that covers it."""
        cheapest = np.full((len(plans), len(self.rows)), np.inf)
        for entries in plans.T:
            np.minimum(cheapest, self.costs[entries], out=cheapest)
        return cheapest

    def objectives(self, plans: Ints) -> Floats:
        covered, total = np.zeros((2, len(plans)))
        size = max(1, _CELLS_AT_ONCE // len(self.rows))
        for part in (slice(start, start + size) for start in range(0, len(plans), size)):
            covers = np.isfinite(costs := self.cheapest(plans[part]))
            covered[part], total[part] = covers.sum(axis=1), costs.sum(axis=1, where=covers)
        distance = np.where(covered, rounded(total / covered.clip(min=1)), NO_DISTANCE)
        return np.column_stack([1 - covered / len(self.rows), distance, (plans > 0).sum(axis=1)])

    def non_dominated(self, plans: Ints) -> Ints:
        """Of plans that tie, the one with the fewest and smallest changes."""
        plans, space = tidy(plans), self.group.space
        shifts = abs(self.actions) * self.group.metric.per_unit * space.numeric
        parts, sizes = space.changed(self.actions).sum(axis=1), shifts.sum(axis=1)
        plans = plans[np.lexsort((sizes[plans].sum(axis=1), parts[plans].sum(axis=1)))]
        return np.asarray(plans[moocore.is_nondominated(self.objectives(plans))])

    @property
    def front(self) -> Ints:
        """The non-dominated plans of all that were evaluated."""
        return self.non_dominated(self._evaluated)

    def _evaluate(self, X: Floats, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        plans = X.astype(np.intp)
        self._evaluated = np.vstack([self._evaluated, plans])
        out["F"] = self.objectives(plans)


def tidy(plans: Ints) -> Ints:
    """The distinct plans, each with its distinct entries in rising order."""
    plans = np.sort(plans, axis=1)
    plans[:, :-1] *= plans[:, :-1] != plans[:, 1:]
    return np.unique(np.sort(plans, axis=1), axis=0)


def completions(bases: Floats, costs: Floats) -> tuple[Floats, Floats]:
    """The rows covered and their total distance, when each of `costs` joins each of `bases`.

    Both hold a distance per row. Single precision is ample to propose plans, and twice as quick.
    """
    missed, covers = np.isinf(bases).astype(np.float32), np.isfinite(costs)
    covered = (1 - missed).sum(axis=1, keepdims=True) + missed @ covers.T.astype(np.float32)
    offered, paid = costs.astype(np.float32), np.where(missed, 0, bases).astype(np.float32)
    totals = missed @ np.where(covers, offered, 0).T
    for total, base in zip(totals, paid, strict=True):
        total += np.minimum(offered, base).sum(axis=1)
    return covered.astype(float), totals.astype(float)
