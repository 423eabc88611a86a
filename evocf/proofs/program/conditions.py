"""Targets as linear conditions on the models' scores, and what cells and leaves add to each."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from evocf.arrays import Bools, Floats, Ints
from evocf.proofs.program.cells import FeatureCells
from evocf.proofs.program.leaves import Region, TreeLeaves
from evocf.proofs.reading import ROUNDINGS, ReadModel

MISSES, TOO_CLOSE, REACHES = -1, 0, 1
_VOTE = 1 / 64  # multiples of this add up without rounding
_FEW_INEXACT = 0.25  # with more such leaves, ties are rare


class Condition(NamedTuple):
    """A limit on `weights · scores` of one model, with room for that model's rounding.

    A row that reaches the target has at least `needed` in every condition. A row that misses it
    has at most `enough` in some condition. Each inexact leaf on its way widens both by `allowance`.
    """

    model: ReadModel
    weights: Floats
    needed: float
    enough: float
    allowance: float = 0

    @property
    def room(self) -> float:
        """By how much rounding alone keeps `needed` and `enough` apart."""
        return 2 * self.model.rounding_error * float(abs(self.weights).sum())

    def negated(self) -> "Condition":
        return self._replace(weights=-self.weights, needed=-self.enough, enough=-self.needed)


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
        needed, enough = odds[0], odds[1] + np.log(len(leads))
        return [Condition(read, lead, needed, enough) for lead in leads.values()]
    least_lead, allowance = _least_lead(read)
    if not least_lead:
        return [
            Condition(read, lead, -2 * read.rounding_error, 2 * read.rounding_error)
            for lead in leads.values()
        ]
    return [  # a tie goes to the first class
        Condition(
            read, lead, least_lead * (rival < wanted), -least_lead * (rival > wanted), allowance
        )
        for rival, lead in leads.items()
    ]


def side_of_target(read: ReadModel, scores: Floats) -> Ints:
    """For each row of `scores`: `REACHES`, `MISSES`, or `TOO_CLOSE` if rounding decides."""
    limits = [
        (scores @ c.weights, c.needed - c.allowance, c.enough + c.allowance)
        for c in conditions_of(read)
    ]
    if odds := _log_odds(read):
        limits = [(-special.logsumexp([-lead for lead, *_ in limits], axis=0), *odds)]
    sides = np.full(len(scores), REACHES)
    for lead, needed, enough in limits:
        side = np.select([lead < needed, lead > enough], [MISSES, REACHES], TOO_CLOSE)
        sides = np.minimum(sides, side)
    return sides


def side_of_row(models: list[ReadModel], row: Floats) -> int:
    return min(int(side_of_target(read, read.scores(row[None]))[0]) for read in models)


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
    room = read.rounding_error + 4 * np.spacing(abs(ends[np.isfinite(ends)]).max(initial=0))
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
    return float(low) - 2 * read.rounding_error, float(high) + 2 * read.rounding_error


def _least_lead(read: ReadModel) -> tuple[float, float]:
    """A lead that every win has, and the allowance for inexact leaves. 0 unless ties are exact.

    The nearest row under a forest of whole votes is nearly always a tie, so ties must be decided.
    """
    trees = read.estimator.trees
    if read.estimator.link != "mean":
        return 0, 0
    if len(trees) == 1:
        return float(np.finfo(float).tiny), 0
    if np.mean([is_inexact(tree.leaf_values).mean() for tree in trees]) > _FEW_INEXACT:
        return 0, 0
    least_lead = min(_VOTE, 1e-7 * len(trees) ** 2)  # above what the program loses in rounding
    return least_lead, least_lead + 2 * read.rounding_error


def is_inexact(values: Floats) -> Bools:
    """Which leaves have a value that may be rounded in a sum."""
    return np.asarray((values % _VOTE).any(axis=1))


class TreeGains(NamedTuple):
    """Of one tree: its leaves' regions, their least distances, and their gains by condition."""

    regions: list[Region]
    costs: Floats
    gains: Floats

    def only(self, leaves: Ints) -> "TreeGains":
        return TreeGains(
            [self.regions[at] for at in leaves], self.costs[leaves], self.gains[leaves]
        )


class Contributions:
    """Its arrays end with one entry per condition.

    Attributes
    ----------
    cell_gains
        By feature, what the near and the far end of each cell add through linear models.
    curvature
        The most by which the gains inside cells can be off.
    choices
        The trees, without the leaves from which the best of the rest cannot reach the target.
    """

    def __init__(
        self, conditions: list[Condition], cells: list[FeatureCells], trees: list[TreeLeaves]
    ) -> None:
        self.cell_gains = [np.zeros((2, len(feature.cost), len(conditions))) for feature in cells]
        self.needed, self.curvature = np.zeros((2, len(conditions)))
        for at, (read, weights, needed, *_) in enumerate(conditions):
            self.needed[at] = needed - weights @ read.start
            if read.is_linear:
                for cell_gains, feature in zip(self.cell_gains, cells, strict=True):
                    cell_gains[..., at] = feature.score_changes[read] @ weights
                    self.curvature[at] += feature.curvature[read] * abs(weights).sum()
        self.needed -= self.curvature
        self.choices = [
            _tree_gains(tree, conditions)
            for tree in trees
            if any(condition.model is tree.model for condition in conditions)
        ]
        best_leaves = [choice.gains.max(axis=0) for choice in self.choices]
        best_cells = [gains.max(axis=(0, 1)) for gains in self.cell_gains]
        total = np.sum([*best_leaves, *best_cells], axis=0)
        for at, (choice, best) in enumerate(zip(self.choices, best_leaves, strict=True)):
            can_reach = (choice.gains + (total - best) >= self.needed).all(axis=1)
            self.choices[at] = choice.only(np.flatnonzero(can_reach))
        has_leaves = all(choice.regions for choice in self.choices)
        self.in_reach = has_leaves and bool((total >= self.needed).all())

    def keep_nearest(self, count: int) -> float:
        """Keeps the `count` nearest leaves of each tree; gives the distance of the next one."""
        orders = [(choice, np.argsort(choice.costs)) for choice in self.choices]
        self.choices = [choice.only(order[:count]) for choice, order in orders]
        dropped = (choice.costs[order[count:]] for choice, order in orders)
        return min((float(costs[0]) for costs in dropped if len(costs)), default=math.inf)


def _tree_gains(tree: TreeLeaves, conditions: list[Condition]) -> TreeGains:
    """A tree adds only to the conditions of its own model."""
    weights = np.zeros((len(conditions), len(tree.model.start)))
    allowances = np.zeros(len(conditions))
    for at, condition in enumerate(conditions):
        if condition.model is tree.model:
            weights[at], allowances[at] = condition.weights, condition.allowance
    gains = tree.values @ weights.T + np.outer(is_inexact(tree.values), allowances)
    return TreeGains(tree.regions, tree.costs, gains)
