"""Children on their way from their parents to the model."""

from dataclasses import dataclass

import numpy as np

from evocf.arrays import Array, Floats, Ints


@dataclass(frozen=True, eq=False)
class Children:
    X: Floats
    parents: Ints  # ledger entries
    anchors: Ints  # a data row near each; the distance to it bounds the implausibility

    def __len__(self) -> int:
        return len(self.X)

    def __getitem__(self, rows: Array) -> "Children":
        return Children(self.X[rows], self.parents[rows], self.anchors[rows])


def join(*parts: Children) -> Children:
    return Children(
        np.concatenate([part.X for part in parts]),
        np.concatenate([part.parents for part in parts]),
        np.concatenate([part.anchors for part in parts]),
    )
