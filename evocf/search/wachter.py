"""The method of Wachter et al. (2017), minimised without gradients."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from evocf.arrays import Floats, Ints
from evocf.question import checks
from evocf.question.calls import Task
from evocf.search import moves
from evocf.search.archive import non_dominated
from evocf.search.ledger import Ledger
from evocf.search.mending import Mender
from evocf.search.method import Method
from evocf.search.sampling import random_rows
from evocf.search.trace import Clock, Step, Trace

_PENALTY_GROWTH = 4.0
_ROUNDS_PER_PENALTY = 8
_RAISES_PLANNED = 6
_KEPT_FOR_CHECKS = 0.05
_PARENTS = 4
# How far inside an interval y′ lies, as a share of the row's own gap.
_INSET = 0.02
_MOVES: dict[moves.Move, float] = {
    moves.cross: 1,
    moves.reset: 1.5,
    moves.rescale: 2,
    moves.rescale_all: 1,
    moves.trade: 3,
    moves.nudge: 2,
    moves.resample: 1,
}


@dataclass(frozen=True, kw_only=True)
class Wachter(Method):
    """One counterfactual per restart, by the method of Wachter et al. (2017).

    Each restart minimises λ·(f(x′) − y′)² + d(x, x′) from a random row, and raises λ fourfold
    until the minimum is valid. It returns its valid row of lowest loss. For an interval or a label,
    y′ lies slightly inside the target.

    Parameters
    ----------
    restarts : int
        The restarts advance together and share model calls.
    max_evaluations : int
        The most distinct rows predicted for one explanation, over all restarts.
    time_limit : float, optional
        Seconds after which no further batch starts.
    penalty : float
        The first λ, with f measured in units of the row's own gap.
    max_raises : int
        How often λ may rise.
    """

    restarts: int = 5
    max_evaluations: int = 12_000
    penalty: float = 1.0
    max_raises: int = 15

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.whole("restarts", self.restarts, 1, 1000)
        checks.positive("penalty", self.penalty)
        checks.whole("max_raises", self.max_raises, 0, 100)

    def _search(self, ledger: Ledger, rng: Generator, clock: Clock) -> Task[Trace]:
        if not ledger.question.space.max_changed:
            return Trace("enumerated")
        ledger.question.judge.distrust()  # a restart ends at a valid row, so that must be certain
        descent = _Descent(ledger, rng, self.restarts)
        trace, penalties = Trace("max_raises"), np.zeros(self.restarts)
        active, chosen = list(range(self.restarts)), np.empty(0, np.intp)
        for raises in range(self.max_raises + 1):
            penalties[active] = self.penalty * _PENALTY_GROWTH**raises
            stages_left = min(self.max_raises + 1 - raises, max(3, _RAISES_PLANNED - raises))
            yield from descent.minimise(active, penalties[active[0]], stages_left, clock)
            ranked = [
                descent.ranked(restart, penalties[restart]) for restart in range(self.restarts)
            ]
            chosen = np.unique(np.concatenate([e[ledger.valid[e]][:1] for e in ranked]))
            front = non_dominated(ledger, chosen)
            reached = {restart: ledger.valid[ranked[restart][0]] for restart in active}
            trace.steps += [
                Step(restart, raises, len(ledger), penalties[restart], float(valid), front)
                for restart, valid in reached.items()
            ]
            active = [restart for restart in active if not reached[restart]]
            if not active or clock.expired or descent.spare <= 0:
                out_of = "time_limit" if clock.expired else "max_evaluations"
                trace.stop_reason = out_of if active else "converged"
                break
        trace.chosen = chosen
        return trace


class _Descent:
    """An evolution strategy per restart. Each sees only the rows that it proposed itself."""

    def __init__(self, ledger: Ledger, rng: Generator, restarts: int) -> None:
        self._ledger, self._rng, self._mender = ledger, rng, Mender(ledger, rng)
        self._seen = [np.empty(0, np.intp)] * restarts

    @property
    def spare(self) -> int:
        return self._ledger.remaining - int(_KEPT_FOR_CHECKS * self._ledger.budget)

    def loss(self, entries: Ints, penalty: float) -> Floats:
        ledger = self._ledger
        gap, signal = ledger.reading.gap[entries], ledger.reading.signal[entries]
        if ledger.question.target.kind == "value":
            off_target = ledger.in_own_gaps(gap)
        else:
            low, high = ledger.question.judge.band
            inset = min(_INSET, float(ledger.in_own_gaps(np.array(high - low))) / 2)
            depth = (
                np.minimum(signal - low, high - signal)
                if ledger.question.target.kind != "label"
                else np.inf
            )
            # Past y′ the miss is 0: a tree's output jumps, and may never come near y′ itself.
            inside = (inset - ledger.in_own_gaps(np.fmax(depth, 0))).clip(min=0)
            off_target = np.where(gap > 0, ledger.in_own_gaps(gap) + inset, inside)
        return np.asarray(penalty * off_target**2 + ledger.distance[entries] / ledger.question.unit)

    def ranked(self, restart: int, penalty: float) -> Ints:
        """The restart's rows by rising loss."""
        seen = self._seen[restart] if len(self._seen[restart]) else np.zeros(1, np.intp)
        return seen[np.argsort(self.loss(seen, penalty), kind="stable")]

    def minimise(
        self, restarts: list[int], penalty: float, stages_left: int, clock: Clock
    ) -> Task[None]:
        size = max(2, self.spare // (stages_left * _ROUNDS_PER_PENALTY * len(restarts)))
        for _ in range(_ROUNDS_PER_PENALTY):
            X = np.vstack([self._children(restart, penalty, size) for restart in restarts])
            yield from self._ledger.add(X[self._mender.mend(X)])
            for restart, entries in zip(
                restarts, self._ledger.find(X).reshape(-1, size), strict=True
            ):
                self._seen[restart] = np.union1d(self._seen[restart], entries[entries > 0])
            if clock.expired or self.spare <= 0:
                return

    def _children(self, restart: int, penalty: float, size: int) -> Floats:
        ledger, rng, question = self._ledger, self._rng, self._ledger.question
        if not len(self._seen[restart]):
            return random_rows(question.space, rng, size)
        ranked = self.ranked(restart, penalty)
        # The best valid row stays a parent: on a plateau, the minimum alone leads back to the row.
        best_valid = ranked[ledger.valid[ranked]][:1]
        parents, mates = rng.choice(
            np.r_[ranked[:_PARENTS], ranked[:1], best_valid.repeat(3)], (2, size)
        )
        shrinks = ledger.valid[parents] ^ (rng.random(size) < 0.25)
        brood = moves.Brood(ledger.X[parents], ledger.X[mates], ledger.X[mates], shrinks)
        X = moves.vary(brood, _MOVES, question, rng)
        if not len(best_valid):
            X[: size // 4] = random_rows(question.space, rng, size // 4)
        return question.space.repair(X, rng.random(X.shape))
