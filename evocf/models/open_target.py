"""Judges an open target: whether a row does better than the explained one, and by how much."""

from typing import Any

import numpy as np
import pandas as pd

from evocf import checks
from evocf.arrays import Array, Floats
from evocf.models.calls import Call, Task, ask
from evocf.models.judge import Judge, Judgement, as_numbers, float_noise
from evocf.models.model import Model
from evocf.spec.target import Target, classes_text, constructor_name, direction_of

# A gain is more than this share of the row's own output. A long sum moves with its batch by less.
_LEAST_GAIN = 1e-9
_LEAST_GAIN_FROM_ZERO = 1e-100  # gaps are divided by it, and must stay finite


class ImprovementJudge(Judge):
    """The gap is what a row lacks to do better, so it is negative where the row does.

    The search thus minimises the outcome itself. With several models, each must give a better
    output than it gives the explained row, and the least favourable output is the one that counts.
    """

    needs_own = True

    def __init__(self, models: list[Model], target: Target) -> None:
        for model in models:
            _check_for_a_number(model, target)
        super().__init__(models, target)
        self._direction = direction_of(target)
        # Both are of outputs times the direction, so that more is better.
        self._to_reach: Floats = np.full((len(models), 1), np.nan)
        self._level = np.nan

    @property
    def band(self) -> tuple[float, float]:
        return (self._level, np.inf) if self._direction > 0 else (-np.inf, -self._level)

    def reported_gaps(self, gap: Floats, signal: Floats, answer: Floats) -> Floats:
        """They are measured to the best output in the answer, or to the row's own."""
        best = (self._direction * answer).max()
        return np.asarray(best - self._direction * signal).clip(min=0)

    def aim_at(self, output: float, *, beyond: bool) -> None:
        """Let the `band` start at `output`, or just `beyond` it. No gap changes."""
        self._level = self._direction * output
        if beyond:
            self._level += float(_least_gain(np.array(output)))

    def read(self, rows: pd.DataFrame, *, exact: bool = False) -> Task[Judgement]:
        outputs = yield from self._outputs(rows)
        return self._compared(np.array([as_numbers(output) for output in outputs]))

    def read_own(self, row: pd.DataFrame) -> Task[Judgement]:
        outputs = yield from self._outputs(row)
        for output in outputs:
            _check_own_output(checks.plain(output[0]), self.target)
        own = np.array([as_numbers(output) for output in outputs])
        self._to_reach = self._direction * own + np.array(list(map(_least_gain, outputs)))
        self._level = float(self._to_reach.min())
        return self._compared(own)

    def _outputs(self, rows: pd.DataFrame) -> Task[list[Array]]:
        if not self._wanted:
            return (yield from ask([Call(model.predict, rows) for model in self.models]))
        outputs = yield from ask([Call(model.probabilities, rows) for model in self.models])
        return [
            output[:, [model.classes.index(name) for name in self._wanted]].sum(axis=1)
            for model, output in zip(self.models, outputs, strict=True)
        ]

    def _compared(self, outputs: Floats) -> Judgement:
        """`outputs` has a line for each model."""
        merits = self._direction * outputs
        lacking, worst = (self._to_reach - merits).max(axis=0), merits.min(axis=0)
        gap = np.where(lacking > 0, lacking, self._to_reach.min() - worst)
        gap[np.isnan(gap)] = np.inf
        shown = self._direction * worst
        return Judgement(shown, gap, shown, np.zeros(len(gap), bool))


def _least_gain(output: Array) -> Floats:
    share = max(_LEAST_GAIN, float_noise(output))
    return np.maximum(share * abs(output.astype(float)), _LEAST_GAIN_FROM_ZERO)


def _check_for_a_number(model: Model, target: Target) -> None:
    call = constructor_name(target)
    if model.classes and not model.has_probabilities:
        raise ValueError(
            f"{call} needs a number to improve, and this classifier gives no probabilities. Use "
            "Target.label, or wrap the model in scikit-learn's CalibratedClassifierCV."
        )
    if model.classes and target.name is None:
        raise ValueError(
            f"The model is a classifier of {checks.listing(model.classes)}. Name the class whose "
            f"probability is to improve, as in {call}({model.classes[-1]!r})."
        )
    if target.name is not None and not model.classes:
        raise ValueError(
            f"The probability of {classes_text(target)} needs a model with predict_proba and "
            f"classes_. For a regressor, or a function that gives a number, use {call}()."
        )


def _check_own_output(output: Any, target: Target) -> None:
    call = constructor_name(target)
    if pd.isna(output) or (isinstance(output, float) and np.isinf(output)):
        raise ValueError(
            f"{call} needs a number to improve on, and the model gives {output} for the row "
            "itself. Fill in what the row lacks, or use Target.between."
        )
    if not checks.is_number(output):
        raise ValueError(
            f"{call} needs a number to improve, and the model gives labels such as {output!r}. "
            "Use Target.label, or a model that gives a score."
        )
