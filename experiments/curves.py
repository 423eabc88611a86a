"""Compare one search for an open target with a search for each of several outcomes."""

import math

import numpy as np
from common.cases import MORE_CASES
from common.running import means, options, print_table, timed

import evocf

SHOWN = ("remote-linear", "juice-network", "concrete-regression", "cells-boosting", "jobs-tree")
LEVELS = 4  # outcomes, evenly spaced from the row's own up to what the data seldom passes
TOP = 0.95  # that quantile of the data's outputs
SLACK = 0.1  # added to both distances, so that a tiny one does not decide the mean


def nearest_alone(explainer, case, row, level):
    """The distance that a search for this outcome alone finds, and its time."""
    target = evocf.Target.between(level, math.inf)
    if case.at_least is None:
        target = evocf.Target.label(1, at_least=level)
    result, seconds = timed(explainer.explain, row, target, constraints=case.constraints)
    return result.objectives["distance"].to_numpy().min(initial=math.inf), seconds


def measure(case, count):
    explainer = evocf.Explainer(case.model, case.data)
    target = evocf.Target.highest(1 if case.at_least is None else None)
    top = np.quantile(case.output(case.data), TOP)
    for row in case.rows(count):
        curve, seconds = timed(explainer.explain, row, target, constraints=case.constraints)
        outcomes, distances = case.output(curve.counterfactuals), curve.objectives["distance"]
        for level in np.linspace(case.output(row)[0], top, LEVELS + 1)[1:]:
            alone, seconds_alone = nearest_alone(explainer, case, row, level)
            if math.isfinite(alone):
                on_curve = distances[outcomes >= level].min()
                yield {
                    "reached": float(math.isfinite(on_curve)),
                    "nearest": math.log((on_curve + SLACK) / (alone + SLACK)),
                    "seconds, open": seconds,
                    "seconds, one outcome": seconds_alone,
                }


def main():
    chosen = options(__doc__, rows=3, cases=SHOWN)
    records = [
        {"case": name, **record}
        for name in chosen.cases
        for record in measure(MORE_CASES[name](), chosen.rows)
    ]
    table = means(records, "case")
    print_table(table.assign(nearest=np.exp(table["nearest"])), nearest=3)


if __name__ == "__main__":
    main()
