"""Starting, stopping, and taking turns at the model."""

import asyncio
import json
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from urllib.parse import urlsplit

import numpy as np
import pytest
import sklearn
from sklearn.linear_model import LinearRegression

import evocf
from evocf.cli.main import main
from evocf.proofs.program import solver
from tests.app.support import DATA, EXPLAINER, INCOME, ROW, TARGET, Client, Gate, score
from tests.browsers import PATIENCE

# Too many rows to enumerate, so that a search takes many batches.
# Too fine to enumerate. One offset for all rows would only shift the grid.
FINE = DATA.assign(**{name: DATA[name] + DATA.index / 1000 for name in ("income", "debt")})
STUCK = """
import time
def score(rows):
    if len(rows) > 1:
        print("searching", flush=True)
        for _ in range(6000):  # Python misses a signal that comes just as a sleep begins
            time.sleep(0.1)
    return rows["income"]
"""


@pytest.mark.parametrize("end", [signal.SIGINT, signal.SIGTERM])
def test_the_command_prints_its_address_first_and_ends_cleanly_within_a_search(tmp_path, end):
    DATA.to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "stuck.py").write_text(STUCK)
    flags = "serve --model stuck:score --data data.csv --between 99 inf --port 0 --no-browser"
    command = [sys.executable, "-W", "error", "-m", "evocf", *flags.split()]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as process:
        try:
            client = Client(process.stdout.readline().strip())
            with closing(client.connect()) as connection:
                client.start(connection, "search", client.fields())
                assert process.stdout.readline() == "searching\n"
                process.send_signal(end)
                out, err = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
    assert (process.returncode, out, err) == (0, "", "evocf is running. Press Ctrl-C to stop it.\n")


def test_in_a_notebook_it_returns_at_once_and_runs_until_it_is_stopped(capsys, monkeypatch):
    opened = threading.Event()
    monkeypatch.setattr("webbrowser.open", lambda _: opened.set())

    async def cell():
        return EXPLAINER.serve(TARGET, row=ROW)

    server = asyncio.run(cell())
    client = Client(server.address)
    assert capsys.readouterr().out == f"{server.address}\n"
    assert opened.wait(PATIENCE)
    assert server.address in server._repr_html_()
    assert client.ask("search", client.fields())["result"]["status"] == "found"
    server.stop()
    with pytest.raises(ConnectionRefusedError):
        client.ask("layout")


def test_a_search_that_arrives_while_it_stops_does_not_keep_it_running(serve, monkeypatch):
    gate, may_see_the_stop = Gate(), threading.Event()

    async def late_tick(self, _):
        """uvicorn takes requests until its next look at the flag, which here is held off."""
        return self.should_exit and may_see_the_stop.is_set()

    monkeypatch.setattr("uvicorn.Server.on_tick", late_tick)
    client = serve(evocf.Explainer(gate, FINE))
    fields, stopping = client.fields(), threading.Thread(target=client.server.stop)
    gate.is_open.clear()
    stopping.start()
    time.sleep(0.2)
    with closing(client.connect()) as connection:
        with suppress(ConnectionError):  # it may be hung up on at once
            client.start(connection, "search", fields)
        may_see_the_stop.set()
        stopping.join()
        assert repr(client.server) == "<evocf, stopped>"
    gate.is_open.set()


@pytest.mark.parametrize("command", ["demo --serve", "serve --model none.joblib --label 1"])
def test_the_missing_extra_is_named_before_any_work(monkeypatch, capsys, tmp_path, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert main(command.split()) == 2
    assert "pip install 'evocf[app]'" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"row": 60}, "row must be .* 59"),
        ({"row": {"income": 3}}, "row lacks the column 'debt'"),
        ({"rows": DATA[["income"]]}, "rows lacks the column 'debt'"),
        ({"constraints": evocf.Constraints(immutable=["incom"])}, "Did you mean 'income'"),
        ({"port": 70_000}, "port must be"),
    ],
)
def test_a_bad_first_question_raises_at_the_call(serve, question, message):
    with pytest.raises(ValueError, match=message):
        serve(**question)


def test_a_port_in_use_is_named(serve):
    port = urlsplit(serve().address).port
    with pytest.raises(ValueError, match=f"Port {port} cannot be used"):
        serve(port=port)


