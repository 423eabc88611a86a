"""Which of the evaluated rows make the answer."""

from collections.abc import Sequence

import moocore
import numpy as np

from evocf.arrays import Bools, Floats, Ints
from evocf.problem.evaluations import Evaluations
from evocf.problem.objectives import IMPLAUSIBILITY

MAX_MINIMAL_STRATEGIES = 25  # many features have thousands, and each is checked with the model
MAX_NEAR_MISSES = 10  # as many as a reader looks through


def non_dominated(evaluations: Evaluations, entries: Ints) -> Ints:
    """Different rows that tie on all objectives are all kept."""
    if not len(entries):
        return entries
    entries = entries[_is_non_dominated(evaluations.F[entries])]
    # Of rows that tie under the floor, the tables would show one as beaten by another.
    F = evaluations.F[entries]
    F[:, IMPLAUSIBILITY] = evaluations.implausibility[entries]
    return entries[_is_non_dominated(F)]


def _is_non_dominated(F: Floats) -> Bools:
    # Valid rows mostly share the gap 0, and three objectives sort much faster than four.
    return np.asarray(moocore.is_nondominated(F if F[:, 0].any() else F[:, 1:], keep_weakly=True))


def nearest_first(evaluations: Evaluations, entries: Ints) -> Ints:
    """Ties go by the other objectives and then by the cells, never by the order of discovery."""
    gap, *costs = evaluations.F[entries].T
    return entries[np.lexsort((*np.nan_to_num(evaluations.X[entries]).T, gap, *costs[::-1]))]


def leaders_of(evaluations: Evaluations, entries: Ints) -> Ints:
    """The nearest row of each strategy, nearest first."""
    gap, distance, _, implausibility, *_ = evaluations.F[entries].T
    entries = entries[np.lexsort((gap, implausibility, distance))]
    _, first = np.unique(evaluations.strategy[entries], return_index=True)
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
    """The valid rows worth returning, among `entries` or else among all.

    Attributes
    ----------
    front
        The non-dominated ones.
    leaders
        The nearest of each strategy, nearest first.
    minimal
        The nearest leaders whose strategies are minimal, dominated or not.
    """

    def __init__(self, evaluations: Evaluations, entries: Ints | None = None) -> None:
        entries = evaluations.eligible(entries)
        self.front = non_dominated(evaluations, entries)
        self.leaders = leaders_of(evaluations, entries)
        is_minimal = minimal(evaluations.changed[self.leaders])
        self.minimal = self.leaders[is_minimal][:MAX_MINIMAL_STRATEGIES]

    @property
    def entries(self) -> Ints:
        return np.union1d(self.front, self.minimal)


def near_misses(evaluations: Evaluations, entries: Ints, tolerance: float) -> Ints:
    """The non-dominated `entries` that miss the target and come closest to it."""
    entries = entries[(entries > 0) & np.isfinite(evaluations.gap[entries])]
    front = non_dominated(
        evaluations, entries[evaluations.n_broken[entries] <= evaluations.tolerated]
    )
    misses = nearest_first(evaluations, front[evaluations.gap[front] > tolerance])
    return misses[np.argsort(evaluations.gap[misses], kind="stable")][:MAX_NEAR_MISSES]


def hypervolumes(evaluations: Evaluations, fronts: Sequence[Ints]) -> Floats:
    """Of each front in distance, n_changed and implausibility, over the largest one's."""
    points = [evaluations.F[front, 1:4] for front in fronts]
    last = next((F for F in reversed(points) if len(F)), None)
    if last is None:
        return np.zeros(len(fronts))
    corner = np.where(last.max(axis=0) > 0, 1.1 * last.max(axis=0), 1)
    volumes = np.array([moocore.hypervolume(F / corner, ref=1) if len(F) else 0 for F in points])
    return np.asarray(volumes / volumes.max())
