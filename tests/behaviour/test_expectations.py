"""The model is asked about the user's own row, whatever wraps it."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula
import statsmodels.formula.api as smf
from catboost import CatBoostClassifier
from lightgbm import Booster, LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

from evocf import Categorical, Explainer, Numeric, Target
from tests.behaviour.support import assert_valid, explain, found
from tests.libraries import (
    CAT,
    FIELDS,
    GOOD,
    LGBM,
    MODELS,
    POOR,
    XGB,
    Homemade,
    assert_true_to_the_model,
    fitted,
)

ONE = Target.label(1)
NUMBERS = FIELDS.drop(columns="soil")


@pytest.mark.parametrize(("name", "wrapper"), MODELS)
def test_answers_are_true_to_the_model_with_the_columns_reversed(name, wrapper):
    model, data, _ = fitted(name, wrapper)
    target = Target.between(0.7, 1) if name == "statsmodels" else Target.label(1, at_least=0.7)
    result = explain(model, data.iloc[:, ::-1], data.iloc[[POOR]], target)
    assert_true_to_the_model(result, name, wrapper)


def test_statsmodels_saved_without_its_data_still_gets_its_own_order():
    model = sm.Logit(GOOD, sm.add_constant(NUMBERS)).fit(disp=0)
    own = model.predict(sm.add_constant(NUMBERS))[POOR]
    model.summary()  # statsmodels keeps only names that it was asked for
    model.remove_data()
    result = explain(model, NUMBERS.iloc[:, ::-1], NUMBERS.loc[POOR], Target.between(0.7, 1))
    assert result.prediction == pytest.approx(own)


def passed_on():
    columns = (StandardScaler(), ["rain"]), ("passthrough", ["depot"])
    boosting = HistGradientBoostingClassifier(max_iter=5, categorical_features=[1])
    return make_pipeline(make_column_transformer(*columns), boosting).fit(NUMBERS, GOOD)


def by_position():
    columns = make_column_transformer((OneHotEncoder(), slice(2, 3)), remainder=StandardScaler())
    return make_pipeline(columns, LogisticRegression()).fit(NUMBERS.to_numpy(), GOOD)


def loaded(model):
    """Through the library's own format."""
    if isinstance(model, LGBMClassifier):
        return Booster(model_str=model.booster_.model_to_string())
    copy = XGBClassifier()
    copy.load_model(model.get_booster().save_raw())
    return copy


def with_stated_codes():
    model = XGBClassifier(feature_types=["q", "q", "c"], enable_categorical=True, **XGB)
    return model.fit(NUMBERS.to_numpy(), GOOD)


@pytest.mark.parametrize(
    "fit",
    [
        passed_on,
        by_position,
        lambda: LGBMClassifier(**LGBM).fit(NUMBERS, GOOD, categorical_feature=["depot"]),
        lambda: LGBMClassifier(categorical_feature=[2], **LGBM).fit(NUMBERS, GOOD),
        lambda: LGBMClassifier(cat_feature="2", **LGBM).fit(NUMBERS, GOOD),
        with_stated_codes,
        lambda: loaded(with_stated_codes()),
        lambda: CatBoostClassifier(cat_features=[2], **CAT).fit(
            NUMBERS.astype(object).to_numpy(), GOOD
        ),
    ],
    ids=[
        "passed on",
        "by position",
        "LightGBM",
        "LightGBM's constructor",
        "LightGBM's alias",
        "XGBoost",
        "XGBoost loaded",
        "CatBoost",
    ],
)
@pytest.mark.filterwarnings("ignore:.*keyword has been found in `params`")
def test_numbers_that_the_model_reads_as_codes_stay_on_their_levels(fit):
    result = explain(fit(), NUMBERS, NUMBERS.loc[POOR], ONE, increase_only=["depot"])
    assert result.status == "found"
    assert result.schema.features["depot"] == Categorical([10, 20, 70], ordered=True)
    assert isinstance(result.schema.features["rain"], Numeric)


def assert_depot_is_a_code(model):
    features = Explainer(model, NUMBERS).schema.features
    assert features["depot"] == Categorical([10, 20, 70], ordered=True)
    assert isinstance(features["rain"], Numeric)


def test_a_loaded_lightgbm_booster_keeps_its_codes():
    model = LGBMClassifier(**LGBM).fit(NUMBERS, GOOD, categorical_feature=["depot"])
    assert_depot_is_a_code(loaded(model))


@pytest.mark.parametrize("engine", ["patsy", "formulaic"])
def test_a_formula_keeps_its_codes_under_either_engine(engine, monkeypatch):
    if not hasattr(statsmodels.formula, "options"):
        pytest.skip("statsmodels has a choice of engines from 0.15")
    monkeypatch.setattr(statsmodels.formula.options, "formula_engine", engine)
    terms = "good ~ rain + C(depot, Treatment(20))"
    assert_depot_is_a_code(smf.logit(terms, NUMBERS.assign(good=GOOD)).fit(disp=0))


