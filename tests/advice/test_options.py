"""Options are round, roomy, with the trend and clear of the boundary, or say what they are not."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier

from evocf import Categorical, Derived, Exact, Explainer, Numeric, Target, Wachter
from tests.advice.support import advise, assert_holds, combinations, ranges
from tests.behaviour.support import TRUE, Classifier, Spy, table

FEATURES = {
    "income": Numeric(0, 6000, decimals=0, mad=400),
    "debt": Numeric(0, 3000, decimals=0, mad=250),
    "home": Categorical(["rents", "owns"]),
}
ROW = {"income": 812, "debt": 2210, "home": "rents"}
DATA = table(400, income=(0, 6000), debt=(0, 3000), home=["rents", "owns"])


def ask(model, target=TRUE, row=ROW, **more):
    return advise(model, None, row, target, features=FEATURES, **more)


def at_least(low):
    return Target.between(low, np.inf)


def test_a_rule_system_gives_one_option_per_rule_on_round_values():
    def policy(rows):
        return (rows.income >= 1234) | (rows.debt <= 1777) | (rows.home == "owns")

    advice = ask(policy)
    assert ranges(advice) == [{"home": "owns"}, {"income": (1300, 6000)}, {"debt": (0, 1750)}]
    assert advice.steps["new"].tolist() == ["owns", 1300, 1750]
    assert advice.options["distance"].tolist() == pytest.approx([1, 488 / 400, 460 / 250])
    assert (advice.given_up, advice.margin) == ((), 0)
    assert len(ask(policy, k=2).rows) == 2


def test_a_change_is_at_least_a_tenth_of_a_mad():
    assert ranges(ask(lambda r: r.debt < 2210)) == [{"debt": (0, 2150)}]


def test_a_window_too_narrow_to_aim_for_is_passed_over_and_a_range_stops_before_a_gap():
    advice = ask(
        lambda r: r.income.between(990, 1110) | r.income.between(2000, 2730) | (r.income > 2780)
    )
    assert ranges(advice) == [{"income": (2000, 2700)}]


def test_every_combination_of_two_ranges_holds():
    def model(rows):
        return (rows.income >= 2000) & (rows.debt <= 1500) & (rows.income - rows.debt <= 3000)

    advice = ask(model)
    assert_holds(advice, model)
    ((income, debt),) = (spans.values() for spans in ranges(advice))
    assert (income[0], debt[1]) == (2000, 1500)
    assert income[1] - debt[0] >= 2900


@pytest.mark.parametrize(("margin", "aim"), [(0, 2000), (250, 2300)])
def test_a_margin_is_in_the_units_of_the_output(margin, aim):
    advice = ask(lambda r: r.income, at_least(2000), margin=margin)
    assert advice.rows["income"].tolist() == [aim]
    assert advice.options["margin"].tolist() == [aim - 2000]


def test_the_default_margin_is_wider_for_a_rough_model_and_a_bump_does_not_meet_it():
    def rough(rows):
        return rows.income + 900 * np.sin(rows.debt / 30)

    def bump(rows):
        return rows.income + 5000 * rows.debt.between(1950, 2130)

    margins = [advise(m, DATA, ROW, at_least(3000)).margin for m in (lambda r: r.income, rough)]
    assert 0 < 1.3 * margins[0] < margins[1]
    features = {"debt": Numeric(mad=250)}
    asked = (bump, DATA, ROW, at_least(4000))
    assert list(ranges(advise(*asked, features=features, margin=300))[0]) == ["debt"]
    assert "income" in ranges(advise(*asked, features=features, k=1))[0]


def test_a_step_against_the_models_trend_is_taken_only_if_nothing_else_works():
    def score(rows):  # more debt is bad, but for people just like this one
        return rows.income / 2 - rows.debt + 9000 * ((rows.income == 812) & (rows.debt > 2400))

    asked = (score, DATA, ROW, at_least(0))
    assert (advise(*asked, margin=0).rows["debt"] <= 2210).all()
    advice = advise(*asked, margin=0, increase_only=["debt"], immutable=["income"])
    assert advice.given_up == ("trend",)
    assert "opposite effect" in str(advice)


@pytest.mark.parametrize(
    ("target", "margin", "given_up"),
    [
        (at_least(5900), 500, ("margin",)),
        (Target.value(3000, 50), 0, ("room",)),
        (Target.value(3033, 5), 0, ("room", "round")),
    ],
)
def test_the_least_is_given_up_and_named(target, margin, given_up):
    advice = ask(lambda r: r.income, target, margin=margin)
    assert advice.given_up == given_up
    assert_holds(advice, lambda r: r.income, target)


def test_a_number_with_few_values_stays_on_them_but_the_users_own_grid_wins():
    data, row = table(term=[12, 24, 36, 48, 60], pay=(0, 5000)), {"term": 60, "pay": 100}

    def aims(**limits):
        return advise(lambda r: r.term < 43, data, row, **limits).steps[["new", "low"]].to_numpy()

    assert aims().tolist() == [[36, 12]]
    assert aims(steps={"term": 9}).tolist() == [[42, 15]]
    assert aims(allowed={"term": [60, 41, 13]}).tolist() == [[41, 13]]
    features = {"pay": Numeric(decimals=-3)}
    assert advise(lambda r: r.pay > 1100, data, row, features=features).rows["pay"].item() == 2000


def test_ranges_keep_the_constraints_and_rules_and_no_row_that_breaks_a_rule_is_predicted():
    model = Spy(lambda r: r.income - r.debt / 2)

    def modest(candidates, row):
        return candidates.income + candidates.debt <= 4600

    advice = advise(model, DATA, ROW, at_least(200), rules=[modest], within={"debt": 900})
    assert modest(model.seen, None).all()
    assert modest(combinations(advice), None).all()
    assert combinations(advice)["debt"].min() >= 2210 - 900
    assert_holds(advice, model.function, at_least(200))


def test_a_tie_between_features_leaves_no_room():
    def tied(candidates, row):
        return candidates.income - row.income == row.debt - candidates.debt

    advice = ask(lambda r: r.income >= 1500, rules=[tied])
    assert "room" in advice.given_up
    assert tied(combinations(advice), pd.Series(ROW)).all()


def test_a_missing_value_is_filled_only_when_allowed():
    asked = (lambda r: r.income > 3000, DATA.astype({"income": float}), ROW | {"income": np.nan})
    advice = advise(*asked)
    assert (advice.status, advice.blockers) == ("not_found", ("missing values stay missing",))
    assert "Show that income is" in str(advise(*asked, fill_missing=True))


def test_without_an_option_it_says_why_and_what_blocks_it():
    advice = ask(lambda r: r.income > 3000, within={"income": 500})
    assert advice.blockers == ("income changes by at most 500",)
    assert "at most 500" not in str(advice)
    assert "gives an answer: income changes by at most 500." in advice.letter(details=True)
    assert advice.steps.empty
    assert advice.rows.dtypes.equals(ask(lambda r: r.income > 3000).rows.dtypes)
    assert "already" in str(ask(lambda r: r.income > 0))


def test_a_row_outside_its_bounds_is_led_inside():
    advice = ask(lambda r: r.income > 0, bounds={"debt": (0, 1020)})
    assert ranges(advice) == [{"debt": (0, 1020)}]


def test_a_threshold_of_the_models_own_is_the_boundary():
    def shares(rows):
        return 1 - rows.income / 6000, rows.income / 6000

    model = Classifier([0, 1], shares, decide=lambda p: (p[:, 1] > 0.8).astype(int))
    advice = advise(model, DATA, ROW, Target.label(1), margin=0.05, k=1)
    assert_holds(advice, model, Target.label(1))
    assert 5100 <= advice.rows["income"].item() <= 5200


def test_joint_targets_several_models_and_derived_features():
    joint = Target.all({"income": at_least(2000), "debt": Target.between(0, 1000)})
    assert ranges(ask(lambda r: r, joint, margin=0)) == [
        {"income": (2000, 6000), "debt": (0, 1000)}
    ]
    both = [lambda r: r.income, lambda r: r.income - 500]
    assert ranges(ask(both, at_least(2000), margin=100)) == [{"income": (2600, 6000)}]
    features = FEATURES | {"ratio": Derived(lambda r: r.debt / r.income)}
    rows = advise(lambda r: r.ratio < 1, None, ROW, features=features).rows
    assert (rows["ratio"] == rows["debt"] / rows["income"]).all()
    assert rows["ratio"].max() < 1


@pytest.mark.parametrize("method", [None, Wachter(restarts=2, max_evaluations=800)])
def test_the_ranges_of_a_boosted_model_hold(method):
    data = DATA.astype({"home": "category"})
    noise = np.random.default_rng(0).normal(0, 700, len(data))
    model = HistGradientBoostingClassifier(max_iter=30).fit(
        data, data.income - data.debt + noise > 1500
    )
    advice = advise(model, data, ROW, method=method)
    assert advice.rows.dtypes.equals(data.dtypes)
    assert_holds(advice, model)


def test_exact_finds_a_sliver_that_sampling_misses_and_proves_the_rest():
    data = pd.DataFrame({"pay": [0, 99_999, 100_001, 700_010, 700_011, 700_012, 1_000_000]})
    model = DecisionTreeClassifier().fit(data, [False, False, True, True, False, True, True])
    asked = (model, data, {"pay": 0})
    sampled = advise(*asked, features={"pay": Numeric(mad=40_000)})
    exact = advise(*asked, features={"pay": Numeric(mad=40_000)}, method=Exact())
    assert (sampled.steps["high"].item(), sampled.options["proven"].item()) == (900_000, False)
    assert (exact.steps["high"].item(), exact.options["proven"].item()) == (700_000, True)


def test_a_small_range_is_proven_by_trying_all_of_it():
    options = ask(lambda r: r.debt <= 1000).options
    assert options[["checked", "proven"]].to_numpy().tolist() == [[1001, True]]


def test_many_rows_get_the_advice_of_each_alone_and_one_may_fail():
    explainer = Explainer(lambda r: r.income - r.debt, DATA)
    rows = pd.DataFrame([ROW, ROW | {"income": 5000}, ROW | {"debt": "much"}], index=[*"abc"])
    many = explainer.advise_many(rows, at_least(900), k=2)
    assert many.summary()["status"].to_dict() == {"a": "found", "b": "already_met", "c": "failed"}
    assert many[0].steps.equals(explainer.advise(ROW, at_least(900), k=2).steps)
    assert str(many[2]) == "No advice could be given."
    assert "where a number belongs" in many[1:][1].letter(details=True)


@pytest.mark.parametrize(
    ("more", "message"), [({"k": 0}, "k must be"), ({"margin": -1}, "margin must be at least 0")]
)
def test_bad_settings_are_refused(more, message):
    with pytest.raises(ValueError, match=message):
        ask(lambda r: r.income > 3000, **more)


def test_a_value_that_hardly_anyone_has_is_advised_only_if_it_is_the_easiest():
    def policy(rows):
        return (rows.income > 5850) | (rows.debt < 1000)

    assert advise(policy, DATA, ROW).steps["feature"].tolist() == ["debt"]
    assert advise(policy, DATA, ROW, immutable=["debt"]).steps["feature"].tolist() == ["income"]


def test_a_number_leaves_its_few_values_only_if_nothing_else_works():
    data, row = table(term=[12, 24, 36, 48, 60], pay=(0, 5000)), {"term": 60, "pay": 100}

    asked = lambda r: r.term * 3 + r.pay, data, row, Target.value(277, 0)
    assert advise(*asked).rows.to_numpy().tolist() == [[60, 97]]
    advice = advise(*asked, immutable=["pay"])
    assert advice.rows["term"].tolist() == [59]
    assert "round" in advice.given_up
    advice = advise(lambda r: r.term, data, row, Target.value(42, 5.5), margin=2)
    assert (advice.rows["term"].item(), advice.given_up) == (45, ("round",))


@pytest.mark.parametrize("data", [None, DATA], ids=["declared", "data"])
def test_a_row_far_outside_the_range_gets_round_values_inside_it(data):
    row = ROW | {"income": 5_000_001}
    advice = advise(lambda r: r.income.between(2950, 5050), data, row, features=FEATURES)
    assert advice.given_up == ()
    assert ranges(advice) == [{"income": (3000, 5000)}]


def test_a_model_that_gives_nan_in_places_raises_no_warning_with_wachter():
    def model(rows):
        return rows.income.mask(rows.income.between(1000, 2500))

    method = Wachter(max_evaluations=300)
    assert_holds(ask(model, at_least(3000), method=method), model, at_least(3000))


@pytest.mark.parametrize("least", [2000, 3500, 5000])
def test_a_missing_value_gets_the_widest_range_and_not_just_any_that_works(least):
    row = ROW | {"income": np.nan}
    advice = ask(lambda r: r.income >= least, row=row, fill_missing=True)
    assert ranges(advice) == [{"income": (least, 6000)}]


def test_going_against_the_trend_does_not_give_up_what_can_be_kept():
    def model(rows):
        return 50 * ((rows.income == 812) & (rows.debt >= 2500)) - rows.debt / 100

    limits = {"increase_only": ["debt"], "immutable": ["income"]}
    advice = advise(model, DATA, ROW, at_least(0), margin=60, **limits)
    assert advice.given_up == ("margin", "trend")
    assert_holds(advice, model, at_least(0))
