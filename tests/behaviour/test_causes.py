"""Actions have effects, and results tell the two apart."""

import itertools
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.optimize import minimize
from sklearn.linear_model import LogisticRegression

import evocf
from evocf import Causes, Constraints, Numeric
from tests.behaviour.support import QUICK, TRUE, Spy, assert_identical, assert_valid, returned

MONEY = {
    "salary": Numeric(0, 200_000, decimals=-2, mad=20_000),
    "savings": Numeric(0, 100_000, decimals=0, mad=10_000),
}
SAVING = Causes({"savings": ["salary"]}, equations={"savings": lambda r: 0.3 * r.salary})
PERSON = {"salary": 75_000, "savings": 25_000}
SMALL = {name: Numeric(0, 9, decimals=0, mad=1) for name in "abc"}
CHAIN = Causes(
    {"b": "a", "c": ["a", "b"]}, equations={"b": lambda r: r.a, "c": lambda r: r.b - 2 * r.a}
)
START = {"a": 2, "b": 3, "c": 5}


def approves(rows):
    return rows.salary + 5 * rows.savings >= 225_000


def loan(model=approves, method=QUICK, row=PERSON, **limits):
    explainer = evocf.Explainer(model, features=MONEY, causes=SAVING)
    return explainer.explain(row, TRUE, constraints=Constraints(**limits), method=method)


def roles(result, index=0):
    changes = result.changes[result.changes["counterfactual"] == index]
    return dict(zip(changes["feature"], changes["role"], strict=True))


@pytest.mark.parametrize("method", [evocf.Evolution(), QUICK, evocf.Wachter()], ids=str)
def test_a_raise_brings_savings_with_it(method):
    result = loan(method=method, indirect=["savings"])
    assert_valid(result, approves)
    assert result.counterfactuals.iloc[0].tolist() == [85_000, 28_000]
    assert roles(result) == {"salary": "action", "savings": "effect"}
    assert result.objectives[["distance", "n_changed"]].iloc[0].tolist() == [0.5, 1]
    assert result.strategies["features"].tolist() == [("salary",)]


def test_without_causes_changes_have_no_role():
    result = evocf.Explainer(approves, features=MONEY).explain(PERSON, TRUE, method=QUICK)
    assert "role" not in result.changes
    assert result.equations.empty
    assert "graph" not in repr(result)


def chain_by_hand():
    """Each row that actions can lead to, with the least distance that does."""
    nearest = {}
    for set_a, set_b, set_c in itertools.product(range(10), repeat=3):
        b = 3 + set_a - 2 if set_b == 3 else set_b
        c = 5 + (b - 3) - 2 * (set_a - 2) if set_c == 5 else set_c
        if 0 <= b <= 9 and 0 <= c <= 9:
            distance = abs(set_a - 2) + abs(set_b - 3) + abs(set_c - 5)
            nearest[set_a, b, c] = min(distance, nearest.get((set_a, b, c), np.inf))
    return nearest


def test_every_outcome_is_predicted_once_and_costs_its_actions_alone():
    model, by_hand = Spy(lambda r: r.a + r.b + r.c >= 16), chain_by_hand()
    result = evocf.Explainer(model, features=SMALL, causes=CHAIN).explain(START, TRUE)
    assert result.evaluations == len(by_hand) < 900
    assert set(model.seen.itertuples(index=False, name=None)) == set(by_hand)
    rows = list(result.counterfactuals.itertuples(index=False, name=None))
    assert result.objectives["distance"].tolist() == [by_hand[row] for row in rows]
    assert result.objectives["distance"][0] == min(d for r, d in by_hand.items() if sum(r) >= 16)


def test_any_pymoo_algorithm_gets_distinct_rows_with_their_effects():
    explainer = evocf.Explainer(lambda r: r.a + r.b + r.c >= 16, features=SMALL, causes=CHAIN)
    problem = explainer.problem(START, TRUE)
    assert problem.decode([[4, 3, 5], [4, 5, 5]]).to_numpy().tolist() == [[4, 5, 3]] * 2
    F = problem.evaluate(np.array([[4.0, 3, 5], [4, 5, 5]]))[0]
    assert F[:, 1:3].tolist() == [[2, 1]] * 2
    minimize(problem, NSGA2(pop_size=30), ("n_gen", 5), seed=0)
    assert not problem.result().counterfactuals.duplicated().any()


