import numpy as np
import pytest
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.core.problem import Problem
from pymoo.optimize import minimize
from pymoo.util.ref_dirs import get_reference_directions

import evocf
from tests.behaviour.support import Spy, table
from tests.search.support import at_least, objectives_of

DATA = table(a=(0, 50), b=(0.0, 9.0), c=(0, 9), kind=["x", "y", "z"])
ROW = DATA.query("a < 10 and kind == 'z'").iloc[[0]]


def score(rows):
    return rows["a"] + rows["b"] + 10 * (rows["kind"] == "x")


def problem_of(model=score, **limits):
    explainer = evocf.Explainer(model, DATA)
    return explainer.problem(ROW, at_least(35), constraints=evocf.Constraints(**limits))


def test_another_pymoo_algorithm_solves_it_and_its_rows_decode():
    problem = problem_of(immutable=["c"], max_changed=2)
    assert isinstance(problem, Problem)
    algorithm = NSGA3(get_reference_directions("das-dennis", 4, n_partitions=4))
    solved = minimize(problem, algorithm, ("n_gen", 10), seed=0)
    rows = problem.decode(solved.X)
    assert rows.dtypes.equals(DATA.dtypes)
    assert (score(rows) >= 35).all()
    assert set(rows["c"]) == set(ROW["c"])
    assert not solved.F[:, 0].any()
    assert solved.F[:, 1:] == pytest.approx(objectives_of(rows, ROW, DATA))
    assert solved.F[:, 2].max() <= 2


def test_the_lower_bounds_stand_for_the_row_itself():
    problem = problem_of()
    assert problem.decode(problem.xl).equals(ROW.reset_index(drop=True))
    F, G = problem.evaluate(problem.xl)
    assert F.tolist() == [35 - score(ROW).iloc[0], 0, 0, 0]
    assert G.tolist() == [F[0], 0]


def test_a_row_that_breaks_a_rule_is_infeasible_and_not_predicted():
    model = Spy(score)
    problem = problem_of(model, rules=[lambda rows, row: rows["a"] < 40])
    _, G = problem.evaluate(np.array([[39, 1, 1, 0], [45, 1, 1, 0]], float))
    assert G[:, 1].tolist() == [0, 1]
    assert model.seen["a"].tolist() == [39]


@pytest.mark.parametrize(("X", "message"), [(None, "no feasible"), (np.ones((2, 3)), "4 columns")])
def test_what_is_no_solution_is_refused(X, message):
    with pytest.raises(ValueError, match=message):
        problem_of().decode(X)
