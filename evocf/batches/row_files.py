"""Which row files a folder vouches for, and what each of them says in short.

A result cannot show which model or data it came from. So the folder lists the checksum of each
file that it wrote, and trusts no other. Beside that list it keeps each row's summary line, to
spare reading the file. A summary line that is missing or damaged is made again from the file.
"""

import hashlib
import json
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, NamedTuple

from evocf.batches.batch import A, result_of
from evocf.batches.legacy import Belongs
from evocf.batches.summary import SummaryLine, summary_line
from evocf.files.atomic import append_bytes, write_bytes
from evocf.files.values import dump_value, load_value
from evocf.result.result import Result
from evocf.result.tables import Change, cells

ROWS, CHECKSUMS, SUMMARY_LINES = "rows", "rows.sha256", "rows.summary"
# Not anchored, since an earlier release could append a line to one that a full disk had cut.
_LISTED = re.compile(r"([0-9a-f]{64})  rows/([0-9]{1,18})\.json")
_VERSION = 2  # of the summary lines; raise it when a result would give another line


class RowEntry(NamedTuple):
    """What is known of a row without reading its file.

    While the file keeps its `stamp`, its checksum need not be computed again. `cells` holds the
    row's value of each feature.
    """

    row: int
    checksum: str
    stamp: list[int]
    cells: list[Any]
    line: SummaryLine


class RowFiles(Generic[A]):
    """The row files of `folder`. `load` opens one of them."""

    def __init__(self, folder: Path, load: Callable[[Path], A]) -> None:
        self.folder, self._load = folder, load

    @property
    def has_checksums(self) -> bool:
        """The first release kept none."""
        return (self.folder / CHECKSUMS).exists()

    def entries(self) -> Iterator[RowEntry]:
        """Of each listed file that is still as it was written, in the rows' order."""
        listed = defaultdict(set)
        text = (self.folder / CHECKSUMS).read_text("ascii", "replace")
        for checksum, number in _LISTED.findall(text):
            listed[int(number)].add(checksum)
        known = {entry.row: entry for entry in self._read_summary_lines()}
        for row in sorted(listed):
            if (entry := self._verified(row, listed[row], known.get(row))) is not None:
                yield entry

    def entries_without_checksums(self, belongs: Belongs) -> Iterator[RowEntry]:
        """For a folder without checksums: of each result that `belongs`."""
        names = (path.stem for path in (self.folder / ROWS).glob("*.json"))
        for row in sorted({int(name) for name in names if name.isdecimal()}):
            answer = self._readable(row)
            if isinstance(answer, Result) and belongs(answer):
                yield self._entry(row, answer)

    def answer(self, entry: RowEntry) -> A:
        answer = self._readable(entry.row)
        if answer is None or self._checksum(entry.row) != entry.checksum:
            raise ValueError(
                f"{str(self._path(entry.row))!r} was damaged, replaced or removed. Delete it, "
                "repeat the command that wrote the folder, and load the folder again."
            )
        return answer

    def restart(self, entries: Collection[RowEntry]) -> None:
        """List only `entries`. Both lists then end in a whole line, however the last run ended."""
        write_bytes(self.folder / CHECKSUMS, b"".join(map(self._checksum_line, entries)))
        write_bytes(self.folder / SUMMARY_LINES, b"".join(map(_dump_entry, entries)))

    def add(self, row: int, answer: A) -> None:
        """The row counts as done once its checksum is listed, so its file is written first."""
        answer.save(self._path(row))
        entry = self._entry(row, result_of(answer))
        append_bytes(self.folder / CHECKSUMS, self._checksum_line(entry))
        append_bytes(self.folder / SUMMARY_LINES, _dump_entry(entry))

    def load(self, row: int) -> A:
        """Unchecked, for the folder's owner."""
        return self._load(self._path(row))

    def _verified(self, row: int, listed: set[str], known: RowEntry | None) -> RowEntry | None:
        if not self._path(row).is_file():
            return None
        stamp = self._stamp(row)
        if known is not None and known.checksum in listed and known.stamp == stamp:
            return known
        if (checksum := self._checksum(row)) not in listed:
            return None
        if known is not None and known.checksum == checksum:  # as in a copy of the folder
            return known._replace(stamp=stamp)
        answer = self._readable(row)
        return None if answer is None else self._entry(row, result_of(answer))

    def _entry(self, row: int, result: Result) -> RowEntry:
        values = [
            next(iter(cells(name, feature, result.row)), None)  # a failed result holds no row
            for name, feature in result.schema.features.items()
        ]
        stamp = self._stamp(row)
        return RowEntry(row, self._checksum(row), stamp, values, summary_line(result))

    def _read_summary_lines(self) -> Iterator[RowEntry]:
        with suppress(FileNotFoundError), (self.folder / SUMMARY_LINES).open("rb") as file:
            yield from filter(None, map(_load_entry, file))

    def _readable(self, row: int) -> A | None:
        with suppress(FileNotFoundError, ValueError):
            return self.load(row) if self._path(row).is_file() else None
        return None

    def _path(self, row: int) -> Path:
        return self.folder / ROWS / f"{row:06}.json"

    def _stamp(self, row: int) -> list[int]:
        """Any write moves the time of the last change, even one that restores the file's date."""
        status = self._path(row).stat()
        return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]

    def _checksum(self, row: int) -> str:
        return hashlib.sha256(self._path(row).read_bytes()).hexdigest()

    def _checksum_line(self, entry: RowEntry) -> bytes:
        """As `sha256sum` writes it."""
        return f"{entry.checksum}  {ROWS}/{self._path(entry.row).name}\n".encode()


def _dump_entry(entry: RowEntry) -> bytes:
    """A line of JSON behind its seal."""
    stored = dump_value([entry.row, entry.checksum, entry.stamp, entry.cells, list(entry.line)])
    text = json.dumps(stored, allow_nan=False).encode()
    return b"%b %b\n" % (_seal(text), text)


def _load_entry(sealed: bytes) -> RowEntry | None:
    """None for a line that is cut, altered or of another version."""
    seal, _, text = sealed.rstrip().partition(b" ")
    if seal != _seal(text):
        return None
    row, checksum, stamp, values, fields = load_value(json.loads(text))
    line = SummaryLine(*fields)
    line = line._replace(
        actions=[Change(*change) for change in line.actions],
        effects=[Change(*change) for change in line.effects],
    )
    return RowEntry(row, checksum, stamp, values, line)


def _seal(text: bytes) -> bytes:
    return b"%d:%08x" % (_VERSION, zlib.crc32(text))
