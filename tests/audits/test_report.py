import html
import re

import pytest

from evocf.audits import wording
from tests.audits.support import audit_of

BASE = [1] * 30 + [2] * 25 + ["young"] * 5


@pytest.fixture
def report(tmp_path):
    def text(audit, **options):
        audit.save(tmp_path / "audit.html", **options)
        page = (tmp_path / "audit.html").read_text("utf-8").partition("<body>")[2]
        return " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())

    return text


def test_the_findings_are_those_of_compare(report):
    audit = audit_of({"a": [*BASE, "met", "failed"], "b": [4] * 25 + ["young"] * 10})
    text, gap = report(audit, by="team"), audit.compare("team").loc["b", "recourse"]
    low, high = (round(-100 * gap[end]) for end in ("difference_low", "difference_high"))
    for words in (
        "found for 80 of the 95 rows that needed a change to reach approval (84%).",
        "For 15 rows, it is proven that no allowed change",
        "1 row could not be explained",
        "Recourse was found less often for “team: b” than for “team: a”.",
        f"is −20 percentage points, with a 95% interval from −{low} to −{high}.",
        "Recourse costs more for “team: b” than for “team: a”. The median cost is 4 for “team: b”",
        "raise weekly pay by €300 25 change housing to owning 25",
        "it costs 1 to change weekly pay by €100.",
        "“age cannot change”. Lifting it alone gave an answer for 15 of the 15 rows",
        "without one. The search can miss a constraint, so the counts may be too low.",
        "these lists may be incomplete",
        "approval, where the model gives True",
        "makes 3 comparisons",
        "draws no legal conclusion",
    ):
        assert words in text
    reverse = report(audit, by="team", reference="b", budget=1)
    assert "Recourse at a cost of 1 or less was found more often for “team: a” than" in reverse
    assert "at a cost of 1 or less is 50% for “team: a”, against 0% for “team: b”" in reverse


def test_a_difference_that_may_be_chance_is_not_called_one(report):
    text = report(audit_of({"a": BASE, "b": [1, 1, 2, 2, 2, 2, "young"]}), by="team")
    assert text.count("These rows do not show a difference") == text.count("That covers 0") == 2
    assert "rests on only 7 rows" in text
    assert not re.search("less often|costs more", text)


def test_who_needs_a_change_is_compared_where_some_rows_need_none(report):
    needy, spared = [1] * 30 + ["met"] * 10, [1] * 40 + ["met"] * 120 + ["failed"] * 5
    text = report(audit_of({"a": needy, "b": spared}), by="team")
    assert (
        "A change was needed more often for “team: a” than for “team: b”. The share that needed a "
        "change is 75% for “team: a”, against 25% for “team: b”. The difference is +50 percentage "
        "points, with a 95% interval from +33 to +62."
    ) in text
    assert "The share that needed a change Group" in text
    text = report(audit_of({"a": BASE, "b": BASE}), by="team")
    assert ("share that needed a change" in text, "makes 2 comparisons" in text) == (False, True)


def test_an_interval_that_bounds_nothing_is_said_in_words(report):
    half = {"a": [1] * 20 + ["young"] * 22, "b": [1] * 21 + ["young"] * 19}
    findings = report(audit_of(half), by="team").partition("Read these")[0]
    assert "Too few rows have an answer to tell which group pays more." in findings
    assert "Too many rows have no answer to compare the median cost between" in findings
    assert "−∞" not in findings


def test_the_blocker_of_a_few_rows_is_not_told(report):
    audit = audit_of({"a": [1] * 9 + ["young"]})
    plain, detailed = report(audit), report(audit, details=True)
    assert (plain.count("age cannot change"), detailed.count("age cannot change")) == (1, 4)
    assert "of 1 row without None is common enough to show." in plain
    assert not re.search("No single constraint|It is unknown", plain)


def test_two_infinite_medians_have_no_difference(report):
    text = report(audit_of(dict.fromkeys("ab", ["young"] * 9)), by="team")
    assert "both medians are infinite" in text
    assert "nan" not in text.split()


def test_no_person_shows_unless_asked_for(report):
    audit = audit_of({"a": BASE, "lone": [4, *["met"] * 3]})
    secrets = ("person 60", "team: lone", "€300", "to owning")
    plain = report(audit, by="team", reference="lone")
    detailed = report(audit, by="team", details=True)
    assert [secret in plain for secret in secrets] == [False] * 4
    assert [secret in detailed for secret in secrets] == [True] * 4
    assert "Not shown: 1 group in which fewer than 5 rows needed a change." in plain


def test_a_large_group_that_is_rarely_refused_is_compared_in_who_needs_a_change(report):
    teams = {"spared": [1] * 4 + ["met"] * 196, "needy": [1] * 60 + ["met"] * 40}
    text = report(audit_of(teams), by="team", reference="spared")
    assert "needed more often for “team: needy” than for “team: spared”." in text
    assert "team: needy 100 rows 60% 50% to 69% +58" in text
    assert "No groups could be compared in recourse or cost." in text
    text = report(audit_of(teams | {"third": [2] * 30}), by="team", reference="spared")
    assert "needed more often for “team: third” than for “team: spared”." in text
    assert "For recourse and cost, the reference is “team: needy”." in text


def test_of_many_groups_the_largest_are_shown_and_said_together(report):
    text = report(audit_of({f"t{n}": [1] * (5 + n) for n in range(23)}), by="team")
    assert "and 16 more groups. The 95% interval of each difference covers 0." in text
    assert "for lack of room: 3 smaller groups" in text
    assert ("team: t3 " in text, "team: t2 " in text) == (True, False)


def test_blockers_that_were_not_sought_are_unknown(report):
    text = report(audit_of({"a": BASE}, blockers=False))
    assert "It is unknown which constraints are in the way. For 5 rows" in text
    assert "No single constraint" not in text


def test_without_a_row_to_compare_the_report_says_so(report):
    text = report(audit_of({"a": ["failed", "met"]}), by="team")
    assert "No row is known to need a change" in text
    assert "No groups could be compared" in text


def test_rounding_never_reaches_zero_or_all():
    assert [wording.percent(share) for share in (0, 0.004, 0.996, 1)] == [
        "0%",
        "<1%",
        ">99%",
        "100%",
    ]
    assert [wording.signed_points(gap) for gap in (0, 0.0004, -0.126)] == ["0", "+0.04", "−13"]
