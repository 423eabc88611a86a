"""How far records lie from each other, which gives implausibility its scale."""

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import cdist

from evocf.arrays import Floats, Ints
from evocf.question.features import range_of
from evocf.question.schema import Layout

# Pairs of rows times features: about a tenth of a second, and all pairs of 2,000 rows of 20.
_CELLS_COMPARED = 80_000_000
_FEWEST_MEASURED = 100  # so that one record in a hundred can be told, however wide the table
_PAIRS_AT_ONCE = 500_000  # bounds the temporary arrays
_TIE = 1e-9  # sums of the same terms in another order differ by less than this share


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
