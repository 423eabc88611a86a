import copy
import pickle

import numpy as np
import pytest
from pymoo.algorithms.moo.nsga2 import NSGA2, binary_tournament
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.core.mating import Mating
from pymoo.core.problem import Problem
from pymoo.operators.crossover.sbx import SBX
from pymoo.operators.mutation.pm import PM
from pymoo.operators.sampling.rnd import FloatRandomSampling
from pymoo.operators.selection.tournament import TournamentSelection
from pymoo.operators.survival.rank_and_crowding import RankAndCrowding
from pymoo.optimize import minimize
from pymoo.util.ref_dirs import get_reference_directions

import evocf
from evocf.models.calls import run
from evocf.search.solve import solve
from tests.behaviour.support import QUICK, TRUE, Spy, found, table
from tests.problem.support import as_set, at_least, objectives_of

DATA = table(a=(0, 50), b=(0.0, 9.0), c=(0, 9), kind=["x", "y", "z"])
ROW = DATA.query("a < 10 and kind == 'z'").iloc[[0]]


def score(rows):
    return rows["a"] + rows["b"] + 10 * (rows["kind"] == "x")


def problem_of(model=score, **limits):
    explainer = evocf.Explainer(model, DATA)
    constraints = evocf.Constraints(exclude_records=False, **limits)  # so that F has no floor
    return explainer.problem(ROW, at_least(35), constraints=constraints)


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
    assert list(F) == pytest.approx([35 - score(ROW).iloc[0], *objectives_of(ROW, ROW, DATA)[0]])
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


def test_explain_takes_every_objective_from_the_problem(monkeypatch):
    kind, evaluated = type(problem_of()), set()
    evaluate = kind._evaluate

    def spy(problem, X, out, *args, **kwargs):
        evaluated.update(as_set(problem.decode(X)))
        return evaluate(problem, X, out, *args, **kwargs)

    monkeypatch.setattr(kind, "_evaluate", spy)
    result = evocf.Explainer(score, DATA).explain(ROW, at_least(35), method=QUICK)
    assert len(evaluated) >= result.history["evaluations"].iloc[-1] - 1 > 200


def test_the_default_algorithm_runs_under_minimize_and_stops_at_its_budget():
    model = Spy(score)
    problem, method = problem_of(model), evocf.Evolution(max_evaluations=900, generations=3)
    algorithm = method.algorithm(problem)
    solved = minimize(problem, algorithm, seed=0)
    assert isinstance(algorithm, NSGA2)
    assert 700 < len(model.seen) <= 900
    assert model.seen.duplicated().sum() <= 3  # to notice a random model
    assert solved.pop.get("X").shape == (100, 4)
    assert (score(problem.decode(solved.X)) >= 35).all()
    assert solved.F[:, 1:] == pytest.approx(objectives_of(problem.decode(solved.X), ROW, DATA))

    explained = evocf.Explainer(score, DATA).explain(ROW, at_least(35), method=method)
    nearest = [result.objectives["distance"].min() for result in (problem.result(), explained)]
    assert nearest[0] == pytest.approx(nearest[1], rel=0.01)
    assert len(minimize(problem, algorithm, seed=1).algorithm.off) > 200  # it can run again


def test_the_penalty_and_the_budget_run_in_stock_nsga2():
    model = Spy(score)
    problem = problem_of(model)
    budget = evocf.Evolution(max_evaluations=600, generations=5).algorithm(problem).termination
    solved = minimize(problem, NSGA2(40, survival=evocf.PenalisedSurvival()), budget, seed=0)
    assert 400 < len(problem.evaluations) <= 600
    assert (score(problem.decode(solved.X)) >= 35).all()
    assert (score(problem.decode(solved.pop.get("X"))) < 35).any()


def test_our_selection_crossover_and_mutation_run_in_stock_nsga2():
    problem = problem_of()
    ours = evocf.Evolution().algorithm(problem).mating
    algorithm = NSGA2(
        30, selection=ours.selection, crossover=ours.crossover, mutation=ours.mutation
    )
    solved = minimize(problem, algorithm, ("n_gen", 15), seed=0)
    assert solved.F[:, 2].min() == 1


