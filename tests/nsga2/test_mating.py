import numpy as np
import pytest

from evocf.nsga2 import mating
from evocf.nsga2.repair import ConstraintRepair
from evocf.nsga2.sampling import sweep, sweep_values
from evocf.nsga2.sources import Breeding
from evocf.problem.problem import population_of, variables_of
from evocf.surrogate.forecast import Surrogate
from evocf.surrogate.local import LocalSurrogate
from evocf.surrogate.screening import Elites
from tests.problem.support import add, rng, summing, total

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


def screened(problem, X, size):
    """Those of the offspring `X` that are found worth predicting."""
    knots = sweep_values(problem, 1000)
    surrogate = Surrogate(problem, knots)
    surrogate.refit()
    breeding = Breeding(problem, surrogate, LocalSurrogate(problem, knots), rng())
    breeding.elites = Elites(problem) if len(problem.archive.front) else None
    return breeding.screened(breeding.offspring(np.array(X, float)), surrogate, size).X


def test_until_a_row_is_valid_the_forecast_leads_but_does_not_rule():
    totals = total(screened(swept(250), [[a, a, 0] for a in range(1, 101)], 10))
    assert totals.max() > 190
    assert totals.min() < 150


def test_once_a_row_is_valid_those_forecast_to_miss_are_passed_over():
    offered = [[a, 1, 0] for a in range(2, 100)]  # a ninth of them come near
    assert (total(screened(swept(100), offered, 10)) >= 90).mean() >= 0.5


def test_offspring_crowd_at_the_boundary():
    misses = np.concatenate([total(mated(swept(low), 200)) - low for low in (50, 70, 90, 110)])
    assert (abs(misses) <= 1).mean() > 0.065  # without being resized to it, 0.045 do
