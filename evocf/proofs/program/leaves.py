"""Finds the leaves that a row can reach within a distance, as sets of cells."""

import math
import sys
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from evocf.arrays import Bools, Floats
from evocf.proofs.program.cells import check_time, find_cells
from evocf.proofs.readers.estimator import LEAF, Tree
from evocf.proofs.reading import ReadModel
from evocf.question.axis import Axis

# For each feature that it limits, the cells that it allows, as the bits of an integer. The lowest
# bit is the cheapest cell.
Region = dict[int, int]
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
        self._splits: dict[tuple[object, ...], tuple[int, int]] = {}
        self.forced_cost = sum(min(costs, default=math.inf) for costs in self._costs)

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
        trees = []
        for read in self.models:
            for tree in read.estimator.trees:
                found = [*islice(self._walk(read, tree, cap), int(min(most + 2, sys.maxsize // 2)))]
                if (most := most - len(found) + 1) < 0:
                    return None
                nodes, regions, costs = map(list, zip(*found, strict=True))
                trees.append(TreeLeaves(read, regions, np.array(costs), tree.values[nodes]))
        return trees

    def _walk(self, read: ReadModel, tree: Tree, cap: float) -> Iterator[tuple[int, Region, float]]:
        room = self.max_changed - self._stays.count(False)
        stack: list[tuple[int, Region, float, int]] = [(0, {}, self.forced_cost, room)]
        while stack:
            check_time(self.deadline)
            node, region, cost, room = stack.pop()
            if tree.input[node] == LEAF:
                yield node, region, cost
                continue
            feature, left = self._split(read, tree, node)
            costs = self._costs[feature]
            allowed = region.get(feature, (1 << len(costs)) - 1)
            for child, side in (tree.left[node], left), (tree.right[node], ~left):
                if (cells := allowed & side) == allowed:
                    stack.append((child, region, cost, room))
                elif cells:
                    dearer = cost + (costs[_cheapest(cells)] - costs[_cheapest(allowed)])
                    spare = room - (self._stays[feature] and (allowed ^ cells) & 1)
                    if dearer <= cap and spare >= 0:
                        stack.append((child, region | {feature: cells}, dearer, spare))

    def _split(self, read: ReadModel, tree: Tree, node: int) -> tuple[int, int]:
        """The feature that `node` asks about, and the cells that go left."""
        at = int(tree.input[node])
        levels = tuple(tree.levels[node]) if node in tree.levels else None
        key = read, at, levels or tree.threshold[node], tree.missing_left[node]
        if key not in self._splits:
            feature = int(read.features[at])
            if feature < 0:  # every cell of any feature goes the same way
                self._splits[key] = 0, -int(tree.goes_left(node, read.own_inputs[at]))
            else:
                inputs = self.cells[feature].inputs[read][:, read.inputs_of(feature).index(at)]
                self._splits[key] = feature, _as_bits(tree.goes_left(node, inputs))
        return self._splits[key]
