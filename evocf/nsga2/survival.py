"""The λ-penalised constraint handler, as NSGA-II's survival."""

from typing import Any

import moocore
import numpy as np
from pymoo.core.population import Population
from pymoo.core.survival import Survival
from pymoo.operators.survival.rank_and_crowding.metrics import calc_crowding_distance

from evocf import checks
from evocf.arrays import Floats
from evocf.models.calls import run
from evocf.problem.objectives import OBJECTIVES
from evocf.problem.problem import CounterfactualProblem

WANTED_VALID_SHARE = 0.7  # the rest is room for near misses
_MOST_PENALTY = 1e30  # so that penalised objectives stay finite


class PenalisedSurvival(Survival):  # type: ignore[misc]
    """Rank and crowding on the objectives, each raised by λ · max(0, gap − ε)².

    A low λ lets near misses live, so the boundary is approached from both sides. λ is multiplied
    by `growth` after each generation in which too few survivors are valid, and by its square
    while no row at all is. Survivors come best first, and keep their own `F`.
    """

    def __init__(self, penalty: float = 1, growth: float = 4) -> None:
        checks.at_least("penalty", penalty, 0)
        checks.at_least("growth", growth, 1)
        super().__init__(filter_infeasible=False)  # or every valid row would beat every near miss
        self.penalty, self.growth, self._due = penalty, growth, 1.0

    def penalised(self, problem: CounterfactualProblem, F: Floats) -> Floats:
        """On scales where the row's own gap is 1, and so is one ordinary change."""
        question, in_own_gaps = problem.question, problem.evaluations.in_own_gaps
        excess = in_own_gaps((F[:, 0] - question.target.tolerance).clip(min=0))
        spreads = problem.evaluations.F[:, len(OBJECTIVES) :].std(axis=0)
        units = [question.unit, 1, 1 / problem.n_var, *np.where(spreads > 0, spreads, 1)]
        scaled = np.column_stack([in_own_gaps(F[:, 0]), F[:, 1:] / units])
        penalised: Floats = scaled + self.penalty * excess[:, None] ** 2
        if problem.question.space.caps_changes and not problem.evaluations.valid.any():
            # A high λ would leave only rows that have used up their changes, all on the same
            # features. The best of each smaller size can still be extended in other ways.
            penalised[:, 2] = F[:, 2]
        return penalised

    def _do(
        self, problem: Any, pop: Population, *args: Any, n_survive: int, **kwargs: Any
    ) -> Population:
        checks.instance("problem", problem, CounterfactualProblem, "from Explainer.problem")
        run(problem.start())  # gaps are measured against the row's own
        self.penalty = min(self.penalty * self._due, _MOST_PENALTY)
        # pymoo would keep the whole first generation, which is far larger than the population.
        n_survive = min(n_survive, getattr(kwargs.get("algorithm"), "pop_size", n_survive))
        F, G = (np.array([getattr(each, key) for each in pop.tolist()]) for key in "FG")
        # A row that breaks a relation is penalised as if it missed by the explained row's own gap.
        is_impossible = G[:, 1] > problem.evaluations.tolerated
        F = self.penalised(problem, F) + self.penalty * is_impossible[:, None]
        rank, crowding = moocore.pareto_rank(F), np.zeros(len(F))
        for front in range(np.sort(rank)[n_survive - 1] + 1):
            crowding[rank == front] = calc_crowding_distance(F[rank == front])
        best = np.lexsort((-crowding, rank))[:n_survive]
        is_valid = (G[best, 0] <= 0) & ~is_impossible[best]
        # NSGA-II returns the rank 0, so that is kept for the best of the valid rows.
        is_answer = is_valid & (rank[best] == rank[best][is_valid].min(initial=len(F)))
        ranks = np.where(is_answer, 0, rank[best] + 1)
        survivors = pop[best].set("rank", ranks, "crowding", crowding[best])

        self._due = 1.0
        if is_valid.mean() < WANTED_VALID_SHARE:
            # Until some row is valid, there is no boundary to approach from both sides.
            self._due = self.growth ** (1 if problem.evaluations.valid.any() else 2)
        return survivors
