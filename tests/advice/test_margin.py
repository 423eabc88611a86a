"""The simplest option comes first, one is safe, and nothing drastic is asked for the margin."""

import re

import numpy as np
import pandas as pd
import pytest

import evocf
from evocf import Evolution, Numeric, Target
from tests.advice.support import advise, assert_holds, ranges
from tests.behaviour.support import table

FEATURES = {
    "debt": Numeric(0, 2000, decimals=0, mad=104),
    "checks": Numeric(0, 9, decimals=0, mad=1),
}
ROW = {"debt": 1224, "checks": 2}
SOLVENT = Target.between(0, np.inf)
QUICK = Evolution(max_evaluations=300, generations=3)


def balance(rows):
    return 1188 - rows.debt


def asked(model, **settings):
    return advise(model, None, ROW, SOLVENT, features=FEATURES, **settings)


def test_an_option_goes_on_to_the_margin_where_that_is_moderate():
    advice = asked(balance, margin=200)
    assert advice.steps["new"].tolist() == [980]
    assert advice.options["modest"].tolist() == [False]
    assert "could undo" not in advice.letter()


def test_only_a_margin_that_was_stated_may_take_a_drastic_change(tmp_path):
    advice = asked(balance, margin=900)
    assert advice.options["modest"].tolist() == [True, False]
    first, safe = advice.steps["new"]
    assert 1224 / 3 <= first < 500
    assert safe == 280
    assert_holds(advice, balance, SOLVENT)
    assert "to 280 or less. Option 1 would be enough: the rest leaves more" in advice.letter()
    advice.save(tmp_path / "advice.json")
    assert evocf.load(tmp_path / "advice.json").options.equals(advice.options)


@pytest.mark.parametrize("k", [1, 3])
def test_the_default_margin_is_given_up_before_an_amount_is_cut_to_a_fraction(k):
    def model(rows):  # only the smallest loans are far from the limit
        return (rows.loan < 24_000) * 0.2 - 0.1 + 9.0 * (rows.loan < 4000) + rows.age / 1000

    data = table(400, loan=(1000, 40_000), age=(20, 70))
    advice = advise(model, data, {"loan": 24_800, "age": 30}, SOLVENT, k=k, immutable=["age"])
    assert (advice.given_up, advice.options["modest"].tolist()) == (("margin",), [True])
    assert 20_000 <= advice.steps["new"].item() < 24_000


def test_a_drastic_change_is_asked_for_where_the_target_needs_it():
    advice = advise(lambda r: 300 - r.debt, table(debt=(0, 2000)), {"debt": 1224}, SOLVENT)
    assert 0 < advice.steps["new"].item() <= 300


def test_a_drastic_change_is_not_asked_for_where_one_ordinary_change_will_do():
    def model(rows):
        return (rows.loan < 5500) | (rows.use < 40)

    data = table(400, loan=(1000, 40_000), use=(20, 90))
    advice = advise(model, data, {"loan": 18_000, "use": 80}, costs={"use": 2}, margin=0.1)
    assert advice.steps["feature"].tolist() == ["use"]


def test_a_drastic_change_into_a_tail_gives_way_to_a_moderate_one_into_a_tail():
    data = table(400, loan=(1000, 40_000), savings=(1000, 35_000))
    data.loc[:5, "savings"] = 90_000
    row = {"loan": 9000, "savings": 20_000}
    advice = advise(lambda r: np.maximum(2000 - r.loan, r.savings - 39_000), data, row, SOLVENT)
    assert set(advice.steps["feature"]) == {"savings"}


@pytest.mark.parametrize("k", [1, 3])
def test_the_safe_option_is_moderate_though_the_simplest_cannot_be(k):
    def model(rows):
        return 5000 - rows.loan + (rows.savings - 20_000).clip(upper=35_000) / 2

    data = table(400, loan=(1000, 40_000), savings=(1000, 40_000))
    data.loc[:40, "savings"] = 90_000
    advice = advise(model, data, {"loan": 30_000, "savings": 20_000}, SOLVENT, k=k)
    assert (advice.rows["loan"][~advice.options["modest"]] >= 10_000).any()
    assert advice.options["n_changed"].tolist() == [1, 2][-k:]


def test_the_default_margin_raises_an_amount_of_nothing_by_three_mads_at_most():
    data = table(400, savings=(0, 40_000))
    features = {"savings": Numeric(mad=500)}
    advice = advise(lambda r: r.savings - 400, data, {"savings": 0}, SOLVENT, features=features)
    assert 1000 < advice.steps["new"].item() <= 1500


