"""Every verb keeps the data's relations, and no claim rests on them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import evocf
from tests.behaviour.support import TRUE

METHOD = evocf.Evolution(max_evaluations=1000)
PRODUCT = "total is months × fee"
ADD_ONS = ["backup", "support", "security"]


def customers(size=600):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "months": rng.integers(1, 60, size),
            "fee": rng.integers(20, 90, size),
            "line": rng.choice(["none", "copper", "fibre"], size),
        }
    )
    for name in ADD_ONS:
        table[name] = np.where(table["line"] == "none", "no line", rng.choice(["yes", "no"], size))
    return table.assign(total=table["months"] * table["fee"])


DATA = customers()
ROW = {"months": 2, "fee": 50, "line": "fibre", **dict.fromkeys(ADD_ONS, "no"), "total": 100}


def loyal(rows):
    return rows["months"] >= 26


def possible(rows):
    offline = rows["line"] == "none"
    add_ons_fit = rows[ADD_ONS].eq("no line").eq(offline, axis=0).all(axis=1)
    return (rows["total"] == rows["months"] * rows["fee"]) & add_ons_fit


def explain(model=loyal, row=ROW, method=METHOD, **limits):
    explainer = evocf.Explainer(model, DATA)
    return explainer.explain(row, TRUE, constraints=evocf.Constraints(**limits), method=method)


def test_a_cell_follows_and_counts_as_a_change():
    result = explain()
    assert possible(result.counterfactuals).all()
    assert not result.breaks.map(len).any()
    best = result.best(1)
    assert best.sentences.item().startswith(
        "If months were 26 instead of 2, and total 1300 instead of 100 to match, the prediction"
    )
    assert best.changes[["feature", "role"]].to_numpy().tolist() == [
        ["months", "action"],
        ["total", "match"],
    ]
    mad = (DATA[["months", "total"]] - DATA[["months", "total"]].median()).abs().median()
    assert best.objectives["n_changed"].item() == 2
    assert best.objectives["distance"].item() == pytest.approx((np.array([24, 1200]) / mad).sum())


def test_the_feature_that_the_model_reads_is_the_lead():
    best = explain(lambda rows: rows["total"] >= 1300, immutable=["fee"]).best(1)
    assert best.changes.set_index("feature")["role"].to_dict() == {
        "months": "match",
        "total": "action",
    }


def test_a_category_leads_the_levels_that_hang_on_it():
    best = explain(lambda rows: rows["backup"] == "no line").best(1)
    assert possible(best.counterfactuals).all()
    roles = best.changes.set_index("feature")["role"].to_dict()
    assert roles == {"line": "action"} | dict.fromkeys(ADD_ONS, "match")


def test_without_relations_nothing_follows():
    result = explain(relations=False)
    assert result.best(1).changes["feature"].tolist() == ["months"]
    assert not result.breaks.map(len).any()


def test_labels_choose_among_the_relations():
    relations = evocf.Explainer(loyal, DATA).relations
    conditions = relations.index[relations["kind"] == "condition"]
    assert explain(relations=conditions).best(1).changes["feature"].tolist() == ["months"]
    formulas = relations.index[relations["kind"] == "formula"]
    assert "total" in explain(relations=formulas).best(1).changes["feature"].tolist()


@pytest.mark.parametrize(
    ("given", "error", "words"),
    [
        (
            [9],
            ValueError,
            "relations names 9, which Explainer.relations lacks: they run from 0 to 3",
        ),
        ("all", TypeError, "relations must be True, False or labels"),
        ([-1], ValueError, "A label in relations"),
    ],
)
def test_other_labels_are_refused(given, error, words):
    with pytest.raises(error, match=words):
        explain(relations=given)


def test_a_frozen_feature_never_follows():
    result = explain(row=ROW | {"months": 13, "fee": 60, "total": 780}, immutable=["total"])
    nearest = result.counterfactuals.iloc[0]
    assert nearest[["months", "fee", "total"]].tolist() == [26, 30, 780]


@pytest.mark.parametrize(
    "limits",
    [
        {"mutable": ["months"]},
        {"immutable": ["fee", "total"]},
        {"max_changed": 1},
        {"immutable": ["fee"], "bounds": {"total": (None, 500)}},
    ],
)
def test_if_no_valid_row_keeps_a_relation_the_answer_says_so_first(limits):
    result = explain(**limits)
    assert result.status == "found"
    assert set(result.breaks) == {(PRODUCT,)}
    assert result.counterfactuals["months"].iloc[0] == 26
    first = str(result).splitlines()[0]
    assert f'The nearest breaks "{PRODUCT}"' in first
    assert "total" in first.partition("For that to hold")[2]


def test_a_model_that_accepts_only_impossible_rows_still_gets_an_answer():
    result = explain(lambda rows: (rows["backup"] == "no line") & (rows["line"] == "fibre"))
    assert result.status == "found"
    assert result.breaks.map(len).eq(1).all()


@pytest.mark.parametrize("total", [777, np.nan])
def test_a_relation_does_not_bind_a_row_that_breaks_it_or_lacks_a_value(total):
    result = explain(row=ROW | {"total": total})
    assert result.best(1).changes["feature"].tolist() == ["months"]
    assert result.best(1).breaks.item() == ()


def test_what_the_user_declares_is_in_no_relation():
    def total(rows):
        return rows["months"] * rows["fee"]

    for stated in (
        {"features": {"total": evocf.Derived(total)}},
        {"features": {"total": evocf.Fixed()}},
        {"causes": evocf.Causes({"total": ["months"]})},
    ):
        assert set(evocf.Explainer(loyal, DATA, **stated).relations["kind"]) == {"condition"}


def test_an_enumeration_bounds_the_rows_of_the_stated_constraints():
    limits = {"mutable": ["line", *ADD_ONS]}
    result = explain(lambda rows: rows["backup"] == "no line", **limits)
    assert (result.stop_reason, result.lower_bound, result.proven) == ("enumerated", 1, False)
    assert result.objectives["distance"].min() == 4
    assert "Every nearer one breaks a relation of the data." in str(result)


def test_exact_returns_its_proven_row_marked_and_picks_another():
    numbers = DATA[["months", "fee", "total"]]
    model = LinearRegression().fit(numbers, numbers["months"])
    result = evocf.Explainer(model, numbers).explain(
        ROW, evocf.Target.between(25.5, np.inf), method=evocf.Exact(max_evaluations=1000)
    )
    assert result.proven
    assert result.counterfactuals.iloc[0].tolist() == [26, 50, 100]
    assert result.breaks.tolist() == [(PRODUCT,)] + [()] * (len(result.breaks) - 1)
    assert PRODUCT in result.sentences[0]
    assert result.best(1).breaks.item() == ()
    assert not result.notes


def test_wachters_rows_are_only_marked():
    method = evocf.Wachter(restarts=2, max_evaluations=2000)
    marked, plain = explain(method=method), explain(method=method, relations=False)
    pd.testing.assert_frame_equal(marked.counterfactuals, plain.counterfactuals)
    assert marked.breaks.map(any).tolist() == (~possible(marked.counterfactuals)).tolist()
    assert marked.breaks.map(any).any()


def test_an_open_target_keeps_them():
    explainer = evocf.Explainer(lambda rows: rows["months"] - rows["total"] / 500, DATA)
    result = explainer.explain(ROW, evocf.Target.highest(), method=METHOD)
    assert len(result.counterfactuals) > 5
    assert possible(result.counterfactuals).all()


def test_an_open_target_names_the_relation_that_holds_it_back():
    explainer = evocf.Explainer(lambda rows: rows["months"] * 1.0, DATA)
    limits = evocf.Constraints(mutable=["months", "fee"], steps={"fee": 5})
    result = explainer.explain(ROW, evocf.Target.highest(), constraints=limits)
    assert result.counterfactuals["months"].max() == 5
    assert result.notes == (f'A better outcome was seen in a row that breaks "{PRODUCT}".',)


def test_an_exact_curve_claims_nothing_of_rows_that_break_a_relation():
    data = DATA.assign(late=np.random.default_rng(0).integers(0, DATA["months"] + 1))
    explainer = evocf.Explainer(lambda rows: rows["late"] * 1.0, data)
    limits = evocf.Constraints(mutable=["late"])
    result = explainer.explain(ROW | {"late": 0}, evocf.Target.highest(), constraints=limits)
    assert "no outcome can be had for less without breaking a relation" in str(result)


def test_any_solution_of_the_problem_is_decoded_with_its_followers():
    problem = evocf.Explainer(loyal, DATA).problem(ROW, TRUE)
    X = np.tile(problem.xl, (2, 1))
    X[:, 0] = 10, 30
    assert problem.decode(X)["total"].tolist() == [500, 1500]
    assert problem.evaluate(X)[1].tolist() == [[1, 0], [0, 0]]
    held = evocf.Constraints(immutable=["fee", "total"])
    problem = evocf.Explainer(loyal, DATA).problem(ROW, TRUE, constraints=held)
    assert problem.evaluate(X)[1][:, 1].tolist() == [1, 1]
    assert set(problem.result().breaks) == {(PRODUCT,)}


def test_an_audits_recourse_does_not_rest_on_them():
    explainer, rows = evocf.Explainer(loyal, DATA), DATA[~loyal(DATA)][:3]
    limits = evocf.Constraints(mutable=["months"])
    audit = explainer.explain_many(rows, TRUE, constraints=limits, method=METHOD)
    assert [(result.status, result.breaks[0]) for result in audit] == [("found", (PRODUCT,))] * 3


def test_advice_asks_for_the_step_alone_and_names_its_follower():
    explainer = evocf.Explainer(loyal, DATA)
    advice = explainer.advise(ROW, TRUE, k=1, reasons=0)
    assert advice.steps["feature"].tolist() == ["months"]
    assert possible(advice.rows).all()
    assert advice.options["n_changed"].tolist() == [2]
    assert f"total from 100 to {advice.rows['total'].item()}" in advice.letter()
    fussy = evocf.Explainer(lambda rows: loyal(rows) & possible(rows), DATA)
    assert fussy.robustness(advice).tolist() == [1]


def test_advice_asks_for_a_part_if_the_whole_that_the_model_reads_has_no_room():
    explainer = evocf.Explainer(lambda rows: rows["total"] >= 2000, DATA)
    advice = explainer.advise(ROW, TRUE, k=1, constraints=evocf.Constraints(immutable=["fee"]))
    assert advice.given_up == ()
    assert "Raise months from 2 to 40 or more. At 40, that takes total from" in advice.letter()


def test_advice_that_breaks_a_relation_says_so():
    limits = evocf.Constraints(mutable=["months"])
    advice = evocf.Explainer(loyal, DATA).advise(ROW, TRUE, constraints=limits, reasons=0)
    assert advice.status == "found"
    assert PRODUCT in advice.notes[0]
    assert PRODUCT in advice.letter()


def test_a_plan_names_what_moves_with_its_action_and_counts_it():
    rows = DATA[DATA["months"].between(21, 25) & (DATA["fee"] < 60)][:12]
    fussy = evocf.Explainer(lambda rows: loyal(rows) & possible(rows), DATA)
    limits = evocf.Constraints(immutable=["fee"])
    plan = fussy.explain_group(rows, TRUE, constraints=limits, max_actions=1).best(1.0)
    assert plan.actions[["feature", "shift"]].to_numpy().tolist() == [["months", 5]]
    assert "Raise months by 5. Where it has to, total moves with that." in str(plan)
    mad = (DATA[["months", "total"]] - DATA[["months", "total"]].median()).abs().median()
    costs = 5 / mad["months"] + 5 * rows["fee"] / mad["total"]
    assert plan.assignment["distance"].tolist() == pytest.approx(costs.tolist())


def test_plans_that_can_only_break_a_relation_say_so():
    rows, limits = DATA[~loyal(DATA)][:12], evocf.Constraints(mutable=["months"])
    plans = evocf.Explainer(loyal, DATA).explain_group(rows, TRUE, constraints=limits)
    assert (plans.best(1.0).assignment["status"] == "covered").all()
    assert f'These plans break "{PRODUCT}"' in plans.notes[0]


@pytest.mark.parametrize("limits", [{}, {"mutable": ["months"]}, {"relations": [0, 2]}])
def test_followers_and_breaks_are_saved(limits, tmp_path):
    result = explain(**limits)
    result.save(tmp_path / "result.json")
    for again in (evocf.load(tmp_path / "result.json"), pickle.loads(pickle.dumps(result))):
        assert again.constraints == result.constraints
        assert again.breaks.tolist() == result.breaks.tolist()
        assert again.sentences.tolist() == result.sentences.tolist()
