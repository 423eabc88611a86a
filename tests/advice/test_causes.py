"""Advice names actions, and tells what follows from them."""

import numpy as np
import pandas as pd

import evocf
from evocf import Causes, Constraints, Target
from tests.behaviour.support import TRUE, table
from tests.behaviour.test_causes import MONEY, PERSON, SAVING, approves

INDIRECT = Constraints(indirect=["savings"])
LENDER = evocf.Explainer(approves, features=MONEY, causes=SAVING)
DATA = table(hours=(0, 60), other=(0, 20)).assign(pay=lambda r: 3 * r.hours + r.other)
WORK = Causes({"pay": "hours"}, equations={"pay": lambda r: 3 * r.hours})
WORKER = {"hours": 10, "other": 5, "pay": 35}


def test_the_letter_tells_what_to_do_from_what_follows(tmp_path):
    advice = LENDER.advise(PERSON, TRUE, constraints=INDIRECT)
    assert advice.steps[["feature", "new"]].to_numpy().tolist() == [["salary", 85_000]]
    assert advice.rows.iloc[0].tolist() == [85_000, 28_000]
    assert (
        "1. Raise salary from 75,000 to 85,000 or more. At 85,000, that is "
        "expected to take savings from 25,000 to 28,000, with nothing more to do."
    ) in advice.letter()
    assert "We considered salary in steps of 100." in advice.letter()
    assert "only as true as those assumptions" in advice.letter()
    assert "savings follows salary" in advice.letter(details=True)
    advice.save(tmp_path / "advice.json")
    assert evocf.load(tmp_path / "advice.json").letter() == advice.letter()


def test_a_range_ends_where_its_effect_meets_a_limit():
    limits = Constraints(indirect=["savings"], within={"savings": 10_000})
    advice = LENDER.advise(PERSON, TRUE, constraints=limits)
    assert advice.steps[["low", "high"]].to_numpy().tolist() == [[85_000, 105_000]]
    assert "values past it may work too" in advice.letter()


def test_a_step_is_with_the_trend_if_its_effects_make_it_so():
    explainer = evocf.Explainer(lambda r: r.pay - r.hours, DATA, causes=WORK)
    limits = Constraints(mutable=["hours"], indirect=["pay"])
    advice = explainer.advise(WORKER, Target.between(50, np.inf), constraints=limits)
    assert (advice.status, advice.given_up) == ("found", ())
    assert advice.steps["new"][0] > 10


def test_the_margin_is_measured_on_whole_rows_whatever_limits_the_effects():
    def margin(causes):
        explainer = evocf.Explainer(lambda r: r.pay + 9 * r.other, DATA, causes=causes)
        limits = Constraints(immutable=["pay"])
        return explainer.advise(WORKER, Target.between(100, np.inf), constraints=limits).margin

    assert margin(WORK) == margin(None) > 0


def test_a_failed_row_still_has_a_letter():
    rows = pd.DataFrame([PERSON, PERSON | {"salary": "much"}])
    found, failed = LENDER.advise_many(rows, TRUE, constraints=INDIRECT)
    assert (found.status, failed.status) == ("found", "failed")
    assert "No advice could be given" in failed.letter()
