"""Reads XGBoost, LightGBM and CatBoost from their own JSON."""

import json
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from evocf.arrays import Floats
from evocf.models.fitted.categories import lightgbm_settings
from evocf.proofs.readers.estimator import (
    LEAF,
    SINGLE,
    Estimator,
    Link,
    Tree,
    as_doubles,
    as_singles,
    by_class,
    in_column,
    unreadable,
)

_XGBOOST_EPSILON = 1e-6  # its first probability keeps so far from 0 and 1
_HOPELESS = 750  # a score so far behind has a probability of 0, as a double
_OBJECTIVES: dict[Link, str] = {
    "identity": """reg:squarederror reg:squaredlogerror reg:absoluteerror reg:pseudohubererror
        reg:quantileerror regression regression_l1 huber fair quantile mape
        RMSE MAE MAPE Quantile Huber Expectile LogCosh Lq""",
    "log": "count:poisson reg:gamma reg:tweedie poisson gamma tweedie Poisson Tweedie",
    "softmax": """binary:logistic multi:softprob multi:softmax binary multiclass
        Logloss CrossEntropy MultiClass""",
}


def _link(model: Any, objective: str) -> Link:
    for link, names in _OBJECTIVES.items():
        if objective in names.split() and (link == "softmax") == _classifies(model):
            return link
    raise unreadable(model, f"with the objective {objective}")


def _classifies(model: Any) -> bool:
    return type(model).__name__.endswith("Classifier")


def _coded(table: Any, categories: list[Any]) -> Any:
    """`table` with its pandas categories as positions in the fitted `categories`, if any."""
    if not isinstance(table, pd.DataFrame):
        return table
    table, fitted = table.copy(), iter(categories)
    for name, column in table.select_dtypes("category").items():
        codes = column.cat.set_categories(next(fitted, None) or column.cat.categories).cat.codes
        table[name] = codes.where(codes >= 0)
    return table


def _xgboost(model: Any) -> Estimator:
    learner = json.loads(model.get_booster().save_raw("json"))["learner"]
    link, booster = _link(model, learner["objective"]["name"]), learner["gradient_booster"]
    settings = learner["learner_model_param"]
    if booster["name"] == "dart" or booster["model"].get("weight_drop"):  # by XGBoost's version
        raise unreadable(model, "with dropout (DART)")
    if booster["name"] != "gbtree":
        raise unreadable(model, f"with the booster {booster['name']}")
    stored, width = booster["model"], max(1, int(settings["num_class"]))
    leaf_sizes = [int(tree["tree_param"]["size_leaf_vector"]) for tree in stored["trees"]]
    if int(settings["num_target"]) > 1 or max(leaf_sizes, default=1) > 1:
        raise unreadable(model, "with several outputs in a tree")
    if model.missing is not None and not np.isnan(model.missing):
        raise unreadable(model, f"with missing={model.missing}")
    last = int(learner["attributes"].get("best_iteration", -2))
    trees = [
        _xgboost_tree(tree, partial(in_column, column=column, width=width, link=link))
        for tree, column in zip(stored["trees"], stored["tree_info"], strict=True)
    ][: stored["iteration_indptr"][last + 1]]
    start = np.broadcast_to(as_singles(json.loads(settings["base_score"])), width)
    if width == 1 and link != "identity":  # it is stored as an output
        start = np.log(start) if link == "log" else _xgboost_logit(start)
    columns = stored.get("cats", {}).get("enc", [])
    categories = [_xgboost_levels(column) for column in columns if column["values"]]
    return Estimator(
        by_class(start, link),
        link,
        trees,
        partial(_xgboost_inputs, categories=categories),
        precision=SINGLE,
        zero_may_be_missing=True,
    )


def _xgboost_logit(probabilities: Floats) -> Floats:
    """In XGBoost's own arithmetic, which loses many digits near 1."""
    clipped = probabilities.clip(_XGBOOST_EPSILON, 1 - _XGBOOST_EPSILON).astype(np.float32)
    return as_doubles(-np.log(1 / clipped - 1))


def _xgboost_inputs(table: Any, categories: list[Any]) -> Floats:
    if not sparse.issparse(table):
        return as_singles(_coded(table, categories))
    # What a sparse table leaves out is missing, but a zero that it stores is a value.
    stored, inputs = table.tocoo(), np.full(table.shape, np.nan)
    inputs[stored.row, stored.col] = stored.data
    return as_singles(inputs)


def _xgboost_levels(column: dict[str, Any]) -> Any:
    if "offsets" not in column:
        return column["values"]
    text = bytes(byte % 256 for byte in column["values"])
    if not text.isascii():  # XGBoost cuts such names in the wrong places, so go by the data's order
        return None
    return [text[start:end].decode() for start, end in pairwise(column["offsets"])]


def _xgboost_tree(tree: dict[str, Any], widen: Callable[[Any], Floats]) -> Tree:
    left, right = np.array(tree["left_children"]), np.array(tree["right_children"])
    numbers = np.array(tree["split_conditions"], np.float32)
    by_level = np.array(tree["split_type"], bool)  # there, the listed levels go right
    spans = zip(*(tree[f"categories_{key}"] for key in ("nodes", "segments", "sizes")), strict=True)
    return Tree(
        np.where(left < 0, LEAF, tree["split_indices"]),
        np.where(by_level, np.nan, np.nextafter(numbers, -np.inf)).astype(float),  # it asks "<"
        np.where(by_level, right, left),
        np.where(by_level, left, right),
        np.array(tree["default_left"], bool) ^ by_level,
        widen(numbers),
        {node: tree["categories"][start : start + size] for node, start, size in spans},
    )


