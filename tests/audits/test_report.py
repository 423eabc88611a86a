import datetime
import re

import pandas as pd
import pytest

import evocf
from evocf.audits import values
from tests.audits.support import APPROVAL, FEATURES, ROWS, approves, audit_of

BASE = [1] * 30 + [2] * 25 + ["young"] * 5


def test_the_conclusion_and_the_table_are_those_of_compare(report):
    audit = audit_of({"a": [*BASE, "met", "failed"], "b": [4] * 28 + ["young"] * 12})
    text, gap = report(audit, by="team"), audit.compare("team").loc["b", "recourse"]
    low, high = (round(-100 * gap[end]) for end in ("difference_low", "difference_high"))
    assert (
        "Conclusion 100 of the 102 rows needed a change to reach approval. Recourse, an allowed "
        "change that gets there, was found for 83 of them (83%). For 17, it is proven that there "
        "is none. Where recourse was found, its median cost is 2. It costs 1 to change weekly pay "
        "by €100. 1 row could not be explained; no figure counts such rows. Groups are compared "
        "with “team: a”, the reference. Compared with "
        "“team: a”, “team: b” had recourse less often (70% against 92%) and faced a more costly "
        "change (4 against 1.5). Nothing is known of the rows that could not be explained, in "
        "“team: a” (1 of 62)."
    ) in text
    for words in (
        f"in need 70% of 40 55% to 82% 92% of 60 82% to 96% −22 points −{low} to −{high} Less",
        "For 17 rows, it is proven that no allowed change",
        "raise weekly pay by €300 28 change housing to owning 28",
        "“age cannot change”. Lifting it alone gave an answer for 17 of the 17 rows",
        "without one. The search can miss a constraint, so the counts may be too low.",
        "these lists may be incomplete",
        "approval, where the model gives True",
        "makes 3 comparisons",
        "draws no legal conclusion",
    ):
        assert words in text
    reverse = report(audit, by="team", reference="b", budget=1)
    assert "“team: a” had recourse within a budget of 1 more often (50% against 0%)" in reverse


def test_a_rule_reads_as_words(report):
    def pay_stays_low(candidates, row):
        return candidates["pay"] <= 600

    explainer = evocf.Explainer(approves, features=FEATURES)
    limits = evocf.Constraints(rules=[pay_stays_low])
    audit = explainer.explain_many(ROWS.loc[[1]], APPROVAL, constraints=limits)
    assert "Constraints the rule “pay stays low” must hold" in report(audit)


def test_the_report_says_what_was_audited_and_when(report):
    audit, before = audit_of({"a": BASE}), datetime.date.today()
    text = report(audit, title="Loans <b>", about={"Model": "Card <4>", "Period": 2024})
    top = "Audit of recourse Loans <b> Model Card <4> Period 2024 Audited 60 rows. Date "
    assert text.startswith((f"{top}{before} ", f"{top}{datetime.date.today()} "))
    assert report(audit, about={"date": "1 May"}).startswith(
        "Audit of recourse Who could reach approval, and at what cost? date 1 May Audited 60 rows. "
        "Conclusion"
    )


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"title": 3}, TypeError, "title must be text"),
        ({"about": "loans"}, TypeError, "about must be a dict"),
        ({"plans": "plans.json"}, TypeError, "the Plans that explain_group gives, not str"),
        ({"strata": "home"}, ValueError, "Give by too"),
        ({"by": "team", "strata": "hom"}, ValueError, "strata names 'hom'"),
    ],
)
def test_bad_arguments_are_refused(report, arguments, error, cause):
    with pytest.raises(error, match=cause):
        report(audit_of({"a": [1]}), **arguments)


def test_too_few_rows_are_no_all_clear(report):
    text = report(audit_of({"a": BASE, "b": [1, 1, 2, 2, 2, 2, 2]}), by="team")
    assert (
        "There are too few rows to tell whether recourse or cost differs for “team: b”. That is no "
        "all-clear: a gap of up to 27 percentage points is not ruled out."
    ) in text
    assert text.count("Too few rows to tell") == 3  # twice in the table, and once below it
    assert not re.search(
        "(less|more) often|costs more|within 5", text.partition("Limits of")[0], re.IGNORECASE
    )


def test_only_a_narrow_interval_shows_that_groups_are_close(report):
    text = report(audit_of(dict.fromkeys("ab", [1] * 80)), by="team")
    assert "within 5 points of the reference's, and each median cost within 10%" in text
    assert "to tell" not in text
    text = report(audit_of(dict.fromkeys("ab", [1] * 40)), by="team")
    assert "too few rows to tell whether recourse differs" in text


def test_who_needs_a_change_is_compared_where_some_rows_need_none(report):
    needy, spared = [1] * 30 + ["met"] * 10, [1] * 40 + ["met"] * 120 + ["failed"] * 5
    text = report(audit_of({"a": needy, "b": spared}), by="team")
    assert "“team: a” needed a change more often (75% against 25%)." in text
    assert "+50 points +33 to +62 More often" in text
    text = report(audit_of({"a": BASE, "b": BASE}), by="team")
    assert ("of all rows" in text, "makes 2 comparisons" in text) == (False, True)


def test_where_medians_are_infinite_recourse_is_compared_at_budgets(report):
    teams = {"a": [1] * 20 + [2] * 5 + ["young"] * 30, "b": [2] * 5 + [4] * 15 + ["young"] * 24}
    text = report(audit_of(teams), by="team")
    assert "“team: b” had recourse within a budget of 1 less often (0% against 36%)" in text
    assert re.findall(r"Had recourse within a budget of (\d)", text) == ["1", "2", "4"]
    assert "budget of 2, of those in need 11% of 44 5% to 24% 45% of 55" in text
    assert not re.search(r"∞|\binf|\bnan\b|Median cost", text)


