"""Drives pymoo's NSGA-II by ask and tell, so that the model is called on few, large batches."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.infill import InfillCriterion
from pymoo.core.population import Population
from pymoo.core.sampling import Sampling
from pymoo.core.termination import NoTermination

from evocf.arrays import Floats, Ints
from evocf.question.calls import Task
from evocf.search.archive import Archive, near_misses
from evocf.search.confirming import confirm_labels
from evocf.search.ledger import Ledger
from evocf.search.mating import Breeder
from evocf.search.plateaus import is_flat
from evocf.search.problem import CounterfactualProblem
from evocf.search.screening import Standings
from evocf.search.survival import PenalisedSurvival
from evocf.search.trace import Clock, Step, Trace

POPULATION = 50
_PATIENCE = 4
_FINISHING_ROUNDS, _KEPT_FOR_FINISHING = 5, 0.08
_MOST_SWEPT = 0.3
# Of the budget, what is kept for telling needed changes from typical ones, or for asking why not.
_LEAST_KEPT, _MOST_KEPT = 0.02, 0.2


def _litter(X: Floats) -> Population:
    """A whole generation as one individual: pymoo spends longer on making one than we do."""
    return Population.new(X=X[None])


class _Sampling(Sampling):  # type: ignore[misc]
    def __init__(self, first: Callable[[], Floats]) -> None:
        super().__init__()
        self._first = first

    def do(self, problem: Any, n_samples: int, *args: Any, **kwargs: Any) -> Population:
        return _litter(self._first())


class _Mating(InfillCriterion):  # type: ignore[misc]
    def __init__(self, breed: Callable[[Ints, int], Floats]) -> None:
        super().__init__()
        self._breed = breed

    def do(self, problem: Any, pop: Population, n_offsprings: int, **kwargs: Any) -> Population:
        entries, rank, crowding = pop.get("entry", "rank", "crowding")
        return _litter(self._breed(entries[np.lexsort((-crowding, rank))], n_offsprings))


class Run:
    """One evolutionary search over a ledger."""

    def __init__(
        self, ledger: Ledger, survival: PenalisedSurvival, generations: int, rng: Generator
    ) -> None:
        self._ledger, self._survival, self._generations = ledger, survival, generations
        self._archive = Archive(ledger)
        self._breeder = Breeder(ledger, rng, int(_MOST_SWEPT * ledger.remaining))
        self._algorithm = NSGA2(
            pop_size=POPULATION,
            sampling=_Sampling(lambda: self._breeder.first(self._batch_size(0))),
            mating=_Mating(lambda pop, size: self._breeder.breed(pop, self._archive, size)),
            survival=survival,
            eliminate_duplicates=False,  # the ledger does it, and across generations
            output=None,
        )
        problem = CounterfactualProblem(ledger.question, ledger.neighbours)
        self._algorithm.setup(problem, termination=NoTermination(), seed=rng)

    def evolve(self, clock: Clock) -> Task[Trace]:
        trace, idle = Trace("max_evaluations", effects=self._breeder.effects), 0
        for generation in range(self._generations):
            before = self._archive.entries
            trace.steps.append((yield from self.advance(generation)))
            idle = idle + 1 if np.array_equal(before, self._archive.entries) and len(before) else 0
            if clock.expired or idle == _PATIENCE:
                trace.stop_reason = "time_limit" if clock.expired else "converged"
                break
        else:
            if len(self._ledger) < (1 - 2 * _MOST_KEPT) * self._ledger.budget:
                trace.stop_reason = "no_new_candidates"
        yield from self._finish(clock)
        return trace

    def _finish(self, clock: Clock) -> Task[None]:
        """Where the model is flat, a route that was found late is still far from its thresholds."""
        ledger = self._ledger
        for _ in range(_FINISHING_ROUNDS):
            if clock.expired or not (ledger.valid.any() and is_flat(ledger)):
                return
            standings = Standings(ledger, Archive(ledger))
            yield from ledger.add(self._breeder.close_in(standings, ledger.remaining // 4))

    def advance(self, generation: int) -> Task[Step]:
        ledger, algorithm, survival = self._ledger, self._algorithm, self._survival
        algorithm.n_offsprings = self._batch_size(generation)
        known = 1 if algorithm.is_initialized else 0
        born = yield from ledger.add(algorithm.ask()[0].X)
        if generation == self._generations // 2:  # early enough to search on if they disagree
            yield from confirm_labels(
                ledger, np.append(Archive(ledger).entries, near_misses(ledger))
            )
        newcomers = born if known else np.arange(len(ledger) > 1, len(ledger))
        algorithm.tell(infills=survival.contenders(newcomers, POPULATION))
        self._archive = Archive(ledger)
        valid_share = float(ledger.valid[algorithm.pop.get("entry")].mean())
        step = Step(0, generation, len(ledger), survival.penalty, valid_share, self._archive.front)
        survival.adapt(valid_share)
        return step

    def _batch_size(self, generation: int) -> int:
        ledger = self._ledger
        strategies = len(np.unique(ledger.route[self._archive.entries]))
        # The more features there are, the fewer parts of a row the search has met by chance.
        per_strategy = np.clip(ledger.question.space.movable.sum() / 7, 1.5, 8)
        share = per_strategy * strategies / ledger.budget if strategies else _MOST_KEPT
        share += _KEPT_FOR_FINISHING * is_flat(ledger)
        kept = ledger.budget * np.clip(share, _LEAST_KEPT, _MOST_KEPT)
        return max(1, int(ledger.remaining - kept) // (self._generations - generation))
