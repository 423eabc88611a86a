"""What cells and leaves add to each condition, and what they must add in all."""

import math
from typing import NamedTuple

import numpy as np

from evocf.arrays import Floats, Ints
from evocf.proofs.program.cells import FeatureCells
from evocf.proofs.program.conditions import Condition, is_inexact
from evocf.proofs.program.leaves import Region, TreeLeaves


class TreeGains(NamedTuple):
    """Of one tree: its leaves' regions, their least distances, and their gains by condition."""

    regions: list[Region]
    costs: Floats
    gains: Floats

    def only(self, leaves: Ints) -> "TreeGains":
        return TreeGains(
            [self.regions[at] for at in leaves], self.costs[leaves], self.gains[leaves]
        )


class Contributions:
    """Its arrays end with one entry per condition.

    Attributes
    ----------
    cell_gains
        By feature, what the near and the far end of each cell add through linear models.
    curvature
        The most by which the gains inside cells can be off.
    choices
        The trees, without the leaves from which the best of the rest cannot reach the target.
    """

    def __init__(
        self, conditions: list[Condition], cells: list[FeatureCells], trees: list[TreeLeaves]
    ) -> None:
        self.cell_gains = [np.zeros((2, len(feature.cost), len(conditions))) for feature in cells]
        self.needed, self.curvature = np.zeros((2, len(conditions)))
        for at, (read, weights, needed, *_) in enumerate(conditions):
            self.needed[at] = needed - weights @ read.start
            if read.is_linear:
                for cell_gains, feature in zip(self.cell_gains, cells, strict=True):
                    cell_gains[..., at] = feature.score_changes[read] @ weights
                    self.curvature[at] += feature.curvature[read] * abs(weights).sum()
        self.needed -= self.curvature
        self.choices = [
            _tree_gains(tree, conditions)
            for tree in trees
            if any(condition.model is tree.model for condition in conditions)
        ]
        best_leaves = [choice.gains.max(axis=0) for choice in self.choices]
        best_cells = [gains.max(axis=(0, 1)) for gains in self.cell_gains]
        total = np.sum([*best_leaves, *best_cells], axis=0)
        for at, (choice, best) in enumerate(zip(self.choices, best_leaves, strict=True)):
            can_reach = (choice.gains + (total - best) >= self.needed).all(axis=1)
            self.choices[at] = choice.only(np.flatnonzero(can_reach))
        has_leaves = all(choice.regions for choice in self.choices)
        self.in_reach = has_leaves and bool((total >= self.needed).all())

    def keep_nearest(self, count: int) -> float:
        """Keeps the `count` nearest leaves of each tree; gives the distance of the next one."""
        orders = [(choice, np.argsort(choice.costs)) for choice in self.choices]
        self.choices = [choice.only(order[:count]) for choice, order in orders]
        dropped = (choice.costs[order[count:]] for choice, order in orders)
        return min((float(costs[0]) for costs in dropped if len(costs)), default=math.inf)


def _tree_gains(tree: TreeLeaves, conditions: list[Condition]) -> TreeGains:
    """A tree adds only to the conditions of its own model."""
    weights = np.zeros((len(conditions), len(tree.model.start)))
    allowances = np.zeros(len(conditions))
    for at, condition in enumerate(conditions):
        if condition.model is tree.model:
            weights[at], allowances[at] = condition.weights, condition.allowance
    gains = tree.values @ weights.T + np.outer(is_inexact(tree.values), allowances)
    return TreeGains(tree.regions, tree.costs, gains)
