"""The causal graph, as the user states it."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any

from evocf import checks
from evocf.spec.features import Derived, Fixed
from evocf.spec.schema import Schema, feature_named

ParentsByEffect = dict[Hashable, tuple[Hashable, ...]]


@dataclass(frozen=True, init=False)
class Causes:
    """Which features follow from which, after Karimi et al. (2021).

    An action sets a feature and cuts it from its parents. Every other descendant moves by as much
    as its equation does, so the row keeps its own residual. evocf neither discovers nor tests the
    graph: answers are only as true as it is.

    Parameters
    ----------
    parents : dict or networkx.DiGraph
        `{effect: [parent, ...]}`, or a graph whose edges run from cause to effect.
    equations : dict, optional
        For an effect: a function from a DataFrame of its parents to one value per row, or a
        scikit-learn regressor, of which a copy is fitted to the data. The default is least
        squares. A category as an effect needs a function.
    """

    parents: ParentsByEffect
    equations: dict[Hashable, Any]

    def __init__(self, parents: Any, *, equations: Mapping[Any, Any] | None = None) -> None:
        object.__setattr__(self, "parents", _in_causal_order(_read_parents(parents)))
        equations = {} if equations is None else equations
        checks.instance("equations", equations, Mapping, "a dict with effects as keys")
        for name, equation in equations.items():
            if name not in self.parents:
                raise checks.unknown("equations", name, "an effect in the graph", self.parents)
            if isinstance(equation, type) or not (callable(equation) or is_regressor(equation)):
                raise TypeError(
                    f"The equation of {name!r} must be a function of a DataFrame, or a regressor "
                    f"such as Ridge(), not {equation!r}."
                )
        object.__setattr__(self, "equations", dict(equations))


def is_regressor(equation: Any) -> bool:
    return hasattr(equation, "fit") and hasattr(equation, "predict")


def _read_parents(graph: Any) -> ParentsByEffect:
    stated = getattr(graph, "pred", graph)  # a DiGraph's predecessors, by node
    checks.instance("parents", stated, Mapping, "a dict of each effect's parents, or a DiGraph")
    parents = {}
    for name, given in stated.items():
        names = checks.sequence(f"parents[{name!r}]", [given] if isinstance(given, str) else given)
        if names:
            parents[checks.plain(name)] = tuple(dict.fromkeys(names))
    if not parents:
        raise ValueError("Causes needs an effect with a parent, such as {'savings': ['salary']}.")
    return parents


def _in_causal_order(parents: ParentsByEffect) -> ParentsByEffect:
    try:
        order = list(TopologicalSorter(parents).static_order())
    except CycleError as error:
        path = " -> ".join(map(repr, error.args[1]))
        raise ValueError(f"The causes form a cycle: {path}. Remove one of its arrows.") from None
    return {name: parents[name] for name in order if name in parents}


def check_graph(causes: Causes, schema: Schema) -> None:
    """Refuse a graph that names no feature, or one that cannot play its part."""
    for effect, parents in causes.parents.items():
        for name in (effect, *parents):
            feature = feature_named("causes", name, schema)
            if isinstance(feature, Derived) and name not in causes.parents:
                raise ValueError(
                    f"{name!r} is derived and a parent of {effect!r}. Give it parents too: the "
                    "columns that its formula reads."
                )
        feature = schema.features[effect]
        if isinstance(feature, Fixed):
            raise ValueError(
                f"causes names the effect {effect!r}, which never changes ({feature.reason}). "
                "Declare it in features= to let it."
            )
        if isinstance(feature, Derived) and effect in causes.equations:
            raise ValueError(f"{effect!r} is derived, so its formula is its equation already.")
