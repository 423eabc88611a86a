"""Compare evocf with its peers on real tables. `make benchmark` installs them and runs this."""

import sys
from functools import partial

import numpy as np
from common.cases import CASES, LAWFUL_CASES
from common.running import means, options, print_table, timed
from common.scoring import Scorer, compare
from peers import dice, nice, stock, trees

import evocf


def prepare_evocf(case, scorer, stated=False):
    limits = case.stated if stated else case.constraints
    explainer = evocf.Explainer(case.model, case.data)
    ask = partial(explainer.explain, target=case.target, constraints=limits)
    return lambda row: ask(row).counterfactuals


METHODS = {
    "evocf": prepare_evocf,
    "evocf-stated": partial(prepare_evocf, stated=True),
    "dice-random": partial(dice.prepare, method="random"),
    "dice-genetic": partial(dice.prepare, method="genetic"),
    "nice": nice.prepare,
    "pymoo": stock.prepare,
    "treecf": partial(trees.prepare, backend="genetic"),
    "treecf-exact": partial(trees.prepare, backend="exact"),
}
BASELINE = "dice-random"
DECIMALS = {"returned": 0, "calls": 0}


def measure(case, methods, count):
    """The methods take turns on each row, so that a change in the machine's load hits them all."""
    scorer = Scorer(case.data, case.constraints)
    prepared = {name: METHODS[name](case, scorer) for name in methods}
    prepared = {name: explain for name, explain in prepared.items() if explain}
    for row in case.rows(count) if prepared else ():
        answers, possible, costs, returned = {}, {}, {}, {}
        for name, explain in prepared.items():
            case.model.calls = 0
            rows, seconds = timed(explain, row.copy())
            costs[name], returned[name] = {"calls": case.model.calls, "seconds": seconds}, len(rows)
            answers[name] = scorer.objectives(row, rows, case.reaches)
            possible[name] = scorer.objectives(row, rows[case.possible(rows)], case.reaches)
        among_possible = compare(possible)
        for name, scores in compare(answers).items():
            valid = len(answers[name]) / returned[name] if returned[name] else np.nan
            record = {"method": name, "returned": returned[name], "valid": valid}
            if case.laws and len(answers[name]):
                record["possible"] = len(possible[name]) / len(answers[name])
                record["found_possible"] = among_possible[name]["found"]
                record["nearest_possible"] = among_possible[name]["nearest"]
            yield record | scores | costs[name]


def main():
    chosen = options(__doc__, rows=6, methods=METHODS, cases=CASES | LAWFUL_CASES)
    records = []
    for name in chosen.cases:
        print(f"Running {name}", file=sys.stderr, flush=True)
        measured = measure((CASES | LAWFUL_CASES)[name](), chosen.methods, chosen.rows)
        records += [{"case": name, **record} for record in measured]
    if not records:
        sys.exit("None of these methods can explain the models of these cases.")
    table = means(records, "case", "method")
    if BASELINE in chosen.methods:
        baseline = table["seconds"].xs(BASELINE, level="method")
        table["time_ratio"] = table["seconds"].div(baseline, level="case")
    for cases in (CASES, LAWFUL_CASES):
        if len(part := table[table.index.isin(cases, level="case")].dropna(axis=1, how="all")):
            summary = part.groupby("method", sort=False).mean()
            summary.insert(0, "cases", part.groupby("method").size())
            print_table(summary, **DECIMALS)
    print_table(table, **DECIMALS)


if __name__ == "__main__":
    main()
