from pathlib import Path

import pandas as pd
import pytest

from evocf import load

PLAN = "plan --model scoring:decide --data loans.csv --drop Status --label good --max-actions 2"


def test_plans_are_printed_saved_and_chosen_from_without_the_model(evocf, loans):
    out = "--out plans.json plans.png plans.html --title Offers"
    run = evocf(f"{PLAN} --immutable debt --group Status home {out}")
    needing = (loans["Status"] == "bad").sum()
    assert run.code == 0
    assert run.out.startswith(f"{needing} of 60 rows need a change to reach 'good'.")
    assert "By Status and home:" in run.out
    assert "debt" not in run.out
    assert Path("plans.png").read_bytes().startswith(b"\x89PNG")
    for words in ("<h1>Offers</h1>", "<dd>scoring:decide</dd>", "covers, by Status and home"):
        assert words in Path("plans.html").read_text("utf-8")

    Path("scoring.py").unlink()
    run = evocf("report plans.json --coverage 0.8 --group home --assignment offers.csv")
    plan, offers = load("plans.json").best(0.8), pd.read_csv("offers.csv", keep_default_na=False)
    assert repr(plan) in run.out
    assert offers["row"].tolist() == list(range(60))
    assert offers["home"].tolist() == loans["home"].tolist()
    assert offers["status"].tolist() == plan.assignment["status"].tolist()
    for action, words in offers.query("status == 'covered'")[["action", "words"]].to_numpy():
        assert f"{int(action) + 1}. {words} (" in run.out


def test_the_page_shows_the_plan_that_was_chosen(evocf):
    evocf(f"{PLAN} --coverage 0.3 --out plans.json plans.html")
    assignment = load("plans.json").best(0.3).assignment
    covered = (assignment["status"] == "covered").sum()
    assert f"<small>{covered} rows</small>" in Path("plans.html").read_text("utf-8")


def test_a_row_on_which_the_model_fails_is_named(refused, loans):
    Path("picky.py").write_text(
        "def decide(rows):\n"
        "    assert rows['debt'].notna().all(), 'NaN'\n"
        "    return rows['debt'] < 3\n"
    )
    loans.assign(debt=loans["debt"].mask(loans.index == 37)).to_csv("gaps.csv", index=False)
    question = "--data loans.csv --drop Status --rows gaps.csv --label True"
    assert "Row 37, counted from 0" in refused(f"plan --model picky:decide {question}")


def test_a_coverage_out_of_reach_exits_with_1_and_loses_nothing(evocf):
    run = evocf(f"{PLAN} --mutable home --coverage 0.9 --out plans.json")
    assert (run.code, "No plan covers 90%" in run.err) == (1, True)
    assert "Change home to 'own'" in run.out
    assert load("plans.json").status == "found"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--coverage 80", "from 0 to 1"),
        ("--assignment loans.csv", "loans.csv"),
        ("--assignment a.csv --out a.csv", "of its own"),
        ("--out plans.txt", ".json"),
        ("--group nowhere", "nowhere"),
    ],
)
def test_a_bad_flag_is_refused(refused, flags, cause):
    assert cause in refused(f"{PLAN} {flags}")
