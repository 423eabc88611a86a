"""The question as a pymoo problem."""

from typing import Any

import numpy as np
from pymoo.core.problem import Problem

from evocf.arrays import Floats
from evocf.question.calls import run
from evocf.question.question import Question
from evocf.search.ledger import model_free_objectives
from evocf.search.neighbours import Neighbours

_NO_OUTPUT = 1e30  # pymoo's sorting and indicators need finite objectives


class CounterfactualProblem(Problem):  # type: ignore[misc]
    """Four objectives over one real variable per feature that can change.

    `F` holds gap, distance, n_changed and implausibility (0 without data). `G[:, 0]` is gap − ε,
    and `G[:, 1]` is 1 where a rule is broken; such a row is not predicted. Any `X` between `xl`
    and `xu` will do: it is repaired to a row within the other constraints, and `decode` gives
    that row. Values just below a feature's range stand for the row's own, so that ordinary
    operators can leave a feature unchanged.
    """

    def __init__(self, question: Question, neighbours: Neighbours | None) -> None:
        space = question.space
        self._question, self._neighbours = question, neighbours
        self._lowest = np.fmin(space.low, space.origin) - space.step / 2
        super().__init__(
            n_var=len(space.origin),
            n_obj=4,
            n_ieq_constr=2,
            xl=self._lowest - np.where(space.forced, 0, space.width / 2),
            xu=space.high + space.step / 2,
        )

    def decode(self, X: Floats) -> Any:
        """The DataFrame that solutions stand for, with the data's columns and dtypes."""
        if X is None:
            raise ValueError("There is nothing to decode: pymoo found no feasible solution.")
        return self._question.decoder.decode(self._rows(X))

    def _rows(self, X: Floats) -> Floats:
        X = np.atleast_2d(np.asarray(X, float))
        if X.shape[1:] != (self.n_var,):
            raise ValueError(f"X must have {self.n_var} columns, not the shape {X.shape}.")
        return self._question.space.repair(np.where(self._lowest > X, np.nan, X))

    def _evaluate(self, X: Floats, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        question, rows = self._question, self._rows(X)
        admitted, gap = question.admits(rows), np.full(len(rows), _NO_OUTPUT)
        if admitted.any():
            reading = run(question.read(rows[admitted], exact=True))
            gap[admitted] = reading.gap.clip(max=_NO_OUTPUT)
        *objectives, _ = model_free_objectives(question, self._neighbours, rows)
        out["F"] = np.column_stack([gap, *objectives])
        out["G"] = np.column_stack([gap - question.target.tolerance, ~admitted])
