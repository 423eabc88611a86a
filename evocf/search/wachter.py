"""The method of Wachter et al. (2017), minimised without gradients."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from evocf import checks
from evocf.arrays import Floats, Ints
from evocf.models.calls import Task
from evocf.nsga2 import variation
from evocf.nsga2.repair import ConstraintRepair, repaired
from evocf.nsga2.sampling import random_rows
from evocf.problem.archive import non_dominated
from evocf.problem.problem import CounterfactualProblem
from evocf.search.method import History, Method, Step

_PENALTY_GROWTH = 4.0  # quarters the miss at the minimum of a smooth loss
_ROUNDS_PER_PENALTY = 8
_RAISES_PLANNED = 6  # the budget is spread over as many, which most restarts need at most
_KEPT_FOR_CHECKS = 0.04  # of the budget; a few answers need few rows for their needed changes
_PARENTS = 4
# How far inside an interval y′ lies, as a share of the row's own gap.
_INSET = 0.02
_MOVES: dict[variation.Move, float] = {
    variation.cross: 1,
    variation.reset: 1.5,
    variation.rescale: 2,
    variation.rescale_all: 1,
    variation.trade: 3,
    variation.nudge: 2,
    variation.resample: 1,
}


@dataclass(frozen=True, kw_only=True)
class Wachter(Method):
    """One counterfactual per restart, by the method of Wachter et al. (2017).

    Each restart minimises λ·(f(x′) − y′)² + d(x, x′) from a random row, and raises λ fourfold
    until the minimum is valid. It returns its valid row of lowest loss. For an interval or a label,
    y′ lies slightly inside the target.

    Parameters
    ----------
    restarts : int
        The restarts advance together and share model calls.
    max_evaluations : int
        The most distinct rows predicted for one explanation, over all restarts.
    time_limit : float, optional
        Seconds after which nothing further is asked.
    penalty : float
        The first λ, with f measured in units of the row's own gap.
    max_raises : int
        How often λ may rise.
    """

    restarts: int = 5
    max_evaluations: int = 12_000
    penalty: float = 1.0
    max_raises: int = 15

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.whole("restarts", self.restarts, 1, 1000)
        checks.positive("penalty", self.penalty)
        checks.whole("max_raises", self.max_raises, 0, 100)

    def _search(
        self, problem: CounterfactualProblem, history: History, rng: Generator
    ) -> Task[None]:
        if not problem.question.space.max_changed:
            history.stop_reason = "enumerated"
            return
        # A restart ends at a valid row, so that must be certain.
        problem.question.judge.always_ask_labels()
        evaluations, descent = problem.evaluations, _Descent(problem, rng, self.restarts)
        active, penalties = list(range(self.restarts)), np.zeros(self.restarts)
        for raises in range(self.max_raises + 1):
            penalties[active] = self.penalty * _PENALTY_GROWTH**raises
            stages_left = min(self.max_raises + 1 - raises, max(3, _RAISES_PLANNED - raises))
            try:
                yield from descent.minimise(active, penalties[active[0]], stages_left)
            finally:  # also when the time runs out
                ranked = list(map(descent.ranked, range(self.restarts), penalties))
                best = [entries[evaluations.valid[entries]][:1] for entries in ranked]
                history.chosen = np.unique(np.concatenate(best))
            front = non_dominated(evaluations, history.chosen)
            reached = {restart: evaluations.valid[ranked[restart][0]] for restart in active}
            history.steps += [
                Step(restart, raises, len(evaluations), penalties[restart], float(valid), front)
                for restart, valid in reached.items()
            ]
            active = [restart for restart in active if not reached[restart]]
            if not active or descent.spare <= 0:
                history.stop_reason = "max_evaluations" if active else "converged"
                return
        history.stop_reason = "max_raises"


class _Descent:
    """An evolution strategy per restart. Each sees the starting rows, and those it proposed."""

    def __init__(self, problem: CounterfactualProblem, rng: Generator, restarts: int) -> None:
        self._problem, self._rng, self._repair = problem, rng, ConstraintRepair(for_relations=False)
        self._seen = [np.arange(1, len(problem.evaluations))] * restarts

    @property
    def spare(self) -> int:
        return self._problem.remaining - int(_KEPT_FOR_CHECKS * self._problem.budget)

    def loss(self, entries: Ints, penalty: float) -> Floats:
        evaluations, question = self._problem.evaluations, self._problem.question
        gap, signal = evaluations.gap[entries], evaluations.signal[entries]
        inset = min(_INSET, float(evaluations.in_own_gaps(np.array(question.judge.room))) / 2)
        depth = np.fmax(question.judge.depth(signal), 0)
        # Past y′ the miss is 0: a tree's output jumps, and may never come near y′ itself.
        inside = (inset - evaluations.in_own_gaps(depth)).clip(min=0)
        off_target = np.where(gap > 0, evaluations.in_own_gaps(gap) + inset, inside)
        return np.asarray(penalty * off_target**2 + evaluations.distance[entries] / question.unit)

    def ranked(self, restart: int, penalty: float) -> Ints:
        """The restart's rows by rising loss."""
        seen = self._seen[restart] if len(self._seen[restart]) else np.zeros(1, np.intp)
        return seen[np.argsort(self.loss(seen, penalty), kind="stable")]

    def minimise(self, restarts: list[int], penalty: float, stages_left: int) -> Task[None]:
        problem = self._problem
        size = max(2, self.spare // (stages_left * _ROUNDS_PER_PENALTY * len(restarts)))
        for _ in range(_ROUNDS_PER_PENALTY):
            X = np.vstack([self._offspring(restart, penalty, size) for restart in restarts])
            X = repaired(self._repair, problem, X, self._rng)
            try:
                yield from problem.submit(X)
            finally:
                found = problem.evaluations.find(X).reshape(-1, size)
                for restart, entries in zip(restarts, found, strict=True):
                    self._seen[restart] = np.union1d(self._seen[restart], entries[entries > 0])
            if self.spare <= 0:
                return

    def _offspring(self, restart: int, penalty: float, size: int) -> Floats:
        evaluations, rng, question = self._problem.evaluations, self._rng, self._problem.question
        if not len(self._seen[restart]):
            return random_rows(question.space, rng, size)
        ranked = self.ranked(restart, penalty)
        # The best valid row stays a parent: on a plateau, the minimum alone leads back to the row.
        best_valid = ranked[evaluations.valid[ranked]][:1]
        parents, mates = rng.choice(
            np.r_[ranked[:_PARENTS], ranked[:1], best_valid.repeat(3)], (2, size)
        )
        shrinks = evaluations.valid[parents] ^ (rng.random(size) < 0.25)
        X, others = evaluations.X[parents], evaluations.X[mates]
        X = variation.vary(variation.Parents(X, others, others, shrinks), _MOVES, question, rng)
        if not len(best_valid):
            X[: size // 4] = random_rows(question.space, rng, size // 4)
        return X
