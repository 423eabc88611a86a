"""Codes in a column of numbers are no amounts, in any verb."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

import evocf
from evocf import Causes, Constraints, Evolution, Exact, Explainer, Numeric, Target, Wachter

CODES = [-7, 40, 41]
FEATURES = {"months": Numeric(special=CODES, unit="months")}
YES = Target.label(True)
QUICK = Evolution(max_evaluations=400)


def bureau(size=400):
    rng = np.random.default_rng(0)
    months = np.append([0, 80], rng.integers(0, 81, size - 2))
    months[2::4] = -7
    return pd.DataFrame({"months": months, "debt": rng.integers(0, 60, size)})


DATA = bureau()
AMOUNTS = DATA["months"][~DATA["months"].isin(CODES)]


def row(months, debt=30):
    return pd.DataFrame({"months": [months], "debt": [debt]})


def long_ago(rows):
    return (rows["months"] >= 40) | (rows["months"] == -7)


def widest(plans):
    return plans[int(plans.objectives["coverage"].argmax())]


class Spy:
    def __init__(self, model):
        self.model, self.seen = model, []

    def __call__(self, rows):
        self.seen.append(rows)
        return self.model(rows)


def test_codes_count_in_no_range_mad_or_decimals():
    data = DATA.astype("float32").replace(-7, np.float32(-9.99))
    declared = {"months": Numeric(special=[-9.99, 40, 41])}
    months = Explainer(long_ago, data, features=declared).schema.features["months"]
    assert (months.low, months.high, months.decimals) == (0, 80, 0)
    assert months.mad == (AMOUNTS - AMOUNTS.median()).abs().median()


@pytest.mark.parametrize("method", [QUICK, Evolution(), Wachter(max_evaluations=400)])
@pytest.mark.parametrize("bounds", [{}, {"months": (-7, 80)}, {"months": (40, 80)}])
def test_no_search_tries_a_code(method, bounds):
    model = Spy(lambda rows: rows["months"].where(rows["months"] != -7, 99) + 0.0)
    result = Explainer(model, DATA, features=FEATURES).explain(
        row(10), Target.between(40, np.inf), method=method, constraints=Constraints(bounds=bounds)
    )
    assert result.counterfactuals["months"].min() == 42
    assert not pd.concat(model.seen)["months"].isin(CODES).any()


def test_a_row_keeps_its_code_for_the_model_rules_and_derived_features():
    features = FEATURES | {"never": evocf.Derived(lambda rows: rows["months"] == -7)}
    explainer = Explainer(
        lambda rows: rows["never"] & (rows["debt"] < 10),
        DATA.assign(never=DATA["months"] == -7),
        features=features,
    )
    limits = Constraints(rules=[lambda rows, own: rows["months"] == own["months"]])
    result = explainer.explain(row(-7), YES, constraints=limits)
    assert result.counterfactuals.iloc[0].tolist() == [-7, 9, True]
    assert result.notes == ()


def test_leaving_a_code_is_like_filling_a_gap():
    explainer = Explainer(lambda rows: rows["months"] == 70, DATA, features=FEATURES)
    result = explainer.explain(row(-7), YES)
    assert result.objectives["distance"].min() == 1
    assert "months were 70 months instead of the code -7" in result.sentences[0]
    for limits in (Constraints(fill_missing=False), Constraints(increase_only=["months"])):
        assert explainer.explain(row(-7), YES, constraints=limits).counterfactuals.empty


def test_plausibility_takes_a_code_for_a_gap():
    def answer(data, features):
        explainer = Explainer(lambda rows: rows["debt"] < 10, data, features=features)
        return explainer.explain(row(10), YES, seed=0).objectives

    gaps = DATA.assign(months=AMOUNTS)
    pd.testing.assert_frame_equal(
        answer(DATA.astype({"months": float}), FEATURES), answer(gaps, {})
    )


def test_an_equation_is_fitted_without_codes_and_leads_to_none():
    data = DATA.assign(months=np.where(DATA["months"] == -7, -7, DATA["debt"] + 20))
    explainer = Explainer(long_ago, data, features=FEATURES, causes=Causes({"months": ["debt"]}))
    result = explainer.explain(row(30, 10), YES, constraints=Constraints(indirect=["months"]))
    assert result.equations["fit"]["months"] == pytest.approx(1)
    assert result.counterfactuals["months"].min() == 42


def test_a_plan_lands_no_row_on_a_code_and_leaves_codes_alone():
    model = Spy(lambda rows: (rows["months"] >= 40) & (rows["months"] < 50))
    rows = pd.concat([row(months) for months in [-7, *range(25, 40)]], ignore_index=True)
    plans = Explainer(model, DATA, features=FEATURES).explain_group(rows, YES, seed=0)
    assert not pd.concat(model.seen)["months"].isin([40, 41]).any()
    statuses = widest(plans).assignment["status"]
    assert (statuses[0], (statuses == "covered").any()) == ("not_covered", True)
    assert "A special code stays too: -7, 40 or 41 in months." in str(plans)


def test_a_plan_stops_short_of_an_end_that_is_a_code():
    features = {"months": Numeric(0, 80, special=[-7, 0])}
    explainer = Explainer(lambda rows: rows["months"] <= 1, DATA, features=features)
    plans = explainer.explain_group(
        pd.concat([row(7), row(23), row(38)], ignore_index=True), YES, seed=0
    )
    assert "Lower months to 1." in str(widest(plans))


def read_model(kind):
    if kind == "linear":
        return LinearRegression().fit(DATA, DATA["months"] + 0.01 * DATA["debt"])
    score = DATA["months"].mask(DATA["months"].isin(CODES), 200) - DATA["debt"]
    return DecisionTreeRegressor(max_leaf_nodes=30, random_state=0).fit(DATA, score)


@pytest.mark.parametrize(
    ("kind", "own", "low", "high"),
    [
        ("linear", 10, 40.2, np.inf),
        ("linear", 70, -np.inf, 41.2),
        ("linear", 10, 39.9, 41.9),
        ("linear", -7, 40, 43),
        ("linear", 41, -np.inf, 5),
        ("tree", 10, 150, np.inf),
        ("tree", 10, 30, np.inf),
        ("tree", -7, -np.inf, 0),
    ],
)
def test_exact_agrees_with_brute_force(kind, own, low, high):
    model = read_model(kind)
    explainer = Explainer(model, DATA, features=FEATURES)
    months = [m for m in range(81) if m not in CODES] + [own]
    grid = pd.DataFrame(itertools.product(months, range(60)), columns=list(DATA))
    valid = grid[pd.Series(model.predict(grid)).between(low, high)]
    mads = {name: feature.mad for name, feature in explainer.schema.features.items()}
    moved = valid["months"] != own if own in CODES else abs(valid["months"] - own) / mads["months"]
    distances = moved + abs(valid["debt"] - 30) / mads["debt"]

    method = Exact(max_evaluations=60, time_limit=None)
    result = explainer.explain(row(own), Target.between(low, high), method=method, seed=0)
    assert result.proven
    assert result.status == ("not_found" if valid.empty else "found")
    if valid.empty:
        assert "(but not 40 or 41)" in str(result)
    else:
        assert result.objectives["distance"].min() == pytest.approx(distances.min())


def by_months(rows):
    """A code inside the range ruins the score, and "never late" is the best there is."""
    return rows["months"].replace({-7: 99, 40: -50, 41: -50}) + 0.0


def test_an_advised_range_leaves_out_the_codes_inside_it():
    explainer = Explainer(by_months, DATA, features=FEATURES)
    advice = explainer.advise(row(10), Target.between(30, np.inf), margin=0, seed=0)
    assert advice.steps[["low", "high"]].to_numpy().tolist() == [[30, 80]]
    assert "30 months or more (but not exactly 40 or 41)" in advice.letter()
    assert explainer.robustness(advice).tolist() == [1]


@pytest.mark.parametrize("own", [10, -7])
def test_exact_proves_a_range_around_codes(own):
    rng = np.random.default_rng(0)
    data = DATA.assign(
        months=np.where(rng.random(400) < 0.3, rng.choice(CODES, 400), DATA["months"])
    )
    model = DecisionTreeRegressor().fit(data[["months"]], by_months(data).replace(99, 0))
    features = {"months": Numeric(decimals=2, special=[-7, 40, 40.01])}
    advice = Explainer(model, data[["months"]].astype(float), features=features).advise(
        {"months": own},
        Target.between(20, np.inf),
        margin=0,
        method=Exact(time_limit=None),
        constraints=Constraints(fill_missing=True),
    )
    ((low, high),) = advice.steps[["low", "high"]].to_numpy()
    grid = np.setdiff1d(np.arange(round(low * 100), round(high * 100) + 1) / 100, [40, 40.01])
    assert advice.options["proven"].all()
    assert low < high
    assert (model.predict(pd.DataFrame({"months": grid})) >= 20).all()


def test_advice_away_from_a_code_says_so_and_loads(tmp_path):
    advice = Explainer(by_months, DATA, features=FEATURES).advise(
        row(41), Target.between(10, 30), margin=0, constraints=Constraints(fill_missing=True)
    )
    assert "Change months from the code 41 to between 10 and 30 months." in advice.letter()
    advice.save(tmp_path / "advice.json")
    assert evocf.load(tmp_path / "advice.json").letter() == advice.letter()


def test_advice_sends_records_with_their_own_codes():
    data = DATA.assign(debt=np.where(DATA["months"] == -7, 1000, DATA["debt"]))
    model = Spy(lambda rows: rows["months"].replace(-7, 30) + rows["debt"] / 1000)
    limits = Constraints(immutable=["debt"])
    Explainer(model, data, features=FEATURES).advise(
        row(10), Target.between(30, np.inf), constraints=limits, reasons=0
    )
    records, jittered, *_ = (rows for rows in model.seen if rows["debt"].nunique() > 1)
    for rows in records, jittered:
        assert set(rows["months"][rows["debt"] == 1000]) == {-7}


def test_a_code_can_be_a_reason_and_is_never_typical():
    features = {"months": Numeric(special=[-9, -7])}
    never_late = Explainer(lambda rows: rows["months"] == -7, DATA, features=features)
    assert never_late.advise(row(-9), YES).reasons.to_numpy().tolist() == [["months", -9, None, 1]]
    assert "- Months: the code -9\n" in never_late.advise(row(-9), YES).letter()
    mostly = Explainer(lambda rows: rows["months"].abs() >= 5, DATA, features=features)
    (typical,) = mostly.advise(row(0), YES).reasons["typical"]
    assert typical == DATA["months"][DATA["months"] >= 5].quantile(0.5, "lower")


def test_codes_are_saved(tmp_path):
    explainer = Explainer(lambda rows: rows["months"] == 70, DATA, features=FEATURES)
    result = explainer.explain(row(-7), YES)
    result.save(tmp_path / "result.json")
    for loaded in evocf.load(tmp_path / "result.json"), pickle.loads(pickle.dumps(result)):
        assert loaded.schema.features["months"].special == (-7, 40, 41)
        assert loaded.sentences.equals(result.sentences)


def test_a_code_cannot_be_asked_for():
    with pytest.raises(ValueError, match="-7 both in values and in special"):
        Numeric(values=[-7, 1], special=[-7])
    with pytest.raises(ValueError, match=r"allowed\['months'\] has -7, a special code"):
        Explainer(long_ago, DATA, features=FEATURES).explain(
            row(3), YES, constraints=Constraints(allowed={"months": [-7, 50]})
        )


def test_undeclared_codes_get_a_note_and_change_nothing():
    def explained(features):
        return Explainer(long_ago, DATA, features=features).explain(row(3), YES, seed=0)

    noted, silenced = explained({}), explained({"months": Numeric(special=[])})
    assert noted.notes == (
        "months may hold special codes: -7. They were taken as amounts. If they are codes, "
        "declare the column with special=[-7].",
    )
    assert silenced.notes == ()
    pd.testing.assert_frame_equal(noted.counterfactuals, silenced.counterfactuals)
