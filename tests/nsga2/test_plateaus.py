import numpy as np
import pytest

import evocf
from evocf.nsga2.plateaus import scout, undercut
from evocf.problem.evaluations import is_flat
from tests.behaviour.support import found, table
from tests.problem.support import rng, summing, total, wholes


@pytest.mark.parametrize(("model", "flat"), [(total, False), (lambda rows: total(rows) > 90, True)])
def test_a_model_is_flat_if_most_rows_share_a_few_outputs(model, flat):
    assert is_flat(summing(rng().integers(0, 101, (100, 3)), model=model).evaluations) is flat


def test_scouts_take_none_of_the_known_strategies():
    problem = summing([[10, 0, 0, 0], [0, 5, 5, 0]], names="abcd")
    a, b, c, d = (scout(problem, rng(), 200) > 0).T
    assert not (a | b & c).any()
    assert (b & d).any()
    assert (c & d).any()


def test_undercutting_rows_hold_many_changes_that_are_each_below_the_nearest_distance():
    X = undercut(summing(10 * np.eye(1, 20), names=range(20)), rng(), 200)
    assert 9 < X.max() <= 10
    assert np.median((X > 0).sum(axis=1)) > 5


def test_a_near_pair_of_narrow_bands_is_found_among_many_features():
    def tree(rows):
        return (rows[0] >= 530) | rows[7].between(503, 512) & rows[21].between(485, 495)

    asked = {"features": wholes(range(40), 1000), "method": evocf.Evolution()}
    result = found(tree, None, dict.fromkeys(range(40), 500), **asked)
    assert result.objectives["distance"].min() == 8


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
