"""The letter, the picture and the file."""

from decimal import Decimal

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from evocf import Categorical, Numeric, Target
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
    assert str(advice).splitlines()[:6] == [
        "With everything else the same, any one of these would lead to approval:",
        "1. Raise monthly income from €800 to between €1,000 and €1,600, and change job from "
        "temporary to <b>$5 & $6\\x1b.",
        "2. Lower loan term from 48 months to 24 months or less.",
        "",
        "An option works only if all of its changes are made.",
        "Open ranges were checked as far as 6 months for loan term.",
    ]


def test_details_come_only_when_asked_for(advice):
    for word in ("inc_m", "distance", "prediction"):
        assert word not in advice.letter()
        assert word in advice.letter(details=True)


def test_a_range_that_a_constraint_ends_is_not_open():
    limited = advise(
        approves, None, ROW, features=FEATURES, mutable=["loan_term"], within={"loan_term": 30}
    )
    assert "to between 18 months and 24 months." in str(limited)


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
    histogram, span = ax.patches
    assert histogram.get_data().values.sum() > 0.95
    assert (span.get_x(), span.get_width()) == (6, 18)


def test_the_end_of_an_open_range_is_not_quoted_in_full():
    advice = advise(lambda r: r.pay > 900, table(pay=(0, 338_603)), {"pay": 5})
    assert "as far as 330,000 for pay." in str(advice)


def test_a_range_that_stops_beyond_the_data_is_not_open():
    asked = lambda r: r.inc_m.between(4000, 9000), None, ROW
    advice = advise(*asked, features=FEATURES, bounds={"inc_m": (0, 20_000)})
    assert "to between €4,000 and €9,000." in str(advice)


@pytest.mark.parametrize(
    ("limits", "goal"),
    [
        ({"steps": {"inc_m": 700}}, "between €4,300 and €5,700 in steps of €700."),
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
    assert "Open ranges" not in str(advice)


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
    assert advice.plot(figure=Figure()).axes[0].get_title("left") == "term: 36, 48 or 60"


def test_few_values_without_a_gap_still_read_as_a_range():
    advice = advise(lambda r: r.cards <= 2, table(cards=[0, 1, 2, 3, 4]), {"cards": 4})
    assert "Lower cards from 4 to 2 or less." in str(advice)


def test_a_coarse_grid_is_named():
    features = {"pay": Numeric(0, 9000, decimals=-3, mad=1000)}
    advice = advise(lambda r: r.pay > 1100, None, {"pay": 0}, features=features)
    assert "to 2000 or more in steps of 1,000." in str(advice)


def test_only_a_lower_end_of_zero_goes_without_saying():
    features = {"balance": Numeric(-900, 0, decimals=0, mad=100)}
    advice = advise(lambda r: r.balance >= -300, None, {"balance": -800}, features=features)
    assert "as far as 0 for balance." in str(advice)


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
        "Things as they are already lead to approval, but are outside the limits that were set. "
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
