"""Judges results by asking the model again, so that no check relies on what evocf reports."""

import dataclasses

import numpy as np
import pandas as pd

import evocf

QUICK = evocf.Evolution(max_evaluations=400, generations=3)
TRUE = evocf.Target.label(True)


def reaches(model, rows, target):
    if target.kind == "probability":
        return model.predict_proba(rows)[:, list(model.classes_).index(target.name)] >= target.low
    output = np.asarray(getattr(model, "predict", model)(rows.copy())).reshape(len(rows))
    if target.kind == "label":
        return output == target.name
    output = output.astype(float)
    return (output >= target.low - target.tolerance) & (output <= target.high + target.tolerance)


def assert_valid(result, model):
    assert result.status == "found"
    assert len(result.counterfactuals)
    assert reaches(model, result.counterfactuals, result.target).all()
    if len(result.near_misses):
        assert not reaches(model, result.near_misses, result.target).any()


def explain(model, data, row, target=TRUE, *, features=None, method=QUICK, seed=0, **limits):
    explainer = evocf.Explainer(model, data, features=features)
    constraints = evocf.Constraints(**limits)
    return explainer.explain(row, target, constraints=constraints, method=method, seed=seed)


def found(model, *args, **kwargs):
    """`explain`, for a question that must have valid answers."""
    result = explain(model, *args, **kwargs)
    assert_valid(result, model)
    return result


def returned(result):
    """Counterfactuals and near misses: constraints hold in both."""
    parts = [rows for rows in (result.counterfactuals, result.near_misses) if len(rows)]
    return pd.concat(parts, ignore_index=True)


def routes(result):
    return {frozenset(features) for features in result.strategies["features"]}


def assert_same(one, other):
    assert one.status == other.status
    for name in ("counterfactuals", "objectives", "near_misses"):
        pd.testing.assert_frame_equal(getattr(one, name), getattr(other, name), check_exact=True)


def assert_identical(one, other):
    """Every field, to the last bit and dtype."""
    for field in dataclasses.fields(one):
        mine, theirs = getattr(one, field.name), getattr(other, field.name)
        if isinstance(mine, pd.DataFrame):
            pd.testing.assert_frame_equal(mine, theirs, check_exact=True, obj=field.name)
        elif isinstance(mine, pd.Series):
            pd.testing.assert_series_equal(mine, theirs, obj=field.name)
        else:
            assert mine == theirs or (pd.isna(mine) and pd.isna(theirs)), field.name
            assert type(mine) is type(theirs), field.name


def table(size=200, **columns):
    """Seeded columns: a list gives levels, and a pair gives a range of whole or 1-place numbers."""
    rng = np.random.default_rng(0)

    def draw(kind):
        if isinstance(kind, list):
            return rng.permutation(pd.Series(kind).take(np.arange(size) % len(kind)).to_numpy())
        whole = isinstance(kind[0], int)
        inner = rng.integers(*kind, size - 2) if whole else rng.uniform(*kind, size - 2).round(1)
        return np.append(inner, kind)

    return pd.DataFrame({name: draw(kind) for name, kind in columns.items()})


class Spy:
    """A function that keeps every frame it is given."""

    def __init__(self, function):
        self.function, self.frames = function, []

    def __call__(self, rows):
        self.frames.append(rows.copy())
        return self.function(rows)

    @property
    def seen(self):
        return pd.concat(self.frames, ignore_index=True)

    @property
    def candidates(self):
        """Each row that was seen, once, but for the first: the question's own."""
        return self.seen.drop_duplicates()[1:]


class Classifier:
    """Gives stated probabilities; `decide` replaces the rule that the likeliest class wins."""

    def __init__(self, classes, probabilities, decide=None):
        self.classes_ = np.array(classes)
        self._probabilities, self._decide = probabilities, decide

    def predict_proba(self, rows):
        return np.column_stack(self._probabilities(rows))

    def predict(self, rows):
        shares = self.predict_proba(rows)
        return self.classes_[self._decide(shares) if self._decide else shares.argmax(axis=1)]
