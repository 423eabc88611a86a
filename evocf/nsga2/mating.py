"""Breeds each generation. This is where the surrogate assists NSGA-II, in three ways.

It *proposes* offspring beside those of selection, crossover and mutation. It *projects* offspring
onto the boundary that it forecasts. And it *screens* them, so that only the best are predicted.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from pymoo.core.mating import Mating
from pymoo.core.population import Population
from pymoo.core.repair import Repair

from evocf.arrays import Floats, Ints
from evocf.nsga2 import sources, variation
from evocf.nsga2.repair import repaired
from evocf.nsga2.sampling import sweep_values
from evocf.nsga2.sources import Breeding, Source
from evocf.problem.evaluations import is_flat
from evocf.problem.problem import CounterfactualProblem, population_of
from evocf.surrogate.forecast import Offspring, Surrogate
from evocf.surrogate.local import LocalSurrogate
from evocf.surrogate.proposals import project_to_boundary
from evocf.surrogate.screening import Elites


class Shares(NamedTuple):
    """How many rows a source breeds for each row that is predicted, by the search's stage.

    The search is `seeking` until a row is valid. After that, the model shows as `usual` or `flat`.
    """

    seeking: float
    usual: float
    flat: float


# These are predicted whatever the surrogate says, since they go where it is blind.
UNSCREENED: dict[Source, Shares] = {
    sources.far: Shares(0.25, 0, 0),
    sources.knapsacks: Shares(0.1, 0.19, 0),
    sources.probes: Shares(0.2, 0.32, 0),
    sources.bisected: Shares(0, 0, 0.3),
    sources.pared: Shares(0, 0, 0.2),
    sources.scouts: Shares(0, 0, 0.08),
    sources.undercutting: Shares(0, 0, 0.17),
}
# These compete for the rest of a generation.
SCREENED: dict[Source, Shares] = {
    sources.population: Shares(2, 2.2, 0.9),
    sources.donors: Shares(0, 0.9, 0.5),
    sources.cheapest: Shares(0, 0.5, 0.5),
}
# These fill a generation for which the others have too little that is new.
SPARE: dict[Source, Shares] = {
    sources.far: Shares(2, 1, 1),
    sources.single_changes: Shares(0.2, 2, 2),
}
_FULL_ENOUGH = 0.5  # where the surrogate shows the way, blind rows are seldom worth their time
PROJECTED = 0.55  # of the screened offspring; the others keep what the surrogate cannot foresee


class ScreenedMating(Mating):  # type: ignore[misc]
    """Gives at most `n_offsprings` rows that are new and keep the constraints.

    `selection`, `crossover` and `mutation` make the source `population`, and may be any of pymoo's.
    """

    def __init__(self, evaluations: int, repair: Repair) -> None:
        operators = (
            variation.RankTournament(),
            variation.MixedCrossover(),
            variation.ChangeMutation(),
        )
        super().__init__(*operators, repair=repair)
        self._evaluations = evaluations
        self.surrogate: Surrogate | None = None

    def do(
        self,
        problem: CounterfactualProblem,
        pop: Population,
        n_offsprings: int,
        random_state: Generator,
        **kwargs: Any,
    ) -> Population:
        breeding = self._prepare(problem, random_state)
        breeding.reproduce = partial(
            variation.reproduce, self, problem, pop, random_state=random_state, **kwargs
        )
        stage = "flat" if is_flat(problem.evaluations) else "usual"
        stage = "seeking" if breeding.elites is None else stage

        def bred(table: dict[Source, Shares]) -> Offspring:
            sizes = {key: int(getattr(row, stage) * n_offsprings) for key, row in table.items()}
            parts = [source(breeding, size) for source, size in sizes.items() if size]
            return Offspring.join([breeding.offspring(problem.evaluations.X[:0]), *parts])

        screened = bred(SCREENED)
        rows = np.flatnonzero(random_state.random(len(screened)) < PROJECTED)
        X, residuals = screened.X[rows], breeding.surrogate.residuals(screened.parents[rows])
        project_to_boundary(breeding.surrogate, X, residuals, random_state)
        screened.X[rows] = X

        # They are repaired together, since a repair takes much of its time whatever the size.
        unscreened = bred(UNSCREENED)
        offspring = Offspring.join([unscreened, screened])
        usable = self._repair_in_place(offspring.X)

        # The unscreened rows go first, the best screened ones next, and spare ones fill the rest.
        X = offspring.X[usable[usable < len(unscreened)]][:n_offsprings]
        screened = offspring[usable[usable >= len(unscreened)]]
        X = np.vstack([X, breeding.screened(screened, breeding.surrogate, n_offsprings - len(X)).X])
        if len(X) < n_offsprings * (_FULL_ENOUGH if stage == "usual" else 1):
            X = np.vstack([X, random_state.permutation(self._usable(bred(SPARE)).X)])
        return population_of(problem.solutions(X[problem.evaluations.unseen(X)][:n_offsprings]))

    def _prepare(self, problem: CounterfactualProblem, rng: Generator) -> Breeding:
        """Refits both surrogates to the rows that were predicted since the last generation."""
        if self.surrogate is None:
            knots = sweep_values(problem, self._evaluations)
            self.surrogate = Surrogate(problem, knots)
            self._breeding = Breeding(problem, self.surrogate, LocalSurrogate(problem, knots), rng)
        local = self._breeding.local
        local.refit()
        self.surrogate.curves.insert(local.curves.features, local.curves.values)
        self.surrogate.refit()
        self._breeding.elites = Elites(problem) if len(problem.archive.front) else None
        return self._breeding

    def _usable(self, offspring: Offspring) -> Offspring:
        """Repaired, without the rows that are known or still break a constraint or relation."""
        return offspring[self._repair_in_place(offspring.X)]

    def _repair_in_place(self, X: Floats) -> Ints:
        """Gives the positions of the rows that are then usable."""
        problem, rng = self._breeding.problem, self._breeding.rng
        X[:] = repaired(self.repair, problem, X, rng)
        rows = problem.evaluations.unseen(X)
        if self._breeding.elites is not None:  # until then, a row that breaks one may have to do
            n_broken = problem.question.following.n_broken(X[rows])
            rows = rows[n_broken <= problem.evaluations.tolerated]
        return rows[problem.question.admits(X[rows])]
