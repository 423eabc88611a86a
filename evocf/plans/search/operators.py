"""NSGA-II's sampling and mating for plans, and the new actions that they add to the pool."""

from typing import Any

import moocore
import numpy as np
from numpy.random import Generator
from pymoo.core.infill import InfillCriterion
from pymoo.core.population import Population
from pymoo.core.sampling import Sampling

from evocf.arrays import Floats, Ints
from evocf.models.calls import run
from evocf.nsga2 import variation
from evocf.nsga2.sampling import sweep
from evocf.plans.search.problem import NO_DISTANCE, PlanProblem, completions, tidy
from evocf.problem.axis import Axis
from evocf.problem.problem import CounterfactualProblem, population_of, variables_of
from evocf.search.evolution import Evolution
from evocf.search.solve import solve

_FIRST_ROWS = 3  # each generation adds the search of one more
_BRED_PER_KEPT = 4
_MOST_BASES = 60  # each is tried with every action of the pool

MOVES: dict[variation.Move, float] = {
    variation.cross: 2,
    variation.blend: 1,
    variation.reset: 1,
    variation.rescale: 2,
    variation.rescale_all: 1,
    variation.trade: 2,
    variation.nudge: 1,
    variation.resample: 1,
}
_SHIFTS = 6  # per number and direction; breeding finds the sizes between
_MOST_SWEPT = 2000  # reached from about 150 features
# A row's answers are rounded and then bred on, so a quarter of `explain`'s budget will do.
_OWN_SEARCH = Evolution(max_evaluations=1500, generations=4)
_OWN_STRATEGIES = 8
_SURPLUS = 3  # bred for each that is wanted, since many round to a known action
_PROBED_ROWS = 40  # a tenth of the largest sample
_LEAN = 1.5  # towards the dear rows, which decide the wide plans
_PRICES = 8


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


def swept(problem: PlanProblem, rng: Generator) -> Floats:
    """Actions on one feature: each level, and shifts from the smallest to the largest."""
    space = problem.group.space
    values = list(map(_sweep_values, space.axes))
    return sweep(space, space.origin, values, rng, _MOST_SWEPT)


def _sweep_values(axis: Axis) -> Floats:
    if axis.choices is not None:
        return axis.choices
    ends = [end for end in (axis.low, axis.high) if end]
    return np.ravel([np.geomspace(np.sign(end) * axis.step, end, _SHIFTS) for end in ends])


def own_actions(problem: PlanProblem, row: int, rng: Generator) -> Floats:
    """The minimal strategies of one of the problem's rows. They give a start on a plateau too."""
    group, position = problem.group, int(problem.rows[row])
    if (question := group.question(position)) is None:
        return problem.actions[:0]
    own = CounterfactualProblem(question)
    try:
        run(own.start())
    except Exception:  # only a row that breaks a constraint gets here without a prediction
        return problem.actions[:0]
    outcome = run(solve(own, _OWN_SEARCH, int(rng.integers(2**32)), seeks_blockers=False))
    group.disagreement = group.disagreement or question.repeats.disagreement
    entries = own.archive.minimal[:_OWN_STRATEGIES]
    X = own.evaluations.X[entries]
    # Each row has followers of its own, so an action leaves them out.
    for entry, followers in zip(outcome.entries, outcome.followers, strict=True):
        X[np.ix_(entries == entry, followers)] = question.space.origin[followers]
    return group.actions_towards(position, X)


def needy_row(problem: PlanProblem, rng: Generator) -> int:
    """One that no action covers or else, more often than not, one that pays much."""
    cheapest = problem.costs.min(axis=0)
    if len(missed := np.flatnonzero(np.isinf(cheapest))):
        return int(rng.choice(missed))
    dearest_first = np.argsort(-cheapest, kind="stable")
    return int(rng.choice(dearest_first[: 1 + int(len(cheapest) * rng.random() ** 2)]))


def bred(problem: PlanProblem, plans: Ints, size: int, rng: Generator) -> Floats:
    """At most `size` new actions, by the usual moves on those of `plans`."""
    group, entries = problem.group, np.unique(plans[plans > 0])
    if not len(entries):
        return problem.actions[:0]
    X, mates = problem.actions[rng.choice(entries, (2, _SURPLUS * size))]
    # An action is valid for some rows and not for others, so it is as often shrunk as extended.
    parents = variation.Parents(X, mates, mates, valid=rng.random(len(X)) < 0.5)
    X = variation.vary(parents, MOVES, group, rng)
    return problem.unseen(group.space.repair(X, rng.random(X.shape)))[:size]


def screened(
    problem: PlanProblem, actions: Floats, bases: Ints, size: int, rng: Generator
) -> Floats:
    """The `size` new actions that come nearest to being the best addition to one of `bases`.

    As in facility location, a missed row has a price. Several prices span the front.
    """
    actions = problem.unseen(actions)
    if len(actions) <= size or len(problem.rows) <= 2 * _PROBED_ROWS:
        return actions
    rows = _probed_rows(problem, rng)
    new = run(problem.group.costs(actions, problem.rows[rows]))
    costs = np.vstack([new, problem.costs[:, rows]])
    if not len(paid := costs[np.isfinite(costs)]):
        return actions[:size]
    covered, totals = completions(problem.cheapest(bases)[:, rows], costs)
    regret = np.full(len(actions), np.inf)
    for price in np.geomspace(1.5 * paid.min(), 5 * paid.max(), _PRICES):
        spent = totals + price * (len(rows) - covered)
        least, alone = spent.min(axis=1), spent[:, len(actions)]  # the pool's first does nothing
        gains = alone - least > 1e-6 * alone
        lost = (spent[gains, : len(actions)].T - least[gains]) / (alone - least)[gains]
        regret = np.minimum(regret, lost.min(axis=1, initial=np.inf))
    return actions[np.argsort(regret, kind="stable")[:size]]


def _probed_rows(problem: PlanProblem, rng: Generator) -> Ints:
    """Drawn from strata of what the rows pay at least."""
    dearest_first = np.argsort(-problem.costs.min(axis=0), kind="stable")
    shares = ((np.arange(_PROBED_ROWS) + rng.random(_PROBED_ROWS)) / _PROBED_ROWS) ** _LEAN
    return np.asarray(dearest_first[np.unique((shares * len(dearest_first)).astype(int))])
