"""Finds and trims strategies where the model has no slope, as with a rule system or one tree."""

import numpy as np
from numpy.random import Generator

from evocf.arrays import Floats, Ints
from evocf.search.draws import log_uniform, pick
from evocf.search.evaluations import Evaluations
from evocf.search.operators.sampling import far_rows
from evocf.search.operators.variation import scalable
from evocf.search.problem import CounterfactualProblem

# A tree's four likeliest outputs cover most rows, and an ensemble's only a few percent.
_PLATEAUS, _SHARE_ON_PLATEAUS = 4, 0.6
_MOST_MATES = 5  # random changes rarely agree in more rows
_POINTS = 6  # per number and generation: five generations resolve one part in 10,000
_MOST_NUMBERS = 40  # each takes rows of its own


def is_flat(evaluations: Evaluations) -> bool:
    """Whether most rows share a few outputs. Single changes often leave any model's as it is."""
    telling = evaluations.n_changed >= min(2, evaluations.n_changed.max())
    _, counts = np.unique(evaluations.signal[telling], return_counts=True)
    return bool(np.sort(counts)[-_PLATEAUS:].sum() >= _SHARE_ON_PLATEAUS * counts.sum())


def scout(problem: CounterfactualProblem, rng: Generator, size: int) -> Floats:
    """Far rows that leave one feature of each minimal strategy alone, so a valid one is news."""
    space, X = problem.question.space, far_rows(problem, rng, size)
    for strategy in problem.evaluations.changed[problem.archive.minimal]:
        taking = np.flatnonzero(space.changed(X)[:, strategy].all(axis=1))
        rows, features = pick(rng, np.tile(strategy & ~space.forced, (len(taking), 1)))
        X[taking[rows], features] = space.origin[features]
    return X


def undercut(problem: CounterfactualProblem, rng: Generator, size: int) -> Floats:
    """Rows that split about the least distance among a few changes, to be trimmed if valid."""
    question, X = problem.question, far_rows(problem, rng, size)
    origin, metric = question.space.origin, question.metric
    distance = problem.evaluations.distance[problem.archive.leaders[0]]
    prices = metric.switches(np.arange(len(origin)), X)
    affordable = scalable(question, X) | question.space.changed(X) & (prices < distance)
    rank = np.where(affordable, rng.random(X.shape), 1).argsort().argsort()
    X = np.where(affordable & (rank < rng.integers(2, 7, (size, 1))), X, origin)
    sized = scalable(question, X)
    switches = (prices * (question.space.changed(X) & ~sized)).sum(axis=1)
    left = (distance * rng.uniform(0.9, 1.6, size) - switches).clip(min=0)
    shares = rng.exponential(size=X.shape) * sized
    amounts = shares / (shares.sum(axis=1, keepdims=True) + 1e-300) * left[:, None]
    return np.where(sized, origin + np.sign(X - origin) * amounts / metric.per_unit, X)


def thin(problem: CounterfactualProblem, leaders: Ints, rng: Generator, size: int) -> Floats:
    """Parts of the `leaders`: random ones, and what each has in common with a few others.

    Rows that are valid for one reason agree in the direction of the changes that matter.
    """
    origin, X = problem.question.space.origin, problem.evaluations.X[leaders]
    if not len(leaders):
        return X
    courses = np.where(scalable(problem.question, X), np.sign(X - origin), X)
    courses[~problem.evaluations.changed[leaders]] = np.nan
    parents, *mates = rng.integers(len(leaders), size=(1 + _MOST_MATES, size))
    counts = rng.integers(1, _MOST_MATES + 1, size) * (rng.random(size) < 0.6)
    rate = np.where(counts, 1, log_uniform(rng, 0.25, 0.9, size))
    kept = rng.random((size, len(origin))) < rate[:, None]
    for number, mate in enumerate(mates):
        kept &= (courses[mate] == courses[parents]) | (counts <= number)[:, None]
    return np.where(kept, X[parents], origin)


def bisect(
    problem: CounterfactualProblem, leaders: Ints, size: int, rng: Generator
) -> tuple[Floats, Ints]:
    """About `size` rows that shrink the changes of the first `leaders`, and the leader of each."""
    rows: list[Floats] = []
    for leader in leaders:
        if sum(map(len, rows)) < size:
            X = problem.question.space.repair(_bisect(problem, leader, rng))
            rows.append(X[problem.evaluations.unseen(X)])
    return np.vstack(rows)[:size], np.repeat(leaders[: len(rows)], list(map(len, rows)))[:size]


def _bisect(problem: CounterfactualProblem, leader: int, rng: Generator) -> Floats:
    evaluations = problem.evaluations
    row, origin = evaluations.X[leader], problem.question.space.origin
    sized = scalable(problem.question, row[None])[0]
    if sized.sum() > _MOST_NUMBERS:
        sized[rng.permutation(np.flatnonzero(sized))[_MOST_NUMBERS:]] = False
    numbers, others = np.flatnonzero(sized), evaluations.changed[leader] & ~sized
    kin = np.flatnonzero(evaluations.strategy == evaluations.strategy[leader])
    kin = kin[(evaluations.X[kin][:, others] == row[others]).all(axis=1)]
    change = row[numbers] - origin[numbers]
    shares = (evaluations.X[kin][:, numbers] - origin[numbers]) / change
    valid, smaller = evaluations.valid[kin], shares < 1

    # A row that failed although only one of its changes is smaller shows how far that one must go.
    failed = smaller & (~valid & (smaller.sum(axis=1) == 1))[:, None]
    too_little = np.where(failed, shares, 0).max(axis=0, initial=0)
    sufficed = valid[:, None] & (shares > too_little)
    enough = np.where(sufficed, shares, 1).min(axis=0, initial=1)

    between = (np.arange(_POINTS)[:, None] + rng.random(len(numbers))) / _POINTS
    tried = np.vstack([too_little + between * (enough - too_little), enough, 0 * enough])
    alone = np.where(np.eye(len(numbers), dtype=bool), tried[:, :, None], 1)
    all_shares = np.vstack([enough, *alone])
    X = np.tile(row, (len(all_shares), 1))
    X[:, numbers] = np.where(all_shares == 1, row[numbers], origin[numbers] + all_shares * change)
    return X
