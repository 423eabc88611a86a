"""Leads candidates that break a rule to nearby rows that keep it, without asking the model."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from evocf.arrays import Bools, Floats, Ints
from evocf.search.draws import log_uniform, pick, signs
from evocf.search.ledger import Ledger
from evocf.search.sampling import data_rows, random_rows, uniform_values

_TRIALS = 16
_PASSES = 3
_MOST_MENDED = 600
_MOST_EXAMPLES = 1000
_HUNT_SIZE, _HUNTS = 1000, 20
_PROBES = 24
_FACTORS = (1, 1, 1, 2, 3, 4, 5, 10, 12, 100)
# Undoing what the candidate was made to try is a last resort.
_PRICE_OF_UNDOING = 5


class Mender:
    """Mends candidates for all of a question's rules."""

    def __init__(self, ledger: Ledger, rng: Generator) -> None:
        self._question = ledger.question
        self._menders = [_RuleMender(ledger, rule, rng) for rule in ledger.question.rules]

    def mend(self, X: Floats) -> Bools:
        """Mend rows of the space in place, and tell which are now admitted."""
        for _ in range(_PASSES):  # mending for one rule may break another
            if not sum(mender.mend(X) for mender in self._menders) or len(self._menders) == 1:
                break
        return self._question.admits(X)


class _RuleMender:
    """A rule is a black box: what it reads, and rows that keep it, are found by trying."""

    def __init__(self, ledger: Ledger, rule: Callable[[Floats], Bools], rng: Generator) -> None:
        self._rule, self._rng = rule, rng
        self._space, self._mad = ledger.question.space, ledger.question.layout.mad
        start = self._space.repair(ledger.X[:1])
        for _ in range(_HUNTS):
            rows = [
                start,
                data_rows(ledger, rng, _HUNT_SIZE),
                random_rows(self._space, rng, _HUNT_SIZE),
            ]
            tried = np.vstack(rows)
            self._examples = tried[rule(tried)][:_MOST_EXAMPLES]
            if len(self._examples):
                break
        self._mended = start
        keeping = self._examples[rng.permutation(len(self._examples))[:_PROBES]]
        self._reads = self._features_read(np.vstack([start, keeping, tried[-_PROBES:]]))

    def _features_read(self, rows: Floats) -> Bools:
        space, verdicts = self._space, self._rule(rows)
        reads = np.zeros(rows.shape[1], bool)
        for feature in np.flatnonzero(space.movable):
            varied, features = np.tile(rows, (2, 1)), np.full(2 * len(rows), feature)
            wanted = uniform_values(space, features, self._rng)
            varied[:, feature] = space.nearest_values(features, wanted)
            reads[feature] = (self._rule(varied) != np.tile(verdicts, 2)).any()
        return reads if reads.any() else space.movable

    def mend(self, X: Floats) -> int:
        """Mend in place; the number of rows that were."""
        broken = np.flatnonzero(~self._rule(X)) if len(X) else np.empty(0, np.intp)
        broken = np.sort(self._rng.permutation(broken)[:_MOST_MENDED])
        if not len(broken):
            return 0
        copies = np.repeat(X[broken], _TRIALS, axis=0)
        trials = self._space.repair(
            self._trials(copies), self._reads + self._rng.random(copies.shape)
        )
        moved = np.where(self._space.numeric, abs(trials - copies) / self._mad, trials != copies)
        price = np.where(self._space.changed(copies), _PRICE_OF_UNDOING, 1)
        cost = np.where(self._rule(trials), (np.nan_to_num(moved) * price).sum(axis=1), np.inf)
        best = cost.reshape(-1, _TRIALS).argmin(axis=1) + _TRIALS * np.arange(len(broken))
        mended = np.isfinite(cost[best])
        X[broken[mended]] = trials[best[mended]]
        self._examples = np.vstack([self._examples, X[broken[mended]]])[: 2 * _MOST_EXAMPLES]
        self._mended = np.vstack([X[broken[mended]], self._mended])[:_MOST_EXAMPLES]
        return int(mended.sum())

    def _trials(self, X: Floats) -> Floats:
        """Each row with one feature set to a guess, or drawn towards a row that keeps the rule."""
        space, rng, size = self._space, self._rng, len(X)
        examples = self._examples if len(self._examples) else X
        example = examples[rng.integers(len(examples), size=size) * (rng.random(size) < 0.6)]
        trials = X.copy()
        rows, features = pick(rng, self._reads * np.where(space.changed(X), 1, 3))
        guesses = self._guesses(X[rows], example[rows], features)
        trials[rows, features] = guesses[
            rng.integers(len(guesses), size=len(rows)), np.arange(len(rows))
        ]

        share = np.where(space.numeric, rng.uniform(0, 2, (size, 1)).clip(max=1), 1)
        drawn = np.where(share == 1, example, X + share * (example - X))
        return np.where(self._reads & (rng.random((size, 1)) < 0.25), drawn, trials)

    def _guesses(self, X: Floats, example: Floats, features: Ints) -> Floats:
        """Values that restore the usual ties between numbers: sums, differences and ratios."""
        space, rng, rows = self._space, self._rng, np.arange(len(X))
        drift = np.nan_to_num(X - example) * self._reads
        drift[rows, features] = 0
        partner = (abs(drift) * rng.random(X.shape)).argmax(axis=1)
        was, now = example[rows, partner], X[rows, partner]
        kept, own = example[rows, features], X[rows, features]
        step = np.maximum(
            space.width[features] * log_uniform(rng, 1e-3, 1, len(X)), space.step[features]
        )
        # A linear tie's slope is mostly a simple fraction, and shows in any row mended before.
        above, below = rng.choice(_FACTORS, (2, len(X)))
        mended = self._mended[rng.integers(len(self._mended), size=len(X))] - example
        run = mended[rows, partner]
        seen = np.divide(mended[rows, features], run, out=above / below, where=run != 0)
        return np.array(
            [
                kept + (now - was) * signs(rng, len(X)) * above / below,
                kept + (now - was) * seen,
                kept + drift.sum(axis=1),
                kept - drift.sum(axis=1),
                kept + (drift * signs(rng, X.shape)).sum(axis=1),
                kept * np.divide(now, was, out=np.ones(len(X)), where=was != 0),
                now,
                own + step,
                own - step,
                uniform_values(space, features, rng),
            ]
        )
