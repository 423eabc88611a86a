from pathlib import Path

import pandas as pd
import pytest

from evocf import load

QUESTION = "--model scoring:decide --data loans.csv --drop Status --label good --outcome approval"


def test_one_letter_is_printed_saved_and_redrawn(evocf):
    run = evocf(f"advise {QUESTION} --row 0 --mutable income --out a.txt a.json a.png")
    assert run.code == 0
    assert "would lead to approval:\n1. Raise income from 30,000 to 51,000 or more." in run.out
    assert Path("a.txt").read_text() == run.out
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    assert "distance" in evocf("report a.json --details").out
    assert "51,000 or more" in Path("a.html").read_text()


def test_nothing_to_advise_exits_with_1(evocf):
    run = evocf(f"advise {QUESTION} --row 0 --mutable home --details")
    assert (run.code, "income cannot change" in run.out) == (1, True)


def test_the_folders_table_keeps_its_options_and_reasons_together(evocf, loans):
    loans.loc[[1, 0]].to_csv("new.csv", index=False)
    evocf(f"advise {QUESTION} --rows new.csv --k 1 --reasons 1 --out post")
    columns = pd.read_csv("post/summary.csv").columns[-4:].tolist()
    assert columns == ["given_up", "option_1", "modest", "reason_1"]


def test_a_folder_of_letters_resumes_and_takes_no_other_question(evocf, refused, loans):
    loans[:2].to_csv("new.csv", index=False)
    command = f"advise {QUESTION} --rows new.csv --k 1 --out post"
    assert evocf(command).out == "2 rows: 1 found, 1 already met.\n"
    table = pd.read_csv("post/summary.csv")
    assert table["option_1"][0] in Path("post/letters/000000.txt").read_text()
    assert len(load("post/rows/000000.json").options) == 1

    written = Path("post/rows/000000.json").stat().st_mtime_ns
    Path("post/letters/000000.html").unlink()
    assert evocf(command).code == 0
    assert Path("post/letters/000000.html").exists()
    assert Path("post/rows/000000.json").stat().st_mtime_ns == written
    assert "its settings changed" in refused(f"{command} --margin 1")
    assert "its settings changed" in refused(f"explain {QUESTION} --rows new.csv --out post")


def test_notes_go_to_standard_error_and_the_summary_but_into_no_letter(evocf, loans):
    loans[:1].assign(debt=1.5).to_csv("new.csv", index=False)
    for rows in ("--row 0", "--out post"):
        run = evocf(f"advise {QUESTION} --rows new.csv --k 1 {rows}")
        assert "debt is 1.5, outside its range" in run.err
        assert "outside its range" not in run.out
    assert pd.read_csv("post/summary.csv")["notes"][0].startswith("debt is 1.5, outside")
    assert "outside its range" not in Path("post/letters/000000.txt").read_text()


def test_reasons_are_limited_and_reach_the_summary(evocf, refused, loans):
    assert "main reasons" not in evocf(f"advise {QUESTION} --row 0 --k 1 --reasons 0").out
    loans[:1].to_csv("new.csv", index=False)
    command = f"advise {QUESTION} --rows new.csv --k 1 --out post"
    evocf(f"{command} --reasons 1")
    (line,) = pd.read_csv("post/summary.csv").to_dict("records")
    assert line["reason_1"].startswith("Income: 30,000")
    assert ("reason_2" in line, line["modest"]) == (False, False)
    assert "its settings changed" in refused(f"{command} --reasons 2")


def test_the_author_is_told_once_of_features_without_labels(evocf, loans):
    loans.loc[[0, 0]].to_csv("new.csv", index=False)
    for rows in ("--row 0 --out letter.txt letter.html", "--out post"):
        run = evocf(f"advise {QUESTION} --rows new.csv --k 1 {rows}")
        assert run.err.count("evocf: note: The letter has only a column's name for 'income'") == 1


@pytest.fixture
def applicants(folder, loans):
    rows = loans.loc[[0, 0]].assign(Name=["Ann <b>", "Bo"], number=["007", ""], secret="x")
    rows.to_csv("new.csv", index=False)
    return f"advise {QUESTION} --rows new.csv --k 1 --mutable income"


