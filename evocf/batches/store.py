"""Where the answers of a batch are kept."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, Generic, Protocol, TypeVar

import pandas as pd

from evocf.answer.result import Result
from evocf.batches.summary import Summary, outcome_of, summarise, summary_line
from evocf.files.atomic import PathLike


class BuiltOnResult(Protocol):
    """An answer that holds a result, as advice does."""

    @property
    def _result(self) -> Result: ...

    def save(self, path: PathLike) -> None: ...


RowAnswer = Result | BuiltOnResult
A = TypeVar("A", bound=RowAnswer)


def result_of(answer: RowAnswer) -> Result:
    return answer if isinstance(answer, Result) else answer._result


class Store(ABC, Generic[A]):
    """One answer per row. `MemoryStore` holds them, and `FolderStore` reads them from disk."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def answer(self, position: int) -> A: ...

    @abstractmethod
    def part(self, positions: slice) -> "Store[A]": ...

    @abstractmethod
    def outcomes(self) -> list[str]:
        """Each row's, without the work of a whole summary."""

    @abstractmethod
    def summary(self, index: "pd.Index[Any]") -> Summary: ...


class MemoryStore(Store[A]):
    def __init__(self, answers: Iterable[A]) -> None:
        self._answers = tuple(answers)

    def __len__(self) -> int:
        return len(self._answers)

    def answer(self, position: int) -> A:
        return self._answers[position]

    def part(self, positions: slice) -> "MemoryStore[A]":
        return MemoryStore(self._answers[positions])

    def outcomes(self) -> list[str]:
        return [outcome_of(result_of(answer)) for answer in self._answers]

    def summary(self, index: "pd.Index[Any]") -> Summary:
        results = [result_of(answer) for answer in self._answers]
        first = results[0] if results else None
        is_shared = all(result.target == results[0].target for result in results)
        target = first.target if first is not None and is_shared else None
        return summarise(map(summary_line, results), index, first, target)
