"""What the search methods have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass, fields
from typing import Any

from numpy.random import Generator

from evocf.arrays import Floats
from evocf.question import checks
from evocf.question.judging.calls import Task
from evocf.question.model import Model
from evocf.question.question import Question
from evocf.question.schema import Schema
from evocf.question.target import Target, require_boundary
from evocf.search.history import History
from evocf.search.problem import CounterfactualProblem

MIN_EVALUATIONS, MAX_EVALUATIONS = 10, 1_000_000

# Takes encoded rows that were tried in a box, then its lowest and its highest row. Gives True if
# every row in the box reaches the target, a row in it that misses, or False if neither is known.
ProveBox = Callable[[Floats, Floats, Floats], Task[bool | Floats]]


@dataclass(frozen=True, kw_only=True)
class Method(ABC):
    max_evaluations: int
    time_limit: float | None = None

    def __post_init__(self) -> None:
        checks.whole("max_evaluations", self.max_evaluations, MIN_EVALUATIONS, MAX_EVALUATIONS)
        if self.time_limit is not None:
            checks.positive("time_limit", self.time_limit)

    def _settings(self) -> dict[str, Any]:
        """The value that each field takes in a search."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def _check(  # noqa: B027 (most take any)
        self, models: Iterable[Model], schema: Schema, effects: Collection[Hashable]
    ) -> None:
        """Refuse models or causes that the method cannot search, whatever the row."""

    def _check_target(self, target: Target) -> None:
        """Refuse a target that the method cannot search for."""
        require_boundary(target, type(self).__name__)

    def _without_proofs(self) -> "Method":
        """The method for a search whose goal is more than the models' target."""
        return self

    def _box_prover(self, question: Question) -> ProveBox | None:
        """None unless the method can prove that a whole box of rows reaches the target."""
        return None

    @abstractmethod
    def _search(
        self, problem: CounterfactualProblem, history: History, rng: Generator
    ) -> Task[None]:
        """Evaluate candidates, starting from the rows that `problem` already knows, if any.

        Private, since subclasses are public and this is not.
        """
