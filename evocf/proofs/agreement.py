"""Checks the models as read against the real ones."""

import numpy as np

from evocf.arrays import Floats
from evocf.proofs.program.conditions import side_of_target
from evocf.proofs.reading import ReadModel
from evocf.question.judging.calls import Call, Task, ask

_BLOCK = 5_000  # rows


def agree(models: list[ReadModel], X: Floats) -> Task[bool]:
    """Whether the real models answer for the encoded rows `X` as read. If not, claim nothing."""
    for block in np.split(X, range(_BLOCK, len(X), _BLOCK)):
        for batch in models[0].question.deadline.batches(len(block)):
            for read in models:
                if not (yield from _agrees(read, block[batch])):
                    return False
    return True


def _agrees(read: ReadModel, X: Floats) -> Task[bool]:
    model, rows, scores = read.model, read.question.frame(X), read.scores(X)
    methods = [model.predict, model.probabilities] if model.has_probabilities else [model.predict]
    answers = yield from ask([Call(method, rows) for method in methods])
    if read.target.kind == "label":
        wins, expected = answers[0].astype(object) == read.target.name, side_of_target(read, scores)
        if (expected[wins] < 0).any() or (expected[~wins] > 0).any():
            return False
    if model.classes and not model.has_probabilities:
        return True
    outputs, room = read.estimator.outputs(scores), 2 * read.rounding_error
    share = room if read.estimator.link == "log" else 0
    return bool(np.allclose(answers[-1].reshape(outputs.shape), outputs, rtol=share, atol=room))
