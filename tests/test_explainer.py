import pickle

import numpy as np
import pandas as pd
import pytest

from evocf import Constraints, Explainer, Numeric, Target
from tests.behaviour.support import TRUE, Classifier, assert_identical, explain, table
from tests.result.cases import DIAGONAL, diagonal, earns_enough, found

# pay has a MAD of 10 and a range of 100.
STAFF = pd.DataFrame({"pay": [0, 10, 20, 30, 100], "plan": ["a", "b", "a", "b", "a"]})


def both(rows):
    return (rows["pay"] >= 40) & (rows["plan"] == "b")


@pytest.mark.parametrize(
    ("distance", "costs", "expected"),
    [
        ("mad", {}, 40 / 10 + 1),
        ("manhattan", {}, 40 + 1),
        ("gower", {}, (40 / 100 + 1) / 2),
        ("mad", {"pay": 0.5, "plan": 3}, 2 + 3),
        ("manhattan", {"plan": 3}, 40 + 3),
        ("gower", {"pay": 5}, (2 + 1) / 2),
    ],
)
def test_distances_and_costs_follow_their_definitions(distance, costs, expected):
    explainer = Explainer(both, STAFF, distance=distance)
    result = explainer.explain(STAFF[:1], TRUE, constraints=Constraints(costs=costs))
    assert result.objectives["distance"].tolist() == pytest.approx([expected])
    assert result.objectives["implausibility"].tolist() == pytest.approx([10 / 100 / 2])
    assert result.distance == distance


def test_costs_reorder_the_routes_and_forbid_none():
    def either(rows):
        return (rows["pay"] >= 40) | (rows["plan"] == "b")

    def picked(**limits):
        return found(either, STAFF, STAFF[:1], **limits).best().changes["feature"].tolist()

    assert picked() == ["plan", "pay"]
    assert picked(costs={"plan": 10}) == ["pay", "plan"]


@pytest.mark.parametrize(("mad", "expected"), [(None, 40 / 100), (8, 40 / 8)])
def test_without_data_distance_uses_the_stated_mad_or_the_range(mad, expected):
    features = {"pay": Numeric(0, 100, decimals=0, mad=mad)}
    result = found(lambda rows: rows["pay"] >= 40, None, {"pay": 0}, features=features)
    assert result.objectives["distance"].tolist() == pytest.approx([expected])


def test_with_several_models_all_must_agree_and_the_least_margin_is_reported():
    models = [lambda rows: rows["pay"] * 2.0, lambda rows: rows["pay"] + 15.0]
    explainer = Explainer(models, STAFF[["pay"]])
    result = explainer.explain({"pay": 0}, Target.between(50, np.inf))
    assert result.counterfactuals["pay"][0] == 35
    assert (result.prediction, result.objectives["prediction"][0]) == (0, 50)


def test_a_row_that_only_one_model_accepts_is_not_already_met():
    explainer = Explainer([earns_enough, lambda rows: rows["hours"] <= 2], DIAGONAL)
    result = explainer.explain(DIAGONAL[4:], TRUE)
    assert result.counterfactuals.iloc[0].tolist() == [5, 2]


def test_models_that_never_agree_give_no_answer():
    explainer = Explainer([earns_enough, lambda rows: ~earns_enough(rows)], DIAGONAL)
    assert explainer.explain(DIAGONAL[:1], TRUE).status == "not_found"


def test_a_counterfactual_that_equals_a_record_is_flagged():
    assert diagonal().matches_record.tolist() == [False, False, False, True]


def test_records_outside_the_plausibility_sample_are_flagged_too():
    data = pd.DataFrame({"income": range(50)})
    result = Explainer(earns_enough, data, plausibility_sample=2).explain(data[:1], TRUE)
    assert result.objectives["implausibility"][0] > 0
    assert result.matches_record.all()


def test_an_identifier_does_not_hide_a_record():
    data = pd.DataFrame({"id": range(100), "income": np.arange(100) % 5})
    assert found(earns_enough, data, data[:1]).matches_record.tolist() == [True]


def test_excluded_records_are_neither_answers_nor_near_misses():
    result = diagonal(exclude_records=True)
    assert result.counterfactuals.to_numpy().tolist() == [[4, 1], [4, 2], [4, 3]]
    assert not result.matches_record.any()
    assert len(result.near_misses)
    assert result.near_misses.merge(DIAGONAL).empty


def test_records_cannot_be_excluded_without_data():
    explainer = Explainer(earns_enough, features={"income": Numeric(0, 5)})
    with pytest.raises(ValueError, match="exclude_records needs the data"):
        explainer.explain({"income": 0}, TRUE, constraints=Constraints(exclude_records=True))


def test_a_result_holds_no_code():
    result = found(
        lambda rows: earns_enough(rows), DIAGONAL, DIAGONAL[:1], rules=[lambda c, _: c["hours"] < 4]
    )
    assert_identical(pickle.loads(pickle.dumps(result)), result)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"data": DIAGONAL, "distance": "gover"}, ValueError, "Did you mean 'gower'"),
        ({"data": DIAGONAL, "plausibility_sample": 0}, ValueError, "plausibility_sample must"),
        ({"data": DIAGONAL, "features": ["income"]}, TypeError, "features must be a dict"),
        ({}, ValueError, "needs data, or features="),
    ],
)
def test_a_bad_explainer_is_refused(arguments, error, message):
    with pytest.raises(error, match=message):
        Explainer(earns_enough, **arguments)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"target": True}, TypeError, "must be a Target"),
        ({"constraints": {"immutable": ["hours"]}}, TypeError, r"must be a Constraints\("),
        ({"method": "wachter"}, TypeError, r"Evolution\(\) or Wachter\(\)"),
        ({"seed": -1}, ValueError, "seed must"),
    ],
)
def test_a_bad_question_is_refused(arguments, error, message):
    with pytest.raises(error, match=message):
        Explainer(earns_enough, DIAGONAL).explain(DIAGONAL[:1], **{"target": TRUE} | arguments)


def test_a_rule_listed_with_a_classifier_is_shown_as_a_probability():
    data = table(a=(0, 9), b=(0, 9))
    classifier = Classifier(["n", "y"], lambda rows: (1 - rows["a"] / 9, rows["a"] / 9))
    models = [classifier, lambda rows: np.where(rows["b"] > 5, "y", "n")]
    asked = models, data, {"a": 1, "b": 1}, Target.label("y")
    assert "(probability 0.556 instead of 0)" in repr(explain(*asked))
    assert "Now, P('y') is 0." in repr(explain(*asked, immutable=["a"]))
