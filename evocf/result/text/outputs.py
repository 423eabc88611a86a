"""The outputs that a target speaks of: one, or one for each part of `Target.all`."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from evocf import checks
from evocf.data import dtypes
from evocf.files.text import printable
from evocf.models.judge import Judge
from evocf.result.data import ResultData, holds_chances
from evocf.result.text.values import target_text, value_text
from evocf.spec.target import (
    Target,
    classes_text,
    direction_of,
    improved_output,
    is_open,
    part_text,
    parts_of,
    wanted_classes,
)
from evocf.views.labels import number_text

_DIGITS_OF_A_CHANCE, _DIGITS_BELOW_ONE, _DIGITS_FROM_ONE = (3, 4), (3, 4, 5, 6), (6, 7, 8)


@dataclass(frozen=True)
class Output:
    """An output with a boundary to reach, and the words for it.

    Its methods take a whole prediction, of which `key` picks its part.
    """

    no_progress: ClassVar[str] = "No change that was tried brought the prediction any closer."
    nearest_row_matters: ClassVar[bool] = True

    target: Target
    has_probability: bool
    key: Hashable = None
    is_part: bool = False

    def of(self, prediction: Any) -> Any:
        return checks.plain(prediction[self.key] if self.is_part else prediction)

    def column(self, predictions: "pd.Series[Any]") -> "pd.Series[Any]":
        """Its part of each of `predictions`, under a name of its own."""
        if not self.is_part:
            return predictions
        return predictions.map(self.of).rename(f"prediction_{self.key}")

    def can_hold(self, value: Any) -> bool:
        return bool(pd.api.types.is_scalar(value)) if self.gives_labels else checks.is_number(value)

    @property
    def gives_labels(self) -> bool:
        return self.target.kind == "label" and not self.has_probability

    @property
    def is_label_with_probability(self) -> bool:
        return self.target.kind == "label" and self.has_probability

    @property
    def whose(self) -> str:
        return printable(f" {part_text(self.key)}") if self.is_part else ""

    @property
    def name(self) -> str:
        """Such as "P('good')", "the prediction" or "the prediction for 'price'"."""
        if self.is_label_with_probability or self.target.kind == "probability":
            # A name such as "a chance of 70%" is that of the bound, and not of the class.
            outcome, has_bound = self.target.outcome, self.target.kind == "probability"
            if outcome and not (has_bound and any(map(str.isdigit, outcome))):
                return printable(f"P({outcome})")
            return printable(f"P({classes_text(self.target)})") + self.whose
        return "the prediction" + self.whose

    @property
    def edges(self) -> tuple[float, float]:
        """The values at which the verdict turns."""
        target = self.target
        if target.kind == "label":
            return 0.5, 0.5
        return target.low - target.tolerance, target.high + target.tolerance

    @property
    def stated_edges(self) -> list[float]:
        """Those that the output can pass. A label's edge moves with the other classes."""
        if self.target.kind == "label":
            return []
        least, most = (0, 1) if self.target.kind == "probability" else (-math.inf, math.inf)
        return sorted({float(edge) for edge in self.edges if least < edge < most})

    def text(self, prediction: Any) -> str:
        """Rounded, but never onto an edge of the target: a hair from one is said in words."""
        value, edges = self.of(prediction), self.edges
        if not isinstance(value, float) or not math.isfinite(value):
            return value_text(value)
        usual = _DIGITS_BELOW_ONE if abs(value) < 1 else _DIGITS_FROM_ONE
        for digits in _DIGITS_OF_A_CHANCE if self.is_label_with_probability else usual:
            rounded = float(f"{value:.{digits}g}")
            if all(_side(rounded, edge) == _side(value, edge) for edge in edges):
                return value_text(rounded)
        edge = min(edges, key=lambda edge: abs(edge - value))
        near = value_text(float(f"{edge:.{digits}g}"))
        return {-1: f"just under {near}", 0: near, 1: f"just over {near}"}[_side(value, edge)]

    @property
    def label(self) -> str:
        """What it is called over a table."""
        return f"Prediction{self.whose}" if self.name.startswith("the prediction") else self.name

    def cell(self, prediction: Any) -> str:
        """As `text`, but a label needs no quotes where it stands alone."""
        value = self.of(prediction)
        return printable(value) if isinstance(value, str) else self.text(prediction)

    def effect(self, before: Any, after: Any, reached: tuple[Any, ...]) -> str:
        """What a counterfactual with the classes `reached` does to the output."""
        old, new = self.text(before), self.text(after)
        change = f"{new} as now" if self.is_part and old == new else f"{new} instead of {old}"
        outcome = self.target.outcome and f"the outcome would be {target_text(self.target)}"
        if self.is_label_with_probability:
            verdict = outcome or self._verdict(reached)
            if not outcome and len(wanted_classes(self.target)) > 1:
                return f"{verdict} ({self.name} would be {change})"
            return f"{verdict} (probability {change})"
        if not outcome:
            return f"{self.name} would be {change}"
        return outcome if self.gives_labels else f"{outcome} ({self.name} would be {change})"

    def _verdict(self, reached: tuple[Any, ...]) -> str:
        """Such as "the model would say 'B'", for a row with the classes `reached`."""
        if len(reached) > 1:
            return f"the models would say {' and '.join(map(value_text, reached))}"
        said = value_text(reached[0]) if reached else classes_text(self.target, value_text)
        return f"the model{self.whose} would say {said}"

    def is_missing(self, prediction: Any) -> bool:
        return dtypes.is_missing(self.of(prediction))

    def is_no_closer(self, own: Any, prediction: Any, gap: float) -> bool:
        """Whether a near miss, with its `prediction` and `gap`, is as far off as the row."""
        target = self.target
        if self.is_part:
            return bool(prediction == own)
        if target.kind == "label":
            return bool(prediction <= own if self.has_probability else not self.is_missing(own))
        return bool(target.tolerance < max(target.low - own, own - target.high) <= gap)

    def gap_text(self, gap: float) -> str:
        """Empty where it would mislead: a label's is to the leading class, a part's is scaled."""
        if self.is_part or self.target.kind == "label":
            return ""
        return f", a gap of {number_text(gap)}"

    @property
    def gap_meaning(self) -> str:
        if self.is_part:
            return "How far the part that lags most is from its target. The row itself is at 1."
        if self.is_label_with_probability and len(wanted_classes(self.target)) > 1:
            return (
                "How far the likeliest wanted class trails the likeliest other one, in probability."
            )
        if self.is_label_with_probability:
            return (
                f"How far {self.name} trails the probability of the likeliest class. With two "
                "classes, 0.2 trails 0.8 by 0.6. The decision turns at 0."
            )
        if self.gives_labels:
            return (
                "1 for any other label than the one wanted, since the model gives no probabilities."
            )
        return "How far the prediction is from the one wanted."


