"""The experiments run, at their smallest. The peers' benchmark needs an environment of its own."""

import subprocess
import sys
from pathlib import Path

import pytest

EXPERIMENTS = Path(__file__).parent.parent / "experiments"


def run(command, folder):
    script, *arguments = command.split()
    done = subprocess.run(
        [sys.executable, EXPERIMENTS / script, *arguments],
        cwd=folder,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_real_loan_is_explained_and_plotted(tmp_path):
    assert "the model would say 'approved'" in run("credit.py", tmp_path)
    assert (tmp_path / "credit.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("batches.py --rows 2", "2 of 2 results are identical."),
        ("growth.py --rows 1 --largest 10000", "| 10,000 × 20 | 1.00 |"),
        ("optimum.py --rows 1", "| credit | 1 |"),
        ("penalty.py --rows 1 --cases credit-boosting", "| interval | feasibility first | 1.00 |"),
        ("advice.py --rows 1 --retrainings 1 --cases credit-linear", "margin default | 1.00 |"),
        ("wachter.py --rows 1 --seeds 2 --cases credit-linear", "| Wachter, 5 restarts | 1.00 |"),
    ],
    ids=lambda value: value.split()[0],
)
def test_an_experiment_prints_its_table(command, line, tmp_path):
    assert line in run(command, tmp_path)
