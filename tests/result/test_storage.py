import csv
import datetime
import errno
import json
import os
from decimal import Decimal
from functools import reduce
from operator import getitem

import dateutil
import numpy as np
import pandas as pd
import pytest
from dateutil import tz

import evocf
from evocf import Explainer, Fixed, Numeric, Target
from tests.behaviour.support import TRUE, Classifier, assert_identical, explain, reaches
from tests.releases import FIRST
from tests.result.cases import DIAGONAL, diagonal, earns_enough, found, from_zeros

AWKWARD = {
    "int8": np.array([1, 2, 3], "int8"),
    "huge": np.array([2**64 - 1, 2**53 + 1, 3], "uint64"),
    "float32": np.array([0.1, 0.2, 0.3], "float32"),
    "gap": [np.nan, 0.1 + 0.2, np.inf],
    "infinite": [-np.inf, 1.0, 2.0],
    "Int64": pd.array([None, 2, 3], "Int64"),
    "boolean": pd.array([None, True, False], "boolean"),
    "string": pd.array([None, "NA", "é\n"], "string"),
    "text": ["None", None, "nan"],
    "mixed": pd.Series([1, "1", None], dtype=object),
    "float levels": pd.Categorical([0.5, None, 1.5], [1.5, 0.5, 9.0], ordered=True),
    "bins": pd.cut([1, 5, 9], 3),
    "zoned": pd.date_range("2031-03-01", periods=3, tz="Europe/Berlin"),
    "no time": pd.to_datetime([None, "2031-03-01", "2031-03-02"]),
    "date": [datetime.date(2031, 3, day) for day in (1, 2, 3)],
    "duration": pd.to_timedelta([1, 2, 3], unit="h"),
    "decimal": [Decimal("0.10"), Decimal("0.20"), Decimal("0.30")],
    "arrow": pd.array([None, 2, 3], "int32[pyarrow]"),
    "lists": [[1], [2, 3], []],
    "nothing": [None] * 3,
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "why.json"


def assert_comes_back(result, path):
    result.save(path)
    json.loads(path.read_bytes(), parse_constant=pytest.fail)
    loaded = evocf.load(path)
    assert_identical(loaded, result)
    assert str(loaded) == str(result)


@pytest.mark.parametrize("kind", AWKWARD)
def test_every_kind_of_column_comes_back(kind, path):
    data = pd.DataFrame({"income": [1, 4, 5], "other": AWKWARD[kind]})
    assert_comes_back(explain(earns_enough, data, data[:1]), path)


@pytest.mark.parametrize("names", [[0, 1], [("a", 1), ("a", 2)], ["gap", 2.5]])
def test_column_names_keep_their_types(names, path):
    data = DIAGONAL.set_axis(pd.Index(names, tupleize_cols=False), axis=1)
    result = found(lambda rows: rows.iloc[:, 0] >= 4, data, data[:1], costs={names[1]: 2})
    assert_comes_back(result, path)


def test_named_axes_come_back(path):
    data = DIAGONAL.rename_axis(index="person", columns="feature")
    assert_comes_back(found(earns_enough, data, data[:1]), path)


BANK = Classifier([0, 1], lambda rows: [1 - rows["a"] / 7, rows["a"] / 7])
RESULTS = {
    "picks": lambda: diagonal().best(2, by="implausibility"),
    "no picks": lambda: from_zeros(lambda rows: rows["a"] > 9, "a").best(),
    "already met": lambda: explain(earns_enough, DIAGONAL, DIAGONAL[4:]),
    "blocked": lambda: explain(earns_enough, DIAGONAL, DIAGONAL[:1], immutable=["income"]),
    "label": lambda: from_zeros(BANK, "a", Target.label(np.int64(1))),
    "probability": lambda: from_zeros(BANK, "a", Target.label(1, at_least=0.7)),
    "value": lambda: from_zeros(lambda rows: rows["a"] / 3, "a", Target.value(1.1, 0.2)),
    "text": lambda: from_zeros(lambda r: np.where(r["a"] > 2, "y", "n"), "a", Target.label("y")),
    "no prediction": lambda: from_zeros(
        lambda rows: rows["a"].where(rows["a"] > 0), "a", Target.between(3, np.inf)
    ),
    "wachter": lambda: explain(
        earns_enough, DIAGONAL, DIAGONAL[:1], method=evocf.Wachter(restarts=2, time_limit=600)
    ),
    "failed": lambda: Explainer(lambda rows: 1 / 0, DIAGONAL).explain_many(DIAGONAL[:1], TRUE)[0],
    "failed without data": lambda: Explainer(
        lambda rows: 1 / 0, features={"income": Numeric(0, 5), "hours": Fixed()}
    ).explain_many(DIAGONAL[:1], TRUE)[0],
    "numpy settings": lambda: explain(
        earns_enough,
        DIAGONAL,
        DIAGONAL[:1],
        method=evocf.Evolution(max_evaluations=np.int64(50)),
        seed=np.int64(3),
        max_changed=np.int64(1),
    ),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_every_kind_of_result_comes_back(kind, path):
    assert_comes_back(RESULTS[kind](), path)


def test_a_loaded_result_is_saved_to_the_same_bytes(path):
    evocf.load(FIRST / "result-v1.json").save(path)
    first = path.read_bytes()
    evocf.load(path).save(path)
    assert path.read_bytes() == first


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut short or is not JSON"),
        (lambda text: "", "cut short or is not JSON"),
        (lambda text: "[1, 2]", "not an evocf-result file"),
        (lambda text: (FIRST / "schema-v1.json").read_text(), "Its format is 'evocf-schema'"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "version 3.*Upgrade evocf"),
    ],
)
def test_a_truncated_foreign_or_newer_file_is_refused(damage, message, path):
    diagonal().save(path)
    path.write_text(damage(path.read_text()))
    with pytest.raises(ValueError, match=rf"why\.json.*{message}"):
        evocf.load(path)


