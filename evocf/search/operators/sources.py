"""Where offspring come from. Each source makes about as many rows as it is asked for."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
from numpy.random import Generator

from evocf.arrays import Floats, Ints
from evocf.question.question import Question
from evocf.search.draws import places_in_group, weighted
from evocf.search.offspring import Offspring
from evocf.search.operators import plateaus, proposals, sampling, variation
from evocf.search.problem import CounterfactualProblem
from evocf.search.surrogate.additive import Surrogate
from evocf.search.surrogate.donors import Donors
from evocf.search.surrogate.screening import Elites

# By weight. `blend` is for joint targets, and `rescale` for those that few rows reach.
MOVES: dict[variation.Move, float] = {
    variation.cross: 1.5,
    variation.blend: 1.5,
    variation.reset: 1.5,
    variation.rescale: 1.5,
    variation.copy_neighbour: 2.5,
    variation.nudge: 1,
    variation.resample: 0.6,
}
NEAR_MISSES, _PROMISING_MISSES = 0.5, 20  # their share among promising parents, and their number
_MOST_BISECTED = 8  # changes in one row
_ROWS_PER_BISECTION = 12  # about what a leader with two numbers takes


@dataclass(eq=False)
class Breeding:
    """What the sources know. `population` holds NSGA-II's survivors as entries, best first."""

    problem: CounterfactualProblem
    surrogate: Surrogate
    rng: Generator
    population: Ints = field(init=False)
    elites: Elites = field(init=False)

    @cached_property
    def donors(self) -> Donors | None:
        neighbours = self.problem.neighbours
        return None if neighbours is None else Donors(self.surrogate, neighbours)

    def offspring(self, X: Floats, parents: Ints | None = None) -> Offspring:
        return Offspring.of(self.problem.evaluations, X, parents)

    def promising(self, size: int) -> Ints:
        """Parents for a nearer row: elites, and as many near misses that could beat them."""
        evaluations, surrogate, rng = self.problem.evaluations, self.surrogate, self.rng
        least = evaluations.distance[self.problem.archive.leaders[0]]
        misses = np.flatnonzero(~evaluations.valid & (evaluations.distance < least))
        lacking = abs(surrogate.low - surrogate.score[misses]) / max(abs(surrogate.need), 1e-300)
        # The rest of the score is taken to cost twice what it did in the nearest row.
        misses = misses[np.argsort(evaluations.distance[misses] / least + 2 * lacking, stable=True)]
        misses = misses[places_in_group(evaluations.strategy[misses]) < 2][:_PROMISING_MISSES]
        elites = self.elites.entries[weighted(rng, self.elites.interest, size)]
        return np.where(rng.random(size) < NEAR_MISSES, rng.choice(misses, size), elites)


Source = Callable[[Breeding, int], Offspring]


def population(breeding: Breeding, size: int) -> Offspring:
    """NSGA-II's own: parents by tournament, then crossover and mutation."""
    rivals = 2 if len(breeding.problem.archive.front) else 4  # no front to spread over yet
    places: Ints = breeding.rng.integers(len(breeding.population), size=(rivals, size)).min(axis=0)
    return varied(breeding, breeding.population[places])


def donors(breeding: Breeding, size: int) -> Offspring:
    """Parts of near data rows."""
    if breeding.donors is None:
        return population(breeding, size)
    X, rows = breeding.donors.offspring(breeding.rng, size)
    return Offspring(X, np.zeros(len(X), np.intp), rows)


def composed(breeding: Breeding, size: int) -> Offspring:
    """Parts of promising rows, completed with what the surrogate finds cheapest."""
    surrogate, rng, parents = breeding.surrogate, breeding.rng, breeding.promising(size)
    X = breeding.problem.evaluations.X[parents]
    kept = rng.random(X.shape) < rng.uniform(-0.4, 0.9, (size, 1))  # a third start afresh
    X = np.where(kept, X, surrogate.question.space.origin)
    X = proposals.compose(surrogate, X, surrogate.residuals(parents), breeding.elites.radius, rng)
    return breeding.offspring(X, parents)


