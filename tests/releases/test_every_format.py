"""What the releases wrote, as JSON, pickles and folders, opens whole."""

import json
import pickle
import subprocess
import sys

import pandas as pd
import pytest

import evocf
from tests.releases import FIRST, SECOND, THIRD

RELEASES = [SECOND / "loans", THIRD / "loans"]
ANSWERS = [
    path for loans in RELEASES for path in sorted(loans.glob("*.json")) if path.stem != "schema"
]


@pytest.fixture(params=RELEASES, ids=lambda path: path.parent.name)
def loans(request):
    return request.param


def unpickled(path):
    return pickle.loads(path.read_bytes())


def assert_holds(now, then, key="the file"):
    """`now` equals `then`, but may have a later version, more keys, and further columns."""
    if isinstance(then, dict):
        for name in then.keys() - {"version"}:
            assert_holds(now[name], then[name], name)
    elif isinstance(then, list):
        now = now[: len(then)] if key == "columns" else now
        assert len(now) == len(then), key
        for new, old in zip(now, then, strict=True):
            assert_holds(new, old, key)
    else:
        assert now == then, key


@pytest.mark.parametrize("suffix", [".json", ".pickle"])
@pytest.mark.parametrize("saved", ANSWERS, ids=lambda path: f"{path.parts[-3]}-{path.stem}")
def test_an_answer_loses_nothing_when_it_is_opened_and_saved(saved, suffix, tmp_path):
    path = saved.with_suffix(suffix)
    answer = evocf.load(path) if suffix == ".json" else unpickled(path)
    answer.save(tmp_path / "again.json")
    files = tmp_path / "again.json", saved
    assert_holds(*(json.loads(file.read_bytes()) for file in files))
    assert str(answer) == str(evocf.load(tmp_path / "again.json"))


def test_a_schema_opens(loans):
    schema = evocf.Schema.load(loans / "schema.json")
    assert schema.features == unpickled(loans / "schema.pickle").features
    assert schema.features["income"].label == "the income"


def test_pickled_advice_for_many_rows_opens(loans):
    caseload = unpickled(loans / "advice-many.pickle")
    assert caseload.summary()["status"].tolist() == ["found", "found"]
    assert caseload[1].steps.equals(evocf.load(loans / "advice.json").steps)


def test_a_pickled_plan_opens(loans):
    plan, saved = unpickled(loans / "plan.pickle"), evocf.load(loans / "plans.json").best()
    pd.testing.assert_frame_equal(plan.assignment, saved.assignment)
    assert str(plan) == str(saved)


def test_a_pickled_audit_of_the_first_release_opens():
    summary = unpickled(FIRST / "audit.pickle").summary()
    assert summary["status"].tolist() == [*["found"] * 4, "already_met"]
    assert summary["features"][2] == ("income", "home")


def test_a_pickle_opens_before_evocf_is_imported(loans):
    code = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb')).status)"
    command = [sys.executable, "-c", code, loans / "advice.pickle"]
    assert subprocess.check_output(command, text=True).strip() == "found"