def stock_mating(algorithm):
    selection = TournamentSelection(func_comp=binary_tournament)
    algorithm.mating = Mating(selection, SBX(), PM(), repair=algorithm.repair)


def stock_survival(algorithm):
    algorithm.survival = RankAndCrowding()


def stock_sampling(algorithm):
    algorithm.initialization.sampling = FloatRandomSampling()


@pytest.mark.parametrize("swap", [stock_mating, stock_survival, stock_sampling])
def test_explain_runs_an_algorithm_with_one_of_pymoos_own_operators(swap):
    class Swapped(evocf.Evolution):
        def algorithm(self, problem):
            swap(algorithm := super().algorithm(problem))
            return algorithm

    asked = (lambda rows: score(rows.fillna({"b": 0})), DATA, ROW.assign(b=np.nan), at_least(35))
    swapped = found(*asked, method=Swapped(max_evaluations=400, generations=3))
    assert not swapped.history.equals(found(*asked).history)


def test_a_result_holds_the_valid_undominated_ones_of_the_given_solutions(tmp_path):
    problem, (_, b, c, kind) = problem_of(), problem_of().xl
    X = np.array([[40, b, c, kind], [45, b, c, kind], [12, b, c, kind], [40, b, 9, kind]])
    problem.evaluate(np.array([36, b, c, kind]))
    result = problem.result(X)
    assert set(result.counterfactuals["a"]) <= {40, 45}
    assert result.best(1).changes[["feature", "new", "needed"]].to_numpy().tolist() == [
        ["a", 40, True]
    ]
    assert result.near_misses["a"].tolist() == [12]
    assert problem.result().counterfactuals["a"].iloc[0] == 36
    result.save(tmp_path / "why.json")
    assert evocf.load(tmp_path / "why.json").method == {"name": "pymoo"}


@pytest.mark.parametrize("protocol", [None, 4, 5])
def test_a_copied_or_pickled_problem_goes_on_by_itself(protocol):
    problem = problem_of()
    X = np.random.default_rng(0).uniform(problem.xl, problem.xu, (12, 4))
    problem.evaluate(X[:10])
    other = pickle.loads(pickle.dumps(problem, protocol)) if protocol else copy.deepcopy(problem)
    F, _ = other.evaluate(X)
    assert len(other.evaluations) == len(problem.evaluations) + 2
    assert F.tolist() == problem.evaluate(X)[0].tolist()


@pytest.mark.parametrize(("immutable", "blockers"), [("c", ()), ("a", ("a cannot change",))])
def test_a_constraint_is_not_blamed_for_what_the_search_missed(immutable, blockers):
    result = problem_of(immutable=[immutable]).result()
    assert (result.status, result.blockers) == ("not_found", blockers)


def test_an_objective_needs_no_number_where_a_rule_is_broken():
    result = evocf.Explainer(score, DATA).explain(
        ROW,
        at_least(35),
        constraints=evocf.Constraints(rules=[lambda rows, row: rows["a"] < 45]),
        objectives={"strain": lambda rows, row: 1 / (45 - rows["a"]).where(rows["a"] < 45)},
        method=QUICK,
    )
    assert result.objectives["strain"].min() == pytest.approx(1 / (45 - 16), rel=0.1)


def test_asking_for_a_result_leaves_the_problem_as_it_was():
    problem = problem_of()
    problem.evaluate(problem.xu)
    assert problem.result().needed == {0: ("a",)}
    assert len(problem.evaluations) == 2


@pytest.mark.parametrize("method", [QUICK, evocf.Wachter(restarts=1, max_evaluations=200)])
def test_a_method_improves_on_the_rows_that_it_starts_from(method):
    def needle(rows):
        return (rows["a"] == 41) & (rows["c"] == 7) & rows["b"].between(3.05, 3.35)

    explainer = evocf.Explainer(needle, DATA)
    assert explainer.explain(ROW, TRUE, method=method).status == "not_found"
    problem = explainer.problem(ROW, TRUE)
    outcome = run(solve(problem, method, 0, starts=np.array([[41, 3.2, 7, 0]])))
    assert problem.evaluations.distance[outcome.entries[0]] < problem.evaluations.distance[1]
