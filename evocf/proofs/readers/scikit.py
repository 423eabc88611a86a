"""Reads the estimators of scikit-learn."""

from collections.abc import Callable
from typing import Any

import numpy as np

from evocf.arrays import Floats
from evocf.proofs.readers.estimator import (
    DOUBLE,
    LEAF,
    SINGLE,
    Estimator,
    Link,
    Tree,
    as_doubles,
    by_class,
    in_column,
    library_class,
    unreadable,
)


def _link(model: Any) -> Link:
    if hasattr(model, "classes_"):
        return "softmax"
    loss = getattr(model, "_base_loss", getattr(model, "_loss", None))
    return "log" if type(getattr(loss, "link", None)).__name__ == "LogLink" else "identity"


def _linear(model: Any) -> Estimator:
    link, weights = _link(model), np.atleast_2d(as_doubles(model.coef_)).T
    if link != "softmax" and weights.shape[1] > 1:
        raise unreadable(model, "with several outputs")
    loss = getattr(model, "loss", "log_loss")
    one_against_rest = hasattr(model, "loss") or getattr(model, "solver", "") == "liblinear"
    if hasattr(model, "predict_proba") and (
        loss != "log_loss" or (one_against_rest and weights.shape[1] > 1)
    ):
        raise unreadable(model, "with probabilities that are not a softmax")
    return Estimator(
        by_class(np.broadcast_to(model.intercept_, weights.shape[1]), link),
        link,
        cast=as_doubles,
        weights=by_class(weights, link),
        precision=SINGLE if model.coef_.dtype == np.float32 else DOUBLE,
    )


def _tree(tree: Any, values: Floats) -> Tree:
    inputs = np.where(tree.children_left < 0, LEAF, tree.feature)
    missing_left = tree.missing_go_to_left.astype(bool)
    return Tree(
        inputs, tree.threshold, tree.children_left, tree.children_right, missing_left, values
    )


def _forest(model: Any) -> Estimator:
    if model.n_outputs_ > 1:
        raise unreadable(model, "with several outputs")
    trees = []
    for member in getattr(model, "estimators_", [model]):
        if library_class(member) not in READERS:
            raise unreadable(member, "in a forest")
        trees.append(_tree(member.tree_, member.tree_.value[:, 0]))
    return Estimator(np.zeros(trees[0].values.shape[1]), "mean", trees)


def _boosting(model: Any) -> Estimator:
    if model.init not in (None, "zero"):
        raise unreadable(model, "with an init estimator")
    link, width = _link(model), model.estimators_.shape[1]
    scale = 2 if model.loss == "exponential" else 1
    trees = []
    for (_, column), member in np.ndenumerate(model.estimators_):
        values = scale * model.learning_rate * member.tree_.value[:, 0, 0]
        trees.append(_tree(member.tree_, in_column(values, column, width, link)))
    start = model._raw_predict_init(np.zeros((1, model.n_features_in_)))[0]
    return Estimator(by_class(scale * start, link), link, trees)


def _histogram_boosting(model: Any) -> Estimator:
    link, order = _link(model), np.arange(model.n_features_in_)
    if model.is_categorical_ is not None:  # its own encoder moves the categories to the front
        order = np.argsort(~model.is_categorical_, kind="stable")

    def cast(table: Any) -> Floats:
        return as_doubles(model._preprocess_X(table, reset=False))[:, np.argsort(order)]

    def read(predictor: Any, column: int) -> Tree:
        nodes = predictor.nodes
        bits = np.unpackbits(predictor.raw_left_cat_bitsets.view(np.uint8), 1, bitorder="little")
        by_level = np.flatnonzero(nodes["is_categorical"]).tolist()
        return Tree(
            np.where(nodes["is_leaf"], LEAF, order[nodes["feature_idx"]]),
            np.where(nodes["is_categorical"], np.nan, nodes["num_threshold"]),
            nodes["left"].astype(np.intp),
            nodes["right"].astype(np.intp),
            nodes["missing_go_to_left"].astype(bool),
            in_column(nodes["value"], column, model.n_trees_per_iteration_, link),
            {node: np.flatnonzero(bits[nodes["bitset_idx"][node]]) for node in by_level},
        )

    trees = [read(tree, column) for stage in model._predictors for column, tree in enumerate(stage)]
    return Estimator(by_class(model._baseline_prediction[0], link), link, trees, cast)


_LINEAR = """
    ARDRegression BayesianRidge ElasticNet ElasticNetCV GammaRegressor HuberRegressor Lars LarsCV
    Lasso LassoCV LassoLars LassoLarsCV LassoLarsIC LinearDiscriminantAnalysis LinearRegression
    LinearSVC LinearSVR LogisticRegression LogisticRegressionCV Perceptron PoissonRegressor
    QuantileRegressor Ridge RidgeCV RidgeClassifier RidgeClassifierCV SGDClassifier SGDRegressor
    TheilSenRegressor TweedieRegressor
"""
_TREES = {
    **dict.fromkeys(["DecisionTree", "ExtraTree", "ExtraTrees", "RandomForest"], _forest),
    "GradientBoosting": _boosting,
    "HistGradientBoosting": _histogram_boosting,
}
READERS: dict[str, Callable[[Any], Estimator]] = {
    f"sklearn.{family}{task}": reader
    for family, reader in _TREES.items()
    for task in ("Classifier", "Regressor")
} | {f"sklearn.{name}": _linear for name in _LINEAR.split()}
