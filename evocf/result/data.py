"""The plain data of a result."""

import math
from collections.abc import Container, Hashable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from evocf import legacy
from evocf.arrays import Bools, Floats
from evocf.data.encoding import UNKNOWN_LEVEL, Decoder, differs, encode
from evocf.models.judge import Reached
from evocf.problem.effects import action_axes
from evocf.problem.objectives import OBJECTIVE_DTYPES
from evocf.problem.space import Space
from evocf.search.method import meets_bound
from evocf.spec.constraints import Constraints
from evocf.spec.schema import Layout, Schema
from evocf.spec.target import Target, parts_of, verdicts

Status = Literal["found", "already_met", "not_found", "failed"]
Names = tuple[Hashable, ...]
# Per equation, the fields of an `Equation` but its code: name, parents, kind, fit and rows.
Graph = tuple[tuple[Hashable, Names, str, float | None, int], ...]

_UNUSUAL = 0.99  # so that one real record in a hundred would be warned of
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
class ResultData:
    """The fields that `Result` documents. Tables, ranking, wording and storage read only these."""

    status: Status
    counterfactuals: pd.DataFrame
    objectives: pd.DataFrame
    near_misses: pd.DataFrame
    near_miss_objectives: pd.DataFrame
    matches_record: "pd.Series[bool]"
    needed: dict[int, Names] = field(default_factory=dict)
    ranked: bool = False
    selected: bool = False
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
    usual_implausibility: tuple[float, ...] = ()
    n_relations: int = 0
    followers: tuple[Names, ...] = ()
    broken: tuple[tuple[str, ...], ...] = ()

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


def base_method(result: ResultData) -> str:
    """The name of evocf's own method that searched, whatever a user's subclass is called."""
    return legacy.family_of(result.method)


def is_a_selection(result: ResultData) -> bool:
    """Whether `best`, `frontier` or `select` may have left rows of the search's answer out."""
    return result.ranked or result.selected or bool(result.frontier_axes)


def unusual(result: ResultData) -> "pd.Series[float]":
    """`unusual_shares` goes by a row's index, so it needs no change when rows are picked."""
    shares = pd.Series(result.unusual_shares, dtype="float64", name="unusual")
    return shares.reindex(result.counterfactuals.index)


def too_unusual(result: ResultData) -> Bools:
    """The counterfactuals to warn of. One that is no more unusual than the row is not to blame."""
    threshold = float(np.fmax(_UNUSUAL, result.row_unusual))
    return unusual(result).to_numpy(float) > threshold


def followers_of(result: ResultData, index: Any) -> Names:
    """The changes of the counterfactual `index` that are there to keep a relation."""
    return result.followers[index] if result.followers else ()


def breaks(result: ResultData) -> list[tuple[str, ...]]:
    """For each counterfactual, the texts of the relations that it breaks."""
    return [result.broken[index] if result.broken else () for index in result.counterfactuals.index]


def classes_reached(result: ResultData, index: Any) -> Reached:
    """Those of the counterfactual `index`. A part has none where the target leaves no choice."""
    return result.reached[index] if result.reached else ((),) * len(parts_of(result.target))


def nearest_distance(result: ResultData) -> float:
    """Infinite without a counterfactual."""
    return float(result.objectives["distance"].to_numpy().min(initial=math.inf))


def is_accepted_but_breaks_a_constraint(result: ResultData) -> bool:
    """Whether the row reaches the target as it is, so that only a constraint calls for a change.

    Such a row does not lack recourse, whether or not an answer was found.
    """
    if result.status in ("already_met", "failed"):
        return False
    if result.accepted is not None:
        return result.accepted
    # An older result holds only the prediction.
    judged = partial(verdicts, result.target, are_chances=holds_chances(result))
    own = judged(result.prediction)
    if False in own or all(own):
        return all(own)
    # A model may ask more of a label than to be the likeliest. So the row must be seen to break
    # a constraint, and no near miss may show that the model does ask more.
    misses = result.near_miss_objectives["prediction"]
    is_refuted = any(False not in judged(prediction) for prediction in misses)
    return not is_refuted and bool(Encoded(result).space().forced.any())


def holds_chances(result: ResultData) -> list[bool]:
    """For each part of the target, whether a prediction holds a probability for it."""
    of_parts = [key in result.probability_parts for key, _ in result.target.parts]
    return of_parts or [result.has_probability]


def own_objectives(result: ResultData) -> list[str]:
    """The names of those that the user added."""
    return [name for name in result.objectives.columns if name not in OBJECTIVE_DTYPES]


def free_name(name: str, taken: Container[Any], prefix: str = "evocf_") -> str:
    """The name of a column of ours, which gives way to those that the user has `taken`."""
    while name in taken:
        name = prefix + name
    return name


def parents_of(graph: Graph) -> dict[Hashable, Names]:
    return {name: parents for name, parents, *_ in graph}


class Encoded:
    """Rows of a result as the search saw them, with a one-hot group as one feature.

    They are the `first` counterfactuals or, with `missed`, near misses. Of the cells that differ
    from the row, those that were acted on are `changed`, and the effects are `followed`.
    """

    def __init__(
        self, result: ResultData, first: int | None = None, *, missed: bool = False
    ) -> None:
        self._result = result
        self.rows = (result.near_misses if missed else result.counterfactuals).iloc[:first]
        self._effects = result.near_miss_effects if missed else result.effects
        self.layout = Layout(result.schema)
        self.names = list(self.layout.features)

    @cached_property
    def X(self) -> Floats:
        return encode(self.layout, self.rows)

    @cached_property
    def _own(self) -> Floats:
        return encode(self.layout, self._result.row)

    @cached_property
    def origin(self) -> Floats:
        """The row. Only a level that the data lacks needs the decoder, to find its place."""
        if (self._own[:, ~self.layout.numeric] == UNKNOWN_LEVEL).any():
            return Decoder(self.layout, self._result.row).origin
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
        decoder, limits = Decoder(self.layout, self._result.row), self._result.constraints
        return Space(decoder, limits, action_axes(decoder, limits, parents_of(self._result.graph)))
