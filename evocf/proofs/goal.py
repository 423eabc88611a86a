"""What cells and leaves add to each condition, and what they must add in all."""

import math
from typing import NamedTuple

import numpy as np

from evocf.arrays import Floats, Ints
from evocf.proofs.cells import Cells
from evocf.proofs.conditions import Condition, is_rough
from evocf.proofs.leaves import Box, Leaves


class Choice(NamedTuple):
    """Of one tree: its leaves' boxes, their least distances, and their gains by condition."""

    boxes: list[Box]
    costs: Floats
    gains: Floats

    def only(self, leaves: Ints) -> "Choice":
        return Choice([self.boxes[at] for at in leaves], self.costs[leaves], self.gains[leaves])


class Goal:
    """Its arrays end with one entry per condition.

    Attributes
    ----------
    lifts
        By feature, what the near and the far end of each cell add through linear models.
    bends
        The most by which the lifts inside cells can be off.
    choices
        The trees, without the leaves from which the best of the rest cannot reach the target.
    """

    def __init__(
        self, conditions: list[Condition], cells: list[Cells], trees: list[Leaves]
    ) -> None:
        self.lifts = [np.zeros((2, len(feature.cost), len(conditions))) for feature in cells]
        self.needed, self.bends = np.zeros((2, len(conditions)))
        for at, (read, weights, needed, *_) in enumerate(conditions):
            self.needed[at] = needed - weights @ read.start
            if read.is_linear:
                for lifts, feature in zip(self.lifts, cells, strict=True):
                    lifts[..., at] = feature.terms[read] @ weights
                    self.bends[at] += feature.bends[read] * abs(weights).sum()
        self.needed -= self.bends
        choices = []
        for read, boxes, costs, values in trees:
            mine = [c.weights if c.model is read else np.zeros(len(read.start)) for c in conditions]
            if np.any(mine):
                leeway = np.outer(
                    is_rough(values), [c.leeway * (c.model is read) for c in conditions]
                )
                choices.append(Choice(boxes, costs, values @ np.transpose(mine) + leeway))
        bests = [choice.gains.max(axis=0) for choice in choices]
        total = np.sum([*bests, *(lifts.max(axis=(0, 1)) for lifts in self.lifts)], axis=0)
        self.in_reach = bool((total >= self.needed).all())
        self.choices = [
            choice.only(np.flatnonzero((choice.gains + (total - best) >= self.needed).all(axis=1)))
            for choice, best in zip(choices, bests, strict=True)
        ]
        self.in_reach &= all(choice.boxes for choice in self.choices)

    def keep_nearest(self, count: int) -> float:
        """Keeps the `count` nearest leaves of each tree; gives the distance of the next one."""
        orders = [(choice, np.argsort(choice.costs)) for choice in self.choices]
        self.choices = [choice.only(order[:count]) for choice, order in orders]
        dropped = (choice.costs[order[count:]] for choice, order in orders)
        return min((float(costs[0]) for costs in dropped if len(costs)), default=math.inf)
