"""A column that no model was fitted on is kept if a declaration needs it."""

import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import evocf
from evocf import Constraints, Derived, Explainer, Numeric, OneHot
from tests.behaviour.support import QUICK, TRUE, table


def ratio(rows):
    return rows["debt"] / rows["income"]


DATA = table(income=(20, 90), debt=(1, 40)).assign(ratio=ratio)
FITTED = ["income", "ratio"]
MODEL = LinearDiscriminantAnalysis().fit(DATA[FITTED], DATA["ratio"] < 0.3)
ROWS = DATA[~MODEL.predict(DATA[FITTED])].head(4)
ROW, ONLY_DEBT = ROWS.head(1), Constraints(immutable=["income"])


@pytest.fixture(scope="module")
def explainer():
    return Explainer(MODEL, DATA, features={"ratio": Derived(ratio)})


def assert_holds(rows):
    assert len(rows)
    assert MODEL.predict(rows.assign(ratio=ratio)[FITTED]).all()


@pytest.mark.parametrize("method", [QUICK, evocf.Wachter(max_evaluations=400)])
def test_the_helper_is_changed_and_the_model_never_gets_it(explainer, method):
    result = explainer.explain(ROW, TRUE, constraints=ONLY_DEBT, method=method)
    assert_holds(result.counterfactuals)
    assert set(result.changes.query("role == 'action'")["feature"]) == {"debt"}


def test_it_holds_in_the_other_verbs(explainer):
    asked = {"constraints": ONLY_DEBT}
    assert_holds(explainer.advise(ROW, TRUE, **asked).rows)
    for advice in explainer.advise_many(ROWS.head(2), TRUE, **asked):
        assert_holds(advice.rows)
    for result in explainer.explain_many(ROWS, TRUE, **asked):
        assert_holds(result.counterfactuals)
    assert "Lower debt" in str(explainer.explain_group(ROWS, TRUE, **asked).best(0.5))
    problem = explainer.problem(ROW, TRUE, **asked)
    assert_holds(
        problem.result(problem.solutions(problem.question.space.low[None])).counterfactuals
    )
    assert explainer.robustness(result).max() > 0
    from matplotlib.figure import Figure

    assert explainer.plot_surface(result, "income", "debt", ax=Figure().subplots()).has_data()


def test_a_saved_schema_keeps_it(explainer, tmp_path):
    explainer.schema.save(tmp_path / "schema.json")
    schema = evocf.Schema.load(tmp_path / "schema.json", derived={"ratio": ratio})
    result = Explainer(MODEL, features=schema).explain(ROW, TRUE, constraints=ONLY_DEBT)
    assert_holds(result.counterfactuals)


def test_a_formula_that_does_not_fail_without_the_helper_still_needs_it():
    data = table(loan_a=(0, 9), loan_b=(0, 9)).eval("total = loan_a + loan_b")
    model = LogisticRegression().fit(data[["total"]], data["total"] < 5)
    total = Derived(lambda rows: rows.filter(like="loan").sum(axis=1))
    assert list(Explainer(model, data, features={"total": total}).schema.dtypes) == list(data)


@pytest.mark.parametrize("words", [{}, {"approved": Numeric(label="the outcome")}])
def test_a_column_that_nothing_needs_is_still_refused(words):
    with pytest.raises(ValueError, match="column 'approved', which the model was not fitted on"):
        Explainer(MODEL, DATA.assign(approved=1), features={"ratio": Derived(ratio), **words})


def test_exact_proves_with_a_dummy_that_the_model_was_fitted_without():
    data = pd.get_dummies(table(income=(0, 20_000), home=["own", "rent"]), dtype=int)
    fitted = data[["income", "home_rent"]]
    model = DecisionTreeClassifier().fit(fitted, fitted.eval("income > 5000 and home_rent == 0"))
    explainer = Explainer(model, data, features={"home": OneHot(["home_own", "home_rent"])})
    result = explainer.explain(
        {"income": 9000, "home_own": 0, "home_rent": 1}, TRUE, method=evocf.Exact()
    )
    assert result.proven
    assert result.counterfactuals.iloc[0].tolist() == [9000, 1, 0]


def test_exact_takes_a_helper_and_refuses_only_a_formula_that_the_model_uses(explainer):
    model = DecisionTreeClassifier().fit(DATA[FITTED], DATA["income"] > 50)
    unused = Explainer(model, DATA, features={"ratio": Derived(ratio)})
    small = evocf.Exact(max_evaluations=400)
    result = unused.explain({"income": 30, "debt": 9}, TRUE, method=small)
    assert (result.proven, result.counterfactuals["income"][0]) == (True, 51)
    with pytest.raises(ValueError, match="uses the derived feature 'ratio'"):
        explainer.explain(ROW, TRUE, method=small)
