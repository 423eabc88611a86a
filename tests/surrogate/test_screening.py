import numpy as np
import pytest

from evocf.surrogate.forecast import Offspring
from evocf.surrogate.screening import Elites, most_promising, screen
from tests.problem.support import rng, summing


def screened(X, chance, size, **more):
    problem = summing([[30, 0, 0]], **more)
    offspring = Offspring.of(problem.evaluations, np.array(X, float))
    return set(screen(problem, Elites(problem), offspring, np.array(chance), size, rng()))


def test_rows_that_could_add_nothing_come_last():
    useless = [[a, b, 0] for a in range(31, 41) for b in range(5)]
    nearer, new_strategy = [20, 0, 0], [0, 0, 35]
    assert {50, 51} <= screened([*useless, nearer, new_strategy], [1] * 52, 5)


@pytest.mark.parametrize("likely", [3, 17, 31])
def test_of_many_equal_rows_the_likely_ones_are_predicted(likely):
    X, chance = [[20, 0, 0]] * 40, np.full(40, 0.001)
    chance[likely : likely + 5] = 0.9
    assert set(range(likely, likely + 5)) <= screened(X, chance, 6)


def test_a_far_row_is_predicted_if_it_is_best_in_one_of_the_users_objectives():
    X = [*([a, 0, 0] for a in range(10, 30)), [90, 90, 90]]
    assert 20 not in screened(X, [1] * 21, 8)
    assert 20 in screened(X, [1] * 21, 8, objectives={"less c": lambda rows, row: -rows["c"]})


def test_of_rows_as_good_in_the_users_objective_the_likely_ones_are_predicted():
    X, chance = [[90, 0, 0]] * 40 + [[20, 0, 0]] * 40, np.r_[np.full(20, 0.001), np.ones(60)]
    chosen = screened(X, chance, 20, objectives={"loss": lambda rows, row: -rows["a"]})
    assert len(chosen & set(range(20))) <= 1  # the last row goes at random


def test_a_niches_later_rows_yield_to_another_niche():
    promise, niches = np.array([1, 0.9, 0.6, 0]), np.array([7, 7, 8, 9])
    assert most_promising(promise, niches, 9).tolist() == [0, 2, 1]
