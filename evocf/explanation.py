"""One explanation from start to end: the question, its pymoo problem, the search and the result.

Whatever needs the model is a `Task`: a generator that yields its calls. `run` makes them.
"""

from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np

from evocf.arrays import Floats
from evocf.data.tables import Row
from evocf.models.calls import Task, run
from evocf.problem.archive import Archive
from evocf.problem.problem import CounterfactualProblem
from evocf.result.build import build_result
from evocf.result.result import Result
from evocf.search.method import History
from evocf.search.settings import Settings
from evocf.search.solve import Outcome, conclude, solve
from evocf.spec.target import Target

_FOR_CHECKS = 1200  # rows; the most that `Evolution()` keeps for them


def explain(settings: Settings, row: Row, target: Target) -> Task[Result]:
    problem = problem_of(settings, row, target)
    outcome = yield from solve(
        problem, settings.method, settings.seed, seeks_blockers=settings.blockers_sought
    )
    return (yield from build_result(outcome, settings))


def problem_of(settings: Settings, row: Row, target: Target) -> CounterfactualProblem:
    question = settings.question(row, target)
    return CounterfactualProblem(question, to_result=partial(_result_of_own_run, settings))


def _result_of_own_run(
    settings: Settings, problem: CounterfactualProblem, X: Floats | None
) -> Result:
    """As the end of `explain`, after the user has run an algorithm on the problem."""
    searched = np.arange(len(problem.evaluations)) if X is None else np.unique(problem.find(X)[1])
    searched = searched[searched > 0]
    if problem.question.is_met(run(problem.start())):
        outcome = Outcome(problem, History("already_met"))
    else:
        checked = copy(problem)  # so that the user's problem does not remember the checks
        checked.evaluations = copy(problem.evaluations)
        checked.budget = len(problem.evaluations) + _FOR_CHECKS
        checked.settle_for_fewest_broken()
        history = History("external", chosen=Archive(checked.evaluations, searched).entries)
        outcome = run(conclude(checked, history, searched, np.random.default_rng(0)))
    return replace(run(build_result(outcome, settings)), method={"name": "pymoo"})
