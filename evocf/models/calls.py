"""How the models are called: in batches that many searches share, and within a time limit.

A task is a generator that yields the calls it needs and is sent their outputs, so that whoever
runs it can merge its rows with those of other tasks.
"""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from evocf.arrays import Array, Floats

T = TypeVar("T")
Predict: TypeAlias = Callable[[pd.DataFrame], Array]

# A call cannot be interrupted, so each is sized to take this share of the limit.
_SHARE_OF_A_BATCH = 0.05
_GROWTH = 4  # of a batch, while its rows add next to nothing to the time of a call
# Of the limit. Up to here, all that was asked can be asked again four times.
_UNHURRIED = 0.2


@dataclass(frozen=True, eq=False)
class Call:
    predict: Predict
    rows: pd.DataFrame


Reply: TypeAlias = Array | Exception
Task: TypeAlias = Generator[list[Call], list[Reply], T]


def ask(calls: list[Call]) -> Task[list[Array]]:
    """The outputs of `calls`. A model's error is raised here, with its own traceback."""
    arrays = []
    for output in (yield calls):
        if isinstance(output, Exception):
            raise output
        arrays.append(output)
    return arrays


def with_outputs(task: Task[T]) -> Task[tuple[T, dict[Predict, Array]]]:
    """What `task` gives, and the last output of each function that it called."""
    latest: dict[Predict, Array] = {}
    outputs: Any = None
    while True:
        try:
            calls = task.send(outputs)
        except StopIteration as stop:
            return stop.value, latest
        outputs = yield calls
        for call, output in zip(calls, outputs, strict=True):
            if not isinstance(output, Exception):
                latest[call.predict] = output


def together(tasks: Iterable[Task[T]]) -> Task[list[T | Exception]]:
    """Advance `tasks` in step. One that raises gives its error, and the others go on."""
    running = dict(enumerate(tasks))
    ends: dict[int, T | Exception] = {}
    outputs: dict[int, Any] = dict.fromkeys(running)
    while running:
        asked = {}
        for key, task in list(running.items()):
            try:
                asked[key] = task.send(outputs[key])
            except StopIteration as stop:
                ends[key] = stop.value
            except Exception as error:
                ends[key] = error
        running = {key: running[key] for key in asked}
        if asked:
            answers = iter((yield [call for calls in asked.values() for call in calls]))
            outputs = {key: [next(answers) for _ in calls] for key, calls in asked.items()}
    return [ends[key] for key in sorted(ends)]


def each(tasks: Iterable[Task[T]]) -> Task[list[T]]:
    """As `together`, but the first error is raised."""
    ends = []
    for end in (yield from together(tasks)):
        if isinstance(end, Exception):
            raise end
        ends.append(end)
    return ends


def run(task: Task[T]) -> T:
    outputs: Any = None
    while True:
        try:
            calls = task.send(outputs)
        except StopIteration as stop:
            end: T = stop.value
            return end
        outputs = _answer(calls)


def _answer(calls: list[Call]) -> list[Reply]:
    batches = defaultdict(list)
    for call in calls:
        dtypes = tuple(map(str, call.rows.dtypes)) if len(calls) > 1 else ()
        batches[call.predict, dtypes].append(call)
    outputs: dict[Call, Reply] = {}
    for batch in batches.values():
        outputs.update(zip(batch, _answer_batch(batch), strict=True))
    return [outputs[call] for call in calls]


def _answer_batch(batch: list[Call]) -> list[Reply]:
    first = batch[0]
    try:
        if len(batch) == 1:
            return [first.predict(first.rows.copy())]  # a model may write to what it is given
        merged = first.predict(pd.concat([call.rows for call in batch], ignore_index=True))
    except Exception as error:
        if len(batch) == 1:
            return [error]
    else:
        return [*np.split(merged, np.cumsum([len(call.rows) for call in batch[:-1]]))]
    # Asked apart, the error falls only on the task whose rows caused it.
    return [output for call in batch for output in _answer_batch([call])]


class OutOfTime(Exception):
    """Ends a search from wherever it is. What was predicted until then still counts."""


class Deadline:
    """The time limit of one search, counted from now. None is no limit."""

    def __init__(self, seconds: float | None = None, whole: "Deadline | None" = None) -> None:
        """`whole` is one that this is a part of. It learns from this one's calls."""
        self._whole = whole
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

    @property
    def spent(self) -> float:
        """The share of the limit that has gone by."""
        return 1 - (self._end - time.monotonic()) / self._seconds if self.is_set else 0.0

    @property
    def is_near(self) -> bool:
        """Until it is, nothing need be done to have an answer in time."""
        return self.spent > _UNHURRIED

    def fits_one_call(self, rows: int) -> bool:
        """Whether the model is known to be quick enough for so many at once."""
        return rows <= self._batch_size("model")

    def sooner(self, seconds: float) -> "Deadline":
        """One that ends after `seconds`, or with this one."""
        return Deadline(max(1e-9, min(seconds, self._end - time.monotonic())), self)

    def check(self) -> None:
        if self.has_passed:
            raise OutOfTime

    def batches(self, size: int, of: Hashable = "model") -> Iterator[slice]:
        """Splits `size` rows into calls, by how long the earlier calls `of` the same kind took.

        The time of a call is how long the caller takes before it asks for the next slice.
        """
        start = 0
        while start < size:
            self.check()
            rows = int(min(self._batch_size(of), size - start))
            with self.timing(rows, of):
                yield slice(start, start + rows)
            start += rows

    @contextmanager
    def timing(self, rows: int, of: Hashable = "model") -> Iterator[None]:
        """Sizes the next batch by how long this call of `rows` takes."""
        began = time.monotonic()
        yield
        self._learn(rows, max(time.monotonic() - began, 1e-6), of)

    def _learn(self, rows: int, took: float, of: Hashable) -> None:
        if self._whole is not None:
            self._whole._learn(rows, took, of)
        most, quickest = self._paces.get(of, (1, math.inf))
        quickest = min(quickest, took)
        # Where even the smallest call is slow, smaller batches would only mean more calls.
        allowed = max(_SHARE_OF_A_BATCH * self._seconds, 2 * quickest)
        growth = _GROWTH if took < 1.25 * quickest else 0
        fitting = max(1, int(min(rows * max(allowed / took, growth), 1e9)))
        self._paces[of] = fitting if took > allowed else max(most, fitting), quickest

    def _batch_size(self, of: Hashable) -> float:
        return self._paces.get(of, (1,))[0] if self.is_set else math.inf

    def paced(self, function: Callable[[Floats], Array], X: Floats) -> Array:
        """`function(X)`, in batches. One row is always asked, so the question's own is judged."""
        if not self.is_set or len(X) <= 1:
            return function(X)
        return np.concatenate([function(X[batch]) for batch in self.batches(len(X), function)])
