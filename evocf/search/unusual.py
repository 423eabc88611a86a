"""How far rows lie from what the data shows, in their values and in what is predicted of them."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from evocf.arrays import Floats
from evocf.data.tails import FEWEST_RECORDS
from evocf.models.calls import Task
from evocf.nsga2.algorithm import scheme_for
from evocf.problem.question import Question
from evocf.spec.constraints import Constraints
from evocf.spec.target import direction_of

_MOST_RECORDS, _SHARE_OF_THE_BUDGET = 500, 0.1
_SEED = 0  # not the search's, so that all seeds have the same records


class BestOnRecord(NamedTuple):
    """The best `signal` among some records, or NaN, and how many were predicted to find it."""

    signal: float = np.nan
    evaluations: int = 0


def records_to_predict(question: Question, budget: int) -> int:
    """Only an open target drives an amount past all that the model has seen."""
    is_amount = not any(model.has_probabilities for model in question.judge.models)
    may_pass = is_amount and scheme_for(question.target).may_pass_every_record
    if question.records is None or not may_pass:
        return 0
    count = min(len(question.records.rows), _MOST_RECORDS, int(_SHARE_OF_THE_BUDGET * budget))
    return count if count >= FEWEST_RECORDS else 0


def best_on_record(question: Question, count: int) -> Task[BestOnRecord]:
    """Of up to `count` records, those that keep the rules are predicted, if they are most."""
    if (records := question.records) is None or count < FEWEST_RECORDS:
        return BestOnRecord()
    drawn = np.random.default_rng(_SEED).choice(len(records.rows), count, replace=False)
    asked = 0
    # A warning is not worth the answer, be it that time runs out or that a record raises an error.
    with suppress(Exception):
        whole = question.without_effects().under(Constraints(rules=question.constraints.rules))
        X = records.with_codes(whole.space.repair(records.rows[drawn]), drawn)
        X = X[whole.obeys_rules(X)]
        if 2 * len(X) > count:
            signals = []
            for batch in question.deadline.batches(len(X)):
                asked += len(X[batch])
                signals.append((yield from whole.read(X[batch])).signal)
            direction = direction_of(question.target)
            merits = direction * np.concatenate(signals)
            return BestOnRecord(direction * merits[np.isfinite(merits)].max(), asked)
    return BestOnRecord(evaluations=asked)


def unusual_shares(
    question: Question, X: Floats, implausibility: Floats, signal: Floats, best: BestOnRecord
) -> Floats:
    """`Result.unusual` of the whole rows `X`."""
    records = question.records
    if records is None or records.spacing is None:
        return np.full(len(X), np.nan)
    is_beyond = records.tails.are_unseen(X, question.space.origin)
    if not np.isnan(best.signal):
        is_beyond |= direction_of(question.target) * (signal - best.signal) > 0
    shares = records.spacing.share_nearer(implausibility)
    return np.where(is_beyond & (implausibility > 0), 1, shares)
