"""Why a row misses its target: Shapley values on the way to records that reach it.

They are sampled by *walks*, each of which takes a record's features over in random order.
"""

from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from evocf.advice.amounts import typical_amount
from evocf.advice.asking import TolerantAsker
from evocf.arrays import Bools, Floats, Ints
from evocf.data import dtypes
from evocf.data.encoding import UNKNOWN_LEVEL, Decoder
from evocf.data.identifiers import MIN_SHARERS
from evocf.data.tables import RowColumns
from evocf.models.calls import Deadline, OutOfTime, Task
from evocf.models.judge import Judge, Judgement
from evocf.problem.question import Question
from evocf.result.tables import cells
from evocf.spec.features import Derived, Fixed, Numeric, columns_of, is_special

OWN = 0  # the row's position in the pool
_MOST_FAILED_CALLS = 200  # reasons are not worth more of a model's time

# With 100 walks, the four largest weights hold 0.99 of the true four. With 30, they hold 0.97.
MOST_WALKS = 100
# Mixtures in all. The search for options asks about twice as many rows, or more.
_MOST_MIXTURES = 3000
_FINALISTS = 12  # features that a wide table is narrowed to, unless more reasons are wanted
_NARROWING = 3  # of so many features, one goes on to the next round
_REST = -1  # the step that takes over all features that are no longer weighed

Score = Callable[[Ints], Task[Floats]]

MAX_REASONS = 100
_RECORDS_AT_ONCE = 300  # enough for the walks, where a third of the data reaches the target
_SHARE_FOR_RECORDS = 0.3  # of the time; the rest is for the walks
_MOST_SPANS = 20  # a score counts up to this many times the way from the row to a typical record
_DUST = 1e-6  # of the whole weight; less is float noise


