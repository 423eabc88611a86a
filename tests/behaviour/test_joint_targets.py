"""A target for each model, or for each output of one."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression

from evocf import Explainer, Numeric, Target
from tests.behaviour.support import QUICK, Spy, table

FEATURES = {name: Numeric(0, 10, decimals=2, mad=1) for name in "ab"}
ROW = {"a": 3, "b": 4}
HIGH, LOW = Target.between(5, np.inf), Target.between(-np.inf, 2)


@pytest.mark.parametrize(
    ("model", "keys"),
    [
        (lambda rows: rows, "ab"),
        (lambda rows: rows, (0, 1)),
        (lambda rows: rows.to_numpy(), (0, 1)),
        ({"a": lambda rows: rows["a"], "b": lambda rows: rows["b"]}, "ab"),
    ],
)
def test_the_nearest_row_meets_each_part(model, keys):
    target = Target.all(dict(zip(keys, [HIGH, LOW], strict=True)))
    result = Explainer(model, features=FEATURES).explain(ROW, target)
    assert result.counterfactuals.iloc[0].tolist() == [5, 2]
    assert result.prediction == dict(zip(keys, [3, 4], strict=True))
    assert result.objectives["prediction"].iloc[0] == dict(zip(keys, [5, 2], strict=True))


def test_the_gap_is_the_largest_part_in_units_of_the_rows_own():
    explainer = Explainer(lambda rows: rows, features=FEATURES)
    problem = explainer.problem(ROW, Target.all({"a": HIGH, "b": Target.between(2, 8)}))
    F, _ = problem.evaluate(np.array([[4.5, 4], [5, 1], [4.5, 1], [5, 8]]))
    assert F[:, 0].tolist() == [0.25, 0.5, 0.5, 0]


def test_outputs_that_pull_against_each_other_are_solved_near_the_linear_program():
    features = {j: Numeric(-10, 10, decimals=2, mad=1) for j in range(8)}
    least, ratios = np.array([4, 3000, 0.02]), []
    target = Target.all({k: Target.between(low, np.inf) for k, low in enumerate(least)})
    for seed in range(3):
        weights = np.random.default_rng(seed).normal(size=(8, 3)) * [1, 1000, 0.01]
        explainer = Explainer(lambda rows, w=weights: rows.to_numpy() @ w, features=features)
        result = explainer.explain(dict.fromkeys(features, 0), target)
        optimum = linprog(np.ones(16), np.c_[-weights.T, weights.T], -least, bounds=(0, 10)).fun
        assert (result.counterfactuals.to_numpy() @ weights >= least).all()
        ratios.append(result.objectives["distance"].min() / optimum)
    assert max(ratios) < 1.02


def test_a_classifier_and_a_regressor_each_get_their_own_target():
    data = table(income=(10, 90), debt=(0, 50))
    risk = LogisticRegression().fit(data, np.where(data.income - data.debt > 30, "good", "bad"))
    rate = LinearRegression().fit(data, data.debt / 5)
    target = Target.all({"risk": Target.label("good"), "rate": Target.between(0, 3)})
    row = {"income": 30, "debt": 25}
    rows = Explainer({"risk": risk, "rate": rate}, data).explain(row, target).counterfactuals
    assert set(risk.predict(rows)) == {"good"}
    assert rate.predict(rows).max() <= 3


def test_a_classifier_with_two_outputs():
    data = table(a=(0, 10), b=(0, 10))
    model = RandomForestClassifier(5, random_state=0).fit(data, np.c_[data.a > 6, data.b > 2])
    target = Target.all({0: Target.label(True), 1: Target.label(False)})
    assert Explainer(model, data).explain(ROW, target).counterfactuals.iloc[0].tolist() == [7, 2]


def test_rows_of_an_audit_share_one_call_for_all_outputs():
    model, target = Spy(lambda rows: rows), Target.all({"a": HIGH, "b": LOW})
    Explainer(model, features=FEATURES).explain_many(pd.DataFrame([ROW] * 3), target, method=QUICK)
    assert len(model.frames[0]) == 3 < len(model.frames[1])


@pytest.mark.parametrize(
    ("model", "targets", "message"),
    [
        (lambda rows: rows, {"c": HIGH}, "'c', which is not an output"),
        (lambda rows: rows, {2: HIGH}, "2, which is not an output"),
        ({"risk": len}, {"rsk": HIGH}, "Did you mean 'risk'"),
        ([len, len], {0: HIGH}, "models with names"),
        (len, {}, "at least one"),
        (len, {"a": 5}, "must be a Target"),
        (len, {"a": Target.all({"b": HIGH})}, "Join them"),
    ],
)
def test_parts_that_fit_no_model_are_refused(model, targets, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Explainer(model, features=FEATURES).explain(ROW, Target.all(targets))
