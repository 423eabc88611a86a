"""Minimises an integer program with CP-SAT, and stops it on time.

The solver can overrun its own limit, so a large program is solved in a child process that is
killed at the deadline. The child runs this file, which therefore imports nothing of evocf.
"""

import json
import math
import os
import pickle
import re
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from importlib.util import find_spec
from typing import Any, NamedTuple

LinearSum = list[tuple[int, int]]  # each a variable and its coefficient
_SMALL = 10_000  # terms; in such a program, no step of the solver takes long
_MARK = "evocf-report:"  # the libraries in the child process may print lines of their own
_SETTINGS = {
    "num_workers": 1,
    "catch_sigint_signal": False,
    "relative_gap_limit": 1e-5,
    "linearization_level": 2,  # without the whole linear relaxation, bounds stay near zero
    # The program is tight as it stands, so these cost several times what they save.
    "cut_level": 0,
    "cp_model_probing_level": 0,
    "symmetry_level": 0,
    "use_sat_inprocessing": False,
    "max_presolve_iterations": 1,
    "find_big_linear_overlap": False,
    "presolve_inclusion_work_limit": 0,
    "merge_at_most_one_work_limit": 0,
}
# Entered while the solver runs. That needs no model, so the app lends it to other requests.
while_solving = ContextVar[Callable[[], AbstractContextManager[None]]](
    "while_solving", default=nullcontext
)


class Program(NamedTuple):
    """Whole numbers from 0 to `upper_bounds`. Each constraint is a sum, and its least value.

    With `first`, any solution will do, and `costs` only guide the search.
    """

    upper_bounds: list[int]
    constraints: list[tuple[LinearSum, int]]
    costs: LinearSum
    first: bool = False


class Minimum(NamedTuple):
    """The solutions found, best last, and a lower bound that is infinite if there is none."""

    solutions: list[list[int]]
    bound: float


def require_solver() -> None:
    if find_spec("ortools") is None:
        raise ImportError("Exact needs the solver of OR-Tools: pip install 'evocf[exact]'")


def minimise(program: Program, deadline: float) -> Minimum:
    """What is known by `deadline`, on the clock of `time.monotonic`."""
    reports: list[Any] = []
    with while_solving.get()():
        if sum(len(terms) for terms, _ in program.constraints) <= _SMALL:
            _run(program, deadline, reports.append)
        else:
            reports = _run_apart(program, deadline)
    bounds = [report for report in reports if not isinstance(report, list)]
    solutions = [report for report in reports if isinstance(report, list)]
    return Minimum(solutions, max(bounds, default=-math.inf))


def _run_apart(program: Program, deadline: float) -> list[Any]:
    seconds = deadline - time.monotonic()
    try:
        output = subprocess.run(
            [sys.executable, "-P", __file__],
            input=pickle.dumps((tuple(program), seconds)),
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            capture_output=True,
            timeout=seconds if seconds < math.inf else None,
            check=True,
        ).stdout
    except subprocess.TimeoutExpired as late:
        output = late.stdout or b""
    except subprocess.CalledProcessError as error:
        said = error.stderr.decode(errors="replace").strip()
        raise RuntimeError(f"The solver ended with the code {error.returncode}. {said}") from error
    lines = re.findall(f"{_MARK}(.*)\n".encode(), output)  # a line without its end was cut short
    return [json.loads(line) for line in lines]


def _print_report(report: Any) -> None:
    print(_MARK, json.dumps(report), flush=True)


def _run(program: Program, deadline: float, report: Callable[[Any], None]) -> None:
    """Reports each better solution, as a list, and each better bound."""
    from ortools.sat.python import cp_model

    model = cp_model.CpModel()
    variables = [model.new_int_var(0, most, "") for most in program.upper_bounds]

    def total(terms: LinearSum) -> Any:
        return cp_model.LinearExpr.weighted_sum(
            [variables[at] for at, _ in terms], [coefficient for _, coefficient in terms]
        )

    class Listener(cp_model.CpSolverSolutionCallback):
        def on_solution_callback(self) -> None:
            report([*self.response_proto.solution])

    for terms, least in program.constraints:
        model.add(total(terms) >= least)
    model.minimize(total(program.costs))
    solver = cp_model.CpSolver()
    solver.best_bound_callback = report
    seconds = max(0, deadline - time.monotonic())
    settings = {"max_time_in_seconds": seconds, "stop_after_first_solution": program.first}
    for name, value in (_SETTINGS | settings).items():
        setattr(solver.parameters, name, value)
    solver.parameters.search_branching = cp_model.LP_SEARCH
    status = solver.solve(model, Listener())
    if status == cp_model.MODEL_INVALID:
        raise RuntimeError(f"The solver refused its program: {model.validate()}")
    if status != cp_model.UNKNOWN:
        report(math.inf if status == cp_model.INFEASIBLE else solver.best_objective_bound)


if __name__ == "__main__":
    fields, limit = pickle.load(sys.stdin.buffer)
    _run(Program(*fields), time.monotonic() + limit, _print_report)
