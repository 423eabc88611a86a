"""Which ways there are and what each costs, alike in matplotlib and in the report."""

from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.backend_bases import MouseEvent
from matplotlib.figure import Figure
from matplotlib.text import Text
from playwright.sync_api import expect

import evocf
from evocf.plans.plot import draw_plans
from evocf.result.frontier import frontier_of
from evocf.result.text.roles import pick_roles
from evocf.result.text.scales import unit_of_distance
from evocf.result.text.tradeoffs import summary
from tests.browsers import DESKTOP, PHONE
from tests.result.cases import from_zeros, priced_steps
from tests.views.cases import DATA, TARGET, result_of
from tests.views.test_plots import drawn, texts
from tests.views.test_report import POINTS, at, copies, indices, only, picks, trace

CLOSE = [(1, 0.1), (1.002, 0.1), (1.004, 0.1), (5, 0), (3, 0.3)]


@pytest.fixture
def ax():
    return Figure(layout="constrained", figsize=(9, 7)).add_subplot()


@cache
def three_ways():
    """a and b by 1 each, c by 4, or d by 5. Each MAD is 1."""
    return from_zeros(lambda r: ((r.a > 0) & (r.b > 0)) | (r.c > 3) | (r.d > 4), "abcd")


@cache
def rising():
    """The outcome for a = 1 to 5 is 0.002, 2, 8, 9 and 10."""
    outcomes = dict(enumerate([0, 0.002, 2, 8, 9, 10]))
    return from_zeros(lambda rows: rows["a"].map(outcomes), "a", evocf.Target.highest())


def roles(result):
    return pick_roles(result, result._picks())


def crowded():
    """Five picks, of which three lie on one spot."""
    return at(result_of("found"), CLOSE).best(5, by="distance")


def do_overlap(a, b):
    return all(a[low] < b[low + 2] and b[low] < a[low + 2] for low in (0, 1))


def test_the_headline_counts_the_minimal_strategies():
    result = result_of("found")
    count = result.strategies["minimal"].sum()
    assert count < len(result.strategies)
    assert repr(result).startswith(f"{count} minimal strategies to reach")


def test_each_pick_is_told_what_it_is_best_at(ax):
    said = ["Nearest", "Nearest with 1 change", "Nearest with 1 change that does not change c"]
    assert roles(three_ways()) == said
    assert "2 c ↑ Nearest with 1 change" in texts(three_ways().plot(ax=ax).get_legend())
    assert roles(result_of("priced"))[-1] == "Lowest price"
    assert set(roles(three_ways().best(2, by="n_changed"))) == {""}


@pytest.mark.parametrize("name", ["found", "priced", "frontier", "odd_names"])
def test_the_report_gives_the_same_roles(open_report, name):
    page = open_report(result_of(name))
    assert page.locator("#picks .role").all_text_contents() == roles(result_of(name))


def test_a_staircase_holds_the_best_rows_of_so_few_changes(ax, open_report):
    result = result_of("priced")
    result.plot(ax=ax)
    page, axes = open_report(result), ["distance", "price"]
    for most, name in ((1, "1 change"), (2, "≤ 2 changes")):
        rows = result.objectives.query(f"n_changed <= {most}")[axes].drop_duplicates().to_numpy()
        steps = sorted(list(row) for row in rows if (rows <= row).all(axis=1).sum() == 1)
        assert drawn(ax, name).get_xydata()[:-1].tolist() == steps
        line = trace(page, name)
        assert list(map(list, zip(line["x"], line["y"], strict=True)))[:-1] == steps
        assert name in texts(ax)
        expect(page.locator("#chart .annotation", has_text=name)).to_be_visible()


