"""Plans on a page of their own, and in an audit's report."""

import re

import pytest

import evocf
from tests.plans.support import APPROVAL, EXPLAINER, PEOPLE, usual_plans

QUICK = evocf.Evolution(max_evaluations=200)


@pytest.fixture(scope="module")
def audit():
    return EXPLAINER.explain_many(PEOPLE, APPROVAL, method=QUICK)


def coverage_line(plans, by, group):
    lines = [plans[pick].summary(by).loc[group] for pick in plans._picks()]
    return f"{lines[0]['rows']:.0f} " + " ".join(f"{line['coverage']:.0%}" for line in lines)


def test_the_page_has_the_printed_plans_and_whom_they_cover(report):
    plans = usual_plans()
    text = report(plans, by="region", title="<i>Offers</i>", about={"Model": "Card 4"})
    assert text.startswith("Plans <i>Offers</i> Model Card 4 Planned for 60 rows. Date")
    covered = plans.best().assignment["action"].count()
    assert f"The widest plan found would get {covered} of them there" in text
    actions = [line[3:] for line in repr(plans).splitlines() if line[1:3] == ". "]
    assert len(actions) > 3
    assert all(action in text for action in actions)
    assert f"north {coverage_line(plans, 'region', 'north')}" in text


def test_a_small_group_is_named_and_gets_no_figure(report):
    text = report(usual_plans(), by=["few"] * 4 + ["many"] * 56)
    assert "few rows needed a change: “few”." in text
    assert re.findall(r"(few|many) \d+ \d+%", text) == ["many"]


def test_without_a_plan_the_page_says_why(report):
    plans = EXPLAINER.explain_group(PEOPLE, APPROVAL, constraints=evocf.Constraints(mutable=[]))
    assert "No shared action was found" in report(plans, by="region")


def test_a_report_shows_plans_by_the_audits_groups(audit, report):
    plans, halves = usual_plans(), ["first"] * 30 + ["second"] * 30
    text = report(audit, by=halves, plans=plans)
    assert f"second {coverage_line(plans, halves, 'second')}" in text
    assert "other constraints than the audit" not in text


def test_plans_for_other_rows_or_constraints_are_not_passed_off_as_the_audits(audit, report):
    limits = evocf.Constraints(immutable=["home"])
    plans = EXPLAINER.explain_group(PEOPLE[::-2], APPROVAL, constraints=limits, max_actions=1)
    text = report(audit, by="region", plans=plans)
    assert f"south {coverage_line(plans, 'region', 'south')}" in text
    assert "other constraints than the audit: home cannot change." in text
    text = report(audit, by=["first"] * 30 + ["second"] * 30, plans=plans)
    assert ("for other rows" in text, "Whom each plan covers" in text) == (True, False)
