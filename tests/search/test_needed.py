import numpy as np

from evocf.models.calls import run
from evocf.search.method import History
from evocf.search.needed import find_needed
from tests.behaviour.support import Spy
from tests.problem.support import summing


def needed_of_a_dense_row(budget):
    """The row changes six features, and needs the last two."""
    model = Spy(lambda rows: rows[["e", "f"]].min(axis=1))
    problem = summing([[10] * 6], names="abcdef", model=model)
    problem.budget, before = budget, len(model.frames)
    entries, _ = run(find_needed(problem, History(), np.array([1])))
    assert len(problem.evaluations) <= budget
    return problem.evaluations.X[entries].tolist(), len(model.frames) - before


def test_spare_rows_save_calls_and_a_tight_budget_still_finds_the_needed_part():
    (rows, calls), (tight_rows, tight_calls) = map(needed_of_a_dense_row, (6000, 40))
    assert rows == tight_rows == [[0, 0, 0, 0, 10, 10]]
    assert calls < tight_calls
