"""The λ-penalised constraint handler, as NSGA-II's survival."""

from typing import Any

import moocore
import numpy as np
from pymoo.core.population import Population
from pymoo.operators.survival.rank_and_crowding import RankAndCrowding

from evocf.arrays import Floats, Ints
from evocf.search.ledger import Ledger

WANTED_VALID_SHARE = 0.7
_MOST_PENALTY = 1e30


class PenalisedSurvival(RankAndCrowding):  # type: ignore[misc]
    """Ranks by the four objectives, each raised by λ · max(0, gap − ε)².

    A low λ lets near misses live, so the boundary is approached from both sides. λ is multiplied
    by `growth` after each generation in which too few survivors are valid, and by its square
    while no row at all is.
    """

    def __init__(self, ledger: Ledger, penalty: float, growth: float) -> None:
        super().__init__()
        self.filter_infeasible = False  # pymoo would rank every valid row above every near miss
        self.ledger, self.penalty, self.growth = ledger, penalty, growth

    def penalised(self, entries: Ints) -> Floats:
        ledger = self.ledger
        F = ledger.objectives(entries)
        excess = ledger.in_own_gaps((F[:, 0] - ledger.question.target.tolerance).clip(min=0))
        F[:, 0] = ledger.in_own_gaps(F[:, 0])
        F[:, 1] /= ledger.question.unit
        F[:, 3] *= ledger.X.shape[1]
        return F + self.penalty * excess[:, None] ** 2

    def contenders(self, entries: Ints, size: int) -> Population:
        """The best `size` newcomers. Only these become pymoo individuals, which are slow."""
        if len(entries) > size:
            F = self.penalised(entries)
            entries = entries[np.lexsort((F[:, 1], moocore.pareto_rank(F)))[:size]]
        feasible = np.zeros((len(entries), 1))
        return Population.new(X=self.ledger.X[entries], CV=feasible, entry=entries)

    def adapt(self, valid_share: float) -> None:
        if valid_share < WANTED_VALID_SHARE:
            # Until some row is valid, there is no boundary to approach from both sides.
            growth = self.growth if self.ledger.valid.any() else self.growth * self.growth
            self.penalty = min(self.penalty * growth, _MOST_PENALTY)

    def _do(self, problem: Any, pop: Population, *args: Any, **kwargs: Any) -> Population:
        # Penalised afresh from the ledger, so that a survivor's penalty never compounds.
        pop.set("F", self.penalised(pop.get("entry")))
        return super()._do(problem, pop, *args, **kwargs)
