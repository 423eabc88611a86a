from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from evocf import per_record
from evocf.question.model import adapt_models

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
