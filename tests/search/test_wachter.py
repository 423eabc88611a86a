import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

import evocf
from tests.behaviour.support import TRUE, Spy, explain, found, returned, table
from tests.problem.support import at_least, objectives_of

WEIGHTS, MADS = np.array([1.0, -2, 0.5, 1]), [1, 1.5, 2, 0.5]
FEATURES = {j: evocf.Numeric(-10, 10, decimals=3, mad=mad) for j, mad in enumerate(MADS)}
ROW = dict.fromkeys(FEATURES, 0.0)
QUICK = evocf.Wachter(restarts=2, max_evaluations=1500)


def linear(rows):
    return rows.to_numpy() @ WEIGHTS


def ask(target, method, model=linear, **more):
    return explain(model, None, ROW, target, features=FEATURES, method=method, **more)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("target", [evocf.Target.value(6, tolerance=0.05), at_least(6)], ids=str)
def test_a_linear_model_is_solved_within_five_percent_of_the_closed_form(target, seed):
    # Under a weighted L1 distance, the optimum moves only the feature with most effect per MAD.
    optimum = (6 - target.tolerance) / abs(WEIGHTS * MADS).max()
    result = ask(target, evocf.Wachter(), seed=seed)
    assert (linear(result.counterfactuals) >= 6 - target.tolerance).all()
    assert optimum <= result.objectives["distance"].min() <= 1.05 * optimum


def test_lambda_rises_until_the_minimum_is_valid_and_no_further():
    result = ask(evocf.Target.value(6, tolerance=0.1), evocf.Wachter(restarts=3, penalty=0.5))
    assert result.stop_reason == "converged"
    assert 1 <= len(result.counterfactuals) <= 3
    assert set(result.history["restart"]) == {0, 1, 2}
    for _, steps in result.history.groupby("restart"):
        assert len(steps) > 1
        assert steps["penalty"].tolist() == [0.5 * 4**raises for raises in range(len(steps))]
        assert steps["valid_share"].tolist() == [0] * (len(steps) - 1) + [1]


def test_the_raises_are_capped():
    result = ask(at_least(1000), evocf.Wachter(restarts=1, max_raises=2))
    assert (result.status, result.stop_reason) == ("not_found", "max_raises")
    assert result.history["penalty"].tolist() == [1, 4, 16]


def test_with_nothing_to_change_the_target_is_impossible():
    assert ask(at_least(6), QUICK, immutable=list(ROW)).stop_reason == "enumerated"


def test_restarts_share_batches_within_the_budget():
    model = Spy(linear)
    result = ask(at_least(6), evocf.Wachter(restarts=10, max_evaluations=3000), model)
    assert result.evaluations <= len(model.seen) <= 3000
    assert len(model.frames) < 70


def test_a_forest_on_categories_is_explained_within_the_constraints():
    data = table(a=(0, 50), b=(0.0, 9.0), c=(0, 9), kind=[1, 2, 3]).astype({"kind": "category"})
    outcome = (data["a"] > 20) & (data["kind"] != 1)
    model = RandomForestClassifier(10, random_state=0).fit(data, outcome)
    row = data.query("a < 10 and kind == 1").iloc[[0]]
    limits = {"immutable": ["c"], "allowed": {"kind": [1, 3]}, "steps": {"a": 5}}
    result = found(model, data, row, TRUE, method=QUICK, **limits)
    rows = returned(result)
    assert set(rows["c"]) == set(row["c"])
    assert set(rows["kind"]) <= {1, 3}
    assert set(rows["a"] % 5) == set(row["a"] % 5)
    reported = result.objectives[["distance", "n_changed", "implausibility"]].to_numpy()
    assert reported == pytest.approx(objectives_of(result.counterfactuals, row, data))


@pytest.mark.parametrize("name", ["restarts", "penalty", "max_raises"])
def test_bad_settings_are_refused(name):
    with pytest.raises(ValueError, match=name):
        evocf.Wachter(**{name: -1})
