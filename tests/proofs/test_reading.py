import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.base import is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, PowerTransformer
from sklearn.utils import all_estimators
from xgboost import XGBClassifier

import evocf
from evocf.proofs.agreement import Misread
from evocf.proofs.readers import scikit
from evocf.proofs.reading import is_readable
from tests.proofs.support import (
    CAT,
    LGBM,
    MODELS,
    XGB,
    assert_agrees,
    assert_proven,
    fitted,
    question_of,
    read_models,
    scaled,
    seeded,
    table,
)

ONE = evocf.Target.label(1)
ESTIMATORS = dict(all_estimators())


def labelled(*, gaps=False):
    data, y = table(gaps=gaps)
    return data, (y > y.median()).astype(int)


def whole_question(model, data, row=None, **options):
    target = ONE if callable(model) or hasattr(model, "classes_") else evocf.Target.value(1, 1)
    return question_of(model, data, data[:1] if row is None else row, target, **options)


@pytest.mark.parametrize("name", MODELS)
def test_a_model_as_read_predicts_like_the_real_one(name):
    model, data = fitted(name)
    row = data.iloc[[data.isna().sum(axis=1).argmax()]]
    target = ONE if MODELS[name][1] else evocf.Target.value(1, 1)
    question = question_of(model, data, row, target)
    X = question.space.every_row()
    (read,) = read_models(question)
    if name != "margin":
        real = getattr(model, "predict_proba", model.predict)(question.decoder.decode(X))
        np.testing.assert_allclose(
            read.estimator.outputs(read.scores(X)).squeeze(), real, rtol=1e-5
        )
    assert_agrees(question)


@pytest.mark.parametrize("name", [name.removeprefix("sklearn.") for name in scikit.READERS])
def test_every_listed_estimator_of_scikit_learn_is_read_as_it_predicts(name):
    estimator, (data, y) = ESTIMATORS[name](), table(size=80)
    few = {"n_estimators": 3, "max_subpopulation": 50}
    estimator.set_params(**{key: few[key] for key in few.keys() & estimator.get_params().keys()})
    for classes in (2, 3) if is_classifier(estimator) else (0,):
        with seeded():
            model = scaled(estimator).fit(data, pd.qcut(y, classes, labels=False) if classes else y)
        assert_agrees(whole_question(model, data))


def test_a_frozen_estimator_is_read_through():
    model, data = fitted("forest")
    assert_agrees(whole_question(FrozenEstimator(model), data))


@pytest.mark.parametrize("model", [XGBClassifier(**XGB), LGBMClassifier(**LGBM)])
@pytest.mark.parametrize("levels", [["x", "y y", "zz", "0"], [70, 10, 20, 5]])
def test_categories_in_another_order_than_in_training_are_read_by_value(model, levels):
    data, y = labelled()
    data["kind"] = data["kind"].cat.rename_categories(levels)
    model.fit(data, y)
    data["kind"] = data["kind"].cat.reorder_categories(levels[::-1])
    assert_agrees(whole_question(model, data))


def test_xgboost_is_read_with_levels_beyond_ascii():
    data, y = labelled()
    data["kind"] = data["kind"].cat.rename_categories(["é", "naïve", "zz", "東京"])
    assert_agrees(whole_question(XGBClassifier(**XGB).fit(data, y), data))


def test_a_missing_value_is_read_where_training_had_none():
    data, y = labelled()
    row = data[:1].assign(share=np.nan, kind=pd.Categorical([None], dtype=data["kind"].dtype))
    for model in XGBClassifier(**XGB), LGBMClassifier(**LGBM):
        assert_agrees(whole_question(model.fit(data, y), data, row))


def test_trees_after_an_early_stop_are_left_out():
    data, y = labelled()
    model = XGBClassifier(**XGB | {"early_stopping_rounds": 2})
    model.fit(data, y, eval_set=[(data, 1 - y)], verbose=False)
    assert model.best_iteration == 0
    assert_agrees(whole_question(model, data))


@pytest.mark.parametrize("method", ["predict", "predict_proba"])
def test_a_model_that_answers_otherwise_than_read_is_noticed(method, monkeypatch):
    stock = getattr(LogisticRegression, method)

    def altered(self, rows):
        return stock(self, rows.replace({"count": {12: 0}}))

    data, y = labelled()
    data = data.drop(columns="kind")
    model = LogisticRegression().fit(data, y)
    monkeypatch.setattr(LogisticRegression, method, altered)
    with pytest.raises(Misread):
        assert_agrees(whole_question(model, data))


