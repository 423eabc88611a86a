"""Under `Target.all`, each key is an axis."""

from dataclasses import replace
from functools import cache

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.figure import Figure

import evocf
from evocf import Target

FEATURES = {name: evocf.Numeric(0, 9, decimals=0, mad=1) for name in ("lime", "soda")}
MODELS = {
    "hardness": lambda rows: rows["lime"] + 3 * rows["soda"],
    "price": lambda rows: 1.0 * rows["lime"],
    "tint": lambda rows: rows["lime"] - rows["soda"],
    "grade": lambda rows: np.where(rows["lime"] >= 0, "A", "B"),
}
PARTS = {
    "hardness": Target.between(6, np.inf),
    "price": Target.between(-np.inf, 20),
    "tint": Target.between(-9, 9),
    "grade": Target.label("A"),
}


def price(candidates, row):
    return (candidates["soda"] + 1.0) ** 2 - candidates["lime"]


@cache
def glass():
    explainer = evocf.Explainer(MODELS, features=FEATURES)
    return explainer.explain({"lime": 1, "soda": 0}, Target.all(PARTS), objectives={"price": price})


def test_the_frontier_of_a_cost_and_an_output(tmp_path):
    result = glass()
    rows = result.counterfactuals
    prices, hardness = price(rows, None), MODELS["hardness"](rows)
    beaten = [
        ((prices <= p) & (hardness >= h) & ((prices < p) | (hardness > h))).any()
        for p, h in zip(prices, hardness, strict=True)
    ]
    result.frontier("price", "hardness").save(tmp_path / "frontier.json")
    frontier = evocf.load(tmp_path / "frontier.json")
    assert set(frontier.objectives.index) == set(rows.index[~np.array(beaten)])
    steps = repr(result.frontier("distance", "hardness"))
    assert "raises the prediction for 'hardness' by" in steps


def test_a_key_gives_way_to_an_objective_and_keeps_its_own_better_end():
    frontier = glass().frontier("prediction_price", "price")
    assert frontier.counterfactuals["lime"].iloc[0] == glass().counterfactuals["lime"].min()
    assert frontier.objectives["price"].iloc[-1] == glass().objectives["price"].min()


def test_an_output_without_a_better_end_is_plotted_but_has_no_frontier():
    ax = glass().plot("price", "tint")
    drawn = {tuple(point) for each in ax.collections for point in each.get_offsets().tolist()}
    rows = glass().counterfactuals
    assert drawn >= set(zip(price(rows, None), MODELS["tint"](rows), strict=True))
    assert ax.get_ylabel() == "Prediction for 'tint'"
    assert "Prediction for 'hardness'" in [each.get_ylabel() for each in glass().plot.pairs().axes]
    glass().plot.parallel()
    plt.close("all")
    with pytest.raises(ValueError, match="The prediction for 'tint' has no frontier"):
        glass().frontier("price", "tint")


@pytest.mark.parametrize(
    ("axis", "message"),
    [("grade", "gives labels"), ("prediction", "one of them: 'hardness'"), ("tnit", "'tint'")],
)
def test_what_is_no_axis_is_refused(axis, message):
    with pytest.raises(ValueError, match=message):
        glass().frontier("distance", axis)


def test_outputs_by_position():
    explainer = evocf.Explainer(lambda rows: rows.to_numpy(), features=FEATURES)
    target = Target.all({1: Target.between(3, np.inf)})
    frontier = explainer.explain({"lime": 0, "soda": 0}, target).frontier("distance", 1)
    assert frontier.frontier_axes == ("distance", "1")


def test_a_key_gives_way_to_as_many_objectives_as_it_takes():
    objectives = {"price": price, "prediction_price": price}
    result = evocf.Explainer(MODELS, features=FEATURES).explain(
        {"lime": 1, "soda": 0}, Target.all(PARTS), objectives=objectives
    )
    cheapest = result.frontier("prediction_prediction_price", "price").counterfactuals.iloc[0]
    assert cheapest["lime"] == result.counterfactuals["lime"].min()


def test_parallel_axes_call_lower_better_only_where_it_is():
    assert glass().plot.parallel().get_ylabel() == "Lower is better on the first 3 axes"
    plt.close("all")


def test_the_legend_of_many_pairs_leaves_the_panels_evenly_spaced():
    features = {name: replace(each, label=name * 6) for name, each in FEATURES.items()}
    result = replace(glass(), schema=evocf.Explainer(MODELS, features=features).schema)
    figure = result.plot.pairs(figure=Figure((12, 12), layout="constrained"))
    figure.draw_without_rendering()
    gaps = np.diff(sorted({round(ax.bbox.x0) for ax in figure.axes if ax.has_data()}))
    assert gaps.max() < 1.2 * gaps.min()
