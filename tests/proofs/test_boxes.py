import math
import time

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

import evocf
from evocf.models.calls import run
from evocf.proofs import boxes
from tests.proofs.support import (
    MODELS,
    fitted,
    question_of,
    random_question,
    reaches,
    read_models,
    rng_for,
    soon,
)


def check_box(*arguments):
    return run(boxes.check_box(*arguments))


def assert_boxes_judged(question, rng):
    X = question.space.every_row()
    models, valid = read_models(question), reaches(question, X)
    for centre in rng.permutation(X[valid])[:3]:
        spread = rng.integers(0, 3, 3) * [1, 0, 0.1001]
        inside = ((abs(X - centre) <= spread) | (np.isnan(X) & np.isnan(centre))).all(axis=1)
        low, high, cleared = X[inside].min(axis=0), X[inside].max(axis=0), []
        for _ in range(inside.sum() + 1):
            holds, row = check_box(models, low, high, soon(), cleared)
            if holds is not None or not reaches(question, row[None])[0]:
                break
            cleared.append(row)
        assert bool(holds) == valid[inside].all()
        if not holds:
            assert not reaches(question, row[None])[0]
            assert (((row >= low) & (row <= high)) | (np.isnan(row) & np.isnan(low))).all()


@pytest.mark.parametrize("name", MODELS)
def test_a_box_holds_if_every_row_in_it_reaches_the_target(name):
    rng = rng_for(name, 1)
    questions = (random_question(*fitted(name), rng) for _ in range(20))
    # Boxes are drawn around valid rows, so a question without any would check nothing.
    solvable = next(each for each in questions if reaches(each, each.space.every_row()).any())
    assert_boxes_judged(solvable, rng)


def dip(at_least, own=0.0):
    """1 everywhere but at 501 of 0 to 1,000."""
    data = pd.DataFrame({"x": [0.0, 500, 501, 502, 1000]})
    model = DecisionTreeRegressor().fit(data, [1, 1, 0, 1, 1])
    target = evocf.Target.between(at_least, math.inf)
    features = {"x": evocf.Numeric(decimals=0)}
    return read_models(question_of(model, data, {"x": own}, target, features=features))


def test_a_single_failing_value_is_found():
    holds, row = check_box(dip(0.5), [1], [1000], soon())
    assert (holds, row.tolist()) == (False, [501])
    assert check_box(dip(0.5), [1], [500], soon()).holds


def test_a_box_may_start_at_a_value_of_the_row_off_the_grid():
    assert check_box(dip(0.5, 501.51), [501.51], [600], soon()).holds
    assert check_box(dip(0.5, 501.4), [501.4], [600], soon()).row.tolist() == [501.4]


def test_a_tie_is_left_to_the_real_model():
    holds, row = check_box(dip(1), [1], [500], soon())
    assert holds is None
    assert check_box(dip(1), [1], [500], soon(), [row]).holds


def test_without_time_the_verdict_is_unknown():
    assert check_box(dip(0.5), [1], [500], time.monotonic() - 1) == (None, None)


def test_a_box_between_grid_values_is_refused():
    with pytest.raises(ValueError, match="holds no row"):
        check_box(dip(0.5), [1.2], [1.4], soon())
