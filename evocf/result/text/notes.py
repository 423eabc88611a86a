"""An answer's `notes`: sentences on what is doubtful in the question."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from evocf import checks
from evocf.arrays import Ints
from evocf.data import dtypes
from evocf.data.encoding import Decoder
from evocf.data.records import Records
from evocf.files.text import printable
from evocf.models.failures import Failures, described
from evocf.models.repeats import Disagreement
from evocf.problem.axis import as_read, as_stored
from evocf.result.text.rounding import roughly
from evocf.result.text.sentences import counted
from evocf.result.text.values import amount_text, feature_text, present_text, shortened, value_text
from evocf.spec.features import Categorical, Numeric, levels_of, range_of
from evocf.spec.schema import Schema

DISAGREES = "The model disagrees with itself"
RAISED = "The model raised an error"
_DIGITS_OF_AN_END = 3  # in full, the end of the data's range is somebody's record
_MOST_OF_A_KIND = 5  # a row in other units can lie outside the range of a thousand columns


def notes_on(
    decoder: Decoder, records: Records | None, disagreement: Disagreement | None, failures: Failures
) -> tuple[str, ...]:
    """On the row of `decoder`, or on all its rows. The gravest come first."""
    return (
        *_on_the_model(disagreement),
        *_on_failures(failures),
        *_first_few(_on_levels(decoder), "row's values"),
        *_first_few(_on_ranges(decoder), "row's values"),
        *_first_few(_on_codes(decoder.layout.schema, records), "columns"),
    )


def note_lines(notes: Iterable[str]) -> list[str]:
    """As they are shown, before the answer. A file's notes may hold any text."""
    return [f"Note: {printable(note)}" for note in notes]


def tell_of_disagreement(notes: Iterable[str]) -> bool:
    return any(note.startswith(DISAGREES) for note in notes)


def _first_few(notes: Iterator[str], others: str) -> Iterator[str]:
    yield from islice(notes, _MOST_OF_A_KIND)
    if rest := sum(1 for _ in notes):
        yield f"The like is true of {rest:,} more of the {others}."


def _on_the_model(disagreement: Disagreement | None) -> Iterator[str]:
    if disagreement is not None:
        first, second = disagreement
        first, second = shortened(first, second), shortened(second, first)
        yield (
            f"{DISAGREES}: for one and the same row, it gave "
            f"{value_text(first)} and then {value_text(second)}. So this answer may not hold, and "
            "nothing is proven. Turn off whatever is random in the model, such as dropout."
        )


def _on_failures(failures: Failures) -> Iterator[str]:
    if failures.error is None:
        return
    singled_out = counted(failures.count, "candidate") if failures.count else "some candidates"
    skipped = f" {failures.skipped:,} more shared a call with one, and went untried."
    yield (
        f"{RAISED} on {singled_out}, such as {described(failures.error)}. Such candidates count "
        f"as not valid.{skipped if failures.skipped else ''} Nothing is proven."
    )


def _how_many(decoder: Decoder, rows: Ints) -> str:
    """Among many rows, a note tells of the first of the `rows`, and then counts them."""
    if len(decoder.origins) == 1:
        return ""
    return f" {counted(len(rows), 'row')} {'holds' if len(rows) == 1 else 'hold'} such a value."


def _on_levels(decoder: Decoder) -> Iterator[str]:
    schema, features = decoder.layout.schema, decoder.layout.features
    for (name, feature), codes in zip(features.items(), decoder.origins.T, strict=True):
        if not isinstance(feature, Categorical):
            continue
        # A level's code is its position. Any other value's is negative, or lies between two.
        if len(rows := np.flatnonzero((codes < 0) | (codes % 1 > 0))):
            value = decoder.cells[name].iloc[rows[0]]
            yield _unknown_level(schema, name, value, levels_of(feature)) + _how_many(decoder, rows)


def _unknown_level(schema: Schema, name: Hashable, value: Any, levels: tuple[Any, ...]) -> str:
    note = (
        f"{feature_text(schema, name)} is {amount_text(schema, name, value, quoted=True)}, which "
        "is not one of its known levels."
    )
    match = checks.near_match(value, levels) if isinstance(value, str) else None
    return note if match is None else f"{note} Did you mean {value_text(match)}?"


def _on_ranges(decoder: Decoder) -> Iterator[str]:
    schema, features = decoder.layout.schema, decoder.layout.features
    for (name, feature), values in zip(features.items(), decoder.origins.T, strict=True):
        if not isinstance(feature, Numeric):
            continue
        storage = dtypes.storage_of(decoder.cells[name].dtype)
        low, high = as_stored(storage, range_of(feature))
        if len(rows := np.flatnonzero((values < low) | (values > high))):
            own, low, high = (as_read(storage, float(x)) for x in (values[rows[0]], low, high))
            start, end = (_end_text(schema, name, each, own) for each in (low, high))
            yield (
                f"{feature_text(schema, name)} is "
                f"{present_text(schema, name, own, low if own < low else high)}, outside its range "
                f"of {start} to {end}.{_how_many(decoder, rows)}"
            )


def _end_text(schema: Schema, name: Hashable, end: float, own: float) -> str:
    rough = roughly(end, _DIGITS_OF_AN_END, own)
    text = amount_text(schema, name, rough)
    return text if rough == end else f"about {text}"


def _on_codes(schema: Schema, records: Records | None) -> Iterator[str]:
    for name, codes in records.undeclared_codes.items() if records else ():
        listed = ", ".join(f"{code:.15g}" for code in codes)
        yield (
            f"{feature_text(schema, name)} may hold special codes: {listed}. They were taken as "
            f"amounts. If they are codes, declare the column with special=[{listed}]."
        )
