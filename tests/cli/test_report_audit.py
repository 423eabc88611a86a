import shutil
from pathlib import Path

import pandas as pd
import pytest

from evocf import Audit, load
from tests.releases import FIRST, SECOND

AUDIT = (
    "explain --model scoring:decide --data loans.csv --drop Status --label good --rows new.csv "
    "--mutable income --within income 10000 --steps income 5000 --out audit"
)


@pytest.fixture(autouse=True)
def applicants(folder):
    """North needs 5,000 more. South is out of reach."""
    north, south = "45000,0.3,rent,North\n", "20000,0.3,own,South\n"
    Path("new.csv").write_text("income,debt,home,Branch\n" + north * 7 + south * 6)


def page(path="audit/report.html"):
    return Path(path).read_text("utf-8")


def test_an_audit_writes_its_report_and_the_folder_alone_gives_the_same(evocf):
    run = evocf(f"{AUDIT} --group branch home --reference south OWN --budget 9")
    assert "South, home: own”, “Branch: North, home: rent” had recourse" in page()
    assert "within a budget of 9 more often" in page()
    assert list(pd.read_csv("audit/groups.csv"))[:3] == ["Branch", "home", "rows"]
    Path("new.csv").unlink()
    again = evocf("report audit --out again.html rows.csv curve.png")
    assert (again.code, again.out, page("again.html")) == (run.code, run.out, page())
    assert pd.read_csv("rows.csv")["Branch"].tolist() == ["North"] * 7 + ["South"] * 6
    assert Path("curve.png").read_bytes().startswith(b"\x89PNG")
    evocf("report audit --group home")
    assert "with “home: rent”, “home: own” had recourse within a budget of 9 less" in page()


def test_only_the_report_command_adds_each_row(evocf):
    Path("audit.toml").write_text('details = true\ngroup = "home"\n')
    evocf(f"{AUDIT} --config audit.toml --group Branch")
    assert ("grouped by Branch." in page(), "Each row" in page()) == (True, False)
    evocf("report audit --details")
    assert "If income were 50,000 instead of 45,000" in page()


def test_a_saved_audit_gives_the_same_report(evocf):
    evocf(f"{AUDIT} --group Branch")
    Audit(pd.read_csv("new.csv"), map(load, sorted(Path("audit/rows").iterdir()))).save("all.json")
    about = "--about Model scoring:decide --about File new.csv"
    assert evocf(f"report all.json --group branch {about}").code == 1
    assert page("all.html") == page()


def test_a_folder_without_groups_takes_them_from_the_audited_file(evocf, refused):
    evocf(f"{AUDIT} --group Branch")
    written = page()
    Path("audit/grouping.json").unlink()
    Path("audit/rows.sha256").unlink()
    assert "does not hold each row's group" in evocf("report audit").err
    assert "unfinished" not in page()
    assert "give the audit's --rows FILE" in refused("report audit --group Branch")
    assert "not the file that was audited" in refused("report audit --group home --rows loans.csv")
    about = "--about Model scoring:decide --about File new.csv"
    evocf(f"report audit --group Branch --rows new.csv {about}")
    assert page() == written


def test_a_version_1_folder_gives_a_report(evocf):
    shutil.copytree(FIRST / "audit-v1", ".", dirs_exist_ok=True)
    assert evocf("report audit").out == "2 rows: 1 found, 1 already met.\n"
    assert "cover 2 of an unknown number of rows" in page()
    evocf("report audit --rows visits.csv --group visits --details")
    assert ("visits: 3" in page(), "unfinished" in page()) == (True, False)


def test_version_1_of_the_grouping_opens(evocf):
    evocf(AUDIT)
    shutil.copy(SECOND / "grouping-v1.json", "audit/grouping.json")
    evocf("report audit")
    assert "“Branch: North” had recourse within a budget of 9 more often" in page()


