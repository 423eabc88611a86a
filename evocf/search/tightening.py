"""Bisection of the best rows' numbers, which finds thresholds where the model has no slope."""

import numpy as np
from numpy.random import Generator

from evocf.arrays import Floats, Ints
from evocf.search.ledger import Ledger
from evocf.search.moves import scalable

_MOST_NUMBERS = 40  # each takes rows of its own


def tighten(ledger: Ledger, leaders: Ints, points: int, rng: Generator) -> tuple[Floats, Ints]:
    """Rows that shrink a leader's changes, `points` per number, and the leader of each."""
    children = [_tighten(ledger, leader, points, rng) for leader in leaders]
    return np.vstack([ledger.X[:0], *children]), np.repeat(leaders, list(map(len, children)))


def _tighten(ledger: Ledger, leader: int, points: int, rng: Generator) -> Floats:
    row, origin = ledger.X[leader], ledger.question.space.origin
    sized = scalable(ledger.question, row[None])[0]
    if sized.sum() > _MOST_NUMBERS:
        sized[rng.permutation(np.flatnonzero(sized))[_MOST_NUMBERS:]] = False
    numbers, others = np.flatnonzero(sized), ledger.changed[leader] & ~sized
    kin = np.flatnonzero(ledger.route == ledger.route[leader])
    kin = kin[(ledger.X[kin][:, others] == row[others]).all(axis=1)]
    change = row[numbers] - origin[numbers]
    shares = (ledger.X[kin][:, numbers] - origin[numbers]) / change
    valid, smaller = ledger.valid[kin], shares < 1

    # A row that failed although only one of its changes is smaller shows how far that one must go.
    failed = smaller & (~valid & (smaller.sum(axis=1) == 1))[:, None]
    too_little = np.where(failed, shares, 0).max(axis=0, initial=0)
    sufficed = valid[:, None] & (shares > too_little)
    enough = np.where(sufficed, shares, 1).min(axis=0, initial=1)

    between = (np.arange(points)[:, None] + rng.random(len(numbers))) / points
    tried = np.vstack([too_little + between * (enough - too_little), enough, 0 * enough])
    alone = np.where(np.eye(len(numbers), dtype=bool), tried[:, :, None], 1)
    all_shares = np.vstack([enough, *alone])
    X = np.tile(row, (len(all_shares), 1))
    X[:, numbers] = np.where(all_shares == 1, row[numbers], origin[numbers] + all_shares * change)
    return X
