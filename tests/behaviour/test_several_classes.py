"""`Target.label([a, b])`: any of these classes will do."""

import json
import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import evocf
from evocf import Constraints, Target

DATA = pd.DataFrame(list(product(range(21), repeat=2)), columns=["x", "y"])
ROW, EITHER = {"x": 8, "y": 8}, Target.label(["north", "east"])
ONLY_X, ONLY_Y = Constraints(immutable=["y"]), Constraints(immutable=["x"])


def region(rows):
    is_east = (rows["x"] >= 11) & (rows["x"] + 3 > rows["y"])
    return np.select([is_east, rows["y"] >= 14], ["east", "north"], "home")


def fitted(kind):
    return kind.fit(DATA, region(DATA))


TREE = fitted(DecisionTreeClassifier(random_state=0))
LINEAR = fitted(LogisticRegression(max_iter=500))


def nearest_by_trying(is_valid):
    return abs(DATA - pd.Series(ROW)).sum(axis=1)[is_valid].min()


def explainer(model):
    return evocf.Explainer(model, DATA, distance="manhattan")


def test_the_classes_may_come_in_any_collection():
    for given in (("east", "north"), {"north", "east"}, np.array(["east", "north", "east"])):
        assert Target.label(given).name == ("east", "north")
    assert Target.label(["east"]) == Target.label("east")
    assert str(Target.label([1, 2, 3], 0.5)) == "P(1, 2 or 3) of at least 0.5"


@pytest.mark.parametrize(
    "model", [region, TREE, LINEAR, fitted(LinearSVC())], ids=lambda model: type(model).__name__
)
def test_each_sentence_names_the_class_that_its_row_reaches(model):
    predict, seen = getattr(model, "predict", model), set()
    for limits in (None, ONLY_X, ONLY_Y):
        result = explainer(model).explain(ROW, EITHER, constraints=limits)
        for label, sentence in zip(predict(result.counterfactuals), result.sentences, strict=True):
            assert f"would say '{label}' (" in sentence or f"would be '{label}' inst" in sentence
            seen.add(label)
        if limits is None:
            assert result.objectives["distance"][0] == nearest_by_trying(predict(DATA) != "home")
    assert seen == {"north", "east"}


def test_at_least_applies_to_the_sum_of_the_probabilities():
    result = explainer(LINEAR).explain(ROW, Target.label(["north", "east"], at_least=0.9))
    away = 1 - LINEAR.predict_proba(DATA)[:, 1]
    assert result.objectives["distance"][0] == nearest_by_trying(away >= 0.9)
    shown = 1 - LINEAR.predict_proba(result.counterfactuals)[:, 1]
    assert result.objectives["prediction"].tolist() == pytest.approx(shown)
    assert "P('north' or 'east') would be 0.9" in result.sentences[0]


def test_a_class_that_the_model_lacks_is_named():
    with pytest.raises(ValueError, match="The target 'west' is not one of the model's classes"):
        explainer(TREE).explain(ROW, Target.label(["north", "west"]))
    with pytest.raises(ValueError, match="is 'north' or 1, but the model's labels are like 'home'"):
        explainer(region).explain(ROW, Target.label(["north", 1]))


def test_models_may_reach_different_classes():
    def other(rows):
        return np.where(rows["x"] >= 11, "north", "home")

    result = explainer([TREE, other]).explain(ROW, EITHER)
    assert "the models would say 'north' and 'east'" in result.sentences[0]


def test_each_part_of_a_joint_target_names_its_class():
    target = Target.all({"size": Target.between(9, 20), "place": EITHER})
    result = explainer({"place": TREE, "size": lambda rows: rows["y"]}).explain(ROW, target)
    assert "the model for 'place' would say 'east'" in result.sentences[0]


def test_saved_picks_keep_their_classes(tmp_path):
    picks, path = explainer(TREE).explain(ROW, EITHER).best(2), tmp_path / "picks.json"
    picks.save(path)
    assert evocf.load(path).target == EITHER
    assert evocf.load(path).sentences.tolist() == picks.sentences.tolist()
    assert "would say 'east' (" in picks.sentences.iloc[0]
    for damage in ([{"tuple": [{"tuple": ["home"]}]}] * 50, [{"tuple": []}] * 50):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"reached": damage}))
        with pytest.raises(ValueError, match="a class that the target does not name"):
            evocf.load(path)


def test_a_letter_names_the_decision_of_each_option():
    advice = explainer(TREE).advise(ROW, EITHER, method=evocf.Exact())
    assert "would lead to the decision 'north' or 'east':" in advice.letter()
    options = re.findall(r"^\d\. .*", advice.letter(), re.MULTILINE)[:2]
    for label, option in zip(TREE.predict(advice.rows[:2]), options, strict=True):
        assert option.endswith(f"the decision would be '{label}'.")
    assert advice.options["proven"][:2].all()
    assert "decision would be" not in explainer(TREE).advise(ROW, EITHER.named("a move")).letter()


def test_audits_and_plans_count_any_of_the_classes():
    rows = pd.DataFrame({"x": [10, 0, 20], "y": [0, 13, 0]})
    audit = explainer(TREE).explain_many(rows, EITHER)
    assert [each.status for each in audit] == ["found", "found", "already_met"]
    assert "say 'east'" in audit[0].sentences[0]
    assert "say 'north'" in audit[1].sentences[0]
    plan = explainer(TREE).explain_group(rows, EITHER, max_actions=2).best(1)
    assert "2 of 2 rows (100%), at a mean distance of 1:" in str(plan)


@pytest.mark.parametrize(
    "model", [TREE, LINEAR, [TREE, LINEAR]], ids=lambda model: type(model).__name__
)
@pytest.mark.parametrize("classes", [["north", "east"], ["east", "north"]])
def test_exact_proves_the_nearest_row_of_any_class(model, classes):
    method = evocf.Exact(max_evaluations=100, time_limit=60)  # too few to try every row
    result = explainer(model).explain(ROW, Target.label(classes), method=method)
    models = model if isinstance(model, list) else [model]
    nearest = nearest_by_trying(np.all([each.predict(DATA) != "home" for each in models], axis=0))
    assert result.stop_reason != "enumerated"
    assert result.proven
    assert result.lower_bound == pytest.approx(nearest, rel=1e-3)


def test_exact_refuses_a_sum_of_probabilities():
    with pytest.raises(ValueError, match="cannot prove a sum of several classes' probabilities"):
        explainer(TREE).explain(ROW, Target.label(["north", "east"], 0.9), method=evocf.Exact())
