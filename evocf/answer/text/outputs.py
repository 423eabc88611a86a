"""The outputs that a target speaks of: one, or one for each part of `Target.all`."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from evocf.answer.findings import Findings
from evocf.answer.text.words import value_text
from evocf.files.text import printable
from evocf.question import checks
from evocf.question.frames import dtypes
from evocf.question.judging.judge import Judge
from evocf.question.target import Target, classes_text, improved_output, is_open

_DIGITS_OF_A_CHANCE, _DIGITS_BELOW_ONE, _DIGITS_FROM_ONE = (3, 4), (3, 4, 5, 6), (6, 7, 8)


@dataclass(frozen=True)
class Output:
    """Its methods take a whole prediction, of which `key` picks its part."""

    target: Target
    has_probability: bool
    key: Hashable = None
    is_part: bool = False

    def of(self, prediction: Any) -> Any:
        return checks.plain(prediction[self.key] if self.is_part else prediction)

    @property
    def gives_labels(self) -> bool:
        return self.target.kind == "label" and not self.has_probability

    @property
    def is_label_with_probability(self) -> bool:
        return self.target.kind == "label" and self.has_probability

    @property
    def whose(self) -> str:
        return printable(f" for {self.key!r}") if self.is_part else ""

    @property
    def name(self) -> str:
        """Such as "P('good')", "the prediction" or "the prediction for 'price'"."""
        if is_open(self.target) and (self.target.outcome or self.has_probability):
            return printable(improved_output(self.target))
        if self.is_label_with_probability and self.target.outcome:
            return printable(f"P({self.target.outcome})")
        if self.is_label_with_probability or self.target.kind == "probability":
            return printable(f"P({classes_text(self.target)})") + self.whose
        return "the prediction" + self.whose

    def text(self, prediction: Any) -> str:
        """Rounded, but never onto an edge of the target: a hair from one is said in words."""
        value, target = self.of(prediction), self.target
        if not isinstance(value, float) or not math.isfinite(value):
            return value_text(value)
        edges = (target.low - target.tolerance, target.high + target.tolerance)
        edges = (0.5, 0.5) if target.kind == "label" else edges
        edges = (0, 1) if is_open(target) and self.has_probability else edges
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

    def verdict(self, reached: tuple[Any, ...]) -> str:
        """Such as "the model would say 'B'", for a row with the classes `reached`."""
        if len(reached) > 1:
            return f"the models would say {' and '.join(map(value_text, reached))}"
        said = value_text(reached[0]) if reached else classes_text(self.target, value_text)
        return f"the model{self.whose} would say {said}"

    def is_missing(self, prediction: Any) -> bool:
        return dtypes.is_missing(self.of(prediction))

    def beyond(self, prediction: Any) -> float:
        """How far a number lies outside the target's interval; negative inside."""
        value = self.of(prediction)
        return float(max(self.target.low - value, value - self.target.high))


def _side(value: float, edge: float) -> int:
    return (value > edge) - (value < edge)


def outputs_of(findings: Findings) -> list[Output]:
    if findings.target.kind != "all":
        return [Output(findings.target, findings.has_probability)]
    return [
        Output(part, key in findings.probability_parts, key, is_part=True)
        for key, part in findings.target.parts
    ]


def outputs_for(judge: Judge) -> list[Output]:
    """Those of the results that `judge` will give."""
    if judge.target.kind != "all":
        return [Output(judge.target, any(model.has_probabilities for model in judge.models))]
    return [
        Output(part, model.has_probabilities, key, is_part=True)
        for (key, part), model in zip(judge.target.parts, judge.models, strict=True)
    ]
