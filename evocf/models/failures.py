"""Lets a search go on past candidates on which a model raises.

Their outputs become NaN, which no judge accepts. An error does not say which row of a call caused
it, so the call is halved to find out.
"""

import traceback
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from evocf.arrays import Array, Ints
from evocf.models.calls import Call, Deadline, Predict, Reply, Task, ask, together
from evocf.models.model import record_by_record

T = TypeVar("T")

ON_MOST = "The model raised an error on most candidates"
# For halving one call. The first always finds a few rows at fault, and the second about 2 in 100.
_FEWEST_CALLS, _CALLS_PER_ROW = 64, 0.25
# Before a search has ended, only so many failures, and so many for each output, show "most".
_TELLING_FAILURES, _TELLING_ODDS = 32, 9


class Failures:
    """The candidates of one question that got no output.

    Attributes
    ----------
    error
        The first that a model raised on one, if any.
    """

    def __init__(self) -> None:
        self.error: Exception | None = None
        self._failed: set[int] = set()
        self._skipped: set[int] = set()
        self._errors: Counter[Predict] = Counter()
        self._outputs: Counter[Predict] = Counter()

    @property
    def count(self) -> int:
        return len(self._failed)

    @property
    def skipped(self) -> int:
        """How many shared a call with those, when no calls or time were left to tell them apart."""
        return len(self._skipped - self._failed)

    def passed_over(
        self, task: Task[T], own: pd.DataFrame, deadline: Deadline, *, thorough: bool
    ) -> Task[T]:
        """Runs `task`, with NaN for each row on which a model raises.

        A model that raises on the `own` row too has broken down. Unless `thorough`, the calls for
        halving are limited, and the rows that they do not reach get NaN as well.
        """
        replies: Any = None
        while True:
            try:
                calls = task.send(replies)
            except StopIteration as stop:
                end: T = stop.value
                return end
            asked = (self._answer(call, own, deadline, thorough) for call in calls)
            replies = yield from together(asked)

    def check(self) -> None:
        """At the end of a search: raise if a model failed on most candidates."""
        if any(errors > self._outputs[function] for function, errors in self._errors.items()):
            self._give_up()

    def _answer(
        self, call: Call, own: pd.DataFrame, deadline: Deadline, thorough: bool
    ) -> Task[Array]:
        if (attempt := record_by_record(call.predict)) is not None:
            (output,) = yield from ask([Call(attempt, call.rows)])
            return self._without_errors(call, output)
        (reply,) = yield [call]
        if not isinstance(reply, Exception):
            self._outputs[call.predict] += len(reply)
            return reply
        (sample,) = yield from ask([Call(call.predict, own.head(1))])
        size = len(call.rows)
        calls = 2 * size if thorough else max(_FEWEST_CALLS, int(_CALLS_PER_ROW * size))
        halving = _Halving(call, calls, deadline)
        # Shuffled, so that the rows that are reached are a fair sample. The first may be `own`.
        order = np.append(0, 1 + np.random.default_rng(0).permutation(size - 1))
        yield from self._single_out(halving, order, reply)
        self.error = self.error or reply
        return _filled(sample, size, halving.outputs)

    def _single_out(self, halving: "_Halving", part: Ints, reply: Reply) -> Task[bool]:
        """Whether the `reply` for the rows `part` was an output."""
        call = halving.call
        if not isinstance(reply, Exception):
            halving.outputs.append((part, reply))
            self._outputs[call.predict] += len(part)
            return True
        if len(part) == 1:
            self._note(call, part, reply)
            return False
        answered = 0
        for half in np.array_split(part, 2):
            if not halving.may_call():
                self._skipped.update(_keys(call.rows.iloc[half]))
                continue
            (again,) = yield [Call(call.predict, call.rows.iloc[half].reset_index(drop=True))]
            answered += yield from self._single_out(halving, half, again)
        if answered == 2:  # no row is at fault, but the size of the call or the moment
            raise reply
        return False

    def _without_errors(self, call: Call, output: Array) -> Array:
        cells = output if output.dtype == object else ()
        failed = np.flatnonzero([isinstance(cell, Exception) for cell in cells])
        self._outputs[call.predict] += len(output) - len(failed)
        if len(failed):
            self._note(call, failed, output[failed[0]])
            output[failed] = np.nan
        return output

    def _note(self, call: Call, failed: Ints, error: Exception) -> None:
        self.error = self.error or error
        self._failed.update(_keys(call.rows.iloc[failed]))
        self._errors[call.predict] += len(failed)
        errors, outputs = self._errors[call.predict], self._outputs[call.predict]
        if errors >= max(_TELLING_FAILURES, _TELLING_ODDS * outputs):
            self._give_up()

    def _give_up(self) -> None:
        assert self.error is not None
        self.error.add_note(f"{ON_MOST}, such as {described(self.error)}.")
        raise self.error


@dataclass
class _Halving:
    """A call that failed, and the `outputs` that its parts have given, with their positions."""

    call: Call
    calls_left: int
    deadline: Deadline
    outputs: list[tuple[Ints, Array]] = field(default_factory=list)

    def may_call(self) -> bool:
        self.calls_left -= 1
        return self.calls_left >= 0 and not self.deadline.has_passed


def described(error: Exception) -> str:
    """Its kind and place, without a candidate's values, which may be those of another record.

    So its message is given only if that stands word for word in the code that raised it.
    """
    *_, (frame, line) = traceback.walk_tb(error.__traceback__)
    code, message = frame.f_code, str(error)
    is_literal = any(isinstance(each, str) and each == message for each in code.co_consts)
    words = f" ({message})" if message and is_literal else ""
    return f"{type(error).__name__}{words} in {code.co_name}, line {line}"


def error_text(error: Exception) -> str:
    """What a failed row keeps of its error. That of a candidate is only `described`."""
    notes = [note for note in getattr(error, "__notes__", ()) if note.startswith(ON_MOST)]
    return f"{type(error).__name__}: {notes[0] if notes else error}"


def _keys(rows: pd.DataFrame) -> Iterator[int]:
    """Equal for a row that is asked about again, or by several models."""
    return (hash(repr(cells)) for cells in rows.to_numpy(object).tolist())


def _filled(sample: Array, size: int, outputs: list[tuple[Ints, Array]]) -> Array:
    """`size` outputs that are like the `sample`, and NaN where none is given."""
    dtypes = {sample.dtype, *(output.dtype for _, output in outputs)}
    are_floats = all(dtype.kind == "f" for dtype in dtypes)
    numbers = np.result_type(*dtypes) if are_floats else np.dtype(object)
    filled = np.full((size, *sample.shape[1:]), np.nan, numbers)
    for part, output in outputs:
        filled[part] = output
    return filled
