"""Rounding, scale and range: rows are valid exactly as they are returned."""

import numpy as np
import pandas as pd
import pytest

from evocf import Explainer, Fixed, Numeric, Target
from tests.behaviour.support import Spy, explain, found, reaches, returned, routes, table


def test_a_whole_number_steps_past_a_fractional_threshold():
    result = found(lambda r: r["lessons"] > 11.3, table(lessons=(0, 30)), {"lessons": 4})
    assert result.counterfactuals["lessons"].iloc[0] == 12


@pytest.mark.parametrize("dtype", ["float16", "float32", "Float32", "float64"])
def test_narrow_floats_stay_valid_when_scored_alone(dtype):
    def model(rows):
        return rows["salt"].astype(float) > 0.7

    data = table(salt=(0.0, 2.0), water=(1.0, 9.0)).astype(dtype)
    result = found(model, data, {"salt": 0.2, "water": 3.3})
    rows = result.counterfactuals
    assert all(reaches(model, rows.loc[[at]], result.target)[0] for at in rows.index)
    assert (rows.dtypes == dtype).all()


def test_new_values_have_the_decimals_of_the_data():
    data = table(salt=(0.0, 90.0), water=(1.0, 90.0))
    rows = found(lambda r: r.salt + r.water > 77.77, data, data.min()).counterfactuals
    assert rows.equals(rows.round(1))


def test_a_mostly_zero_column_has_a_scale_that_follows_its_unit():
    def nearest(unit):
        data = pd.DataFrame({"tips": np.array([0] * 90 + [40, 80] * 5) * unit})
        model, limits = lambda r: r["tips"] > 0, {"allowed": {"tips": [0, 60 * unit]}}
        return found(model, data, {"tips": 0}, **limits).objectives["distance"].iloc[0]

    assert nearest(1) == nearest(1000) == pytest.approx(60 / 6)


def test_a_constant_column_stays_and_spoils_no_objective():
    data = table(load=(0, 50)).assign(edition=7)
    result = found(lambda r: r["load"] > 30, data, {"load": 5, "edition": 7})
    assert (returned(result)["edition"] == 7).all()
    assert np.isfinite(result.objectives[["gap", "distance", "implausibility"]]).all(axis=None)


@pytest.mark.parametrize("unit", [1e-30, 1e-9, 1e17, 1e30, 1e300])
def test_tiny_and_huge_values_change_and_count(unit):
    data = pd.DataFrame({"flux": np.random.default_rng(0).uniform(1, 9, 100) * unit})
    result = found(lambda r: r["flux"] > 6 * unit, data, {"flux": 2 * unit})
    assert (result.objectives["n_changed"] == 1).all()
    assert result.counterfactuals["flux"].min() < 6.5 * unit


@pytest.mark.parametrize("limits", [{"immutable": ["ticket"]}, {}])
@pytest.mark.parametrize("dtype", ["int64", "Int64", "uint64"])
def test_an_integer_beyond_float_precision_is_kept_exactly(dtype, limits):
    big = 2**53 + 1
    data = table(load=(0.0, 50.0)).assign(ticket=pd.array([big] * 200, dtype))
    model = Spy(lambda r: r["load"] > 30)
    result = found(model, data, data.nsmallest(1, "load"), **limits)
    assert set(model.seen["ticket"].tolist()) == set(returned(result)["ticket"].tolist()) == {big}


def test_a_narrow_tolerance_is_kept_and_predictions_are_not_rounded():
    def model(rows):
        return rows["load"] / 7001

    result = found(model, table(load=(0.0, 90.0)), {"load": 2}, Target.value(0.007, 0.0002))
    assert result.objectives["prediction"].tolist() == model(result.counterfactuals).tolist()


@pytest.mark.parametrize("dtype", ["int8", "uint8", "Int8"])
def test_wide_bounds_do_not_wrap_a_narrow_integer(dtype):
    model, data = Spy(lambda r: r["bays"] > 120), table(bays=(0, 100)).astype(dtype)
    found(model, data, {"bays": 3}, bounds={"bays": (0, 1000)})
    assert model.seen["bays"].min() >= 0
    assert model.seen["bays"].max() == np.iinfo(dtype.lower()).max


def test_unchanged_cells_are_the_rows_own_and_needless_changes_are_avoided():
    data, row = table(pace=(0.0, 20.0), girth=(50.0, 99.0)), {"pace": 3.0, "girth": 83.123456789}
    result = found(lambda r: r["pace"] > 12, data, row)
    assert frozenset({"pace"}) in routes(result)
    sparse = result.counterfactuals[result.objectives["n_changed"] == 1]
    assert (sparse["girth"] == row["girth"]).all()