def _flattened(root: Any, children: tuple[str, str]) -> tuple[list[Any], Any, Any]:
    """The nodes of a nested tree, and the positions of their left and right children."""
    nodes, left = [root], []
    for node in nodes:
        left.append(len(nodes))
        nodes.extend(node[side] for side in children if side in node)
    return nodes, np.array(left), np.array(left) + 1


def _lightgbm(model: Any) -> Estimator:
    stored = model.booster_.dump_model()
    objective, *options = stored.get("objective", "custom").split()
    link, width = _link(model, objective), stored["num_tree_per_iteration"]
    settings = lightgbm_settings(model.booster_)
    for setting in ("linear_tree", "zero_as_missing", "reg_sqrt"):
        if settings.get(setting) == "1":
            raise unreadable(model, f"with {setting}")
    scale = float(dict(option.split(":") for option in options).get("sigmoid", 1))
    if stored["average_output"]:
        scale *= width / len(stored["tree_info"])

    def read(root: Any, column: int) -> Tree:
        nodes, left, right = _flattened(root, ("left_child", "right_child"))
        levels = {
            at: [int(code) for code in str(node["threshold"]).split("||")]
            for at, node in enumerate(nodes)
            if node.get("decision_type") == "=="
        }
        threshold = np.array(
            [np.nan if at in levels else node.get("threshold", 0) for at, node in enumerate(nodes)]
        )
        # A column that had no missing value in training takes one for a zero.
        learned = [node.get("missing_type") == "NaN" for node in nodes]
        default = [node.get("default_left", False) for node in nodes]
        return Tree(
            np.array([node.get("split_feature", LEAF) for node in nodes]),
            threshold.astype(float),
            left,
            right,
            np.where(learned, default, threshold >= 0) & ~np.isnan(threshold),
            in_column([scale * node.get("leaf_value", 0) for node in nodes], column, width, link),
            levels,
        )

    def cast(table: Any) -> Floats:
        # scikit-learn's validation makes doubles of objects. LightGBM narrows any other array.
        if isinstance(table, np.ndarray) and table.dtype not in (float, object):
            return as_singles(table)
        return as_doubles(_coded(table, stored["pandas_categorical"] or []))

    trees = [read(t["tree_structure"], t["tree_index"] % width) for t in stored["tree_info"]]
    return Estimator(by_class(np.zeros(width), link), link, trees, cast)


def _catboost(model: Any) -> Estimator:
    link = _link(model, model.get_all_params()["loss_function"].partition(":")[0])
    kinds = ("cat", "text", "embedding")
    if any(getattr(model, f"get_{kind}_feature_indices")() for kind in kinds):
        raise unreadable(model, "with features other than numbers")
    if _classifies(model) and model.get_probability_threshold() != 0.5:
        raise unreadable(model, "with a probability threshold")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        model.save_model(str(path), format="json")
        stored = json.loads(path.read_bytes())
    columns = stored["features_info"]["float_features"]
    missing_left = np.array([column["nan_value_treatment"] != "AsTrue" for column in columns])
    scale, bias = stored["scale_and_bias"]

    def read(splits: list[Any], left: Any, values: Any) -> Tree:
        inputs = np.array([split.get("float_feature_index", LEAF) for split in splits])
        borders = as_singles([split.get("border", 0) for split in splits])
        values = by_class(scale * np.array(values), link)
        return Tree(inputs, borders, left, left + 1, missing_left[inputs], values)

    trees = []
    for tree in stored.get("oblivious_trees", []):
        # The last split gives the highest bit of a leaf's number.
        layers: list[Any] = [*reversed(tree["splits"] or []), {}]
        splits = [split for depth, split in enumerate(layers) for _ in range(2**depth)]
        values = np.reshape(tree["leaf_values"], (-1, len(bias)))
        trees.append(read(splits, 2 * np.arange(len(splits)) + 1, np.vstack([values[1:], values])))
    for root in stored.get("trees", []):
        nodes, left, _ = _flattened(root, ("left", "right"))
        padded = [np.broadcast_to(node.get("value", 0), len(bias)) for node in nodes]
        trees.append(read([node.get("split", {}) for node in nodes], left, padded))
    estimator = Estimator(by_class(bias, link), link, trees)
    if _classifies(model) and len(model.classes_) > len(estimator.intercept):
        seen = stored["model_info"]["class_params"]["class_to_label"]
        return _with_unseen_classes(estimator, np.eye(len(model.classes_))[seen])
    return estimator


def _with_unseen_classes(estimator: Estimator, places: Floats) -> Estimator:
    """`places` has a row for each score, with a 1 at its class. The other classes never win."""
    lowest = estimator.intercept.min() + sum(tree.leaf_values.min() for tree in estimator.trees)
    intercept = np.where(places.any(axis=0), estimator.intercept @ places, lowest - _HOPELESS)
    trees = [replace(tree, values=tree.values @ places) for tree in estimator.trees]
    return replace(estimator, intercept=intercept, trees=trees)


_FAMILIES = {
    "xgboost.XGB": _xgboost,
    "xgboost.XGBRF": _xgboost,
    "lightgbm.LGBM": _lightgbm,
    "catboost.CatBoost": _catboost,
}
READERS: dict[str, Callable[[Any], Estimator]] = {
    f"{family}{task}": reader
    for family, reader in _FAMILIES.items()
    for task in ("Classifier", "Regressor")
}
