import numpy as np
import pandas as pd

from evocf.nsga2.sampling import SweepSampling, data_rows, random_rows, sweep, sweep_values
from tests.problem.support import at_least, problem_of, rng, summing, total

DATA = pd.DataFrame({"debt": [*range(99), 10_000], "home": ["own", "rent", "other", "own"] * 25})


def skewed():
    return problem_of(lambda rows: rows["debt"], DATA.iloc[[1]], at_least(50), data=DATA)


def test_swept_values_cover_the_levels_the_quantiles_and_the_empty_range():
    debts, homes = sweep_values(skewed(), 200)
    assert homes.tolist() == [0, 1, 2]
    assert (debts[0], debts[-1]) == (0, 10_000)
    assert (debts < 100).sum() > 15
    assert ((debts > 100) & (debts < 10_000)).sum() > 5


def test_a_short_sweep_still_tries_both_ends_of_each_feature():
    space = summing().question.space
    X = sweep(space, space.origin, [np.arange(1.0, 30)] * 3, rng(), 6)
    assert X.tolist() == [*np.eye(3).tolist(), *(29 * np.eye(3)).tolist()]


def test_random_rows_run_from_sparse_to_dense_within_the_constraints():
    space = summing(names="abcde", immutable=["a"], max_changed=3).question.space
    X = random_rows(space, rng(), 500)
    assert set(space.changed(X).sum(axis=1)) == {0, 1, 2, 3}
    assert (X.round().clip(0, 100) == X).all()
    assert not X[:, 0].any()


def test_data_rows_hold_the_datas_values_and_favour_near_rows():
    data = pd.DataFrame({"a": range(0, 1000, 10)})
    values = data_rows(problem_of(total, {"a": 0}, at_least(50), data=data), rng(), 500)[:, 0]
    assert set(values) <= set(data["a"])
    assert np.median(values[values > 0]) < 400


def test_the_first_generation_starts_with_the_best_rows_already_known():
    problem = summing([[3, 3, 3], [7, 7, 7]])
    X = SweepSampling(300, 50).do(problem, 1, random_state=rng()).get("X")
    assert X[0].tolist() == [7, 7, 7]
    assert [3, 3, 3] not in X.tolist()
    assert {(100, 0, 0), (0, 100, 0), (0, 0, 100)} <= set(map(tuple, X))
