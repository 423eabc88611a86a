"""Mating and termination for an open target, which asks for the best outcome at each cost.

Some offspring are bred for one step of that frontier, as if it were the target. The others are
bred for all of it.
"""

import math
from collections.abc import Sequence
from copy import copy
from typing import Any

import moocore
import numpy as np
from numpy.random import Generator
from pymoo.core.population import Population
from pymoo.core.repair import Repair

from evocf.arrays import Floats, Ints
from evocf.draws import log_uniform
from evocf.models.open_target import ImprovementJudge
from evocf.nsga2 import sampling, sources, variation
from evocf.nsga2.mating import ScreenedMating
from evocf.nsga2.termination import DEFAULT_EVALUATIONS, THOROUGH, Budget, Pace
from evocf.problem.archive import Archive
from evocf.problem.evaluations import Evaluations, is_flat
from evocf.problem.objectives import OBJECTIVES, distances
from evocf.problem.problem import CounterfactualProblem, population_of, variables_of
from evocf.surrogate import proposals
from evocf.surrogate.forecast import Forecast, Offspring, Surrogate
from evocf.surrogate.screening import most_promising

DISTANCE, N_CHANGED = OBJECTIVES.index("distance"), OBJECTIVES.index("n_changed")
_SLIGHT = 0.3  # of one ordinary change; smaller distances count about alike
# An outcome that no row reaches is taken to cost this much more, on a frontier's scale.
BEYOND_THE_BEST = 1
_PATIENCE = 1 / 6  # of the generations, and two at least: each has a boundary at one step only
_LEAST_SAVING = 0.004  # of the distance, on average over the outcomes

# Shares of a generation.
_FOR_ONE_STEP, _FOR_ONE_FLAT_STEP = 0.4, 0.7  # the surrogates know little of a plateau
_SHRUNK, _FAR = 0.1, 0.04  # these are not screened, since they go where the surrogates are blind
_TRIES = 3  # rows bred for each that is predicted
_LEVELS = 48  # outcomes at which a row is compared with the frontier
_BEYOND = 0.1  # of the levels lie above the best outcome so far
_LEAPS = (0.003, 0.5)  # how far above it, as a share of what it has gained
_FOR_FEW_CHANGES = 0.1  # of the screened rows; the distance and own objectives share the rest
_KEPT = (0.2, 1.3)  # the share of its parent that a knapsack keeps; a quarter keep all
_TOLLS = (0.001, 0.3)  # of the radius, on each change
_NEARBY = 0.08  # how far along the frontier a mate lies, as a standard deviation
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


class OutcomeFrontier:
    """The valid rows that no other beats in both the outcome and the objective `column`.

    Attributes
    ----------
    steps
        Their entries, from the cheapest to the best.
    costs
        Of each step, on the scale of `scaled`.
    places
        How far along each step lies, up to 1. The outcome and the cost count half each, so that
        neither a steep stretch nor a level one is passed over.
    """

    def __init__(self, problem: CounterfactualProblem, column: int = DISTANCE) -> None:
        evaluations, self.column, self._unit = problem.evaluations, column, problem.question.unit
        entries = evaluations.eligible()
        gaps, costs = evaluations.gap[entries], evaluations.F[entries, column]
        order = np.lexsort((evaluations.distance[entries], gaps, costs))
        best_so_far = np.minimum.accumulate(gaps[order])
        self.steps: Ints = entries[order][np.diff(best_so_far, prepend=np.inf) < 0]
        self._spread = float(costs.std()) or 1.0
        self.costs = self.scaled(evaluations.F[self.steps, column])
        gains = evaluations.gap[self.steps] / gaps.min()
        dearness = (self.costs - self.costs[0]) / (np.ptp(self.costs) or 1.0)
        self.places: Floats = (gains + dearness) / (gains + dearness)[-1]

    def scaled(self, costs: Floats) -> Floats:
        """A distance or a count matters by its ratios. An own objective may be negative."""
        if self.column == DISTANCE:
            return np.log1p(costs / (_SLIGHT * self._unit))
        return np.log1p(costs) if self.column == N_CHANGED else costs / self._spread

    def at(self, places: Floats) -> Ints:
        """The entry of the first step from each place on."""
        return self.steps[np.searchsorted(self.places[:-1], places)]


class StepProblem(CounterfactualProblem):
    """A view of an open problem that has a boundary, as the operators need. It predicts nothing."""

    def __init__(self, whole: CounterfactualProblem) -> None:
        self.__dict__.update(vars(whole))  # pymoo's sizes and bounds, the budget and the neighbours
        self._whole, self.question = whole, copy(whole.question)
        self.question.judge = copy(whole.question.judge)
        self.evaluations = Evaluations(self.question)

    def aim_at(self, entry: int, *, beyond: bool = False) -> None:
        """Catch up, with those rows valid that do as well as `entry` or, with `beyond`, better."""
        whole, own, judge = self._whole.evaluations, self.evaluations, self.question.judge
        assert isinstance(judge, ImprovementJudge)
        own.share_rows_of(whole)
        level = min(float(whole.gap[entry]), 0)
        level = np.nextafter(level, -np.inf) if beyond and entry else level
        own.F = np.column_stack([(whole.gap - level).clip(min=0), whole.F[:, 1:]])
        own.valid = whole.valid & (own.gap == 0)
        judge.aim_at(float(whole.signal[entry]), beyond=beyond)
        self._archive, self._archived = Archive(own), len(own)


