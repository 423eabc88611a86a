"""No row gains by copying a record, and a row fares the same inside the data and outside it."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import evocf
from tests.behaviour.support import TRUE

DATA = pd.DataFrame(np.random.default_rng(0).integers(0, 100, (300, 4)), columns=list("abcd"))
ROW = pd.DataFrame({"a": [45], "b": [41], "c": [50], "d": [50]})
METHOD = evocf.Evolution(max_evaluations=2000)


def score(rows):
    return rows["a"] + rows["b"]


def explain(target=None, data=DATA, row=ROW, **limits):
    target = target or evocf.Target.between(100, np.inf)
    explainer = evocf.Explainer(score, data)
    return explainer.explain(row, target, constraints=evocf.Constraints(**limits), method=METHOD)


def gower(rows, data=DATA):
    span = DATA.max() - DATA.min()
    return cdist(rows / span, data / span, "cityblock") / DATA.shape[1]


@pytest.mark.parametrize("target", [None, evocf.Target.highest()])
def test_only_the_old_front_holds_whole_records(target):
    assert explain(target, exclude_records=False).matches_record.any()
    assert not explain(target).matches_record.any()


def test_no_row_is_on_the_front_only_for_lying_under_the_floor():
    result = explain()
    floor = np.quantile(np.sort(gower(DATA), axis=1)[:, 1], 0.05)
    front = result.objectives[result.objectives["on_front"]]
    F = front[["distance", "n_changed", "implausibility"]].to_numpy().clip(min=[0, 0, floor])
    is_beaten = ((F[:, None] >= F).all(axis=2) & (F[:, None] > F + 1e-9).any(axis=2)).any(axis=1)
    assert not is_beaten.any()
    true_values = gower(result.counterfactuals).min(axis=1)
    assert true_values.min() < floor
    assert result.objectives["implausibility"].to_numpy() == pytest.approx(true_values)


def test_a_record_is_returned_if_the_needed_changes_lead_to_it():
    data = pd.DataFrame({"plan": ["basic", "plus"] * 2, "region": ["north"] * 2 + ["south"] * 2})
    explainer = evocf.Explainer(lambda rows: rows["plan"] == "plus", data)
    result = explainer.explain(data[:1], TRUE)
    assert result.counterfactuals.to_numpy().tolist() == [["plus", "north"]]
    assert result.matches_record.tolist() == [True]


@pytest.mark.parametrize(("copies", "is_left_out"), [(1, True), (2, False)])
def test_one_record_that_equals_the_row_is_no_neighbour(copies, is_left_out):
    result = explain(data=pd.concat([DATA, *[ROW] * copies]))
    nearest = gower(ROW).min() if is_left_out else 0
    assert result.row_objectives["implausibility"] == pytest.approx(nearest)
    others = DATA if is_left_out else pd.concat([DATA, ROW])
    expected = gower(result.counterfactuals, others).min(axis=1)
    assert result.objectives["implausibility"].to_numpy() == pytest.approx(expected)
