import numpy as np
import pandas as pd
import pytest

from evocf.data.tables import as_data, row_cells, table_cells
from tests.data.support import layout_of

DATA = pd.DataFrame({"n": np.int8([1, 2]), "b": [True, False], "c": pd.Categorical(["x", "y"])})
SCHEMA = layout_of(DATA).schema


@pytest.mark.parametrize(
    "row", [DATA.head(1), DATA.iloc[0], {"c": "x", "b": 1, "n": 1.0, "z": []}, DATA.to_numpy()[0]]
)
def test_every_form_of_a_row_gets_the_dtypes_of_the_data(row):
    pd.testing.assert_frame_equal(pd.DataFrame(row_cells(row, SCHEMA)), DATA.head(1))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (DATA, "one row, not 2. For several, use explain_many"),
        ([1, True, "x"], "a one-row DataFrame, Series or dict, not a list"),
        (np.zeros(2), r"shape \(1, 2\), not \(rows, 3\)"),
        ({"n": [1], "b": True, "c": "x"}, "where a single value belongs"),
        ({"n": 1, "b": "yes", "c": "x"}, "cannot hold 'yes'"),
    ],
)
def test_a_faulty_row_is_refused(row, message):
    with pytest.raises((TypeError, ValueError), match=message):
        row_cells(row, SCHEMA)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"n": [1]}, "a pandas DataFrame or a NumPy array, not a dict"),
        (np.zeros(3), r"shape \(3,\)"),
        (pd.DataFrame({"s": pd.arrays.SparseArray([0, 1])}), "sparse columns 's'"),
    ],
)
def test_faulty_data_is_refused(data, message):
    with pytest.raises((TypeError, ValueError), match=message):
        as_data(data)


def test_a_float32_in_a_wider_column_is_the_number_that_it_stands_for():
    schema = layout_of(pd.DataFrame({"x": [0.1, 0.5]})).schema
    narrow = pd.DataFrame({"x": np.float32([0.16])})
    for row in narrow, narrow.iloc[0], narrow.to_numpy()[0]:
        assert row_cells(row, schema)["x"].tolist() == [0.16]
    assert table_cells(narrow, schema)["x"].tolist() == [0.16]
