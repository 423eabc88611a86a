"""Takes a fitted model apart: its steps, its estimator, and any threshold on its output."""

from collections.abc import Hashable
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from evocf.data.dtypes import is_missing
from evocf.models.fitted.wrappers import parts_of, steps_of
from evocf.models.model import Model
from evocf.proofs.readers import boosters, scikit
from evocf.proofs.readers.estimator import Estimator, library_class, unreadable
from evocf.spec.features import Derived
from evocf.spec.schema import Schema, of_kind

_PIPELINES = ("sklearn.Pipeline", "imblearn.Pipeline")
_PLAIN_WRAPPERS = (  # they predict as the estimator within does
    "sklearn.FrozenEstimator",
    "sklearn.GridSearchCV",
    "sklearn.HalvingGridSearchCV",
    "sklearn.HalvingRandomSearchCV",
    "sklearn.RandomizedSearchCV",
)
_THRESHOLDS = ("sklearn.FixedThresholdClassifier", "sklearn.TunedThresholdClassifierCV")
_READERS = scikit.READERS | boosters.READERS
_MONOTONE_FUNCTIONS = (np.log, np.log1p, np.log2, np.log10, np.sqrt, np.cbrt, np.exp, np.arcsinh)


class Shape(IntEnum):
    """How an output follows a number. Of two steps in a row, the higher holds."""

    AFFINE = 0
    MONOTONE = 1
    ANY = 2


class InputSource(NamedTuple):
    """The one column that an input of the estimator is made from, and how."""

    column: Hashable
    shape: Shape = Shape.AFFINE


class ModelParts(NamedTuple):
    """What a row passes through. `sources` has an entry for each input of the estimator.

    Under a threshold, `at_least` holds the probability from which each class is predicted.
    """

    steps: list[Any]
    sources: list[InputSource]
    estimator: Estimator
    at_least: dict[Any, float]


def take_apart(model: Model, schema: Schema) -> ModelParts:
    """Raises a `ValueError` that names the first step or estimator that cannot be read."""
    *steps, last = _in_order(model.given)
    at_least = {}
    if library_class(last) in _THRESHOLDS:
        at_least, last = _at_least(last, model), steps.pop()
    if library_class(last) not in _READERS:
        raise unreadable(last)
    sources = [InputSource(column) for column in model.columns]
    for step in steps:
        sources = _trace(step, sources)
    estimator = _READERS[library_class(last)](last)
    used = {sources[at].column for at in estimator.thresholds}
    for name in of_kind(schema, Derived):
        if name in used:
            raise ValueError(
                f"Exact cannot prove anything of a {type(last).__name__} that uses the derived "
                f"feature {name!r}, whose formula is code. If it cannot change, declare it Fixed()."
            )
    return ModelParts(steps, sources, estimator, at_least)


def _in_order(model: Any) -> list[Any]:
    """All that acts in a prediction, first to last."""
    kind = library_class(model)
    if kind in _PIPELINES:
        return [inner for step in steps_of(model) for inner in _in_order(step)]
    if kind in _PLAIN_WRAPPERS:
        return _in_order(*parts_of(model))
    return [*_in_order(*parts_of(model)), model] if kind in _THRESHOLDS else [model]


def _at_least(wrapper: Any, model: Model) -> dict[Any, float]:
    if not model.has_probabilities or wrapper.response_method == "decision_function":
        raise unreadable(wrapper, "with a threshold that is not a probability")
    if hasattr(wrapper, "best_threshold_"):
        threshold, positive = wrapper.best_threshold_, wrapper._curve_scorer._get_pos_label()
    else:
        threshold = 0.5 if wrapper.threshold == "auto" else wrapper.threshold
        positive = wrapper.pos_label
    positive = model.classes[1] if positive is None else positive
    return {name: float(threshold if name == positive else 1 - threshold) for name in model.classes}


def _trace(step: Any, sources: list[InputSource]) -> list[InputSource]:
    """The sources of the outputs of a fitted `step`, given those of its inputs."""
    if isinstance(step, str):
        return [] if step == "drop" else sources
    kind = library_class(step)
    if kind in _PIPELINES:
        for inner in steps_of(step):
            sources = _trace(inner, sources)
        return sources
    if kind == "sklearn.ColumnTransformer":
        return [
            source
            for name, inner, _ in step.transformers_
            if (taken := step._transformer_to_input_indices[name])
            for source in _trace(inner, [sources[at] for at in taken])
        ]
    if kind == "sklearn.FeatureUnion":
        return [source for _, inner in step.transformer_list for source in _trace(inner, sources)]
    if kind == "sklearn.SimpleImputer":
        return _imputed(step, sources)
    shape, widths = _fan_out(step)
    return [
        InputSource(source.column, max(source.shape, shape))
        for source, width in zip(sources, np.broadcast_to(widths, len(sources)), strict=True)
        for _ in range(int(width))
    ]


def _imputed(step: Any, sources: list[InputSource]) -> list[InputSource]:
    # A marker such as 0, or the NaN of a logarithm, puts the fill value amid the others.
    plain = is_missing(step.missing_values)
    filled = [
        source if plain and source.shape == Shape.AFFINE else source._replace(shape=Shape.ANY)
        for source in sources
    ]
    kept = [step.keep_empty_features or not is_missing(value) for value in step.statistics_]
    flagged = step.indicator_.features_ if step.add_indicator else []
    return [filled[at] for at in (*np.flatnonzero(kept), *flagged)]


def _fan_out(step: Any) -> tuple[Shape, Any]:
    """The shape of a step's outputs, and how many it makes of each column."""
    if type(step).__module__.startswith("sklearn.feature_selection."):
        return Shape.AFFINE, step.get_support()
    match library_class(step).removeprefix("sklearn."):
        case "StandardScaler" | "RobustScaler" | "MinMaxScaler" | "MaxAbsScaler":
            shape, widths = Shape.MONOTONE if getattr(step, "clip", False) else Shape.AFFINE, 1
        case "FunctionTransformer" if step.func is None:
            shape, widths = Shape.AFFINE, 1
        case "FunctionTransformer" if step.func in _MONOTONE_FUNCTIONS:
            shape, widths = Shape.MONOTONE, 1
        case "PowerTransformer" | "QuantileTransformer" | "Binarizer":
            shape, widths = Shape.MONOTONE, 1
        case "KBinsDiscretizer":
            ordinal = step.encode == "ordinal"
            shape, widths = (Shape.MONOTONE, 1) if ordinal else (Shape.ANY, step.n_bins_)
        case "OneHotEncoder":
            shape, widths = Shape.ANY, step._n_features_outs
        case "OrdinalEncoder" | "TargetEncoder" | "SplineTransformer":
            shape, widths = Shape.ANY, len(step.get_feature_names_out()) // step.n_features_in_
        case _:
            raise unreadable(step, "as a step")
    return shape, widths
