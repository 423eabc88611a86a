"""When nothing was found: which single constraint, if lifted, gives an answer."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from evocf.arrays import Floats
from evocf.question.clauses import Clause
from evocf.question.judging.calls import Task, together, watched
from evocf.question.judging.deadline import OutOfTime
from evocf.search.evolution import Evolution
from evocf.search.history import History
from evocf.search.operators.sampling import sweep, sweep_values
from evocf.search.problem import CounterfactualProblem

# Any valid row will do, so λ is high from the start and there are few generations.
_METHOD = Evolution(max_evaluations=2000, generations=3, penalty=100, penalty_growth=100)
_STARTS = 3  # of the closest misses, from which the freed feature is swept
_FAIR_TRIAL = 20  # fewer rows do not even sweep one number


@dataclass(frozen=True)
class Blockers:
    """`untested` holds the constraints for which too few rows or no time was left to tell."""

    found: tuple[Clause, ...] = ()
    untested: tuple[Clause, ...] = ()
    evaluations: int = 0


def find_blockers(problem: CounterfactualProblem, rng: Generator) -> Task[Blockers]:
    question, evaluations = problem.question, problem.evaluations
    listed = question.space.clauses
    closest = evaluations.X[np.lexsort((evaluations.distance, evaluations.gap))[:_STARTS]]
    share = min(_METHOD.max_evaluations, problem.remaining // max(1, len(listed)))
    trials = [_Trial(problem, clause, share) for clause in listed]
    tasks = [t.run(closest, own) for t, own in zip(trials, rng.spawn(len(trials)), strict=True)]
    ends = []
    # Under a time limit, one shared call would hold a batch of each.
    for group in ([task] for task in tasks) if question.deadline.is_set else [tasks]:
        ends += yield from together(group)
    # An error only means "no": a constraint may be there to keep the model from failing, and the
    # others may leave no value without it.
    verdicts = list(zip(listed, ends, strict=True))
    return Blockers(
        tuple(clause for clause, end in verdicts if end is True),
        tuple(clause for clause, end in verdicts if end is None or isinstance(end, OutOfTime)),
        sum(trial.spent for trial in trials),
    )


class _Trial:
    """A short search without one constraint."""

    def __init__(self, blocked: CounterfactualProblem, clause: Clause, budget: int) -> None:
        self._blocked, self._clause, self._budget = blocked, clause, budget
        self.spent = 0

    def run(self, starts: Floats, rng: Generator) -> Task[bool | None]:
        """Whether it reaches the target by breaking it; None if too few rows were tried."""
        blocked = self._blocked
        blocked.question.deadline.check()
        question = blocked.question.under(self._clause.lifted(blocked.question.constraints))
        question.judge.distrust()
        problem = CounterfactualProblem(question, blocked.neighbours)
        problem.budget, history = 1 + self._budget, History()
        if question.is_met((yield from problem.start((yield from blocked.start())))):
            return True
        try:
            yield from problem.submit(self._freed(problem, starts, rng))
            if problem.remaining and not problem.evaluations.valid.any():
                search = _METHOD._search(problem, history, rng)
                yield from watched(search, lambda _: not problem.evaluations.valid.any())
        finally:
            self.spent = len(problem.evaluations) - 1
        if problem.evaluations.valid.any():
            return not self._is_allowed(problem.evaluations.X[problem.evaluations.valid])
        return False if self._budget >= _FAIR_TRIAL or history.stop_reason == "enumerated" else None

    def _is_allowed(self, X: Floats) -> bool:
        """Whether any row keeps every constraint, so that the first search merely missed it."""
        question = self._blocked.question
        kept = question.space.repair(X)
        within = ((kept == X) | np.isnan(kept) & np.isnan(X)).all(axis=1)
        return bool(question.admits(X[within]).any())

    def _freed(self, problem: CounterfactualProblem, starts: Floats, rng: Generator) -> Floats:
        """The closest misses, with the constraint's own feature swept."""
        question, size = problem.question, max(2, self._budget // (2 * len(starts)))
        knots = sweep_values(problem, _METHOD.max_evaluations)
        values = [
            swept if self._clause.feature in (None, name) else swept[:0]
            for name, swept in zip(question.layout.features, knots, strict=True)
        ]
        return np.vstack([sweep(question.space, start, values, rng, size) for start in starts])
