"""pymoo's NSGA-II, with the little that it must know of a counterfactual problem."""

from typing import Any

from pymoo.algorithms.moo.nsga2 import NSGA2

from evocf.question.judging.calls import run
from evocf.search.operators.individuals import ArrayEvaluator
from evocf.search.operators.termination import KNOWN_BEFORE, Budget
from evocf.search.problem import CounterfactualProblem


class CounterfactualNSGA2(NSGA2):  # type: ignore[misc]
    """Its operators keep no problem, since `minimize` copies them."""

    def __init__(self, *, budget: Budget, **operators: Any) -> None:
        super().__init__(
            n_offsprings=budget.offspring,
            eliminate_duplicates=False,  # the problem predicts no row twice
            evaluator=ArrayEvaluator(skip_already_evaluated=False),
            **operators,
        )
        self.termination = budget  # NSGA2 overwrites one that is passed in

    def _setup(self, problem: CounterfactualProblem, **kwargs: Any) -> None:
        run(problem.start())
        self.data[KNOWN_BEFORE] = len(problem.evaluations)
