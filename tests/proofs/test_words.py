import json
import math
import pickle
from dataclasses import replace

import pytest

import evocf
from evocf import Constraints, Exact, Explainer, Target
from tests.proofs.test_exact import DATA, HIGH, LINEAR, NEIGHBOURS, TOO_HIGH, explain

SEARCH = evocf.Evolution(max_evaluations=100)
NEAREST = "Proven nearest: no valid row on the search grid is nearer than counterfactual 0"


@pytest.fixture(scope="module")
def proven():
    return explain()


def views(result, folder):
    result.save(folder / "why.html")
    return str(result), result._repr_html_(), (folder / "why.html").read_text("utf-8")


def test_every_view_tells_the_three_answers_apart(proven, tmp_path):
    claims = {
        f"{NEAREST}, at a distance of 30.": proven,
        "It is proven impossible": explain(TOO_HIGH),
        "one may still exist": explain(TOO_HIGH, method=SEARCH),
    }
    for claim, result in claims.items():
        for text in views(result, tmp_path):
            assert [each for each in claims if each in text] == [claim]


def test_a_proof_of_impossibility_names_its_grid():
    assert "The grid: a from 0 to 99 in steps of 1" in str(explain(TOO_HIGH))


def test_not_found_points_to_exact_only_where_that_can_help():
    assert "--method exact" in str(explain(TOO_HIGH, method=SEARCH))
    caused = Explainer(LINEAR, DATA, causes=evocf.Causes({"b": ["a"]}))
    for result in (
        explain(TOO_HIGH, NEIGHBOURS, SEARCH),
        explain(TOO_HIGH, method=evocf.Evolution(), max_changed=1),
        explain(HIGH, method=SEARCH),
        caused.explain(DATA[:1], TOO_HIGH, method=SEARCH),
    ):
        assert "--method exact" not in str(result)


def test_without_a_proof_the_bound_is_rounded_down_and_the_cause_is_given(proven):
    text = str(replace(proven, lower_bound=19.99999, stop_reason="time_limit"))
    assert "nearer than a distance of 19.99. The nearest here is at 30, so one up to 34%" in text
    assert "The time limit came before a proof." in text
    assert "Proven" not in text
    assert "answered otherwise" in str(replace(proven, lower_bound=math.nan, stop_reason="misread"))


def test_picks_without_the_nearest_row_state_only_the_bound(proven):
    text = str(proven.best(1, by="implausibility"))
    assert "nearer than a distance of 29.99" in text
    assert "Proven" not in text
    assert "before a proof" not in text


@pytest.mark.parametrize(("target", "bound"), [(HIGH, 30), (TOO_HIGH, math.inf)])
def test_an_enumeration_saved_without_a_bound_is_proven(target, bound, tmp_path):
    result, path = explain(target, method=evocf.Evolution(), max_changed=1), tmp_path / "old.json"
    result.save(path)
    stored = json.loads(path.read_text())
    assert stored.pop("proven") is True
    del stored["lower_bound"], vars(result)["lower_bound"]
    path.write_text(json.dumps(stored))
    for old in evocf.load(path), pickle.loads(pickle.dumps(result)):
        assert (old.proven, old.lower_bound) == (True, bound)
    path.write_text(json.dumps(stored | {"ranked": True}))
    assert math.isnan(evocf.load(path).lower_bound)


def test_an_audit_counts_what_is_proven():
    rows = DATA[:4].assign(a=[10, 10, 10, 99], b=10, c=10)
    targets = [HIGH, TOO_HIGH, Target.between(500, math.inf), HIGH]
    limits = Constraints(rules=[lambda rows, _: rows["b"] == 10])
    audit = Explainer(LINEAR, DATA, distance="manhattan").explain_many(
        rows, targets, constraints=limits, method=Exact(max_evaluations=200)
    )
    lines = audit.summary()
    assert lines["status"].tolist() == ["found", "not_found", "not_found", "already_met"]
    assert lines["proven"].tolist() == [True, True, False, False]
    assert lines["lower_bound"][:2].tolist() == pytest.approx([30, math.inf], rel=1e-4)
    groups = audit.summary(by=[*"xyyy"])[["not_found", "proven_nearest", "proven_impossible"]]
    assert groups.to_numpy().tolist() == [[0, 1, 0], [2, 0, 1]]
    legend = audit.plot().axes[0].get_legend().get_texts()
    assert [key.get_text() for key in legend][1:3] == ["None found", "Proven impossible"]
