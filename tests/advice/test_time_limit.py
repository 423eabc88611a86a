"""Advice keeps its deadline, on a clock that only the model moves, and gives the best it knows."""

from types import SimpleNamespace

import numpy as np
import pytest

import evocf
from evocf import Evolution, Target, Wachter
from tests.advice.support import advise, assert_holds, ranges
from tests.behaviour.support import Classifier, explain, table

DATA = table(400, income=(0, 6000), debt=(0, 3000), home=["rents", "owns"])
ROW = {"income": 812, "debt": 2210, "home": "rents"}
SOLVENT = Target.between(0, np.inf)


def balance(rows):
    return rows.income - rows.debt


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr("evocf.models.calls.time", clock)
    return clock


def slow(clock, function, *, call=0.0, row=0.0):
    def timed(rows):
        clock.now += call + row * len(rows)
        return function(rows)

    return timed


@pytest.mark.parametrize("method", [Evolution, Wachter])
@pytest.mark.parametrize("rows_in_time", [150, 1000, 2500, 5000])
def test_a_slow_model_keeps_the_deadline_and_still_gives_valid_advice(clock, method, rows_in_time):
    model = slow(clock, balance, row=10 / rows_in_time)
    advice = advise(model, DATA, ROW, SOLVENT, method=method(time_limit=10))
    assert clock.now < 11.2
    assert advice.stop_reason == "time_limit"
    assert_holds(advice, balance, SOLVENT)


@pytest.mark.parametrize("calls_in_time", [4, 6, 10, 20])
def test_whatever_explain_solves_in_the_time_gets_advice(clock, calls_in_time):
    asked = slow(clock, balance, call=10 / calls_in_time), DATA, ROW, SOLVENT
    method = Evolution(time_limit=10)
    solved = explain(*asked, method=method)
    clock.now = 0.0
    assert advise(*asked, method=method).status == solved.status
    assert clock.now <= 10 + 2 * 10 / calls_in_time + 1e-9  # the call under way, and the aims


def test_what_was_not_checked_in_time_is_named_and_not_claimed(clock, tmp_path):
    model = slow(clock, balance, row=0.05)
    advice = advise(model, DATA, ROW, SOLVENT, method=Evolution(time_limit=10))
    assert advice.given_up == ("margin", "room", "round", "trend")
    assert (advice.steps["low"] == advice.steps["high"]).all()
    assert "The time allowed ran out" in str(advice)
    for untrue in ("No round values", "opposite effect", "nan"):
        assert untrue not in advice.letter(details=True)
    advice.save(tmp_path / "advice.json")
    assert evocf.load(tmp_path / "advice.json").stop_reason == "time_limit"


def test_a_time_limit_leaves_time_to_try_the_ranges(clock):
    model = slow(clock, balance, row=0.001)
    advice = advise(model, DATA, ROW, SOLVENT, method=Evolution(time_limit=10))
    assert clock.now < 11
    assert advice.given_up == ()
    assert_holds(advice, balance, SOLVENT)


def test_a_limit_that_is_not_reached_costs_nothing_of_the_advice(clock):
    def shares(rows):
        return 1 - rows.income / 6000, rows.income / 6000

    model = Classifier([0, 1], shares, decide=lambda p: (p[:, 1] > 0.8).astype(int))
    asked = model, DATA, ROW, Target.label(1)
    limited = advise(*asked, margin=0.05, method=Evolution(max_evaluations=2000, time_limit=600))
    assert (limited.stop_reason, limited.given_up) == ("converged", ())
    assert ranges(limited) == ranges(advise(*asked, margin=0.05))


def test_a_limit_that_is_far_off_asks_about_no_more_rows(clock):
    def seconds_taken(limit):
        start, method = clock.now, Evolution(max_evaluations=1000, time_limit=limit)
        advise(slow(clock, balance, row=1e-5), DATA, ROW, SOLVENT, method=method)
        return clock.now - start

    assert seconds_taken(600) == pytest.approx(seconds_taken(None))


def test_without_any_valid_row_in_time_the_reason_is_given(clock):
    model = slow(clock, lambda rows: balance(rows) - 10_000, row=0.01)
    advice = advise(model, DATA, ROW, SOLVENT, method=Evolution(time_limit=10))
    assert (advice.status, advice.stop_reason) == ("not_found", "time_limit")
    assert clock.now < 10.6


def test_reasons_come_within_the_deadline_even_where_the_options_are_cut_short(clock):
    model = slow(clock, balance, row=0.004)
    advice = advise(model, DATA, ROW, SOLVENT, method=Evolution(time_limit=10))
    assert clock.now < 11
    assert advice.stop_reason == "time_limit"
    assert advice.reasons["feature"].tolist() == ["income", "debt"]
