from pathlib import Path

import joblib
import pytest
import skops.io
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from evocf import load

QUESTION = "--data loans.csv --row 0 --max-evaluations 300 --out why.json"
FEATURES = ["income", "debt", "home"]


def fit(loans, outcome):
    encode = make_column_transformer((OneHotEncoder(), ["home"]), remainder="passthrough")
    return make_pipeline(encode, DecisionTreeClassifier(random_state=0)).fit(
        loans[FEATURES], outcome
    )


@pytest.fixture
def model(folder, loans):
    joblib.dump(model := fit(loans, loans["Status"]), "model.joblib")
    return model


def test_answers_hold_for_the_model_despite_other_spellings(evocf, model, loans):
    loans.rename(columns=lambda name: f" {name.upper()} ").to_csv("loans.csv", index=False)
    run = evocf(f"explain --model model.joblib {QUESTION} --drop status --label Good --at-least .9")
    assert run.code == 0
    assert set(model.predict(load("why.json").counterfactuals)) == {"good"}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--label good --drop Status debt", "'debt', which the model needs"),
        ("--label fine --drop Status", "Choose from 'bad', 'good'"),
        ("--between 0 1 --drop Status", "Use --label, with --at-least for"),
    ],
)
def test_what_does_not_fit_the_model_is_refused(refused, model, flags, cause):
    assert cause in refused(f"explain --model model.joblib {QUESTION} {flags}")


@pytest.mark.parametrize(
    ("bad", "good", "text"),
    [(0, 1, "1"), (False, True, "true"), (False, True, "1"), (-1.0, 2.0, "2"), ("0", "1", "1")],
)
@pytest.mark.parametrize("source", ["model.joblib", "labels:predict"])
def test_label_finds_a_class_of_any_type(evocf, loans, bad, good, text, source):
    joblib.dump(fit(loans, loans["Status"].map({"bad": bad, "good": good})), "model.joblib")
    Path("labels.py").write_text(
        f"def predict(rows): return [{good!r} if x > 45000 else {bad!r} for x in rows.income]"
    )
    assert evocf(f"explain --model {source} {QUESTION} --drop Status --label {text}").code == 0
    assert load("why.json").target.name == good


class Note:
    """A type that no version of skops trusts."""


def test_skops_loads_only_the_types_that_the_user_names(evocf, refused, model):
    model.note = Note()
    skops.io.dump(model, "model.skops")
    command = f"explain --model model.skops {QUESTION} --drop Status --label good"
    cause = refused(f"{command} --trust some.Other")
    assert "test_models.Note" in cause
    assert "--trust" in cause
    needed = skops.io.get_untrusted_types(file="model.skops")
    assert evocf(f"{command} --trust {' '.join(needed)}").code == 0


@pytest.mark.parametrize(
    "booster",
    [
        XGBClassifier(n_estimators=10, enable_categorical=True),
        LGBMClassifier(n_estimators=10, min_child_samples=5, verbose=-1),
    ],
    ids=["xgboost", "lightgbm"],
)
def test_boosters_get_the_categories_that_they_were_fitted_on(evocf, loans, booster):
    loans = loans.assign(depot=[10, 20, 70] * 20)
    loans.to_csv("loans.csv", index=False)
    rows = loans.drop(columns="Status").astype({"home": "category", "depot": "category"})
    joblib.dump(booster.fit(rows, (loans["Status"] == "good").astype(int)), "model.joblib")
    flags = "--drop Status --label 1 --type depot category --rows loans.csv"
    assert evocf(f"explain --model model.joblib {QUESTION} {flags}").code == 0
    found = load("why.json").counterfactuals
    assert found.dtypes.equals(rows.dtypes)
    assert set(booster.predict(found)) == {1}


@pytest.mark.parametrize("spaced", [" own", "own "])
def test_spaces_that_the_model_was_fitted_on_are_not_stripped_silently(
    evocf, refused, loans, spaced
):
    loans["home"] = loans["home"].replace("own", spaced)
    joblib.dump(model := fit(loans, loans["Status"]), "model.joblib")
    loans.to_csv("loans.csv", index=False)
    command = f"explain --model model.joblib {QUESTION} --drop Status --label good"
    assert f"Row 1 has {spaced!r} in 'home'" in refused(command)
    assert evocf(f"{command} --text keep").code == 0
    assert set(model.predict(load("why.json").counterfactuals)) == {"good"}


@pytest.mark.parametrize("source", ["model.joblib", "scoring:decide"])
def test_spaces_that_the_model_does_not_know_are_stray(evocf, model, loans, source):
    command = f"explain --model {source} {QUESTION} --drop Status --label good"
    clean = evocf(command)
    loans.assign(home=" " + loans["home"] + "\N{NO-BREAK SPACE}").to_csv("loans.csv", index=False)
    run = evocf(command)
    assert (run.code, run.out) == (0, clean.out)
    # Only a function cannot show that it knows no such spelling.
    assert ("--text keep" in run.err) == (source == "scoring:decide")


def test_the_order_of_the_columns_plays_no_part(evocf, model, loans):
    command = f"explain --model model.joblib {QUESTION} --drop Status --label good"
    assert evocf(command).code == 0
    clean = Path("why.json").read_bytes()
    loans.iloc[:, ::-1].to_csv("loans.csv", index=False)
    assert evocf(command).code == 0
    assert Path("why.json").read_bytes() == clean
