import pytest

from evocf import Categorical, Numeric
from evocf.problem.objectives import build_metric
from tests.data.support import layout_of


@pytest.mark.parametrize(
    ("distance", "per_unit", "per_switch"),
    [("mad", 3 / 4, 1), ("manhattan", 3, 1), ("gower", 3 / 10 / 2, 1 / 2)],
)
def test_weights(distance, per_unit, per_switch):
    layout = layout_of(n=Numeric(0, 10, mad=4), c=Categorical(["a", "b"]))
    metric = build_metric(layout, distance, {"n": 3})
    assert (metric.per_unit[0], metric.per_switch[1]) == pytest.approx((per_unit, per_switch))
