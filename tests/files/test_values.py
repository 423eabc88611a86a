import datetime
import json
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from evocf.files.values import dump_frame, dump_value, load_frame, load_value

DAYS = pd.Series(pd.to_datetime(["2031-10-26 00:30:00.000000001", None]))
COLUMNS = [
    *(pd.Series([0, 1], dtype=dtype) for dtype in ("int8", "uint64", "bool", "complex128")),
    *(
        pd.Series([0.1, None], dtype=dtype)
        for dtype in ("float16", "float32", "float64", "Float32", "float[pyarrow]", "category")
    ),
    *(pd.Series([2**53 + 1, None], dtype=d) for d in ("Int64", "UInt64", "int64[pyarrow]", object)),
    *(pd.Series([True, None], dtype=dtype) for dtype in ("boolean", "bool[pyarrow]", "category")),
    *(
        pd.Series(["NA", None], dtype=dtype)
        for dtype in (None, object, "string[python]", "string[pyarrow]", "category")
    ),
    *(
        pd.Series([value, None], dtype=pd.ArrowDtype(kind))
        for value, kind in [
            ("a", pa.string()),
            ("a", pa.large_string()),
            ("a", pa.dictionary(pa.int8(), pa.string())),
            (Decimal("1.50"), pa.decimal128(5, 2)),
            (datetime.date(2031, 1, 2), pa.date32()),
            (pd.Timestamp("2031-01-02", tz="UTC"), pa.timestamp("us", "UTC")),
            ([1, 2], pa.list_(pa.int64())),
        ]
    ),
    pd.Series([np.inf, -np.inf]),
    pd.Series(["b", None], dtype=pd.CategoricalDtype(["c", "b", "a"], ordered=True)),
    pd.cut(pd.Series([1, None]), [0, 1.5, 3]),
    pd.Series(pd.interval_range(0, 2)),
    DAYS,
    DAYS.astype("datetime64[s]"),
    DAYS.astype("category"),
    DAYS.dt.tz_localize("UTC"),
    DAYS.dt.tz_localize("UTC").dt.tz_convert("Europe/Oslo"),
    DAYS.dt.tz_localize(datetime.timezone(datetime.timedelta(hours=-3))),
    DAYS.dt.to_period("Q"),
    DAYS - pd.Timestamp("2032-01-01"),
]


def through_json(stored):
    return json.loads(json.dumps(stored, allow_nan=False))


@pytest.mark.parametrize("column", COLUMNS, ids=lambda column: str(column.dtype))
def test_every_dtype_comes_back(column):
    for frame in (column.to_frame(7).set_axis([5, 5]), column.to_frame("a").head(0)):
        loaded = load_frame(through_json(dump_frame(frame)))
        pd.testing.assert_frame_equal(loaded, frame, check_exact=True)


@pytest.mark.parametrize(
    "value",
    [
        *(None, pd.NA, pd.NaT, float("nan"), -0.0, 10**30, True, "nan", b"\x00"),
        *(Decimal("1.10"), uuid.UUID(int=5), datetime.date(2031, 1, 2), datetime.time(3, 4)),
        *(("a", (1, None)), {1: [2.5], "float": ()}, {1, 2}, np.array([1, 2])),
    ],
    ids=repr,
)
def test_a_value_comes_back_with_its_type(value):
    assert repr(load_value(through_json(dump_value(value)))) == repr(value)


@pytest.mark.parametrize(
    "value",
    [
        np.int8(3),
        np.float32(0.1),
        np.str_("a"),
        np.timedelta64(5, "ns"),
        np.datetime64("2031-01-02"),
    ],
    ids=repr,
)
def test_a_numpy_scalar_comes_back_equal(value):
    loaded = load_value(through_json(dump_value(value)))
    assert loaded == value
    assert isinstance(loaded, int) == (value.dtype.kind == "i")


def test_a_value_without_a_json_form_is_refused():
    with pytest.raises(TypeError, match="no form for a range"):
        dump_value(range(3))


def test_columns_of_different_lengths_are_refused():
    stored = dump_frame(pd.DataFrame({"a": [1, 2]}))
    stored["columns"][0]["values"].pop()
    with pytest.raises(ValueError, match="differ in length"):
        load_frame(stored)
