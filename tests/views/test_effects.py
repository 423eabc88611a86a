"""Every view tells what is done from what follows."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import evocf
from evocf import Constraints, Numeric
from tests.behaviour.support import QUICK, Spy
from tests.views.test_report import assert_shows

FEATURES = {
    "pay": Numeric(0, 100, decimals=0, mad=10, label="salary"),
    "kept": Numeric(0, 100, decimals=0, mad=5, label="savings", unit="€"),
    "rent": Numeric(0, 50, decimals=0, mad=2),
}
CAUSES = evocf.Causes({"kept": "pay"}, equations={"kept": lambda rows: rows.pay / 2})
ROW, TARGET = {"pay": 20, "kept": 15, "rent": 30}, evocf.Target.between(20, np.inf)


def score(rows):
    return rows.pay + rows.kept - rows.rent


@cache
def result(**limits):
    explainer = evocf.Explainer(score, features=FEATURES, causes=CAUSES)
    constraints = Constraints(**limits)
    return explainer.explain(ROW, TARGET, constraints=constraints, method=QUICK)


def test_a_sentence_says_what_follows():
    assert result().sentences[0] == (
        "If salary were 30 instead of 20, and as a result savings were €20 instead of €15, "
        "the prediction would be 20 instead of 5."
    )
    assert "stated graph: savings follows salary (given)." in repr(result())


def test_the_notebook_marks_effects_and_no_actions():
    assert result().best(1)._repr_html_().count("(follows)") == 1
    assert "<em>€20</em> ↑ <small>(follows)" in result().best(1)._repr_html_()


def test_the_plot_of_changes_marks_effects():
    ax = result().best(1).plot.changes(ax=Figure().subplots())
    values = [label.get_text() for label in ax.child_axes[0].get_yticklabels()]
    assert values == ["20 → 30", "€15 → €20  (follows)"]


@pytest.mark.parametrize("y", ["rent", "kept"])
def test_on_a_surface_effects_follow_unless_they_are_an_axis(y):
    model = Spy(score)
    explainer = evocf.Explainer(model, features=FEATURES, causes=CAUSES)
    explainer.plot_surface(result(immutable=("kept",)), "pay", y, ax=Figure().subplots())
    seen = model.seen
    assert seen["pay"].nunique() > 30
    if y == "kept":
        assert len(seen.drop_duplicates()) == seen["pay"].nunique() * seen["kept"].nunique()
    else:
        assert (abs(seen["kept"] - 5 - seen["pay"] / 2) <= 0.5).all()


def test_a_spreadsheet_names_each_rows_effects(tmp_path):
    picks = result().best(3)
    picks.save(tmp_path / "why.csv")
    effects = pd.read_csv(tmp_path / "why.csv", keep_default_na=False)["effects"].tolist()
    assert effects == ["kept" if f == ("pay",) else "" for f in picks.strategies["features"]]


def test_the_report_ranks_and_filters_by_actions(open_report):
    page = open_report(result())
    assert_shows(page, result())
    first = page.locator("#picks .card").first
    assert first.locator(".change").all_text_contents() == [
        "salary 20 → 30",
        "savings €15 → €20follows",
    ]
    page.get_by_label("savings").check()
    assert "follows" in first.inner_text()
    assert "only as true as the stated graph" in page.inner_text("footer")
