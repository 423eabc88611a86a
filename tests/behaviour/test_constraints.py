"""Limits on single features hold in every row that is predicted or returned."""

import numpy as np
import pandas as pd
import pytest

import evocf
from evocf import Target
from tests.behaviour.support import QUICK, Spy, assert_same, explain, found, returned, table

DATA = table(
    span=(150, 200), years=(0, 30), owed=(0.0, 90.0), fee=(100, 990), tier=["tin", "oak", "gem"]
)
ROW = {"span": 170, "years": 5, "owed": 60.0, "fee": 500, "tier": "tin"}
HIGH = Target.between(200, np.inf)


def score(rows):
    return rows.span + 3 * rows.years - rows.owed + rows.fee / 50 + 20 * (rows.tier == "gem")


@pytest.mark.parametrize("method", [QUICK, evocf.Wachter(max_evaluations=1500, restarts=2)])
def test_all_constraints_hold_at_once(method):
    model = Spy(score)
    found(
        model,
        DATA,
        ROW,
        HIGH,
        method=method,
        immutable=["span"],
        increase_only=["years"],
        decrease_only=["owed"],
        bounds={"fee": (300, 700)},
        allowed={"tier": ["tin", "oak"]},
        max_changed=2,
    )
    rows = model.seen  # the returned rows too, which were checked by calling the model
    assert (rows.span == 170).all()
    assert (rows.years >= 5).all()
    assert (rows.owed <= 60).all()
    assert rows.fee.between(300, 700).all()
    assert rows.tier.isin(["tin", "oak"]).all()
    assert (rows != pd.Series(ROW)).sum(axis=1).max() == 2


def test_a_row_out_of_bounds_is_moved_inside_and_that_counts():
    result = found(score, DATA, ROW, HIGH, bounds={"fee": (100, 450)}, max_changed=2)
    assert returned(result).fee.between(100, 450).all()
    assert (result.objectives["n_changed"] == 2).all()


def test_a_row_that_reaches_the_target_out_of_bounds_is_not_already_met():
    result = found(score, DATA, ROW, Target.between(0, np.inf), bounds={"fee": (100, 450)})
    assert result.counterfactuals.iloc[0].to_dict() == ROW | {"fee": 450}


def test_bounds_reach_beyond_the_data():
    result = found(lambda r: r.fee > 1500, DATA, ROW, bounds={"fee": (None, 2000)})
    assert returned(result).fee.between(100, 2000).all()


def test_a_float32_row_on_its_bound_is_inside_it():
    data = table(salt=(0.0, 2.0)).astype("float32")
    result = explain(lambda r: r.salt > 0, data, {"salt": 0.3}, bounds={"salt": (0.1, 0.3)})
    assert result.status == "already_met"


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"immutable": ["spna"]}, "'spna', which is not a column. Did you mean 'span'"),
        ({"bounds": {"fee": (700, 300)}}, r"bounds\['fee'\] is empty"),
        ({"immutable": ["fee"], "bounds": {"fee": (100, 450)}}, "'fee' meets immutable and bounds"),
        ({"increase_only": ["tier"]}, "'tier', which has no order"),
        ({"allowed": {"tier": ["jem"]}}, "'jem', which is not one of its levels"),
        ({"bounds": {"tier": (0, 1)}}, "'tier', which is a category"),
        ({"steps": {"fee": 0.5}}, "'fee' holds whole numbers"),
        ({"bounds": {"fee": (100, 450)}, "max_changed": 0}, "breaks the constraints on 'fee'"),
    ],
)
def test_a_faulty_constraint_is_refused_before_any_model_call(limits, message):
    model = Spy(score)
    with pytest.raises(ValueError, match=message):
        explain(model, DATA, ROW, HIGH, **limits)
    assert not model.frames


def test_empty_constraints_equal_none():
    empty = explain(score, DATA, ROW, HIGH, immutable=[], bounds={})
    assert_same(empty, evocf.Explainer(score, DATA).explain(ROW, HIGH, method=QUICK))


def test_within_limits_a_change_by_an_amount_or_a_share():
    model = Spy(score)
    found(model, DATA, ROW, HIGH, within={"span": "10%", "owed": 12.5})
    assert model.seen.span.agg(["min", "max"]).tolist() == [153, 187]
    assert model.seen.owed.between(47.5, 72.5).all()


def test_the_edge_of_within_is_reachable_despite_float_error():
    result = found(
        lambda r: r.salt > 0.75, table(salt=(0.0, 2.0)), {"salt": 0.7}, within={"salt": 0.1}
    )
    assert result.counterfactuals.salt.tolist() == [0.8]


def test_steps_count_from_the_rows_own_value():
    result = found(lambda r: r.fee > 700, DATA[["fee"]], {"fee": 333}, steps={"fee": 100})
    assert result.counterfactuals.fee.iloc[0] == 733
    assert (returned(result).fee % 100 == 33).all()


def test_steps_combine_with_within_and_a_direction():
    model = Spy(lambda r: r.owed < 55)
    limits = {"steps": {"owed": 2.5}, "within": {"owed": "15%"}, "decrease_only": ["owed"]}
    found(model, DATA[["owed"]], {"owed": 60.1}, **limits)
    assert set(model.seen.owed) == {60.1, 57.6, 55.1, 52.6}


def test_an_ordered_category_moves_one_way():
    data = pd.DataFrame(
        {"cup": pd.Categorical(["tall", "wee", "mid"], ["wee", "mid", "tall"], True)}
    )
    result = found(lambda r: r.cup != "mid", data, {"cup": "mid"}, increase_only=["cup"])
    assert returned(result).cup.tolist() == ["tall"]
