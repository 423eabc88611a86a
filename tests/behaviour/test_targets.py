"""Labels, probabilities and odd outputs."""

import traceback

import numpy as np
import pytest

from evocf import Numeric, Target, per_record
from tests.behaviour.support import Classifier, assert_valid, explain, found, table

DATA = table(mark=(0, 100))
PAIR = table(oak=(0.0, 10.0), elm=(0.0, 10.0))


def binary(classes=("fail", "pass"), decide=None):
    return Classifier(classes, lambda r: (1 - r.mark / 100, r.mark / 100), decide)


def three_way(classes):
    def probabilities(rows):
        middle = np.where(rows.mark > 60, 0.4, 0.1)
        return (1 - middle) / 2, middle, (1 - middle) / 2

    return Classifier(classes, probabilities)


def nearest(model, mark, target):
    return found(model, DATA, {"mark": mark}, target).counterfactuals.mark.iloc[0]


@pytest.mark.parametrize("classes", [("ash", "fir", "yew"), (0, 2, 7), (7, 0, 1)])
def test_a_label_is_a_name_and_wins_without_a_majority(classes):
    assert nearest(three_way(classes), 5, Target.label(classes[1])) == 61


def test_an_unknown_label_is_refused_with_the_classes():
    with pytest.raises(ValueError, match=r"'oak' is not one of .* 'ash', 'fir', 'yew'"):
        explain(three_way(("ash", "fir", "yew")), DATA, {"mark": 5}, Target.label("oak"))


def test_bool_classes_work_both_ways_and_a_tie_goes_as_the_model_says():
    assert nearest(binary((False, True)), 5, Target.label(True)) == 51
    assert nearest(binary((False, True)), 95, Target.label(False)) == 50


@pytest.mark.parametrize(("mark", "at_least"), [(65, 0.9), (5, 0.25)])
def test_at_least_decides_whichever_class_wins(mark, at_least):
    assert nearest(binary(), mark, Target.label("pass", at_least)) == at_least * 100


@pytest.mark.parametrize(("mark", "cut"), [(65, 0.8), (5, 0.3)])
def test_the_models_own_threshold_decides(mark, cut):
    model = binary(decide=lambda shares: (shares[:, 1] >= cut).astype(int))
    assert nearest(model, mark, Target.label("pass")) == cut * 100


class LabelsOnly:
    classes_ = ("fail", "pass")

    def predict(self, rows):
        return np.where((rows.oak > 8) & (rows.elm > 8), "pass", "fail")


def test_a_classifier_without_probabilities_is_explained_but_takes_no_at_least():
    found(LabelsOnly(), PAIR, {"oak": 1, "elm": 1}, Target.label("pass"))
    with pytest.raises(ValueError, match="at_least needs a model with predict_proba"):
        explain(LabelsOnly(), PAIR, {"oak": 1, "elm": 1}, Target.label("pass", 0.7))


class Scorecard:
    """As optbinning's: it has probabilities, but does not say whose they are."""

    def predict_proba(self, rows):
        return np.column_stack([1 - rows.mark / 100, rows.mark / 100])

    def predict(self, rows):
        return self.predict_proba(rows).argmax(axis=1)


def test_a_scorecard_is_told_two_ways_to_state_at_least_and_both_work():
    model, row, wanted = Scorecard(), {"mark": 10}, Target.label(1, at_least=0.8)
    cures = r"model\.classes_ = \[0, 1\].*predict_proba\(rows\)\[:, 1\].*between\(0\.8, 1\)"
    with pytest.raises(ValueError, match=cures):
        explain(model, DATA, row, wanted)
    as_function = found(
        lambda rows: model.predict_proba(rows)[:, 1], DATA, row, Target.between(0.8, 1)
    )
    model.classes_ = [0, 1]
    for result in (as_function, found(model, DATA, row, wanted)):
        assert result.counterfactuals["mark"][0] == 80


def test_a_rule_system_is_explained_without_data():
    model = per_record(lambda tree: "keep" if tree["oak"] > 8 and tree["elm"] < 1 else "fell")
    features = {"oak": Numeric(0, 10), "elm": Numeric(0, 10)}
    result = found(model, None, {"oak": 1, "elm": 5}, Target.label("keep"), features=features)
    assert result.objectives["implausibility"].isna().all()
    assert "Plausibility is unavailable" in str(result)


def test_every_model_of_a_list_must_agree():
    models = [lambda r: r.oak > 6, lambda r: r.elm > 7]
    result = explain(models, PAIR, {"oak": 1, "elm": 1})
    assert_valid(result, lambda rows: models[0](rows) & models[1](rows))


@pytest.mark.parametrize(
    "wrap",
    [
        lambda y: y.to_numpy("float32"),
        lambda y: y.to_numpy("float32")[:, None],
        lambda y: y.to_frame(),
        lambda y: y.astype("Float64"),
        lambda y: y.to_numpy().squeeze(),
        list,
    ],
)
def test_a_regressor_may_give_its_output_in_any_flat_form(wrap):
    assert nearest(lambda r: wrap(r.mark / 4), 5, Target.between(10, 12)) == 40


@pytest.mark.parametrize("hole", [np.nan, np.inf, None])
def test_rows_without_an_output_are_never_valid_and_the_search_goes_on(hole):
    def model(rows):
        return [hole if mark < 70 else mark for mark in rows.mark]

    assert nearest(model, 5, Target.between(50, np.inf)) == 70


def test_rows_without_probabilities_are_never_valid():
    def probabilities(rows):
        share = rows.mark.mask(rows.mark.between(40, 69)) / 100
        return share, 1 - share

    model = Classifier(["pass", "fail"], probabilities)
    result = explain(model, DATA, {"mark": 5}, Target.label("pass"))
    assert result.counterfactuals.mark.min() == 70


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda r: np.zeros(len(r) + 1), "one output per row"),
        (lambda r: np.zeros((len(r), 2)), "Return one column"),
        (lambda r: 0.0, "evocf.per_record"),
        (lambda r: None, "one output per row"),
        (lambda r: ["low"] * len(r), "the model gives 'low'"),
        (binary(), "is a classifier of 'fail', 'pass'"),
    ],
)
def test_output_of_the_wrong_shape_or_kind_is_refused(model, message):
    with pytest.raises(ValueError, match=message):
        explain(model, DATA, {"mark": 5}, Target.between(1, 2))


@pytest.mark.parametrize("kind", [ZeroDivisionError, KeyError, ValueError])
def test_a_models_error_surfaces_with_its_own_traceback(kind):
    def brittle(rows):
        if len(rows) > 1:
            raise kind("from inside")
        return [False]

    with pytest.raises(kind, match="from inside") as caught:
        explain(brittle, DATA, {"mark": 5})
    assert traceback.extract_tb(caught.tb)[-1].name == "brittle"
