"""`Target.highest` and `Target.lowest`, from the question to the saved file."""

import math

import numpy as np
import pandas as pd
import pytest
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.optimize import minimize
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

import evocf
from evocf import Constraints, Explainer, Numeric, Target

QUICK = evocf.Evolution(max_evaluations=1500)
GRID = {name: Numeric(0, 4, decimals=0, mad=1) for name in "ab"}
WIDE = {name: Numeric(0, 10, decimals=2, mad=1) for name in "abc"}
ROW, ORIGIN = {"a": 1, "b": 1}, dict.fromkeys("abc", 0.0)


def strength(rows):
    return 10.0 * rows["a"] + rows["b"]


def roots(rows):
    """At a distance d, the most is sqrt(14 d), with the changes in the ratio 9 : 4 : 1."""
    return 3 * np.sqrt(rows["a"]) + 2 * np.sqrt(rows["b"]) + np.sqrt(rows["c"])


def curve(result):
    return result.frontier().objectives[["distance", "prediction"]].to_numpy().tolist()


@pytest.fixture(scope="module")
def small():
    return Explainer(strength, features=GRID)


@pytest.fixture(scope="module")
def table():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 3)).round(2), columns=list("abc"))
    return X, np.array(["low", "mid", "high"])[np.digitize(X["a"] + X["b"], [-0.5, 0.5])]


def test_a_small_space_gives_the_exact_curve_either_way(small):
    highest, lowest = (small.explain(ROW, each) for each in (Target.highest(), Target.lowest()))
    assert curve(highest) == [[1, 21], [2, 31], [3, 41], [4, 42], [5, 43], [6, 44]]
    assert curve(lowest) == [[1, 1], [2, 0]]
    assert (highest.objectives["gap"] == 44 - highest.objectives["prediction"]).all()
    assert (lowest.objectives["gap"] == lowest.objectives["prediction"]).all()
    assert highest.row_objectives["gap"] == 33


@pytest.mark.parametrize("sign", [1, -1])
def test_one_search_comes_near_the_whole_known_curve(sign):
    target = Target.highest() if sign > 0 else Target.lowest()
    result = Explainer(lambda rows: sign * roots(rows), features=WIDE).explain(ORIGIN, target)
    outcomes, distances = roots(result.counterfactuals), result.objectives["distance"]
    assert result.evaluations <= evocf.Evolution().max_evaluations
    assert outcomes.max() == pytest.approx(6 * math.sqrt(10))
    for level in np.linspace(3, 14, 12):
        assert distances[outcomes >= level].min() <= 1.06 * level**2 / 14


def test_many_small_generations_do_not_end_the_search_at_once():
    method = evocf.Evolution(max_evaluations=200, generations=60)
    result = Explainer(roots, features=WIDE).explain(ORIGIN, Target.highest(), method=method)
    assert len(result.history) > 10


def test_the_picks_are_the_ends_and_the_knee_and_best_starts_with_the_knee(small):
    result = small.explain(ROW, Target.highest().named("strength"))
    assert str(result).splitlines()[:4] == [
        "7 counterfactuals to reach a higher strength, up to 44. Now, strength is 11.",
        "1. Least change. If a were 2 instead of 1, strength would be 21 instead of 11.",
        "2. Knee. If a were 4 instead of 1, strength would be 41 instead of 11.",
        "3. Best found. If a were 4 instead of 1 and b were 4 instead of 1, strength would be 44 "
        "instead of 11.",
    ]
    assert "Up to the knee, another 2 in distance raises strength by 20." in str(result)
    assert "unknown" not in str(result)
    assert result.best(5).objectives["prediction"].tolist() == [41, 44, 21, 31, 42]
    assert result.importance.to_dict() == {"a": 1, "b": 0.5}


def test_the_plots_show_the_outcome_itself(small):
    result = small.explain(ROW, Target.highest().named("strength"))
    ax = result.plot()
    (stairs,) = (line for line in ax.lines if line.get_gid() == "staircase")
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Distance", "strength")
    assert list(stairs.get_ydata()) == [21, 31, 41, 42, 43, 44]
    assert "strength" in [each.get_ylabel() for each in result.plot.pairs().axes]
    assert "that change the feature" in result.plot.importance().get_xlabel()
    assert result.plot.parallel().get_ylabel() == "Lower is better, except on the last axis"
    assert "a higher strength" in small.plot_surface(result, "a", "b").get_title(loc="left")


