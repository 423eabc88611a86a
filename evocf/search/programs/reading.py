"""A question's models as read: which feature each input follows, and what the scores are."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from evocf.arrays import Floats, Ints
from evocf.question.dtypes import is_narrow, storage_of
from evocf.question.features import Derived, columns_of
from evocf.question.model import Model
from evocf.question.question import Question
from evocf.question.schema import of_kind
from evocf.question.target import Target
from evocf.question.wrappers import is_a, parts_of, steps_of
from evocf.search.programs import boosters, scikit
from evocf.search.programs.estimator import LEAF, SINGLE, Estimator, library_class, unreadable
from evocf.search.programs.steps import Shape, Source, trace

CONSTANT = -1
ROUNDINGS = 16  # in computing an output, beside one for each term of its sum
MOST_LISTED = 1_000_000
_THRESHOLDS = ("sklearn.FixedThresholdClassifier", "sklearn.TunedThresholdClassifierCV")
_READERS = scikit.READERS | boosters.READERS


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
    sources: list[Source]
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

    @cached_property
    def thresholds(self) -> dict[int, Floats]:
        """For each input that has an effect, its sorted thresholds; NaN for a split by levels."""
        if (weights := self.estimator.weights) is not None:
            return {at: np.empty(0) for at in np.flatnonzero(weights.any(axis=1)).tolist()}
        inputs = np.concatenate([[LEAF], *(tree.input for tree in self.estimator.trees)])
        values = np.concatenate([[0], *(tree.threshold for tree in self.estimator.trees)])
        # At zero, a sparse table turns missing.
        zero = [0.0] * self.estimator.sparse_is_missing
        used = np.unique(inputs)[1:].tolist()
        return {at: np.unique(np.append(values[inputs == at], zero)) for at in used}

    def inputs_of(self, feature: int) -> list[int]:
        return [
            at for at in np.flatnonzero(self.features == feature).tolist() if at in self.thresholds
        ]

    def must_list(self, feature: int) -> bool:
        """Whether two values of `feature` tell nothing of those between, so that all are tried."""
        simple = Shape.AFFINE if self.is_linear else Shape.MONOTONE
        return any(
            self.sources[at].shape > simple or np.isnan(self.thresholds[at]).any()
            for at in self.inputs_of(feature)
        )

    def inputs(self, X: Floats) -> Floats:
        decoder = self.question.decoder
        rows = decoder.decode(X)
        for name in of_kind(decoder.layout.schema, Derived):  # unused, but perhaps not finite
            rows[name] = decoder.row[name].array.repeat(len(X))
        table = self.model._input(rows)
        for step in self.steps:
            table = step.transform(table)
        inputs = self.estimator.cast(table)
        if self.estimator.sparse_is_missing and sparse.issparse(table):
            return np.where(inputs == 0, np.nan, inputs)
        return inputs

    @cached_property
    def own_inputs(self) -> Floats:
        return np.asarray(self.inputs(self.question.space.origin[None])[0])

    def scores(self, X: Floats) -> Floats:
        return self.estimator.scores(self.inputs(X))

    def predict(self, X: Floats) -> Floats:
        """For each encoded row, a regression's one output, or each class's probability."""
        return self.estimator.outputs(self.scores(X))

    @cached_property
    def start(self) -> Floats:
        """The scores before any leaf or change of a feature is added."""
        estimator = self.estimator
        return estimator.scores(self.own_inputs[None])[0] if self.is_linear else estimator.intercept

    @cached_property
    def noise(self) -> float:
        """The most by which rounding, in the model or here, moves a score."""
        estimator, space = self.estimator, self.question.space
        sizes = [abs(tree.values).max(axis=0) for tree in estimator.trees]
        if estimator.weights is not None:
            ends = np.where(space.movable, [space.low, space.high], space.origin)
            inputs = abs(self.inputs(np.vstack([space.origin, ends]))).max(axis=0)
            sizes = [*(np.maximum(inputs, 1)[:, None] * abs(estimator.weights))]
        floor = estimator.link in ("softmax", "log")  # exp rounds even where the score is tiny
        size = np.max(abs(estimator.intercept) + sum(sizes)) + floor
        return float((len(sizes) + ROUNDINGS) * estimator.precision * size)


def read_models(question: Question) -> list[ReadModel]:
    """Raises a `ValueError` that names the first step or estimator that cannot be read."""
    return [_read(question, model, question.target) for model in question.judge.models]


def is_readable(question: Question) -> bool:
    """Whether `read_models` takes the question's models. It needs no solver."""
    try:
        read_models(question)
    except ValueError:
        return False
    return True


def _chain(model: Any) -> list[Any]:
    """What a row passes through: the steps, the estimator, and any threshold on its output."""
    if is_a(model, "Pipeline"):
        return [inner for step in steps_of(model) for inner in _chain(step)]
    if is_a(model, "BaseSearchCV") or is_a(model, "FrozenEstimator"):
        return _chain(*parts_of(model))
    return [*_chain(*parts_of(model)), model] if library_class(model) in _THRESHOLDS else [model]


def _at_least(wrapper: Any, model: Model, target: Target) -> float:
    """The probability from which a classifier with its own threshold gives the wanted label."""
    if not model.has_probabilities or wrapper.response_method == "decision_function":
        raise unreadable(wrapper, "with a threshold that is not a probability")
    if hasattr(wrapper, "best_threshold_"):
        threshold, positive = wrapper.best_threshold_, wrapper._curve_scorer._get_pos_label()
    else:
        threshold = 0.5 if wrapper.threshold == "auto" else wrapper.threshold
        positive = wrapper.pos_label
    positive = model.classes[1] if positive is None else positive
    return float(threshold if target.name == positive else 1 - threshold)


def _read(question: Question, model: Model, target: Target) -> ReadModel:
    *steps, last = _chain(model._model)
    at_least = target.low if target.kind == "probability" else None
    if library_class(last) in _THRESHOLDS:
        at_least = _at_least(last, model, target) if at_least is None else at_least
        last = steps.pop()
    if library_class(last) not in _READERS:
        raise unreadable(last)
    sources = [Source(column) for column in model.columns]
    for step in steps:
        sources = trace(step, sources)
    estimator = _READERS[library_class(last)](last)
    if not model.classes and target.kind == "label":
        raise unreadable(last, "against a label, since it predicts numbers")
    stored = map(storage_of, question.decoder.row.dtypes)
    if estimator.weights is not None and any(map(is_narrow, stored)):
        estimator = replace(estimator, precision=SINGLE)
    read = ReadModel(question, model, target, at_least, steps, sources, estimator)
    _check_features(read, type(last).__name__)
    return read


def _check_features(read: ReadModel, estimator: str) -> None:
    layout, space = read.question.layout, read.question.space
    used = {read.sources[at].column for at in read.thresholds}
    for name in of_kind(layout.schema, Derived):
        if name in used:
            raise ValueError(
                f"Exact cannot prove anything of a {estimator} that uses the derived feature "
                f"{name!r}, whose formula is code. If it cannot change, declare it Fixed()."
            )
    for feature, name in enumerate(layout.features):
        if space.axes[feature].size > MOST_LISTED and read.must_list(feature):
            raise ValueError(
                f"Exact must try each value of {name!r} in the steps before {estimator}, and "
                f"there are over {MOST_LISTED:,}. Give it steps, bounds or fewer decimals."
            )
