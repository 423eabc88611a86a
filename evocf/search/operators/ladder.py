"""For an open target: the best outcome at each cost, and the problem of reaching one of them."""

from collections.abc import Sequence
from copy import copy

import moocore
import numpy as np

from evocf.arrays import Floats, Ints
from evocf.question.judging.improvement import ImprovementJudge
from evocf.search.archive import Archive
from evocf.search.evaluations import Evaluations
from evocf.search.objectives import OBJECTIVES
from evocf.search.operators.plateaus import is_flat
from evocf.search.operators.termination import DEFAULT_EVALUATIONS, Budget
from evocf.search.problem import CounterfactualProblem

DISTANCE, N_CHANGED = OBJECTIVES.index("distance"), OBJECTIVES.index("n_changed")
_SLIGHT = 0.3  # of one ordinary change; smaller distances count about alike
# An outcome that no row reaches is taken to cost this much more, on a ladder's scale.
BEYOND_THE_BEST = 1
_PATIENCE = 1 / 6  # of the generations, and two at least: each has a boundary at one step only
_LEAST_SAVING = 0.004  # of the distance, on average over the outcomes


class Ladder:
    """The valid rows that no other beats in both the outcome and the objective `column`.

    Attributes
    ----------
    steps
        Their entries, from the cheapest to the best.
    costs
        Of each step, on the scale of `scaled`.
    places
        How far along each step lies, up to 1. The outcome and the cost count half each, so that
        neither a steep stretch nor a level one is passed over.
    """

    def __init__(self, problem: CounterfactualProblem, column: int = DISTANCE) -> None:
        evaluations, self.column, self._unit = problem.evaluations, column, problem.question.unit
        entries = np.flatnonzero(evaluations.valid)
        gaps, costs = evaluations.gap[entries], evaluations.F[entries, column]
        order = np.lexsort((evaluations.distance[entries], gaps, costs))
        best_so_far = np.minimum.accumulate(gaps[order])
        self.steps: Ints = entries[order][np.diff(best_so_far, prepend=np.inf) < 0]
        self._spread = float(costs.std()) or 1.0
        self.costs = self.scaled(evaluations.F[self.steps, column])
        gains = evaluations.gap[self.steps] / gaps.min()
        dearness = (self.costs - self.costs[0]) / (np.ptp(self.costs) or 1.0)
        self.places: Floats = (gains + dearness) / (gains + dearness)[-1]

    def scaled(self, costs: Floats) -> Floats:
        """A distance or a count matters by its ratios. An own objective may be negative."""
        if self.column == DISTANCE:
            return np.log1p(costs / (_SLIGHT * self._unit))
        return np.log1p(costs) if self.column == N_CHANGED else costs / self._spread

    def at(self, places: Floats) -> Ints:
        """The entry of the first step from each place on."""
        return self.steps[np.searchsorted(self.places[:-1], places)]


class StepProblem(CounterfactualProblem):
    """A view of an open problem that has a boundary, as the operators need. It predicts nothing."""

    def __init__(self, whole: CounterfactualProblem) -> None:
        self.__dict__.update(vars(whole))
        self._whole, self.question = whole, copy(whole.question)
        self.question.judge = copy(whole.question.judge)
        self.evaluations = Evaluations(self.question)

    def aim_at(self, entry: int, *, beyond: bool = False) -> None:
        """Catch up, with those rows valid that do as well as `entry` or, with `beyond`, better."""
        whole, own, judge = self._whole.evaluations, self.evaluations, self.question.judge
        assert isinstance(judge, ImprovementJudge)
        vars(own).update(vars(whole))
        level = min(float(whole.gap[entry]), 0)
        level = np.nextafter(level, -np.inf) if beyond and entry else level
        own.F = np.column_stack([(whole.gap - level).clip(min=0), whole.F[:, 1:]])
        own.valid = whole.valid & (own.gap == 0)
        judge.aim_at(float(whole.signal[entry]), beyond=beyond)
        self._archive, self._archived = Archive(own), len(own)


class LadderBudget(Budget):
    """Ends the search once the ladder has all but stopped moving."""

    def _has_converged(self, problem: CounterfactualProblem) -> bool:
        patience = max(2, round(_PATIENCE * self._generations))
        evaluations, earlier = problem.evaluations, self._archives[:-patience]
        if not earlier or not len(earlier[-1].front):
            return False
        if is_flat(evaluations) or problem.question.objectives:
            return False  # a plateau gives no sign of what is left, and an own cost has no scale
        ladder, front = Ladder(problem), earlier[-1].front
        gaps = evaluations.gap[ladder.steps]
        costs = ladder.scaled(evaluations.distance[front])
        reaching = evaluations.gap[front] <= gaps[:, None]
        before = np.where(reaching, costs, ladder.costs[-1] + BEYOND_THE_BEST).min(axis=1)
        saving = (before - ladder.costs) @ (np.diff(gaps, prepend=0) / gaps[-1])
        return bool(saving < _LEAST_SAVING * min(1, DEFAULT_EVALUATIONS / self.evaluations))

    def _kept(self, problem: CounterfactualProblem) -> float:
        """Only asking why not takes rows after the search."""
        return 0.0 if len(problem.archive.front) else super()._kept(problem)


def areas(evaluations: Evaluations, fronts: Sequence[Ints]) -> Floats:
    """The hypervolume of each front in outcome and distance, over the largest one's."""
    points = [evaluations.F[front][:, [0, DISTANCE]] for front in fronts]
    if not any(map(len, points)):
        return np.zeros(len(fronts))
    corner = [0, 1.1 * np.vstack(points)[:, 1].max() or 1]
    volumes = np.array([moocore.hypervolume(F, ref=corner) if len(F) else 0 for F in points])
    return np.asarray(volumes / (volumes.max() or 1))
