"""joblib's workers, made to act as the calling process does and to end with it."""

import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib import import_module
from typing import Any, TypeVar

import joblib
from joblib.parallel import LokyBackend

T = TypeVar("T")

_SECONDS_BETWEEN_LOOKS = 0.2


def count(n_jobs: int | None) -> int:
    return int(joblib.effective_n_jobs(joblib.Parallel(n_jobs=n_jobs).n_jobs))


def run_all(tasks: Iterable[Callable[[], T]], n_jobs: int | None) -> Iterator[T]:
    """What each task gives, in order."""
    backend, _ = joblib.parallel.get_active_backend()
    return_as = "generator" if backend.supports_return_generator else "list"
    options = {"backend": _Tethered(backend)} if type(backend) is LokyBackend else {}
    parallel = joblib.Parallel(count(n_jobs), return_as=return_as, batch_size=1, **options)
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