def economised(breeding: Breeding, size: int) -> Offspring:
    """For each of the user's own objectives, variants of the best row, and the surrogate's best."""
    problem, surrogate, rng = breeding.problem, breeding.surrogate, breeding.rng
    question, curves, front = problem.question, surrogate.curves, problem.archive.front
    parts, each = [breeding.offspring(problem.evaluations.X[:0])], size // 2
    for column in range(-len(question.objectives), 0):
        best = front[np.argsort(problem.evaluations.F[front, column], kind="stable")]
        row = problem.evaluations.X[best[0]]
        knots = sampling.one_cell_each(row, curves.features, curves.values)
        prices = _prices(question, knots, column, problem.evaluations.F[best[0], column])
        parents = np.repeat(best[0], each // 4)
        X = proposals.economise(surrogate, prices, surrogate.residuals(parents), rng)
        parts += [breeding.offspring(X, parents), varied(breeding, rng.choice(best[:5], each))]
    return Offspring.join(parts)


def swapped(breeding: Breeding, size: int) -> Offspring:
    """Promising rows with part of one change traded for another."""
    X = breeding.problem.evaluations.X[breeding.promising(size)]
    return breeding.offspring(proposals.swap(breeding.surrogate, X, breeding.rng))


def refined(breeding: Breeding, size: int) -> Offspring:
    """Single changes that make the surrogate's curves finer."""
    return breeding.offspring(proposals.refine(breeding.surrogate, breeding.elites.radius, size))


def bisected(breeding: Breeding, size: int) -> Offspring:
    """The best strategies, with each number between what failed and what sufficed."""
    leaders = _foremost(breeding)
    # Bisecting costs rows for every change, so of the dense rows it takes only one.
    dense = breeding.problem.evaluations.n_changed[leaders] > _MOST_BISECTED
    leaders = np.append(leaders[~dense], leaders[dense][:1])[: size // _ROWS_PER_BISECTION + 1]
    return breeding.offspring(*plateaus.bisect(breeding.problem, leaders, size, breeding.rng))


def thinned(breeding: Breeding, size: int) -> Offspring:
    """Parts of the best strategies."""
    leaders = _foremost(breeding)
    leaders = leaders[breeding.problem.evaluations.n_changed[leaders] > 2]
    return breeding.offspring(plateaus.thin(breeding.problem, leaders, breeding.rng, size))


def scouts(breeding: Breeding, size: int) -> Offspring:
    """Far rows that take none of the known strategies."""
    return breeding.offspring(plateaus.scout(breeding.problem, breeding.rng, size))


def undercutting(breeding: Breeding, size: int) -> Offspring:
    """A few random changes that add up to about the nearest distance."""
    return breeding.offspring(plateaus.undercut(breeding.problem, breeding.rng, size))


def far(breeding: Breeding, size: int) -> Offspring:
    """Data rows and random rows."""
    return breeding.offspring(sampling.far_rows(breeding.problem, breeding.rng, size))


def single_changes(breeding: Breeding, size: int) -> Offspring:
    """One feature drawn afresh, which finds narrow windows that the sweep stepped over."""
    space = breeding.problem.question.space
    features = weighted(breeding.rng, space.movable.astype(float), size)
    values = sampling.uniform_values(space, features, breeding.rng)
    return breeding.offspring(sampling.one_cell_each(space.origin, features, values))


def varied(breeding: Breeding, entries: Ints) -> Offspring:
    problem, rng, evaluations = breeding.problem, breeding.rng, breeding.problem.evaluations
    data = evaluations.X if problem.neighbours is None else problem.neighbours.rows
    parents = variation.Parents(
        evaluations.X[entries],
        evaluations.X[rng.permutation(entries)],
        data[evaluations.neighbour[entries]],
        evaluations.valid[entries],
    )
    X = variation.vary(parents, MOVES, problem.question, rng)
    return breeding.offspring(X, entries)


def _prices(question: Question, knots: Floats, column: int, now: float) -> Floats:
    """What `knots` add to an objective. One that breaks a rule may have no number, and is dear."""
    priced = partial(question.own_objectives, admitted=False)
    prices = question.deadline.paced(priced, knots)[:, column] - now
    return np.nan_to_num(prices, nan=abs(np.nan_to_num(prices)).max())


def _foremost(breeding: Breeding) -> Ints:
    """The two best elites, the minimal strategies from the sparsest, and the next best elites."""
    best = breeding.elites.entries[np.argsort(-breeding.elites.interest, kind="stable")]
    minimal = breeding.problem.archive.minimal
    minimal = minimal[np.argsort(breeding.problem.evaluations.n_changed[minimal], kind="stable")]
    return np.array([*dict.fromkeys([*best[:2], *minimal, *best[2:6]])])
