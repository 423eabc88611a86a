"""A user's own code may compute anything, so no part of a model that holds some is read."""

import copy

import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import evocf
from evocf.proofs.reading import is_readable
from tests.proofs.support import MODELS, assert_agrees, fitted, question_of, read_models

ONE = evocf.Target.label(1)
LOANS = pd.DataFrame({"amount": np.arange(1000, 9001, 100), "income": np.arange(81) % 9})
APPROVED = (LOANS["income"] > 4).astype(int)


def test_a_pipeline_with_an_exception_of_its_own_is_not_proven_to_have_none():
    class Lenient(Pipeline):
        def predict(self, rows):
            return np.where(rows["amount"] == 5000, 1, super().predict(rows))

    model = Lenient([("scale", StandardScaler()), ("model", LogisticRegression())])
    explainer = evocf.Explainer(model.fit(LOANS, APPROVED), LOANS)
    limits, method = evocf.Constraints(immutable=["income"]), evocf.Exact(max_evaluations=40)
    with pytest.raises(ValueError, match=r"cannot read Lenient.*no subclass"):
        explainer.explain(LOANS[:1], ONE, constraints=limits, method=method)


def parts(model):
    """Every object whose methods a prediction calls."""
    if model is None or isinstance(model, str):
        return []
    held = [getattr(model, name, None) for name in ("best_estimator_", "estimator_")]
    if isinstance(model, FrozenEstimator):
        held = [model.estimator]
    elif isinstance(getattr(model, "estimators_", None), list):
        held = model.estimators_[-1:]
    else:
        for name in "steps", "transformers_", "transformer_list":
            held += [entry[1] for entry in getattr(model, name, [])]
    return [model, *(inner for part in held for inner in parts(part))]


def as_subclass(part):
    part.__class__ = type(type(part).__name__, (type(part),), {"__module__": __name__})


def with_own_method(part):
    name = "predict" if hasattr(part, "predict") else "transform"
    setattr(part, name, getattr(part, name))


@pytest.mark.parametrize("alter", [as_subclass, with_own_method])
@pytest.mark.parametrize("name", MODELS)
def test_no_wrapper_step_or_estimator_is_read_once_altered(name, alter):
    model, data = fitted(name)
    model = FrozenEstimator(model)
    target = ONE if MODELS[name][1] else evocf.Target.value(1, 1)
    for at in range(len(parts(model))):
        question = question_of(own := copy.deepcopy(model), data, data[:1], target)
        alter(part := parts(own)[at])
        with pytest.raises(ValueError, match=f"cannot read {type(part).__name__}"):
            read_models(question)


class Sampler(StandardScaler):
    def fit_resample(self, rows, outcome):
        return rows, outcome


def test_a_sampler_is_no_exception_in_a_pipeline_that_runs_it():
    model = make_pipeline(Sampler(), LogisticRegression()).fit(LOANS, APPROVED)
    assert not is_readable(question_of(model, LOANS, LOANS[:1], ONE))


def test_the_pipeline_of_imbalanced_learn_is_read_without_its_samplers():
    def acting(self, *args, **options):
        steps = Pipeline._iter(self, *args, **options)
        return (step for step in steps if not hasattr(step[-1], "fit_resample"))

    stand_in = type("Pipeline", (Pipeline,), {"__module__": "imblearn.pipeline", "_iter": acting})
    stock = make_pipeline(StandardScaler(), LogisticRegression()).fit(LOANS, APPROVED)
    model = stand_in([stock.steps[0], ("sample", Sampler()), stock.steps[1]])
    assert_agrees(question_of(model, LOANS, LOANS[:1], ONE, steps={"amount": 500}))
