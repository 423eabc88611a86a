"""Keeps a search within its time limit."""

import math
import time
from collections.abc import Iterator

# A model call cannot be interrupted, so each is sized to take this share of the limit.
_SHARE_OF_A_BATCH = 0.05
_GROWTH = 4  # of a batch, while its rows add next to nothing to the time of a call


class OutOfTime(Exception):
    """Ends a search from wherever it is. What was predicted until then still counts."""


class Deadline:
    """The time limit of one search, counted from now. None is no limit."""

    def __init__(self, seconds: float | None = None) -> None:
        self.is_set, self._seconds = seconds is not None, seconds or math.inf
        self._end = time.monotonic() + self._seconds
        self._rows, self._quickest = 1, math.inf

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

    def batches(self, size: int) -> Iterator[slice]:
        """Splits `size` rows into model calls, by how long the earlier ones took."""
        start = 0
        while start < size:
            self.check()
            began, rows = time.monotonic(), min(self._rows if self.is_set else size, size - start)
            yield slice(start, start := start + rows)
            took = max(time.monotonic() - began, 1e-6)
            self._quickest = min(self._quickest, took)
            # Where even the smallest call is slow, smaller batches would only mean more calls.
            allowed = max(_SHARE_OF_A_BATCH * self._seconds, 2 * self._quickest)
            if rows == self._rows or took > allowed:
                growth = _GROWTH if took < 1.25 * self._quickest else 0
                self._rows = max(1, int(min(rows * max(allowed / took, growth), 1e9)))
