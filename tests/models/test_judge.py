import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import IsolationForest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from evocf import Target
from evocf.models.calls import run
from evocf.models.judge import Judge
from evocf.models.model import adapt_models


class Stubborn:
    """Its rows are its probabilities, yet `predict` always gives the first class."""

    classes_ = ("a", "b", "c")

    def predict_proba(self, rows):
        return np.array(rows["x"].tolist())

    def predict(self, rows):
        return ["a"] * len(rows)


def echo(rows):
    return rows["x"]


def read(models, target, values, **options):
    judge = Judge(adapt_models(models, ["x"], False), target)
    return run(judge.read(pd.DataFrame({"x": values}), **options))


def test_the_gap_is_the_distance_to_the_interval_or_the_point():
    assert read(echo, Target.between(2, 4), [0, 2, 4, 7, None]).gap.tolist() == [2, 0, 0, 3, np.inf]
    assert read(echo, Target.value(3, 1), [2.5, 7]).gap.tolist() == [0.5, 4]


def test_a_labels_gap_is_the_shortfall_to_the_leader():
    shares = [[0.5, 0.2, 0.3], [0.3, 0.4, 0.3]]
    assert read(Stubborn(), Target.label("b"), shares).gap == pytest.approx([0.3, 0])
    assert read(Stubborn(), Target.label("b", 0.35), shares).gap == pytest.approx([0.15, 0])
    assert 0 < read(Stubborn(), Target.label("b"), shares, exact=True).gap[1] < 1e-6


def test_without_probabilities_the_gap_is_zero_or_one():
    assert read(echo, Target.label("b"), ["a", "b", None]).gap.tolist() == [1, 0, np.inf]


LINE = pd.DataFrame({"x": np.linspace(0, 12, 60)})


@pytest.mark.parametrize(
    ("estimator", "classes", "label"),
    [
        (SVC(), 2, 0),
        (SVC(), 2, 1),
        (SVC(), 3, 2),
        (IsolationForest(n_estimators=20, random_state=0), 2, -1),
    ],
)
def test_a_margin_gives_the_signal_and_leaves_the_label_and_the_gap(estimator, classes, label):
    model = make_pipeline(StandardScaler(), estimator).fit(
        LINE, np.repeat(range(classes), 60 // classes)
    )
    reading, labels = read(model, Target.label(label), LINE["x"]), model.predict(LINE)
    assert reading.prediction.tolist() == labels.tolist()
    assert reading.gap.tolist() == (labels != label).tolist()
    assert ((reading.signal > 0.5) == (labels == label)).all()
    assert len(set(reading.signal[labels != label])) > 10


def test_margins_between_pairs_of_classes_are_not_used():
    model = SVC(decision_function_shape="ovo").fit(LINE, np.repeat(range(3), 20))
    assert read(model, Target.label(2), [1, 6, 11]).signal.tolist() == [0, 0, 1]


class Wary:
    """Its rows are its margins, yet `predict` asks for more than 0."""

    classes_ = ("no", "yes")

    def decision_function(self, rows):
        return np.array(rows["x"].tolist())

    def predict(self, rows):
        return np.where(self.decision_function(rows).reshape(len(rows), -1)[:, 0] > 2, "yes", "no")


def test_the_label_decides_where_the_margin_disagrees():
    reading = read(Wary(), Target.label("yes"), [-1.0, 1, 3], exact=True)
    assert (reading.prediction.tolist(), reading.gap.tolist()) == (["no", "no", "yes"], [1, 1, 0])
    assert reading.signal.tolist() == [-0.5, 1.5, 3.5]


def test_margins_of_an_unknown_shape_give_way_to_the_labels():
    assert read(Wary(), Target.label("yes"), [[1, 0, 0], [3, 0, 0]]).gap.tolist() == [1, 0]


def test_of_several_models_the_least_margin_is_reported():
    reading = read([echo, lambda rows: 2 * rows["x"]], Target.between(0, 10), [1, 4.5, 8])
    assert (reading.prediction.tolist(), reading.gap.tolist()) == ([1, 9, 16], [0, 0, 6])


@pytest.mark.parametrize(
    ("label", "output", "message"), [(1, 0.37, "Use Target.between"), ("1", 0, "labels are like 0")]
)
def test_a_label_that_a_function_cannot_give_is_refused(label, output, message):
    with pytest.raises(ValueError, match=message):
        Judge(adapt_models(echo, ["x"], False), Target.label(label)).check_own_label(output)
