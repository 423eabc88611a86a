"""When nothing was found: which single constraint, if lifted, gives an answer.

Any valid row settles that, so each constraint gets a short climb and no front. The climbs go in
step, and share their model calls.
"""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from evocf.arrays import Floats
from evocf.models.calls import OutOfTime, Task, together
from evocf.models.judge import Judgement
from evocf.nsga2.repair import ConstraintRepair, repaired
from evocf.nsga2.sampling import far_rows, one_cell_each, sweep, sweep_values
from evocf.problem.evaluations import Evaluations, is_flat
from evocf.problem.objectives import OBJECTIVES
from evocf.problem.problem import CounterfactualProblem
from evocf.problem.question import Question
from evocf.spec.constraints import Clause

_MOST_ROWS = 2000  # for one constraint
_FAIR_TRIAL = 20  # fewer rows do not even sweep one number
_STARTS = 3  # of the closest misses, from which the freed feature is swept

_SWEPT_AS_FOR = 2000  # evaluations, which sets how many values of a number are swept
_ROUNDS = 3  # after the first sweep
_PARENTS = 8
# On a slope, a round that closes less of the gap is the last. On a plateau, nothing shows progress.
_LEAST_GAIN = 0.1
_SECOND_LOOK = 60  # rows, where the freed feature gained nothing alone but may with others
_FINE_ROWS = 128  # of the last sweep: half of the 255 bins that boosting gives a number
_VALUES_WITHOUT_DATA = 512  # so that the last sweep spans a quarter of the range


@dataclass(frozen=True)
class Blockers:
    """`untested` holds the constraints for which too few rows or no time was left to tell."""

    found: tuple[Clause, ...] = ()
    untested: tuple[Clause, ...] = ()
    evaluations: int = 0


