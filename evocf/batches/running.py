"""Spreads many rows over groups that share model calls, and over joblib's workers."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

import pandas as pd
from joblib.externals.loky.process_executor import TerminatedWorkerError

from evocf.batches import workers
from evocf.question.frames.tables import Row
from evocf.question.judging.calls import Task, run, together
from evocf.question.target import Target

# More rows in step save few further calls, and each holds its search in memory.
GROUP_SIZE = 12
# The model and the data travel once per chunk. A few chunks each keep all workers busy to the end.
_CHUNKS_PER_WORKER = 3
_LARGEST_CHUNK = 20 * GROUP_SIZE
_DIED = "The worker process died on this row. The model may have crashed, or run out of memory."

T = TypeVar("T")
Explain = Callable[[Row, Target], Task[T]]
Fail = Callable[[Exception, Target], T]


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
    count = workers.count(n_jobs)
    size = min(_LARGEST_CHUNK, math.ceil(len(rows) / count / _CHUNKS_PER_WORKER))
    size = group_size if count == 1 else max(1, size)

    def chunk(start: int, size: int) -> Callable[[], list[T]]:
        part = slice(start, start + size)
        return partial(_explain_chunk, explain, fail, rows.iloc[part], targets[part], group_size)

    done = 0
    while done < len(rows):
        try:
            chunks = (chunk(start, size) for start in range(done, len(rows), size))
            for results in workers.run_all(chunks, n_jobs):
                done += len(results)
                yield from results
        except TerminatedWorkerError:
            # joblib cannot tell whose worker died. A row that runs alone leaves no doubt.
            for row in range(done, min(done + size, len(rows))):
                try:
                    (results,) = workers.run_all([chunk(row, 1)], n_jobs)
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