def test_the_data_is_not_pickled_for_workers():
    explainer = evocf.Explainer(
        score,
        DATA.assign(note=[f"secret {n}" for n in range(60)]),
        features={"note": evocf.Fixed()},
    )
    assert b"secret 59" not in pickle.dumps(explainer)


def test_the_model_is_never_called_from_two_threads_at_once(serve):
    inside, overlaps = threading.Lock(), []

    def model(rows):
        if inside.acquire(blocking=False):
            time.sleep(0.002)  # lets any other thread run
            inside.release()
        else:
            overlaps.append(len(rows))
        return score(rows)

    explainer, method = evocf.Explainer(model, FINE), evocf.Evolution(max_evaluations=500)
    clients = [serve(explainer, method=method) for _ in range(2)]
    asked = [(client, name) for client in clients for name in ("search", "decision", "find")]
    with ThreadPoolExecutor(len(asked)) as pool:
        answers = list(pool.map(lambda job: job[0].ask(job[1], job[0].fields()), asked))
    assert not any("error" in answer for answer in answers)
    assert overlaps == []


def test_hanging_up_ends_a_search(serve, monkeypatch):
    monkeypatch.setattr("evocf.app.runner._SECONDS_OF_A_TURN", 0)
    gate = Gate()
    client = serve(evocf.Explainer(gate, FINE))
    gate.is_open.clear()
    with closing(client.connect()) as connection:
        client.start(connection, "search", client.fields()).close()
        assert gate.is_waiting.wait(PATIENCE)
    client.ask("layout")  # by now the server has seen the hang-up
    client.ask("layout")
    held_at = gate.batches
    gate.is_open.set()
    for _ in range(5):  # each would take turns with a search that went on
        client.ask("row", {"source": "0"})
    assert gate.batches == held_at


@pytest.mark.parametrize(("name", "answer"), [("search", "result"), ("advice", "advice")])
def test_progress_comes_before_the_answer(serve, monkeypatch, name, answer):
    monkeypatch.setattr("evocf.app.runner._SECONDS_OF_A_TURN", 0)
    client = serve(evocf.Explainer(score, FINE), method=evocf.Evolution(max_evaluations=500))
    *progress, last = client.messages(name, client.fields())
    rows = [message["progress"]["rows"] for message in progress]
    assert len(rows) > 2
    assert rows == sorted(set(rows))
    assert list(last) == [answer]


def test_the_page_is_answered_while_the_solver_runs(serve, monkeypatch):
    entered, released, run = threading.Event(), threading.Event(), solver._run

    def held(*arguments):
        entered.set()
        assert released.wait(PATIENCE)
        run(*arguments)

    monkeypatch.setattr(solver, "_run", held)
    data = FINE.drop(columns="home")
    model = LinearRegression().fit(data, score(FINE.assign(home="rent")))
    client = serve(evocf.Explainer(model, data), method=evocf.Exact(time_limit=600))
    with closing(client.connect()) as connection:
        lines = client.start(connection, "search", client.fields())
        assert entered.wait(PATIENCE)
        decision = client.ask("decision", client.fields({f"value.{INCOME}": "11"}))["decision"]
        released.set()
        (result,) = [each["result"] for each in map(json.loads, lines) if "result" in each]
    assert decision["reached"]
    assert result["proven"]
    assert result["proof"][0].startswith("Proven nearest")


def test_the_models_thread_has_the_callers_scikit_learn_settings(serve):
    def model(rows):
        return np.full(len(rows), 9.0 * (sklearn.get_config()["transform_output"] == "pandas"))

    with sklearn.config_context(transform_output="pandas"):
        client = serve(evocf.Explainer(model, DATA))
    assert client.ask("decision", client.fields())["decision"]["reached"]


@pytest.mark.parametrize(
    ("error", "said"),
    [(KeyError("age"), "The model failed. KeyError: 'age'"), (SystemExit(3), "tried to exit")],
)
def test_a_models_error_is_said_and_the_server_goes_on(serve, error, said):
    def model(rows):
        if (rows["income"] > 50).any():
            raise error
        return score(rows)

    client = serve(evocf.Explainer(model, DATA))
    assert said in client.ask("search", client.fields({f"value.{INCOME}": "51"}))["error"]
    assert client.ask("search", client.fields())["result"]["status"] == "found"
