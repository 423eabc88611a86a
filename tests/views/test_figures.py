"""Figures and names as a reader would write them."""

import math

import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import evocf
from evocf.result.text.values import value_text
from evocf.views.labels import short
from tests.plans.support import APPROVAL, EXPLAINER, PEOPLE
from tests.result.cases import from_zeros


def test_a_large_gap_has_no_exponent():
    assert "a gap of 2,820." in repr(
        from_zeros(lambda rows: rows["a"], "a", evocf.Target.between(2825, math.inf))
    )


@pytest.mark.parametrize(
    ("value", "text"), [(2.5e-5, "0.000025"), (-0.1, "-0.1"), (3e-12, "3e-12"), (math.inf, "inf")]
)
def test_only_a_minute_value_has_one(value, text):
    assert value_text(value) == text


@pytest.mark.parametrize(
    ("name", "cut"),
    [
        ("the usual prediction of the model for 'ri'", "the usual … for 'ri'"),
        ("mean_monthly_income_before_tax_2019", "mean_monthly_…_tax_2019"),
        ("x" * 40, "x" * 18 + "…" + "x" * 9),
    ],
)
def test_a_long_name_is_cut_between_words(name, cut):
    assert short(name) == cut


@pytest.mark.parametrize(
    ("name", "output"), [("approval", "P(approval)"), ("a 70% chance", "P('good')")]
)
def test_a_least_chance_goes_by_its_name(name, output):
    data = pd.DataFrame({"pay": range(10)})
    model = LogisticRegression().fit(data, ["bad"] * 5 + ["good"] * 5)
    target = evocf.Target.label("good", at_least=0.7).named(name)
    assert f"Now, {output} is" in repr(evocf.Explainer(model, data).explain({"pay": 0}, target))


def test_an_audits_cost_does_not_read_as_a_score(tmp_path):
    EXPLAINER.explain_many(PEOPLE, APPROVAL).save(page := tmp_path / "audit.html", by="region")
    _, after = page.read_text(encoding="utf-8").split("Median cost, of those in need", 1)
    figure = after.split('<span class="hint">', 1)[1].split("</span>")[0]
    assert figure.startswith("(")
    assert figure.endswith(" rows)")


def test_the_page_of_plans_tells_of_doubtful_values_and_quotes_none(tmp_path):
    plans = EXPLAINER.explain_group(
        PEOPLE.iloc[:8].assign(home="houseboat"), APPROVAL, max_actions=1
    )
    assert "houseboat" in plans.notes[0]
    plans.save(page := tmp_path / "plans.html")
    assert "Some values are doubtful" in page.read_text(encoding="utf-8")
    assert "houseboat" not in page.read_text(encoding="utf-8")
