import math

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import evocf
from evocf.audits import comparison
from tests.audits.support import audit_of

TEAMS = {
    "a": [1] * 10 + [2] * 20 + [4] * 5 + ["young"] * 5 + ["failed"],
    "b": [4] * 6 + ["young"] * 4 + ["met"] * 50,
    "c": ["met", "failed"],
    None: ["young"],
}


@pytest.fixture(scope="module")
def audit():
    return audit_of(TEAMS)


def test_groups_are_compared_over_the_rows_that_needed_a_change(audit):
    table = audit.compare("team")
    assert table.index.names == ["team", "measure"]
    assert list(table) == [
        *("rows", "value", "low", "high"),
        *("difference", "difference_low", "difference_high", "small"),
    ]
    nan, inf = math.nan, math.inf
    assert table["rows"].tolist() == [40, 40, 10, 10, 0, 0, 1, 1]
    np.testing.assert_equal(table["value"].tolist(), [0.875, 2, 0.6, 4, nan, nan, 0, inf])
    np.testing.assert_allclose(table["difference"], [0, 0, -0.275, 2, nan, nan, -0.875, inf])
    assert table["small"].tolist() == [False] * 2 + [True] * 6
    assert table.loc["b", "recourse"][["low", "high"]].tolist() == pytest.approx(
        [0.3127, 0.8318], abs=1e-4
    )
    assert table.loc["b", "distance"][["difference_low", "difference_high"]].tolist() == [2, inf]
    assert table.loc["c"].iloc[:, 1:-1].isna().all(axis=None)


def test_a_budget_counts_what_it_reaches_exactly_and_never_a_missing_answer(audit):
    tables = [audit.compare("team", budget=budget).loc["a"] for budget in (0, 1.9, 2, math.inf)]
    assert [table["value"].tolist() for table in tables] == [
        [0, 2],
        [0.25, 2],
        [0.75, 2],
        [0.875, 2],
    ]


def test_any_group_can_be_the_reference(audit):
    def differences(reference):
        table = audit.compare("team", reference=reference)
        return table["difference"].xs("recourse", level="measure").tolist()

    np.testing.assert_allclose(differences("b"), [0.275, 0, np.nan, -0.6])
    np.testing.assert_allclose(differences(np.nan), [0.875, 0.6, np.nan, 0])
    assert np.isnan(differences("c")).all()


def test_a_groups_figures_depend_on_no_third_group(audit):
    assert (
        audit.compare("team", seed=3).loc["b"].equals(audit[:51].compare("team", seed=3).loc["b"])
    )


def test_groups_can_be_several_columns(audit):
    table = audit.compare(["team", "home"], reference=("b", "rent"))
    assert table.index.names == ["team", "home", "measure"]
    assert table.loc["a", "own", "distance"][["rows", "difference"]].tolist() == [35, -2]
    summary = audit.summary(["team", "home"])
    assert summary["found"].tolist() == [30, 5, 0, 6, 0, 0]
    assert summary.equals(audit.summary(audit._rows[["team", "home"]][::-1]))
    who = audit.plot(["team", "home"], figure=Figure()).axes[0]
    assert who.get_yticklabels()[-1].get_text() == "no value, owning\n1 row"


def test_a_list_with_an_entry_per_row_is_one_group_per_row_whatever_they_are_called(audit):
    assert audit[:2].summary(["team", "home"]).index.tolist() == ["home", "team"]


def test_categories_keep_their_order_and_unused_ones_are_no_groups(audit):
    teams = pd.Categorical(audit._rows["team"], ["z", "c", "b", "a"])
    assert audit.compare(teams)["rows"][::2].tolist() == [0, 10, 40, 1]


def test_an_audit_of_no_rows_has_the_usual_tables(audit):
    for view in ("compare", "changes", "blockers"):
        empty, full = (getattr(each, view)("team") for each in (audit[:0], audit))
        assert empty.empty
        assert empty.dtypes.equals(full.dtypes)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"by": ["team", "hom"]}, "Did you mean 'home'"),
        ({"by": "team", "reference": "d"}, "reference names 'd', which is not a group"),
        ({"by": ["team", "home"], "reference": "a"}, r"Choose from \('a', 'own'\)"),
        ({"by": "team", "budget": -1}, "budget must be at least 0"),
        ({"by": "team", "budget": math.nan}, "budget must be a finite number"),
        ({"by": "team", "seed": -1}, "seed must be at least 0"),
    ],
)
def test_bad_arguments_are_refused(audit, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        audit.compare(**arguments)


def test_too_many_groups_are_refused(audit, monkeypatch):
    monkeypatch.setattr(comparison, "MAX_GROUPS", 3)
    with pytest.raises(ValueError, match="4 groups, and at most 3"):
        audit.compare("team")


def test_a_curve_keeps_the_rows_without_an_answer(audit):
    ax = audit.plot_recourse("team", ax=Figure().subplots())
    assert [line.get_xydata()[:-1].tolist() for line in ax.lines] == [
        [[0, 0], [1, 0.25], [2, 0.75], [4, 0.875]],
        [[0, 0], [4, 0.6]],
        [[0, 0]],
    ]
    names = [text.get_text() for text in ax.get_legend().get_texts()]
    assert names == ["a (40 rows)", "b (10 rows)", "no value (1 row)"]
    assert not audit[-3:-1].plot_recourse(ax=Figure().subplots()).lines


def test_typical_changes_are_in_the_features_own_units(audit):
    expected = pd.DataFrame(
        {
            "feature": ["pay", "home", "pay", "home"],
            "direction": ["up", "to", "up", "to"],
            "shift": [200, np.nan, 300, np.nan],
            "level": [None, "own", None, "own"],
            "rows": [35, 5, 6, 6],
            "share": [1, 1 / 7, 1, 1],
        },
        pd.Index([*"aabb"], name="team"),
    )
    assert audit.changes("team").to_csv() == expected.to_csv()


def test_rises_falls_and_filled_gaps_are_kept_apart():
    features = {"n": evocf.Numeric(0, 10, decimals=0)}
    explainer = evocf.Explainer(lambda rows: rows["n"] == 5, features=features)
    rows = pd.DataFrame({"n": [1, 2, 9, np.nan]})
    changes = explainer.explain_many(rows, evocf.Target.label(True)).changes()
    assert changes["direction"].tolist() == ["up", "down", "to"]
    np.testing.assert_equal(changes["shift"].tolist(), [3.5, -4, np.nan])


def test_actions_are_kept_apart_from_their_effects(tmp_path):
    data = pd.DataFrame({"pay": range(10), "savings": range(0, 20, 2)})
    causes, limits = evocf.Causes({"savings": ["pay"]}), evocf.Constraints(indirect=["savings"])
    explainer = evocf.Explainer(lambda rows: rows["savings"] >= 10, data, causes=causes)
    audit = explainer.explain_many(data[:5], evocf.Target.label(True), constraints=limits)
    changes = audit.changes()[["role", "feature", "shift"]].to_numpy().tolist()
    assert changes == [["action", "pay", 3], ["effect", "savings", 6]]
    audit.save(tmp_path / "audit.html")
    page = (tmp_path / "audit.html").read_text("utf-8")
    assert (
        page.index("raise pay by 3") < page.index("What follows") < page.index("savings rises by 6")
    )


def test_blockers_are_counted_and_those_not_sought_are_unknown(audit):
    assert audit.blockers("team").loc["b"].tolist() == ["age cannot change", 4, 1, 0]
    unsought = audit_of(TEAMS, blockers=False).blockers()
    assert unsought.loc["All"].tolist() == ["age cannot change", 0, 0, 10]
