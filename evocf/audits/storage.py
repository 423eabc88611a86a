"""A whole audit as one versioned JSON file."""

import json
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TypeVar

import pandas as pd

from evocf.files import documents
from evocf.files.documents import Format, Json, PathOrFile, name_of_file
from evocf.files.fields import Codec
from evocf.files.values import dump_labelled, load_labelled
from evocf.result.result import Result
from evocf.result.storage import CODECS, dump_result, load_result
from evocf.search.settings import RECORDED

A = TypeVar("A")

FORMAT = Format("evocf-audit-results", 1)
# Stated once. A result repeats only those in which it differs, such as a target of its own.
_QUESTION = (*RECORDED, "target")
_FROZEN = ("schema", "constraints")  # so the results that are loaded can share them
_ENVELOPE = 200  # bytes; more than the format's name, its version and the keys take


def audit_document(path: PathOrFile, rows: pd.DataFrame, results: Sequence[Result]) -> Json:
    """Stops as soon as the file at `path` would be too large to load."""
    first = dump_result(results[0]) if results else {}
    question = {key: first[key] for key in _QUESTION if key in first}
    texts = {key: json.dumps(value) for key, value in question.items()}  # since True == 1
    body: Json = {"rows": dump_labelled(rows), "question": question, "results": []}
    size = _ENVELOPE + len(json.dumps(body))
    for position, result in enumerate(results):
        stored = dump_result(result)
        own = {k: v for k, v in stored.items() if k not in texts or json.dumps(v) != texts[k]}
        if (size := size + len(json.dumps(own)) + len(", ")) > documents.MAX_BYTES:
            raise ValueError(
                f"Cannot save {name_of_file(path)!r}: it would pass the limit of "
                f"{documents.MAX_BYTES:,} bytes at row {position:,} of {len(results):,}, and could "
                "not be loaded. Save slices of the audit, or its .csv and .html."
            )
        body["results"].append(own)
    return FORMAT.document(body)


def load_audit(kind: Callable[[pd.DataFrame, list[Result]], A], stored: Json) -> A:
    rows = load_labelled(stored["rows"])
    if len(rows) != len(stored["results"]):
        raise ValueError("the rows and their results differ in number")
    question = stored["question"]
    shared = {key: _once(CODECS[key], question[key]) for key in _FROZEN if key in question}
    results = [load_result(Result, question | own, CODECS | shared) for own in stored["results"]]
    return kind(rows, results)


def _once(codec: Codec, usual: Json) -> Codec:
    """`codec`, which reads `usual` only the first time."""
    first = cache(partial(codec.load, usual))
    return codec._replace(load=lambda stored: first() if stored is usual else codec.load(stored))
