"""Finds the leaves that a row can reach within a distance, as sets of cells."""

import math
import sys
from collections.abc import Hashable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from evocf.arrays import Bools, Floats
from evocf.problem.axis import Axis
from evocf.proofs.program.cells import check_time, find_cells
from evocf.proofs.readers.estimator import LEAF, Tree
from evocf.proofs.reading import CONSTANT, ReadModel

# For each feature that it limits, the cells that it allows, as the bits of an integer. The lowest
# bit is the cheapest cell.
Region = dict[int, int]
ALL_CELLS = -1  # every bit is set
_CUT = 0.7  # what is left of a cap that holds too many leaves
_MOST_CUTS = 100


class Exclusion(NamedTuple):
    """A row to leave out; with `alike`, also all rows that no model tells from it."""

    row: Floats
    alike: bool


class TreeLeaves(NamedTuple):
    """One tree: each leaf's region, the least distance to it, and what it adds to each score."""

    model: ReadModel
    regions: list[Region]
    costs: Floats
    values: Floats


class Visit(NamedTuple):
    """The rows that reach a node: their region, their least distance, and the changes left."""

    node: int
    region: Region
    cost: float
    changes_left: int


class Split(NamedTuple):
    """The cells of `feature` that a node sends left. Nodes that ask the same have the same `key`.

    A split on a column that never changes `is_constant`, and sends all cells one way.
    """

    key: Hashable
    feature: int
    left: int
    by_level: bool = False
    is_constant: bool = False


def _as_bits(flags: Bools) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def as_flags(bits: int, length: int) -> Bools:
    packed = np.frombuffer(bits.to_bytes(length // 8 + 1, "little"), np.uint8)
    return np.unpackbits(packed, count=length, bitorder="little").astype(bool)


def _cheapest(bits: int) -> int:
    return (bits & -bits).bit_length() - 1


class TreeWalker:
    """Walks down the trees of several models, over the cells of `axes`.

    `forced_cost` is the distance of the forced changes; infinite if some feature has no value.
    """

    def __init__(
        self,
        models: list[ReadModel],
        axes: list[Axis],
        exclusions: list[Exclusion],
        max_changed: int,
        deadline: float,
    ) -> None:
        singled_out = np.reshape([row for row, _ in exclusions], (-1, len(axes)))
        self.cells = cells = find_cells(models, axes, singled_out, deadline)
        self.models, self._exclusions = models, exclusions
        self.max_changed, self.deadline = max_changed, deadline
        self._costs = [feature.cost.tolist() for feature in cells]
        self._stays = [not feature.changed[:1].all() for feature in cells]
        self._splits: dict[Hashable, Split] = {}
        self.forced_cost = sum(min(costs, default=math.inf) for costs in self._costs)
        self._root = Visit(0, {}, self.forced_cost, max_changed - self._stays.count(False))

    def leaves_within(self, cap: float, most: float) -> tuple[float, list[TreeLeaves]]:
        """A distance up to `cap` that holds about `most` leaves or fewer, and those leaves."""
        for _ in range(_MOST_CUTS):
            if (trees := self._reach(cap, most)) is not None:
                return cap, trees
            highest = sum(costs[-1] for costs in self._costs)
            cap = self.forced_cost + (min(cap, highest) - self.forced_cost) * _CUT
        return self.forced_cost, self._reach(self.forced_cost, math.inf) or []

    def excluded(self, trees: list[TreeLeaves]) -> list[Region]:
        """The regions of the exclusions that are within reach."""
        regions = [self._region(row, trees if alike else None) for row, alike in self._exclusions]
        return [region for region in regions if region is not None]

    def walk(
        self, read: ReadModel, tree: Tree, cap: float, start: Visit | None = None
    ) -> Iterator[Visit]:
        """Each node that a row within the distance `cap` reaches, from the root or from `start`."""
        stack = [start or self._root]
        while stack:
            check_time(self.deadline)
            yield (visit := stack.pop())
            if tree.input[node := visit.node] != LEAF:
                split = self.split(read, tree, node)
                for child, side in (tree.left[node], split.left), (tree.right[node], ~split.left):
                    if below := self.enter(visit, child, split.feature, side, cap):
                        stack.append(below)

    def leaves(
        self, read: ReadModel, tree: Tree, cap: float, start: Visit | None = None
    ) -> Iterator[Visit]:
        visits = self.walk(read, tree, cap, start)
        return (visit for visit in visits if tree.input[visit.node] == LEAF)

    def enter(self, visit: Visit, child: int, feature: int, cells: int, cap: float) -> Visit | None:
        """Those rows of `visit` that have `feature` in `cells`; None if none is within `cap`."""
        _, region, cost, changes_left = visit
        costs = self._costs[feature]
        before = region.get(feature, (1 << len(costs)) - 1)
        if not (after := before & cells):
            return None
        if after == before:
            return Visit(child, region, cost, changes_left)
        cost += costs[_cheapest(after)] - costs[_cheapest(before)]
        if self._stays[feature] and before & 1 and not after & 1:  # its own value is ruled out
            changes_left -= 1
        if cost > cap or changes_left < 0:
            return None
        return Visit(child, region | {feature: after}, cost, changes_left)

    def split(self, read: ReadModel, tree: Tree, node: int) -> Split:
        at, by_level = int(tree.input[node]), node in tree.levels
        question = tuple(tree.levels[node]) if by_level else float(tree.threshold[node])
        key = read, at, question, bool(tree.missing_left[node])
        if key not in self._splits:
            if (feature := int(read.features[at])) == CONSTANT:
                left = ALL_CELLS if tree.goes_left(node, read.own_inputs[at]) else 0
                self._splits[key] = Split(key, 0, left, is_constant=True)
            else:
                inputs = self.cells[feature].inputs[read][:, read.inputs_of(feature).index(at)]
                left = _as_bits(tree.goes_left(node, inputs))
                self._splits[key] = Split(key, feature, left, by_level)
        return self._splits[key]

    def nearest_row(self, region: Region) -> Floats:
        cheapest = (_cheapest(region.get(at, ALL_CELLS)) for at in range(len(self.cells)))
        return np.array([cells.near[at] for cells, at in zip(self.cells, cheapest, strict=True)])

    def _region(self, row: Floats, trees: list[TreeLeaves] | None) -> Region | None:
        own = {
            at: _as_bits(np.equal(cells.near, value) | (np.isnan(cells.near) & np.isnan(value)))
            for at, (cells, value) in enumerate(zip(self.cells, row, strict=True))
        }
        if trees is None or not all(own.values()):
            return own if all(own.values()) else None
        linear = [read for read in self.models if read.is_linear]
        region = {at: own[at] for at in own if any(read.inputs_of(at) for read in linear)}
        for tree in trees:
            leaf = next((b for b in tree.regions if all(b[at] & own[at] for at in b)), None)
            if leaf is None:
                return None
            region |= {at: bits & region.get(at, bits) for at, bits in leaf.items()}
        return region

    def _reach(self, cap: float, most: float) -> list[TreeLeaves] | None:
        """None if there are over `most` leaves, beside the one that each tree has at least."""
        trees = []
        for read in self.models:
            for tree in read.estimator.trees:
                too_many = int(min(most + 2, sys.maxsize // 2))
                found = list(islice(self.leaves(read, tree, cap), too_many))
                if len(found) == too_many:
                    return None
                most -= len(found) - 1
                nodes, regions, costs, _ = map(list, zip(*found, strict=True))
                trees.append(TreeLeaves(read, regions, np.array(costs), tree.values[nodes]))
        return trees
