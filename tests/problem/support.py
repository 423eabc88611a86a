"""Problems for testing the search's parts, and a slow, plain judge of its answers."""

import itertools

import numpy as np
import pandas as pd

import evocf
from evocf.models.calls import run


def wholes(names, high=100):
    return {name: evocf.Numeric(0, high, decimals=0, mad=1) for name in names}


def total(rows):
    return rows.sum(axis=1)


def at_least(low):
    return evocf.Target.between(low, np.inf)


def problem_of(model, row, target, *, data=None, features=None, rows=(), objectives=None, **limits):
    """A problem that has evaluated the row and then the encoded `rows`."""
    explainer = evocf.Explainer(model, data, features=features)
    constraints = evocf.Constraints(**limits)
    problem = explainer.problem(row, target, constraints=constraints, objectives=objectives)
    run(problem.start())
    if len(rows):
        add(problem, rows)
    return problem


def summing(rows=(), *, low=10, names="abc", model=total, **more):
    """Whole numbers from 0 to 100, all 0 in the row, whose sum must reach `low`."""
    row = dict.fromkeys(names, 0)
    return problem_of(model, row, at_least(low), features=wholes(names), rows=rows, **more)


def add(problem, rows):
    run(problem.submit(np.array(rows, float)))


def rng():
    return np.random.default_rng(0)


def objectives_of(rows, row, data):
    """Distance, n_changed and implausibility, column by column from their definitions."""
    distance, n_changed = np.zeros(len(rows)), np.zeros(len(rows))
    gower = np.zeros((len(rows), len(data)))
    for name, column in data.items():
        new, seen = np.asarray(rows[name], object), np.asarray(column, object)
        changed = new != row[name].iloc[0]
        n_changed += changed
        if column.dtype.kind in "iuf":
            new, seen = new.astype(float), seen.astype(float)
            deviation = abs(seen - np.median(seen))
            mad = np.median(deviation) or deviation.mean() or 1
            distance += abs(new - float(row[name].iloc[0])) / mad
            gower += abs(new[:, None] - seen) / (np.ptp(seen) or 1)
        else:
            distance += changed
            gower += new[:, None] != seen
    if (is_own := (data == row.iloc[0]).all(axis=1)).sum() == 1:
        gower = gower[:, ~is_own]
    return np.column_stack([distance, n_changed, gower.min(axis=1) / data.shape[1]])


def undominated(F):
    return np.array([not ((f >= F).all(axis=1) & (f > F).any(axis=1)).any() for f in F], bool)


def every_row(data):
    values = [
        range(column.min(), column.max() + 1) if column.dtype.kind == "i" else column.unique()
        for _, column in data.items()
    ]
    return pd.DataFrame(itertools.product(*values), columns=data.columns).astype(data.dtypes)


def as_set(rows):
    return set(rows.itertuples(index=False, name=None))
