"""When nothing was found: which single constraint, if lifted, gives an answer."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from evocf.arrays import Floats
from evocf.question.calls import Task, together
from evocf.question.constraints import clauses
from evocf.question.judge import Reading
from evocf.search.ledger import Ledger
from evocf.search.nsga import Run
from evocf.search.sampling import data_rows, sweep, sweep_values
from evocf.search.survival import PenalisedSurvival

GENERATIONS = 3
_LEAST_BUDGET, _MOST_BUDGET = 4, 2000
_STARTS = 3


def find_blockers(ledger: Ledger, rng: Generator) -> Task[tuple[list[str], int]]:
    """The constraints whose lifting gave a valid row, and how many rows it took to see."""
    question = ledger.question
    lifts = list(clauses(question.constraints))[: ledger.remaining // _LEAST_BUDGET]
    own = Reading._make(part[:1] for part in ledger.reading)
    closest = np.lexsort((ledger.distance, ledger.reading.gap))[:_STARTS]
    ledgers = [
        Ledger(
            question.under(replace(question.constraints, **lifted)),
            own,
            1 + min(_MOST_BUDGET, ledger.remaining // len(lifts)),
            ledger.neighbours,
        )
        for _, _, lifted in lifts
    ]
    ends = yield from together(
        _reaches(lifted, ledger.X[closest], name, stream)
        for lifted, (_, name, _), stream in zip(ledgers, lifts, rng.spawn(len(lifts)), strict=True)
    )
    # A constraint may be there to keep the model from failing, so an error only means "no".
    blockers = [words for (words, _, _), end in zip(lifts, ends, strict=True) if end is True]
    return blockers, sum(len(lifted) - 1 for lifted in ledgers)


def _reaches(ledger: Ledger, starts: Floats, name: Hashable, rng: Generator) -> Task[bool]:
    question, space = ledger.question, ledger.question.space
    question.judge.distrust()
    if question.is_met(ledger.reading):
        return True
    if np.isfinite(space.size(ledger.remaining)):
        yield from ledger.add(space.every_row())
        return bool(ledger.valid.any())
    size = ledger.remaining // (2 * len(starts)) + 1
    values = [
        swept if name in (None, feature) else swept[:0]
        for feature, swept in zip(question.layout.features, sweep_values(ledger, 1000), strict=True)
    ]
    yield from ledger.add(
        np.vstack(
            [
                *(sweep(space, x, values, rng, size) for x in starts),
                data_rows(ledger, rng, size // 2),
            ]
        )
    )
    run = Run(ledger, PenalisedSurvival(ledger, 100, 100), GENERATIONS, rng)
    for generation in range(GENERATIONS):
        if ledger.valid.any() or not ledger.remaining:
            break
        yield from run.advance(generation)
    return bool(ledger.valid.any())
