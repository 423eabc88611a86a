import io
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from evocf import load
from evocf.cli.commands import demo

FILES = "--data loans.csv --drop Status --max-evaluations 300"
SCORE = f"explain --model scoring:score {FILES}"
DECIDE = f"explain --model scoring:decide {FILES} --row 0 --label good"


def test_demo(evocf):
    run = evocf("demo")
    assert run.code == 0
    assert "generated" in run.out
    assert "1. If " in run.out
    assert "1. Have a guarantor.\n2. Lower the loan from €18,000 to €8,000 or less." in run.out
    assert Path("evocf-demo.png").read_bytes().startswith(b"\x89PNG")
    assert "<html" in Path("evocf-demo.html").read_text(encoding="utf-8")


def test_the_demo_bank_approves_some_and_refuses_some():
    assert 0.3 < (demo.approval(demo.applicants()) >= 0.5).mean() < 0.8


def test_version_as_a_module():
    done = subprocess.run(
        [sys.executable, "-W", "error", "-m", "evocf", "--version"], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (0, f"evocf {version('evocf')}\n")


def test_help_warns_of_pickles(evocf, capsys):
    with pytest.raises(SystemExit, match="0"):
        evocf("explain --help")
    assert "pickle file runs its code" in " ".join(capsys.readouterr().out.split())


def test_one_command_gives_every_format_and_report_redraws(evocf):
    run = evocf(f"{DECIDE} --out why.json why.csv --out why.svg")
    assert run.code == 0
    assert run.out == f"{load('why.json')}\n"
    assert "Wrote why.csv" in run.err
    assert Path("why.csv").read_text(encoding="utf-8-sig").startswith("income,debt,home,")
    assert "<svg" in Path("why.svg").read_text(encoding="utf-8")
    again = evocf("report why.json")
    assert (again.code, again.out) == (0, run.out)
    assert "income" in Path("why.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("target", "code", "status"),
    [
        ("--between 45 inf", 0, "found"),
        ("--between -inf 30", 0, "already_met"),
        ("--between -inf -1e3", 1, "not_found"),
        ("--value 40 --tolerance 2", 0, "found"),
    ],
)
def test_targets_and_exit_codes(evocf, target, code, status):
    assert evocf(f"{SCORE} --row 0 {target} --out why.json").code == code
    assert load("why.json").status == status


def test_flags_reach_the_question(evocf):
    evocf(
        f"{DECIDE} --increase-only Income --decrease-only debt --bounds income -inf 65000 "
        "--allowed home RENT None --within debt 50% --within income 30000 --steps income 500 "
        "--cost debt 2 --max-changed 2 --exclude-records --method wachter --distance gower "
        "--seed 4 --time-limit 60 --out why.json"
    )
    result = load("why.json")
    limits = result.constraints
    assert (limits.increase_only, limits.decrease_only) == (("income",), ("debt",))
    assert limits.bounds == {"income": (-float("inf"), 65000)}
    assert limits.allowed == {"home": ("rent", "None")}
    assert limits.within == {"debt": "50%", "income": 30000}
    assert (limits.steps, limits.costs) == ({"income": 500}, {"debt": 2})
    assert (limits.max_changed, limits.exclude_records) == (2, True)
    assert (result.distance, result.seed) == ("gower", 4)
    assert {"name": "Wachter", "time_limit": 60}.items() <= result.method.items()


def test_rows_are_typed_like_the_data(evocf, loans):
    loans.assign(zone=["01", "A2"] * 30).to_csv("loans.csv", index=False)
    Path("new.csv").write_text("id;ZONE;Home ;Debt;Income\n007;01;Rent;0,5;31.000\n")
    assert evocf(f"{DECIDE} --type zone text --rows new.csv --out why.json").code == 0
    row = load("why.json").row.to_dict("records")
    assert row == [{"income": 31000, "debt": 0.5, "home": "rent", "zone": "01"}]


def test_an_index_column_and_a_dropped_one_are_not_read(evocf, loans):
    loans.assign(Status=["01", "2", "x"] * 20).to_csv("loans.csv")
    assert evocf(f"{DECIDE} --out why.json").code == 0
    assert list(load("why.json").row) == ["income", "debt", "home"]


def test_parquet_keeps_its_dtypes(evocf, loans):
    loans.astype({"home": "category", "income": "int32"}).to_parquet("loans.parquet")
    assert evocf(DECIDE.replace("loans.csv", "loans.parquet --out why.json")).code == 0
    assert list(map(str, load("why.json").row.dtypes)) == ["int32", "float64", "category"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "required: command"),
        (f"{SCORE} --row 0", "Give one target"),
        (f"{SCORE} --row 0 --value 3", "--tolerance"),
        (f"{SCORE} --between 1 2", "Give --row N"),
        (f"{SCORE} --row 0 --label good", "labels are like 25"),
        (f"{DECIDE} --between 1 2", "Give one target"),
        (f"{DECIDE} --highest", "use --highest alone"),
        (f"{SCORE} --row 0 --lowest --method wachter", "--lowest has none.* --between -inf Y"),
        (DECIDE.replace("--row 0", "--row 60"), "count from 0 to 59"),
        (DECIDE.replace("--row 0", "--row -1"), "count from 0 to 59"),
        (f"{DECIDE} --immutable incme", "--immutable names 'incme'.* Did you mean 'income'"),
        (f"{DECIDE} --immut income", "unrecognized arguments"),
        (f"{DECIDE} --drop Statsu", "--drop names 'Statsu'"),
        (f"{DECIDE} --bounds income low 3", "--bounds takes COLUMN LOW HIGH"),
        (f"{DECIDE} --label bad", "--label is given twice. Write all its values after one --label"),
        (f"{DECIDE} --row 1", "--row is given twice"),
        (f"{SCORE} --row 0 --between 1 2 --between 3 4", "--between is given twice"),
        (f"{DECIDE} --config a.toml --config b.toml", "--config is given twice"),
        (f"{DECIDE} --blockers --no-blockers", "--blockers/--no-blockers is given twice"),
        (f"{DECIDE} --immutable at_least", "names 'at_least', which"),
        (f"{DECIDE} --immutable 'the Target.label'", "names 'the Target.label', which"),
        (f"{DECIDE} --rows at_least.csv", "'at_least.csv'"),
        (f"{DECIDE} --cost debt 1 --cost debt 2", "names 'debt' twice"),
        (f"{DECIDE} --allowed home castle", "'castle', which is not one of its levels"),
        (f"{DECIDE} --type home word", "--type names 'word'"),
        (f"{DECIDE} --encoding runes", "'runes', which is not an encoding"),
        (DECIDE.replace("loans.csv", "gone.csv"), "'gone.csv' does not exist"),
        (f"{DECIDE} --group home", "--group is for an audit"),
        (f"{DECIDE} --model gone:f", "Cannot load the model 'gone:f'"),
        (f"{DECIDE} --model scoring:gone", "no attribute 'gone'"),
        (f"{DECIDE} --model scoring.py", "as in scoring:predict"),
        (f"{DECIDE} --model loans.csv", "Cannot load the model 'loans.csv'"),
        ("report loans.csv", "is not JSON"),
    ],
)
def test_bad_input_gets_one_line(refused, command, cause):
    assert re.search(cause, refused(command))


