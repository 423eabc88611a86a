"""What is kept of the data: rows to measure plausibility by, and a fingerprint of every record."""

from collections.abc import Container, Hashable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.spatial.distance import cdist

from evocf.arrays import Array, Bools, Floats, Ints
from evocf.data import dtypes
from evocf.data.dtypes import Column
from evocf.data.encoding import encode
from evocf.data.inference import DATE_OR_TIME, MIN_ROWS_FOR_TWO_VALUES
from evocf.data.relations.checking import Relations
from evocf.data.relations.finding import find_relations
from evocf.data.special_codes import suspected_codes
from evocf.data.tails import Tails
from evocf.spec.features import Fixed, Numeric, range_of
from evocf.spec.schema import Layout, of_kind

_BLOCK = 100_000  # rows handled at once, which bounds temporary arrays
_SAMPLE_SEED = 0  # not the search's, so that all seeds measure plausibility alike
_MOST_SAMPLED_ROWS, _MOST_SAMPLED_CELLS = 3000, 300_000  # every worker gets a copy
_FEW_VALUES, _ROWS_PER_VALUE = 12, 5
_ROWS_FOR_CODES = 20_000  # about; enough to show a code that one row in 2,000 holds
_COARSE = 255  # a feature's range, in the 16-bit numbers that a quick look at every row uses

# Pairs of rows times features: about a tenth of a second, and all pairs of 2,000 rows of 20.
_CELLS_COMPARED = 80_000_000
_FEWEST_MEASURED = 100  # so that one record in a hundred can be told, however wide the table
_PAIRS_AT_ONCE = 500_000  # bounds the temporary arrays
_NEARER_THAN_THE_FLOOR = 0.05  # of the records
_TIE = 1e-9  # sums of the same terms in another order differ by less than this share


