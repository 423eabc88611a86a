import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evocf.cli.main import main

SCORING = """
import numpy as np

def score(rows):
    return rows["income"] / 1000 - rows["debt"] * 10 + 5 * (rows["home"] == "own")

def decide(rows):
    return np.where(score(rows) > 45, "good", "bad")
"""


@dataclass
class Run:
    code: int
    out: str
    err: str


@pytest.fixture
def loans():
    """Row 0 scores 25, and row 1 scores 64."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "income": rng.integers(20, 70, 60) * 1000,
            "debt": rng.integers(1, 90, 60) / 100,
            "home": rng.choice(["rent", "own", "None"], 60),
        }
    )
    table.loc[0], table.loc[1] = [30_000, 0.5, "rent"], [60_000, 0.1, "own"]
    score = table["income"] / 1000 - table["debt"] * 10 + 5 * (table["home"] == "own")
    return table.assign(Status=np.where(score > 45, "good", "bad"))


@pytest.fixture
def folder(tmp_path, monkeypatch, loans):
    """The current folder, with loans.csv and scoring.py."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    loans.to_csv("loans.csv", index=False)
    Path("scoring.py").write_text(SCORING)
    yield tmp_path
    for module in tmp_path.glob("*.py"):
        sys.modules.pop(module.stem, None)


@pytest.fixture
def evocf(folder, capsys):
    def run(command):
        return Run(main(shlex.split(command)), *capsys.readouterr())

    return run


@pytest.fixture
def refused(evocf):
    """Runs a command that must exit with 2, and gives its one-line cause."""

    def run(command):
        ended = evocf(command)
        *progress, cause = ended.err.splitlines()
        assert (ended.code, ended.out) == (2, "")
        assert all(line.startswith("Searching") for line in progress)
        assert cause.startswith("evocf: error: ")
        return cause

    return run