def test_a_template_takes_its_fields_from_the_rows_as_they_are_written(evocf, applicants):
    Path("t.txt").write_text("{{ fields.name }} {{ fields.get('number') }}. {{ options | join }}")
    assert evocf(f"{applicants} --template t.txt --out post").code == 0
    assert Path("post/letters/000000.txt").read_text().startswith("Ann <b> 007. Raise income")
    assert "Ann &lt;b&gt; 007." in Path("post/letters/000000.html").read_text()
    assert evocf(f"{applicants} --template t.txt --row 1").out.startswith("Bo . Raise income")


def test_a_template_gets_no_column_that_it_does_not_name(evocf, applicants):
    Path("t.txt").write_text("{{ fields.name }}: {{ fields | list }}")
    assert evocf(f"{applicants} --template t.txt --row 1").out == "Bo: ['name']\n"


def test_another_template_rewrites_the_letters_and_leaves_no_old_ones(evocf, refused, applicants):
    Path("t.html").write_text("<p>Dear {{ fields.name }}")
    evocf(f"{applicants} --out post")
    assert evocf(f"{applicants} --out post --template t.html").code == 0
    assert Path("post/letters/000000.html").read_text() == "<p>Dear Ann &lt;b&gt;"
    assert not list(Path("post/letters").glob("*.txt"))
    assert "<p>" not in evocf(f"{applicants} --row 0 --template t.html").out
    assert "as .txt" in refused(f"{applicants} --row 0 --template t.html --out letter.txt")
    assert "input files" in refused(f"{applicants} --row 0 --template t.html --out t.html")


@pytest.mark.parametrize(
    ("line", "cause"), [("{{ fields.nmae }}", "no field 'nmae'"), ("{% if %}", "an expression")]
)
def test_a_faulty_template_is_refused_before_any_search(evocf, applicants, line, cause):
    Path("t.txt").write_text(f"Dear reader,\n{line}")
    for rows in ("--row 0", "--out post"):
        run = evocf(f"{applicants} --template t.txt {rows}")
        (error,) = run.err.splitlines()
        assert (run.code, "line 2" in error, cause in error) == (2, True, True)
    assert not Path("post").exists()


def test_saved_advice_takes_a_template_and_a_result_does_not(evocf, refused):
    Path("t.txt").write_text("First: {{ options[0] if options }}")
    evocf(f"advise {QUESTION} --row 0 --k 1 --mutable income --out advice.json")
    assert evocf("report advice.json --template t.txt").out.startswith("First: Raise income")
    evocf(f"explain {QUESTION} --row 0 --mutable income --out result.json")
    assert "--template is for advice" in refused("report result.json --template t.txt")


@pytest.mark.parametrize("verb", ["explain --row 0", "advise --row 0 --k 1", "plan"])
def test_no_call_of_the_model_exceeds_max_batch(evocf, verb):
    Path("endpoint.py").write_text(
        "import scoring\n"
        "def decide(rows):\n"
        "    assert len(rows) <= 200\n"
        "    return scoring.decide(rows)\n"
    )
    command = f"{verb} {QUESTION.replace('scoring:', 'endpoint:')}"
    assert (evocf(command).code, evocf(f"{command} --max-batch 200").code) == (2, 0)


def test_no_refusal_is_written_to_someone_who_is_accepted(evocf, loans):
    loans[:2].to_csv("new.csv", index=False)
    Path("t.txt").write_text("We cannot offer you the loan.")
    command = f"advise {QUESTION} --rows new.csv --k 1"
    evocf(f"{command} --out post")
    run = evocf(f"{command} --template t.txt --out post")
    assert sorted(path.name for path in Path("post/letters").iterdir()) == [
        "000000.html",
        "000000.txt",
    ]
    assert (run.code, "No letter was written for 1 row, such as row 1" in run.err) == (0, True)

    run = evocf(f"{command} --template t.txt --row 1 --out a.txt a.html a.json")
    assert (run.code, "cannot" in run.out, "No letter was written" in run.err) == (0, False, True)
    assert [path.name for path in Path().glob("a.*")] == ["a.json"]

    Path("t.txt").write_text("{{ 'Welcome' if status == 'already_met' else 'Sorry' }}")
    assert "No letter" not in evocf(f"{command} --template t.txt --out post").err
    assert Path("post/letters/000001.txt").read_text() == "Welcome\n"
