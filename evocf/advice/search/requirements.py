"""What an option must meet, and the question that asks for it."""

from collections.abc import Collection
from dataclasses import dataclass, field, fields, replace
from typing import NamedTuple

import numpy as np

from evocf.advice.search.grid import Grid, Limits
from evocf.advice.search.survey import NewValue, Survey
from evocf.arrays import Bools, Floats
from evocf.models.calls import Task, each
from evocf.models.judge import Judge, Judgement
from evocf.problem.objectives import distances
from evocf.problem.question import Question
from evocf.problem.space import Space
from evocf.spec.target import Target

_LEAST_GAP = 1e-9
# The share of the margin that the rest of a range must keep. It guards the points not tried.
WITHIN_RANGE = 0.5


class Qualities(NamedTuple):
    """What an option keeps, besides reaching the target."""

    margin: bool = True
    room: bool = True
    round: bool = True
    trend: bool = True

    @property
    def given_up(self) -> tuple[str, ...]:
        return tuple(name for name, kept in self._asdict().items() if not kept)


NO_QUALITIES = Qualities(margin=False, room=False, round=False, trend=False)
# From giving up nothing to giving up all three. Each option then keeps what it can of the margin.
_BEST_FIRST = (
    Qualities(),
    Qualities(room=False),
    Qualities(trend=False),
    Qualities(room=False, round=False),
    Qualities(room=False, trend=False),
    Qualities(room=False, round=False, trend=False),
)


class Demands(NamedTuple):
    """What one attempt asks for.

    With `on_seen`, numbers stay on their few seen values. With `direct`, a step must move the
    model itself, and not only through the cells that follow it.
    """

    qualities: Qualities = Qualities()
    on_seen: bool = True
    direct: bool = True


def demands_in_turn(has_followers: bool) -> list[Demands]:
    """The first comes twice, since after a failure it can start from the plain search's rows."""
    best, *rest = (Demands(each, on_seen) for on_seen in (True, False) for each in _BEST_FIRST)
    # A total that takes only multiples has no range, but a part of it has.
    return [best, best, *[Demands(direct=False)] * has_followers, *rest]


@dataclass(frozen=True, eq=False)
class Requirements:
    """The qualities as tests for one question. With `smooth`, a bump does not count as margin.

    The arrays hold a person's steps. Other cells follow them to keep the data's relations, unless
    no valid row keeps those, and `tolerated` of them may be broken.
    """

    question: Question
    survey: Survey
    grid: Grid
    margin: float
    room: bool
    trend: bool
    direct: bool
    smooth: bool
    tolerated: int = 0
    _last: dict[bytes, Floats] = field(default_factory=dict)

    def with_followers(self, X: Floats) -> Floats:
        if self.tolerated or not self.question.following:
            return X
        # A batch is asked about several times in a row: for its rules, its frame and its costs.
        if (key := X.tobytes()) not in self._last:
            self._last.clear()
            self._last[key] = self.question.with_followers(X)
        return self._last[key]

    def could_be_real(self, X: Floats) -> Bools:
        return self.question.following.n_broken(self.with_followers(X)) <= self.tolerated

    def efforts(self, X: Floats) -> Floats:
        """What each aim asks for: its distance plus its number of changes, followers included."""
        question, X = self.question, self.with_followers(X)
        changed = question.space.changed(X)
        return np.asarray(distances(question, X, changed) / question.unit + changed.sum(axis=1))

    def least_ends(self, X: Floats) -> Floats:
        return self.grid.roomy(X) if self.room else X

    def depths(self, X: Floats, aims: Floats | None = None, *, exact: bool = False) -> Task[Floats]:
        """How far inside the target each row lies; below 0 if it is not valid.

        A row in the ranges of one of the `aims` may move only the cells that its letter names.
        """
        question, depth = self.question, np.full(len(X), -np.inf)
        named = True if aims is None else question.space.changed(self.with_followers(aims))
        is_told = self.could_be_real(X)
        X = self.with_followers(X)
        is_told &= (named | ~question.space.changed(X)).all(axis=1)
        obeying = np.flatnonzero(is_told)[question.obeys_rules(X[is_told])]
        for batch in question.deadline.batches(len(obeying)):
            asked = obeying[batch]
            judgement = yield from question.read(X[asked], exact=exact)
            inside = np.nan_to_num(self.survey.depth(judgement.signal), nan=-np.inf, posinf=np.inf)
            reaches = judgement.gap <= question.target.tolerance
            depth[asked] = np.where(reaches, inside.clip(min=0), inside.clip(max=-_LEAST_GAP))
        return depth

    def margins_kept(self, X: Floats) -> Task[Floats]:
        """How much of the margin each aim keeps; below 0 if it is not valid, or lacks room."""
        depths = yield from self.depths(X)
        corners, around = yield from each([self.corners(X), self.surroundings(X, depths)])
        kept = np.min([depths, corners / WITHIN_RANGE, around.clip(0, self.margin)], axis=0)
        return np.asarray(kept)

    def corners(self, X: Floats) -> Task[Floats]:
        """The least depth at the ranges' far ends: all at once, and every other one, each way."""
        far = self.least_ends(X)
        odd = np.cumsum(abs(far - X) > 0, axis=1) % 2 == 1
        corners = np.stack([far, np.where(odd, far, X), np.where(odd, X, far)], axis=1)
        new = (abs(corners - X[:, None]) > 0).any(axis=2)
        new[:, 1] &= new[:, 2]
        depths = np.full(new.shape, np.inf)
        depths[new] = yield from self.depths(corners[new], X[new.nonzero()[0]])
        return np.asarray(depths.min(axis=1))

    def surroundings(self, X: Floats, depths: Floats) -> Task[Floats]:
        """The depth of the mean signal around each row, if that counts, or else the row's own."""
        if not (self.smooth and self.margin):
            return depths
        survey, rows = self.survey, self.question.with_effects(self.with_followers(X))
        signal = survey.low + depths if survey.low > -np.inf else survey.high - depths
        return survey.depth((yield from survey.smoothed(rows, signal)))


