"""All that the app gets from an explainer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import pandas as pd

from evocf.advice.advice import Advice
from evocf.answer.assembly import Settings
from evocf.answer.result import Result
from evocf.question import checks
from evocf.question.causes.equations import Equation
from evocf.question.constraints import Constraints
from evocf.question.frames.tables import Row
from evocf.question.judging.calls import Task
from evocf.question.judging.judge import Judge
from evocf.question.question import Question
from evocf.question.schema import Schema
from evocf.question.target import Target
from evocf.search.method import Method

T = TypeVar("T")
Verb: TypeAlias = Callable[[Row, Target, Constraints], Task[T]]


@dataclass(frozen=True, eq=False, kw_only=True)
class Study:
    """A model, and the question that the page starts with.

    Attributes
    ----------
    rows
        Those to choose from. There may be none.
    row
        The first one shown: a position in `rows` or a row of its own. With None, the page offers
        `rows` to choose from, or starts a new one.
    judge
        Of the first target.
    method
        As the user gave it. Without one, each verb has its own.
    model_flags, options
        For the TOML file: the flags that name the model, and the keys that no field changes.
    question, explain, advise
        The explainer's, for a row, a target and constraints.
    """

    schema: Schema
    rows: pd.DataFrame
    row: "int | Row | None" = None
    judge: Judge
    equations: tuple[Equation, ...]
    has_data: bool
    settings: Settings
    method: Method | None
    model_flags: Sequence[str] = ("--model", "MODEL", "--data", "FILE")
    options: dict[str, Any]
    question: Callable[[Row, Target, Constraints], Question]
    explain: Verb[Result]
    advise: Verb[Advice]


def first_row(row: "int | Row | None", rows: pd.DataFrame) -> "int | Row | None":
    """`row`, checked if it is a position."""
    if not checks.is_number(row):
        return row
    if rows.empty:
        raise ValueError(f"row is the position {row}, but there are no rows. Give its values.")
    return checks.whole("row", row, 0, len(rows) - 1)
