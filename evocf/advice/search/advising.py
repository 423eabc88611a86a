"""The search for one row's options. It gives up their qualities in turn, until it finds some."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from evocf.advice.reasons import Reason, find_reasons
from evocf.advice.search.attempt import Attempt, Shortlist, easiest_first
from evocf.advice.search.grid import Grid
from evocf.advice.search.ranges import OptionRanges
from evocf.advice.search.requirements import (
    NO_QUALITIES,
    Demands,
    Qualities,
    Requirements,
    demands_in_turn,
)
from evocf.advice.search.survey import Survey
from evocf.arrays import Floats
from evocf.data.encoding import differs
from evocf.models.calls import Deadline, OutOfTime, Task
from evocf.models.judge import Judgement
from evocf.problem.problem import CounterfactualProblem
from evocf.problem.question import Question
from evocf.search.evolution import Evolution
from evocf.search.method import History, Method
from evocf.search.solve import Outcome, check, solve

MAX_OPTIONS = 20
# A round grid is small, and each promising row takes about ten predictions.
DEFAULT_METHOD = Evolution(max_evaluations=2000, generations=8)
_SHARE_FOR_REASONS, _TIME_FOR_A_FALLBACK = 0.15, 0.3  # of a time limit
_SPENT_WITHOUT_A_FALLBACK = 0.05  # of a time limit
_SHARE_FOR_A_FALLBACK = 0.1  # of the evaluations; the very first valid row is seldom a near one


@dataclass(frozen=True, eq=False)
class AdviceOutcome:
    """The `outcome` has the options' aims as its entries, or tells why there are none.

    `depths` tell how far inside the target each aim lies, and `modest` which of them lack the
    whole margin. `open_ends` has, per feature, the values from which on a range counts as open.
    """

    outcome: Outcome
    margin: float = np.nan
    options: list[OptionRanges] = field(default_factory=list)
    depths: list[float] = field(default_factory=list)
    modest: list[bool] = field(default_factory=list)
    open_ends: Floats | None = None
    given_up: tuple[str, ...] = ()
    reasons: list[Reason] = field(default_factory=list)


class Adviser:
    """Advises one row. `margin` is None for the default, and `method` for the default too.

    The *plain* search is that of `explain`, which asks for no quality. It tells whether anything
    reaches the target at all. Where time is short it comes first, and gives rows to fall back on.
    """

    def __init__(
        self,
        question: Question,
        method: Method | None,
        *,
        k: int,
        margin: float | None,
        reasons: int,
        seed: int,
    ) -> None:
        self._question, self._problem = question, CounterfactualProblem(question)
        self._k, self._seed, self._rng = k, seed, np.random.default_rng(seed)
        self._most_reasons = reasons
        self._has_default_margin = margin is None
        self._margin = np.nan if margin is None else margin  # the survey gives the default
        self._plain_method = method or Evolution()
        check(self._plain_method, question)
        self._method = (method or DEFAULT_METHOD)._without_proofs()
        self._prove = self._plain_method._box_prover(question)
        self._plain: Outcome | None = None
        self._was_cut_short = False
        # The best that is known so far, and the qualities that it is known to have.
        self._options: list[OptionRanges] = []
        self._qualities = NO_QUALITIES
        self._open_ends: Floats | None = None
        self._reasons: list[Reason] = []

    def advise(self) -> Task[AdviceOutcome]:
        own = yield from self._problem.start()
        if self._question.is_met(own):
            return AdviceOutcome(Outcome(self._problem, History("already_met")))
        survey = Survey(self._question, own, self._rng)
        try:
            yield from self._find_fallback(rows=1)
            yield from self._find_reasons(own)  # they also show how quick the model is
            yield from self._find_fallback(rows=self._method.max_evaluations)
            yield from self._find_options(survey)
        except OutOfTime:
            self._was_cut_short = True
        return replace((yield from self._outcome(survey)), reasons=self._reasons)

    def _outcome(self, survey: Survey) -> Task[AdviceOutcome]:
        if self._options:
            return (yield from self._confirmed(survey))
        if self._plain is not None and not len(self._plain.entries):
            return AdviceOutcome(self._plain, self._margin)
        return self._without_options()

    def _find_fallback(self, rows: int) -> Task[None]:
        """Only once the time limit might come before a step of so many `rows` ends."""
        deadline = self._question.deadline
        has_time = deadline.spent < _SPENT_WITHOUT_A_FALLBACK and deadline.fits_one_call(rows)
        if self._plain is None and not has_time:
            self._plain = yield from self._solve_plainly(until=self._test_of_fallback())
            self._fall_back_on(easiest_first(self._plain), NO_QUALITIES)

    def _find_reasons(self, own: Judgement) -> Task[None]:
        self._question.deadline.check()
        limit = self._plain_method.time_limit
        seconds = None if limit is None else _SHARE_FOR_REASONS * limit
        # A generator of their own, so that the options are the same with reasons and without.
        rng = np.random.default_rng(self._seed)
        self._reasons = yield from find_reasons(
            self._question, own, self._most_reasons, seconds, rng
        )

    def _find_options(self, survey: Survey) -> Task[None]:
        yield from survey.take()
        if self._has_default_margin:
            self._margin = survey.margin
        for demands in demands_in_turn(bool(self._question.following)):
            yield from self._find_fallback(rows=self._method.max_evaluations)
            if (yield from self._attempt(survey, demands)):
                return
            self._plain = self._plain or (yield from self._solve_plainly())
            if not len(self._plain.entries):  # so giving up more cannot help
                break
        if not self._was_cut_short:  # with time enough, what no attempt kept is no advice
            self._options = []

    def _solve_plainly(self, until: Callable[[], bool] | None = None) -> Task[Outcome]:
        return solve(self._problem, self._plain_method, self._seed, until=until)

    def _test_of_fallback(self) -> Callable[[], bool]:
        """Tells whether the plain search has a valid row, and has had its share of the budget."""
        method, evaluations = self._plain_method, self._problem.evaluations
        share = self._question.deadline.sooner(_TIME_FOR_A_FALLBACK * (method.time_limit or np.inf))
        enough = _SHARE_FOR_A_FALLBACK * method.max_evaluations

        def has_fallback() -> bool:
            has_had_its_share = share.has_passed or len(evaluations) >= enough
            return has_had_its_share and bool(evaluations.valid.any())

        return has_fallback

    def _new_attempt(self, survey: Survey, demands: Demands) -> Attempt:
        qualities, on_seen, direct = demands
        grid = Grid(self._question, rounded=qualities.round, on_seen=on_seen)
        self._open_ends = np.where(grid.hidden, grid.ends, np.nan)
        requirements = Requirements(
            self._question,
            survey,
            grid,
            margin=self._margin,
            room=qualities.room,
            trend=qualities.trend,
            direct=direct,
            smooth=self._has_default_margin,
            tolerated=self._tolerated,
        )
        neighbours = self._problem.neighbours
        return Attempt(requirements, self._method, neighbours, self._prove, self._rng, self._k)

    @property
    def _tolerated(self) -> int:
        """How many relations the plain search could not keep."""
        if self._plain is None:
            return 0
        return int(min(self._problem.evaluations.n_broken[self._plain.entries], default=0))

    def _starts(self) -> Floats:
        return self._problem.evaluations.X[self._problem.archive.entries]

    def _attempt(self, survey: Survey, demands: Demands) -> Task[bool]:
        """Whether there are options that meet the `demands`."""
        attempt = self._new_attempt(survey, demands)
        kept = demands.qualities._replace(round=demands.qualities.round and demands.on_seen)
        try:
            yield from attempt.run(self._starts())
        except OutOfTime:
            attempt.was_cut_short = True
        self._was_cut_short |= attempt.was_cut_short
        if options := attempt.options():
            self._options, self._qualities = options, kept
            return True
        self._fall_back_on(attempt.aims, kept._replace(room=False, trend=False))
        self._question.deadline.check()
        return False

    def _fall_back_on(self, aims: Floats, qualities: Qualities) -> None:
        """Until ranges have held, an option is a valid row alone."""
        if picks := Shortlist(self._question, aims).picks(self._k):
            self._options = [OptionRanges(aim, aim, checked=1, proven=True) for aim in aims[picks]]
            self._qualities = qualities

    def _confirmed(self, survey: Survey) -> Task[AdviceOutcome]:
        """The options, measured as `explain` would. Their few aims are asked for even if late."""
        question = replace(self._question, deadline=Deadline())
        problem = CounterfactualProblem(question, self._problem.neighbours)
        steps = np.array([option.aim for option in self._options])
        aims = steps if self._tolerated else question.with_followers(steps)
        yield from problem.start((yield from self._problem.start()))
        yield from problem.submit(aims, exact=True)
        question.deadline = self._question.deadline  # nothing else is asked late
        entries = problem.evaluations.find(aims)
        is_valid = (entries >= 0) & problem.evaluations.valid[entries]
        if not is_valid.any():
            return self._without_options()
        history = History("time_limit" if self._was_cut_short else "converged")
        options = list(compress(self._options, is_valid))
        modest = [not option.margin >= self._margin for option in options]  # it may be unknown
        return AdviceOutcome(
            Outcome(problem, history, entries[is_valid], followers=differs(aims, steps)[is_valid]),
            self._margin,
            options=options,
            depths=survey.depth(problem.evaluations.signal[entries[is_valid]]).tolist(),
            modest=modest,
            open_ends=self._open_ends,
            given_up=self._qualities._replace(margin=not all(modest)).given_up,
        )

    def _without_options(self) -> AdviceOutcome:
        history = History("time_limit" if self._was_cut_short else "no_new_candidates")
        return AdviceOutcome(Outcome(self._problem, history), self._margin)
