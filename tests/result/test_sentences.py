from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import evocf
from evocf import Target
from evocf.result.text.captions import prediction_texts
from evocf.result.text.values import value_text
from tests.behaviour.support import TRUE, Classifier, explain
from tests.result.cases import DIAGONAL, diagonal, earns_enough, found, from_zeros

OUTCOME = "the prediction would be True instead of False."
UNLIKE = "This is unlike the data, so the model is less to be trusted there."
BANK = Classifier(["no", "yes"], lambda rows: [0.95 - rows["a"] / 8, 0.05 + rows["a"] / 8])


def test_sentences_tell_needed_changes_from_typical_ones_and_flag_records():
    assert diagonal().sentences.tolist() == [
        f"If income were 4 instead of 1, {OUTCOME} {UNLIKE}",
        f"If income were 4 instead of 1 and hours were 2 instead of 1, {OUTCOME} "
        "Needed: income. Only to be more typical: hours.",
        f"If income were 4 instead of 1 and hours were 3 instead of 1, {OUTCOME}",
        f"If income were 4 instead of 1 and hours were 4 instead of 1, {OUTCOME} "
        "This equals a record in the data.",
    ]


def test_needed_changes_reach_the_target_alone_and_none_can_go():
    def model(rows):
        return rows["a"] + rows["b"] >= 8

    data = pd.DataFrame(dict.fromkeys("abxy", range(1, 6)))
    result = found(model, data, data.iloc[[0]])
    assert len(result.needed) == len(result.strategies) > 1
    assert set(result.needed.values()) == {("a", "b")}


def test_a_change_that_only_narrows_the_gap_is_not_called_typical():
    result = from_zeros(lambda rows: 10 * rows["a"] + rows["b"], "ab", Target.value(11, 1))
    assert result.sentences[1].endswith("Needed: a. Not needed: b.")


@pytest.mark.parametrize(
    ("model", "target", "outcome"),
    [
        (BANK, Target.label("yes"), "the model would say 'yes' (probability 0.55 instead of 0.05)"),
        (BANK, Target.label("yes", at_least=0.54), "P('yes') would be 0.55 instead of 0.05"),
        (
            lambda rows: 100 + 5000.0 * rows["a"],
            Target.between(20_000, np.inf),
            "the prediction would be 20,100 instead of 100",
        ),
    ],
)
def test_a_sentence_gives_the_old_and_the_new_prediction(model, target, outcome):
    assert from_zeros(model, "a", target).sentences[0] == f"If a were 4 instead of 0, {outcome}."


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (2031, "2031"),
        (12500.0, "12,500"),
        (0.123456789, "0.123456789"),
        (2e-9, "2e-09"),
        (np.nan, "missing"),
        (pd.NA, "missing"),
        (True, "True"),
        ("7", "'7'"),
    ],
)
def test_values_are_shown_in_full(value, text):
    assert value_text(value) == text


def test_a_prediction_is_never_rounded_onto_the_edge():
    result = replace(diagonal(), target=Target.between(0.8, 1))
    texts = [prediction_texts(result, p)[0] for p in (0.123456, 0.799996, 0.8000412, 0.8)]
    assert texts == ["0.123", "0.799996", "0.80004", "0.8"]


def test_printing_lists_the_picks():
    result = diagonal()
    first = f"1. If income were 4 instead of 1, {OUTCOME} {UNLIKE}"
    rest = (
        f"Now, the prediction is False.\n{first}\nProven nearest: no valid row on the search grid "
        "is nearer than counterfactual 0, at a distance of 3."
    )
    assert str(result) == f"1 minimal strategy to reach True, and 4 counterfactuals in all. {rest}"
    assert str(result.best()) == f"The best pick to reach True. {rest}"
    lines = str(result.best(4, by="implausibility")).splitlines()
    assert lines[0].startswith("The best 4 picks")
    assert lines[4] == first.replace("1.", "4.", 1)


def test_printing_says_that_the_target_is_already_met():
    result = explain(earns_enough, DIAGONAL, DIAGONAL.iloc[[4]])
    assert str(result) == "The row already reaches True: the prediction is True."


def test_printing_says_why_not():
    result = from_zeros(lambda r: r["a"] + r["b"], "ab", Target.between(7, 9), immutable=["b"])
    assert str(result).splitlines() == [
        "It is impossible to reach a prediction from 7 to 9 on the search grid: every row there "
        "that keeps the constraints was tried. Now, the prediction is 0.",
        "The grid: a from 0 to 5 in steps of 1.",
        "Closest: if a were 5 instead of 0, the prediction would be 5, a gap of 2.",
        "Lifting any one of these constraints gives an answer: b cannot change. This list may be "
        "incomplete.",
    ]


def test_a_search_that_did_not_try_everything_does_not_say_impossible():
    features = dict.fromkeys("ab", evocf.Numeric(0, 1))
    result = explain(lambda rows: rows["a"] > 2, None, {"a": 0, "b": 0}, features=features)
    assert "one may still exist" in str(result)
    assert "impossible" not in str(result)


def test_printing_says_that_plausibility_needs_data():
    result = from_zeros(lambda rows: rows["a"] > 1, "a")
    assert str(result).endswith("\nPlausibility is unavailable without data.")


def test_printing_names_fixed_columns_and_a_sample():
    data = DIAGONAL.assign(seen=pd.Timestamp("2031-01-01"))
    result = evocf.Explainer(earns_enough, data, plausibility_sample=3).explain(data[:1], TRUE)
    assert str(result).splitlines()[-2:] == [
        "Passed to the model untouched: seen (date or time).",
        "Plausibility is measured on 3 sampled rows.",
    ]


def test_control_characters_do_not_reach_the_terminal():
    data = pd.DataFrame({"a\x1b[2J": ["x\ny", "z\x07"]})
    result = found(lambda rows: rows.iloc[:, 0] == "z\x07", data, data[:1])
    assert r"If a\x1b[2J were 'z\x07' instead of 'x\ny'," in str(result)


def test_a_miss_that_moves_away_is_not_called_closest():
    data = pd.DataFrame({"a": [1, 2, 3]})
    target = evocf.Target.between(10, 20)
    result = explain(lambda rows: rows["a"], data, {"a": 2}, target, decrease_only=["a"])
    assert "No change that was tried brought the prediction any closer." in repr(result)


def test_printing_points_out_a_changed_column_that_may_be_names():
    data = pd.DataFrame({"holder": [f"P{n % 299}" for n in range(1500)], "a": range(1500)})

    def printed(**limits):
        model, row = lambda rows: (rows["holder"] == "P7") | (rows["a"] > 600), data.iloc[[0]]
        return repr(explain(model, data, row, method=None, **limits))

    assert "holder has 299 levels" in printed()
    assert "levels" not in printed(immutable=["holder"])


def test_printing_says_when_only_a_constraint_calls_for_a_change():
    data = pd.DataFrame({"a": [1, 2, 3]})
    result = explain(lambda rows: rows["a"] > 0, data, {"a": 1}, bounds={"a": (2, 3)})
    assert "The row reaches the target as it is, but breaks a constraint." in repr(result)
