"""Offspring on their way from their parents to the model."""

from dataclasses import dataclass

import numpy as np

from evocf.arrays import Array, Floats, Ints
from evocf.search.evaluations import Evaluations


@dataclass(frozen=True, eq=False)
class Offspring:
    X: Floats
    parents: Ints  # entries; a forecast starts from the parent's known output
    neighbours: Ints  # a data row near each; the distance to it bounds the implausibility

    @staticmethod
    def of(evaluations: Evaluations, X: Floats, parents: Ints | None = None) -> "Offspring":
        """Without `parents`, they descend from the question's own row."""
        parents = np.zeros(len(X), np.intp) if parents is None else parents
        return Offspring(X, parents, evaluations.neighbour[parents])

    @staticmethod
    def join(parts: "list[Offspring]") -> "Offspring":
        return Offspring(
            np.concatenate([part.X for part in parts]),
            np.concatenate([part.parents for part in parts]),
            np.concatenate([part.neighbours for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.X)

    def __getitem__(self, rows: Array) -> "Offspring":
        return Offspring(self.X[rows], self.parents[rows], self.neighbours[rows])
