"""Classifiers whose attributes do not tell what their outputs mean."""

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from xgboost import XGBClassifier

from evocf import Exact, Explainer, Target
from tests.behaviour.support import QUICK, table

DATA = table(a=(0.0, 10.0), b=(0.0, 10.0), c=(0.0, 10.0))
LABELS = (DATA > 6).to_numpy(int)
ROW = {"a": 3.0, "b": 8.0, "c": 3.0}
SWAPPED = Target.all({2: Target.label(1), 1: Target.label(False)})
TABLES = {
    "one against the rest": lambda: OneVsRestClassifier(LogisticRegression()),
    "network": lambda: MLPClassifier((), solver="lbfgs", alpha=1, max_iter=999, random_state=0),
    "XGBoost": lambda: XGBClassifier(n_estimators=5, n_jobs=1),
    "no probabilities": RidgeClassifier,
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_of_labels_takes_a_target_for_each(name):
    model = TABLES[name]().fit(DATA, LABELS)
    result = Explainer(model, DATA).explain(ROW, SWAPPED, method=QUICK)
    assert result.status == "found"
    assert (model.predict(result.counterfactuals)[:, 1:] == [0, 1]).all()


def test_each_label_of_a_table_has_its_own_probability():
    model = OneVsRestClassifier(LogisticRegression()).fit(DATA, csr_matrix(LABELS))
    target = Target.all({0: Target.label(1, at_least=0.9), 1: Target.label(0, at_least=0.8)})
    rows = Explainer(model, DATA).explain(ROW, target, method=QUICK).counterfactuals
    chances = model.predict_proba(rows)
    assert 0.9 <= chances[:, 0].min() < 0.92
    assert 0.18 < chances[:, 1].max() <= 0.2


@pytest.mark.parametrize("labels", [LABELS, LABELS[:, 1:]])
def test_a_table_of_labels_is_not_taken_for_one_label_in_a_proof(labels):
    model = TABLES["XGBoost"]().fit(DATA, labels)
    with pytest.raises(ValueError, match="several outputs"):
        Explainer(model, DATA).explain(ROW, Target.all({1: Target.label(0)}), method=Exact())


@pytest.mark.parametrize(
    ("labels", "key", "message"),
    [
        (LABELS[:, 0], 0, "several outputs"),
        (LABELS, "a", "by position"),
        (LABELS, 3, "an output of the model"),
    ],
)
def test_a_label_that_a_classifier_lacks_is_refused(labels, key, message):
    model = OneVsRestClassifier(LogisticRegression()).fit(DATA, labels)
    with pytest.raises(ValueError, match=message):
        Explainer(model, DATA).explain(ROW, Target.all({key: Target.label(1, at_least=0.6)}))


@pytest.mark.parametrize("wanted", [1, 2])
def test_margins_of_pairs_are_known_inside_a_wrapper(wanted):
    pairs = RFE(SVC(kernel="linear", decision_function_shape="ovo"), n_features_to_select=2)
    model = pairs.fit(DATA, np.digitize(DATA.a, [4, 7]))
    model.decision_function = lambda rows: pytest.fail("Pairs were read as classes.")
    result = Explainer(model, DATA).explain(ROW, Target.label(wanted), method=QUICK)
    assert set(model.predict(result.counterfactuals)) == {wanted}
    assert result.counterfactuals.a.min() < 1.5 + 3 * wanted


def test_predict_is_asked_before_nothing_is_found():
    class Contrary:
        """Its margins never favour "yes", and least of all where `predict` gives it."""

        classes_ = ("no", "yes")

        def decision_function(self, rows):
            return -1 - abs(rows.a.to_numpy() - 3)

        def predict(self, rows):
            return np.where(rows.a.between(6, 8), "yes", "no")

    result = Explainer(Contrary(), DATA).explain(ROW, Target.label("yes"), method=QUICK)
    assert result.status == "found"
    assert result.counterfactuals.a.between(6, 8).all()


def test_a_model_without_predict_is_told_so():
    class Scorecard:
        def predict_proba(self, rows):
            return np.full((len(rows), 2), 0.5)

    with pytest.raises(TypeError, match="Scorecard has predict_proba but no predict,"):
        Explainer(Scorecard(), DATA)
