import numpy as np
import pytest

from evocf.search.operators import mating
from evocf.search.operators.individuals import population_of, variables_of
from evocf.search.operators.repair import ConstraintRepair
from evocf.search.operators.sampling import sweep, sweep_values
from tests.search.support import add, rng, summing, total

SINGLES = [size * one for one in np.eye(3) for size in (1, 20, 40, 60, 80, 100)]


def mated(problem, size):
    pop = population_of(problem.evaluations.X[1:])
    bred = mating.ScreenedMating(1000, ConstraintRepair()).do(problem, pop, size, rng())
    return problem.rows(variables_of(bred))


@pytest.mark.parametrize("low", [50, 150])
def test_a_generation_is_full_of_distinct_new_rows_that_keep_the_constraints(low):
    rules = [lambda rows, row: (rows["a"] * 7 + rows["b"]) % 5 == 0]
    problem = summing(SINGLES, low=low, rules=rules, max_changed=2)
    known = len(problem.evaluations)
    X = mated(problem, 120)
    assert len(problem.evaluations) == known
    assert len(X) == len(problem.evaluations.unseen(X)) == 120
    assert problem.question.admits(X).all()
    assert (X > 0).sum(axis=1).max() == 2


def test_a_space_that_is_used_up_gives_only_what_is_left():
    problem = summing([[a] for a in range(1, 101) if a != 10], names="a")
    assert mated(problem, 300).tolist() == [[10]]


def swept(low):
    """The surrogate knows the model once its knots are evaluated."""
    problem = summing(low=low)
    values = sweep_values(problem, 1000)
    add(problem, sweep(problem.question.space, np.zeros(3), values, rng(), 1000))
    return problem


def offer_only(monkeypatch, X, *, settled):
    def source(breeding, size):
        return breeding.offspring(np.array(X, float))

    monkeypatch.setattr(mating, "SCREENED", {source: mating.Shares(1, 1, 1)})
    monkeypatch.setattr(mating, "UNSCREENED", {})
    monkeypatch.setattr(mating, "SPARE", {})
    monkeypatch.setattr(mating, "SETTLED", settled)


def test_until_a_row_is_valid_half_go_by_the_forecast_and_half_as_they_come(monkeypatch):
    offer_only(monkeypatch, [[a, a, 0] for a in range(1, 101)], settled=0)
    assert set(mated(swept(250), 6)[:, 0]) == {1, 2, 3, 98, 99, 100}


def test_once_a_row_is_valid_those_forecast_to_miss_are_passed_over(monkeypatch):
    offer_only(monkeypatch, [[a, 1, 0] for a in range(2, 100)], settled=0)
    assert (total(mated(swept(100), 10)) >= 90).sum() >= 5


def test_settled_offspring_lie_at_the_boundary(monkeypatch):
    offer_only(monkeypatch, [[a, 60, 0] for a in range(30, 60)], settled=1)
    X = mated(swept(70), 30)
    assert np.median(total(X)) == pytest.approx(70, abs=10)
