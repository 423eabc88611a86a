import numpy as np
import pytest

import evocf
from evocf.surrogate.local import LocalSurrogate
from tests.behaviour.support import found
from tests.problem.support import add, at_least, problem_of, rng, summing, wholes

KNOTS = np.array([20.0, 40, 100])


def swept(model):
    problem = summing([v * one for one in np.eye(3) for v in KNOTS], model=model, low=50)
    local = LocalSurrogate(problem, [KNOTS] * 3)
    local.refit()
    return problem, local


def probe(problem, local, centre, size=30):
    X = local.probes(np.array(centre, float), 100, size, rng())
    add(problem, X)
    local.refit()
    return X


def heights(local, feature, *values):
    return local.curves.at(np.full(len(values), feature), np.array(values, float)).tolist()


def test_probes_close_in_on_a_step_and_leave_the_rest_level():
    problem, local = swept(lambda rows: 5.0 * (rows["b"] > 33) + 2)
    for _ in range(5):
        probe(problem, local, [0, 0, 0], size=3)
    assert heights(local, 1, 20, 33, 34, 100) == pytest.approx([0, 0, 5, 5])


def test_a_change_that_helps_only_beside_another_shows_around_that_one():
    problem, local = swept(lambda rows: 7.0 * (rows["a"] > 10) * (rows["c"] > 30) + 2)
    assert not local.curves.heights.any()
    X = probe(problem, local, [20, 0, 0])
    assert ((X[1:] != X[0]).sum(axis=1) == 1).all()
    assert heights(local, 2, 20, 40, 100) == pytest.approx([0, 7, 7])


def test_a_correction_goes_to_the_known_step_and_carries_on_beyond_it():
    problem, local = swept(lambda rows: (3.0 + 6 * (rows["a"] > 10)) * (rows["b"] > 30) + 2)
    add(problem, [[20, 100, 0]])
    local.centre = np.array([20.0, 0, 0])
    local.refit()
    assert heights(local, 1, 0, 20, 40, 100) == pytest.approx([0, 0, 9, 9], abs=0.05)


def test_levels_and_missing_values_are_measured_without_an_order():
    def model(rows):
        return 2 + rows["a"].fillna(0) + 10 * (rows["kind"] == "z") * rows["a"].notna()

    features = wholes("a") | {"kind": evocf.Categorical(["x", "y", "z"])}
    problem = problem_of(model, {"a": np.nan, "kind": "y"}, at_least(500), features=features)
    local = LocalSurrogate(problem, [KNOTS, np.arange(3.0)])
    local.refit()
    probe(problem, local, [20, 1])
    assert heights(local, 1, 0, 1, 2) == [0, 0, 10]
    assert np.diff(heights(local, 0, 20, 40, 100)).tolist() == [20, 60]


@pytest.mark.parametrize("seed", range(3))
def test_the_search_follows_a_chain_of_changes_that_each_open_the_next(seed):
    def chain(rows):
        opened = np.cumprod(rows[[4, 17, 9]].to_numpy() >= 505, axis=1).sum(axis=1)
        return 10 * opened + 0.5 * (rows[0] - 500) + 1e-3 * np.sin(rows).sum(axis=1)

    asked = {"features": wholes(range(30), 1000), "method": evocf.Evolution(), "seed": seed}
    result = found(chain, None, dict.fromkeys(range(30), 500), at_least(29.9), **asked)
    assert result.objectives["distance"].min() <= 17
