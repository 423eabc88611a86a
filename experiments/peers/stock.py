"""pymoo's stock mixed-variable NSGA-II on the same objectives, with the target as a constraint."""

import numpy as np
import pandas as pd
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.mixed import (
    MixedVariableDuplicateElimination,
    MixedVariableMating,
    MixedVariableSampling,
)
from pymoo.core.problem import Problem
from pymoo.core.repair import Repair
from pymoo.core.variable import Choice, Integer, Real
from pymoo.optimize import minimize

POPULATION, GENERATIONS = 100, 60  # the 6,000 rows that evocf may predict
RESET_SHARE = 0.1


class _Counterfactuals(Problem):
    def __init__(self, case, scorer, row):
        self.case, self.scorer, self.row = case, scorer, row
        variables = {name: Choice(options=levels) for name, levels in scorer.levels.items()}
        for name, (low, high) in scorer.limits(row).items():
            if low < high:
                whole = name in scorer.whole
                variables[name] = (Integer if whole else Real)(bounds=(low, high))
        free = {name: v for name, v in variables.items() if name not in case.constraints.immutable}
        super().__init__(vars=free, n_obj=3, n_ieq_constr=1)

    def decode(self, X):
        own = self.row.iloc[0].to_dict()
        return pd.DataFrame([own | x for x in X])

    def _evaluate(self, X, out, *args, **kwargs):
        rows, scorer = self.decode(X), self.scorer
        n_changed = scorer.changed(self.row, rows).sum(axis=1)
        F = [scorer.distance(self.row, rows), n_changed, scorer.implausibility(rows)]
        out["F"] = np.column_stack(F)
        out["G"] = (self.case.at_least or np.nextafter(0.5, 1)) - self.case.output(rows)


class _Reset(Repair):
    """Puts some values back to the row's own, which no stock operator would ever hit."""

    def __init__(self, row):
        super().__init__()
        self.own, self.rng = row.iloc[0].to_dict(), np.random.default_rng(0)

    def _do(self, problem, X, **kwargs):
        for x in X:
            for name in np.array(list(x))[self.rng.random(len(x)) < RESET_SHARE].tolist():
                x[name] = self.own[name]
        return X


def prepare(case, scorer):
    def explain(row):
        problem, reset = _Counterfactuals(case, scorer, row), _Reset(row)
        distinct = MixedVariableDuplicateElimination()
        algorithm = NSGA2(
            pop_size=POPULATION,
            sampling=MixedVariableSampling(),
            mating=MixedVariableMating(repair=reset, eliminate_duplicates=distinct),
            repair=reset,
            eliminate_duplicates=distinct,
        )
        X = minimize(problem, algorithm, ("n_gen", GENERATIONS), seed=0).X
        return row[:0] if X is None else problem.decode(np.atleast_1d(X))

    return explain
