"""The frontier on two objectives, its knee, and what is said of it."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evocf
from tests.result.cases import STEPS, diagonal, priced_steps
from tests.views.cases import result_of


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=12))
def test_a_frontier_holds_the_rows_that_none_beats_by_rising_x(points):
    result = result_of("priced").best(len(points), by="distance")
    xs, ys = np.array(points, float).T
    result = replace(result, objectives=result.objectives.assign(distance=xs, price=ys))

    def is_beaten(x, y):
        return any(a <= x and b <= y and (a, b) != (x, y) for a, b in points)

    rows = sorted(zip(xs, result.objectives.index, ys, strict=True))
    unbeaten = [index for x, index, y in rows if not is_beaten(x, y)]
    assert result.frontier("distance", "price").counterfactuals.index.tolist() == unbeaten


def test_a_frontier_prints_what_each_step_buys():
    frontier = priced_steps(STEPS).frontier("n_changed", "cost")
    headline, start, second, third, fourth, *_ = repr(frontier).splitlines()
    assert headline.startswith("The frontier of n_changed and cost has 15 counterfactuals")
    assert headline.endswith("Now, the prediction is False and cost is 70.")
    assert start == "No. 0 (1 change, cost 100) is the start. It changes a."
    assert second == (
        "No. 4 (2 changes, cost 40): one more change saves 60 in cost. It changes a and b. "
        "This is the knee."
    )
    assert "one more change saves 10 in cost" in third
    assert "one more change saves 5 in cost" in fourth
    backwards = repr(frontier.frontier("cost", "n_changed"))
    assert "(cost 30, 3 changes): another 5 in cost saves 1 change." in backwards


@pytest.mark.parametrize(
    ("costs", "picked"),
    [
        ([100, 40, 30, 25], [1, 2, 4]),
        ([100, 80, 30, 25], [1, 3, 4]),
        ([100, 74, 50, 25], [1, 4]),  # all but straight
        ([100, 95, 85, 25], [1, 4]),  # bent the other way
        ([100, 100, 100, 100], [1]),
    ],
)
def test_a_frontiers_picks_are_its_ends_and_its_knee_if_it_has_one(costs, picked):
    frontier = priced_steps([70, *costs]).frontier("n_changed", "cost")
    assert frontier._picks().objectives["n_changed"].tolist() == picked
    assert ("This is the knee" in repr(frontier)) == (len(picked) == 3)


def test_a_long_frontier_prints_a_few_steps_with_its_ends():
    features = {"x": evocf.Numeric(0, 100, decimals=0, mad=1)}
    explainer = evocf.Explainer(lambda rows: rows["x"] > 0, features=features)
    objectives = {"wait": lambda rows, row: 100 / (rows["x"] + 1)}
    result = explainer.explain({"x": 0}, evocf.Target.label(True), objectives=objectives)
    steps = [line for line in repr(result.frontier()).splitlines() if line.startswith("No. ")]
    assert len(steps) == 8
    assert "(distance 1, wait 50)" in steps[0]
    assert "(distance 100, wait 0.99)" in steps[-1]
    assert sum("This is the knee" in step for step in steps) == 1
    assert "These are 8 of its 100 steps." in repr(result.frontier())


def test_the_default_axes_follow_the_question_and_a_frontier_keeps_its_own():
    assert diagonal().frontier().frontier_axes == ("distance", "implausibility")
    priced = priced_steps(STEPS)
    assert priced.frontier().frontier_axes == ("distance", "cost")
    assert priced.frontier(y="distance").frontier_axes == ("n_changed", "distance")
    assert priced.frontier("cost", "n_changed").frontier().frontier_axes == ("cost", "n_changed")
    assert priced.frontier().best().frontier_axes == ()


@pytest.mark.parametrize(
    ("target", "predictions", "words"),
    [
        (evocf.Target.between(1, np.inf), [1, 2, 3], "raises the prediction by 1"),
        (evocf.Target.between(-np.inf, -1), [-1, -2, -3], "lowers the prediction by 1"),
    ],
)
def test_the_target_tells_which_prediction_is_better(target, predictions, words):
    features = {"x": evocf.Numeric(-3, 3, decimals=0, mad=1)}
    result = evocf.Explainer(lambda rows: rows["x"], features=features).explain(
        {"x": 0}, target, objectives={"far": lambda rows, row: -abs(rows["x"])}
    )
    frontier = result.frontier("distance", "prediction")
    assert frontier.objectives["prediction"].tolist() == predictions
    assert f"another 1 in distance {words}" in repr(frontier)
    rising = result.frontier("prediction", "distance").objectives["prediction"]
    assert rising.tolist() == sorted(predictions)


@pytest.mark.parametrize(
    ("name", "y", "message"),
    [
        ("priced", "prise", "Did you mean 'price'"),
        ("priced", "distance", "two objectives, but both are 'distance'"),
        ("tolerance", "prediction", "whether a higher or a lower one is better"),
        ("labels_without_data", "implausibility", "unavailable without data"),
    ],
)
def test_axes_without_a_frontier_are_refused(name, y, message):
    with pytest.raises(ValueError, match=message):
        result_of(name).frontier("distance", y)


@pytest.mark.parametrize("name", ["not_found", "already_met", "failed"])
def test_the_frontier_of_no_rows_says_what_the_result_says(name):
    assert repr(result_of(name).frontier()) == repr(result_of(name))


def test_print_gives_each_own_objective_its_best_row_and_the_rows_own():
    result = priced_steps(STEPS)
    _, first, *_, fourth, gist = repr(result).splitlines()[:6]
    assert "with cost at 100 instead of 70." in first
    assert fourth.startswith("4. ")
    assert "with cost at 25 instead of 70." in fourth
    assert fourth.endswith("This has the lowest cost.")
    assert gist.startswith("Up to the knee, another 1 in distance saves 60 in cost. After it, ")
    assert len(result.best().counterfactuals) == 3


def test_a_pick_that_is_lowest_already_is_not_added_again():
    lines = repr(priced_steps([70, 20, 40, 40, 40])).splitlines()
    assert lines[1].endswith("This has the lowest cost.")
    assert not any(line.startswith("4. ") for line in lines)


def test_close_values_get_the_digits_that_tell_them_apart():
    assert "cost at 70.004 instead of 70.001" in repr(priced_steps([70.001, 70.004, 1, 1, 1]))


def test_a_saved_frontier_is_the_same_and_an_older_file_lacks_only_the_rows_own(tmp_path):
    frontier, path = priced_steps(STEPS).frontier("n_changed", "cost"), tmp_path / "why.json"
    frontier.save(path)
    assert repr(evocf.load(path)) == repr(frontier)
    assert evocf.load(path).row_objectives["cost"] == 70

    stored = json.loads(path.read_text())
    path.write_text(json.dumps(stored | {"frontier_axes": ["n_changed", "weight"]}))
    with pytest.raises(ValueError, match=r"damaged.*'weight'"):
        evocf.load(path)

    for key in ("frontier_axes", "row_objectives", "unusual_shares", "row_unusual"):
        del stored[key]
    path.write_text(json.dumps(stored))
    older = evocf.load(path)
    assert older.sentences[0].endswith("with cost at 100.")
    assert repr(older).splitlines()[0].endswith("Now, the prediction is False.")
