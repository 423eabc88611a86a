"""Between pymoo's individuals and arrays, quickly enough for generations of many hundreds."""

from typing import Any

import numpy as np
from pymoo.core.evaluator import Evaluator
from pymoo.core.individual import Individual
from pymoo.core.population import Population

from evocf.arrays import Floats


class ArrayEvaluator(Evaluator):  # type: ignore[misc]
    """As pymoo's, which takes longer to hand out the values than many models take to predict."""

    def _eval(self, problem: Any, pop: Population, wanted: Any, **kwargs: Any) -> None:
        F, G = problem.evaluate(variables_of(pop))
        violations = G.clip(min=0).sum(axis=1, keepdims=True)
        for individual, f, g, cv in zip(pop.tolist(), F, G, violations, strict=True):
            individual.F, individual.G, individual.CV = f, g, cv
            individual.evaluated.update(wanted)


def population_of(X: Floats) -> Population:
    """As `Population.new(X=X)`, several times faster: it copies one blank individual."""
    blank, individuals = vars(Individual()), np.empty(len(X), object)
    for place, x in enumerate(X):
        individuals[place] = individual = Individual.__new__(Individual)
        vars(individual).update(blank, data={}, evaluated=set())
        individual.X = x
    return individuals.view(Population)


def variables_of(pop: Population) -> Floats:
    return np.array([individual.X for individual in pop.tolist()], float)
