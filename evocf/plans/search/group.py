"""One target and its constraints for many rows, and what an action costs each of them."""

from collections.abc import Iterator
from copy import copy

import numpy as np

from evocf.arrays import Bools, Floats, Ints
from evocf.data.encoding import differs
from evocf.data.records import Records
from evocf.data.tables import RowColumns
from evocf.models.calls import Deadline, Task
from evocf.models.failures import Failures
from evocf.models.judge import Judge
from evocf.models.repeats import Disagreement
from evocf.plans.search.shifts import STAY, shared_features
from evocf.problem.effects import EquationDecoder
from evocf.problem.following import Following, relations_under
from evocf.problem.objectives import build_metric, distance_unit
from evocf.problem.question import Question
from evocf.problem.space import Space
from evocf.spec.constraints import Constraints
from evocf.spec.features import Derived
from evocf.spec.schema import of_kind

_CELLS_AT_ONCE = 500_000  # bounds the size of a frame
_QUESTIONS_KEPT = 1000  # above the size of a search's sample


class GroupQuestion:
    """A `Question` for many rows at once. It has a `space` too, whose rows are actions.

    `decoder` holds the cells of all the rows. `disagreement` is the first that a search for one of
    them has met, and `failures` are those of all searches.
    """

    def __init__(
        self,
        decoder: EquationDecoder,
        judge: Judge,
        constraints: Constraints,
        distance: str,
        records: Records | None,
    ) -> None:
        self.layout, self._decoder, self._judge = decoder.layout, decoder, judge
        self.target = judge.target
        self._limits, self._distance, self._records = constraints, distance, records
        self.metric = build_metric(self.layout, distance, constraints.costs)
        self.features = list(shared_features(decoder, constraints).values())
        axes = [feature.axis for feature in self.features]
        self.space = Space(decoder, constraints, axes, np.where(self.layout.numeric, 0, STAY))
        relations, unit = (
            relations_under(constraints, records),
            distance_unit(self.layout, distance),
        )
        self.following = Following(
            relations, decoder.origins, self.metric, unit, self._nearest_within
        )
        self.disagreement: Disagreement | None = None
        self.failures = Failures()
        self._questions: dict[int, Question | None] = {}

    def __len__(self) -> int:
        return len(self._decoder.origins)

    def question(self, row: int) -> Question | None:
        """The question for one row alone; None if the row contradicts the constraints."""
        if row not in self._questions:
            if len(self._questions) >= _QUESTIONS_KEPT:
                self._questions.clear()
            columns = self._decoder.cells.items()
            cells = RowColumns({name: column[row : row + 1] for name, column in columns})
            alone = EquationDecoder(self.layout, cells, self._decoder.equations)
            asked = copy(self._judge), self._limits, self._distance, self._records
            try:
                self._questions[row] = Question(alone, *asked, failures=self.failures)
            except ValueError:
                self._questions[row] = None
        return self._questions[row]

    def actions_towards(self, row: int, X: Floats) -> Floats:
        """Round actions that take `row` at least as far as each of the encoded rows `X`."""
        own, step = self._decoder.origins[row], self.space.step
        shifts = np.nan_to_num(X - own)
        shifts = np.sign(shifts) * step * np.ceil(np.round(abs(shifts) / step, 9))
        levels = np.where(differs(X, own), X, STAY)
        return self.space.repair(np.where(self.layout.numeric, shifts, levels))

    def as_they_are(self) -> Task[tuple[Bools, Bools]]:
        """Which rows reach the target without a change, and which keep the constraints."""
        yield from self._judge.read_own(self._decoder.row)  # it refuses a label that never comes
        verdicts = np.zeros((2, len(self)), bool)
        for rows in self._blocks(np.arange(len(self)), 1):
            verdicts[:, rows] = yield from self._as_they_are(rows)
        accepted, kept = verdicts
        return accepted, kept

    def _as_they_are(self, rows: Ints) -> Task[Bools]:
        """An error does not say which row caused it, so the rows are halved to find it."""
        X, allowed = self._moved(np.tile(self.space.origin, (len(rows), 1)), rows)
        kept = np.ones(len(rows), bool)
        try:
            X, kept = self._admitted(X, rows, allowed)
            return np.array([(yield from self._accepts(X, rows)), kept])
        except Exception as error:
            if len(rows) == 1 and kept[0]:
                error.add_note(f"Row {rows[0]}, counted from 0, causes this. Mend or drop it.")
                raise
        if len(rows) == 1:  # the constraint that it breaks may keep the model from failing
            return np.zeros((2, 1), bool)
        verdicts = []
        for half in np.array_split(rows, 2):
            verdicts.append((yield from self._as_they_are(half)))
        return np.hstack(verdicts)

    def costs(self, actions: Floats, rows: Ints) -> Task[Floats]:
        """Per action and row, the distance of the moved row; infinite where that is not valid."""
        parts = [np.empty((0, len(actions)))]
        for block in self._blocks(rows, len(actions)) if len(actions) else ():
            whose = np.repeat(block, len(actions))
            X, allowed = self._moved(np.tile(actions, (len(block), 1)), whose)
            X = self.following.follow(X, whose=whose)
            allowed &= self.following.n_broken(X, whose) == 0
            distance, count = self._distances(X, whose)
            allowed &= (count > 0) & (count <= self.space.max_changed)
            valid = yield from self._are_valid(X, whose, allowed)
            parts.append(np.where(valid, distance, np.inf).reshape(len(block), -1))
        return np.vstack(parts).T.reshape(len(actions), len(rows))

    def moved_by(self, action: Floats, rows: Ints) -> Floats:
        """The `rows` after one action, before anything follows."""
        return self._moved(np.tile(action, (len(rows), 1)), rows)[0]

    def _nearest_within(self, features: Ints, rows: Ints, low: Floats, high: Floats) -> Floats:
        values = np.empty(len(features))
        for j in np.unique(features).tolist():
            cells = features == j
            values[cells] = self.features[j].nearest_within(rows[cells], low[cells], high[cells])
        return values

    def _blocks(self, rows: Ints, copies: int) -> Iterator[Ints]:
        size = max(1, _CELLS_AT_ONCE // (copies * len(self.layout.schema.dtypes)))
        return (rows[start : start + size] for start in range(0, len(rows), size))

    def _moved(self, actions: Floats, rows: Ints) -> tuple[Floats, Bools]:
        X, allowed = self._decoder.origins[rows], np.ones(len(rows), bool)
        for j, feature in enumerate(self.features):
            keeps = feature.may_stay[rows]
            if len(acted := np.flatnonzero(actions[:, j] != self.space.origin[j])):
                X[acted, j], keeps[acted] = feature.moved(actions[acted, j], rows[acted])
            if j in self._decoder.effects.values():  # it may come within its limits by following
                keeps |= ~differs(X[:, j], self._decoder.origins[rows, j])
            allowed &= keeps
        return X, allowed

    def _distances(self, X: Floats, rows: Ints) -> tuple[Floats, Ints]:
        origins = self._decoder.origins[rows]
        moved, features = cells = np.nonzero(differs(X, origins))
        terms = self.metric.terms(features, origins[cells], X[cells])
        return np.bincount(moved, terms, len(X)).astype(float), np.bincount(moved, minlength=len(X))

    def _are_valid(self, X: Floats, rows: Ints, allowed: Bools) -> Task[Bools]:
        """The model is asked only about `allowed` rows that keep the other constraints too."""
        X, valid = self._admitted(X, rows, allowed)
        if self._limits.exclude_records and self._records is not None:
            valid &= ~self._records.contain(X)
        if valid.any():
            # Thorough, since a row that went untried would be reported as not covered.
            valid[valid] = yield from self.failures.passed_over(
                self._accepts(X[valid], rows[valid]), self._decoder.row, Deadline(), thorough=True
            )
        return valid

    def _admitted(self, X: Floats, rows: Ints, allowed: Bools) -> tuple[Floats, Bools]:
        """The rows with their effects, and which of the `allowed` ones keep the rules too."""
        kept = allowed.copy()
        if self._limits.rules or self._decoder.effects:
            X = self._one_by_one(X, rows, kept)
        elif of_kind(self.layout.schema, Derived) and kept.any():
            kept[kept] = self._decoder.around(rows[kept]).derivable(X[kept], self._limits)
        return X, kept

    def _accepts(self, X: Floats, rows: Ints) -> Task[Bools]:
        return self._judge.accepts(self._decoder.around(rows).decode(X))

    def _one_by_one(self, X: Floats, rows: Ints, valid: Bools) -> Floats:
        """Rules and effects need each row's own question. Gives the outcomes, and mends `valid`."""
        X, open_ = X.copy(), np.flatnonzero(valid)
        for part in np.split(open_, np.flatnonzero(np.diff(rows[open_])) + 1) if len(open_) else ():
            if (question := self.question(int(rows[part[0]]))) is None:
                valid[part] = False
            else:
                valid[part], X[part] = question.obeys_rules(X[part]), question.with_effects(X[part])
        return X
