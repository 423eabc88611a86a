"""Rows of the data that nobody asked about cannot spoil a row's advice."""

import numpy as np
import pytest

from evocf import Constraints, Explainer, Target
from tests.advice.support import advise, assert_holds, ranges
from tests.behaviour.support import Spy, table

DATA = table(120, income=(0, 6000), debt=(0, 3000), branch=["north", "south", "east"])
DATA.loc[7, "branch"] = "closed"
ROW = {"income": 812, "debt": 2210, "branch": "north"}
SOLVENT = Target.between(0, np.inf)


def balance(rows):
    return rows.income - rows.debt


def refusing(*branches):
    def model(rows):
        if rows.branch.isin(branches).any():
            raise KeyError(branches)
        return balance(rows)

    return model


@pytest.fixture(scope="module")
def usual():
    return advise(balance, DATA, ROW, SOLVENT, immutable=["branch"])


@pytest.mark.parametrize("branches", [["closed"], ["closed", "east"]])
def test_rows_that_the_model_fails_on_are_left_out(usual, branches):
    explainer, limits = Explainer(refusing(*branches), DATA), Constraints(immutable=["branch"])
    rows = DATA.iloc[[7, 7]].assign(income=812, debt=2210, branch=["north", "closed"])
    advised, failed = explainer.advise_many(rows, SOLVENT, constraints=limits)
    assert_holds(advised, balance, SOLVENT)
    assert advised.margin == pytest.approx(usual.margin, rel=0.15)
    assert (failed.status, failed.error[:8]) == ("failed", "KeyError")


def test_so_are_rows_that_a_rule_fails_on(usual):
    def rule(candidates, row):
        return refusing("closed")(candidates) < np.inf

    advice = advise(balance, DATA, ROW, SOLVENT, immutable=["branch"], rules=[rule])
    assert ranges(advice) == ranges(usual)


def test_a_model_that_takes_no_row_of_the_data_is_asked_about_each_only_once():
    model = Spy(refusing("north", "south", "east", "closed"))
    advice = advise(model, DATA, ROW | {"branch": "new"}, SOLVENT, reasons=0, immutable=["branch"])
    assert_holds(advice, balance, SOLVENT)
    assert sum((rows.branch != "new").any() for rows in model.frames) < 2 * len(DATA)


@pytest.mark.parametrize("code", [-1e200, 1e200, -1e9])
@pytest.mark.parametrize("branches", [["closed"], ["south", "east"]])
def test_an_extreme_output_does_not_set_the_margin(usual, code, branches):
    def model(rows):
        return balance(rows).astype(float).mask(rows.branch.isin(branches), code)

    advice = advise(model, DATA, ROW, SOLVENT, immutable=["branch"])
    assert advice.margin == pytest.approx(usual.margin, rel=0.15)
    assert advice.given_up == ()


def test_the_margin_follows_the_units_of_the_output_however_large(usual):
    advice = advise(lambda rows: balance(rows) * 1e160, DATA, ROW, SOLVENT, immutable=["branch"])
    assert advice.margin == pytest.approx(usual.margin * 1e160)
