"""One form for every readable estimator: scores that are a sum of trees, or linear."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse, special

from evocf.arrays import Array, Bools, Floats, Ints

Link = Literal["identity", "log", "softmax", "mean"]
LEAF = -1
# Relative rounding errors. That of doubles is counted twice: in the model, and in the program.
SINGLE, DOUBLE = 2.0**-24, 2.0**-52
_ASKED = ("predict", "predict_proba", "transform")  # a class may lack them, or hand them on
_CODES = 2**32  # more than any column has categories


@dataclass(frozen=True, eq=False)
class Tree:
    """Arrays by node; the root is node 0.

    A value goes left if it is at most the threshold or, where that is NaN, one of the node's
    `levels`. `values` has a column for each score, and means nothing at an inner node.
    """

    input: Ints
    threshold: Floats
    left: Ints
    right: Ints
    missing_left: Bools
    values: Floats
    levels: dict[int, Any] = field(default_factory=dict)

    @property
    def leaf_values(self) -> Floats:
        return np.asarray(self.values[self.input == LEAF])

    def goes_left(self, nodes: Any, x: Floats) -> Bools:
        left = x <= self.threshold[nodes]
        if self.levels:
            split = self.levels.keys() & np.unique(nodes).tolist()
            keys = [node * _CODES + code for node in split for code in self.levels[node]]
            left |= np.isin(nodes * _CODES + np.trunc(x), keys)
        return np.asarray(np.where(np.isnan(x), self.missing_left[nodes], left))

    def leaves(self, inputs: Floats) -> Ints:
        nodes, rows = np.zeros(len(inputs), np.intp), np.arange(len(inputs))
        while len(rows := rows[self.input[nodes[rows]] != LEAF]):
            at = nodes[rows]
            left = self.goes_left(at, inputs[rows, self.input[at]])
            nodes[rows] = np.where(left, self.left[at], self.right[at])
        return nodes


def as_doubles(table: Any) -> Floats:
    if isinstance(table, pd.DataFrame):
        return table.to_numpy(dtype=float, na_value=np.nan)
    return np.asarray(table.toarray() if sparse.issparse(table) else table, float)


def as_singles(table: Any) -> Floats:
    return as_doubles(table).astype(np.float32).astype(float)


@dataclass(frozen=True, eq=False)
class Estimator:
    """The last step of a model. A classifier has one score per class, and the highest wins.

    Attributes
    ----------
    link
        From scores to outputs. "mean" divides them by the number of trees.
    cast
        From the step's table to the numbers that it computes with.
    weights
        Of a linear model, by input and score.
    precision
        The relative rounding error of the estimator's own arithmetic.
    zero_may_be_missing
        Whether it takes what a sparse table leaves out for missing values.
    """

    intercept: Floats
    link: Link
    trees: list[Tree] = field(default_factory=list)
    cast: Callable[[Any], Floats] = as_singles
    weights: Floats | None = None
    precision: float = DOUBLE
    zero_may_be_missing: bool = False

    @cached_property
    def thresholds(self) -> dict[int, Floats]:
        """For each input that has an effect, its sorted thresholds; NaN for a split by levels."""
        if self.weights is not None:
            return {at: np.empty(0) for at in np.flatnonzero(self.weights.any(axis=1)).tolist()}
        inputs = np.concatenate([[LEAF], *(tree.input for tree in self.trees)])
        values = np.concatenate([[0], *(tree.threshold for tree in self.trees)])
        zero = [0.0] if self.zero_may_be_missing else []  # so that zero gets a cell of its own
        used = np.unique(inputs)[1:].tolist()
        return {at: np.unique(np.append(values[inputs == at], zero)) for at in used}

    def scores(self, inputs: Floats) -> Floats:
        scores = np.tile(self.intercept, (len(inputs), 1))
        for tree in self.trees:
            scores += tree.values[tree.leaves(inputs)]
        return scores if self.weights is None else scores + inputs @ self.weights

    def outputs(self, scores: Floats) -> Floats:
        if self.link == "softmax":
            return np.asarray(special.softmax(scores, axis=1))
        if self.link == "mean":
            return scores / len(self.trees)
        return np.exp(scores) if self.link == "log" else scores


def by_class(values: Array, link: Link) -> Floats:
    """`values`, with the lone score of a binary classifier set against a zero."""
    values = np.asarray(values, float)
    if link == "softmax" and values.shape[-1] == 1:
        return np.concatenate([np.zeros_like(values), values], axis=-1)
    return values


def in_column(values: Any, column: int, width: int, link: Link) -> Floats:
    """The values of a boosted tree that adds to only one of `width` scores."""
    return by_class(np.outer(np.asarray(values, float), np.arange(width) == column), link)


def library_class(thing: Any) -> str:
    """Such as "sklearn.Ridge". The readers know a part of a model by this name alone.

    A user's code may compute anything. So a subclass has its own name, and an object that was
    given a method of its own is refused.
    """
    kind = type(thing)
    for name in getattr(thing, "__dict__", ()):
        if name in _ASKED or callable(getattr(kind, name, None)):
            raise unreadable(thing, f"with a {name} of its own")
    return f"{kind.__module__.partition('.')[0]}.{kind.__name__}"


def unreadable(thing: Any, detail: str = "") -> ValueError:
    name = getattr(thing, "__name__", type(thing).__name__)
    return ValueError(
        f"Exact cannot read {name}{detail and ' '}{detail}. It reads linear models, trees, forests "
        "and boosted trees, bare or after steps that treat each column alone, and no subclass of "
        "them or of their wrappers. Evolution() searches any model."
    )
