import pytest

from evocf.files import documents
from evocf.files.documents import Format

NOTE = Format("evocf-note", 2)


def read(path):
    return NOTE.read(path, lambda stored: stored["text"])


@pytest.mark.parametrize("version", [1, 2])
def test_this_version_and_older_ones_are_read(tmp_path, version):
    Format("evocf-note", version).write(tmp_path / "n.json", {"text": "é\ud800"})
    assert read(tmp_path / "n.json") == "é\ud800"


def test_a_file_goes_through_each_later_migration_in_order(tmp_path):
    steps = {n: lambda stored, n=n: {"text": f"{stored['text']} {n}"} for n in (1, 2, 4)}
    NOTE.write(tmp_path / "n.json", {"text": "after"})
    assert Format("evocf-note", 5, steps).read(tmp_path / "n.json", dict) == {"text": "after 2 4"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "cut short or is not JSON"),
        (b'{"format": "evocf-note", "vers', "cut short or is not JSON"),
        (b"\x80\x04\x95", "cut short or is not JSON"),
        pytest.param(b"[" * 100_000, "cut short or is not JSON", id="deep"),
        (b"[1]", "not an evocf-note file"),
        (b'{"format": "evocf-schema"}', "Its format is 'evocf-schema'"),
        (b'{"format": "evocf-note", "version": "1"}', "its version is '1'"),
        (b'{"format": "evocf-note", "version": 3}', "version 3, and this evocf reads up to 2"),
        (b'{"format": "evocf-note", "version": 2}', "is damaged: KeyError: 'text'"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, content, message):
    (tmp_path / "n.json").write_bytes(content)
    with pytest.raises(ValueError, match=rf"n\.json' .*{message}"):
        read(tmp_path / "n.json")


def test_an_oversized_file_is_refused(tmp_path, monkeypatch):
    NOTE.write(tmp_path / "n.json", {"text": ""})
    monkeypatch.setattr(documents, "MAX_BYTES", 10)
    with pytest.raises(ValueError, match="larger than the limit of 10 bytes"):
        read(tmp_path / "n.json")


def test_nan_is_never_written(tmp_path):
    with pytest.raises(ValueError, match="not JSON compliant"):
        NOTE.write(tmp_path / "n.json", {"text": float("nan")})
    assert not list(tmp_path.iterdir())
