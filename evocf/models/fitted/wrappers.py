"""Looks through scikit-learn's wrappers, without importing any model's library."""

from collections.abc import Iterator
from typing import Any

# Wrappers that hand on their input unchanged, and the attribute that holds their fitted parts.
# Bagging and feature selection are absent: their parts see other columns.
_HOLDERS = {
    "BaseSearchCV": "best_estimator_",
    "CalibratedClassifierCV": "calibrated_classifiers_",
    "_CalibratedClassifier": "estimator",
    "FixedThresholdClassifier": "estimator_",
    "FrozenEstimator": "estimator",
    "MultiOutputClassifier": "estimators_",
    "MultiOutputRegressor": "estimators_",
    "OneVsRestClassifier": "estimators_",
    "SelfTrainingClassifier": "estimator_",
    "StackingClassifier": "estimators_",
    "StackingRegressor": "estimators_",
    "TransformedTargetRegressor": "regressor_",
    "TunedThresholdClassifierCV": "estimator_",
    "VotingClassifier": "estimators_",
    "VotingRegressor": "estimators_",
}


def unwrapped(model: Any) -> Iterator[Any]:
    """`model`, then every part within it that gets its input unchanged, outermost first."""
    yield model
    for part in parts_of(model):
        yield from unwrapped(part)


def parts_of(model: Any) -> list[Any]:
    """The fitted parts to which `model` itself hands its input: of a pipeline, the first step."""
    if is_a(model, "Pipeline"):
        return steps_of(model)[:1]
    if is_a(model, "FeatureUnion"):
        return [part for _, part in model.transformer_list]
    for kind, attribute in _HOLDERS.items():
        if is_a(model, kind):
            # A threshold around a fitted classifier predicts without being fitted itself.
            held = getattr(model, attribute, getattr(model, "estimator", []))
            return held if isinstance(held, list) else [held]
    return []


def steps_of(pipeline: Any) -> list[Any]:
    """The steps that act in a prediction. imbalanced-learn runs a sampler only in fitting."""
    steps = [step for _, step in pipeline.steps if not isinstance(step, str | None)]
    skips_samplers = is_from(pipeline, "imblearn")
    return [step for step in steps if not (skips_samplers and hasattr(step, "fit_resample"))]


def is_a(model: Any, class_name: str) -> bool:
    return any(kind.__name__ == class_name for kind in type(model).__mro__)


def is_from(model: Any, *libraries: str) -> bool:
    return any(kind.__module__.partition(".")[0] in libraries for kind in type(model).__mro__)
