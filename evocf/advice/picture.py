"""Prepares advice for its picture."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from evocf.advice import letter
from evocf.advice.contents import Contents
from evocf.advice.drawing import Panel, draw_advice
from evocf.answer.findings import Encoded
from evocf.answer.text.phrases import spoken_name
from evocf.answer.text.words import amount_text
from evocf.question.features import levels_of

_MOST_STEPS = 6  # of one option
_MOST_LEVELS = 8


def plot_advice(advice: Contents, figure: Figure | None) -> Figure:
    encoded = Encoded(advice._result)
    options = [
        [_panel(advice, encoded, step) for step in steps.head(_MOST_STEPS).itertuples()]
        for _, steps in advice.steps.groupby("option")
    ]
    title = letter.opening(advice)
    if (advice.options["n_changed"] > _MOST_STEPS).any():
        title += f" (up to {_MOST_STEPS} changes of each are drawn)"
    return draw_advice(title, options, figure)


def _panel(advice: Contents, encoded: Encoded, step: Any) -> Panel:
    schema, j = advice._result.schema, encoded.names.index(step.feature)
    title = f"{spoken_name(schema, step.feature)}: {letter.goal(advice._result, step)}"
    bins, shares = advice._histograms.get(step.feature, ([], []))
    own, aim = encoded.origin[j], encoded.X[step.option, j]
    if encoded.layout.numeric[j]:
        return Panel(title, bins, shares, own, aim, (step.low, step.high), [])
    levels, share_of = (
        levels_of(schema.features[step.feature]),
        dict(zip(bins, shares, strict=True)),
    )
    commonest = sorted(range(len(levels)), key=lambda code: -share_of.get(code, 0))
    wanted = dict.fromkeys(code for code in (aim, own, *commonest) if code in range(len(levels)))
    codes = sorted(list(wanted)[:_MOST_LEVELS])
    names = [amount_text(schema, step.feature, levels[int(code)]) for code in codes]
    own, aim = (codes.index(code) if code in codes else np.nan for code in (own, aim))
    places, shares = list(map(float, range(len(codes)))), [share_of.get(c, 0.0) for c in codes]
    return Panel(title, places, shares, own, aim, (aim - 0.45, aim + 0.45), names)
