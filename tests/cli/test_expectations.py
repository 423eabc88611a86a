"""A file gives the model the row that the user's own code would give it."""

from decimal import Decimal
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

from evocf import load
from tests.libraries import FIELDS, GOOD, LGBM, MODELS, POOR, XGB, assert_true_to_the_model, fitted

ASK = f"explain --model model.joblib --row {POOR} --max-evaluations 200 --out why.json"
ECHO = "explain --model echo:none --data people.csv --row 0 --between 0 0 --out why.json"


def one_hot():
    encode = OneHotEncoder(handle_unknown="ignore")
    columns = make_column_transformer((encode, ["soil"]), remainder=StandardScaler())
    return make_pipeline(columns, LogisticRegression())


@pytest.fixture
def echo(folder):
    """Writes people.csv, for a model that every row satisfies."""
    Path("echo.py").write_text("def none(rows): return [0] * len(rows)")
    return lambda text: Path("people.csv").write_bytes(text.encode())


def own_row():
    return load("why.json").row.to_dict("records")[0]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize(("name", "wrapper"), MODELS)
def test_answers_are_true_to_the_model_with_the_columns_reversed(evocf, name, wrapper, suffix):
    model, data, _ = fitted(name, wrapper)
    joblib.dump(model, "model.joblib")
    getattr(data.iloc[:, ::-1], f"to_{suffix}")(f"fields.{suffix}", index=False)
    target = "--between .7 1" if name == "statsmodels" else "--label 1 --at-least .7"
    run = evocf(f"{ASK} --data fields.{suffix} {target}")
    assert (run.code, "note:" in run.err) == (0, False)
    assert set(own_row()) == set(data)
    assert_true_to_the_model(load("why.json"), name, wrapper)


@pytest.mark.parametrize("word", ["NA", "None"])
@pytest.mark.parametrize("was_missing", [True, False])
@pytest.mark.parametrize(
    "build",
    [one_hot, lambda: HistGradientBoostingClassifier(max_iter=9, categorical_features=["soil"])],
    ids=["one-hot", "boosting"],
)
def test_a_word_for_missing_is_what_it_was_in_fitting(evocf, build, was_missing, word):
    FIELDS.assign(soil=FIELDS["soil"].replace("sand", word)).to_csv("fields.csv", index=False)
    data = pd.read_csv("fields.csv", keep_default_na=was_missing)
    joblib.dump(model := build().fit(data, GOOD), "model.joblib")
    for rows in ("", "--rows fields.csv"):
        assert "note:" not in evocf(f"{ASK} --data fields.csv --label 1 {rows}").err
        assert pd.isna(own_row()["soil"]) == was_missing
        assert load("why.json").prediction == pytest.approx(model.predict_proba(data)[POOR, 1])


def test_where_the_model_does_not_tell_a_flag_settles_a_word_for_missing(evocf, echo):
    echo("age,home\n30,NA\n40,own\n")
    assert "Row 0 has 'NA' in 'home', which was read as the level" in (err := evocf(ECHO).err)
    assert "--missing" in err
    assert own_row()["home"] == "NA"
    assert "note:" not in evocf(f"{ECHO} --missing ''").err
    assert own_row()["home"] == "NA"
    assert "note:" not in evocf(f"{ECHO} --missing NA").err
    assert pd.isna(own_row()["home"])


def test_levels_that_the_model_never_saw_are_named_with_their_match(evocf):
    joblib.dump(one_hot().fit(FIELDS, GOOD), "model.joblib")
    FIELDS.assign(soil=["Loam", *FIELDS["soil"][1:]]).to_csv("fields.csv", index=False)
    run = evocf(f"{ASK} --data fields.csv --label 1")
    assert "'Loam' in 'soil', which the model never saw. Is 'Loam' meant to be 'loam'?" in run.err
    assert "Loam" not in set(load("why.json").counterfactuals["soil"])


@pytest.mark.parametrize("stray", ["Own", "own."])
def test_a_level_that_is_nearly_another_is_named_for_any_model(evocf, echo, stray):
    echo(f"age,home\n30,{stray}\n40,own\n50,own\n60,rent\n")
    assert f"Row 0 has {stray!r} in 'home'" in (err := evocf(ECHO).err)
    assert "meant to be 'own'?" in err


def test_a_stray_level_in_the_rows_file_is_named(evocf, echo):
    echo("age,home\n40,own\n60,rent\n")
    Path("new.csv").write_text("age,home\n30,own.\n")
    assert "meant to be 'own'?" in evocf(f"{ECHO} --rows new.csv").err


