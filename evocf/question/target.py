"""The outcome that a counterfactual must reach."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from evocf.question import checks


@dataclass(frozen=True, kw_only=True)
class Target:
    """The wanted outcome. Build it with `Target.label`, `Target.between` or `Target.value`.

    Attributes
    ----------
    kind : {"label", "probability", "between", "value"}
        "probability" is a label with `at_least`.
    name
        The wanted class, for a label or a probability.
    low, high : float
        The closed interval that the gap is measured to. For a value, both are that value.
    tolerance : float
        ε: a row reaches the target when its gap is at most this.
    """

    kind: Literal["label", "probability", "between", "value"]
    name: Any = None
    low: float = -math.inf
    high: float = math.inf
    tolerance: float = 0.0

    @staticmethod
    def label(name: Any, at_least: float | None = None) -> "Target":
        """The class `name`, as the model's own `predict` decides.

        With `at_least`, its probability must reach that instead, whichever class wins.
        """
        if not pd.api.types.is_scalar(name) or pd.isna(name):
            raise ValueError(f"A label must be a single class, not {name!r}.")
        if at_least is None:
            return Target(kind="label", name=checks.plain(name))
        if not 0 <= checks.number("at_least", at_least) <= 1:
            raise ValueError(f"at_least is a probability, from 0 to 1, not {at_least}.")
        return Target(kind="probability", name=checks.plain(name), low=float(at_least))

    @staticmethod
    def between(low: float, high: float) -> "Target":
        """An output from `low` to `high`, both included. Either may be infinite."""
        if low is None or high is None:
            raise TypeError("For an open end of the target, give -math.inf or math.inf, not None.")
        low = checks.number("The target's low end", low, infinite=True)
        high = checks.number("The target's high end", high, infinite=True)
        if low > high or low == math.inf or high == -math.inf:
            raise ValueError(f"No prediction lies between {low:g} and {high:g}.")
        return Target(kind="between", low=low, high=high)

    @staticmethod
    def value(y: float, tolerance: float) -> "Target":
        """An output within `tolerance` of `y`."""
        y = checks.number("The target's value", y)
        tolerance = checks.at_least("tolerance", tolerance, 0)
        return Target(kind="value", low=y, high=y, tolerance=tolerance)

    def __str__(self) -> str:
        if self.kind == "label":
            return repr(self.name)
        if self.kind == "probability":
            return f"P({self.name!r}) of at least {self.low:,.10g}"
        if self.kind == "value":
            return f"a prediction within {self.tolerance:,.10g} of {self.low:,.10g}"
        if math.isinf(self.high):
            return f"a prediction of at least {self.low:,.10g}"
        if math.isinf(self.low):
            return f"a prediction of at most {self.high:,.10g}"
        return f"a prediction from {self.low:,.10g} to {self.high:,.10g}"
