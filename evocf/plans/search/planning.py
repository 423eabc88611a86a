"""One whole search for plans: NSGA-II on a sample of the rows, then its front on all of them."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.optimize import minimize

from evocf.arrays import Bools, Floats, Ints
from evocf.models.calls import run
from evocf.nsga2.algorithm import POPULATION
from evocf.plans.search.group import GroupQuestion
from evocf.plans.search.operators import PlanMating, PlanSampling
from evocf.plans.search.problem import PlanProblem

MAX_ACTIONS = 10
MAX_ROWS = 500_000  # each keeps its distance under every action of the front
SAMPLE = 400  # tells a coverage to within 5 percentage points, at 95%
# Five times the work makes plans about 1% cheaper.
_GENERATIONS, _NEW_ACTIONS = 12, 50


@dataclass(frozen=True, eq=False)
class FoundPlans:
    """`plans` point into `actions`, whose `costs` cover every row of the group.

    `accepted` rows reach the target as they are, and `kept` ones keep the constraints.
    """

    accepted: Bools
    kept: Bools
    actions: Floats
    costs: Floats
    plans: list[tuple[int, ...]]
    sample: int


def find_plans(group: GroupQuestion, max_actions: int, seed: int) -> FoundPlans:
    rng = np.random.default_rng(seed)
    accepted, kept = run(group.as_they_are())
    rows = np.flatnonzero(~accepted)
    if not len(rows):
        actions, costs = np.empty((0, len(group.features))), np.empty((0, len(group)))
        return FoundPlans(accepted, kept, actions, costs, plans=[], sample=0)
    sample = np.sort(rng.permutation(rows)[:SAMPLE])
    problem = PlanProblem(group, sample, max_actions)
    plans = _evolved(problem, rng)
    if len(sample) < len(rows):
        problem, plans = _on_all(problem, plans, rows)
    entries = np.unique(plans[plans > 0])
    costs = np.full((len(entries), len(group)), np.inf)
    for own, entry in zip(costs, entries, strict=True):
        own[rows] = problem.costs[entry]
    members = [tuple(np.searchsorted(entries, plan[plan > 0]).tolist()) for plan in plans]
    return FoundPlans(accepted, kept, problem.actions[entries], costs, members, len(sample))


def _evolved(problem: PlanProblem, rng: Generator) -> Ints:
    algorithm = NSGA2(
        pop_size=POPULATION,
        n_offsprings=_NEW_ACTIONS,
        sampling=PlanSampling(),
        mating=PlanMating(),
        eliminate_duplicates=False,  # the mating gives distinct plans
    )
    minimize(problem, algorithm, ("n_gen", _GENERATIONS), seed=rng)
    return _thinned(problem, problem.front)


def _on_all(sampled: PlanProblem, plans: Ints, rows: Ints) -> tuple[PlanProblem, Ints]:
    problem = PlanProblem(sampled.group, rows, sampled.n_var)
    plans = problem.add(sampled.actions[plans.ravel()]).reshape(plans.shape)
    return problem, _thinned(problem, problem.non_dominated(plans))


def _thinned(problem: PlanProblem, front: Ints) -> Ints:
    """For each number of actions, the cheapest plan at each whole percent, and the widest.

    They come in the order of rising coverage.
    """
    missed, _, sizes = problem.objectives(front).T
    order = np.lexsort((sizes, -missed))
    order = order[missed[order] < 1]
    percents = np.floor(np.round(100 * (1 - missed[order]), 9))
    cheapest = np.unique(np.column_stack([sizes[order], percents]), axis=0, return_index=True)[1]
    widest = len(order) - 1 - np.unique(sizes[order][::-1], return_index=True)[1]
    return np.asarray(front[order[np.union1d(cheapest, widest)]])
