"""Compare the nearest answer on hard models with the best that a far longer search finds."""

from functools import partial

import numpy as np
from common.cases import HARD_CASES
from common.running import means, options, print_table, timed

import evocf

SLACK = 0.1  # of a MAD, so that a row next to the boundary does not decide the mean
READABLE = ("boosting", "tree")  # how the names of the cases that `Exact` reads end
LONGER = evocf.Evolution(max_evaluations=18_000, generations=24)


def measure(name, count):
    case = HARD_CASES[name]()
    is_readable = name.endswith(READABLE)
    explainer = evocf.Explainer(case.stock_model if is_readable else case.model, case.data)
    reference = evocf.Exact(time_limit=30) if is_readable else LONGER
    for row in case.rows(count):
        ask = partial(explainer.explain, row, case.target, constraints=case.stated)
        (result, seconds), best = timed(ask), ask(method=reference, seed=1)
        ours, theirs = (each.objectives["distance"].min() for each in (result, best))
        yield {
            "case": name,
            "nearest": (ours + SLACK) / (np.fmin(ours, theirs) + SLACK),
            "proven": float(best.proven),
            "fewest_changes": result.objectives["n_changed"].min(),
            "seconds": seconds,
        }


def main():
    chosen = options(__doc__, rows=4, cases=HARD_CASES)
    records = [record for name in chosen.cases for record in measure(name, chosen.rows)]
    print_table(means(records, "case"), nearest=3, fewest_changes=1)


if __name__ == "__main__":
    main()
