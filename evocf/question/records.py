"""What is kept of the data: rows to measure plausibility by, and a fingerprint of every record."""

import numpy as np
import pandas as pd

from evocf.arrays import Array, Bools, Floats
from evocf.question.encoding import encode
from evocf.question.schema import Layout

_BLOCK = 100_000
_SAMPLE_SEED = 0


class Records:
    """The data, prepared once for every question.

    Attributes
    ----------
    rows
        The distinct encoded rows of the data, or of a seeded sample of it.
    sample_size
        The size of that sample; None where all rows are used.
    """

    def __init__(self, layout: Layout, data: pd.DataFrame, sample_size: int | None) -> None:
        decimals = [getattr(feature, "decimals", 0) for feature in layout.features.values()]
        self._scale = 10.0 ** np.array(decimals)
        self.sample_size = sample_size if sample_size and len(data) > sample_size else None
        kept = np.ones(len(data), bool)
        if self.sample_size:
            kept = np.random.default_rng(_SAMPLE_SEED).permutation(len(data)) < self.sample_size
        rows, fingerprints = [], []
        for start in range(0, len(data), _BLOCK):
            block = encode(layout, data.iloc[start : start + _BLOCK])
            rows.append(block[kept[start : start + _BLOCK]])
            fingerprints.append(self._fingerprints(block))
        self._known = np.sort(np.concatenate(fingerprints))
        self.rows: Floats = pd.DataFrame(np.vstack(rows)).drop_duplicates().to_numpy(copy=True)

    def contain(self, X: Floats) -> Bools:
        """Which rows equal a record of the whole data, to the decimals that new values have."""
        wanted = self._fingerprints(X)
        places = np.searchsorted(self._known, wanted).clip(max=len(self._known) - 1)
        found: Bools = self._known[places] == wanted
        return found

    def _fingerprints(self, X: Floats) -> Array:
        rounded = np.where(np.isnan(X), np.inf, np.rint(X * self._scale) + 0.0)
        fingerprint = np.zeros(len(X), np.uint64)
        for column in rounded.view(np.uint64).T:
            fingerprint = pd.util.hash_array(fingerprint ^ column)
        return fingerprint
