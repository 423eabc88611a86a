"""Keeps a search within its time limit."""

import math
import time
from collections.abc import Callable, Hashable, Iterator

import numpy as np

from evocf.arrays import Array, Floats

# A call cannot be interrupted, so each is sized to take this share of the limit.
_SHARE_OF_A_BATCH = 0.05
_GROWTH = 4  # of a batch, while its rows add next to nothing to the time of a call


class OutOfTime(Exception):
    """Ends a search from wherever it is. What was predicted until then still counts."""


class Deadline:
    """The time limit of one search, counted from now. None is no limit."""

    def __init__(self, seconds: float | None = None) -> None:
        self.is_set, self._seconds = seconds is not None, seconds or math.inf
        self._end = time.monotonic() + self._seconds
        self._paces: dict[Hashable, tuple[int, float]] = {}  # next call's rows, least seconds

    @property
    def end(self) -> float:
        """On the clock of `time.monotonic`."""
        return self._end

    @property
    def has_passed(self) -> bool:
        return time.monotonic() > self._end

    def sooner(self, seconds: float) -> "Deadline":
        """One that ends after `seconds`, or with this one."""
        return Deadline(max(1e-9, min(seconds, self._end - time.monotonic())))

    def check(self) -> None:
        if self.has_passed:
            raise OutOfTime

    def batches(self, size: int, of: Hashable = "model") -> Iterator[slice]:
        """Splits `size` rows into calls, by how long the earlier calls `of` the same kind took.

        The time of a call is how long the caller takes before it asks for the next slice.
        """
        start, (most, quickest) = 0, self._paces.get(of, (1, math.inf))
        while start < size:
            self.check()
            began, rows = time.monotonic(), min(most if self.is_set else size, size - start)
            yield slice(start, start + rows)
            start += rows
            took = max(time.monotonic() - began, 1e-6)
            quickest = min(quickest, took)
            # Where even the smallest call is slow, smaller batches would only mean more calls.
            allowed = max(_SHARE_OF_A_BATCH * self._seconds, 2 * quickest)
            if rows == most or took > allowed:
                growth = _GROWTH if took < 1.25 * quickest else 0
                most = max(1, int(min(rows * max(allowed / took, growth), 1e9)))
            self._paces[of] = most, quickest

    def paced(self, function: Callable[[Floats], Array], X: Floats) -> Array:
        """`function(X)`, in batches. One row is always asked, so the question's own is judged."""
        if not self.is_set or len(X) <= 1:
            return function(X)
        return np.concatenate([function(X[batch]) for batch in self.batches(len(X), function)])
