"""`evaluate` scores anyone's rows as they are."""

import numpy as np
import pandas as pd
import pytest

import evocf
from tests.behaviour.support import TRUE
from tests.behaviour.test_relations import DATA, METHOD, PRODUCT, ROW, loyal


def changed(*changes):
    return pd.DataFrame([ROW | each for each in changes])


def test_it_agrees_with_explain_on_its_own_rows():
    explainer = evocf.Explainer(lambda rows: rows["months"] / 60, DATA)
    asked = ROW, evocf.Target.between(0.4, 1)
    terms = {
        "constraints": evocf.Constraints(costs={"months": 2}, steps={"months": 2}),
        "objectives": {"fees": lambda rows, row: rows["fee"] - row["fee"]},
    }
    result = explainer.explain(*asked, method=METHOD, **terms)
    scores = explainer.evaluate(*asked, result.counterfactuals, **terms)
    measures = result.objectives.drop(columns="on_front")
    expected = measures.assign(unusual=result.unusual, breaks=result.breaks)
    expected.insert(1, "valid", True)
    pd.testing.assert_frame_equal(scores, expected)


def test_rows_are_not_repaired():
    seen = []

    def model(rows):
        seen.append(rows)
        return rows["months"]

    rows = changed({"months": 26.5}, {"months": 900, "total": 45_000}, {"fee": np.nan}, {})
    rows.index = ["half", "far", "gap", "same"]
    scores = evocf.Explainer(model, DATA).evaluate(ROW, evocf.Target.between(26, np.inf), rows)
    assert seen[-1]["months"].tolist() == [26.5, 900, 2, 2]
    assert scores.index.equals(rows.index)
    assert scores["valid"].tolist() == [True, True, False, False]
    assert scores["gap"].tolist() == [0, 0, 24, 24]
    assert scores["n_changed"].tolist() == [1, 2, 1, 0]
    assert scores["breaks"].tolist() == [(PRODUCT,), (), (), ()]
    assert scores["distance"][["gap", "same"]].tolist() == [1, 0]
    assert scores["implausibility"]["gap"] >= 1 / len(ROW)
    assert scores["unusual"]["far"] == 1


@pytest.mark.parametrize(
    ("limits", "keeping", "breaking"),
    [
        ({"immutable": ["fee"]}, {}, {"fee": 51}),
        ({"mutable": ["months"]}, {}, {"line": "copper"}),
        ({"increase_only": ["fee"]}, {"fee": 500}, {"fee": 49}),
        ({"bounds": {"fee": (60, None)}}, {"fee": 500}, {}),
        ({"allowed": {"line": ["copper"]}}, {"line": "copper"}, {}),
        ({"allowed": {"fee": [40, 50]}}, {"fee": 40}, {"fee": 45}),
        ({"within": {"fee": "10%"}}, {"fee": 55}, {"fee": 56}),
        ({"steps": {"fee": 7}}, {"fee": 64}, {"fee": 63}),
        ({"max_changed": 1}, {}, {"fee": 51}),
        ({"rules": [lambda rows, row: rows["fee"] <= row["fee"]]}, {"fee": 50}, {"fee": 51}),
        ({"exclude_records": True}, {}, DATA[loyal(DATA)].iloc[0].to_dict()),
    ],
)
def test_a_row_that_breaks_a_constraint_is_not_valid(limits, keeping, breaking):
    rows = changed({"months": 30} | keeping, {"months": 30} | breaking)
    limits = evocf.Constraints(**limits)
    scores = evocf.Explainer(loyal, DATA).evaluate(ROW, TRUE, rows, constraints=limits)
    assert scores["prediction"].tolist() == [True, True]
    assert scores["valid"].tolist() == [True, False]


def test_derived_columns_are_computed_and_fixed_ones_are_the_rows():
    features = {"total": evocf.Derived(lambda x: x["months"] * x["fee"]), "line": evocf.Fixed()}
    explainer = evocf.Explainer(
        lambda rows: rows["total"] * (rows["line"] != "none"), DATA, features=features
    )
    asked, rows = (ROW, evocf.Target.between(1000, np.inf)), changed({"months": 30})
    scores = explainer.evaluate(*asked, rows.drop(columns=["line", "total"]))
    assert scores[["prediction", "valid", "n_changed"]].iloc[0].tolist() == [1500, True, 1]
    assert not explainer.evaluate(*asked, rows.assign(line="copper"))["valid"].item()


def test_with_causes_nothing_follows():
    explainer = evocf.Explainer(
        lambda rows: rows["total"], DATA, causes=evocf.Causes({"total": ["months"]})
    )
    rows = changed({"months": 30}, {"months": 30, "total": 1500})
    limits = evocf.Constraints(mutable=["months"], indirect=["total"])
    scores = explainer.evaluate(ROW, evocf.Target.between(1000, 2000), rows, constraints=limits)
    assert scores[["prediction", "valid", "n_changed"]].to_numpy().tolist() == [
        [100, False, 1],
        [1500, True, 2],
    ]


def test_an_open_target_is_measured_to_the_best_candidate():
    explainer = evocf.Explainer(lambda rows: rows["months"], DATA)
    scores = explainer.evaluate(
        ROW, evocf.Target.highest(), changed(*({"months": m} for m in (1, 5, 9)))
    )
    assert scores["valid"].tolist() == [False, True, True]
    assert scores["gap"].tolist() == [8, 4, 0]


def test_without_data_or_candidates():
    explainer = evocf.Explainer(loyal, features={"months": evocf.Numeric(0, 60, decimals=0)})
    scores = explainer.evaluate({"months": 2}, TRUE, pd.DataFrame({"months": [32]}))
    assert scores[["valid", "distance", "breaks"]].iloc[0].tolist() == [True, 0.5, ()]
    assert scores[["implausibility", "unusual"]].isna().all(axis=None)
    none = explainer.evaluate({"months": 2}, TRUE, pd.DataFrame({"months": []}))
    assert none.empty
    assert list(none) == list(scores)


def test_a_missing_column_is_named():
    with pytest.raises(ValueError, match="candidates lacks the column 'fee'"):
        evocf.Explainer(loyal, DATA).evaluate(ROW, TRUE, changed({}).drop(columns="fee"))
