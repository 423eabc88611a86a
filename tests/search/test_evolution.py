from dataclasses import replace

import moocore
import numpy as np
import pytest

import evocf
from tests.behaviour.support import Spy, explain, found, routes, table
from tests.problem.support import (
    as_set,
    at_least,
    every_row,
    objectives_of,
    total,
    undominated,
    wholes,
)

DEFAULT = evocf.Evolution()
MODELS = {
    "additive": lambda rows: 2 * rows["a"] + rows["b"] + 5 * (rows["kind"] == "x") - rows["c"],
    "interacting": lambda rows: rows["a"] * rows["b"] / (1 + rows["c"] * (rows["kind"] != "y")),
    "steps": lambda rows: 9 * (rows["a"] > 5) + 9 * (rows["b"] % 4 == 3) + 4 * (rows["c"] < 2),
}


def brute_force(model, high, low):
    data = table(40, a=(0, high), b=(0, high), c=(0, high), kind=["x", "y", "z"])
    row = data.iloc[[0]].assign(a=1, b=1, c=4, kind="z").astype(data.dtypes)
    rows = every_row(data)
    rows = rows[model(rows) >= low]
    result = found(model, data, row, at_least(low), method=DEFAULT, exclude_records=False)
    return result, rows, objectives_of(rows, row, data).round(9)


@pytest.mark.parametrize("name", MODELS)
def test_the_front_of_a_small_space_is_that_of_brute_force(name):
    result, rows, F = brute_force(MODELS[name], high=8, low=12)
    assert result.stop_reason == "enumerated"
    front = result.counterfactuals[result.objectives["on_front"]]
    assert as_set(front) == as_set(rows[undominated(F)])


@pytest.mark.parametrize(("name", "low"), [("additive", 70), ("interacting", 150), ("steps", 20)])
def test_the_front_of_a_large_space_is_near_that_of_brute_force(name, low):
    result, _, F = brute_force(MODELS[name], high=35, low=low)
    assert result.evaluations < 0.05 * 36**3 * 3
    ours = result.objectives[["distance", "n_changed", "implausibility"]].to_numpy()
    corner = 1.1 * F[moocore.is_nondominated(F)].max(axis=0)
    assert moocore.hypervolume(ours, ref=corner) > 0.98 * moocore.hypervolume(F, ref=corner)
    assert ours[:, 0].min() < 1.02 * F[:, 0].min()
    assert ours[:, 1].min() == F[:, 1].min()


def test_a_scarce_target_is_reached_twice_as_often_with_the_penalty():
    def bullseye(rows):
        return -np.linalg.norm(rows - [70, 30, 80, 45, 60, 25, 55], axis=1)

    def hits(**settings):
        method = evocf.Evolution(generations=16, **settings)
        asked = {"features": wholes("abcdefg"), "method": method}
        row, target = dict.fromkeys("abcdefg", 0), at_least(-1)
        results = [explain(bullseye, None, row, target, seed=seed, **asked) for seed in range(8)]
        return sum(result.status == "found" for result in results)

    assert hits() >= max(6, 2 * hits(penalty=0))


def summed(method, model=total, low=150):
    row = dict.fromkeys("abcd", 0)
    return found(model, None, row, at_least(low), features=wholes("abcd"), method=method)


@pytest.mark.parametrize("budget", [50, 700, 6000])
def test_the_model_gets_few_batches_within_the_budget_and_few_rows_twice(budget):
    model = Spy(total)
    result = summed(evocf.Evolution(max_evaluations=budget), model, low=90)
    searched = model.frames[: -2 if len(result.near_misses) else -1]  # the rest checked the result
    assert len(searched) <= 16
    rows = np.vstack(searched)
    assert len(np.unique(rows, axis=0)) == result.evaluations <= budget
    assert len(rows) <= result.evaluations + 5  # these go along to notice a random model


