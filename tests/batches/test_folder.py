import errno
import itertools
import os
import pickle
import shutil

import pandas as pd
import pytest

import evocf
from evocf import loading
from evocf.batches import row_files
from evocf.batches.folder import Grouping
from tests.audits.support import audit_of


@pytest.fixture(scope="module")
def audit():
    people = audit_of({"a": [4, "young"], "b": ["met", 1]})
    return evocf.Audit(people._rows.reset_index(drop=True), people)


def run(audit, path):
    """Write or resume the folder. Gives the rows that had to be explained."""
    explained = []

    def explain(rows):
        explained.extend(rows.index)
        return [audit[row] for row in rows.index]

    folder = loading.folder_at(path)
    with folder.claim({"model": "ours"}, Grouping(audit._rows[["team"]]), lambda: None):
        assert list(folder.fill(explain, audit._rows, 2)) == list(range(len(audit)))
    return explained


@pytest.fixture
def path(audit, tmp_path):
    run(audit, tmp_path / "audit")
    return tmp_path / "audit"


@pytest.fixture
def opened(monkeypatch):
    """The numbers of the row files that get parsed."""
    numbers, load_file = [], loading.load_file

    def counting(path):
        numbers.append(int(path.stem))
        return load_file(path)

    monkeypatch.setattr(loading, "load_file", counting)
    return numbers


def assert_same(loaded, audit):
    pd.testing.assert_frame_equal(loaded.summary(), audit.summary(), check_index_type=False)
    for table in ("summary", "compare", "changes", "blockers"):
        for by in ("team", "home"):
            pd.testing.assert_frame_equal(getattr(loaded, table)(by), getattr(audit, table)(by))


def test_a_folder_loads_as_the_audit_that_it_holds(audit, path, tmp_path):
    loaded = evocf.load(path)
    assert_same(loaded, audit)
    assert_same(loaded[1:3], audit[1:3])
    assert (repr(loaded), repr(loaded[:0])) == (repr(audit), repr(audit[:0]))
    assert list(map(str, loaded)) == list(map(str, audit))
    assert loaded.summary()["blockers"][1][0].feature == "age"
    for name, each in {"disk": loaded, "memory": audit}.items():
        each.save(tmp_path / f"{name}.html", by="team", details=True)
    assert (tmp_path / "disk.html").read_bytes() == (tmp_path / "memory.html").read_bytes()


def test_a_pickle_or_a_saved_file_needs_the_folder_no_more(audit, path, tmp_path):
    pickled = pickle.dumps(evocf.load(path))
    evocf.load(path).save(tmp_path / "all.json")
    shutil.rmtree(path)
    assert_same(pickle.loads(pickled), audit)
    assert_same(evocf.load(tmp_path / "all.json"), audit)


def test_rows_are_read_when_they_are_asked_for(audit, path, opened, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(path, "copy")
    assert (run(audit, tmp_path / "copy"), opened) == ([], [])
    loaded = evocf.load("copy")
    loaded.compare("team")
    assert opened == [0]  # for the question
    monkeypatch.chdir(path)
    assert (loaded[-1].status, opened) == ("found", [0, 3])


def test_a_file_that_was_altered_is_never_trusted_even_under_its_old_date(audit, path):
    loaded, file = evocf.load(path), path / "rows" / "000003.json"
    before = file.stat()
    file.write_bytes(file.read_bytes().replace(b'"seed": 0', b'"seed": 1'))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(ValueError, match=r"000003\.json' was damaged, replaced or removed"):
        loaded[3]
    with pytest.warns(UserWarning, match="cover 3 of its 4 rows"):
        assert evocf.load(path).summary().index.tolist() == [0, 1, 2]
    assert run(audit, path) == [3]


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content.replace(b"not_found", b"failed"),
        lambda content: content[:-40],
        lambda content: b"\xff\x00" * 99,
    ],
)
def test_damaged_summary_lines_are_made_again_from_the_files(audit, path, damage):
    lines = path / "rows.summary"
    whole = lines.read_bytes()
    lines.write_bytes(damage(whole))
    assert_same(evocf.load(path), audit)
    assert (run(audit, path), lines.read_bytes()) == ([], whole)


def test_a_checksum_that_was_appended_to_a_cut_line_counts(audit, path):
    checksums = path / "rows.sha256"
    first, second, *rest = checksums.read_text().splitlines(keepends=True)
    checksums.write_text("".join([first, second[:30], second, *rest]))
    assert_same(evocf.load(path), audit)


def test_a_disk_that_fills_at_any_write_costs_one_row_at_most(audit, tmp_path, monkeypatch):
    sync, append = os.fsync, row_files.append_bytes

    def spend_a_write():
        if next(writes) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")

    def failing_sync(descriptor):
        spend_a_write()
        sync(descriptor)

    def cut_append(path, content):
        append(path, content[:50])
        spend_a_write()
        append(path, content[50:])

    monkeypatch.setattr(os, "fsync", failing_sync)
    monkeypatch.setattr(row_files, "append_bytes", cut_append)
    before_the_rows, per_row = 4, 3
    for failing in range(before_the_rows + per_row * len(audit)):
        path, writes = tmp_path / str(failing), itertools.count()
        with pytest.raises(OSError, match="No space left"):
            run(audit, path)
        saved = len(list(path.glob("rows/*.json")))
        assert len(run(audit, path)) <= len(audit) - saved + 1
        assert evocf.load(path).summary().equals(audit.summary())
        listed = (path / "rows.sha256").read_text().splitlines()
        assert [len(line) for line in listed] == [len("f" * 64 + "  rows/000000.json")] * 4


def test_what_is_no_folder_of_answers_is_refused(path):
    with pytest.raises(ValueError, match=r"is not an audit's folder: it has no audit\.json"):
        evocf.load(path / "rows")
    shutil.rmtree(path / "rows")
    with pytest.raises(ValueError, match="holds no finished row yet"):
        evocf.load(path)
