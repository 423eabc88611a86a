from copy import copy

import numpy as np

from tests.behaviour.support import Spy
from tests.problem.support import add, summing, total


def test_no_row_is_predicted_twice():
    model = Spy(total)
    problem = summing([[1, 0, 0], [0, 0, 0], [2, 0, 0], [1, 0, 0]], model=model)
    add(problem, [[2, 0, 0], [3, 0, 0]])
    add(problem, [[3, 0, 0]])
    assert [frame["a"].tolist() for frame in model.frames] == [[0], [1, 2], [3]]


def test_the_budget_counts_the_row_and_cuts_a_batch():
    problem = summing()
    problem.budget = 4
    add(problem, [[a, 0, 0] for a in range(1, 9)])
    assert problem.evaluations.X[:, 0].tolist() == [0, 1, 2, 3]
    assert problem.remaining == 0


def test_a_row_that_breaks_a_rule_is_not_entered():
    problem = summing([[5, 0, 0], [5, 5, 0]], rules=[lambda rows, row: rows["a"] <= rows["b"]])
    assert problem.evaluations.find(np.array([[5.0, 0, 0], [5, 5, 0]])).tolist() == [-1, 1]


def test_rows_that_change_the_same_features_share_a_strategy():
    problem = summing([[1, 0, 0], [1, 1, 0], [20, 0, 0]])
    assert problem.evaluations.strategy.tolist() == [0, 1, 2, 1]
    assert problem.evaluations.valid.tolist() == [False, False, False, True]


def test_a_copy_grows_without_touching_the_original():
    problem = summing([[1, 0, 0]])
    original, problem.evaluations = problem.evaluations, copy(problem.evaluations)
    add(problem, [[20, 0, 0]])
    assert problem.evaluations.gap.tolist() == [10, 9, 0]
    assert original.gap.tolist() == [10, 9]
