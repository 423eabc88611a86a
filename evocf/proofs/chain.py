"""Takes a fitted model apart: its steps, its estimator, and any threshold on its output."""

from typing import Any, NamedTuple

from evocf.proofs import boosters, scikit
from evocf.proofs.estimator import Estimator, library_class, unreadable
from evocf.proofs.steps import Source, trace
from evocf.question.features import Derived
from evocf.question.fitted.wrappers import is_a, parts_of, steps_of
from evocf.question.model import Model
from evocf.question.schema import Schema, of_kind

_THRESHOLDS = ("sklearn.FixedThresholdClassifier", "sklearn.TunedThresholdClassifierCV")
_READERS = scikit.READERS | boosters.READERS


class Chain(NamedTuple):
    """What a row passes through. `sources` has an entry for each input of the estimator.

    Under a threshold, `at_least` holds the probability from which each class is predicted.
    """

    steps: list[Any]
    sources: list[Source]
    estimator: Estimator
    at_least: dict[Any, float]


def take_apart(model: Model, schema: Schema) -> Chain:
    """Raises a `ValueError` that names the first step or estimator that cannot be read."""
    *steps, last = _links(model.given)
    at_least = {}
    if library_class(last) in _THRESHOLDS:
        at_least, last = _at_least(last, model), steps.pop()
    if library_class(last) not in _READERS:
        raise unreadable(last)
    sources = [Source(column) for column in model.columns]
    for step in steps:
        sources = trace(step, sources)
    estimator = _READERS[library_class(last)](last)
    used = {sources[at].column for at in estimator.thresholds}
    for name in of_kind(schema, Derived):
        if name in used:
            raise ValueError(
                f"Exact cannot prove anything of a {type(last).__name__} that uses the derived "
                f"feature {name!r}, whose formula is code. If it cannot change, declare it Fixed()."
            )
    return Chain(steps, sources, estimator, at_least)


def _links(model: Any) -> list[Any]:
    if is_a(model, "Pipeline"):
        return [inner for step in steps_of(model) for inner in _links(step)]
    if is_a(model, "BaseSearchCV") or is_a(model, "FrozenEstimator"):
        return _links(*parts_of(model))
    return [*_links(*parts_of(model)), model] if library_class(model) in _THRESHOLDS else [model]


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
