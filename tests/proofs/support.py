"""Small seeded questions, a caller of the prover, and the answer by brute force."""

import contextlib
import functools
import math
import time
import warnings

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, linear_model, preprocessing, svm, tree
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.pipeline import make_pipeline, make_union
from xgboost import XGBClassifier, XGBRegressor, XGBRFClassifier

import evocf
from evocf.models.calls import run
from evocf.problem import objectives
from evocf.problem.problem import CounterfactualProblem
from evocf.proofs.agreement import Agreement
from evocf.proofs.nearest import NearestProver
from evocf.proofs.reading import read_ways
from evocf.search.method import meets_bound
from evocf.search.solve import solve

NUMBERS = ["count", "share"]
KINDS = ["b", "d", "a", "c"]


def table(seed=0, *, gaps=False, size=300):
    """Rows on a grid of 13 × 16 × 4 values, and a bumpy outcome."""
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(
        {
            "count": rng.integers(0, 13, size),
            "kind": pd.Categorical(rng.choice(KINDS, size), KINDS),
            "share": rng.integers(-5, 11, size) / 10,
        }
    )
    effects = rng.normal(size=4)[data["kind"].cat.codes]
    y = data["count"] / 4 + np.sin(4 * data["share"]) + effects + rng.normal(0, 0.5, size)
    if gaps:
        lost = rng.random((2, size)) < 0.15
        data["share"], data["kind"] = data["share"].mask(lost[0]), data["kind"].mask(lost[1])
        y += lost[0] - 1.0 * lost[1]
    return data, y - y.min() + 0.1


def encoded(estimator, numbers="passthrough", levels=None, **options):
    levels = levels or preprocessing.OneHotEncoder()
    columns = make_column_transformer((levels, ["kind"]), (numbers, NUMBERS), **options)
    return make_pipeline(columns, estimator)


def scaled(estimator):
    return encoded(estimator, preprocessing.StandardScaler())


def filled(estimator, *steps):
    return encoded(estimator, make_pipeline(SimpleImputer(add_indicator=True), *steps))


