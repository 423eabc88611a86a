"""Selection, crossover and mutation: first as moves on arrays, then as pymoo operators.

A move is relative to the row, and works in place. Repair comes afterwards.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from pymoo.core.crossover import Crossover
from pymoo.core.mating import Mating
from pymoo.core.mutation import Mutation
from pymoo.core.population import Population
from pymoo.core.selection import Selection
from pymoo.core.variable import get

from evocf.arrays import Bools, Floats, Ints
from evocf.draws import log_uniform, pick, signs, weighted
from evocf.nsga2.sampling import uniform_values
from evocf.problem.objectives import Searched, gower_terms
from evocf.problem.problem import CounterfactualProblem, population_of, variables_of
from evocf.problem.question import Question
from evocf.surrogate.forecast import Offspring

_LEAST_SHARE = 0.003  # of a change; a finer step would not show in the front
_MOVED_TWICE = 1 / 3  # of the rows, since some gains take two moves
_BLEND = (-0.5, 1)  # from a little behind the parent, or the population would shrink, to the mate
_GIVEN = (0.03, 2)  # of a change in a trade; above 1 it is given up whole
_SPENT = (0.3, 1)  # of what a trade saves; less, so that the row gets nearer
_NUDGE = (0.01, 2)  # MADs: from polishing a value to leaving its neighbourhood
_CROSSED, _MUTATED = 0.2, 0.9  # shares of the offspring; a mix of two strategies is seldom sparse


@dataclass(frozen=True, eq=False)
class Parents:
    """One per row of each array. The moves turn `X` into their offspring."""

    X: Floats
    mates: Floats
    neighbours: Floats  # the data row nearest to the parent
    valid: Bools  # whether the parent is


Move = Callable[[Parents, Any, Generator], None]


def vary(
    parents: Parents, moves: Mapping[Move, float], question: Searched, rng: Generator
) -> Floats:
    """Make one move on every row, and a second on a third of them, drawn by their weights."""
    for share in (1, _MOVED_TWICE):
        move(parents, moves, share, question, rng)
    return parents.X


def move(
    parents: Parents, moves: Mapping[Move, float], share: float, question: Searched, rng: Generator
) -> None:
    """Make one of the `moves` on a `share` of the rows."""
    drawn = weighted(rng, np.array(list(moves.values())), len(parents.X))
    drawn[rng.random(len(drawn)) >= share] = -1
    for number, make in enumerate(moves):
        rows = np.flatnonzero(drawn == number)
        part = Parents(
            parents.X[rows], parents.mates[rows], parents.neighbours[rows], parents.valid[rows]
        )
        make(part, question, rng)
        parents.X[rows] = part.X


def cross(parents: Parents, question: Searched, rng: Generator) -> None:
    """Uniform crossover."""
    np.copyto(parents.X, parents.mates, where=rng.random(parents.X.shape) < 0.5)


def blend(parents: Parents, question: Searched, rng: Generator) -> None:
    """Line recombination of the numbers, which follows a boundary that several of them shape."""
    share = rng.uniform(*_BLEND, (len(parents.X), 1))
    blended = parents.X + share * (parents.mates - parents.X)
    np.copyto(parents.X, blended, where=question.space.numeric & ~np.isnan(blended))


def reset(parents: Parents, question: Searched, rng: Generator) -> None:
    """Undo one change."""
    rows, features = pick(rng, question.space.changed(parents.X))
    parents.X[rows, features] = question.space.origin[features]


def rescale(parents: Parents, question: Searched, rng: Generator) -> None:
    """Shrink one change of a valid parent, or extend one of an invalid parent."""
    rows, features = pick(rng, question.space.scalable(parents.X))
    change = parents.X[rows, features] - question.space.origin[features]
    by = abs(change) * log_uniform(rng, _LEAST_SHARE, 1, len(rows))
    by = np.maximum(by, question.space.step[features]) * np.sign(change)
    parents.X[rows, features] += np.where(parents.valid[rows], -by, by)


def rescale_all(parents: Parents, question: Searched, rng: Generator) -> None:
    """As `rescale`, for all changes in proportion, which keeps linear rules between them."""
    share = log_uniform(rng, _LEAST_SHARE, 1, len(parents.X)) * np.where(parents.valid, -1, 1)
    scaled = parents.X + share[:, None] * (parents.X - question.space.origin)
    np.copyto(parents.X, scaled, where=question.space.scalable(parents.X))


def trade(parents: Parents, question: Searched, rng: Generator) -> None:
    """Shrink one change and spend most of the distance saved on another number."""
    space, per_unit, X = question.space, question.metric.per_unit, parents.X
    rows, givers = pick(rng, question.space.scalable(X))
    share = log_uniform(rng, *_GIVEN, len(rows)).clip(max=1)
    given = (X[rows, givers] - space.origin[givers]) * share
    X[rows, givers] -= given
    weights = question.space.scalable(X[rows]) + (space.numeric & space.movable) / X.shape[1]
    weights[np.arange(len(rows)), givers] = 0
    able, takers = pick(rng, weights)
    saved = abs(given[able]) * per_unit[givers[able]] * rng.uniform(*_SPENT, len(able))
    direction = np.sign(X[rows[able], takers] - space.origin[takers])
    direction = np.where(direction == 0, signs(rng, len(able)), direction)
    X[rows[able], takers] += direction * saved / per_unit[takers]


def copy_neighbour(parents: Parents, question: Question, rng: Generator) -> None:
    """Take a value from the nearest data row, most often the one that differs most."""
    differences = gower_terms(question, parents.X, parents.neighbours)
    cells = pick(rng, differences * (question.space.movable & ~np.isnan(parents.neighbours)))
    parents.X[cells] = parents.neighbours[cells]


def nudge(parents: Parents, question: Searched, rng: Generator) -> None:
    """A Gaussian step in one number."""
    space = question.space
    weights = (space.changed(parents.X) + 2 / parents.X.shape[1]) * (space.numeric & space.movable)
    rows, features = pick(rng, weights)
    scale = question.layout.mad[features] * log_uniform(rng, *_NUDGE, len(rows))
    parents.X[rows, features] += rng.normal(0, np.maximum(scale, space.step[features]))


def resample(parents: Parents, question: Searched, rng: Generator) -> None:
    """Draw one feature afresh."""
    rows, features = pick(rng, np.broadcast_to(question.space.movable, parents.X.shape))
    parents.X[rows, features] = uniform_values(question.space, features, rng)


# By weight. `rescale` is for targets that few rows reach.
MOVES: dict[Move, float] = {
    reset: 1.5,
    rescale: 1.5,
    copy_neighbour: 2.5,
    nudge: 1,
    resample: 0.6,
}


class RankTournament(Selection):  # type: ignore[misc]
    """The survival lists the best first. pymoo's own tournament would bypass the penalty.

    Rivals drive the search towards a scarce target. Once there is a front, any survivor will do.
    """

    def _do(
        self, problem: Any, pop: Population, *shape: int, random_state: Generator, **kwargs: Any
    ) -> Ints:
        rivals = 1 if len(problem.archive.front) else 4
        winners: Ints = random_state.integers(len(pop), size=(rivals, *shape)).min(axis=0)
        return winners


class MixedCrossover(Crossover):  # type: ignore[misc]
    """Uniform crossover for half of the pairs, and a blend of the numbers for the others."""

    def __init__(self) -> None:
        super().__init__(n_parents=2, n_offsprings=1, prob=_CROSSED)

    def _do(self, problem: Any, X: Floats, *, random_state: Generator, **kwargs: Any) -> Floats:
        rows, mates = problem.unrepaired(X)
        parents = Parents(rows, mates, mates, np.zeros(len(rows), bool))
        moves: dict[Move, float] = {cross: 1, blend: 1}
        move(parents, moves, 1, problem.question, random_state)
        return np.asarray(problem.solutions(rows)[None])


class ChangeMutation(Mutation):  # type: ignore[misc]
    """Undoes, resizes or redraws a change, or copies a value from the nearest data row."""

    def __init__(self) -> None:
        super().__init__(prob=_MUTATED)

    def _do(self, problem: Any, X: Floats, *, random_state: Generator, **kwargs: Any) -> Floats:
        entries = kwargs.get("parents")
        if entries is None:
            entries = problem.look_up(X)[1].clip(min=0)
        mutated = mutate(problem, problem.unrepaired(X), entries, random_state)
        return np.asarray(problem.solutions(mutated))


def mutate(problem: CounterfactualProblem, X: Floats, parents: Ints, rng: Generator) -> Floats:
    evaluations = problem.evaluations
    data = evaluations.X if problem.neighbours is None else problem.neighbours.rows
    mutants = Parents(X, X, data[evaluations.neighbour[parents]], evaluations.valid[parents])
    return vary(mutants, MOVES, problem.question, rng)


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
    entries = problem.look_up(solutions)[1].clip(min=0)  # -1 broke a rule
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
