"""The plain data of a result."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from evocf.arrays import Bools, Floats
from evocf.question.causes.limits import action_axes
from evocf.question.constraints import Constraints
from evocf.question.frames.encoding import UNKNOWN_LEVEL, Decoder, differs, encode
from evocf.question.judging.judge import Reached
from evocf.question.schema import Layout, Schema
from evocf.question.space import Space
from evocf.question.target import Target, parts_of, verdicts
from evocf.search.history import meets_bound

Status = Literal["found", "already_met", "not_found", "failed"]
Names = tuple[Hashable, ...]
# Per equation, the fields of an `Equation` but its code: name, parents, kind, fit and rows.
Graph = tuple[tuple[Hashable, Names, str, float | None, int], ...]

_UNUSUAL = 0.99  # so that one real record in a hundred would be warned of

OBJECTIVE_DTYPES = {
    "prediction": "float64",
    "gap": "float64",
    "distance": "float64",
    "n_changed": "int64",
    "implausibility": "float64",
    "on_front": "bool",
}
# Columns of the tables and files that show a user's own objectives.
TAKEN_NAMES = (
    *OBJECTIVE_DTYPES,
    *("features", "directions", "needed", "minimal", "variants", "best", "effort"),
    *("furthest", "furthest_prediction", "matches_record", "effects"),
)
HISTORY_DTYPES = {
    "restart": "int64",
    "generation": "int64",
    "evaluations": "int64",
    "penalty": "float64",
    "valid_share": "float64",
    "front_size": "int64",
    "hypervolume": "float64",
}


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Findings:
    """The fields that `Result` documents. Tables, ranking, wording and storage read only these."""

    status: Status
    counterfactuals: pd.DataFrame
    objectives: pd.DataFrame
    near_misses: pd.DataFrame
    near_miss_objectives: pd.DataFrame
    matches_record: "pd.Series[bool]"
    needed: dict[int, Names] = field(default_factory=dict)
    ranked: bool = False
    blockers: tuple[str, ...] = ()
    error: str | None = None
    # A new field takes a plain default, which is what a result that was pickled before it finds.
    picked_from: tuple[tuple[Names, Names | None], ...] = ()
    untested: tuple[str, ...] = ()
    recomputed: tuple[tuple[Hashable, Any], ...] = ()
    lower_bound: float = math.nan
    provable: bool = False
    probability_parts: Names = ()
    graph: Graph = ()
    effects: tuple[Names, ...] = ()
    near_miss_effects: tuple[Names, ...] = ()
    stuck: Names = ()
    blockers_sought: bool = True
    accepted: bool | None = None
    frontier_axes: tuple[str, ...] = ()
    row_objectives: dict[str, float] | None = None
    unusual_shares: tuple[float, ...] = ()
    row_unusual: float = math.nan
    notes: tuple[str, ...] = ()
    reached: tuple[Reached, ...] = ()

    row: pd.DataFrame
    prediction: Any
    has_probability: bool
    target: Target
    constraints: Constraints
    schema: Schema
    distance: str
    plausibility_sample: int | None

    method: dict[str, Any]
    seed: int
    evaluations: int
    stop_reason: str
    history: pd.DataFrame

    def __post_init__(self) -> None:
        # An enumeration saved without its bound still shows it, unless only picks are left.
        # Files that old have no notes: with one, the bound was withheld on purpose.
        lacks_bound = math.isnan(self.lower_bound) and not self.notes
        if self.stop_reason == "enumerated" and lacks_bound and not is_a_selection(self):
            object.__setattr__(self, "lower_bound", nearest_distance(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()

    @property
    def proven(self) -> bool:
        """Whether no valid row is nearer than the nearest here or, with "not_found", none exists.

        Nearer means by more than 0.01%. For picks, it holds only if a nearest row is among them.
        """
        return meets_bound(nearest_distance(self), self.lower_bound)


def base_method(findings: Findings) -> str:
    """The name of evocf's own method that searched, whatever a user's subclass is called."""
    method = findings.method
    name: str = method.get("base", method["name"])
    # An older file has only the subclass's name, but its settings tell the family.
    return "Evolution" if name != "Exact" and "penalty_growth" in method else name


def is_a_selection(findings: Findings) -> bool:
    """Whether `best` or `frontier` may have left rows of the search's answer out."""
    return findings.ranked or bool(findings.frontier_axes)


