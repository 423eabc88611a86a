"""The letter, the picture and the file."""

import re
from decimal import Decimal
from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import evocf
from evocf import Categorical, Derived, Numeric, Target
from tests.advice.support import advise
from tests.behaviour.support import table

FEATURES = {
    "inc_m": Numeric(0, 6000, decimals=0, mad=400, label="monthly income", unit="€"),
    "loan_term": Numeric(6, 72, decimals=0, mad=8, unit="months"),
    "job": Categorical(["t", "p"], names={"t": "temporary", "p": "<b>$5 & $6\x1b"}),
}
ROW = {"inc_m": 800, "loan_term": 48, "job": "t"}
DATA = table(inc_m=(0, 6000), loan_term=(6, 72), job=["t", "p"])
APPROVAL = Target.label(True).named("approval")


def approves(rows):
    return (rows.loan_term <= 24) | (rows.inc_m.between(1000, 1650) & (rows.job == "p"))


@pytest.fixture(scope="module")
def advice():
    return advise(approves, None, ROW, APPROVAL, features=FEATURES)


def test_the_letter_uses_the_persons_words(advice):
    assert str(advice).splitlines()[:8] == [
        "The answer is no: the details that we hold do not lead to approval.",
        "",
        "With everything else the same, any one of these would lead to approval:",
        "1. Raise monthly income from €800 to between €1,000 and €1,600, and change job from "
        "temporary to <b>$5 & $6\\x1b.",
        "2. Lower loan term from 48 months to 24 months or less.",
        "",
        "An option counts as a whole: a part of it may not be enough.",
        "We did not consider loan term below 6 months.",
    ]


def test_details_come_only_when_asked_for(advice):
    for word in ("inc_m", "distance", "prediction"):
        assert word not in advice.letter()
        assert word in advice.letter(details=True)


def test_a_range_that_a_constraint_ends_says_so_once():
    limited = advise(
        approves, None, ROW, features=FEATURES, mutable=["loan_term"], within={"loan_term": 30}
    )
    assert "to 24 months or less.\n\nWe did not consider loan term below 18 months." in str(limited)


def test_the_page_is_small_and_has_no_script_and_no_markup_of_the_users(advice, tmp_path):
    advice.save(tmp_path / "letter.html")
    page = (tmp_path / "letter.html").read_text(encoding="utf-8")
    assert len(page) < 3000
    assert "<script" not in page
    assert "to &lt;b&gt;$5 &amp; $6" in page
    advice.save(tmp_path / "letter.txt")
    assert (tmp_path / "letter.txt").read_text(encoding="utf-8") == f"{advice}\n"
    with pytest.raises(ValueError, match=r"must be \.html, \.txt, \.json or \.csv"):
        advice.save(tmp_path / "letter.doc")


def test_the_picture_marks_the_row_and_the_range_on_the_data():
    advice = advise(approves, DATA, ROW, APPROVAL, features=FEATURES, mutable=["loan_term"])
    figure = advice.plot()
    (ax,) = figure.axes
    figure.canvas.draw()
    plt.close(figure)
    assert {text.get_text(): text.get_position()[0] for text in ax.texts} == {"now": 48, "aim": 24}
    assert "Grey: how common" in figure.get_supxlabel()
    histogram, span = ax.patches
    assert histogram.get_data().values.sum() > 0.95
    assert (span.get_x(), span.get_width()) == (7, 17)  # few records have the least term


@pytest.mark.parametrize("limits", [{}, {"steps": {"pay": 1}}, {"margin": 1e9}])
@pytest.mark.parametrize("sign", [1, -1])
def test_no_range_and_no_aim_is_one_persons_extreme_value(limits, sign, tmp_path):
    data = pd.DataFrame({"pay": [1237, *range(3000, 300_000, 1000), 338_603]})
    target = Target.between(sign * 150_000 + 9000, np.inf)
    advise(lambda r: sign * r.pay, data, {"pay": 150_000}, target, **limits).save(
        tmp_path / "advice.json"
    )
    advice = evocf.load(tmp_path / "advice.json")
    assert advice.steps[["new", "low", "high"]].stack().between(1300, 338_000).all()
    assert not re.search("1,?237|338", str(advice.to_dict()))
    assert f"did not consider pay {'above' if sign > 0 else 'below'}" in advice.letter()


