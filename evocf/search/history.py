"""How a search went."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from evocf.arrays import Ints
from evocf.search.surrogate.additive import Surrogate

PROOF_TOLERANCE = 1e-4  # a row within this share of the bound counts as the nearest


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
    distance that the method has shown no valid row to be under.
    """

    stop_reason: str = "max_evaluations"
    steps: list[Step] = field(default_factory=list)
    chosen: Ints | None = None
    surrogate: Surrogate | None = None
    lower_bound: float = math.nan


def meets_bound(distance: float, bound: float) -> bool:
    """Whether `bound` proves `distance` the nearest; if that is infinite, that no row exists."""
    return bool(bound >= distance * (1 - PROOF_TOLERANCE))
