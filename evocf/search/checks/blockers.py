"""When nothing was found: which single constraint, if lifted, gives an answer.

Any valid row settles that, so each constraint gets a short climb and no front. The climbs go in
step, and share their model calls.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from evocf.arrays import Floats
from evocf.question.clauses import Clause
from evocf.question.judging.calls import Task, together
from evocf.question.judging.deadline import OutOfTime
from evocf.question.judging.judge import Judgement
from evocf.question.question import Question
from evocf.search.checks.climbing import Climb, closest
from evocf.search.operators.plateaus import is_flat
from evocf.search.problem import CounterfactualProblem

_MOST_ROWS = 2000  # for one constraint
_FAIR_TRIAL = 20  # fewer rows do not even sweep one number
_STARTS = 3  # of the closest misses, from which the freed feature is swept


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
    # Under a time limit, it is better to finish some than to begin all.
    turns = [[task] for task in tasks] if problem.question.deadline.is_set else [tasks]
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
        question = blocked.under(clause.lifted(blocked.constraints))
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