def test_distance_has_a_worked_unit_that_heeds_costs_and_the_kind_of_distance():
    def unit(distance="mad", **limits):
        features = {"pay": evocf.Numeric(0, 5000, decimals=-2, mad=400, unit="€")}
        explainer = evocf.Explainer(lambda r: r.pay / 1000, features=features, distance=distance)
        limits = evocf.Constraints(**limits)
        return unit_of_distance(explainer.explain({"pay": 0}, TARGET, constraints=limits))

    assert unit() == "In distance, changing pay by €400 counts 1."
    assert unit(costs={"pay": 2}) == "In distance, changing pay by €200 counts 1."
    assert unit("gower") == "In distance, changing pay by €500 counts 0.1."
    assert unit_of_distance(result_of("one_point")) == "In distance, changing home counts 1."


def test_the_band_holds_nine_in_ten_records_and_both_pictures_have_their_scales(ax, open_report):
    rows = DATA.drop_duplicates()
    numbers = rows.drop(columns="home").to_numpy(float)
    numbers = numbers / np.ptp(numbers, axis=0)
    homes = rows["home"].to_numpy(object)
    gower = (abs(numbers[:, None] - numbers).sum(axis=2) + (homes[:, None] != homes)) / 4
    ends = np.quantile(np.sort(gower, axis=1)[:, 1], [0.05, 0.95])

    result = result_of("found")
    band = drawn(result.plot(ax=ax), "band")
    np.testing.assert_allclose([band.get_y(), band.get_y() + band.get_height()], ends)
    assert ax.get_ylim()[1] > ends[1]
    assert unit_of_distance(result) in texts(ax)

    page = open_report(result)
    shape = page.evaluate("chart.layout.shapes.find(shape => shape.type === 'rect')")
    np.testing.assert_allclose([shape["y0"], shape["y1"]], ends)
    assert page.evaluate("chart.layout.yaxis.range[1]") > ends[1]
    expect(page.locator("#unit")).to_have_text(unit_of_distance(result))


@pytest.mark.parametrize(("name", "is_drawn"), [("found", False), ("not_found", True)])
def test_near_misses_are_drawn_only_where_nothing_was_found(ax, name, is_drawn):
    assert len(result_of(name).near_misses)
    assert ("Near miss" in texts(result_of(name).plot(ax=ax))) == is_drawn


def test_the_axes_grow_to_hold_what_a_user_draws(ax):
    result_of("found").plot(ax=ax).scatter([500], [7])
    assert ax.get_xlim()[1] > 500
    assert ax.get_ylim()[1] > 7


def assert_badges_have_room(ax, count):
    ax.figure.draw_without_rendering()
    badges = [text for text in ax.texts if text.get_text().isdigit()]
    boxes = [Text.get_window_extent(badge).padded(3).extents for badge in badges]
    assert len(boxes) == count
    assert not any(do_overlap(*pair) for pair in combinations(boxes, 2))
    assert all(ax.bbox.contains(*box[:2]) and ax.bbox.contains(*box[2:]) for box in boxes)


def test_badges_keep_clear_of_each_other_and_inside_the_axes(ax):
    assert_badges_have_room(crowded().plot(ax=ax), 5)
    ax.set_xlim(0.99, 1e4)  # which moves them all to one edge
    assert_badges_have_room(ax, 5)


def test_so_do_those_of_plans_at_full_coverage(ax):
    distances = [1, 2, 2.01, 2.02, 2.03, 2.04]
    plans = pd.DataFrame({"coverage": [0.2] + [1] * 5, "distance": distances, "n_actions": 1})
    assert_badges_have_room(draw_plans("", plans, dict.fromkeys(range(6), ""), ax), 6)


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_and_those_in_the_report(open_report, viewport):
    page = open_report(crowded(), viewport=viewport)
    boxes = page.locator("#chart .annotation-text-g", has_text="Pick").evaluate_all(
        "all => all.map(one => one.getBoundingClientRect()).map(b => [b.x, b.y, b.right, b.bottom])"
    )
    assert len(boxes) == 5
    assert not any(do_overlap(*pair) for pair in combinations(boxes, 2))


