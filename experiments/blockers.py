"""What does it cost to seek the blockers of a row without an answer, and how many are found?"""

from itertools import product

import numpy as np
import pandas as pd
from common.cases import CASES, MORE_CASES
from common.running import options, print_table, timed

import evocf

TABLES = (
    *("mortgage-forest", "credit-linear", "churn-boosting"),
    *("juice-network", "concrete-regression", "baseball-rules"),
)
_ROWS_TRIED = 3  # for each one without an answer


def two_features(data):
    """Few enough rows to enumerate, so that the search itself is at its cheapest."""
    names = np.random.default_rng(0).choice(data.select_dtypes("number").columns, 2, replace=False)
    spans = {name: data[name].max() - data[name].min() for name in names.tolist()}
    steps = {name: span // 40 or span / 40 for name, span in spans.items()}
    within = {name: 10 * step for name, step in steps.items()}
    return evocf.Constraints(mutable=list(steps), steps=steps, within=within)


def small_changes(data):
    numbers = list(data.select_dtypes("number"))
    return evocf.Constraints(mutable=numbers, within=dict.fromkeys(numbers, "10%"))


QUESTIONS = {"two features": two_features, "small changes": small_changes}


def without_answer(explainer, case, limits, count):
    rows = pd.concat([case.held_out, case.data])
    rows = rows[~case.reaches(rows)][: _ROWS_TRIED * count]
    audit = explainer.explain_many(rows, case.target, constraints=limits, blockers=False)
    return rows[(audit.summary()["status"] == "not_found").to_numpy()][:count]


def by_whole_searches(explainer, rows, case, limits, clauses):
    """The pairs of a row and a constraint without which `explain` finds an answer."""
    return {
        (position, clause)
        for clause in clauses
        for position, result in enumerate(
            explainer.explain_many(
                rows, case.target, constraints=clause.lifted(limits), blockers=False
            )
        )
        if result.status == "found"
    }


def main():
    """Each blocker that is named has a valid row behind it, so it is a true one."""
    given, records = options(__doc__, rows=6, cases=TABLES), []
    for name, (kind, question) in product(given.cases, QUESTIONS.items()):
        case = (CASES | MORE_CASES)[name]()
        explainer, limits = evocf.Explainer(case.model, case.data), question(case.data)
        if not len(rows := without_answer(explainer, case, limits, given.rows)):
            continue
        (plain, without), (sought, seconds) = (
            timed(explainer.explain_many, rows, case.target, constraints=limits, blockers=seeks)
            for seeks in (False, True)
        )
        named = {(position, c) for position, result in enumerate(sought) for c in result.blockers}
        known = named | by_whole_searches(explainer, rows, case, limits, plain[0].untested)
        records.append(
            {
                "case": name,
                "question": kind,
                "rows": len(rows),
                "constraints": len(plain[0].untested),
                "added_seconds_per_row": (seconds - without) / len(rows),
                "time_ratio": seconds / without,
                "named": len(named),
                "known": len(known),
            }
        )
    print_table(pd.DataFrame(records).set_index(["case", "question"]), added_seconds_per_row=3)


if __name__ == "__main__":
    main()
