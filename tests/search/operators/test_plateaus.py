import numpy as np
import pytest

import evocf
from evocf.search.operators.plateaus import bisect, is_flat, scout, thin, undercut
from tests.behaviour.support import found, table
from tests.search.support import at_least, problem_of, rng, summing, total, wholes


@pytest.mark.parametrize(("model", "flat"), [(total, False), (lambda rows: total(rows) > 90, True)])
def test_a_model_is_flat_if_most_rows_share_a_few_outputs(model, flat):
    assert is_flat(summing(rng().integers(0, 101, (100, 3)), model=model).evaluations) is flat


def test_scouts_take_none_of_the_known_strategies():
    problem = summing([[10, 0, 0, 0], [0, 5, 5, 0]], names="abcd")
    a, b, c, d = (scout(problem, rng(), 200) > 0).T
    assert not (a | b & c).any()
    assert (b & d).any()
    assert (c & d).any()


def test_undercutting_rows_split_the_distance_between_a_few_changes():
    X = undercut(summing(10 * np.eye(1, 20), names=range(20)), rng(), 200)
    X = X[X.any(axis=1)]
    assert set((X > 0).sum(axis=1)) >= {2, 3, 6}
    assert (X > 0).sum(axis=1).max() == 6
    assert 9 <= X.sum(axis=1).min() <= X.sum(axis=1).max() <= 16


def test_thinning_finds_what_dense_rows_have_in_common():
    dense = 100 * (rng().random((10, 40)) < 0.5)
    dense[:, :2] = 100
    X = thin(summing(dense, names=range(40)), np.arange(1, 11), rng(), 200)
    assert [100, 100, *[0] * 38] in X.tolist()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("with_data", [True, False])
def test_three_separate_rules_among_many_features_are_met_at_their_thresholds(with_data, seed):
    def rules(rows):
        far, near = rows["a"] >= 80, (rows["b"] >= 25) & (rows["c"] <= 12)
        return far | near | (rows[["d", "e", "f"]] >= 45).all(axis=1)

    names = "abcdefghijklmnopqrst"
    data = table(**dict.fromkeys(names, (0, 100))) if with_data else None
    asked = {"features": wholes(names), "method": evocf.Evolution(), "seed": seed}
    changes = found(rules, data, dict.fromkeys(names, 20), **asked).best(3).changes
    thresholds = {"a": 80, "b": 25, "c": 12, "d": 45, "e": 45, "f": 45}
    assert dict(zip(changes["feature"], changes["new"], strict=True)) == thresholds


def test_each_number_is_tried_between_what_failed_and_what_sufficed():
    def rule(rows):
        return (rows["a"] >= 470) & (rows["b"] >= 50)

    rows, row = [[600, 800], [360, 800], [900, 120]], {"a": 0, "b": 0}
    problem = problem_of(rule, row, at_least(1), features=wholes("ab", 1000), rows=rows)
    X, parents = bisect(problem, np.array([1]), 100, rng())
    a_alone, b_alone = X[(X[:, 1] == 800) & (X[:, 0] > 0), 0], X[X[:, 0] == 600, 1]
    assert set(a_alone // 40) == {9, 10, 11, 12, 13, 14}
    assert set(b_alone[b_alone < 120] // 20) == {0, 1, 2, 3, 4, 5}
    assert set(parents) == {1}
