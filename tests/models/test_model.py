from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from evocf import per_record
from evocf.models.model import adapt_models

ROWS = pd.DataFrame({"a": [1, 2], "b c": [0.5, 1.5]})


def adapted(models):
    return adapt_models(models, list(ROWS), False)


def first_column(**attributes):
    return SimpleNamespace(predict=lambda rows: np.asarray(rows)[:, 0], **attributes)


def test_a_record_keeps_the_type_of_each_cell():
    assert per_record(repr)(ROWS)[0] == "{'a': 1, 'b c': 0.5}"


def test_each_model_gets_the_columns_that_it_was_fitted_on():
    models = adapted([first_column(feature_names_in_=[name]) for name in ("b_c", "a")])
    assert [model.predict(ROWS).tolist() for model in models] == [[0.5, 1.5], [1, 2]]


def test_a_gap_among_text_labels_stays_a_gap():
    assert pd.isna(adapted(lambda rows: ["x", np.nan])[0].predict(ROWS)).tolist() == [False, True]


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda rows: rows.set_axis([7, 7]), ROWS),
        (lambda rows: rows.to_numpy(), pd.DataFrame({0: [1.0, 2.0], 1: [0.5, 1.5]})),
        (lambda rows: [("x", 1), ("y", 2)], pd.DataFrame({0: ["x", "y"], 1: [1, 2]})),
        (lambda rows: rows["a"], pd.DataFrame({0: [1, 2]})),
    ],
)
def test_outputs_come_as_columns_by_name_or_position(function, expected):
    pd.testing.assert_frame_equal(adapted(function)[0].outputs(ROWS), expected)


@pytest.mark.parametrize("shape", [(), (3, 2), (2, 0), (2, 2, 2)])
def test_outputs_need_one_row_per_row(shape):
    with pytest.raises(ValueError, match="one row of outputs per row; for 2 rows"):
        adapted(lambda rows: np.zeros(shape))[0].outputs(ROWS)


def test_a_classifier_of_several_outputs_has_no_classes():
    (model,) = adapted(first_column(classes_=[np.arange(2)] * 2, predict_proba=np.asarray))
    assert (model.classes, model.has_probabilities) == ([], False)


def test_probabilities_need_one_column_per_class():
    (model,) = adapted(first_column(classes_=[0, 1, 2], predict_proba=np.asarray))
    with pytest.raises(ValueError, match=r"shape \(2, 2\) for 2 rows and 3 classes"):
        model.probabilities(ROWS)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("model.joblib", "must be a fitted estimator"),
        (dict, "must be a fitted estimator"),
        ([], "an empty list"),
        (first_column(n_features_in_=3), "takes 3 columns, and the data has 2"),
    ],
)
def test_what_is_no_model_of_this_data_is_refused(model, message):
    with pytest.raises((TypeError, ValueError), match=message):
        adapted(model)


def test_max_batch_splits_every_kind_of_call_and_changes_no_output():
    rows, seen = pd.DataFrame({"a": range(5), "b c": 0.5}), []

    def noting(function):
        return lambda batch: seen.append(batch.index.tolist()) or function(batch["a"])

    labels = noting(lambda a: [np.nan if n < 2 else f"class {n % 2}" for n in a])
    scores = noting(lambda a: np.column_stack([a / 4, 1 - a / 4]).astype("float32"))
    several = noting(lambda a: [(None if n < 2 else "yes", n) for n in a])
    classifier = {"classes_": [0, 1], "predict": labels}
    for model, method in [
        (labels, "predict"),
        (SimpleNamespace(**classifier, predict_proba=scores), "probabilities"),
        (SimpleNamespace(**classifier, decision_function=noting(lambda a: a - 2)), "margins"),
        (several, "outputs"),
    ]:
        whole = getattr(adapted(model)[0], method)(rows)
        seen.clear()
        split = getattr(adapt_models(model, list(rows), False, max_batch=2)[0], method)(rows)
        assert seen == [[0, 1], [0, 1], [0]]
        assert repr(split) == repr(whole)


@pytest.mark.parametrize("size", [0, 2.5, "10"])
def test_max_batch_is_a_count(size):
    with pytest.raises((ValueError, TypeError), match="max_batch"):
        adapt_models(len, list(ROWS), False, max_batch=size)
