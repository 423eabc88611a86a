"""Breeds for an open target: some offspring for one step of the ladder, and some for all of it."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from pymoo.core.population import Population
from pymoo.core.repair import Repair

from evocf.arrays import Floats, Ints
from evocf.question.target import Target, is_open
from evocf.search.archive import hypervolumes
from evocf.search.draws import log_uniform
from evocf.search.evaluations import Evaluations
from evocf.search.objectives import OBJECTIVES, distances
from evocf.search.offspring import Offspring
from evocf.search.operators import proposals, sampling, sources, variation
from evocf.search.operators.individuals import population_of, variables_of
from evocf.search.operators.ladder import (
    BEYOND_THE_BEST,
    DISTANCE,
    N_CHANGED,
    Ladder,
    LadderBudget,
    StepProblem,
    areas,
)
from evocf.search.operators.mating import ScreenedMating
from evocf.search.operators.plateaus import is_flat
from evocf.search.operators.termination import Budget
from evocf.search.problem import CounterfactualProblem
from evocf.search.surrogate.additive import Forecast, Surrogate
from evocf.search.surrogate.screening import most_promising

# Shares of a generation.
_FOR_ONE_STEP, _FOR_ONE_FLAT_STEP = 0.4, 0.7  # the surrogates know little of a plateau
_SHRUNK, _FAR = 0.1, 0.04  # these are not screened, since they go where the surrogates are blind
_TRIES = 3  # rows bred for each that is predicted
_LEVELS = 48  # outcomes at which a row is compared with the ladder
_BEYOND = 0.1  # of the levels lie above the best outcome so far
_LEAPS = (0.003, 0.5)  # how far above it, as a share of what it has gained
_FOR_FEW_CHANGES = 0.1  # of the screened rows; the distance and own objectives share the rest
_KEPT = (0.2, 1.3)  # the share of its parent that a knapsack keeps; a quarter keep all
_TOLLS = (0.001, 0.3)  # of the radius, on each change
_NEARBY = 0.08  # how far along the ladder a mate lies, as a standard deviation
_GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly, however many generations there will be
_MOVES: dict[variation.Move, float] = {
    variation.cross: 2,
    variation.blend: 1,
    variation.trade: 1,
    variation.reset: 1,
    variation.nudge: 1,
    variation.resample: 1,
}
_SHRINKING: dict[variation.Move, float] = {variation.reset: 1, variation.rescale: 1}


class LadderMating(ScreenedMating):
    """Each generation, one step is the boundary for all that `ScreenedMating` does.

    The other offspring are made by the same moves and proposals, each for an outcome of its own.
    Those are predicted that promise to save most, over all outcomes that they may reach.
    """

    def __init__(self, evaluations: int, repair: Repair) -> None:
        super().__init__(evaluations, repair)
        self._step: StepProblem | None = None
        self._generation = 0

    def do(
        self,
        problem: CounterfactualProblem,
        pop: Population,
        n_offsprings: int,
        random_state: Generator,
        **kwargs: Any,
    ) -> Population:
        self._step = step = self._step or StepProblem(problem)
        evaluations, rng = problem.evaluations, random_state
        if not evaluations.valid.any():
            step.aim_at(0, beyond=True)
            return super().do(step, pop, n_offsprings, rng, **kwargs)

        ladder, self._generation = Ladder(problem), self._generation + 1
        step.aim_at(int(ladder.at(np.array(self._generation * _GOLDEN % 1))))
        share = _FOR_ONE_FLAT_STEP if is_flat(evaluations) else _FOR_ONE_STEP
        for_step = super().do(step, pop, max(1, int(share * n_offsprings)), rng, **kwargs)
        X = problem.unrepaired(variables_of(for_step).reshape(-1, problem.n_var))

        blind = [
            _varied(problem, ladder, _SHRINKING, int(_SHRUNK * n_offsprings), rng),
            Offspring.of(evaluations, sampling.far_rows(problem, rng, int(_FAR * n_offsprings))),
        ]
        X = np.vstack([X, self._usable(Offspring.join(blind)).X])
        surrogates = self._breeding.surrogate, self._breeding.local
        size = max(0, n_offsprings - len(X)) // len(surrogates) + 1
        X = np.vstack([X, *(self._along(problem, each, size, rng) for each in surrogates)])
        return population_of(problem.solutions(X[evaluations.unseen(X)][:n_offsprings]))

    def _along(
        self, problem: CounterfactualProblem, surrogate: Surrogate, size: int, rng: Generator
    ) -> Floats:
        """The `size` rows that `surrogate` expects to do most for the ladders."""
        question, columns = problem.question, [DISTANCE, *range(len(OBJECTIVES), problem.n_obj)]
        ladders = [Ladder(problem, column) for column in columns]
        bred, each = [], _TRIES * size // len(ladders) + 1
        for ladder in ladders:
            bred.append(_varied(problem, ladder, _MOVES, each // 2, rng))
            bred.append(_economised(problem, ladder, surrogate, each // 6, rng))
        bred.append(_composed(problem, ladders[0], surrogate, each // 3, rng))
        offspring = self._usable(Offspring.join(bred))

        X, forecast = offspring.X, surrogate.forecast(offspring)
        changed, share = question.space.changed(X), (1 - _FOR_FEW_CHANGES) / len(ladders)
        own_costs = question.deadline.paced(question.own_objectives, X)
        costs = [distances(question, X, changed), *own_costs.T]
        quotas = [(Ladder(problem, N_CHANGED), changed.sum(axis=1, dtype=float), _FOR_FEW_CHANGES)]
        quotas += [(ladder, cost, share) for ladder, cost in zip(ladders, costs, strict=True)]
        taken = np.zeros(len(X), bool)
        for ladder, cost, quota in quotas:
            savings = _savings(ladder, surrogate, forecast, cost, rng)
            promise, best_level = savings.sum(axis=1) * ~taken, savings.argmax(axis=1)
            taken[most_promising(promise, best_level, math.ceil(quota * size))] = True
        return X[np.argsort(~taken, kind="stable")[:size]]  # any others fill what is left


def _levels(ladder: Ladder, surrogate: Surrogate, size: int, rng: Generator) -> tuple[Floats, Ints]:
    """Rising scores along the ladder and above it, with the entry of a step near each."""
    places = (np.arange(size) + rng.random(size)) / max(1, size) / (1 - _BEYOND)
    own, scores = surrogate.score[0], surrogate.score[ladder.steps]
    levels = np.interp(places, np.append(0, ladder.places), np.append(own, scores))
    levels += (places > 1) * (scores[-1] - own) * log_uniform(rng, *_LEAPS, size)
    return levels, ladder.at(places)


def _savings(
    ladder: Ladder, surrogate: Surrogate, forecast: Forecast, costs: Floats, rng: Generator
) -> Floats:
    """For each row and level: the chance of reaching it, times what that would save."""
    levels, _ = _levels(ladder, surrogate, _LEVELS, rng)
    steps = np.searchsorted(surrogate.score[ladder.steps], levels)
    so_far = np.append(ladder.costs, ladder.costs[-1] + BEYOND_THE_BEST)
    saved = so_far[steps] - ladder.scaled(costs)[:, None]
    scores = forecast.score[:, None] - levels + surrogate.low
    chances = surrogate.chance(Forecast(scores, forecast.novelty[:, None]))
    return np.asarray(chances * saved.clip(min=0))


def _varied(
    problem: CounterfactualProblem,
    ladder: Ladder,
    moves: dict[variation.Move, float],
    size: int,
    rng: Generator,
) -> Offspring:
    """Steps after one or two of the `moves`. Each has a step nearby as its mate."""
    evaluations, places = problem.evaluations, rng.random(size) / (1 - _BEYOND)
    parents, mates = ladder.at(places), ladder.at(rng.normal(places, _NEARBY))
    X, others = evaluations.X[parents], evaluations.X[mates]
    variation.vary(
        variation.Parents(X, others, others, np.ones(size, bool)), moves, problem.question, rng
    )
    return Offspring.of(evaluations, X, parents)


def _aimed(ladder: Ladder, surrogate: Surrogate, size: int, rng: Generator) -> tuple[Ints, Floats]:
    """Parents and residuals. Proposals aim at `surrogate.low`, so a residual holds its level."""
    levels, parents = _levels(ladder, surrogate, size, rng)
    return parents, surrogate.residuals(parents) + surrogate.low - levels


def _economised(
    problem: CounterfactualProblem, ladder: Ladder, surrogate: Surrogate, size: int, rng: Generator
) -> Offspring:
    """The surrogate's cheapest row for each level."""
    parents, residuals = _aimed(ladder, surrogate, size, rng)
    X = proposals.economise(surrogate, _prices(problem, ladder, surrogate), residuals, rng)
    proposals.settle(surrogate, X[::2], residuals[::2], rng)
    return Offspring.of(problem.evaluations, X, parents)


