"""Relations as limits on sums over a row's cells, which is what a linear program takes."""

from collections.abc import Iterable, Iterator

import numpy as np

from evocf.arrays import Floats, Ints
from evocf.data.relations.kinds import Formula, Relation


def as_sums(
    relations: Iterable[Relation], row: Floats, features: Ints, values: Floats
) -> Iterator[tuple[Floats, float, float]]:
    """Each limit as a term for every pair of `features` and `values`, and the ends of their sum.

    The sum is over one value of each feature. A logarithm is replaced by its tangent at `row`,
    and a formula that has none there is left out.
    """
    for relation in relations:
        if isinstance(relation, Formula):
            members, logged = list(relation.features), np.array(relation.logged)
            own, slopes = row[members], np.zeros(len(row))
            if (own[logged] > 0).all():
                np.add.at(slopes, members, relation.weights / np.where(logged, own, 1))
                now = float(np.log(own, out=own.copy(), where=logged) @ relation.weights)
                moves = slopes[features] * np.nan_to_num(values - row[features])
                yield moves, relation.low - now, relation.high - now
        else:
            for where, never, _ in relation.exclusions:  # at most one of the two may hold
                sides = [
                    (features == feature) & (low <= values) & (values <= high)
                    for feature, low, high in (where, never)
                ]
                yield np.sum(sides, axis=0, dtype=float), 0, 1
