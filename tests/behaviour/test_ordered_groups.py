"""A direction applies to a one-hot group that has an order."""

import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from evocf import Constraints, Exact, Explainer, OneHot, Schema, Target

GRADES = pd.Series(["a", "b", "c", "d"] * 10)
ODD = GRADES.isin(["a", "c"]).astype(float)
UP, DOWN = Constraints(increase_only=["grade"]), Constraints(decrease_only=["grade"])
WANTED = Target.between(0.5, 2)
DECLARATIONS = {
    "none dropped": OneHot(list("abcd"), ordered=True),
    "lowest dropped": OneHot(list("bcd"), dropped="a", ordered=True),
    "middle dropped": OneHot(list("dab"), dropped="c", ordered=list("abcd")),
}


@pytest.fixture(params=DECLARATIONS.values(), ids=DECLARATIONS)
def case(request):
    data = pd.get_dummies(GRADES, dtype=int)[sorted(request.param.columns, reverse=True)]
    model = LinearRegression().fit(data, ODD)
    return Explainer(model, data, features={"grade": request.param}), data.iloc[[1]]


@pytest.mark.parametrize(("limits", "level", "direction"), [(UP, "c", "up"), (DOWN, "a", "down")])
def test_every_verb_keeps_the_direction(case, limits, level, direction):
    explainer, row = case
    for method in None, Exact():
        result = explainer.explain(row, WANTED, constraints=limits, method=method)
        assert result.changes[["old", "new"]].to_numpy().tolist() == [["b", level]]
        assert result.strategies["directions"].tolist() == [(direction,)]
    assert explainer.advise(row, WANTED, constraints=limits).steps["new"].tolist() == [level]
    assert explainer.explain_group(row, WANTED, constraints=limits)[0].actions[
        "level"
    ].tolist() == [level]


def test_the_order_is_saved(case, tmp_path):
    case[0].schema.save(tmp_path / "schema.json")
    assert Schema.load(tmp_path / "schema.json") == case[0].schema


@pytest.mark.parametrize(
    ("group", "message"),
    [
        (OneHot(list("bcd"), ordered=True), "has rows of zeros. Name their level with dropped="),
        (OneHot(list("bcd"), dropped="a", ordered=list("bcd")), "list each of its levels once"),
        (OneHot(list("bcd"), dropped="a"), "has no order. List its columns from low to high"),
    ],
)
def test_an_unclear_order_is_refused(group, message):
    data = pd.get_dummies(GRADES, drop_first=True)
    with pytest.raises(ValueError, match=message):
        Explainer(lambda rows: rows["c"] + 0.0, data, features={"grade": group}).explain(
            data.iloc[[1]], WANTED, constraints=UP
        )
