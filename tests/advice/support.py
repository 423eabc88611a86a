"""Judges advice from its steps alone, by asking the model again."""

import itertools

import numpy as np
import pandas as pd

import evocf
from tests.behaviour.support import TRUE, reaches


def advise(
    model,
    data,
    row,
    target=TRUE,
    *,
    features=None,
    k=3,
    margin=None,
    reasons=4,
    method=None,
    **limits,
):
    explainer, constraints = (
        evocf.Explainer(model, data, features=features),
        evocf.Constraints(**limits),
    )
    return explainer.advise(
        row, target, constraints=constraints, k=k, margin=margin, reasons=reasons, method=method
    )


def ranges(advice):
    """Per option, `{feature: (low, high)}` for a number and `{feature: level}` for a category."""
    return [
        {s.feature: s.new if np.isnan(s.low) else (s.low, s.high) for s in steps.itertuples()}
        for _, steps in advice.steps.groupby("option")
    ]


def combinations(advice, points=40):
    """A grid of whole numbers over each option's ranges, with their ends."""
    frames = []
    for option, spans in enumerate(ranges(advice)):
        spans = {name: span for name, span in spans.items() if isinstance(span, tuple)}
        sides = (np.unique(np.linspace(*span, points).round()) for span in spans.values())
        cells = pd.DataFrame(itertools.product(*sides), columns=list(spans))
        rows = advice.rows.loc[[option] * max(1, len(cells))].reset_index(drop=True)
        frames.append(rows.assign(**cells))
    return pd.concat(frames, ignore_index=True)


def assert_holds(advice, model, target=TRUE):
    assert advice.status == "found"
    assert reaches(model, advice.rows, target).all()
    assert reaches(model, combinations(advice), target).all()
