"""Finds numbers that never pass another: a part and its whole, or a start and its end."""

import numpy as np

from evocf.arrays import Floats
from evocf.data.relations.kinds import Formula
from evocf.data.relations.sample import BY_CHANCE_PER_EXCEPTION, TELLING, Finding, Sample

_LIKE_SCALES = 10  # numbers whose spreads differ more have different units, unless they often tie
_ON_THE_EDGE, _VALUES_ON_THE_EDGE = 0.01, 5  # a share of the records, with so many values
_MOST_EXCEPTIONS = 0.01
_OFTEN = 0.1  # of the records; in a small table, this is telling too
_SHUFFLES = 3
_DUST = 1e-6  # of a number's size


def find_orders(sample: Sample) -> list[Finding]:
    """None follows from two others."""
    spreads = np.zeros(sample.X.shape[1])
    spreads[sample.numbers] = np.nanstd(sample.X[:, sample.numbers], axis=0)
    spreads[sample.n_values <= 2] = 0  # a condition says it more plainly
    edges: dict[int, dict[int, float]] = {a: {} for a in np.flatnonzero(spreads).tolist()}
    found = {}
    for a in edges:
        for b in sample.partners(a).tolist():
            is_alike = spreads[a] / _LIKE_SCALES < spreads[b] < spreads[a] * _LIKE_SCALES
            is_alike = is_alike or (spreads[b] and _is_crowded(sample.X[:, a], sample.X[:, b], 0))
            if is_alike and (order := _order(sample, a, b)):
                edges[a][b], found[a, b] = order
    for a, b in found:
        if any(edge + edges[c].get(b, np.inf) <= edges[a][b] for c, edge in edges[a].items()):
            del edges[a][b]
    return [finding for (a, b), finding in found.items() if b in edges[a]]


def _order(sample: Sample, a: int, b: int) -> tuple[float, Finding] | None:
    """That a − b is at most some edge, with that edge."""
    first, second = sample.X[:, a], sample.X[:, b]
    known = ~np.isnan(first - second)
    first, second = first[known], second[known]
    if len(first) < sample.convincing:
        return None
    dust = min(_DUST * float(abs(first).mean()), sample.under_a_step((a, b)))
    best, most = None, sample.convincing
    for edge, risk in _edges(first, second, dust):
        exceptions = (first - second > edge + dust).sum()
        shuffles = [first - np.roll(second, 1 + n) > edge + dust for n in range(_SHUFFLES)]
        by_chance = np.sum(shuffles) / _SHUFFLES
        worth = by_chance - BY_CHANCE_PER_EXCEPTION * exceptions
        # Records that pile up on an edge and then stop are evidence of their own.
        least = 0 if _is_crowded(first, second, edge) else min(TELLING, _OFTEN * len(first))
        if worth > max(most, least):
            formula = Formula((a, b), (1.0, -1.0), (False, False), -np.inf, edge + dust, "order")
            best, most = (edge, Finding(formula, by_chance, risk)), worth
    return best


def _edges(first: Floats, second: Floats, dust: float) -> list[tuple[float, float]]:
    """The edges of the difference that could be a law, each with its risk."""
    differences, passed = first - second, int(_MOST_EXCEPTIONS * len(first))
    top = float(np.partition(differences, -1 - passed)[-1 - passed])
    edges = [(0.0, 0.3)] if top <= dust else []
    if top % 1:
        return edges
    # Whole numbers may keep a distance, as years of work do from age. Many records lie on such an
    # edge, or else a wide gap shows it roughly.
    if _is_crowded(first, second, top):
        edges.append((top, 0.3))
    if top < 0 and (gap := -differences[differences <= 0].max()) > first.std() / 2 and not gap % 1:
        unit = 10.0 ** np.floor(np.log10(gap))
        edges.append((float(-unit * (gap // unit)), 0.5))
    return edges


def _is_crowded(first: Floats, second: Floats, edge: float) -> bool:
    """Whether many records, of many values, have just this difference."""
    on_it = first[first - second == edge]
    return len(on_it) >= _ON_THE_EDGE * len(first) and len(np.unique(on_it)) >= _VALUES_ON_THE_EDGE
