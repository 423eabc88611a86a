"""Where offspring come from. Each source makes about as many rows as it is asked for."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
from numpy.random import Generator

from evocf.arrays import Floats, Ints
from evocf.data.encoding import differs
from evocf.draws import log_uniform, pick, weighted
from evocf.nsga2 import plateaus, sampling
from evocf.nsga2.variation import mutate
from evocf.problem.problem import CounterfactualProblem
from evocf.problem.question import Question
from evocf.surrogate import proposals
from evocf.surrogate.forecast import Offspring, Surrogate
from evocf.surrogate.local import LocalSurrogate
from evocf.surrogate.proposals import Donors
from evocf.surrogate.screening import Elites, screen

_WITHOUT_A_SLOPE = 1 / 6  # of the screened rows; far rows are then likelier to find a valid one
_KEPT = (-0.4, 0.9)  # the share of its parent that a knapsack keeps; a third start afresh
_TOLLS = (0.001, 1)  # of the radius, on each change: from the nearest row to the sparsest
_PROJECTED_ONE_IN = 3  # knapsacks; the others stay on knots, which suits a model with steps
_TRIES = 3  # knapsacks for each row that is predicted, since many come out alike
_PRICE_OF_MISSING = 2  # the rest of the score is taken to cost twice what it did in the nearest row
_MOST_NOVELTY = 0.7  # of the nearest distance; a row that far from all centres has little in common
_CANDIDATE_CENTRES = 200  # bounds the time of comparing them
_MOST_PROBED = 30  # changes in a centre; undoing each takes a probe
_MOST_BISECTED = 8  # changes in one row
_ROWS_PER_BISECTION = 6  # the least that a leader takes
_BEST_IN_OBJECTIVE = 5  # rows that are varied for each of the user's objectives


@dataclass(eq=False)
class Breeding:
    """What the sources know.

    Attributes
    ----------
    surrogate, local
        One is fitted to all rows, and the other around the latest of the `centres`.
    reproduce
        Gives children of NSGA-II's survivors.
    elites
        None until a row is valid.
    """

    problem: CounterfactualProblem
    surrogate: Surrogate
    local: LocalSurrogate
    rng: Generator
    reproduce: Callable[[int], Offspring] = field(init=False)
    elites: Elites | None = None
    centres: list[int] = field(default_factory=lambda: [0])

    @cached_property
    def donors(self) -> Donors | None:
        neighbours = self.problem.neighbours
        return None if neighbours is None else Donors(self.surrogate, neighbours)

    @cached_property
    def paring(self) -> plateaus.Paring:
        return plateaus.Paring(self.problem)

    @property
    def radius(self) -> float:
        """No dearer change is of use."""
        radius = self.local.costs().max() if self.elites is None else self.elites.radius
        return float(radius or 1.0)

    def offspring(self, X: Floats, parents: Ints | None = None) -> Offspring:
        return Offspring.of(self.problem.evaluations, X, parents)

    def screened(self, offspring: Offspring, surrogate: Surrogate, size: int) -> Offspring:
        """At most `size` rows that `surrogate` finds worth predicting."""
        forecast = surrogate.forecast(offspring)
        chosen: Ints
        if self.elites is None:  # half by the forecast, and half as they come
            half = int(size / 2 * (1 if surrogate.curves.heights.any() else _WITHOUT_A_SLOPE))
            closest = np.argsort(surrogate.miss(forecast.score), kind="stable")
            chosen = np.union1d(closest[:half], np.arange(len(offspring))[:half])
        else:
            chance = surrogate.chance(forecast)
            chosen = screen(self.problem, self.elites, offspring, chance, size, self.rng)
        surrogate.expect(offspring.X[chosen], forecast.of(chosen))
        return offspring[chosen]


Source = Callable[[Breeding, int], Offspring]


def population(breeding: Breeding, size: int) -> Offspring:
    """NSGA-II's own: selection, crossover and mutation."""
    return breeding.reproduce(size)


def donors(breeding: Breeding, size: int) -> Offspring:
    """Parts of near data rows."""
    if breeding.donors is None:
        return population(breeding, size)
    X, rows = breeding.donors.offspring(breeding.rng, size)
    return Offspring(X, np.zeros(len(X), np.intp), rows)


def knapsacks(breeding: Breeding, size: int) -> Offspring:
    """Parts of the best rows and of the last centre, completed with what is cheapest there."""
    problem, rng, radius = breeding.problem, breeding.rng, breeding.radius
    # Where no single change shows a slope, rows with many changes may.
    surrogate = breeding.local if breeding.local.curves.heights.any() else breeding.surrogate
    parents = _best_rows(breeding, _TRIES * size)
    parents[::2] = breeding.centres[-1]
    X, residuals = problem.evaluations.X[parents], surrogate.residuals(parents)
    kept = rng.random(X.shape) < rng.uniform(*_KEPT, (len(X), 1))
    X = np.where(kept, X, problem.question.space.origin)
    tolls = radius * log_uniform(rng, *_TOLLS, len(X))
    proposals.fill_knapsacks(surrogate, X, residuals, radius, tolls, rng)
    proposals.project_to_boundary(
        surrogate, X[::_PROJECTED_ONE_IN], residuals[::_PROJECTED_ONE_IN], rng
    )
    bred = breeding.offspring(problem.question.space.repair(X), parents)
    return breeding.screened(bred[problem.evaluations.unseen(bred.X)], surrogate, size)


