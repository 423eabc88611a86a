"""An audit's folder: one owner at a time, one question, and only the rows that answer it."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import filelock
import pandas as pd

from evocf.advice.advice import Advice
from evocf.answer.result import Result
from evocf.audits.comparison import Terms
from evocf.files.atomic import naming, write_text
from evocf.files.documents import Format, Json
from evocf.files.fields import dump_fields, load_fields
from evocf.loading import load
from evocf.question.frames.tables import row_cells

FORMAT = Format("evocf-audit", 1)
_GROUPING_FORMAT = Format("evocf-audit-grouping", 1)
MANIFEST, GROUPING, CHECKSUMS = "audit.json", "grouping.json", "rows.sha256"
_LOCK = ".lock"

Answer = Result | Advice
ExplainRows = Callable[[pd.DataFrame], Sequence[Answer]]


@dataclass(frozen=True, eq=False)
class Grouping:
    """How the last run was told to report. `groups` has a line for every row, done or not."""

    groups: pd.DataFrame
    reference: list[Any] | None = None
    budget: float | None = None

    def __post_init__(self) -> None:
        Terms(self.reference, self.budget)

    def save(self, folder: Path) -> None:
        _GROUPING_FORMAT.write(folder / GROUPING, dump_fields(self, {}))

    @staticmethod
    def load(folder: Path) -> "Grouping | None":
        """None for a folder of a release that kept no groups."""

        def build(stored: Json) -> Grouping:
            return load_fields(Grouping, stored, {})

        path = folder / GROUPING
        return _GROUPING_FORMAT.read(path, build) if path.exists() else None


@contextmanager
def claim(folder: Path, question: dict[str, str]) -> Iterator[None]:
    """Own `folder` for `question`. The system frees the lock however its owner ends."""
    folder.mkdir(exist_ok=True)
    lock = filelock.FileLock(folder / _LOCK)
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise ValueError(
            f"{str(folder)!r} is in use by another audit. Wait for it, or give another --out."
        ) from None
    try:
        _require_question(folder, question)
        (folder / "rows").mkdir(exist_ok=True)
        yield
    finally:
        lock.release()


def _require_question(folder: Path, question: dict[str, str]) -> None:
    if not (folder / MANIFEST).exists():
        FORMAT.write(folder / MANIFEST, {"question": question})
        write_text(folder / CHECKSUMS, "")
    earlier = question_of(folder)
    if changed := [part for part in question if earlier.get(part) != question[part]]:
        raise ValueError(
            f"{str(folder)!r} holds an audit of another question: its {' and '.join(changed)} "
            "changed. Repeat the earlier command to resume it, or give another --out."
        )


def question_of(folder: Path) -> dict[str, str]:
    if not (folder / MANIFEST).exists():
        raise ValueError(f"{str(folder)!r} is not an audit's folder: it has no {MANIFEST}.")
    return FORMAT.read(folder / MANIFEST, lambda stored: dict(stored["question"]))


def results(folder: Path, explain: ExplainRows, rows: pd.DataFrame, size: int) -> Iterator[Answer]:
    """Each row's answer, in order, saved in blocks of `size`. Only one block is in memory.

    A result cannot show which model or data it came from. So the folder lists the checksum of
    each file that it wrote, and keeps no other.
    """
    checksums = folder / CHECKSUMS
    if not checksums.exists():
        write_text(checksums, "".join(f"{line}\n" for line in _adopted(folder, explain, rows)))
    own = _own(folder)
    for start in range(0, len(rows), size):
        block = {}
        for row in range(start, min(start + size, len(rows))):
            is_own = _path(folder, row).is_file() and _checksum(folder, row) in own
            block[row] = _saved(folder, row) if is_own else None
        if open_rows := [row for row, result in block.items() if result is None]:
            for row, result in zip(open_rows, explain(rows.iloc[open_rows]), strict=True):
                result.save(_path(folder, row))
                with naming(checksums), checksums.open("a", encoding="ascii") as file:
                    print(_checksum(folder, row), file=file)
                block[row] = result
        yield from filter(None, block.values())


def saved_results(folder: Path) -> Iterator[tuple[int, Result]]:
    """The number and result of each row that is done or failed, one at a time.

    Files that are damaged or were replaced are left out. Without checksums, that goes for those
    that state another question than the first.
    """
    own, question = _own(folder) if (folder / CHECKSUMS).exists() else None, None
    for row in sorted({int(p.stem) for p in folder.glob("rows/*.json") if p.stem.isdecimal()}):
        is_own = _path(folder, row).is_file() and (own is None or _checksum(folder, row) in own)
        saved = _loaded(folder, row) if is_own else None
        if isinstance(saved, Advice):
            raise ValueError(f"{str(folder)!r} holds advice. A report needs an audit by explain.")
        if saved is not None:
            question = question or _question(saved)
            if own is not None or _question(saved) == question:
                yield row, saved


def _own(folder: Path) -> set[str]:
    return set((folder / CHECKSUMS).read_text("ascii", "replace").splitlines())


def _path(folder: Path, row: int) -> Path:
    return folder / "rows" / f"{row:06}.json"


def _checksum(folder: Path, row: int) -> str:
    """A line as `sha256sum` writes it."""
    path = _path(folder, row)
    return f"{hashlib.sha256(path.read_bytes()).hexdigest()}  rows/{path.name}"


def _saved(folder: Path, row: int) -> Answer | None:
    """An earlier run's answer. A row that failed or whose file is damaged is tried again."""
    answer = _loaded(folder, row)
    return None if answer is None or answer.status == "failed" else answer


def _loaded(folder: Path, row: int) -> Answer | None:
    with suppress(FileNotFoundError, ValueError):
        if isinstance(answer := load(_path(folder, row)), Result | Advice):
            return answer
    return None


def _adopted(folder: Path, explain: ExplainRows, rows: pd.DataFrame) -> Iterator[str]:
    """For a folder without checksums, those of the files that state this question and their row."""
    question = cache(lambda: _question(explain(rows[:1])[0]))
    for row in range(len(rows)):
        saved = _saved(folder, row)
        fits = isinstance(saved, Result) and _is_of(saved, rows.iloc[[row]])
        if fits and _question(saved) == question():
            yield _checksum(folder, row)


def _question(result: Any) -> tuple[Any, ...]:
    method = [result.method.get(key) for key in ("name", "max_evaluations", "time_limit")]
    return result.target, result.constraints, result.distance, result.seed, method


def _is_of(result: Result, row: pd.DataFrame) -> bool:
    with suppress(ValueError):
        given, saved = row_cells(row, result.schema), row_cells(result.row, result.schema)
        return all(cell.equals(saved[name]) for name, cell in given.items())
    return False
