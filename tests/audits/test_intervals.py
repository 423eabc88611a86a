import math

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep

from evocf.audits.intervals import median, median_difference, share, share_difference

INF = math.inf


@pytest.mark.parametrize(
    "counts", [(56, 70, 48, 80), (0, 10, 0, 20), (10, 10, 0, 20), (1, 1, 5, 9)]
)
def test_a_difference_of_shares_has_newcombes_interval(counts):
    difference = share_difference(share(*counts[:2]), share(*counts[2:]))
    assert difference[1:] == pytest.approx(confint_proportions_2indep(*counts, method="newcomb"))


def test_the_interval_of_a_median_lies_between_the_sign_tests_ranks():
    assert median(np.arange(1.0, 21)) == (10.5, 6, 15)  # P(6 <= B(20, 1/2) <= 14) = 0.959
    assert median(np.arange(1.0, 7)) == (3.5, 1, 6)
    assert median(np.arange(1.0, 6)) == (3, 0, INF)
    assert median(np.array([2.0] * 12 + [INF] * 8)) == (2, 2, INF)


def test_in_large_groups_a_difference_of_medians_agrees_with_the_bootstrap():
    rng = np.random.default_rng(0)
    own, other = np.sort(rng.lognormal(0.4, 1, 401)), np.sort(rng.lognormal(0, 1, 901))

    def difference(x, y, axis):
        return np.median(x, axis) - np.median(y, axis)

    resampled = stats.bootstrap((own, other), difference, method="percentile", random_state=0)
    assert median_difference(own, other, 0)[1:] == pytest.approx(
        resampled.confidence_interval, abs=0.03
    )


@pytest.mark.parametrize(
    ("own", "other", "expected"),
    [
        ([9], [1] * 50, (8, -1, INF)),  # one row shows nothing
        ([3] * 20, [3] * 20, (0, 0, 0)),
        ([INF] * 20, [3] * 20, (INF, INF, INF)),
        ([3] * 20, [1] * 9 + [INF] * 11, (-INF, -INF, 2)),
        ([INF] * 20, [INF] * 20, (math.nan, -INF, INF)),
        ([], [3] * 20, (math.nan,) * 3),
    ],
)
def test_ties_infinity_and_tiny_groups(own, other, expected):
    difference = median_difference(np.array(own, float), np.array(other, float), 0)
    np.testing.assert_equal(tuple(difference), expected)


@pytest.mark.parametrize("sizes", [(3, 200), (12, 12), (40, 150)])
def test_the_interval_covers_a_true_difference_of_medians(sizes):
    rng, truth = np.random.default_rng(0), 2 * math.log(2) - 1
    samples = [
        (np.sort(rng.exponential(2, sizes[0])), np.sort(rng.lognormal(size=sizes[1])))
        for _ in range(300)
    ]
    ends = np.array([median_difference(*pair, seed)[1:] for seed, pair in enumerate(samples)])
    assert np.mean((ends[:, 0] <= truth) & (truth <= ends[:, 1])) >= 0.92