class OpenTargetBudget(Budget):
    """Ends the search once the frontier has all but stopped moving."""

    def _pace(self, problem: CounterfactualProblem) -> Pace:
        return THOROUGH  # each generation has a step of its own to seek

    def _has_converged(self, problem: CounterfactualProblem) -> bool:
        patience = max(2, round(_PATIENCE * self._generations))
        evaluations, earlier = problem.evaluations, self._archives[:-patience]
        if not earlier or not len(evaluations.eligible(earlier[-1].front)):
            return False
        if is_flat(evaluations) or problem.question.objectives:
            return False  # a plateau gives no sign of what is left, and an own cost has no scale
        frontier, front = OutcomeFrontier(problem), earlier[-1].front
        gaps = evaluations.gap[frontier.steps]
        costs = frontier.scaled(evaluations.distance[front])
        reaching = evaluations.gap[front] <= gaps[:, None]
        before = np.where(reaching, costs, frontier.costs[-1] + BEYOND_THE_BEST).min(axis=1)
        saving = (before - frontier.costs) @ (np.diff(gaps, prepend=0) / gaps[-1])
        return bool(saving < _LEAST_SAVING * min(1, DEFAULT_EVALUATIONS / self.evaluations))

    def _kept(self, problem: CounterfactualProblem) -> float:
        """Only asking why not takes rows after the search."""
        return 0.0 if len(problem.archive.front) else super()._kept(problem)


def outcome_hypervolumes(evaluations: Evaluations, fronts: Sequence[Ints]) -> Floats:
    """The hypervolume of each front in outcome and distance, over the largest one's."""
    points = [evaluations.F[front][:, [0, DISTANCE]] for front in fronts]
    if not any(map(len, points)):
        return np.zeros(len(fronts))
    corner = [0, 1.1 * np.vstack(points)[:, 1].max() or 1]
    volumes = np.array([moocore.hypervolume(F, ref=corner) if len(F) else 0 for F in points])
    return np.asarray(volumes / (volumes.max() or 1))


