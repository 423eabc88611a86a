"""Spreads many rows over groups that share model calls, and over joblib's workers."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import joblib
import pandas as pd

from evocf.answer.result import Result
from evocf.question.calls import Task, run, together
from evocf.question.target import Target

# More rows in step save few further calls, and each holds its search in memory.
GROUP_SIZE = 12
# The model and the data travel once per chunk. A few chunks each keep all workers busy to the end.
_CHUNKS_PER_WORKER = 3
_LARGEST_CHUNK = 20 * GROUP_SIZE

Explain = Callable[[pd.DataFrame, Target], Task[Result]]
Fail = Callable[[Exception, Target], Result]


def explain_rows(
    explain: Explain,
    fail: Fail,
    rows: pd.DataFrame,
    targets: Sequence[Target],
    *,
    group_size: int,
    n_jobs: int | None,
) -> Iterator[Result]:
    """Each row's result, in order."""
    backend, _ = joblib.parallel.get_active_backend()
    return_as = "generator" if backend.supports_return_generator else "list"
    parallel = joblib.Parallel(n_jobs=n_jobs, return_as=return_as, batch_size=1)
    workers = joblib.effective_n_jobs(parallel.n_jobs)
    size = min(_LARGEST_CHUNK, math.ceil(len(rows) / workers / _CHUNKS_PER_WORKER))
    size = group_size if workers == 1 else max(1, size)
    # Bound, not passed: Dask scatters arguments, and a lost worker would take the only copy along.
    chunks = (
        partial(_explain_chunk, explain, fail, rows.iloc[at : at + size], targets[at : at + size])
        for at in range(0, len(rows), size)
    )
    for results in parallel(joblib.delayed(chunk)(group_size) for chunk in chunks):
        yield from results


def _explain_chunk(
    explain: Explain, fail: Fail, rows: pd.DataFrame, targets: Sequence[Target], group_size: int
) -> list[Result]:
    results = []
    for start in range(0, len(rows), group_size):
        group = range(start, min(start + group_size, len(rows)))
        ends = run(together(explain(rows.iloc[[row]], targets[row]) for row in group))
        results += [
            fail(end, targets[row]) if isinstance(end, Exception) else end
            for row, end in zip(group, ends, strict=True)
        ]
    return results
