import math

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBRegressor

import evocf
from evocf.search.method import PROOF_TOLERANCE, meets_bound
from tests.proofs.support import (
    LGBM,
    MODELS,
    assert_proven,
    distances,
    fitted,
    prove,
    question_of,
    random_question,
    reaches,
    rng_for,
    solve_alone,
    table,
    valid_rows,
)

ONE = evocf.Target.label(1)


def at_least(low):
    return evocf.Target.between(low, math.inf)


def refused(name, position=0, target=ONE, **options):
    model, data = fitted(name)
    row = data[model.predict(data) == 0].dropna().iloc[[position]]
    return question_of(model, data, row, target, **options)


@pytest.mark.parametrize("name", MODELS)
def test_the_nearest_row_is_that_of_brute_force(name):
    rng = rng_for(name)
    for _ in range(3):
        assert_proven(random_question(*fitted(name), rng))


@pytest.mark.parametrize("names", [("logistic", "xgboost"), ("poisson", "regression-tree")])
def test_several_models_must_all_agree(names):
    models, data = zip(*map(fitted, names), strict=True)
    rng = rng_for(names[0])
    for _ in range(4):
        assert_proven(random_question(list(models), data[0], rng))


@pytest.mark.parametrize("name", ["multinomial", "boosting"])
@pytest.mark.parametrize("share", [0.3, 0.45])
def test_a_probability_is_held_against_all_rival_classes_together(name, share):
    assert_proven(refused(name, target=evocf.Target.label(1, share)))


@pytest.mark.parametrize("name", ["logistic", "votes", "lightgbm"])
def test_a_missing_value_may_stay_or_be_filled(name):
    model, data = fitted(name)
    for _, row in data[data.isna().any(axis=1)][:3].iterrows():
        row = data.loc[[row.name]]
        assert_proven(question_of(model, data, row, evocf.Target.label(1 - model.predict(row)[0])))


@pytest.mark.parametrize("name", ["logistic", "lightgbm"])
@pytest.mark.parametrize("fill", [True, False])
def test_levels_have_their_own_costs_and_gaps_may_be_held(name, fill):
    model, data = fitted(name)
    costs = {"kind": {"a": 5, "b": 0.1, "c": 0.2, "d": 0.05}, "count": 3}
    for label in data.index[data.isna().any(axis=1)][:4]:
        target = evocf.Target.label(1 - model.predict(row := data.loc[[label]])[0])
        assert_proven(question_of(model, data, row, target, costs=costs, fill_missing=fill))


@pytest.mark.parametrize("name", ["logistic", "tree", "xgboost"])
def test_rejected_rows_give_way_to_the_next_nearest(name):
    free = refused(name, 3)
    banned = free.decoder.decode(valid_rows(free)[:5])

    def rule(rows, _):
        return ~pd.MultiIndex.from_frame(rows).isin(pd.MultiIndex.from_frame(banned))

    question = refused(name, 3, rules=[rule], exclude_records=True)
    assert not question.admits(solve_alone(question).rows[:1])[0]
    assert_proven(question)


def test_a_target_out_of_reach_is_proven_impossible():
    model, data = fitted("gamma")
    X = (free := question_of(model, data, data[:1], at_least(0))).space.every_row()
    highest = model.predict(free.decoder.decode(X)).max()
    assert prove(question_of(model, data, data[:1], at_least(highest)))[0] < math.inf
    nearest, bound = prove(question_of(model, data, data[:1], at_least(highest * 1.0001)))
    assert nearest == bound == math.inf


def test_max_changed_can_put_the_target_out_of_reach():
    data = pd.DataFrame(np.random.default_rng(0).integers(0, 5, (200, 3)), columns=[*"abc"])
    model = LinearRegression().fit(data, data.sum(axis=1))
    row = dict.fromkeys("abc", 0)
    assert prove(question_of(model, data, row, at_least(8.5), max_changed=2))[1] == math.inf
    assert_proven(question_of(model, data, row, at_least(7.5), max_changed=2))


@pytest.mark.parametrize("name", ["votes", "tree"])
@pytest.mark.parametrize("label", [0, 1])
def test_a_tie_goes_to_the_first_class_without_asking_the_model(name, label):
    model, data = fitted(name)
    for _, row in data[model.predict(data) != label][:6].iterrows():
        question = question_of(model, data, data.loc[[row.name]], evocf.Target.label(label))
        rows, bound = solve_alone(question)
        nearest = distances(question, rows)[0]
        assert reaches(question, rows)[0]
        assert nearest == pytest.approx(distances(question, valid_rows(question))[0])
        assert meets_bound(nearest, bound)


