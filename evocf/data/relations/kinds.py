"""The kinds of relation, as statements about encoded rows. A feature is named by its position."""

from dataclasses import dataclass
from typing import NamedTuple


class Values(NamedTuple):
    """The numbers, or the codes of levels, of one feature from `low` to `high`."""

    feature: int
    low: float
    high: float


@dataclass(frozen=True)
class Formula:
    """A weighted sum of features, or of their logarithms, lies between `low` and `high`.

    A product is a sum of logarithms, and an order is a difference with one open end.
    """

    features: tuple[int, ...]
    weights: tuple[float, ...]
    logged: tuple[bool, ...]
    low: float
    high: float
    kind: str = "formula"


class Exclusion(NamedTuple):
    """No record has both `where` and `never`. Moving into one of `ways_out` mends a row."""

    where: Values
    never: Values
    ways_out: tuple[Values, ...]


@dataclass(frozen=True)
class Condition:
    """Where one of two features has a certain value, the other keeps to some of its own."""

    features: tuple[int, ...]
    exclusions: tuple[Exclusion, ...]
    kind: str = "condition"


Relation = Formula | Condition


def is_plain(relation: Relation) -> bool:
    """Whether it is a sum or a product that can be written out: its weights are whole."""
    return isinstance(relation, Formula) and not any(weight % 1 for weight in relation.weights)
