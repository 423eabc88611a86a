"""Leads candidates into the constraints, without asking the model."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from pymoo.core.repair import Repair

from evocf.arrays import Bools, Floats, Ints
from evocf.draws import log_uniform, pick, signs
from evocf.nsga2.sampling import data_rows, random_rows, uniform_values
from evocf.problem.problem import CounterfactualProblem

# Together these keep one call of a rule near 16,000 rows.
_TRIALS, _MOST_REPAIRED = 16, 1000
_PASSES = 3  # repairing for one rule may break another
_FOLLOWING_IN_DOUBT = 0.5
_EXAMPLES, _MOST_SEARCHES = 1000, 20  # an equality of whole numbers holds in few random rows
_PROBES = 24  # rows on which each feature is varied, to see whether a rule reads it
_FACTORS = (1, 1, 1, 2, 3, 4, 5, 10, 12, 100)  # what people write in a linear rule
_PRICE_OF_UNDOING = 5  # undoing what the candidate was made to try is a last resort
_OTHER_EXAMPLE = 0.6  # of the trials; the others take the first, which is most often the nearest
_DRAWN_TOWARDS = 0.25  # of the trials; a single guess changes less, so it gets the others
_UNCHANGED_FIRST = 3  # times as likely: a guess should keep what the candidate was made to try


class ConstraintRepair(Repair):  # type: ignore[misc]
    """Rounds and clips, lets cells follow, and moves a row that breaks a rule to one nearby."""

    def __init__(self, *, for_relations: bool = True) -> None:
        super().__init__()
        self._for_relations = for_relations
        self._rules: list[_RuleRepair] | None = None

    def _do(
        self, problem: CounterfactualProblem, X: Floats, *, random_state: Generator, **kwargs: Any
    ) -> Floats:
        space, rng = problem.question.space, random_state
        if self._rules is None:
            self._rules = [
                _RuleRepair(problem, rule, rng) for rule in problem.question.rules_to_repair
            ]
        X = space.repair(problem.unrepaired(X), rng.random(X.shape) if space.caps_changes else None)
        follows = self._for_relations and bool(problem.question.following)
        following = _rows_to_follow(problem, len(X), rng) if follows else None
        for _ in range(_PASSES if len(self._rules) + follows > 1 else 1):
            if following is not None:
                rows = X[following]
                X[following] = problem.question.with_followers(rows, rng.random(rows.shape))
            if not sum(rule.repair(X, rng) for rule in self._rules):
                break
        return problem.solutions(X)


def _rows_to_follow(problem: CounterfactualProblem, size: int, rng: Generator) -> Bools:
    """All, once a row that keeps the relations may be valid. Till then, some seek any valid row."""
    is_in_doubt = len(problem.evaluations) > 1 and problem.evaluations.tolerated
    return rng.random(size) < (_FOLLOWING_IN_DOUBT if is_in_doubt else 1)


def repaired(repair: Repair, problem: CounterfactualProblem, X: Floats, rng: Generator) -> Floats:
    """Any pymoo repair, on encoded rows: most offspring never become individuals."""
    return problem.unrepaired(repair._do(problem, problem.solutions(X), random_state=rng))


class _RuleRepair:
    """A rule is a black box: what it reads, and rows that keep it, are found by trying."""

    def __init__(
        self, problem: CounterfactualProblem, rule: Callable[[Floats], Bools], rng: Generator
    ) -> None:
        self._rule, self._space, self._mad = (
            rule,
            problem.question.space,
            problem.question.layout.mad,
        )
        start = self._space.repair(problem.evaluations.X[:1])
        for _ in range(_MOST_SEARCHES):
            drawn = data_rows(problem, rng, _EXAMPLES), random_rows(self._space, rng, _EXAMPLES)
            tried = np.vstack([start, *drawn])
            self._examples = tried[rule(tried)][:_EXAMPLES]
            if len(self._examples):
                break
        self._repaired = start
        keeping = self._examples[rng.permutation(len(self._examples))[:_PROBES]]
        self._reads = self._features_read(np.vstack([start, keeping, tried[-_PROBES:]]), rng)

    def _features_read(self, rows: Floats, rng: Generator) -> Bools:
        space, verdicts = self._space, self._rule(rows)
        reads = np.zeros(rows.shape[1], bool)
        for feature in np.flatnonzero(space.movable):
            varied, features = np.tile(rows, (2, 1)), np.full(2 * len(rows), feature)
            wanted = uniform_values(space, features, rng)
            varied[:, feature] = space.nearest_values(features, wanted)
            reads[feature] = (self._rule(varied) != np.tile(verdicts, 2)).any()
        return reads if reads.any() else space.movable

    def repair(self, X: Floats, rng: Generator) -> int:
        """Repair in place; the number of rows that were."""
        broken = np.flatnonzero(~self._rule(X)) if len(X) else np.empty(0, np.intp)
        broken = np.sort(rng.permutation(broken)[:_MOST_REPAIRED])
        if not len(broken):
            return 0
        copies = np.repeat(X[broken], _TRIALS, axis=0)
        trials = self._space.repair(
            self._trials(copies, rng), self._reads + rng.random(copies.shape)
        )
        moved = np.where(self._space.numeric, abs(trials - copies) / self._mad, trials != copies)
        price = np.where(self._space.changed(copies), _PRICE_OF_UNDOING, 1)
        cost = np.where(self._rule(trials), (np.nan_to_num(moved) * price).sum(axis=1), np.inf)
        best = cost.reshape(-1, _TRIALS).argmin(axis=1) + _TRIALS * np.arange(len(broken))
        repaired = np.isfinite(cost[best])
        X[broken[repaired]] = trials[best[repaired]]
        self._examples = np.vstack([self._examples, X[broken[repaired]]])[: 2 * _EXAMPLES]
        self._repaired = np.vstack([X[broken[repaired]], self._repaired])[:_EXAMPLES]
        return int(repaired.sum())

    def _trials(self, X: Floats, rng: Generator) -> Floats:
        """Each row with one feature set to a guess, or drawn towards a row that keeps the rule.

        The first example is the question's own row if that keeps the rule, and is used most.
        """
        space, size = self._space, len(X)
        examples = self._examples if len(self._examples) else X
        example = examples[
            rng.integers(len(examples), size=size) * (rng.random(size) < _OTHER_EXAMPLE)
        ]
        trials = X.copy()
        rows, features = pick(rng, self._reads * np.where(space.changed(X), 1, _UNCHANGED_FIRST))
        guesses = self._guesses(X[rows], example[rows], features, rng)
        trials[rows, features] = guesses[
            rng.integers(len(guesses), size=len(rows)), np.arange(len(rows))
        ]

        share = np.where(space.numeric, rng.uniform(0, 2, (size, 1)).clip(max=1), 1)
        drawn = np.where(share == 1, example, X + share * (example - X))
        return np.where(self._reads & (rng.random((size, 1)) < _DRAWN_TOWARDS), drawn, trials)

    def _guesses(self, X: Floats, example: Floats, features: Ints, rng: Generator) -> Floats:
        """Values that restore the usual ties between numbers: sums, differences and ratios."""
        space, rows = self._space, np.arange(len(X))
        drift = np.nan_to_num(X - example) * self._reads
        drift[rows, features] = 0
        partner = (abs(drift) * rng.random(X.shape)).argmax(axis=1)
        was, now = example[rows, partner], X[rows, partner]
        kept, own = example[rows, features], X[rows, features]
        step = np.maximum(
            space.width[features] * log_uniform(rng, 1e-3, 1, len(X)), space.step[features]
        )
        # A linear tie's slope is mostly a simple fraction, and shows in any row repaired before.
        above, below = rng.choice(_FACTORS, (2, len(X)))
        repaired = self._repaired[rng.integers(len(self._repaired), size=len(X))] - example
        run = repaired[rows, partner]
        seen = np.divide(repaired[rows, features], run, out=above / below, where=run != 0)
        return np.array(
            [
                kept + (now - was) * signs(rng, len(X)) * above / below,
                kept + (now - was) * seen,
                kept + drift.sum(axis=1),
                kept - drift.sum(axis=1),
                kept + (drift * signs(rng, X.shape)).sum(axis=1),
                kept * np.divide(now, was, out=np.ones(len(X)), where=was != 0),
                now,
                own + step,
                own - step,
                uniform_values(space, features, rng),
            ]
        )