def test_a_click_anywhere_on_a_frontiers_dot_opens_it_and_not_a_beaten_neighbour(open_report):
    one_strategy = replace(result_of("one_point"), **copies(result_of("one_point"), 5))
    one_strategy = replace(one_strategy, unusual_shares=(), reached=())
    page = open_report(at(one_strategy, [(1, 0.3), (2, 0.05), (3, 0.03), (3.02, 0.032), (5, 0)]))
    page.locator("#chart").scroll_into_view_if_needed()
    box = page.locator(f"{POINTS}[style*='fill: rgb(0, 114, 178)']").nth(2).bounding_box()
    for right, up in ((0, 0), (3, 2), (2, 3)):
        page.mouse.move(0, 0)
        expect(page.locator("#chart .hovertext")).to_have_count(0)
        page.mouse.move(box["x"] + box["width"] / 2 + right, box["y"] + box["height"] / 2 - up)
        expect(page.locator("#chart .hovertext")).to_contain_text("No. 2:")
    page.mouse.down()
    page.mouse.up()
    expect(page.locator("#detail .card")).to_have_attribute("data-index", "2")


def test_a_filtered_report_says_that_a_new_search_may_do_better(open_report):
    result = result_of("found")
    page = open_report(result)
    expect(page.locator("#limited")).to_be_hidden()
    page.get_by_role("checkbox", name="home").check()
    expect(page.locator("#limited")).to_contain_text("A new search under the limits may find")
    expect(page.locator("#limited")).to_be_in_viewport()
    left = only(result, result.counterfactuals["home"] == "rent")
    assert page.locator("#picks .role").all_text_contents() == roles(left)
    page.emulate_media(media="print")
    expect(page.locator("#limited")).to_be_visible()


def test_an_open_targets_first_pick_gains_something_and_its_outcome_has_a_slider(open_report):
    result = rising()
    assert result._picks().objectives["prediction"].tolist() == [2, 8, 10]
    assert result.best(3).objectives["prediction"].tolist() == [8, 10, 2]
    page = open_report(result)
    assert picks(page) == result._picks().objectives.index.tolist()
    expect(page.locator("#picks .role")).to_have_text(["Small step", "Knee", "Best found"])
    for _ in range(3):
        page.get_by_role("slider", name="Prediction").press("ArrowRight")
    expect(page.locator("#shown-prediction")).to_have_text("at least 9")
    assert result.objectives["prediction"][indices(page, "#rows tbody tr")].tolist() == [9, 10]


def test_a_gain_too_small_to_matter_is_said_in_words(open_report):
    result = priced_steps([70, 100, 40, 39.9999987, 41])
    words = summary(result, frontier_of(result, "distance", "cost"))
    assert words.endswith("After it, another 1 in distance gains next to nothing in cost.")
    expect(open_report(result).locator("#trade-off")).to_have_text(words)


def test_changes_to_match_and_rows_that_break_a_relation_are_marked(ax, open_report):
    marks = {"followers": (("b",), (), ()), "broken": ((), ("c is at most a",), ())}
    result = replace(three_ways(), **marks)
    assert "0 → 1 (to match)" in texts(result.plot.changes(ax=ax))
    assert "Pick 3 breaks a relation" in result._repr_html_()
    assert "(to match)" in result._repr_html_()
    page = open_report(result)
    for place in ("#picks .card", "#rows tr", "#strategies tr"):
        assert indices(page, f"{place}:has(.breaks)") == [1]
    expect(page.locator("#picks .change", has_text="to match")).to_contain_text("b 0 → 1")


def test_a_long_target_leaves_the_reports_headings(open_report):
    outcome = "a very long outcome " * 6 + "indeed"
    page = open_report(replace(result_of("found"), target=TARGET.named(outcome)))
    expect(page.locator("h1")).to_have_text("What would it take to reach the target?")
    expect(page.locator("#long-target")).to_contain_text(outcome)
    assert outcome not in page.inner_text("#headline")


def test_both_shares_of_a_knee_are_of_the_frontiers_start(open_report):
    result = at(result_of("found"), [(1, 0.1), (2, 0.05), (5, 0.025), (6, 0.2), (7, 0.3)])
    words = summary(result, frontier_of(result, "distance", "implausibility"))
    assert "by 50%. After it, another 3 in distance lowers implausibility by a further 25%" in words
    expect(open_report(result).locator("#trade-off")).to_have_text(words)