def test_a_probability_improves_for_one_class_or_several(table):
    X, y = table
    model = LogisticRegression().fit(X, y)
    explainer, row = Explainer(model, X), X.iloc[[0]]
    for target, columns, sign in (
        (Target.highest("high"), [0], 1),
        (Target.lowest(["low", "mid"]), [1, 2], -1),
    ):
        result = explainer.explain(row, target, method=QUICK)
        chances = model.predict_proba(result.counterfactuals)[:, columns].sum(axis=1)
        assert result.objectives["prediction"].to_numpy() == pytest.approx(chances)
        assert (sign * chances > sign * model.predict_proba(row)[0, columns].sum()).all()
        assert np.ptp(chances) > 0.5
    assert "a lower P('low' or 'mid')" in str(result)


def test_words_never_round_a_probability_to_certainty_or_a_gain_to_nothing(table):
    X, y = table
    explainer = Explainer(LogisticRegression().fit(X, y == "high"), X)
    result = explainer.explain(dict.fromkeys("abc", 0.0), Target.highest(True), method=QUICK)
    assert 0.9995 < result.objectives["prediction"].max() < 1
    assert "up to 1." not in str(result)
    slight = Explainer(lambda rows: 5 + 1e-7 * rows["a"], features=GRID)
    assert "would be just over its present 5." in str(slight.explain(ROW, Target.highest()))


def test_every_model_must_improve_and_the_worst_is_shown():
    def other(rows):
        return 100.0 + rows["b"] - rows["a"]

    result = Explainer([strength, other], features=GRID).explain(ROW, Target.highest())
    assert (other(result.counterfactuals) > 100).all()
    assert curve(result) == [[1, 12], [2, 13], [3, 23], [4, 24], [5, 34]]


def test_constraints_hold_along_the_curve():
    limits = Constraints(
        max_changed=2, bounds={"a": (0, 4)}, rules=[lambda rows, row: rows["b"] + rows["c"] <= 6]
    )
    explainer = Explainer(roots, features=WIDE)
    result = explainer.explain(ORIGIN, Target.highest(), constraints=limits, method=QUICK)
    rows = result.counterfactuals
    assert ((rows > 0).sum(axis=1) <= 2).all()
    assert ((rows["a"] <= 4) & (rows["b"] + rows["c"] <= 6)).all()
    assert roots(rows).max() == pytest.approx(6 + 2 * math.sqrt(6), abs=0.1)


def test_effects_follow_along_the_curve():
    a = np.arange(20) % 5
    data = pd.DataFrame({"a": a, "b": 2 * a})
    explainer = Explainer(lambda rows: 1.0 * rows["b"], data, causes=evocf.Causes({"b": ["a"]}))
    limits = Constraints(indirect=["b"])
    result = explainer.explain({"a": 1, "b": 2}, Target.highest(), constraints=limits)
    assert curve(result) == [[1, 4], [2, 6], [3, 8]]


def test_an_own_objective_is_the_cost_that_the_outcome_is_set_against():
    """For a price p, the most is sqrt(3 p)."""
    price = {"price": lambda rows, row: 9 * rows["a"] + 4 * rows["b"] + rows["c"]}
    result = Explainer(roots, features=WIDE).explain(ORIGIN, Target.highest(), objectives=price)
    assert result.frontier().frontier_axes == ("price", "prediction")
    assert "1. Lowest price. " in str(result)
    for level in (4, 6, 8):
        reaching = result.objectives[result.objectives["prediction"] >= level]
        assert reaching["price"].min() <= 1.08 * level**2 / 3


def test_steps_are_found_where_the_model_has_no_slope():
    def points(rows):
        return 1.0 * (rows["a"] > 3) + 2.0 * ((rows["b"] > 5) & (rows["c"] > 2))

    result = Explainer(points, features=WIDE).explain(ORIGIN, Target.highest())
    distances, outcomes = zip(*curve(result), strict=True)
    assert outcomes == (1, 2, 3)
    assert distances == pytest.approx((3, 7, 10), rel=0.03)


