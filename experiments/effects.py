"""Compare the effects with DoWhy's counterfactuals for the same equations.

It needs the environment of `peers/requirements-dowhy.txt`.
"""

import networkx as nx
import numpy as np
import pandas as pd
from common.running import options, print_table
from common.systems import DECIMALS, PARENTS, SYSTEMS, actions_of
from dowhy import gcm
from sklearn.linear_model import LinearRegression

import evocf

GRAPH = nx.DiGraph((parent, effect) for effect, parents in PARENTS.items() for parent in parents)


class Given(gcm.PredictionModel):
    """A known equation. DoWhy hands over the parents in the order of their names."""

    def __init__(self, equation, parents):
        self.equation, self.parents = equation, sorted(parents)

    def fit(self, X, Y):
        pass

    def predict(self, X):
        return self.equation(pd.DataFrame(X, columns=self.parents)).to_numpy()[:, None]

    def clone(self):
        return self


def causal_model(system, equations):
    model = gcm.InvertibleStructuralCausalModel(GRAPH.copy())
    model.set_causal_mechanism("x1", gcm.EmpiricalDistribution())
    for name, parents in PARENTS.items():
        fitted = gcm.ml.SklearnRegressionModel(LinearRegression())
        equation = Given(equations[name], parents) if equations else fitted
        model.set_causal_mechanism(name, gcm.AdditiveNoiseModel(equation))
    gcm.fit(model, system.data)
    return model


def differences(system, equations, count):
    """Over every counterfactual's effects, in steps of the grid to which evocf rounds them."""
    model = causal_model(system, equations)
    explainer = system.explainer(evocf.Causes(GRAPH, equations=equations))
    for row in system.rows(count):
        result = explainer.explain(row, evocf.Target.label(1))
        for index, actions in actions_of(result).iterrows():
            settings = {name: lambda _, new=new: new for name, new in actions.dropna().items()}
            theirs = gcm.counterfactual_samples(model, settings, observed_data=row).iloc[0]
            difference = (result.counterfactuals.loc[index] - theirs).abs() * 10**DECIMALS
            yield from difference[[name for name in PARENTS if name not in settings]]


def main():
    count, records = options(__doc__, rows=5).rows, []
    gcm.config.disable_progress_bars()
    for name, system in SYSTEMS.items():
        for kind, equations in (("given", system.equations), ("least squares", None)):
            steps = np.array(list(differences(system, equations, count)))
            records.append((name, kind, len(steps), steps.max()))
    columns = ["system", "equations", "values", "largest_difference_in_steps"]
    print_table(pd.DataFrame(records, columns=columns).set_index(columns[:2]))


if __name__ == "__main__":
    main()
