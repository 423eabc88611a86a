"""Measure how often a counterfactual still works after the model is trained again."""

import numpy as np
from common.cases import CASES
from common.running import means, options, print_table
from common.scoring import Scorer
from sklearn.base import clone
from sklearn.utils import resample

import evocf

PLANS = {
    "1 model": (1, evocf.Target.label(1)),
    "1 model, probability ≥ 0.6": (1, evocf.Target.label(1, at_least=0.6)),
    "3 models": (3, evocf.Target.label(1)),
    "5 models": (5, evocf.Target.label(1)),
}
MOST_MODELS = max(size for size, _ in PLANS.values())


def retrained(case, seed):
    """The same pipeline, on a bootstrap sample of the data and with another seed."""
    model = clone(case.model).set_params(estimator__random_state=seed)
    return model.fit(*resample(case.data, case.outcome, random_state=seed))


def measure(case, count, retrainings):
    known = [case.model, *(retrained(case, seed) for seed in range(1, MOST_MODELS))]
    unseen = [retrained(case, MOST_MODELS + seed) for seed in range(retrainings)]
    scorer = Scorer(case.data, case.constraints)
    for name, (size, target) in PLANS.items():
        explainer = evocf.Explainer(known[:size], case.data)
        for row in case.rows(count):
            result = explainer.explain(row, target, constraints=case.constraints)
            advice = result.best(1).counterfactuals
            record = {"made_for": name, "found": float(len(advice))}
            if len(advice):
                record["survives"] = np.mean([model.predict(advice) == 1 for model in unseen])
                record["distance"] = scorer.distance(row, advice)[0]
            yield record


def main():
    cases = ["credit-linear", "credit-forest", "credit-boosting"]
    chosen = options(__doc__, rows=12, retrainings=20, cases=cases)
    records = [
        {"case": name, **record}
        for name in chosen.cases
        for record in measure(CASES[name](), chosen.rows, chosen.retrainings)
    ]
    print_table(means(records, "case", "made_for"))


if __name__ == "__main__":
    main()