def test_the_default_margin_does_not_multiply_a_count_either():
    data, features = table(400, years=(0, 45)), {"years": Numeric(mad=1)}
    advice = advise(lambda r: r.years - 1.5, data, {"years": 1}, SOLVENT, features=features)
    assert advice.steps["new"].tolist() == [3]


def test_an_option_that_contains_one_as_deep_still_says_what_the_rest_is_for():
    advice = asked(balance, margin=900)
    advice.options["margin"] = 950.0  # as where the first lies on a bump
    assert "Option 1 would be enough: the rest is a precaution" in advice.letter()


def test_an_option_that_is_called_less_certain_is_not_commended():
    def model(rows):
        return np.select([rows.a > rows.b + 500, rows.c > 0], [9, 0.1], -1)

    data = table(400, a=(0, 900), c=[0, 1]).assign(b=lambda r: r.a)
    row = {"a": 250, "c": 0, "b": 250}
    advice = advise(model, data, row, SOLVENT, margin=5, immutable=["b"], relations=False)
    assert "Option 2 would make a case unlike those on record" in advice.letter()
    assert "to spare" not in advice.letter()


@pytest.mark.parametrize(("k", "modest"), [(3, [True, False]), (2, [True, False]), (1, [False])])
def test_the_one_change_that_is_enough_comes_first_and_the_safe_option_keeps_its_place(k, modest):
    def model(rows):
        return (rows.checks < 2) * (2 + (1224 - rows.debt) / 100) - 1

    advice = asked(model, margin=3, k=k)
    assert advice.options["modest"].tolist() == modest
    *simple, safe = ranges(advice)
    assert simple == [{"checks": (0, 1)}] * (k > 1)
    assert safe == {"debt": (0, 1020), "checks": (0, 1)}
    assert ("counts as a whole" in advice.letter()) == (k == 1)


def test_going_further_never_makes_a_step_of_the_first_option_needless():
    def model(rows):
        return np.minimum(1224 - rows.debt, 600) / 100 + 2.0 * (rows.checks < 2) - 4.5

    advice = asked(model, margin=3, costs={"checks": 0.1}, within={"debt": 700})
    first = advice.rows[:1]
    assert list(ranges(advice)[0]) == ["debt", "checks"]
    assert all(model(first.assign(**{name: ROW[name]})).item() < 0 for name in ROW)


def test_the_simplest_option_is_not_taken_past_a_longer_one():
    def model(rows):
        gain = (1224 - rows.debt) / 100
        return gain - 0.2 + 9 * ((rows.checks < 2) & (gain > 0))

    advice = asked(model, margin=8.5)
    assert [list(each) for each in ranges(advice)][:2] == [["debt"], ["debt", "checks"]]
    assert advice.options.eval("distance + n_changed").is_monotonic_increasing


def numbers_after(words, text):
    found = re.search(rf"{words} (\d(?:(?:, | or )\d)*)", text)
    return [int(number) - 1 for number in re.findall(r"\d", found[1])] if found else []


def test_every_remark_is_true_of_the_letter_that_it_stands_in():
    data, said = table(200, a=(0, 900), b=(0, 900), c=(0, 6)), set()
    for seed in range(6):
        rng = np.random.default_rng(seed)
        heights = rng.exponential(1, (3, 10)).cumsum(axis=1) * rng.random((3, 1))
        row = pd.DataFrame({"a": rng.integers(100, 300, 1), "b": 150, "c": 4})

        def score(rows, heights=heights):
            return heights[0][rows.a // 100] + heights[1][rows.b // 100] + heights[2][rows.c] / 4

        least = score(row).item() + 0.3
        target = Target.between(least, np.inf)
        advice = advise(score, data, row, target, method=QUICK, reasons=0, margin=2.5)
        letter, spare, spans = advice.letter(), score(advice.rows) - least, ranges(advice)
        at_risk = (
            [*advice.rows.index] if "undo this" in letter else numbers_after("undo option", letter)
        )
        assert at_risk == np.flatnonzero(spare < 2.5).tolist()
        for own, text in enumerate(re.findall(r"^\d\. (.*)", letter, re.MULTILINE)):
            aim = advice.rows.loc[own]
            parts = [
                other
                for other, span in enumerate(spans)
                if other != own and all(low <= aim[n] <= high for n, (low, high) in span.items())
            ]
            assert numbers_after("Option", text) == parts
            is_whole = "An option counts" in letter or own in numbers_after("\nOption", letter)
            assert len(spans[own]) == 1 or is_whole == (not parts)
            assert parts or "the rest" not in text
            beaten = numbers_after("to spare than option", text)
            assert (spare[beaten + parts * ("the rest" in text)] < spare[own]).all()
            said |= {"beaten"} if beaten else {"enough"} if parts else set()
    assert said == {"beaten", "enough"}
