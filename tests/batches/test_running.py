import os
from pathlib import Path

import joblib
import pandas as pd
import pytest
import sklearn
from distributed import Client, LocalCluster
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import evocf
from evocf import Explainer, Target
from tests.behaviour.support import QUICK, TRUE, Spy, assert_identical, table

DATA = table(a=(0.0, 10.0), b=(0.0, 10.0), plan=["basic", "plus", "max"])
ROWS = DATA[:14]  # more than one group
HIGH = Target.between(17, 30)
SMALL = pd.DataFrame({"n": range(60)})


def score(rows):
    return rows["a"] + rows["b"] + 3 * (rows["plan"] == "plus")


def assert_all_identical(results, expected):
    for pair in zip(results, expected, strict=True):
        assert_identical(*pair)


@pytest.fixture(scope="module")
def alone():
    explainer = Explainer(score, DATA)
    results = [explainer.explain(ROWS.iloc[[n]], HIGH, method=QUICK, seed=7) for n in range(14)]
    assert sum(result.status == "found" for result in results) > 10
    return results


def many(rows=ROWS, model=score, **options):
    return Explainer(model, DATA).explain_many(rows, HIGH, method=QUICK, seed=7, **options)


def test_each_result_is_that_of_explain(alone):
    assert_all_identical(many(), alone)


def test_a_result_does_not_depend_on_its_place_or_neighbours(alone):
    order = [13, 2, 2, 0]
    assert_all_identical(many(ROWS.iloc[order]), [alone[n] for n in order])


class AllAtOnce(joblib.parallel.ThreadingBackend):
    """Cannot hand results over as they come, like joblib's "multiprocessing"."""

    supports_return_generator = False


@pytest.mark.parametrize("backend", ["loky", "threading", AllAtOnce(nesting_level=0)])
def test_a_result_does_not_depend_on_the_workers(alone, backend):
    with joblib.parallel_config(backend=backend):
        assert_all_identical(many(ROWS[:5], n_jobs=2), alone[:5])


def test_wachters_results_are_those_of_explain():
    explainer, method = Explainer(score, DATA), evocf.Wachter(restarts=2, max_evaluations=300)
    assert_all_identical(
        explainer.explain_many(ROWS[:2], HIGH, method=method),
        [explainer.explain(ROWS.iloc[[n]], HIGH, method=method) for n in range(2)],
    )


def test_rows_share_model_calls():
    spy = Spy(lambda rows: rows["n"] >= 50)
    explainer = Explainer(spy, SMALL)
    explainer.explain(SMALL[:1], TRUE)
    calls = len(spy.frames)
    explainer.explain_many(SMALL[:12], TRUE)
    assert len(spy.frames) == 2 * calls


def test_a_row_that_breaks_the_model_fails_alone(alone):
    def fragile(rows):
        if (rows["plan"] == "legacy").any():
            raise KeyError("legacy")
        return score(rows)

    rows = ROWS[:3].copy()
    rows.loc[1, "plan"] = "legacy"
    first, failed, last = many(rows, fragile)
    assert (failed.status, failed.error) == ("failed", "KeyError: 'legacy'")
    assert failed.counterfactuals.dtypes.equals(DATA.dtypes)
    assert_all_identical([first, last], [alone[0], alone[2]])


def test_a_row_that_contradicts_the_constraints_fails_alone():
    limits = evocf.Constraints(increase_only=["n"], bounds={"n": (0, 55)})
    explainer = Explainer(lambda rows: rows["n"] >= 50, SMALL)
    audit = explainer.explain_many(SMALL.iloc[[0, 59, 1]], TRUE, constraints=limits)
    assert [result.status for result in audit] == ["found", "failed", "found"]


def test_an_interruption_is_not_taken_for_a_failed_row():
    def interrupted(rows):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        many(model=interrupted)


@pytest.mark.parametrize("form", [list, pd.Series])
def test_each_row_may_have_its_own_target(form):
    targets = form([Target.between(n + 20, 99) for n in range(14)])
    audit = Explainer(lambda rows: rows["n"], SMALL).explain_many(SMALL[:14], targets)
    assert [result.counterfactuals["n"][0] for result in audit] == list(range(20, 34))