class Pool:
    """A mixture takes each feature from one of the pool's rows, its *source*.

    No constraint applies, since that would hide a reason, but for rules on what a row may be. Nor
    does anything follow from a cause: a record has its effects already. Only derived columns are
    computed again.

    Attributes
    ----------
    names
        All features but the derived ones, whose weight goes to what they are computed from.
    """

    def __init__(self, question: Question, sample: pd.DataFrame) -> None:
        self._question, self._features = question, question.layout.schema.features
        self.names = [
            name for name, each in self._features.items() if not isinstance(each, Derived)
        ]
        self._table = _below(question.decoder.row[list(question.decoder.cells)], sample)
        self._decoder = Decoder(question.layout, RowColumns(self._table.items()))
        owner = {
            column: position
            for position, name in enumerate(self.names)
            for column in columns_of(name, self._features[name])
        }
        self._owners = [owner[column] for column in self._table]
        self._asker = TolerantAsker(_MOST_FAILED_CALLS)

    def __len__(self) -> int:
        return len(self._table)

    def differences(self, records: Ints) -> Bools:
        """Per record and feature, whether it may differ from the row."""
        X, own = self._decoder.origins[records], self._decoder.origins[OWN]
        is_level = ~self._question.layout.numeric
        # Special codes are encoded as gaps, yet the model tells them apart.
        features = self._question.layout.features.values()
        has_codes = np.array([bool(getattr(feature, "special", None)) for feature in features])
        both_missing = np.isnan(X) & np.isnan(own) & ~has_codes
        same = both_missing | ((own == X) & ~(is_level & (own == UNKNOWN_LEVEL)))
        differences = np.ones((len(records), len(self.names)), bool)  # a fixed one is not encoded
        encoded = [name in self._question.layout.features for name in self.names]
        differences[:, encoded] = ~same
        return differences

    def judge(
        self, sources: Ints, deadline: Deadline, *, exact: bool
    ) -> Task[tuple[Floats, Bools]]:
        """Each mixture's signal, and whether it reaches the target.

        The signal is NaN where the model failed or gave nothing, or the time ran out.
        """
        question = self._question
        signal, reaches = np.full(len(sources), np.nan), np.zeros(len(sources), bool)

        def about(part: Ints) -> Task[None]:
            rows = self._rows(sources[part])
            possible = self._are_possible(rows, sources[part].max(axis=1))
            if len(part := part[possible]):
                rows = rows if possible.all() else rows[possible].reset_index(drop=True)
                judged = yield from question.judge.read(rows, exact=exact)
                signal[part] = np.where(np.isfinite(judged.gap), judged.signal, np.nan)
                reaches[part] = judged.gap <= question.target.tolerance

        with suppress(OutOfTime):
            yield from self._asker.ask(about, len(sources), deadline)
        return signal, reaches

    def _rows(self, sources: Ints) -> pd.DataFrame:
        return self._question.decoder.with_derived(self._decoder.spliced(sources[:, self._owners]))

    @cached_property
    def _whole_rows(self) -> pd.DataFrame:
        return self._question.decoder.with_derived(self._table).astype(object)

    def _are_possible(self, rows: pd.DataFrame, records: Ints) -> Bools:
        """Which mixtures keep each rule, as a change either of the row or of their record.

        So a rule on how far a person may move hides no reason, while a rule on what any row must
        be like still guards the model.
        """
        possible = np.ones(len(rows), bool)
        for rule in self._question.constraints.rules:
            kept = np.zeros(len(rows), bool)
            for origin in (OWN, *np.unique(records).tolist()):
                asked = possible & ~kept & ((records == origin) | (origin == OWN))
                if asked.any():
                    candidates = rows[asked].reset_index(drop=True)
                    verdicts = pd.Series(rule(candidates, self._whole_rows.iloc[origin].copy()))
                    kept[asked] = verdicts.to_numpy(dtype=bool, na_value=False)
            possible &= kept
        return possible

    def value(self, name: Hashable) -> Any:
        (own,) = cells(name, self._features[name], self._table.iloc[[OWN]])
        return None if dtypes.is_missing(own) else own

    def typical(self, name: Hashable, records: Ints) -> Any:
        """Their lower median or their mode, and never a cell that only a few of them hold.

        Such a median is rounded. None says that most lack the value, and NA that none is typical.
        """
        feature = self._features[name]
        if isinstance(feature, Fixed) or len(records) < MIN_SHARERS:
            return pd.NA
        values = cells(name, feature, self._table.iloc[records])
        known = [v for v in values if not (dtypes.is_missing(v) or is_special(feature, v))]
        if 2 * len(known) < len(values):
            return None
        counts = Counter(known)
        if isinstance(feature, Numeric):
            median = sorted(known)[(len(known) - 1) // 2]
            is_shared = counts[median] >= MIN_SHARERS
            return median if is_shared else typical_amount(median, self.value(name))
        ((mode, count),) = counts.most_common(1)
        return mode if count >= MIN_SHARERS else pd.NA


def _below(row: pd.DataFrame, sample: pd.DataFrame) -> pd.DataFrame:
    """The row and then the sample, in the row's dtypes. A column that it lacks is the row's."""
    shared = [name for name in row if name in sample]
    own_dtypes, sample_dtypes = row.dtypes.to_dict(), sample.dtypes.to_dict()
    widened = {name: own_dtypes[name] for name in shared if own_dtypes[name] != sample_dtypes[name]}
    records = sample[shared].astype(widened) if widened else sample[shared]
    table = pd.concat([row[shared], records], ignore_index=True)
    own = row.drop(columns=shared).iloc[[0] * len(table)].reset_index(drop=True)
    return pd.concat([table, own], axis=1)[list(row)]


class Walk(NamedTuple):
    """`sources` has a line per step, which takes over the feature at that place in `steps`."""

    steps: Ints
    sources: Ints


def shapley_values(
    score: Score, start: float, records: Ints, differences: Bools, wanted: int, rng: Generator
) -> Task[Floats]:
    """Per feature. `start` is the row's score, and `differences` has a line per record.

    A walk costs a prediction per feature, so a wide table gets few walks over all of them. Each
    further round weighs only the heaviest so far, and so affords more walks.
    """
    size = differences.shape[1]
    sums, counts = np.zeros((2, size))
    weighed, begun = np.arange(size), 0
    rounds = _features_per_round(differences, wanted)
    for count in rounds:
        means = sums[weighed] / counts[weighed].clip(min=1)
        weighed = weighed[np.argsort(-means, kind="stable")[:count]]
        steps_per_walk = 1 + differences[:, weighed].sum(axis=1).mean()
        affordable = np.ceil(_MOST_MIXTURES / len(rounds) / steps_per_walk)
        turns = (begun + np.arange(min(MOST_WALKS, int(affordable)))) % len(records)
        begun += len(turns)
        walks = [_walk(records[turn], differences[turn], weighed, rng) for turn in turns]
        scores = yield from score(np.vstack([walk.sources for walk in walks]))
        rises = _rises(walks, start, scores, size)[:, weighed]
        sums[weighed] += np.nansum(rises, axis=0)
        counts[weighed] += (~np.isnan(rises)).sum(axis=0)
    return np.asarray(sums / counts.clip(min=1))


def _features_per_round(differences: Bools, wanted: int) -> list[int]:
    counts, finalists = [differences.shape[1]], max(_FINALISTS, 2 * wanted)
    if MOST_WALKS * differences.sum(axis=1).mean() > _MOST_MIXTURES:
        while counts[-1] > finalists:
            counts.append(max(finalists, counts[-1] // _NARROWING))
    return counts


def _walk(record: int, differs: Bools, weighed: Ints, rng: Generator) -> Walk:
    """Only a feature in which the record differs takes a step."""
    steps = weighed[differs[weighed]]
    has_rest = differs.sum() > len(steps)
    steps = rng.permutation(np.append(steps, _REST) if has_rest else steps)
    places = np.full(len(differs), np.argmax(steps == _REST) if has_rest else len(steps))
    places[steps[steps != _REST]] = np.flatnonzero(steps != _REST)
    taken = places <= np.arange(len(steps))[:, None]
    return Walk(steps, np.where(taken, record, OWN).astype(np.int32))


def _rises(walks: list[Walk], start: float, scores: Floats, size: int) -> Floats:
    """Per walk and feature, and last for the rest. NaN where a score is lacking."""
    rises, paths = np.zeros((len(walks), size + 1)), []
    parts = np.split(scores, np.cumsum([len(walk.steps) for walk in walks])[:-1])
    for line, walk, part in zip(rises, walks, parts, strict=True):
        paths.append(np.append(start, part))
        line[walk.steps] = np.diff(paths[-1])
        if len(part) and np.isnan(part).all():  # as when the time ran out before this walk
            line[:] = np.nan
    usual = np.nansum(rises, axis=0) / (~np.isnan(rises)).sum(axis=0).clip(min=1)
    for line, walk, path in zip(rises, walks, paths, strict=True):
        _bridge_gaps(line, walk.steps, path, usual)
    return rises


def _bridge_gaps(rises: Floats, steps: Ints, path: Floats, usual: Floats) -> None:
    """A model may refuse one feature's new value without another's, and so leave a gap.

    The steps into and out of the gap share its rise, less what is `usual` for those between.
    """
    for before, after in pairwise(np.flatnonzero(~np.isnan(path)).tolist()):
        if after > before + 1:
            first, *between, last = steps[before:after]
            rises[[first, last]] = (path[after] - path[before] - usual[between].sum()) / 2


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
