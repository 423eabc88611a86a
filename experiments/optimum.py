"""Compare the nearest answer with the optimum that integer programming proves on a linear model."""

from dataclasses import replace

import numpy as np
import pandas as pd
from common.cases import ATTRITION, CASES, CREDIT_LIMITS, fitted
from common.running import options, print_table, timed
from common.scoring import Scorer
from scipy.optimize import LinearConstraint, milp

import evocf

MARGIN = 1e-6  # the class flips only past a score of 0
QUESTIONS = {
    "credit": CASES["credit-linear"],
    "credit, constrained": lambda: replace(CASES["credit-linear"](), constraints=CREDIT_LIMITS),
    "attrition": lambda: fitted(*ATTRITION, "linear"),
}


def steps(scorer, row):
    """Each unit of change: its feature, the value after one, its cost and how many are allowed.

    A number steps by 1, since those of these tables are whole; a category steps once.
    """
    own, listed = row.iloc[0], []
    for name, (low, high) in scorer.limits(row).items():
        listed.append((name, own[name] + 1, 1 / scorer.mad[name], high - own[name]))
        listed.append((name, own[name] - 1, 1 / scorer.mad[name], own[name] - low))
    for name, levels in scorer.levels.items():
        if name not in scorer.constraints.immutable:
            listed += [(name, level, 1, 1) for level in levels if level != own[name]]
    return pd.DataFrame(listed, columns=["feature", "value", "cost", "most"])


def optimum(case, scorer, row):
    """The nearest valid row, or no row where there is none."""
    table = steps(scorer, row)
    probes = pd.concat(
        [row.assign(**{step.feature: step.value}) for step in table.itertuples()], ignore_index=True
    )
    score = case.model.decision_function(row)[0]
    one_level = [table["feature"] == name for name in scorer.levels]
    solution = milp(
        table["cost"],
        integrality=1,
        bounds=(0, table["most"]),
        constraints=[
            # Scaled, so that the solver's own tolerance lies far within the margin.
            LinearConstraint(
                1e3 * (case.model.decision_function(probes) - score), lb=1e3 * (MARGIN - score)
            ),
            LinearConstraint(np.array(one_level, float), ub=1),
        ],
        options={"mip_rel_gap": 0},
    )
    if solution.x is None:
        return row[:0]
    best = row.copy()
    for step in table.assign(times=solution.x.round().astype(int)).query("times > 0").itertuples():
        if step.feature in scorer.levels:
            best[step.feature] = step.value
        else:
            best[step.feature] += step.times * (step.value - row[step.feature])
    return best


def measure(case, count):
    explainer, scorer = evocf.Explainer(case.model, case.data), Scorer(case.data, case.constraints)
    ratios, seconds = [], []
    for row in case.rows(count):
        result, ours = timed(explainer.explain, row, case.target, constraints=case.stated)
        best, theirs = timed(optimum, case, scorer, row)
        found = scorer.objectives(row, result.counterfactuals, case.reaches)[:, 0]
        proven = scorer.objectives(row, best, case.reaches)[:, 0]
        if len(proven) != len(best):
            raise RuntimeError(f"The model rejects the solver's answer for row {row.index[0]}.")
        if len(proven):
            ratios.append(found.min(initial=np.inf) / proven[0])
            seconds.append((ours, theirs))
    ours, theirs = np.mean(seconds, axis=0)
    return {
        "rows": len(ratios),
        "optimal": np.isclose(ratios, 1, rtol=1e-6).mean(),
        "mean": np.mean(ratios),
        "worst": max(ratios),
        "evocf_seconds": ours,
        "solver_seconds": theirs,
    }


def main():
    count = options(__doc__, rows=20).rows
    records = [{"table": name, **measure(case(), count)} for name, case in QUESTIONS.items()]
    print_table(pd.DataFrame(records).set_index("table"), mean=4, worst=4)


if __name__ == "__main__":
    main()
