from pathlib import Path

import joblib
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from evocf import load

ASK = "explain --model scoring:decide --config loan.toml --label good --max-evaluations 300"
BASE = 'data = "loans.csv"\ndrop = ["Status"]\n'


@pytest.fixture
def causes(folder, loans):
    loans.assign(debt=loans["debt"] / 2 + (70_000 - loans["income"]) / 1e5).round(2).to_csv(
        "loans.csv", index=False
    )
    return lambda table: Path("loan.toml").write_text(f"{BASE}[causes]\n{table}")


def test_the_file_states_the_graph(evocf, causes):
    causes('Debt = ["Income", "home"]')
    run = evocf(f"{ASK} --row 0 --indirect debt --out why.json")
    assert "as a result debt were" in run.out
    result = load("why.json")
    assert result.equations["parents"].to_dict() == {"debt": ("income", "home")}
    assert set(result.changes.query("feature == 'debt'")["role"]) == {"effect"}


@pytest.mark.parametrize(
    ("table", "flags", "message"),
    [
        ('debt = "income"\nincome = "debt"', "", "cycle: 'debt' -> 'income' -> 'debt'"),
        ('debt = "incom"', "", "Did you mean 'income'"),
        ("debt = 3", "", "must be a list"),
        ('debt = "income"', "--indirect income", "has no causes"),
    ],
)
def test_a_faulty_graph_is_refused(refused, causes, table, flags, message):
    causes(table)
    assert message in refused(f"{ASK} --row 0 {flags}")


def test_an_audit_resumes_only_under_its_own_graph(evocf, refused, causes, loans):
    loans[:2].to_csv("new.csv", index=False)
    audit = f"{ASK} --rows new.csv --out audit"
    causes('debt = "income"')
    assert evocf(audit).code == evocf(audit).code == 0
    assert any(load("audit/rows/000000.json").effects)
    assert "its constraints changed" in refused(f"{audit} --indirect debt")
    causes('debt = "home"')
    assert "its settings changed" in refused(audit)


@pytest.mark.parametrize(
    "declaration", ['[causes]\ndebt = ["Income"]', '[features]\nIncome = { kind = "fixed" }']
)
def test_a_column_that_the_file_needs_is_kept_from_the_model(evocf, folder, loans, declaration):
    model = LinearDiscriminantAnalysis().fit(loans[["debt"]], loans["debt"] < 0.2)
    joblib.dump(model, "debt.joblib")
    Path("loan.toml").write_text(f'data = "loans.csv"\n{declaration}')
    run = evocf("explain --model debt.joblib --config loan.toml --label true --row 0 --out a.json")
    assert run.code == 0, run.err
    assert list(load("a.json").counterfactuals) == ["debt", "income"]
