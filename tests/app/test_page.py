"""The page in Chromium, against the real server. `open_page` also fails on any console error."""

import re
import tomllib

import pytest
from playwright.sync_api import expect

import evocf
from evocf import Constraints, Explainer, Numeric, Target
from tests.app.support import (
    DATA,
    EXPLAINER,
    ROW,
    TARGET,
    Gate,
    press,
    score,
    settled,
    value,
    wide_case,
)
from tests.browsers import PATIENCE, PHONE
from tests.views.cases import FORMULA, MARKUP, ODD_NAMES, case
from tests.views.test_report import assert_shows, centre_of_rightmost_point, indices


def assert_answers(page, row=ROW, target=TARGET, **limits):
    assert_shows(settled(page), EXPLAINER.explain(row, target, constraints=Constraints(**limits)))


def test_a_row_is_found_in_the_data_or_typed_in(open_app):
    page = open_app(row=None)
    wanted = DATA.query("debt > 2 and income < 9 and home == 'rent'")
    page.get_by_role("searchbox", name="Search the rows").fill("debt > 2, income < 9, rent")
    expect(page.locator("#found")).to_contain_text(f"of {len(wanted)} rows")
    page.get_by_label("Target not reached").check()
    wanted = wanted[score(wanted) < 2]
    expect(page.locator("#matches tbody button")).to_have_text(list(map(str, wanted.index[:10])))
    page.locator("#matches tbody tr").nth(1).locator("td").last.click()
    expect(page.locator("#row-name")).to_have_text(f"Row {wanted.index[1]}")
    expect(page.locator("#outputs")).to_have_text(f"Prediction: {score(wanted).iloc[1]:g}")
    assert_answers(page, wanted.iloc[[1]])

    press(page, "New row")
    expect(page.locator("#row-name")).to_have_text("A new row")
    for name in ("income", "debt", "years"):
        value(page, name).fill(str(ROW[name]))
    value(page, "home").select_option("rent")
    assert_answers(page)


def test_a_double_click_in_the_finder_edits_nothing_behind_it(open_app):
    page = open_app(row=None)
    lines = page.locator("#matches tbody tr")
    expect(lines).to_have_count(10)
    lines.first.hover()
    sliders = [each.bounding_box() for each in page.locator("#features [type=range]").all()]
    x, y = sliders[0]["x"] + sliders[0]["width"] - 5, sliders[0]["y"] + sliders[0]["height"] / 2
    row = page.evaluate(f"document.elementFromPoint({x}, {y}).closest('tr').dataset.index")
    page.mouse.dblclick(x, y, delay=60)
    expect(settled(page).locator("#row-name")).to_have_text(f"Row {row}")
    press(page, "Undo")
    expect(page.locator("#row-name")).to_have_text("A new row")


def test_the_finder_marks_the_query_only_for_its_own_fault(open_app):
    page = open_app()
    query = page.get_by_role("searchbox", name="Search the rows")
    press(page, "Find a row")
    query.fill("home = rnet")
    expect(page.locator("#found")).to_contain_text("Did you mean 'rent'?")
    expect(query).to_have_attribute("aria-invalid", "true")
    query.fill("")
    press(page, "Close")
    page.get_by_role("heading", name="Target").click()
    page.locator('[name="target.0.low"]').fill("two")
    press(page, "Find a row")
    expect(page.locator("#found")).to_contain_text("correct the target. Type a number")
    expect(query).to_have_attribute("aria-invalid", "false")


def test_the_prediction_follows_an_edit_and_a_mark_turns_it(open_app):
    page = open_app()
    expect(page.locator("#verdict")).to_contain_text("Does not reach")
    value(page, "debt").fill("4")
    expect(page.locator("#outputs")).to_have_text("Prediction: 0")
    expect(value(page, "home").locator("option")).to_have_text(["other", "own ✓", "rent"])
    press(page, "Set income to 5")
    expect(page.locator("#verdict")).to_contain_text("Reaches")
    expect(page.locator("#turns-0")).to_have_text("Lost at 4")
    expect(page.locator("#remarks")).to_contain_text("Nothing needs to change")
    press(page, "Restore debt to 6")
    expect(page.locator("#outputs")).to_have_text("Prediction: 0")