@pytest.mark.parametrize("features", [GRID, WIDE])
def test_where_nothing_does_better_the_blocker_is_named(features):
    explainer = Explainer(lambda rows: 0.5 + rows["a"], features=features)
    row, limits = dict.fromkeys(features, 1), Constraints(decrease_only=["a"])
    result = explainer.explain(row, Target.highest(), constraints=limits, method=QUICK)
    assert result.status == "not_found"
    assert [blocker.feature for blocker in result.blockers] == ["a"]
    assert "No change that was tried made it any better." in str(result)


def test_a_gain_within_float_noise_is_none():
    explainer = Explainer(lambda rows: 0.3 + 1e-15 * rows["a"], features=GRID)
    assert explainer.explain(ROW, Target.highest()).status == "not_found"


def test_a_saved_result_is_the_same(small, tmp_path):
    result = small.explain(ROW, Target.lowest().named("strength"))
    result.save(tmp_path / "result.json")
    loaded = evocf.load(tmp_path / "result.json")
    assert (loaded.target, str(loaded)) == (result.target, str(result))


def test_a_slip_holds_if_it_still_does_better_than_the_row(small):
    result = small.explain(ROW, Target.highest())
    shares, a = small.robustness(result), result.counterfactuals["a"]
    assert (shares[a == 4] == 1).all()
    assert shares[a == 2].between(0.5, 0.8).all()


def test_each_of_many_rows_improves_on_itself(small):
    rows = pd.DataFrame({"a": [1, 3, 4], "b": [1, 4, 4]})
    audit = small.explain_many(rows, Target.highest())
    assert [result.status for result in audit] == ["found", "found", "not_found"]
    assert curve(audit[1]) == [[1, 44]]


def test_a_stock_algorithm_climbs_the_problem():
    problem = Explainer(roots, features=WIDE).problem(ORIGIN, Target.highest())
    found = minimize(problem, NSGA2(pop_size=30), ("n_gen", 15), seed=0)
    assert found.F[:, 0] == pytest.approx(-roots(problem.decode(found.X)))
    assert problem.result().objectives["prediction"].max() > 16


@pytest.mark.parametrize(
    "ask",
    [
        lambda explainer, target: explainer.advise(ROW, target),
        lambda explainer, target: explainer.advise_many(pd.DataFrame([ROW]), target),
        lambda explainer, target: explainer.explain_group(pd.DataFrame([ROW]), target),
        lambda explainer, target: explainer.explain(ROW, target, method=evocf.Wachter()),
        lambda explainer, target: explainer.explain(ROW, target, method=evocf.Exact()),
        lambda explainer, target: explainer.explain_many(
            pd.DataFrame([ROW]), target, method=evocf.Wachter()
        ),
        lambda explainer, target: Target.all({"strength": target}),
    ],
)
def test_what_needs_a_boundary_says_what_to_use(small, ask):
    with pytest.raises(ValueError, match=r"needs a boundary.*Target\.between"):
        ask(small, Target.highest())


@pytest.mark.parametrize(
    ("build", "label", "message"),
    [
        (lambda X, y: SVC().fit(X, y), "high", "this classifier gives no probabilities"),
        (lambda X, y: LogisticRegression().fit(X, y), None, r"as in Target.highest\('mid'\)"),
        (lambda X, y: LogisticRegression().fit(X, y), "top", "not one of the model's classes"),
        (lambda X, y: strength, "high", r"use Target.highest\(\)"),
        (lambda X, y: lambda rows: rows["a"] > 0, None, "gives labels such as True"),
        (lambda X, y: lambda rows: ["no"] * len(rows), None, "gives labels such as 'no'"),
        (lambda X, y: lambda rows: rows["a"] * np.nan, None, "gives nan for the row itself"),
    ],
)
def test_a_model_without_a_number_to_improve_is_refused(table, build, label, message):
    X, y = table
    with pytest.raises(ValueError, match=message):
        Explainer(build(X, y), X).explain(X.iloc[[0]], Target.highest(label))
