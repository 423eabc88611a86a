"""Runs the tasks of all requests a step at a time, so that they take turns at the model.

A model need not be thread-safe. A search ends when its request does, since nothing asks for its
next step.
"""

import asyncio
import sys
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, Generic, NamedTuple, TypeVar

from evocf.question.judging.calls import Call, Output, Task, run
from evocf.search.programs.solver import while_solving

T = TypeVar("T")

_SECONDS_BETWEEN_LOOKS = 0.1
# One for the process, since a notebook may start several servers on one model.
_TURN = threading.Lock()


class ModelError(Exception):
    """The model raised an error, or gave what it must not."""


class Done(NamedTuple, Generic[T]):
    value: T


class Runner:
    def __init__(self) -> None:
        self._jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._settings = _thread_settings()

    def work(self, goes_on: Callable[[], bool]) -> None:
        """Makes the calling thread the model's."""
        with self._settings():
            while goes_on():
                with suppress(Empty):
                    self._jobs.get(timeout=_SECONDS_BETWEEN_LOOKS)()

    async def do(self, function: Callable[[], T]) -> T:
        """What `function` gives on the model's thread."""
        future: Future[T] = Future()
        self._jobs.put(partial(_fulfil, future, function))
        return await asyncio.wrap_future(future)

    async def steps(self, task: Task[T], *, solves: bool = False) -> AsyncIterator[int | Done[T]]:
        """How many rows `task` has asked about after each batch, and last what it gives.

        If it `solves` programs, other requests get their turns while the solver runs.
        """
        outputs: Any = None
        asked = 0
        while True:
            step = await (self._do_apart if solves else self.do)(partial(_advance, task, outputs))
            if isinstance(step, Done):
                yield step
                return
            outputs = await self.do(partial(run, _relay(step)))
            asked += len(step[0].rows)
            yield asked

    async def finish(self, task: Task[T]) -> T:
        return await end_of(self.steps(task))

    async def _do_apart(self, function: Callable[[], T]) -> T:
        future: Future[T] = Future()
        abandoned = threading.Event()

        def job() -> None:
            while_solving.set(partial(_turn_lent, abandoned))
            with self._settings():
                _fulfil(future, function)

        # No daemon: the solver's C++ would abort the process if Python ended under it.
        threading.Thread(target=job, daemon=False).start()
        try:
            return await asyncio.wrap_future(future)
        finally:
            abandoned.set()


async def end_of(steps: AsyncIterator[int | Done[T]]) -> T:
    ends: list[T] = [step.value async for step in steps if isinstance(step, Done)]
    return ends[0]


@contextmanager
def _turn_lent(abandoned: threading.Event) -> Iterator[None]:
    if abandoned.is_set():
        raise TimeoutError  # which ends a proof, as its time limit would
    _TURN.release()
    try:
        yield
    finally:
        _TURN.acquire()


def _thread_settings() -> Callable[[], AbstractContextManager[Any]]:
    """scikit-learn's settings belong to a thread, and can decide whether a pipeline runs at all."""
    sklearn = sys.modules.get("sklearn")
    return partial(sklearn.config_context, **sklearn.get_config()) if sklearn else nullcontext


def _fulfil(future: "Future[T]", function: Callable[[], T]) -> None:
    with _TURN:
        if not future.set_running_or_notify_cancel():
            return
        try:
            future.set_result(function())
        except SystemExit as error:  # it would end the server
            future.set_exception(ModelError(f"The model tried to exit, with {error.code!r}."))
        except Exception as error:
            future.set_exception(error)


def _advance(task: Task[T], outputs: Any) -> list[Call] | Done[T]:
    try:
        return task.send(outputs)
    except StopIteration as stop:
        return Done(stop.value)
    except Exception as error:
        if any(error is output for output in outputs or ()):
            raise ModelError(f"The model failed. {type(error).__name__}: {error}") from error
        raise


def _relay(calls: list[Call]) -> Task[list[Output]]:
    return (yield calls)
