"""The default method: NSGA-II with a λ penalty, or enumeration where the space is small."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from evocf.question import checks
from evocf.question.calls import Task
from evocf.search.archive import Archive
from evocf.search.ledger import Ledger
from evocf.search.method import Method
from evocf.search.nsga import Run
from evocf.search.survival import PenalisedSurvival
from evocf.search.trace import Clock, Step, Trace

_ENUMERATED_AT_ONCE = 2500


@dataclass(frozen=True, kw_only=True)
class Evolution(Method):
    """Search for the whole Pareto front (Dandl et al. 2020) with NSGA-II (Deb et al. 2002).

    A space with fewer rows than `max_evaluations` is enumerated, and its front is exact.

    Parameters
    ----------
    max_evaluations : int
        The most distinct rows predicted for one explanation, the row itself included.
    time_limit : float, optional
        Seconds after which no further generation starts. Results then vary with the machine.
    generations : int
        The number of batches that most of the evaluations are spent in.
    penalty : float
        The first λ. With 0, rows are never penalised for missing the target.
    penalty_growth : float
        Multiplies λ after a generation in which under 70% of the population is valid. It does so
        twice while no valid row has been found.
    """

    max_evaluations: int = 6000
    generations: int = 8
    penalty: float = 1.0
    penalty_growth: float = 4.0

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.whole("generations", self.generations, 1, 1000)
        checks.at_least("penalty", self.penalty, 0)
        checks.at_least("penalty_growth", self.penalty_growth, 1)

    def _search(self, ledger: Ledger, rng: Generator, clock: Clock) -> Task[Trace]:
        if np.isfinite(ledger.question.space.size(ledger.remaining)):
            return enumerate_space(ledger, clock)
        survival = PenalisedSurvival(ledger, self.penalty, self.penalty_growth)
        return Run(ledger, survival, self.generations, rng).evolve(clock)


def enumerate_space(ledger: Ledger, clock: Clock) -> Task[Trace]:
    ledger.question.judge.distrust()  # "exact" and "impossible" must rest on `predict` itself
    X, trace = ledger.question.space.every_row(), Trace("enumerated")
    for generation, start in enumerate(range(0, len(X), _ENUMERATED_AT_ONCE)):
        if generation and clock.expired:
            trace.stop_reason = "time_limit"
            break
        yield from ledger.add(X[start : start + _ENUMERATED_AT_ONCE])
        share = float(ledger.valid.sum() / max(1, len(ledger) - 1))
        trace.steps.append(Step(0, generation, len(ledger), 0.0, share, Archive(ledger).front))
    return trace