@pytest.mark.parametrize(
    ("model", "named"),
    [
        (KNeighborsClassifier(), "KNeighborsClassifier"),
        (CalibratedClassifierCV(LogisticRegression(), cv=2), "CalibratedClassifierCV"),
        (make_pipeline(PCA(), LogisticRegression()), "PCA as a step"),
        (make_pipeline(Normalizer(), LogisticRegression()), "Normalizer"),
        (make_pipeline(FunctionTransformer(np.sin), LogisticRegression()), "FunctionTransformer"),
        (SGDClassifier(loss="modified_huber", random_state=0), "SGDClassifier with probabilities"),
        (GradientBoostingClassifier(n_estimators=2, init=LogisticRegression()), "init estimator"),
        (XGBClassifier(n_estimators=2, missing=0), "XGBClassifier with missing=0"),
        (XGBClassifier(n_estimators=2, objective="binary:hinge"), "objective binary:hinge"),
        (LGBMClassifier(linear_tree=True, **LGBM), "LGBMClassifier with linear_tree"),
        (LGBMClassifier(linear_trees=True, **LGBM), "LGBMClassifier with linear_tree"),
        (LGBMClassifier(zero_as_missing=True, **LGBM), "zero_as_missing"),
        (CatBoostClassifier(cat_features=["count"], **CAT), "other than numbers"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_anything_else_is_refused_by_name(model, named):
    data, y = labelled()
    data = data.drop(columns="kind")
    question = whole_question(model.fit(data, y), data)
    assert not is_readable(question)
    with pytest.raises(ValueError, match=f"Exact cannot read .*{named}"):
        read_models(question)


def test_trees_with_several_outputs_are_refused_after_loading_too():
    data, y = table()
    data = data.drop(columns="kind")
    model = XGBClassifier(n_estimators=2, multi_strategy="multi_output_tree")
    model.fit(data, pd.qcut(y, 3, labels=False))
    loaded = XGBClassifier()
    loaded.load_model(model.get_booster().save_raw())
    for each in model, loaded:
        with pytest.raises(ValueError, match="several outputs in a tree"):
            read_models(whole_question(each, data))


@pytest.mark.filterwarnings("ignore:.*`booster=dart` is deprecated")
def test_xgboost_with_dropout_is_refused():
    data, y = labelled()
    model = XGBClassifier(booster="dart", rate_drop=0.5, **XGB).fit(data, y)
    with pytest.raises(ValueError, match="XGBClassifier with dropout"):
        read_models(whole_question(model, data))


@pytest.mark.parametrize("policy", ["SymmetricTree", "Depthwise"])
@pytest.mark.parametrize(
    ("seen", "declared"),
    [
        ([0, 2, 3], {"classes_count": 5}),
        ([1, 3], {"classes_count": 4}),
        (["a", "c"], {"class_names": ["c", "b", "a"]}),
    ],
)
def test_catboost_is_read_with_classes_that_it_never_saw(seen, declared, policy):
    data, y = table()
    data = data.drop(columns="kind")
    model = CatBoostClassifier(loss_function="MultiClass", grow_policy=policy, **declared, **CAT)
    model.fit(data, np.array(seen)[pd.qcut(y, len(seen), labels=False)])
    for label in model.classes_:
        for at_least in None, 0.4:
            question = question_of(model, data, data[:1], evocf.Target.label(label, at_least))
            assert_agrees(question)
            assert_proven(question)


def test_a_function_is_refused_by_its_name():
    def approve(rows):
        return (rows["count"] > 3) * 1

    with pytest.raises(ValueError, match="cannot read approve"):
        read_models(whole_question(approve, table()[0]))


def test_a_label_is_refused_for_a_model_of_numbers():
    model, data = fitted("regression-tree")
    with pytest.raises(ValueError, match="no label for a model of numbers"):
        read_models(question_of(model, data, data[:1], ONE))


def test_a_derived_feature_that_the_model_uses_is_refused():
    data, y = labelled()
    data = data.assign(kind=data["count"] ** 2)
    features = {"kind": evocf.Derived(lambda rows: rows["count"] ** 2)}
    question = whole_question(LogisticRegression().fit(data, y), data, features=features)
    with pytest.raises(ValueError, match="derived feature 'kind'"):
        read_models(question)


def test_a_curve_over_too_fine_a_grid_is_refused():
    data, y = labelled()
    data = data.drop(columns="kind")
    model = make_pipeline(PowerTransformer(), LogisticRegression()).fit(data, y)
    question = whole_question(model, data, features={"share": evocf.Numeric(decimals=9)})
    with pytest.raises(ValueError, match=r"each value of 'share'.*fewer decimals"):
        read_models(question)


def test_reading_loads_no_solver_and_no_library_of_models():
    code = (
        "import sys, evocf.proofs.boxes;"
        "print({'ortools', 'sklearn', 'xgboost', 'lightgbm', 'catboost'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
