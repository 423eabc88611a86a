"""Plans on a page of their own, and in an audit's report."""

import re

import pandas as pd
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
    assert f"costs least: it would get {covered} rows there" in text
    actions = re.findall(r"^\d\. (.* \((\d+) rows?\))$", repr(plans), re.MULTILINE)
    assert len(actions) > 3
    assert all(action in text for action, takers in actions if int(takers) >= 5)
    assert f"north {coverage_line(plans, 'region', 'north')}" in text


def test_a_small_group_is_named_and_gets_no_figure(report):
    text = report(usual_plans(), by=["few"] * 4 + ["many"] * 56)
    assert "few rows needed a change: “few”." in text
    assert re.findall(r"(few|many) \d+ \d+%", text) == ["many"]


def plans_for(pays, **options):
    """Approval takes 5,000, and the best paid in the data has 9,876."""
    data = pd.DataFrame({"pay": [0, 9876]})
    explainer = evocf.Explainer(lambda rows: rows["pay"] >= 5000, data, distance="manhattan")
    limits = evocf.Constraints(steps={"pay": 1}, **options)
    return explainer.explain_group(pd.DataFrame({"pay": pays}), APPROVAL, constraints=limits)


@pytest.mark.parametrize("others", [[6000] * 9, [4900] * 9])
def test_the_page_does_not_show_one_persons_shortfall(report, others):
    plans = plans_for([4263, *others])
    assert "by 737" in str(plans)
    plans = plans[-1:]  # without the plan in which all take that action
    text = report(plans)
    assert ("737" in text, "could tell of a person" in text) == (False, True)
    assert ("Raise pay by 100. (9 rows) 1 more action that" in text) == (4900 in others)


def test_the_plot_has_no_plan_of_a_few_rows(report, monkeypatch):
    drawn = []
    monkeypatch.setattr("evocf.plans.page.draw_plans", lambda _, front, *rest: drawn.append(front))
    plans = plans_for([4987, *[4900] * 9])
    report(plans)
    assert (plans.objectives["coverage"].min(), drawn[0]["coverage"].min()) == (0.1, 1)


def test_the_page_gives_the_end_of_a_range_only_if_it_is_nobodys_value(report):
    pays = [0] * 5 + [4900] * 5
    plans = plans_for(pays)
    assert "at or below 9876" in str(plans).replace(",", "")
    assert "at or below the top of its range" in (text := report(plans))
    assert "876" not in text
    assert "at or below 9000" in report(plans_for(pays, bounds={"pay": (0, 9000)})).replace(",", "")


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
