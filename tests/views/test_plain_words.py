"""Numbers and terms as a reader who is no analyst meets them."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

import evocf
from evocf.result.text.captions import glossary, search_text
from evocf.result.text.outputs import Output
from evocf.result.text.values import target_text
from evocf.views import palette
from tests.views.cases import result_of


@pytest.mark.parametrize(
    ("chance", "text"),
    [(0.5000003, "just over 0.5"), (0.4999997, "just under 0.5"), (0.5004, "0.5004"), (0.5, "0.5")],
)
def test_a_probability_a_hair_from_the_edge_is_said_in_words(chance, text):
    assert Output(evocf.Target.label("yes"), True).text(chance) == text


def test_computed_targets_and_predictions_are_cut_to_cents():
    target = evocf.Target.between(180_502.3775, np.inf)
    assert target_text(target) == "a prediction of at least 180,502.38"
    assert Output(target, False).text(180_502.3775) == "180,502.38"
    assert Output(replace(target, low=180_502), False).text(180_502.0004) == "just over 180,502"
    assert target_text(evocf.Target.between(1.0000001, 1.0000002)).endswith(
        "1.0000001 to 1.0000002"
    )


def test_the_rows_own_ratio_is_cut_short_and_the_new_value_is_not(tmp_path):
    features = {"ratio": evocf.Numeric(0, 1, decimals=7)}
    explainer = evocf.Explainer(lambda rows: rows["ratio"] <= 0.1234567, features=features)
    result = explainer.explain({"ratio": 6 / 11}, evocf.Target.label(True))
    assert f"were {result.counterfactuals['ratio'][0]} instead of 0.545455," in result.sentences[0]
    result.save(tmp_path / "why.html")
    assert "0.54545454" not in (tmp_path / "why.html").read_text("utf-8")


def test_one_row_is_no_rows():
    assert "1 row predicted" in search_text(result_of("already_met"))


def test_a_row_that_already_reaches_gets_a_next_step(tmp_path):
    result_of("already_met").save(tmp_path / "why.html")
    assert "ask again" in (tmp_path / "why.html").read_text("utf-8")


def test_the_front_and_a_labels_gap_are_explained():
    assert "no other one beats" in dict(glossary(result_of("found")))["Frontier"]
    missed = replace(result_of("not_found"), target=evocf.Target.label("yes"), has_probability=True)
    assert "P('yes') trails" in dict(glossary(missed))["Gap to the target"]


@pytest.mark.parametrize("colour", [*palette.PICKS, palette.BLUE, palette.MUTED])
def test_colours_of_text_have_the_contrast_that_wcag_asks(colour):
    rgb = np.array(to_rgb(colour))
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    assert 1.05 / (linear @ [0.2126, 0.7152, 0.0722] + 0.05) >= 4.5


def test_only_a_change_with_a_direction_is_an_arrow():
    def arrows(result):
        lines = result.plot.changes(ax=Figure().subplots()).lines
        return [line.get_marker() for line in lines if line.get_marker() in "<>"]

    assert arrows(result_of("one_point")) == []
    assert arrows(result_of("labels_without_data").best(1)) != []
