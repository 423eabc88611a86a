"""Where the margin costs much, the last option asks for less."""

import numpy as np
import pytest

import evocf
from evocf import Numeric, Target
from tests.advice.support import advise, assert_holds

FEATURES = {"debt": Numeric(0, 2000, decimals=0, mad=104)}
SOLVENT = Target.between(0, np.inf)


def balance(rows):
    return 1188 - rows.debt


def asked(margin, **settings):
    return advise(
        balance, None, {"debt": 1224}, SOLVENT, features=FEATURES, margin=margin, **settings
    )


def test_it_has_the_most_margin_within_two_of_the_nearest_round_option(tmp_path):
    advice = asked(900)
    assert advice.options["modest"].tolist() == [False, True]
    assert advice.steps["new"].tolist() == [280, 980]  # 1,180 is the nearest, and two MADs are 208
    assert advice.options["margin"].tolist() == [908, 208]
    assert_holds(advice, balance, SOLVENT)
    assert "to 980 or less. This asks for less, but leaves less to spare" in advice.letter()
    assert advice.letter().count("less to spare") == 1
    advice.save(tmp_path / "advice.json")
    assert evocf.load(tmp_path / "advice.json").options.equals(advice.options)


@pytest.mark.parametrize(("margin", "k"), [(0, 3), (200, 3), (900, 1)])
def test_there_is_none_if_the_margin_costs_little_or_only_one_option_is_wanted(margin, k):
    options = asked(margin, k=k).options
    assert options["modest"].tolist() == [False]
    assert options["margin"][0] >= margin


def test_it_takes_the_last_place_of_the_k():
    features, row = FEATURES | {"loan": FEATURES["debt"]}, {"debt": 1224, "loan": 1000}
    asked = lambda rows: 2188 - rows.debt - rows.loan, None, row, SOLVENT
    advice = advise(*asked, features=features, margin=600, k=2)
    assert advice.options["modest"].tolist() == [False, True]
