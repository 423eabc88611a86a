"""One row, one target and its constraints, checked and ready to search."""

from collections.abc import Callable, Hashable, Mapping
from copy import copy
from dataclasses import InitVar, dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from evocf.arrays import Bools, Floats, Ints
from evocf.data import dtypes
from evocf.data.records import Records
from evocf.models.calls import Deadline, Task
from evocf.models.failures import Failures
from evocf.models.judge import Judge, Judgement
from evocf.models.repeats import Repeats
from evocf.problem.axis import Axis
from evocf.problem.effects import EffectLimits, EquationDecoder, action_axes, is_limited
from evocf.problem.following import Following, relations_under
from evocf.problem.objectives import build_metric, distance_unit
from evocf.problem.space import Space
from evocf.spec.constraints import Constraints, Rule, rule_names
from evocf.spec.features import Derived
from evocf.spec.schema import of_kind

T = TypeVar("T")
Objectives = Mapping[str, Rule]
Test = Callable[[Floats], Bools]


@dataclass(eq=False)
class Question:
    """All that a search may know. It takes and gives arrays; frames stay inside.

    The arrays hold *actions*: the row with some features set. Without causes, that is all there
    is to a counterfactual. With them, effects follow, and `with_effects` gives the whole rows.

    Attributes
    ----------
    objectives
        The user's own, by name.
    space, metric
        The rows that the constraints allow, and the weights of the distance.
    unit
        The distance of one ordinary change.
    following
        The data's relations that the constraints ask for. They rule no row out, so that no claim
        rests on them: rows are repaired to keep them, and those that do are preferred.
    floor
        Implausibilities up to this count as equal, so that no row gains by copying a record.
    repeats
        Notices a random model. The questions that are made from this one share it.
    failures
        The candidates on which a model raised. Under other constraints, they are counted anew.
    rules
        Tests of encoded rows that cost no model call: the user's rules, that effects keep
        their limits, and that derived values exist and keep theirs.
    rules_to_repair
        The rules that a candidate is repaired for, where it breaks one. They leave out the ranges
        of effects that no constraint limits: few answers lie at their ends, and repairing for
        them would take a fifth of a search's time.
    """

    decoder: EquationDecoder
    judge: Judge
    constraints: Constraints
    distance: str
    records: Records | None
    objectives: Objectives = field(default_factory=dict)
    deadline: Deadline = field(default_factory=Deadline)
    repeats: Repeats = field(default_factory=Repeats)
    failures: Failures = field(default_factory=Failures)
    known_axes: InitVar[Mapping[Hashable, Axis] | None] = None

    def __post_init__(self, known_axes: Mapping[Hashable, Axis] | None) -> None:
        self.layout, self.target = self.decoder.layout, self.judge.target
        axes = action_axes(self.decoder, self.constraints, self.decoder.effects, known_axes)
        self.space = Space(self.decoder, self.constraints, axes)
        self.metric = build_metric(self.layout, self.distance, self.constraints.costs)
        self.unit = distance_unit(self.layout, self.distance)
        self.following = Following(
            relations_under(self.constraints, self.records),
            self.space.origin[None],
            self.metric,
            self.unit,
            self._nearest_within,
        )
        spacing = self.records and self.records.spacing
        self.floor = spacing.floor if spacing and self.constraints.exclude_records is None else 0.0
        tests: list[Test] = [
            partial(self._obeys, name, rule)
            for name, rule in zip(rule_names(self.constraints), self.constraints.rules, strict=True)
        ]
        if of_kind(self.layout.schema, Derived):
            tests.insert(0, self.derivable)
        self.rules: list[Test] = [partial(self._in_time, test) for test in tests]
        self.rules_to_repair = self.rules
        if effects := self.decoder.effects:
            self.rules = [EffectLimits(self.decoder, self.constraints), *self.rules]
            if is_limited(effects, self.space.clauses):
                self.rules_to_repair = self.rules

    def under(self, constraints: Constraints, only_for: Hashable = None) -> Self:
        """The same target for the same row, with other constraints and no further objectives.

        If they differ `only_for` one feature, the others keep their axes.
        """
        axes = zip(self.layout.features, self.space.axes, strict=True)
        return replace(
            self,
            judge=copy(self.judge),
            constraints=constraints,
            objectives={},
            failures=Failures(),
            known_axes={name: axis for name, axis in axes if only_for not in (None, name)},
        )

    def without_effects(self) -> Self:
        """For whole rows, such as the data's: nothing follows, and only the rules must hold."""
        if not self.decoder.effects:
            return self
        rules = Constraints(rules=self.constraints.rules)
        return replace(self, decoder=self.decoder.without_effects(), constraints=rules)

    def frame(self, X: Floats) -> pd.DataFrame:
        """The rows that the searched variables lead to, as models, rules and users see them."""
        return self.decoder.decode(self.with_effects(X))

    def with_effects(self, X: Floats) -> Floats:
        """The encoded rows that actions lead to. A cell that differs from `X` is an effect."""
        return self.decoder.follow(X).X if self.decoder.effects else X

    def without_idle(self, X: Floats) -> Floats:
        """Undoes each action that would have followed anyway, so equal rows have equal actions."""
        return self.decoder.follow(X).actions if self.decoder.effects else X

    def with_followers(self, X: Floats, priority: Floats | None = None) -> Floats:
        """As `Following.follow`. A row that would pass `max_changed` stays as it is."""
        followed = self.following.follow(X, priority)
        if followed is X or not self.space.caps_changes:
            return followed
        is_within = self.space.changed(followed).sum(axis=1) <= self.space.max_changed
        return np.where(is_within[:, None], followed, X)

    def priced(self, X: Floats) -> Floats:
        """The rows whose changes make the distance and `n_changed`. Effects are free."""
        return X

    def derivable(self, X: Floats) -> Bools:
        return self.decoder.derivable(self.with_effects(X), self.constraints)

    def read(self, X: Floats, *, exact: bool = False) -> Task[Judgement]:
        """As `read_or_raise`, but a row on which a model raises has an infinite gap."""
        return self.past_failures(self.read_or_raise(X, exact=exact), thorough=exact)

    def read_or_raise(self, X: Floats, *, exact: bool = False) -> Task[Judgement]:
        """Asks the models about the rows, through `judge.read`. `repeats` may add a few rows."""
        return self.repeats.read(self.judge, self.decoder, self.with_effects(X), exact)

    def past_failures(self, task: Task[T], *, thorough: bool = True) -> Task[T]:
        """`task`, with NaN as the output for each row on which a model raises."""
        return self.failures.passed_over(task, self.decoder.row, self.deadline, thorough=thorough)

    def read_own(self) -> Task[Judgement]:
        """As `read`, for the explained row."""
        return self.repeats.read_own(self.judge, self.decoder)

    def finish(self) -> Task[None]:
        """Ends the asking, so that `repeats` can tell whether the models agree with themselves."""
        self.failures.check()
        if not self.deadline.has_passed:
            yield from self.past_failures(self.repeats.finish(self.decoder))

    def confirm(self, X: Floats) -> Task[Bools]:
        return self.past_failures(self.judge.confirm(self.frame(X)))

    @property
    def allows_proofs(self) -> bool:
        """Whether every row that was asked about got one output, and always the same."""
        return self.repeats.disagreement is None and self.failures.error is None

    def is_met(self, own: Judgement) -> bool:
        """Whether the row itself, read in `own`, is valid."""
        if own.gap[0] > self.target.tolerance or self.space.forced.any():
            return False
        return bool(self.obeys_rules(self.space.origin[None])[0])

    def obeys_rules(self, X: Floats) -> Bools:
        obeys = np.ones(len(X), bool)
        for rule in self.rules:
            if obeys.any():
                obeys[obeys] = rule(X[obeys])
        return obeys

    def admits(self, X: Floats) -> Bools:
        """Which rows of the space also keep the rules and `exclude_records`."""
        admitted = self.obeys_rules(X)
        if self.constraints.exclude_records and self.records is not None:
            admitted &= ~self.records.contain(self.with_effects(X))
        return admitted

    def own_objectives(self, X: Floats, *, admitted: bool = True) -> Floats:
        """One column for each of the user's objectives. Only `admitted` rows need have a number."""
        values = np.empty((len(X), len(self.objectives)))
        for column, (name, objective) in enumerate(self.objectives.items() if len(X) else ()):
            values[:, column] = as_objective(name, objective, self.frame(X), self.row)
            if admitted and np.isnan(values[:, column]).any():
                raise ValueError(
                    f"The objective {name!r} gave a missing or infinite number. Fill missing "
                    "values in it, and rule rows out with a constraint."
                )
        return values

    @cached_property
    def row(self) -> dtypes.Column:
        """The explained row, as rules and objectives get it."""
        return self.decoder.row.astype(object).iloc[0]

    def _nearest_within(self, features: Ints, _: Ints, low: Floats, high: Floats) -> Floats:
        return self.space.nearest_within(features, low, high)

    def _in_time(self, test: Test, X: Floats) -> Bools:
        return self.deadline.paced(test, X)

    def _obeys(self, name: str, rule: Rule, X: Floats) -> Bools:
        return as_verdicts(name, rule, self.frame(X), self.row)