@pytest.mark.parametrize(
    ("out", "cause"),
    [
        ("why.docx", "suffix must be"),
        ("gone/why.html", "folder does not exist"),
        ("./loans.csv", "one of the input files"),
        ("link.csv", "one of the input files"),
    ],
)
def test_outputs_are_checked_before_the_search(evocf, out, cause):
    before = Path("loans.csv").read_bytes()
    Path("link.csv").symlink_to("loans.csv")
    run = evocf(f"{DECIDE} --out {out}")
    assert run.code == 2
    assert cause in run.err
    assert "Searching" not in run.err
    assert Path("loans.csv").read_bytes() == before


@pytest.mark.parametrize("error", ["ValueError('no\\nway')", "SystemExit(1)", "OSError('no')"])
def test_an_error_in_the_model_is_never_not_found(evocf, refused, error):
    Path("broken.py").write_text(f"def predict(rows):\n    raise {error}\n")
    command = f"explain --model broken:predict {FILES} --row 0 --between 1 2"
    cause = refused(command)
    assert f"The model raised {error.split('(')[0]}" in cause
    assert "--traceback" in cause
    run = evocf(f"{command} --traceback")
    assert run.code == 2
    assert 'broken.py", line 2' in run.err


def test_control_characters_never_reach_the_terminal(evocf, loans):
    loans.rename(columns={"Status": "a\x1b[2J"}).replace("rent", "r\x1b[31m").to_csv("loans.csv")
    Path("loud.py").write_text("def predict(rows):\n    raise KeyError(rows.columns[-1] + '\\a')\n")
    question = "--data loans.csv --row 0 --between 26 inf --max-evaluations 100"
    for rest in (
        "--model scoring:score --immutable income debt",
        "--model scoring:score --drop '\x1b[1m'",
        "--model loud:predict --traceback",
        "--model scoring:score '--\x1b[1m'",
    ):
        run = evocf(f"explain {question} {rest}")
        assert "\\x1b" in run.out + run.err
        assert (run.out + run.err).replace("\n", "").isprintable()


def test_a_terminal_that_lacks_a_letter_still_gets_the_answer(evocf, loans, monkeypatch):
    loans.replace("rent", "Köln").to_csv("loans.csv", index=False)
    monkeypatch.setattr(sys, "stdout", terminal := io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert evocf(f"{SCORE} --row 0 --between 26 inf --immutable income debt").code == 0
    terminal.flush()
    assert b"K\\xf6ln" in terminal.buffer.getvalue()


def test_label_takes_several_classes(evocf):
    Path("grades.py").write_text(
        "import numpy as np\n"
        "def grade(rows):\n"
        "    return np.select([rows['income'] > 50_000, rows['debt'] < 0.2], ['A', 'B'], 'C')\n"
    )
    question = "explain --model grades:grade --data loans.csv --drop Status --row 0 --out why.json"
    assert evocf(f"{question} --label A B").code == 0
    assert set(load("why.json").objectives["prediction"]) == {"A", "B"}
    assert evocf(f"{question} --label A").code == 0
    assert load("why.json").target.name == "A"