def test_the_names_of_staircases_keep_clear_of_each_other_as_the_axes_grow(ax):
    result_of("priced").plot(ax=ax).scatter([40], [20_000])
    ax.figure.draw_without_rendering()
    names = [text for text in ax.texts if text.get_text() in ("1 change", "≤ 2 changes")]
    boxes = [name.get_window_extent().extents for name in names if name.get_visible()]
    assert len(names) == 2
    assert not any(do_overlap(*pair) for pair in combinations(boxes, 2))


def test_the_name_of_a_staircase_covers_no_step_of_the_frontier(ax, open_report):
    result = result_of("priced")
    result = result.select(result.objectives["distance"] <= 4.5)  # the frontier runs to the end
    steps = drawn(result.plot(ax=ax), "frontier").get_offsets()
    ax.figure.draw_without_rendering()
    for name in (text for text in ax.texts if "change" in text.get_text() and text.get_visible()):
        assert not name.get_window_extent().count_contains(ax.transData.transform(steps))
    names = open_report(result).locator("#chart .annotation")
    expect(names.filter(has_text="Pick 1")).to_be_visible()
    assert names.filter(has_text="≤ 2 changes").count() == 0  # it runs along the frontier


@pytest.mark.parametrize(
    ("target", "edges"),
    [
        (evocf.Target.between(2, 4), [2, 4]),
        (evocf.Target.between(2, 1e6), [2]),
        (evocf.Target.between(12, 1e6), [12]),  # which is out of reach
        (evocf.Target.highest(), []),
    ],
)
def test_an_outputs_axis_shows_the_targets_edges(ax, target, edges):
    features = {"a": evocf.Numeric(0, 9, decimals=0, mad=1)}
    result = evocf.Explainer(lambda rows: 1.0 * rows["a"], features=features).explain(
        {"a": 0}, target, objectives={"rest": lambda candidates, row: 9.0 - candidates["a"]}
    )
    result.plot("distance", "prediction", ax=ax)
    assert [line.get_ydata()[0] for line in ax.lines if line.get_gid() == "edge"] == edges
    assert ("The target's edge" in texts(ax)) == bool(edges)


def test_so_it_does_in_the_report(open_report):
    page = open_report(result_of("found"))
    expect(page.locator("#legend")).not_to_contain_text("The target's edge")
    page.select_option("#axis-x", "prediction")
    expect(page.locator("#legend")).to_contain_text("The target's edge")
    lines = "chart.layout.shapes.filter(s => s.type === 'line' && !s.line.dash).map(s => s.x0)"
    assert page.evaluate(lines) == [2]


def test_a_pick_off_the_frontier_is_warned_of_too(ax):
    result = replace(three_ways(), unusual_shares=(0, 0, 1))
    warned = [text for text in texts(result.plot(ax=ax).get_legend()) if "Unlike" in text]
    assert warned == ["3 d ↑ Nearest with 1 change that does not change c. Unlike the data"]


def test_a_notebook_gives_the_roles():
    assert "<small>Nearest with 1 change</small>" in three_ways()._repr_html_()


def test_the_plot_of_changes_gives_an_own_objective(ax):
    result = result_of("priced")
    price = result._picks().objectives["price"].iloc[-1]
    assert any(t.endswith(f"price 367 → {price:g}") for t in texts(result.plot.changes(ax=ax)))


def test_a_click_in_a_window_picks_what_a_user_drew(ax):
    canvas, picked = result_of("found").plot(ax=ax).figure.canvas, []
    (point,) = ax.plot(3, 0.1, "o", picker=5)
    canvas.mpl_connect("pick_event", lambda event: picked.append(event.artist))
    ax.figure.draw_without_rendering()
    ax.figure.pick(MouseEvent("button_press_event", canvas, *ax.transData.transform((3, 0.1)), 1))
    assert picked == [point]
