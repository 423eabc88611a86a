import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

from evocf import load
from evocf.cli import manifest

QUESTION = "--data loans.csv --drop Status --label good --max-evaluations 60 --rows new.csv"
AUDIT = f"explain --model scoring:decide {QUESTION} --out audit"
FIXTURES = Path(__file__).parent / "fixtures"
PAUSING = """
import pathlib, time
from scoring import decide

def predict(rows):
    while pathlib.Path("pause").exists() and pathlib.Path("audit/rows/000011.json").exists():
        pathlib.Path("paused").touch()
        time.sleep(0.02)
    return decide(rows)
"""


@pytest.fixture(autouse=True)
def applicants(folder):
    Path("new.csv").write_text(
        "Branch,income,debt,home\n=N,30000,0.5,rent\n=N,60000,0.1,own\n02,21000,0.8,None\n"
    )


def table(path):
    return pd.read_csv(path, encoding="utf-8-sig", dtype=str, keep_default_na=False)


def written(folder="audit"):
    return {path.name: path.stat().st_mtime_ns for path in Path(folder, "rows").glob("*.json")}


def test_the_folder_holds_each_result_and_the_summaries(evocf):
    run = evocf(f"{AUDIT} --group branch --within income 80%")
    assert (run.code, run.out) == (1, "3 rows: 1 found, 1 already met, 1 not found.\n")
    assert "3/3" in run.err
    summary = table("audit/summary.csv")
    assert list(summary) == ["row", "status", "nearest", "fewest_changes", "features", "error"]
    assert summary["status"].tolist() == ["found", "already_met", "not_found"]
    assert "income" in summary["features"][0].split(", ")
    groups = table("audit/groups.csv")[["Branch", "rows", "way_out"]]
    assert groups.to_numpy().tolist() == [["02", "1", "0.0"], ["'=N", "2", "1.0"]]
    assert Path("audit/groups.png").read_bytes().startswith(b"\x89PNG")

    evocf(f"explain --model scoring:decide {QUESTION} --within income 80% --row 0 --out one.json")
    assert Path("one.json").read_text() == Path("audit/rows/000000.json").read_text()


def test_workers_give_the_same_summary(evocf):
    evocf(AUDIT)
    command = f"-m evocf explain --model scoring:decide {QUESTION} --out shared --jobs 2"
    subprocess.run([sys.executable, *shlex.split(command)], check=True)
    assert table("shared/summary.csv").equals(table("audit/summary.csv"))


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_an_interrupted_run_resumes(evocf, loans, stop, code):
    loans[:14].to_csv("new.csv", index=False)
    Path("pausing.py").write_text(PAUSING)
    Path("pause").touch()
    command = f"explain --model pausing:predict {QUESTION} --out audit"
    with subprocess.Popen(
        [sys.executable, "-m", "evocf", *shlex.split(command)],
        # A test run in the background passes on its deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        deadline = time.monotonic() + 120
        while not Path("paused").exists() and process.poll() is None:
            if time.monotonic() > deadline:
                process.kill()
            time.sleep(0.02)
        process.send_signal(stop)
    assert process.returncode == code
    before = written()
    assert len(before) == 12
    assert not Path("audit/summary.csv").exists()

    Path("pause").unlink()
    evocf(command)
    assert before.items() < written().items()
    evocf(f"explain --model scoring:decide {QUESTION} --out whole")
    assert table("audit/summary.csv").equals(table("whole/summary.csv"))


def test_failed_and_damaged_rows_are_tried_again(evocf):
    Path("flaky.py").write_text(
        "import os, scoring\n"
        "def predict(rows):\n"
        "    if os.path.exists('down') and (rows.income == 30000).any():\n"
        "        raise OSError('down\\x1b')\n"
        "    return scoring.decide(rows)\n"
    )
    command = f"explain --model flaky:predict {QUESTION} --out audit --steps income 7000"
    Path("down").touch()
    run = evocf(command)
    assert run.code == 2
    assert "The first to fail was row 0: OSError: down\\x1b" in run.out
    Path("down").unlink()
    Path("audit/rows/000001.json").write_text('{"format"')
    assert evocf(command).code == 0
    assert load("audit/rows/000001.json").status == "already_met"


def test_another_question_is_refused(evocf, refused):
    evocf(AUDIT)
    before = written()
    for flags, part in [
        ("--label bad", "target"),
        ("--immutable debt", "constraints"),
        ("--seed 1", "settings"),
        ("--type home category", "settings"),
    ]:
        assert f"its {part} changed" in refused(f"{AUDIT} {flags}")
    for name, part in [("scoring.py", "model"), ("loans.csv", "data"), ("new.csv", "rows")]:
        content = Path(name).read_text()
        Path(name).write_text(content.replace("0.5,", "0.6,").replace("45,", "46,"))
        assert f"its {part} changed" in refused(AUDIT)
        Path(name).write_text(content)
    Path("new.csv").rename("moved.csv")
    assert evocf(f"{AUDIT} --rows moved.csv --group Branch").code == 0
    assert written() == before


def test_a_version_1_folder_resumes(evocf, refused, monkeypatch):
    shutil.copytree(FIXTURES / "audit-v1", ".", dirs_exist_ok=True)
    command = "explain --model visits:predict --data visits.csv --rows visits.csv --label true"
    monkeypatch.setattr(manifest, "version", lambda _: "0.0.1")
    assert "its evocf version changed" in refused(f"{command} --out audit")
    monkeypatch.setattr(manifest, "version", lambda _: "0.1.0")
    assert evocf(f"{command} --out audit").out == "2 rows: 1 found, 1 already met.\n"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "needs one folder as --out"),
        ("--out why.html", "For a single row, add --row N"),
        ("--out .", "holds other files"),
        ("--out scoring.py", "not a folder"),
        ("--out audit --group city", "--group names 'city'"),
        ("--out audit --increase-only home", "has no order"),
        ("--out audit --jobs 0", "--jobs must be"),
    ],
)
def test_a_refused_audit_leaves_nothing(refused, flags, cause):
    assert cause in refused(f"explain --model scoring:decide {QUESTION} {flags}")
    assert not Path("audit").exists()
