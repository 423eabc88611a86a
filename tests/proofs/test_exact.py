import math
import pickle
import time

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

import evocf
from evocf import Constraints, Exact, Explainer, Target
from evocf.proofs.nearest import NearestProver, NearestRows
from evocf.proofs.program import solver
from tests.proofs.support import assert_proven, fitted, question_of

DATA = pd.DataFrame(np.random.default_rng(0).integers(0, 101, (200, 3)), columns=[*"abc"])
TOTAL = DATA @ np.array([3, 2, 1])
LINEAR = LinearRegression().fit(DATA, TOTAL)
NEIGHBOURS = KNeighborsRegressor().fit(DATA, TOTAL)
ROW = {"a": 10, "b": 10, "c": 10}  # 60; the nearest row to reach 150 has a = 40
HIGH, TOO_HIGH = Target.between(149.5, math.inf), Target.between(601, math.inf)
BRIEF = Exact(max_evaluations=400)


def explain(target=HIGH, model=LINEAR, method=BRIEF, objectives=None, **limits):
    return Explainer(model, DATA, distance="manhattan").explain(
        ROW, target, constraints=Constraints(**limits), method=method, objectives=objectives
    )


def test_the_nearest_row_is_proven_and_comes_with_the_front():
    result = explain()
    assert result.counterfactuals.iloc[0].tolist() == [40, 10, 10]
    assert result.proven is True
    assert 30 * (1 - 1e-4) <= result.lower_bound <= 30
    assert len(result.strategies) > 1
    assert (LINEAR.predict(result.counterfactuals) >= HIGH.low).all()


def test_a_row_that_only_the_solver_finds_joins_the_front_with_its_needed_changes():
    narrow = Target.value(555, 0.01)
    assert explain(narrow, method=evocf.Evolution(max_evaluations=15)).status == "not_found"
    result = explain(narrow, method=Exact(max_evaluations=15))
    assert result.counterfactuals.iloc[0].tolist() == [99, 100, 58]
    assert (result.proven, result.needed[0]) == (True, ("a", "b", "c"))
    assert result.evaluations <= 15


def test_an_impossible_target_is_proven_so_and_keeps_its_blockers():
    result = explain(Target.between(400, math.inf), immutable=["a"])
    assert (result.status, result.proven, result.lower_bound) == ("not_found", True, math.inf)
    assert result.blockers == ("a cannot change",)


def test_a_search_alone_proves_nothing():
    for target in HIGH, TOO_HIGH:
        result = explain(target, method=evocf.Evolution(max_evaluations=400))
        assert not result.proven
        assert math.isnan(result.lower_bound)


@pytest.mark.parametrize("method", [evocf.Evolution(), Exact()])
@pytest.mark.parametrize(("target", "bound"), [(HIGH, 30), (TOO_HIGH, math.inf)])
def test_enumeration_proves_too(method, target, bound):
    result = explain(target, method=method, max_changed=1)
    assert (result.stop_reason, result.proven, result.lower_bound) == ("enumerated", True, bound)


def test_picks_are_proven_only_with_a_nearest_row_among_them():
    result = explain()
    typical = result.best(1, by="implausibility")
    assert typical.objectives["distance"].min() > 30
    assert (typical.proven, typical.lower_bound) == (False, result.lower_bound)
    assert result.best(1, by="distance").proven


@pytest.mark.parametrize("target", [HIGH, TOO_HIGH])
def test_a_proof_is_saved(target, tmp_path):
    result = explain(target)
    result.save(tmp_path / "why.json")
    for copy in evocf.load(tmp_path / "why.json"), pickle.loads(pickle.dumps(result)):
        assert (copy.proven, copy.lower_bound) == (True, result.lower_bound)


def test_a_few_rows_that_break_a_rule_give_way_to_the_next_nearest():
    result = explain(rules=[lambda rows, _: (rows["a"] != 40) | (rows["b"] != 10)])
    assert (result.objectives["distance"].min(), result.proven) == (31, True)


