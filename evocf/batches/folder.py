"""A batch's folder: one owner at a time, one question, and only the rows that answer it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Generic

import filelock
import pandas as pd

from evocf.batches.batch import A, Store, result_of
from evocf.batches.legacy import asks_as_the_first
from evocf.batches.row_files import ROWS, RowEntry, RowFiles
from evocf.batches.summary import Summary, summarise
from evocf.files.atomic import remove_drafts
from evocf.files.documents import Format
from evocf.files.fields import dump_fields, load_fields
from evocf.spec.schema import Schema

MANIFEST, GROUPING, SUMMARY = "audit.json", "grouping.json", "summary.csv"
_MANIFEST_FORMAT = Format("evocf-audit", 1)
_GROUPING_FORMAT = Format("evocf-audit-grouping", 1)
_LOCK = ".lock"


@dataclass(frozen=True, eq=False)
class Grouping:
    """How the last run was told to report. `groups` has a line for every row, done or not."""

    groups: pd.DataFrame
    reference: list[Any] | None = None
    budget: float | None = None
    title: str | None = None
    about: dict[str, str] | None = None

    def __post_init__(self) -> None:
        if self.budget is not None and not self.budget >= 0:
            raise ValueError(f"budget must be at least 0, not {self.budget!r}.")


class Folder(Generic[A]):
    """Anyone may read it at any time. Only its owner writes, within `claim`.

    `load` opens the file of one row.
    """

    def __init__(self, path: Path, load: Callable[[Path], A]) -> None:
        self.path, self.row_files = path, RowFiles(path, load)

    def question(self) -> dict[str, str]:
        """A digest of each of its parts."""
        if not (self.path / MANIFEST).exists():
            raise ValueError(f"{str(self.path)!r} is not an audit's folder: it has no {MANIFEST}.")
        return _MANIFEST_FORMAT.read(self.path / MANIFEST, lambda stored: dict(stored["question"]))

    def grouping(self) -> Grouping | None:
        """None for a folder of the first release, which kept no groups."""
        if not (path := self.path / GROUPING).exists():
            return None
        return _GROUPING_FORMAT.read(path, lambda stored: load_fields(Grouping, stored, {}))

    def store(self) -> "FolderStore[A]":
        """The rows that are done or failed."""
        self.question()  # it refuses any other folder
        if self.row_files.has_checksums:
            entries = list(self.row_files.entries())
        else:
            entries = list(self.row_files.entries_without_checksums(asks_as_the_first()))
        if not entries:
            raise ValueError(f"{str(self.path)!r} holds no finished row yet.")
        if (grouping := self.grouping()) is None:
            return FolderStore(self.row_files, entries, self._rows_in_summary())
        return FolderStore(self.row_files, entries, len(grouping.groups), grouping.groups)

    @contextmanager
    def claim(
        self, question: dict[str, str], grouping: Grouping, check: Callable[[], None]
    ) -> Iterator[None]:
        """Own the folder for `question`. The system frees the lock however its owner ends.

        If the folder was begun before, `check` may refuse it before anything is written.
        """
        self.path.mkdir(exist_ok=True)
        lock = filelock.FileLock(self.path / _LOCK)
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            raise ValueError(
                f"{str(self.path)!r} is in use by another audit. Wait for it, or give another "
                "--out."
            ) from None
        try:
            if (self.path / MANIFEST).exists():
                check()
            else:
                _MANIFEST_FORMAT.write(self.path / MANIFEST, {"question": question})
            remove_drafts(self.path)
            (self.path / ROWS).mkdir(exist_ok=True)
            _GROUPING_FORMAT.write(self.path / GROUPING, dump_fields(grouping, {}))
            yield
        finally:
            lock.release()

    def fill(
        self, explain: Callable[[pd.DataFrame], Sequence[A]], rows: pd.DataFrame, size: int
    ) -> Iterator[int]:
        """Answer the rows that are open or failed, in blocks of `size`.

        Yields the number of every row, in order, once its file is in place.
        """
        done = {entry.row: entry for entry in self.finished()}
        self.row_files.restart(done.values())
        for start in range(0, len(rows), size):
            block = range(start, min(start + size, len(rows)))
            if open_rows := [row for row in block if row not in done]:
                for row, answer in zip(open_rows, explain(rows.iloc[open_rows]), strict=True):
                    self.row_files.add(row, answer)
            yield from block

    def finished(self) -> list[RowEntry]:
        """The rows that a resume keeps."""
        entries = self.row_files.entries() if self.row_files.has_checksums else ()
        return [entry for entry in entries if entry.line.status != "failed"]

    def require(self, question: dict[str, str]) -> None:
        """Refuse any question but the folder's own."""
        earlier = self.question()
        if changed := [part for part in question if earlier.get(part) != question[part]]:
            raise ValueError(
                f"{str(self.path)!r} holds an audit of another question: its "
                f"{' and '.join(changed)} changed. Repeat the earlier command to resume it, or "
                "give another --out."
            )

    def _rows_in_summary(self) -> int | None:
        """For a folder without a grouping. Its summary is written last, with a line per row."""
        with suppress(FileNotFoundError, ValueError):
            return len(pd.read_csv(self.path / SUMMARY, usecols=[0]))
        return None


@dataclass(frozen=True, eq=False)
class FolderStore(Store[A]):
    """Holds each row's summary line, and reads its answer when that is asked for.

    A finished batch has `total` rows, which is None if that is unknown. `groups` has a line for
    each of those.
    """

    row_files: RowFiles[A]
    entries: list[RowEntry]
    total: int | None
    groups: pd.DataFrame | None = None

    def __len__(self) -> int:
        return len(self.entries)

    def answer(self, position: int) -> A:
        return self.row_files.answer(self.entries[position])

    def part(self, positions: Sequence[int]) -> "FolderStore[A]":
        entries = [self.entries[position] for position in positions]
        return FolderStore(self.row_files, entries, len(entries))

    def outcomes(self) -> list[str]:
        return [entry.line.outcome for entry in self.entries]

    def summary(self, index: "pd.Index[Any]") -> Summary:
        if not self.entries:
            return summarise([], index, None, None)
        first, lines = result_of(self.first), (entry.line for entry in self.entries)
        return summarise(lines, index, first, first.target, self.unfinished)

    @cached_property
    def first(self) -> A:
        """It stands for all in its kind and its question."""
        return self.answer(0)

    @property
    def schema(self) -> Schema:
        return result_of(self.first).schema

    @property
    def unfinished(self) -> str:
        """A warning that rows are missing, or else empty."""
        if len(self.entries) == self.total:
            return ""
        whole = "an unknown number of" if self.total is None else f"its {self.total:,}"
        return (
            f"This audit is unfinished: the figures cover {len(self.entries):,} of {whole} rows, "
            "which may differ from the rest. Repeat its command to finish it."
        )

    def grouped(self, groups: pd.DataFrame) -> "FolderStore[A]":
        """With `groups` in place of the folder's own."""
        return replace(self, total=len(groups), groups=groups)

    def rows(self) -> pd.DataFrame:
        """Each row's features and groups, under its number."""
        features, numbers = list(self.schema.features), [entry.row for entry in self.entries]
        if self.total is not None and numbers[-1] >= self.total:
            raise ValueError(
                f"The folder has row {numbers[-1]}, but lists only {self.total:,} rows."
            )
        table = pd.DataFrame([entry.cells for entry in self.entries], numbers, features)
        if self.groups is None:
            return table
        return table.drop(columns=self.groups.columns, errors="ignore").join(self.groups)