@pytest.mark.parametrize("kind", ["nominal", "ordinal"])
def test_a_model_that_lists_its_feature_types_as_interpretml_does_keeps_its_codes(kind):
    model = LogisticRegression().fit(NUMBERS / 100, GOOD)
    model.feature_types_in_ = ["continuous", "continuous", kind]
    assert_depot_is_a_code(model)


def test_a_declaration_wins_over_the_models_categories():
    schema = Explainer(passed_on(), NUMBERS, features={"depot": Numeric()}).schema
    assert isinstance(schema.features["depot"], Numeric)


def test_a_number_that_is_binned_before_it_is_encoded_stays_a_number():
    model = make_pipeline(
        FunctionTransformer(lambda X: X // 10), OneHotEncoder(), LogisticRegression()
    )
    schema = Explainer(model.fit(NUMBERS, GOOD), NUMBERS).schema
    assert all(isinstance(feature, Numeric) for feature in schema.features.values())


def test_a_wrapper_that_changes_the_columns_gets_the_frame_untouched():
    class Adding(Homemade):
        def predict_proba(self, rows):
            assert list(rows) == list(NUMBERS)
            return self.inner.predict_proba(rows.assign(wet=rows["rain"] > 40))

        def predict(self, rows):
            return self.predict_proba(rows).argmax(axis=1)

    model = Adding(LGBMClassifier(**LGBM)).fit(NUMBERS.assign(wet=NUMBERS["rain"] > 40), GOOD)
    found(model, NUMBERS, NUMBERS.loc[POOR], ONE)


def test_a_wrapper_that_bins_a_number_for_an_encoder_leaves_it_a_number():
    inner = make_pipeline(OneHotEncoder(), LogisticRegression()).fit(NUMBERS // 10, GOOD)
    schema = Explainer(Homemade(inner), NUMBERS).schema
    assert all(isinstance(feature, Numeric) for feature in schema.features.values())


@pytest.mark.parametrize("name", ["one-hot", "boosting", "LightGBM"])
def test_levels_that_the_model_never_saw_are_named_and_never_proposed(name):
    data = FIELDS.copy()
    data.loc[[3, 4], "soil"] = ["Loam", "loam."]
    message = "'Loam', 'loam.' in 'soil', which the model never saw. Is 'Loam' meant to be 'loam'"
    with pytest.warns(UserWarning, match=message) as caught:
        schema = Explainer(fitted(name, "search")[0], data).schema
    assert sorted(schema.features["soil"].levels) == ["clay", "loam", "sand"]
    assert caught[0].filename == __file__


@pytest.mark.parametrize("levels", [["Köln", "Ulm", "Zug"], ["Aue", "Ulm", "Zoë"]])
def test_xgboost_keeps_its_levels_beyond_ascii(levels):
    data = NUMBERS.assign(town=pd.Categorical(levels * 80))
    model = XGBClassifier(enable_categorical=True, **XGB).fit(data, GOOD)
    assert list(Explainer(model, data).schema.features["town"].levels) == levels


@pytest.mark.parametrize("name", ["XGBoost", "LightGBM"])
def test_plain_columns_get_the_categories_that_a_booster_recorded(name):
    result = explain(fitted(name, "bare")[0], FIELDS, FIELDS.loc[POOR], Target.label(1, 0.7))
    assert_true_to_the_model(result, name, "bare")


@pytest.mark.parametrize("name", ["XGBoost", "LightGBM"])
def test_a_loaded_booster_takes_the_plain_columns_that_it_took_before(name):
    model = fitted(name, "bare")[0]
    target = Target.label(1, 0.7) if name == "XGBoost" else Target.between(0.7, 1)
    result = explain(loaded(model), FIELDS, FIELDS.loc[POOR], target)
    assert_true_to_the_model(result, name, "bare")


@pytest.mark.parametrize(
    "model",
    [XGBClassifier(), LGBMClassifier(), CatBoostClassifier(), HistGradientBoostingClassifier()],
    ids=lambda model: type(model).__name__,
)
def test_an_unfitted_model_reveals_no_categories(model):
    plain = Explainer(lambda rows: rows.sum(axis=1), NUMBERS)
    assert Explainer(model, NUMBERS).schema.features == plain.schema.features


def test_gaps_reach_a_model_fitted_on_an_array_as_nan():
    data = NUMBERS.convert_dtypes().mask(NUMBERS.eq(NUMBERS.loc[POOR, "sun hours"]))
    array = data.to_numpy(float, na_value=np.nan)
    model = HistGradientBoostingClassifier(max_iter=10).fit(array, GOOD)
    result = explain(model, data, data.iloc[[POOR]], ONE)
    assert result.prediction == pytest.approx(model.predict_proba(array)[POOR, 1])
    assert_valid(result, lambda rows: model.predict(rows.to_numpy(float, na_value=np.nan)))


def test_an_array_serves_a_model_that_names_its_columns():
    model = make_pipeline(CatBoostClassifier(**CAT)).fit(NUMBERS, GOOD)
    result = explain(model, NUMBERS.to_numpy(), NUMBERS.to_numpy()[POOR], ONE)
    assert_valid(result, lambda rows: model.predict(rows.to_numpy()))
