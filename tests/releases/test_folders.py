"""The releases' folders load and report, and take no more rows. The tests work on copies."""

import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

import evocf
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
    yield
    for module in ("visits", "scoring"):
        sys.modules.pop(module, None)


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("[!.]*") if path.is_file()}


def assert_holds_released_table(path, released):
    then = pd.read_csv(released)
    pd.testing.assert_frame_equal(pd.read_csv(path)[then.columns], then)


def test_the_first_releases_folder_loads_and_reports():
    with pytest.warns(UserWarning, match="2 of an unknown number of rows"):
        assert evocf.load("audit").summary()["status"].tolist() == ["found", "already_met"]
    assert main(["report", "audit", "--out", "rows.csv"]) == 0
    assert pd.read_csv("rows.csv")["status"].tolist() == ["found", "already_met"]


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


@pytest.mark.parametrize(
    ("command", "folder"),
    [
        (
            "explain --model visits:predict --data visits.csv --rows visits.csv --label true",
            "audit",
        ),
        (f"explain {COMMAND}", "audit-folder"),
        (f"advise {COMMAND}", "advice-folder"),
    ],
)
def test_an_earlier_releases_folder_is_not_resumed(command, folder, capsys):
    Path(folder, "rows", "000001.json").unlink()
    files = files_in(folder)
    assert main([*command.split(), "--out", folder]) == 2
    refusal = capsys.readouterr().err
    assert "was written by evocf 0.1.0" in refusal
    assert "give another --out" in refusal
    assert files_in(folder) == files
    assert main([*command.split(), "--out", "anew"]) == 0
