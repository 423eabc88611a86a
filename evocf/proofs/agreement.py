"""Checks the models as read against the real ones. A reading that is not checked proves nothing."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from evocf.arrays import Array, Floats
from evocf.models.calls import Call, Task, ask
from evocf.proofs.program.cells import FeatureCells
from evocf.proofs.program.conditions import MISSES, REACHES, side_of_target
from evocf.proofs.program.leaves import ALL_CELLS, Split, TreeWalker, Visit, as_flags
from evocf.proofs.readers.estimator import LEAF, Tree
from evocf.proofs.reading import ROUNDINGS, ReadModel

_BLOCK = 5_000  # rows; a step may make a wide table of them


class Misread(Exception):
    """A real model answered otherwise than it was read."""


class _Border(NamedTuple):
    """A value next to a split, and its cell as a bit. None leaves the row's own value."""

    cell: int
    value: float | None


class Agreement:
    """Compares `models` with the real ones, and raises `Misread` where they differ."""

    def __init__(self, models: list[ReadModel]) -> None:
        self._models, self._question = models, models[0].question
        self._checked: set[tuple[Hashable, float | None]] = set()  # splits, each with a value

    def check_rows(self, X: Floats) -> Task[None]:
        """On encoded rows that a search has put to the models."""
        for block in self._blocks(X):
            rows = self._question.frame(block)
            for read in self._models:
                yield from self._question.past_failures(_compare(read, block, rows))

    def check_borders(self, walker: TreeWalker, cap: float) -> Task[None]:
        """On the values at which a program within the distance `cap` rests most on the reading.

        For trees, those are the grid values on both sides of each split, which a search seldom
        meets. For a linear model, they are the ends of each cell.
        """
        for read in self._models:
            rows = _cell_ends(walker) if read.is_linear else self._splits(walker, read, cap)
            distinct = {row.tobytes(): row for row in rows}
            for block in self._blocks(np.array([*distinct.values()])):
                yield from self._question.past_failures(_compare(read, block, read.frame(block)))

    def _blocks(self, X: Floats) -> Iterator[Floats]:
        for block in np.split(X, range(_BLOCK, len(X), _BLOCK)):
            for batch in self._question.deadline.batches(len(block)):
                yield block[batch]

    def _splits(self, walker: TreeWalker, read: ReadModel, cap: float) -> Iterator[Floats]:
        """A row for each value next to a split. Nodes that ask the same are checked once."""
        borders: dict[Hashable, list[_Border]] = {}
        for tree in read.estimator.trees:
            for visit in walker.walk(read, tree, cap):
                if tree.input[visit.node] == LEAF:
                    continue
                split = walker.split(read, tree, visit.node)
                if split.key not in borders:
                    borders[split.key] = _borders(split, walker.cells[split.feature])
                for border in borders[split.key]:
                    if (split.key, border.value) in self._checked:
                        continue
                    if (row := _deciding_row(walker, read, tree, visit, border, cap)) is not None:
                        self._checked.add((split.key, border.value))
                        yield row


def _borders(split: Split, cells: FeatureCells) -> list[_Border]:
    """The values between which `split` changes sides or, if it never does, the two outermost."""
    if split.is_constant:
        return [_Border(ALL_CELLS, None)]
    missing = np.isnan(cells.near)
    order = np.argsort(cells.near)[: np.count_nonzero(~missing)]  # NaN sorts last
    if split.by_level:
        below = above = order
    elif len(turns := np.flatnonzero(np.diff(as_flags(split.left, len(missing))[order]))):
        below, above = order[turns], order[turns + 1]
    else:
        below, above = order[-1:], order[:1]
    ends = [(cell, max(cells.near[cell], cells.far[cell])) for cell in below]
    ends += [(cell, min(cells.near[cell], cells.far[cell])) for cell in above]
    ends += [(cell, None) for cell in np.flatnonzero(missing)]
    return [_Border(1 << int(cell), value) for cell, value in ends]


def _deciding_row(
    walker: TreeWalker, read: ReadModel, tree: Tree, visit: Visit, border: _Border, cap: float
) -> Floats | None:
    """A row with this value that reaches the node, and would get another score on its other side.

    None if there is no such row within `cap`. A misread of the value here then changes nothing.
    """
    split = walker.split(read, tree, visit.node)
    taken, other = tree.left[visit.node], tree.right[visit.node]
    if not split.left & border.cell:
        taken, other = other, taken
    if (start := walker.enter(visit, taken, split.feature, border.cell, cap)) is None:
        return None
    for leaf in walker.leaves(read, tree, cap, start):
        for rival in walker.leaves(read, tree, cap, leaf._replace(node=other)):
            if abs(tree.values[leaf.node] - tree.values[rival.node]).max() > read.rounding_error:
                row = walker.nearest_row(rival.region)
                if border.value is not None:
                    row[split.feature] = border.value
                return row
    return None


def _cell_ends(walker: TreeWalker) -> Iterator[Floats]:
    nearest = walker.nearest_row({})
    for feature, cells in enumerate(walker.cells):
        for value in np.union1d(cells.near, cells.far):
            row = nearest.copy()
            row[feature] = value
            yield row


def _compare(read: ReadModel, X: Floats, rows: pd.DataFrame) -> Task[None]:
    """`rows` are the encoded rows `X`, as the model takes them."""
    model, scores = read.model, read.scores(X)
    methods = [model.predict, model.probabilities] if model.has_probabilities else [model.predict]
    answers = yield from ask([Call(method, rows) for method in methods])
    if (wins := read.wins(answers[0])) is not None:
        sides = side_of_target(read, scores)
        if (sides[wins] == MISSES).any() or (sides[~wins] == REACHES).any():
            raise Misread
    gives_numbers = model.has_probabilities or not model.classes
    if gives_numbers and not _is_close(read, answers[-1], scores):
        raise Misread


def _is_close(read: ReadModel, real: Array, scores: Floats) -> bool:
    """Whether rounding explains the difference between the `real` outputs and those of `scores`."""
    estimator, error = read.estimator, 2 * read.rounding_error
    outputs = estimator.outputs(scores)
    real = real.reshape(outputs.shape)
    if estimator.link in ("identity", "mean"):
        return np.allclose(real, outputs, rtol=0, atol=error)
    # An error in a score scales an exponential, so a wrong leaf shows in a tiny probability too.
    return np.allclose(real, outputs, rtol=error, atol=ROUNDINGS * estimator.precision)
