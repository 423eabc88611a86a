"""Offspring for a model without a slope, such as a rule system or one tree.

Far rows find valid ones, which are then made smaller by asking only whether they stay valid.
"""

import numpy as np
from numpy.random import Generator

from evocf.arrays import Bools, Floats, Ints
from evocf.draws import pick
from evocf.nsga2.sampling import far_rows
from evocf.problem.objectives import cell_distances
from evocf.problem.problem import CounterfactualProblem

_MOST_CHANGES = 100  # more would seldom leave the row's other conditions intact
_DENSITY = (0.3, 1.5)  # the share of the features that a row changes; above 1, all of them
_REACH = (0.25, 1)  # of the nearest distance: the most that one change of a row may take

_POINTS = 6  # per number and generation: five generations resolve one part in 10,000
_MOST_NUMBERS = 12  # in one bisection; each takes rows of its own
_MOST_GROUPS = 28  # each takes a row, and the few that matter should not hold many changes
_FEWEST_PARED = 3  # changes; bisecting tries to undo each of fewer
_MOST_LEADS = 300  # bounds the time of comparing them with the known strategies
_ALIKE = 0.7  # a row that goes this far along a known one is likely valid for the same reason


def scout(problem: CounterfactualProblem, rng: Generator, size: int) -> Floats:
    """Far rows that leave one feature of each minimal strategy alone, so a valid one is news."""
    space, X = problem.question.space, far_rows(problem, rng, size)
    for strategy in problem.evaluations.changed[problem.archive.minimal]:
        taking = np.flatnonzero(space.changed(X)[:, strategy].all(axis=1))
        rows, features = pick(rng, np.tile(strategy & ~space.forced, (len(taking), 1)))
        X[taking[rows], features] = space.origin[features]
    return X


def undercut(problem: CounterfactualProblem, rng: Generator, size: int) -> Floats:
    """Rows with many changes, each smaller than the nearest distance, to be trimmed if valid.

    Most features do not matter, so one such row tries many pairs and triples at once.
    """
    question, X = problem.question, far_rows(problem, rng, size)
    space, metric = question.space, question.metric
    distance = problem.evaluations.distance[problem.archive.leaders[0]]
    amounts = distance * rng.uniform(*_REACH, (size, 1)) * rng.uniform(-1, 1, X.shape)
    switches = np.where(metric.switches(np.arange(X.shape[1]), X) < abs(amounts), X, space.origin)
    is_sized = space.numeric & ~np.isnan(space.origin)
    X = np.where(is_sized, space.origin + amounts / metric.per_unit, switches)
    share = rng.uniform(*_DENSITY, (size, 1)) * min(1, _MOST_CHANGES / space.movable.sum())
    return np.where(rng.random(X.shape) < share, X, space.origin)


class Paring:
    """Finds the few changes that make a dense row valid, in two generations.

    In the first, each group of its changes is undone alone. In the second, all groups that were
    not missed are undone together.
    """

    def __init__(self, problem: CounterfactualProblem) -> None:
        self._problem = problem
        self._begun: list[tuple[int, Floats]] = []
        self._done: list[int] = []

    def rows(self, size: int) -> Floats:
        evaluations, origin = self._problem.evaluations, self._problem.question.space.origin
        rows = [evaluations.X[:0]]
        for lead, parts in self._begun:
            entries = evaluations.find(parts)
            valid = entries[(entries > 0) & evaluations.valid[entries]]
            is_missed = evaluations.changed[[lead, *valid]].all(axis=0)
            rows.append(np.where(is_missed, evaluations.X[[lead]], origin))
            self._done += [lead, *valid]
        self._begun = []
        for lead in self._leads():
            if sum(map(len, rows)) < size:
                rows.append(parts := self._parts(lead))
                self._begun.append((lead, parts))
        return np.vstack(rows)

    def _parts(self, lead: int) -> Floats:
        evaluations, space = self._problem.evaluations, self._problem.question.space
        features = np.flatnonzero(evaluations.changed[lead] & ~space.forced)
        X = np.tile(evaluations.X[lead], (min(len(features), _MOST_GROUPS), 1))
        X[np.arange(len(features)) % _MOST_GROUPS, features] = space.origin[features]
        return X

    def _leads(self) -> Ints:
        """Dense rows that no sparser one explains. Those of only small changes come first."""
        problem, evaluations = self._problem, self._problem.evaluations
        leads = np.setdiff1d(problem.archive.leaders, self._done)
        leads = leads[evaluations.n_changed[leads] >= _FEWEST_PARED]
        terms = cell_distances(problem.question, np.arange(problem.n_var), evaluations.X[leads])
        largest = (terms * evaluations.changed[leads]).max(axis=1)
        leads = leads[np.argsort(largest, kind="stable")[:_MOST_LEADS]]
        for known in problem.archive.minimal:
            leads = leads[(leads == known) | ~self._goes_along(leads, known)]
        return leads

    def _goes_along(self, entries: Ints, known: int) -> Bools:
        question, evaluations = self._problem.question, self._problem.evaluations
        features = np.flatnonzero(evaluations.changed[known])
        X, row = evaluations.X[np.ix_(entries, features)], evaluations.X[known, features]
        origin, sized = question.space.origin[features], question.space.numeric[features]
        goes_far = sized & ((X - origin) / (row - origin) >= _ALIKE)
        return np.asarray((goes_far | (row == X)).all(axis=1))


