"""The records in which relations are sought, and what all three kinds need to know of them."""

import math
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from evocf.arrays import Floats, Ints
from evocf.data.relations.kinds import Relation
from evocf.spec.features import levels_of
from evocf.spec.schema import Layout

FEW_VALUES = 12
# Real tables have errors. One record may break a relation for so many that would by chance.
BY_CHANCE_PER_EXCEPTION = 30
# Among columns that are merely correlated, rare pairs of values are often absent. So an absence
# tells of a law only if chance would have put this many records there.
TELLING = 40
_MOST_RECORDS, _MOST_CELLS = 4000, 2_000_000
_LARGEST = 1e100  # of a number, whose squares must sum to a finite one
MOST_FINDINGS = 1000  # bounds the time of finding them, and of testing a row
_MOST_PARTNERS = 100  # a table that is no wider has all its pairs tried
_PARTNERS_IF_WIDE, _STANDARD_ERRORS = 10, 3.5
_FALSE_FINDS = 0.001  # relations that a table of unrelated columns may be expected to give


class Finding(NamedTuple):
    """A relation that the sample keeps.

    `by_chance` is how many of its records would break it if the columns were unrelated. `risk` is
    how many of as many new records may break it, because its ends were read off the sample.
    """

    relation: Relation
    by_chance: float
    risk: float


class Sample:
    """Encoded records in random order, so that shifting a column by one row shuffles it.

    Attributes
    ----------
    X
        The records. A feature that is not `usable` is missing in all of them.
    convincing
        The fewest records that must break a relation by chance. An unrelated pair of columns
        gives no such record with a probability of e to the minus that.
    """

    def __init__(self, layout: Layout, records: Floats, unusable: Ints) -> None:
        self.layout, width = layout, records.shape[1]
        size = min(len(records), _MOST_RECORDS, _MOST_CELLS // width)
        X = records[np.random.default_rng(0).choice(len(records), size, replace=False)]
        X[:, unusable] = np.nan
        X[abs(X) > _LARGEST] = np.nan
        X[(X < 0) & ~layout.numeric] = np.nan  # a level that was not declared
        table = pd.DataFrame(X)
        self.n_values: Ints = np.array(table.nunique(), np.intp)
        # Records that agree in a fine-grained number are copies, and no further evidence.
        if (self.n_values[layout.numeric] > FEW_VALUES).any():
            X = table.drop_duplicates().to_numpy()
        self.X: Floats = np.asfortranarray(X)
        self.convincing = float(np.log(width**2 / _FALSE_FINDS))

    def __len__(self) -> int:
        return len(self.X)

    @cached_property
    def numbers(self) -> Ints:
        return np.flatnonzero(self.layout.numeric & (self.n_values > 1))

    @cached_property
    def flags(self) -> Ints:
        """Columns of bools. They may be the dummies of one category, and then sum to 1."""
        is_flag = [levels_of(each) == (False, True) for each in self.layout.features.values()]
        return np.flatnonzero(np.array(is_flag) & (self.n_values > 1))

    def under_a_step(self, features: Iterable[int]) -> float:
        """An error so small that it lets none of them be off by a unit, or by its last decimal."""
        declared = list(self.layout.features.values())
        decimals: int = max(0, *(getattr(declared[j], "decimals", 0) for j in features))
        return 10.0**-decimals / 4

    def partners(self, feature: int) -> Ints:
        """The features to try with this one: all, or on a wide table the most correlated."""
        others = np.flatnonzero((self.n_values > 1) & (np.arange(len(self.n_values)) != feature))
        if len(others) <= _MOST_PARTNERS:
            return others
        strength = abs(self._rank_correlations[feature, others])
        best = np.argsort(-strength, kind="stable")[:_PARTNERS_IF_WIDE]
        is_significant = strength[best] * np.sqrt(len(self)) > _STANDARD_ERRORS
        return np.sort(np.take(others, best[is_significant]))

    @cached_property
    def _rank_correlations(self) -> Floats:
        ranks = standardised(pd.DataFrame(self.X).rank().to_numpy(np.float32))
        ranks = np.nan_to_num(ranks)
        return np.asarray(ranks.T @ ranks / len(ranks))


def standardised(columns: Floats) -> Floats:
    """With a mean of 0 and a variance of 1. Missing values stay missing."""
    known = np.maximum((~np.isnan(columns)).sum(axis=0), 1).astype(columns.dtype)
    centred = columns - np.nansum(columns, axis=0) / known
    spread = np.sqrt(np.nansum(centred**2, axis=0) / known)
    return np.asarray(centred / np.where(spread > 0, spread, 1))


def rounded_to(values: Floats | float, unit: Floats | float) -> Floats:
    """To the largest power of ten within `unit`, so that a text quotes no record's own cell."""
    scale = 10.0 ** -np.floor(np.log10(unit))
    return np.asarray(np.rint(values * scale) / scale)


def roundest(low: float, high: float) -> float:
    """The number from `low` to `high` that takes the fewest digits to write."""
    size = math.ceil(math.log10(max(abs(low), abs(high), 1e-300)))
    middles = (round(float(low + high) / 2, places - size) + 0.0 for places in range(-1, 17))
    return next((middle for middle in middles if low <= middle <= high), high)