def test_a_slider_turns_the_decision_at_its_mark(open_app):
    page = open_app()
    mark = page.locator(".feature-row").first.locator(".turn")
    expect(mark).to_be_visible()
    box = mark.bounding_box()
    page.mouse.click(box["x"], box["y"] + box["height"] / 2)
    expect(value(page, "income")).to_have_value("7")
    expect(page.locator("#verdict")).to_contain_text("Reaches")


def test_each_limit_and_the_target_start_a_new_search(open_app):
    page = open_app()
    page.get_by_label("Lock years").check()
    assert_answers(page, immutable=["years"])
    for name in ("income", "home"):
        press(page, f"Limits of {name}")
    page.locator("#limits-0").get_by_label("Direction").select_option("up")
    page.locator("#limits-0").get_by_label("At most", exact=True).fill("9")
    page.locator("#limits-0").get_by_label("Cost").fill("0.1")
    page.locator("#limits-3").get_by_role("checkbox", name="own").uncheck()
    page.get_by_role("heading", name="Target").click()
    page.locator("#targets").get_by_label("At least").fill("6")
    limits = {
        "immutable": ["years"],
        "increase_only": ["income"],
        "bounds": {"income": (None, 9)},
        "costs": {"income": 0.1},
        "allowed": {"home": ["other", "rent"]},
    }
    target = Target.between(6, float("inf"))
    assert_answers(page, ROW, target, **limits)
    letter = EXPLAINER.advise(ROW, target, constraints=Constraints(**limits)).letter()
    assert (
        f"1. {page.locator('#options li span').first.evaluate('s => s.firstChild.data')}" in letter
    )
    expect(page.locator(".summary").first).to_have_text("only up · at most 9 · cost factor 0.1")


def test_what_blocks_is_lifted_in_one_click(open_app):
    page = open_app()
    page.get_by_role("heading", name="Limits").click()
    press(page, "Lock all")
    expect(page.locator("#headline")).to_contain_text("impossible")
    expect(page.locator("#save-table")).to_be_disabled()
    press(page, "Lift: debt cannot change")
    expect(page.get_by_label("Lock debt")).not_to_be_checked()
    assert_answers(page, immutable=["income", "years", "home"])
    expect(page.locator(".proof")).to_contain_text("Proven nearest")


@pytest.mark.parametrize(
    ("limit", "words"),
    [({"immutable": ["debt"]}, "debt cannot change"), ({"max_changed": 0}, "at most 0")],
)
def test_a_limit_that_the_row_clashes_with_is_lifted_in_one_click(open_app, limit, words):
    kept = {"bounds": {"debt": (2, 8)}, "costs": {"debt": 2}, "steps": {"debt": 1}}
    page = open_app(constraints=Constraints(**kept, **limit))
    value(page, "debt").fill("9")
    lifts = page.get_by_role("alert").get_by_role("button", name="Lift")
    expect(lifts).to_have_count(2 if "immutable" in limit else 1)
    press(page, f"Lift: {words}", "#error")
    expect(page.get_by_role("alert")).to_be_hidden()
    assert_answers(page, {**ROW, "debt": 9}, **kept)


def test_a_point_is_compared_and_carried_on_from_and_that_is_undone(open_app):
    page, result = open_app(), EXPLAINER.explain(ROW, TARGET)
    page.mouse.click(*centre_of_rightmost_point(page), delay=50)
    press(page, "Compare", "#detail")
    (index,) = indices(page, "#detail .card")
    press(page, "Compare", "#picks")
    assert indices(page, "#comparison th[data-index]") == [
        index,
        result.best(1).objectives.index[0],
    ]
    expect(page.locator("#comparison tr", has_text="home")).to_contain_text("own")

    press(page, "Carry on", "#detail")
    expect(page.locator("#verdict")).to_contain_text("Reaches")
    for name, cell in result.counterfactuals.loc[index].items():
        expect(value(page, name)).to_have_value(str(cell))
    expect(settled(page).locator("#comparison")).to_be_hidden()
    press(page, "Undo")
    assert_answers(page)
    expect(page.locator("#comparison th[data-index]")).to_have_count(2)


