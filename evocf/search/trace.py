"""What a search method reports beside the rows in the ledger."""

import time
from dataclasses import dataclass, field
from typing import NamedTuple

import moocore
import numpy as np

from evocf.arrays import Floats, Ints
from evocf.search.effects import Effects
from evocf.search.ledger import Ledger


class Step(NamedTuple):
    """One generation, or one minimisation of one of Wachter's restarts."""

    restart: int
    generation: int
    evaluations: int
    penalty: float
    valid_share: float
    front: Ints


@dataclass(eq=False)
class Trace:
    """`chosen` holds the answer's entries where that is not the ledger's archive."""

    stop_reason: str
    steps: list[Step] = field(default_factory=list)
    chosen: Ints | None = None
    effects: Effects | None = None


class Clock:
    def __init__(self, time_limit: float | None) -> None:
        self._deadline = time.monotonic() + (time_limit or np.inf)

    @property
    def expired(self) -> bool:
        return time.monotonic() > self._deadline


def hypervolumes(ledger: Ledger, steps: list[Step]) -> Floats:
    """Each step's hypervolume in distance, n_changed and implausibility, over the largest one's."""
    fronts = [ledger.objectives(step.front)[:, 1:] for step in steps]
    last = next((front for front in reversed(fronts) if len(front)), None)
    if last is None:
        return np.zeros(len(steps))
    corner = np.where(last.max(axis=0) > 0, 1.1 * last.max(axis=0), 1)
    volumes = np.array([moocore.hypervolume(f / corner, ref=1) if len(f) else 0 for f in fronts])
    return np.asarray(volumes / volumes.max())
