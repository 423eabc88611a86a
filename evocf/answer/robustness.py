"""Whether a counterfactual still holds when its changes are carried out a little off."""

import numpy as np
from numpy.random import Generator

from evocf.answer.findings import Findings
from evocf.arrays import Floats
from evocf.question.frames.encoding import differs, encode
from evocf.question.judging.calls import Task
from evocf.question.question import Question

_ROWS_AT_ONCE = 10_000


def actions_of(question: Question, findings: Findings) -> Floats:
    """The actions of each counterfactual, as `question` encodes them."""
    layout = question.layout
    X = encode(layout, findings.counterfactuals)
    acted = differs(X, encode(layout, findings.row))
    for cells, index in zip(acted, findings.counterfactuals.index, strict=True):
        for name in findings.effects[index] if findings.graph else ():
            cells[question.decoder.effects[name]] = False
    return np.where(acted, X, question.space.origin)


def valid_shares(
    question: Question, X: Floats, slip: float, samples: int, rng: Generator
) -> Task[Floats]:
    space, shares = question.space, [np.empty(0)]
    reach = np.maximum(slip * question.layout.mad, 1.5 * space.step)
    at_once = max(1, _ROWS_AT_ONCE // samples)
    for start in range(0, len(X), at_once):
        rows = np.repeat(X[start : start + at_once], samples, axis=0)
        slipping = space.changed(rows) & space.numeric
        slipped = np.where(slipping, rows + rng.uniform(-1, 1, rows.shape) * reach, rows)
        slipped = space.repair(slipped)
        valid = question.obeys_rules(slipped)
        if valid.any():
            reading = yield from question.read(slipped[valid], exact=True)
            valid[valid] = reading.gap <= question.target.tolerance
        shares.append(valid.reshape(-1, samples).mean(axis=1))
    return np.concatenate(shares)
