"""treecf, which reads the trees of the pipeline's last step and never calls the model."""

import os
import warnings

import numpy as np
import pandas as pd
import treecf
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import OneHotEncoder

EXACT_SECONDS = 3


def _target(case):
    if case.at_least is not None:
        return treecf.Target.raw(op=">=", value=case.at_least)
    forest = isinstance(case.model[-1], RandomForestClassifier)
    return treecf.Target.raw(op=">=", value=(0.5 if forest else 0) + 1e-9)


def _encoded(encoder):
    """The columns that it encodes. On a table of numbers it is never fitted."""
    return getattr(encoder, "feature_names_in_", ())


def _explainer(case, scorer, encoder):
    """One with the benchmark's own distance, ranges, whole numbers and constraints."""
    one_hot = isinstance(encoder, OneHotEncoder)
    columns, start = {}, 0
    for place, name in enumerate(_encoded(encoder)):
        width = len(encoder.categories_[place]) if one_hot else 1
        columns[name], start = [f"f{j}" for j in range(start, start + width)], start + width
    constraints = [treecf.OneHot(tuple(group)) for group in columns.values() if one_hot]
    numbers = {name: f"f{j}" for j, name in enumerate(scorer.numbers, start)}
    columns |= {name: [column] for name, column in numbers.items()}
    limits, every_row = case.constraints, pd.concat([case.data, case.held_out])
    constraints += [
        *(treecf.Freeze(column) for name in limits.immutable for column in columns[name]),
        *(treecf.Monotone(numbers[name], "increase") for name in limits.increase_only),
        *(treecf.Monotone(numbers[name], "decrease") for name in limits.decrease_only),
        *(treecf.Range(c, every_row[n].min(), every_row[n].max()) for n, c in numbers.items()),
    ]
    return treecf.Explainer(
        case.model[-1],
        constraints=constraints,
        # A switched level moves two one-hot columns, and should cost 1.
        normalizers=np.r_[np.full(start, 2.0 if one_hot else 1.0), scorer.mad],
        value_policy={numbers[name]: "integer" for name in scorer.whole},
    )


def prepare(case, scorer, backend):
    if not type(case.model[-1]).__module__.startswith("sklearn.ensemble"):
        return None
    prove = prepare_proofs(case, scorer, backend, EXACT_SECONDS)
    return lambda row: prove(row)[0]


def prepare_proofs(case, scorer, backend, seconds):
    """A function from a row to its counterfactuals, and whether treecf calls that proven."""
    os.environ["RAYON_NUM_THREADS"] = "1"
    encode = case.model[0]
    encoder = encode.transformers_[0][1]
    explainer, target = _explainer(case, scorer, encoder), _target(case)
    # Only the time ends an exact search, and its proof has the tolerance of evocf's.
    exact = {"time_budget_s": seconds, "node_budget": 10**15, "gap": 1e-4}
    budget = exact if backend == "exact" else {}

    def prove(row):
        with warnings.catch_warnings(action="ignore"):  # that the time ran out before the proof
            x = encode.transform(row)[0].astype(float)
            answer = explainer.explain(x, target, backend=backend, seed=0, **budget)
        if isinstance(answer, treecf.Infeasible):
            return row[:0], answer.proof == "certified"
        codes, numbers = np.split(answer.x_cf, [-len(scorer.numbers)])
        levels = encoder.inverse_transform([codes])[0] if len(codes) else ()
        names = [*_encoded(encoder), *scorer.numbers]
        rows = pd.DataFrame([dict(zip(names, [*levels, *numbers], strict=True))])
        return rows[row.columns], answer.proof != "heuristic"

    return prove
