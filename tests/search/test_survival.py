import numpy as np
import pytest

import evocf
from evocf.search.problem import CounterfactualProblem
from evocf.search.survival import PenalisedSurvival
from tests.search.support import ledger_of, rng, summing, total, wholes


def test_the_penalty_is_added_to_every_objective_in_units_of_the_rows_own_gap():
    target, rows = evocf.Target.value(20, tolerance=2), [[8, 0], [10, 9]]
    ledger = ledger_of(total, {"a": 0, "b": 0}, target, features=wholes("ab"), rows=rows)
    missed, valid = PenalisedSurvival(ledger, 4, 1).penalised(np.array([1, 2]))
    assert missed == pytest.approx(np.array([12 / 20, 8, 1, 0]) + 4 * (10 / 20) ** 2)
    assert valid == pytest.approx([1 / 20, 19, 2, 0])


@pytest.mark.parametrize(("penalty", "survivors"), [(1, {1, 2}), (1e4, {1, 3})])
def test_a_near_miss_survives_only_a_low_penalty(penalty, survivors):
    ledger = summing([[10, 0, 0], [9, 0, 0], [12, 0, 0]])
    survival = PenalisedSurvival(ledger, penalty, 4)
    problem = CounterfactualProblem(ledger.question, None)
    population = survival.contenders(np.array([1, 2, 3]), 3)
    for _ in range(2):  # a second ranking must not add the penalty again
        population = survival.do(problem, population, n_survive=2, random_state=rng())
        assert (population.get("F") == survival.penalised(population.get("entry"))).all()
    assert set(population.get("entry")) == survivors


def test_the_penalty_rises_only_while_too_few_are_valid():
    survival, seen = PenalisedSurvival(summing([[10, 0, 0]]), 1, 4), []
    for valid_share in (0.1, 0.69, 0.7, 1, 0.2):
        survival.adapt(valid_share)
        seen.append(survival.penalty)
    assert seen == [4, 16, 16, 16, 64]


def test_the_penalty_rises_faster_until_some_row_is_valid():
    survival = PenalisedSurvival(summing([[9, 0, 0]]), 1, 4)
    survival.adapt(0)
    assert survival.penalty == 16
