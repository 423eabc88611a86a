"""Set `Exact` beside treecf's exact search, at equal time. It runs where the benchmark does."""

import sys
import time

import numpy as np
from common.cases import CASES
from common.running import means, options, print_table
from common.scoring import Scorer, compare
from peers import trees

import evocf

ENSEMBLES = ("credit-forest", "credit-boosting", "churn-boosting", "ames-regression")


def prepare_evocf(case, seconds):
    explainer = evocf.Explainer(case.stock_model, case.data)
    method = evocf.Exact(time_limit=seconds)

    def prove(row):
        result = explainer.explain(row, case.target, constraints=case.stated, method=method)
        return result.counterfactuals, result.proven

    return prove


def measure(case, count, seconds):
    """A proof is `refuted` by a valid row of either method that is over 0.1% nearer."""
    scorer = Scorer(case.data, case.constraints)
    methods = {
        "evocf": prepare_evocf(case, seconds),
        "treecf": trees.prepare_proofs(case, scorer, "exact", seconds),
    }
    for row in case.rows(count):
        answers, records = {}, {}
        for name, prove in methods.items():
            start = time.perf_counter()  # processor time would leave out the solver's process
            rows, proven = prove(row.copy())
            records[name] = {"proven": proven, "seconds": time.perf_counter() - start}
            answers[name] = scorer.objectives(row, rows, case.reaches)
        scores = compare(answers)
        any_found = any(score["found"] for score in scores.values())
        for name, score in scores.items():
            beaten = any_found and np.nan_to_num(score["nearest"], nan=np.inf) > 1.001
            record = {"method": name, "found": score["found"], "nearest": score["nearest"]}
            yield record | {"refuted": beaten and records[name]["proven"]} | records[name]


def main():
    chosen = options(__doc__, rows=4, seconds=5, cases=ENSEMBLES)
    records = []
    for name in chosen.cases:
        print(f"Running {name}", file=sys.stderr, flush=True)
        measured = measure(CASES[name](), chosen.rows, chosen.seconds)
        records += [{"case": name, **record} for record in measured]
    print_table(means(records, "method"), nearest=3)
    print_table(means(records, "case", "method"), nearest=3)


if __name__ == "__main__":
    main()