def test_the_work_is_taken_away(open_app):
    page = open_app()
    page.get_by_label("Lock home").check()
    settled(page)
    files = {}
    for name in ("Letter", "Report", "Table", "TOML"):
        with page.expect_download() as download:
            press(page, name, "#downloads")
        files[download.value.suggested_filename] = download.value.path().read_text("utf-8")
    assert (
        page.locator("#options li span").first.evaluate("s => s.firstChild.data")
        in files["letter.html"]
    )
    assert "home cannot change" in files["report.html"]
    assert files["counterfactuals.csv"].startswith("\ufeffcounterfactual,income,")
    assert tomllib.loads(files["question.toml"])["immutable"] == ["home"]


def test_during_a_long_search_the_page_is_usable_and_the_newest_question_wins(open_app):
    gate = Gate()
    page = open_app(evocf.Explainer(gate, DATA))
    gate.is_open.clear()
    page.get_by_label("Lock home").check()
    assert gate.is_waiting.wait(PATIENCE)
    expect(page.locator("#progress")).to_be_visible()
    expect(page.get_by_role("button", name="Letter")).to_be_disabled()
    page.get_by_label("Lock home").uncheck()
    page.get_by_label("Lock income").check()
    gate.is_open.set()
    assert_answers(page, immutable=["income"])


def test_a_late_answer_never_replaces_a_newer_one(open_app):
    page = open_app()
    # The next request ignores that it is cancelled, and its whole answer comes when it is told to.
    page.evaluate("""() => {
      const real = fetch;
      window.fetch = async (path, { signal, ...rest }) => {
        window.fetch = real;
        const text = await (await real(path, rest)).text();
        await new Promise(release => Object.assign(window, { release }));
        return new Response(text);
      };
    }""")
    page.get_by_label("Lock home").check()
    expect(page.locator("#progress")).to_be_visible()
    for _ in range(100 * PATIENCE):
        if page.evaluate("'release' in window"):
            break
        page.wait_for_timeout(10)
    page.get_by_label("Lock income").check()
    settled(page).evaluate("release()")
    page.wait_for_timeout(300)
    assert_answers(page, immutable=["home", "income"])


def test_a_value_outside_its_range_or_its_limits_is_said(open_app):
    page = open_app(constraints=Constraints(bounds={"debt": (2, 8)}, allowed={"home": ["rent"]}))
    warnings = page.get_by_text(re.compile("Out of range|must change")).locator("visible=true")
    expect(warnings).to_have_count(0)
    value(page, "debt").fill("410")
    value(page, "home").select_option("own")
    expect(warnings).to_have_text(
        ["Out of range", "must change · at least 2 · at most 8", "must change · only rent"]
    )


def test_a_special_code_is_named_and_the_arrow_keys_skip_it(open_app):
    features = {"debt": Numeric(0, 20, decimals=0, special=[-7, 5])}
    explainer = Explainer(lambda rows: rows["debt"] < 2, features=features)
    page = open_app(explainer, Target.label(True), {"debt": 9})
    remarks = page.get_by_text(re.compile("Out of range|Special code")).locator("visible=true")
    value(page, "debt").fill("-7")
    expect(remarks).to_have_text(["Special code"])
    value(page, "debt").fill("4")
    value(page, "debt").press("ArrowUp")
    expect(value(page, "debt")).to_have_value("6")
    expect(remarks).to_have_count(0)


def test_a_bad_value_is_marked_at_its_field_and_stays_there(open_app):
    page = open_app()
    press(page, "Limits of debt")
    page.locator("#limits-1").get_by_label("Cost").fill("dear")
    press(page, "Limits of debt")
    value(page, "income").fill("3k")
    expect(value(page, "income")).to_have_accessible_description(
        "Type a number, such as 1200 or 0.5."
    )
    expect(page.locator("#progress-words")).to_contain_text("earlier question")
    page.reload()
    expect(value(page, "income")).to_have_value("3k")
    expect(value(page, "income")).to_have_attribute("aria-invalid", "true")
    value(page, "income").fill("3")
    expect(page.locator("#outputs")).to_have_text("Prediction: -2")
    press(settled(page), "Show me")
    expect(page.locator("#limits-1").get_by_label("Cost")).to_be_focused()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("2")
    assert_answers(page, costs={"debt": 2})
    expect(page.locator("#error")).to_be_hidden()
    assert page.locator("#question [aria-invalid]").count() == 0


