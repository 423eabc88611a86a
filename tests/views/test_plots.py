import subprocess
import sys
from dataclasses import replace

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.text import Text

import evocf
from evocf.views.plots import style
from tests.result.cases import STEPS, priced_steps
from tests.views.cases import CASES, DATA, DOLLARS, EXPLAINER, ROW, TARGET, case, result_of, score


@pytest.fixture
def ax():
    return Figure(layout="constrained", figsize=(9, 6)).add_subplot()


def texts(artist):
    return [" ".join(text.get_text().split()) for text in artist.findobj(Text)]


def ticks(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def drawn(ax, gid):
    (artist,) = ax.findobj(lambda artist: artist.get_gid() == gid)
    return artist


@pytest.mark.parametrize("name", CASES)
def test_every_plot_draws_every_kind_of_result(name):
    result, figure = result_of(name), Figure(figsize=(27, 12))
    panels = figure.subfigures(2, 3).ravel()
    plot = result.plot
    for draw, panel in zip(
        (plot, plot.parallel, plot.changes, plot.importance), panels[:4], strict=True
    ):
        ax = panel.add_subplot()
        assert draw(ax=ax) is ax
    for draw, panel in zip((plot.pairs, plot.progress), panels[4:], strict=True):
        assert draw(figure=panel) is panel
    figure.draw_without_rendering()
    headline = repr(result).splitlines()[0]
    assert any(text.startswith(headline[:40]) for text in texts(panels[0]))


def test_front_shows_each_row_and_numbers_the_picks(ax):
    result = result_of("found")
    result.plot(ax=ax, near_misses=True)
    axes = ["distance", "implausibility"]
    steps = result.frontier(*axes).objectives.drop_duplicates(axes)
    for gid, rows in (
        ("frontier", steps),
        ("others", result.objectives.drop(steps.index)),
        ("misses", result.near_miss_objectives),
    ):
        np.testing.assert_allclose(drawn(ax, gid).get_offsets(), rows[axes].to_numpy(float))
    badges = [text for text in ax.texts if text.get_text().isdigit()]
    assert [badge.get_text() for badge in badges] == ["1", "2", "3"]
    np.testing.assert_allclose([badge.xy for badge in badges], result.best(3).objectives[axes])
    layers = [drawn(ax, gid).get_zorder() for gid in ("others", "frontier", "misses")]
    assert layers == sorted(set(layers))


def test_an_own_objective_gets_an_axis_with_the_staircase_its_knee_and_the_row(ax):
    priced_steps(STEPS).plot("n_changed", ax=ax)
    assert ax.get_ylabel() == "cost"
    staircase = drawn(ax, "staircase")
    assert staircase.get_xydata().tolist() == [[1, 100], [2, 40], [3, 30], [4, 25]]
    assert staircase.get_drawstyle() == "steps-post"
    assert drawn(ax, "knee").get_xydata().tolist() == [[2, 40]]
    assert drawn(ax, "row").get_xydata().tolist() == [[0, 70]]
    assert any(text.startswith("Up to the knee, one more change saves 60") for text in texts(ax))


def test_a_staircase_starts_at_the_better_end_of_each_axis(ax):
    result_of("priced").plot("prediction", "price", ax=ax)
    predictions, prices = drawn(ax, "staircase").get_xydata().T
    assert len(prices) > 1
    assert (np.diff(predictions) < 0).all()
    assert (np.diff(prices) < 0).all()


def test_a_prediction_without_a_better_end_has_points_but_no_staircase(ax):
    result = result_of("tolerance")
    result.plot(y="prediction", ax=ax)
    assert len(drawn(ax, "others").get_offsets()) == len(result.counterfactuals)
    assert not ax.findobj(lambda artist: artist.get_gid() == "staircase")


def test_steps_that_are_unlike_the_data_are_hollow(ax):
    result = replace(
        priced_steps(STEPS), unusual_shares=(0,) * (len(priced_steps(STEPS).objectives) - 1) + (1,)
    )
    result.plot("n_changed", ax=ax)
    is_white = (drawn(ax, "frontier").get_facecolors() == 1).all(axis=1)
    assert is_white.tolist() == [False, False, False, True]
    assert "Unlike the data" in texts(ax.get_legend())


def test_a_long_target_leaves_the_title_and_is_stated_under_it(ax):
    outcome = "a very long outcome " * 6 + "indeed"
    replace(result_of("found"), target=TARGET.named(outcome)).plot(ax=ax)
    assert "to reach the target" in ax.get_title("left")
    assert len(ax.get_title("left").splitlines()) <= 2
    assert any(f"The target is {outcome}. Now, the prediction is -2." in text for text in texts(ax))


@pytest.mark.parametrize(
    ("name", "label"),
    [("labels_without_data", "Features changed"), ("not_found", "Gap to the target")],
)
def test_default_y_is_one_that_says_something(ax, name, label):
    assert result_of(name).plot(ax=ax).get_ylabel() == label


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ("distanc", "Did you mean 'distance'"),
        ("implausibility", "unavailable without data"),
        ("prediction", "gives labels"),
    ],
)
def test_an_axis_that_cannot_be_drawn_is_refused(y, message):
    with pytest.raises(ValueError, match=message):
        result_of("labels_without_data").plot(y=y)


def test_pairs_has_a_panel_per_pair():
    figure = result_of("tolerance").plot.pairs(figure=Figure())
    assert sum(ax.has_data() for ax in figure.axes) == 6


def test_parallel_has_a_line_per_row(ax):
    result = result_of("found")
    result.plot.parallel(ax=ax)
    assert len(ax.collections[0].get_segments()) == len(result.counterfactuals)
    assert ticks(ax.xaxis) == ["Distance", "Features changed", "Implausibility"]


