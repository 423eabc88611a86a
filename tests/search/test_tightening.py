import numpy as np

from evocf.search.tightening import tighten
from tests.search.support import rng, summing


def test_each_number_is_tried_between_what_failed_and_what_sufficed():
    def rule(rows):
        return (rows["a"] >= 47) & (rows["b"] >= 5)

    ledger = summing([[60, 80, 0], [40, 80, 0], [90, 10, 0]], model=rule, low=1)
    X, parents = tighten(ledger, np.array([1]), 4, rng())
    a_alone, b_alone = X[(X[:, 1] == 80) & (X[:, 0] > 0), 0], X[X[:, 0] == 60, 1]
    assert set(a_alone[a_alone < 60] // 5) == {8, 9, 10, 11}
    assert set(b_alone[b_alone < 10] // 2.5) == {0, 1, 2, 3}
    assert set(parents) == {1}