def test_repeated_records_give_distinct_rows_and_both_routes():
    data = pd.concat([table(oak=(0, 40), elm=(0, 40)), pd.DataFrame([{"oak": 33, "elm": 33}] * 50)])
    result = found(lambda r: (r.oak > 25) | (r.elm > 25), data, {"oak": 2, "elm": 2})
    assert not returned(result).duplicated().any()
    assert not (returned(result) == 2).all(axis=1).any()
    assert {frozenset({"oak"}), frozenset({"elm"})} <= routes(result)


@pytest.mark.parametrize("limit", ["immutable", "increase_only"])
def test_a_row_beyond_the_data_is_never_clipped(limit):
    model, data = Spy(lambda r: r["load"] > 30), table(years=(20, 50), load=(0, 50))
    result = found(model, data, {"years": 81, "load": 1}, **{limit: ["years"]})
    assert set(model.seen["years"]) == set(returned(result)["years"]) == {81}


def test_thin_data_is_recombined():
    data = pd.DataFrame({"oak": [9, 1, 2], "elm": [1, 9, 2]})
    result = found(lambda r: (r.oak > 7) & (r.elm > 7), data, data.iloc[[2]])
    assert result.counterfactuals.iloc[0].tolist() == [8, 8]


def test_empty_data_is_refused():
    with pytest.raises(ValueError, match="data is empty"):
        explain(lambda r: r.oak > 7, table(oak=(0, 9)).head(0), {"oak": 1})


def test_infinity_in_the_data_or_the_row_spoils_no_objective():
    data = table(ratio=(0.0, 9.0), load=(0, 50))
    data.loc[:5, "ratio"] = np.inf
    result = found(lambda r: r["load"] > 30, data, {"ratio": np.inf, "load": 1})
    assert np.isfinite(result.objectives[["distance", "implausibility"]]).all(axis=None)
    assert np.isinf(result.counterfactuals["ratio"]).any()


HUGE = pd.DataFrame({"n": [10**17 + 1, 5 * 10**17, 9 * 10**17]})


@pytest.mark.parametrize(
    ("limits", "low", "high"),
    [
        ({"bounds": {"n": (2 * 10**17 + 1, 3 * 10**17 - 1)}}, 2 * 10**17 + 1, 3 * 10**17 - 1),
        ({"within": {"n": "100%"}}, 0, 2 * 10**17 + 2),
    ],
)
def test_limits_hold_exactly_past_the_precision_of_floats(limits, low, high):
    target = Target.between(1e18, 2e18)
    result = explain(lambda rows: rows["n"], HUGE, HUGE.iloc[[0]], target, **limits)
    assert len(result.near_misses)
    assert all(low <= n <= high for n in result.near_misses["n"].tolist())


@pytest.mark.parametrize("limits", [{"steps": {"n": 1000}}, {"allowed": {"n": [6 * 10**17 + 1]}}])
def test_limits_that_floats_cannot_keep_are_refused(limits):
    with pytest.raises(ValueError, match=r"'n'.* past 2\*\*53"):
        explain(lambda rows: rows["n"] > 0, HUGE, HUGE.iloc[[0]], **limits)


LOANS = table(term=[36, 60], income=(10, 90))


def terms_tried(data=LOANS, declared=None, **limits):
    model, features = Spy(lambda r: (r["term"] < 60) | (r["income"] > 70)), {"term": declared}
    found(model, data, {"term": 60, "income": 20}, features=declared and features, **limits)
    return set(model.seen["term"])


@pytest.mark.parametrize("dtype", ["int64", "Int8", "float32"])
def test_a_number_with_two_values_stays_on_them(dtype):
    assert terms_tried(LOANS.astype({"term": dtype})) == {36, 60}


@pytest.mark.parametrize(
    ("options", "terms"),
    [
        ({"declared": Numeric(mad=5)}, {36, 60}),
        ({"declared": Numeric(values=[48, 24])}, {24, 48, 60}),
        ({"declared": Numeric(low=57)}, {57, 58, 59, 60}),
        ({"declared": Numeric(decimals=-1)}, {40, 50, 60}),
        ({"bounds": {"term": (58, 60)}}, {58, 59, 60}),
        ({"steps": {"term": 12}}, {36, 48, 60}),
        ({"allowed": {"term": [48, 60]}}, {48, 60}),
        ({"within": {"term": 24}}, {36, 60}),
        ({"within": {"term": 23}}, {60}),
        ({"increase_only": ["term"]}, {60}),
    ],
)
def test_only_a_range_a_grid_or_a_list_replaces_the_two_values(options, terms):
    assert terms_tried(**options) == terms