def test_changes_says_from_what_to_what(ax):
    result_of("one_point").plot.changes(ax=ax)
    assert ticks(ax.yaxis) == ["home"]
    assert {"rent → own", "Pick 1: Prediction -2 → 3"} <= set(texts(ax))


def test_importance_has_a_bar_per_feature_in_use(ax):
    shares = result_of("found").importance.loc[lambda shares: shares > 0]
    result_of("found").plot.importance(ax=ax)
    assert [bar.get_width() for bar in ax.patches] == shares.tolist()
    assert ticks(ax.yaxis) == shares.index.tolist()


def test_progress_follows_the_history():
    result = EXPLAINER.explain(ROW, TARGET, method=evocf.Evolution(max_evaluations=1500))
    history = result.history.drop_duplicates("evaluations", keep="last")
    figure = result.plot.progress(figure=Figure())
    for ax, name in zip(figure.axes, ("hypervolume", "valid_share", "penalty"), strict=True):
        np.testing.assert_allclose(ax.lines[0].get_xydata(), history[["evaluations", name]])


def test_odd_names_stay_text_and_long_ones_are_cut(ax):
    result_of("odd_names").plot.importance(ax=ax).figure.draw_without_rendering()
    assert DOLLARS in ticks(ax.yaxis)
    assert any("…" in name and name.endswith("tax") for name in ticks(ax.yaxis))


def test_surface_is_the_models_output_from_one_call(ax):
    calls = []
    explainer = evocf.Explainer(lambda rows: calls.append(len(rows)) or score(rows), DATA)
    assert explainer.plot_surface(result_of("found"), "income", "home", ax=ax) is ax
    mesh = ax.collections[0]
    edges = np.asarray(mesh.get_coordinates())[0, :, 0]
    incomes, owns = (edges[1:] + edges[:-1]) / 2, np.array(ticks(ax.yaxis)) == "own"
    np.testing.assert_allclose(mesh.get_array(), incomes - 5 + 5 * owns[:, None])
    assert calls == [3 * len(incomes)]
    assert drawn(ax, "row").get_xydata().tolist() == [[3, ticks(ax.yaxis).index("rent")]]


@pytest.mark.parametrize("name", [name for name in CASES if name != "failed"])
def test_surface_draws_every_kind_of_result(ax, name):
    explainer, result = case(name)
    *_, x, y = result.row.columns
    explainer.plot_surface(result, x, y, ax=ax).figure.draw_without_rendering()
    assert (ax.get_xlabel(), ax.get_ylabel()) == (x, y)
    assert "The row" in texts(ax.get_legend())


@pytest.mark.parametrize(("y", "message"), [("dept", "mean 'debt'"), ("income", "two features")])
def test_surface_refuses_other_axes(y, message):
    with pytest.raises(ValueError, match=message):
        EXPLAINER.plot_surface(result_of("found"), "income", y)


def test_audit_shows_each_groups_statuses_cost_and_features():
    rows = pd.DataFrame([ROW, ROW | {"income": 11}, ROW | {"debt": 9, "income": 0}])
    limits = evocf.Constraints(immutable=["income", "debt", "years"])
    audit = EXPLAINER.explain_many(rows, TARGET, constraints=limits)
    figure = audit.plot([DOLLARS, DOLLARS, None], figure=Figure())
    figure.draw_without_rendering()
    who, cost, through = figure.axes
    assert ticks(who.yaxis) == [f"{DOLLARS}\n2 rows", "no value\n1 row"]
    assert [bar.get_width() for bar in who.patches] == [0.5, 0, 0, 1, 0.5, 0]
    assert cost.collections[0].get_offsets().tolist() == [[1, 0]]
    assert (ticks(through.xaxis), through.texts[0].get_text()) == (["home"], "100%")
    assert "for 1 of the 2 rows" in figure.get_suptitle()
    assert "No counterfactual was found." in texts(audit[1:].plot(figure=Figure()))
    assert any("0 of the 0" in text for text in texts(audit[:0].plot(figure=Figure())))


def test_without_axes_pyplot_gets_one_figure_and_keeps_its_settings():
    pyplot.close(pyplot.figure())  # choosing the backend is itself a setting
    settings, before = dict(mpl.rcParams), pyplot.get_fignums()
    figure = result_of("found").plot().figure
    assert pyplot.get_fignums() == [*before, figure.number]
    pyplot.close(figure)
    assert dict(mpl.rcParams) == settings


def test_importing_evocf_loads_no_drawing_library():
    code = "import sys, evocf; print({'matplotlib', 'plotly', 'jinja2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_surface_keeps_the_rows_and_the_picks_among_many_levels(ax):
    towns = evocf.Categorical([f"town {n}" for n in range(500)])
    features = {"town": towns, "age": evocf.Numeric(0, 9, decimals=0)}
    explainer = evocf.Explainer(lambda rows: rows["town"] == "town 444", features=features)
    result = explainer.explain({"town": "town 222", "age": 3}, evocf.Target.label(True))
    levels = ticks(explainer.plot_surface(result, "age", "town", ax=ax).yaxis)
    assert len(levels) == 30
    assert {"town 222", "town 444"} <= set(levels)


@pytest.mark.parametrize(("high", "middle"), [(10_000, "5,000"), (6000, "5000")])
def test_an_axis_groups_the_thousands_of_all_its_ticks_or_of_none(ax, high, middle):
    style.number_ticks(ax.xaxis)
    ax.set_xticks([0, 5000, high])
    assert ticks(ax.xaxis)[:2] == ["0", middle]
