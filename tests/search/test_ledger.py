import numpy as np

from tests.behaviour.support import Spy
from tests.search.support import add, summing, total


def test_no_row_is_predicted_twice():
    model = Spy(total)
    ledger = summing([[1, 0, 0], [0, 0, 0], [2, 0, 0], [1, 0, 0]], model=model)
    assert add(ledger, [[2, 0, 0], [3, 0, 0]]).tolist() == [3]
    assert add(ledger, [[3, 0, 0]]).tolist() == []
    assert [frame["a"].tolist() for frame in model.frames] == [[0], [1, 2], [3]]


def test_the_budget_counts_the_row_and_cuts_a_batch():
    ledger = summing([[a, 0, 0] for a in range(1, 9)], budget=4)
    assert ledger.X[:, 0].tolist() == [0, 1, 2, 3]
    assert ledger.remaining == 0


def test_a_row_that_breaks_a_rule_is_not_entered():
    ledger = summing([[5, 0, 0], [5, 5, 0]], rules=[lambda rows, row: rows["a"] <= rows["b"]])
    assert ledger.find(np.array([[5.0, 0, 0], [5, 5, 0]])).tolist() == [-1, 1]


def test_rows_that_change_the_same_features_share_a_route():
    ledger = summing([[1, 0, 0], [1, 1, 0], [20, 0, 0]])
    assert ledger.route.tolist() == [0, 1, 2, 1]
    assert ledger.valid.tolist() == [False, False, False, True]
