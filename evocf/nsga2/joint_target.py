"""Breeds for `Target.all`, where a row must meet several parts at once."""

from typing import Any

import numpy as np
from numpy.random import Generator
from pymoo.core.population import Population

from evocf.nsga2.mating import ScreenedMating
from evocf.nsga2.repair import repaired
from evocf.nsga2.sampling import sweep_values
from evocf.problem.problem import CounterfactualProblem, population_of, variables_of
from evocf.surrogate.parts import JointSurrogate
from evocf.surrogate.programs import propose

# Shares of a generation. Each blend also gives an exchanged row.
_BLENDS, _PROBES = 0.1, 0.4
_LARGEST_GENERATION = 1000  # the shares are of at most so many rows, which bounds a program's size


class JointTargetMating(ScreenedMating):
    """Proposals and probes of a surrogate for each part come first, and the usual sources next."""

    _joint: JointSurrogate | None = None

    def do(
        self,
        problem: CounterfactualProblem,
        pop: Population,
        n_offsprings: int,
        random_state: Generator,
        **kwargs: Any,
    ) -> Population:
        rng, size = random_state, min(n_offsprings, _LARGEST_GENERATION)
        joint = self._joint or JointSurrogate(problem, sweep_values(problem, self._evaluations))
        self._joint = joint
        joint.refit()
        proposed = repaired(self.repair, problem, propose(joint, int(_BLENDS * size), rng), rng)
        # No cell follows a probe, or its effect would be taken for the probe's.
        probes = problem.question.space.repair(joint.probes(int(_PROBES * size), rng))
        X = np.vstack([proposed, probes])
        X = X[problem.evaluations.unseen(X)]
        X = X[problem.question.admits(X)]
        usual = super().do(problem, pop, max(1, n_offsprings - len(X)), rng, **kwargs)
        X = np.vstack([X, problem.unrepaired(variables_of(usual).reshape(-1, problem.n_var))])
        return population_of(problem.solutions(X[problem.evaluations.unseen(X)][:n_offsprings]))
