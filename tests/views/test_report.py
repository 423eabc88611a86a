"""The report in a real browser. `open_report` also fails on any console error or request."""

import codecs
import csv
import io
import re
from dataclasses import replace

import pandas as pd
import pytest
from playwright.sync_api import expect

import evocf
from tests.app.support import wide_case
from tests.result.cases import either_way, from_zeros
from tests.views.cases import CASES, FORMULA, MARKUP, result_of

POINTS = "#chart .scatterlayer .point"


def indices(page, selector):
    return page.locator(selector).evaluate_all("all => all.map(one => Number(one.dataset.index))")


def picks(page):
    return indices(page, "#picks .card")


def only(result, kept):
    frames = ("counterfactuals", "objectives", "matches_record")
    return replace(result, **{name: getattr(result, name)[kept] for name in frames})


def copies(result, count):
    frames = ("counterfactuals", "objectives", "matches_record")
    return {name: getattr(result, name).iloc[[0] * count].reset_index(drop=True) for name in frames}


def assert_shows(page, result):
    assert picks(page) == result._picks().counterfactuals.index.tolist()
    assert indices(page, "#rows tbody tr") == result.counterfactuals.index[:10].tolist()
    assert indices(page, "#strategies tbody tr") == result.strategies["best"][:10].tolist()
    plotted = trace(page, "Frontier")["x"] + trace(page, "Other counterfactuals")["x"]
    assert sorted(plotted) == sorted(result.objectives["distance"])


def trace(page, name):
    return page.evaluate("name => chart.data.find(trace => trace.name === name)", name)