def unusual(findings: Findings) -> "pd.Series[float]":
    """`unusual_shares` goes by a row's index, so it needs no change when rows are picked."""
    shares = pd.Series(findings.unusual_shares, dtype="float64", name="unusual")
    return shares.reindex(findings.counterfactuals.index)


def too_unusual(findings: Findings) -> Bools:
    """The counterfactuals to warn of. One that is no more unusual than the row is not to blame."""
    threshold = float(np.fmax(_UNUSUAL, findings.row_unusual))
    return unusual(findings).to_numpy(float) > threshold


def classes_reached(findings: Findings, index: Any) -> Reached:
    """Those of the counterfactual `index`. A part has none where the target leaves no choice."""
    return findings.reached[index] if findings.reached else ((),) * len(parts_of(findings.target))


def nearest_distance(findings: Findings) -> float:
    """Infinite without a counterfactual."""
    return float(findings.objectives["distance"].to_numpy().min(initial=math.inf))


def is_accepted_but_breaks_a_constraint(findings: Findings) -> bool:
    """Whether the row reaches the target as it is, so that only a constraint calls for a change.

    Such a row does not lack recourse, whether or not an answer was found.
    """
    if findings.status in ("already_met", "failed"):
        return False
    if findings.accepted is not None:
        return findings.accepted
    # An older result holds only the prediction.
    judged = partial(verdicts, findings.target, are_chances=holds_chances(findings))
    own = judged(findings.prediction)
    if False in own or all(own):
        return all(own)
    # A model may ask more of a label than to be the likeliest. So the row must be seen to break
    # a constraint, and no near miss may show that the model does ask more.
    misses = findings.near_miss_objectives["prediction"]
    is_refuted = any(False not in judged(prediction) for prediction in misses)
    return not is_refuted and bool(Encoded(findings).space().forced.any())


def holds_chances(findings: Findings) -> list[bool]:
    """For each part of the target, whether a prediction holds a probability for it."""
    of_parts = [key in findings.probability_parts for key, _ in findings.target.parts]
    return of_parts or [findings.has_probability]


def own_objectives(findings: Findings) -> list[str]:
    """The names of those that the user added."""
    return [name for name in findings.objectives.columns if name not in OBJECTIVE_DTYPES]


def parents_of(graph: Graph) -> dict[Hashable, Names]:
    return {name: parents for name, parents, *_ in graph}


class Encoded:
    """Rows of a result as the search saw them, with a one-hot group as one feature.

    They are the `first` counterfactuals or, with `missed`, near misses. Of the cells that differ
    from the row, those that were acted on are `changed`, and the effects are `followed`.
    """

    def __init__(
        self, findings: Findings, first: int | None = None, *, missed: bool = False
    ) -> None:
        self._findings = findings
        self.rows = (findings.near_misses if missed else findings.counterfactuals).iloc[:first]
        self._effects = findings.near_miss_effects if missed else findings.effects
        self.layout = Layout(findings.schema)
        self.names = list(self.layout.features)

    @cached_property
    def X(self) -> Floats:
        return encode(self.layout, self.rows)

    @cached_property
    def _own(self) -> Floats:
        return encode(self.layout, self._findings.row)

    @cached_property
    def origin(self) -> Floats:
        """The row. Only a level that the data lacks needs the decoder, to find its place."""
        if (self._own[:, ~self.layout.numeric] == UNKNOWN_LEVEL).any():
            return Decoder(self.layout, self._findings.row).origin
        return self._own.ravel()

    @cached_property
    def changed(self) -> Bools:
        if self.rows.empty:
            return self.X > 0
        return differs(self.X, self.origin) & differs(self.X, self._own) & ~self.followed

    @cached_property
    def followed(self) -> Bools:
        followed = np.zeros((len(self.rows), len(self.names)), bool)
        for cells, index in zip(followed, self.rows.index if self._effects else (), strict=False):
            cells[[self.names.index(name) for name in self._effects[index]]] = True
        return followed

    def changed_features(self) -> list[Names]:
        return [tuple(self.names[j] for j in mask.nonzero()[0].tolist()) for mask in self.changed]

    def space(self) -> Space:
        """The values that the search could choose from."""
        decoder, limits = Decoder(self.layout, self._findings.row), self._findings.constraints
        return Space(
            decoder, limits, action_axes(decoder, limits, parents_of(self._findings.graph))
        )
