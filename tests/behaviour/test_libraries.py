"""Models from the real libraries."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from xgboost import XGBClassifier, XGBRegressor

from evocf import Constraints, Explainer, Target
from tests.behaviour.support import assert_same, assert_valid, explain, found, table

SOILS = pd.CategoricalDtype(["sand", "peat", "clay", "loam"])  # not sorted, and peat is unused
DATA = table(300, rain=(0.0, 90.0), sun=(0, 12), soil=["clay", "loam", "sand"])
DATA = DATA.astype({"soil": SOILS}).rename(columns={"sun": "sun hours"})
NUMBERS = DATA[["rain", "sun hours"]]
CROP = DATA["rain"] + 5 * DATA["sun hours"] + 30 * (DATA["soil"] == "loam")
GOOD = (CROP > 90).astype(int)
WORST = CROP.idxmin()
ONE = Target.label(1)
CAT = {"iterations": 20, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
LGBM = {"n_estimators": 20, "verbose": -1, "n_jobs": 1}
XGB = {"n_estimators": 20, "n_jobs": 1}


def pipeline(last):
    columns = (StandardScaler(), list(NUMBERS)), (OneHotEncoder(), ["soil"])
    return make_pipeline(make_column_transformer(*columns), last)


WITH_CATEGORIES = {
    "forest": lambda: pipeline(RandomForestClassifier(10, random_state=0)),
    "SVC": lambda: pipeline(SVC()),
    "high threshold": lambda: FixedThresholdClassifier(
        pipeline(LogisticRegression()), threshold=0.9
    ),
    "low threshold": lambda: FixedThresholdClassifier(
        pipeline(LogisticRegression()), threshold=0.1
    ),
    "grid search": lambda: GridSearchCV(pipeline(SVC()), {"svc__C": [1]}, cv=2),
    "boosting": lambda: HistGradientBoostingClassifier(max_iter=20),
    "XGBoost": lambda: XGBClassifier(enable_categorical=True, **XGB),
    "LightGBM": lambda: LGBMClassifier(**LGBM),
    "CatBoost": lambda: CatBoostClassifier(cat_features=["soil"], **CAT),
}
WITH_NUMBERS = {
    "logistic": LogisticRegression,
    "XGBoost": lambda: XGBClassifier(**XGB),
    "LightGBM": lambda: LGBMClassifier(**LGBM),
    "CatBoost": lambda: CatBoostClassifier(**CAT),
}


@pytest.mark.parametrize("name", WITH_CATEGORIES)
def test_a_classifier_of_mixed_columns(name):
    result = found(WITH_CATEGORIES[name]().fit(DATA, GOOD), DATA, DATA.loc[WORST], ONE)
    assert result.counterfactuals.dtypes.equals(DATA.dtypes)


@pytest.mark.parametrize(
    "model",
    [
        pipeline(LinearRegression()),
        XGBRegressor(enable_categorical=True, **XGB),
        LGBMRegressor(**LGBM),
        CatBoostRegressor(cat_features=["soil"], **CAT),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_regressor_of_mixed_columns(model):
    result = found(model.fit(DATA, CROP), DATA, DATA.loc[WORST], Target.value(100, 5))
    np.testing.assert_allclose(
        result.objectives["prediction"], model.predict(result.counterfactuals)
    )


@pytest.mark.parametrize("name", WITH_NUMBERS)
@pytest.mark.parametrize("data", [NUMBERS, NUMBERS.to_numpy()], ids=["frame", "array"])
def test_a_model_fitted_on_an_array(name, data):
    model = WITH_NUMBERS[name]().fit(NUMBERS.to_numpy(), GOOD)
    result = explain(model, data, NUMBERS.to_numpy()[WORST], ONE)
    assert_valid(result, lambda rows: model.predict(rows.to_numpy()))


@pytest.mark.parametrize("name", WITH_NUMBERS)
def test_columns_reach_the_model_in_its_own_order(name):
    model, backwards = WITH_NUMBERS[name]().fit(NUMBERS, GOOD), NUMBERS.iloc[:, ::-1]
    result = explain(model, backwards, NUMBERS.loc[WORST], ONE)
    assert list(result.counterfactuals) == list(backwards)
    assert_valid(result, lambda rows: model.predict(rows[list(NUMBERS)]))


@pytest.mark.parametrize("name", WITH_NUMBERS)
def test_a_model_fitted_on_numbered_columns(name):
    data = NUMBERS.set_axis([1, 0], axis=1)
    result = found(WITH_NUMBERS[name]().fit(data, GOOD), data, data.loc[WORST], ONE)
    assert list(result.counterfactuals) == [1, 0]


@pytest.mark.parametrize("name", WITH_NUMBERS)
def test_data_that_does_not_match_the_model_is_refused(name):
    model = WITH_NUMBERS[name]().fit(NUMBERS, GOOD)
    with pytest.raises(ValueError, match="'good', which the model was not fitted on"):
        Explainer(model, NUMBERS.assign(good=GOOD))
    with pytest.raises(ValueError, match="'rain', which the data lacks"):
        Explainer(model, NUMBERS.drop(columns="rain"))


@pytest.mark.parametrize("name", ["XGBoost", "LightGBM", "CatBoost"])
def test_three_classes_with_missing_values(name):
    data = DATA.assign(rain=DATA["rain"].mask(DATA.index % 7 == WORST % 7))
    model = WITH_CATEGORIES[name]().fit(data, np.digitize(CROP, [70, 110]))
    for target in (Target.label(2), Target.label(2, at_least=0.5)):
        assert np.isfinite(found(model, data, data.loc[WORST], target).objectives["distance"]).all()


@pytest.mark.parametrize("labels", [GOOD == 1, GOOD.map({0: "poor", 1: "rich"})])
def test_catboost_labels_of_other_types(labels):
    model = WITH_CATEGORIES["CatBoost"]().fit(DATA, labels)
    result = explain(model, DATA, DATA.loc[WORST], Target.label(labels.max()))
    assert result.status == "found"
    assert (model.predict_proba(result.counterfactuals)[:, 1] > 0.5).all()


def test_a_saved_schema_serves_a_real_model_without_the_data(tmp_path):
    model = WITH_CATEGORIES["XGBoost"]().fit(DATA, GOOD)
    schema = Explainer(model, DATA).schema
    schema.save(tmp_path / "schema.json")
    row = DATA.loc[WORST].to_dict()
    result = found(model, None, row, ONE, features=tmp_path / "schema.json")
    assert_same(result, explain(model, None, row, ONE, features=schema))


def test_a_classifier_with_several_outputs_needs_a_target_for_each():
    model = RandomForestClassifier(2).fit(NUMBERS, np.column_stack([GOOD, GOOD]))
    with pytest.raises(ValueError, match=r"several outputs, use Target\.all"):
        explain(model, NUMBERS, NUMBERS.loc[WORST], ONE)


def test_an_unfitted_estimator_says_so():
    with pytest.raises(ValueError, match="not fitted"):
        explain(LogisticRegression(), NUMBERS, NUMBERS.loc[WORST], ONE)


@pytest.mark.parametrize("names", [["2021", "2022"], ["0", "1"]])
def test_columns_named_by_digits_reach_the_model_by_name(names):
    data = table(a=(0, 10), b=(0, 10)).set_axis(names, axis=1)
    model = LinearRegression().fit(data, data[names[0]])
    result = explain(model, data[names[::-1]], dict.fromkeys(names, 1), Target.between(8.5, 11))
    assert result.best(1).changes["feature"].tolist() == names[:1]


@pytest.mark.parametrize("grades", [["low", "mid", "high"], [30, 20, 10]])
def test_lightgbm_gets_ordered_and_unordered_categories_back(grades):
    rng = np.random.default_rng(0)
    typed = pd.DataFrame(
        {
            "grade": pd.Categorical(rng.choice(grades, 200), grades, ordered=True),
            "age": rng.integers(18, 70, 200),
            "home": pd.Categorical(rng.choice(["rent", "own"], 200), ["rent", "own"]),
        }
    )
    model = LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1)
    model.fit(typed, (typed["grade"] == grades[2]) & (typed["home"] == "own"))
    plain = pd.DataFrame(typed.to_dict("list"))
    explainer = Explainer(model, plain)
    assert explainer.schema.dtypes == typed.dtypes.to_dict()
    row = {"grade": grades[0], "age": 30, "home": "own"}
    limits = Constraints(increase_only=["grade"])
    result = explainer.explain(row, Target.label(True), constraints=limits)
    assert set(result.counterfactuals["grade"]) == {grades[2]}
