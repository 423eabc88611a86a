"""Models of the real libraries, bare and wrapped, fitted on one table of fields."""

from functools import cache

import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

from tests.behaviour.support import table

FIELDS = table(
    240, rain=(0.0, 90.0), sun=(0, 12), soil=["clay", "loam", "sand"], depot=[10, 20, 70]
)
FIELDS = FIELDS.rename(columns={"sun": "sun hours"})
CROP = FIELDS["rain"] + 5 * FIELDS["sun hours"]
CROP += 30 * (FIELDS["soil"] == "loam") + 30 * (FIELDS["depot"] == 20)
GOOD = ((CROP > 95) ^ (FIELDS.index % 17 == 0)).astype(int)
POOR = int((CROP - 60).abs().idxmin())
# Neither is sorted, so that a model which reads only the codes would notice.
TYPED = FIELDS.astype(
    {
        "soil": pd.CategoricalDtype(["sand", "clay", "loam"]),
        "depot": pd.CategoricalDtype([70, 10, 20]),
    }
)
CAT = {"iterations": 15, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
LGBM = {"n_estimators": 15, "verbose": -1, "n_jobs": 1, "min_data_per_group": 5}
XGB = {"n_estimators": 15, "n_jobs": 1}


def encoded():
    codes = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder())
    columns = make_column_transformer((codes, ["soil", "depot"]), remainder=StandardScaler())
    return make_pipeline(columns, LogisticRegression())


class Homemade:
    """A wrapper that follows no library's conventions."""

    def __init__(self, inner):
        self.inner = inner

    def fit(self, rows, outcome):
        self.classes_ = self.inner.fit(rows, outcome).classes_
        return self

    def predict(self, rows):
        return self.inner.predict(rows)

    def predict_proba(self, rows):
        return self.inner.predict_proba(rows)


ESTIMATORS = {
    "one-hot": (encoded, FIELDS),
    "boosting": (
        lambda: HistGradientBoostingClassifier(max_iter=15, categorical_features=["soil", "depot"]),
        FIELDS,
    ),
    "XGBoost": (lambda: XGBClassifier(enable_categorical=True, **XGB), TYPED),
    "LightGBM": (lambda: LGBMClassifier(**LGBM), TYPED),
    # scikit-learn can clone a tuple of `cat_features`, but not a list.
    "CatBoost": (lambda: CatBoostClassifier(cat_features=(2, 3), **CAT), FIELDS),
}
WRAPPERS = {
    "bare": lambda model: model,
    "pipeline": lambda model: make_pipeline("passthrough", model),
    "search": lambda model: GridSearchCV(model, {}, cv=2),
    "threshold": lambda model: FixedThresholdClassifier(make_pipeline(model), threshold=0.6),
    "calibrated": lambda model: CalibratedClassifierCV(FrozenEstimator(model), cv=2),
    "voting": lambda model: VotingClassifier([("only", model)], voting="soft"),
    "homemade": Homemade,
}
MODELS = [(name, wrapper) for name in ESTIMATORS for wrapper in WRAPPERS]
MODELS += [("statsmodels", form) for form in ("frame", "constant", "formula")]


@cache
def fitted(name, wrapper):
    """The model, its table, and the user's own call for the chance of a good crop."""
    if name == "statsmodels":
        return _regression(wrapper)
    build, data = ESTIMATORS[name]
    inner = build().fit(data, GOOD) if wrapper == "calibrated" else build()
    model = WRAPPERS[wrapper](inner).fit(data, GOOD)
    return model, data, lambda rows: model.predict_proba(as_fitted(rows, data))[:, 1]


def as_fitted(rows, data):
    return rows[list(data)].astype(object).astype(data.dtypes)


def _regression(form):
    if form == "formula":
        terms = "good ~ rain + Q('sun hours') + soil + C(depot)"
        model = smf.logit(terms, FIELDS.assign(good=GOOD)).fit(disp=0)
        return model, FIELDS, model.predict
    data = FIELDS[["rain", "sun hours"]]
    table = sm.add_constant(data) if form == "constant" else data.assign(level=1)
    model = sm.Logit(GOOD, table).fit(disp=0)
    shown = data if form == "constant" else table
    return model, shown, lambda rows: model.predict(rows.assign(const=1)[list(table)])


def assert_true_to_the_model(result, name, wrapper):
    """For the target of a chance of at least 0.7, from the row `POOR`."""
    _, data, chance = fitted(name, wrapper)
    assert abs(result.prediction - chance(data.iloc[[POOR]]).item()) < 1e-6
    assert result.status == "found"
    assert (chance(result.counterfactuals) >= 0.7).all()
    if "depot" in data:
        assert set(result.schema.features["depot"].levels) == {10, 20, 70}
