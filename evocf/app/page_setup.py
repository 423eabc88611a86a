"""All that the app gets from an explainer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias, TypeVar

import pandas as pd

from evocf.advice.advice import Advice
from evocf.advice.assembly import adviser
from evocf.answer.inquiry import Inquiry
from evocf.answer.problem import explain
from evocf.answer.result import Result
from evocf.question import checks
from evocf.question.constraints import Constraints
from evocf.question.frames.tables import Row, row_cells
from evocf.question.judging.calls import Task
from evocf.question.judging.judge import Judge
from evocf.question.question import Question
from evocf.question.schema import Schema
from evocf.question.target import Target
from evocf.search.method import Method

T = TypeVar("T")
Verb: TypeAlias = Callable[[Row, Target, Constraints], Task[T]]


@dataclass(frozen=True, eq=False, kw_only=True)
class PageSetup:
    """The inquiry and the target that the page starts with, and the rows that it offers.

    Attributes
    ----------
    rows
        Those to choose from. There may be none.
    row
        The first one shown: a position in `rows` or a row of its own. With None, the page offers
        `rows` to choose from, or starts a new one.
    k, margin, reasons, advice_method
        The arguments of `advise`.
    command, options
        For the TOML file: the command that runs it, and the keys that no field changes.
    """

    inquiry: Inquiry
    target: Target
    rows: pd.DataFrame
    row: "int | Row | None" = None
    k: int = 3
    margin: float | None = None
    reasons: int = 4
    advice_method: Method | None
    command: Sequence[str] = ("evocf", "explain", "--model", "MODEL", "--data", "FILE")
    options: dict[str, Any]

    def __post_init__(self) -> None:
        self.inquiry.check_targets([self.target])
        adviser(self.inquiry, self.k, self.margin, self.reasons)  # refuses a bad argument now

    @property
    def schema(self) -> Schema:
        return self.inquiry.schema

    @cached_property
    def judge(self) -> Judge:
        return self.inquiry.judge(self.target)

    @cached_property
    def given_row(self) -> pd.DataFrame:
        """`row` as a table, which is empty unless it is a row of its own."""
        if self.row is None or isinstance(self.row, int):
            return pd.DataFrame()
        return pd.DataFrame(row_cells(self.row, self.schema))

    def question(self, row: Row, target: Target, constraints: Constraints) -> Question:
        return replace(self.inquiry, constraints=constraints).question(row, target)

    def explain(self, row: Row, target: Target, constraints: Constraints) -> Task[Result]:
        return explain(replace(self.inquiry, constraints=constraints), row, target)

    def advise(self, row: Row, target: Target, constraints: Constraints) -> Task[Advice]:
        inquiry = replace(
            self.inquiry, constraints=constraints, objectives={}, given_method=self.advice_method
        )
        return adviser(inquiry, self.k, self.margin, self.reasons)(row, target)


def first_row(row: "int | Row | None", rows: pd.DataFrame) -> "int | Row | None":
    """`row`, checked if it is a position."""
    if not checks.is_number(row):
        return row
    if rows.empty:
        raise ValueError(f"row is the position {row}, but there are no rows. Give its values.")
    return checks.whole("row", row, 0, len(rows) - 1)
