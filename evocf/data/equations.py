"""How one column follows from others: given, fitted, or a derived feature's formula."""

from collections.abc import Callable, Hashable
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from evocf import checks
from evocf.arrays import Floats
from evocf.data import dtypes
from evocf.data.dtypes import Column
from evocf.data.encoding import encode_feature
from evocf.spec.causes import Causes, check_graph, is_regressor
from evocf.spec.features import Categorical, Derived, Feature, Numeric, columns_of, levels_of
from evocf.spec.schema import Layout, Schema

_FOLDS = 5
_FEWEST_ROWS, _ROWS_PER_TERM = 10, 2  # so that every fold has more rows than terms
_MOST_TERMS, _MOST_CELLS, _MOST_ROWS = 1000, 10_000_000, 100_000  # these bound time and memory


@dataclass(frozen=True, eq=False)
class Equation:
    """`name` as a function of its `parents`; without any, of the whole row.

    Attributes
    ----------
    kind
        "given", "derived", "least squares" or a regressor's name.
    fit, rows
        The share of a number's variance that it explains, or of a category's values that it gets
        right, and in how many rows of the data. None where there is nothing to measure.
    """

    name: Hashable
    parents: tuple[Hashable, ...]
    function: Callable[[pd.DataFrame], Any]
    kind: str = "derived"
    fit: float | None = None
    rows: int = 0

    def __call__(self, frame: pd.DataFrame) -> Column:
        owner = "The derived feature" if self.kind == "derived" else "The equation of"
        try:
            computed = self.function(frame.copy())
        except (KeyError, AttributeError) as error:
            if not self.parents:
                error.add_note(f"{owner} {self.name!r} gets the columns {checks.listing(frame)}.")
                raise
            raise ValueError(
                f"{owner} {self.name!r} gets only the columns of its parents, "
                f"{checks.listing(frame)}, and raised {error!r}."
            ) from error
        if np.shape(computed) != (len(frame),):
            raise ValueError(
                f"{owner} {self.name!r} must give one value per row; for {len(frame)} rows it "
                f"gave the shape {np.shape(computed)}."
            )
        column: Column = pd.Series(computed).set_axis(frame.index)
        return column

    def columns(self, schema: Schema) -> list[Hashable]:
        return [c for name in self.parents for c in columns_of(name, schema.features[name])]

    def encoded(self, frame: pd.DataFrame, feature: Feature) -> Floats:
        """Its values as numbers or as codes of levels; NaN where it has none."""
        column = self(frame)
        if isinstance(feature, Numeric):
            if isinstance(column.dtype, pd.CategoricalDtype):  # as `map` gives for a category
                column = column.astype(object)
            if not (_is_numeric(column) or column.isna().all()):
                raise ValueError(
                    f"The equation of {self.name!r} must give numbers, not {column.dtype}."
                )
            return dtypes.as_floats(column)
        levels = levels_of(feature)
        codes = encode_feature(self.name, Categorical(levels), {self.name: column})
        if len(unknown := column[codes < 0]):
            owner = f"The equation of {self.name!r}"
            raise checks.unknown(owner, unknown.iloc[0], "one of its levels", levels)
        return codes


def equations_of(
    causes: Causes | None, layout: Layout, data: pd.DataFrame | None
) -> tuple[Equation, ...]:
    """One for each effect of the graph, parents first."""
    if causes is None:
        return ()
    check_graph(causes, layout.schema)
    equations = []
    for name, parents in causes.parents.items():
        feature, stated = layout.schema.features[name], causes.equations.get(name, LeastSquares())
        if isinstance(feature, Derived):
            equation = Equation(name, parents, feature.compute)
            if data is not None:  # its children are fitted to what they will get
                data = data.copy(deep=False)
                data[name] = equation(data[equation.columns(layout.schema)])
        elif is_regressor(stated):
            equation = _fitted(name, parents, stated, layout, data)
        else:
            equation = _measured(Equation(name, parents, stated, "given"), layout, data)
        equations.append(equation)
    return tuple(equations)


def _fitted(
    name: Hashable,
    parents: tuple[Hashable, ...],
    regressor: Any,
    layout: Layout,
    data: pd.DataFrame | None,
) -> Equation:
    if not isinstance(layout.features[name], Numeric):
        raise ValueError(
            f"{name!r} is a category, so its equation cannot be fitted. Give a function in "
            "equations=, from its parents to its level."
        )
    if data is None:
        raise ValueError(
            f"There is no data to fit the equation of {name!r} to. Give a function in equations=."
        )
    features = {each: layout.features.get(each) or _as_parent(data[each]) for each in parents}
    regression, values, predicted = regress(
        name, encode_feature(name, layout.features[name], data), features, data, regressor
    )
    kind = "least squares" if isinstance(regressor, LeastSquares) else type(regressor).__name__
    return Equation(name, parents, regression, kind, _explained(values, predicted), len(values))


def _as_parent(column: Column) -> Feature:
    """What a fixed or derived column holds, which no feature of the search describes."""
    levels = column.dropna().unique().tolist()
    return Numeric() if _is_numeric(column) or not levels else Categorical(levels)


def _is_numeric(column: Column) -> bool:
    return dtypes.holds_numbers(column) or column.dtype.kind == "b"


def _measured(equation: Equation, layout: Layout, data: pd.DataFrame | None) -> Equation:
    if data is None:
        return equation
    feature, columns = layout.features[equation.name], equation.columns(layout.schema)
    complete = data[columns].notna().all(axis=1).to_numpy()
    for name in equation.parents:
        if isinstance(parent := layout.features.get(name), Numeric):  # a special code is no value
            complete = complete & ~np.isnan(encode_feature(name, parent, data))
    if not complete.any():
        return equation
    values = encode_feature(equation.name, feature, data)[complete]
    predicted = equation.encoded(data[columns][complete], feature)
    known = ~np.isnan(values + predicted)
    if not known.any():
        return equation
    values, predicted = values[known], predicted[known]
    is_number = isinstance(feature, Numeric)
    fit = _explained(values, predicted) if is_number else float(np.mean(values == predicted))
    return replace(equation, fit=fit, rows=len(values))


def _explained(values: Floats, predicted: Floats) -> float | None:
    """R², but that a constant error does not count: each row's residual takes it up."""
    return float(1 - np.var(values - predicted) / np.var(values)) if np.ptp(values) else None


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
        predicted[held] = _predict(
            _fitted_copy(regressor, terms[~held], values[~held]), terms[held]
        )
    fitted = _fitted_copy(regressor, terms, values)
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


def _fitted_copy(regressor: Any, terms: Floats, values: Floats) -> Any:
    copy = deepcopy(regressor)
    copy.fit(terms, values)
    return copy


def _predict(regressor: Any, terms: Floats) -> Floats:
    return np.asarray(regressor.predict(terms), float).reshape(len(terms))
