"""What the search methods have in common, and the history in which each tells how it went."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from evocf import checks
from evocf.arrays import Floats, Ints
from evocf.models.calls import Task
from evocf.models.model import Model
from evocf.problem.problem import CounterfactualProblem
from evocf.problem.question import Question
from evocf.spec.schema import Schema
from evocf.spec.target import Target, require_boundary
from evocf.surrogate.forecast import Surrogate

PROOF_TOLERANCE = 1e-4  # a row within this share of the bound counts as the nearest

MIN_EVALUATIONS, MAX_EVALUATIONS = 10, 1_000_000

# Takes encoded rows that were tried in a box, then its lowest and its highest row. Gives True if
# every row in the box reaches the target, a row in it that misses, or False if neither is known.
ProveBox = Callable[[Floats, Floats, Floats], Task[bool | Floats]]


class Step(NamedTuple):
    """One generation, or one minimisation of one of Wachter's restarts."""

    restart: int
    generation: int
    evaluations: int
    penalty: float
    valid_share: float
    front: Ints


@dataclass(eq=False)
class History:
    """Filled in as a method goes, so that it is whole whenever the time runs out.

    `chosen` holds the answer's entries where that is not the archive. `lower_bound` is a
    distance that the method has shown no valid row to be under, and `proven` holds the
    nearest row, which is returned even if it breaks a relation.
    """

    stop_reason: str = "max_evaluations"
    steps: list[Step] = field(default_factory=list)
    chosen: Ints | None = None
    proven: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    surrogate: Surrogate | None = None
    lower_bound: float = math.nan


def meets_bound(distance: float, bound: float) -> bool:
    """Whether `bound` proves `distance` the nearest; if that is infinite, that no row exists."""
    return bool(bound >= distance * (1 - PROOF_TOLERANCE))


@dataclass(frozen=True, kw_only=True)
class Method(ABC):
    max_evaluations: int
    time_limit: float | None = None

    def __post_init__(self) -> None:
        checks.whole("max_evaluations", self.max_evaluations, MIN_EVALUATIONS, MAX_EVALUATIONS)
        if self.time_limit is not None:
            checks.positive("time_limit", self.time_limit)

    def _parameters(self) -> dict[str, Any]:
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