def probes(breeding: Breeding, size: int) -> Offspring:
    """Single changes to a promising row, which correct the local surrogate."""
    space, rng = breeding.problem.question.space, breeding.rng
    breeding.centres.append(entry := _next_centre(breeding))
    centre = breeding.problem.evaluations.X[entry].copy()
    changed = space.changed(centre)
    if space.caps_changes and changed.sum() == space.max_changed:  # make room for a probe
        _, undone = pick(rng, (changed & ~space.forced)[None])
        centre[undone] = space.origin[undone]
    X = breeding.local.probes(centre, breeding.radius, size, rng)
    return breeding.offspring(X, np.full(len(X), entry))


def cheapest(breeding: Breeding, size: int) -> Offspring:
    """For each of the user's own objectives, variants of the best row, and the surrogate's best."""
    problem, surrogate, rng = breeding.problem, breeding.surrogate, breeding.rng
    question, curves, evaluations = problem.question, surrogate.curves, problem.evaluations
    parts, front = [breeding.offspring(evaluations.X[:0])], problem.archive.front
    for column in range(-len(question.objectives), 0):
        best = front[np.argsort(evaluations.F[front, column], kind="stable")]
        knots = sampling.one_cell_each(evaluations.X[best[0]], curves.features, curves.values)
        prices = knot_prices(question, knots, column, evaluations.F[best[0], column])
        parents = np.repeat(best[0], size // 8)
        X = proposals.cheapest_rows(surrogate, prices, surrogate.residuals(parents), rng)
        parts.append(breeding.offspring(X, parents))
        parents = rng.choice(best[:_BEST_IN_OBJECTIVE], size // 2)
        X = mutate(problem, evaluations.X[parents], parents, rng)
        parts.append(breeding.offspring(X, parents))
    return Offspring.join(parts)


def bisected(breeding: Breeding, size: int) -> Offspring:
    """The best strategies, with each number between what failed and what sufficed."""
    problem, n_changed = breeding.problem, breeding.problem.evaluations.n_changed
    leaders = np.array([*dict.fromkeys([problem.archive.leaders[0], *problem.archive.minimal])])
    # Bisecting costs rows for every change, so of the dense rows it takes only one.
    dense = n_changed[leaders] > _MOST_BISECTED
    leaders = np.append(leaders[~dense], leaders[dense][:1])[: size // _ROWS_PER_BISECTION + 1]
    return breeding.offspring(plateaus.bisect(problem, leaders, size, breeding.rng))


def pared(breeding: Breeding, size: int) -> Offspring:
    """Dense valid rows, without the changes that they do not need."""
    return breeding.offspring(breeding.paring.rows(size))


def scouts(breeding: Breeding, size: int) -> Offspring:
    """Far rows that take none of the known strategies."""
    return breeding.offspring(plateaus.scout(breeding.problem, breeding.rng, size))


def undercutting(breeding: Breeding, size: int) -> Offspring:
    """Many small changes at once."""
    return breeding.offspring(plateaus.undercut(breeding.problem, breeding.rng, size))


def far(breeding: Breeding, size: int) -> Offspring:
    """Data rows and random rows."""
    return breeding.offspring(sampling.far_rows(breeding.problem, breeding.rng, size))


def single_changes(breeding: Breeding, size: int) -> Offspring:
    """One feature drawn afresh, which finds narrow windows that the sweep stepped over."""
    space = breeding.problem.question.space
    features = weighted(breeding.rng, space.movable.astype(float), size)
    values = sampling.uniform_values(space, features, breeding.rng)
    return breeding.offspring(sampling.one_cell_each(space.origin, features, values))


def _best_rows(breeding: Breeding, size: int) -> Ints:
    """Elites by their interest or, until there are any, the row that comes closest."""
    if (elites := breeding.elites) is None:
        return np.full(size, np.argmin(breeding.local.miss(breeding.local.score)))
    return elites.entries[weighted(breeding.rng, elites.interest, size)]


def _next_centre(breeding: Breeding) -> int:
    """The row that promises the nearest answer, with a bonus for being unlike earlier centres."""
    evaluations, local = breeding.problem.evaluations, breeding.local
    lacking = local.miss(local.score)
    lacking /= lacking[0] or 1.0
    if breeding.elites is None:
        lacking[breeding.centres] = np.inf
        return int(np.argmin(lacking))
    least = evaluations.distance[breeding.problem.archive.leaders[0]] or 1.0
    outlook = evaluations.distance / least + _PRICE_OF_MISSING * lacking
    outlook[evaluations.n_changed > _MOST_PROBED] = np.inf
    entries = np.argsort(outlook, kind="stable")[:_CANDIDATE_CENTRES]
    used = np.flatnonzero(evaluations.changed[[*entries, *breeding.centres]].any(axis=0))
    X, centres = evaluations.X[entries][:, used], evaluations.X[breeding.centres][:, None, used]
    terms = local.question.metric.terms(used, centres, X) * differs(X, centres)
    novelty = (terms.sum(axis=2).min(axis=0) / least).clip(max=_MOST_NOVELTY)
    return int(entries[np.argmin(outlook[entries] - novelty)])


def knot_prices(question: Question, knots: Floats, column: int, now: float) -> Floats:
    """What `knots` add to an objective. One that breaks a rule may have no number, and is dear."""
    priced = partial(question.own_objectives, admitted=False)
    prices = question.deadline.paced(priced, knots)[:, column] - now
    return np.nan_to_num(prices, nan=abs(np.nan_to_num(prices)).max())
