"""One attempt at options: the simplest ways to the target, and one that keeps the margin."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from evocf.advice.search.grid import Limits
from evocf.advice.search.margin import extended, needs_every_step, safest_first, shortened
from evocf.advice.search.ranges import OptionRanges, widen
from evocf.advice.search.requirements import AdviceQuestion, Requirements
from evocf.advice.search.survey import NewValue
from evocf.arrays import Bools, Floats, Ints
from evocf.models.calls import Task, each
from evocf.problem.objectives import Neighbours
from evocf.problem.problem import CounterfactualProblem
from evocf.problem.question import Question
from evocf.search.method import Method, ProveBox
from evocf.search.solve import Outcome, solve

# An alternative is worth a line only if people are like that, and if it can be kept in mind.
_RARE, _LEAST_ROWS = 0.05, 100
_MOST_CHANGES = 3

SHARE_PER_SEARCH = 0.2  # of a time limit, which leaves time for a second one and for the ranges
_MOST_SEARCHES = 3  # each without the steps that went against the trend
_MOST_PICKS = 8  # rounds of picking options and trying their ranges
_MOST_TRIES = 4  # of aims that lie further on, for one option
_FEWEST_SOUGHT = 3  # options, since any of them may be the one that keeps the margin
_DRASTIC_EFFORT = 1  # a drastic step weighs as much as one more change
_MOST_NEAR_MISSES = 200  # of the margin, among which a safer option is sought
_WORTH_AN_OPTION = 0.2  # of the margin; for less, nobody is asked to do more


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

    def __init__(self, question: Question, X: Floats, drastic: Bools | bool = False) -> None:
        self.X, self.open = X, np.ones(len(X), bool)
        self._changed = question.space.changed(X)
        self._moved = question.space.changed(question.with_followers(X))
        # The changes that not every row needs.
        self._optional = self._changed & ~self._changed.all(axis=0)
        rare, drastic = _is_rare(question, X), drastic & self._changed
        self._unlikely = np.asarray(((rare | drastic) & self._optional).any(axis=1))
        self._is_rare: Bools = np.asarray(rare.any(axis=1))
        self._is_drastic: Bools = np.asarray(drastic.any(axis=1))

    def picks(self, k: int, among: Bools | None = None) -> list[int]:
        """The first `k` that share no feature, but those that every row changes."""
        left, picks = self._mildest_first(self.open if among is None else among), list[int]()
        sizes = self._moved.sum(axis=1)
        while len(left) and len(picks) < k:
            picks.append(pick := int(left[0]))
            adds_to_it = self._moved[left][:, self._moved[pick]].all(axis=1)
            overlaps = (self._optional[left] & self._optional[pick]).any(axis=1)
            too_long = sizes[left] > max(_MOST_CHANGES, sizes[picks[0]])
            left = left[~(adds_to_it | overlaps | too_long | self._unlikely[left])]
        return picks

    def _mildest_first(self, among: Bools) -> Ints:
        """A drastic row comes last while a moderate one is left that is no longer and no rarer."""
        sizes, rivals = self._changed.sum(axis=1), among & ~self._is_drastic
        of_any, of_usual = (
            sizes[each].min(initial=self.X.shape[1] + 1)
            for each in (rivals, rivals & ~self._is_rare)
        )
        is_needless = self._is_drastic & (sizes >= np.where(self._is_rare, of_any, of_usual))
        return np.append(np.flatnonzero(among & ~is_needless), np.flatnonzero(among & is_needless))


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

    The *simple* options have only the steps that the target needs. Each goes on towards the margin
    as far as is moderate. If none gets there, a search for the margin adds a *safe* option.

    Attributes
    ----------
    aims
        The rows that reach the target, easiest first. Their ranges have not been tried.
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
        k: int,
    ) -> None:
        self._requirements, self._question = requirements, requirements.question
        self._method, self._neighbours, self._prove, self._rng = method, neighbours, prove, rng
        self._k, self._sought = k, max(k, _FEWEST_SOUGHT) if requirements.margin else k
        self.aims: Floats = np.empty((0, len(self._question.space.origin)))
        self.was_cut_short = False
        self._shortlist = Shortlist(self._question, self.aims)
        self._simple: dict[int, OptionRanges] = {}  # by position in the aims
        self._safe: list[OptionRanges] = []
        self._banned = set[NewValue]()  # the steps that went against the trend

    def run(self, starts: Floats) -> Task[None]:
        requirements, margin = self._requirements, self._requirements.margin
        self.aims = easiest_first((yield from self._search(0.0, starts)))
        yield from self._find_simple()
        if not margin or not (picks := self._picks()):
            return
        grid, first = requirements.grid, self.aims[picks[0]]
        if not any(each.margin >= margin and not self._is_drastic(each) for each in self.options()):
            yield from self._find_safe(starts, grid.moderate(self._question.space.origin))
        if self._most_kept() < margin and grid.is_drastic(first).any():
            yield from self._find_safe(starts, grid.moderate(first))
        # A margin that the user stated is a demand like the target, and may take drastic changes.
        if self._most_kept() < margin and not requirements.smooth:
            yield from self._find_safe(starts, None)
        yield from self._keep_first_easiest(picks[0])

    def options(self) -> list[OptionRanges]:
        """Easiest first. The safest is among them, and so is the simplest if there is a place."""
        found = [*(self._simple[pick] for pick in self._picks()), *self._safe]
        if not found:
            return []
        efforts, places = self._efforts(found), range(len(found))
        safest = min(
            places, key=lambda p: (-found[p].margin, self._is_drastic(found[p]), efforts[p])
        )
        changed = self._question.space.changed(np.array([option.aim for option in found]))
        # An option on the same features as the safest is worth a line only if it is easier.
        is_beaten = (changed == changed[safest]).all(axis=1) & (efforts >= efforts[safest])
        chosen = [safest, *np.flatnonzero(~is_beaten).tolist()][: self._k]
        return [found[place] for place in sorted(chosen, key=lambda p: (efforts[p], p))]

    def _picks(self) -> list[int]:
        has_held = np.isin(np.arange(len(self._shortlist.X)), list(self._simple))
        return self._shortlist.picks(self._sought, among=has_held)

    def _efforts(self, options: list[OptionRanges]) -> Floats:
        return self._requirements.efforts(np.array([option.aim for option in options]))

    def _is_drastic(self, option: OptionRanges) -> bool:
        return bool(self._requirements.grid.is_drastic(option.aim).any())

    def _most_kept(self) -> float:
        return max(option.margin for option in self.options())

    def _search(self, margin: float, starts: Floats, limits: Limits | None = None) -> Task[Outcome]:
        """For rows that keep `margin`. It is repeated while the easiest goes against the trend."""
        requirements = replace(self._requirements, margin=margin)
        for _ in range(_MOST_SEARCHES):
            self._question.deadline.check()
            question = AdviceQuestion(requirements, self._banned, limits)
            if (limit := self._method.time_limit) is not None:
                question.deadline = question.deadline.sooner(SHARE_PER_SEARCH * limit)
            problem = CounterfactualProblem(question, self._neighbours)
            outcome = yield from solve(
                problem, self._method, self._rng, starts, seeks_blockers=False
            )
            self.was_cut_short |= outcome.history.stop_reason == "time_limit"
            starts = easiest_first(outcome)
            self.aims = self.aims if margin else starts
            if not (yield from self._goes_against_trend(starts[:1])).any():
                break
        return outcome

    def _goes_against_trend(self, X: Floats) -> Task[Bools]:
        rows, features = np.nonzero(self._question.space.changed(X) & self._requirements.trend)
        steps = list(zip(features.tolist(), X[rows, features].tolist(), strict=True))
        self._banned |= yield from self._requirements.survey.against_trend(
            steps, self._requirements.direct
        )
        return self._has_banned_step(X)

    def _has_banned_step(self, X: Floats) -> Bools:
        has_step = [X[:, feature] == value for feature, value in self._banned]
        return np.asarray(np.any([np.zeros(len(X), bool), *has_step], axis=0))

    def _find_simple(self) -> Task[None]:
        requirements = self._requirements
        drastic = requirements.grid.is_drastic(self.aims) & (requirements.margin > 0)
        if drastic.any():
            efforts = requirements.efforts(self.aims) + _DRASTIC_EFFORT * drastic.any(axis=1)
            order = np.argsort(efforts, kind="stable")
            self.aims, drastic = self.aims[order], drastic[order]
        self._shortlist = Shortlist(self._question, self.aims, drastic)
        for _ in range(_MOST_PICKS):
            new = [pick for pick in self._shortlist.picks(self._sought) if pick not in self._simple]
            if not new:
                break
            # Near a deadline, one option that is done is worth more than three half done.
            for picks in [[pick] for pick in new] if self._question.deadline.is_near else [new]:
                yield from self._try(picks)

    def _try(self, picks: list[int]) -> Task[None]:
        """Each of the `picks` becomes an option, or is struck off. They share model calls."""
        is_open = self._shortlist.open
        yield from self._goes_against_trend(self.aims[picks])
        is_open &= ~self._has_banned_step(self.aims)
        picks = [pick for pick in picks if is_open[pick]]
        options = yield from each([self._towards_margin(self.aims[pick]) for pick in picks])
        for pick, option in zip(picks, options, strict=True):
            if option is None:
                is_open[pick] = False
            else:
                self._simple[pick] = option

    def _towards_margin(self, aim: Floats, below: float = np.inf) -> Task[OptionRanges | None]:
        """An option on the features of `aim`, whose effort stays `below` a limit if it can."""
        requirements = self._requirements
        if len(X := (extended if requirements.margin else shortened)(requirements, aim)):
            X = X[requirements.efforts(X) < below]
            X = X[(yield from needs_every_step(requirements, X))]
            if option := (yield from self._safest_of(X)):
                return option
        return (yield from widen(replace(requirements, margin=0.0), aim, self._rng, self._prove))

    def _safest_of(self, X: Floats, least: float = 0.0) -> Task[OptionRanges | None]:
        """The best aim whose ranges hold, among those that keep at `least` so much margin."""
        tries = 0
        for aim, margin in (yield from safest_first(self._requirements, X)):
            if margin < least or tries == _MOST_TRIES or self._has_banned_step(aim[None])[0]:
                continue
            tries += 1
            if not (yield from self._goes_against_trend(aim[None]))[0]:
                requirements = replace(self._requirements, margin=margin)
                if option := (yield from widen(requirements, aim, self._rng, self._prove)):
                    return option
        return None

    def _find_safe(self, starts: Floats, limits: Limits | None) -> Task[None]:
        """If no row keeps the whole margin, one of few changes that keeps much more will do."""
        margin, known = self._requirements.margin, [o.aim for o in self._simple.values()]
        outcome = yield from self._search(margin, np.vstack([*known, self.aims, starts]), limits)
        if not len(X := easiest_first(outcome)):
            tried = outcome.problem.evaluations
            most = max(_MOST_CHANGES, self._question.space.changed(known[0]).sum())
            short = np.flatnonzero((tried.n_changed > 0) & (tried.n_changed <= most))
            X = tried.X[short[np.argsort(tried.gap[short], kind="stable")[:_MOST_NEAR_MISSES]]]
        least = min(margin, self._most_kept() + _WORTH_AN_OPTION * margin)
        if option := (yield from self._safest_of(X, least)):
            self._safe = [option]

    def _keep_first_easiest(self, first: int) -> Task[None]:
        """The simplest option gives back margin, if it has grown harder than a longer one."""
        own, space = self._simple[first], self._question.space
        options = self.options()
        rows = self._requirements.with_followers(np.array([own.aim, *(o.aim for o in options)]))
        size, *sizes = space.changed(rows).sum(axis=1)
        longer = [option for option, n in zip(options, sizes, strict=True) if n > size]
        effort, *efforts = self._efforts([own, *longer])
        if self._k > 1 and (below := min(efforts, default=np.inf)) < effort:
            is_the_safe_one = own.margin == self._most_kept()
            if option := (yield from self._towards_margin(self.aims[first], below)):
                self._simple[first] = option
                self._safe = [own] if is_the_safe_one else self._safe
