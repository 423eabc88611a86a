"""Traces each output of a pipeline's steps back to the one column that it is made from."""

from collections.abc import Hashable
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from evocf.proofs.estimator import library_class, unreadable
from evocf.question.fitted.wrappers import is_a, steps_of
from evocf.question.frames.dtypes import is_missing


class Shape(IntEnum):
    """How an output follows a number. Of two steps in a row, the higher holds."""

    AFFINE = 0
    MONOTONE = 1
    ANY = 2


class Source(NamedTuple):
    column: Hashable
    shape: Shape = Shape.AFFINE


_MONOTONE_FUNCTIONS = (np.log, np.log1p, np.log2, np.log10, np.sqrt, np.cbrt, np.exp, np.arcsinh)


def trace(step: Any, sources: list[Source]) -> list[Source]:
    """The sources of the outputs of a fitted `step`, given those of its inputs."""
    if isinstance(step, str):
        return [] if step == "drop" else sources
    kind = library_class(step)
    if is_a(step, "Pipeline"):
        for inner in steps_of(step):
            sources = trace(inner, sources)
        return sources
    if kind == "sklearn.ColumnTransformer":
        return [
            source
            for name, inner, _ in step.transformers_
            if (taken := step._transformer_to_input_indices[name])
            for source in trace(inner, [sources[at] for at in taken])
        ]
    if kind == "sklearn.FeatureUnion":
        return [source for _, inner in step.transformer_list for source in trace(inner, sources)]
    if kind == "sklearn.SimpleImputer":
        return _imputed(step, sources)
    shape, widths = _fan_out(step)
    return [
        Source(source.column, max(source.shape, shape))
        for source, width in zip(sources, np.broadcast_to(widths, len(sources)), strict=True)
        for _ in range(int(width))
    ]


def _imputed(step: Any, sources: list[Source]) -> list[Source]:
    # A marker such as 0, or the NaN of a logarithm, puts the fill value amid the others.
    plain = is_missing(step.missing_values)
    filled = [s if plain and s.shape == Shape.AFFINE else Source(s[0], Shape.ANY) for s in sources]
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
