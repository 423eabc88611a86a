"""A reader agrees with its model, and a reading that does not proves nothing."""

import math
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn import ensemble
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    SplineTransformer,
    StandardScaler,
)
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import evocf
from evocf.models.calls import run
from evocf.proofs.agreement import Agreement, Misread
from evocf.proofs.boxes import BoxProver
from evocf.proofs.program.leaves import TreeWalker
from evocf.proofs.readers import pipelines
from tests.proofs.support import (
    CAT,
    FEW,
    HIST,
    LGBM,
    XGB,
    assert_agrees,
    fitted,
    question_of,
    read_models,
    rng_for,
    seeded,
    solve_alone,
    soon,
)

ONE = evocf.Target.label(1)
NUMBERS = ["ratio", "amount"]
LIBRARIES = {
    "logistic": make_pipeline(StandardScaler(with_mean=False), LogisticRegression()),
    "forest": ensemble.RandomForestClassifier(**FEW),
    "boosting": ensemble.GradientBoostingClassifier(**FEW),
    "histogram": ensemble.HistGradientBoostingClassifier(**HIST),
    "xgboost": XGBClassifier(**XGB),
    "lightgbm": LGBMClassifier(**LGBM),
    "catboost": CatBoostClassifier(**CAT),
}


def loans(rng):
    """The data has every other value of the grid, so the others lie on the thresholds."""
    data = pd.DataFrame(
        {
            "ratio": rng.integers(-5, 26, 300) * 2 / 100,
            "amount": rng.integers(0, 6, 300) * 2,
            "owner": rng.random(300) < 0.5,
            "town": rng.choice(["Aue", "Ulm"], 300),
        }
    )
    merit = np.sin(20 * data["ratio"]) + data["amount"] / 10 + data["owner"] / 2
    merit += (data["town"] == "Ulm") / 2 + rng.normal(0, 0.3, 300)
    return data, (merit > merit.median()).astype(int)


def columns(**options):
    encoder = OneHotEncoder(), ["town"]
    return make_column_transformer(encoder, remainder="passthrough", **options)


def bare(data, **dtypes):
    return data[NUMBERS].astype(dtypes), []


SPLINES = SplineTransformer(n_knots=3, degree=1, sparse_output=True)
# Each gives the user's table, and the steps through which it reaches the estimator.
ROUTES = {
    "object": lambda data: (data, [columns(sparse_threshold=0)]),
    "nullable": lambda data: bare(data, ratio="Float64", amount="Int64"),
    "float32": lambda data: bare(data, ratio="float32", amount="int16"),
    "array": lambda data: (data[NUMBERS], [FunctionTransformer(validate=True)]),
    "sparse": lambda data: (data.astype({"owner": int}), [columns(sparse_threshold=1)]),
    "stored zeros": lambda data: (data[NUMBERS], [SPLINES]),
    "large units": lambda data: bare(data.assign(amount=data["amount"] * 10**8)),
    "categories": lambda data: (data.astype({"town": "category"}), []),
}
UNSUPPORTED = {("histogram", "sparse"), ("histogram", "stored zeros")}
UNSUPPORTED |= {(name, "categories") for name in ("logistic", "forest", "boosting", "catboost")}
CASES = [(name, way) for name in LIBRARIES for way in ROUTES if (name, way) not in UNSUPPORTED]


def saved_and_loaded(model, folder):
    """By the library's own format, where it has one for the estimator."""
    *steps, estimator = (step for _, step in pickle.loads(pickle.dumps(model)).steps)
    if hasattr(estimator, "save_model"):
        estimator.save_model(path := str(folder / "model.ubj"))
        estimator = type(estimator)()
        estimator.load_model(path)
    return make_pipeline(*steps, estimator)


def check_borders(question):
    models, axes = read_models(question), question.space.axes
    walker = TreeWalker(models, axes, [], len(axes), soon())
    run(Agreement(models).check_borders(walker, math.inf))


