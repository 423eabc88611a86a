"""The integer program: one cell for each feature, one leaf for each tree.

Costs are rounded down and gains up, so every valid row has a solution that costs no more.
"""

import math
from collections import defaultdict
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from evocf.arrays import Bools, Floats
from evocf.proofs.program.cells import FeatureCells, check_time, costs_of
from evocf.proofs.program.conditions import Contributions, TreeGains
from evocf.proofs.program.leaves import Region, TreeWalker, as_flags
from evocf.proofs.program.solver import LinearSum, Program

_UNITS = 10**8  # in the cap, and in each condition's range, for each step of the longest cell
_LARGEST = 2**60  # sums must fit in the solver's 64 bits
_MOST_STEPS = 10**6  # a longer cell is crossed in strides


class _CellVariables(NamedTuple):
    """A cell in the program: terms that sum to 1 if it is chosen, and the steps taken in it."""

    near: float
    far: float
    chosen: LinearSum
    steps: int | None


class _Amount(NamedTuple):
    """What each unit of a sum of variables costs, and adds to each condition."""

    terms: LinearSum
    cost: float
    gains: Floats


class Formulation:
    """The rows within `cap` that meet the conditions and lie in no `excluded` region."""

    def __init__(
        self, walker: TreeWalker, contributions: Contributions, excluded: list[Region], cap: float
    ) -> None:
        self.question, self.cap = walker.models[0].question, cap
        self._upper_bounds = [1]  # the first variable is the number 1
        self._constraints: dict[frozenset[tuple[int, int]], int] = {frozenset([(0, 1)]): 1}
        self._amounts: list[_Amount] = []
        self._needed, self._error = contributions.needed.copy(), contributions.curvature.copy()
        self._range, self._highest_cost = np.zeros(len(contributions.needed)), 0.0
        self._changes: LinearSum = []
        self._cells: list[list[_CellVariables]] = []
        self._flags: dict[tuple[int, int], Bools] = {}
        self._leaves: dict[object, int] = {}
        sets = defaultdict(set)
        for region in (
            *excluded,
            *(region for choice in contributions.choices for region in choice.regions),
        ):
            for feature, bits in region.items():
                sets[feature].add(bits)
        for feature, (cells, cell_gains) in enumerate(
            zip(walker.cells, contributions.cell_gains, strict=True)
        ):
            check_time(walker.deadline)
            self._add_feature(cells, cell_gains, sets[feature], cap - walker.forced_cost)
        for choice in contributions.choices:
            check_time(walker.deadline)
            self._add_tree(choice)
        for region in excluded:
            outside = [self._among(item[0], ~self._flags[item]) for item in region.items()]
            self._require([*chain(*outside)], 1)
        self._require(_times(self._changes, -1), -walker.max_changed)
        self._roundings = 2 * len(self._cells) + len(contributions.choices)  # in one row's sum
        self._units = min(_UNITS * max(self._upper_bounds), _LARGEST // len(self._amounts))
        highest = max(min(cap, self._highest_cost), *(amount.cost for amount in self._amounts))
        self._unit_cost = float(highest or 1) / self._units

    def nearest(self, spare: Floats | None = None) -> Program:
        """The program for the nearest row; with `spare`, for one that surely has so much more."""
        costs = self._scaled(
            [math.floor(amount.cost / self._unit_cost) for amount in self._amounts]
        )
        cap = math.ceil(min(self.cap / self._unit_cost, self._units)) + 1
        constraints = [
            *self._fixed_constraints(),
            *self._conditions(spare),
            (_times(costs, -1), -cap),
        ]
        return Program(self._upper_bounds, constraints, costs)

    def furthest(self, *, first: bool) -> Program:
        """The program for the row that most exceeds the only condition."""
        (condition,) = self._conditions(None)
        return Program(
            self._upper_bounds,
            [*self._fixed_constraints(), condition],
            _times(condition[0], -1),
            first,
        )

    def distance(self, bound: float) -> float:
        """A bound of `nearest` as one on the distance."""
        return min(self.cap, bound * self._unit_cost)

    def row(self, solution: list[int]) -> Floats:
        row = []
        for axis, cells in zip(self.question.space.axes, self._cells, strict=True):
            near, far, _, steps = next(
                c for c in cells if sum(solution[v] * k for v, k in c.chosen)
            )
            if steps is not None and solution[steps]:
                value = axis.on_grid(
                    near + (far - near) * solution[steps] / self._upper_bounds[steps]
                )
                near = float(np.clip(value, min(near, far), max(near, far)))
            row.append(near)
        return np.array([value + 0.0 for value in row])  # -0.0 would pass for a new row

    def _fixed_constraints(self) -> list[tuple[LinearSum, int]]:
        return [(sorted(terms), least) for terms, least in self._constraints.items()]

    def _conditions(self, spare: Floats | None) -> list[tuple[LinearSum, int]]:
        units, needed = np.where(self._range > 0, self._range, 1) / self._units, self._needed
        if spare is not None:
            needed = (
                needed + spare + 3 * self._error + units * self._roundings * max(self._upper_bounds)
            )
        leasts = np.clip(needed / units, -2 * self._units, 2 * self._units)
        gains = np.ceil(np.array([amount.gains for amount in self._amounts]) / units).astype(
            np.int64
        )
        return [
            (self._scaled(column.tolist()), math.floor(least) - 1)
            for column, least in zip(gains.T, leasts, strict=True)
        ]

    def _scaled(self, factors: list[int]) -> LinearSum:
        pairs = zip(self._amounts, factors, strict=True)
        scaled = (_times(amount.terms, factor) for amount, factor in pairs if factor)
        return [*chain.from_iterable(scaled)]

    def _variable(self, upper_bound: int = 1) -> int:
        self._upper_bounds.append(upper_bound)
        return len(self._upper_bounds) - 1

    def _require(self, terms: LinearSum, least: int) -> None:
        merged: dict[int, int] = defaultdict(int)
        for variable, coefficient in terms:
            merged[variable] += coefficient
        key = frozenset(merged.items())
        self._constraints[key] = max(least, self._constraints.get(key, least))

    def _one_of(self, terms: LinearSum) -> None:
        self._require(terms, 1)
        self._require(_times(terms, -1), -1)

    def _add_feature(
        self, cells: FeatureCells, cell_gains: Floats, sets: set[int], spare: float
    ) -> None:
        feature, size = len(self._cells), len(cells.cost)
        flags = {bits: as_flags(bits, size) for bits in sets}
        varies = (cell_gains[0] != cell_gains[1]).any(axis=1)
        # Of cells that nothing tells apart, only the cheapest is needed.
        packed = np.packbits(np.array([*flags.values()], bool).reshape(-1, size), axis=0).T
        marks = np.column_stack([packed, cell_gains[0], varies * np.arange(1, size + 1)])
        affordable = max(1, np.count_nonzero(cells.cost <= (cells.cost[0] + spare) * (1 + 1e-12)))
        kept = np.unique(marks[:affordable], axis=0, return_index=True)[1]
        kept = kept[np.argsort(cells.near[kept])]
        self._flags |= {(feature, bits): inside[kept] for bits, inside in flags.items()}
        self._range += abs(cell_gains[:, kept]).max(axis=(0, 1))
        self._highest_cost += costs_of(self.question, feature, cells.far[kept]).max()
        self._cells.append([])
        errors = [np.zeros_like(self._error)]
        for cell, chosen in zip(kept, self._choose(feature, len(kept)), strict=True):
            ends, steps = np.array([cells.near[cell], cells.far[cell]]), None
            self._amounts.append(_Amount(chosen, cells.cost[cell], cell_gains[0, cell]))
            self._changes += chosen * int(cells.changed[cell])
            if varies[cell]:
                steps, error = self._add_steps(
                    feature, ends, chosen, cell_gains[1, cell] - cell_gains[0, cell]
                )
                errors.append(error)
            self._cells[feature].append(_CellVariables(ends[0], ends[1], chosen, steps))
        self._needed -= np.max(errors, axis=0)
        self._error += np.max(errors, axis=0)

    def _add_steps(
        self, feature: int, ends: Floats, chosen: LinearSum, gains: Floats
    ) -> tuple[int, Floats]:
        """The variable for the steps taken across a cell, and how far its gains can be off."""
        axis, cost = (
            self.question.space.axes[feature],
            np.ptp(costs_of(self.question, feature, ends)),
        )
        count = max(1, round(np.ptp(ends) / axis.step))
        steps = self._variable(upper_bound := min(count, _MOST_STEPS))
        self._require([*_times(chosen, upper_bound), (steps, -1)], 0)
        # Stored as floats, the values of a grid are not quite evenly spaced.
        stored = abs(ends).max().astype(axis.storage if axis.storage.kind == "f" else float)
        uneven = min(1, 2 * float(np.spacing(stored)) / np.ptp(ends))
        self._amounts += [
            _Amount([(steps, 1)], cost / upper_bound, gains / upper_bound),
            _Amount(chosen, -cost * uneven, 0 * gains),
        ]
        return steps, abs(gains) * (uneven + (upper_bound < count) / upper_bound)

    def _choose(self, feature: int, count: int) -> list[LinearSum]:
        if not self.question.space.numeric[feature]:
            levels = [(self._variable(), 1) for _ in range(count)]
            self._one_of(levels)
            return [[level] for level in levels]
        # "At least this cell" is a better question to branch on than "this cell".
        at_least = [0, *(self._variable() for _ in range(count - 1))]
        chosen = [[(lower, 1), (higher, -1)] for lower, higher in pairwise(at_least)]
        for terms in chosen:
            self._require(terms, 0)
        return [*chosen, [(at_least[-1], 1)]]

    def _among(self, feature: int, flags: Bools) -> LinearSum:
        """A sum that is 1 if the chosen cell is one of `flags`, and else 0."""
        cells = self._cells[feature]
        if not self.question.space.numeric[feature]:
            return [(0, 1), *((cells[at].chosen[0][0], -1) for at in np.flatnonzero(~flags))]
        edges = np.diff(flags.astype(int), prepend=0)
        return [(cells[at].chosen[0][0], int(edges[at])) for at in np.flatnonzero(edges)]

    def _add_tree(self, choice: TreeGains) -> None:
        best = choice.gains.max(axis=0)
        self._needed -= best
        self._range += np.ptp(choice.gains, axis=0)
        leaves, limits = [], defaultdict(list)
        for region, gains in zip(choice.regions, choice.gains, strict=True):
            flags = {
                item[0]: self._flags[item] for item in region.items() if not self._flags[item].all()
            }
            key = frozenset((feature, inside.tobytes()) for feature, inside in flags.items())
            if key not in self._leaves:  # equal regions in several trees are one variable
                self._leaves[key] = self._variable()
            leaves.append((self._leaves[key], 1))
            self._amounts.append(_Amount(leaves[-1:], 0, gains - best))
            for feature, inside in flags.items():
                limits[feature].append((self._leaves[key], inside))
        self._one_of(leaves)
        for feature, limited in limits.items():
            variables, allowed = (np.array(part) for part in zip(*limited, strict=True))
            for inside in {flags.tobytes(): flags for flags in allowed}.values():
                # One constraint for all leaves that need these cells is tighter than one for each.
                within = variables[~(allowed & ~inside).any(axis=1)].tolist()
                self._require([*self._among(feature, inside), *((leaf, -1) for leaf in within)], 0)


def _times(terms: LinearSum, factor: int) -> LinearSum:
    return [(variable, coefficient * factor) for variable, coefficient in terms]
