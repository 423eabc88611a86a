"""Time limits, on a clock that only the model and the rules move, and why a search ended."""

import numpy as np
import pytest

from evocf import Constraints, Derived, Evolution, Explainer, Numeric, Target, Wachter
from tests.behaviour.support import Classifier, assert_valid, explain, table

DATA = table(**dict.fromkeys("abcd", (0, 1000)))
ROW = dict.fromkeys("abcd", 0)
HIGH = Target.between(900, np.inf)


def slow(clock, function, *, call=0.0, row=0.0):
    def timed(rows, *more):
        clock.now += call + row * len(rows)
        return function(rows, *more)

    return timed


def total(rows):
    return rows.sum(axis=1)


@pytest.mark.parametrize("method", [Evolution, Wachter])
def test_a_slow_model_with_a_large_budget_ends_within_a_small_batch(clock, method):
    model = slow(clock, total, row=0.001)
    result = explain(model, DATA, ROW, HIGH, method=method(max_evaluations=10**5, time_limit=0.5))
    assert 0.5 < clock.now < 0.55
    assert result.stop_reason == "time_limit"
    assert_valid(result, total)


def test_a_model_that_is_slow_per_call_still_gets_large_batches(clock):
    model = slow(clock, total, call=0.2, row=1e-5)
    result = explain(model, DATA, ROW, HIGH, method=Evolution(time_limit=2))
    assert clock.now < 2.25
    assert result.evaluations > 1000


@pytest.mark.parametrize("method", [Evolution, Wachter])
def test_a_slow_rule_overruns_by_one_call(clock, method):
    rules = [slow(clock, lambda rows, row: rows["a"] <= rows["b"], call=0.4)] * 2
    result = explain(total, DATA, ROW, HIGH, method=method(time_limit=0.5), rules=rules)
    assert clock.now == pytest.approx(0.8)
    assert (result.status, result.stop_reason) == ("not_found", "time_limit")
    assert result.untested == ("timed must hold",) * 2


@pytest.mark.parametrize("part", ["rule", "objective", "derived"])
def test_whatever_is_slow_per_row_ends_within_a_small_batch(clock, part):
    def timed(name, function):
        return slow(clock, function, row=0.001 * (name == part))

    double = Derived(timed("derived", lambda rows: 2 * rows["a"]))
    explainer = Explainer(total, DATA.assign(e=2 * DATA["a"]), features={"e": double})
    clock.now = 0
    result = explainer.explain(
        ROW | {"e": 0},
        HIGH,
        constraints=Constraints(rules=[timed("rule", lambda rows, row: rows["a"] < 800)]),
        objectives={"price": timed("objective", lambda rows, row: rows["b"])},
        method=Evolution(time_limit=0.7),
    )
    assert result.stop_reason == "time_limit"
    assert 0.7 < clock.now < 0.8


def test_a_row_that_meets_the_target_does_so_however_late(clock):
    model, rules = slow(clock, total, call=1), [lambda rows, row: rows["a"] >= 0]
    method = Evolution(time_limit=0.5)
    result = explain(model, DATA, ROW | {"a": 950}, HIGH, method=method, rules=rules)
    assert result.status == "already_met"


def test_an_enumeration_that_runs_out_of_time_claims_no_impossibility(clock):
    model, features = slow(clock, total, row=0.001), {"a": Numeric(0, 800, decimals=0)}
    result = explain(
        model, None, {"a": 0}, HIGH, features=features, method=Evolution(time_limit=0.2)
    )
    assert clock.now < 0.22
    assert "impossible" not in str(result)


def test_labels_are_right_although_no_time_is_left_to_confirm_them(clock):
    shares = slow(clock, lambda rows: (1 - total(rows) / 4000, total(rows) / 4000), row=0.001)
    model = Classifier([0, 1], shares, decide=lambda p: (p[:, 1] > 0.2).astype(int))
    result = explain(model, DATA, ROW, Target.label(1), method=Evolution(time_limit=1))
    assert clock.now < 1.1
    assert_valid(result, model)


@pytest.mark.parametrize("limits", [{}, {"immutable": ["a", "b", "c"]}])
def test_a_limit_that_is_far_off_asks_the_model_nothing_more(clock, limits):
    def calls(seconds):
        sizes = []

        def shares(rows):
            sizes.append(len(rows))
            return 1 - total(rows) / 3000, total(rows) / 3000

        model = Classifier([0, 1], slow(clock, shares, call=0.001, row=1e-5))
        explain(model, DATA, ROW, Target.label(1), method=Evolution(time_limit=seconds), **limits)
        return sizes

    assert calls(600) == calls(None)


def test_many_constraints_are_not_all_lifted_at_once_on_a_slow_model(clock):
    model, data = slow(clock, total, row=0.001), table(**{f"x{n}": (0, 9) for n in range(40)})
    explain(model, data, data[:1], HIGH, method=Evolution(time_limit=0.3), mutable=[])
    assert clock.now < 0.33


@pytest.mark.parametrize(
    ("limits", "reason"), [({}, "max_evaluations"), ({"immutable": ["d"]}, "generations")]
)
def test_the_budget_is_named_only_if_it_was_spent(limits, reason):
    def never(rows):
        return total(rows) * 1e-6 + 1000 * (rows["d"] > 0) * bool(limits)

    result = explain(never, DATA, ROW, HIGH, method=Evolution(), **limits)
    assert result.stop_reason == reason
    assert (result.evaluations > 5700) == (reason == "max_evaluations")


def test_a_search_ends_once_its_answer_stops_improving():
    result = explain(total, DATA, ROW, HIGH, method=Evolution(generations=40))
    assert (result.stop_reason, result.objectives["n_changed"].min()) == ("converged", 1)
    assert result.evaluations < 4000


def test_plausibility_on_a_sample_is_that_on_all_rows_near_the_question():
    data = table(3000, **dict.fromkeys("abcd", (0, 1000)))
    row, target = dict.fromkeys("abcd", 500), Target.between(2050, np.inf)
    result = Explainer(total, data, plausibility_sample=300).explain(row, target)
    rows = result.counterfactuals.to_numpy()
    nearest = abs(rows[:, None] - data.to_numpy()).mean(axis=2).min(axis=1) / 1000
    assert result.objectives["implausibility"].tolist() == pytest.approx(nearest)
