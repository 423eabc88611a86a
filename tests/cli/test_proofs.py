from pathlib import Path

import joblib
import pandas as pd
import pytest

from evocf import load
from evocf.proofs.program import solver
from tests.proofs.test_exact import DATA, LINEAR, NEIGHBOURS

ASK = "explain --data data.csv --method exact --max-evaluations 200 --model"


@pytest.fixture(autouse=True)
def files(folder):
    DATA.to_csv("data.csv", index=False)
    DATA[:2].assign(c=[0, 100]).to_csv("rows.csv", index=False)
    joblib.dump(LINEAR, "linear.joblib")
    joblib.dump(NEIGHBOURS, "neighbours.joblib")


def test_a_row_is_proven_with_settings_from_the_config(evocf):
    Path("proof.toml").write_text("[exact]\ntime_limit = 20\n")
    run = evocf(f"{ASK} linear.joblib --row 0 --between 550 inf --config proof.toml --out a.json")
    assert "Proven nearest" in run.out
    assert {"name": "Exact", "time_limit": 20}.items() <= load("a.json").method.items()


def test_an_audit_tells_what_is_proven(evocf):
    run = evocf(f"{ASK} linear.joblib --rows rows.csv --between 550 inf --immutable c --out audit")
    assert "Proven: 1 nearest, 1 impossible." in run.err
    summary = pd.read_csv("audit/summary.csv")
    assert summary["proven"].all()
    assert summary["lower_bound"][0] == float("inf")


def test_a_refusal_names_the_cause_and_leaves_the_folder_free(evocf, monkeypatch):
    audit = "--rows rows.csv --between 550 inf --out audit"
    refusal = evocf(f"{ASK} neighbours.joblib {audit}").err
    assert "cannot read KNeighborsRegressor" in refusal
    assert "--method evolution searches any model" in refusal
    monkeypatch.setattr(solver, "find_spec", lambda name: None)
    assert evocf(f"{ASK} linear.joblib {audit}").err.endswith("pip install 'evocf[exact]'\n")
    assert not Path("audit").exists()
