"""Generated systems of three variables, whose true equations are known."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import evocf

DECIMALS = 2
PARENTS = {"x2": ["x1"], "x3": ["x1", "x2"]}


@dataclass(frozen=True, eq=False)
class System:
    """Each effect is its equation plus noise. The class 1 grows likelier with every variable."""

    equations: dict

    def draw(self, count, seed):
        rng = np.random.default_rng(seed)
        rows = pd.DataFrame({"x1": rng.normal(0, 1, count).round(DECIMALS)})
        for name, equation in self.equations.items():
            rows[name] = (equation(rows) + rng.normal(0, 0.5, count)).round(DECIMALS)
        return rows

    @cached_property
    def data(self):
        return self.draw(1000, seed=0)

    @cached_property
    def model(self):
        score = self.data.sum(axis=1)
        noise = np.random.default_rng(1).logistic(0, 0.4, len(score))
        return LogisticRegression().fit(self.data, (score + noise > score.median()).astype(int))

    def rows(self, count):
        """New rows that the model turns down, each as a one-row frame."""
        rows = self.draw(4 * count + 20, seed=2)
        rows = rows[self.model.predict(rows) == 0][:count]
        return [rows.iloc[[position]] for position in range(len(rows))]

    def explainer(self, causes):
        return evocf.Explainer(self.model, self.data, causes=causes)

    def after(self, row, actions):
        """What truly becomes of `row`. `actions` maps a variable to values, NaN for no action."""
        own, rows = row.iloc[0], {}
        for name in row:
            value = own[name]
            if equation := self.equations.get(name):
                value = np.round(value + (equation(rows) - equation(own)), DECIMALS)
            action = actions.get(name, np.nan)
            rows[name] = np.where(np.isnan(action), value, action)
        return rows


def actions_of(result):
    """Per counterfactual and variable, the value that it is set to, or NaN."""
    changes = result.changes
    changes = changes[changes["role"] == "action"] if "role" in changes else changes
    table = changes.pivot(index="counterfactual", columns="feature", values="new")
    return table.reindex(columns=result.row.columns).astype(float)


SYSTEMS = {
    # Raising x1 brings x2 with it, and pulls x3 down.
    "linear": System(
        {"x2": lambda r: 0.8 * r["x1"], "x3": lambda r: 0.3 * r["x2"] - 0.9 * r["x1"]}
    ),
    "non-linear": System(
        {
            "x2": lambda r: 3 / (1 + np.exp(-2 * r["x1"])) - 1,
            "x3": lambda r: 0.25 * r["x2"] ** 2 - 0.8 * r["x1"],
        }
    ),
}