def as_verdicts(name: str, rule: Rule, rows: pd.DataFrame, own: dtypes.Column) -> Bools:
    """What a user's rule says of `rows`."""
    verdicts = _ask(name, "bool", rule, rows, own)
    if pd.api.types.infer_dtype(verdicts) not in ("boolean", "empty"):
        raise ValueError(f"{name} must give bools, not values of the dtype {verdicts.dtype}.")
    return verdicts.to_numpy(dtype=bool, na_value=False)


def as_objective(name: str, objective: Rule, rows: pd.DataFrame, own: dtypes.Column) -> Floats:
    """What a user's objective gives for `rows`."""
    given = _ask(f"The objective {name!r}", "number", objective, rows, own)
    if not (dtypes.holds_numbers(given) or pd.api.types.is_bool_dtype(given)):
        raise ValueError(f"The objective {name!r} must give numbers, not {given.dtype}.")
    return dtypes.as_floats(given)


def _ask(
    name: str, kind: str, function: Rule, rows: pd.DataFrame, own: dtypes.Column
) -> dtypes.Column:
    given: Any = function(rows.copy(deep=False), own.copy())
    if np.shape(given) != (len(rows),):
        raise ValueError(
            f"{name} must give one {kind} per candidate; for {len(rows)} candidates it gave the "
            f"shape {np.shape(given)}."
        )
    column: dtypes.Column = pd.Series(given)
    return column
