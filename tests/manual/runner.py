"""Runs the examples of a page of the manual.

A page's blocks run in order in an empty folder. Its `pycon` blocks are doctests that share the
names of its `python` blocks. The `evocf` commands of its `sh` blocks run on the files of
`write_loans`, and each `toml` block is a question about them.
"""

import contextlib
import doctest
import re
import shlex
import sys
import tomllib
from pathlib import Path
from unittest import mock

import joblib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from evocf.app import server
from evocf.cli.main import main
from tests.app.support import Client

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@contextlib.contextmanager
def working_in(folder):
    with (
        contextlib.chdir(folder),
        mock.patch.object(sys, "path", list(sys.path)),  # which a command adds its folder to
        # Otherwise, the terminal's width decides how a table is printed.
        pd.option_context("display.width", 100, "display.max_columns", 20),
    ):
        try:
            yield
        finally:
            plt.close("all")


def check(examples):
    report = []
    runner = doctest.DocTestRunner(
        verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    )
    if runner.run(examples, out=report.append, clear_globs=False).failed:
        pytest.fail("".join(report), pytrace=False)


class Lender:
    """A quick model with the columns of the manual's loans."""

    classes_ = ("bad", "good")
    feature_names_in_ = ("Home", "Time", "Age", "Expenses", "Income", "Amount", "Price")

    def predict_proba(self, rows):
        spare = rows["Income"] - rows["Expenses"] - rows["Amount"] / rows["Time"]
        chance = 1 / (1 + np.exp(2 - spare / 40 - (rows["Home"] == "owner")))
        return np.column_stack([1 - chance, chance])

    def predict(self, rows):
        return np.where(self.predict_proba(rows)[:, 1] > 0.5, "good", "bad")


def write_loans():
    """The files that the manual's commands name. Row 12 is refused."""
    rng, count = np.random.default_rng(0), 30
    loans = pd.DataFrame(
        {
            "Home": rng.choice(["parents", "rent", "owner"], count),
            "Time": rng.choice([24, 36, 48, 60], count),
            "Age": rng.integers(20, 60, count),
            "Expenses": rng.integers(35, 90, count),
            "Income": rng.integers(100, 300, count),
            "Amount": rng.integers(6, 20, count) * 100,
            "Price": rng.integers(20, 30, count) * 100,
        }
    )
    loans.loc[12, ["Home", "Income"]] = "rent", 100
    loans["Status"] = Lender().predict(loans)
    loans.to_csv("loans.csv", index=False)
    applicants = loans[10:14].assign(region=["north", "south"] * 2, sex=["f", "f", "m", "m"])
    applicants.to_csv("applicants.csv", index=False)
    joblib.dump(Lender(), "model.joblib")


def serve_once(setup, port, browser, block, serve=server.serve):
    """In place of waiting for Ctrl-C, asks what the page first asks."""
    running = serve(setup, 0, browser=False, block=False)
    try:
        client = Client(running.address)
        assert "decision" in client.ask("decision", client.fields())
    finally:
        running.stop()


def run_command(words):
    if not Path("model.joblib").exists():
        write_loans()
    # Workers would take longer to start than the rows take.
    with pytest.MonkeyPatch.context() as patch, joblib.parallel_config(backend="sequential"):
        patch.setattr(server, "serve", serve_once)
        if code := main(words):
            pytest.fail(f"evocf {shlex.join(words)} ended with {code}.", pytrace=False)


def run_shell(code):
    """How many commands ran. Those of other programs, such as pip, are left out."""
    lines = [shlex.split(line, comments=True) for line in code.replace("\\\n", " ").splitlines()]
    commands = [words[1:] for words in lines if words[:1] == ["evocf"]]
    for words in commands:
        run_command(words)
    return len(commands)


def run_toml(code):
    """Flags add what the file leaves unsaid."""
    Path("example.toml").write_text(code, encoding="utf-8")
    usual = {"data": "loans.csv", "row": "12", "label": "good"}
    flags = [f"--{key}={value}" for key, value in usual.items() if key not in tomllib.loads(code)]
    run_command(["explain", "--model", "model.joblib", "--config", "example.toml", *flags])


def run_page(page):
    text, names, ran = page.read_text(encoding="utf-8"), {"__name__": "__main__"}, 0
    for block in BLOCK.finditer(text):
        kind, code = block.groups()
        line = text.count("\n", 0, block.start(2))
        if kind == "python":
            exec(compile("\n" * line + code, str(page), "exec"), names)
            ran += 1
        elif kind == "pycon":
            examples = doctest.DocTestParser().get_doctest(code, {}, page.name, str(page), line)
            examples.globs = names  # the parser would copy them
            check(examples)
            ran += len(examples.examples)
        elif kind == "sh":
            ran += run_shell(code)
        elif kind == "toml":
            run_toml(code)
            ran += 1
    if not ran:
        pytest.fail(f"{page.name} has examples, but none of them ran.", pytrace=False)
