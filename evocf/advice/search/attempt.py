"""One attempt at options: the search for rows that meet the requirements, then their ranges."""

import numpy as np
from numpy.random import Generator

from evocf.advice.search.picking import Shortlist, easiest_first
from evocf.advice.search.requirements import AdviceQuestion, Requirements
from evocf.advice.search.survey import NewValue
from evocf.advice.search.widening import OptionRanges, widen
from evocf.arrays import Floats
from evocf.question.judging.calls import Task, each
from evocf.search.method import Method, ProveBox
from evocf.search.neighbours import Neighbours
from evocf.search.problem import CounterfactualProblem
from evocf.search.solving import solve

SHARE_PER_SEARCH = 0.3  # of a time limit, which leaves time to try the ranges
_MOST_SEARCHES = 3  # each without the steps that went against the trend
_MOST_PICKS = 8  # rounds of picking options and trying their ranges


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
