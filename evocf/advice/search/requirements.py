"""What an option must meet, the values that it may name, and the question that asks for both."""

from collections.abc import Collection
from dataclasses import dataclass, field, fields, replace
from typing import NamedTuple

import numpy as np

from evocf.advice.search.survey import NewValue, Survey
from evocf.arrays import Bools, Floats, Ints
from evocf.models.calls import Task, each
from evocf.models.judge import Judge, Judgement
from evocf.problem.axis import Axis
from evocf.problem.question import Question
from evocf.problem.space import Space
from evocf.spec.features import range_of
from evocf.spec.target import Target

LEAST_CHANGE, ROOM = 0.1, 0.5  # in MADs
_MOST_VALUES = 150  # on each side of the row and of the data's middle; the rest is thinned out
_SLACK = 1e-9  # in floats, 0.3 − 0.2 falls short of 0.1

_LEAST_GAP = 1e-9
# The share of the margin that the rest of a range must keep. It guards the points not tried.
WITHIN_RANGE = 0.5


class Grid:
    """One axis per feature, twice over.

    Attributes
    ----------
    fine
        Every value that a range holds.
    round
        Those that an option may aim for, and that a range may end on.
    """

    def __init__(self, question: Question, *, rounded: bool, on_seen: bool) -> None:
        """With `on_seen`, a number that has few values in the data stays on them."""
        self._space, self._mad = question.space, question.layout.mad
        self.fine, self.round = list(self._space.axes), list(self._space.axes)
        for j, name in enumerate(question.layout.features):
            is_free = self.fine[j].choices is None and name not in question.constraints.steps
            if is_free and self._space.movable[j]:
                if on_seen:
                    self.fine[j] = _on_few_values(self.fine[j], question, j)
                self.round[j] = self._rounded(question, j) if rounded else self.fine[j]

    def _rounded(self, question: Question, j: int) -> Axis:
        axis, own, mad = self.fine[j], self._space.origin[j], self._mad[j]
        if axis.choices is not None:
            return axis
        axis = axis.rounded(mad)
        start = np.clip(np.nan_to_num(own, nan=axis.low), axis.low, axis.high)
        counts = np.geomspace(1, (axis.high - axis.low) / axis.step + 1, _MOST_VALUES).round()
        counts = np.union1d(np.arange(min(_MOST_VALUES, counts[-1] + 1)), counts)
        usual = _middle(question, j) + axis.step * np.arange(-_MOST_VALUES, _MOST_VALUES)
        values = axis.on_grid(np.append(start + axis.step * np.append(-counts, counts), usual))
        values = np.unique(np.append(values, [axis.low, axis.high]).clip(axis.low, axis.high))
        real = values[~(abs(values - own) < LEAST_CHANGE * mad)]
        return axis.among(real if len(real) or axis.may_stay else values)

    def directions(self, X: Floats) -> Floats:
        """Per cell, the way in which its range extends: away from the row, or 0 if it has none."""
        space = self._space
        return np.where(space.origin > X, -1.0, 1.0) * (space.changed(X) & space.numeric)

    def roomy(self, X: Floats) -> Floats:
        """For each row of aims, the nearest far ends that give every range enough room."""
        far, directions = X.copy(), self.directions(X)
        for j in np.flatnonzero(directions.any(axis=0)).tolist():
            rows = np.flatnonzero(directions[:, j])
            wanted = X[rows, j] + directions[rows, j] * ROOM * self._mad[j] * (1 - _SLACK)
            far[rows, j] = self.beyond(j, wanted, directions[rows, j])
        return far

    def beyond(self, j: int, wanted: Floats, directions: Floats) -> Floats:
        """The first round values at or past those `wanted`, or else the axis's end."""
        axis = self.round[j]
        if axis.choices is None:
            nearest = axis.on_grid(wanted)
            short = directions * (wanted - nearest) > 0
            past = axis.on_grid(nearest + short * directions * axis.step, directions)
            return past.clip(axis.low, axis.high)
        above, below = (np.searchsorted(axis.choices, wanted, side) for side in ("left", "right"))
        places: Ints = np.where(directions > 0, above, below - 1)
        return np.asarray(axis.choices[places.clip(0, len(axis.choices) - 1)])


def _middle(question: Question, j: int) -> float:
    known = question.records.known(j) if question.records else np.empty(0)
    declared = range_of(list(question.layout.features.values())[j])
    return float(np.median(known if len(known) else declared))


def _on_few_values(axis: Axis, question: Question, j: int) -> Axis:
    """Unless the user's range goes beyond those values, or their decimals leave none."""
    seen = None if question.records is None else question.records.few_values[j]
    if seen is None:
        return axis
    known = np.append(seen, question.space.origin[j])
    values = seen[(seen >= axis.low) & (seen <= axis.high) & (axis.on_grid(seen) == seen)]
    fits = np.nanmin(known) <= axis.low and axis.high <= np.nanmax(known)
    return axis.among(values) if fits and len(values) else axis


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


class AdviceQuestion(Question):
    """A row is valid if it keeps the margin, and so do its far corners and its surroundings.

    Its signal is that of whichever of these fares worst.
    """

    def __init__(self, requirements: Requirements, banned: Collection[NewValue]) -> None:
        asked, survey, self._requirements = requirements.question, requirements.survey, requirements
        shared = {each.name: getattr(asked, each.name) for each in fields(asked)}
        # Its cells follow in `priced`, and so are not repaired for.
        shared["constraints"] = replace(asked.constraints, relations=False)
        super().__init__(**shared)
        self.rules = [requirements.could_be_real, *self.rules]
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
        depths[new] = yield from requirements.depths(corners[new], X[new.nonzero()[0]])
        least = depths.min(axis=1) - WITHIN_RANGE * requirements.margin
        return np.where(np.isneginf(least), -max(requirements.margin, _LEAST_GAP), least)

    def _surroundings(self, X: Floats, own: Floats) -> Task[Floats]:
        requirements, rows = self._requirements, self.with_effects(X)
        signal = (
            (yield from requirements.survey.smoothed(rows, own)) if requirements.smooth else own
        )
        return requirements.survey.depth(signal) - requirements.margin
