"""Judges a row's file by what it states, since folders of the first release list no checksums."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import pandas as pd

from evocf.answer.result import Result
from evocf.batches.store import RowAnswer, result_of
from evocf.question.frames.tables import row_cells

# Whether a result belongs in the folder, under this row's number.
Belongs = Callable[[int, Result], bool]


def asks_as_the_first() -> Belongs:
    """For a reader, who knows the question only from the files themselves."""
    first: list[tuple[Any, ...]] = []

    def belongs(_: int, result: Result) -> bool:
        if not first:
            first.append(_stated_question(result))
        return _stated_question(result) == first[0]

    return belongs


def answers_its_row(
    explain: Callable[[pd.DataFrame], Sequence[RowAnswer]], rows: pd.DataFrame
) -> Belongs:
    """For the owner, who learns how the question is stated by answering one row."""
    question = cache(lambda: _stated_question(result_of(explain(rows[:1])[0])))

    def belongs(row: int, result: Result) -> bool:
        if result.status == "failed" or row >= len(rows):
            return False
        return _is_of(result, rows.iloc[[row]]) and _stated_question(result) == question()

    return belongs


def _stated_question(result: Result) -> tuple[Any, ...]:
    """The parts that every release has recorded alike."""
    method = [result.method.get(key) for key in ("name", "max_evaluations", "time_limit")]
    return result.target, result.constraints, result.distance, result.seed, method


def _is_of(result: Result, row: pd.DataFrame) -> bool:
    with suppress(ValueError):
        given, saved = row_cells(row, result.schema), row_cells(result.row, result.schema)
        return all(cell.equals(saved[name]) for name, cell in given.items())
    return False