@pytest.mark.parametrize(
    "model",
    [DecisionTreeRegressor(), XGBRegressor(n_estimators=1, learning_rate=1, reg_lambda=0)],
    ids=["at most", "below"],
)
@pytest.mark.parametrize("own", [0.1, 0.7])
def test_a_threshold_is_crossed_where_the_model_rounds_across_it(model, own):
    data = pd.DataFrame({"x": [0.1, 0.7]})
    model.fit(data, data["x"] != own)
    features = {"x": evocf.Numeric(0, 1, decimals=12)}
    question = question_of(model, data, {"x": own}, at_least(0.5), features=features)
    (row, *_), bound = solve_alone(question)
    back = row + 1e-12 * np.sign(own - row)
    assert reaches(question, np.array([row, back])).tolist() == [True, False]
    assert bound == pytest.approx(distances(question, row[None])[0], rel=PROOF_TOLERANCE)


@pytest.mark.parametrize(("dtype", "decimals"), [("float64", 11), ("float64", 3), ("float32", 5)])
def test_a_linear_model_on_a_fine_grid_moves_its_strongest_feature(dtype, decimals):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(0, 3, (300, 4)), columns=[*"abcd"]).astype(dtype)
    y = data @ np.array([1, 0.5, -0.3, 0]) + rng.normal(size=300) > 0
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(data, y.astype(int))
    row = data[model.decision_function(data) < -5][:1]
    features = dict.fromkeys(data, evocf.Numeric(-30, 30, decimals=decimals, mad=1))
    nearest, bound = prove(question_of(model, data, row, ONE, features=features))
    truth = -model.decision_function(row)[0] / (model[-1].coef_[0, 0] / model[0].scale_[0])
    assert meets_bound(nearest, bound)
    assert bound <= truth + 10.0**-decimals
    assert nearest == pytest.approx(truth, rel=1e-4, abs=10.0**-decimals)


def test_a_linear_model_of_logarithms_shares_the_change_between_features():
    data = pd.DataFrame(np.random.default_rng(0).integers(5_000, 25_000, (50, 2)), columns=[*"ab"])
    model = make_pipeline(FunctionTransformer(np.log), LinearRegression())
    model.fit(data, np.log(data).sum(axis=1))
    target = at_least(2 * math.log(19_999.9))
    question = question_of(model, data, {"a": 5_000, "b": 9_000}, target, distance="manhattan")
    nearest, bound = prove(question)
    assert bound <= 26_000 <= nearest
    assert meets_bound(nearest, bound)


def test_a_deep_tree_is_proven():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.integers(0, 12, (6_000, 4)), columns=[*"abcd"])
    model = DecisionTreeRegressor(random_state=0).fit(data, y := rng.random(len(data)))
    question = question_of(model, data, data[:1], at_least(np.quantile(y, 0.99)))
    assert_proven(question)


def test_a_program_with_too_many_leaves_is_approached_by_smaller_caps(monkeypatch):
    monkeypatch.setattr("evocf.proofs.nearest._FIRST_LEAVES", 1)
    for position in range(3):
        assert_proven(refused("votes", position, evocf.Target.label(1, 1)))


def test_without_time_nothing_is_claimed():
    rows, bound = solve_alone(refused("votes"), seconds=-1)
    assert (rows.shape, bound) == ((0, 3), 0)


@pytest.mark.parametrize("model", [LogisticRegression(), RandomForestClassifier(3, random_state=0)])
def test_one_hot_groups_and_fixed_columns_are_followed(model):
    data, y = table()
    data = pd.get_dummies(data, dtype=int)
    model.fit(data, (y > y.median()).astype(int))
    features = {"kind": evocf.OneHot([*data.filter(like="kind_")]), "share": evocf.Fixed()}
    for _, row in data[model.predict(data) == 0][:3].iterrows():
        assert_proven(question_of(model, data, data.loc[[row.name]], ONE, features=features))


def test_numbers_that_a_model_takes_for_levels_are_each_tried():
    data = table()[0].drop(columns="kind")
    model = LGBMClassifier(**LGBM).fit(
        data, data["count"].isin([3, 8]) * 1, categorical_feature=[0]
    )
    features = {"count": evocf.Numeric(0, 12, decimals=0)}
    assert_proven(question_of(model, data, {"count": 12, "share": 0}, ONE, features=features))


def test_a_derived_feature_that_the_model_ignores_is_no_obstacle():
    data = pd.DataFrame({"a": [0, 1, 2, 3, 4, 5], "ratio": 1.0})
    model = DecisionTreeClassifier().fit(data, [1, 0, 0, 0, 0, 1])
    features = {"ratio": evocf.Derived(lambda rows: 1 / rows["a"])}
    question = question_of(model, data, {"a": 1, "ratio": 1.0}, ONE, features=features)
    assert solve_alone(question).rows.tolist() == [[0]]