def bisect(problem: CounterfactualProblem, leaders: Ints, size: int, rng: Generator) -> Floats:
    """At most `size` rows that shrink the changes of `leaders`.

    Those that may yet become the nearest come first, and else their order is kept.
    """
    brackets = [_Bracket(problem, leader, rng) for leader in leaders]
    least = problem.evaluations.distance[problem.archive.leaders[0]]
    rows = [problem.evaluations.X[:0]]
    for bracket in sorted(brackets, key=lambda each: each.least_distance >= least):
        if sum(map(len, rows)) < size:
            X = problem.question.space.repair(bracket.rows(rng))
            rows.append(X[problem.evaluations.unseen(X)])
    return np.vstack(rows)[:size]


class _Bracket:
    """For each number that a valid row changes, the shares of it that failed and that sufficed."""

    def __init__(self, problem: CounterfactualProblem, leader: int, rng: Generator) -> None:
        evaluations, question = problem.evaluations, problem.question
        self._row = row = evaluations.X[leader]
        sized = question.space.scalable(row[None])[0]
        sized[rng.permutation(np.flatnonzero(sized))[_MOST_NUMBERS:]] = False
        self._numbers = numbers = np.flatnonzero(sized)
        self._origin = origin = question.space.origin[numbers]
        others = evaluations.changed[leader] & ~sized
        kin = np.flatnonzero(evaluations.strategy == evaluations.strategy[leader])
        kin = kin[(evaluations.X[np.ix_(kin, others)] == row[others]).all(axis=1)]
        shares = (evaluations.X[np.ix_(kin, numbers)] - origin) / (row[numbers] - origin)
        valid, smaller = evaluations.valid[kin], shares < 1

        # A row that failed although only one of its changes is smaller shows how far that must go.
        failed = smaller & (~valid & (smaller.sum(axis=1) == 1))[:, None]
        self._too_little = np.where(failed, shares, 0).max(axis=0, initial=0)
        sufficed = valid[:, None] & (shares > self._too_little)
        self._enough = np.where(sufficed, shares, 1).min(axis=0, initial=1)
        savings = cell_distances(question, numbers, row[numbers]) * (1 - self._too_little)
        self.least_distance = evaluations.distance[leader] - savings.sum()

    def rows(self, rng: Generator) -> Floats:
        """All numbers at what sufficed, and each alone undone or within its bracket."""
        numbers, origin, enough = self._numbers, self._origin, self._enough
        between = (np.arange(_POINTS)[:, None] + rng.random(len(numbers))) / _POINTS
        tried = self._too_little + between * (enough - self._too_little)
        tried = np.vstack([tried, enough, np.zeros(len(numbers))])
        alone = np.where(np.eye(len(numbers), dtype=bool), tried[:, :, None], 1)
        shares = np.vstack([enough, *alone])
        X, values = np.tile(self._row, (len(shares), 1)), self._row[numbers]
        X[:, numbers] = np.where(shares == 1, values, origin + shares * (values - origin))
        return X