class OpenOutput(Output):
    """An output to improve, as far as it will go."""

    no_progress = "No change that was tried made it any better."
    nearest_row_matters = False  # it gains next to nothing

    @property
    def name(self) -> str:
        if self.target.outcome or self.has_probability:
            return printable(improved_output(self.target))
        return "the prediction"

    @property
    def edges(self) -> tuple[float, float]:
        return (0, 1) if self.has_probability else (-math.inf, math.inf)

    @property
    def stated_edges(self) -> list[float]:
        return []

    def effect(self, before: Any, after: Any, reached: tuple[Any, ...]) -> str:
        old, new = self.text(before), self.text(after)
        side = "over" if direction_of(self.target) > 0 else "under"
        change = f"just {side} its present {old}" if old == new else f"{new} instead of {old}"
        return f"{self.name} would be {change}"

    def is_no_closer(self, own: Any, prediction: Any, gap: float) -> bool:
        return True  # or else it would be valid


def _side(value: float, edge: float) -> int:
    return (value > edge) - (value < edge)


def outputs_of(result: ResultData) -> list[Output]:
    return _outputs(result.target, holds_chances(result))


def outputs_for(judge: Judge) -> list[Output]:
    """Those of the results that `judge` will give."""
    chances = [model.has_probabilities for model in judge.models]
    return _outputs(judge.target, chances if judge.target.parts else [any(chances)])


def _outputs(target: Target, are_chances: list[bool]) -> list[Output]:
    output = OpenOutput if is_open(target) else Output
    return [
        output(part, is_chance, key, is_part=target.kind == "all")
        for (key, part), is_chance in zip(parts_of(target), are_chances, strict=True)
    ]
