"""Tries new actions on a few rows, so that only the promising ones are tried on all."""

import numpy as np
from numpy.random import Generator

from evocf.arrays import Floats, Ints
from evocf.plans.search.combining import completions
from evocf.plans.search.problem import PlanProblem
from evocf.question.judging.calls import run

_PROBED_ROWS = 40  # a tenth of the largest sample
_LEAN = 1.5  # towards the dear rows, which decide the wide plans
_PRICES = 8


def screened(
    problem: PlanProblem, actions: Floats, bases: Ints, size: int, rng: Generator
) -> Floats:
    """The `size` new actions that come nearest to being the best addition to one of `bases`.

    As in facility location, a missed row has a price. Several prices span the front.
    """
    actions = problem.unseen(actions)
    if len(actions) <= size or len(problem.rows) <= 2 * _PROBED_ROWS:
        return actions
    rows = _probed_rows(problem, rng)
    new = run(problem.group.costs(actions, problem.rows[rows]))
    costs = np.vstack([new, problem.costs[:, rows]])
    if not len(paid := costs[np.isfinite(costs)]):
        return actions[:size]
    covered, totals = completions(problem.cheapest(bases)[:, rows], costs)
    regret = np.full(len(actions), np.inf)
    for price in np.geomspace(1.5 * paid.min(), 5 * paid.max(), _PRICES):
        spent = totals + price * (len(rows) - covered)
        least, alone = spent.min(axis=1), spent[:, len(actions)]  # the pool's first does nothing
        gains = alone - least > 1e-6 * alone
        lost = (spent[gains, : len(actions)].T - least[gains]) / (alone - least)[gains]
        regret = np.minimum(regret, lost.min(axis=1, initial=np.inf))
    return actions[np.argsort(regret, kind="stable")[:size]]


def _probed_rows(problem: PlanProblem, rng: Generator) -> Ints:
    """Drawn from strata of what the rows pay at least."""
    dearest_first = np.argsort(-problem.costs.min(axis=0), kind="stable")
    shares = ((np.arange(_PROBED_ROWS) + rng.random(_PROBED_ROWS)) / _PROBED_ROWS) ** _LEAN
    return np.asarray(dearest_first[np.unique((shares * len(dearest_first)).astype(int))])
