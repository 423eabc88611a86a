"""A question's models as read: which feature each input follows, and what the scores are."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from evocf.arrays import Array, Bools, Floats, Ints
from evocf.data.dtypes import is_narrow, storage_of
from evocf.models.model import Model
from evocf.problem.question import Question
from evocf.proofs.readers.estimator import SINGLE, Estimator
from evocf.proofs.readers.pipelines import InputSource, Shape, take_apart
from evocf.spec.features import Derived, columns_of
from evocf.spec.schema import of_kind
from evocf.spec.target import Target, require_boundary, wanted_classes

CONSTANT = -1
ROUNDINGS = 16  # in computing an output, beside one for each term of its sum
MOST_VALUES = 1_000_000
_MOST_WAYS = 32  # each is a program of its own, and all share one time limit


@dataclass(frozen=True, eq=False)
class ReadModel:
    """A model and its target, for the rows of one question.

    `at_least` is the probability that the wanted class needs; None where it must only lead.
    """

    question: Question
    model: Model
    target: Target
    at_least: float | None
    steps: list[Any]
    sources: list[InputSource]
    estimator: Estimator

    @property
    def is_linear(self) -> bool:
        return self.estimator.weights is not None

    @cached_property
    def features(self) -> Ints:
        """For each input of the estimator, the feature that it follows, or `CONSTANT`."""
        features = enumerate(self.question.layout.features.items())
        position = {column: at for at, item in features for column in columns_of(*item)}
        return np.array([position.get(source.column, CONSTANT) for source in self.sources])

    def inputs_of(self, feature: int) -> list[int]:
        following = np.flatnonzero(self.features == feature).tolist()
        return [at for at in following if at in self.estimator.thresholds]

    def needs_every_value(self, feature: int) -> bool:
        """Whether two values of `feature` tell nothing of those between, so that all are tried."""
        simple = Shape.AFFINE if self.is_linear else Shape.MONOTONE
        return any(
            self.sources[at].shape > simple or np.isnan(self.estimator.thresholds[at]).any()
            for at in self.inputs_of(feature)
        )

    def frame(self, X: Floats) -> pd.DataFrame:
        """The rows of `X`. Derived columns are unused but may not be finite, so they stay put."""
        decoder = self.question.decoder
        rows = decoder.decode(X)
        for name in of_kind(decoder.layout.schema, Derived):
            rows[name] = decoder.row[name].array.repeat(len(X))
        return rows

    def inputs(self, X: Floats) -> Floats:
        table = self.model.input(self.frame(X))
        for step in self.steps:
            table = step.transform(table)
        return self.estimator.cast(table)

    @cached_property
    def own_inputs(self) -> Floats:
        return np.asarray(self.inputs(self.question.space.origin[None])[0])

    def scores(self, X: Floats) -> Floats:
        return self.estimator.scores(self.inputs(X))

    @cached_property
    def start(self) -> Floats:
        """The scores before any leaf or change of a feature is added."""
        estimator = self.estimator
        return estimator.scores(self.own_inputs[None])[0] if self.is_linear else estimator.intercept

    @cached_property
    def rounding_error(self) -> float:
        """The most by which rounding, in the model or here, moves a score."""
        estimator, space = self.estimator, self.question.space
        sizes = [abs(tree.leaf_values).max(axis=0) for tree in estimator.trees]
        if estimator.weights is not None:
            ends = np.where(space.movable, [space.low, space.high], space.origin)
            inputs = abs(self.inputs(np.vstack([space.origin, ends]))).max(axis=0)
            sizes = [*(np.maximum(inputs, 1)[:, None] * abs(estimator.weights))]
        floor = estimator.link in ("softmax", "log")  # exp rounds even where the score is tiny
        size = np.max(abs(estimator.intercept) + sum(sizes)) + floor
        return float((len(sizes) + ROUNDINGS) * estimator.precision * size)

    def wins(self, labels: Array) -> Bools | None:
        """Which of the `labels` that `predict` gave are wanted. None for a target on a number."""
        if self.target.kind != "label":
            return None
        return np.asarray(labels.astype(object) == self.target.name)


def read_ways(question: Question) -> list[list[ReadModel]]:
    """The models as read, once for each way to reach the target: a single class for each model.

    A row is valid if it takes any of them. Raises a `ValueError` that names what cannot be read.
    """
    parts = [(model, _single_targets(target)) for model, target in question.judge.parts]
    if (count := math.prod(len(targets) for _, targets in parts)) > _MOST_WAYS:
        raise ValueError(
            f"Exact proves each choice of a class apart, and takes up to {_MOST_WAYS}. This target "
            f"leaves {count:,}. Name fewer classes, or use Evolution()."
        )
    choices = [[_read(question, model, each) for each in targets] for model, targets in parts]
    return [list(way) for way in product(*choices)]


def _single_targets(target: Target) -> list[Target]:
    if len(wanted_classes(target)) < 2:
        return [target]
    if target.kind == "probability":
        raise ValueError(
            "Exact cannot prove a sum of several classes' probabilities. Leave at_least out, "
            "name one class, or use Evolution()."
        )
    return [Target.label(name) for name in wanted_classes(target)]


def is_readable(question: Question) -> bool:
    """Whether `read_ways` takes the question's models. It needs no solver."""
    try:
        require_boundary(question.target, "Exact")
        read_ways(question)
    except Exception:  # a library that has changed inside must not break the other methods
        return False
    return True


def _read(question: Question, model: Model, target: Target) -> ReadModel:
    steps, sources, estimator, cutoffs = take_apart(model, question.layout.schema)
    if not model.classes and target.kind == "label":
        raise ValueError("Exact takes no label for a model of numbers. Use Target.between.")
    stored = map(storage_of, question.decoder.row.dtypes)
    if estimator.weights is not None and any(map(is_narrow, stored)):
        estimator = replace(estimator, precision=SINGLE)
    at_least = target.low if target.kind == "probability" else cutoffs.get(target.name)
    read = ReadModel(question, model, target, at_least, steps, sources, estimator)
    for feature, name in enumerate(question.layout.features):
        if question.space.axes[feature].size > MOST_VALUES and read.needs_every_value(feature):
            raise ValueError(
                f"Exact must pass each value of {name!r} through the model's steps, and there "
                f"are over {MOST_VALUES:,}. Give it steps, bounds or fewer decimals."
            )
    return read
