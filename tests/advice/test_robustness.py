"""Old advice on a new model."""

import pandas as pd
import pytest

import evocf
from tests.advice.support import advise
from tests.behaviour.support import TRUE, table

DATA = table(pay=(0, 99), term=[12, 24, 36, 48, 60], job=["t", "p"])
FEATURES = {"pay": evocf.Numeric(0, 99, decimals=0, mad=20)}
ROW = {"pay": 5, "term": 12, "job": "t"}


def old_model(rows):
    return (rows.pay >= 50) | (rows.term >= 36) | (rows.job == "p")


def new_model(rows):
    return (rows.pay >= 90) | rows.term.isin([48, 60])


def test_each_option_gets_the_share_of_its_ranges_that_still_holds(tmp_path):
    advise(old_model, DATA, ROW, features=FEATURES).save(tmp_path / "advice.json")
    advice = evocf.load(tmp_path / "advice.json")
    assert evocf.Explainer(old_model, DATA).robustness(advice).tolist() == [1, 1, 1]
    shares = evocf.Explainer(new_model, DATA).robustness(advice, samples=2000)
    by_feature = dict(zip(advice.steps["feature"], shares, strict=True))
    top = advice.steps["high"].max()
    pay = (top - 89) / (top - 49)
    assert by_feature == pytest.approx({"pay": pay, "term": 2 / 3, "job": 0}, abs=0.03)


def test_advice_without_options_has_no_shares():
    advice = advise(old_model, DATA, ROW, mutable=[])
    assert evocf.Explainer(new_model, DATA).robustness(advice).empty


def test_without_a_slip_a_results_rows_are_tried_as_they_are():
    explainer = evocf.Explainer(old_model, DATA, features=FEATURES)
    result = explainer.explain(ROW, TRUE, constraints=evocf.Constraints(mutable=["pay"]))
    assert explainer.robustness(result)[0] < 1
    assert (explainer.robustness(result, slip=0) == 1).all()
    stricter = evocf.Explainer(lambda rows: rows.pay > 50, DATA[DATA.pay < 40])
    expected = (result.counterfactuals["pay"] > 50).tolist()
    assert stricter.robustness(result, slip=0).tolist() == expected


def test_advice_for_many_rows_gets_a_share_for_each_row_and_option():
    rows = pd.DataFrame([ROW | {"job": "p"}, ROW, ROW | {"pay": "lots"}, ROW], index=list("abcb"))
    limits = evocf.Constraints(immutable=["pay"])
    many = evocf.Explainer(old_model, DATA).advise_many(rows, TRUE, constraints=limits)
    assert [each.status for each in many] == ["already_met", "found", "failed", "found"]
    new = evocf.Explainer(new_model, DATA)
    shares = new.robustness(many, seed=3)
    assert shares.index.tolist() == [("b", 0), ("b", 1)] * 2
    assert shares.index.names == [None, "option"]
    assert shares.tolist() == new.robustness(many[1], seed=3).tolist() * 2
    assert new.robustness(many[:1]).empty
    assert new.robustness(many[:0]).empty
