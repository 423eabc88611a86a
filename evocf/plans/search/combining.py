"""Puts plans together from the pool. It asks no model: every cost is known."""

import moocore
import numpy as np
from numpy.random import Generator

from evocf.arrays import Floats, Ints
from evocf.plans.search.problem import NO_DISTANCE, PlanProblem, tidy

_MOST_BASES = 60  # each is tried with every action of the pool


def bases_of(plans: Ints, rng: Generator) -> Ints:
    """Plans with room for an action: the empty one, and some of `plans` less one of theirs."""
    size = plans.shape[1]
    bases = tidy((plans[:, None, :] * (1 - np.eye(size, dtype=np.intp))).reshape(-1, size))
    return tidy(np.vstack([0 * bases[:1], rng.permutation(bases)[:_MOST_BASES]]))


def first_plans(problem: PlanProblem, rng: Generator) -> Ints:
    """Built greedily, one action at a time."""
    plans = np.zeros((1, problem.n_var), np.intp)
    for _ in range(problem.n_var):
        plans = completed(problem, rng.permutation(plans)[:_MOST_BASES])
    return plans


def completed(problem: PlanProblem, bases: Ints) -> Ints:
    """The non-dominated plans among `bases`, each with any one action of the pool added."""
    covered, totals = completions(problem.cheapest(bases), problem.costs)
    plans = [bases]
    for base, count, total in zip(bases, covered, totals, strict=True):
        F = np.column_stack([-count, np.where(count, total / count.clip(min=1), NO_DISTANCE)])
        entries = np.flatnonzero(moocore.is_nondominated(F))
        plans.append(np.column_stack([entries, np.tile(base[1:], (len(entries), 1))]))
    return problem.non_dominated(np.vstack(plans))


def completions(bases: Floats, costs: Floats) -> tuple[Floats, Floats]:
    """The rows covered and their total distance, when each of `costs` joins each of `bases`.

    Both hold a distance per row. Single precision is ample to propose plans, and twice as quick.
    """
    missed, covers = np.isinf(bases).astype(np.float32), np.isfinite(costs)
    covered = (1 - missed).sum(axis=1, keepdims=True) + missed @ covers.T.astype(np.float32)
    offered, paid = costs.astype(np.float32), np.where(missed, 0, bases).astype(np.float32)
    totals = missed @ np.where(covers, offered, 0).T
    for total, base in zip(totals, paid, strict=True):
        total += np.minimum(offered, base).sum(axis=1)
    return covered.astype(float), totals.astype(float)
