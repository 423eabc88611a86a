"""Measure whether advice holds, survives retraining, and gives the right reasons."""

from dataclasses import replace

import numpy as np
import pandas as pd
from common.cases import CASES, MORE_CASES
from common.running import means, options, print_table, timed
from common.scoring import Scorer
from scipy.special import logit
from sklearn.base import clone
from sklearn.utils import resample

import evocf

ALL_CASES = CASES | {name: MORE_CASES[name] for name in ("mortgage-forest", "college-deep")}
MARGINS = (0, 0.8)  # in standard deviations of the output over the data
REFITS = 5  # that advice is asked to pass, besides the model
POINTS = 500
ORDERS = 400  # for the Shapley values that reasons are compared with


def retrained(case, seed):
    """The same pipeline, on a bootstrap sample of the data and with another seed."""
    model = clone(case.model).set_params(estimator__random_state=seed)
    return replace(case, model=model.fit(*resample(case.data, case.outcome, random_state=seed)))


def holds(case, advice):
    """The share of random points within the options' ranges that reach the target."""
    rng, shares = np.random.default_rng(0), []
    for option, steps in advice.steps.groupby("option"):
        rows = advice.rows.loc[[option] * POINTS]
        for step in steps.dropna().itertuples():
            seen = np.unique(case.data[step.feature])
            few = seen[(seen >= step.low) & (seen <= step.high)]
            decimals = 0 if case.data[step.feature].dtype.kind == "i" else 6
            drawn = rng.uniform(step.low, step.high, POINTS).round(decimals)
            rows[step.feature] = rng.choice(few, POINTS) if len(seen) <= 12 else drawn
        shares.append(case.reaches(rows).mean())
    return np.mean(shares)


def shapley_values(case, row):
    """On the way from `row` to records that reach the target, without any of evocf."""
    rng, width = np.random.default_rng(1), row.shape[1]
    reaching = case.data[np.asarray(case.reaches(case.data))]
    records = reaching.iloc[np.repeat(rng.integers(len(reaching), size=ORDERS), width + 1)]
    places = rng.random((ORDERS, width)).argsort(axis=1)
    taken = (places[:, None] < np.arange(width + 1)[:, None]).reshape(-1, width)
    own = row.iloc[[0] * len(taken)].reset_index(drop=True)
    scores = np.asarray(case.output(records.reset_index(drop=True).where(taken, own)))
    if case.target.kind in ("label", "probability"):
        scores = logit(scores.clip(1e-4, 1 - 1e-4))
    rises = np.diff(scores.reshape(ORDERS, width + 1))
    rises *= np.sign(rises.sum())
    return pd.Series(np.take_along_axis(rises, places, axis=1).mean(axis=0), row.columns)


def measure_reasons(case, count, _):
    explainer = evocf.Explainer(case.model, case.data)
    for row in case.rows(count):
        asked = {"row": row, "target": case.target, "constraints": case.constraints}
        _, without = timed(explainer.advise, **asked, reasons=0)
        advice, seconds = timed(explainer.advise, **asked)
        weights = shapley_values(case, row).clip(lower=0)
        yield {
            "features": row.shape[1],
            "weight": weights[advice.reasons["feature"]].sum() / weights.nlargest(4).sum(),
            "time_ratio": seconds / without,
        }


def safe_row(advice):
    """That of the first option that keeps the margin, or else of the one with the most."""
    options = advice.options
    safe = (
        options[~options["modest"]]
        if not options["modest"].all()
        else options.nlargest(1, "margin")
    )
    return advice.rows.loc[safe.index[:1]]


def measure_refits(case, count, retrainings):
    """The safe option of the model alone, and of a list of it and its refits."""
    refits = [retrained(case, 1000 + seed).model for seed in range(REFITS)]
    unseen = [retrained(case, 1 + seed) for seed in range(retrainings)]
    scorer = Scorer(case.data, case.constraints)
    for name, models in {"alone": case.model, "with refits": [case.model, *refits]}.items():
        explainer = evocf.Explainer(models, case.data)
        for row in case.rows(count):
            asked = {"row": row, "target": case.target, "constraints": case.constraints}
            advice, seconds = timed(explainer.advise, **asked, k=1, reasons=0)
            record = {"model": name, "found": float(len(advice.rows)), "seconds": seconds}
            if len(advice.rows):
                record["survives"] = np.mean([other.reaches(advice.rows) for other in unseen])
                record["distance"] = scorer.distance(row, advice.rows)[0]
            yield record


def measure(case, count, retrainings):
    explainer, scorer = evocf.Explainer(case.model, case.data), Scorer(case.data, case.constraints)
    unseen = [retrained(case, 1 + seed) for seed in range(retrainings)]
    spread = case.output(case.data).std()
    margins = {"default": None} | {f"{share} SD": share * spread for share in MARGINS}
    for row in case.rows(count):
        asked = {"row": row, "target": case.target, "constraints": case.constraints}
        result, explaining = timed(explainer.explain, **asked)
        answers = {"`explain`, `best(1)`": (result.best(1).counterfactuals, explaining, {})}
        for name, margin in margins.items():
            advice, seconds = timed(explainer.advise, **asked, margin=margin, reasons=0)
            own = {"whole": float(not advice.given_up), "holds": holds(case, advice)}
            if margin is None:
                answers["`advise`, first option"] = advice.rows[:1], seconds, own
            answers[f"`advise`, margin {name}"] = safe_row(advice), seconds, own
        for name, (first, seconds, own) in answers.items():
            record = {
                "answer": name,
                "found": float(len(first)),
                "time_ratio": seconds / explaining,
            }
            if len(first):
                record["survives"] = np.mean([other.reaches(first) for other in unseen])
                record["distance"] = scorer.distance(row, first)[0]
            yield record | own


def records_of(measuring, chosen):
    return [
        {"case": name, **record}
        for name in chosen.cases
        for record in measuring(ALL_CASES[name](), chosen.rows, chosen.retrainings)
    ]


def main():
    parts = "margins", "refits", "reasons"
    chosen = options(__doc__, rows=3, retrainings=10, cases=ALL_CASES, parts=parts)
    if "margins" in chosen.parts:
        records = records_of(measure, chosen)
        by_case = means(records, "answer", "case")
        worst = by_case["survives"].groupby("answer").min()
        print_table(means(records, "answer").assign(worst_survival=worst), holds=4)
        print_table(by_case.loc["`advise`, margin default"], holds=4)
    if "refits" in chosen.parts:
        print_table(means(records_of(measure_refits, chosen), "case", "model"))
    if "reasons" in chosen.parts:
        print_table(means(records_of(measure_reasons, chosen), "case"), features=0)


if __name__ == "__main__":
    main()