FEW = {"n_estimators": 6, "max_depth": 3, "random_state": 0}
HIST = {"max_iter": 6, "max_depth": 3, "min_samples_leaf": 5, "learning_rate": 0.5}
XGB = FEW | {"enable_categorical": True, "max_cat_to_onehot": 1, "n_jobs": 1}
LGBM = FEW | {"verbose": -1, "min_data_per_group": 5, "learning_rate": 0.5, "n_jobs": 1}
CAT = FEW | {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
LOG = preprocessing.FunctionTransformer(np.arcsinh)
BINS = preprocessing.KBinsDiscretizer(4, encode="onehot-dense", strategy="uniform")
ORDINAL = preprocessing.OrdinalEncoder()
QUANTILES = preprocessing.QuantileTransformer(n_quantiles=7)
TARGETS = preprocessing.TargetEncoder(cv=2)
CLIPPED = make_pipeline(preprocessing.RobustScaler(), preprocessing.MinMaxScaler(clip=True))
RESHAPED = make_union(
    preprocessing.PowerTransformer(),
    make_pipeline(preprocessing.MaxAbsScaler(), preprocessing.Binarizer(threshold=0.5)),
)
with warnings.catch_warnings():  # it is read for as long as XGBoost has it
    warnings.filterwarnings("ignore", "`XGBRFClassifier` is deprecated")
    XGB_FOREST = XGBRFClassifier(**XGB)

# Each with its number of classes (0 for a regression), and whether it takes missing values.
MODELS = {
    "linear": (scaled(linear_model.LinearRegression()), 0, False),
    "poisson": (filled(linear_model.PoissonRegressor(alpha=0.01), LOG), 0, True),
    "logistic": (filled(linear_model.LogisticRegression(), preprocessing.MinMaxScaler()), 2, True),
    "multinomial": (scaled(linear_model.LogisticRegression()), 4, False),
    "scorecard": (encoded(linear_model.LogisticRegression(), BINS), 2, False),
    "splines": (encoded(linear_model.Ridge(), preprocessing.SplineTransformer()), 0, False),
    "margin": (scaled(svm.LinearSVC()), 3, False),
    "target-encoded": (encoded(linear_model.LogisticRegression(), QUANTILES, TARGETS), 3, False),
    "clipped": (encoded(linear_model.Ridge(), CLIPPED), 0, False),
    "ranked": (encoded(ensemble.RandomForestRegressor(**FEW), QUANTILES, TARGETS), 0, True),
    "reshaped": (encoded(ensemble.GradientBoostingRegressor(**FEW), RESHAPED), 0, False),
    "tree": (scaled(tree.DecisionTreeClassifier(min_samples_leaf=2, random_state=0)), 3, False),
    "regression-tree": (filled(tree.DecisionTreeRegressor(random_state=0)), 0, True),
    "votes": (
        encoded(ensemble.RandomForestClassifier(4, bootstrap=False, random_state=0)),
        2,
        True,
    ),
    "forest": (encoded(ensemble.RandomForestClassifier(**FEW), levels=ORDINAL), 3, True),
    "extra-trees": (encoded(ensemble.ExtraTreesRegressor(**FEW), make_union(LOG, BINS)), 0, False),
    "boosting": (scaled(ensemble.GradientBoostingClassifier(learning_rate=1, **FEW)), 3, False),
    "exponential": (
        scaled(ensemble.GradientBoostingClassifier(loss="exponential", **FEW)),
        2,
        False,
    ),
    "selected": (
        encoded(
            make_pipeline(SelectKBest(f_regression, k=4), ensemble.GradientBoostingRegressor(**FEW))
        ),
        0,
        False,
    ),
    "histogram": (ensemble.HistGradientBoostingClassifier(**HIST), 3, True),
    "gamma": (ensemble.HistGradientBoostingRegressor(loss="gamma", **HIST), 0, True),
    "tuned": (
        GridSearchCV(ensemble.HistGradientBoostingClassifier(**HIST), {"max_depth": [2]}, cv=2),
        2,
        True,
    ),
    "threshold": (
        FixedThresholdClassifier(
            scaled(ensemble.RandomForestClassifier(**FEW)), threshold=0.7, pos_label=0
        ),
        2,
        False,
    ),
    "tuned-threshold": (
        scaled(TunedThresholdClassifierCV(linear_model.LogisticRegression(), cv=2, thresholds=7)),
        2,
        False,
    ),
    "xgboost": (XGBClassifier(**XGB), 2, True),
    "xgboost-classes": (XGBClassifier(**XGB), 3, True),
    "xgboost-counts": (XGBRegressor(objective="count:poisson", **XGB), 0, True),
    "xgboost-forest": (XGB_FOREST, 2, True),
    "xgboost-sparse": (encoded(XGBRegressor(**XGB), sparse_threshold=1), 0, False),
    "lightgbm": (LGBMClassifier(sigmoid=0.7, **LGBM), 2, True),
    "lightgbm-classes": (LGBMClassifier(**LGBM), 3, True),
    "lightgbm-forest": (
        LGBMRegressor(boosting_type="rf", subsample=0.5, subsample_freq=1, **LGBM),
        0,
        True,
    ),
    "catboost": (encoded(CatBoostClassifier(**CAT)), 2, True),
    "catboost-classes": (encoded(CatBoostClassifier(nan_mode="Max", **CAT)), 3, True),
    "catboost-depthwise": (scaled(CatBoostRegressor(grow_policy="Depthwise", **CAT)), 0, True),
}


@contextlib.contextmanager
def seeded():
    """For fitting. Some steps draw from the global generator, and some warn of their defaults."""
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(0)  # noqa: NPY002
    with warnings.catch_warnings(action="ignore"):
        yield
    np.random.set_state(state)  # noqa: NPY002


@functools.cache
def fitted(name, seed=0):
    """A fitted model and its data."""
    model, classes, gaps = MODELS[name]
    data, y = table(seed, gaps=gaps)
    outcome = pd.qcut(y, classes, labels=False) if classes else y
    with seeded():
        return clone(model).fit(data, outcome), data


def question_of(model, data, row, target, *, features=None, distance="mad", **limits):
    explainer = evocf.Explainer(model, data, features=features, distance=distance)
    return explainer.problem(row, target, constraints=evocf.Constraints(**limits)).question


def random_target(model, data, rng):
    if not len(getattr(model, "classes_", [])):
        low, high = np.sort(rng.choice(model.predict(data), 2)).astype(float)
        return [
            evocf.Target.between(high, math.inf),
            evocf.Target.between(-math.inf, low),
            evocf.Target.between(low, high),
            evocf.Target.value(high, 0.05),
        ][rng.integers(4)]
    shares = [None, None, 0.5, 0.75, 1] if hasattr(model, "predict_proba") else [None]
    return evocf.Target.label(rng.choice(model.classes_), shares[rng.integers(len(shares))])


def random_question(model, data, rng):
    limits = [
        {"immutable": ["kind"]},
        {"increase_only": ["count"]},
        {"bounds": {"share": (0.2, 0.8)}},
        {"allowed": {"kind": ["a", "b"]}},
        {"allowed": {"count": [1, 5, 6, 11]}},
        {"steps": {"share": 0.25}},
        {"within": {"count": 3}},
        {"max_changed": 2},
        {"costs": {"kind": 0.3, "count": 2}},
        {"costs": {"kind": {"a": 5, "b": 0.1, "d": 0.5}}},
        {"mutable": ["count", "kind"]},
        {"fill_missing": False},
    ]
    first = model[0] if isinstance(model, list) else model
    target, distance = random_target(first, data, rng), rng.choice(["mad", "manhattan", "gower"])
    for _ in range(20):
        chosen = {
            key: value for limit in limits if rng.random() < 0.2 for key, value in limit.items()
        }
        row = data.iloc[[rng.integers(len(data))]]
        try:
            question = question_of(model, data, row, target, distance=str(distance), **chosen)
        except ValueError:  # the constraints contradict each other
            continue
        if not reaches(question, question.space.origin[None])[0]:
            break
    return question


def rng_for(name, seed=0):
    return np.random.default_rng([seed, *name.encode()])


def reaches(question, X):
    run(question.read_own())
    return run(question.read(X, exact=True)).gap <= question.target.tolerance


def distances(question, X):
    return objectives.distances(question, X, question.space.changed(X))


def valid_rows(question):
    """Every valid row, nearest first."""
    X = question.space.every_row()
    X = X[reaches(question, X) & question.admits(X)]
    return X[np.argsort(distances(question, X))]


def soon(seconds=30):
    return time.monotonic() + seconds


def read_models(question):
    (models,) = read_ways(question)
    return models


def solve_alone(question, seconds=30):
    """The solver's rows and its bound, without a search."""
    return run(NearestProver(read_models(question)).solve(math.inf, soon(seconds)))


def assert_agrees(question):
    """On every row of the grid."""
    run(Agreement(read_models(question)).check_rows(question.space.every_row()))


def prove(question, **settings):
    """The nearest distance and the bound. So few rows are evolved that the solver must find it."""
    method = evocf.Exact(**{"max_evaluations": 60, "generations": 1, "time_limit": 30} | settings)
    outcome = run(solve(CounterfactualProblem(question), method, seed=0))
    nearest = outcome.problem.evaluations.distance[outcome.entries].min(initial=math.inf)
    return nearest, outcome.lower_bound


def assert_proven(question):
    truth = distances(question, valid_rows(question)).min(initial=math.inf)
    # With no known row to cap it, the program must hold the nearest one too.
    rows, alone = solve_alone(question)
    assert np.array_equal(question.space.repair(rows), rows, equal_nan=True)
    assert alone <= truth
    if not question.is_met(run(question.read_own())):
        nearest, bound = prove(question)
        assert bound <= truth * (1 + 1e-11)
        assert meets_bound(nearest, bound)
        assert math.isclose(nearest, truth, rel_tol=1e-4)
