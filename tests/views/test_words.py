"""Declared words, users' own objectives and joint targets, in every view and file."""

import json
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from sklearn.linear_model import LogisticRegression

import evocf
from evocf import Categorical, Constraints, Numeric, Target

DATA = pd.DataFrame({"inc": range(1000, 2000, 100), "dbt": range(9, -1, -1), "hm": ["r", "o"] * 5})
FEATURES = {
    "inc": Numeric(decimals=-2, label="monthly income", unit="€"),
    "dbt": Numeric(label="debt ratio", unit="%"),
    "hm": Categorical(label="housing", names={"r": "renting", "o": "owning"}),
}
ROW = DATA.iloc[[0]]
ODD = "<b>fee</b> $\\frac$"
OBJECTIVES = {
    ODD: lambda rows, row: rows["inc"] / 100 + 3 * (rows["hm"] == "r"),
    "oninput": lambda rows, row: -rows["dbt"],
}
MODELS = {
    "risk": LogisticRegression().fit(DATA[["dbt"]], ["bad"] * 5 + ["good"] * 5),
    "price": lambda rows: 30 - rows["inc"] / 100,
    "kind": lambda rows: np.where(rows["hm"] == "o", 0.0, 1.0),
}
JOINT = Target.all(
    {"risk": Target.label("good"), "price": Target.between(0, 17), "kind": Target.label(0.0)}
)
APPROVAL = Target.between(8, np.inf).named("approval")
SINGLE = evocf.Explainer(lambda rows: rows["inc"] / 100 - rows["dbt"], DATA, features=FEATURES)
SEVERAL = evocf.Explainer(MODELS, DATA, features=FEATURES)
NARROW = Constraints(within={"dbt": 1}, bounds={"inc": (1000, 1400)})


@cache
def case(name):
    explainer, target = (SEVERAL, JOINT) if "joint" in name else (SINGLE, APPROVAL)
    rows = DATA.iloc[[9 if "met" in name else 0]]
    rows = rows.assign(inc="much") if "failed" in name else rows
    limits = NARROW if "blocked" in name else None
    return explainer.explain_many(rows, target, constraints=limits, objectives=OBJECTIVES)[0]


def text_of(figure):
    figure.draw_without_rendering()
    return " ".join(" ".join(text.get_text().split()) for text in figure.findobj(Text))


def drawn(draw, *arguments):
    return text_of(draw(*arguments, ax=Figure(figsize=(9, 6)).add_subplot()).figure)


@pytest.mark.parametrize("name", ["own", "joint", "joint blocked", "joint met", "joint failed"])
def test_every_view_and_file_takes_the_result(name, tmp_path):
    case(name).save(tmp_path / "r.json")
    result = evocf.load(tmp_path / "r.json")
    assert (str(result), result.target) == (str(case(name)), case(name).target)
    pd.testing.assert_frame_equal(result.objectives, case(name).objectives)
    assert ODD in result.best(by=ODD).strategies
    for suffix in ("csv", "html"):
        result.save(tmp_path / f"r.{suffix}")
    assert "<b>" not in result._repr_html_()
    for draw in (partial(result.plot, ODD), result.plot.parallel):
        assert (ODD in drawn(draw)) == (result.status != "failed")
    assert "inc " not in drawn(result.plot.changes) + drawn(result.plot.importance)


def test_a_sentence_uses_the_words_and_names_what_an_extra_change_may_be_for():
    assert (
        "If monthly income were €1,700 instead of €1,000 and housing were owning instead of "
        "renting, the outcome would be approval (the prediction would be 8 instead of 1), "
        f"with {ODD} at 17 instead of 13 and oninput at -9 as now. "
        f"Needed: monthly income. Only to lower {ODD}, to lower oninput or to be more typical: "
        "housing. This is unlike the data, so the model is less to be trusted there."
    ) in case("own").sentences.tolist()


def test_blockers_keep_the_column_and_are_printed_in_words():
    result = case("blocked")
    assert result.blockers == ("inc stays between 1,000 and 1,400", "dbt changes by at most 1")
    assert (
        "monthly income stays between €1,000 and €1,400; "
        "debt ratio changes by at most 1 percentage point."
    ) in str(result)


def test_each_part_of_a_joint_target_is_told_apart(tmp_path):
    result = case("joint").best(1, by="distance")
    (sentence,) = result.sentences
    assert "the model for 'risk' would say 'good' (probability 0." in sentence
    assert "the prediction for 'price' would be 17 instead of 20" in sentence
    assert "the prediction for 'kind' would be 0 instead of 1" in sentence
    result.save(tmp_path / "r.csv")
    assert pd.read_csv(tmp_path / "r.csv")["prediction_price"].tolist() == [17]
    assert "Prediction for &#39;price&#39;</th><td>20</td><td>17</td>" in result._repr_html_()
    assert 0 < SEVERAL.robustness(result).item() < 1
    assert "P('good') for 'risk' would be 0." in str(case("joint blocked"))
    with pytest.raises(ValueError, match="several parts"):
        result.plot("prediction")


def test_plots_use_the_words():
    surface = drawn(SEVERAL.plot_surface, case("joint"), "inc", "hm")
    assert all(words in surface for words in ("monthly income (€)", "owning", "Gap to the target"))
    mesh = SEVERAL.plot_surface(case("joint"), "inc", "hm", ax=Figure().add_subplot()).collections[
        0
    ]
    assert mesh.get_array().max() == 1  # the row's own gap
    assert "price 20 → 17" in drawn(case("joint").plot.changes)
    assert "€1,000" in drawn(case("own").plot.changes)
    assert ODD in text_of(case("own").plot.pairs(figure=Figure()))
    audit = text_of(SINGLE.explain_many(DATA[:2], APPROVAL).plot("hm", figure=Figure()))
    assert all(words in audit for words in ("to reach approval, by housing", "renting"))


@pytest.mark.parametrize(
    ("column", "values", "message"),
    [
        ("prediction", 1, "parts of the target"),
        ("prediction", {"mapping": [["risk", "a"], ["price", 1], ["kind", 0]]}, "wrong kind"),
        (ODD, {"float": ["nan"]}, "objective is missing"),
    ],
)
def test_a_damaged_file_is_refused(column, values, message, tmp_path):
    case("joint").save(path := tmp_path / "r.json")
    stored = json.loads(path.read_text())
    (damaged,) = (each for each in stored["objectives"]["columns"] if each["name"] == column)
    damaged["values"][0] = values
    path.write_text(json.dumps(stored))
    with pytest.raises(ValueError, match=message):
        evocf.load(path)


def test_the_report_filters_and_plots_by_an_own_objective_whatever_its_name(open_report):
    result = case("own")
    page = open_report(result)
    assert page.locator("#chart .ytitle").text_content() == ODD
    assert "monthly income €1,000 → " in page.locator("#rows").inner_text()
    page.get_by_label("oninput").fill("0")
    fitting = result.objectives["oninput"].eq(result.objectives["oninput"].min()).sum()
    assert (
        f"{fitting} of {len(result.objectives)} counterfactuals fit"
        in page.locator("#count").inner_text()
    )
