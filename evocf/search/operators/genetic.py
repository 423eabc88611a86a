"""Selection, crossover and mutation as pymoo operators, and the use of these or any others."""

from typing import Any

import numpy as np
from numpy.random import Generator
from pymoo.core.crossover import Crossover
from pymoo.core.mating import Mating
from pymoo.core.mutation import Mutation
from pymoo.core.population import Population
from pymoo.core.selection import Selection
from pymoo.core.variable import get

from evocf.arrays import Floats, Ints
from evocf.search.offspring import Offspring
from evocf.search.operators import variation
from evocf.search.operators.individuals import population_of, variables_of
from evocf.search.problem import CounterfactualProblem

# By weight. `rescale` is for targets that few rows reach.
MOVES: dict[variation.Move, float] = {
    variation.reset: 1.5,
    variation.rescale: 1.5,
    variation.copy_neighbour: 2.5,
    variation.nudge: 1,
    variation.resample: 0.6,
}
_CROSSED, _MUTATED = 0.2, 0.9  # shares of the offspring; a mix of two strategies is seldom sparse


class RankTournament(Selection):  # type: ignore[misc]
    """The survival lists the best first. pymoo's own tournament would bypass the penalty."""

    def _do(
        self, problem: Any, pop: Population, *shape: int, random_state: Generator, **kwargs: Any
    ) -> Ints:
        rivals = 2 if len(problem.archive.front) else 4  # no front to spread over yet
        winners: Ints = random_state.integers(len(pop), size=(rivals, *shape)).min(axis=0)
        return winners


class MixedCrossover(Crossover):  # type: ignore[misc]
    """Uniform crossover for half of the pairs, and a blend of the numbers for the others."""

    def __init__(self) -> None:
        super().__init__(n_parents=2, n_offsprings=1, prob=_CROSSED)

    def _do(self, problem: Any, X: Floats, *, random_state: Generator, **kwargs: Any) -> Floats:
        rows, mates = problem.unrepaired(X)
        parents = variation.Parents(rows, mates, mates, np.zeros(len(rows), bool))
        moves: dict[variation.Move, float] = {variation.cross: 1, variation.blend: 1}
        variation.move(parents, moves, 1, problem.question, random_state)
        return np.asarray(problem.solutions(rows)[None])


class ChangeMutation(Mutation):  # type: ignore[misc]
    """Undoes, resizes or redraws a change, or copies a value from the nearest data row."""

    def __init__(self) -> None:
        super().__init__(prob=_MUTATED)

    def _do(self, problem: Any, X: Floats, *, random_state: Generator, **kwargs: Any) -> Floats:
        entries = kwargs.get("parents")
        if entries is None:
            entries = problem.evaluations.find(problem.rows(X)).clip(min=0)
        mutated = mutate(problem, problem.unrepaired(X), entries, random_state)
        return np.asarray(problem.solutions(mutated))


def mutate(problem: CounterfactualProblem, X: Floats, parents: Ints, rng: Generator) -> Floats:
    evaluations = problem.evaluations
    data = evaluations.X if problem.neighbours is None else problem.neighbours.rows
    mutants = variation.Parents(
        X, X, data[evaluations.neighbour[parents]], evaluations.valid[parents]
    )
    return variation.vary(mutants, MOVES, problem.question, rng)


def reproduce(
    mating: Mating, problem: CounterfactualProblem, pop: Population, size: int, **context: Any
) -> Offspring:
    """What pymoo's mating gives, with each child's parent. `context` goes to each operator.

    Our own crossover and mutation work on arrays, since most children never become individuals.
    """
    crossover, mutation, rng = mating.crossover, mating.mutation, context["random_state"]
    pairs = -(-size // crossover.n_offsprings)
    chosen = mating.selection(problem, pop, pairs, n_parents=crossover.n_parents, **context)
    places = {id(individual): place for place, individual in enumerate(pop.tolist())}
    picked = np.reshape([places[id(each)] for each in chosen.ravel().tolist()], chosen.shape).T
    solutions = variables_of(pop)
    entries = problem.evaluations.find(problem.rows(solutions)).clip(min=0)  # -1 broke a rule
    parents = np.resize(entries[picked], pairs * crossover.n_offsprings)

    if type(crossover) is MixedCrossover:
        X, rows = solutions[picked[0]], rng.random(pairs) < get(crossover.prob)
        X[rows] = crossover._do(problem, solutions[picked[:, rows]], **context)[0]
    else:
        X = variables_of(crossover(problem, chosen, **context))
    if type(mutation) is ChangeMutation:
        rows = rng.random(len(X)) < get(mutation.prob)
        X[rows] = mutation._do(problem, X[rows], parents=parents[rows], **context)
    else:
        X = variables_of(mutation(problem, population_of(X), **context))
    return Offspring.of(problem.evaluations, problem.unrepaired(X), parents)