@pytest.mark.parametrize(
    "damage",
    [
        lambda stored: stored.pop("history"),
        lambda stored: stored.update(status="not_found"),
        lambda stored: stored.update(distance="other"),
        lambda stored: stored.update(needed=[[0, ["other"]]]),
        lambda stored: stored.update(needed=[[99, ["income"]]]),
        lambda stored: stored["method"].pop("name"),
        lambda stored: stored["target"].update(kind="other"),
        lambda stored: stored["matches_record"].pop(),
        lambda stored: stored["objectives"]["columns"].pop(),
        lambda stored: stored["counterfactuals"]["columns"][0]["values"].pop(),
        lambda stored: stored["counterfactuals"]["index"]["values"].reverse(),
    ],
)
def test_a_badly_edited_file_is_refused_on_loading(damage, path):
    diagonal().save(path)
    stored = json.loads(path.read_text())
    damage(stored)
    path.write_text(json.dumps(stored))
    with pytest.raises(ValueError, match=r"why\.json' is damaged"):
        evocf.load(path)


def test_an_unknown_suffix_is_refused_and_letter_case_is_not(tmp_path):
    with pytest.raises(ValueError, match=r"must be \.html, \.json or \.csv"):
        diagonal().save(tmp_path / "why.xlsx")
    diagonal().save(str(tmp_path / "WHY.JSON"))
    assert [file.name for file in tmp_path.iterdir()] == ["WHY.JSON"]


