"""Rows that are unlike the data though outlying records make their distance look usual."""

import numpy as np
import pandas as pd

import evocf
from evocf import Constraints, Target

# A cloud around 10, and a pair of records far out along each axis. Half of the records have c at 0.
_rng = np.random.default_rng(0)
DATA = pd.DataFrame(_rng.integers(8, 13, (100, 3)), columns=["a", "b", "c"])
DATA.loc[:49, "c"] = 0
DATA.loc[96:, :] = [[13, 10, 0], [10, 13, 0], [10, 10, 99], [10, 10, 50]]
DATA.loc[95] = 7, 7, 0
ROW = {"a": 10, "b": 10, "c": 10}


def total(rows):
    return rows["a"] + rows["b"]


def unusual(rows, row=ROW, target=Target.between(0, 99), **limits):  # noqa: B008
    table, constraints = pd.DataFrame(rows, columns=list(DATA)), Constraints(**limits)
    explainer = evocf.Explainer(total, DATA)
    return explainer.evaluate(row, target, table, constraints=constraints)["unusual"].tolist()


def test_extremes_that_no_record_combines_are_marked():
    both, one, seen = unusual([[13, 13, 0], [13, 11, 0], [7, 7, 1]])
    assert both == 1
    assert one < 0.99  # with c at an end that is common
    assert seen < 0.99


def test_the_rows_own_extreme_is_not_held_against_a_change():
    assert unusual([[13, 13, 0]], row={"a": 13, "b": 10, "c": 0})[0] < 0.99


def test_a_prediction_past_all_of_the_records_is_marked():
    assert total(DATA).max() == 24
    assert unusual([[13, 12, 0]])[0] < 0.99
    beyond, level = unusual([[13, 12, 0], [13, 11, 0]], target=Target.highest())
    assert beyond == 1
    assert level < 0.99


def test_the_search_marks_them_within_its_budget_and_its_rules():
    asked = []

    def model(rows):
        asked.append(rows)
        return total(rows)

    limits = Constraints(rules=[lambda rows, _: rows["c"] != 9], relations=False)
    explainer, method = evocf.Explainer(model, DATA), evocf.Evolution(max_evaluations=1000)
    result = explainer.explain(ROW, Target.highest(), constraints=limits, method=method)
    beyond = result.objectives["prediction"] > 24
    assert beyond.any()
    assert result.sentences[beyond].str.contains("unlike the data").all()
    assert (result.unusual[~beyond] < 0.99).any()
    rows = pd.concat(asked)
    assert len(rows.drop_duplicates()) <= result.evaluations <= 1000
    assert (rows["c"] != 9).all()
