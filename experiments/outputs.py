"""Ask for a narrow interval on each of several outputs, with a surrogate for each and without."""

from unittest.mock import patch

import numpy as np
import pandas as pd
from common.running import means, options, print_table, timed
from scipy.optimize import linprog
from sklearn.ensemble import GradientBoostingRegressor

import evocf
from evocf.nsga2.mating import ScreenedMating

SIZES = {"linear": (40, 8), "network": (20, 5), "boosting": (12, 4)}  # features and outputs
RECORDS, HIDDEN = 500, 24
WIDTH = 0.2  # of an interval, in standard deviations of its output


def model_of(kind, data, weights, rng):
    if kind == "linear":
        return lambda X: X @ weights
    if kind == "network":
        first = rng.normal(size=(data.shape[1], HIDDEN)) / np.sqrt(data.shape[1])
        second = rng.normal(size=(HIDDEN, weights.shape[1]))
        return lambda X: np.tanh(X @ first) @ second
    fit = [GradientBoostingRegressor(n_estimators=60, random_state=0) for _ in weights.T]
    fit = [each.fit(data, y) for each, y in zip(fit, (data @ weights).T, strict=True)]
    return lambda X: np.column_stack([each.predict(X) for each in fit])


def optimum(data, x, weights, low, high):
    """Of a linear model, with a rise and a fall for each feature."""
    mad = np.median(abs(data - np.median(data, axis=0)), axis=0)
    effects, own = np.hstack([weights.T, -weights.T]), x @ weights
    most = np.append(data.max(axis=0) - x, x - data.min(axis=0))
    limits = np.vstack([effects, -effects]), np.append(high - own, own - low)
    return linprog(1 / np.append(mad, mad), *limits, bounds=np.c_[0 * most, most]).fun


def measure(kind, count):
    """Each row is to get the outputs of the next one, so there is always an answer."""
    rng, (width, outputs) = np.random.default_rng(0), SIZES[kind]
    data, weights = rng.normal(size=(RECORDS, width)).round(2), rng.normal(size=(width, outputs))
    model, table = model_of(kind, data, weights, rng), pd.DataFrame(data).add_prefix("x")
    explainer, seen = evocf.Explainer(lambda rows: model(rows.to_numpy()), table), model(data)
    for n in range(count):
        low, high = (seen[n + 1] + side * WIDTH / 2 * seen.std(axis=0) for side in (-1, 1))
        target = evocf.Target.all(dict(enumerate(map(evocf.Target.between, low, high))))
        runs = {"each output": timed(explainer.explain, table.iloc[[n]], target)}
        with patch("evocf.nsga2.algorithm.JointTargetMating", ScreenedMating):
            runs["the joint gap"] = timed(explainer.explain, table.iloc[[n]], target)
        nearest = {name: run[0].objectives["distance"].min() for name, run in runs.items()}
        best = pd.Series(nearest).min()
        if kind == "linear":
            best = optimum(data, data[n], weights, low, high)
        for name, (result, seconds) in runs.items():
            found, ratio = float(result.status == "found"), nearest[name] / best
            yield {"case": kind, "by": name, "found": found, "nearest": ratio, "seconds": seconds}


def main():
    chosen = options(__doc__, rows=4, cases=tuple(SIZES))
    records = [record for kind in chosen.cases for record in measure(kind, chosen.rows)]
    print_table(means(records, "case", "by"), nearest=3)


if __name__ == "__main__":
    main()
