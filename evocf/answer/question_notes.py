"""An answer's `notes`: sentences on what is doubtful in the question."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from evocf.answer.text.words import amount_text, feature_text, present_text, shortened, value_text
from evocf.files.text import printable
from evocf.question import checks
from evocf.question.features import Categorical, Numeric, levels_of, range_of
from evocf.question.frames import dtypes
from evocf.question.question import Question
from evocf.question.ranges import as_read, as_stored
from evocf.question.schema import Schema

DISAGREES = "The model disagrees with itself"
_MOST_OF_A_KIND = 5  # a row in other units can lie outside the range of a thousand columns


def notes_on(question: Question) -> tuple[str, ...]:
    """The gravest come first."""
    notes: list[str] = []
    for source in (_on_the_model, _on_levels, _on_ranges, _on_codes):
        found = list(source(question))
        notes += found[:_MOST_OF_A_KIND]
        if rest := len(found[_MOST_OF_A_KIND:]):
            others = "columns" if source is _on_codes else "row's values"
            notes.append(f"The like is true of {rest:,} more of the {others}.")
    return tuple(notes)


def note_lines(notes: Iterable[str]) -> list[str]:
    """As they are shown, before the answer. A file's notes may hold any text."""
    return [f"Note: {printable(note)}" for note in notes]


def tell_of_disagreement(notes: Iterable[str]) -> bool:
    return any(note.startswith(DISAGREES) for note in notes)


def _on_the_model(question: Question) -> Iterator[str]:
    if (disagreement := question.repeats.disagreement) is not None:
        first, second = disagreement
        first, second = shortened(first, second), shortened(second, first)
        yield (
            f"{DISAGREES}: for one and the same row, it gave "
            f"{value_text(first)} and then {value_text(second)}. So this answer may not hold, and "
            "nothing is proven. Turn off whatever is random in the model, such as dropout."
        )


def _on_levels(question: Question) -> Iterator[str]:
    schema, decoder = question.layout.schema, question.decoder
    for (name, feature), code in zip(question.layout.features.items(), decoder.origin, strict=True):
        # A level's code is its position. Any other value's is negative, or lies between two.
        if isinstance(feature, Categorical) and (code < 0 or code % 1 > 0):
            yield _unknown_level(schema, name, decoder.cells[name].iloc[0], levels_of(feature))


def _unknown_level(schema: Schema, name: Hashable, value: Any, levels: tuple[Any, ...]) -> str:
    note = (
        f"{feature_text(schema, name)} is {amount_text(schema, name, value, quoted=True)}, which "
        "is not one of its known levels."
    )
    match = checks.near_match(value, levels) if isinstance(value, str) else None
    return note if match is None else f"{note} Did you mean {value_text(match)}?"


def _on_ranges(question: Question) -> Iterator[str]:
    schema, decoder = question.layout.schema, question.decoder
    for (name, feature), own in zip(question.layout.features.items(), decoder.origin, strict=True):
        if not isinstance(feature, Numeric):
            continue
        storage = dtypes.storage_of(decoder.cells[name].dtype)
        low, high = as_stored(storage, range_of(feature))
        if own < low or own > high:
            own, low, high = (as_read(storage, float(each)) for each in (own, low, high))
            start, end = (amount_text(schema, name, shortened(each, own)) for each in (low, high))
            yield (
                f"{feature_text(schema, name)} is "
                f"{present_text(schema, name, own, low if own < low else high)}, outside its range "
                f"of {start} to {end}."
            )


def _on_codes(question: Question) -> Iterator[str]:
    for name, codes in question.records.undeclared_codes.items() if question.records else ():
        listed = ", ".join(f"{code:.15g}" for code in codes)
        yield (
            f"{feature_text(question.layout.schema, name)} may hold special codes: {listed}. They "
            f"were taken as amounts. If they are codes, declare the column with special=[{listed}]."
        )
