"""Tables as users hold them."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import evocf
from tests.behaviour.support import QUICK, TRUE, Spy, assert_same, explain, found, returned, table

SIZE = 120
COUNT = pd.Series(np.arange(SIZE) % 12)
WORDS = COUNT.map(lambda n: "abc"[n % 3])
DAYS = pd.Series(pd.date_range("2031-03-01", periods=SIZE))


def gappy(column):
    return column.mask(COUNT == 5)


CHANGEABLE = {
    **{
        dtype: COUNT.astype(dtype)
        for dtype in ("int8", "uint16", "float32", "object", "category", "int32[pyarrow]")
    },
    **{
        f"{dtype} with gaps": gappy(COUNT.astype(dtype))
        for dtype in ("Int64", "UInt8", "Float32", "float64", "double[pyarrow]", "category")
    },
    **{
        f"text as {dtype!r}": gappy(WORDS.astype(dtype))
        for dtype in (object, "string", "string[pyarrow]", pd.ArrowDtype(pa.string()), "category")
    },
    "text": WORDS,
    "bool": COUNT > 3,
    "boolean": gappy((COUNT > 3).astype("boolean")),
    "Arrow bool": gappy((COUNT > 3).astype("bool[pyarrow]")),
    "bools as objects": gappy((COUNT > 3).astype(object)),
    "Arrow dictionary": WORDS.astype(pd.ArrowDtype(pa.dictionary(pa.int8(), pa.string()))),
    "decimals": COUNT.map(lambda n: Decimal(n) / 4),
    "Arrow decimals": COUNT.map(Decimal).astype(pd.ArrowDtype(pa.decimal128(6, 2))),
    "mixed objects": COUNT.map(lambda n: n if n % 2 else f"lot {n}"),
    "unused level": WORDS.astype(pd.CategoricalDtype(["z", "c", "b", "a"])),
    "intervals": pd.cut(COUNT, [-1, 3, 7, 11]),
    "bool category": (COUNT > 3).astype("category"),
    "float category": (COUNT / 10).astype("category"),
}
FIXED = {
    "dates": gappy(DAYS),
    "zoned dates": DAYS.dt.tz_localize("Asia/Tokyo"),
    "offset dates": DAYS.dt.tz_localize(datetime.timezone(datetime.timedelta(hours=2))),
    "date objects": DAYS.dt.date,
    "dates as text": DAYS.dt.strftime("%d.%m.%Y"),
    "Arrow dates": DAYS.astype("timestamp[ms][pyarrow]"),
    "durations": DAYS - DAYS[3],
    "periods": DAYS.dt.to_period("M"),
    "identifiers": pd.Series([f"case-{n}" for n in range(SIZE)]),
    "lists": COUNT.map(lambda n: [n, n]),
    "arrays": COUNT.map(lambda n: np.array([n, n])),
    "no values": COUNT * np.nan,
}


def assert_reloads(result, folder):
    result.save(folder / "result.json")
    assert_same(evocf.load(folder / "result.json"), result)


@pytest.mark.parametrize("kind", CHANGEABLE)
def test_a_column_changes_within_its_dtype(kind, tmp_path):
    data = pd.DataFrame({"cell": CHANGEABLE[kind], "flag": COUNT > 5})
    wanted = data.cell.iloc[7]
    model = Spy(lambda r: [cell is not pd.NA and bool(cell == wanted) for cell in r.cell])
    result = found(model, data, data.iloc[[0]])
    for rows in (*model.frames, result.counterfactuals, result.near_misses):
        pd.testing.assert_frame_equal(rows.head(0), data.head(0))
        assert rows.cell.notna().all()
    assert type(result.counterfactuals.cell.iloc[0]) is type(wanted)
    assert "If cell were" in str(result)
    assert_same(explain(model, data, data.iloc[0]), result)
    assert_reloads(result, tmp_path)


@pytest.mark.parametrize("kind", [kind for kind in CHANGEABLE if CHANGEABLE[kind].hasnans])
def test_a_missing_cell_is_kept_for_free_or_filled_as_one_change(kind, tmp_path):
    data = pd.DataFrame({"cell": CHANGEABLE[kind], "flag": COUNT > 5})
    question = (lambda r: r.cell.notna() | r.flag, data, data.iloc[[5]])
    result = found(*question)
    rows, objectives = result.counterfactuals, result.objectives
    assert set(rows.cell.isna()) == {True, False}
    assert (objectives["n_changed"] == rows.cell.notna().astype(int) + rows.flag).all()
    assert (objectives["distance"] == objectives["n_changed"]).all()
    assert np.isfinite(objectives["implausibility"]).all()
    assert returned(found(*question, immutable=["cell"])).cell.isna().all()
    assert_reloads(result, tmp_path)


@pytest.mark.parametrize("kind", FIXED)
def test_a_column_that_cannot_change_passes_through_and_the_result_says_so(kind, tmp_path):
    data = pd.DataFrame({"cell": FIXED[kind], "count": COUNT})
    model = Spy(lambda r: r["count"] > 6)
    result = found(model, data, data.iloc[[1]])
    for rows in (*model.frames, result.counterfactuals):
        own = data.cell.iloc[[1] * len(rows)].reset_index(drop=True)
        pd.testing.assert_series_equal(rows.cell, own)
    assert "Passed to the model untouched: cell (" in str(result)
    assert_reloads(result, tmp_path)


def test_distinct_text_is_a_category_in_a_small_table_or_when_declared():
    data = pd.DataFrame({"case": FIXED["identifiers"], "count": COUNT})
    for rows, features in ((data.head(20), None), (data, {"case": evocf.Categorical()})):
        result = found(lambda r: r.case == "case-9", rows, data.iloc[0], features=features)
        assert result.changes["new"].iloc[0] == "case-9"


def test_the_one_useful_level_among_hundreds_is_found():
    data = table(1500, firm=[f"firm {n}" for n in range(500)], load=(0, 50))
    row, method = {"firm": "firm 0", "load": 3}, evocf.Evolution()
    result = found(lambda r: r.firm == "firm 377", data, row, method=method)
    assert result.counterfactuals.iloc[0].tolist() == ["firm 377", 3]


def test_numbered_levels_are_never_blended():
    model, data = Spy(lambda r: r.dock.astype(int) > 30), table(dock=[5, 15, 90]).astype("category")
    found(model, data, {"dock": 5})
    assert set(model.seen.dock) == {5, 15, 90}
    with pytest.raises(ValueError, match="row has '15' in 'dock', whose level is 15"):
        explain(model, data, {"dock": "15"})


def test_text_that_the_data_lacks_is_kept_or_changed_to_a_known_level():
    model, data = Spy(lambda r: r.load > 30), table(port=["Bari", "Cork"], load=(0, 50))
    result = found(model, data, {"port": "Vigo", "load": 3})
    assert set(model.seen.port) == {"Bari", "Cork", "Vigo"}
    assert result.counterfactuals.iloc[0].tolist() == ["Vigo", 31]


@pytest.mark.parametrize(
    "names", [[0, 1, 2], [2, "b", 0.5], [("a", 1), ("a", 2), ("b", 1)], ["gap", "a b", ""]]
)
def test_column_names_come_back_as_they_are(names, tmp_path):
    data = table(a=(0, 9), b=["x", "y"], c=(0, 3)).set_axis(pd.Index(names), axis=1)
    row = dict(zip(names, [1, "x", 1], strict=True))
    result = found(lambda r: r[names[0]] > 6, data, row, immutable=[names[2]])
    assert repr(list(result.counterfactuals)) == repr(names)
    assert result.changes["feature"].iloc[0] == names[0]
    assert_reloads(result, tmp_path)


def test_the_rows_column_order_extra_columns_and_the_index_do_not_matter():
    data = table(oak=(0.0, 50.0), elm=(0, 50), soil=["clay", "sand"])
    model, row = lambda r: r.oak + r.elm > 80, data.nsmallest(1, "oak")
    result = found(model, data, row)
    assert_same(explain(model, data, row.iloc[:, ::-1].assign(felled=True)), result)
    assert_same(explain(model, data.set_axis(["same"] * len(data)), row), result)


def with_views(data):
    return pa.table({"load": data.load, "port": pa.array(list(data.port), pa.string_view())})


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        lambda data: pl.from_pandas(data).cast({"port": pl.Categorical}),
        lambda data: pl.from_pandas(data).cast({"port": pl.Enum(["Bari", "Cork"])}),
        pa.Table.from_pandas,
        with_views,
        lambda data: with_views(data).to_pandas(types_mapper=pd.ArrowDtype),
    ],
    ids=["polars", "categorical", "enum", "Arrow", "string_view", "string_view in pandas"],
)
def test_polars_and_arrow_tables_serve_as_data_and_as_rows(convert):
    data = table(load=(0, 50), port=["Bari", "Cork"])
    row = convert(pd.DataFrame({"load": [3], "port": ["Bari"]}))
    explainer = evocf.Explainer(lambda r: (r.load > 30) & (r.port == "Cork"), convert(data))
    one = explainer.explain(row, TRUE, method=QUICK)
    assert one.counterfactuals.iloc[0].tolist() == [31, "Cork"]
    assert_same(explainer.explain_many(row, TRUE, method=QUICK)[0], one)


@pytest.mark.parametrize("dtype", ["float32", "int64", object])
def test_an_array_is_data_and_a_function_then_gets_arrays(dtype):
    data = table(a=(0, 9), b=(0, 9)).to_numpy(dtype)
    result = explain(lambda X: X[:, 1] > 6, data, np.array([2, 2]), immutable=[0])
    assert result.counterfactuals.iloc[0].to_dict() == {0: 2, 1: 7}


@pytest.mark.parametrize(
    ("columns", "row", "message"),
    [
        (["oak", "elm"], {"oak": 1}, "row lacks the column 'elm'"),
        (["oak", "oak"], {"oak": 1}, "more than one column named 'oak'"),
        (["oak", "elm"], {"oak": "one", "elm": 1}, "'one' in 'oak', where a number belongs"),
    ],
)
def test_a_faulty_table_or_row_is_refused(columns, row, message):
    with pytest.raises(ValueError, match=message):
        explain(lambda r: r.oak > 6, table(oak=(0, 9), elm=(0, 9))[columns], row)
