import numpy as np

from evocf.nsga2.plateaus import Paring, bisect
from tests.problem.support import add, at_least, problem_of, rng, summing, wholes


def test_each_number_is_tried_between_what_failed_and_what_sufficed():
    def rule(rows):
        return (rows["a"] >= 470) & (rows["b"] >= 50)

    rows, row = [[600, 800], [360, 800], [900, 120]], {"a": 0, "b": 0}
    problem = problem_of(rule, row, at_least(1), features=wholes("ab", 1000), rows=rows)
    X = bisect(problem, np.array([1]), 100, rng())
    a_alone, b_alone = X[(X[:, 1] == 800) & (X[:, 0] > 0), 0], X[X[:, 0] == 600, 1]
    assert set(a_alone // 40) == {9, 10, 11, 12, 13, 14}
    assert set(b_alone[b_alone < 120] // 20) == {0, 1, 2, 3, 4, 5}


def test_a_strategy_that_may_yet_become_the_nearest_is_bisected_first():
    problem = summing([[90, 0, 0], [60, 0, 0], [0, 95, 0], [0, 0, 50]], low=1, model=any_far)
    X = bisect(problem, np.array([1, 3]), 5, rng())
    assert X[:, 1].all()


def any_far(rows):
    return (rows >= [70, 20, 50]).any(axis=1)


def pair(rows):
    return (rows[3] > 40) & (rows[11] > 40)


def test_a_dense_row_is_pared_to_the_changes_that_it_needs_in_two_generations():
    problem = summing([[50] * 20], names=range(20), low=1, model=pair)
    paring = Paring(problem)
    add(problem, paring.rows(100))
    (core,) = paring.rows(100)
    assert np.flatnonzero(core).tolist() == [3, 11]


def test_a_row_that_holds_a_known_strategy_is_not_pared():
    known = 50 * np.isin(range(20), [3, 11])
    assert not len(Paring(summing([[45] * 20, known], names=range(20), low=1, model=pair)).rows(99))
