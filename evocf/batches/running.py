"""Spreads many rows over groups that share model calls, and over joblib's workers.

The workers are made to act as the calling process does, and to end with it.
"""

import math
import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from importlib import import_module
from typing import Any, TypeVar

import joblib
import pandas as pd
from joblib.externals.loky.process_executor import TerminatedWorkerError
from joblib.parallel import LokyBackend

from evocf.data.tables import Row
from evocf.models.calls import Task, run, together
from evocf.spec.target import Target

# More rows in step save few further calls, and each holds its search in memory.
GROUP_SIZE = 12
# The model and the data travel once per chunk. A few chunks each keep all workers busy to the end.
_CHUNKS_PER_WORKER = 3
_LARGEST_CHUNK = 20 * GROUP_SIZE
_DIED = "The worker process died on this row. The model may have crashed, or run out of memory."

T = TypeVar("T")
Explain = Callable[[Row, Target], Task[T]]
Fail = Callable[[Exception, Target], T]

_SECONDS_BETWEEN_LOOKS = 0.2


def explain_rows(
    explain: Explain[T],
    fail: Fail[T],
    rows: pd.DataFrame,
    targets: Sequence[Target],
    *,
    group_size: int,
    n_jobs: int | None,
) -> Iterator[T]:
    """Each row's result, in order. A row that ends its worker process fails alone."""
    count = count_workers(n_jobs)
    size = min(_LARGEST_CHUNK, math.ceil(len(rows) / count / _CHUNKS_PER_WORKER))
    size = group_size if count == 1 else max(1, size)

    def chunk(start: int, size: int) -> Callable[[], list[T]]:
        part = slice(start, start + size)
        return partial(_explain_chunk, explain, fail, rows.iloc[part], targets[part], group_size)

    done = 0
    while done < len(rows):
        try:
            chunks = (chunk(start, size) for start in range(done, len(rows), size))
            for results in run_all(chunks, n_jobs):
                done += len(results)
                yield from results
        except TerminatedWorkerError:
            # joblib cannot tell whose worker died. A row that runs alone leaves no doubt.
            for row in range(done, min(done + size, len(rows))):
                try:
                    (results,) = run_all([chunk(row, 1)], n_jobs)
                except TerminatedWorkerError:
                    results = [fail(RuntimeError(_DIED), targets[row])]
                yield from results
            done += size


def _explain_chunk(
    explain: Explain[T],
    fail: Fail[T],
    rows: pd.DataFrame,
    targets: Sequence[Target],
    group_size: int,
) -> list[T]:
    results = []
    for start in range(0, len(rows), group_size):
        group = range(start, min(start + group_size, len(rows)))
        ends = run(together(explain(rows.iloc[[row]], targets[row]) for row in group))
        results += [
            fail(end, targets[row]) if isinstance(end, Exception) else end
            for row, end in zip(group, ends, strict=True)
        ]
    return results


def count_workers(n_jobs: int | None) -> int:
    return int(joblib.effective_n_jobs(joblib.Parallel(n_jobs=n_jobs).n_jobs))


def run_all(tasks: Iterable[Callable[[], T]], n_jobs: int | None) -> Iterator[T]:
    """What each task gives, in order."""
    backend, _ = joblib.parallel.get_active_backend()
    return_as = "generator" if backend.supports_return_generator else "list"
    options = {"backend": _Tethered(backend)} if type(backend) is LokyBackend else {}
    parallel = joblib.Parallel(count_workers(n_jobs), return_as=return_as, batch_size=1, **options)
    # scikit-learn's settings belong to a thread, and can decide whether a pipeline runs at all.
    settings = sys.modules["sklearn"].get_config() if "sklearn" in sys.modules else None
    # Bound, not passed: Dask scatters arguments, and a lost worker would take the only copy along.
    yield from parallel(joblib.delayed(partial(_run, task, settings))() for task in tasks)


def _run(task: Callable[[], T], settings: dict[str, Any] | None) -> T:
    if settings is None:
        return task()
    with import_module("sklearn").config_context(**settings):
        return task()


class _Tethered(LokyBackend):  # type: ignore[misc]
    """joblib's default backend, whose workers would otherwise outlive a caller that is killed."""

    def __init__(self, backend: LokyBackend) -> None:
        self.__dict__.update(vars(backend))

    def configure(self, *args: Any, **options: Any) -> Any:
        own = getattr(self, "backend_kwargs", {})
        initargs = os.getpid(), own.get("initializer"), own.get("initargs", ())
        return super().configure(*args, **options | {"initializer": _start, "initargs": initargs})


def _start(caller: int, initializer: Callable[..., object] | None, initargs: Iterable[Any]) -> None:
    """Prepare a worker. `initializer` is the user's, from `joblib.parallel_config`."""
    if os.name == "posix":  # elsewhere, an orphan keeps its parent's id
        threading.Thread(target=_end_with, args=(caller,), daemon=True).start()
    if initializer is not None:
        initializer(*initargs)


def _end_with(caller: int) -> None:
    # Python's start methods give a handle on the caller, which under a fork server is not the
    # parent. loky's own gives none.
    handle = multiprocessing.parent_process()
    if handle is not None and handle.sentinel is not None:
        handle.join()
    else:
        while os.getppid() == caller:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
    os._exit(1)
