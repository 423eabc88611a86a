"""One row, one target and its constraints, checked and ready to search."""

from collections.abc import Callable
from copy import copy
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from evocf.arrays import Bools, Floats
from evocf.question import dtypes
from evocf.question.calls import Task
from evocf.question.constraints import Constraints, Rule, rule_names
from evocf.question.encoding import Decoder
from evocf.question.features import Derived
from evocf.question.judge import Judge, Reading
from evocf.question.metric import build_metric, distance_unit
from evocf.question.records import Records
from evocf.question.schema import of_kind
from evocf.question.space import Space


class Question:
    """All that a search may know. It takes and gives arrays; frames stay inside.

    Attributes
    ----------
    rules
        Tests of encoded rows that cost no model call: the user's rules, and that derived
        values exist.
    """

    def __init__(
        self,
        decoder: Decoder,
        judge: Judge,
        constraints: Constraints,
        distance: str,
        records: Records | None,
    ) -> None:
        self.decoder, self.judge, self.constraints = decoder, judge, constraints
        self.distance, self.records = distance, records
        self.layout, self.target = decoder.layout, judge.target
        self.space = Space(decoder, constraints)
        self.metric = build_metric(self.layout, distance, constraints.costs)
        self.unit = distance_unit(self.layout, distance)
        self.rules: list[Callable[[Floats], Bools]] = [
            partial(self._obeys, name, rule)
            for name, rule in zip(rule_names(constraints), constraints.rules, strict=True)
        ]
        if of_kind(self.layout.schema, Derived):
            self.rules.insert(0, decoder.derivable)

    def under(self, constraints: Constraints) -> "Question":
        return Question(self.decoder, copy(self.judge), constraints, self.distance, self.records)

    def read(self, X: Floats, *, exact: bool = False) -> Task[Reading]:
        return self.judge.read(self.decoder.decode(X), exact=exact)

    def confirm(self, X: Floats) -> Task[Bools]:
        return self.judge.confirm(self.decoder.decode(X))

    def is_met(self, own: Reading) -> bool:
        """Whether the row itself, read first in `own`, is valid."""
        if own.gap[0] > self.target.tolerance or self.space.forced.any():
            return False
        return bool(self.obeys_rules(self.space.origin[None])[0])

    def obeys_rules(self, X: Floats) -> Bools:
        obeys = np.ones(len(X), bool)
        for rule in self.rules:
            if obeys.any():
                obeys[obeys] = rule(X[obeys])
        return obeys

    def admits(self, X: Floats) -> Bools:
        """Which rows of the space also keep the constraints that repair does not see to."""
        admitted = self.obeys_rules(X)
        if self.constraints.exclude_records and self.records is not None:
            admitted &= ~self.records.contain(X)
        return admitted

    @cached_property
    def _row(self) -> dtypes.Column:
        return self.decoder.row.astype(object).iloc[0]

    def _obeys(self, name: str, rule: Rule, X: Floats) -> Bools:
        verdict: Any = rule(self.decoder.decode(X), self._row.copy())
        if np.shape(verdict) != (len(X),):
            raise ValueError(
                f"{name} must give one bool per candidate; for {len(X)} candidates it gave the "
                f"shape {np.shape(verdict)}."
            )
        verdicts = pd.Series(verdict)
        if pd.api.types.infer_dtype(verdicts) not in ("boolean", "empty"):
            raise ValueError(f"{name} must give bools, not values of the dtype {verdicts.dtype}.")
        return verdicts.to_numpy(dtype=bool, na_value=False)
