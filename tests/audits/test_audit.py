import numpy as np
import pandas as pd
import pytest

import evocf
from tests.behaviour.support import TRUE

FEATURES = dict.fromkeys(["pay", "age", "debt"], evocf.Numeric(0, 9, decimals=0, mad=1))
PEOPLE = pd.DataFrame(
    [
        (4, 5, 0, "north"),  # pay + 1
        (1, 5, 3, "north"),  # pay + 4 and debt − 2
        (7, 5, 0, "north"),  # already met
        (7, 0, 0, "south"),  # too young
        (7, 5, 4, "south"),  # debt − 3
        ("?", 5, 0, None),
    ],
    columns=["pay", "age", "debt", "region"],
    index=list("uvwxyz"),
)


def approves(rows):
    return (rows["pay"] >= 5) & (rows["debt"] <= 1) & (rows["age"] >= 2)


def audit_of(rows):
    limits = evocf.Constraints(immutable=["age"])
    return evocf.Explainer(approves, features=FEATURES).explain_many(rows, TRUE, constraints=limits)


@pytest.fixture(scope="module")
def audit():
    return audit_of(PEOPLE)


def test_the_summary_has_a_line_per_row_under_its_index(audit):
    summary = audit.summary()
    expected = pd.DataFrame(
        {
            "status": ["found", "found", "already_met", "not_found", "found", "failed"],
            "nearest": [1, 6, np.nan, np.nan, 3, np.nan],
            "fewest_changes": pd.array([1, 2, None, None, 1, None], "Int64"),
            "features": [("pay",), ("pay", "debt"), (), (), ("debt",), ()],
            "proven": [True, True, False, True, True, False],  # so few rows are enumerated
            "lower_bound": [1, 6, np.nan, np.inf, 3, np.nan],
            "blockers": [(), (), (), ("age cannot change",), (), ()],
            "untested": [()] * 6,
            "met_but_breaks_constraint": False,
            "notes": [()] * 6,
        },
        index=PEOPLE.index,
    )
    pd.testing.assert_frame_equal(summary.drop(columns="error"), expected)
    assert summary["error"].dropna().index.tolist() == ["z"]
    assert "'pay'" in summary["error"]["z"]


def test_groups_count_who_has_a_way_out_and_at_what_cost(audit):
    expected = pd.DataFrame(
        {
            "rows": [3, 2, 1],
            "found": [2, 1, 0],
            "not_found": [0, 1, 0],
            "already_met": [1, 0, 0],
            "failed": [0, 0, 1],
            "way_out": [1, 0.5, np.nan],
            "nearest": [3.5, 3, np.nan],
            "fewest_changes": [1.5, 1, np.nan],
            "features": [("pay", "debt"), ("debt",), ()],
            "proven_nearest": [2, 1, 0],
            "proven_impossible": [0, 1, 0],
            "met_but_breaks_constraint": 0,
        },
        index=pd.Index(["north", "south", np.nan], name="region"),
    )
    pd.testing.assert_frame_equal(audit.summary(by="region"), expected)


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pd.Categorical, pd.Index])
def test_groups_can_be_given_by_position(audit, form):
    summary = audit.summary(by=form(list("aabbbb")))
    assert summary["found"].to_dict() == {"a": 2, "b": 1}


def test_a_series_of_groups_is_matched_by_its_index(audit):
    everyone = pd.Series(list("aabbbbc"), list("uvwxyzq"), name="team")
    for teams in (everyone, everyone[:6][::-1]):
        summary = audit.summary(by=teams)
        assert summary["nearest"].to_dict() == {"a": 3.5, "b": 3}
        assert summary.index.name == "team"


def test_bad_groups_are_refused(audit):
    with pytest.raises(ValueError, match="Did you mean 'region'"):
        audit.summary(by="regoin")
    with pytest.raises(ValueError, match="2 groups for 6 rows"):
        audit.summary(by=["a", "b"])


def test_a_repeated_index_keeps_its_rows_apart():
    audit = audit_of(PEOPLE[:5].set_axis([7] * 5))
    assert audit.summary()["nearest"].dropna().tolist() == [1, 6, 3]
    assert audit.summary(by="region")["rows"].tolist() == [3, 2]


def test_an_audit_is_a_sequence_whose_slices_are_audits(audit):
    assert repr(audit) == "<Audit of 6 rows, 3 found, 1 not_found, 1 already_met, 1 failed>"
    assert audit[-1].status == "failed"
    assert audit[3:5].summary()["status"].to_dict() == {"x": "not_found", "y": "found"}


def test_an_audit_of_no_rows_has_the_usual_columns(audit):
    empty = audit_of(PEOPLE[:0])
    for by in (None, "region"):
        assert empty.summary(by).empty
        assert empty.summary(by).columns.equals(audit.summary(by).columns)


def test_a_failed_row_has_every_view(audit, tmp_path):
    failed = audit[-1]
    assert str(failed).startswith("This row could not be explained. ValueError: ")
    assert failed.changes.empty
    assert failed.strategies.empty
    assert failed.best(by="distance").sentences.empty
    assert not failed.importance.any()
    failed.save(tmp_path / "why.csv")
    assert pd.read_csv(tmp_path / "why.csv").empty
