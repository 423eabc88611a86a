"""A rule that can be worked by hand, and what a plan does when it is followed to the letter."""

from functools import cache

import numpy as np
import pandas as pd

import evocf

APPROVAL = evocf.Target.label(True).named("approval")
FEATURES = {
    "income": evocf.Numeric(0, 12, decimals=0, mad=2),
    "debt": evocf.Numeric(0, 6, decimals=0, mad=1.25),
    "home": evocf.Categorical(["rent", "own"]),
}


def approves(rows):
    return rows["income"] - 2 * rows["debt"] + 3 * (rows["home"] == "own") >= 5


def people(count=60, seed=0):
    rng = np.random.default_rng(seed)
    columns = {
        "income": rng.integers(0, 13, count),
        "debt": rng.integers(0, 7, count),
        "home": rng.choice(["rent", "own"], count),
        "region": rng.choice(["north", "south"], count),
    }
    return pd.DataFrame(columns, index=np.arange(count) * 10)


EXPLAINER, PEOPLE = evocf.Explainer(approves, features=FEATURES), people()


@cache
def usual_plans():
    return EXPLAINER.explain_group(PEOPLE, APPROVAL)


def moved(rows, action):
    """`action` maps a number to its shift, and a category to its level."""
    rows = rows.copy()
    for name, change in action.items():
        if name == "home":
            rows[name] = change
        else:
            rows[name] = (rows[name] + change).clip(FEATURES[name].low, FEATURES[name].high)
    return rows


def costs(rows, action, model=approves):
    new = moved(rows, action)
    shifts = sum((new[n] - rows[n]).abs().fillna(0) / FEATURES[n].mad for n in ("income", "debt"))
    return np.where(model(new) & ~model(rows), shifts + (new["home"] != rows["home"]), np.inf)


def actions_of(plan):
    return [
        {
            line.feature: line.level if pd.isna(line.shift) else line.shift
            for line in lines.itertuples()
        }
        for _, lines in plan.actions.groupby("action")
    ]


def outcomes(plans, rows):
    """The covered rows of every plan, as they were and after their assigned action."""
    pairs = []
    for plan in plans:
        for number, action in enumerate(actions_of(plan)):
            takers = rows[plan.assignment["action"].eq(number).fillna(False)]
            pairs.append((takers, moved(takers, action)))
    before, after = (pd.concat(side, ignore_index=True) for side in zip(*pairs, strict=True))
    return before, after
