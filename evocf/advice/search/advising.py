"""The search for one row's options. It gives up their qualities in turn, until it finds some."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator

from evocf.advice.search.grid import Grid
from evocf.advice.search.picking import Shortlist
from evocf.advice.search.requirements import AdviceQuestion, Qualities, Requirements
from evocf.advice.search.survey import NewValue, Survey
from evocf.advice.search.widening import OptionRanges, widen
from evocf.arrays import Floats
from evocf.question.judging.calls import Task, each
from evocf.question.judging.deadline import Deadline, OutOfTime
from evocf.question.question import Question
from evocf.search.checks.confirming import EDGE_CHECKS
from evocf.search.evolution import Evolution
from evocf.search.history import History
from evocf.search.method import Method
from evocf.search.problem import CounterfactualProblem
from evocf.search.solving import Outcome, check, solve

MAX_OPTIONS = 20
# From giving up nothing to giving up everything. The first that has an option is used.
_FROM_BEST_TO_LEAST = (
    Qualities(),
    Qualities(margin=0.5),
    Qualities(margin=0),
    Qualities(room=False),
    Qualities(trend=False),
    Qualities(margin=0, room=False),
    Qualities(round=False, room=False),
    Qualities(margin=0, room=False, round=False),
    Qualities(margin=0, trend=False),
    Qualities(room=False, trend=False),
    Qualities(margin=0, room=False, trend=False),
    Qualities(margin=0, room=False, round=False, trend=False),
)
# A round grid is small, and each promising row takes about ten predictions.
DEFAULT_METHOD = Evolution(max_evaluations=2000, generations=8)
_MOST_SEARCHES = 3  # per attempt, each without the steps that went against the trend
_MOST_PICKS = 8  # rounds of picking options and trying their ranges
_FOR_SEARCHING = 0.3  # of a time limit, for each search


@dataclass(frozen=True, eq=False)
class Counsel:
    """The `outcome` has the options' aims as its entries, or tells why there are none."""

    outcome: Outcome
    margin: float = np.nan
    options: list[OptionRanges] = field(default_factory=list)
    depths: list[float] = field(default_factory=list)
    given_up: tuple[str, ...] = ()