def downloaded(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    return download.value.path().read_bytes()


def assert_downloads(page, result, folder):
    """The file of `save`, with each row's number before it."""
    result.save(folder / "saved.csv")
    saved = records((folder / "saved.csv").read_bytes())
    numbers = ["counterfactual", *map(str, result.counterfactuals.index)]
    assert records(downloaded(page)) == [
        [n, *cells] for n, cells in zip(numbers, saved, strict=True)
    ]


def records(content):
    assert content.startswith(codecs.BOM_UTF8)
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def centre_of_rightmost_point(page):
    """Where to aim: plotly takes the pointer on a layer above its points."""
    page.locator("#chart").scroll_into_view_if_needed()
    boxes = [point.bounding_box() for point in page.locator(POINTS).all()]
    box = max(boxes, key=lambda box: box["x"] + box["width"] / 2)
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def without_misses(result):
    empty = {name: getattr(result, name)[:0] for name in ("near_misses", "near_miss_objectives")}
    return replace(result, **empty)


@pytest.mark.parametrize("name", CASES)
def test_every_kind_of_result_says_what_print_says(open_report, name):
    result = result_of(name)
    page = open_report(result)
    text = " ".join(page.inner_text("body").split())
    for line in repr(result).splitlines():
        assert re.sub(r"^\d\. | This has the lowest .*| frontier\(.*", "", line) in text
    if result.status == "found":
        assert_shows(page, result)


def test_the_question_and_the_near_misses_are_stated(open_report):
    result = result_of("not_found")
    page = open_report(result)
    for words in ("income cannot change", "a prediction from 9 to 20", "rent"):
        assert words in page.inner_text("#question")
    assert page.locator(POINTS).count() == len(result.near_misses) + 1  # and the row itself
    page.locator("#misses tbody button").first.click()
    assert "does not reach the target" in page.inner_text("#detail")


def test_everything_follows_the_limits(open_report, tmp_path):
    result = result_of("found")
    page = open_report(result)
    page.get_by_role("checkbox", name="home").check()
    kept = result.counterfactuals["home"] == "rent"
    assert_shows(page, only(result, kept))

    page.get_by_role("slider", name="Features changed").press("Home")
    kept &= result.objectives["n_changed"] == 1
    assert_shows(page, only(result, kept))
    assert_downloads(page, only(result, kept), tmp_path)

    for tick in page.get_by_role("checkbox").all():
        tick.check()
    expect(page.locator("#nothing")).to_be_visible()
    assert picks(page) == []

    page.get_by_role("button", name="Reset").click()
    expect(page.locator("#nothing")).to_be_hidden()
    assert_shows(page, result)


def test_hundreds_of_rows_start_unfiltered_and_can_all_be_listed(open_report):
    result = result_of("one_point")
    many = copies(result, 300)
    many["objectives"]["distance"] = pd.Series(range(1, 301), dtype=float)
    many["matches_record"] = pd.Series([True] + [False] * 299)
    page = open_report(replace(result, **many))
    page.locator("#rows").get_by_role("button", name="Show all").click()
    assert indices(page, "#rows tbody tr") == list(range(300))
    assert indices(page, "#rows tr:has(.record)") == [0]


def test_rows_that_best_chose_keep_their_order(open_report):
    chosen = result_of("found").best(4, by="implausibility")
    assert picks(open_report(chosen)) == chosen.counterfactuals.index.tolist()


def test_a_click_or_the_keyboard_shows_a_rows_changes(open_report):
    result = without_misses(result_of("found"))
    page = open_report(result)
    page.mouse.click(*centre_of_rightmost_point(page), delay=50)
    expect(page.locator("#detail .card")).to_be_visible()
    (index,) = indices(page, "#detail .card")
    assert result.objectives["distance"][index] == result.objectives["distance"].max()
    assert result.sentences[index] in page.inner_text("#detail")

    page.locator("#rows tbody button").first.press("Enter")
    expect(page.locator("#rows tbody button").first).to_be_focused()
    assert result.sentences[0] in page.inner_text("#rows .opened")


def test_users_text_is_inert_in_the_page_the_plot_and_the_csv(open_report, tmp_path):
    result = without_misses(result_of("odd_names"))
    result = only(result, result.counterfactuals[MARKUP] == FORMULA)
    page = open_report(result)
    page.mouse.move(*centre_of_rightmost_point(page))
    expect(page.locator("#chart .hovertext")).to_contain_text(MARKUP)
    expect(page.locator("#chart .hovertext")).to_contain_text("<b>b</b>")
    assert MARKUP in page.inner_text("#picks")
    assert page.locator("img, b").count() == 0
    assert_downloads(page, result, tmp_path)
    assert b"'=1+1" in downloaded(page)


def test_the_page_fits_a_phone_and_prints_without_controls(open_report):
    page = open_report(result_of("odd_names"), viewport={"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.emulate_media(media="print")
    expect(page.locator("#download")).to_be_hidden()
    expect(page.locator("#picks .card").first).to_be_visible()


def test_the_policy_forbids_the_network(tmp_path):
    result_of("already_met").save(tmp_path / "why.HTML")
    assert "default-src &#39;none&#39;" in (tmp_path / "why.HTML").read_text(encoding="utf-8")


def test_unchecked_changes_are_flagged_and_ranked_last(open_report):
    result = from_zeros(lambda r: (r.a > 0) & ((r.b > 0) | (r.c > 1)), "abc")
    page = open_report(replace(result, needed={1: ("a", "c")}))
    assert picks(page) == [1, 0]
    assert indices(page, "#picks .card:has(.unchecked)") == [0]
    assert indices(page, "#picks .card:has(.needed)") == [1]


def test_a_wide_report_holds_what_its_rows_share_only_once(tmp_path):
    features = {f"sensor {n}": evocf.Numeric(0, 1) for n in range(200)}
    limits = evocf.Constraints(bounds=dict.fromkeys(features, (0.5, 0.5)))
    result = evocf.Explainer(lambda rows: rows["sensor 0"] > 0, features=features).explain(
        dict.fromkeys(features, 0), evocf.Target.label(True), constraints=limits
    )

    def size(count):
        replace(result, **copies(result, count)).save(tmp_path / "why.html")
        return (tmp_path / "why.html").stat().st_size

    assert (size(22) - size(2)) / (20 * 200) < 15  # bytes per changed cell


def at(result, points):
    """`result`'s first rows, moved to these distances and implausibilities."""
    result = only(without_misses(result), result.objectives.index < len(points))
    moved = pd.DataFrame(points, columns=["distance", "implausibility"], dtype=float)
    return replace(result, objectives=result.objectives.assign(**moved))


def centre_of(page, selector):
    page.locator("#chart").scroll_into_view_if_needed()
    box = page.locator(selector).first.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_the_centre_of_a_picks_ring_and_its_badge_open_that_pick(open_report):
    page = open_report(
        at(result_of("found"), [(1, 0.1), (1.002, 0.1), (1.004, 0.1), (5, 0), (3, 0.3)])
    )
    first = picks(page)[0]
    page.mouse.click(*centre_of(page, f"{POINTS}[style*='fill: none']"), delay=50)
    expect(page.locator("#detail .card")).to_have_attribute("data-index", str(first))
    page.locator("#chart .annotation-text-g").last.click()
    expect(page.locator("#detail .card")).to_have_attribute("data-index", str(picks(page)[-1]))


def test_near_misses_follow_the_ticks_and_open_from_the_plot(open_report):
    result = result_of("found")
    far = result.near_miss_objectives.assign(distance=9.0 + result.near_misses.index)
    page = open_report(replace(result, near_miss_objectives=far))
    assert not trace(page, "Near miss")["visible"]
    page.get_by_role("switch", name="Show near misses").check()
    page.mouse.click(*centre_of_rightmost_point(page), delay=50)
    expect(page.locator("#detail")).to_contain_text("does not reach the target")
    page.get_by_role("checkbox", name="income").check()
    kept = far["distance"][result.near_misses["income"] == 3].tolist()
    assert 0 < len(kept) < len(far)
    assert trace(page, "Near miss")["x"] == kept
    assert "Near miss" in page.inner_text("footer")


def test_a_drag_over_nothing_leaves_the_plot_and_reset_undoes_a_zoom(open_report):
    page = open_report(at(result_of("found"), [(1, 0.3), (3, 0.1), (5, 0)]))

    def drag(x, y):
        page.mouse.move(x - 20, y + 20)
        page.mouse.down()
        page.mouse.move(x + 20, y - 20, steps=3)
        page.mouse.up()
        page.evaluate("new Promise(done => setTimeout(done, 400))")  # else it is a double click

    x, y = centre_of_rightmost_point(page)
    drag(x - 40, y - 200)
    assert page.evaluate("chart.layout.xaxis.autorange")
    drag(x - 10, y - 10)
    expect(page.get_by_role("button", name="Zoom out")).to_be_visible()
    page.get_by_role("button", name="Reset").click()
    expect(page.get_by_role("button", name="Zoom out")).to_be_hidden()
    low, high = page.evaluate("chart.layout.xaxis.range")
    assert low < 1 < 5 < high


def test_many_ticks_are_ordered_searched_and_passed_with_one_tab(open_report):
    explainer, question = wide_case()
    result = explainer.explain(**question)
    page = open_report(result)
    uses = result.changes["feature"].value_counts()
    assert page.locator(".tick small").all_inner_texts() == list(map(str, uses))
    page.get_by_role("searchbox").press("Tab")
    for key in ("ArrowRight", "Space", "Tab"):
        page.keyboard.press(key)
    expect(page.get_by_role("checkbox").nth(1)).to_be_checked()
    expect(page.get_by_role("button", name="Reset")).to_be_focused()
    page.get_by_role("searchbox").fill("VALVE")
    assert page.get_by_role("checkbox").count() >= uses.index.str.contains("valve").sum() > 0
    assert all("valve" in text for text in page.locator(".tick:visible").all_inner_texts())


def test_a_pick_has_its_number_in_the_table(open_report):
    page = open_report(result_of("found"))
    numbers = [f"No. {index}" for index in picks(page)]
    assert page.locator("#picks h3 small").all_inner_texts() == numbers


def test_a_strategy_shows_what_its_variants_share_and_how_far_it_reaches(open_report):
    result = either_way()
    page = open_report(result)
    expect(page.locator("#strategies td.what")).to_have_text(
        ["colour → one of 2 values", "a ↑ or ↓", "a ↑ or ↓colour → one of 2 values"]
    )
    reaches = zip((2, 20, 22), result.strategies["furthest"], strict=True)
    expect(page.locator("#strategies td[data-label=Reaches]")).to_have_text(
        [f"{reach} (No. {index})" for reach, index in reaches]
    )