def test_an_end_that_stops_short_of_an_extreme_is_round():
    data = pd.DataFrame({"pay": [*range(0, 9000, 30), 300_000]})
    advice = advise(lambda r: r.pay > 4000, data, {"pay": 1000})
    assert "We did not consider pay above 280,000.\n" in advice.letter()


@pytest.mark.parametrize(
    ("limit", "shown"), [("decrease_only", ""), ("immutable", " (typically 50)")]
)
def test_a_reason_holds_up_no_typical_value_that_the_reader_is_told_not_to_go_for(limit, shown):
    data = pd.DataFrame({"debt": [32] * 40 + [50] * 60})
    advice = advise(lambda r: r.debt > 40, data, {"debt": 32}, **{limit: ["debt"]})
    assert f"- Debt: 32{shown}\n" in advice.letter()


def test_a_reason_holds_up_no_typical_value_that_an_option_leads_away_from():
    data = pd.DataFrame({"age": [20] * 20 + [32] * 20 + [50] * 60})
    asked = lambda r: r.age != 32, data, {"age": 32}
    assert "- Age: 32\n" in str(advise(*asked))
    assert "- Age: 32 (typically 50)\n" in str(advise(*asked, increase_only=["age"]))


def test_a_notebook_shows_the_letter_without_the_users_markup_or_styles_of_its_own(advice):
    shown = advice._repr_html_()
    assert "<li>Lower loan term from 48 months to 24 months or less.</li>" in shown
    assert "to &lt;b&gt;$5 &amp; $6" in shown
    assert "<style" not in shown


def test_the_tick_labels_of_large_amounts_do_not_collide():
    data = table(a=(0, 1_800_000), b=(0, 1_800_000), c=(0, 180_000))
    model = lambda r: (r.a > 9e5) & (r.b > 9e5) & (r.c > 9e4)  # noqa: E731
    figure = advise(model, data, dict.fromkeys("abc", 5), reasons=0).plot(figure=Figure((10, 3)))
    figure.draw_without_rendering()
    for ax in figure.axes:
        boxes = [label.get_window_extent() for label in ax.get_xticklabels()]
        assert all(left.x1 + 4 < right.x0 for left, right in pairwise(boxes))


def test_a_range_that_stops_beyond_the_data_is_not_open():
    asked = lambda r: r.inc_m.between(4000, 9000), None, ROW
    advice = advise(*asked, features=FEATURES, bounds={"inc_m": (0, 20_000)})
    assert "to between €4,000 and €9,000." in str(advice)


@pytest.mark.parametrize(
    ("limits", "goal"),
    [
        ({"steps": {"inc_m": 700}}, "between €4,300 and €5,700."),
        ({"allowed": {"inc_m": [800, 5200, 4100, 6000]}}, "€4,100, €5,200 or €6,000."),
        (
            {"allowed": {"inc_m": range(0, 5300, 200)}},
            "between €4,000 and €5,200 in steps of €200.",
        ),
        ({"allowed": {"inc_m": [800, *(n * n for n in range(64, 78))]}}, "between €4,096 and €5,9"),
        (
            {"allowed": {"inc_m": [800, 4300, 4500, 5700]}, "steps": {"inc_m": 700}},
            "€4,300 or €5,700.",
        ),
    ],
)
def test_a_range_with_gaps_does_not_promise_the_values_in_them(limits, goal):
    advice = advise(lambda r: r.inc_m >= 4000, None, ROW, features=FEATURES, **limits)
    assert f"from €800 to {goal}" in str(advice)
    assert ("did not consider" in str(advice)) == ("allowed" in limits and "6,000" not in goal)
    assert ("considered monthly income in steps of €700." in str(advice)) == (
        [*limits] == ["steps"]
    )


@pytest.mark.parametrize("dtype", ["float32", "float32[pyarrow]", "decimal"])
def test_the_aim_is_the_very_number_that_ends_its_range(dtype):
    rates = pd.Series([Decimal(n) / 10 for n in range(1, 21)], name="rate")
    data = (rates if dtype == "decimal" else rates.astype(float).astype(dtype)).to_frame()
    advice = advise(lambda r: r.rate.astype(float) < 0.85, data, data.tail(1))
    assert advice.steps[["new", "high"]].to_numpy().tolist() == [[0.8, 0.8]]
    assert "Lower rate from 2 to 0.8 or less." in str(advice)