def test_a_models_error_is_said(open_app):
    def model(rows):
        if (rows["income"] > 50).any():
            raise RuntimeError(MARKUP)
        return score(rows)

    page = open_app(evocf.Explainer(model, DATA))
    value(page, "income").fill("99")
    expect(page.get_by_role("alert")).to_contain_text(f"The model failed. RuntimeError: {MARKUP}")
    expect(page.locator("#verdict")).to_have_text("No decision")
    press(page, "Undo")
    assert_answers(page)
    expect(page.get_by_role("alert")).to_be_hidden()


def test_users_text_stays_text(open_app):
    row = {ODD_NAMES[name]: cell for name, cell in (ROW | {"years": 4}).items()}
    page = open_app(case("odd_names")[0], row=row, constraints=Constraints(mutable=[MARKUP]))
    press(page, f"Limits of {MARKUP}")
    press(page, "Compare", "#picks")
    press(page, "Find a row")
    for part in ("#features", "#picks", "#comparison", "#options", "#matches"):
        expect(page.locator(part)).to_contain_text(MARKUP)
    assert page.locator("img, b").count() == 0
    page.keyboard.press("Escape")
    press(page, "Carry on", "#picks")
    expect(page.locator("#verdict")).to_contain_text("Reaches")
    assert value(page, MARKUP).input_value() == FORMULA


def tab_to(page, target, most, key="Tab"):
    for _ in range(most):
        page.keyboard.press(key)
        if target.evaluate("one => one === document.activeElement"):
            return
    pytest.fail(f"{target} is more than {most} presses of {key} away.")


def test_73_features_by_keyboard_alone(open_app):
    explainer, question = wide_case()
    page = open_app(explainer, **question)
    keys, name = page.keyboard, "mean reading of sensor 48 last year"
    tab_to(page, page.get_by_role("searchbox", name="Find a feature"), 9)
    keys.type("sensor 480")
    expect(page.get_by_text("No feature has that in its name")).to_be_visible()
    keys.press("Backspace")
    tab_to(page, value(page, name), 1)
    own = int(question["row"][name].iloc[0])
    keys.press("ArrowUp")
    assert own < int(value(page, name).input_value()) <= own + 15
    tab_to(page, page.get_by_label(f"Lock {name}"), 4)
    keys.press("Space")
    keys.press("Enter")
    expect(settled(page).locator("#headline")).to_be_focused()
    assert name not in page.inner_text("#views")

    tab_to(page, page.locator("#strategies tbody button").first, 14)
    keys.press("Enter")
    tab_to(page, page.locator("#strategies").get_by_role("button", name="Compare"), 1)
    keys.press("Space")
    expect(page.locator("#comparison")).to_be_visible()
    tab_to(page, page.locator("#strategies").get_by_role("button", name="Carry on"), 1)
    keys.press("Enter")
    expect(page.locator("#verdict")).to_contain_text("Reaches")
    tab_to(page, page.get_by_role("button", name="Back to the question"), 1, "Shift+Tab")
    keys.press("Enter")
    expect(page.get_by_label(f"Lock {name}")).to_be_focused()


def test_on_a_phone_the_question_and_the_answer_take_turns(open_app):
    page = open_app(viewport=PHONE)
    expect(page.locator("#headline")).to_be_hidden()
    page.get_by_label("Lock home").check()
    found = len(
        EXPLAINER.explain(ROW, TARGET, constraints=Constraints(immutable=["home"])).objectives
    )
    press(page, f"Answer {found} found", "nav")
    expect(value(page, "income")).to_be_hidden()
    press(settled(page), "Try it")
    expect(page.locator("#verdict")).to_contain_text("Reaches")
    expect(page.locator("#verdict")).to_be_in_viewport()
