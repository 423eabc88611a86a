"""What is asked of every row alike. With a row and a target, it makes a `Question`."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

from evocf import checks
from evocf.data.equations import Equation
from evocf.data.records import Records
from evocf.data.tables import Row
from evocf.files.values import dump_value
from evocf.models.calls import Deadline
from evocf.models.joint_target import judge_of
from evocf.models.judge import Judge
from evocf.models.model import Model
from evocf.problem.effects import EquationDecoder
from evocf.problem.following import relations_under
from evocf.problem.objectives import TAKEN_NAMES
from evocf.problem.question import Objectives, Question
from evocf.search.evolution import Evolution
from evocf.search.method import Method
from evocf.spec import constraints, schema
from evocf.spec.constraints import Constraints, check_names
from evocf.spec.schema import Layout, Schema, name_of
from evocf.spec.target import Target

MAX_OWN_OBJECTIVES = 10
# The fields in which an answer records its settings.
RECORDED = (
    "schema",
    "graph",
    "constraints",
    "n_relations",
    "distance",
    "plausibility_sample",
    "method",
    "seed",
    "blockers_sought",
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Settings:
    """An explainer's models and data, with the arguments of one call.

    Attributes
    ----------
    model_names
        One for each model if they were given as a dict, and otherwise none.
    can_prove
        Whether `Exact` could read a question's models.
    personal
        The columns whose categories are a list of people. Models get it, and answers do not.
    given_method
        None leaves each verb its own default.
    """

    models: list[Model]
    model_names: tuple[Hashable, ...]
    layout: Layout
    equations: tuple[Equation, ...]
    records: Records | None
    distance: str
    can_prove: Callable[[Question], bool]
    personal: frozenset[Hashable] = frozenset()

    constraints: Constraints = field(default_factory=Constraints)
    objectives: Objectives = field(default_factory=dict)
    given_method: Method | None = None
    seed: int = 0
    blockers_sought: bool = True

    def __post_init__(self) -> None:
        checks.instance("constraints", self.constraints, Constraints, "a Constraints(...)")
        checks.instance("method", self.method, Method, "Exact(), Evolution() or Wachter()")
        checks.instance("blockers", self.blockers_sought, bool, "True or False")
        _check_objectives(self.objectives)
        check_names(self.constraints, self.schema, self.parents)
        if self.constraints.relations is not True:
            relations_under(self.constraints, self.records)  # it refuses an unknown label
        if self.constraints.exclude_records and self.records is None:
            raise ValueError("exclude_records needs the data, and this explainer has none.")

    @property
    def schema(self) -> Schema:
        return self.layout.schema

    @property
    def method(self) -> Method:
        return Evolution() if self.given_method is None else self.given_method

    @property
    def parents(self) -> dict[Hashable, tuple[Hashable, ...]]:
        """Those of each column that has an equation."""
        return {equation.name: equation.parents for equation in self.equations}

    @property
    def plausibility_sample(self) -> int | None:
        """None where plausibility is measured on all rows of the data."""
        return None if self.records is None else self.records.sample_size

    def judge(self, target: Target) -> Judge:
        named = dict(zip(self.model_names, self.models, strict=False))
        return judge_of(self.models, named, target)

    def question(self, row: Row, target: Target) -> Question:
        """Its time limit runs from now."""
        return Question(
            EquationDecoder(self.layout, row, self.equations),
            self.judge(target),
            self.constraints,
            self.distance,
            self.records,
            self.objectives,
            Deadline(self.method.time_limit),
        )

    def check_targets(self, targets: Iterable[Target]) -> None:
        """Refuse what no row could be asked: targets or a method that do not suit the models."""
        models = []
        for target in targets:
            models += self.judge(target).models
            self.method._check_target(target)
        self.method._check(models, self.schema, self.parents.keys() & self.layout.features)

    def recorded(self) -> dict[str, Any]:
        """The `RECORDED` fields as plain data, since an answer holds no model and no code."""
        dtypes = self.schema.dtypes
        unlisted = {name: dtypes[name].categories.dtype for name in self.personal}
        return {
            "schema": schema.without_code(Schema(self.schema.features, dtypes | unlisted)),
            "graph": tuple((e.name, e.parents, e.kind, e.fit, e.rows) for e in self.equations),
            "constraints": constraints.without_code(self.constraints),
            "n_relations": len(relations_under(self.constraints, self.records)),
            "distance": self.distance,
            "plausibility_sample": self.plausibility_sample,
            "method": _recorded_method(self.method),
            "seed": self.seed,
            "blockers_sought": self.blockers_sought,
        }


def _recorded_method(method: Method) -> dict[str, Any]:
    """A user's subclass has its own `name`, and the method that it derives from as its `base`."""
    record = {"name": type(method).__name__, **_without_code(method._parameters())}
    base = next(kind for kind in type(method).__mro__ if kind.__module__.startswith("evocf."))
    return record if base is type(method) else record | {"base": base.__name__}


def _without_code(value: Any) -> Any:
    """Whatever no file can hold, such as an operator or a function, leaves only its name."""
    if is_dataclass(type(value)):
        value = {each.name: getattr(value, each.name) for each in fields(value)}
    if isinstance(value, Mapping):
        return {_without_code(key): _without_code(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(_without_code, value))
    try:
        dump_value(value)
    except TypeError:
        return name_of(value, type(value).__name__)
    return value


def _check_objectives(objectives: Objectives) -> None:
    checks.instance("objectives", objectives, Mapping, "a dict of functions by name")
    checks.whole("The number of objectives", len(objectives), 0, MAX_OWN_OBJECTIVES)
    for name, objective in objectives.items():
        checks.instance("An objective's name", name, str, "text")
        if name in TAKEN_NAMES:
            raise ValueError(f"Results have a column {name!r} already. Rename the objective.")
        if not callable(objective):
            raise TypeError(f"The objective {name!r} must be a function, f(candidates, row).")
