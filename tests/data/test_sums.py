import numpy as np
import pytest

from evocf.data.relations.kinds import Condition, Exclusion, Formula, Values
from evocf.data.relations.sums import as_sums

FEATURES, VALUES = np.array([0, 0, 1, 1]), np.array([2.0, 3.0, 4.0, 6.0])
RATIO = Formula((0, 1), (1.0, -1.0), (True, True), -1, 0)


def test_a_formula_is_measured_from_the_row_with_tangents_for_logarithms():
    ((terms, low, high),) = as_sums([RATIO], np.array([2.0, 4.0]), FEATURES, VALUES)
    assert terms.tolist() == [0, 0.5, 0, -0.5]
    assert (low, high) == pytest.approx((np.log(2) - 1, np.log(2)))


def test_a_product_with_a_zero_is_left_out():
    assert not list(as_sums([RATIO], np.array([0.0, 4.0]), FEATURES, VALUES))


def test_at_most_one_side_of_an_exclusion_holds():
    condition = Condition((0, 1), (Exclusion(Values(0, 3, 3), Values(1, 0, 5), ()),))
    ((terms, _, high),) = as_sums([condition], np.array([2.0, 4.0]), FEATURES, VALUES)
    assert (terms.tolist(), high) == ([0, 1, 1, 0], 1)