def test_a_column_without_a_name_does_not_read_as_an_amount():
    data = table(pay=(0, 5000)).to_numpy()
    assert "Raise column 0 from 5 to" in str(advise(lambda X: X[:, 0] > 900, data, np.array([5])))


@pytest.mark.parametrize(
    ("own", "shown"), [(0.1 + 0.2, "0.3"), (3 / 7, "0.428571"), (123456.789, "123,456.79")]
)
def test_a_computed_value_is_not_quoted_to_its_last_digit(own, shown):
    features = {"ratio": Numeric(0, 1, decimals=2, mad=0.2)}
    advice = advise(lambda r: r.ratio <= 0.2, None, {"ratio": own}, features=features)
    assert f"Lower ratio from {shown} to 0.2 or less." in str(advice)


@pytest.mark.parametrize("features", [None, {"term": Numeric(values=[12, 24, 36, 48, 60])}])
def test_a_number_with_few_values_names_them_and_not_what_lies_between(features):
    def model(rows):
        return (rows.term >= 30) & ~rows.term.between(40, 44)

    advice = advise(model, table(term=[12, 24, 36, 48, 60]), {"term": 12}, features=features)
    assert "1. Raise term from 12 to 36, 48 or 60.\n" in str(advice)
    (ax,) = advice.plot(figure=Figure()).axes
    assert ax.get_title("left") == "Term: 36, 48 or 60"
    assert ax.get_xticks().tolist() == [12, 24, 36, 48, 60]


def test_few_values_without_a_gap_still_read_as_a_range():
    advice = advise(lambda r: r.cards <= 2, table(cards=[0, 1, 2, 3, 4]), {"cards": 4})
    assert "Lower cards from 4 to 2 or less." in str(advice)


def test_nothing_lies_between_two_neighbouring_counts():
    features = {"cards": Numeric(0, 20, decimals=0, mad=2)}
    advice = advise(lambda r: r.cards.between(1, 2), None, {"cards": 6}, features=features)
    assert "Lower cards from 6 to 1 or 2." in str(advice)


def test_a_coarse_grid_is_named():
    features = {"pay": Numeric(0, 9000, decimals=-3, mad=1000)}
    advice = advise(lambda r: r.pay > 1100, None, {"pay": 0}, features=features)
    assert "to 2000 or more." in str(advice)
    assert "We considered pay in steps of 1,000." in str(advice)


def test_only_a_lower_end_of_zero_goes_without_saying():
    features = {"balance": Numeric(-900, 0, decimals=0, mad=100)}
    advice = advise(lambda r: r.balance >= -300, None, {"balance": -800}, features=features)
    assert "did not consider balance above 0." in str(advice)


@pytest.mark.parametrize(
    ("highest", "rest"),
    [
        (36, "None of the changes that can be considered would keep to those limits and still"),
        (50, "With everything else the same, this would keep to those limits and still lead to"),
    ],
)
def test_a_row_that_is_approved_and_only_breaks_a_limit_is_told_so(highest, rest):
    features, bounds = {"term": Numeric(6, 72, decimals=0, mad=8)}, {"term": (6, highest)}
    asked = lambda r: r.term >= 40, None, {"term": 60}, APPROVAL
    assert str(advise(*asked, features=features, bounds=bounds)).startswith(
        "Things as they are already lead to approval, but are outside the limits that were set.\n\n"
        + rest
    )


def test_the_limits_in_the_way_are_for_the_analyst_alone(tmp_path):
    data = table(pay=(0, 50), race=["x", "y"])
    advice = advise(lambda r: r.race == "y", data, {"pay": 5, "race": "x"}, immutable=["race"])
    assert advice.blockers == ("race cannot change",)
    for suffix in ("txt", "html"):
        for details in (False, True):
            advice.save(path := tmp_path / f"letter.{suffix}", details=details)
            assert ("race cannot" in path.read_text(encoding="utf-8")) == details


