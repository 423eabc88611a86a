"""All that the app gets from an explainer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias, TypeVar

import pandas as pd

from evocf import checks
from evocf.advice.advice import Advice
from evocf.advice.build import adviser
from evocf.data.tables import Row, row_cells
from evocf.explanation import explain
from evocf.models.calls import Task
from evocf.models.judge import Judge
from evocf.problem.question import Question
from evocf.result.result import Result
from evocf.search.method import Method
from evocf.search.settings import Settings
from evocf.spec.constraints import Constraints
from evocf.spec.schema import Schema
from evocf.spec.target import Target

T = TypeVar("T")
Verb: TypeAlias = Callable[[Row, Target, Constraints], Task[T]]


@dataclass(frozen=True, eq=False, kw_only=True)
class PageSetup:
    """The settings and the target that the page starts with, and the rows that it offers.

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

    settings: Settings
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
        self.settings.check_targets([self.target])
        adviser(self.settings, self.k, self.margin, self.reasons)  # refuses a bad argument now

    @property
    def schema(self) -> Schema:
        return self.settings.schema

    @cached_property
    def judge(self) -> Judge:
        return self.settings.judge(self.target)

    @cached_property
    def given_row(self) -> pd.DataFrame:
        """`row` as a table, which is empty unless it is a row of its own."""
        if self.row is None or isinstance(self.row, int):
            return pd.DataFrame()
        return pd.DataFrame(row_cells(self.row, self.schema))

    def question(self, row: Row, target: Target, constraints: Constraints) -> Question:
        return replace(self.settings, constraints=constraints).question(row, target)

    def explain(self, row: Row, target: Target, constraints: Constraints) -> Task[Result]:
        return explain(replace(self.settings, constraints=constraints), row, target)

    def advise(self, row: Row, target: Target, constraints: Constraints) -> Task[Advice]:
        settings = replace(
            self.settings, constraints=constraints, objectives={}, given_method=self.advice_method
        )
        return adviser(settings, self.k, self.margin, self.reasons)(row, target)


def first_row(row: "int | Row | None", rows: pd.DataFrame) -> "int | Row | None":
    """`row`, checked if it is a position."""
    if not checks.is_number(row):
        return row
    if rows.empty:
        raise ValueError(f"row is the position {row}, but there are no rows. Give its values.")
    return checks.whole("row", row, 0, len(rows) - 1)
