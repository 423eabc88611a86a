"""The plain data of plans, and its file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evocf.arrays import Bools, Floats
from evocf.files.documents import Format, Json
from evocf.files.fields import Codec, dump_fields, load_fields
from evocf.files.values import dump_labelled, load_labelled
from evocf.result import storage
from evocf.result.data import Graph, Names, parents_of
from evocf.spec.constraints import Constraints, check_names
from evocf.spec.features import Numeric, levels_of
from evocf.spec.schema import Layout, Schema
from evocf.spec.target import Target

Entries = tuple[int, ...]

FORMAT = Format("evocf-plans", 1)
POOL_DTYPES = {
    "action": "int64",
    "feature": "object",
    "shift": "float64",
    "level": "object",
    "stop": "float64",
    "stops_all": "bool",
}


@dataclass(frozen=True, eq=False, kw_only=True)
class PlanContents:
    """Plans share most of their actions, so each is held once, and a plan names its entries.

    Attributes
    ----------
    met
        Which of the `rows` need no change to reach the target.
    breaking
        The positions of those among them that break a constraint.
    pool
        One line per action and feature. `stop` is the end of the range, if the shift stops there
        for a row that the action covers, and `stops_all` says that every such row ends there.
    costs
        Per action and row, the distance; infinite where the action does not cover the row.
    sample
        How many rows the search looked at.
    followers
        Per action, the features that move with it, in some row, to keep the data's relations.
    """

    rows: pd.DataFrame
    met: Bools
    pool: pd.DataFrame
    costs: Floats
    plans: tuple[Entries, ...]
    sample: int

    target: Target
    constraints: Constraints
    schema: Schema
    graph: Graph
    distance: str
    seed: int
    breaking: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()
    followers: tuple[Names, ...] = ()

    @property
    def in_need(self) -> int:
        return int((~self.met).sum())

    def cheapest(self, entries: Sequence[int]) -> Floats:
        """Each row's distance under the plan."""
        return np.asarray(self.costs[list(entries)].min(axis=0))


def _dump_costs(costs: Floats) -> list[Json]:
    """An action costs most rows the same, so each distance is written once."""
    factorised = (pd.factorize(np.where(np.isinf(each), np.nan, each)) for each in costs)
    return [{"distances": seen.tolist(), "rows": codes.tolist()} for codes, seen in factorised]


def _load_costs(stored: list[Json]) -> Floats:
    costs = [np.array([*each["distances"], np.inf], float)[each["rows"]] for each in stored]
    return np.array(costs, float)


_CODECS = storage.CODECS | {
    "rows": Codec(dump_labelled, load_labelled),
    "met": Codec(lambda met: met.astype(int).tolist(), lambda met: np.array(met) == 1),
    "costs": Codec(_dump_costs, _load_costs),
    "plans": Codec(lambda plans: list(map(list, plans)), lambda plans: tuple(map(tuple, plans))),
}


def dump_contents(contents: PlanContents) -> Json:
    return dump_fields(contents, _CODECS)


def load_contents(stored: Json) -> PlanContents:
    """The saved plans. They are checked here, once."""
    contents = load_fields(PlanContents, stored, _CODECS)
    pool, costs, met = contents.pool, contents.costs, contents.met
    check_names(contents.constraints, contents.schema, parents_of(contents.graph))
    if pool.dtypes.astype(str).to_dict() != POOL_DTYPES:
        raise ValueError("the actions have the wrong columns")
    features = Layout(contents.schema).features
    if not all(_fits(line, features.get(line.feature)) for line in pool.itertuples()):
        raise ValueError("an action does not fit its feature")
    followers = contents.followers
    if len(followers) not in (0, len(costs)) or not all({*f} <= {*features} for f in followers):
        raise ValueError("the followers do not fit the actions")
    if met.shape != (len(contents.rows),) or any(each.shape != met.shape for each in costs):
        raise ValueError("the rows and their distances differ in number")
    if not {*contents.breaking} <= {*np.flatnonzero(met).tolist()}:
        raise ValueError("a row that only breaks a constraint is unknown, or needs a change")
    if pool["action"].unique().tolist() != list(range(len(costs))):
        raise ValueError("the actions and their distances differ in number")
    if not all((each >= 0).all() and np.isinf(each[met]).all() for each in costs):
        raise ValueError("a distance is negative, or belongs to a row that needs no change")
    for plan in contents.plans:
        if not {*plan} <= {*range(len(costs))} or np.isinf(contents.cheapest(plan)).all():
            raise ValueError("a plan names an unknown action, or covers no row")
    return contents


def _fits(line: Any, feature: Any) -> bool:
    if isinstance(feature, Numeric):
        return bool(np.isfinite(line.shift))
    return feature is not None and np.isnan(line.shift) and line.level in levels_of(feature)
