"""Small questions whose answers the views draw. Each space is small enough to enumerate."""

from functools import cache

import numpy as np
import pandas as pd

import evocf

MARKUP = "<img src=x onerror=alert(1)></script>"
DOLLARS = "_$5% to $6"
FORMULA = '=1+1,"a"\r\n<b>b</b>'
LONG = "the applicant's mean monthly income over the last three years, before tax"

ROW = {"income": 3, "debt": 6, "years": 1, "home": "rent"}
TARGET = evocf.Target.between(2, np.inf)
_rng = np.random.default_rng(0)
DATA = pd.DataFrame(
    {
        "income": _rng.integers(0, 12, 60),
        "debt": _rng.integers(0, 10, 60),
        "years": _rng.integers(0, 8, 60),
        "home": _rng.choice(["rent", "own", "other"], 60),
    }
)
ODD_NAMES = {"income": LONG, "debt": DOLLARS, "years": "-years", "home": MARKUP}


def score(rows):
    return rows["income"] - rows["debt"] + rows["years"] + 5.0 * (rows["home"] == "own")


def odd_score(rows):
    return score(rows.set_axis(list(DATA), axis=1).replace({FORMULA: "own"}))


EXPLAINER = evocf.Explainer(score, DATA)


def _without_data():
    features = {"income": evocf.Numeric(0, 11, decimals=0), "debt": evocf.Numeric(0, 9, decimals=0)}
    explainer = evocf.Explainer(
        lambda rows: np.where(rows["income"] > rows["debt"], "yes", "no"), features=features
    )
    return explainer, explainer.explain({"income": 3, "debt": 6}, evocf.Target.label("yes"))


def _odd_names():
    explainer = evocf.Explainer(odd_score, DATA.replace({"own": FORMULA}).rename(columns=ODD_NAMES))
    return explainer, explainer.explain({ODD_NAMES[name]: ROW[name] for name in ROW}, TARGET)


def price(candidates, row):
    """Falls with the debt, ever more slowly, so that its frontier has a knee."""
    return (candidates["debt"] + 1.0) ** 3 + 8 * candidates["income"]


def _priced():
    return EXPLAINER, EXPLAINER.explain(ROW, TARGET, objectives={"price": price})


def _ask(row=ROW, target=TARGET, method=None, **limits):
    constraints = evocf.Constraints(**limits)
    return EXPLAINER, EXPLAINER.explain(row, target, constraints=constraints, method=method)


CASES = {
    "found": _ask,
    "one_point": lambda: _ask(immutable=["income", "debt", "years"]),
    "tolerance": lambda: _ask(target=evocf.Target.value(4, tolerance=2)),
    "missing": lambda: _ask(ROW | {"home": None}),
    "wachter": lambda: _ask(method=evocf.Wachter(restarts=2)),
    "not_found": lambda: _ask(
        target=evocf.Target.between(9, 20), immutable=["income", "home", "debt"]
    ),
    "already_met": lambda: _ask(ROW | {"income": 11}),
    "failed": lambda: (
        EXPLAINER,
        EXPLAINER.explain_many(pd.DataFrame([ROW | {"debt": "x"}]), TARGET)[0],
    ),
    "labels_without_data": _without_data,
    "odd_names": _odd_names,
    "priced": _priced,
    "frontier": lambda: (EXPLAINER, result_of("priced").frontier()),
}


@cache
def case(name):
    """The explainer and its result."""
    return CASES[name]()


def result_of(name):
    return case(name)[1]
