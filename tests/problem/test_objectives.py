import numpy as np
import pandas as pd
import pytest

import evocf
from evocf.problem.objectives import effort, gower_terms, rounded
from tests.problem.support import problem_of

# income: MAD 10, range 80. debt: MAD 0, mean deviation 2, range 10.
DATA = pd.DataFrame(
    {
        "income": [10, 20, 30, 40, 90],
        "debt": [0, 0, 0, 0, 10],
        "home": ["own", "rent", "rent", "own", "own"],
    }
)
ROW = {"income": 20, "debt": 0, "home": "rent"}
OWN, RENT = 0, 1


def objectives(x, target=None, row=ROW):
    target = target or evocf.Target.between(50, 60)
    asked = {"data": DATA, "rows": [x], "exclude_records": False}
    return problem_of(lambda rows: rows["income"].fillna(0), row, target, **asked).evaluations.F[1]


@pytest.mark.parametrize(("income", "gap"), [(35, 15), (50, 0), (60, 0), (72, 12)])
def test_the_gap_is_the_way_to_the_interval(income, gap):
    assert objectives([income, 0, RENT])[0] == gap


def test_the_gap_to_a_value_is_not_cut_by_its_tolerance():
    assert objectives([48, 0, RENT], evocf.Target.value(50, tolerance=5))[0] == 2


@pytest.mark.parametrize(
    ("x", "distance", "n_changed", "implausibility"),
    [
        ([30, 0, RENT], 1, 1, 0),
        ([45, 0, RENT], 2.5, 1, 15 / 80 / 3),
        ([20, 3, RENT], 1.5, 1, (10 / 80 + 0.3) / 3),  # the row's own record does not count
        ([20, 0, OWN], 1, 1, 10 / 80 / 3),
        ([82, 9, OWN], 6.2 + 4.5 + 1, 3, (8 / 80 + 0.1) / 3),
    ],
)
def test_hand_worked_objectives(x, distance, n_changed, implausibility):
    assert objectives(x)[1:] == pytest.approx([distance, n_changed, implausibility])


def test_a_filled_value_costs_one_and_a_kept_gap_nothing():
    row = ROW | {"income": np.nan}
    assert objectives([90, 0, RENT], row=row)[1:3].tolist() == [1, 1]
    assert objectives([np.nan, 4, RENT], row=row)[1:] == pytest.approx([2, 1, (1 + 0.4) / 3])


def test_missing_is_near_only_to_missing():
    question = problem_of(
        lambda rows: rows["debt"], ROW, evocf.Target.between(0, 1), data=DATA
    ).question
    terms = gower_terms(question, np.array([[np.nan, np.nan, 0]]), np.array([[np.nan, 5, 1]]))
    assert terms.tolist() == [[0, 1, 1]]


def test_the_order_of_addition_does_not_show():
    one, other = rounded(np.array([0.1 + 0.2 + 0.3, 0.3 + 0.2 + 0.1]))
    assert one == other
    assert rounded(np.array([0, 1.5e-30, 2e18])) == pytest.approx([0, 1.5e-30, 2e18], abs=0)


def test_effort_puts_its_terms_on_one_scale():
    terms = np.array([6.0, 6.0]), np.array([2.0, 2.0]), np.array([0.1, np.nan])
    assert effort(*terms, unit=3, n_features=5).tolist() == [4.5, 4]
