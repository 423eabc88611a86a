"""Compare `explain_many` on one worker with one call of `explain` per row."""

import sys
from itertools import product

import pandas as pd
from common.cases import CASES
from common.running import options, print_table, timed

import evocf

TURN = 12  # rows; as many as share their model calls
TABLES = ("counterfactuals", "objectives", "near_misses", "history")


def identical(one, other):
    same_tables = all(getattr(one, name).equals(getattr(other, name)) for name in TABLES)
    return same_tables and (one.status, one.needed) == (other.status, other.needed)


def main():
    """The two take turns, so that a change in the machine's speed hits both."""
    count = options(__doc__, rows=48).rows
    case = CASES["credit-forest"]()
    rows, explainer = case.rows(count), evocf.Explainer(case.model, case.data)
    calls = {
        "explain": lambda rows: [explainer.explain(row, case.target) for row in rows],
        "explain_many": lambda rows: explainer.explain_many(pd.concat(rows), case.target, n_jobs=1),
    }
    explainer.explain(rows[0], case.target)  # neither should pay for the first call's imports
    results, records = {name: [] for name in calls}, []
    for start, name in product(range(0, len(rows), TURN), calls):
        case.model.calls = 0
        answers, seconds = timed(calls[name], rows[start : start + TURN])
        results[name] += answers
        records.append({"call": f"`{name}`", "model_calls": case.model.calls, "seconds": seconds})
    table = pd.DataFrame(records).groupby("call", sort=False).sum()
    print_table(table.assign(ratio=table["seconds"] / table["seconds"].iloc[0]), seconds=1)
    same = sum(identical(*pair) for pair in zip(*results.values(), strict=True))
    print(f"{same} of {len(rows)} results are identical.")
    sys.exit(same != len(rows))


if __name__ == "__main__":
    main()
