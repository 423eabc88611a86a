import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import evocf
from evocf import Categorical, Constraints, Explainer, Fixed, Numeric, Target

FEATURES = {
    "pay": Numeric(0, 5, decimals=0, mad=1),
    "debt": Numeric(0, 5, decimals=0, mad=1),
    "degree": Categorical(["none", "bachelor", "master"]),
}
ROW, YES = {"pay": 1, "debt": 4, "degree": "none"}, Target.label(True)


def explain(model, row=ROW, features=FEATURES, **limits):
    return Explainer(model, features=features).explain(row, YES, constraints=Constraints(**limits))


def test_absent_words_stay_out_of_the_repr():
    assert repr(Categorical(["a"])) == "Categorical(levels=('a',), ordered=None)"
    assert repr(Fixed(label="x")) == "Fixed(reason='declared fixed', label='x')"


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Numeric(label=3), "label must be text"),
        (lambda: Numeric(unit=" "), "unit is blank"),
        (lambda: Categorical(names=["a"]), "names must be a dict"),
        (lambda: YES.named(""), "name is blank"),
        (lambda: Constraints(mutable="a", immutable="a"), "both mutable and immutable"),
        (lambda: Constraints(fill_missing="no"), "True or False"),
        (lambda: Constraints(costs={"a": {"b": 0}}), "above 0"),
        (lambda: explain(len, mutable=["pays"]), "Did you mean 'pay'"),
        (lambda: explain(len, mutable=["pay"], bounds={"debt": (0, 1)}), "bounds and mutable"),
        (lambda: explain(len, costs={"pay": {1: 2}}), "a number has no levels"),
        (lambda: explain(len, costs={"degree": {"mastr": 2}}), "Did you mean 'master'"),
        (lambda: explain(len, features={"x": Categorical([1], names={2: "b"})}), "its levels"),
    ],
)
def test_bad_declarations_are_refused(build, message):
    with pytest.raises((TypeError, ValueError), match=message):
        build()


def test_features_that_are_not_mutable_are_held_and_can_each_be_a_blocker(tmp_path):
    explain(lambda rows: rows["debt"] < 2, mutable=["pay"]).save(tmp_path / "r.json")
    result = evocf.load(tmp_path / "r.json")
    assert result.blockers == ("debt cannot change",)
    assert result.blockers[0].lifted(result.constraints) == Constraints(mutable=["pay", "debt"])


def test_a_missing_value_stays_missing_unless_a_constraint_fills_it():
    def model(rows):
        return rows["degree"].eq("master").fillna(False).astype(bool)

    row = ROW | {"degree": None}
    assert explain(model, row).status == "found"
    assert explain(model, row, fill_missing=False).blockers == ("missing values stay missing",)
    assert explain(model, row, fill_missing=False, allowed={"degree": ["master"]}).status == "found"


@pytest.mark.parametrize(("dear", "cheap"), [("master", "bachelor"), ("bachelor", "master")])
def test_a_level_has_its_own_cost(dear, cheap):
    def model(rows):
        return rows["degree"] != "none"

    costs = {"degree": {dear: 5}}
    assert explain(model, costs=costs).counterfactuals["degree"].tolist() == [cheap]
    forced = explain(model, costs=costs, allowed={"degree": [dear]})
    assert forced.objectives["distance"].tolist() == [5]


@pytest.mark.parametrize(
    ("limits", "terms"),
    [
        ({"bounds": {"term": (30, 50)}}, {36, 48}),
        ({"within": {"term": "50%"}}, {12, 24, 36}),
        ({"steps": {"term": 24}}, {24, 48}),
        ({"steps": {"term": 12}, "increase_only": ["term"]}, {24, 36, 48, 60}),
    ],
)
def test_numbers_that_the_model_encodes_keep_their_words_and_are_limited_by_value(limits, terms):
    data = pd.DataFrame({"term": [12, 24, 36, 48, 60]})
    model = make_pipeline(make_column_transformer((OneHotEncoder(), ["term"])), LinearRegression())
    features = {"term": Numeric(label="the term", unit="months")}
    explainer = Explainer(model.fit(data, data["term"]), data, features=features)
    assert isinstance(explainer.schema.features["term"], Categorical)
    assert "the term were 36 months" in str(explainer.explain({"term": 24}, Target.value(36, 1)))
    asked = {"row": {"term": 24}, "constraints": Constraints(**limits)}
    statuses = {
        term: explainer.explain(target=Target.value(term, 1), **asked).status
        for term in data["term"]
    }
    assert {term for term, status in statuses.items() if status != "not_found"} == terms


@pytest.mark.parametrize("cheap", [130, 170])
def test_a_proof_counts_the_cost_of_levels_that_the_model_treats_alike(cheap):
    data = pd.DataFrame({"grade": range(200)})
    model = DecisionTreeClassifier().fit(data, data["grade"] > 100)
    result = Explainer(model, data, features={"grade": Categorical()}).explain(
        {"grade": 0},
        YES,
        constraints=Constraints(costs={"grade": {cheap: 0.5}}),
        method=evocf.Exact(max_evaluations=40),
    )
    assert result.counterfactuals["grade"][0] == cheap
    assert result.lower_bound == pytest.approx(0.5, rel=1e-3)
