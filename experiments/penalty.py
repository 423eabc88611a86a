"""Compare the rising λ with a fixed λ, with no penalty and with pymoo's feasibility-first rule."""

import math
from dataclasses import replace
from itertools import product

import numpy as np
from common.cases import CASES
from common.running import means, options, print_table
from common.scoring import Scorer, compare
from pymoo.operators.survival.rank_and_crowding import RankAndCrowding

import evocf


class FeasibilityFirst(evocf.Evolution):
    """pymoo's own survival: valid rows by rank and crowding, then the others by their gap."""

    def algorithm(self, problem):
        algorithm = super().algorithm(problem)
        algorithm.survival = RankAndCrowding()
        return algorithm


HANDLERS = {
    "rising λ": evocf.Evolution(),
    "λ = 1": evocf.Evolution(penalty=1, penalty_growth=1),
    "λ = 1,000,000": evocf.Evolution(penalty=1e6, penalty_growth=1),
    "no penalty": evocf.Evolution(penalty=0),
    "feasibility first": FeasibilityFirst(),
}


def interval(case, explainer, row):
    low = case.at_least or 0.6
    return evocf.Target.between(low, math.inf), lambda y: y >= low


def narrow(case, explainer, row):
    wanted, tolerance = (case.at_least, 100) if case.at_least else (0.7, 0.001)
    return evocf.Target.value(wanted, tolerance=tolerance), lambda y: abs(y - wanted) <= tolerance


def scarce(case, explainer, row):
    """99% of the way to the highest output that a longer search meets, so an answer exists."""
    probe = explainer.explain(
        row,
        evocf.Target.between(2 * case.output(case.data).max(), math.inf),
        constraints=case.constraints,
        method=evocf.Evolution(max_evaluations=18_000, generations=20),
        seed=2,
    )
    own, highest = case.output(row)[0], probe.near_miss_objectives["prediction"].max()
    low = own + 0.99 * (highest - own)
    return evocf.Target.between(low, math.inf), lambda y: y >= low


TARGETS = {"interval": interval, "narrow": narrow, "scarce": scarce}


def measure(case, kind, count, seeds):
    if kind is scarce:
        case = replace(case, constraints=replace(case.constraints, max_changed=4))
    explainer, scorer = evocf.Explainer(case.output, case.data), Scorer(case.data, case.constraints)
    for row in case.rows(count):
        target, holds = kind(case, explainer, row)
        answers = {}
        for (name, method), seed in product(HANDLERS.items(), range(seeds)):
            result = explainer.explain(
                row, target, constraints=case.constraints, method=method, seed=seed
            )
            answers[name, seed] = scorer.objectives(
                row, result.counterfactuals, lambda rows, holds=holds: holds(case.output(rows))
            )
        for (name, seed), scores in compare(answers).items():
            yield {"target": kind.__name__, "handler": name, "seed": seed, **scores}


def main():
    names = ["credit-boosting", "attrition-network", "ames-regression"]
    chosen = options(__doc__, rows=4, seeds=3, cases=names, targets=TARGETS)
    cases = [CASES[name]() for name in chosen.cases]
    records = [
        record
        for target in chosen.targets
        for case in cases
        for record in measure(case, TARGETS[target], chosen.rows, chosen.seeds)
    ]
    table = means(records, "target", "handler")[["found", "nearest", "hypervolume"]]
    by_seed = means(records, "target", "handler", "seed")["hypervolume"]
    spread = by_seed.groupby(["target", "handler"]).agg(np.ptp)
    print_table(table.assign(spread=spread), nearest=3, hypervolume=3, spread=3)


if __name__ == "__main__":
    main()
