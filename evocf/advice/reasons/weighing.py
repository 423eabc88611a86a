"""Finds records that reach the target, and weighs each feature on the way to them."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from evocf.advice.reasons.pool import OWN, Pool
from evocf.advice.reasons.walks import MOST_WALKS, shapley_values
from evocf.arrays import Floats, Ints
from evocf.question.judging.calls import Task
from evocf.question.judging.deadline import Deadline
from evocf.question.judging.judge import Judge, Judgement
from evocf.question.question import Question

MAX_REASONS = 100
_RECORDS_AT_ONCE = 300  # enough for the walks, where a third of the data reaches the target
_SHARE_FOR_RECORDS = 0.3  # of the time; the rest is for the walks
_MOST_SPANS = 20  # a score counts up to this many times the way from the row to a typical record
_DUST = 1e-6  # of the whole weight; less is float noise


class Reason(NamedTuple):
    """A line of `Advice.reasons`. A missing value is None."""

    feature: Hashable
    value: Any
    typical: Any
    share: float


def find_reasons(
    question: Question, own: Judgement, count: int, seconds: float | None, rng: Generator
) -> Task[list[Reason]]:
    """The `count` weightiest, as far as `seconds` allow. None if the model accepts the row."""
    is_refused = question.target.tolerance < own.gap[0] < np.inf
    if not count or question.records is None or not is_refused:
        return []
    for_all, for_records = (
        Deadline() if seconds is None else question.deadline.sooner(share * seconds)
        for share in (1, _SHARE_FOR_RECORDS)
    )
    pool = Pool(question, question.records.sample)
    signals, records = yield from _screen(pool, for_records)
    if not len(records):
        return []
    signals[OWN] = own.signal[0]
    scale = _Scale(question.judge, signals, records)

    def score(sources: Ints) -> Task[Floats]:
        signal, _ = yield from pool.judge(sources, for_all, exact=False)
        return scale.scores(signal)

    start, shuffled = scale.scores(signals)[OWN], rng.permutation(records)
    values = yield from shapley_values(
        score, start, shuffled, pool.differences(shuffled), count, rng
    )
    weights = values.clip(min=0)
    total, reasons = float(weights.sum()), []
    for j in np.argsort(-weights, kind="stable")[:count]:
        if weights[j] > _DUST * total:
            name, share = pool.names[j], float(weights[j]) / total
            reasons.append(Reason(name, pool.value(name), pool.typical(name, records), share))
    return reasons


def _screen(pool: Pool, deadline: Deadline) -> Task[tuple[Floats, Ints]]:
    """The signal of each row of the pool that was asked, and those that reach the target."""
    signals, reaches = np.full(len(pool), np.nan), np.zeros(len(pool), bool)
    for start in range(OWN + 1, len(pool), _RECORDS_AT_ONCE):
        block = np.arange(start, min(start + _RECORDS_AT_ONCE, len(pool)))
        sources = np.repeat(block[:, None], len(pool.names), axis=1)
        signals[block], reaches[block] = yield from pool.judge(sources, deadline, exact=True)
        if reaches.sum() >= MOST_WALKS:
            break
    return signals, np.flatnonzero(reaches)


class _Scale:
    """Turns signals into scores that rise towards the target: log-odds, for a probability."""

    def __init__(self, judge: Judge, signals: Floats, records: Ints) -> None:
        self._sign = -1 if signals[OWN] > judge.band[1] else 1
        self._shift = judge.signal_origin
        seen = signals[~np.isnan(signals)] + self._shift
        tails = np.minimum(seen, 1 - seen)
        # 0 and 1 have no log-odds, so they move inwards by half of the smallest tail that was seen.
        self._least_tail = None
        if judge.are_chances(seen) and (tails > 0).any():
            self._least_tail = max(tails[tails > 0].min() / 2, np.finfo(float).eps)
        # A code such as −1e200 in some mixture would drown all else.
        own, reached = self._unlimited(signals[OWN]), self._unlimited(signals[records])
        reach = _MOST_SPANS * abs(np.median(reached) - own)
        self._limits = own - reach, own + reach

    def scores(self, signal: Floats) -> Floats:
        return self._unlimited(signal).clip(*self._limits)

    def _unlimited(self, signal: Floats) -> Floats:
        if self._least_tail is not None:
            chance = signal + self._shift
            is_certain = (chance <= 0) | (chance >= 1 - np.finfo(float).eps)
            inside = np.clip(chance, self._least_tail, 1 - self._least_tail)
            chance = np.where(is_certain, inside, chance)
            signal = np.log(chance / (1 - chance))
        return np.asarray(self._sign * signal)
