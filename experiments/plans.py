"""What do a few shared actions cost, in distance and in time, beside an answer for each row?"""

import tracemalloc

import numpy as np
import pandas as pd
from common.cases import CASES
from common.running import options, print_table, timed

import evocf

TABLES = ("credit-linear", "credit-forest", "credit-boosting", "churn-boosting")


def refused(case):
    rows = pd.concat([case.held_out, case.data])
    return rows[~case.reaches(rows)]


def against_each_row(name, count):
    case = CASES[name]()
    explainer, rows = evocf.Explainer(case.model, case.data), refused(case)[:count]
    question = {"rows": rows, "target": case.target, "constraints": case.constraints}
    plans, seconds = timed(explainer.explain_group, **question)
    audit, each_seconds = timed(explainer.explain_many, **question)
    paid = plans.best().assignment["distance"]
    return {
        "case": name,
        "rows": len(rows),
        "plans": len(plans),
        "widest": plans.objectives["coverage"].max(),
        "its_distance": paid.mean(),
        "own_answers": audit.summary()["nearest"][paid.notna().to_numpy()].mean(),
        "seconds": seconds,
        "time_ratio": seconds / each_seconds,
    }


def at_size(case, count):
    """The rows are drawn with replacement, and their incomes varied so that few repeat."""
    rows = refused(case).sample(count, replace=True, random_state=0)
    rows["Income"] = (rows["Income"] - np.random.default_rng(0).integers(20, size=count)).clip(6)
    explainer = evocf.Explainer(case.model, case.data)
    seconds = timed(explainer.explain_group, rows, case.target)[1]
    tracemalloc.start()  # in a second run, since tracing is slow
    explainer.explain_group(rows, case.target)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {"rows": count, "seconds": seconds, "peak_MB": peak / 1e6}


def main():
    given = options(__doc__, rows=400, cases=TABLES)
    records = [against_each_row(name, given.rows) for name in given.cases]
    print_table(pd.DataFrame(records).set_index("case"), time_ratio=3, seconds=1)

    case = CASES["credit-linear"]()
    sizes = pd.DataFrame([at_size(case, n * given.rows) for n in (1, 10)]).set_index("rows")
    ratios = (sizes / sizes.iloc[0]).set_axis(["time_ratio", "memory_ratio"], axis=1)
    print_table(sizes.join(ratios), seconds=1, peak_MB=0)


if __name__ == "__main__":
    main()
