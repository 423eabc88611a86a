"""Asks about rows that nobody asked for, on which the user's code may well fail."""

from collections.abc import Callable

import numpy as np

from evocf.arrays import Bools, Ints
from evocf.models.calls import Deadline, OutOfTime, Task


class TolerantAsker:
    """Halves a call that raises, to single out the rows at fault, up to `most_failed_calls`."""

    def __init__(self, most_failed_calls: int) -> None:
        self._calls_left = most_failed_calls

    def ask(
        self, about: Callable[[Ints], Task[None]], size: int, deadline: Deadline
    ) -> Task[Bools]:
        """Runs `about` on the positions up to `size`, and tells which of them failed."""
        failed = np.zeros(size, bool)
        for batch in deadline.batches(size):
            parts = [np.arange(size)[batch]]
            while parts:
                part = parts.pop()
                try:
                    yield from about(part)
                except OutOfTime:
                    raise
                except Exception:  # the user's model, rule or formula
                    deadline.check()
                    self._calls_left -= 1
                    if len(part) > 1 and self._calls_left > 0:
                        parts += np.array_split(part, 2)
                    else:
                        failed[part] = True
        return failed
