"""What an option must meet, and the question that puts this to the search."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from evocf.advice.search.grid import Grid
from evocf.advice.search.survey import NewValue, Survey
from evocf.arrays import Floats
from evocf.question.judging.calls import Task, each
from evocf.question.judging.judge import Judge, Judgement
from evocf.question.question import Question
from evocf.question.space import Space
from evocf.question.target import Target

_LEAST_GAP = 1e-9
# The share of the margin that the rest of a range must keep. It guards the points not tried.
WITHIN_RANGE = 0.5


class Qualities(NamedTuple):
    """What an option keeps, besides reaching the target. `margin` is a share of the margin."""

    margin: float = 1.0
    room: bool = True
    round: bool = True
    trend: bool = True

    @property
    def given_up(self) -> tuple[str, ...]:
        return tuple(name for name, kept in self._asdict().items() if kept < 1)


NO_QUALITIES = Qualities(margin=0, room=False, round=False, trend=False)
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
    NO_QUALITIES,
)


def in_turn(margin: float) -> list[tuple[Qualities, bool]]:
    """The qualities to ask for in turn, and whether numbers stay on their few seen values.

    The first comes twice, since after a failure it can start from what the plain search found.
    """
    # A margin of 0 cannot be given up.
    distinct = dict.fromkeys(q if margin else q._replace(margin=1.0) for q in _FROM_BEST_TO_LEAST)
    turns = [(qualities, on_seen) for on_seen in (True, False) for qualities in distinct]
    return [turns[0], *turns]


@dataclass(frozen=True, eq=False)
class Requirements:
    """The qualities as tests for one question. With `smooth`, a bump does not count as margin."""

    question: Question
    survey: Survey
    grid: Grid
    margin: float
    room: bool
    trend: bool
    smooth: bool

    def least_ends(self, X: Floats) -> Floats:
        return self.grid.roomy(X) if self.room else X

    def depths(self, X: Floats, *, exact: bool = False) -> Task[Floats]:
        """How far inside the target each row lies; below 0 if it is not valid."""
        question, depth = self.question, np.full(len(X), -np.inf)
        obeying = np.flatnonzero(question.obeys_rules(X))
        for batch in question.deadline.batches(len(obeying)):
            asked = obeying[batch]
            judgement = yield from question.read(X[asked], exact=exact)
            inside = np.nan_to_num(self.survey.depth(judgement.signal), nan=-np.inf, posinf=np.inf)
            reaches = judgement.gap <= question.target.tolerance
            depth[asked] = np.where(reaches, inside.clip(min=0), inside.clip(max=-_LEAST_GAP))
        return depth


class AdviceQuestion(Question):
    """A row is valid if it keeps the margin, and so do its far corners and its surroundings.

    Its signal is that of whichever of these fares worst.
    """

    def __init__(self, requirements: Requirements, banned: Collection[NewValue]) -> None:
        asked, survey, self._requirements = requirements.question, requirements.survey, requirements
        super().__init__(*(getattr(asked, field.name) for field in fields(asked)))
        low, high = survey.low + requirements.margin, survey.high - requirements.margin
        self.target = Target.between(min(low, high), high)
        self.judge = Judge([], self.target)  # it only tells the search which signals are valid
        axes = list(requirements.grid.round)
        for feature, value in banned:
            own = asked.space.origin[feature]
            values = axes[feature].values() if axes[feature].size < 1e4 else np.array([value])
            share = (values - own) / (value - own)  # a bump is seldom twice as wide
            near = (share > 0) & (share < 2) if asked.space.numeric[feature] else values == value
            axes[feature] = axes[feature].among(values[~near])
        self.space = Space(self.decoder, self.constraints, axes)

    def read_own(self) -> Task[Judgement]:
        return self.read(self.space.origin[None])

    def read(self, X: Floats, *, exact: bool = False) -> Task[Judgement]:
        requirements, survey = self._requirements, self._requirements.survey
        own = yield from requirements.question.read(X)
        clearance = survey.depth(own.signal) - requirements.margin
        missed = own.gap > requirements.question.target.tolerance
        clearance = np.where(missed, np.fmin(clearance, -_LEAST_GAP), clearance)
        # Only rows that pass by themselves are worth the further predictions.
        if len(rows := np.flatnonzero(clearance >= 0)):
            tests = [self._corners(X[rows]), self._surroundings(X[rows], own.signal[rows])]
            clearance[rows] = np.min([clearance[rows], *(yield from each(tests))], axis=0)
        clearance = clearance.clip(min=-1e300, max=1e300)
        from_below = own.signal - survey.low <= survey.high - own.signal
        signal = np.where(from_below, self.target.low + clearance, self.target.high - clearance)
        signal[~np.isfinite(own.gap)] = np.nan
        gap = np.where(np.isfinite(own.gap), (-clearance).clip(min=0), np.inf)
        if ((own.signal >= 0) & (own.signal <= 1)).all():  # so that it still reads as a probability
            signal = signal.clip(0, 1)
        return Judgement(own.prediction, gap, signal, np.zeros(len(X), bool))

    def _corners(self, X: Floats) -> Task[Floats]:
        """The ranges' far ends: all at once, and every other one, each way."""
        requirements = self._requirements
        far = requirements.least_ends(X)
        odd = np.cumsum(abs(far - X) > 0, axis=1) % 2 == 1
        corners = np.stack([far, np.where(odd, far, X), np.where(odd, X, far)], axis=1)
        new = (abs(corners - X[:, None]) > 0).any(axis=2)
        new[:, 1] &= new[:, 2]
        depths = np.full(new.shape, np.inf)
        depths[new] = yield from requirements.depths(corners[new])
        least = depths.min(axis=1) - WITHIN_RANGE * requirements.margin
        return np.where(np.isneginf(least), -max(requirements.margin, _LEAST_GAP), least)

    def _surroundings(self, X: Floats, own: Floats) -> Task[Floats]:
        requirements, rows = self._requirements, self.outcomes(X)
        signal = (
            (yield from requirements.survey.smoothed(rows, own)) if requirements.smooth else own
        )
        return requirements.survey.depth(signal) - requirements.margin
