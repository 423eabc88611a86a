"""Finds rows that are extreme in several numbers at once, where no record is.

The distance to the nearest record misses these if a few records lie far from all others, since
those records then set the scale.
"""

from functools import reduce

import numpy as np

from evocf.arrays import Bools, Floats, Ints

_SHARE = 0.01  # of a number's values, at each of its ends
FEWEST_RECORDS = 30  # with fewer, every value is rare


class Tails:
    """Each number's outer 1% at either end. An end that many records share, as 0 may be, is none.

    Tail `j` is the lower one of feature `j`, and the upper ones follow the lower ones.
    """

    def __init__(self, records: Floats, numeric: Bools) -> None:
        # The innermost values that are in no tail, with the upper ones negated.
        self._edges = np.full(2 * len(numeric), -np.inf)
        self._members: dict[int, Ints] = {}
        for j in np.flatnonzero(numeric).tolist():
            for tail, values in ((j, records[:, j]), (j + len(numeric), -records[:, j])):
                known = values[~np.isnan(values)]
                if len(known) >= FEWEST_RECORDS:
                    count = max(1, int(_SHARE * len(known)))
                    self._edges[tail] = np.partition(known, count)[count]
                    self._members[tail] = np.flatnonzero(values < self._edges[tail])

    def are_unseen(self, X: Floats, row: Floats) -> Bools:
        """Which of `X` take `row` into two or more tails, in all of which no record lies."""
        entered = self._within(X) & ~self._within(row[None])
        patterns, pattern_of = np.unique(entered, axis=0, return_inverse=True)
        return np.array(list(map(self._is_unseen, patterns)), bool)[pattern_of.ravel()]

    def _within(self, X: Floats) -> Bools:
        return np.hstack([X, -X]) < self._edges

    def _is_unseen(self, tails: Bools) -> bool:
        members = [self._members[tail] for tail in np.flatnonzero(tails).tolist()]
        return len(members) > 1 and not len(reduce(np.intersect1d, members))
