"""A target out of reach is a result that says why."""

import numpy as np
import pandas as pd
import pytest

from evocf import Constraints, Evolution, Explainer, Numeric, Target, Wachter, load
from tests.behaviour.support import QUICK, Spy, explain, reaches, table

DATA = table(oak=(0.0, 50.0), elm=(0.0, 50.0), soil=["clay", "sand"]).astype({"soil": "category"})
ROW = {"oak": 5.0, "elm": 5.0, "soil": "clay"}


@pytest.mark.parametrize("method", [QUICK, Wachter(max_evaluations=400)])
def test_an_unreachable_target_ends_within_the_cap_with_the_closest_rows(method):
    model = Spy(lambda r: (r.oak + r.elm) / 10)
    result = explain(model, DATA, ROW, Target.between(70, 80), method=method, immutable=["soil"])
    assert result.status == "not_found"
    assert len(model.seen) <= 400
    closest = model.function(model.seen[model.seen.soil == "clay"]).max()
    assert result.near_miss_objectives["prediction"].iloc[0] == closest
    assert not reaches(model, result.near_misses, result.target).any()
    assert "Closest: if" in str(result)
    assert "one may still exist" in str(result)
    assert "impossible" not in str(result)


def test_a_model_that_never_agrees_gives_empty_frames_of_the_usual_shape():
    result = explain(lambda r: ["deny"] * len(r), DATA, ROW, Target.label("grant"))
    assert result.status == "not_found"
    assert result.counterfactuals.empty
    assert result.counterfactuals.dtypes.equals(DATA.dtypes)
    assert result.changes.empty
    assert result.best().counterfactuals.empty
    assert "No change that was tried" in str(result)


def test_a_tiny_space_is_enumerated_and_then_called_impossible():
    model = Spy(lambda r: r.lit.astype(int) + r.warm)
    data, row = table(lit=[True, False], warm=[True, False]), {"lit": False, "warm": False}
    result = explain(model, data, row, Target.between(3, np.inf), method=Evolution())
    assert (result.status, result.stop_reason) == ("not_found", "enumerated")
    assert len(model.seen.drop_duplicates()) == 4
    assert "impossible" in str(result)


def test_with_nothing_free_to_change_there_is_no_search():
    result = explain(lambda r: r.oak > 20, DATA, ROW, immutable=list(DATA))
    assert (result.status, result.stop_reason) == ("not_found", "enumerated")
    assert result.near_misses.empty
    assert result.blockers == ("oak cannot change",)


def test_a_row_that_meets_the_target_is_the_only_one_predicted():
    model = Spy(lambda r: r.oak < 20)
    result = explain(model, DATA, ROW)
    assert result.status == "already_met"
    assert result.counterfactuals.empty
    assert result.counterfactuals.dtypes.equals(DATA.dtypes)
    assert model.seen.to_dict("records") == [ROW, ROW]  # again, in case the model is random


def stays_small(candidates, row):
    return candidates.oak < 10


@pytest.mark.parametrize(
    ("limits", "blocker"),
    [
        ({"immutable": ["oak"]}, "oak cannot change"),
        ({"decrease_only": ["oak"]}, "oak may only fall"),
        ({"bounds": {"oak": (0, 10)}}, "oak stays between 0 and 10"),
        ({"within": {"oak": "50%"}}, "oak changes by at most 50%"),
        ({"steps": {"oak": 100}}, "oak changes in steps of 100"),
        ({"allowed": {"soil": ["clay"]}}, "soil is one of 'clay'"),
        ({"max_changed": 1}, "at most 1 may change at once"),
        ({"rules": [stays_small]}, "stays_small must hold"),
    ],
)
def test_the_one_constraint_in_the_way_is_named(limits, blocker):
    def model(rows):
        return (rows.oak > 20) & (rows.soil == "sand")

    method = Evolution(max_evaluations=1500, generations=3)
    result = explain(model, DATA, ROW, method=method, increase_only=["elm"], **limits)
    assert result.status == "not_found"
    assert result.blockers == (blocker,)
    assert f"gives an answer: {blocker}." in str(result)


def test_a_model_that_fails_without_one_constraint_hides_no_other_blocker():
    def model(rows):
        if (rows.elm != 5).any():
            raise ValueError("Only an elm of 5 can be scored.")
        return rows.oak > 20

    result = explain(model, DATA, ROW, immutable=["elm", "oak"])
    assert (result.blockers, result.untested) == (("oak cannot change",), ())


