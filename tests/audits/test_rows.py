"""An audit row by row: the user's own objectives, and the table in a notebook."""

from html import unescape

import numpy as np
import pandas as pd

import evocf
from tests.audits.support import APPROVAL, FEATURES, LIMITS, ROWS, approves, audit_of


def fee(candidates, row):
    """It falls with pay, so its least value is not that of the nearest answer."""
    return 1000 - candidates["pay"] + row["pay"]


def priced_audit():
    explainer = evocf.Explainer(approves, features=FEATURES)
    return explainer.explain_many(ROWS, APPROVAL, constraints=LIMITS, objectives={"fee": fee})


def test_the_summary_has_each_rows_least_value_beside_its_distance(tmp_path):
    audit = priced_audit()
    summary = audit.summary()
    assert summary.columns[:3].tolist() == ["status", "nearest", "least_fee"]
    np.testing.assert_array_equal(summary["least_fee"], [500, 400, 300, np.nan, np.nan, np.nan])
    assert audit.summary("home")["least_fee"].to_dict() == {"own": 450, "rent": 300}
    audit.save(tmp_path / "audit.csv")
    assert pd.read_csv(tmp_path / "audit.csv")["least_fee"][:3].tolist() == [500, 400, 300]


def test_the_report_has_it_per_row_and_per_group_unless_that_tells_of_a_person(report):
    audit = priced_audit()
    text = report(audit, by="home", details=True)
    assert "Least “fee” housing: owning 2 1.5 450 housing: rent 1 4 300" in text
    assert "Cost Least “fee” Best answer, or what is in the way 1 owning found 1 500 If" in text
    assert "fee" not in report(audit, by="home")


def test_a_notebook_shows_the_outcomes_and_the_first_rows():
    html = audit_of({"a": [1] * 9 + ["young", "met", 4]})._repr_html_()
    assert "Audit of 12 rows: 10 found, 1 not found, 1 already met." in html
    assert "If weekly pay were €500 instead of €400" in html
    assert "age cannot change" in html
    assert "person 9" in html
    assert "person 10" not in html
    assert "These are 10 of the rows" in html
    assert "Least “fee”" in priced_audit()._repr_html_()


def test_a_notebook_shows_the_refused_rows_before_those_that_need_nothing():
    html = audit_of({"a": ["met"] * 12 + [4]})._repr_html_()
    assert html.index("person 12") < html.index("person 0")


def test_a_notebook_keeps_markup_inert_and_takes_an_empty_audit():
    explainer = evocf.Explainer(lambda r: r["<b>"] > 0, features={"<b>": evocf.Numeric(0, 1)})
    audit = explainer.explain_many(pd.DataFrame({"<b>": [0.0]}, ["<i>"]), APPROVAL)
    html = audit._repr_html_()
    assert "<b>" not in html
    assert "<i>" not in html
    assert "If <b> were" in unescape(html)
    assert "Audit of 0 rows." in audit[:0]._repr_html_()