def test_a_series_of_targets_is_matched_by_its_index():
    targets = (SMALL["n"] + 20).map(lambda low: Target.between(low, 99))
    audit = Explainer(lambda rows: rows["n"], SMALL).explain_many(SMALL.iloc[[9, 3]], targets)
    assert [result.counterfactuals["n"][0] for result in audit] == [29, 23]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"target": [HIGH]}, ValueError, "1 targets for 14 rows"),
        ({"target": ["yes"] * 14}, TypeError, "must be a Target"),
        ({"target": "yes"}, TypeError, "Target"),
        ({"target": Target.label(1, at_least=0.5)}, ValueError, "at_least needs"),
        ({"rows": ROWS[["a", "b"]]}, ValueError, "'plan'"),
        ({"constraints": evocf.Constraints(immutable=["c"])}, ValueError, "'c'"),
        ({"n_jobs": 0}, ValueError, "n_jobs"),
    ],
)
def test_a_fault_of_the_whole_question_is_raised_before_any_search(arguments, error, message):
    spy = Spy(score)
    with pytest.raises(error, match=message):
        Explainer(spy, DATA).explain_many(**{"rows": ROWS, "target": HIGH} | arguments)
    assert not spy.frames


def test_progress_is_shown_only_on_request(capsys):
    explainer = Explainer(lambda rows: rows["n"] >= 50, SMALL)
    explainer.explain_many(SMALL[:3], TRUE)
    assert capsys.readouterr() == ("", "")
    explainer.explain_many(SMALL[:3], TRUE, progress=True)
    printed = capsys.readouterr()
    assert "3/3" in printed.err
    assert not printed.out


def test_the_model_and_the_data_travel_once_per_chunk(monkeypatch):
    pickled = []

    def note(self):
        pickled.append(type(self).__name__)
        return vars(self)

    explainer = Explainer(Spy(lambda rows: rows["n"] >= 0), SMALL)
    for kind in (Spy, type(explainer._prepared.records)):
        monkeypatch.setattr(kind, "__getstate__", note, raising=False)
    assert len(explainer.explain_many(SMALL, TRUE, n_jobs=2)) == 60
    assert (pickled.count("Spy"), pickled.count("Records")) == (6, 6)


class EndsItsWorker:
    """Scores rows, but once, in the middle of a search, ends the worker that it runs in."""

    def __init__(self, mark):
        self.mark, self.owner = mark, os.getpid()

    def __call__(self, rows):
        midway = len(rows) > 20 and (rows["a"] == ROWS["a"][8]).sum() > 10
        if midway and os.getpid() != self.owner:
            try:
                Path(self.mark).touch(exist_ok=False)
            except FileExistsError:
                return score(rows)
            os._exit(1)
        return score(rows)


def test_a_cluster_that_loses_a_worker_gives_the_same_results(alone, tmp_path):
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        local_directory=str(tmp_path),
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster), joblib.parallel_config(backend="dask"):
        audit = many(model=EndsItsWorker(tmp_path / "ended"))
    assert (tmp_path / "ended").exists()
    assert_all_identical(audit, alone)


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_workers_get_scikit_learns_settings(backend):
    select = make_column_transformer(("passthrough", ["n"]))
    with sklearn.config_context(transform_output="pandas"), joblib.parallel_config(backend=backend):
        model = make_pipeline(StandardScaler(), select, LinearRegression()).fit(SMALL, SMALL["n"])
        audit = Explainer(model, SMALL).explain_many(SMALL[:2], HIGH, n_jobs=2)
    assert [(result.status, result.error) for result in audit] == [("found", None)] * 2


def test_a_row_that_ends_its_worker_fails_alone():
    caller = os.getpid()

    def fatal(rows):
        if (rows["n"] < 0).any() and os.getpid() != caller:
            os._exit(1)
        return rows["n"]

    rows = pd.DataFrame({"n": [0, -1, 2, 3, 4, 5, 6]})
    audit = Explainer(fatal, SMALL).explain_many(rows, HIGH, n_jobs=2)
    assert [result.status for result in audit] == ["found", "failed", *["found"] * 5]
    assert "worker process died" in audit[1].error
    assert [result.row["n"][0] for result in audit[2:]] == [2, 3, 4, 5, 6]
