import numpy as np

from evocf.problem.archive import MAX_MINIMAL_STRATEGIES, Archive, minimal, near_misses
from tests.problem.support import add, rng, summing


def test_ties_stay_on_the_front_and_a_dearer_minimal_strategy_beside_it():
    rows = [[10, 0, 0], [0, 10, 0], [11, 0, 0], [0, 0, 30], [0, 0, 40], [6, 6, 0], [9, 0, 0]]
    archive = summing(rows).archive
    assert archive.front.tolist() == [1, 2]
    assert archive.leaders.tolist() == [1, 2, 6, 4]
    assert archive.entries.tolist() == [1, 2, 4]


def test_only_the_nearest_minimal_strategies_are_kept():
    archive = summing(np.diag(np.arange(10, 50)), names=range(40)).archive
    assert archive.entries.tolist() == list(range(1, MAX_MINIMAL_STRATEGIES + 1))


def test_minimal_sets_are_those_of_a_comparison_of_all_pairs():
    masks = np.unique(rng().random((200, 9)) < 0.5, axis=0)
    masks = masks[masks.sum(axis=1) > 1]
    sets = [set(np.flatnonzero(mask)) for mask in masks]
    assert minimal(masks).tolist() == [not any(part < each for part in sets) for each in sets]


def test_near_misses_are_undominated_and_closest_first():
    problem = summing([[4, 0, 0], [9, 0, 0], [5, 4, 0], [10, 0, 0]])
    assert near_misses(problem.evaluations, np.arange(5), 0).tolist() == [2, 1]


def test_an_archive_that_grows_batch_by_batch_is_that_of_all_rows():
    problem = summing(low=150)
    for batch in rng().integers(0, 101, (5, 60, 3)) * (rng().random((5, 60, 3)) < 0.8):
        add(problem, batch)
        grown, whole = problem.archive, Archive(problem.evaluations)
        assert set(grown.front) == set(whole.front)
        assert grown.leaders.tolist() == whole.leaders.tolist()
