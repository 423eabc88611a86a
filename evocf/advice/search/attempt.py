"""One attempt at options: it searches for rows, picks among them, and widens their ranges."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from evocf.advice.search.requirements import WITHIN_RANGE, AdviceQuestion, Requirements
from evocf.advice.search.survey import NewValue
from evocf.arrays import Bools, Floats
from evocf.data.encoding import differs
from evocf.models.calls import Task, each
from evocf.problem.objectives import Neighbours
from evocf.problem.problem import CounterfactualProblem
from evocf.problem.question import Question
from evocf.problem.space import Space
from evocf.search.method import Method, ProveBox
from evocf.search.solve import Outcome, solve

_POINTS = 600  # per round; a failing share of 0.5% then shows 19 times in 20
_MOST_ENUMERATED = 2000
_MOST_ROUNDS = 12
_AT_AN_END = 0.3  # of the cells: an additive model is worst in a corner

# An alternative is worth a line only if people are like that, and if it can be kept in mind.
_RARE, _LEAST_ROWS = 0.05, 100
_MOST_CHANGES = 3

SHARE_PER_SEARCH = 0.3  # of a time limit, which leaves time to try the ranges
_MOST_SEARCHES = 3  # each without the steps that went against the trend
_MOST_PICKS = 8  # rounds of picking options and trying their ranges


class OptionRanges(NamedTuple):
    """The ranges run from `aim` to `far`, which are equal in every other cell."""

    aim: Floats
    far: Floats
    checked: int
    proven: bool


def widen(
    requirements: Requirements, aim: Floats, rng: Generator, prove: ProveBox | None = None
) -> Task[OptionRanges | None]:
    """From the widest ranges, cut off each point that fails. None if too little room is left."""
    grid, checked = requirements.grid, 0
    if differs(requirements.with_followers(aim[None]), aim).any():
        prove = None  # a box holds no cell that follows
    directions, least = grid.directions(aim[None])[0], requirements.least_ends(aim[None])[0]
    ends = np.array([(axis.low, axis.high) for axis in grid.round]).T
    far = np.select([directions < 0, directions > 0], list(ends), aim)
    for round_number in range(_MOST_ROUNDS):
        far = least if round_number == _MOST_ROUNDS - 1 else far
        X, proven = _points(requirements, aim, far, rng)
        depths = yield from requirements.depths(X, aim[None], exact=True)
        checked, failed = checked + len(X), X[depths < WITHIN_RANGE * requirements.margin]
        if not len(failed) and prove is not None and not proven:
            verdict = yield from prove(X, np.minimum(aim, far), np.maximum(aim, far))
            proven, failed = (
                (verdict, failed) if isinstance(verdict, bool) else (False, verdict[None])
            )
        if not len(failed):
            return OptionRanges(aim, far, checked, proven)
        excess = np.nan_to_num(directions * (failed - least)) / requirements.question.layout.mad
        if (excess <= 0).all(axis=1).any():
            return None
        # A point that is too far in one range alone shows which range to cut.
        clear = (excess > 0).sum(axis=1) == 1
        failed, excess = (failed[clear], excess[clear]) if clear.any() else (failed, excess)
        for j in np.unique(excess.argmax(axis=1)):
            first = (directions[j] * failed[excess.argmax(axis=1) == j, j]).min() * directions[j]
            inside = np.nextafter(first, -directions[j] * np.inf)
            far = far.copy()
            far[j] = grid.beyond(j, np.array([inside]), -directions[[j]])[0]
    return None


def _points(
    requirements: Requirements, aim: Floats, far: Floats, rng: Generator
) -> tuple[Floats, bool]:
    """Rows within the ranges, and whether they are all that there are."""
    question, ranged = requirements.question, np.flatnonzero(abs(far - aim) > 0)
    low, high = np.minimum(aim, far), np.maximum(aim, far)
    axes = [requirements.grid.fine[j].between(low[j], high[j]) for j in ranged]
    if np.prod([axis.size for axis in axes]) <= _MOST_ENUMERATED:
        values = [grid.ravel() for grid in np.meshgrid(*(axis.values() for axis in axes))]
        X = np.tile(aim, (len(values[0]) if values else 1, 1))
        X[:, ranged] = np.transpose(values)
        return X, True
    shape = _POINTS, len(ranged)
    # Half of the points crowd towards the aim, where the data is and people will end up.
    shares = rng.random(shape) ** rng.choice([1, 4], (_POINTS, 1))
    shares = np.where(rng.random(shape) < _AT_AN_END * (len(ranged) > 1), shares > 0.6, shares)
    alone = np.eye(len(ranged))[rng.integers(len(ranged), size=_POINTS // 4)]
    shares = np.vstack(
        [np.eye(len(ranged)), 0 * alone[:1], shares, alone * rng.random(alone.shape)]
    )
    X = np.tile(aim, (len(shares), 1))
    X[:, ranged] += shares * (far - aim)[ranged]
    fine = Space(question.decoder, question.constraints, requirements.grid.fine)
    return np.unique(np.where(np.isnan(X), X, fine.repair(X).clip(low, high)), axis=0), False


def easiest_first(outcome: Outcome) -> Floats:
    """The valid rows of those strategies that have no needless change."""
    question, evaluations = outcome.problem.question, outcome.problem.evaluations
    lean = np.append(
        outcome.problem.archive.minimal, np.fromiter(outcome.needed_parts.values(), np.intp)
    )
    is_lean = np.isin(evaluations.strategy, evaluations.strategy[lean])
    entries = evaluations.eligible(np.flatnonzero(is_lean))
    efforts = evaluations.distance[entries] / question.unit + evaluations.n_changed[entries]
    # Any value fills a missing one at the same distance, and its range extends upwards.
    X = evaluations.X[entries]
    filled = np.nansum((X / question.layout.mad)[:, np.isnan(question.space.origin)], axis=1)
    return X[np.lexsort((filled, efforts))]


class Shortlist:
    """Rows to aim for, easiest first. A row that is struck off is no longer `open`."""

    def __init__(self, question: Question, X: Floats) -> None:
        self.X, self.open = X, np.ones(len(X), bool)
        self._changed = question.space.changed(X)
        # The changes that not every row needs.
        self._optional = self._changed & ~self._changed.all(axis=0)
        self._rare = np.asarray((_is_rare(question, X) & self._optional).any(axis=1))

    def picks(self, k: int, among: Bools | None = None) -> list[int]:
        """The first `k` that share no feature, but those that every row changes."""
        left, picks = np.flatnonzero(self.open if among is None else among), list[int]()
        sizes = self._changed.sum(axis=1)
        while len(left) and len(picks) < k:
            picks.append(pick := int(left[0]))
            adds_to_it = self._changed[left][:, self._changed[pick]].all(axis=1)
            overlaps = (self._optional[left] & self._optional[pick]).any(axis=1)
            too_long = sizes[left] > max(_MOST_CHANGES, sizes[picks[0]])
            left = left[~(adds_to_it | overlaps | too_long | self._rare[left])]
        return picks

    def steps(self, picks: list[int]) -> list[tuple[int, float]]:
        rows, features = np.nonzero(self._changed[picks])
        return list(zip(features.tolist(), self.X[picks][rows, features].tolist(), strict=True))


def _is_rare(question: Question, X: Floats) -> Bools:
    """Which changes lead a number out into a tail of the data."""
    space, rare = question.space, np.zeros(X.shape, bool)
    for j in np.flatnonzero(space.changed(X).any(axis=0) & space.numeric).tolist():
        if question.records and len(known := question.records.known(j)) >= _LEAST_ROWS:
            low, high = np.quantile(known, [_RARE, 1 - _RARE])
            rare[:, j] = np.where(X[:, j] < space.origin[j], X[:, j] < low, X[:, j] > high)
    return rare


class Attempt:
    """Filled in as it goes, so that what it found is there whenever the time runs out.

    Attributes
    ----------
    aims
        The rows that the searches found, easiest first. Their ranges have not been tried.
    was_cut_short
        Whether a search ran out of its share of the time.
    """

    def __init__(
        self,
        requirements: Requirements,
        method: Method,
        neighbours: Neighbours | None,
        prove: ProveBox | None,
        rng: Generator,
    ) -> None:
        self.requirements, self._question = requirements, requirements.question
        self._method, self._neighbours, self._prove, self._rng = method, neighbours, prove, rng
        self.aims: Floats = np.empty((0, len(self._question.space.origin)))
        self.was_cut_short = False
        self._held: dict[int, OptionRanges] = {}  # by position in the aims

    def run(self, starts: Floats, k: int) -> Task[None]:
        yield from self.search(starts)
        yield from self._try_ranges(Shortlist(self._question, self.aims), k)

    def search(self, starts: Floats) -> Task[None]:
        """Finds the `aims`."""
        banned = set[NewValue]()
        for _ in range(_MOST_SEARCHES):
            self.aims = starts = yield from self._search(starts, banned)
            shortlist = Shortlist(self._question, self.aims)
            against = yield from self._against_trend(shortlist, shortlist.picks(1))
            if not against:
                break
            banned |= against

    def first_to_hold(self, aims: Floats) -> Task[OptionRanges | None]:
        """The first of these aims that makes an option. They replace those of the search."""
        self.aims, self._held = aims, {}
        yield from self._try_ranges(Shortlist(self._question, aims), 1)
        return next(iter(self._held.values()), None)

    def options(self, k: int) -> list[OptionRanges]:
        """The easiest aims on different features whose ranges held."""
        has_held = np.isin(np.arange(len(self.aims)), list(self._held))
        picks = Shortlist(self._question, self.aims).picks(k, among=has_held)
        return [self._held[pick] for pick in picks]

    def _search(self, starts: Floats, banned: set[NewValue]) -> Task[Floats]:
        self._question.deadline.check()
        question = AdviceQuestion(self.requirements, banned)
        if (limit := self._method.time_limit) is not None:
            question.deadline = question.deadline.sooner(SHARE_PER_SEARCH * limit)
        problem = CounterfactualProblem(question, self._neighbours)
        outcome = yield from solve(problem, self._method, self._rng, starts, seeks_blockers=False)
        self.was_cut_short |= outcome.history.stop_reason == "time_limit"
        return easiest_first(outcome)

    def _against_trend(self, shortlist: Shortlist, picks: list[int]) -> Task[set[NewValue]]:
        steps = shortlist.steps(picks) if self.requirements.trend else []
        return self.requirements.survey.against_trend(steps)

    def _try_ranges(self, shortlist: Shortlist, k: int) -> Task[None]:
        for _ in range(_MOST_PICKS):
            new = [pick for pick in shortlist.picks(k) if pick not in self._held]
            if not new:
                break
            if self._question.deadline.is_set:
                # One at a time, since one option that is done is worth more than three half done.
                for pick in new:
                    yield from self._try(shortlist, [pick])
            else:
                yield from self._try(shortlist, new)

    def _try(self, shortlist: Shortlist, picks: list[int]) -> Task[None]:
        """Each of the `picks` becomes an option, or is struck off. They share model calls."""
        for feature, value in (yield from self._against_trend(shortlist, picks)):
            shortlist.open &= self.aims[:, feature] != value
        picks = [pick for pick in picks if shortlist.open[pick]]
        tasks = [widen(self.requirements, self.aims[p], self._rng, self._prove) for p in picks]
        for pick, ranges in zip(picks, (yield from each(tasks)), strict=True):
            if ranges is None:
                shortlist.open[pick] = False
            else:
                self._held[pick] = ranges
