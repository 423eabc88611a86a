from pathlib import Path

import pytest

from evocf import load

QUESTION = "--model scoring:decide --data loans.csv --drop Status --label good"
RULE = "--rule rules:stays_put"
RULES = """
LIMIT = 3

def stays_put(candidates, row):
    return candidates["home"] == row["home"]

def faulty(candidates, row):
    return candidates["hom"] == "own"
"""


@pytest.fixture(autouse=True)
def rules(folder):
    """The cheapest answer for the row of new.csv is to own a home."""
    Path("rules.py").write_text(RULES)
    Path("new.csv").write_text("income,debt,home\n41000,0.05,rent\n")


@pytest.mark.parametrize("command", ["explain --row 0", "advise --row 0", "plan"])
def test_every_command_that_searches_keeps_a_rule(evocf, command):
    ask = f"{command} {QUESTION} --rows new.csv --mutable home"
    assert (evocf(ask).code, evocf(f"{ask} {RULE}").code) == (0, 1)


def test_a_folder_resumes_only_under_the_same_rules(evocf, refused):
    audit = f"explain {QUESTION} --rows new.csv --mutable home --out audit"
    evocf(f"{audit} {RULE}")
    assert "stays_put must hold" in load("audit")[0].blockers
    assert evocf(f"{audit} {RULE}").code == 1
    assert "its constraints changed" in refused(audit)
    Path("rules.py").write_text(RULES.replace("==", "!="))
    assert "its constraints changed" in refused(f"{audit} {RULE}")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--rule rules.py", "--rule takes module:function, not 'rules.py'"),
        ("--rule rules:gone", "Cannot load the rule 'rules:gone': AttributeError"),
        ("--rule rules:LIMIT", "--rule rules:LIMIT must be a function"),
        ("--rule rules:faulty", "A rule raised KeyError: 'hom'"),
        ("--config rule.toml", "rule decides what code runs, so it must be the flag --rule"),
    ],
)
def test_a_bad_rule_is_refused(refused, flags, cause):
    Path("rule.toml").write_text('rule = ["rules:stays_put"]')
    assert cause in refused(f"explain {QUESTION} --row 0 {flags}")
