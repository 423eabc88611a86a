"""Compare Wachter's restarts with the front, at the same number of predicted rows."""

from itertools import combinations

import numpy as np
from common.cases import CASES
from common.running import means, options, print_table, timed
from common.scoring import Scorer, compare

import evocf

BUDGET = evocf.Evolution().max_evaluations
METHODS = {
    "Evolution": evocf.Evolution(),
    "Wachter, 1 restart": evocf.Wachter(restarts=1, max_evaluations=BUDGET),
    "Wachter, 5 restarts": evocf.Wachter(restarts=5, max_evaluations=BUDGET),
}


def changed_sets(scorer, row, rows):
    changed = scorer.changed(row, rows)
    return {frozenset(changed.columns[mask]) for mask in changed.to_numpy()}


def measure(case, count, seeds):
    explainer, scorer = evocf.Explainer(case.model, case.data), Scorer(case.data, case.constraints)
    for row in case.rows(count):
        answers, sets, advice, seconds = {}, {}, {}, {}
        for run in ((name, seed) for name in METHODS for seed in range(seeds)):
            asked = {"constraints": case.stated, "method": METHODS[run[0]], "seed": run[1]}
            result, seconds[run] = timed(explainer.explain, row, case.target, **asked)
            answers[run] = scorer.objectives(row, result.counterfactuals, case.reaches)
            sets[run] = changed_sets(scorer, row, result.counterfactuals)
            advice[run] = changed_sets(scorer, row, result.best(1).counterfactuals)
        for (name, seed), scores in compare(answers).items():
            own = sets[name, seed]
            pairs = combinations(range(seeds), 2)
            yield {
                "method": name,
                "found": scores["found"],
                "nearest": scores["nearest"],
                "sparsest": scores["sparsest"],
                "minimal": sum(not any(other < each for other in own) for each in own),
                "agreement": np.mean([advice[name, a] == advice[name, b] for a, b in pairs]),
                "seconds": seconds[name, seed],
            }


def main():
    cases = ["credit-linear", "credit-boosting", "churn-boosting", "attrition-network"]
    chosen = options(__doc__, rows=5, seeds=3, cases=cases)
    records = [
        {"case": name, **record}
        for name in chosen.cases
        for record in measure(CASES[name](), chosen.rows, max(2, chosen.seeds))
    ]
    print_table(means(records, "case", "method"), nearest=3, minimal=1)


if __name__ == "__main__":
    main()