def cells_of(result, tmp_path):
    result.save(tmp_path / "why.csv")
    with (tmp_path / "why.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_a_csv_holds_the_rows_beside_their_objectives(tmp_path):
    header, *lines = cells_of(diagonal().best(2, by="implausibility"), tmp_path)
    assert header == ["income", "hours", *diagonal().objectives, "matches_record"]
    assert lines == [
        ["4", "4", "True", "0.0", "6.0", "2", "0.0", "True", "True"],
        ["4", "3", "True", "0.0", "5.0", "2", "0.125", "True", "False"],
    ]


def test_no_cell_of_a_csv_is_a_formula(tmp_path):
    data = pd.DataFrame({"=name": pd.Categorical(["a", "=1+1"]), "t": ["@x"] * 2, "n": [-3] * 2})

    def model(rows):
        return np.where(rows["=name"] == "a", "no", "+yes")

    header, line = cells_of(found(model, data, data[:1], Target.label("+yes")), tmp_path)
    assert header[0] == "'=name"
    assert line[:4] == ["'=1+1", "'@x", "-3", "'+yes"]


def test_a_feature_named_like_an_objective_keeps_its_name(tmp_path):
    data = DIAGONAL.rename(columns={"hours": "distance"})
    header, *_ = cells_of(found(earns_enough, data, data[:1]), tmp_path)
    assert header[:5] == ["income", "distance", "evocf_prediction", "evocf_gap", "evocf_distance"]


def test_rows_read_back_from_a_csv_are_still_valid(tmp_path):
    def model(rows):
        return (rows["dose"] > 0.3) & (rows["kept"] == 0.1 + 0.2)

    data = pd.DataFrame({"dose": np.array([0.1, 0.9], "float32"), "kept": 0.1 + 0.2})
    found(model, data, data[:1]).save(tmp_path / "why.csv")
    rows = pd.read_csv(tmp_path / "why.csv", converters={"dose": np.float32, "kept": float})
    assert reaches(model, rows.astype(dict(data.dtypes)), TRUE).all()


ZONES = {
    "file": tz.gettz("Europe/Berlin"),
    "utc": tz.tzutc(),
    "local": tz.tzlocal(),
    "offset": tz.tzoffset("BRT", -10800),
    "named": datetime.timezone(datetime.timedelta(hours=5, minutes=30), "Head office"),
    "misleading": datetime.timezone(datetime.timedelta(hours=1), "CET"),
}


@pytest.mark.parametrize("zone", ZONES)
def test_a_time_comes_back_in_its_zone(zone, path):
    if zone == "file" and pd.__version__ < "3" and dateutil.__version__ >= "4":
        pytest.skip("pandas 2 cannot use the zone files of dateutil 4")
    seen = pd.date_range("2031-07-01", periods=5, tz=ZONES[zone], unit="ns")
    result = found(earns_enough, DIAGONAL.assign(seen=seen), DIAGONAL.assign(seen=seen)[:1])
    result.save(path)
    loaded = evocf.load(path)
    assert loaded.schema == result.schema
    assert loaded.counterfactuals.equals(result.counterfactuals)
    assert loaded.row["seen"][0].strftime("%c %z %Z") == seen[0].strftime("%c %z %Z")


DEEP = json.loads("[" * 600 + "]" * 600)


@pytest.mark.parametrize(
    ("place", "value"),
    [
        (["seed"], DEEP),
        (["seed"], "0"),
        (["prediction"], None),
        (["evaluations"], None),
        (["stop_reason"], None),
        (["blockers"], "text"),
        (["matches_record", 0], None),
        (["recomputed"], {"tuple": [{"tuple": ["other", 1]}]}),
        (["picked_from"], {"tuple": [1]}),
        (["method", "name"], None),
        (["target", "low"], None),
        (["constraints", "immutable"], ["other"]),
        (["schema", "features", 0, "mad"], None),
        (["row", "columns", 0, "dtype"], []),
        (["objectives", "columns", 2, "values", 0], None),
        (["objectives", "columns", 2, "dtype"], "object"),
    ],
)
def test_a_value_of_the_wrong_kind_is_refused_on_loading(place, value, path):
    RESULTS["value"]().save(path)
    stored = json.loads(path.read_text())
    reduce(getitem, place[:-1], stored)[place[-1]] = value
    path.write_text(json.dumps(stored))
    with pytest.raises(ValueError, match=r"why\.json' is damaged"):
        evocf.load(path)


@pytest.mark.parametrize("name", ["why.json", "why.csv"])
def test_a_failed_write_names_the_path(name, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=f"No space left.*{name}"):
        diagonal().save(tmp_path / name)
    assert not list(tmp_path.iterdir())
