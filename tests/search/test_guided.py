"""The additive sketch, and the operators that follow it."""

import numpy as np
import pandas as pd
import pytest

from evocf import Target
from evocf.search.children import Children
from evocf.search.curves import Curves
from evocf.search.donors import Donors
from evocf.search.effects import Effects
from evocf.search.guided import Guide
from evocf.search.sampling import sweep, sweep_values
from tests.search.support import add, at_least, ledger_of, rng, summing, wholes


def score(rows):
    return 4 * rows["a"] + rows["b"] - rows["c"]


def learn(ledger):
    space, values = ledger.question.space, sweep_values(ledger, 33)
    add(ledger, sweep(space, space.origin, values, rng(), 1000))
    effects = Effects(ledger, values)
    effects.refit()
    effects.error = 0.01
    return effects, Guide(ledger.question, effects, rng())


def scored(low=130):
    ledger = summing(model=score, low=low)
    return ledger, *learn(ledger)


def test_a_curve_is_followed_from_the_row_to_the_first_point_of_a_height():
    curves = Curves(summing(names="a").question.space, [np.array([10.0, 20, 30, 40])])
    curves.heights[:] = [0, 2, 1, 5, 3]
    points, knots = curves.reach(np.zeros(3, int), np.ones(3, bool), np.array([1.0, 4, 9]))
    assert points.tolist() == [5, 27.5, 30]
    assert knots.tolist() == [10, 30, 30]


def test_an_additive_model_is_forecast_from_single_changes():
    _, effects, _ = scored()
    X, own = np.array([[13.0, 57, 0], [50, 1, 99]]), np.zeros(2, int)
    forecast = effects.forecast(Children(X, own, own))
    assert forecast.lift == pytest.approx([109, 102], abs=0.01)
    assert effects.chance(forecast._replace(lift=np.array([129.0, 131]))).round().tolist() == [0, 1]


def test_a_target_below_the_row_turns_the_lift_round():
    row, target = dict.fromkeys("abc", 0), Target.between(-np.inf, -100)
    effects, _ = learn(ledger_of(lambda rows: -score(rows), row, target, features=wholes("abc")))
    assert effects.curves.at(np.array([0]), np.array([10.0])) == pytest.approx([40], abs=0.01)


def test_help_comes_from_the_features_that_help_and_most_from_the_cheapest():
    *_, guide = scored()
    X = np.zeros((500, 3))
    guide.add_help(X, np.arange(500))
    from_a, from_b, from_c = (X > 0).sum(axis=0)
    assert from_a > 8 * from_b > 0 == from_c


def test_settling_brings_a_row_to_the_boundary_or_the_knot_past_it():
    ledger, _, guide = scored()
    X = np.tile([90.0, 0, 0], (200, 1))
    guide.settle(X, np.zeros(200))
    assert set(ledger.question.space.repair(X)[:, 0]) == {33, 40}


def test_composed_rows_reach_the_target_by_the_best_buys():
    *_, guide = scored(low=450)
    X = guide.compose(np.zeros(100), radius=200)
    assert np.median(X @ [4, 1, -1]) >= 450
    assert np.median(X[:, 0]) == 100
    assert not X[:, 2].any()


def test_a_swap_gives_up_some_change_and_tries_another_cell():
    *_, guide = scored()
    X = guide.swap(np.tile([60.0, 0, 0], (300, 1)))
    assert (X[:, 0] < 60).mean() > 0.5
    assert (X[:, 1:] > 0).any(axis=0).all()


def test_refining_halves_the_stretch_that_holds_a_step():
    ledger = summing(model=lambda rows: 5.0 * (rows["b"] > 33) + 2, low=6)
    effects, guide = learn(ledger)
    assert guide.refine(radius=50, size=1).tolist() == [[0, 35, 0]]
    assert 35 in effects.curves.values


def test_a_donors_child_holds_only_its_values_and_the_rows_own():
    data = pd.DataFrame(rng().integers(1, 100, (300, 3)), columns=[*"abc"])
    row = dict.fromkeys("abc", 0)
    ledger = ledger_of(score, row, at_least(130), data=data, immutable=["b"])
    X, donors = Donors(ledger, ledger.neighbours, learn(ledger)[0]).children(rng(), 200)
    assert ((ledger.data[donors] == X) | (X == 0)).all()
    assert not X[:, 1].any()
    assert (X @ [4, 1, -1] >= 130).mean() > 0.5
