"""NSGA-II's sampling and mating for plans.

Both add actions to the pool, and then put plans together from it. That second step asks no model,
since every cost is known.
"""

from typing import Any

import moocore
import numpy as np
from numpy.random import Generator
from pymoo.core.infill import InfillCriterion
from pymoo.core.population import Population
from pymoo.core.sampling import Sampling

from evocf.arrays import Ints
from evocf.plans.search.actions import bred, needy_row, own_actions, screened, swept
from evocf.plans.search.problem import NO_DISTANCE, PlanProblem, completions, tidy
from evocf.search.operators.individuals import population_of, variables_of

_FIRST_ROWS = 3  # each generation adds the search of one more
_BRED_PER_KEPT = 4
_MOST_BASES = 60  # each is tried with every action of the pool


class PlanSampling(Sampling):  # type: ignore[misc]
    """Starts the pool with `n_samples` actions on one feature, and a few rows' own answers."""

    def do(
        self, problem: Any, n_samples: int, *args: Any, random_state: Generator, **kwargs: Any
    ) -> Population:
        rng, empty = random_state, np.zeros((1, problem.n_var), np.intp)
        problem.add(screened(problem, swept(problem, rng), empty, n_samples, rng))
        for row in rng.permutation(len(problem.rows))[:_FIRST_ROWS]:
            problem.add(own_actions(problem, row, rng))
        return population_of(_first_plans(problem, rng).astype(float))


class PlanMating(InfillCriterion):  # type: ignore[misc]
    """Adds `n_offsprings` actions. A child is a parent with one action added or exchanged."""

    def do(
        self,
        problem: Any,
        pop: Population,
        n_offsprings: int,
        random_state: Generator,
        **kwargs: Any,
    ) -> Population:
        rng, plans = random_state, variables_of(pop).astype(np.intp)
        bases = _bases_of(plans, rng)
        problem.add(own_actions(problem, needy_row(problem, rng), rng))
        actions = bred(problem, plans, _BRED_PER_KEPT * n_offsprings, rng)
        problem.add(screened(problem, actions, bases, n_offsprings, rng))
        return population_of(_completed(problem, bases).astype(float))


def _bases_of(plans: Ints, rng: Generator) -> Ints:
    """Plans with room for an action: the empty one, and some of `plans` less one of theirs."""
    size = plans.shape[1]
    bases = tidy((plans[:, None, :] * (1 - np.eye(size, dtype=np.intp))).reshape(-1, size))
    return tidy(np.vstack([0 * bases[:1], rng.permutation(bases)[:_MOST_BASES]]))


def _first_plans(problem: PlanProblem, rng: Generator) -> Ints:
    """Built greedily, one action at a time."""
    plans = np.zeros((1, problem.n_var), np.intp)
    for _ in range(problem.n_var):
        plans = _completed(problem, rng.permutation(plans)[:_MOST_BASES])
    return plans


def _completed(problem: PlanProblem, bases: Ints) -> Ints:
    """The non-dominated plans among `bases`, each with any one action of the pool added."""
    covered, totals = completions(problem.cheapest(bases), problem.costs)
    plans = [bases]
    for base, count, total in zip(bases, covered, totals, strict=True):
        F = np.column_stack([-count, np.where(count, total / count.clip(min=1), NO_DISTANCE)])
        entries = np.flatnonzero(moocore.is_nondominated(F))
        plans.append(np.column_stack([entries, np.tile(base[1:], (len(entries), 1))]))
    return problem.non_dominated(np.vstack(plans))