@pytest.mark.parametrize(
    ("limits", "holds"),
    [
        ({"immutable": ["savings"]}, lambda s: s == 25_000),
        ({"mutable": ["salary"]}, lambda s: s == 25_000),
        ({"decrease_only": ["savings"]}, lambda s: s <= 25_000),
        ({"within": {"savings": 2000}}, lambda s: abs(s - 25_000) <= 2000),
        ({"bounds": {"savings": (31_000, 40_000)}}, lambda s: s.between(31_000, 40_000)),
        ({"allowed": {"savings": [25_000, 34_000]}}, lambda s: s.isin([25_000, 34_000])),
        ({"rules": [lambda r, _: r.savings != 28_000]}, lambda s: s != 28_000),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_constraints_hold_for_effects(limits, holds):
    model = Spy(approves)
    result = loan(model, **limits)
    assert holds(pd.concat([result.counterfactuals, result.near_misses])["savings"]).all()
    if result.status == "found":  # otherwise, the model also gets the trials of the blockers
        assert holds(model.candidates["savings"]).all()


@pytest.mark.parametrize("limits", [{"indirect": ["savings"]}, {"costs": {"savings": 9}}], ids=str)
def test_an_effect_can_bring_a_row_within_its_bounds(limits):
    result = loan(method=evocf.Evolution(), **limits, bounds={"savings": (31_000, 40_000)})
    assert result.counterfactuals.iloc[0].tolist() == [95_000, 31_000]
    assert returned(result)["savings"].between(31_000, 40_000).all()


def test_steps_and_the_most_changes_limit_actions_alone():
    limits = {"steps": {"savings": 7000}, "within": {"savings": 4000}, "max_changed": 1}
    result = loan(mutable=["salary"], indirect=["savings"], **limits)
    assert result.counterfactuals.iloc[0].tolist() == [85_000, 28_000]


def test_an_effect_never_leaves_its_range_unless_bounds_widen_it():
    rich, row = (lambda r: r.salary >= 150_000), {"salary": 75_000, "savings": 90_000}
    blocked = loan(rich, row=row, indirect=["savings"])
    assert blocked.status == "not_found"
    assert blocked.near_misses["savings"].max() <= 100_000
    assert "bounds" in repr(blocked)
    bounds = {"savings": (None, 200_000)}
    wider = loan(rich, evocf.Evolution(), row, indirect=["savings"], bounds=bounds)
    assert wider.counterfactuals.iloc[0].tolist() == [150_000, 112_500]


def test_blockers_name_limits_on_effects():
    result = loan(indirect=["savings"], within={"salary": 5000})
    assert set(result.blockers) == {"savings cannot be acted on", "salary changes by at most 5,000"}
    assert "savings cannot change" in loan(immutable=["savings"]).blockers


def test_a_near_miss_tells_its_effects():
    explainer = evocf.Explainer(lambda r: r.savings, features=MONEY, causes=SAVING)
    limits = Constraints(indirect=["savings"], within={"salary": 5000})
    result = explainer.explain(PERSON, evocf.Target.between(30_000, np.inf), constraints=limits)
    assert (
        "Closest: if salary were 80,000 instead of 75,000, and as a result savings were 26,500 "
        "instead of 25,000, "
    ) in repr(result)


def test_only_an_effect_can_be_indirect():
    with pytest.raises(ValueError, match=r"indirect names 'salary', which has no causes"):
        loan(indirect=["salary"])
    with pytest.raises(ValueError, match=r"indirect names 'savings', which has no causes"):
        evocf.Explainer(approves, features=MONEY).explain_many(
            pd.DataFrame([PERSON]), TRUE, constraints=Constraints(indirect=["savings"])
        )
    with pytest.raises(ValueError, match="both indirect and immutable"):
        Constraints(indirect=["savings"], immutable=["savings"])


def test_plausibility_and_records_judge_the_whole_outcome():
    data = pd.DataFrame({"salary": [75_000, 85_000, 120_000], "savings": [25_000, 28_000, 60_000]})
    explainer = evocf.Explainer(approves, data, features=MONEY, causes=SAVING)
    limits = {"indirect": ["savings"]}
    result = explainer.explain(PERSON, TRUE, constraints=Constraints(**limits))
    assert (result.objectives["implausibility"][0], result.matches_record[0]) == (0, True)
    others = explainer.explain(
        PERSON, TRUE, constraints=Constraints(**limits, exclude_records=True)
    )
    assert others.counterfactuals.iloc[0].tolist() == [85_100, 28_030]


def test_a_slip_of_an_action_moves_its_effects():
    model = Spy(approves)
    explainer = evocf.Explainer(model, features=MONEY, causes=SAVING)
    result = explainer.explain(PERSON, TRUE, constraints=Constraints(costs={"savings": 9}))
    model.frames.clear()
    assert 0.4 < explainer.robustness(result.best(1))[0] < 0.65
    slipped = model.seen
    assert slipped["salary"].nunique() > 20
    assert (slipped["savings"] == 2500 + 3 * slipped["salary"] // 10).all()


def test_a_result_is_checked_only_under_its_own_graph():
    with pytest.raises(ValueError, match="other causes"):
        evocf.Explainer(approves, features=MONEY).robustness(loan())


def test_a_saved_result_keeps_its_roles_and_its_graph(tmp_path):
    explainer = evocf.Explainer(lambda r: r.a + r.b + r.c, features=SMALL, causes=CHAIN)
    result = explainer.explain(START, evocf.Target.between(16, 30))
    assert any(result.effects)
    assert any(result.near_miss_effects)
    for each in (result, result.best(2)):
        each.save(tmp_path / "result.json")
        for copy in (evocf.load(tmp_path / "result.json"), pickle.loads(pickle.dumps(each))):
            assert_identical(copy, each)
            pd.testing.assert_frame_equal(copy.changes, each.changes)
    assert result.equations["parents"].to_dict() == {"b": ("a",), "c": ("a", "b")}
    assert "only as true as the stated graph" in repr(result)


def test_workers_give_the_results_of_explain():
    explainer = evocf.Explainer(approves, features=MONEY, causes=SAVING)
    rows = pd.DataFrame([PERSON, PERSON | {"savings": 20_000}])
    asked = {"constraints": Constraints(indirect=["savings"]), "method": QUICK}
    audit = explainer.explain_many(rows, TRUE, n_jobs=2, **asked)
    for position, result in enumerate(audit):
        assert_identical(result, explainer.explain(rows.iloc[[position]], TRUE, **asked))


def test_exact_refuses_effects_once_for_all_rows():
    data = pd.DataFrame({"salary": [0, 200_000], "savings": [0, 100_000]})
    explainer = evocf.Explainer(LogisticRegression().fit(data, [False, True]), data, causes=SAVING)
    for ask in (explainer.explain, explainer.explain_many):
        with pytest.raises(ValueError, match=r"Exact cannot prove.*'savings'"):
            ask(data[:1], TRUE, method=evocf.Exact())
    assert not explainer.explain(
        data[:1],
        TRUE,
        constraints=Constraints(max_changed=1, within={"salary": 9000, "savings": 9000}),
        method=QUICK,
    ).provable


def test_a_result_names_the_effects_that_cannot_follow():
    result = loan(lambda r: r.salary > 80_000, row={"salary": 75_000, "savings": np.nan})
    assert roles(result) == {"salary": "action"}
    assert "savings cannot follow" in repr(result)


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("effects", (), "effects of a row are missing"),
        ("stuck", ("salary",), "not one of the graph"),
        ("graph", (("savings", ("wage",), "given", None, 0),), "unknown feature"),
    ],
)
def test_a_file_whose_effects_do_not_fit_is_refused(tmp_path, field, value, message):
    replace(loan(), **{field: value}).save(tmp_path / "result.json")
    with pytest.raises(ValueError, match=message):
        evocf.load(tmp_path / "result.json")
