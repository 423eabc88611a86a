"""The app and the report with 73 features, in Chromium and Firefox, wide and narrow."""

import json
from functools import cache

import pytest

from tests.app.support import wide_case
from tests.browsers import DESKTOP, PATIENCE, PHONE

pytestmark = pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])

UNTIL = """new Promise((done, fail) => {{
  const timer = setInterval(() => document.querySelector({}) && done(clearInterval(timer)), 20);
  setTimeout(fail, {});
}})"""
CUT_OFF = """[...document.querySelectorAll({})].filter(one => {{
  const box = one.getBoundingClientRect();
  const {{ left, right }} = one.closest(".scroll, .pane, body").getBoundingClientRect();
  return box.width && (box.left < left - 1 || box.right > Math.min(right, innerWidth) + 1);
}}).map(one => one.outerHTML.slice(0, 200))"""


@cache
def wide_result():
    explainer, question = wide_case()
    return explainer.explain(**question)


def until(browser, selector):
    browser.evaluate(UNTIL.format(json.dumps(selector), 1000 * PATIENCE))


def centre(browser, selector, scrolls=False):
    return browser.evaluate(f"""(one => {{
      if ({json.dumps(scrolls)}) one.scrollIntoView({{ block: "center" }});
      const box = one.getBoundingClientRect();
      return [box.x + box.width / 2, box.y + box.height / 2];
    }})(document.querySelector({json.dumps(selector)}))""")


def assert_stays_when_clicked(browser, selector, then):
    """`then` selects something once the click has had its whole effect."""
    before = centre(browser, selector, scrolls=True)
    browser.click(*before)
    until(browser, then)
    assert centre(browser, selector) == pytest.approx(before, abs=1.5)


def assert_nothing_is_cut_off(browser, selector):
    assert browser.evaluate(f"document.querySelectorAll({json.dumps(selector)}).length") > 50
    assert browser.evaluate(CUT_OFF.format(json.dumps(selector))) == []
    assert browser.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_report_holds_still_and_cuts_nothing_off(any_browser, viewport, tmp_path):
    wide_result().save(tmp_path / "why.html")
    any_browser.open((tmp_path / "why.html").as_uri(), viewport)
    until(any_browser, "#picks .card")
    any_browser.evaluate("""document.getElementById("limits").open = true""")
    assert_nothing_is_cut_off(any_browser, ".lines td, .card, .tick, .sliders *, #chart")
    assert_stays_when_clicked(any_browser, "#rows tbody tr:nth-child(4)", "#rows .opened")
    assert_stays_when_clicked(any_browser, "#rows .opened button", "#comparison th[data-index]")
    assert_stays_when_clicked(any_browser, ".tick", ".tick :checked")
    assert_stays_when_clicked(any_browser, "#most-distance", "#most-distance[aria-valuetext]")


def test_the_app_holds_still_and_cuts_nothing_off(any_browser, viewport, serve):
    explainer, question = wide_case()
    any_browser.open(serve(explainer, **question).address, viewport)
    at_rest = "body:has(#answer[aria-busy=false]) #features:not(.unmarked)"
    until(any_browser, at_rest)
    feature = '[data-place="40"]'
    assert_stays_when_clicked(any_browser, f"{feature} .opener", "#limits-40 input")
    assert_nothing_is_cut_off(
        any_browser, "button:not(.link), input, select, label, .lines td, .card, #chart"
    )
    assert_stays_when_clicked(any_browser, f"{feature} .ticked", f"{at_rest} :checked[type]")
    assert_stays_when_clicked(any_browser, f"{feature} .slider", f"{at_rest} .edited")

    any_browser.evaluate("""document.querySelector(".skip").click()""")
    any_browser.evaluate("""document.getElementById("undo").click()""")
    until(any_browser, at_rest)
    assert_stays_when_clicked(any_browser, "#rows tbody tr:nth-child(4)", "#rows .opened")
    assert_stays_when_clicked(any_browser, "#rows .opened button", "#comparison th[data-index]")
