"""Fits the equation of a number to the data."""

from collections.abc import Hashable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from evocf.arrays import Floats
from evocf.question import checks
from evocf.question.features import Feature, Numeric, levels_of
from evocf.question.frames.encoding import encode_feature

_FOLDS = 5
_FEWEST_ROWS, _ROWS_PER_TERM = 10, 2  # so that every fold has more rows than terms
_MOST_TERMS, _MOST_CELLS, _MOST_ROWS = 1000, 10_000_000, 100_000  # these bound time and memory


class LeastSquares:
    """The default regressor. It is here because evocf does not depend on scikit-learn."""

    def fit(self, terms: Floats, values: Floats) -> Self:
        # On one scale, so that no parent is taken for noise because of its unit.
        mean, scale = terms.mean(axis=0), np.where(np.ptp(terms, axis=0) > 0, terms.std(axis=0), 1)
        slopes = np.linalg.lstsq((terms - mean) / scale, values - values.mean(), rcond=1e-10)[0]
        self._mean, self._slopes, self._level = mean, slopes / scale, values.mean()
        return self

    def predict(self, terms: Floats) -> Floats:
        return np.asarray(self._level + (terms - self._mean) @ self._slopes)


@dataclass(frozen=True, eq=False)
class Regression:
    """A fitted regressor as a function of the parents. A missing one counts as the data's mean."""

    parents: dict[Hashable, Feature]
    means: Floats
    regressor: Any

    def __call__(self, rows: pd.DataFrame) -> Floats:
        return self.predict(_encoded(self.parents, rows))

    def predict(self, X: Floats) -> Floats:
        """For encoded parents, which spares building a frame."""
        terms = _terms(self.parents, X)
        return _predict(self.regressor, np.where(np.isnan(terms), self.means, terms))


def regress(
    effect: Hashable,
    values: Floats,
    parents: dict[Hashable, Feature],
    data: pd.DataFrame,
    regressor: Any,
) -> tuple[Regression, Floats, Floats]:
    """The regression, the `values` that it was fitted to, and their cross-validated predictions."""
    count = sum(len(levels_of(feature)) or 1 for feature in parents.values())
    checks.whole(
        f"The count of numbers and levels among {effect!r}'s parents", count, 1, _MOST_TERMS
    )
    X = _encoded(parents, data)
    rows = np.flatnonzero(~np.isnan(X).any(axis=1) & ~np.isnan(values))
    rows = np.random.default_rng(0).permutation(rows)[: min(_MOST_ROWS, _MOST_CELLS // count)]
    terms = _terms(parents, X[rows])
    complete = ~np.isnan(terms).any(axis=1)  # declared levels may leave some of the data's out
    terms, values = terms[complete], values[rows][complete]
    if len(values) < (least := max(_FEWEST_ROWS, _ROWS_PER_TERM * count)):
        raise ValueError(
            f"Too few rows to fit the equation of {effect!r}: it takes {least} that have it and "
            f"{checks.listing(parents)}, and the data has {len(values)}. Give a function in "
            "equations=."
        )
    predicted, folds = np.empty(len(values)), np.arange(len(values)) % _FOLDS
    for held in (folds == fold for fold in range(_FOLDS)):
        predicted[held] = _predict(_fitted(regressor, terms[~held], values[~held]), terms[held])
    fitted = _fitted(regressor, terms, values)
    return Regression(parents, terms.mean(axis=0), fitted), values, predicted


def _encoded(parents: dict[Hashable, Feature], rows: pd.DataFrame) -> Floats:
    return np.column_stack([encode_feature(*parent, rows) for parent in parents.items()])


def _terms(parents: dict[Hashable, Feature], X: Floats) -> Floats:
    """Each number, and a 0/1 column for each level; NaN where a parent is missing or unknown."""
    if all(isinstance(feature, Numeric) for feature in parents.values()):
        return X
    columns = []
    for feature, column in zip(parents.values(), X.T[..., None], strict=True):
        if not isinstance(feature, Numeric):
            flags = column == np.arange(len(levels_of(feature)))
            column = np.where(flags.any(axis=1, keepdims=True), flags, np.nan)
        columns.append(column)
    return np.hstack(columns)


def _fitted(regressor: Any, terms: Floats, values: Floats) -> Any:
    copy = deepcopy(regressor)
    copy.fit(terms, values)
    return copy


def _predict(regressor: Any, terms: Floats) -> Floats:
    return np.asarray(regressor.predict(terms), float).reshape(len(terms))
