"""Relations and `exclude_records` through flags and the TOML file, and in an audit's report."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evocf import load

MODEL = "--model hours:is_busy --data hours.csv"
ASKING = f"{MODEL} --label true --max-evaluations 600"


@pytest.fixture(autouse=True)
def hours(folder):
    parts = np.random.default_rng(0).integers(0, 20, (200, 4))
    parts[:3, 0] = 3, 4, 15
    table = pd.DataFrame(parts, columns=["work", "rest", "a", "b"])
    table.eval("total = work + rest").eval("both = a + b").to_csv("hours.csv", index=False)
    Path("hours.py").write_text("def is_busy(rows): return rows['work'] > 10")


def label_of(evocf, text):
    lines = evocf(f"explain {MODEL} --list-relations").out.splitlines()
    return next(line.split()[0] for line in lines if line.endswith(text))


@pytest.mark.parametrize("command", ["explain", "advise", "plan", "serve"])
def test_each_command_lists_them_and_does_no_more(evocf, command):
    ended = evocf(f"{command} {MODEL} --list-relations")
    header, *lines = (line.split(maxsplit=3) for line in ended.out.splitlines())
    assert (ended.code, header) == (0, ["label", "kind", "kept", "text"])
    assert [line[0] for line in lines] == list(map(str, range(len(lines))))
    assert ["formula", "100%", "total is work + rest"] in [line[1:] for line in lines]


@pytest.mark.parametrize(
    ("flags", "toml", "changes"),
    [
        ("", "", 2),
        ("--no-relations", "", 1),
        ("", "relations = false", 1),
        ("--relations", "relations = false", 2),
        ("--relations {own}", "", 2),
        ("--relations {other}", "", 1),
        ("", "relations = [{own}]", 2),
        ("", "relations = [{other}]", 1),
    ],
)
def test_a_total_follows_only_if_its_relation_is_kept(evocf, flags, toml, changes):
    labels = {"own": label_of(evocf, "work + rest"), "other": label_of(evocf, "a + b")}
    Path("q.toml").write_text(toml.format(**labels))
    evocf(f"explain {ASKING} --row 0 --config q.toml {flags.format(**labels)} --out r.json")
    assert load("r.json").objectives["n_changed"].min() == changes


@pytest.mark.parametrize(
    ("flags", "toml", "value"),
    [
        ("", "", None),
        ("--exclude-records", "", True),
        ("--no-exclude-records", "exclude_records = true", False),
        ("", "exclude_records = false", False),
    ],
)
def test_exclude_records_has_three_values(evocf, flags, toml, value):
    Path("q.toml").write_text(toml)
    evocf(f"explain {ASKING} --row 2 --config q.toml {flags} --out r.json")
    assert load("r.json").constraints.exclude_records is value


def test_bad_relations_are_refused(refused):
    asking = f"explain {ASKING} --row 0"
    assert "99, which the table of --list-relations lacks" in refused(f"{asking} --relations 99")
    assert "given twice" in refused(f"{asking} --relations 0 --no-relations")
    Path("q.toml").write_text("relations = 1")
    assert "true, false or a list of labels" in refused(f"{asking} --config q.toml")


def test_an_audits_report_counts_the_relations_and_the_rows_that_break_one(evocf):
    pd.read_csv("hours.csv")[:3].to_csv("rows.csv", index=False)
    auditing = f"explain {ASKING} --rows rows.csv --immutable rest total"
    evocf(f"{auditing} --relations {label_of(evocf, 'work + rest')} --out kept")
    evocf("report kept --out again.html")
    for page in (
        Path("kept/report.html").read_text("utf-8"),
        Path("again.html").read_text("utf-8"),
    ):
        assert "1 relation of the data was used." in page
        assert "For 2 rows, every answer breaks a relation" in page
        assert "doubtful value" not in page
    evocf(f"{auditing} --no-relations --out raw")
    page = Path("raw/report.html").read_text("utf-8")
    assert ("None were used" in page, "breaks a relation" in page) == (True, False)
