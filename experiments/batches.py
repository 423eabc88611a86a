"""Compare `explain_many` on one worker with one call of `explain` per row."""

import sys

import pandas as pd
from common.cases import CASES
from common.running import options, print_table, timed

import evocf

TABLES = ("counterfactuals", "objectives", "near_misses", "history")


def identical(one, other):
    same_tables = all(getattr(one, name).equals(getattr(other, name)) for name in TABLES)
    return same_tables and (one.status, one.needed) == (other.status, other.needed)


def main():
    count = options(__doc__, rows=100).rows
    case = CASES["credit-forest"]()
    rows, explainer = case.rows(count), evocf.Explainer(case.model, case.data)
    ways = {
        "explain": lambda: [explainer.explain(row, case.target) for row in rows],
        "explain_many": lambda: explainer.explain_many(pd.concat(rows), case.target, n_jobs=1),
    }
    explainer.explain(rows[0], case.target)  # neither should pay for the first call's imports
    results, records = {}, []
    for name, way in ways.items():
        case.model.calls = 0
        results[name], seconds = timed(way)
        records.append({"call": f"`{name}`", "model_calls": case.model.calls, "seconds": seconds})
    table = pd.DataFrame(records).set_index("call")
    print_table(table.assign(ratio=table["seconds"] / table["seconds"].iloc[0]), seconds=1)
    same = sum(identical(*pair) for pair in zip(*results.values(), strict=True))
    print(f"{same} of {len(rows)} results are identical.")
    sys.exit(same != len(rows))


if __name__ == "__main__":
    main()
