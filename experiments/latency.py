"""Measure what a smaller budget or a time limit saves in time, and costs in quality.

Times are on the clock, as a waiting caller sees them, so run it on an idle machine.
"""

import time
from dataclasses import replace

import numpy as np
import pandas as pd
from common.cases import CASES
from common.running import options, print_table
from common.scoring import Scorer, compare

import evocf
from evocf.advice.search.advising import DEFAULT_METHOD

BUDGETS = (2000, 1000, 300)
TIME_LIMITS = (0.5, 0.2)  # seconds
# `advise` has a smaller budget by default, which it counts per search.
DEFAULTS = {"explain": evocf.Evolution(), "advise": DEFAULT_METHOD}
USUAL_CASES = ("credit-linear", "credit-boosting", "churn-boosting")


def methods(verb):
    default = DEFAULTS[verb]
    yield "default", None
    for budget in BUDGETS:
        if budget < default.max_evaluations:
            yield f"`max_evaluations={budget}`", evocf.Evolution(max_evaluations=budget)
    for seconds in TIME_LIMITS:
        yield f"`time_limit={seconds}`", replace(default, time_limit=seconds)


def measure(case, verb, count):
    ask = getattr(evocf.Explainer(case.model, case.data), verb)
    scorer, rows = Scorer(case.data, case.constraints), case.rows(count)
    question = {"target": case.target, "constraints": case.constraints}
    # The first call of a process also imports and fills caches.
    ask(rows[0], **question, method=evocf.Evolution(max_evaluations=min(BUDGETS)))
    for row in rows:
        records, objectives = {}, {}
        for name, method in methods(verb):
            start = time.perf_counter()
            answer = ask(row, **question, method=method)
            records[name] = {"seconds": time.perf_counter() - start}
            found = answer.counterfactuals if verb == "explain" else answer.rows
            objectives[name] = scorer.objectives(row, found, case.reaches)
            if verb == "advise":
                records[name]["whole"] = float(len(found) > 0 and not answer.given_up)
                records[name]["options"] = float(len(found))
        default = objectives["default"][:, 0].min(initial=np.inf)
        for name, scores in compare(objectives).items():
            quality = {"found": scores["found"]}
            if len(objectives[name]) and np.isfinite(default):
                quality["distance"] = objectives[name][:, 0].min() / default
            if verb == "explain":
                quality["hypervolume"] = scores["hypervolume"]
            yield {verb: name, **quality, **records[name]}


def summary(records, verb):
    """Mean quality, with the nearest row's distance over the default's, and then the times."""
    by_method = pd.DataFrame(records).groupby(verb, sort=False)
    table, seconds = by_method.mean().drop(columns="seconds"), by_method["seconds"]
    times = {"median ms": 1000 * seconds.median(), "p95 ms": 1000 * seconds.quantile(0.95)}
    return table.assign(**times, time_ratio=seconds.median() / seconds.median()["default"])


def main():
    chosen = options(__doc__, rows=5, cases=USUAL_CASES)
    cases = [CASES[name]() for name in chosen.cases]
    for verb in DEFAULTS:
        records = [record for case in cases for record in measure(case, verb, chosen.rows)]
        print_table(summary(records, verb), **{"median ms": 0, "p95 ms": 0})


if __name__ == "__main__":
    main()
