"""Rows that the model accepts, and that only break a constraint, never lack recourse."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import evocf
from tests.behaviour.support import TRUE

APART = "met_but_breaks_constraint"
FEATURES = {
    "term": evocf.Numeric(0, 60, decimals=-1, mad=10),
    "pay": evocf.Numeric(0, 9, decimals=0, mad=1),
}
PEOPLE = pd.DataFrame(
    [
        (60, 0, "a"),  # accepted, but no term within the bounds is
        (60, 9, "a"),  # accepted, and stays so within the bounds
        (30, 7, "a"),  # refused, and pay + 1 helps
        (30, 0, "b"),  # refused, and nothing helps
    ],
    columns=["term", "pay", "team"],
)


@pytest.fixture(scope="module")
def audit():
    explainer = evocf.Explainer(lambda x: (x["term"] >= 40) | (x["pay"] >= 8), features=FEATURES)
    limits = evocf.Constraints(bounds={"term": (10, 30)}, within={"pay": 1})
    return explainer.explain_many(PEOPLE, TRUE, constraints=limits)


def test_the_summaries_count_them_apart(audit):
    assert audit.summary()["status"].tolist() == ["not_found", "found", "found", "not_found"]
    assert audit.summary()[APART].tolist() == [True, True, False, False]
    team = audit.summary("team").loc["a"]
    assert team[["rows", "found", "not_found", "already_met", APART]].tolist() == [3, 1, 0, 0, 2]
    assert team[["way_out", "nearest", "proven_impossible"]].tolist() == [1, 1, 0]
    assert repr(audit) == f"<Audit of 4 rows, 1 found, 1 not_found, 2 {APART}>"


def test_they_are_in_no_comparison_change_or_blocker(audit):
    figures = audit.compare("team").loc["a", ["rows", "value"]]
    assert figures.to_numpy().tolist() == [[1, 1], [1, 1]]
    assert audit.changes("team")["feature"].tolist() == ["pay"]
    assert set(audit.blockers("team").index) == {"b"}


def test_the_plots_show_them_apart(audit):
    figure = audit.plot("team", figure=Figure())
    bars = figure.axes[0].patches
    widths = [bar.get_width() for bar in bars if bar.get_gid() == APART]
    np.testing.assert_allclose(widths, [2 / 3, 0])
    assert audit.plot_recourse(ax=Figure().subplots()).lines[0].get_ydata()[-1] == 0.5


def test_the_report_tells_of_them(audit, tmp_path):
    audit.save(tmp_path / "audit.html", details=True)
    page = (tmp_path / "audit.html").read_text("utf-8")
    assert "2 of the 4 rows needed a change" in page
    assert "found for 1 of them" in page
    assert "2 rows reached the target but broke a constraint" in page
    assert page.count("<td>met but breaking a constraint</td>") == 2
    assert page.count("<td>proven impossible</td>") == 1
