"""Targets as linear conditions on the models' scores."""

from typing import NamedTuple

import numpy as np
from scipy import special

from evocf.arrays import Bools, Floats, Ints
from evocf.proofs.estimator import LEAF
from evocf.proofs.reading import ROUNDINGS, ReadModel

_VOTE = 1 / 64  # multiples of this add up without rounding
_FEW_ROUGH = 0.25  # with more such leaves, ties are rare


class Condition(NamedTuple):
    """A limit on `weights · scores` of one model, with room for that model's rounding.

    A row that reaches the target has at least `needed` in every condition. A row that misses it
    has at most `doubted` in some condition. Each rough leaf on its way widens both by `leeway`.
    """

    model: ReadModel
    weights: Floats
    needed: float
    doubted: float
    leeway: float = 0

    @property
    def room(self) -> float:
        """By how much rounding alone keeps `needed` and `doubted` apart."""
        return 2 * self.model.noise * float(abs(self.weights).sum())

    def negated(self) -> "Condition":
        return self._replace(weights=-self.weights, needed=-self.doubted, doubted=-self.needed)


def conditions_of(read: ReadModel) -> list[Condition]:
    target = read.target
    if not read.model.classes:
        low, high = target.low - target.tolerance, target.high + target.tolerance
        return _between(read, np.ones(1), low, high)
    classes = np.eye(len(read.model.classes))
    wanted = read.model.classes.index(target.name)
    leads = {rival: classes[wanted] - row for rival, row in enumerate(classes) if rival != wanted}
    if read.at_least is not None and read.estimator.link == "mean":
        return _between(read, classes[wanted], read.at_least, np.inf)
    if odds := _log_odds(read):
        # The rivals together weigh at least as much as each, and at most as all at the highest.
        needed, doubted = odds[0], odds[1] + np.log(len(leads))
        return [Condition(read, lead, needed, doubted) for lead in leads.values()]
    grain, leeway = _grain(read)
    if not grain:
        return [Condition(read, lead, -2 * read.noise, 2 * read.noise) for lead in leads.values()]
    return [  # a tie goes to the first class
        Condition(read, lead, grain * (rival < wanted), -grain * (rival > wanted), leeway)
        for rival, lead in leads.items()
    ]


def standing(read: ReadModel, scores: Floats) -> Ints:
    """For each row of `scores`: 1 if it surely reaches the target, −1 if surely not, else 0."""
    limits = [
        (scores @ c.weights, c.needed - c.leeway, c.doubted + c.leeway) for c in conditions_of(read)
    ]
    if odds := _log_odds(read):
        limits = [(-special.logsumexp([-lead for lead, *_ in limits], axis=0), *odds)]
    standings = [np.where(x < needed, -1, x > doubted) for x, needed, doubted in limits]
    return np.asarray(np.min([np.ones(len(scores), np.intp), *standings], axis=0))


def standing_of_row(models: list[ReadModel], row: Floats) -> int:
    return min(int(standing(read, read.scores(row[None]))[0]) for read in models)


def tangent(read: ReadModel, row: Floats) -> list[Condition]:
    """A condition that cuts off `row`, if several rival classes together leave too little there.

    For any shares π, logsumexp(s) ≥ π·s + entropy(π), with equality at π = softmax(s).
    """
    if len(read.model.classes) < 3 or not (odds := _log_odds(read)):
        return []
    scores = read.scores(row[None])[0]
    wanted = np.arange(len(scores)) == read.model.classes.index(read.target.name)
    shares = special.softmax(np.where(wanted, -np.inf, scores))
    weights, needed = wanted - shares, odds[0] + special.entr(shares).sum()
    return [Condition(read, weights, needed, needed)] if weights @ scores < needed else []


def _between(read: ReadModel, weights: Floats, low: float, high: float) -> list[Condition]:
    estimator, ends = read.estimator, np.array([low, high])
    if estimator.link == "log":
        ends = np.log(ends.clip(np.finfo(float).tiny))
    elif estimator.link == "mean":
        ends = ends * len(estimator.trees)
    room = read.noise + 4 * np.spacing(abs(ends[np.isfinite(ends)]).max(initial=0))
    return [
        Condition(read, sign * weights, sign * end - room, sign * end + room)
        for sign, end in zip((1, -1), ends, strict=True)
        if np.isfinite(end)
    ]


def _log_odds(read: ReadModel) -> tuple[float, float] | None:
    """The least probability under a softmax, if any, as a lead in score: rounded down, and up."""
    if read.at_least is None or read.estimator.link != "softmax":
        return None
    room = read.estimator.precision * (ROUNDINGS + len(read.model.classes))
    low, high = special.logit(np.clip([read.at_least - room, read.at_least + room], 0, 1))
    return float(low) - 2 * read.noise, float(high) + 2 * read.noise


def _grain(read: ReadModel) -> tuple[float, float]:
    """Where ties are exact, a lead that every win has, and the leeway for rough leaves; else 0.

    The nearest row under a forest of whole votes is nearly always a tie, so ties must be decided.
    """
    trees = read.estimator.trees
    if read.estimator.link != "mean":
        return 0, 0
    if len(trees) == 1:
        return float(np.finfo(float).tiny), 0
    if np.mean([is_rough(tree.values[tree.input == LEAF]).mean() for tree in trees]) > _FEW_ROUGH:
        return 0, 0
    grain = min(_VOTE, 1e-7 * len(trees) ** 2)  # above what the program loses in rounding
    return grain, grain + 2 * read.noise


def is_rough(values: Floats) -> Bools:
    """Which leaves have a value that may be rounded in a sum."""
    return np.asarray((values % _VOTE).any(axis=1))
