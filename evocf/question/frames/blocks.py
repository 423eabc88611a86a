"""Builds frames from one array per dtype, which pandas does far faster than from one per column."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd


class Blocks:
    """The plan for frames with these columns and dtypes."""

    def __init__(self, dtypes: Mapping[Hashable, Any]) -> None:
        self._names = pd.Index(list(dtypes))
        self._places: dict[Any, list[int]] = defaultdict(list)
        for place, dtype in enumerate(dtypes.values()):
            self._places[dtype if isinstance(dtype, np.dtype) else "extension"].append(place)
        self._order = np.argsort(np.concatenate(list(self._places.values())))

    def frame(self, columns: list[Any]) -> pd.DataFrame:
        """`columns` are arrays that already have their dtypes."""
        blocks = [
            # The dtype is stated, since pandas would guess one of its own for objects.
            pd.DataFrame(np.stack([columns[j] for j in places]).T, dtype=dtype, copy=False)
            if isinstance(dtype, np.dtype)
            else pd.DataFrame({j: columns[j] for j in places}, copy=False)
            for dtype, places in self._places.items()
        ]
        frame = pd.concat(blocks, axis=1, ignore_index=True).take(self._order, axis=1)
        frame.columns = self._names.copy()
        return frame
