"""What the search methods have in common."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass

from numpy.random import Generator

from evocf.question import checks
from evocf.question.judging.calls import Task
from evocf.question.model import Model
from evocf.question.schema import Schema
from evocf.search.history import History
from evocf.search.problem import CounterfactualProblem

MIN_EVALUATIONS, MAX_EVALUATIONS = 10, 1_000_000


@dataclass(frozen=True, kw_only=True)
class Method(ABC):
    max_evaluations: int
    time_limit: float | None = None

    def __post_init__(self) -> None:
        checks.whole("max_evaluations", self.max_evaluations, MIN_EVALUATIONS, MAX_EVALUATIONS)
        if self.time_limit is not None:
            checks.positive("time_limit", self.time_limit)

    def _check(  # noqa: B027 (most take any)
        self, models: Iterable[Model], schema: Schema, effects: Collection[Hashable]
    ) -> None:
        """Refuse models or causes that the method cannot search, whatever the row."""

    @abstractmethod
    def _search(
        self, problem: CounterfactualProblem, history: History, rng: Generator
    ) -> Task[None]:
        """Evaluate candidates, starting from the rows that `problem` already knows, if any.

        Private, since subclasses are public and this is not.
        """
