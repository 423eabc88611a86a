import errno
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest

from evocf import load

QUESTION = "--data loans.csv --drop Status --label good --max-evaluations 60 --rows new.csv"
AUDIT = f"explain --model scoring:decide {QUESTION} --out audit"
PAUSING = """
import pathlib, time
from scoring import decide

def predict(rows):
    while pathlib.Path("pause").exists() and pathlib.Path("{after}").exists():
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


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def paused(command, after="audit/rows/000011.json"):
    """The running command, once the file `after` exists and its model is called again."""
    Path("pausing.py").write_text(PAUSING.format(after=after))
    Path("pause").touch()
    with subprocess.Popen(
        [sys.executable, "-m", "evocf", *shlex.split(command)],
        # A test run in the background passes on its deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            wait_for(lambda: Path("paused").exists() or process.poll() is not None)
            yield process
            process.wait(120)
        finally:
            process.kill()


def test_the_folder_holds_each_result_and_the_summaries(evocf):
    run = evocf(f"{AUDIT} --group branch --within income 80%")
    assert (run.code, run.out) == (1, "3 rows: 1 found, 1 already met, 1 not found.\n")
    assert "3/3" in run.err
    summary = table("audit/summary.csv")
    released = ["row", "status", "nearest", "fewest_changes", "features", "error"]
    later = ["proven", "lower_bound", "blockers", "untested", "met_but_breaks_constraint", "notes"]
    assert list(summary) == [*released, *later]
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
    command = f"explain --model pausing:predict {QUESTION} --out audit"
    with paused(command) as process:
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


@pytest.mark.parametrize(
    ("command", "resumes"),
    [
        ("explain --rows new.csv --out audit", True),
        ("advise --rows new.csv --out audit", True),
        ("explain --row 0", False),
        ("plan --rows new.csv", False),
    ],
)
def test_only_an_interrupted_folder_is_said_to_resume(evocf, command, resumes):
    Path("stopped.py").write_text(
        "import scoring\n"
        "def predict(rows):\n"
        "    if len(rows) > 60:  # more than the data has, so the search is under way\n"
        "        raise KeyboardInterrupt\n"
        "    return scoring.decide(rows)\n"
    )
    run = evocf(f"{command} --model stopped:predict --data loans.csv --drop Status --label good")
    assert (run.code, "evocf: interrupted." in run.err) == (130, True)
    assert ("resume" in run.err) == resumes


def test_an_accepted_row_that_breaks_a_constraint_is_counted_apart_and_exits_by_its_status(evocf):
    Path("new.csv").write_text("income,debt,home\n60000,0.1,own\n")
    question = f"--model scoring:decide {QUESTION} --mutable income --bounds income 20000 25000"
    run = evocf(f"explain {question} --out audit")
    assert (run.code, run.out) == (1, "1 row: 1 met but breaking a constraint.\n")
    assert "impossible" not in run.err
    assert evocf("report audit").out == run.out
    assert evocf(f"explain {question} --row 0").code == 1


def test_a_kill_during_a_write_leaves_no_draft_after_the_resume(evocf):
    """The draft holds a person's row."""
    Path("dying.py").write_text(
        "import glob, os, sys\n"
        "from evocf.cli.main import main\n"
        "os.fsync = lambda _: os._exit(9) if glob.glob('audit/rows/*.json') else None\n"
        "main(sys.argv[1:])\n"
    )
    assert subprocess.run([sys.executable, "dying.py", *shlex.split(AUDIT)]).returncode == 9
    assert len(list(Path("audit/rows").iterdir())) == 2
    assert evocf(AUDIT).code == 0
    assert [path.name for path in Path("audit").rglob(".*") if path.name != ".lock"] == []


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
    assert "its target changed" in refused(AUDIT.replace("good", "bad"))
    for flags, part in [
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
    assert evocf(AUDIT.replace("new.csv", "moved.csv --group Branch")).code == 0
    assert written() == before


CUT_OFF = """
import pathlib, numpy as np
from scoring import score

def cut_off():
    return float(pathlib.Path("cut-off").read_text())

def decide(rows):
    return np.where(score(rows) > cut_off(), "good", "bad")

def surplus(rows):
    return score(rows) - cut_off()
"""


@pytest.mark.parametrize(
    ("question", "cut_off"),
    [
        ("advise --model reading:decide --label good", "55"),  # only the options now fall short
        ("advise --model reading:decide --label good", "20"),  # a refused row is now accepted
        ("explain --model reading:decide --label good", "46"),
        ("explain --model reading:surplus --between 0 inf", "44.9"),  # only the scores differ
        ("explain --model reading:surplus --highest", "44.9"),
    ],
)
def test_a_model_that_now_predicts_otherwise_is_refused(evocf, refused, question, cut_off):
    Path("reading.py").write_text(CUT_OFF)
    Path("cut-off").write_text("45")
    command = f"{question} {QUESTION.replace('--label good', '')} --out audit"
    evocf(command)
    files = {path: path.read_bytes() for path in Path("audit").rglob("*") if path.is_file()}
    Path("cut-off").write_text(cut_off)
    assert "another model: it now predicts otherwise for row 0" in refused(
        f"{command} --group home"
    )
    assert files == {path: path.read_bytes() for path in files}
    Path("cut-off").write_text("45")
    assert evocf(command).out.startswith("3 rows")


def test_a_random_model_resumes(evocf):
    Path("noisy.py").write_text(
        "import numpy as np, scoring\n"
        "rng = np.random.default_rng(0)\n"
        "def predict(rows):\n"
        "    return scoring.score(rows) + rng.normal(size=len(rows))\n"
    )
    command = f"explain --model noisy:predict {QUESTION} --out audit"
    runs = [evocf(command.replace("--label good", "--between 45 inf")).out for _ in range(2)]
    assert runs[0] == runs[1] != ""


def test_a_folder_that_lost_its_checksums_is_answered_again(evocf):
    evocf(AUDIT)
    own = Path("audit/rows/000000.json").read_text()
    Path("audit/rows.sha256").unlink()
    shutil.copy("audit/rows/000002.json", "audit/rows/000000.json")
    assert evocf(AUDIT).code == 0
    assert Path("audit/rows/000000.json").read_text() == own


@pytest.mark.parametrize("other", ["--row 1", "--row 0 --label bad", "--row 0 --model lax:decide"])
def test_an_answer_to_another_row_or_question_is_not_kept(evocf, other):
    Path("lax.py").write_text("def decide(rows):\n    return ['good'] * len(rows)\n")
    evocf(AUDIT)
    own, before = Path("audit/rows/000000.json").read_text(), written()
    model = "" if "--model" in other else "--model scoring:decide"
    question = QUESTION.replace("--label good", "") if "--label" in other else QUESTION
    assert evocf(f"explain {model} {question} {other} --out audit/rows/000000.json").code == 0
    evocf(AUDIT)
    assert Path("audit/rows/000000.json").read_text() == own
    assert written()["000001.json"] == before["000001.json"]


def test_a_folder_has_one_owner(refused):
    command = f"explain --model pausing:predict {QUESTION} --out audit"
    with paused(command, after="audit/rows") as process:
        assert "in use by another audit" in refused(AUDIT.replace("good", "bad"))
        Path("pause").unlink()
    assert process.returncode == 0


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_its_command(stop):
    def is_alive(worker):
        with suppress(psutil.NoSuchProcess):
            return worker.status() != psutil.STATUS_ZOMBIE

    Path("new.csv").write_text("income,debt,home\n30000,0.5,rent\n")  # so that one stays idle
    command = f"explain --model pausing:predict {QUESTION} --out audit --jobs 2"
    with paused(command, after="audit/rows") as process:
        workers = psutil.Process(process.pid).children()
        process.send_signal(stop)
    try:
        assert len(workers) >= 2
        wait_for(lambda: not any(map(is_alive, workers)), seconds=20)
    finally:
        for worker in filter(is_alive, workers):
            worker.kill()


def test_a_row_that_ends_its_worker_is_named_and_the_others_are_saved():
    Path("fatal.py").write_text(
        "import os, scoring\n"
        "def predict(rows):\n"
        "    if (rows.income == 1).any():\n"
        "        os._exit(1)\n"
        "    return scoring.decide(rows)\n"
    )
    Path("new.csv").write_text("income,debt,home\n60000,0.1,own\n1,0.1,own\n65000,0.1,own\n")
    command = f"-m evocf explain --model fatal:predict {QUESTION} --out audit --jobs 2"
    run = subprocess.run([sys.executable, *shlex.split(command)], capture_output=True, text=True)
    assert "row 1: RuntimeError: The worker process died" in run.stdout
    assert table("audit/summary.csv")["status"].tolist() == ["already_met", "failed", "already_met"]


def test_a_picture_that_cannot_be_written_is_named_and_the_answer_is_printed(evocf, monkeypatch):
    def full_disk(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    run = evocf(f"explain --model scoring:decide {QUESTION} --row 0 --out why.png")
    assert (run.code, Path("why.png").exists()) == (2, False)
    assert "No space left on device: 'why.png'" in run.err
    assert "1. If " in run.out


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