def find_blockers(problem: CounterfactualProblem, rng: Generator) -> Task[Blockers]:
    clauses, own = problem.question.space.clauses, (yield from problem.start())
    budget = min(_MOST_ROWS, problem.remaining // max(1, len(clauses)))
    trials = _Trials(problem, own, budget)
    tasks = list(map(trials.is_blocker, clauses, rng.spawn(len(clauses))))
    # Where time is short, it is better to finish some than to begin all.
    has_time = problem.question.deadline.fits_one_call(budget * len(clauses))
    turns = [tasks] if has_time else [[task] for task in tasks]
    ends = []
    for turn in turns:
        ends += yield from together(turn)
    verdicts = list(zip(clauses, map(_verdict, ends), strict=True))
    return Blockers(
        found=tuple(clause for clause, verdict in verdicts if verdict),
        untested=tuple(clause for clause, verdict in verdicts if verdict is None),
        evaluations=sum(climb.spent for climb in trials.climbs),
    )


def _verdict(end: bool | Exception | None) -> bool | None:
    if isinstance(end, OutOfTime):
        return None
    # An error only means "no": a constraint may be there to keep the model from failing, and the
    # others may leave no value without it.
    return False if isinstance(end, Exception) else end


class _Trials:
    """Lifts constraints of `blocked`, whose search found nothing. Each gets `budget` rows."""

    def __init__(self, blocked: CounterfactualProblem, own: Judgement, budget: int) -> None:
        self._blocked, self._own, self._budget = blocked, own, budget
        self._starts = closest(blocked.evaluations, _STARTS)
        self._is_flat = is_flat(blocked.evaluations)
        self.climbs: list[Climb] = []

    def is_blocker(self, clause: Clause, rng: Generator) -> Task[bool | None]:
        """Whether the target is reached by breaking `clause`; None if too few rows were left."""
        blocked = self._blocked.question
        blocked.deadline.check()
        question = blocked.under(clause.lifted(blocked.constraints), only_for=clause.feature)
        if question.is_met(self._own):
            return True
        climb = Climb(question, self._blocked, self._budget, rng)
        self.climbs.append(climb)
        yield from climb.run(self._starts, clause.feature, self._is_flat)
        if len(valid := climb.valid_rows):
            return not _is_any_allowed(blocked, valid)
        return False if self._budget >= _FAIR_TRIAL or climb.is_exhaustive else None


def _is_any_allowed(question: Question, X: Floats) -> bool:
    """Whether a row keeps every constraint, so that the first search merely missed it."""
    kept = question.space.repair(X)
    within = ((kept == X) | np.isnan(kept) & np.isnan(X)).all(axis=1)
    return bool(question.admits(X[within]).any())


class Climb:
    """Predicts at most `budget` rows that the search of `blocked` has not tried."""

    def __init__(
        self, question: Question, blocked: CounterfactualProblem, budget: int, rng: Generator
    ) -> None:
        self._problem = CounterfactualProblem(question, blocked.neighbours)
        self._problem.budget = 1 + budget
        self._known, self._rng, self._repair = (
            blocked.evaluations,
            rng,
            ConstraintRepair(for_relations=False),
        )
        self._values = sweep_values(self._problem, _SWEPT_AS_FOR)
        self.is_exhaustive = False

    @property
    def valid_rows(self) -> Floats:
        return self._problem.evaluations.X[self._problem.evaluations.valid]

    @property
    def spent(self) -> int:
        """The rows predicted. The question's own was known."""
        return len(self._problem.evaluations) - 1

    def run(self, starts: Floats, freed: Hashable, is_flat: bool) -> Task[None]:
        """Ends as soon as a row is valid. `freed` is None for all features."""
        problem, space = self._problem, self._problem.question.space
        is_small = np.isfinite(space.size(problem.remaining))
        yield from self._try(self._swept(starts, freed), problem.remaining)
        if len(self.valid_rows):
            return
        if is_small:
            yield from self._try(space.every_row(), problem.remaining)
            self.is_exhaustive = True
            return
        yield from self._rounds(is_flat)
        if freed is not None and not len(self.valid_rows):
            yield from self._try(self._finely_swept(freed), problem.remaining)

    def _rounds(self, is_flat: bool) -> Task[None]:
        """Until a row is valid, or the gap stops shrinking."""
        problem, gap = self._problem, self._known.gap.min()
        for left in range(_ROUNDS, 0, -1):
            before, gap = gap, min(gap, problem.evaluations.gap.min())
            has_stalled = not is_flat and gap >= (1 - _LEAST_GAIN) * before
            if len(self.valid_rows) or (has_stalled and left < _ROUNDS):
                return
            size = min(problem.remaining // left, _SECOND_LOOK if has_stalled else problem.budget)
            yield from self._try(self._offspring(size), size)

    def _swept(self, starts: Floats, freed: Hashable) -> Floats:
        question = self._problem.question
        size = max(2, self._problem.remaining // (2 * len(starts)))
        values = [
            swept if freed in (None, name) else swept[:0]
            for name, swept in zip(question.layout.features, self._values, strict=True)
        ]
        return np.vstack([sweep(question.space, each, values, self._rng, size) for each in starts])

    def _finely_swept(self, freed: Hashable) -> Floats:
        """The closest row with the freed number at other values, the nearest first.

        A tree's valid band may be narrower than the first sweep's steps, but each side of one of
        its splits holds a value of the data.
        """
        problem, space = self._problem, self._problem.question.space
        j = list(problem.question.layout.features).index(freed)
        (base,) = closest(problem.evaluations, 1)
        if not (space.numeric[j] and space.movable[j]):
            return np.empty((0, problem.n_var))
        if problem.neighbours is None:
            wanted = np.linspace(space.low[j], space.high[j], _VALUES_WITHOUT_DATA)
        else:
            wanted = np.unique(problem.neighbours.rows[:, j])
        values = np.unique(space.nearest_values(np.full(len(wanted), j), wanted))
        values = np.setdiff1d(values, self._values[j])  # the first sweep has had these
        values = values[np.argsort(abs(values - base[j]), kind="stable")][:_FINE_ROWS]
        X = one_cell_each(base, np.full(len(values), j), values)
        return space.repair(X, keep=(base != X).astype(float))

    def _offspring(self, size: int) -> Floats:
        """Around the closest rows where the gaps tell them apart, and else from far away."""
        problem, rng = self._problem, self._rng
        X, gaps = far_rows(problem, rng, 2 * size), problem.evaluations.gap[1:]
        if len(gaps) and gaps.min() < gaps.max():
            parents = closest(problem.evaluations, _PARENTS)
            swept = sweep(problem.question.space, parents[0], self._values, rng, size // 2)
            donors = rng.integers(len(parents), size=(size // 4, problem.n_var))
            X = np.vstack([swept, np.take_along_axis(parents, donors, axis=0), X])
        return repaired(self._repair, problem, X, rng)

    def _try(self, X: Floats, size: int) -> Task[None]:
        """Predicts the first `size` new rows. Their costs do not matter here, and are left at 0."""
        question = self._problem.question
        X = question.without_idle(X)
        X = X[self._known.unseen(X)]
        X = X[self._problem.evaluations.unseen(X)]
        X = X[question.admits(X)][:size]
        for batch in question.deadline.batches(len(X)):
            rows = X[batch]
            judgement = yield from question.read(rows, exact=True)
            costs, neighbours = np.zeros((len(rows), len(OBJECTIVES) - 1)), np.zeros(len(rows), int)
            self._problem.evaluations.record(rows, costs, neighbours, judgement)


def closest(evaluations: Evaluations, count: int) -> Floats:
    return evaluations.X[np.lexsort((evaluations.distance, evaluations.gap))[:count]]
