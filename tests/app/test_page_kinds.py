"""The page for other kinds of question: with causes, several targets, gaps, or no answer."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.tree import DecisionTreeClassifier

import evocf
from evocf import Constraints, Target
from tests.app.support import DATA, ROW, TARGET, press, score, settled, value
from tests.browsers import PHONE

IS_CUT_OFF = "one => one.scrollWidth > one.clientWidth || one.scrollHeight > one.clientHeight"


def test_effects_show_and_are_carried_on_with(open_app):
    causes = evocf.Causes({"debt": ["income"]}, equations={"debt": lambda rows: -rows["income"]})
    limits = Constraints(mutable=["income"], indirect=["debt"])
    page = open_app(evocf.Explainer(score, DATA, causes=causes), constraints=limits)
    expect(page.locator("#without-effects")).to_be_visible()
    expect(page.locator("#picks .change:has(.follows)")).to_contain_text("6 → 4")
    expect(page.locator("#options")).to_contain_text("is expected to take debt")
    press(page, "Carry on", "#picks")
    expect(value(page, "debt")).to_have_value("4")
    expect(page.locator("#verdict")).to_contain_text("Reaches")


def test_several_targets_on_a_phone_are_said_in_full_and_so_is_an_error(open_app):
    models = {"the credit score": score, "the debt left": lambda rows: rows["debt"]}
    target = Target.all({"the credit score": TARGET, "the debt left": Target.between(0, 4)})
    page = open_app(evocf.Explainer(models, DATA), target, viewport=PHONE)
    expect(page.locator("#verdict")).to_contain_text("from 0 to 4 for 'the debt left'")
    for part in ("#decision", "#verdict"):
        assert not page.locator(part).evaluate(IS_CUT_OFF)

    page.get_by_role("heading", name="Target").click()
    debt = page.get_by_role("group", name="the debt left")
    debt.get_by_label("Aim for").select_option("value")
    expect(debt.get_by_label("At most")).to_be_hidden()
    expect(page.get_by_role("alert")).to_contain_text("the debt left, Value: Type a number")
    page.get_by_role("heading", name="Target").click()
    page.locator("#question").evaluate("pane => pane.scrollTo(0, pane.scrollHeight)")
    press(page, "Show me")
    expect(debt.locator(".complaint")).to_be_in_viewport(ratio=1)
    debt.get_by_label("Value", exact=True).fill("1")
    debt.get_by_label("Give or take").fill("0")
    expect(page.locator("#verdict")).to_contain_text("within 0 of 1")
    press(settled(page), "Answer", "nav")
    press(page, "Carry on", "#picks")
    expect(value(page, "debt")).to_have_value("1")


def test_without_an_answer_there_are_near_misses_and_no_advice(open_app):
    page = open_app(target=Target.between(99, np.inf))
    expect(page.locator("#headline")).to_contain_text("impossible")
    expect(page.locator("#remarks")).to_contain_text("Closest: if")
    expect(page.locator("#misses tbody tr").first).to_be_visible()
    for part in ("#advice", "#picks", "#blockers"):
        expect(page.locator(part)).to_be_hidden()


@pytest.mark.parametrize(("mutable", "panel"), [(None, "#advice"), ([], "#why")])
def test_reasons_are_shown_with_advice_and_without(open_app, mutable, panel):
    page = open_app(constraints=Constraints(mutable=mutable))
    expect(page.locator(f"{panel} #reasons")).to_contain_text("Income: 3 (typically")


def test_a_limit_kept_from_another_row_is_not_passed_off_as_advice(open_app):
    page = open_app(constraints=Constraints(bounds={"income": (None, 8)}))
    expect(page.locator("#overall-words")).to_have_text("on income")
    expect(page.locator("#broken")).to_be_hidden()
    value(page, "income").fill("11")
    expect(page.locator("#headline")).to_contain_text("already reaches")
    expect(settled(page).locator("#advice")).to_be_hidden()
    press(page, "Lift: income stays at 8 or below", "#broken")
    expect(page.locator("#remarks")).to_contain_text("Nothing needs to change")
    expect(page.locator("#overall-words")).to_have_text("none")


def test_advice_says_that_it_leaves_an_empty_cell_alone(open_app):
    explainer = evocf.Explainer(lambda rows: score(rows.fillna({"debt": 9})), DATA)
    limits = Constraints(mutable=["debt"])
    page = open_app(explainer, row=ROW | {"debt": np.nan}, constraints=limits)
    said = "Advice leaves missing values and special codes as they are"
    expect(page.locator("#options")).to_contain_text(said)
    press(page, "Let advice fill them in")
    expect(page.locator("#options li")).to_contain_text("debt")
    expect(page.get_by_label("Fill in missing values")).to_have_value("yes")


def test_further_classes_can_be_chosen(open_app):
    data = pd.DataFrame({"x": range(40)})
    model = DecisionTreeClassifier().fit(data, np.repeat(["a", "b", "c", "d"], 10))
    page = open_app(evocf.Explainer(model, data), evocf.Target.label(["d", "c"]), {"x": 0})
    expect(page.locator("#answer")).to_contain_text("to reach 'd' or 'c'")
    page.get_by_role("heading", name="Target").click()
    page.locator('[name="target.0.or1"]').select_option("b")
    expect(page.locator("#answer")).to_contain_text("to reach 'd', 'c' or 'b'")
    for field in ("or0", "or1"):
        page.locator(f'[name="target.0.{field}"]').select_option("")
    expect(page.locator('[name="target.0.or1"]')).to_be_hidden()
    assert 'label = "d"' in page.client.download(
        "question", page.client.fields({"target.0.or0": ""})
    )
    assert '"d",\n    "c",' in page.client.download("question", page.client.fields())