class OpenTargetMating(ScreenedMating):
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
        if not len(evaluations.eligible()):
            step.aim_at(0, beyond=True)
            return super().do(step, pop, n_offsprings, rng, **kwargs)

        frontier, self._generation = OutcomeFrontier(problem), self._generation + 1
        step.aim_at(int(frontier.at(np.array(self._generation * _GOLDEN % 1))))
        share = _FOR_ONE_FLAT_STEP if is_flat(evaluations) else _FOR_ONE_STEP
        for_step = super().do(step, pop, max(1, int(share * n_offsprings)), rng, **kwargs)
        X = problem.unrepaired(variables_of(for_step).reshape(-1, problem.n_var))

        blind = [
            _varied(problem, frontier, _SHRINKING, int(_SHRUNK * n_offsprings), rng),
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
        """The `size` rows that `surrogate` expects to do most for the frontiers."""
        question, columns = problem.question, [DISTANCE, *range(len(OBJECTIVES), problem.n_obj)]
        frontiers = [OutcomeFrontier(problem, column) for column in columns]
        bred, each = [], _TRIES * size // len(frontiers) + 1
        for frontier in frontiers:
            bred.append(_varied(problem, frontier, _MOVES, each // 2, rng))
            bred.append(_cheapest(problem, frontier, surrogate, each // 6, rng))
        bred.append(_knapsacks(problem, frontiers[0], surrogate, each // 3, rng))
        offspring = self._usable(Offspring.join(bred))

        X, forecast = offspring.X, surrogate.forecast(offspring)
        changed, share = question.space.changed(X), (1 - _FOR_FEW_CHANGES) / len(frontiers)
        own_costs = question.deadline.paced(question.own_objectives, X)
        costs = [distances(question, X, changed), *own_costs.T]
        quotas = [
            (
                OutcomeFrontier(problem, N_CHANGED),
                changed.sum(axis=1, dtype=float),
                _FOR_FEW_CHANGES,
            )
        ]
        quotas += [(frontier, cost, share) for frontier, cost in zip(frontiers, costs, strict=True)]
        taken = np.zeros(len(X), bool)
        for frontier, cost, quota in quotas:
            savings = _savings(frontier, surrogate, forecast, cost, rng)
            promise, best_level = savings.sum(axis=1) * ~taken, savings.argmax(axis=1)
            taken[most_promising(promise, best_level, math.ceil(quota * size))] = True
        return X[np.argsort(~taken, kind="stable")[:size]]  # any others fill what is left


def _levels(
    frontier: OutcomeFrontier, surrogate: Surrogate, size: int, rng: Generator
) -> tuple[Floats, Ints]:
    """Rising scores along the frontier and above it, with the entry of a step near each."""
    places = (np.arange(size) + rng.random(size)) / max(1, size) / (1 - _BEYOND)
    own, scores = surrogate.score[0], surrogate.score[frontier.steps]
    levels = np.interp(places, np.append(0, frontier.places), np.append(own, scores))
    levels += (places > 1) * (scores[-1] - own) * log_uniform(rng, *_LEAPS, size)
    return levels, frontier.at(places)


def _savings(
    frontier: OutcomeFrontier,
    surrogate: Surrogate,
    forecast: Forecast,
    costs: Floats,
    rng: Generator,
) -> Floats:
    """For each row and level: the chance of reaching it, times what that would save."""
    levels, _ = _levels(frontier, surrogate, _LEVELS, rng)
    steps = np.searchsorted(surrogate.score[frontier.steps], levels)
    so_far = np.append(frontier.costs, frontier.costs[-1] + BEYOND_THE_BEST)
    saved = so_far[steps] - frontier.scaled(costs)[:, None]
    scores = forecast.score[:, None] - levels + surrogate.low
    chances = surrogate.chance(Forecast(scores, forecast.novelty[:, None]))
    return np.asarray(chances * saved.clip(min=0))


def _varied(
    problem: CounterfactualProblem,
    frontier: OutcomeFrontier,
    moves: dict[variation.Move, float],
    size: int,
    rng: Generator,
) -> Offspring:
    """Steps after one or two of the `moves`. Each has a step nearby as its mate."""
    evaluations, places = problem.evaluations, rng.random(size) / (1 - _BEYOND)
    parents, mates = frontier.at(places), frontier.at(rng.normal(places, _NEARBY))
    X, others = evaluations.X[parents], evaluations.X[mates]
    variation.vary(
        variation.Parents(X, others, others, np.ones(size, bool)), moves, problem.question, rng
    )
    return Offspring.of(evaluations, X, parents)


def _aimed(
    frontier: OutcomeFrontier, surrogate: Surrogate, size: int, rng: Generator
) -> tuple[Ints, Floats]:
    """Parents and residuals. Proposals aim at `surrogate.low`, so a residual holds its level."""
    levels, parents = _levels(frontier, surrogate, size, rng)
    return parents, surrogate.residuals(parents) + surrogate.low - levels


def _cheapest(
    problem: CounterfactualProblem,
    frontier: OutcomeFrontier,
    surrogate: Surrogate,
    size: int,
    rng: Generator,
) -> Offspring:
    """The surrogate's cheapest row for each level."""
    parents, residuals = _aimed(frontier, surrogate, size, rng)
    X = proposals.cheapest_rows(surrogate, _prices(problem, frontier, surrogate), residuals, rng)
    proposals.project_to_boundary(surrogate, X[::2], residuals[::2], rng)
    return Offspring.of(problem.evaluations, X, parents)


def _knapsacks(
    problem: CounterfactualProblem,
    frontier: OutcomeFrontier,
    surrogate: Surrogate,
    size: int,
    rng: Generator,
) -> Offspring:
    """For each level, a part of a step near it, completed by a knapsack."""
    evaluations, question = problem.evaluations, problem.question
    parents, residuals = _aimed(frontier, surrogate, size, rng)
    kept = rng.random((size, problem.n_var)) < rng.uniform(*_KEPT, (size, 1))
    X = np.where(kept, evaluations.X[parents], question.space.origin)
    for half in (slice(size // 2), slice(size // 2, size)):  # so the cheap one buys small changes
        radius = evaluations.distance[parents[half]].max(initial=0) / question.unit or 1.0
        tolls = radius * log_uniform(rng, *_TOLLS, len(X[half]))
        proposals.fill_knapsacks(surrogate, X[half], residuals[half], radius, tolls, rng)
    proposals.project_to_boundary(surrogate, X[::2], residuals[::2], rng)
    return Offspring.of(evaluations, X, parents)


def _prices(
    problem: CounterfactualProblem, frontier: OutcomeFrontier, surrogate: Surrogate
) -> Floats:
    """What each of the surrogate's knots adds to the frontier's cost."""
    if frontier.column == DISTANCE:
        return surrogate.costs()
    evaluations, curves, start = problem.evaluations, surrogate.curves, frontier.steps[0]
    knots = sampling.one_cell_each(evaluations.X[start], curves.features, curves.values)
    column = frontier.column - problem.n_obj
    return sources.knot_prices(problem.question, knots, column, evaluations.F[start, column])
