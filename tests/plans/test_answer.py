import json
import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import evocf
from tests.plans.support import APPROVAL, EXPLAINER, PEOPLE, actions_of, approves, usual_plans
from tests.releases import SECOND

FIXTURE = SECOND / "plans-v1.json"


def test_best_is_the_cheapest_that_covers_enough():
    plans = usual_plans()
    least = plans.objectives.query("coverage >= 0.6")["distance"].min()
    assert plans.best(0.6).assignment["distance"].mean() == pytest.approx(least)
    assert (plans.best().assignment["status"] != "not_covered").all()
    with pytest.raises(ValueError, match=r"No plan covers 99% of the rows\. The widest covers"):
        plans[:3].best(0.99)
    with pytest.raises(ValueError, match="share from 0 to 1, not 80"):
        plans.best(80)


def test_coverage_by_group_counts_only_rows_that_need_a_change():
    plan = usual_plans().best(0.5)
    distances = plan.assignment["distance"][~approves(PEOPLE)].groupby(PEOPLE["region"])
    summary = plan.summary("region")
    assert summary["rows"].to_dict() == distances.size().to_dict()
    assert summary["coverage"].to_dict() == (distances.count() / distances.size()).to_dict()
    assert summary["distance"].to_dict() == pytest.approx(distances.mean().to_dict())


def test_the_words_use_labels_and_units_and_stay_text():
    features = {
        "pay": evocf.Numeric(0, 10, decimals=0, mad=1, label="the\x1b[31m pay", unit="€"),
        "job": evocf.Categorical(["a", "b"], names={"b": "permanent"}),
    }
    explainer = evocf.Explainer(lambda r: (r["pay"] >= 9) & (r["job"] == "b"), features=features)
    rows = pd.DataFrame({"pay": [4, 4, 8], "job": "a"})
    text = repr(explainer.explain_group(rows, APPROVAL, max_actions=2).best())
    assert "2 actions cover 3 of 3 rows (100%)" in text
    assert "pay by €5 (to no more than €10), and change job to permanent. (2 rows)" in text
    assert "\x1b" not in text


def test_the_plot_has_a_curve_for_each_number_of_actions():
    plans = usual_plans()
    ax = plans.plot(ax=Figure().subplots())
    for size, line in zip((1, 2, 3), ax.lines, strict=False):
        own = plans.objectives[plans.objectives["n_actions"] == size]
        assert np.array_equal(line.get_xydata(), own[["coverage", "distance"]])
    assert "3 actions" in [text.get_text() for text in ax.get_legend().get_texts()]


def test_saved_plans_load_whole(tmp_path):
    rows = PEOPLE[:20].set_index([PEOPLE.index[:20].rename("case"), "region"], drop=False)
    plans = EXPLAINER.explain_group(rows, APPROVAL, max_actions=2)
    plans.save(tmp_path / "plans.json")
    loaded = evocf.load(tmp_path / "plans.json")
    assert repr(loaded) == repr(plans)
    pd.testing.assert_frame_equal(loaded.objectives, plans.objectives)
    for one, other in zip(loaded, plans, strict=True):
        pd.testing.assert_frame_equal(one.actions, other.actions)
        pd.testing.assert_frame_equal(one.assignment, other.assignment)
    pd.testing.assert_frame_equal(loaded[-1].summary("region"), plans[-1].summary("region"))


def test_a_file_of_version_1_opens():
    plan = evocf.load(FIXTURE).best()
    assert actions_of(plan) == [{"income": 2}, {"home": "own"}]
    assert plan.assignment["distance"].dropna().tolist() == [1, 1, 1]
    assert plan.assignment["status"].iloc[-1] == "already_met"


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("plans", [[99]], "unknown action"),
        ("met", [0], "differ in number"),
        ("met", [1, 1, 1, 1], "needs no change"),
        ("breaking", {"tuple": [0]}, "only breaks a constraint"),
        ("costs", [], "differ in number"),
    ],
)
def test_a_damaged_file_is_refused(key, value, cause, tmp_path):
    path = tmp_path / "plans.json"
    path.write_text(json.dumps(json.loads(FIXTURE.read_text()) | {key: value}))
    with pytest.raises(ValueError, match=cause):
        evocf.load(path)


def test_the_spreadsheet_has_each_plans_actions_and_no_row(tmp_path):
    usual_plans().save(tmp_path / "plans.csv")
    table = pd.read_csv(tmp_path / "plans.csv")
    for number, plan in enumerate(usual_plans()):
        own = table[table["plan"] == number]
        assert own["feature"].tolist() == plan.actions["feature"].tolist()
        assert own["shift"].fillna(0).tolist() == plan.actions["shift"].fillna(0).tolist()
    assert "north" not in (tmp_path / "plans.csv").read_text("utf-8")
    with pytest.raises(ValueError, match=r"\.html, \.json or \.csv"):
        usual_plans().save(tmp_path / "plans.txt")


def test_the_simplest_of_the_widest_plans_is_shown_too(tmp_path):
    rows = pd.DataFrame({"pay": range(10)})
    explainer = evocf.Explainer(lambda r: r["pay"] >= 10, pd.DataFrame({"pay": range(30)}))
    costs = evocf.Constraints(costs={"pay": 12})
    plans = explainer.explain_group(rows, APPROVAL, constraints=costs)
    assert "3 actions cover 10 of 10 rows" in str(plans)
    assert "1 action covers 10 of 10 rows" in str(plans)
    plans.save(tmp_path / "plans.html")
    page = (tmp_path / "plans.html").read_text("utf-8")
    least, simplest = (
        plans.objectives.query(f"coverage == 1 and n_actions == {n}") for n in (3, 1)
    )
    assert least["distance"].item() < simplest["distance"].item()
    assert re.search(
        rf"plan (\d) costs least: it would get 10 rows there \(100%\), with 3 actions at a mean "
        rf"cost of {least['distance'].item():.3g}\. Plan (?!\1)\d covers as many, with 1 action at "
        rf"a mean cost of {simplest['distance'].item():.3g}\.",
        page,
    )
    assert "no measure of money" not in page  # with costs, it may be one
