from types import SimpleNamespace

import numpy as np
import pytest

import evocf
from evocf.nsga2.algorithm import ArrayEvaluator
from evocf.nsga2.survival import PenalisedSurvival
from evocf.problem.problem import population_of
from tests.problem.support import problem_of, rng, summing, total, wholes


def survivors(survival, problem, rows, size):
    pop = ArrayEvaluator().eval(problem, population_of(np.array(rows, float)))
    return survival.do(problem, pop, n_survive=size, random_state=rng())


def test_the_penalty_is_added_to_every_objective_in_units_of_the_rows_own_gap():
    target, rows = evocf.Target.value(20, tolerance=2), [[8, 0], [10, 9]]
    problem = problem_of(total, {"a": 0, "b": 0}, target, features=wholes("ab"), rows=rows)
    missed, valid = PenalisedSurvival(4, 1).penalised(problem, problem.evaluations.F[1:])
    assert missed == pytest.approx(np.array([12 / 20, 8, 1, 0]) + 4 * (10 / 20) ** 2)
    assert valid == pytest.approx([1 / 20, 19, 2, 0])


def test_each_objective_is_put_on_the_scale_of_one_change():
    problem = summing([[20, 0, 0]], objectives={"price": lambda rows, row: 1000 * rows["a"]})
    scaled = PenalisedSurvival(4, 1).penalised(problem, np.array([[0, 20, 1, 0.1, 20_000]]))
    assert scaled[0] == pytest.approx([0, 20, 1, 0.3, 2])


def test_a_first_generation_is_cut_to_the_size_of_the_population():
    problem = summing()
    pop = ArrayEvaluator().eval(problem, population_of(np.arange(30.0).reshape(10, 3)))
    algorithm = SimpleNamespace(pop_size=4)
    assert len(PenalisedSurvival(1, 4).do(problem, pop, n_survive=10, algorithm=algorithm)) == 4


@pytest.mark.parametrize(("penalty", "kept"), [(1, {10, 9}), (1e4, {10, 12})])
def test_a_near_miss_survives_only_a_low_penalty_and_keeps_its_own_objectives(penalty, kept):
    rows = [[10, 0, 0], [9, 0, 0], [12, 0, 0]]
    X, F = survivors(PenalisedSurvival(penalty, 4), summing(), rows, 2).get("X", "F")
    assert set(X[:, 0]) == kept
    assert F[:, 1].tolist() == X[:, 0].tolist()


def test_survivors_come_by_rank_and_then_from_the_least_crowded():
    rows = [[a, 0, 0] for a in (30, 2, 3, 1, 10, 7)]
    X, rank = survivors(PenalisedSurvival(0, 1), summing(), rows, 6).get("X", "rank")
    assert rank.tolist() == [1 - (a == 10) for a in X[:5, 0]] + [2]  # 0 is kept for valid rows
    assert X[2:, 0].tolist() == [7, 3, 2, 30]


def test_the_penalty_rises_only_after_too_few_were_valid():
    survival, problem, seen = PenalisedSurvival(1, 4), summing(), []
    for valid in (1, 6, 7, 10, 2, 10):
        survivors(survival, problem, [[10 + k if k < valid else k, 0, 0] for k in range(10)], 10)
        seen.append(survival.penalty)
    assert seen == [1, 4, 16, 16, 16, 64]


def test_the_penalty_rises_faster_until_some_row_is_valid():
    survival, problem = PenalisedSurvival(1, 4), summing()
    for _ in range(2):
        survivors(survival, problem, [[9, 0, 0]], 1)
    assert survival.penalty == 16


@pytest.mark.parametrize(("limits", "sizes"), [({"max_changed": 2}, [1, 2]), ({}, [2, 2])])
def test_under_a_cap_the_best_row_with_changes_to_spare_survives_until_one_is_valid(limits, sizes):
    rows = [[60, 60, 0], [60, 59, 0], [59, 59, 0], [0, 0, 90]]
    X = survivors(PenalisedSurvival(1e6), summing(low=500, **limits), rows, 2).get("X")
    assert sorted((X > 0).sum(axis=1)) == sizes