def test_the_letter_gives_the_decision_then_the_reasons_then_the_options():
    data = pd.DataFrame({"inc_m": [1234, 1234, 1300, 700], "loan_term": 48, "job": [*"pppt"]})
    data = pd.concat([data, data])  # nothing is typical of three records
    advice = advise(approves, data, ROW | {"job": "p"}, APPROVAL, features=FEATURES)
    assert advice.letter().splitlines()[:6] == [
        "The answer is no: the details that we hold do not lead to approval.",
        "",
        "The main reasons, compared with cases that do lead to approval:",
        "- Monthly income: €800 (typically about €1,200)",
        "",
        "With everything else the same, any one of these would lead to approval:",
    ]


@pytest.mark.parametrize("limits", [{"within": {"n": 12}}, {"bounds": {"n": (0, 13)}}])
@pytest.mark.parametrize(
    ("highest", "goal"), [(60, "9 months or more"), (11, "between 9 and 11 months")]
)
def test_a_limit_of_the_search_does_not_read_as_a_condition(limits, highest, goal):
    features = {"n": Numeric(0, 60, decimals=0, mad=4, label="time in work", unit="months")}
    advice = advise(lambda r: r.n.between(9, highest), None, {"n": 1}, features=features, **limits)
    assert f"from 1 month to {goal}.\n" in str(advice)
    assert ("did not consider time in work above 13 months." in str(advice)) == (highest > 13)


def test_a_reason_does_not_hold_up_one_of_many_levels_as_typical():
    advice = advise(lambda r: r.state != "a", table(state=[*"abcdefgh"]), {"state": "a"})
    assert "- State: a\n" in advice.letter()


def test_money_is_written_in_cents_and_only_inside_its_range():
    features = {"rent": Numeric(0, 900, decimals=3, mad=100, unit="$")}
    asked = lambda r: r.rent < 410, None, {"rent": 448.117}
    advice = advise(*asked, features=features, within={"rent": 200.005})
    assert "from $448.12 to $400 or less.\n\nWe did not consider rent below $248.12." in str(advice)


@pytest.mark.parametrize(
    ("feature", "words"),
    [
        (Categorical([False, True]), 'Be able to answer yes to "backer".'),
        (Categorical([0, 1], names={0: "No", 1: "Yes"}), 'Be able to answer yes to "backer".'),
        (Categorical([False, True], label="a guarantor"), "Have a guarantor."),
    ],
)
def test_a_yes_or_no_is_not_changed_from_one_to_the_other(feature, words):
    row = {"backer": feature.levels[0]}
    assert words in str(advise(lambda r: r.backer == 1, None, row, features={"backer": feature}))


def test_a_derived_feature_that_moves_is_named():
    data = table(debt=(0, 900), pay=(1000, 3000)).assign(load=lambda r: r.debt / r.pay)
    features = {"load": Derived(lambda r: r.debt / r.pay, label="the debt ratio")}
    asked = lambda r: r.load < 0.2, data, {"debt": 900, "pay": 2100}
    advice = advise(*asked, features=features, mutable=["debt"])
    assert "At 400, that takes the debt ratio from 0.429 to 0.19." in str(advice)


def test_the_author_is_told_of_features_without_labels(advice, tmp_path, caplog):
    note = "only a column's name for 'job', 'loan_term'"
    advice.save(tmp_path / "advice.json")
    assert not caplog.text
    advice.save(tmp_path / "letter.html")
    assert note in caplog.text
    assert note in advice.letter(details=True)
    assert note not in advice.letter()


def test_what_follows_from_several_steps_names_the_aim_of_each():
    data = table(debt=(0, 900), loan=(0, 900)).assign(owed=lambda r: r.debt + r.loan)
    asked = lambda r: (r.debt <= 400) & (r.loan <= 200), data, {"debt": 800, "loan": 800}
    advice = advise(*asked, features={"owed": Derived(lambda r: r.debt + r.loan)})
    assert "With debt at 400 and loan at 200, this option takes owed from 1600 to 600." in str(
        advice
    )


def test_a_level_that_follows_a_step_is_named_and_not_asked_for():
    data = table(1000, net=["none", "fibre"], support=["yes", "no"])
    data.loc[data.net == "none", "support"] = "no internet"
    advice = advise(lambda r: r.net == "none", data, {"net": "fibre", "support": "no"})
    assert "'none'. That also changes support from 'no' to 'no internet'." in str(advice)
    assert (len(advice.steps), advice.options["n_changed"].item()) == (1, 2)
