from pathlib import Path

import pandas as pd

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