@pytest.mark.parametrize("terms", [[36, 60] * 5, [36] + [60] * 199])
def test_two_values_may_be_chance_in_thin_data(terms):
    assert 59 in terms_tried(table(len(terms), income=(10, 90)).assign(term=terms))


def test_values_suffice_without_data_and_are_saved_in_the_schema(tmp_path):
    def model(rows):
        return rows["dose"] > 0.3

    declared = {"dose": Numeric(values=[0.25, 2, 0.125])}
    Explainer(model, features=declared).schema.save(tmp_path / "schema.json")
    result = found(model, None, {"dose": 0.2}, features=tmp_path / "schema.json")
    assert returned(result)["dose"].tolist() == [2, 0.25]
    assert repr(result.schema.features["dose"]).endswith("mad=1.875, values=(0.125, 0.25, 2.0))")
    assert repr(Numeric(0, 1)) == "Numeric(low=0.0, high=1.0, decimals=None, mad=None)"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"values": []}, "values is empty"),
        ({"values": [np.nan]}, "must be a finite number"),
        ({"values": [2**53 + 1]}, "cannot be kept exactly"),
        ({"values": [12, 60], "low": 24}, "12, outside its low and high"),
        ({"values": [36.5]}, "cannot hold 36.5"),
    ],
)
def test_values_that_cannot_be_taken_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        terms_tried(declared=Numeric(**arguments))


def test_a_grid_too_coarse_for_the_bounds_is_named():
    limits = {"features": {"n": Numeric(0, 10_000, decimals=-3)}, "bounds": {"n": (1200, 1800)}}
    with pytest.raises(ValueError, match=r"meets bounds.* 1000 apart; steps or Numeric"):
        explain(lambda r: r["n"] < 0, None, {"n": 3000}, **limits)


@pytest.mark.parametrize(
    ("low", "high", "reaches"),
    [(1e-6, 10, "x <= 1e-6"), (-10, -2.5e-7, "x >= -2.5e-7"), (0, 1234.56, "x >= 1234.56")],
)
@pytest.mark.parametrize("has_data", [False, True])
def test_a_declared_range_is_searched_to_its_ends(low, high, reaches, has_data):
    data = pd.DataFrame({"x": np.random.default_rng(0).uniform(low, high, 50)})
    asked = (lambda r: r.eval(reaches), data if has_data else None, {"x": (low + high) / 2})
    result = found(*asked, features={"x": Numeric(low, high)})
    assert result.counterfactuals["x"].iloc[0] in (low, high)


def test_a_search_that_finds_nothing_names_its_grid():
    result = explain(lambda r: r["x"] < 0, None, {"x": 5.0}, features={"x": Numeric(0, 10)})
    assert not result.proven
    assert "The search grid: x from 0 to 10 in steps of 0.001." in str(result)


COUNTS = pd.Series(np.random.default_rng(0).poisson(2, 200))
STANDARDISED = (COUNTS - COUNTS.mean()) / COUNTS.std()


@pytest.mark.parametrize(
    "counts",
    [STANDARDISED, STANDARDISED.astype("float32"), STANDARDISED.round(4), COUNTS / 13],
    ids=["as computed", "float32", "rounded", "to 0-1"],
)
def test_counts_that_were_scaled_keep_to_their_levels(counts):
    data, (least, second, third, *_) = counts.to_frame("late"), np.unique(counts)
    model = Spy(lambda r: r["late"] > second + 0.01)
    result = found(model, data, {"late": least})
    assert result.counterfactuals["late"].iloc[0] == third
    assert set(model.seen["late"]) <= set(counts)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_plan_moves_scaled_counts_by_whole_levels(dtype):
    data = STANDARDISED.astype(dtype).to_frame("late").assign(count=COUNTS)
    step, features = 1 / COUNTS.std(), {"count": Fixed()}

    def has_fallen_by_one(rows):
        return np.isclose((rows["count"] - COUNTS.mean()) * step - rows["late"], step, atol=1e-4)

    explainer = Explainer(has_fallen_by_one, data, features=features)
    plans = explainer.explain_group(
        data[(COUNTS - 1).isin(COUNTS)], Target.label(True), max_actions=1
    )
    assert plans.objectives["coverage"].max() == 1