def _composed(
    problem: CounterfactualProblem, ladder: Ladder, surrogate: Surrogate, size: int, rng: Generator
) -> Offspring:
    """For each level, a part of a step near it, completed by a knapsack."""
    evaluations, question = problem.evaluations, problem.question
    parents, residuals = _aimed(ladder, surrogate, size, rng)
    kept = rng.random((size, problem.n_var)) < rng.uniform(*_KEPT, (size, 1))
    X = np.where(kept, evaluations.X[parents], question.space.origin)
    for half in (slice(size // 2), slice(size // 2, size)):  # so the cheap one buys small changes
        radius = evaluations.distance[parents[half]].max(initial=0) / question.unit or 1.0
        tolls = radius * log_uniform(rng, *_TOLLS, len(X[half]))
        proposals.compose(surrogate, X[half], residuals[half], radius, tolls, rng)
    proposals.settle(surrogate, X[::2], residuals[::2], rng)
    return Offspring.of(evaluations, X, parents)


def _prices(problem: CounterfactualProblem, ladder: Ladder, surrogate: Surrogate) -> Floats:
    """What each of the surrogate's knots adds to the ladder's cost."""
    if ladder.column == DISTANCE:
        return surrogate.costs()
    evaluations, curves, start = problem.evaluations, surrogate.curves, ladder.steps[0]
    knots = sampling.one_cell_each(evaluations.X[start], curves.features, curves.values)
    column = ladder.column - problem.n_obj
    return sources.knot_prices(problem.question, knots, column, evaluations.F[start, column])


class Scheme(NamedTuple):
    """All in which the search for an open target differs from that for a boundary."""

    budget: type[Budget]
    mating: type[ScreenedMating]
    progress: Callable[[Evaluations, Sequence[Ints]], Floats]  # of each generation's front
    seeks_needed: bool


def scheme_for(target: Target) -> Scheme:
    if is_open(target):  # any one change that helps reaches it, so none is told apart as needed
        return Scheme(LadderBudget, LadderMating, areas, seeks_needed=False)
    return Scheme(Budget, ScreenedMating, hypervolumes, seeks_needed=True)
