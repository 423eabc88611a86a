"""Measure `Causes`: against brute force, in the true system, and in time."""

import numpy as np
import pandas as pd
from common.cases import CASES
from common.running import means, options, print_table, timed
from common.systems import DECIMALS, PARENTS, SYSTEMS, actions_of
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer

import evocf

STEP = 10.0**-DECIMALS
FLIP, CLEAR = evocf.Target.label(1), evocf.Target.label(1, at_least=0.6)
CREDIT_PARENTS = {"Assets": ["Income", "Home"], "Expenses": ["Income", "Marital"]}


def optimum(system, row):
    """The least distance over every action on x1 and x2, each with the best one on x3."""
    data, own, model = system.data, row.iloc[0], system.model
    low, high = np.minimum(data.min(), own), np.maximum(data.max(), own)
    mad = (data - data.median()).abs().median()

    def choices(name):
        values = np.arange(low[name], high[name] + STEP / 2, STEP).round(DECIMALS)
        return np.append(values[values != own[name]], np.nan)

    actions = dict(zip(("x1", "x2"), np.meshgrid(choices("x1"), choices("x2")), strict=True))
    x1, x2, x3 = system.after(row, actions).values()
    cost = sum(np.nan_to_num(abs(actions[name] - own[name])) / mad[name] for name in actions)
    (w1, w2, w3), bias = model.coef_[0], model.intercept_[0]
    enough = np.maximum((np.floor(-(w1 * x1 + w2 * x2 + bias) / w3 / STEP) + 1) * STEP, low["x3"])
    follows = (x3 > enough - STEP / 2) & (x3 <= high["x3"])
    # Even the smallest action cuts x3 from its parents.
    cost += np.where(follows, 0, np.maximum(enough - own["x3"], STEP) / mad["x3"])
    return cost[(x2 >= low["x2"]) & (x2 <= high["x2"]) & (enough < high["x3"] + STEP / 2)].min()


def against_brute_force(count):
    for name, system in SYSTEMS.items():
        explainer = system.explainer(evocf.Causes(PARENTS, equations=system.equations))
        ratios = np.array(
            [
                explainer.explain(row, FLIP).objectives["distance"].min() / optimum(system, row)
                for row in system.rows(count)
            ]
        )
        yield {
            "system": name,
            "rows": len(ratios),
            "within_2%": np.mean(ratios <= 1.02),
            "least_ratio": ratios.min(),
            "worst_ratio": ratios.max(),
        }


def in_the_true_system(count):
    """The nearest answer's actions are carried out. Without causes, each change is an action."""
    splines = make_pipeline(SplineTransformer(), Ridge(0.1))
    for name, system in SYSTEMS.items():
        kinds = {
            "no causes": None,
            "given": evocf.Causes(PARENTS, equations=system.equations),
            "least squares": evocf.Causes(PARENTS),
            "splines": evocf.Causes(PARENTS, equations=dict.fromkeys(PARENTS, splines)),
        }
        for kind, causes in kinds.items():
            explainer = system.explainer(causes)
            for row in system.rows(count):
                record = {"system": name, "equations": kind}
                for suffix, target in (("", FLIP), ("_at_0.6", CLEAR)):
                    nearest = explainer.explain(row, target).best(1, by="distance")
                    outcome = pd.DataFrame(system.after(row, actions_of(nearest)))
                    record["works" + suffix] = float(system.model.predict(outcome)[0])
                    record["distance" + suffix] = nearest.objectives["distance"].iloc[0]
                yield record


def times(count):
    """Each row is explained without and with linear equations, in turns."""
    linear = SYSTEMS["linear"]
    cases = {"linear system": (linear, PARENTS, None)}
    for name in ("credit-linear", "credit-boosting"):
        case = CASES[name]()
        cases[name] = case, CREDIT_PARENTS, case.constraints
    for name, (case, parents, limits) in cases.items():
        explainers = {
            "without": evocf.Explainer(case.model, case.data),
            "with": evocf.Explainer(case.model, case.data, causes=evocf.Causes(parents)),
        }
        for row in case.rows(count):
            record = {"case": name}
            for kind, explainer in explainers.items():
                result, seconds = timed(explainer.explain, row, FLIP, constraints=limits)
                record |= {f"seconds_{kind}": seconds, f"evaluations_{kind}": result.evaluations}
            yield record


def main():
    chosen = options(__doc__, rows=10, parts=("optimum", "truth", "time"))
    if "optimum" in chosen.parts:
        table = pd.DataFrame(against_brute_force(chosen.rows)).set_index("system")
        print_table(table, least_ratio=3, worst_ratio=3)
    if "truth" in chosen.parts:
        print_table(means(in_the_true_system(chosen.rows), "system", "equations"))
    if "time" in chosen.parts:
        table = means(times(chosen.rows), "case")
        table["ratio"] = table["seconds_with"] / table["seconds_without"]
        more = table["evaluations_with"] / table["evaluations_without"]
        table["ratio_per_evaluation"] = table["ratio"] / more
        print_table(table, evaluations_with=0, evaluations_without=0)


if __name__ == "__main__":
    main()
