"""Whether a counterfactual still holds when its changes are carried out a little off."""

import numpy as np
from numpy.random import Generator

from evocf.arrays import Floats
from evocf.data.encoding import UNKNOWN_LEVEL, differs, encode
from evocf.models.calls import Task
from evocf.problem.question import Question
from evocf.result.data import ResultData

USUAL_SLIP = 0.1  # in MADs
_ROWS_AT_ONCE = 10_000


def actions_of(question: Question, result: ResultData) -> Floats:
    """The actions of each counterfactual, as `question` encodes them."""
    layout = question.layout
    X = encode(layout, result.counterfactuals)
    acted = differs(X, encode(layout, result.row))
    for cells, index in zip(acted, result.counterfactuals.index, strict=True):
        for name in result.effects[index] if result.graph else ():
            cells[question.decoder.effects[name]] = False
    return np.where(acted, X, question.space.origin)


def valid_shares(
    question: Question, X: Floats, slip: float, samples: int, rng: Generator
) -> Task[Floats]:
    """Without a `slip`, each row of `X` is tried once and as it is."""
    if question.judge.needs_own:
        yield from question.read_own()
    samples = samples if slip else 1
    space, shares = question.space, [np.empty(0)]
    reach = np.maximum(slip * question.layout.mad, 1.5 * space.step)
    at_once = max(1, _ROWS_AT_ONCE // samples)
    for start in range(0, len(X), at_once):
        rows = np.repeat(X[start : start + at_once], samples, axis=0)
        # An old answer may name a level that this explainer's data lacks.
        valid = ~(space.changed(rows) & ~space.numeric & (rows == UNKNOWN_LEVEL)).any(axis=1)
        if slip:
            slipping = space.changed(rows) & space.numeric
            slipped = np.where(slipping, rows + rng.uniform(-1, 1, rows.shape) * reach, rows)
            rows = space.repair(slipped)
        valid &= question.obeys_rules(rows)
        if valid.any():
            judgement = yield from question.read(rows[valid], exact=True)
            valid[valid] = judgement.gap <= question.target.tolerance
        shares.append(valid.reshape(-1, samples).mean(axis=1))
    return np.concatenate(shares)
