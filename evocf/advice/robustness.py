"""Tries advice again, on a model that may have changed since it was given."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.random import Generator

from evocf.advice.advice import Advice, AdviceList
from evocf.advice.data import AdviceData
from evocf.advice.goals import only_values, steps_with_axes
from evocf.arrays import Floats
from evocf.problem.question import Question
from evocf.result.robustness import actions_of


def points_in_ranges(
    question: Question, advice: AdviceData, samples: int, rng: Generator
) -> Floats:
    """`samples` actions for each option in turn, drawn evenly from the values that it names."""
    X = np.repeat(actions_of(question, advice._result)[:, None], samples, axis=1)
    is_step = np.zeros(X.shape)
    positions = {name: j for j, name in enumerate(question.layout.features)}
    for step, axis in steps_with_axes(advice):
        is_step[step.option, :, positions[step.feature]] = 1
        if step.low < step.high:
            if values := only_values(advice, step, axis):
                drawn = rng.choice(values, samples)
            else:
                half = axis.step / 2  # so that the ends are as likely as any value between
                drawn = axis.on_grid(rng.uniform(step.low - half, step.high + half, samples))
            X[step.option, :, positions[step.feature]] = drawn.clip(step.low, step.high)
    X = X.reshape(-1, len(positions))
    return question.with_followers(X, is_step.reshape(X.shape))


def shares_by_row(
    many: AdviceList, try_one: Callable[[Advice], "pd.Series[float]"]
) -> "pd.Series[float]":
    """The shares of all options, under their row's label. A row without options has none."""
    shares = [try_one(advice).tolist() if advice.status == "found" else [] for advice in many]
    table = pd.DataFrame(
        [line for of_row in shares for line in enumerate(of_row)],
        index=many._rows.index.repeat([len(of_row) for of_row in shares]),
        columns=["option", "robustness"],
    )
    return table.set_index("option", append=True)["robustness"].astype(float)
