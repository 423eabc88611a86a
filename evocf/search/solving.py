"""One whole search: the row, the method, the checks and the follow-up questions."""

from dataclasses import dataclass, field

import numpy as np

from evocf.arrays import Ints
from evocf.question.calls import Task
from evocf.question.question import Question
from evocf.search.archive import near_misses, nearest_first
from evocf.search.confirming import EDGE_CHECKS, confirm_edges, confirm_labels
from evocf.search.ledger import Ledger
from evocf.search.method import Method
from evocf.search.needed import find_cores
from evocf.search.neighbours import Neighbours
from evocf.search.trace import Clock, Trace
from evocf.search.why_not import find_blockers

MAX_CELLS = 200_000_000
_CONFIRMATIONS = 3  # each of the two checks can fail only once


@dataclass(frozen=True, eq=False)
class Outcome:
    """`entries` and `misses` point into the ledger; `cores` maps some entries to their core."""

    ledger: Ledger
    trace: Trace
    evaluations: int
    entries: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    misses: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    cores: dict[int, int] = field(default_factory=dict)
    blockers: list[str] = field(default_factory=list)


def solve(question: Question, method: Method, seed: int) -> Task[Outcome]:
    if method.max_evaluations * len(question.space.origin) > MAX_CELLS:
        raise ValueError(f"max_evaluations times the number of features exceeds {MAX_CELLS:,}.")
    rng, clock = np.random.default_rng(seed), Clock(method.time_limit)
    own = yield from question.read(question.space.origin[None], exact=True)
    question.judge.check_own_label(own.prediction.tolist()[0])
    ledger = Ledger(question, own, method.max_evaluations - EDGE_CHECKS, neighbours_of(question))
    if question.is_met(own):
        return Outcome(ledger, Trace("already_met"), 1)

    trace = yield from method._search(ledger, rng, clock)
    for _ in range(_CONFIRMATIONS):
        entries, cores = yield from find_cores(ledger, trace, clock)
        entries, misses = nearest_first(ledger, entries), near_misses(ledger)
        relied_on = np.union1d(np.append(entries, misses), np.fromiter(cores.values(), np.intp))
        if (yield from confirm_labels(ledger, relied_on)) and (
            yield from confirm_edges(ledger, entries)
        ):
            break
    blockers, spent = list[str](), 0
    if not len(entries) and not clock.expired:
        blockers, spent = yield from find_blockers(ledger, rng)
    return Outcome(ledger, trace, len(ledger) + spent, entries, misses, cores, blockers)


def neighbours_of(question: Question) -> Neighbours | None:
    return None if question.records is None else Neighbours(question, question.records.rows)