def test_a_blocker_is_found_that_helps_only_together_with_another_change():
    def model(rows):
        return rows.oak * np.where(rows.soil == "sand", rows.elm, 0) / 100 - rows.elm / 50

    result = explain(model, DATA, ROW, Target.between(20, np.inf), immutable=["soil"])
    assert result.blockers == ("soil cannot change",)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("has_data", [True, False])
def test_a_blocker_is_found_whose_valid_values_lie_in_a_narrow_band(has_data, seed):
    def model(rows):
        broad = 4 * (rows.amount < 600) + rows.amount.between(250, 550) + (rows.costs > 60)
        return broad + rows.amount.between(428, 437)

    amounts = np.r_[100:2000:10, 4000]
    data = pd.DataFrame({"amount": amounts, "costs": np.resize(np.arange(30, 90), len(amounts))})
    features = {"amount": Numeric(100, 4000, decimals=0), "costs": Numeric(30, 90, decimals=0)}
    result = Explainer(model, data if has_data else None, features=features).explain(
        {"amount": 1000, "costs": 60},
        Target.between(7, 9),
        constraints=Constraints(immutable=["amount"], within={"costs": 3}),
        method=Evolution(max_evaluations=900),
        seed=seed,
    )
    assert result.blockers == ("amount cannot change",)


def test_constraints_that_hold_nothing_back_take_few_rows_and_none_but_the_own_twice():
    model = Spy(lambda r: r.oak)
    limits = {"immutable": ["elm", "soil"], "steps": {"oak": 1}, "method": Evolution()}
    result = explain(model, DATA, ROW, Target.between(70, 80), **limits)
    assert (result.stop_reason, result.blockers, result.untested) == ("enumerated", (), ())
    assert len(model.seen) - 1 == result.evaluations < 1000
    assert model.seen[model.seen.duplicated()].to_dict("records") == [ROW]


def test_no_constraint_is_blamed_where_two_must_be_lifted():
    result = explain(lambda r: (r.oak > 20) & (r.elm > 20), DATA, ROW, immutable=["oak", "elm"])
    assert (result.status, result.blockers) == ("not_found", ())


def test_a_blocker_is_also_data_and_stays_so_when_saved(tmp_path):
    limits = {"immutable": ["elm"], "within": {"oak": 1}}
    explain(lambda r: r.oak > 20, DATA, ROW, **limits).save(tmp_path / "why.json")
    result = load(tmp_path / "why.json")
    (blocker,) = result.blockers
    assert (blocker, blocker.kind, blocker.feature) == ("oak changes by at most 1", "within", "oak")
    assert blocker.lifted(result.constraints) == Constraints(immutable=["elm"])


def test_a_constraint_that_cannot_be_lifted_alone_is_no_blocker():
    features = {"n": Numeric(0, 10_000, decimals=-3)}
    limits = {"bounds": {"n": (1200, 1800)}, "steps": {"n": 100}}
    result = explain(lambda r: r.n < 0, None, {"n": 3000}, features=features, **limits)
    assert (result.status, result.blockers) == ("not_found", ())


@pytest.mark.parametrize(
    ("reaches", "blockers", "untested"),
    [("a + b + c > 200", ("c cannot change",), ()), ("c == 37", (), ("c cannot change",))],
)
def test_blockers_are_sought_with_the_few_rows_that_an_enumeration_leaves(
    reaches, blockers, untested
):
    ends = {"a": 53, "b": 110, "c": 1000}
    features = {name: Numeric(0, high, decimals=0) for name, high in ends.items()}
    asked = {"features": features, "method": Evolution(), "immutable": ["c"]}
    result = explain(lambda r: r.eval(reaches), None, dict.fromkeys(ends, 0), **asked)
    assert (result.stop_reason, result.blockers, result.untested) == (
        "enumerated",
        blockers,
        untested,
    )
    assert ("Too few evaluations" in str(result)) == bool(untested)
    assert 5994 < result.evaluations <= 6000


def test_blockers_that_were_not_sought_are_not_blamed_on_the_budget():
    explainer, limits = Explainer(lambda r: r.oak > 20, DATA), Constraints(mutable=["soil"])
    rows = pd.DataFrame([ROW])
    (result,) = explainer.explain_many(rows, Target.label(True), constraints=limits, blockers=False)
    assert result.untested
    assert "Too few evaluations" not in str(result)
    assert "It was not asked which constraints stand in the way." in str(result)