class Adviser:
    """`margin` is None for the default, and `method` for the default too."""

    def __init__(
        self, question: Question, method: Method | None, k: int, margin: float | None, seed: int
    ) -> None:
        self._question, self._problem = question, CounterfactualProblem(question)
        self._k, self._margin, self._seed = k, margin, seed
        self._rng: Generator = np.random.default_rng(seed)
        self._plain = method or Evolution()
        check(self._plain, question)
        self._method = (method or DEFAULT_METHOD)._without_proofs()
        self._prove = self._plain._box_prover(question)

    def advise(self) -> Task[Counsel]:
        question, problem = self._question, self._problem
        own = yield from problem.start()
        if question.is_met(own):
            return Counsel(Outcome(problem, History("already_met")))
        survey, plain = Survey(question, own, self._rng), None
        with suppress(OutOfTime):
            yield from survey.take()
            margin = survey.margin if self._margin is None else self._margin
            for qualities, on_seen in _attempts(margin):
                requirements = self._requirements(survey, qualities, margin, on_seen)
                if options := (yield from self._options(requirements, qualities.trend)):
                    outcome = yield from self._outcome(options)
                    depths = survey.depth(outcome.problem.evaluations.signal[outcome.entries])
                    given_up = qualities._replace(round=qualities.round and on_seen).given_up
                    return Counsel(outcome, margin, options, depths.tolist(), given_up)
                # If a search that asks for no quality finds nothing, giving up more cannot help.
                plain = plain or (yield from solve(problem, self._plain, self._seed))
                if not len(plain.entries):
                    return Counsel(plain, margin)
        reason = "time_limit" if question.deadline.has_passed else "no_new_candidates"
        return Counsel(Outcome(problem, History(reason)))

    def _outcome(self, options: list[OptionRanges]) -> Task[Outcome]:
        """The aims, measured as `explain` would. These few rows are asked for even if late."""
        question = replace(self._question, deadline=Deadline())
        problem = CounterfactualProblem(question, self._problem.neighbours)
        aims = np.array([option.aim for option in options])
        yield from problem.start((yield from self._problem.start()))
        yield from problem.submit(aims, exact=True)
        return Outcome(problem, History("converged"), problem.evaluations.find(aims))

    def _requirements(
        self, survey: Survey, qualities: Qualities, margin: float, on_seen: bool
    ) -> Requirements:
        grid = Grid(self._question, rounded=qualities.round, on_seen=on_seen)
        margin *= qualities.margin
        smooth = self._margin is None and margin > 0
        return Requirements(self._question, survey, grid, margin, qualities.room, smooth)

    def _options(self, requirements: Requirements, with_trend: bool) -> Task[list[OptionRanges]]:
        starts, banned = self._problem.evaluations.X[self._problem.archive.entries], set[NewValue]()
        for _ in range(_MOST_SEARCHES):
            starts = yield from self._candidates(requirements, banned, starts)
            shortlist = Shortlist(self._question, starts)
            steps = shortlist.steps(shortlist.picks(1)) if with_trend else []
            if not (against := (yield from requirements.survey.against_trend(steps))):
                break
            banned |= against
        return (yield from self._tried(requirements, shortlist, with_trend))

    def _candidates(
        self, requirements: Requirements, banned: set[NewValue], starts: Floats
    ) -> Task[Floats]:
        """The valid rows of strategies without a needless change, easiest first."""
        question = AdviceQuestion(requirements, banned)
        if (limit := self._method.time_limit) is not None:
            question.deadline = question.deadline.sooner(_FOR_SEARCHING * limit)
        problem = CounterfactualProblem(question, self._problem.neighbours)
        method = replace(self._method, max_evaluations=self._method.max_evaluations + EDGE_CHECKS)
        outcome = yield from solve(problem, method, self._rng, starts, seeks_blockers=False)
        evaluations, cores = problem.evaluations, outcome.cores
        lean = np.append(problem.archive.minimal, np.fromiter(cores.values(), np.intp))
        entries = np.flatnonzero(
            evaluations.valid & np.isin(evaluations.strategy, evaluations.strategy[lean])
        )
        efforts = evaluations.distance[entries] / question.unit + evaluations.n_changed[entries]
        # Any value fills a missing one at the same distance, and its range extends upwards.
        X = evaluations.X[entries]
        filled = np.nansum((X / question.layout.mad)[:, np.isnan(question.space.origin)], axis=1)
        return X[np.lexsort((filled, efforts))]

    def _tried(
        self, requirements: Requirements, shortlist: Shortlist, with_trend: bool
    ) -> Task[list[OptionRanges]]:
        """The easiest rows on different features whose ranges hold."""
        held: dict[int, OptionRanges] = {}
        with suppress(OutOfTime):
            for _ in range(_MOST_PICKS):
                if not (new := [pick for pick in shortlist.picks(self._k) if pick not in held]):
                    break
                steps = shortlist.steps(new) if with_trend else []
                for feature, value in (yield from requirements.survey.against_trend(steps)):
                    shortlist.open &= shortlist.X[:, feature] != value
                new = [pick for pick in new if shortlist.open[pick]]
                tasks = [
                    widen(requirements, shortlist.X[pick], self._rng, self._prove) for pick in new
                ]
                for pick, option in zip(new, (yield from each(tasks)), strict=True):
                    shortlist.open[pick] = option is not None
                    held |= {} if option is None else {pick: option}
        among = np.isin(np.arange(len(shortlist.X)), list(held))
        return [held[pick] for pick in shortlist.picks(self._k, among)]


def _attempts(margin: float) -> list[tuple[Qualities, bool]]:
    """The qualities to ask for in turn, and whether numbers stay on their few seen values.

    The first comes twice, since after a failure it can start from what the plain search found.
    """
    distinct = dict.fromkeys(
        each if margin else each._replace(margin=1.0) for each in _FROM_BEST_TO_LEAST
    )
    in_turn = [(each, on_seen) for on_seen in (True, False) for each in distinct]
    return [in_turn[0], *in_turn]
