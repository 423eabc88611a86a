"""The default method: surrogate-assisted NSGA-II, or enumeration where the space is small."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from pymoo.algorithms.moo.nsga2 import NSGA2

from evocf import checks
from evocf.models.calls import Task
from evocf.nsga2.algorithm import SurrogateNSGA2
from evocf.nsga2.termination import DEFAULT_EVALUATIONS, MAX_GENERATIONS
from evocf.problem.problem import CounterfactualProblem, variables_of
from evocf.search.confirming import ThresholdCheck
from evocf.search.method import History, Method, Step
from evocf.spec.target import Target

# Each generation takes a fixed time, but the search learns only between them. So a smaller budget
# cuts both their number and their size, the number by this power of it.
_FEWEST_GENERATIONS, _MOST_GENERATIONS, _GENERATIONS_POWER = 3, 12, 0.6
_ENUMERATED_AT_ONCE = 2500  # bounds the size of a frame


@dataclass(frozen=True, kw_only=True)
class Evolution(Method):
    """Search for the whole Pareto front (Dandl et al. 2020) with NSGA-II (Deb et al. 2002).

    A surrogate of the model proposes further offspring, and picks those that are predicted.
    A space with fewer rows than `max_evaluations` is enumerated, and its front is exact.

    Parameters
    ----------
    max_evaluations : int
        The most distinct rows predicted for one explanation, the row itself included.
    time_limit : float, optional
        Seconds after which nothing further is asked. Results then vary with the machine.
    generations : int, optional
        The number of batches that the evaluations are spread over. The default is 12, and fewer
        for a small budget: 4 for 1,000 rows. The search ends once the answer stops improving.
    penalty : float
        The first λ. With 0, rows are never penalised for missing the target.
    penalty_growth : float
        Multiplies λ after a generation in which under 70% of the population is valid. It does so
        twice while no valid row has been found.
    """

    max_evaluations: int = DEFAULT_EVALUATIONS
    generations: int | None = None
    penalty: float = 1.0
    penalty_growth: float = 4.0

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.whole("generations", self._generations, 1, MAX_GENERATIONS)
        checks.at_least("penalty", self.penalty, 0)
        checks.at_least("penalty_growth", self.penalty_growth, 1)

    def algorithm(self, problem: CounterfactualProblem) -> NSGA2:
        """The pymoo algorithm that `explain` runs on `problem`. It stops at its budget.

        Run it with `pymoo.optimize.minimize`, or override this method to give `explain` other
        operators.
        """
        checks.instance("problem", problem, CounterfactualProblem, "from Explainer.problem")
        return SurrogateNSGA2(
            problem.question.target,
            evaluations=min(self.max_evaluations - 1, problem.remaining),
            generations=self._generations,
            time_limit=self.time_limit,
            penalty=self.penalty,
            penalty_growth=self.penalty_growth,
        )

    @property
    def _generations(self) -> int:
        """The default stays out of the field, so that it follows a budget that is replaced."""
        if self.generations is not None:
            return self.generations
        share = min(1, self.max_evaluations / DEFAULT_EVALUATIONS) ** _GENERATIONS_POWER
        return max(_FEWEST_GENERATIONS, round(_MOST_GENERATIONS * share))

    def _parameters(self) -> dict[str, Any]:
        return super()._parameters() | {"generations": self._generations}

    def _check_target(self, target: Target) -> None:
        """It takes open targets too."""

    def _search(
        self, problem: CounterfactualProblem, history: History, rng: Generator
    ) -> Task[None]:
        if np.isfinite(problem.question.space.size(problem.remaining)):
            return _enumerate(problem, history)
        return self._evolve(problem, history, self.algorithm(problem).setup(problem, seed=rng))

    def _evolve(
        self, problem: CounterfactualProblem, history: History, algorithm: NSGA2
    ) -> Task[None]:
        """pymoo's own loop, but that the model is asked together with other searches."""
        evaluations, threshold = problem.evaluations, ThresholdCheck(problem)
        for generation in range(MAX_GENERATIONS):
            offspring = algorithm.ask()  # from the sampling at first, and then from the mating
            history.surrogate = getattr(algorithm.mating, "surrogate", None)
            if offspring is None or not len(offspring):
                history.stop_reason = "no_new_candidates"
                return
            yield from problem.submit(problem.within_limits(variables_of(offspring)))
            if not (yield from threshold.confirm()):  # then every gap was measured anew
                algorithm.evaluator.eval(problem, algorithm.pop, count_evals=False)
            algorithm.evaluator.eval(problem, offspring)  # it only looks up what was submitted
            algorithm.tell(offspring)  # survival and termination
            penalty = getattr(algorithm.survival, "penalty", 0.0)
            valid_share = float(np.mean([each.CV[0] <= 0 for each in algorithm.pop]))
            history.steps.append(
                Step(0, generation, len(evaluations), penalty, valid_share, problem.archive.front)
            )
            if not algorithm.has_next():
                history.stop_reason = getattr(algorithm.termination, "reason", "generations")
                return


def _enumerate(problem: CounterfactualProblem, history: History) -> Task[None]:
    # "Exact" and "impossible" must rest on `predict` itself.
    problem.question.judge.always_ask_labels()
    X, evaluations = problem.question.space.every_row(), problem.evaluations
    for generation, start in enumerate(range(0, len(X), _ENUMERATED_AT_ONCE)):
        yield from problem.submit(X[start : start + _ENUMERATED_AT_ONCE])
        share = float(evaluations.valid.sum() / max(1, len(evaluations) - 1))
        history.steps.append(
            Step(0, generation, len(evaluations), 0.0, share, problem.archive.front)
        )
    history.stop_reason = "enumerated"
