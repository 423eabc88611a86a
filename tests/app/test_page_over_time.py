"""The page between two answers, in two tabs, and when its server stops."""

import re
import subprocess
import sys
import tomllib
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect

import evocf
from tests.app.support import DATA, press, score, settled, value


def downloaded(page, name, within="#downloads"):
    with page.expect_download() as download:
        press(page, name, within)
    return download.value.path().read_text("utf-8")


def first_option(page):
    return page.locator("#options li span").first.evaluate("s => s.firstChild.data")


def test_nothing_of_an_earlier_question_can_be_acted_on(open_app):
    page, held = open_app(), []
    actions = page.locator("#answer .action").locator("visible=true")
    old_advice = first_option(page)
    page.route("**/{search,advice,decision}", lambda route: held.append(route))

    def release(name):
        while not (routes := [each for each in held if each.request.url.endswith(name)]):
            page.wait_for_timeout(20)
        held.remove(routes[0])
        routes[0].continue_()

    value(page, "debt").fill("9")
    expect(actions).to_have_count(0)
    assert page.locator("#turns-0").evaluate("marks => marks.inert")
    expect(page.locator("#downloads button:enabled")).to_have_count(0)

    release("decision")
    release("search")  # the front is there, and its advice is not
    expect(page.locator("#options")).to_have_text("Working it out …")
    expect(page.get_by_role("button", name="Carry on from here").first).to_be_visible()
    expect(page.locator("#downloads button:enabled")).to_have_text(["Report", "Table", "TOML"])

    release("advice")
    assert first_option(settled(page)) != old_advice
    page.unroute_all()
    press(page, "Try it")
    expect(page.locator("#verdict")).to_contain_text("Reaches")
    settled(page).route("**/advice", lambda route: held.append(route))
    press(page, "Undo")
    expect(page.locator("#headline")).to_contain_text("strateg")
    expect(page.locator("#answer")).not_to_contain_text("Nothing needs to change")
    expect(value(page, "debt")).to_have_value("9")
    release("advice")


def test_each_tab_has_its_own_question_and_its_own_downloads(open_app):
    bonus = [0]  # as under a time limit, the same question gets another answer each time
    explainer = evocf.Explainer(lambda rows: score(rows) + bonus[0], DATA)
    page = open_app(explainer, constraints=evocf.Constraints(mutable=["income"]))
    bonus[0] = 2
    with page.context.expect_page() as opened:
        page.evaluate("open(location.href, '_blank', 'noopener')")
    other = settled(opened.value)
    assert first_option(page) != first_option(other)
    for tab in (page, other):
        assert first_option(tab) in downloaded(tab, "Letter")

    value(other, "debt").fill("7")
    value(page, "debt").fill("9")
    page.get_by_label("Lock home").uncheck()
    page.reload()
    expect(value(page, "debt")).to_have_value("9")
    expect(page.get_by_label("Lock home")).not_to_be_checked()
    expect(value(other, "debt")).to_have_value("7")


def test_typing_is_undone_edit_by_edit_and_never_changed(open_app):
    page = open_app()
    debt = value(page, "debt")
    page.clock.set_fixed_time(0)
    for text in ("12", "34"):
        debt.select_text()
        debt.press_sequentially(text)
        debt.blur()
    debt.fill("5")
    page.clock.set_fixed_time(2)  # a pause, without leaving the box
    debt.fill("56")
    for name, text in [("Undo", "5"), ("Undo", "34"), ("Undo", "12"), ("Redo", "34")]:
        press(page, name)
        expect(debt).to_have_value(text)
    for typed, stepped in {"93,5": "93,5", "1 200": "1201"}.items():
        debt.fill(typed)
        debt.press("ArrowUp")
        expect(debt).to_have_value(stepped)
    expect(page.get_by_role("button", name="Redo")).to_be_disabled()


def test_a_question_outlives_its_server(open_app, serve):
    page = open_app()
    page.route("**/row", lambda route: route.abort(), times=1)
    press(page, "New row")
    press(page, "Try again")
    expect(page.locator("#row-name")).to_have_text("A new row")
    value(page, "debt").fill("17")
    expect(page.locator("#row-name")).to_have_text("A new row, edited")

    settled(page).client.server.stop()
    value(page, "years").fill("2")
    expect(page.get_by_role("alert")).to_contain_text("The server has stopped")
    assert tomllib.loads(downloaded(page, "Save the last answered", "#error"))["row"]["debt"] == 17

    again = serve(port=urlsplit(page.client.address).port)
    page.goto(again.address)
    expect(value(settled(page), "debt")).to_have_value("17")
    expect(value(page, "years")).to_have_value("2")
    again.server.stop()
    page.goto(serve(row=3, port=urlsplit(again.address).port).address)  # another first question
    expect(settled(page).locator("#row-name")).to_have_text("Row 3")


def test_the_banners_route_keeps_all_that_was_typed(open_page, tmp_path):
    @contextmanager
    def running(*flags):
        command = [sys.executable, "-m", "evocf", "serve", "--model", "tests.views.cases:score"]
        command += ["--data", tmp_path / "data.csv", "--row", "3", "--between", "2", "inf"]
        command += ["--no-browser", *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield process.stdout.readline().strip()
            finally:
                process.terminate()

    DATA.to_csv(tmp_path / "data.csv", index=False)
    with running() as address:
        page = settled(open_page(address))
    value(page, "debt").fill("17")
    page.get_by_label("Lock home").check()
    banner = page.get_by_role("alert")
    expect(banner).to_contain_text("open its new address in this tab")
    flags = re.search(r"Start it again as before, with (.+?) \(", banner.inner_text())[1]
    with running(*flags.split()) as address:
        page.goto(address)
        expect(value(settled(page), "debt")).to_have_value("17")
        expect(page.get_by_label("Lock home")).to_be_checked()
