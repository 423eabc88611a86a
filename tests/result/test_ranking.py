from dataclasses import replace
from itertools import combinations

import pytest

import evocf
from tests.behaviour import support
from tests.result.cases import DIAGONAL, changed, diagonal, earns_enough, found, from_zeros


@pytest.mark.parametrize(
    ("by", "order"),
    [
        ("distance", [0, 1, 2, 3]),
        ("implausibility", [3, 2, 1, 0]),
        # Scaled to 0–1, the scores are 1/2, 1 + 1/3, 1 + 1/6 and 1.
        ({"n_changed": 1, "implausibility": 0.5}, [0, 3, 2, 1]),
        # Unscaled, distance would outweigh implausibility in both.
        ({"distance": 1, "implausibility": 1.1}, [3, 2, 1, 0]),
        ({"distance": 1.1, "implausibility": 1}, [0, 1, 2, 3]),
    ],
)
def test_rows_are_ranked_by_an_objective_or_by_weights(by, order):
    result = diagonal()
    assert result.best(10, by=by).counterfactuals.index.tolist() == order
    assert result.best(2, by=by).counterfactuals.index.tolist() == order[:2]


def one_large_or_two_small(rows):
    return (rows["a"] >= 5) | (rows["b"] >= 2) & (rows["c"] >= 2)


def test_ties_go_to_the_least_effort():
    # a is further than b with c, 5 against 4.5, and less effort, 6 against 6.5.
    result = from_zeros(one_large_or_two_small, "abc", costs={"b": 1.25})
    assert changed(result) == [("b", "c"), ("a",)]
    assert changed(result.best(by="gap")) == changed(result.best()) == [("a",), ("b", "c")]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"k": 0}, ValueError, "k must be"),
        ({"k": 1.5}, (TypeError, ValueError), "k must be"),
        ({"by": "distanse"}, ValueError, "Did you mean 'distance'"),
        ({"by": ["distance"]}, TypeError, "name or a dict of weights"),
        ({"by": {"distance": -1}}, ValueError, r"by\['distance'\]"),
        ({"by": {"distance": float("nan")}}, ValueError, r"by\['distance'\]"),
        ({"by": {"distance": 0}}, ValueError, "a weight above 0"),
        ({"by": {}}, ValueError, "a weight above 0"),
    ],
)
def test_a_bad_ranking_is_refused(arguments, error, message):
    with pytest.raises(error, match=message):
        diagonal().best(**arguments)


def test_without_data_plausibility_is_missing_and_cannot_rank():
    result = from_zeros(one_large_or_two_small, "abc")
    assert result.objectives["implausibility"].isna().tolist() == [True, True]
    assert result.near_miss_objectives["implausibility"].isna().all()
    with pytest.raises(ValueError, match="unavailable without data"):
        result.best(by="implausibility")
    assert changed(result.best(1, by={"implausibility": 0, "n_changed": 1})) == [("a",)]


def test_picks_are_a_result_whose_parts_stay_together():
    result = diagonal()
    picks = result.best(3, by="implausibility")
    assert picks.counterfactuals["hours"].tolist() == [4, 3, 2]
    assert picks.objectives["distance"].tolist() == [6, 5, 4]
    assert picks.matches_record.to_dict() == {3: True, 2: False, 1: False}
    assert picks.needed == {1: ("income",)}
    assert picks.best(1, by="distance").counterfactuals.index.tolist() == [1]
    assert (picks.ranked, result.ranked, len(result.counterfactuals)) == (True, False, 4)


def test_an_earlier_pick_never_returns_with_a_change_added():
    result = diagonal()
    assert set(changed(result)) == {("income",), ("income", "hours")}
    assert changed(result.best(3)) == [("income",)]


def test_a_needless_change_is_not_first_even_at_less_effort():
    result = from_zeros(one_large_or_two_small, "abc", costs={"a": 2})
    assert changed(result.best()) == [("b", "c"), ("a",)]
    assert changed(replace(result, needed={0: ("b",)}).best()) == [("a",), ("b", "c")]


def test_a_separate_strategy_comes_before_a_cheaper_one_that_overlaps():
    def model(rows):
        return (rows["a"] >= 1) & ((rows["b"] >= 1) | (rows["c"] >= 2)) | (rows["d"] >= 5)

    result = from_zeros(model, "abcd")
    assert result.strategies["features"].tolist() == [("a", "b"), ("a", "c"), ("d",)]
    assert changed(result.best(3)) == [("a", "b"), ("d",), ("a", "c")]


def test_a_change_that_every_row_makes_is_no_overlap():
    def model(rows):
        either = (rows["a"] >= 1) & ((rows["b"] >= 1) | (rows["c"] >= 2))
        return either | (rows["d"] >= 5)

    result = from_zeros(model, "abcde", bounds={"e": (1, 1)})
    assert changed(result.best(2)) == [("a", "b", "e"), ("d", "e")]


def test_three_separate_strategies_are_all_picked_though_one_dominates():
    result = from_zeros(lambda r: (r["a"] >= 1) | (r["b"] >= 3) | (r["c"] >= 5), "abc")
    assert result.objectives["on_front"].tolist() == [True, False, False]
    assert result.best().counterfactuals.to_numpy().tolist() == [[1, 0, 0], [0, 3, 0], [0, 0, 5]]


@pytest.mark.parametrize("seed", range(3))
def test_three_separate_strategies_are_all_picked_on_a_continuous_space(seed):
    def model(rows):
        return (rows["a"] > 30) | (rows["b"] > 85) | (rows["c"] > 60) & (rows["d"] > 60)

    data = support.table(**dict.fromkeys("abcdef", (0.0, 100.0)))
    row = dict.fromkeys(data, 10.0)
    result = support.found(model, data, row, method=None, seed=seed)
    assert changed(result.best(3)) == [("a",), ("b",), ("c", "d")]
    for earlier, later in combinations(map(set, changed(result.best(20))), 2):
        assert not earlier <= later


def test_effort_does_not_depend_on_the_unit_of_distance():
    data = DIAGONAL * 3
    for distance, effort in [("mad", 4.75), ("manhattan", 4.75), ("gower", 2.5)]:
        explainer = evocf.Explainer(lambda rows: earns_enough(rows // 3), data, distance=distance)
        result = explainer.explain(data.iloc[0], support.TRUE)
        assert result.strategies["effort"][0] == pytest.approx(effort)


@pytest.mark.parametrize("by", [None, "distance"])
def test_the_best_of_nothing_is_nothing(by):
    picks = from_zeros(lambda rows: rows["a"] > 9, "a").best(by=by)
    assert (picks.status, len(picks.counterfactuals)) == ("not_found", 0)


def test_a_single_counterfactual_is_its_own_best():
    result = found(earns_enough, DIAGONAL[["income"]], {"income": 1})
    assert changed(result.best()) == changed(result.best(by="distance")) == [("income",)]
