"""Ties between features: rules, derived features and one-hot groups."""

import numpy as np
import pandas as pd
import pytest

from evocf import Derived, Evolution, OneHot
from tests.behaviour.support import Spy, explain, found, returned, routes, table

DATA = table(rent=(0, 900), food=(0, 900), fun=(0, 900))
ROW = {"rent": 500, "food": 300, "fun": 100}
RULES = {
    "order": lambda c, row: c.fun <= c.food,
    "relative": lambda c, row: (c.fun <= row.fun) | (c.rent > row.rent),
    "fixed sum": lambda c, row: c.rent + c.food + c.fun == row.sum(),
    "equal changes": lambda c, row: c.fun - row.fun == c.food - row.food,
    "fixed ratio": lambda c, row: c.food == 3 * c.fun,
    "broken by the row": lambda c, row: c.rent == c.food,
}


@pytest.mark.parametrize("name", RULES)
def test_a_rule_gives_answers_and_no_breaking_candidate_is_predicted(name):
    model = Spy(lambda r: r.fun > 220)
    found(
        model, DATA, ROW, rules=[RULES[name]], method=Evolution(max_evaluations=600, generations=4)
    )
    assert RULES[name](model.candidates, pd.Series(ROW)).all()


def test_two_tight_rules_hold_together():
    rules = [RULES["fixed sum"], RULES["equal changes"]]
    rows = returned(found(lambda r: r.fun > 150, DATA, ROW, rules=rules))
    assert all(rule(rows, pd.Series(ROW)).all() for rule in rules)


def test_a_rule_compares_ordered_categories_with_the_row():
    grades = pd.CategoricalDtype(["novice", "adept", "master"], ordered=True)
    data = table(grade=list(grades.categories), years=(18, 60)).astype({"grade": grades})

    def takes_time(candidates, row):
        return (candidates.grade <= row.grade) | (candidates.years >= row.years + 4)

    row = {"grade": "novice", "years": 20}
    result = found(lambda r: r.grade == "master", data, row, rules=[takes_time])
    assert result.counterfactuals.iloc[0].tolist() == ["master", 24]


def test_a_rule_that_nothing_keeps_ends_in_not_found():
    result = explain(lambda r: r.fun > 220, DATA, ROW, rules=[lambda c, row: c.fun < 0])
    assert result.status == "not_found"
    assert result.near_misses.empty
    assert result.blockers == ("rule 1 must hold",)


def test_a_rule_may_write_to_its_arguments():
    def careless(candidates, row):
        keeps = candidates.rent <= row.rent
        candidates["fun"], row["rent"] = 0, 0
        return keeps

    result = found(lambda r: r.fun > 220, DATA, ROW, rules=[careless])
    assert result.row.iloc[0].to_dict() == ROW
    assert returned(result).rent.max() == 500


@pytest.mark.parametrize(
    ("rule", "message"),
    [(lambda c, row: True, "one bool per candidate"), (lambda c, row: c.fun, "must give bools")],
)
def test_a_rule_must_give_one_bool_per_candidate(rule, message):
    with pytest.raises(ValueError, match=f"rule 1 .*{message}"):
        explain(lambda r: r.fun > 220, DATA, ROW, rules=[rule])


def test_a_derived_feature_is_recomputed_and_is_no_change_of_its_own():
    data = table(price=(10, 500), packs=(0, 20)).eval("each = price / packs")
    model, features = Spy(lambda r: r.each < 20), {"each": Derived(lambda r: r.price / r.packs)}
    result = found(model, data, {"price": 200, "packs": 4, "each": -1}, features=features)
    assert model.seen.each.equals(model.seen.price / model.seen.packs)
    assert model.seen.packs.min() > 0
    assert {frozenset({"price"}), frozenset({"packs"})} <= routes(result)
    assert set(result.changes.query("feature == 'each'")["role"]) == {"effect"}


def test_derived_features_chain_and_keep_their_dtypes():
    features = {
        "total": Derived(lambda r: r.rent + r.food),
        "band": Derived(lambda r: np.where(r.total > 1000, "high", "low")),
    }
    data = DATA.assign(**{name: feature.compute for name, feature in features.items()})
    data = data.astype({"total": "int16", "band": "category"})
    result = found(lambda r: r.band == "high", data, ROW, features=features)
    assert result.counterfactuals.dtypes.equals(data.dtypes)


def test_a_derived_value_that_its_dtype_cannot_hold_rules_out_only_that_candidate():
    data = table(boxes=(0, 100), crates=(0, 100))
    data = data[data.sum(axis=1) < 120].eval("total = boxes + crates").astype({"total": "int8"})
    model, features = Spy(lambda r: r.total > 90), {"total": Derived(lambda r: r.boxes + r.crates)}
    found(model, data, {"boxes": 5, "crates": 5}, features=features)
    assert (model.seen.total == model.seen.boxes + model.seen.crates).all()


@pytest.mark.parametrize("dtype", [bool, "uint8", float, "Int64"])
@pytest.mark.parametrize("drop_first", [False, True])
def test_a_one_hot_group_is_one_feature(dtype, drop_first):
    data = table(roof=["reed", "slate", "tile"], area=(20, 90))
    data = pd.get_dummies(data, drop_first=drop_first, dtype=dtype)
    group = [name for name in data if name.startswith("roof_")]
    model = Spy(lambda r: r.roof_tile == 1)
    row = data[data.roof_slate == 1].head(1)
    result = found(model, data, row, features={"roof": OneHot(group)})
    assert set(model.seen[group].sum(axis=1)) == ({0, 1} if drop_first else {1})
    assert result.counterfactuals.dtypes.equals(data.dtypes)
    assert result.objectives[["distance", "n_changed"]].iloc[0].tolist() == [1, 1]
    assert "roof were 'tile' instead of 'slate'" in result.sentences[0]


def test_constraints_name_a_one_hot_group_and_its_levels():
    data = pd.get_dummies(table(roof=["reed", "slate", "tile"]))
    question = (lambda r: ~r.roof_reed, data, data[data.roof_reed].head(1))
    features = {"roof": OneHot(list(data))}
    result = found(*question, features=features, allowed={"roof": ["reed", "tile"]})
    assert result.changes["new"].tolist() == ["tile"]
    with pytest.raises(ValueError, match="name its one-hot group 'roof'"):
        explain(*question, features=features, immutable=["roof_reed"])


def test_undeclared_flags_hold_only_zero_or_one():
    data = pd.get_dummies(table(roof=["reed", "slate", "tile"]), dtype=int)
    model = Spy(lambda r: r.roof_tile > 0.4)
    found(model, data, data[data.roof_reed == 1].head(1))
    assert model.seen.isin([0, 1]).all(axis=None)
