"""Reasons are Shapley values, which for an additive model can be worked out by hand."""

import pickle

import numpy as np
import pandas as pd
import pytest

import evocf
from evocf import Causes, Constraints, Derived, Fixed, OneHot, Target
from tests.behaviour.support import Classifier, Spy, table

# All records that reach the target are alike, so a share is known exactly.
GOOD, ROW = {"a": 5, "b": 3, "c": 1, "d": 0}, {"a": 0, "b": 0, "c": 0, "d": 1}
DATA = pd.DataFrame([GOOD, ROW, ROW | {"a": 2, "b": 1}] * 20)
SHARES = {"a": 5 / 9, "b": 3 / 9, "c": 1 / 9}
HIGH = Target.between(8, np.inf)
HELD = Constraints(mutable=[])


def total(rows):
    return rows.a + rows.b + rows.c + rows.d


def chance(rows):
    return 1 / (1 + np.exp(8 - total(rows)))


CLASSIFIER = Classifier([0, 1], lambda rows: (1 - chance(rows), chance(rows)))


def advise(model, data=DATA, row=ROW, target=HIGH, *, limits=HELD, reasons=4, **settings):
    explainer = evocf.Explainer(model, data, **settings)
    return explainer.advise(row, target, constraints=limits, reasons=reasons)


def shares(advice):
    return dict(zip(advice.reasons["feature"], advice.reasons["share"], strict=True))


@pytest.mark.parametrize(
    ("model", "target"),
    [
        (total, HIGH),
        (lambda rows: -total(rows), Target.value(-9, 0.5)),
        (chance, Target.between(0.6, 1)),
        (CLASSIFIER, Target.label(1)),
        ([CLASSIFIER, CLASSIFIER], Target.label(1, at_least=0.6)),
        ([total, lambda rows: total(rows) + 1], HIGH),
    ],
)
def test_shares_are_of_the_positive_weights_and_in_log_odds(model, target):
    advice = advise(model, target=target)
    assert advice.status == "not_found"
    assert shares(advice) == pytest.approx(SHARES)
    assert advice.reasons.iloc[0, :3].tolist() == ["a", 0, 5]
    assert "- A: 0 (typically 5)" in advice.letter()


def test_each_part_of_a_joint_target_gives_reasons():
    models = {"x": lambda rows: rows.a, "y": lambda rows: rows.b}
    target = Target.all({"x": Target.between(5, 9), "y": Target.between(3, 9)})
    assert shares(advise(models, target=target)) == pytest.approx({"a": 0.5, "b": 0.5})


def test_features_that_work_only_together_share_the_weight():
    advice = advise(lambda rows: rows.a * rows.b, target=Target.between(15, 99))
    assert shares(advice) == pytest.approx({"a": 0.5, "b": 0.5}, abs=0.12)


def test_their_number_can_be_chosen_and_changes_no_option():
    few, none = (advise(total, limits=None, reasons=count) for count in (2, 0))
    assert list(shares(few)) == ["a", "b"]
    assert list(none.reasons) == ["feature", "value", "typical", "share"]
    assert none.reasons.empty
    assert few.steps.equals(none.steps)
    with pytest.raises(ValueError, match="reasons"):
        advise(total, reasons=-1)


def test_there_are_none_without_a_refusal_or_records_that_do_better():
    features = dict.fromkeys(ROW, evocf.Numeric(0, 5))
    assert advise(total, None, features=features).reasons.empty
    assert advise(total, row=GOOD).reasons.empty
    assert advise(total, row=GOOD, limits=Constraints(bounds={"d": (1, 2)})).reasons.empty
    assert advise(total, target=Target.between(10, 11)).reasons.empty


def test_neither_a_fixed_column_nor_a_rule_hides_one_even_in_a_worker():
    data = DATA.assign(name=[f"person {n}" for n in range(len(DATA))])
    explainer = evocf.Explainer(total, data, features={"a": Fixed()})
    limits = Constraints(rules=[lambda candidates, row: candidates.b == row.b])
    advice = pickle.loads(pickle.dumps(explainer)).advise(
        ROW | {"name": "x"}, HIGH, constraints=limits
    )
    assert shares(advice) == pytest.approx(SHARES)


def test_a_one_hot_group_is_one_reason_and_a_derived_column_passes_its_weight_on():
    data = DATA.assign(c_no=1 - DATA.c, twice=2 * DATA.a)
    features = {"kind": OneHot({"yes": "c", "no": "c_no"}), "twice": Derived(lambda r: 2 * r.a)}
    model = Spy(lambda rows: total(rows.assign(a=rows.twice / 2)))
    advice = advise(model, data, ROW | {"c_no": 1}, features=features)
    assert shares(advice) == pytest.approx({"a": 5 / 9, "b": 3 / 9, "kind": 1 / 9})
    assert advice.reasons.iloc[2, 1:3].tolist() == ["no", "yes"]
    assert (model.seen.c + model.seen.c_no == 1).all()


def test_a_value_that_is_missing_on_either_side_is_a_reason(tmp_path):
    data = DATA.assign(b=DATA.b.mask(DATA.b == 3))
    advice = advise(lambda r: total(r.fillna({"a": 0, "b": 3})), data, ROW | {"a": np.nan})
    assert shares(advice) == pytest.approx(SHARES)
    advice.save(tmp_path / "advice.json")
    letter = evocf.load(tmp_path / "advice.json").letter()
    assert "- A: none on record (typically 5)\n- B: 0 (typically none on record)" in letter


def test_a_special_code_is_named_and_told_from_another_code():
    data = pd.concat([DATA.assign(a=DATA.a.replace(5, -9)), DATA.tail(1)])
    features = {"a": evocf.Numeric(special=[-7, -9])}
    model = Spy(lambda rows: total(rows.replace({"a": {-7: 0, -9: 5}})))
    advice = advise(model, data, ROW | {"a": -7}, features=features)
    assert shares(advice) == pytest.approx(SHARES)
    assert "- A: the code -7\n" in advice.letter()


def test_causes_move_no_weight():
    causes = Causes({"b": "a"}, equations={"b": lambda rows: rows.a})
    assert shares(advise(total, causes=causes)) == pytest.approx(SHARES)


@pytest.mark.parametrize("raises", [True, False])
def test_mixtures_that_the_model_cannot_take_are_passed_over(raises):
    def model(rows):
        odd = (rows.a == 5) & (rows.b == 0) & (rows.c == 1)
        if raises and odd.any():
            raise ValueError("No such person")
        return total(rows).mask(odd)

    spy = Spy(model)
    assert shares(advise(spy)) == pytest.approx(SHARES, abs=0.05)
    assert len(spy.frames) < 450


def test_a_wide_table_is_narrowed_down_within_the_same_number_of_rows():
    data = table(400, **{f"x{j}": (0, 100) for j in range(300)})
    weights = np.full(300, 0.1)
    weights[[7, 120, 299, 50]] = 16, 8, 4, 2
    model, row = Spy(lambda rows: rows.to_numpy() @ weights), dict.fromkeys(data, 20)
    advice = advise(model, data, row, Target.between(3000, np.inf))
    without = Spy(lambda rows: rows.to_numpy() @ weights)
    advise(without, data, row, Target.between(3000, np.inf), reasons=0)
    assert list(shares(advice)) == ["x7", "x120", "x299", "x50"]
    assert len(model.seen) - len(without.seen) < 4000
