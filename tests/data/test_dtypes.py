import numpy as np
import pandas as pd
import pytest
from pandas.api.types import pandas_dtype

from evocf.data import dtypes


@pytest.mark.parametrize(
    ("value", "dtype", "wider"),
    [
        (3.0, "int8", "int8"),
        (300, "int8", "int64"),
        (-1, "UInt8", "Int64"),
        (1.5, "Int64", "Float64"),
        (None, "int64", "float64"),
        (None, "bool", "boolean"),
        (0.1, "float32", "float32"),
        (1e39, "float32", "float64"),
    ],
)
def test_a_dtype_widens_only_where_it_must(value, dtype, wider):
    assert dtypes.widened(value, pandas_dtype(dtype)) == wider


def test_the_limits_of_int64_do_not_wrap():
    assert dtypes.limits_of(np.dtype("int64")) == (-(2**63), 2**63 - 1024)


def test_gaps_and_infinity_read_as_nan():
    floats = dtypes.as_floats(pd.Series([1, None, np.inf], dtype="Float64"))
    np.testing.assert_array_equal(floats, [1, np.nan, np.nan])


def test_a_value_outside_the_categories_is_refused_with_them():
    with pytest.raises(ValueError, match=r"cannot hold 'c'\. Its categories are 'a', 'b'"):
        dtypes.as_column("x", ["c"], pd.CategoricalDtype(["a", "b"]))
