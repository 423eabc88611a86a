"""The front in a real browser, and the report around it on a wide and on a narrow screen."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from evocf.result.frontier import coordinates, frontier_of, frontiers_of_few_changes
from evocf.result.text.tradeoffs import summary
from tests.app.support import wide_case
from tests.browsers import DESKTOP, PHONE
from tests.result.test_output_axes import glass
from tests.result.test_unusual import between_the_groups
from tests.views.cases import result_of
from tests.views.test_report import indices, only, picks, trace

KEYS = {"price": "own0"}


def assert_draws_the_frontier(page, result, x, y):
    frontier = frontier_of(result, x, y)
    knee = [] if frontier.knee is None else [frontier.knee]
    for name, rows in (("Frontier", frontier.steps), ("Knee", knee)):
        drawn, wanted = trace(page, name), coordinates(result).iloc[rows]
        assert [drawn["x"], drawn["y"]] == [wanted[x].tolist(), wanted[y].tolist()]
    assert page.inner_text("#trade-off") == summary(result, frontier)


def is_on_screen(page, selector):
    box, screen = page.locator(selector).first.bounding_box(), page.viewport_size
    return (
        box["x"] + box["width"] <= screen["width"] and box["y"] + box["height"] <= screen["height"]
    )


def test_the_page_draws_and_words_pythons_frontier_on_any_two_axes(open_report):
    result = result_of("priced")
    page = open_report(result)
    assert_draws_the_frontier(page, result, "distance", "price")
    assert trace(page, "Knee")["visible"]
    star = trace(page, "The row as it is")
    assert (star["x"], star["y"], star["visible"]) == ([0], [7**3 + 8 * 3], True)
    for x, y in [
        ("n_changed", "price"),
        ("prediction", "price"),
        ("prediction", "n_changed"),
        ("price", "prediction"),
        ("implausibility", "distance"),
    ]:
        page.select_option("#axis-x", KEYS.get(x, x))
        page.select_option("#axis-y", KEYS.get(y, y))
        assert_draws_the_frontier(page, result, x, y)
    page.select_option("#axis-x", "distance")  # which the other axis has, so they swap
    assert_draws_the_frontier(page, result, "distance", "implausibility")


def test_the_frontier_and_the_best_row_on_an_own_objective_follow_the_limits(open_report):
    result = result_of("priced")
    page = open_report(result)
    assert result.objectives["price"][picks(page)].min() == result.objectives["price"].min()
    page.get_by_role("checkbox", name="debt").check()
    left = only(result, result.counterfactuals["debt"] == 6)
    assert_draws_the_frontier(page, left, "distance", "price")
    assert picks(page) == left._picks().counterfactuals.index.tolist()


def test_the_knees_name_opens_its_card(open_report):
    result = result_of("priced")
    page = open_report(result)
    page.locator("#chart .annotation-text-g", has_text="Knee").click()
    expect(page.locator("#detail .card")).to_be_visible()
    assert indices(page, "#detail .card") == [frontier_of(result, "distance", "price").knee]


def test_rows_unlike_the_data_are_flagged_on_their_cards_and_in_the_plot(open_report):
    result = between_the_groups(5)
    page = open_report(result)
    expect(page.locator("#picks .card .unusual")).to_have_text("unlike the data")
    assert trace(page, "Unlike the data")["x"] == (
        result.objectives["distance"][result.unusual > 0.99].tolist()
    )
    assert "99% of the records" in page.inner_text("footer")


def test_a_log_scale_gives_the_row_a_line_in_place_of_its_star(open_report):
    result = result_of("priced")
    spread = result.objectives.assign(distance=1.3 ** result.objectives.index.to_numpy())
    page = open_report(replace(result, objectives=spread))
    assert page.evaluate("chart.layout.xaxis.type") == "log"
    assert not trace(page, "The row as it is")["visible"]
    assert page.evaluate("chart.layout.shapes.map(line => line.y0)") == [7**3 + 8 * 3]
    assert "The row as it is" in page.inner_text("#legend")


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_the_legend_is_whole_and_near_misses_lie_on_top(open_report, viewport):
    page = open_report(result_of("priced"), viewport=viewport)
    page.get_by_role("switch", name="Show near misses").check()
    keys = page.locator("#legend li")
    assert {"Frontier", "Knee", "Near miss", "The row as it is"} <= {*keys.all_inner_texts()}
    chart = page.locator("#chart").bounding_box()
    for box in (key.bounding_box() for key in keys.all()):
        assert box["y"] >= chart["y"] + chart["height"]
        assert chart["x"] <= box["x"] <= chart["x"] + chart["width"] - box["width"]
    order = page.evaluate("chart.data.map(trace => trace.name)")
    assert order.index("Near miss") > order.index("Frontier") > order.index("Other counterfactuals")


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
@pytest.mark.parametrize(
    ("name", "answer"), [("found", "#picks .change"), ("priced", "#trade-off")]
)
def test_the_first_screen_shows_an_answer(open_report, viewport, name, answer):
    page = open_report(result_of(name), viewport=viewport)
    assert is_on_screen(page, answer)
    assert page.get_by_role("slider").count() > 0 or viewport is PHONE
    if viewport is DESKTOP and name == "priced":
        assert is_on_screen(page, "#legend")


def test_a_long_list_of_features_tells_what_is_out_of_view(open_report):
    explainer, question = wide_case()
    page = open_report(explainer.explain(**question), viewport=PHONE)
    page.get_by_role("heading", name="Your limits").click()
    boxes = page.get_by_role("checkbox")
    count, name = boxes.count(), boxes.last.get_attribute("aria-label")
    expect(page.locator("#listed")).to_have_text(f"{count} of {count} features; scroll for more")
    boxes.last.check()
    page.get_by_role("searchbox").fill("no such thing")
    expect(page.locator("#no-tick")).to_be_visible()
    expect(page.locator("#listed")).to_have_text(f"0 of {count} features")
    expect(page.locator("#ticked")).to_have_text(f"1 ticked: {name}")


def test_each_output_of_several_is_an_axis(open_report):
    result = glass()
    page = open_report(result)
    page.select_option("#axis-y", label="Prediction for 'hardness'")
    assert_draws_the_frontier(page, result, "distance", "hardness")
    page.select_option("#axis-y", label="Prediction for 'tint'")  # which has no better end
    assert page.inner_text("#trade-off") == ""
    assert trace(page, "Other counterfactuals")["y"] == coordinates(result)["tint"].tolist()


def test_a_frontier_alone_claims_no_best_row_of_few_changes(open_report):
    whole = result_of("priced")
    for result, is_drawn in ((whole, True), (whole.frontier(), False)):
        assert (
            bool(frontiers_of_few_changes(result, frontier_of(result, "distance", "price")))
            == is_drawn
        )
        assert ("with few changes" in open_report(result).inner_text("#legend")) == is_drawn
