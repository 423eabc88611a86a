"""Rows side by side and cards, which the live page and the report draw with the same code."""

import numpy as np
import pytest
from playwright.sync_api import expect

import evocf
from tests.app.support import press, settled, value
from tests.browsers import PHONE
from tests.views.cases import DATA, EXPLAINER, ROW, TARGET, score

LINES_OF_TEXT = """one => {
  const range = document.createRange();
  range.selectNodeContents(one);
  return range.getClientRects().length;
}"""


def test_rows_stay_side_by_side_under_other_limits_but_not_for_another_row(open_app):
    page = open_app()
    titles = page.locator("#comparison th[data-index]")
    for changed in ("home", "income"):
        card = page.locator("#picks .card", has=page.locator(".feature", has_text=changed))
        card.get_by_role("button", name="Compare", pressed=False).first.click()
    page.get_by_label("Lock home").check()
    expect(titles.first).to_have_text("Earlier answerfound under other limits")
    expect(titles).to_have_count(2)
    expect(page.locator("#comparison").get_by_role("button", name="Carry on")).to_have_count(1)
    page.get_by_label("Lock home").uncheck()
    expect(page.locator("#comparison").get_by_role("button", name="Carry on")).to_have_count(2)
    value(page, "debt").fill("7")
    expect(settled(page).locator("#comparison")).to_be_hidden()


@pytest.mark.parametrize(("sign", "ends"), [(1, (2, np.inf)), (-1, (-np.inf, -2))])
def test_the_best_outcome_is_bold(open_report, sign, ends):
    explainer = evocf.Explainer(lambda rows: sign * score(rows), DATA)
    result = explainer.explain(ROW, evocf.Target.between(*ends))
    outcomes, page = sign * result.objectives["prediction"][:10], open_report(result)
    for index in (outcomes.idxmin(), outcomes.idxmax()):
        page.locator(f"#rows-{index}").click()
        press(page, "Compare", "#rows .opened")
    bold = page.locator("#comparison tr.measure", has_text="Prediction").locator(".best")
    expect(bold).to_have_text([f"{sign * outcomes.max():g}"])


def test_a_report_offers_no_table_of_no_rows(open_report):
    page = open_report(EXPLAINER.explain(ROW, TARGET))
    expect(page.locator("#download")).to_be_enabled()
    page.locator("#ticks input").evaluate_all("all => all.forEach(one => one.click())")
    expect(page.locator("#download")).to_be_disabled()


def test_on_a_phone_the_report_keeps_every_row_and_says_that_it_scrolls(open_report):
    result = EXPLAINER.explain(ROW, TARGET, constraints=evocf.Constraints(exclude_records=False))
    page = open_report(result, viewport=PHONE)
    titles, hint = page.locator("#comparison th[data-index]"), page.locator("#comparison-scrolls")
    for index in result.counterfactuals.index[:7]:
        page.locator(f"#rows-{index}").click()
        press(page, "Compare", "#rows .opened")
    expect(titles).to_have_count(7)
    expect(hint).to_be_visible()
    name = page.locator("#comparison tbody th", has_text="Implausibility")
    assert name.evaluate(LINES_OF_TEXT) == 1

    tick = page.locator("#ticks input").first
    tick.evaluate("one => one.click()")
    expect(page.locator("#comparison .outside-limits").first).to_have_text("outside your limits")
    tick.evaluate("one => one.click()")
    expect(page.locator("#comparison .outside-limits")).to_have_count(0)
    expect(titles).to_have_count(7)
    page.set_viewport_size({"width": 1600, "height": 800})
    expect(hint).to_be_hidden()


def test_a_card_of_many_changes_is_short_until_it_is_opened(open_report):
    features = {f"x{n}": evocf.Numeric(0, 1, decimals=0) for n in range(29)}
    explainer = evocf.Explainer(lambda rows: rows.sum(axis=1), features=features)
    row, limits = dict.fromkeys(features, 0), evocf.Constraints(allowed={n: [1] for n in features})
    page = open_report(explainer.explain(row, evocf.Target.between(29, 29), constraints=limits))
    changes = page.locator("#picks .change").locator("visible=true")
    expect(changes).to_have_count(6)
    page.emulate_media(media="print")
    expect(changes).to_have_count(29)
    page.emulate_media(media="screen")
    press(page, "Show all 29 changes", "#picks")
    expect(changes).to_have_count(29)