@pytest.mark.parametrize(
    "booster", [LGBMClassifier(**LGBM), XGBClassifier(**XGB)], ids=["LightGBM", "XGBoost"]
)
def test_decimals_and_truth_values_with_gaps_reach_a_booster_as_numbers(evocf, booster):
    drained = (FIELDS["depot"] == 20).astype(object).mask(FIELDS.index % 9 == 0, None)
    stored = FIELDS[["sun hours"]].assign(
        rain=FIELDS["rain"].map(str).map(Decimal), drained=drained
    )
    stored.to_parquet("fields.parquet")
    joblib.dump(booster.fit(stored.astype(float), GOOD), "model.joblib")
    assert evocf(f"{ASK} --data fields.parquet --label 1").code == 0
    result = load("why.json")
    assert result.prediction == pytest.approx(booster.predict_proba(stored.astype(float))[POOR, 1])
    assert set(booster.predict(result.counterfactuals.astype(float))) == {1}


def test_categories_whose_order_the_model_does_not_give_get_a_note(evocf):
    data = FIELDS.replace("clay", "Löss").astype({"soil": "category"})
    joblib.dump(XGBClassifier(enable_categorical=True, **XGB).fit(data, GOOD), "model.joblib")
    data.to_csv("fields.csv", index=False)
    assert "no order of 'soil'" in evocf(f"{ASK} --data fields.csv --label 1").err


def test_parquet_categories_of_numbers_stay_categories(evocf, echo):
    FIELDS.astype({"depot": "category"}).to_parquet("fields.parquet")
    evocf(ECHO.replace("people.csv", "fields.parquet"))
    assert load("why.json").row["depot"].cat.categories.tolist() == [10, 20, 70]
    Path("order.toml").write_text(
        'features.depot = { kind = "categorical", levels = [70, 10, 20] }'
    )
    evocf(ECHO.replace("people.csv", "fields.parquet --type depot category --config order.toml"))
    assert load("why.json").row["depot"].cat.categories.tolist() == [70, 10, 20]


def test_a_text_column_left_empty_is_missing_text(evocf):
    joblib.dump(model := one_hot().fit(FIELDS, GOOD), "model.joblib")
    (data := FIELDS.assign(soil=np.nan).astype({"soil": object})).to_csv("fields.csv", index=False)
    assert evocf(f"{ASK} --data fields.csv --label 1").code == 0
    assert load("why.json").prediction == pytest.approx(model.predict_proba(data)[POOR, 1])


def test_columns_that_the_model_does_not_name_are_left_out(evocf):
    joblib.dump(one_hot().fit(FIELDS, GOOD), "model.joblib")
    FIELDS.assign(good=GOOD, plot="007").to_csv("fields.csv", index=False)
    assert evocf(f"{ASK} --data fields.csv --label 1").code == 0
    assert list(own_row()) == list(FIELDS)


@pytest.mark.parametrize(
    ("text", "flags", "row"),
    [
        (",home,job\nAda,rent,temp\nBen,own,none\n", "", {"home": "rent", "job": "temp"}),
        ("a,,c\nx,y,z\nx,v,w\n", "", {"a": "x", "Unnamed: 1": "y", "c": "z"}),
        (
            "People, 2031\nage,home,job\n30,own,temp\n",
            "",
            {"age": 30, "home": "own", "job": "temp"},
        ),
        ("a,\n1,x\n2,y\n", "", {"a": 1, "Unnamed: 1": "x"}),
        (",Title,\n,a,b\n,u,x\n,v,y\n", "", {"a": "u", "b": "x"}),
        ("All, sorted\na,b,c\n" + "x,y,z\n" * 3, "", {"a": "x", "b": "y", "c": "z"}),
        ("All, of, them\nage,home\n30,own\n", "--header 2", {"age": 30, "home": "own"}),
        ("a|b,c\nx|y,1\nu|v,2\n", "--separator ,", {"a|b": "x|y", "c": 1}),
        ("a,b\tc\nx,y\t1\n", "--separator tab", {"a,b": "x,y", "c": 1}),
        ('a,b\r\n"two\r\nlines",1\r\n', "", {"a": "two\r\nlines", "b": 1}),
        ("a,b,c\n1000,1,x\n2000,,\n", "--row 1 --drop b c", {"a": 2000}),
        ("a,b,c\nown,1,x\nown,,\n", "--row 1 --drop b c", {"a": "own"}),
    ],
)
def test_the_row_is_the_one_in_the_file(evocf, echo, text, flags, row):
    echo(text)
    assert evocf(f"{ECHO.replace('--row 0', '') if '--row' in flags else ECHO} {flags}").code == 0
    assert own_row() == row


def test_two_lines_that_could_be_the_header_are_both_named(refused, echo):
    echo("home,job\nAda,rent,temp\nBen,own,none\n")
    assert "with 'Ada', could hold the column names. Give --header 1 or --header 2" in refused(ECHO)
    assert "--header is 9, a line that holds no names" in refused(f"{ECHO} --header 9")


def test_the_models_names_find_the_header_below_any_title(evocf):
    joblib.dump(one_hot().fit(FIELDS, GOOD), "model.joblib")
    Path("fields.csv").write_text("Fields,north,south,east\n" + FIELDS.to_csv(index=False))
    assert evocf(f"{ASK} --data fields.csv --label 1").code == 0
    assert own_row() == FIELDS.iloc[POOR].to_dict()