class Records:
    """The data, prepared once for every question.

    Attributes
    ----------
    rows
        The encoded rows.
    sample
        A seeded few of them as they were given, with their fixed columns, for advice's reasons.
    sample_size
        How many rows plausibility is measured on; None for all.
    spacing
        How far the records lie from each other; None if there is only one.
    """

    def __init__(
        self,
        layout: Layout,
        data: pd.DataFrame,
        sample_size: int | None,
        effects: Container[Hashable] = (),
    ) -> None:
        """The `effects` follow the user's causes, and so are in no relation."""
        self._effects = np.flatnonzero([name in effects for name in layout.features])
        decimals = [getattr(feature, "decimals", 0) for feature in layout.features.values()]
        self._layout, self._scale = layout, 10.0 ** np.array(decimals)
        self.sample_size = sample_size if sample_size and len(data) > sample_size else None
        self.rows: Floats = np.empty((len(data), len(layout.features)))
        blocks = [slice(start, start + _BLOCK) for start in range(0, len(data), _BLOCK)]
        for block in blocks:
            self.rows[block] = encode(layout, data.iloc[block])
        self.sample = _sample(layout, data)
        # Per feature with special codes: each record's code, or NaN if it has none.
        self._codes = {
            j: np.where(np.isnan(self.rows[:, j]), dtypes.as_floats(data[name]), np.nan)
            for j, (name, feature) in enumerate(layout.features.items())
            if isinstance(feature, Numeric) and feature.special
        }
        self._known = np.sort(np.concatenate([self._fingerprints(self.rows[b]) for b in blocks]))
        rng = np.random.default_rng(_SAMPLE_SEED)
        if self.sample_size:
            self._drawn = rng.choice(len(data), self.sample_size, replace=False)
            self._columns = [np.ascontiguousarray(self._coarse(self.rows[b]).T) for b in blocks]
        else:
            self._distinct = _distinct(self.rows)
        sample = self._evenly_sampled()
        self.spacing = Spacing(layout, sample, rng) if len(sample) > 1 else None

    def __getstate__(self) -> dict[str, Any]:
        """A copy, since another thread may fill a cache while this is pickled for workers."""
        return dict(vars(self))

    @cached_property
    def relations(self) -> Relations:
        return find_relations(self._layout, self.rows, self._effects)

    @cached_property
    def tails(self) -> Tails:
        return Tails(self.rows, self._layout.numeric)

    @cached_property
    def few_values(self) -> list[Floats | None]:
        """Per feature: its values, if it has only a few and the data is enough to tell."""
        return [_few_values(self.known(feature)) for feature in range(self.rows.shape[1])]

    @cached_property
    def undeclared_codes(self) -> dict[Hashable, list[float]]:
        """By feature: values that look like special codes, where `special` was left open."""
        stride, found = 1 + len(self.rows) // _ROWS_FOR_CODES, {}
        for (name, feature), column in zip(
            self._layout.features.items(), self.rows[::stride].T, strict=True
        ):
            if isinstance(feature, Numeric) and feature.special is None and not feature.values:
                found[name] = suspected_codes(column[~np.isnan(column)])
        return {name: codes for name, codes in found.items() if codes}

    def with_codes(self, X: Floats, positions: Ints) -> Floats:
        """`X`, which stands for the records at `positions`, with their special codes put back."""
        X = X.copy()
        for feature, column in self._codes.items():
            codes = column[positions]
            X[:, feature] = np.where(np.isnan(codes), X[:, feature], codes)
        return X

    def is_code(self, X: Floats) -> Bools:
        """Which cells hold a special code that `with_codes` put back."""
        found = np.zeros(X.shape, bool)
        for feature, column in self._codes.items():
            found[:, feature] = np.isin(X[:, feature], pd.unique(column))
        return found

    def known(self, feature: int) -> Floats:
        """A feature's values, without the missing ones."""
        column = self.rows[:, feature]
        return np.asarray(column[~np.isnan(column)])

    def around(self, row: Floats) -> Floats:
        """The distinct rows to measure plausibility by, for the question about `row`.

        One record that equals it is left out, so that it fares as if the data lacked it.
        """
        rows = self._near(row)
        first, last = (
            np.searchsorted(self._known, self._fingerprints(row[None]), side)[0]
            for side in ("left", "right")
        )
        if last - first != 1 or len(rows) == 1:
            return rows
        is_own: Bools = ((rows == row) | np.isnan(rows) & np.isnan(row)).all(axis=1)
        return rows[~is_own]

    def _near(self, row: Floats) -> Floats:
        """Half of a sample is the rows nearest to `row`, as most candidates are nearest to them."""
        if not self.sample_size:
            return self._distinct
        own, ones = self._coarse(row[None]).T, np.full(_BLOCK, _COARSE, np.int16)
        remoteness = np.zeros(len(self.rows), np.int32)
        for start, block in zip(range(0, len(self.rows), _BLOCK), self._columns, strict=True):
            for column, value, numeric in zip(block, own, self._layout.numeric, strict=True):
                most = ones[: len(column)]
                term = (
                    np.minimum(abs(column - value), most) if numeric else (column != value) * most
                )
                remoteness[start : start + _BLOCK] += term
        half = self.sample_size // 2
        nearest = np.flatnonzero(remoteness <= np.partition(remoteness, half)[half])
        nearest = nearest[np.argsort(remoteness[nearest], kind="stable")[:half]]
        return _distinct(self.rows[pd.unique(np.append(nearest, self._drawn))[: self.sample_size]])

    def contain(self, X: Floats) -> Bools:
        """Which rows equal a record of the whole data, to the decimals that new values have."""
        wanted = self._fingerprints(X)
        places = np.searchsorted(self._known, wanted).clip(max=len(self._known) - 1)
        found: Bools = self._known[places] == wanted
        return found

    def _evenly_sampled(self) -> Floats:
        """Distinct rows that lie as densely as those of `around` do away from its row.

        Any denser, and a candidate would seem far from the data only because of the sampling.
        """
        if not self.sample_size:
            return self._distinct
        near, total = self.sample_size // 2, len(self.rows)
        count = total * (self.sample_size - near) // (total - near)
        return _distinct(self.rows[self._drawn[:count]])

    def _coarse(self, X: Floats) -> Array:
        """Codes as they are, and numbers in 255ths of their range. Missing is far from all else."""
        layout = self._layout
        low = np.array([range_of(feature)[0] for feature in layout.features.values()])
        scaled = (X - low) * np.where(layout.numeric, _COARSE / layout.span, 1)
        return np.where(np.isnan(X), -16_000, scaled.clip(-15_000, 15_000)).astype(np.int16)

    def _fingerprints(self, X: Floats) -> Array:
        rounded = np.where(np.isnan(X), np.inf, np.rint(X * self._scale) + 0.0)
        fingerprint = np.zeros(len(X), np.uint64)
        for column in rounded.view(np.uint64).T:
            fingerprint = pd.util.hash_array(fingerprint ^ column)
        return fingerprint


