"""When nothing was found: which single constraint, if lifted, gives an answer.

Any valid row settles that, so each constraint gets a short climb and no front. The climbs go in
step and share their frames, which take longer to build than most models take to read them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from evocf.arrays import Floats
from evocf.question.clauses import Clause
from evocf.question.judging.calls import Task
from evocf.question.judging.deadline import OutOfTime
from evocf.question.judging.judge import Reading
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
    question, listed = problem.question, problem.question.space.clauses
    own = yield from problem.start()
    share = min(_MOST_ROWS, problem.remaining // max(1, len(listed)))
    misses = _Misses(own, closest(problem.evaluations, _STARTS), is_flat(problem.evaluations))
    trials = [
        _Trial(problem, clause, misses, share, each)
        for clause, each in zip(listed, rng.spawn(len(listed)), strict=True)
    ]
    # Under a time limit, it is better to finish some than to begin all.
    for group in ([trial] for trial in trials) if question.deadline.is_set else [trials]:
        while proposed := {trial: X for trial in group if (X := trial.propose()) is not None}:
            yield from _predict(question, proposed)
    return Blockers(
        tuple(trial.clause for trial in trials if trial.verdict),
        tuple(trial.clause for trial in trials if trial.verdict is None),
        sum(trial.spent for trial in trials),
    )


@dataclass(frozen=True, eq=False)
class _Misses:
    """What the search that found nothing has learnt."""

    own: Reading
    closest: Floats
    are_flat: bool


class _Trial:
    """The `verdict` is whether the target is reached by breaking `clause`; None if unknown."""

    def __init__(
        self,
        blocked: CounterfactualProblem,
        clause: Clause,
        misses: _Misses,
        budget: int,
        rng: Generator,
    ) -> None:
        self.clause, self.spent, self._blocked = clause, 0, blocked
        self.verdict: bool | None = None
        self._batches = self._run(misses, budget, rng)

    def propose(self) -> Floats | None:
        """The next rows to predict, until the climb has ended."""
        try:
            return next(self._batches, None)
        except Exception as error:
            self.stop(error)
            return None

    def record(self, X: Floats, reading: Reading) -> None:
        self.spent += len(X)
        self._climb.record(X, reading)

    def stop(self, error: Exception) -> None:
        # An error only means "no": a constraint may be there to keep the model from failing, and
        # the others may leave no value without it.
        self.verdict, self._batches = None if isinstance(error, OutOfTime) else False, iter(())

    def _run(self, misses: _Misses, budget: int, rng: Generator) -> Iterator[Floats]:
        blocked = self._blocked.question
        blocked.deadline.check()
        question = blocked.under(self.clause.lifted(blocked.constraints))
        if question.is_met(misses.own):
            self.verdict = True
            return
        self._climb = climb = Climb(question, self._blocked, budget, rng)
        yield from climb.batches(misses.closest, self.clause.feature, misses.are_flat)
        if len(valid := climb.valid_rows):
            self.verdict = not _is_any_allowed(blocked, valid)
        elif budget >= _FAIR_TRIAL or climb.is_exhaustive:
            self.verdict = False


def _is_any_allowed(question: Question, X: Floats) -> bool:
    """Whether a row keeps every constraint, so that the first search merely missed it."""
    kept = question.space.repair(X)
    within = ((kept == X) | np.isnan(kept) & np.isnan(X)).all(axis=1)
    return bool(question.admits(X[within]).any())


def _predict(question: Question, proposed: dict[_Trial, Floats]) -> Task[None]:
    X = np.vstack(list(proposed.values()))
    owners = np.repeat(np.arange(len(proposed)), list(map(len, proposed.values())))
    try:
        for batch in question.deadline.batches(len(X)):
            reading = yield from question.read(X[batch], exact=True)
            for number, trial in enumerate(proposed):
                own = owners[batch] == number
                trial.record(X[batch][own], Reading._make(part[own] for part in reading))
    except Exception as error:
        if len(proposed) == 1:
            next(iter(proposed)).stop(error)
            return
        for trial, rows in proposed.items():  # so that it falls only on the one that caused it
            yield from _predict(question, {trial: rows})