def test_a_rule_that_cuts_off_a_region_leaves_a_bound_and_no_proof():
    result = explain(rules=[lambda rows, _: rows["a"] <= 10])
    assert (result.proven, result.stop_reason) == (False, "max_rounds")
    assert 30 <= result.lower_bound < 45 <= result.objectives["distance"].min()


def test_own_objectives_leave_the_proof_as_it_is():
    result = explain(objectives={"a": lambda rows, _: rows["a"]})
    assert (result.objectives["distance"].min(), result.proven) == (30, True)


def test_named_models_are_proven_against_their_own_targets():
    (risk, data), (price, _) = fitted("logistic"), fitted("regression-tree")
    models = {"risk": risk, "price": price, "unasked": lambda rows: rows["count"]}
    target = Target.all({"risk": Target.label(1, 0.6), "price": Target.between(0, 3.5)})
    for position in range(3):
        assert_proven(question_of(models, data, data.iloc[[position]], target))


def test_several_outputs_of_one_model_are_refused():
    model = LinearRegression().fit(DATA, DATA[["a", "b"]])
    with pytest.raises(ValueError, match="LinearRegression with several outputs"):
        explain(Target.all({0: HIGH}), model)


@pytest.mark.parametrize("target", [HIGH, Target.between(0, math.inf)], ids=["open", "met"])
def test_an_unreadable_model_is_refused_by_name(target):
    with pytest.raises(ValueError, match="cannot read KNeighborsRegressor"):
        explain(target, NEIGHBOURS)


@pytest.mark.parametrize("rows", [DATA[:2], DATA[:0]], ids=["some", "none"])
def test_many_rows_are_refused_at_once(rows, monkeypatch):
    with pytest.raises(ValueError, match="cannot read KNeighborsRegressor"):
        Explainer(NEIGHBOURS, DATA).explain_many(rows, HIGH, method=Exact())
    monkeypatch.setattr(solver, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r"pip install 'evocf\[exact\]'"):
        Explainer(LINEAR, DATA).explain_many(rows, HIGH, method=Exact())


@pytest.mark.parametrize(
    "differs",
    [lambda rows: rows["c"] > 50, lambda rows: (rows == [99, 100, 58]).all(axis=1)],
    ids=["on searched rows", "on the solver's row"],
)
def test_nothing_is_claimed_of_a_model_that_answers_otherwise_than_read(differs, monkeypatch):
    stock = LinearRegression.predict

    def altered(self, rows):
        return stock(self, rows) + 0.001 * differs(rows).to_numpy()

    monkeypatch.setattr(LinearRegression, "predict", altered)
    result = explain(Target.value(555, 0.01), LINEAR, Exact(max_evaluations=40))
    assert (result.proven, result.stop_reason) == (False, "misread")
    assert math.isnan(result.lower_bound)


def test_a_bound_that_a_valid_row_refutes_is_dropped(monkeypatch):
    def overstate(*_):
        yield from ()
        return NearestRows(np.empty((0, 3)), 1000.0)

    monkeypatch.setattr(NearestProver, "solve", overstate)
    result = explain()
    assert not result.proven
    assert math.isnan(result.lower_bound)


def test_out_of_time_the_answer_has_its_rows_and_a_bound(monkeypatch):
    clock = time.monotonic

    def use_up_the_time(program, deadline):
        minimum = solver.minimise(program, deadline)
        skipped = deadline - clock()
        monkeypatch.setattr(time, "monotonic", lambda: clock() + skipped)
        return minimum

    monkeypatch.setattr("evocf.proofs.nearest.minimise", use_up_the_time)
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.integers(0, 100, (1500, 14)))
    noisy = data.sum(axis=1) + rng.normal(0, 60, len(data))
    model = RandomForestClassifier(60, random_state=0).fit(data, noisy > 700)
    row = data.iloc[[data.sum(axis=1).argmin()]]
    method = Exact(max_evaluations=600, time_limit=600)
    result = Explainer(model, data).explain(row, Target.label(True), method=method)
    assert (result.status, result.stop_reason, result.proven) == ("found", "time_limit", False)
    assert 0 < result.lower_bound < result.objectives["distance"].min()
