"""Plans are followed by hand, and the model is asked again."""

from itertools import product

import moocore
import numpy as np
import pandas as pd
import pytest

import evocf
from evocf import Constraints, Target
from tests.plans.support import (
    APPROVAL,
    EXPLAINER,
    FEATURES,
    PEOPLE,
    actions_of,
    approves,
    costs,
    outcomes,
    people,
    usual_plans,
)


def assert_truthful(plans, rows, model=approves):
    assert len(plans) > 5
    for plan, stated in zip(plans, plans.objectives.itertuples(), strict=True):
        each = np.array([costs(rows, action, model) for action in actions_of(plan)])
        covered, assignment = np.isfinite(cheapest := each.min(axis=0)), plan.assignment
        assert stated.coverage == covered.sum() / (~model(rows)).sum()
        assert stated.distance == pytest.approx(cheapest[covered].mean())
        assert stated.n_actions == len(each)
        assert assignment.index.equals(rows.index)
        assert (assignment["status"] == "covered").tolist() == covered.tolist()
        assert (assignment["status"] == "already_met").tolist() == model(rows).tolist()
        taken = each[assignment["action"].dropna().to_numpy(int), covered]
        assert taken == pytest.approx(cheapest[covered])
        assert assignment["distance"].dropna().to_numpy() == pytest.approx(taken)


def test_coverage_cost_and_assignment_are_the_real_ones():
    assert_truthful(usual_plans(), PEOPLE)


def test_no_plan_beats_another_and_coverage_rises():
    objectives = usual_plans().objectives
    assert moocore.is_nondominated(objectives.to_numpy() * [-1, 1, 1]).all()
    assert objectives["coverage"].is_monotonic_increasing
    assert set(objectives["n_actions"]) == {1, 2, 3}


@pytest.mark.parametrize("coverage", [0.25, 0.5, 0.75, 0.9, 1])
def test_two_actions_come_near_the_best_of_all_pairs(coverage):
    every = product(range(13), range(-6, 1), [{}, {"home": "own"}])
    each = np.array([costs(PEOPLE, {"income": i, "debt": d} | home) for i, d, home in every])
    pairs = np.minimum(each[:, None], each).reshape(-1, len(PEOPLE))
    pairs = pairs[np.isfinite(pairs).sum(axis=1) >= coverage * (~approves(PEOPLE)).sum()]
    least = pairs.mean(axis=1, where=np.isfinite(pairs)).min()
    found = usual_plans().objectives.query("n_actions <= 2 and coverage >= @coverage")
    assert least - 1e-9 <= found["distance"].min() <= 1.02 * least


def test_a_seed_gives_the_same_plans_again():
    again = EXPLAINER.explain_group(PEOPLE, APPROVAL)
    assert list(map(actions_of, again)) == list(map(actions_of, usual_plans()))


def test_many_rows_are_searched_on_a_sample_and_measured_on_all():
    rows, seen = people(1500), []

    def model(frame):
        seen.append(len(frame))
        return approves(frame)

    plans = evocf.Explainer(model, features=FEATURES).explain_group(rows, APPROVAL, max_actions=2)
    assert_truthful(plans[::7], rows)
    assert "sought on 400 of the rows, and measured on all" in repr(plans)
    assert sum(seen) < 400 * len(rows)


def changes(before, after):
    return (before[list(FEATURES)] != after[list(FEATURES)]).sum(axis=1)


LIMITS = {
    "immutable": (Constraints(immutable=["debt"]), lambda b, a: a["debt"] == b["debt"]),
    "direction": (Constraints(increase_only=["debt"]), lambda b, a: a["debt"] >= b["debt"]),
    "within": (Constraints(within={"debt": "50%"}), lambda b, a: a["debt"] >= b["debt"] / 2),
    "allowed": (Constraints(allowed={"debt": [0, 3, 6]}), lambda b, a: a["debt"] % 3 == 0),
    "level": (Constraints(allowed={"home": ["rent"]}), lambda b, a: a["home"] == "rent"),
    "max_changed": (Constraints(max_changed=1), lambda b, a: changes(b, a) == 1),
    "rule": (
        Constraints(rules=[lambda new, old: new["debt"] >= old["debt"] - old["income"] / 4]),
        lambda b, a: a["debt"] >= b["debt"] - b["income"] / 4,
    ),
}


@pytest.mark.parametrize("kind", LIMITS)
def test_a_constraint_holds_in_each_row_that_is_covered(kind):
    limits, holds = LIMITS[kind]
    plans = EXPLAINER.explain_group(PEOPLE, APPROVAL, constraints=limits, max_actions=2)
    before, after = outcomes(plans, PEOPLE)
    assert approves(after).all()
    assert holds(before, after).all()
    assert not holds(*outcomes(usual_plans(), PEOPLE)).all()


def test_a_shift_stops_at_a_bound_and_the_words_say_so():
    rows = pd.DataFrame({"income": [0, 3, 5], "debt": 2, "home": "own"})
    limits = Constraints(mutable=["income"], bounds={"income": (0, 6)})
    plan = EXPLAINER.explain_group(rows, APPROVAL, constraints=limits, max_actions=1).best()
    assert plan.assignment["distance"].tolist() == [3, 1.5, 0.5]
    assert "1. Raise income to 6. (3 rows)" in repr(plan)