@pytest.mark.parametrize(("name", "route"), CASES)
def test_a_reader_agrees_with_its_model_however_the_table_reaches_it(name, route, tmp_path):
    data, y = loans(rng_for(name + route))
    data, steps = ROUTES[route](data)
    with seeded():
        model = clone(make_pipeline(*steps, LIBRARIES[name])).fit(data, y)
    amounts = np.linspace(0, data["amount"].max(), 11).astype(int).tolist()
    for each in model, saved_and_loaded(model, tmp_path):
        question = question_of(each, data, data[:1], ONE, allowed={"amount": amounts})
        X, (read,) = question.space.every_row(), read_models(question)
        assert len(np.unique(X[:, 0])) == 61
        real = each.predict_proba(question.frame(X))
        np.testing.assert_allclose(read.estimator.outputs(read.scores(X)), real, atol=1e-5)
        assert read.rounding_error < 1e-3
        assert_agrees(question)
        check_borders(question)


def test_the_routes_give_the_tables_that_they_are_named_after():
    data, _ = loans(rng_for("routes"))

    def table(route):
        given, steps = ROUTES[route](data)
        return clone(make_pipeline(*steps)).fit_transform(given)

    assert table("object").dtype == object
    assert sparse.issparse(table("sparse"))
    assert (table("stored zeros").data == 0).any()


def test_a_proof_does_not_depend_on_the_unit():
    data, y = loans(rng_for("units"))
    bounds = []
    for unit in 1, 10**6:
        table = data[NUMBERS].assign(amount=data["amount"] * unit)
        model = XGBClassifier(**XGB).fit(table, y)
        row = table[model.predict(table) == 0][:1]
        question = question_of(model, table, row, ONE, steps={"amount": unit})
        rows, bound = solve_alone(question)
        assert model.predict(question.frame(rows)).tolist() == [1] * len(rows)
        bounds.append(bound)
    assert 0 < bounds[0] == pytest.approx(bounds[1])


@pytest.mark.parametrize("start", [1e-7, 0.9999])
def test_xgboost_is_read_with_a_start_near_certainty(start):
    data, y = loans(rng_for("start"))
    model = XGBClassifier(base_score=start, max_delta_step=0.1, **XGB).fit(data[NUMBERS], y)
    question = question_of(model, data[NUMBERS], data[NUMBERS][:1], ONE)
    X, (read,) = question.space.every_row(), read_models(question)
    real = model.predict(question.frame(X), output_margin=True)
    assert abs(read.scores(X)[:, 1] - real).max() <= read.rounding_error


def test_a_linear_model_is_read_when_a_step_makes_float32_of_its_table():
    data, y = loans(rng_for("narrow"))
    model = make_pipeline(OneHotEncoder(dtype=np.float32), LogisticRegression())
    data = data[["owner", "town"]]
    assert_agrees(question_of(model.fit(data, y), data, data[:1], ONE))


def needle():
    """A tree that accepts a ratio up to 0.73, but only with three numbers from 20 to 24."""
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.integers(17, 28, (4000, 3)), columns=[*"abc"])
    data[:500] = rng.integers(0, 40, (500, 3))
    data["ratio"] = rng.integers(0, 50, len(data)) * 2 / 100
    y = (data["ratio"] <= 0.72) & data[[*"abc"]].isin(range(20, 25)).all(axis=1)
    return data, y.astype(int)


ROW = {"a": 2, "b": 2, "c": 2, "ratio": 0.9}


def test_a_value_on_a_threshold_is_found_behind_an_array_of_objects():
    data, y = needle()
    data = data.assign(owner=data.index % 2 == 0, town=np.where(data.index % 3, "Aue", "Ulm"))
    encoder = make_column_transformer((OneHotEncoder(), ["town"]), remainder="passthrough")
    model = make_pipeline(encoder, LGBMClassifier(n_estimators=30, verbose=-1, n_jobs=1))
    row = ROW | {"owner": True, "town": "Ulm"}
    question = question_of(model.fit(data, y), data, row, ONE, bounds={"ratio": (0.73, 0.98)})
    assert solve_alone(question).rows[0, :4].tolist() == [20, 20, 20, 0.73]


