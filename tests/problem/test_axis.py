import numpy as np
import pandas as pd
import pytest

from evocf import Categorical, Constraints, Derived, Fixed, Numeric
from evocf.problem.axis import snap
from evocf.spec.constraints import check_names
from tests.data.support import layout_of, space_of


def values(feature, own, **limits):
    limits = {kind: ["x"] if limit is True else {"x": limit} for kind, limit in limits.items()}
    return space_of(layout_of(x=feature), {"x": own}, **limits).axes[0].values().tolist()


def test_snapping_leaves_no_float_dust():
    assert snap(np.array([0.31, 71.26]), 0.0, 0.1, 1).tolist() == [0.3, 71.3]


@pytest.mark.parametrize(
    ("own", "limits", "expected"),
    [
        (6, {}, [1, 2, 3, 4, 5, 6]),
        (2, {"bounds": (None, 3)}, [1, 2, 3]),
        (2, {"bounds": (9, None)}, [9]),
        (-2, {"within": "100%"}, [-2, -1, 0]),
        (2, {"allowed": [1, 40], "increase_only": True}, [40]),
        (2, {"allowed": [4, 5, 8], "steps": 3}, [5, 8]),
        (np.nan, {"steps": 2}, [2, 4]),
        (np.nan, {"increase_only": True}, []),
        (np.nan, {"within": 1}, []),
    ],
)
def test_the_values_left_to_a_whole_number(own, limits, expected):
    assert values(Numeric(1, 4, decimals=0), own, **limits) == expected


def test_negative_decimals_give_round_numbers():
    assert values(Numeric(50, 320, decimals=-2), 123) == [100, 200, 300]


def test_bounds_between_two_grid_values_are_refused():
    with pytest.raises(ValueError, match="No value of 'x' meets bounds"):
        values(Numeric(0, 1, decimals=1), 0.1, bounds=(0.42, 0.48))


def test_an_unused_ordered_level_has_its_place():
    sizes = pd.CategoricalDtype(["s", "m", "l"], ordered=True)
    layout = layout_of(pd.DataFrame({"x": pd.Series(["s", "l"], dtype=sizes)}))
    assert space_of(layout, {"x": "m"}, increase_only=["x"]).axes[0].values().tolist() == [1]


def test_an_unknown_level_has_no_direction():
    assert values(Categorical(["s", "l"], ordered=True), "?", increase_only=True) == []


@pytest.mark.parametrize(
    ("limits", "message"),
    [({"within": {"d": 1}}, "'d', which is derived"), ({"costs": {"f": 2}}, "never changes")],
)
def test_limits_on_columns_that_are_not_searched_are_refused(limits, message):
    schema = layout_of(x=Numeric(0, 1), d=Derived(len), f=Fixed()).schema
    with pytest.raises(ValueError, match=message):
        check_names(Constraints(**limits), schema)


def test_the_grid_skips_special_codes_also_at_its_ends():
    feature = Numeric(0, 9, decimals=0, special=[0, 1, 4, 5, 6, 9])
    assert values(feature, 3) == [2, 3, 7, 8]
    assert values(feature, 2, steps=2) == [2, 8]
    axis = space_of(layout_of(x=feature), {"x": 3}).axes[0]
    assert axis.size == 4
    assert axis.on_grid(np.array([4.4, 4.9, 5.1])).tolist() == [3, 3, 7]
    assert axis.on_grid(np.array([4.0]), towards=1).tolist() == [7]
