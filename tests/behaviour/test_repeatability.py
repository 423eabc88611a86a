"""The same question gets the same answer, and asking leaves no trace."""

import copy
import json
import os
import pickle
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evocf
from tests.behaviour.support import QUICK, TRUE, Spy, assert_same, explain, found, reaches, table

DATA = table(oak=(0.0, 50.0), elm=(0, 50), soil=["clay", "loam", "peat", "sand"])
ROW = {"oak": 5.1, "elm": 5, "soil": "clay"}


def thrives(rows):
    return rows.oak + rows.elm + 15 * (rows.soil == "loam") > 60


def seeded():
    limits = {"allowed": {"soil": {"clay", "loam", "sand"}}, "increase_only": {"oak", "elm"}}
    return explain(thrives, DATA, ROW, seed=11, **limits)


def global_random_state():
    return random.getstate(), pickle.dumps(np.random.get_state())  # noqa: NPY002


def python(code, **environment):
    command, root = [sys.executable, "-W", "error", "-c", code], Path(__file__).parents[2]
    return subprocess.check_output(command, cwd=root, env=os.environ | environment, text=True)


def test_a_seed_fixes_the_result_whatever_the_global_state():
    first = seeded()
    np.random.seed(5)  # noqa: NPY002
    assert_same(seeded(), first)


def test_a_seed_fixes_the_result_in_another_process():
    code = f"from {__name__} import seeded; print(seeded().counterfactuals.to_json())"
    assert python(code, PYTHONHASHSEED="77").strip() == seeded().counterfactuals.to_json()


def test_import_loads_no_plotting_or_model_library():
    loaded = set(python("import sys, evocf; print(*sys.modules)").split())
    assert "evocf" in loaded
    assert not loaded & {"matplotlib", "plotly", "sklearn", "torch", "tensorflow", "keras", "jax"}


def test_a_rows_result_does_not_depend_on_its_batch():
    rows = pd.DataFrame([ROW, ROW | {"elm": 0, "oak": 0.0}, ROW], index=["a", "b", "a"])
    options = {"constraints": evocf.Constraints(within={"oak": "900%", "elm": 9}), "method": QUICK}
    explainer = evocf.Explainer(thrives, DATA)
    results = explainer.explain_many(rows, TRUE, **options)
    assert [result.status for result in results] == ["found", "not_found", "found"]
    assert results.summary().index.tolist() == ["a", "b", "a"]
    alone = explainer.explain(ROW, TRUE, **options)
    assert_same(results[0], alone)
    assert_same(results[2], alone)


def test_the_model_is_called_on_a_few_batches():
    model = Spy(thrives)
    explain(model, DATA, ROW, method=evocf.Evolution())
    assert len(model.frames) <= 25
    assert len(model.seen) <= evocf.Evolution().max_evaluations


def test_explaining_changes_no_input_or_global_state_and_prints_nothing(capfd):
    def meddling(rows):
        verdict = thrives(rows)
        rows["added"], rows.loc[:, "elm"] = 1, 0
        return verdict

    data, row = DATA.copy(), pd.DataFrame([ROW])
    limits = evocf.Constraints(bounds={"elm": (0, 40)}, immutable=["soil"])
    before = global_random_state(), copy.deepcopy(limits)
    result = evocf.Explainer(meddling, data).explain(row, TRUE, constraints=limits, method=QUICK)
    assert (global_random_state(), limits) == before
    assert data.equals(DATA)
    assert row.equals(pd.DataFrame([ROW]))
    assert capfd.readouterr() == ("", "")
    assert_same(result, explain(thrives, DATA, ROW, bounds={"elm": (0, 40)}, immutable=["soil"]))


def test_an_explainer_keeps_nothing_from_earlier_questions_or_later_edits():
    data = DATA.copy()
    used, other = (
        evocf.Explainer(thrives, data),
        evocf.Explainer(lambda r: r.x > 5, table(x=(0, 9))),
    )
    used.explain(ROW, TRUE, constraints=evocf.Constraints(bounds={"elm": (0, 9)}), method=QUICK)
    assert other.explain({"x": 1}, TRUE).status == "found"
    data.loc[:, "oak"] = 0.0
    question = ROW | {"oak": 45.0, "elm": 45}, evocf.Target.label(False)
    assert_same(used.explain(*question, method=QUICK), explain(thrives, DATA, *question))


def test_rows_stay_valid_through_csv_and_pickle(tmp_path):
    result = found(thrives, DATA, ROW)
    assert type(result.counterfactuals) is pd.DataFrame
    result.counterfactuals.to_csv(tmp_path / "rows.csv", index=False)
    rows = pd.read_csv(tmp_path / "rows.csv", dtype=str).astype(DATA.dtypes)
    assert rows.equals(result.counterfactuals)
    assert reaches(thrives, rows, TRUE).all()
    assert_same(pickle.loads(pickle.dumps(result)), result)


def test_a_result_pickles_although_its_question_held_lambdas():
    features = {"oak": evocf.Derived(lambda r: r.elm / 2)}
    result = found(thrives, DATA, ROW, features=features, rules=[lambda c, row: c.elm > 0])
    assert_same(pickle.loads(pickle.dumps(result)), result)


@pytest.mark.parametrize(("least", "status"), [(30, "found"), (99, "not_found")])
def test_json_is_strict_and_holds_the_objectives(least, status, tmp_path):
    data = DATA.assign(dose=pd.Categorical([0.5, 1.5] * 100))
    row = ROW | {"oak": np.nan, "elm": np.int64(5), "dose": 0.5}
    target, bounds = evocf.Target.between(least, np.inf), {"elm": (np.int64(0), None)}
    result = explain(lambda r: r.elm, data, row, target, bounds=bounds, seed=np.int64(3))
    assert result.status == status
    result.save(tmp_path / "result.json")
    stored = json.loads((tmp_path / "result.json").read_text(), parse_constant=pytest.fail)
    assert [column["name"] for column in stored["objectives"]["columns"]] == list(result.objectives)
    assert_same(evocf.load(tmp_path / "result.json"), result)