@pytest.fixture
def misread(monkeypatch):
    """Has each tree of a class of estimators read wrongly, as `change` makes it."""

    def install(kind, change):
        reader = pipelines._READERS[kind]

        def wrong(model):
            estimator = reader(model)
            return replace(estimator, trees=[change(tree) for tree in estimator.trees])

        monkeypatch.setitem(pipelines._READERS, kind, wrong)

    return install


def ratio_moved(by):
    return lambda tree: replace(tree, threshold=tree.threshold + by * (tree.input == 3))


@pytest.mark.parametrize(
    ("row", "limits"),
    [
        (ROW, {"bounds": {"ratio": (0.73, 0.98)}}),
        (ROW, {}),
        (ROW | {"ratio": 0.73}, {"immutable": ["ratio"]}),
        (ROW | {"ratio": 0.73}, {"features": {"ratio": evocf.Fixed()}}),
    ],
    ids=["impossible", "nearest", "immutable", "fixed"],
)
def test_a_threshold_that_is_misread_by_one_grid_value_proves_nothing(misread, row, limits):
    data, y = needle()
    data["ratio"] += 0.005 * (data["ratio"] == 0.72)  # so that 0.73 is accepted
    model = DecisionTreeClassifier(random_state=0).fit(data, y)
    limits = dict(limits)
    features = limits.pop("features", {"ratio": evocf.Numeric(decimals=2)})

    def explain():
        return evocf.Explainer(model, data, features=features).explain(
            row,
            ONE,
            constraints=evocf.Constraints(**limits),
            method=evocf.Exact(max_evaluations=20),
        )

    right = explain()
    assert right.proven
    assert right.counterfactuals.iloc[0].tolist() == [20, 20, 20, 0.73]
    misread("sklearn.DecisionTreeClassifier", ratio_moved(-0.01))
    wrong = explain()
    assert (wrong.proven, wrong.stop_reason) == (False, "misread")
    assert math.isnan(wrong.lower_bound)


def test_a_range_is_not_proven_past_a_misread_threshold(misread):
    data, y = needle()
    data["ratio"] += 0.005 * (data["ratio"] == 0.72)
    model = DecisionTreeClassifier(random_state=0).fit(data, y)
    question = question_of(model, data, ROW, ONE, features={"ratio": evocf.Numeric(decimals=2)})
    low, inside, outside = np.array([[20, 20, 20, 0], [24, 24, 24, 0.73], [24, 24, 24, 0.74]])
    assert run(BoxProver(question)(low[None], low, inside)) is True
    misread("sklearn.DecisionTreeClassifier", ratio_moved(0.01))
    assert run(BoxProver(question)(low[None], low, outside)) is False


def without_a_level(tree):
    return replace(tree, levels={node: levels[1:] for node, levels in tree.levels.items()})


def gaps_reversed(tree):
    return replace(tree, missing_left=~tree.missing_left)


@pytest.mark.parametrize("change", [without_a_level, gaps_reversed])
def test_a_misread_level_or_missing_value_is_noticed_without_a_search(misread, change):
    model, data = fitted("lightgbm")
    row = data[data["share"].isna() & data["kind"].notna()][:1]
    check_borders(question := question_of(model, data, row, ONE))
    misread("lightgbm.LGBMClassifier", change)
    with pytest.raises(Misread):
        check_borders(question)


def test_a_wrong_leaf_is_noticed_where_the_probability_is_tiny(misread):
    data, y = loans(rng_for("tiny"))
    data, slow = data[NUMBERS], {"base_score": 1e-4, "max_delta_step": 0.1, "min_child_weight": 0}
    question = question_of(XGBClassifier(**XGB | slow).fit(data, y), data, data[:1], ONE)
    assert_agrees(question)
    misread("xgboost.XGBClassifier", lambda tree: replace(tree, values=1.2 * tree.values))
    with pytest.raises(Misread):
        assert_agrees(question)
