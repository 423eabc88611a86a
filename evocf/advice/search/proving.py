"""Proves that every combination within an option's ranges reaches the target."""

import time

import numpy as np

from evocf.arrays import Floats
from evocf.proofs.agreement import agree
from evocf.proofs.boxes import check_box
from evocf.proofs.reading import read_models
from evocf.question.judging.calls import Task
from evocf.question.question import Question

_MOST_TIES = 10
_OF_THE_TIME_LEFT = 0.25  # for one box, since it may be cut and tried again, as may others


class BoxProver:
    """Rules are code, so under them it finds rows that miss, and proves nothing."""

    def __init__(self, question: Question) -> None:
        self._question, self._models = question, read_models(question)

    def __call__(self, tried: Floats, low: Floats, high: Floats) -> Task[bool | Floats]:
        """True if the box holds, a row in it that misses, or else False.

        The models as read must agree with the real ones on the rows that were `tried` in it.
        """
        question, now, ties = self._question, time.monotonic(), list[Floats]()
        deadline = now + _OF_THE_TIME_LEFT * (question.deadline.end - now)
        if not (yield from agree(self._models, tried)):
            return False
        for _ in range(_MOST_TIES):
            holds, row = check_box(self._models, low, high, deadline, ties)
            if row is None:
                return bool(holds) and not question.rules
            if not question.obeys_rules(row[None])[0]:
                return row
            reading = yield from question.read(row[None], exact=True)
            if reading.gap[0] > question.target.tolerance:
                return np.asarray(row)
            if holds is False:  # the real models disagree
                break
            ties.append(row)
        return False
