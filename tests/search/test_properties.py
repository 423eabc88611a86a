"""What holds for every answer, over random schemas, models, constraints and methods."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evocf
from tests.behaviour.support import QUICK, explain, reaches
from tests.problem.support import objectives_of, undominated

SIZE = 30
COLUMNS = {
    "int8": lambda rng: pd.Series(rng.integers(-100, 100, SIZE), dtype="int8"),
    "uint16": lambda rng: pd.Series(rng.integers(0, 4, SIZE), dtype="uint16"),
    "Int64": lambda rng: pd.Series(rng.integers(0, 10**6, SIZE), dtype="Int64"),
    "float32": lambda rng: pd.Series(rng.normal(size=SIZE).round(2), dtype="float32"),
    "float64": lambda rng: pd.Series(rng.lognormal(size=SIZE) * 10.0 ** rng.integers(-9, 12)),
    "mostly zero": lambda rng: pd.Series(rng.integers(1, 500, SIZE) * (np.arange(SIZE) < 4)),
    "bool": lambda rng: pd.Series(rng.random(SIZE) < 0.5),
    "text": lambda rng: pd.Series(rng.choice(["x", "y", "z"], SIZE)),
    "category": lambda rng: pd.Series(pd.Categorical(rng.choice([10, 70], SIZE), [70, 20, 10])),
    "ordered": lambda rng: pd.Series(pd.Categorical(rng.choice([*"SML"], SIZE), [*"SML"], True)),
}
METHODS = [QUICK, QUICK, evocf.Wachter(restarts=2, max_evaluations=300, max_raises=2)]


@st.composite
def questions(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    kinds = draw(st.lists(st.sampled_from(list(COLUMNS)), min_size=1, max_size=5))
    data = pd.DataFrame({f"{kind} {j}": COLUMNS[kind](rng) for j, kind in enumerate(kinds)})
    weights = rng.normal(size=len(kinds))

    def model(rows):
        assert rows.dtypes.equals(data.dtypes)
        return sum(w * position(rows[c], data[c]) for c, w in zip(data, weights, strict=True))

    scores = model(data)
    middle, spread = np.quantile(scores, draw(st.floats(0.3, 1))), np.ptp(scores)
    targets = [evocf.Target.between(middle, np.inf), evocf.Target.value(middle, spread / 10)]
    limits = {"immutable": [], "increase_only": [], "decrease_only": []}
    for name, kind in zip(data, kinds, strict=True):
        choices = ["immutable"] if kind in ("text", "category") else list(limits)
        if limit := draw(st.sampled_from([None, None, None, *choices])):
            limits[limit].append(name)
    limits["max_changed"] = draw(st.sampled_from([None, 1, 2]))
    return model, data, data.iloc[[scores.argmin()]], draw(st.sampled_from(targets)), limits


def position(column, seen):
    """Rises with a value's place among those seen."""
    if column.dtype.kind not in "iuf":
        return pd.Index(sorted(set(seen))).get_indexer(column.astype(object)) / 3
    return (
        np.interp(np.asarray(column, float), np.sort(np.asarray(seen, float)), np.arange(SIZE))
        / SIZE
    )


def assert_within(rows, row, data, limits):
    own = row.iloc[[0] * len(rows)].reset_index(drop=True)
    assert rows[limits["immutable"]].equals(own[limits["immutable"]])
    assert all((rows[name] >= own[name]).all() for name in limits["increase_only"])
    assert all((rows[name] <= own[name]).all() for name in limits["decrease_only"])
    assert (rows != own).sum(axis=1).between(1, limits["max_changed"] or np.inf).all()
    for name, seen in data.items():
        if seen.dtype.kind in "iuf":
            assert rows[name].between(seen.min(), seen.max()).all()
        else:
            assert set(rows[name]) <= set(seen)


@settings(max_examples=120)
@given(questions(), st.sampled_from(METHODS), st.integers(0, 9))
def test_every_answer_keeps_its_promises(question, method, seed):
    model, data, row, target, limits = question
    result = explain(model, data, row, target, method=method, seed=seed, **limits)
    rows, objectives = result.counterfactuals, result.objectives

    assert (result.status == "found") == bool(len(rows))
    assert result.evaluations <= method.max_evaluations
    assert reaches(model, rows, target).all()
    assert not reaches(model, result.near_misses, target).any()
    assert not rows.duplicated().any()
    assert_within(rows, row, data, limits)
    assert_within(result.near_misses, row, data, limits)

    F = objectives[["gap", "distance", "n_changed", "implausibility"]].to_numpy(float)
    assert objectives["prediction"].tolist() == model(rows).tolist()
    assert F[:, 1:] == pytest.approx(objectives_of(rows, row, data), rel=1e-6, abs=1e-6)
    assert objectives["on_front"].tolist() == undominated(F).tolist()
