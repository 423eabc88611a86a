"""The user's own objectives."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import evocf
from tests.behaviour.support import QUICK, assert_identical, table

PRICES = np.array([0.11, 0.05, 0.04, 0.001, 2.5, 0.012])
STRENGTHS = np.array([0.12, 0.09, 0.05, -0.2, 0.6, 0.01])
RANGES = [(100, 540), (0, 360), (0, 200), (120, 250), (0, 30), (600, 1000)]
DATA = table(**dict(zip(["cement", "slag", "ash", "water", "agent", "sand"], RANGES, strict=True)))
ROW = DATA.median().round().to_frame().T.astype(int)
STRONG = evocf.Target.between(60, np.inf)
EXPLAINER = evocf.Explainer(lambda rows: rows @ STRENGTHS, DATA)


def price(candidates, row):
    return candidates @ PRICES


def ask(objectives, **more):
    return EXPLAINER.explain(ROW, STRONG, objectives=objectives, **more)


@pytest.mark.parametrize("seed", range(3))
def test_the_cheapest_row_is_near_the_linear_programs(seed):
    result = ask({"price": price}, seed=seed)
    optimum = linprog(PRICES, -STRENGTHS[None], [-60], bounds=RANGES).fun
    cheapest = result.best(1, by="price").counterfactuals
    assert (cheapest @ STRENGTHS >= 60).all()
    assert optimum <= price(cheapest, None).item() < 1.02 * optimum
    assert result.objectives["price"].tolist() == pytest.approx(price(result.counterfactuals, None))
    without = ask(None, seed=seed).objectives["distance"].min()
    assert result.objectives["distance"].min() < 1.02 * without


def test_an_objective_sees_the_row_and_joins_the_front():
    features = {"a": evocf.Numeric(0, 9, decimals=0)}
    result = evocf.Explainer(lambda rows: rows["a"] >= 5, features=features).explain(
        {"a": 1}, evocf.Target.label(True), objectives={"rise": lambda c, row: row["a"] - c["a"]}
    )
    assert result.objectives.query("on_front")["rise"].tolist() == [-4, -5, -6, -7, -8]


def test_audits_and_problems_take_objectives():
    asked = {"objectives": {"price": price}}
    (result,) = EXPLAINER.explain_many(ROW, STRONG, method=QUICK, **asked)
    assert_identical(result, ask(method=QUICK, **asked))
    problem = EXPLAINER.problem(ROW, STRONG, **asked)
    F, _ = problem.evaluate(problem.xu)
    assert F[4:].tolist() == pytest.approx([price(pd.DataFrame([DATA.max()]), None).item()])


@pytest.mark.parametrize(
    ("objectives", "message"),
    [
        ([price], "a dict of functions"),
        ({"distance": price}, "a column 'distance' already"),
        ({"price": 3}, "must be a function"),
        ({1: price}, "name must be text"),
        ({"price": lambda c, row: 1.0}, "'price' must give one number per candidate"),
        ({"price": lambda c, row: c["ash"].astype(str)}, "'price' must give numbers"),
        ({"price": lambda c, row: c["ash"].where(c["ash"] > 0)}, "missing or infinite"),
        ({str(n): price for n in range(11)}, "from 0 to 10"),
    ],
)
def test_a_bad_objective_is_refused(objectives, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ask(objectives, method=QUICK)
