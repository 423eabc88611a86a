"""One row's problem as users get it. The work of a method, or of any algorithm, makes a result."""

from copy import copy
from dataclasses import replace

import numpy as np

from evocf.answer.assembly import assemble
from evocf.answer.inquiry import Inquiry
from evocf.answer.result import Result
from evocf.arrays import Floats
from evocf.question.frames.tables import Row
from evocf.question.judging.calls import Task, run
from evocf.question.target import Target
from evocf.search.archive import Archive
from evocf.search.history import History
from evocf.search.problem import CounterfactualProblem
from evocf.search.solving import Outcome, conclude, solve

_FOR_CHECKS = 1200  # rows; the most that `Evolution()` keeps for them


class Problem(CounterfactualProblem):
    __doc__ = CounterfactualProblem.__doc__

    def __init__(self, inquiry: Inquiry, row: Row, target: Target) -> None:
        super().__init__(inquiry.question(row, target))
        self._inquiry = inquiry

    def result(self, X: Floats | None = None) -> Result:
        """A `Result` from the solutions `X`, or else from every row that was evaluated.

        Invalid and dominated rows are left out. The model is asked about up to 1,200 more rows,
        for the needed changes or the blockers; the problem does not remember those.
        """
        searched = np.arange(len(self.evaluations)) if X is None else np.unique(self.find(X)[1])
        searched = searched[searched > 0]
        if self.question.is_met(run(self.start())):
            return self._assemble(Outcome(self, History("already_met")))
        checked = copy(self)
        checked.evaluations = copy(self.evaluations)
        checked.budget = len(self.evaluations) + _FOR_CHECKS
        history = History("external", chosen=Archive(self.evaluations, searched).entries)
        outcome = run(conclude(checked, history, searched, np.random.default_rng(0)))
        return self._assemble(outcome)

    def _assemble(self, outcome: Outcome) -> Result:
        return replace(run(assemble(outcome, self._inquiry)), method={"name": "pymoo"})


def explain(inquiry: Inquiry, row: Row, target: Target) -> Task[Result]:
    """Solves the row's problem with the inquiry's method."""
    problem = Problem(inquiry, row, target)
    search = solve(problem, inquiry.method, inquiry.seed, seeks_blockers=inquiry.blockers_sought)
    outcome = yield from search
    return (yield from assemble(outcome, inquiry))
