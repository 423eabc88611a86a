"""A model that raises on some candidates."""

import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression

from evocf import Explainer, Numeric, Target, per_record
from tests.behaviour.support import QUICK, Spy, table

DATA = table(income=(100, 900), debt=(12, 40), paid=(0, 20)).query("debt > paid")
ROW = {"income": 300, "debt": 20, "paid": 5}
ROWS = pd.DataFrame([ROW, ROW | {"debt": 30}, ROW | {"income": 200}])
TRUE = Target.label(True)
LINE = {"x": Numeric(0, 40, decimals=0, mad=1)}


def one(person):
    return person["income"] / (person["debt"] - person["paid"]) > 40


def many(rows):
    return [one(person) for person in rows.to_dict("records")]


def failing(is_bad, model):
    def fragile(rows):
        if is_bad(rows).any():
            raise LookupError("No such case")
        return model(rows)

    return fragile


def counted(note):
    return int(re.match(r"The model raised an error on ([\d,]+) ", note)[1].replace(",", ""))


@pytest.mark.parametrize("model", [per_record(one), many])
def test_the_search_goes_on_as_past_a_missing_output(model):
    failed = set()

    def gentle(rows):
        is_bad = rows.debt == rows.paid
        failed.update(rows[is_bad].itertuples(index=False))
        return (rows.income / (rows.debt - rows.paid) > 40).astype(object).mask(is_bad)

    result = Explainer(model, DATA).explain(ROW, TRUE, method=QUICK)
    expected = Explainer(gentle, DATA).explain(ROW, TRUE, method=QUICK)
    assert all(many(result.counterfactuals))
    assert result.objectives["distance"].min() == expected.objectives["distance"].min()
    (note,) = result.notes
    assert "ZeroDivisionError in one, line " in note
    if model is not many:
        assert counted(note) == len(failed)


def test_a_function_of_one_record_is_asked_nothing_twice():
    asked = []
    model = per_record(lambda person: asked.append(person) or one(person))
    result = Explainer(model, DATA).explain(ROW, TRUE, method=QUICK)
    assert result.notes
    assert len(asked) <= result.evaluations + 20  # the check for a random model


def test_many_failures_take_a_limited_number_of_calls():
    spy = Spy(failing(lambda rows: rows.x % 5 == 1, lambda rows: rows.x > 5000))
    explainer = Explainer(spy, features={"x": Numeric(0, 999, decimals=0, mad=1)})
    result = explainer.explain({"x": 0}, TRUE)
    assert len(spy.frames) < 270
    assert "went untried" in result.notes[0]


def test_rows_that_share_calls_get_what_they_get_alone(tmp_path):
    explainer = Explainer(many, DATA)
    audit = explainer.explain_many(ROWS, TRUE, method=QUICK)
    alone = explainer.explain(ROWS.iloc[[1]], TRUE, method=QUICK)
    assert [result.status for result in audit] == ["found"] * 3
    assert audit[1].counterfactuals.equals(alone.counterfactuals)
    assert audit[1].notes == alone.notes != ()
    audit.save(tmp_path / "audit.html")
    page = (tmp_path / "audit.html").read_text("utf-8")
    assert "For 3 rows, the model raised an error" in page
    assert "doubtful value" not in page


@pytest.mark.parametrize("model", [per_record(one), many])
def test_advice_keeps_clear_of_failures(model):
    explainer = Explainer(model, DATA)
    advice = explainer.advise(ROW, TRUE, k=2, reasons=0, method=QUICK)
    assert explainer.robustness(advice).tolist() == [1, 1]
    assert "ZeroDivisionError" in advice.notes[0]
    assert "ZeroDivisionError" not in advice.letter()


def test_a_plan_covers_no_row_on_which_the_model_fails(tmp_path):
    model = failing(lambda rows: rows.x == 10, lambda rows: rows.x >= 10)
    rows = pd.DataFrame({"x": [9, 8]})
    plans = Explainer(model, features=LINE).explain_group(rows, TRUE, max_actions=1)
    assert "Raise x by 3. (2 rows)" in repr(plans.best(1))
    assert counted(plans.notes[0]) == 1
    plans.save(page := tmp_path / "plans.html")
    assert "The model raised an error on 1 candidate" in page.read_text(encoding="utf-8")


def test_the_surface_is_drawn_around_failures():
    explainer = Explainer(per_record(one), DATA)
    result = explainer.explain(ROW, TRUE, method=QUICK)
    assert explainer.plot_surface(result, "debt", "paid", ax=Figure().subplots()).collections


@pytest.mark.parametrize(
    "target",
    [
        Target.label(1),
        Target.label(1, at_least=0.7),
        Target.highest(1),
        Target.all({"model": Target.label(1)}),
    ],
)
def test_a_classifier_may_fail_under_any_target(target):
    model = LogisticRegression().fit(DATA, (DATA.income > 500).astype(int))
    for name in ("predict", "predict_proba"):
        setattr(model, name, failing(lambda rows: rows.income % 50 == 1, getattr(model, name)))
    result = Explainer({"model": model}, DATA).explain(ROW, target, method=QUICK)
    assert result.status == "found"
    assert (result.counterfactuals.income % 50 != 1).all()
    assert "LookupError (No such case)" in result.notes[0]


@pytest.mark.parametrize(("last", "status"), [(7, "not_found"), (40, "found")])
def test_nothing_is_proven_past_a_failure(last, status):
    model = failing(lambda rows: rows.x == 7, lambda rows: rows.x.between(7, last))
    result = Explainer(model, features=LINE).explain({"x": 0}, TRUE)
    assert (result.status, result.proven, counted(result.notes[0])) == (status, False, 1)
    assert np.isnan(result.lower_bound)
    assert "impossible" not in str(result)


@pytest.mark.parametrize(
    "is_bad",
    [lambda rows: rows.x == 0, lambda rows: rows.x > 15, lambda rows: rows.x * 0 + len(rows) > 9],
    ids=["the row itself", "most candidates", "large calls"],
)
def test_other_failures_are_raised(is_bad):
    with pytest.raises(LookupError, match="No such case"):
        Explainer(failing(is_bad, lambda rows: rows.x > 3), features=LINE).explain({"x": 0}, TRUE)


def test_a_model_that_breaks_down_is_not_asked_on_and_on():
    spy = Spy(failing(lambda rows: np.array(len(spy.frames) > 1), many))
    with pytest.raises(LookupError):
        Explainer(spy, DATA).explain(ROW, TRUE)
    assert len(spy.frames) == 3


@pytest.mark.parametrize(
    ("known", "status"), [(["Ann Own"], "failed"), (["Ann Own", "Bo"], "found")]
)
def test_the_error_quotes_nothing_of_another_record(known, status):
    def model(person):
        if person["name"] not in known:
            raise KeyError(f"No file on {person['name'].split()[-1].lower()}")
        return person["x"] > 3

    data = pd.DataFrame({"name": ["Ann Own", "Bo", "Cy Stranger"], "x": [0, 5, 9]})
    (result,) = Explainer(per_record(model), data).explain_many(data[:1], TRUE)
    assert result.status == status
    assert "KeyError in model" in (result.error or result.notes[0])
    assert not re.search("No file|stranger", str(result) + str(result.to_dict()))
