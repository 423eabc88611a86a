import numpy as np
import pytest

from evocf.data.special_codes import suspected_codes


@pytest.mark.parametrize(
    ("amounts", "others", "codes"),
    [
        (range(80), [-9, -8, -7] * 5, [-9, -8, -7]),
        (range(80), [-1] * 100, [-1]),
        (range(80), [-9, 998, 999] * 5, [-9, 998, 999]),
        (range(1, 6), [9] * 5, [9]),
        (range(80), [-1] * 3, []),  # the scale goes on below 0
        (range(-20, 80), [-99] * 5, [-99]),
        (range(100), [], []),  # it ends at 97, 98 and 99
        (range(80), [999], []),  # one outlier
        (range(80), [500] * 20, []),  # a cap
        (range(9), [-2, -1] * 100, []),  # a short scale
        ([], [], []),
    ],
)
def test_codes_are_told_from_the_ends_of_a_scale(amounts, others, codes):
    assert suspected_codes(np.array([*amounts] * 3 + others, float)) == codes
