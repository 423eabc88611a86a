"""Every word and figure of a result is true of what was tried, and unknown stays unknown."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import evocf
from evocf import Categorical, Derived, Numeric, Target
from tests.behaviour.support import explain
from tests.result.cases import changed, diagonal, from_zeros

FLATS = pd.DataFrame({"cost": [600, 1000], "rooms": [1, 3], "per_room": [600, 1000 / 3]})
PER_ROOM = {"per_room": Derived(lambda rows: rows["cost"] / rows["rooms"])}


def cheap_flat(row):
    return explain(lambda rows: rows["per_room"] < 400, FLATS, row, features=PER_ROOM)


@pytest.mark.parametrize("form", [dict, pd.Series, lambda row: np.array([*row.values()])])
def test_a_stale_derived_value_is_named_beside_the_one_that_the_model_got(form, tmp_path):
    cheap_flat(form({"cost": 900, "rooms": 3, "per_room": 450})).save(tmp_path / "why.json")
    assert str(evocf.load(tmp_path / "why.json")).splitlines() == [
        "The row already reaches True: the prediction is True.",
        "per_room is 450 in the row as given, but its formula gives 300, which is what the "
        "model got.",
    ]


@pytest.mark.parametrize("given", [1000 / 3, 333.33, 333, np.float32(1000 / 3), np.nan])
def test_a_derived_value_that_is_rounded_or_left_open_is_not_stale(given):
    assert "formula" not in str(cheap_flat({"cost": 1000, "rooms": 3, "per_room": given}))


def test_impossible_names_the_grid_that_was_tried():
    features = {
        "value": Numeric(0, 9000, decimals=0),
        "term": Numeric(0, 99, decimals=0),
        "plan": Categorical(["a", "b", "c"]),
        "age": Numeric(0, 99),
    }
    text = str(
        explain(
            lambda rows: rows["value"],
            None,
            {"value": 2000, "term": 36, "plan": "a", "age": 30},
            Target.between(2150, np.inf),
            features=features,
            within={"value": 180},
            steps={"value": 100},
            allowed={"term": [36, 60]},
            immutable=["age"],
        )
    )
    assert "decimals" not in text
    assert text.splitlines()[1] == (
        "The grid: value from 1900 to 2100 in steps of 100, term at 36 or 60 and "
        "plan at 'a', 'b' or 'c'."
    )


def test_a_row_without_a_prediction_says_so():
    data, row = pd.DataFrame({"a": [1.0, 2.0], "b": [1.0, 2.0]}), {"a": np.nan, "b": 1}
    text = str(explain(lambda r: r.a + r.b, data, row, Target.between(3, 9), immutable=["a"]))
    assert "the model gives no prediction (NaN) for the row itself" in text
    assert "The row has no value for a." in text


@pytest.fixture(scope="module")
def pairs():
    """Three strategies by rising effort. The first is unchecked, and the second has a surplus."""

    def model(r):
        return (r.a > 0) & (r.b > 0) | (r.c > 0) & (r.d > 1) | (r.e > 1) & (r.f > 1)

    result = from_zeros(model, "abcdef", bounds=dict.fromkeys("abcdef", (0, 2)))
    assert changed(result) == [("a", "b"), ("c", "d"), ("e", "f")]
    return replace(result, needed={1: ("c",), 2: ("e", "f")})


def test_an_unchecked_strategy_ranks_below_every_checked_one(pairs):
    assert changed(pairs.best()) == [("e", "f"), ("c", "d"), ("a", "b")]


def test_an_unchecked_strategy_adds_no_importance(pairs):
    assert pairs.importance.to_dict() == {"c": 0.5, "e": 0.5, "f": 0.5, "a": 0, "b": 0, "d": 0}
    assert replace(pairs, needed={}).importance.isna().all()


def test_every_view_shows_unchecked_changes_as_unknown(pairs):
    def drawn(plot):
        texts = plot(ax=Figure().subplots()).findobj(Text)
        return " ".join(" ".join(text.get_text() for text in texts).split())

    lines = str(pairs).splitlines()
    assert ["It is unknown whether" in line for line in lines[1:4]] == [False, False, True]
    assert lines[5] == "Which changes are needed is unknown for 1 of 3 strategies."
    assert "0 → 1 (may not be needed)" in drawn(pairs.plot.changes)
    assert "unknown for 1 of 3" in drawn(pairs.plot.importance)
    assert "unknown whether every change of Pick 3" in pairs._repr_html_()
    assert pairs._repr_html_().count("<strong>") == 1 + 3  # the headline, and c, e and f


def test_picks_describe_their_strategies_as_the_whole_result_does(tmp_path):
    diagonal().best(2, by="implausibility").save(tmp_path / "picks.json")
    picks = evocf.load(tmp_path / "picks.json")
    for each in (picks, picks.best(1, by="distance")):
        assert each.strategies[["features", "minimal"]].to_numpy().tolist() == [
            [("income", "hours"), False]
        ]
        assert each.importance.to_dict() == {"income": 1, "hours": 0}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"kind": "between", "low": 5, "high": 1}, "No prediction lies between 5 and 1"),
        ({"kind": "between", "low": np.nan}, "low end must be a number"),
        ({"kind": "betwen"}, "Did you mean 'between'"),
        ({"kind": "label"}, "a single class, not None"),
        ({"kind": "label", "name": "yes", "tolerance": 1}, "has no tolerance"),
        ({"kind": "probability", "name": "yes", "low": 2}, "from 0 to 1"),
        ({"kind": "value", "low": 1, "high": 2}, "both low and high"),
        ({"kind": "value", "low": 1, "high": 1, "tolerance": -1}, "at least 0"),
    ],
)
def test_a_target_is_checked_however_it_is_built(fields, message):
    with pytest.raises(ValueError, match=message):
        Target(**fields)
