"""What the model does over the data: how rough it is, and which way each change tends to go."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from evocf.advice.asking import TolerantAsker
from evocf.arrays import Bools, Floats, Ints
from evocf.data.encoding import differs
from evocf.models.calls import Task
from evocf.models.judge import Judgement
from evocf.nsga2.sampling import one_cell_each, uniform_values
from evocf.problem.question import Question
from evocf.spec.constraints import Constraints

_ROWS = 200
_NEAR_THE_BOUNDARY = 40  # of those rows, for measuring roughness
JITTER, _JITTER_PAIRS = 0.5, 4  # in MADs, after Dutta et al. (2022)
# The default margin has a part for what retraining shifts everywhere, and one for local bumps.
# Set so that about nine retrained models in ten accept an option, in `experiments/advice.py`.
IN_LOG_ODDS, OF_SPREAD, OF_ROUGHNESS = 0.5, 0.25, 0.3
_NO_TREND = 0.002  # standard deviations; a mean response this small is no trend either way
_OUTDONE = 1.5  # times what a step gains itself, for each cell that follows it
# An output this many times further from the boundary than is usual, such as -1e200, is a code for
# "refused" or "unknown". It tells nothing of the model's spread.
_EXTREME = 1000
_MOST_FAILED_CALLS = 1000  # enough to single out every row of the sample, twice over

NewValue = tuple[int, float]  # a feature and its new value


class Responses(NamedTuple):
    """Per row. The signal is NaN where the row was not asked, or has no ordinary output."""

    signal: Floats
    valid: Bools
    failed: Bools


class Survey:
    """The model's signal on a seeded sample of the data or, without data, on random rows.

    These are whole rows, as the model gets them, and not actions. Nobody asked about them, so one
    that the model fails on is left out.

    Attributes
    ----------
    low, high
        The signals between which a row is valid. An end that the model never passes is infinite.
    margin
        The default one.
    """

    def __init__(self, question: Question, own: Judgement, rng: Generator) -> None:
        self._asked, self._question = question, question.without_effects()
        self._rng, self._own = rng, float(own.signal[0])
        self._free = question.under(Constraints()).space
        shape = _JITTER_PAIRS, len(self._free.origin)
        # Pairs of opposite shifts cancel a slope, so only bumps and bends show in their mean.
        shifts = rng.normal(0, JITTER, shape) * question.layout.mad * self._free.numeric
        self._shifts = np.vstack([shifts, -shifts])
        self.low, self.high = question.judge.band
        self._presumes = question.judge.infers_labels  # noted now, since a search may end it
        self.margin = self._spread = 0.0
        self._most_ordinary, self._asker = np.inf, TolerantAsker(_MOST_FAILED_CALLS)
        self._signals_with: dict[tuple[NewValue, ...], Floats] = {}

    def take(self) -> Task[None]:
        question, space, rng = self._question, self._free, self._rng
        if (records := question.records) is not None:
            drawn = rng.choice(len(records.rows), min(_ROWS, len(records.rows)), replace=False)
            X = records.with_codes(space.repair(records.rows[drawn]), drawn)
        else:
            features = np.tile(np.arange(len(space.origin)), (_ROWS, 1))
            X = space.repair(uniform_values(space, features, rng))
        signal, valid, failed = yield from self._ask(X, exact=True)
        self._most_ordinary = self._ordinary_reach(signal)
        known = abs(signal) < self._most_ordinary
        self._rows = X[~failed]
        X, signal, valid = X[known], signal[known], valid[known]
        if not len(X):
            return
        self._place_boundary(signal, valid)
        self._spread = _root_mean_square(signal - signal.mean())
        if len(np.unique(signal)) > 2:  # a yes or no has no margin to keep
            near = np.argsort(abs(self.depth(signal)), kind="stable")[:_NEAR_THE_BOUNDARY]
            bumps = signal[near] - (yield from self.smoothed(X[near], signal[near]))
            self.margin = self._default_margin(signal, _root_mean_square(bumps))

    def _ordinary_reach(self, signal: Floats) -> float:
        """The size that no ordinary signal reaches. Up to three in four may be extreme."""
        distances = abs(self.depth(signal))
        distances = distances[np.isfinite(distances) & (distances > 0)]
        if not len(distances):
            return np.inf
        usual = float(np.quantile(distances, 0.25, method="lower"))
        ends = [abs(end) for end in (self.low, self.high) if math.isfinite(end)]
        return _EXTREME * max(usual, *ends)

    def _ask(self, X: Floats, *, exact: bool = False) -> Task[Responses]:
        """A row that breaks a rule is not asked, since the model need not be able to take it."""
        question = self._question
        signal, valid = np.full(len(X), np.nan), np.zeros(len(X), bool)

        def about(part: Ints) -> Task[None]:
            if len(part := part[question.obeys_rules(X[part])]):
                judgement = yield from question.read_or_raise(X[part], exact=exact)
                signal[part] = np.where(np.isfinite(judgement.gap), judgement.signal, np.nan)
                valid[part] = judgement.gap == 0

        failed = yield from self._asker.ask(about, len(X), question.deadline)
        signal[abs(signal) >= self._most_ordinary] = np.nan
        return Responses(signal, valid, failed)

    def _default_margin(self, signal: Floats, roughness: float) -> float:
        shift, room = OF_SPREAD * self._spread, (self.high - self.low) / 2
        edge = self.low if self._own <= self.high and self.low > -np.inf else self.high
        if 0 < edge < 1 and _are_probabilities(signal):
            shift = min(IN_LOG_ODDS * edge * (1 - edge), self._spread)
            room = min(room, 1 - edge if edge == self.low else edge)
        return min(shift + OF_ROUGHNESS * roughness, room / 2)

    def _place_boundary(self, signal: Floats, valid: Bools) -> None:
        judge, seen = self._question.judge, np.append(signal, self._own)
        if self._presumes and (valid != (signal > 0.5))[signal != 0.5].any():
            judge.always_ask_labels()  # `predict` has a threshold of its own
            self.low = (signal[~valid].max(initial=0) + signal[valid].min(initial=1)) / 2
        if _are_probabilities(seen) and self.high >= 1 and self.low > 0:
            self.high = np.inf
        elif self.low <= 0 <= seen.min() and self.high < np.inf:
            self.low = -np.inf

    def depth(self, signal: Floats) -> Floats:
        """How far inside the target each signal lies."""
        return np.minimum(signal - self.low, self.high - signal)

    def smoothed(self, X: Floats, own: Floats) -> Task[Floats]:
        """The mean signal around each row, whose `own` stands in for a copy that has none."""
        space = self._free
        room = np.fmax(np.minimum(X - space.low, space.high - X), 0)[:, None]
        copies = X[:, None] + self._shifts.clip(-room, room)
        copies = space.repair(copies.reshape(-1, X.shape[1])).reshape(copies.shape)
        if (records := self._question.records) is not None:  # a special code has no surroundings
            copies = np.where(records.is_code(X)[:, None], X[:, None], copies)
        responses = yield from self._ask(copies.reshape(-1, X.shape[1]))
        signal = responses.signal.reshape(len(X), -1)
        return np.asarray(np.where(np.isnan(signal), own[:, None], signal).mean(axis=1))

    def against_trend(self, steps: Iterable[NewValue], direct: bool) -> Task[set[NewValue]]:
        """Those of `steps` that move the data's mean signal away from the target.

        A step is taken together with the cells that follow it in the row. With `direct`, it also
        counts as against the trend if they do the work, since one of them is the step to ask for.
        """
        space, towards = self._asked.space, int(self._own < self.low) - (self._own > self.high)
        if self._question.records is None or not len(self._rows):
            return set()
        steps = [s for s in steps if not (np.isnan(space.origin[s[0]]) or space.forced[s[0]])]
        ends = {step: self._before_and_after(step) for step in steps}
        wanted = dict.fromkeys(cells for pair in ends.values() for cells in pair)
        if new := [cells for cells in wanted if cells not in self._signals_with]:
            X = np.tile(self._rows, (len(new), 1, 1))
            for rows, cells in zip(X, new, strict=True):
                for feature, value in cells:
                    rows[:, feature] = value
            signals = (yield from self._ask(np.vstack(list(X)))).signal
            self._signals_with.update(zip(new, signals.reshape(len(new), -1), strict=True))
        noise, against = _NO_TREND * self._spread * len(self._rows), set()
        for step, (before, *afters) in ends.items():
            whole, alone, of_others = (
                towards * np.nansum(self._signals_with[after] - self._signals_with[before])
                for after in afters
            )
            n_others = sum(old != new for old, new in zip(before, afters[-1], strict=True))
            is_outdone = of_others > n_others * max(noise, _OUTDONE * alone)
            if whole < -noise or (direct and is_outdone):
                against.add(step)
        return against

    def _before_and_after(self, step: NewValue) -> list[tuple[NewValue, ...]]:
        """The cells that `step` changes, as they were and as they become.

        Then the same with the step alone, and with its followers alone.
        """
        space, (feature, value) = self._asked.space, step
        X = one_cell_each(space.origin, np.array([feature]), np.array([value]))
        followed = self._asked.with_followers(X)
        others = np.where(differs(followed, X), followed, space.origin)
        after, *parts = self._asked.with_effects(np.vstack([followed, X, others]))
        moved = np.flatnonzero(space.changed(after)).tolist()
        return [tuple((j, row[j]) for j in moved) for row in (space.origin, after, *parts)]


def _root_mean_square(values: Floats) -> float:
    return math.hypot(*values) / math.sqrt(len(values))  # squares could overflow


def _are_probabilities(signal: Floats) -> bool:
    return bool(((signal >= 0) & (signal <= 1)).all())