class AdviceQuestion(Question):
    """A row is valid if it keeps the margin, and so do its far corners and its surroundings.

    Its signal is that of whichever of these fares worst.
    """

    def __init__(
        self, requirements: Requirements, banned: Collection[NewValue], limits: Limits | None = None
    ) -> None:
        asked, survey, self._requirements = requirements.question, requirements.survey, requirements
        shared = {each.name: getattr(asked, each.name) for each in fields(asked)}
        # Its cells follow in `priced`, and so are not repaired for.
        shared["constraints"] = replace(asked.constraints, relations=False)
        super().__init__(**shared)
        self.rules = [requirements.could_be_real, *self.rules]
        low, high = survey.low + requirements.margin, survey.high - requirements.margin
        self.target = Target.between(min(low, high), high)
        self.judge = Judge([], self.target)  # it only tells the search which signals are valid
        axes = requirements.grid.within(limits)
        for feature, value in banned:
            own = asked.space.origin[feature]
            values = axes[feature].values() if axes[feature].size < 1e4 else np.array([value])
            share = (values - own) / (value - own)  # a bump is seldom twice as wide
            near = (share > 0) & (share < 2) if asked.space.numeric[feature] else values == value
            axes[feature] = axes[feature].among(values[~near])
        self.space = Space(self.decoder, self.constraints, axes)

    def priced(self, X: Floats) -> Floats:
        return self._requirements.with_followers(X)

    def with_effects(self, X: Floats) -> Floats:
        return super().with_effects(self.priced(X))

    def read_own(self) -> Task[Judgement]:
        return self.read(self.space.origin[None])

    def read(self, X: Floats, *, exact: bool = False) -> Task[Judgement]:
        requirements, survey = self._requirements, self._requirements.survey
        own = yield from requirements.question.read(self.priced(X))
        clearance = survey.depth(own.signal) - requirements.margin
        missed = own.gap > requirements.question.target.tolerance
        clearance = np.where(missed, np.fmin(clearance, -_LEAST_GAP), clearance)
        # Only rows that pass by themselves are worth the further predictions.
        if len(rows := np.flatnonzero(clearance >= 0)):
            margin, depths = requirements.margin, survey.depth(own.signal[rows])
            tests = [requirements.corners(X[rows]), requirements.surroundings(X[rows], depths)]
            corners, around = yield from each(tests)
            corners = np.nan_to_num(
                corners - WITHIN_RANGE * margin, neginf=-max(margin, _LEAST_GAP)
            )
            clearance[rows] = np.min([clearance[rows], corners, around - margin], axis=0)
        clearance = clearance.clip(min=-1e300, max=1e300)
        from_below = own.signal - survey.low <= survey.high - own.signal
        signal = np.where(from_below, self.target.low + clearance, self.target.high - clearance)
        signal[~np.isfinite(own.gap)] = np.nan
        gap = np.where(np.isfinite(own.gap), (-clearance).clip(min=0), np.inf)
        if ((own.signal >= 0) & (own.signal <= 1)).all():  # so that it still reads as a probability
            signal = signal.clip(0, 1)
        return Judgement(own.prediction, gap, signal, np.zeros(len(X), bool))