def _sample(layout: Layout, data: pd.DataFrame) -> pd.DataFrame:
    """Without names and free text, which identify a person and have no typical value."""
    size = min(len(data), _MOST_SAMPLED_ROWS, 1 + _MOST_SAMPLED_CELLS // data.shape[1])
    sample = data.iloc[np.random.default_rng(_SAMPLE_SEED).choice(len(data), size, replace=False)]
    private = [
        name
        for name, feature in of_kind(layout.schema, Fixed).items()
        if name in sample
        and feature.reason != DATE_OR_TIME
        and _is_free_text(sample[name].dropna())
    ]
    return sample.drop(columns=private).reset_index(drop=True)


def _is_free_text(known: Column) -> bool:
    is_text = pd.api.types.infer_dtype(known.astype(object)) == "string"
    return is_text and 2 * known.nunique() > len(known)


def _few_values(column: Floats) -> Floats | None:
    values = pd.unique(column)
    is_enough = len(column) >= max(MIN_ROWS_FOR_TWO_VALUES, _ROWS_PER_VALUE * len(values))
    return np.sort(values) if len(values) <= _FEW_VALUES and is_enough else None


def _distinct(X: Floats) -> Floats:
    return pd.DataFrame(X).drop_duplicates().to_numpy(copy=True)


class Spacing:
    """The Gower distance from each of the distinct `records` to the nearest other one.

    Where they are many, only a random part of them is measured, each against all.
    """

    def __init__(self, layout: Layout, records: Floats, rng: Generator) -> None:
        count = max(_FEWEST_MEASURED, _CELLS_COMPARED // records.size)
        measured = rng.permutation(len(records))[:count]
        table, at_once = _GowerTable(layout, records), max(1, _PAIRS_AT_ONCE // len(records))
        nearest = []
        for start in range(0, len(measured), at_once):
            rows = measured[start : start + at_once]
            distances = table.distances_from(rows)
            distances[np.arange(len(rows)), rows] = np.inf
            nearest.append(distances.min(axis=1))
        self._nearest = np.sort(np.concatenate(nearest))

    @property
    def floor(self) -> float:
        """Few records lie nearer than this to another. A row that does is only more of a copy."""
        return float(np.quantile(self._nearest, _NEARER_THAN_THE_FLOOR))

    @property
    def usual(self) -> tuple[float, float]:
        """From the floor to the distance that as few records exceed."""
        return self.floor, float(np.quantile(self._nearest, 1 - _NEARER_THAN_THE_FLOOR))

    def share_nearer(self, distances: Floats) -> Floats:
        """For each distance, the share of records that lie nearer than it to another record."""
        return np.searchsorted(self._nearest, distances * (1 - _TIE)) / len(self._nearest)


class _GowerTable:
    """Rows prepared for scipy, which compares all pairs quickly but knows no missing values."""

    def __init__(self, layout: Layout, rows: Floats) -> None:
        low = np.array([range_of(feature)[0] for feature in layout.features.values()])
        numbers = ((rows - low) / layout.span)[:, layout.numeric]
        self._numbers = np.ascontiguousarray(np.nan_to_num(numbers))
        self._codes = np.ascontiguousarray(np.nan_to_num(rows[:, ~layout.numeric], nan=np.inf))
        # Taken as 0, a missing number is |x| from a known x, where it should be 1.
        with_gaps = numbers[:, np.isnan(numbers).any(axis=0)]
        self._missing = np.isnan(with_gaps).astype(float)
        self._shortfall = np.nan_to_num(1 - abs(with_gaps))

    def distances_from(self, rows: Ints) -> Floats:
        """One line for each of `rows`, with its distance to every row."""
        n_numbers, n_codes = self._numbers.shape[1], self._codes.shape[1]
        sums: Floats = cdist(self._numbers[rows], self._numbers, "cityblock")
        if n_codes:
            sums += n_codes * cdist(self._codes[rows], self._codes, "hamming")
        if self._missing.size:
            sums += self._missing[rows] @ self._shortfall.T
            sums += self._shortfall[rows] @ self._missing.T
        sums /= n_numbers + n_codes
        return sums