def test_an_unfinished_folder_says_so_and_counts_only_its_own_rows(evocf):
    evocf(f"{AUDIT} --group Branch")
    Path("audit/rows/000000.json").unlink()
    shutil.copy("audit/rows/000012.json", "audit/rows/000001.json")
    run = evocf("report audit")
    assert run.out == "11 rows: 5 found, 6 not found.\n"
    assert all("cover 11 of its 13 rows" in text for text in (run.err, page()))
    assert "Compared with “Branch: South”" in page()  # it is now the larger, and the reference


def test_blockers_can_be_left_unsought(evocf, refused):
    evocf(f"{AUDIT} --no-blockers")
    assert not load("audit/rows/000012.json").blockers_sought
    assert "It is unknown which constraints are in the way" in page()
    assert "its settings changed" in refused(AUDIT)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--group Branch --reference Nort", "Did you mean 'North'"),
        ("--group Branch home --reference North own", "not a group"),
        ("--reference North", "one value for each column of --group"),
        ("--budget -1", "budget must be at least 0"),
    ],
)
def test_bad_comparisons_are_refused_before_the_search(refused, flags, cause):
    assert cause in refused(f"{AUDIT} {flags}")
    assert not Path("audit").exists()


def test_what_is_no_audit_or_would_harm_it_is_refused(evocf, refused):
    evocf(AUDIT)
    assert "it has no audit.json" in refused("report .")
    assert "is for an audit" in refused("report audit/rows/000000.json --group home")
    assert "one of the input files" in refused("report audit --out audit/summary.csv")
    assert "its suffix must be" in refused("report audit --out audit/audit.json")
    Path("new.csv").write_text("income,debt,home\n60000,0.1,own\n")
    evocf(f"{AUDIT.replace('explain', 'advise')}s")
    assert not Path("audits/report.html").exists()
    assert "holds advice" in refused("report audits")


def test_an_accepted_row_that_breaks_a_constraint_exits_by_its_status(evocf):
    Path("new.csv").write_text("income,debt,home\n60000,0.1,own\n")
    ask = "explain --model scoring:decide --data loans.csv --drop Status --label good "
    ask += "--rows new.csv --mutable income --bounds income 20000"
    run = evocf(f"{ask} 30000 --out audit")
    assert (run.code, run.out) == (1, "1 row: 1 met but breaking a constraint.\n")
    assert evocf("report audit").code == evocf(f"{ask} 30000 --row 0").code == 1
    assert evocf(f"{ask} 55000 --row 0").code == 0


def test_a_resume_without_groups_leaves_none_behind(evocf):
    evocf(f"{AUDIT} --group Branch")
    assert len(list(Path("audit").glob("groups.*"))) == 2
    evocf(AUDIT)
    assert not list(Path("audit").glob("groups.*"))


def test_a_folder_keeps_its_heading_until_a_flag_replaces_it(evocf):
    evocf(AUDIT)
    assert "<dd>scoring:decide</dd>\n<dt>File</dt><dd>new.csv</dd>" in page()
    Path("audit.toml").write_text("about.Period = 2024")
    evocf(f"{AUDIT} --title 'Loans & leases' --config audit.toml")
    evocf("report audit --out again.html")
    assert "Loans &amp; leases</h1>" in page() == page("again.html")
    evocf("report audit --title Leases")
    assert ("Leases</h1>" in page(), "<dt>Period</dt><dd>2024" in page()) == (True, True)


def test_a_report_takes_bands_and_plans(evocf, refused):
    rows = pd.read_csv("new.csv").assign(Score=range(13), Branch=["a", "b"] * 6 + ["a"])
    rows.to_csv("new.csv", index=False)
    evocf(f"{AUDIT} --group Branch")
    evocf(AUDIT.replace("explain", "plan").replace("--out audit", "--out plans.json"))
    evocf("report audit --strata income --cut 30000 --plans plans.json")
    for words in ("alike in income", ">30,001 or more<", "Whom each plan covers, by Branch"):
        assert words in page()
    evocf("report audit --group Branch --strata score --cut 4.5 --rows new.csv")
    assert ">up to 4.5<" in page()
    assert "one column of numbers" in refused("report audit --strata home --cut 1")
    assert "Give --group too" in refused("report audit --strata Score --rows new.csv")
    assert "the .json of evocf plan" in refused("report audit --plans audit/rows/000000.json")
