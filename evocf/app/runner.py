"""Runs the tasks of all requests in turns, so that only one of them is at the model at a time.

A model need not be thread-safe. A search ends when its request does, since nothing asks for its
next turn.
"""

import asyncio
import sys
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, Generic, NamedTuple, TypeVar

from evocf.models.calls import Call, Reply, Task, run
from evocf.proofs.program.solver import while_solving

T = TypeVar("T")

_SECONDS_BETWEEN_LOOKS = 0.1
_SECONDS_OF_A_TURN = 0.05  # at least; shorter ones would spend a search's time on progress
# One for the process, since a notebook may start several servers on one model.
_TURN = threading.Lock()


class ModelError(Exception):
    """The model raised an error, or gave what it must not."""


class Done(NamedTuple, Generic[T]):
    value: T


class _Running(Generic[T]):
    """A task that is under way."""

    def __init__(self, task: Task[T]) -> None:
        self._task, self._asked = task, 0
        self._outputs: Any = None

    def take_turn(self) -> int | Done[T]:
        end = time.monotonic() + _SECONDS_OF_A_TURN
        while True:
            try:
                calls = self._task.send(self._outputs)
            except StopIteration as stop:
                return Done(stop.value)
            except Exception as error:
                if any(error is output for output in self._outputs or ()):
                    failure = f"The model failed. {type(error).__name__}: {error}"
                    raise ModelError(failure) from error
                raise
            self._outputs = run(_relay(calls))
            self._asked += len(calls[0].rows)
            if time.monotonic() > end:
                return self._asked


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
        """How many rows `task` has asked about after each turn, and last what it gives.

        If it `solves` programs, other requests get their turns while the solver runs.
        """
        running, do = _Running(task), self._do_apart if solves else self.do
        while True:
            yield (step := await do(running.take_turn))
            if isinstance(step, Done):
                return

    async def finish(self, task: Task[T]) -> T:
        ends: list[T] = [step.value async for step in self.steps(task) if isinstance(step, Done)]
        return ends[0]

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


def _relay(calls: list[Call]) -> Task[list[Reply]]:
    return (yield calls)
