"""The folders that the releases wrote load, report and resume. The tests work on copies."""

import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

import evocf
from evocf.cli import manifest
from evocf.cli.main import main
from tests.releases import FIRST, SECOND, THIRD
from tests.releases.write import COMMAND


@pytest.fixture(params=[SECOND, THIRD], ids=lambda path: path.name)
def loans(request):
    return request.param / "loans"


@pytest.fixture(autouse=True)
def copies(loans, tmp_path, monkeypatch):
    for source in (FIRST / "audit-v1", loans):
        shutil.copytree(source, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(manifest, "version", lambda _: "0.1.0")
    yield
    for module in ("visits", "scoring"):
        sys.modules.pop(module, None)


def row_files(folder):
    return {path.name: path.stat().st_mtime_ns for path in Path(folder, "rows").iterdir()}


def assert_holds_released_table(path, released):
    then = pd.read_csv(released)
    pd.testing.assert_frame_equal(pd.read_csv(path)[then.columns], then)


def test_the_first_releases_folder_loads_and_is_whole_once_resumed():
    with pytest.warns(UserWarning, match="2 of an unknown number of rows"):
        before = evocf.load("audit").summary()
    assert before["status"].tolist() == ["found", "already_met"]
    files = row_files("audit")
    command = "explain --model visits:predict --data visits.csv --rows visits.csv --label true"
    assert main([*command.split(), "--out", "audit"]) == 0
    assert row_files("audit") == files
    assert evocf.load("audit").summary().equals(before)


def test_an_audits_folder_loads_and_reports_without_being_changed(loans):
    audit, names = evocf.load("audit-folder"), sorted(Path("audit-folder").iterdir())
    assert repr(audit) == "<Audit of 8 rows, 5 found, 3 already_met>"
    assert audit.summary("region")["found"].to_dict() == {"north": 2, "south": 3}
    assert main(["report", "audit-folder", "--out", "rows.csv", "page.html"]) == 0
    assert_holds_released_table("rows.csv", loans / "audit-folder" / "summary.csv")
    assert "was found for 5 of them (100%)" in Path("page.html").read_text("utf-8")
    assert sorted(Path("audit-folder").iterdir()) == names


def test_a_folder_of_advice_loads_as_advice():
    advice = evocf.load("advice-folder")
    assert repr(advice) == "<Advice for 8 rows, 5 found, 3 already_met>"
    assert advice[1].steps.equals(evocf.load("advice-folder/rows/000001.json").steps)
    assert advice.summary("region")["rows"].tolist() == [4, 4]


@pytest.mark.parametrize(("verb", "name"), [("explain", "audit"), ("advise", "advice")])
def test_a_folder_resumes_and_keeps_its_rows(verb, name, loans):
    folder = f"{name}-folder"
    Path(folder, "rows", "000007.json").unlink()
    files = row_files(folder)
    assert main([verb, *COMMAND.split(), "--out", folder]) == 0
    assert files.items() < row_files(folder).items()
    assert_holds_released_table(f"{folder}/groups.csv", loans / folder / "groups.csv")
    assert len(evocf.load(folder)) == 8
