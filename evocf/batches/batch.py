"""What the answers for many rows have in common, be they results or advice, and their store."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Protocol, Self, TypeVar, overload

import pandas as pd

from evocf import legacy
from evocf.batches.groups import Groups, groups_of
from evocf.batches.summary import OUTCOMES, Summary, outcome_of, summarise, summary_line
from evocf.data.identifiers import without_others
from evocf.files.atomic import PathLike
from evocf.result.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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
    def part(self, positions: Sequence[int]) -> "Store[A]": ...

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

    def part(self, positions: Sequence[int]) -> "MemoryStore[A]":
        return MemoryStore(self._answers[position] for position in positions)

    def outcomes(self) -> list[str]:
        return [outcome_of(result_of(answer)) for answer in self._answers]

    def summary(self, index: "pd.Index[Any]") -> Summary:
        results = [result_of(answer) for answer in self._answers]
        first = results[0] if results else None
        is_shared = all(result.target == results[0].target for result in results)
        target = first.target if first is not None and is_shared else None
        return summarise(map(summary_line, results), index, first, target)


class Batch(Sequence[A]):
    """One answer per row, in the rows' order."""

    _HEADING: ClassVar[str]  # printed before the number of rows

    def __init__(self, rows: pd.DataFrame, answers: Iterable[A] | Store[A]) -> None:
        self._rows = without_others(rows)
        self._store = answers if isinstance(answers, Store) else MemoryStore(answers)

    def __len__(self) -> int:
        return len(self._store)

    @overload
    def __getitem__(self, position: int) -> A: ...
    @overload
    def __getitem__(self, position: slice) -> Self: ...
    def __getitem__(self, position: int | slice) -> A | Self:
        if isinstance(position, slice):
            return self._at(range(len(self))[position])
        return self._store.answer(position)

    def _at(self, positions: Sequence[int]) -> Self:
        return type(self)(self._rows.iloc[list(positions)], self._store.part(positions))

    def summary(self, by: Any = None) -> pd.DataFrame:
        """One line per row, or per group of rows.

        A row that the model accepts as it is, and that only breaks a constraint, needs no
        recourse. Whatever its status, its group counts it only as `met_but_breaks_constraint`.

        Parameters
        ----------
        by : optional
            The groups, as `Audit` describes them. Without it, there is a line per row.

        Returns
        -------
        DataFrame
            Per row, under the rows' index:

            - `nearest`, the least distance, `fewest_changes`, and the `features` of the best
              pick. An objective of your own, such as "price", adds `least_price`. These may come
              from different counterfactuals.
            - The answer's own `status`, `error`, `proven`, `lower_bound`, `blockers`, `untested`
              and `notes`.
            - `met_but_breaks_constraint`.

            Per group:

            - `rows`, which is the sum of the counts `found`, `not_found`, `already_met`, `failed`
              and `met_but_breaks_constraint`.
            - `way_out`, which is found / (found + not_found).
            - The medians of `nearest`, of your objectives' least values and of `fewest_changes`,
              over the rows with an answer.
            - Up to three `features` that the best picks change most often.
            - `proven_nearest` and `proven_impossible`: how many of the found and of the not
              found are proven.
        """
        return self._summary.by_row() if by is None else self._summary.by_group(self._groups(by))

    def plot(self, by: Any = None, *, figure: "Figure | None" = None) -> "Figure":
        """Who has recourse, at what cost and through which features, for the 20 largest groups.

        Without a `figure`, pyplot makes one. It is returned, and neither shown nor written.
        """
        from evocf.batches.plot import plot_groups

        return plot_groups(self._summary, self._groups(by), figure)

    @cached_property
    def _summary(self) -> Summary:
        return self._store.summary(self._rows.index)

    def _groups(self, by: Any) -> Groups:
        return groups_of(by, self._rows)

    def __getstate__(self) -> dict[str, Any]:
        """The answers themselves, so that a pickle depends on no folder and no private form."""
        return {"_rows": self._rows, "_answers": tuple(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Batch.__init__(self, state["_rows"], legacy.answers_in(state))

    def __repr__(self) -> str:
        counts = Counter(self._store.outcomes())
        outcomes = "".join(f", {counts[each]:,} {each}" for each in OUTCOMES if each in counts)
        return f"<{self._HEADING} {len(self):,} rows{outcomes}>"