def test_shifts_are_round_and_follow_the_steps():
    rows = pd.DataFrame({"pay": np.random.default_rng(0).uniform(2e4, 6e4, 50).round(2)})
    explainer, target = evocf.Explainer(lambda r: r["pay"], rows), Target.between(45_000, np.inf)
    for limits, step in ((None, 1000), (Constraints(steps={"pay": 2400}), 2400)):
        plans = explainer.explain_group(rows, target, constraints=limits, max_actions=1)
        assert np.gcd.reduce([int(plan.actions["shift"][0]) for plan in plans]) == step
        assert all(plan.actions["shift"][0] % 1 == 0 for plan in plans)


def test_a_missing_number_stays_missing():
    def model(rows):
        return approves(rows.fillna({"debt": 3}))

    rows = PEOPLE.assign(debt=PEOPLE["debt"].mask(np.arange(len(PEOPLE)) % 3 == 0))
    plans = evocf.Explainer(model, features=FEATURES).explain_group(rows, APPROVAL, max_actions=2)
    assert_truthful(plans, rows, model)


def test_effects_follow_in_each_row_and_cost_nothing():
    features = {name: evocf.Numeric(0, 40, decimals=0, mad=1) for name in ("pay", "savings")}
    causes = evocf.Causes({"savings": ["pay"]}, equations={"savings": lambda r: 2 * r["pay"]})
    explainer = evocf.Explainer(lambda r: r["savings"], features=features, causes=causes)
    rows, limits = pd.DataFrame({"pay": 1, "savings": [4, 8]}), Constraints(indirect=["savings"])
    plans = explainer.explain_group(rows, Target.between(10, 40), constraints=limits)
    plan = plans.best()
    assert set(plan.actions["feature"]) == {"pay"}
    assert plan.assignment["distance"].tolist() == [3, 1]
    assert "stays the same apart from what follows" in repr(plans)


def test_an_action_that_needs_several_changes_at_once_is_found():
    rows = pd.DataFrame(np.random.default_rng(0).integers(0, 10, (200, 8)), columns=[*"abcdefgh"])
    explainer = evocf.Explainer(lambda r: (r[["b", "e", "g"]] >= 8).all(axis=1), rows)
    plan = explainer.explain_group(rows.query("b < 8 and e < 8 and g < 8"), APPROVAL).best()
    assert (plan.assignment["status"] == "covered").all()
    assert set(plan.actions["feature"]) == {"b", "e", "g"}


def short_term(candidates, row):
    return candidates["term"] <= 36


@pytest.mark.parametrize(
    "limits",
    [{"bounds": {"term": (6, 36)}}, {"allowed": {"term": [6, 12, 36]}}, {"rules": [short_term]}],
)
def test_an_accepted_row_that_breaks_a_constraint_is_counted_apart(limits, tmp_path):
    features = {"term": evocf.Numeric(6, 60, decimals=0, mad=1)}
    explainer = evocf.Explainer(lambda r: (r["term"] >= 40) | (r["term"] == 12), features=features)
    rows, limits = pd.DataFrame({"term": [60, 6, 12, 48, 38]}), Constraints(**limits)
    explainer.explain_group(rows, APPROVAL, constraints=limits).save(tmp_path / "plans.json")
    plans, apart = evocf.load(tmp_path / "plans.json"), "met_but_breaks_constraint"
    statuses = plans.best().assignment["status"].tolist()
    assert statuses == [apart, "covered", "already_met", apart, "covered"]
    assert plans.objectives["coverage"].max() == 1
    assert plans.best().summary()["rows"].tolist() == [2]
    assert repr(plans).startswith(
        "2 of 5 rows need a change to reach approval. 2 rows reach it as they are, but break a "
        "constraint; no plan counts them."
    )
    alone = explainer.explain_group(rows[:1], APPROVAL, constraints=limits)
    assert alone.status == "already_met"
    assert "1 row reaches it as it is, but breaks a constraint" in repr(alone)


def test_the_model_may_fail_on_a_row_that_breaks_a_constraint():
    def model(rows):
        if (rows["term"] == 50).any():
            raise ValueError("No such term.")
        return rows["term"] == 12

    explainer = evocf.Explainer(model, features={"term": evocf.Numeric(6, 60, decimals=0, mad=1)})
    rows, limits = pd.DataFrame({"term": [6, 50]}), Constraints(bounds={"term": (6, 36)})
    plan = explainer.explain_group(rows, APPROVAL, constraints=limits).best()
    assert plan.assignment["status"].tolist() == ["covered", "covered"]
    with pytest.raises(ValueError, match="Row 1, counted from 0"):
        explainer.explain_group(rows, APPROVAL)


def test_without_a_plan_the_status_says_why():
    met = EXPLAINER.explain_group(PEOPLE[approves(PEOPLE)], APPROVAL)
    assert (met.status, len(met), repr(met)) == (
        "already_met",
        0,
        "Every row already reaches approval.",
    )
    limits = Constraints(decrease_only=["income"], immutable=["debt", "home"])
    none = EXPLAINER.explain_group(PEOPLE, APPROVAL, constraints=limits)
    assert (none.status, none.objectives.shape) == ("not_found", (0, 3))
    with pytest.raises(ValueError, match=r"no plan.*One may still exist"):
        none.best()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"rows": PEOPLE[:0]}, "rows"),
        ({"rows": PEOPLE.drop(columns="debt")}, "'debt'"),
        ({"max_actions": 0}, "max_actions"),
        ({"max_actions": 11}, "max_actions"),
        ({"constraints": Constraints(immutable=["dept"])}, "'dept'"),
    ],
)
def test_a_bad_question_is_refused_by_name(change, cause):
    with pytest.raises(ValueError, match=cause):
        EXPLAINER.explain_group(**{"rows": PEOPLE, "target": APPROVAL} | change)
