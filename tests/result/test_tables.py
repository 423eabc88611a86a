from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import evocf
from tests.result.cases import diagonal, either_way, found, from_zeros


def test_a_strategy_is_a_set_of_features_described_by_its_nearest_row():
    assert diagonal().strategies.to_dict("list") == {
        "features": [("income",), ("income", "hours")],
        "directions": [("up",), ("up", "up")],
        "needed": [("income",), ("income",)],
        "minimal": [True, False],
        "variants": [1, 3],
        "best": [0, 1],
        "effort": [3 + 1 + 2 * 3 / 8, 4 + 2 + 2 * 2 / 8],
        "prediction": [True, True],
        "distance": [3, 4],
        "n_changed": [1, 2],
        "implausibility": [3 / 8, 2 / 8],
    }


def test_changes_say_what_is_needed_where_that_is_known():
    changes = diagonal().changes
    assert changes.columns.tolist() == ["counterfactual", "feature", "old", "new", "needed"]
    assert changes.to_numpy().tolist()[:5] == [
        [0, "income", 1, 4, True],
        [1, "income", 1, 4, True],
        [1, "hours", 1, 2, False],
        [2, "income", 1, 4, pd.NA],
        [2, "hours", 1, 3, pd.NA],
    ]


def test_each_kind_of_feature_has_its_direction_and_readable_values():
    data = pd.DataFrame(
        {
            "dose": np.array([0.3, 0.1], "float32"),
            "size": pd.Categorical(["S", "L"], ["S", "L"], ordered=True),
            "city": ["Ulm", "Bonn"],
            "floor": pd.array([None, 2], "Int64"),
            "fuel_gas": [1, 0],
            "fuel_oil": [0, 1],
        }
    )

    def model(rows):
        return (rows == data.iloc[[1] * len(rows)].set_axis(rows.index)).fillna(False).all(axis=1)

    features = {"fuel": evocf.OneHot(["fuel_gas", "fuel_oil"])}
    result = found(model, data, data.iloc[[0]], features=features)
    assert result.strategies["directions"][0] == ("down", "up", "to Bonn", "to 2", "to oil")
    assert result.changes[["feature", "old", "new"]].to_numpy().tolist() == [
        ["dose", 0.3, 0.1],
        ["size", "S", "L"],
        ["city", "Ulm", "Bonn"],
        ["floor", pd.NA, 2],
        ["fuel", "gas", "oil"],
    ]


def test_kept_gaps_unknown_levels_and_derived_columns_are_no_changes():
    data = pd.DataFrame({"n": [1, 2], "twice": [2, 4], "pay": [1.0, 2.0], "city": ["Ulm", "Bonn"]})
    row = {"n": 1, "twice": 2, "pay": np.nan, "city": "Jena"}
    features = {"twice": evocf.Derived(lambda rows: rows["n"] * 2)}
    result = found(lambda rows: rows["twice"] > 3, data, row, features=features)
    assert result.best(1).changes[["feature", "role"]].to_numpy().tolist() == [
        ["n", "action"],
        ["twice", "effect"],
    ]


def test_importance_is_the_share_of_strategies_that_need_a_feature():
    def model(rows):
        return (rows["a"] >= 1) & ((rows["b"] >= 1) | (rows["c"] >= 2))

    importance = from_zeros(model, "dcba").importance
    assert list(importance.items()) == [("a", 1), ("c", 0.5), ("b", 0.5), ("d", 0)]


def test_near_copies_do_not_inflate_importance():
    rows = [(1, 1, 1, 0), (4, 2, 1, 0), (4, 1, 2, 0), (2, 5, 5, 1), (5, 3, 3, 0)]
    data = pd.DataFrame(rows, columns=["a", "x", "y", "b"])
    model, row = lambda rows: (rows["a"] >= 4) | (rows["b"] == 1), data.iloc[[0]]
    result = found(model, data, row, exclude_records=False)
    assert sum("a" in features for features in result.strategies["features"]) >= 3
    assert result.importance.to_dict() == {"a": 0.5, "b": 0.5, "x": 0, "y": 0}


def test_the_tables_of_no_answer_are_empty_and_keep_their_columns():
    full, empty = diagonal(), from_zeros(lambda rows: rows["a"] > 9, "a")
    for name in ("changes", "strategies"):
        assert getattr(empty, name).empty
        assert getattr(empty, name).columns.equals(getattr(full, name).columns)
    assert empty.importance.to_dict() == {"a": 0}


def test_a_strategy_states_only_what_its_variants_share_and_how_far_it_reaches():
    result = either_way()
    table = result.strategies
    assert table[["features", "directions", "furthest_prediction"]].to_numpy().tolist() == [
        [("colour",), ("to one of 2 values",), 2],
        [("a",), ("up or down",), 20],
        [("a", "colour"), ("up or down", "to one of 2 values"), 22],
    ]
    furthest = result.counterfactuals.loc[table["furthest"]]
    assert furthest.to_numpy().tolist() == [[1, "b"], [4, "r"], [4, "b"]]


def test_the_lowest_reaches_down():
    explainer = evocf.Explainer(lambda rows: rows["a"], features={"a": evocf.Numeric(0, 4, mad=1)})
    table = explainer.explain({"a": 3}, evocf.Target.lowest()).strategies
    assert table[["directions", "furthest_prediction"]].to_numpy().tolist() == [[("down",), 0]]


@pytest.mark.parametrize("name", ["furthest", "furthest_prediction", "breaks"])
def test_a_column_gives_way_to_an_objective_of_its_name(name, tmp_path):
    features = {"a": evocf.Numeric(0, 3, decimals=0, mad=1)}
    explainer = evocf.Explainer(lambda rows: 2.0 * rows["a"], features=features)
    objectives = {name: lambda candidates, row: 10.0 * candidates["a"]}
    result = explainer.explain({"a": 0}, evocf.Target.highest(), objectives=objectives)
    replace(result, broken=(("a is small",),) * 3).save(tmp_path / "result.json")
    result = evocf.load(tmp_path / "result.json")
    result.save(tmp_path / "result.csv")
    table = pd.read_csv(tmp_path / "result.csv")
    assert (result.strategies[name].tolist(), table[name].tolist()) == ([10], [10, 20, 30])
    ours = {"furthest": 2, "furthest_prediction": 6, "breaks": "a is small"}[name]
    assert (table if name == "breaks" else result.strategies)[f"evocf_{name}"][0] == ours
