"""How often does the 95% interval of a difference cover 0, when groups are dealt at random?"""

from itertools import product

import numpy as np
import pandas as pd
from common.cases import CASES, MORE_CASES
from common.running import means, options, print_table

import evocf

# Tight enough to leave some rows without an answer. Whole steps make many distances tie.
AUDITS = {
    "mortgage-forest": evocf.Constraints(mutable=["pirat", "hirat", "lvrat", "chist"]),
    "credit-linear": evocf.Constraints(
        mutable=["Income", "Amount"], within={"Income": "50%", "Amount": "50%"}
    ),
    "credit-boosting": evocf.Constraints(mutable=["Seniority"], within={"Seniority": 8}),
}
SIZES = (3, 10, 30, "half")


def audit_of(name, count):
    case = (CASES | MORE_CASES)[name]()
    rows = pd.concat([case.held_out, case.data])
    return evocf.Explainer(case.model, case.data).explain_many(
        rows[~case.reaches(rows)][:count],
        case.target,
        constraints=AUDITS[name],
        method=evocf.Evolution(max_evaluations=1000, generations=4),
        blockers=False,
    )


def covers(audit, members, seed):
    """By measure, whether the interval of `members` against the other rows covers 0."""
    groups = np.where(np.isin(np.arange(len(audit)), members), "group", "rest")
    lines = audit.compare(groups, reference="rest", seed=seed).loc["group"]
    return (lines["difference_low"] <= 0) & (lines["difference_high"] >= 0)


def main():
    """Any interval that is wide enough covers 0. So a group from the costlier half must show."""
    given = options(__doc__, rows=200, shuffles=1000, cases=AUDITS)
    rng, records = np.random.default_rng(0), []
    for name in given.cases:
        audit = audit_of(name, given.rows)
        nearest = audit.summary()["nearest"].fillna(np.inf).to_numpy()
        costlier = np.argsort(nearest)[len(audit) // 2 :]
        case = f"{name}, {np.isfinite(nearest).sum()} of {len(audit)} found"
        for size, seed in product(SIZES, range(given.shuffles)):
            count = len(audit) // 2 if size == "half" else min(size, len(costlier))
            dealt = covers(audit, rng.choice(len(audit), count, replace=False), seed)
            rigged = covers(audit, rng.choice(costlier, count, replace=False), seed)
            shown = ~rigged.add_suffix("_shown")
            records.append({"case": case, "group": str(count), **dealt, **shown})
    print_table(means(records, "case", "group"), recourse=3, distance=3)


if __name__ == "__main__":
    main()
