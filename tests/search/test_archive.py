import numpy as np

from evocf.search.archive import MAX_MINIMAL_ROUTES, Archive, minimal, near_misses
from tests.search.support import rng, summing


def test_ties_stay_on_the_front_and_a_dearer_minimal_route_beside_it():
    rows = [[10, 0, 0], [0, 10, 0], [11, 0, 0], [0, 0, 30], [0, 0, 40], [6, 6, 0], [9, 0, 0]]
    archive = Archive(summing(rows))
    assert archive.front.tolist() == [1, 2]
    assert archive.leaders.tolist() == [1, 2, 6, 4]
    assert archive.entries.tolist() == [1, 2, 4]


def test_only_the_nearest_minimal_routes_are_kept():
    archive = Archive(summing(np.diag(np.arange(10, 50)), names=range(40)))
    assert archive.entries.tolist() == list(range(1, MAX_MINIMAL_ROUTES + 1))


def test_minimal_sets_are_those_of_a_comparison_of_all_pairs():
    masks = np.unique(rng().random((200, 9)) < 0.5, axis=0)
    masks = masks[masks.sum(axis=1) > 1]
    sets = [set(np.flatnonzero(mask)) for mask in masks]
    assert minimal(masks).tolist() == [not any(part < each for part in sets) for each in sets]


def test_near_misses_are_undominated_and_closest_first():
    ledger = summing([[4, 0, 0], [9, 0, 0], [5, 4, 0], [10, 0, 0]])
    assert near_misses(ledger).tolist() == [2, 1]
