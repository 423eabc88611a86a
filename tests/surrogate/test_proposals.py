"""The surrogate, and the rows that it suggests."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from evocf import Target
from evocf.nsga2.sampling import sweep, sweep_values
from evocf.surrogate.forecast import Curves, Offspring, Surrogate
from evocf.surrogate.proposals import Donors, cheapest_rows, fill_knapsacks, project_to_boundary
from tests.problem.support import add, at_least, problem_of, rng, summing, wholes


def score(rows):
    return 4 * rows["a"] + rows["b"] - rows["c"]


def learn(problem):
    space, values = problem.question.space, sweep_values(problem, 221)
    add(problem, sweep(space, space.origin, values, rng(), 1000))
    surrogate = Surrogate(problem, values)
    surrogate.refit()
    surrogate.error = 0.01
    return surrogate


def scored(low=130):
    return learn(summing(model=score, low=low))


def test_a_curve_is_followed_from_the_row_to_the_first_point_of_a_height():
    curves = Curves(summing(names="a").question.space, [np.array([10.0, 20, 30, 40])])
    curves.heights[:] = [0, 2, 1, 5, 3]
    points, knots = curves.reach(np.zeros(3, int), np.ones(3, bool), np.array([1.0, 4, 9]))
    assert points.tolist() == [5, 27.5, 30]
    assert knots.tolist() == [10, 30, 30]


def test_an_additive_model_is_forecast_from_single_changes():
    surrogate, own = scored(), np.zeros(2, int)
    forecast = surrogate.forecast(Offspring(np.array([[13.0, 57, 0], [50, 1, 99]]), own, own))
    assert forecast.score == pytest.approx([109, 102], abs=0.01)
    chance = surrogate.chance(forecast._replace(score=np.array([129.0, 131])))
    assert chance.round().tolist() == [0, 1]


def test_a_target_below_the_row_turns_the_score_round():
    row, target = dict.fromkeys("abc", 0), Target.between(-np.inf, -100)
    surrogate = learn(problem_of(lambda rows: -score(rows), row, target, features=wholes("abc")))
    assert surrogate.curves.at(np.array([0]), np.array([10.0])) == pytest.approx([40], abs=0.01)


def test_projection_brings_a_row_to_the_boundary_or_the_knot_past_it():
    surrogate, X = scored(), np.tile([90.0, 0, 0], (200, 1))
    project_to_boundary(surrogate, X, np.zeros(200), rng())
    assert set(surrogate.question.space.repair(X)[:, 0]) == {33, 40}


def knapsacks(surrogate, start, toll=1):
    X = np.tile(np.array(start, float), (100, 1))
    fill_knapsacks(surrogate, X, np.zeros(100), 200, np.full(100, toll), rng())
    return X


def test_knapsacks_reach_the_target_by_the_best_buys():
    X = knapsacks(scored(low=450), [0, 0, 0])
    assert np.median(X @ [4, 1, -1]) >= 450
    assert np.median(X[:, 0]) == 100
    assert not X[:, 2].any()


def test_composing_keeps_the_changes_that_a_row_has_and_buys_only_the_rest():
    X = knapsacks(scored(), [0, 90, 0])
    assert set(X[:, 1]) == {90}
    assert 10 <= np.median(X[:, 0]) <= 20


def test_composing_undoes_a_change_that_has_become_needless():
    assert not knapsacks(scored(), [40, 0, 5])[:, 2].any()


def test_composing_keeps_to_the_most_changes():
    X = knapsacks(learn(summing(model=score, low=450, max_changed=1)), [0, 0, 0])
    assert X.tolist() == [[100, 0, 0]] * 100


def test_cheapest_rows_buy_the_score_where_it_is_cheap():
    surrogate = scored()
    prices = surrogate.curves.values * np.array([10, 1, 1])[surrogate.curves.features]
    X = cheapest_rows(surrogate, prices, np.zeros(20), rng())
    assert (X @ [4, 1, -1] >= 130).all()
    assert X[:, 1:].tolist() == [[100, 0]] * 20


def test_a_confident_model_keeps_its_slope():
    problem = summing(model=lambda rows: expit(rows["a"] / 10 - 60), low=0.5)
    assert learn(problem).curves.at(np.array([0]), np.array([100.0])) == pytest.approx([10], 0.01)


def test_a_donors_offspring_holds_only_its_values_and_the_rows_own():
    data = pd.DataFrame(rng().integers(1, 100, (300, 3)), columns=[*"abc"])
    problem = problem_of(score, dict.fromkeys("abc", 0), at_least(130), data=data, immutable=["b"])
    X, donors = Donors(learn(problem), problem.neighbours).offspring(rng(), 200)
    assert ((problem.neighbours.rows[donors] == X) | (X == 0)).all()
    assert not X[:, 1].any()
    assert (X @ [4, 1, -1] >= 130).mean() > 0.5
