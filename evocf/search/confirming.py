"""Makes sure that rows are valid as they are returned, not only as they were searched."""

import numpy as np

from evocf.arrays import Ints
from evocf.question.calls import Task
from evocf.search.ledger import Ledger

EDGE_CHECKS = 3


def confirm_labels(ledger: Ledger, entries: Ints) -> Task[bool]:
    """Whether `predict` agrees with the probabilities on `entries`.

    If not, the whole ledger is read again with it, and so is every later row.
    """
    question = ledger.question
    if not question.judge.presumes or not len(entries):
        return True
    wins = yield from question.confirm(ledger.X[entries])
    if (wins == (ledger.reading.gap[entries] == 0)).all():
        return True
    question.judge.distrust()
    ledger.reading = yield from question.read(ledger.X)
    return False


def confirm_edges(ledger: Ledger, entries: Ints) -> Task[bool]:
    """Whether rows that are valid by a hair get the same output when predicted alone.

    If not, the model's last digits depend on the batch, and no such row is returned.
    """
    reading = ledger.reading
    for entry in entries[reading.on_edge[entries]][:EDGE_CHECKS]:
        alone = yield from ledger.question.read(ledger.X[[entry]])
        if not np.array_equal(alone.signal, reading.signal[[entry]]):
            ledger.eligible &= ~reading.on_edge
            return False
    return True
