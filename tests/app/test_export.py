"""`evocf explain`, run as the TOML file says, must give the result that the page showed."""

import importlib
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

import evocf
from evocf.app import server
from evocf.cli.main import main
from tests.app.support import DATA, TARGET, Client, score

MODEL = "tests.app.test_export:model"
LIMITS = {"locked.2": "on", "within.0": "400%", "low.1": "1", "cost.1.3": "3", "max_changed": "2"}


def model(rows):
    return score(rows.fillna({"debt": 4}))


@pytest.fixture
def data(tmp_path, monkeypatch):
    """With gaps, and too fine to enumerate."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    table = DATA.assign(income=DATA["income"] + 1 / 3, debt=DATA["debt"].mask(DATA.index == 9))
    table.loc[5] = [1 / 3, 6, 1, "rent"]
    table.to_csv("data.csv", index=False)
    return table


@pytest.fixture
def command(monkeypatch, data):
    """Runs a command that serves, without its wait for Ctrl-C."""
    servers, serve = [], server.serve

    def start(setup, port, **_):
        servers.append(serve(setup, port, browser=False, block=False))

    def run(words):
        monkeypatch.setattr(server, "serve", start)
        assert main(words.split()) == 0
        return Client(servers[-1].address)

    yield run
    for each in servers:
        each.stop()


def assert_reproduced(client, edits, monkeypatch):
    fields = client.fields(edits)
    assert client.ask("search", fields)["result"]["status"] == "found"
    text, data = client.download("question", fields), Path("data.csv").resolve()
    Path("downloads").mkdir()
    monkeypatch.chdir("downloads")
    Path("question.toml").write_text(text, encoding="utf-8")
    stand_ins = {"MODEL": MODEL, "FILE": str(data)}
    words = [stand_ins.get(word, word) for word in shlex.split(text.splitlines()[1][1:])]
    assert main([*words[words.index("evocf") + 1 :], "--out", "again.csv"]) == 0
    shown = [line.partition(",")[2] for line in client.download("table", fields).splitlines()]
    assert Path("again.csv").read_text(encoding="utf-8-sig").splitlines() == shown
    assert "cannot carry" not in text


@pytest.mark.parametrize(
    "edits",
    [
        {},
        LIMITS,
        LIMITS | {"value.0": "1.25", "value.3": "other"},
        {"value.1": "", "fill_missing": "no", "allowed.3": "0 2"},
        {"target.0.kind": "value", "target.0.value": "5", "target.0.tolerance": "0.5"},
    ],
    ids=["as started", "limits", "edited row", "missing value", "other target"],
)
def test_from_the_command_line(command, monkeypatch, edits):
    Path("start.toml").write_text(
        'plausibility_sample = false\nfeatures.debt = { label = "the \\"debt\\"" }\n'
        "evolution.generations = 3"
    )
    client = command(
        f"serve --model {MODEL} --data data.csv --config start.toml --row 5 --between 2 inf "
        "--decrease-only debt --seed 3 --distance gower --max-evaluations 600 --outcome approval"
    )
    assert_reproduced(client, edits, monkeypatch)


def test_the_command_runs_in_the_folder_that_the_file_was_saved_to(command, monkeypatch, data):
    Path("own_code.py").write_text(
        "def rate(rows): return rows['income'] + rows['years']\n"
        "def in_debt(rows, row): return rows['debt'] >= row['debt']"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    joblib.dump(importlib.import_module("own_code").rate, "model.joblib")
    client = command(
        "serve --model model.joblib --model own_code:rate --data data.csv --row 5 --between 4 inf "
        "--max-evaluations 200 --rule own_code:in_debt"
    )
    sys.modules.pop("own_code")
    Path("downloads").mkdir()
    Path("downloads/question.toml").write_text(text := client.download("question", client.fields()))
    assert ("--rule own_code:in_debt" in text, "cannot carry" in text) == (True, False)
    line = text.splitlines()[1][1:].replace(" evocf ", f" {shlex.quote(sys.executable)} -m evocf ")
    # The package itself is this checkout's, wherever else it may be installed.
    line = line.replace("PYTHONPATH=", f"PYTHONPATH={Path(evocf.__file__).parents[1]}{os.pathsep}")
    ended = subprocess.run(shlex.split(line), cwd="downloads", capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr


def test_a_search_that_the_time_limit_ended_is_not_promised_again(serve):
    def slow(rows):
        time.sleep(0.02)
        return score(rows)

    explainer = evocf.Explainer(slow, DATA.assign(income=DATA["income"] + DATA.index / 1000))
    client = serve(explainer, method=evocf.Evolution(time_limit=0.01))
    text = client.download("question", client.fields())
    assert text.startswith("# To ask this question again:")
    assert "The time limit ended this search" in text


def test_a_new_server_goes_on_from_the_file(command):
    client = command(f"serve --model {MODEL} --data data.csv --row 5 --between 2 inf --seed 3")
    fields = client.fields(LIMITS | {"value.0": "1.25", "target.0.low": "3"})
    Path("question.toml").write_text(client.download("question", fields), encoding="utf-8")
    again = command(f"serve --model {MODEL} --config question.toml")
    assert again.fields() == fields | {"source": "given"}


def test_from_the_demo(command, monkeypatch):
    edits = {"locked.1": "on", "value.2": "12,000", "target.0.at_least": "0.7"}
    assert_reproduced(command("demo --serve"), edits, monkeypatch)


def test_from_python_with_declarations_and_causes(serve, data, monkeypatch):
    features = {
        "income": evocf.Numeric(0, 30, decimals=2, unit="€"),
        "home": evocf.Categorical(["other", "rent", "own"], ordered=True, names={"own": "owner"}),
    }
    explainer = evocf.Explainer(
        model, data, features=features, causes=evocf.Causes({"debt": ["income"]}), distance="gower"
    )
    method = evocf.Evolution(max_evaluations=600, generations=4)
    client = serve(explainer, row=5, method=method, seed=2)
    assert_reproduced(client, {"direction.3": "down", "indirect.1": "on"}, monkeypatch)


def test_what_only_python_can_state_is_named(serve):
    def modest(rows, _):
        return rows["income"] < 9

    data = DATA.assign(double=2 * DATA["income"])
    explainer = evocf.Explainer(
        score, data, features={"double": evocf.Derived(lambda r: 2 * r.income)}
    )
    client = serve(
        explainer,
        TARGET,
        constraints=evocf.Constraints(rules=[modest]),
        objectives={"wait": lambda rows, _: np.abs(rows["years"])},
    )
    header = " ".join(client.download("question", client.fields()).replace("#", "").split())
    for words in ("modest", "features 'double'", "objectives 'wait'", "The result will differ"):
        assert words in header


def test_a_row_in_the_file_needs_no_data_and_its_names_are_checked(data, capsys):
    start = (
        'between = [2, inf]\nfeatures.x = { kind = "numeric", low = 0, high = 9, decimals = 0 }\n'
    )
    Path("plain.py").write_text("def x(rows): return rows['x']")
    for row, code in (("x", 0), ("y", 2)):
        Path("q.toml").write_text(f"{start}row.{row} = 1")
        assert (
            main(["explain", "--model", "plain:x", "--config", "q.toml", "--out", "a.csv"]) == code
        )
    sys.modules.pop("plain")
    assert pd.read_csv("a.csv")["x"].tolist() == [2]
    assert "[row] names 'y'" in capsys.readouterr().err
