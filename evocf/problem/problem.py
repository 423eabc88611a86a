"""The question as a pymoo problem: the one way from candidates to objectives."""

from collections.abc import Callable
from typing import Any

import numpy as np
from pymoo.core.individual import Individual
from pymoo.core.population import Population
from pymoo.core.problem import Problem

from evocf.arrays import Floats, Ints
from evocf.models.calls import Task, run
from evocf.models.judge import Judgement
from evocf.problem.archive import Archive
from evocf.problem.evaluations import Evaluations
from evocf.problem.objectives import OBJECTIVES, Neighbours, distances, rounded
from evocf.problem.question import Question

_UNKNOWN = 1e30  # pymoo's sorting and indicators need finite objectives
_UNREAD = Judgement(np.array([np.nan]), np.array([np.inf]), np.array([np.nan]), np.array([False]))


class CounterfactualProblem(Problem):  # type: ignore[misc]
    """The objectives over one real variable per feature that can change.

    `F` holds gap, distance, n_changed, implausibility (0 without data) and the user's own
    objectives. `G[:, 0]` is gap − ε, and `G[:, 1]` counts the relations that a row breaks, or is 1
    where it breaks a rule; such a row is not predicted. Any `X` between `xl` and `xu` will do: it
    is repaired to a row within the other constraints, cells follow to keep the relations, and
    `decode` gives that row. Values just below a feature's range stand for the
    row's own, so that ordinary operators can leave a feature unchanged. With causes, `X`
    holds the actions, and the row that `decode` gives holds their effects too.

    The problem remembers its `evaluations`, and predicts no more than `budget` distinct rows. Only
    a few are predicted twice, to notice a model that disagrees with itself.
    """

    def __init__(
        self,
        question: Question,
        neighbours: Neighbours | None = None,
        to_result: Callable[["CounterfactualProblem", Floats | None], Any] | None = None,
    ) -> None:
        """`neighbours` may be those of another problem on the row. `to_result` serves `result`."""
        self._to_result = to_result
        space = question.space
        self.question, self.budget = question, np.iinfo(np.int64).max
        if neighbours is None and question.records is not None:
            neighbours = Neighbours(question, question.records.around(space.origin))
        self.neighbours = neighbours
        self._lowest = np.fmin(space.low, space.origin) - space.step / 2
        super().__init__(
            n_var=len(space.origin),
            n_obj=len(OBJECTIVES) + len(question.objectives),
            n_ieq_constr=2,
            xl=self._lowest - np.where(space.forced, 0, space.width / 2),
            xu=np.fmax(space.high, space.origin) + space.step / 2,
        )
        self.evaluations = Evaluations(question)
        self._record(space.origin[None] + 0.0, _UNREAD)
        self._own: Judgement | None = None
        self._archive, self._archived = Archive(self.evaluations), 1

    def decode(self, X: Floats) -> Any:
        """The DataFrame that solutions stand for, with the data's columns and dtypes."""
        return self.question.frame(self.rows(X))

    def result(self, X: Floats | None = None) -> Any:
        """A `Result` from the solutions `X`, or else from every row that was evaluated.

        Invalid and dominated rows are left out. The model is asked about up to 1,200 more rows,
        for the needed changes or the blockers; the problem does not remember those.
        """
        if self._to_result is None:
            raise ValueError("Only a problem from Explainer.problem gives a result.")
        return self._to_result(self, X)

    def rows(self, X: Floats) -> Floats:
        """The encoded rows that solutions stand for. One that was predicted stands for itself."""
        return self.look_up(X)[0]

    def look_up(self, X: Floats) -> tuple[Floats, Ints]:
        """The row and the entry of each solution; -1 where the row has not been predicted."""
        if X is None:
            raise ValueError("There is nothing to decode: pymoo found no feasible solution.")
        X = np.atleast_2d(np.asarray(X, float))
        if X.shape[1:] != (self.n_var,):
            raise ValueError(f"X must have {self.n_var} columns, not the shape {X.shape}.")
        rows, question = self.unrepaired(X), self.question
        entries = self.evaluations.find(rows)
        if len(new := np.flatnonzero(entries <= 0)):  # the explained row may break a limit
            rows[new] = self.within_limits(X[new])
            entries[new] = self.evaluations.find(rows[new])
        if question.following and len(new := np.flatnonzero(entries < 0)):
            sizes = np.nan_to_num(abs(rows[new] - question.space.origin)) / question.space.width
            rows[new] = question.without_idle(question.with_followers(rows[new], sizes))
            entries[new] = self.evaluations.find(rows[new])
        return rows, entries

    def within_limits(self, X: Floats) -> Floats:
        """As `rows`, but nothing follows to keep a relation."""
        return self.question.without_idle(self.question.space.repair(self.unrepaired(X)))

    def unrepaired(self, X: Floats) -> Floats:
        """As `within_limits`, but they may still break the constraints."""
        return np.where(self._lowest > X, self.question.space.origin, X)

    def solutions(self, rows: Floats) -> Floats:
        """The solutions that stand for encoded rows. pymoo's own operators would take no NaN."""
        return np.where(np.isnan(rows), self.xl, np.maximum(rows, self._lowest))

    @property
    def remaining(self) -> int:
        """How many more rows may be predicted."""
        return max(0, self.budget - len(self.evaluations))

    @property
    def archive(self) -> Archive:
        """The best valid rows so far."""
        if self._archived < len(self.evaluations):
            new = np.arange(self._archived, len(self.evaluations))
            earlier = np.union1d(self._archive.front, self._archive.leaders)
            self._archive = Archive(self.evaluations, np.append(earlier, new))
            self._archived = len(self.evaluations)
        return self._archive

    def start(self, own: Judgement | None = None) -> Task[Judgement]:
        """Predict the question's own row, unless that is done or its judgement is given."""
        if self._own is None:
            if own is None:
                with self.question.deadline.timing(1):
                    own = yield from self.question.read_own()
            self._own = own
            self.evaluations.revise(0, own)
        return self._own

    def submit(self, rows: Floats, *, exact: bool = False) -> Task[None]:
        """Predict those `rows` that are new, admitted and within the budget.

        As a task, it shares its model calls with other searches. `evaluate` then asks nothing.
        """
        rows = self.question.without_idle(rows)
        rows = rows[self.evaluations.unseen(rows)]
        rows = rows[self.question.admits(rows)][: self.remaining]
        for batch in self.question.deadline.batches(len(rows)):
            if self.question.deadline.is_near:  # no time may be left for this at the end
                yield from self.confirm_labels(np.arange(1, len(self.evaluations)))
                self.question.judge.always_ask_labels()
            self._record(rows[batch], (yield from self.question.read(rows[batch], exact=exact)))

    def confirm_labels(self, entries: Ints) -> Task[bool]:
        """Whether `predict` agrees with the probabilities on `entries`.

        If not, all rows are read again with it, and so is every later row.
        """
        question, evaluations = self.question, self.evaluations
        if not question.judge.infers_labels or not len(entries):
            return True
        wins = yield from question.confirm(evaluations.X[entries])
        if (wins == (evaluations.gap[entries] == 0)).all():
            return True
        question.judge.always_ask_labels()
        evaluations.revise(0, (yield from question.read(evaluations.X)))
        self._archive, self._archived = Archive(evaluations), len(evaluations)
        return False

    def settle_for_fewest_broken(self) -> None:
        """From now on, if no valid row keeps every relation, those that break fewest will do."""
        if self.evaluations.insists:
            self.evaluations.insists = False
            self._archive, self._archived = Archive(self.evaluations), len(self.evaluations)

    def find(self, X: Floats) -> tuple[Floats, Ints]:
        """The row and the entry of each solution, predicted where new; -1 where it may not be."""
        rows, entries = self.look_up(X)
        if (entries == 0).any() or self.question.judge.needs_own:
            run(self.start())
        if (new := entries < 0).any():
            run(self.submit(rows[new], exact=True))
            entries[new] = self.evaluations.find(rows[new])
        if (entries == 0).any() and not self.question.admits(self.evaluations.X[:1])[0]:
            entries[entries == 0] = -1
        return rows, entries

    def _evaluate(self, X: Floats, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        rows, entries = self.find(X)
        F, refused = self.evaluations.F[entries].clip(max=_UNKNOWN), entries < 0
        if refused.any():
            F[refused] = _UNKNOWN
            F[refused, 1 : len(OBJECTIVES)] = self._costs(rows[refused])[0]
        broken = np.where(refused, 1, self.evaluations.n_broken[entries])
        out["F"], out["G"] = F, np.column_stack([F[:, 0] - self.question.target.tolerance, broken])

    def _record(self, rows: Floats, judgement: Judgement) -> None:
        costs, neighbour = self._costs(rows)
        costs = np.column_stack([costs, rounded(self.question.own_objectives(rows))])
        self.evaluations.record(rows, costs, neighbour, judgement)

    def _costs(self, rows: Floats) -> tuple[Floats, Ints]:
        """Distance, n_changed and implausibility, and the data row that the last is measured to."""
        space = self.question.space
        priced = self.question.priced(rows)
        changed = space.changed(priced)
        neighbour, implausibility = np.zeros(len(rows), np.intp), np.zeros(len(rows))
        if self.neighbours is not None:
            outcomes = self.question.with_effects(rows)
            neighbour, implausibility = self.neighbours.nearest(outcomes, space.changed(outcomes))
        costs = [distances(self.question, priced, changed), changed.sum(axis=1), implausibility]
        return rounded(np.column_stack(costs)), neighbour


class _QuickIndividual(Individual):  # type: ignore[misc]
    """Quick to make, since the class holds the blank fields that pymoo gives to each individual."""

    def __init__(self) -> None:
        self.data: dict[str, Any] = {}
        self.evaluated: set[str] = set()


for _name, _blank in vars(Individual()).items():
    setattr(_QuickIndividual, _name, _blank)


def population_of(X: Floats) -> Population:
    """As `Population.new(X=X)`, many times faster."""
    individuals = np.empty(len(X), object)
    for place, x in enumerate(X):
        individuals[place] = individual = _QuickIndividual()
        individual.X = x
    return individuals.view(Population)


def variables_of(pop: Population) -> Floats:
    return np.array([individual.X for individual in pop.tolist()], float)