def test_the_history_has_each_generations_penalty_valid_share_and_front():
    result = summed(evocf.Evolution(generations=3, penalty=0.5, penalty_growth=3), low=60)
    history = result.history
    assert history["generation"].tolist() == [0, 1, 2]
    growth = np.where(history["valid_share"] < 0.7, 3, 1)
    assert history["penalty"].tolist() == [0.5, *(history["penalty"] * growth)[:-1]]
    assert history["penalty"].iloc[-1] > 0.5
    assert history["front_size"].iloc[-1] == result.objectives["on_front"].sum()
    assert history["hypervolume"].is_monotonic_increasing
    assert history["evaluations"].is_monotonic_increasing


@pytest.mark.parametrize(("budget", "generations"), [(10, 3), (1000, 4), (6000, 12), (10**5, 12)])
def test_a_small_budget_takes_fewer_generations_unless_they_are_stated(budget, generations):
    for stated, taken in [(None, generations), (7, 7)]:
        method = replace(evocf.Evolution(generations=stated), max_evaluations=budget)
        assert method == evocf.Evolution(max_evaluations=budget, generations=stated)
        result = explain(lambda r: r["a"] < 5, table(a=(0, 9)), {"a": 1}, method=method)
        assert result.method["generations"] == taken


def benefit(person):
    if person["savings"] > 6000 or person["hours"] < 16:
        return person["age"] >= 67 and person["income"] <= 900
    return person["income"] <= 1400


@pytest.mark.parametrize("with_data", [True, False])
def test_a_rule_system_gives_both_strategies_at_their_exact_thresholds(with_data):
    ranges = {"income": (0, 4000), "savings": (0, 50_000), "hours": (0, 60), "age": (18, 90)}
    features = {name: evocf.Numeric(*ends, decimals=0) for name, ends in ranges.items()}
    row = {"income": 2500, "savings": 9000, "hours": 10, "age": 60}
    data, model = table(**ranges) if with_data else None, evocf.per_record(benefit)
    result = found(model, data, row, features=features, method=DEFAULT)
    assert {(1400, 6000, 16, 60), (900, 9000, 10, 67)} <= as_set(result.counterfactuals)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_evaluations": 5}, "max_evaluations"),
        ({"max_evaluations": 10**7}, "1,000,000"),
        ({"generations": 0}, "generations"),
        ({"time_limit": -1}, "time_limit"),
        ({"penalty": -1}, "penalty"),
        ({"penalty_growth": 0.5}, "penalty_growth"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        evocf.Evolution(**settings)


def test_spare_budget_finds_a_narrow_window_that_the_sweep_steps_over():
    features = {"age": evocf.Numeric(0, 80, decimals=2), "member": evocf.Categorical([False, True])}
    row = {"age": 50, "member": False}

    def model(rows):
        return rows["member"] | rows["age"].between(26.1, 26.4)

    assert routes(found(model, None, row, features=features, method=DEFAULT)) == {
        frozenset({"age"}),
        frozenset({"member"}),
    }


def test_a_wide_linear_model_that_needs_many_changes_is_solved_near_its_optimum():
    weights, row = np.linspace(1, 2, 80), dict.fromkeys(range(80), 0)
    target = at_least(100 * weights[-20:].sum() - 1)
    asked = {"features": wholes(range(80)), "method": DEFAULT}
    result = found(lambda rows: rows.to_numpy() @ weights, None, row, target, **asked)
    assert result.objectives["distance"].min() < 1.03 * 20 * 100


class Margin:
    """A linear classifier without probabilities, whose `predict` may ask for more than 0."""

    classes_ = (0, 1)

    def __init__(self, threshold):
        self.threshold = threshold

    def decision_function(self, rows):
        return rows.to_numpy() @ np.linspace(1, 2, 40) - 590

    def predict(self, rows):
        return (self.decision_function(rows) > self.threshold).astype(int)


@pytest.mark.parametrize(("threshold", "changes"), [(0, 3), (150, 4)])
def test_a_margin_steers_the_search_and_the_label_decides(threshold, changes):
    model, row = Margin(threshold), dict.fromkeys(range(40), 0)
    result = evocf.Explainer(model, features=wholes(range(40))).explain(row, evocf.Target.label(1))
    assert model.predict(result.counterfactuals).all()
    assert set(result.objectives["prediction"]) == {1}
    assert result.objectives["n_changed"].min() == changes
    assert result.objectives["distance"].min() < 1.03 * (590 + threshold) / 2