def test_the_blocker_of_a_few_rows_is_not_told(report):
    audit = audit_of({"a": [1] * 9 + ["young"]})
    plain, detailed = report(audit), report(audit, details=True)
    assert (plain.count("age cannot change"), detailed.count("age cannot change")) == (1, 4)
    assert "of 1 row without None is common enough to show." in plain
    assert not re.search("No single constraint|It is unknown", plain)


def test_groups_without_any_answer_have_no_cost(report):
    text = report(audit_of(dict.fromkeys("ab", ["young"] * 9)), by="team")
    assert "Too few rows have an answer to compare median costs." in text
    assert not re.search(r"∞|\bnan\b|few budgets", text)


def test_no_person_shows_unless_asked_for(report):
    audit = audit_of({"a": BASE, "lone": [4, *["met"] * 3]})
    secrets = ("person 60", "team: lone 4 rows", "€300", "to owning")
    plain = report(audit, by="team", reference="lone")
    detailed = report(audit, by="team", details=True)
    assert [secret in plain for secret in secrets] == [False] * 4
    assert [secret in detailed for secret in secrets] == [True] * 4
    assert "since fewer than 5 rows are known to need a change: “team: lone”." in plain


def test_a_large_group_that_is_rarely_refused_is_compared_in_who_needs_a_change(report):
    teams = {"spared": [1] * 4 + ["met"] * 196, "needy": [1] * 60 + ["met"] * 40}
    text = report(audit_of(teams), by="team", reference="spared")
    assert "Compared with “team: spared”, “team: needy” needed a change more often" in text
    assert "No groups could be compared in recourse or cost" in text
    text = report(audit_of(teams | {"third": [2] * 30}), by="team", reference="spared")
    assert "Compared with “team: spared”, “team: third” needed a change more often" in text
    assert "Compared with “team: needy”, “team: third” faced a more costly change" in text
    assert "to say anything of recourse for “team: spared”." in text
    assert "For recourse and cost, the reference is “team: needy”" in text


def test_of_many_groups_the_largest_are_shown_and_the_rest_are_named(report):
    text = report(audit_of({f"t{n}": [1] * (5 + n) for n in range(23)}), by="team")
    assert "and 19 more groups. That is no all-clear" in text
    assert "for lack of room: “team: t0” and “team: t1”." in text
    assert ("team: t2 " in text, "team: t1 " in text) == (True, False)


@pytest.mark.parametrize(
    ("kind", "finding", "is_tabled"),
    [
        ("young", "“team: last” had recourse less often (0% against 100%)", True),
        ("failed", "could not be explained, in “team: last” (60 of 60).", False),
    ],
)
def test_the_smallest_of_many_groups_gets_no_all_clear(report, kind, finding, is_tabled):
    teams = {f"t{n}": [1] * 85 for n in range(25)} | {"last": [kind] * 60}
    conclusion, _, rest = report(audit_of(teams), by="team").partition("This describes")
    assert finding in conclusion
    assert "and 21 more groups, each share compared lies within 5 points" in conclusion
    assert ("team: last 0% of 60" in rest) == is_tabled


def test_a_small_group_that_needs_a_change_far_more_often_comes_before_larger_ones(report):
    teams = {f"t{n}": [1] * 30 + ["met"] * 170 for n in range(22)}
    teams |= {f"u{n}": [1] * 50 + ["met"] * 150 for n in range(5)} | {"last": [1] * 25}
    text = report(audit_of(teams), by="team", reference="t0")
    assert "reference. Compared with “team: t0”, “team: last” needed a change more often" in text


def test_the_cost_of_a_few_answers_is_neither_told_nor_drawn(report):
    audit = audit_of({"a": [4] + ["young"] * 9})
    for words in ("its median cost is 4", "Recourse at each cost"):
        assert (words in report(audit), words in report(audit, details=True)) == (False, True)


def test_the_notes_of_results_reach_the_summary_and_the_report(report):
    rows = pd.DataFrame({"pay": [400, 2000], "age": 5, "home": ["Own", "own"]})
    audit = evocf.Explainer(approves, features=FEATURES).explain_many(rows, APPROVAL)
    assert audit.summary()["notes"].tolist() == [result.notes for result in audit]
    plain, detailed = report(audit), report(audit, details=True)
    assert "There is a doubtful value in 2 rows" in plain
    assert [("Did you mean 'own'?" in text) for text in (plain, detailed)] == [False, True]


def test_blockers_that_were_not_sought_are_unknown(report):
    text = report(audit_of({"a": BASE}, blockers=False))
    assert "It is unknown which constraints are in the way. For 5 rows" in text
    assert "No single constraint" not in text


def test_without_a_row_to_compare_the_report_says_so(report):
    text = report(audit_of({"a": ["failed", "met"]}), by="team")
    assert "No row is known to need a change" in text
    assert "No groups could be compared" in text


def test_rounding_never_reaches_zero_or_all():
    assert [values.percent(share) for share in (0, 0.004, 0.996, 1)] == [
        "0%",
        "<1%",
        ">99%",
        "100%",
    ]
    assert [values.signed_points(gap) for gap in (0, 0.0004, -0.126)] == ["0", "+0.04", "−13"]
