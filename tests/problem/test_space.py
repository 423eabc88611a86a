from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evocf import Categorical, Numeric
from tests.data.support import layout_of, space_of

LAYOUT = layout_of(
    a=Numeric(0, 6, decimals=0), b=Numeric(0, 0.5, decimals=1), c=Categorical(list("wxyz"))
)
ROW = {"a": 3, "b": 0.25, "c": "x"}
ORIGIN = (3, 0.25, 1)
# Each limit beside the values that it leaves, worked by hand.
A = [
    ({}, range(7)),
    ({"increase_only": ["a"]}, range(3, 7)),
    ({"bounds": {"a": (4.5, 8)}}, range(5, 9)),
    ({"steps": {"a": 2}}, [1, 3, 5]),
    ({"immutable": ["a"]}, [3]),
]
B = [
    ({}, [0, 0.1, 0.2, 0.25, 0.3, 0.4, 0.5]),
    ({"decrease_only": ["b"]}, [0, 0.1, 0.2, 0.25]),
    ({"within": {"b": "40%"}}, [0.2, 0.25, 0.3]),
]
C = [({}, range(4)), ({"allowed": {"c": ["w", "z"]}}, [0, 3])]
CASES = st.tuples(*map(st.sampled_from, (A, B, C, [2, 3])))


def space_and_rows(case):
    (a, a_values), (b, b_values), (c, c_values), most = case
    rows = product(a_values, b_values, c_values)
    rows = {row for row in rows if np.not_equal(row, ORIGIN).sum() <= most}
    return space_of(LAYOUT, ROW, **a, **b, **c, max_changed=most), rows


@given(CASES)
def test_size_and_every_row_match_brute_force(case):
    space, rows = space_and_rows(case)
    X = space.every_row()
    assert sorted(map(tuple, X)) == sorted(rows)
    assert (np.diff(space.changed(X).sum(axis=1)) >= 0).all()
    assert space.size(len(rows)) == len(rows)
    assert space.size(len(rows) - 1) == np.inf


@settings(max_examples=60)
@given(CASES)
def test_repair_leads_into_the_space_and_leaves_its_rows_alone(case):
    space, rows = space_and_rows(case)
    rng = np.random.default_rng(0)
    wild = rng.normal(ORIGIN, [4, 0.4, 2], (200, 3))
    wild[rng.random(wild.shape) < 0.1] = np.nan
    assert set(map(tuple, space.repair(wild))) <= rows
    np.testing.assert_array_equal(space.repair(space.every_row()), space.every_row())


def test_repair_takes_the_nearest_value_which_may_be_the_rows_own():
    repaired = space_of(LAYOUT, ROW).repair(np.array([[4.6, 0.26, 9], [-np.inf, 0.29, np.nan]]))
    assert repaired.tolist() == [[5, 0.25, 3], [0, 0.3, 1]]


@pytest.mark.parametrize(("keep", "kept"), [(None, [3, 0.5, 1]), ([[1, 0, 0]], [4, 0.25, 1])])
def test_of_too_many_changes_the_largest_or_the_preferred_stay(keep, kept):
    space = space_of(LAYOUT, ROW, max_changed=1)
    assert space.repair(np.array([[4, 0.5, 1.0]]), keep and np.array(keep)).tolist() == [kept]


def test_a_huge_space_is_not_listed_to_be_counted():
    assert space_of(layout_of(a=Numeric(0, 1e18, decimals=0)), {"a": 1}).size(1000) == np.inf
