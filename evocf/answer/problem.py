"""The problem as users get it: any pymoo algorithm's work on it becomes a result."""

from copy import copy
from typing import Any

import numpy as np

from evocf.answer.assembly import assemble
from evocf.answer.result import Result
from evocf.arrays import Floats
from evocf.question.judging.calls import run
from evocf.question.question import Question
from evocf.search.archive import Archive
from evocf.search.history import History
from evocf.search.problem import CounterfactualProblem
from evocf.search.solving import Outcome, conclude

_FOR_CHECKS = 1200  # rows; the most that `Evolution()` keeps for them


class Problem(CounterfactualProblem):
    __doc__ = CounterfactualProblem.__doc__

    def __init__(self, question: Question, known: dict[str, Any]) -> None:
        super().__init__(question)
        self._known = known

    def result(self, X: Floats | None = None) -> Result:
        """A `Result` from the solutions `X`, or else from every row that was evaluated.

        Invalid and dominated rows are left out. The model is asked about up to 1,200 more rows,
        for the needed changes or the blockers; the problem does not remember those.
        """
        searched = np.arange(len(self.evaluations)) if X is None else np.unique(self.find(X)[1])
        searched = searched[searched > 0]
        if self.question.is_met(run(self.start())):
            return assemble(Outcome(self, History("already_met")), self._known)
        checked = copy(self)
        checked.evaluations = copy(self.evaluations)
        checked.budget = len(self.evaluations) + _FOR_CHECKS
        history = History("external", chosen=Archive(self.evaluations, searched).entries)
        outcome = run(conclude(checked, history, searched, np.random.default_rng(0)))
        return assemble(outcome, self._known)
