"""Which of the ledger's rows make the answer."""

import moocore
import numpy as np

from evocf.arrays import Bools, Ints
from evocf.search.ledger import Ledger

MAX_MINIMAL_ROUTES = 25
MAX_NEAR_MISSES = 10


def non_dominated(ledger: Ledger, entries: Ints) -> Ints:
    """Different rows that tie on all four objectives are all kept."""
    if not len(entries):
        return entries
    F = ledger.objectives(entries)
    # Valid rows mostly share the gap 0, and three objectives sort much faster than four.
    keep: Bools = moocore.is_nondominated(F if F[:, 0].any() else F[:, 1:], keep_weakly=True)
    return entries[keep]


def nearest_first(ledger: Ledger, entries: Ints) -> Ints:
    """Ties go by the other objectives and then by the cells, never by the order of discovery."""
    gap, distance, n_changed, implausibility = ledger.objectives(entries).T
    keys = (gap, implausibility, n_changed, distance)
    return entries[np.lexsort((*np.nan_to_num(ledger.X[entries]).T, *keys))]


def route_leaders(ledger: Ledger, entries: Ints) -> Ints:
    """The nearest row of each set of changed features, nearest first."""
    gap, distance, _, implausibility = ledger.objectives(entries).T
    entries = entries[np.lexsort((gap, implausibility, distance))]
    _, first = np.unique(ledger.route[entries], return_index=True)
    return entries[np.sort(first)]


def contains(sets: Bools, parts: Bools) -> Bools:
    """`[i, j]` tells whether `sets[i]` holds every feature of `parts[j]`."""
    outside: Bools = (~sets).astype(np.float32) @ parts.T.astype(np.float32) == 0
    return outside


def minimal(sets: Bools) -> Bools:
    """Which of the distinct `sets` hold no other one."""
    sizes, is_minimal = sets.sum(axis=1), np.ones(len(sets), bool)
    for size in np.unique(sizes):
        if len(parts := sets[is_minimal & (sizes == size)]):
            larger = is_minimal & (sizes > size)
            is_minimal[larger] = ~contains(sets[larger], parts).any(axis=1)
    return is_minimal


class Archive:
    """The valid rows worth returning, among `entries` or else the whole ledger.

    Attributes
    ----------
    front
        The non-dominated ones.
    leaders
        The nearest of each set of changed features, nearest first.
    routes
        The nearest leaders whose sets are minimal, dominated or not.
    """

    def __init__(self, ledger: Ledger, entries: Ints | None = None) -> None:
        valid = np.flatnonzero(ledger.valid) if entries is None else entries[ledger.valid[entries]]
        self.front = non_dominated(ledger, valid)
        self.leaders = route_leaders(ledger, valid)
        self.routes = self.leaders[minimal(ledger.changed[self.leaders])][:MAX_MINIMAL_ROUTES]

    @property
    def entries(self) -> Ints:
        return np.union1d(self.front, self.routes)


def near_misses(ledger: Ledger) -> Ints:
    """The invalid rows of the four-objective front that come closest to the target."""
    measured = np.flatnonzero(ledger.eligible & np.isfinite(ledger.reading.gap))
    front = nearest_first(ledger, non_dominated(ledger, measured))
    misses = front[~ledger.valid[front]]
    return misses[np.argsort(ledger.reading.gap[misses], kind="stable")][:MAX_NEAR_MISSES]
