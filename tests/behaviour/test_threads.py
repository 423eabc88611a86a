"""One explainer serves many threads."""

import io
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import evocf
from evocf import Constraints, Target

RNG = np.random.default_rng(0)
DATA = pd.DataFrame(
    {
        "income": RNG.integers(0, 600, 200),
        "debt": RNG.integers(0, 300, 200),
        "cards": RNG.integers(0, 4, 200),
        "home": pd.Categorical(RNG.choice(["rent", "own"], 200)),
    }
)
YES, QUICK = Target.label(True), evocf.Evolution(max_evaluations=200)
EXACT = evocf.Exact(max_evaluations=100, time_limit=None)
LIMITS = Constraints(increase_only=["income"], rules=[lambda rows, row: rows["debt"] >= 5])


def approves(rows):
    return rows["income"] - rows["debt"] + 60 * (rows["home"] == "own") > 250


REFUSED = DATA[~approves(DATA)]
ENCODER = make_column_transformer((OneHotEncoder(), ["home"]), remainder="passthrough")
TREE = make_pipeline(ENCODER, DecisionTreeClassifier(max_depth=3, random_state=0))
TREE.fit(DATA, approves(DATA))


def saved(answer):
    answer.save(file := io.StringIO())
    return file.getvalue()


def robustness(explainer):
    result = explainer.explain(REFUSED[4:5], YES, method=QUICK)
    return explainer.robustness(result, samples=10).tolist()


VERBS = [
    lambda e: saved(e.explain(REFUSED[:1], YES, method=QUICK, constraints=LIMITS)),
    lambda e: saved(e.explain(REFUSED[1:2], YES, method=QUICK, constraints=LIMITS, seed=1)),
    lambda e: saved(e.advise(REFUSED[2:3], YES, method=QUICK, k=1)),
    lambda e: saved(e.explain_many(REFUSED[:2], YES, method=QUICK)),
    lambda e: saved(e.explain_group(REFUSED[:3], YES, max_actions=1)),
    robustness,
]
PROOFS = [
    lambda e: saved(e.explain(REFUSED[:1], YES, method=EXACT)),
    lambda e: saved(e.explain(REFUSED[1:2], YES, method=EXACT)),
    lambda e: saved(e.advise(REFUSED[2:3], YES, method=EXACT, k=1)),
]
CAUSES = evocf.Causes({"debt": ["income"]})
CASES = {
    "all verbs": (lambda: evocf.Explainer(approves, DATA, max_batch=150), VERBS),
    "causes": (lambda: evocf.Explainer(approves, DATA, causes=CAUSES), VERBS[:3]),
    "a sample": (lambda: evocf.Explainer(approves, DATA, plausibility_sample=50), VERBS[:2]),
    "proofs": (lambda: evocf.Explainer(TREE, DATA), PROOFS),
}


@pytest.fixture
def _frequent_switches():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    yield
    sys.setswitchinterval(usual)


@pytest.mark.usefixtures("_frequent_switches")
@pytest.mark.parametrize("case", CASES)
def test_calls_at_once_give_what_they_give_alone(case):
    build, verbs = CASES[case]
    shared, start = build(), threading.Barrier(len(verbs))

    def call(verb):
        start.wait()
        return verb(shared)

    with ThreadPoolExecutor(len(verbs)) as pool:
        at_once = list(pool.map(call, verbs))
    assert at_once == [verb(build()) for verb in verbs]
