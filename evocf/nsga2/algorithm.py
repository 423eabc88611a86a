"""pymoo's NSGA-II, put together from the operators of this folder."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.evaluator import Evaluator
from pymoo.core.population import Population

from evocf.arrays import Floats, Ints
from evocf.models.calls import run
from evocf.nsga2.joint_target import JointTargetMating
from evocf.nsga2.mating import ScreenedMating
from evocf.nsga2.open_target import OpenTargetBudget, OpenTargetMating, outcome_hypervolumes
from evocf.nsga2.repair import ConstraintRepair
from evocf.nsga2.sampling import SweepSampling
from evocf.nsga2.survival import PenalisedSurvival
from evocf.nsga2.termination import KNOWN_BEFORE, Budget
from evocf.problem.archive import hypervolumes
from evocf.problem.evaluations import Evaluations
from evocf.problem.problem import CounterfactualProblem, variables_of
from evocf.spec.target import Target, is_open

POPULATION = 100  # pymoo's default


class Scheme(NamedTuple):
    """All in which the search for an open target differs from that for a boundary."""

    budget: type[Budget]
    mating: type[ScreenedMating]
    progress: Callable[[Evaluations, Sequence[Ints]], Floats]  # of each generation's front
    seeks_needed: bool = True
    may_pass_every_record: bool = False  # in its output


def scheme_for(target: Target) -> Scheme:
    if is_open(target):  # any one change that helps reaches it, so none is told apart as needed
        parts = OpenTargetBudget, OpenTargetMating, outcome_hypervolumes
        return Scheme(*parts, seeks_needed=False, may_pass_every_record=True)
    mating = JointTargetMating if len(target.parts) > 1 else ScreenedMating
    return Scheme(Budget, mating, hypervolumes)


class SurrogateNSGA2(NSGA2):  # type: ignore[misc]
    """Only its mating uses the surrogate. No operator keeps a problem: `minimize` copies them."""

    def __init__(
        self,
        target: Target,
        *,
        evaluations: int,
        generations: int,
        time_limit: float | None,
        penalty: float,
        penalty_growth: float,
    ) -> None:
        scheme, repair = scheme_for(target), ConstraintRepair()
        budget = scheme.budget(evaluations, generations, time_limit)
        super().__init__(
            pop_size=POPULATION,
            n_offsprings=budget.offspring,
            sampling=SweepSampling(evaluations, budget.offspring),
            mating=scheme.mating(evaluations, repair),
            repair=repair,
            survival=PenalisedSurvival(penalty, penalty_growth),
            eliminate_duplicates=False,  # the problem predicts no row twice
            evaluator=ArrayEvaluator(skip_already_evaluated=False),
        )
        self.termination = budget  # NSGA2 overwrites one that is passed in

    def _setup(self, problem: CounterfactualProblem, **kwargs: Any) -> None:
        run(problem.start())
        self.data[KNOWN_BEFORE] = len(problem.evaluations)


class ArrayEvaluator(Evaluator):  # type: ignore[misc]
    """As pymoo's, which takes longer to hand out the values than many models take to predict."""

    def _eval(self, problem: Any, pop: Population, wanted: Any, **kwargs: Any) -> None:
        F, G = problem.evaluate(variables_of(pop))
        violations = G.clip(min=0).sum(axis=1, keepdims=True)
        for individual, f, g, cv in zip(pop.tolist(), F, G, violations, strict=True):
            individual.F, individual.G, individual.CV = f, g, cv
            individual.evaluated.update(wanted)
