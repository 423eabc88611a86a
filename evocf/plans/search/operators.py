"""NSGA-II's sampling and mating for plans. Both add actions to the pool, then combine them."""

from typing import Any

import numpy as np
from numpy.random import Generator
from pymoo.core.infill import InfillCriterion
from pymoo.core.population import Population
from pymoo.core.sampling import Sampling

from evocf.plans.search import combining, sources
from evocf.plans.search.screening import screened
from evocf.search.operators.individuals import population_of, variables_of

_FIRST_ROWS = 3  # each generation adds the search of one more
_BRED_PER_KEPT = 4


class PlanSampling(Sampling):  # type: ignore[misc]
    """Starts the pool with `n_samples` actions on one feature, and a few rows' own answers."""

    def do(
        self, problem: Any, n_samples: int, *args: Any, random_state: Generator, **kwargs: Any
    ) -> Population:
        rng, empty = random_state, np.zeros((1, problem.n_var), np.intp)
        problem.add(screened(problem, sources.swept(problem, rng), empty, n_samples, rng))
        for row in rng.permutation(len(problem.rows))[:_FIRST_ROWS]:
            problem.add(sources.own_actions(problem, row, rng))
        return population_of(combining.first_plans(problem, rng).astype(float))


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
        bases = combining.bases_of(plans, rng)
        problem.add(sources.own_actions(problem, sources.needy_row(problem, rng), rng))
        actions = sources.bred(problem, plans, _BRED_PER_KEPT * n_offsprings, rng)
        problem.add(screened(problem, actions, bases, n_offsprings, rng))
        return population_of(combining.completed(problem, bases).astype(float))
