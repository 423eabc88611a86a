import numpy as np
import pytest
from pymoo.core.population import Population

import evocf
from evocf.nsga2.repair import ConstraintRepair, repaired
from tests.behaviour.support import Spy, found
from tests.problem.support import rng, summing, total, wholes

RULES = {
    "order": [lambda rows, row: rows["a"] <= rows["b"]],
    "equality": [lambda rows, row: rows["a"] == rows["b"]],
    "sum": [lambda rows, row: rows["a"] + rows["b"] == 100],
    "two": [lambda rows, row: rows["a"] == rows["b"], lambda rows, row: rows["b"] > 50],
}


@pytest.mark.parametrize("name", RULES)
def test_most_rows_are_repaired_without_the_model_and_only_where_the_rule_reads(name):
    model = Spy(total)
    problem = summing(model=model, rules=RULES[name])
    before = rng().integers(1, 101, (300, 3)).astype(float)
    X, kept = repaired(ConstraintRepair(), problem, before, rng()), problem.question.admits(before)
    admitted = problem.question.admits(X)
    rows = problem.question.decoder.decode(X[admitted])
    assert all(rule(rows, None).all() for rule in RULES[name])
    assert len(rows.drop_duplicates()) > 240
    assert (X[kept] == before[kept]).all()
    assert (X[:, 2] == before[:, 2]).all()
    assert len(model.frames) == 1


@pytest.mark.parametrize("slope", [3, 0.5, -1.5])
def test_a_linear_tie_with_any_simple_slope_gives_answers(slope):
    def tie(rows, row):
        return rows["b"] - row["b"] == slope * (rows["a"] - row["a"])

    asked = {"features": wholes("abc", 100_000), "method": evocf.Evolution(), "rules": [tie]}
    result = found(lambda rows: rows["a"] >= 50_000, None, dict.fromkeys("abc", 40_000), **asked)
    assert tie(result.counterfactuals, result.row.iloc[0]).all()
    assert result.counterfactuals["a"].min() < 50_500


def test_a_rule_that_nothing_keeps_admits_nothing():
    problem = summing(rules=[lambda rows, row: rows["a"] < 0])
    X = repaired(ConstraintRepair(), problem, np.ones((5, 3)), rng())
    assert not problem.question.admits(X).any()


def test_individuals_are_rounded_and_clipped_and_a_low_value_is_the_rows_own():
    problem = summing(bounds={"b": (5, 9)}, immutable=["c"])
    pop = Population.new(X=np.array([[3.4, 20, 8], [-30, 6.6, 0]]))
    X = ConstraintRepair().do(problem, pop, random_state=rng()).get("X")
    assert X.tolist() == [[3, 9, 0], [0, 7, 0]]
