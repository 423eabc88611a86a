"""Where new actions come from: a sweep, one row's own search, and the actions of good plans."""

import numpy as np
from numpy.random import Generator

from evocf.arrays import Floats, Ints
from evocf.plans.search.problem import PlanProblem
from evocf.question.axis import Axis
from evocf.question.judging.calls import run
from evocf.search.evolution import Evolution
from evocf.search.operators import variation
from evocf.search.operators.sampling import sweep
from evocf.search.problem import CounterfactualProblem
from evocf.search.solving import solve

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
    run(solve(own, _OWN_SEARCH, int(rng.integers(2**32)), seeks_blockers=False))
    return group.actions_towards(position, own.evaluations.X[own.archive.minimal[:_OWN_STRATEGIES]])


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
