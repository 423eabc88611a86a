"""Narrow intervals on several outputs, which no search on the joint gap alone meets."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from scipy.special import expit
from sklearn.svm import LinearSVC

from evocf import Constraints, Explainer, Target
from tests.behaviour.support import Classifier

HALF = 0.05  # of an interval
WEIGHTS = np.random.default_rng(1).normal(size=(16, 5)) / 4
DATA = pd.DataFrame(np.random.default_rng(2).normal(size=(300, 16)).round(2)).add_prefix("x")


def linear(rows):
    return rows.to_numpy() @ WEIGHTS


def around(aims, bend=np.array):
    parts = [Target.between(*bend([aim - HALF, aim + HALF])) for aim in aims]
    return Target.all(dict(enumerate(parts)))


def optimum(low, high):
    """The least distance from the first row at which the linear outputs lie between the ends."""
    x, mad = DATA.iloc[0], (DATA - DATA.median()).abs().median()
    moves, own = np.r_[WEIGHTS, -WEIGHTS].T, linear(x)
    room = [(0, most) for most in np.r_[DATA.max() - x, x - DATA.min()]]
    limits = np.r_[moves, -moves], np.r_[high - own, own - low]
    return linprog(np.tile(1 / mad, 2), *limits, bounds=room).fun


def answers(model, data, like, **limits):
    """For the first row, with outputs near those of the row `like`."""
    aims = model(like)[0]
    result = Explainer(model, data).explain(
        data[:1], around(aims), constraints=Constraints(**limits)
    )
    assert result.status == "found"
    assert (abs(model(result.counterfactuals) - aims) <= HALF + 1e-9).all()
    return result


@pytest.mark.parametrize("bend", [np.array, np.sinh])
def test_the_nearest_row_is_near_the_optimum(bend):
    aims, explainer = linear(DATA)[1], Explainer(lambda rows: bend(linear(rows)), DATA)
    result = explainer.explain(DATA[:1], around(aims, bend))
    assert 1 <= result.objectives["distance"].min() / optimum(aims - HALF, aims + HALF) < 1.1


def test_named_models_may_ask_for_labels_and_probabilities_too():
    def classifier(k):
        return Classifier([0, 1], lambda rows: expit(np.outer([-1, 1], linear(rows)[:, k])))

    models = {k: lambda rows, k=k: linear(rows)[:, k] for k in range(3)}
    models |= {"label": classifier(3), "chance": classifier(4)}
    aims, label = linear(DATA)[1, :3], int(linear(DATA)[0, 3] < 0)
    parts = {"label": Target.label(label), "chance": Target.label(1, at_least=expit(2))}
    result = Explainer(models, DATA).explain(DATA[:1], Target.all(dict(around(aims).parts) | parts))
    low, high = np.r_[aims - HALF, 99 * (label - 1), 2], np.r_[aims + HALF, 99 * label, 99]
    assert 1 <= result.objectives["distance"].min() / optimum(low, high) < 1.03


def test_classifiers_without_probabilities_are_steered_by_their_margins():
    models = {k: LinearSVC().fit(DATA, y > 0.5) for k, y in enumerate(linear(DATA).T)}
    margins = {k: model.decision_function for k, model in models.items()}

    def nearest(named, part):
        result = Explainer(named, DATA).explain(DATA[:1], Target.all(dict.fromkeys(named, part)))
        return result.objectives["distance"].min()

    assert nearest(models, Target.label(True)) < 1.02 * nearest(margins, Target.between(0, np.inf))


def test_levels_steps_and_missing_values():
    levels = pd.cut(DATA["x0"], 4, labels=list("abcd"))
    data = DATA.assign(x0=levels.cat.as_unordered(), x1=DATA["x1"].mask(DATA.index % 50 == 0))

    def model(rows):
        return linear((rows.assign(x0=rows["x0"].cat.codes).fillna(0) * 4).round() / 4)

    answers(model, data, data[1:2])


def test_a_cap_on_changes_and_a_change_that_is_forced():
    like = DATA[:1].assign(x2=2.0, x5=-1.5, x7=1.5, x9=-2.0)
    result = answers(linear, DATA, like, max_changed=4, bounds={"x2": (1.5, 3)})
    assert result.objectives["n_changed"].max() <= 4
    assert result.counterfactuals["x2"].min() >= 1.5


def test_the_relations_of_the_data_are_kept():
    sums = {f"x{j}": (DATA[f"x{j + 1}"] + DATA[f"x{j + 2}"]).round(2) for j in (0, 3, 6, 9)}
    data = DATA.assign(**sums)
    rows = answers(linear, data, data[1:2]).counterfactuals
    assert abs(rows.eval("x1 + x2 - x0")).max() < 0.02
    assert abs(rows.eval("x10 + x11 - x9")).max() < 0.02


def test_a_target_that_only_a_broken_relation_reaches_is_still_found():
    def model(rows):
        return np.c_[linear(rows), rows.eval("x1 + x2 - x0")]

    data = DATA.assign(x0=(DATA["x1"] + DATA["x2"]).round(2))
    assert all(answers(model, data, data[1:2].assign(x0=data["x0"][1] + 1)).breaks)
