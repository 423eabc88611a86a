"""Judges `Target.all`: a target for each of several named models, or outputs of one."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evocf import checks
from evocf.arrays import Array, Floats
from evocf.models.calls import Call, Task, ask, each
from evocf.models.judge import Judge, Judgement
from evocf.models.model import NEEDS_SEVERAL_OUTPUTS, Model
from evocf.models.open_target import ImprovementJudge
from evocf.spec.target import Target, is_open


def judge_of(models: list[Model], named: Mapping[Hashable, Model], target: Target) -> Judge:
    """`named` holds the `models` by name, if the user named them."""
    checks.instance("target", target, Target, "a Target, such as Target.label('yes')")
    if is_open(target):
        return ImprovementJudge(models, target)
    return JointJudge(models, named, target) if target.kind == "all" else Judge(models, target)


class JointJudge(Judge):
    """The gap is the largest of the parts' gaps, each divided by the row's own gap in it.

    Where the row meets a part, the scale is the size of that part's bound instead. A prediction
    is a dict with the target's keys.
    """

    needs_own = True
    plotted = "gap"

    def __init__(
        self, models: list[Model], named: Mapping[Hashable, Model], target: Target
    ) -> None:
        self.target, self.infers_labels, keys = target, False, tuple(key for key, _ in target.parts)
        for key in keys if named else ():
            if key not in named:
                raise checks.unknown("Target.all", key, "one of the models", named)
        if not named and len(models) > 1:
            raise ValueError(NEEDS_SEVERAL_OUTPUTS)
        self._is_of_labels = not named and bool(models[0].classes)
        if self._is_of_labels:
            named = _labels_by_position(models[0], keys)
        self._keys, self._targets = keys, [part for _, part in target.parts]
        self._outputs = None if named else _Outputs(models[0], keys)
        self.models = [named[key] if named else models[0] for key in keys]
        self.part_judges = [Judge([model], part, margins=bool(named)) for model, part in self.parts]
        self._scales = np.ones(len(keys))
        for judge in self.part_judges:
            judge.always_ask_labels()

    @property
    def band(self) -> tuple[float, float]:
        return 0.0, np.inf

    def are_chances(self, seen: Floats) -> bool:
        return False

    @property
    def parts(self) -> list[tuple[Model, Target]]:
        return list(zip(self.models, self._targets, strict=True))

    def read(self, rows: pd.DataFrame, *, exact: bool = False) -> Task[Judgement]:
        return self._joined((yield from self._read_parts(rows)))

    def read_own(self, row: pd.DataFrame) -> Task[Judgement]:
        if self._is_of_labels:  # probabilities alone would pass for those of a table of labels
            yield from self._labels(row)
        judgements = yield from self._read_parts(row)
        for judge, own in zip(self.part_judges, judgements, strict=True):
            judge.check_own_label(own.prediction.tolist()[0])
        self._scales = np.array(list(map(_scale, self._targets, judgements)))
        return self._joined(judgements)

    def _labels(self, rows: pd.DataFrame) -> Task[list[Array]]:
        if self._outputs is None:
            return (yield from super()._labels(rows))
        (outputs,) = yield from ask([Call(self._outputs, rows)])
        return list(outputs.T)

    def _read_parts(self, rows: pd.DataFrame) -> Task[list[Judgement]]:
        if self._outputs is not None:
            (outputs,) = yield from ask([Call(self._outputs, rows)])
            columns = (pd.Series(column).infer_objects().to_numpy() for column in outputs.T)
            return list(map(Judge.measure, self.part_judges, self.models, columns))
        return (yield from each(judge.read(rows) for judge in self.part_judges))

    def _joined(self, judgements: list[Judgement]) -> Judgement:
        gaps, depths = np.zeros((2, len(judgements), len(judgements[0].gap)))
        for part, (judge, judgement) in enumerate(zip(self.part_judges, judgements, strict=True)):
            low, high = judge.band
            gaps[part] = (judgement.gap - judge.target.tolerance).clip(min=0)
            depths[part] = np.minimum(judgement.signal - low, high - judgement.signal).clip(min=0)
        gaps, depths = gaps / self._scales[:, None], depths / self._scales[:, None]
        # The sum shows progress on one part while another lags. The largest gap would not.
        signal = np.where(gaps.any(axis=0), -gaps.sum(axis=0), depths.min(axis=0))
        lines = zip(*(judgement.prediction.tolist() for judgement in judgements), strict=True)
        predictions = [dict(zip(self._keys, line, strict=True)) for line in lines]
        on_edge = np.any([judgement.on_edge for judgement in judgements], axis=0)
        return Judgement(
            np.array(predictions, object),
            gaps.max(axis=0),
            signal,
            on_edge,
            part_gaps=np.column_stack([judgement.gap for judgement in judgements]),
            part_signals=np.column_stack([judgement.signal for judgement in judgements]),
        )


def _labels_by_position(model: Model, keys: tuple[Hashable, ...]) -> dict[Hashable, Model]:
    positions = [key for key in keys if isinstance(key, int)]
    if len(positions) < len(keys):
        raise ValueError(NEEDS_SEVERAL_OUTPUTS)
    return {position: model.label(position) for position in positions}


def _scale(part: Target, own: Judgement) -> float:
    if part.tolerance < own.gap[0] < np.inf:
        return float(own.gap[0] - part.tolerance)
    sizes = [abs(size) for size in (part.low, part.high, own.signal[0]) if 0 < abs(size) < np.inf]
    return 1.0 if part.kind in ("label", "probability") or not sizes else float(sizes[0])


@dataclass(frozen=True)
class _Outputs:
    """Some outputs of a model. Equal ones are one function, so searches can share its calls."""

    model: Model
    keys: tuple[Hashable, ...]

    def __call__(self, rows: pd.DataFrame) -> Array:
        outputs = self.model.outputs(rows)
        return outputs.iloc[:, [_position(outputs, key) for key in self.keys]].to_numpy(object)


def _position(outputs: pd.DataFrame, key: Any) -> int:
    names = list(outputs)
    if key in names:
        return names.index(key)
    if isinstance(key, int) and 0 <= key < len(names):
        return key
    raise checks.unknown("Target.all", key, "an output of the model", names)
